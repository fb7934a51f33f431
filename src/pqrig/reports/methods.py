"""How a run was made, in words and as a list. It says only what the run recorded."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from pqrig.reports.sources import Source
from pqrig.results import labels, provenance, table
from pqrig.results.document import listed

_MOST_DEPTH = 8
_LONGEST_FACT = 400
_SHOWN_ELSEWHERE = (("tables", dict), ("costs", dict), ("claims", list))
_POWERS = {
    "compute_w": "computing",
    "transmit_w": "transmitting",
    "receive_w": "receiving",
    "idle_w": "idle",
    "sleep_w": "asleep",
}
_VERBS = {
    "measured": "measured on",
    "emulated": "emulated, not measured, on",
    "modelled": "modelled, not measured, for",
    "quoted": "quoted for",
}


def at(meta: Any, *path: str) -> Any:
    """A run's description may be any JSON, so a key may be missing or hold anything."""
    for key in path:
        meta = meta.get(key) if isinstance(meta, dict) else None
    return meta


def parts(meta: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    """A description, and those of the runs that it was made from."""
    if not isinstance(meta, dict) or depth > _MOST_DEPTH:
        return
    yield meta
    steps, runs = meta.get("steps"), meta.get("runs")
    inner = [*(steps.values() if isinstance(steps, dict) else ()), *_list(runs)]
    for each in (*inner, meta.get("matched"), meta.get("energies")):
        yield from parts(each, depth + 1)


def costs(meta: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """What a simulation charged, with the role that it was charged to."""
    by_role = at(meta, "costs")
    for role, each in by_role.items() if isinstance(by_role, dict) else ():
        yield from ((role, c) for c in _list(each) if isinstance(at(c, "time_s"), int | float))


def busy(source: Source) -> str | None:
    """Of the busiest of the benchmarks that a run was made from."""
    metas = [meta for meta in parts(source.run.meta) if provenance.busy_message(meta)]
    return provenance.busy_message(min(metas, key=lambda meta: meta["cpu_share"], default={}))


def paragraph(source: Source) -> str:
    metas = list(parts(source.run.meta))
    summary = source.summary
    sentences = [
        *(text for meta in metas for text in _software(meta, summary)),
        *_figures(summary),
        *_quoted(metas),
        *_seeds(metas),
        *(text for meta in metas for text in _study(meta)),
        *([f"Note that {text}"] if (text := busy(source)) else []),
        *_statistics(source),
    ]
    text = " ".join(dict.fromkeys(f"{each.rstrip('.')}." for each in sentences))
    return labels.printable(f"Run {source.name}. {' '.join(text.split())}")


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _software(meta: Mapping[str, Any], summary: pd.DataFrame) -> Iterator[str]:
    if version := at(meta, "versions", "pqrig"):
        digest = str(at(meta, "build", "source_hash") or "")[:12]
        details = ", ".join(
            filter(None, [digest and f"source {digest}", str(at(meta, "versions", "python") or "")])
        )
        day = f" on {str(meta['created'])[:10]}" if meta.get("created") else ""
        yield f"It was made{day} with pqrig {version}{f' ({details})' * bool(details)}"
    if isinstance(machine := meta.get("machine"), dict) and machine.get("cpu"):
        known = [machine.get("cores") and f"{machine['cores']} cores", machine.get("system")]
        known.append((governor := at(meta, "clock", "governor")) and f"governor {governor}")
        yield f"The host was {', '.join(map(str, filter(None, [machine['cpu'], *known])))}"
    compiler, flags = at(meta, "build", "compiler"), at(meta, "build", "flags")
    if compiler and summary["target"].eq("host").any():
        yield f"The host's kernels were built by {compiler}" + f" with {flags}" * bool(flags)


def _figures(summary: pd.DataFrame) -> Iterator[str]:
    for (origin, target), cases in summary.groupby(["origin", "target"], sort=False):
        metrics = listed([name.replace("_", " ") for name in cases["metric"].unique()], 8)
        details = [
            listed(found)
            for name in ("device", "clock_hz", "build")
            if (found := [t for each in cases[name].unique() if (t := labels.cell(name, each))])
        ]
        where = f"{target or 'an unnamed target'}" + f" ({'; '.join(details)})" * bool(details)
        least, most = cases["n"].min(), cases["n"].max()
        counts = " to ".join(f"{n:,}" for n in dict.fromkeys([least, most]))
        samples = f", with {counts} samples of each case" if most > 1 else ""
        yield f"The figures of {metrics} were {_VERBS[str(origin)]} {where}{samples}"


def _quoted(metas: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    sources = {
        str(meta["source"]).rstrip(".")
        + (f" (SHA-256 {str(meta['sha256'])[:12]})" if meta.get("sha256") else ""): None
        for meta in metas
        if meta.get("source")
    }
    if sources:
        yield f"Quoted figures are from {'; '.join(sources)}"


def _seeds(metas: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    counts = [n for meta in metas if isinstance(n := at(meta, "plan", "seeds"), int)]
    if counts:
        seeds = " to ".join(map(str, dict.fromkeys([min(counts), max(counts)])))
        yield f"Each simulated case was run with {seeds} seed{'s' * (max(counts) != 1)}"


def _study(meta: Mapping[str, Any]) -> Iterator[str]:
    if meta.get("quick"):
        yield "It is a quick run, with too few samples to publish"
    if charged := {f"{c.get('source')} ({c.get('origin')})": None for _, c in costs(meta)}:
        yield f"The simulation charged the times of cryptography from {listed(list(charged))}"
    powers = [
        f"{' or '.join(map(str, watts))} W {doing}"
        for key, doing in _POWERS.items()
        if (watts := _list(at(meta, "plan", key)))
    ]
    if powers:
        yield f"The device was assumed to draw {listed(powers, len(powers))}"
    for name in ("error_budget", "conformance"):
        if isinstance(meta.get(name), str) and meta[name]:
            yield meta[name][0].upper() + meta[name][1:]
    if meta.get("seed") is not None:
        yield f"The seed was {meta['seed']}"


def _statistics(source: Source) -> Iterator[str]:
    summary = source.summary
    if failed := int(summary["failed"].sum()):
        yield f"Of {len(source.samples):,} rows, {failed:,} failed and have no value to count"
    if summary["ci_low"].isna().all():
        return
    how = "Student's"
    if table.BLOCK in source.samples:
        how = "from the spread between blocks of samples (Liang and Zeger 1986)"
        if source.samples["origin"][source.samples[table.BLOCK].isna()].ne("quoted").any():
            how += ", or Student's for samples that were not taken in blocks"
    yield f"Intervals are 95% confidence intervals of the mean, {how}"
    if summary["metric"].isin(["success", "delivery"]).any():
        yield "For a share of successes they are widened to cover Wilson's (1927)"
    if "ci_floor" in summary and summary["ci_floor"].gt(0).any():
        yield "Systematic error is added to them in quadrature"


def facts(meta: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """The description as names and values, without what the report has as tables."""
    if isinstance(meta, list) and path.endswith("runs"):
        meta = {str(number): each for number, each in enumerate(meta, 1)}
    if isinstance(meta, dict) and depth < _MOST_DEPTH:
        for key, value in meta.items():
            if (key, type(value)) not in _SHOWN_ELSEWHERE:
                yield from facts(value, f"{path}.{key}" if path else key, depth + 1)
    elif meta not in (None, "", []):
        text = meta if isinstance(meta, str) else json.dumps(meta, ensure_ascii=False)
        cut = text if len(text) <= _LONGEST_FACT else f"{text[:_LONGEST_FACT]}…"
        yield labels.printable(path), labels.printable(cut)
