"""What `pqrig.energy` returns."""

import html
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from pqrig.paths import StrPath
from pqrig.results import labels, table
from pqrig.results.run import Run
from pqrig.studies.arguments import whole_number
from pqrig.traces.integration import Integral
from pqrig.traces.quantities import Quantity, parse_quantity
from pqrig.traces.trace import Trace

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class EnergyRun(Run):
    """A `Run` that can also show the windows that it came from. It is saved as a plain one."""

    def __init__(
        self,
        samples: pd.DataFrame,
        meta: Mapping[str, Any],
        annotations: Iterable[str],
        analyse: Callable[[int], tuple[Trace, Integral]],
    ) -> None:
        super().__init__(samples, meta, annotations=annotations)
        self._analyse = analyse

    def windows(self) -> pd.DataFrame:
        """One row for each window and one column for each metric, in base units.

        `uncertainty` is half of the 95% interval of that window's energy.
        """
        rows = self.samples[self.samples["window"].notna()].astype({"window": int})
        values = rows.pivot(index="window", columns="metric", values="value")
        energies = rows[rows["metric"] == "energy"].set_index("window")
        named = energies[["trace", "subject", "operation", "start_s"]]
        figures = values[rows["metric"].unique()].rename_axis(columns=None)
        figures.insert(1, table.UNCERTAINTY, energies[table.UNCERTAINTY])
        return pd.concat([named, figures, energies[["origin", "status"]]], axis=1)

    def plot_windows(
        self,
        path: StrPath | None = None,
        *,
        trace: int = 0,
        start_s: Quantity | None = None,
        end_s: Quantity | None = None,
    ) -> "Figure":
        """Draw the windows on one trace, counted from 0, and the energy of every window.

        `start_s` and `end_s` choose the close-up. `path` saves the figure too.
        """
        from pqrig.results import style
        from pqrig.traces.window_plot import plot_windows

        trace = whole_number(trace, "trace", least=0, most=len(self.meta["traces"]) - 1)
        start_s, end_s = (
            None if time is None else parse_quantity(time, "s", "a time")
            for time in (start_s, end_s)
        )
        figure = plot_windows(
            *self._analyse(trace),
            self.windows(),
            first_window=self.meta["traces"][trace]["first_window"],
            marker=self.meta["plan"]["marker"],
            close_up_s=(start_s, end_s),
        )
        if path is not None:
            style.save(figure, path)
        return figure

    def __repr__(self) -> str:
        return f"{super().__repr__()}\n{textwrap.fill(labels.printable(self.meta['error_budget']))}"

    def _repr_html_(self) -> str:
        budget = html.escape(self.meta["error_budget"])
        return f"{super()._repr_html_()}<p><small>{budget}</small></p>"
