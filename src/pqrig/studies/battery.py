"""How long a battery would last, modelled from the energies in a run."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from pqrig.errors import InvalidInput, UnknownName, WrongType
from pqrig.paths import StrPath
from pqrig.results import labels, provenance, table
from pqrig.results.run import Run
from pqrig.results.storage import load
from pqrig.results.summary import summarise
from pqrig.traces.quantities import Quantity, parse_either, parse_positive, parse_share
from pqrig.traces.units import show


def battery_life(
    run: Run | StrPath,
    *,
    capacity: str,
    sleep_current: Quantity,
    period: Quantity,
    operations: str | Mapping[str, float] | None = None,
    supply: Quantity | None = None,
    usable: Quantity = 1.0,
) -> Run:
    """The life of a device that does some `operations` in each `period`, and otherwise sleeps.

    `capacity` is text such as "225mAh" or "0.7Wh", of which the share `usable` reaches the device.
    `operations` gives counts, as in "keygen,decaps=10" or {"ML-DSA-44:sign": 2}; by default each
    of the run's is done once. `supply` is by default the run's own. The radio is not counted.
    """
    run = run if isinstance(run, Run) else load(run)
    supply_v = _supply_v(run, supply)
    budget_j = _energy_j(capacity, supply_v) * parse_share(usable, "the usable capacity")
    sleep_w = supply_v * parse_positive(sleep_current, "A", "the sleep current", or_zero=True)
    period_s = parse_positive(period, "s", "the period")
    counts = None if operations is None else _counts(operations)
    costs = _costs(run)
    rows = []
    for case, work in _workloads(costs, counts):
        work_j, busy_s, error_j = (work[["mean", "busy_s", "error"]].T @ work["count"]).to_numpy()
        if busy_s > period_s:
            raise InvalidInput(
                f"the operations of {case['subject']} take {show(busy_s, 's')},"
                f" which is longer than the period of {show(period_s, 's')}"
            )
        period_j = work_j + sleep_w * (period_s - busy_s)
        life_s = budget_j * period_s / period_j
        figures = {  # each with its unit, and its change for each joule of work
            "battery_life": (life_s, "s", life_s / period_j),
            "mean_power": (period_j / period_s, "W", 1 / period_s),
            "operations_power": (work_j / period_s, "W", 1 / period_s),
        }
        rows += [
            {**case, "metric": metric, "value": value, "unit": unit, "origin": "modelled"}
            | dict.fromkeys((table.UNCERTAINTY, table.SYSTEMATIC), slope * error_j)
            for metric, (value, unit, slope) in figures.items()
        ]
    plan = {
        "study": "battery",
        "usable_energy_j": budget_j,
        "supply_v": supply_v,
        "sleep_current_a": sleep_w / supply_v,
        "period_s": period_s,
        "operations": counts,
    }
    return Run(pd.DataFrame(rows), provenance.describe() | {"plan": plan, "energies": run.meta})


def _supply_v(run: Run, given: Quantity | None) -> float:
    if given is not None:
        return parse_positive(given, "V", "the supply")
    setup = run.meta.get("setup", {})
    stated = setup.get("wiring", {}).get("supply") or setup.get("draw", {}).get("supply_v")
    if not isinstance(stated, float):
        raise InvalidInput("the run states no supply voltage: give it, as in --supply 3.3")
    return stated


def _energy_j(capacity: str, supply_v: float) -> float:
    """A linear regulator passes the battery's charge on, at the supply's voltage."""
    if not str(capacity).strip()[-1:].isalpha():
        raise InvalidInput(f"the capacity needs a unit, as in {capacity}mAh or {capacity}Wh")
    value, unit = parse_either(capacity, ("C", "J"), "the capacity")
    if value <= 0:
        raise InvalidInput(f"the capacity must be above zero, not {capacity}")
    return value * supply_v if unit == "C" else value


def _counts(operations: str | Mapping[str, float]) -> dict[str, float]:
    if not isinstance(operations, str | Mapping):
        raise WrongType("operations are text such as 'keygen,decaps=10', or a dict of counts")
    pairs: Any = (
        [(*item.split("=", 1), 1)[:2] for item in operations.split(",") if item.strip()]
        if isinstance(operations, str)
        else operations.items()
    )
    counts: dict[str, float] = {}
    for name, count in pairs:
        name = ":".join(part.strip() for part in str(name).split(":"))
        counts[name] = counts.get(name, 0) + parse_positive(count, "", f"the count of {name}")
    if not counts:
        raise InvalidInput("name at least one operation")
    return counts


def _costs(run: Run) -> pd.DataFrame:
    """For each case with an energy: its labels, `mean`, `error` and `busy_s`."""
    summary = summarise(run.samples, run.annotations)
    costs = summary[summary["metric"] == "energy"]
    if costs.empty:
        raise InvalidInput(
            "the run has no energies: get them with `pqrig trace energy`, or with"
            " `pqrig bench --board` and --meter or --current"
        )
    columns = table.case_columns(run.samples, run.annotations)
    columns = [name for name in columns if name not in ("metric", "unit", "origin")]
    lengths = summary[summary["metric"].isin(["duration", "time"])].sort_values("metric")
    lengths = lengths.drop_duplicates(columns)[[*columns, "mean"]].rename(
        columns={"mean": "busy_s"}
    )
    costs = costs.assign(error=costs["ci_high"] - costs["mean"], energy_origin=costs["origin"])
    costs = costs[[*columns, "energy_origin", "mean", "error"]]
    return costs.merge(lengths, how="left", on=columns).fillna({"busy_s": 0.0})


def _workloads(
    costs: pd.DataFrame, counts: dict[str, float] | None
) -> list[tuple[dict[Any, Any], pd.DataFrame]]:
    """The labels and the counted costs of each scheme, board and profile that has them all."""
    is_mixed = counts is not None and any(":" in name for name in counts)
    if counts is None:
        costs = costs.assign(name=costs["operation"], count=1.0)
    else:
        costs = pd.concat([_named(costs, name).assign(count=n) for name, n in counts.items()])
    own = ["operation", "mean", "error", "busy_s", "name", "count"] + ["subject"] * is_mixed
    # A parameter that applies to only some operations, such as a message's length, sets none apart.
    shared = [name for name in costs.columns if name not in own and costs[name].notna().all()]
    workloads = []
    for _, work in costs.groupby(shared, sort=False):
        if len(twice := work[work["name"].duplicated(keep=False)]):
            named = [name for name in costs.columns if name not in own[1:]]
            differing = ", ".join(labels.varying(twice, named))
            raise InvalidInput(
                f"the run has several energies for {twice['name'].iloc[0]}, which differ in"
                f" {differing}: keep the rows of one"
            )
        if counts is not None and len(work) < len(counts):
            continue
        if len(unknown := work[~work["mean"].between(0, math.inf, "neither")]):
            raise InvalidInput(f"the run has no energy above zero for {unknown['name'].iloc[0]}")
        done = [
            f"{name} x{count:g}" if count != 1 else name
            for name, count in zip(work["operation"], work["count"], strict=True)
        ]
        names = {"subject": " + ".join(work["subject"].unique()), "operation": " + ".join(done)}
        workloads.append((work.iloc[0][shared].to_dict() | names, work))
    if not workloads:
        raise InvalidInput(
            "no one subject has all those operations: to mix them, write as in"
            " ML-KEM-512:encaps,ML-DSA-44:sign"
        )
    return workloads


def _named(costs: pd.DataFrame, name: str) -> pd.DataFrame:
    full = costs["subject"] + ":" + costs["operation"]
    offered = full if ":" in name else costs["operation"]
    found: pd.DataFrame = costs[offered.str.casefold() == name.casefold()]
    if found.empty:
        raise UnknownName(
            f"the run has no energy for {name!r}: it has {', '.join(offered.unique())}"
        )
    return found.assign(name=name)
