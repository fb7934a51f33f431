"""The look that all of pqrig's figures share."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.backend_bases import FigureCanvasBase, RendererBase
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from pqrig.errors import InvalidInput, StorageError
from pqrig.paths import StrPath, as_path

# Okabe and Ito's colour-blind-safe palette, without the yellow that is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "D", "^", "v", "P", "X", "*")
LINES = ("-", "--", ":", "-.")

_SETTINGS: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,  # a figure asks for it, until it is settled
    "font.size": 9,
    "grid.color": "#DDDDDD",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.hashsalt": "pqrig",  # so that the same figure gives the same file
    "text.parse_math": False,  # a label with dollar signs is not a formula
    "text.usetex": False,
}


class _Figure(Figure):
    """Unknown to pyplot, so it needs no screen, and Jupyter shows it once: as a cell's value."""

    # Matplotlib makes tick labels as it draws, long after the `with` block has ended.
    def draw(self, renderer: RendererBase) -> None:
        with mpl.rc_context(_SETTINGS):
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with mpl.rc_context(_SETTINGS):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


@contextmanager
def figure(width_in: float, height_in: float) -> Iterator[Figure]:
    """A new figure, to be drawn inside the `with` block."""
    with mpl.rc_context(_SETTINGS):
        yield _Figure(figsize=(width_in, height_in), dpi=120, layout="constrained")


def settle(drawn: Figure) -> None:
    """Lay a finished figure out once. Otherwise each saving does that, and draws it twice."""
    if engine := drawn.get_layout_engine():
        with mpl.rc_context(_SETTINGS):
            engine.execute(drawn)
            drawn.set_layout_engine(None)


def check_path(path: StrPath) -> None:
    """Call this before long work whose figure is to be saved."""
    if Path(path).suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise InvalidInput(f"cannot tell which kind of image {path} is: use .png, .svg or .pdf")


def save(drawn: Figure, path: StrPath) -> None:
    check_path(path)
    file = as_path(path)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        drawn.savefig(file)
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from error
