"""The statistics of each case."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from pqrig.results import table, units

# A mean whose interval is wider than this, either way, is marked as resting on too few runs.
WIDE_MARGIN = 0.10
_UPPER_QUANTILE = 0.975
_VALUES = ["median", "mean", "p95", "ci_low", "ci_high", "ci_floor"]
_ROUNDING = 1e-12  # the most that floating point makes of the spread of equal values


def number_cases(samples: pd.DataFrame, annotations: Collection[str]) -> "pd.Series[int]":
    """Each row's case, counted from 0 in order of first appearance."""
    case, bound = np.zeros(len(samples), np.int64), 1
    for name in table.case_columns(samples, annotations):
        codes, distinct = pd.factorize(samples[name])  # -1 where the label is missing
        if bound * (len(distinct) + 1) >= 2**63:
            case, bound = pd.factorize(case)[0], len(samples)
        case, bound = case * (len(distinct) + 1) + codes + 1, bound * (len(distinct) + 1)
    return pd.Series(pd.factorize(case)[0], index=samples.index)


def summarise(
    samples: pd.DataFrame, annotations: Collection[str], case: "pd.Series[int] | None" = None
) -> pd.DataFrame:
    """One row per case, in base units. `case` is `number_cases`, if the caller has that already."""
    columns = table.case_columns(samples, annotations)
    case = number_cases(samples, annotations) if case is None else case
    first_rows = case.drop_duplicates()
    summary = samples.loc[first_rows.index, columns].set_axis(first_rows.to_numpy())
    is_ok = samples["status"].isin([table.OK])
    values = samples["value"].where(is_ok)
    grouped = values.groupby(case)
    summary["n"] = grouped.count()
    summary["failed"] = (~is_ok).groupby(case).sum()
    summary["median"] = grouped.median()
    summary["mean"] = grouped.mean()
    summary["p95"] = grouped.quantile(0.95)

    half_width = _half_widths(values, case, samples.get(table.BLOCK))
    if table.SYSTEMATIC in samples and table.UNCERTAINTY in samples:
        errors = samples[[table.SYSTEMATIC, table.UNCERTAINTY]].astype(float)
        floor, single = errors[values.notna()].groupby(case).mean().reindex(summary.index).T.values
        summary["ci_floor"] = floor
        half_width = np.hypot(half_width.reindex(summary.index), np.nan_to_num(floor))
        half_width = half_width.mask(summary["n"] == 1, single)
    summary["ci_low"] = summary["mean"] - half_width
    summary["ci_high"] = summary["mean"] + half_width
    is_binary = (values.isin([0, 1]) | ~is_ok).groupby(case).all()
    is_one_block = summary["ci_low"].isna() & (summary["n"] > 1)  # so its rows are not independent
    _widen_proportions(summary, is_binary & ~is_one_block)

    summary["cause"] = _causes(samples["status"][~is_ok], case[~is_ok])
    summary["cause"] = summary["cause"].fillna("").astype(str)
    return summary.reset_index(drop=True)


def half_width(squares: Any, blocks: Any, count: Any) -> Any:
    """Half of the 95% interval of a mean of `count` values that came in independent blocks.

    `squares` sums, over the blocks, the square of each block's total deviation from the mean
    (Liang and Zeger 1986). With one value in each block, this is Student's interval.
    """
    spread = np.sqrt(squares * blocks / (blocks - 1)) / count
    return stdtrit(blocks - 1, _UPPER_QUANTILE) * spread


def _half_widths(
    values: "pd.Series[float]", case: "pd.Series[int]", block: "pd.Series[Any] | None"
) -> Any:
    grouped = values.groupby(case)
    is_known = values.notna().to_numpy()
    deviations = (values - grouped.transform("mean")).to_numpy()[is_known]
    owners = case.to_numpy()[is_known]
    if block is not None:
        # A row with no block is a block of its own.
        codes, cases = pd.factorize(block[is_known])[0], max(1, grouped.ngroups)
        codes = np.where(codes < 0, -1 - np.arange(len(codes)), codes)
        numbers, blocks = pd.factorize(codes * cases + owners)
        deviations, owners = np.bincount(numbers, deviations), blocks % cases
    squares = pd.Series(deviations**2).groupby(owners)
    blocks_of_case = squares.count()
    return half_width(squares.sum(), blocks_of_case, grouped.count()[blocks_of_case.index])


def median_intervals(samples: pd.DataFrame, case: "pd.Series[int]") -> pd.DataFrame:
    """Each case's `ci_low` and `ci_high` for its median, without any systematic error.

    The share of values below the median is a mean, whose interval respects blocks. Its ends are
    then looked up among the sorted values (Woodruff 1952).
    """
    values = samples["value"]
    grouped = values.groupby(case)
    below = (1 - np.sign(values - grouped.transform("median"))) / 2
    count = grouped.count()
    reach = _half_widths(below, case, samples.get(table.BLOCK)).reindex(count.index)
    # Blocks that happen to agree are no better than independent values. Ties need no such floor.
    untied = (below != 0.5).where(values.notna()).astype(float).groupby(case).mean()
    reach = np.maximum(reach, ndtri(_UPPER_QUANTILE) * np.sqrt(untied / count) / 2)
    known = count[reach <= 0.5]
    ordered = values.to_numpy()[np.lexsort((values, case))]
    starts = (grouped.size().cumsum() - grouped.size())[known.index]
    rank = np.floor((0.5 - reach[known.index]) * (known - 1)).astype(int)
    ends = {"ci_low": ordered[starts + rank], "ci_high": ordered[starts + known - 1 - rank]}
    return pd.DataFrame(ends, index=known.index).reindex(count.index)


def ratio_interval(top: pd.DataFrame, bottom: pd.DataFrame) -> tuple[Any, Any]:
    """The 95% interval of the ratio of two independent `value`s, from their own intervals.

    This is the MOVER of Donner and Zou (2012), which is Fieller's (1954) where both intervals are
    symmetric. Neither quantity may be negative. If the divisor may be zero, there is no upper end.
    """
    a, a_low, a_high, b, b_low, b_high = (
        side[name].clip(lower=0)
        for side in (top, bottom)
        for name in ("value", "ci_low", "ci_high")
    )

    def lower_end(x: Any, x_low: Any, y: Any, y_high: Any) -> Any:
        product, shrunk = x * y, x_low * (2 * x - x_low)
        root = np.sqrt((product**2 - shrunk * y_high * (2 * y - y_high)).clip(lower=0))
        return (shrunk / (product + root)).mask((x_low == 0) & y_high.notna(), 0.0)

    return lower_end(a, a_low, b, b_high), 1 / lower_end(b, b_low, a, a_high)


def _widen_proportions(summary: pd.DataFrame, is_binary: "pd.Series[bool]") -> None:
    """Student's interval claims certainty after ten successes in ten. Wilson's (1927) does not."""
    is_share = (summary["metric"] == "success") | (summary["unit"] == "ratio")
    rows = summary[is_binary & is_share & (summary["origin"] != "quoted")]
    share, weight = rows["mean"], ndtri(_UPPER_QUANTILE) ** 2 / rows["n"]
    centre = (share + weight / 2) / (1 + weight)
    reach = np.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    summary.loc[rows.index, "ci_low"] = np.fmin(centre - reach, rows["ci_low"]).clip(0, 1)
    summary.loc[rows.index, "ci_high"] = np.fmax(centre + reach, rows["ci_high"]).clip(0, 1)


def _causes(statuses: "pd.Series[str]", case: "pd.Series[int]") -> "pd.Series[str]":
    """Each case's commonest cause of failure, and how many others it had."""
    counts = pd.DataFrame({"case": case, "status": statuses}).value_counts().reset_index()
    commonest = counts.drop_duplicates("case").set_index("case")["status"]
    others = counts["case"].value_counts()[commonest.index] - 1
    return commonest.where(others == 0, commonest + " (and " + others.astype(str) + " more)")


def in_friendly_units(summary: pd.DataFrame) -> pd.DataFrame:
    """All cases of a metric share the unit that suits the smallest, so that they compare."""
    scaled = summary.copy()
    for _, cases in summary.groupby(["metric", "unit"]):
        sizes = cases["median"].abs()
        if not sizes.gt(0).any():
            sizes = cases["mean"].abs()
        unit, size = units.shown(
            cases["metric"].iloc[0], sizes[sizes > 0].min(), cases["unit"].iloc[0]
        )
        figures = [name for name in _VALUES if name in summary]
        scaled.loc[cases.index, figures] = cases[figures] / size
        scaled.loc[cases.index, "unit"] = unit
    return scaled


def margins(summary: pd.DataFrame) -> "pd.Series[float]":
    """How far each interval reaches from its mean, as a share of the mean."""
    reach = np.maximum(summary["ci_high"] - summary["mean"], summary["mean"] - summary["ci_low"])
    size = summary["mean"].abs()
    return (pd.Series(reach) / size).mask(reach <= _ROUNDING * size, 0.0)


def has_no_useful_median(summary: pd.DataFrame) -> "pd.Series[bool]":
    """The median of successes and failures is 0 or 1, whatever their share."""
    is_extreme = summary["median"].isin([0, 1]) & (summary["n"] > 1)
    return (summary["metric"] == "success") | ((summary["unit"] == "ratio") & is_extreme)


def is_only_quoted(summary: pd.DataFrame) -> bool:
    """Whether each case is one figure of a source's, which need not be a median or a mean."""
    return bool(((summary["origin"] == "quoted") & (summary["n"] == 1)).all())


def has_too_few_runs(summary: pd.DataFrame) -> "pd.Series[bool]":
    is_timing = (summary["origin"] == "measured") & summary["metric"].isin(["time", "cycles"])
    spread_is_unknown = is_timing & (summary["n"] > 0) & summary["ci_low"].isna()
    floor = np.nan_to_num(summary.get("ci_floor", 0) / summary["mean"])  # more runs leave this
    is_wide = margins(summary).gt(np.hypot(WIDE_MARGIN, floor)) & (summary["mean"] != 0)
    return (is_wide & (summary["origin"] != "quoted")) | spread_is_unknown


def too_few_runs_message(summary: pd.DataFrame) -> str | None:
    doubtful = margins(summary)[has_too_few_runs(summary)]
    if doubtful.empty:
        return None
    case = summary.loc[doubtful.fillna(-1).nlargest(1).index].iloc[0]
    known = "has no interval" if doubtful.isna().all() else f"is ±{doubtful.max():.0%}"
    return (
        f"too few runs for the spread in {len(doubtful)} of {len(summary)} cases: the mean"
        f" {case['metric']} of {case['subject']} {case['operation']} {known} with n={case['n']}"
    )
