"""Judges a claim by a run's rows, and puts the verdict and its reason into words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pqrig.errors import InvalidInput
from pqrig.results import labels, units
from pqrig.results.claims import DIFFERS, INCOMPARABLE, REPRODUCED, Finding
from pqrig.results.run import Run
from pqrig.results.view import STEP
from pqrig.studies import claim_figures, selection
from pqrig.studies import experiment_keys as keys
from pqrig.studies.experiment_claims import PAPER, RATIO, Claim, Figures, Quantity

_ROUNDING = 1e-9  # a figure this near a limit is on it
_MOST_GAPS = 3


@dataclass(frozen=True)
class _Sides:
    """Our cases, and under the same index the paper's figures for them."""

    ours: pd.DataFrame
    paper: pd.DataFrame
    gaps: list[str]


def judge(name: str, claim: Claim, run: Run, absences: Mapping[str, Sequence[str]]) -> Finding:
    """`absences` say what each step had to leave out. A mistake in the claim raises, by key."""
    _check_labels(claim, run, is_whole=not any(absences.values()))
    sides = _sides(claim, run)
    if sides.gaps:
        steps = [
            *selection.listed(claim.ours.wanted[STEP]),
            *selection.listed(claim.ours.divisors[STEP]),
        ]
        causes = [cause for step in dict.fromkeys(steps) for cause in absences.get(step, ())]
        sides.gaps[_MOST_GAPS:] = [f"skipped: {cause}" for cause in causes]
    verdict, reasons = _verdict(claim, sides)
    ours, paper = sides.ours, sides.paper
    finding = replace(
        undecided(name, claim, *reasons),
        verdict=verdict,
        paper=_range(claim, paper, is_quoted=True),
    )
    if ours.empty:
        return finding
    targets = " and ".join(filter(None, ours["target"].unique()))
    return replace(
        finding,
        ours=_range(claim, ours) + (f" on {targets}" if targets else ""),
        origin=" and ".join(ours["origin"].unique()),
        rule=_rule(claim, ours["metric"].iloc[0]),
    )


def undecided(name: str, claim: Claim, *reasons: str) -> Finding:
    why = [f"{text[:1].upper()}{text[1:].rstrip('.')}." for text in reasons]
    texts = {"claim": claim.text, "source": claim.source, "why": " ".join([*why, claim.note])}
    return Finding(
        name=name,
        paper="",
        ours="",
        origin="",
        rule=_rule(claim, claim.ours.wanted["metric"]),
        verdict=INCOMPARABLE,
        **{field: " ".join(text.split()) for field, text in texts.items()},
    )


def _check_labels(claim: Claim, run: Run, *, is_whole: bool) -> None:
    """A step that was skipped might have given the column."""
    named = {"each": claim.each, "needs": list(claim.needs), "ours": list(claim.ours.divisors)}
    if isinstance(claim.paper, Figures):
        named[PAPER] = list(claim.paper.divisors)
    for key, wanted in named.items() if is_whole else ():
        for label in wanted:
            if selection.column_of(run.samples, label) is None:
                raise InvalidInput(f"{key}: no step gave a column {label!r}")


def _sides(claim: Claim, run: Run) -> _Sides:
    with keys.blaming("ours"):
        found = claim_figures.find(run, claim.ours, claim.statistic, claim.each)
    ours, gaps = found.cases, found.gaps
    unit = None if ours.empty else ours["unit"].iloc[0]
    if isinstance(claim.paper, Figures):
        with keys.blaming(PAPER):
            theirs = claim_figures.find(run, claim.paper, "mean", claim.each)
            if theirs.gaps:
                raise InvalidInput(theirs.gaps[0])
            paired, paper = claim_figures.pair(ours, theirs.cases, claim.each)
        if paired.empty:
            shared = " and ".join(claim.each)
            gaps += (
                [] if ours.empty else [f"no case of ours has the {shared} of one of the paper's"]
            )
            return _Sides(paired, theirs.cases, gaps)
        alone = theirs.cases.drop(paper[claim_figures.PLACE].unique())
        if len(alone) and not gaps:
            lacking = claim_figures.names(alone, theirs.cases)
            gaps = [f"ours lack {len(alone)} of the paper's cases, such as {lacking[0]}"]
        ours = paired
    elif claim.paper is None:
        paper = ours[:0]
    else:
        metric = selection.listed(claim.ours.wanted["metric"])[0]
        figure = {
            "value": claim.paper.value,
            "unit": claim.paper.unit or unit or "",
            "metric": metric,
        }
        paper = pd.DataFrame(figure, index=ours.index if len(ours) else [0])
    if len(ours):
        given = {
            key: limit.unit for key, limit in claim.limits.items() if not isinstance(limit, str)
        }
        stated = [("ours", each) for each in ours["unit"]] + [(PAPER, u) for u in paper["unit"]]
        for key, other in [*stated, *((key, each) for key, each in given.items() if each)]:
            if other != unit:
                raise InvalidInput(f"{key}: its unit is {other!r}, and that of ours {unit!r}")
    return _Sides(ours, paper, gaps)


def _verdict(claim: Claim, sides: _Sides) -> tuple[str, list[str]]:
    """A case decides only if its whole interval lies on one side of the limits."""
    ours, gaps = sides.ours, list(dict.fromkeys(sides.gaps))
    if ours.empty:
        return INCOMPARABLE, gaps
    if unlike := list(_unlike(claim, ours)):
        return INCOMPARABLE, [f"ours have {', and '.join(unlike)}"]
    least, most = _limits(claim, sides)
    excess = _excess(ours["value"], ours["value"], least, most)
    meets = _excess(ours["ci_low"], ours["ci_high"], least, most) <= _ROUNDING
    misses = _excess(ours["ci_high"], ours["ci_low"], least, most) > _ROUNDING
    is_all = claim.holds_for == "all"
    deciding, rest = (misses, meets) if is_all else (meets, misses)
    if deciding.any():
        chosen, verdict, gaps = deciding, DIFFERS if is_all else REPRODUCED, []
    elif rest.all():
        chosen, verdict = rest, REPRODUCED if is_all else DIFFERS
    else:
        chosen, verdict = ~rest, INCOMPARABLE
    index = excess[chosen].idxmax() if is_all else excess[chosen].idxmin()
    count, is_one = int(chosen.sum()), len(ours) == 1
    verb = {REPRODUCED: "meet", DIFFERS: "miss", INCOMPARABLE: "straddle"}[verdict]
    verb += ("es" if verdict == DIFFERS else "s") * (count == 1)
    if is_one:
        lead = f"ours {verb} the rule, with"
    else:
        name = claim_figures.names(ours.loc[[index]], ours)[0]
        which = "" if count == 1 else f", the {'worst' if is_all else 'best'} being"
        lead = f"{count} of {len(ours)} cases {verb} the rule{which}: {name}, with"
    reasons = [f"{lead.replace('being:', 'being')} {_case(claim, sides, ours.index == index)}"]
    if verdict == INCOMPARABLE:
        reasons.append("more samples may decide it")
    if failed := ours["failed"].sum():
        reasons.append(f"failed samples are left out: {failed:,}")
    return (
        (INCOMPARABLE, [*gaps, f"as far as it goes, {reasons[0]}"]) if gaps else (verdict, reasons)
    )


def _unlike(claim: Claim, ours: pd.DataFrame) -> Iterator[str]:
    for label, wanted in claim.needs.items():
        if len(others := ours[~selection.has(ours, label, wanted)]):
            name = selection.column_of(ours, label)
            value = labels.cell(label, others[name].iloc[0]) if name else ""
            had = selection.phrase({label: value})
            yield f"{had} where the claim needs {selection.phrase({label: wanted})}"


def _limits(claim: Claim, sides: _Sides) -> list["pd.Series[float]"]:
    if claim.within is not None:
        figures = sides.paper["value"]
        return [figures + sign * claim.within * figures.abs() for sign in (-1, 1)]
    limits = [claim.limits.get(key, Quantity(np.nan, "")) for key in ("at_least", "at_most")]
    return [
        sides.paper["value"] if isinstance(each, str) else pd.Series(each.value, sides.ours.index)
        for each in limits
    ]


def _excess(
    low: "pd.Series[float]",
    high: "pd.Series[float]",
    least: "pd.Series[float]",
    most: "pd.Series[float]",
) -> "pd.Series[float]":
    """How far `low` is below `least`, or `high` above `most`, as a share of that limit."""
    below, above = (
        (least - low) / least.abs().replace(0, 1),
        (high - most) / most.abs().replace(0, 1),
    )
    return pd.concat([below, above], axis=1).max(axis=1)


def _case(claim: Claim, sides: _Sides, chosen: "np.ndarray") -> str:
    """Such as "7.1 ms (interval 6.9 to 7.3 ms) against the paper's 5 ms"."""
    ours = sides.ours[chosen]
    text, (case,) = _range(claim, ours), ours.to_dict("records")
    if case[claim_figures.IS_ROUGH]:
        text += " (too few samples for an interval)"
    elif np.isinf(case["ci_high"]):
        text += f" (interval from {_range(claim, ours.assign(value=case['ci_low']))} up)"
    elif not np.isclose(case["ci_low"], case["ci_high"], rtol=_ROUNDING, atol=0):
        ends = pd.concat([ours.assign(value=case[end]) for end in ("ci_low", "ci_high")])
        text += f" (interval {_range(claim, ends)})"
    if len(sides.paper):
        text += f" against the paper's {_range(claim, sides.paper[chosen], is_quoted=True)}"
    return text


def _range(claim: Claim, cases: pd.DataFrame, *, is_quoted: bool = False) -> str:
    """Such as "9.8 to 20.2 ms". A quoted figure keeps its source's digits."""
    if cases.empty:
        return ""
    values, unit = cases["value"], cases["unit"].iloc[0]
    if unit in ("", "count"):
        unit = cases["metric"].iloc[0]
    if is_quoted and isinstance(claim.paper, Figures) and claim.paper.over:
        is_quoted = False
    return _shown([values.min(), values.max()], unit, bool(claim.ours.over), is_exact=is_quoted)


def _shown(values: Sequence[float], unit: str, is_factor: bool, *, is_exact: bool) -> str:
    shown, size = units.friendly(max(map(abs, values)), unit)
    if unit == RATIO:
        shown, size = ("times", 1) if is_factor else ("%", 0.01)
    texts = (f"{v / size:,.10g}" if is_exact else units.digits(v / size) for v in values)
    joined = " to ".join(dict.fromkeys(texts))
    return f"{joined}%" if shown == "%" else f"{joined} {shown}".strip()


def _rule(claim: Claim, metrics: Any) -> str:
    """Such as "the mean time in step ours is at most the paper's, in every case"."""
    ours = claim.ours
    metric, steps = (
        " or ".join(map(str, selection.listed(each))) for each in (metrics, ours.wanted[STEP])
    )
    what = f"the {claim.statistic.replace('max', 'peak')} {metric} in step {steps}"
    if ours.over:
        what += f", over that with {selection.phrase(ours.over)},"
    bounds = [
        f"{key.replace('_', ' ')} "
        + (
            "the paper's"
            if isinstance(limit, str)
            else _shown([limit.value], limit.unit, bool(ours.over), is_exact=True)
        )
        for key, limit in claim.limits.items()
    ]
    if claim.within is not None:
        bounds = [f"within {100 * claim.within:g}% of the paper's"]
    scope = "every case" if claim.holds_for == "all" else "at least one case"
    return f"{what} is {' and '.join(bounds)}, in {scope}"
