"""Adds operations up to the functions that a paper times, and sets hardware against software."""

from collections.abc import Mapping, Sequence

import pandas as pd

from pqrig.errors import InvalidInput
from pqrig.results import table
from pqrig.results.run import Run

_ADDITIVE = ("cycles", "time")
_LABELS = ("subject", "backend", "target", "origin", "device", "clock_hz", "build", "unit")


def speedup(*, software: Run, hardware: Run, operations: Mapping[str, Sequence[str]]) -> Run:
    """Each subject's `operations` added up in both runs, and the ratio of their mean cycles."""
    parts = []
    for subject, names in operations.items():
        slow, fast = (
            pd.concat([_total(run, key, subject, names, metric) for metric in _ADDITIVE])
            for key, run in (("software", software), ("hardware", hardware))
        )
        before, after = (rows[rows["metric"] == "cycles"] for rows in (slow, fast))
        ratio = before["value"].mean() / after["value"].mean()
        parts += [slow, fast, after[:1].assign(metric="speedup", value=ratio, unit="ratio")]
    if not parts:
        raise InvalidInput("operations: it is empty")
    return Run(pd.concat(parts))


def _total(run: Run, key: str, subject: str, names: Sequence[str], metric: str) -> pd.DataFrame:
    """A row for each sample of the operation that varies most, plus the others' means.

    So the mean is the sum of the means, however many samples each operation has.
    """
    if not names:
        raise InvalidInput(f"operations: {subject} has none")
    rows = run.samples
    rows = rows[(rows["subject"] == subject) & (rows["metric"] == metric) & rows["value"].notna()]
    cases = [rows[rows["operation"] == name] for name in names]
    for name, case in zip(names, cases, strict=True):
        count = len(case[table.case_columns(case, run.annotations)].drop_duplicates())
        if count != 1:
            raise InvalidInput(
                f"{key}: that step has {count} cases with the {metric} of {subject} {name}, not one"
            )
    *others, widest = sorted(cases, key=lambda case: case["value"].std(ddof=0))
    return widest[[*_LABELS, "sample", "metric"]].assign(
        operation=" + ".join(names),
        value=widest["value"] + sum(case["value"].mean() for case in others),
    )
