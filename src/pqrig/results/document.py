"""What a report is made of, before it becomes HTML or LaTeX. All its strings are plain text."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from pqrig.results.display import padded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEANINGS = {
    "measured": "on real hardware, the host included",
    "emulated": "in an emulator, in a simulation of the circuit, or over an emulated link",
    "modelled": "worked out by a model",
    "quoted": "as another source gives it",
}


class Cell(NamedTuple):
    """`key` names the case or ratio that the text is a figure of."""

    text: str
    key: str = ""


@dataclass(frozen=True)
class Table:
    """The first `stubs` columns label the rows.

    In a table of prose all of them do, and `widths` has each one's share of the line.
    """

    name: str
    caption: str
    origins: Sequence[str]
    head: Sequence[Sequence[str]]
    body: Sequence[Sequence[Cell]]
    stubs: int
    notes: Sequence[str] = ()
    widths: Sequence[float] = ()

    def spans(self, level: int, columns: Sequence[int]) -> list[tuple[str, int]]:
        """A line of the head, in which neighbours that agree down to this line share a cell."""
        spans: list[tuple[str, int]] = []
        previous = None
        for column in columns:
            above = [line[column] for line in self.head[: level + 1]]
            if above == previous and column > self.stubs and level + 1 < len(self.head):
                spans[-1] = (above[-1], spans[-1][1] + 1)
            else:
                spans.append((above[-1], 1))
            previous = above
        return spans

    def text(self, width: int) -> str:
        lines = [*self.head, *([cell.text for cell in row] for row in self.body)]
        columns = [
            padded(list(cells), left=index < self.stubs)
            for index, cells in enumerate(zip(*lines, strict=True))
        ]
        rows = ("  ".join(row).rstrip() for row in zip(*columns, strict=True))
        return "\n".join([*textwrap.wrap(self.caption, width, break_on_hyphens=False), *rows])


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    origins: Sequence[str]
    figure: "Figure"


@dataclass
class Section:
    """One run, or the comparison. `cases` is its index, and `samples` its zipped CSV if small."""

    name: str
    title: str
    lead: str = ""
    cautions: list[str] = field(default_factory=list)
    items: list[Table | Picture] = field(default_factory=list)
    methods: str = ""
    facts: dict[str, str] = field(default_factory=dict)
    cases: Table | None = None
    samples: bytes = b""


def slug(text: str) -> str:
    """Fit for a file's name, a LaTeX label and an HTML id. It may be empty."""
    return re.sub(r"[^A-Za-z0-9_+]+", "-", text).strip("-")[:60]


def unique(name: str, taken: set[str]) -> str:
    """The name, numbered if it is taken. Some file systems ignore case."""
    chosen, number = name, 1
    while chosen.lower() in taken:
        number += 1
        chosen = f"{name}-{number}"
    taken.add(chosen.lower())
    return chosen


def listed(words: Sequence[str], most: int = 6) -> str:
    """Such as "a, b and c"."""
    words = [*words[: most - 1], f"{len(words) - most + 1} more"] if len(words) > most else words
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
