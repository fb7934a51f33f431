"""The cases of an NB-IoT simulation, as its printed breakdown and its plots name them."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from pqrig.results import labels, table
from pqrig.results.run import Run


def differing(rows: pd.DataFrame, run: Run) -> list[str]:
    """The options, other than the suite, that tell these rows' cases apart."""
    own = ("subject", "operation", "metric", "unit", "field")
    columns = [name for name in table.case_columns(rows, run.annotations) if name not in own]
    return [name for name in columns if rows[name].nunique(dropna=False) > 1]


def case_name(case: Mapping[Any, Any], columns: Iterable[str]) -> str:
    """Such as "cached, loss=0.1"."""
    return labels.phrase(case, columns).replace("handshake=", "")


def means(run: Run, metrics: Iterable[str], part: str) -> pd.DataFrame:
    """With the fewest devices: a line for each suite and case, and a column for each `part`."""
    rows = run.samples[run.samples["metric"].isin(metrics)]
    rows = rows[rows["devices"] == rows["devices"].min()]
    columns = differing(rows, run)
    rows = rows.assign(
        case=[case_name(each, columns) for each in rows[columns].to_dict("index").values()]
    )
    grouped = rows.groupby(["subject", "case", part], sort=False)["value"].mean()
    order = grouped.index.droplevel(part).unique()
    wide: pd.DataFrame = grouped.unstack(part).reindex(index=order, columns=rows[part].unique())
    return wide


def mean_fields(run: Run) -> pd.DataFrame:
    return means(run, ["field_bytes"], "field")
