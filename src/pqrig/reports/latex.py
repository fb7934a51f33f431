"""A report as files for a paper: booktabs tables, PDF figures, number macros and methods."""

import io
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pqrig.errors import StorageError
from pqrig.reports.tex import escape
from pqrig.results import directory as files
from pqrig.results.document import Cell, Picture, Section, Table, listed

# The names of the files that were last written, so that no other is ever replaced.
_LIST = ".pqrig-files"
_OUR_NAME = re.compile(r"((tables|figures)/)?[\w+-]+\.(tex|pdf|csv)", re.ASCII)
_NOTICE = "% Written by `pqrig report`, which replaces this file when it is run again.\n"
_LINES_ON_A_PAGE = 40
_LETTERS_IN_A_LINE = 100
_MOST_NOTES = 12
_PROSE = r">{\raggedright\arraybackslash}p{\dimexpr%g\linewidth-2\tabcolsep\relax}"
_MACROS = r"""\makeatletter
% \pqrig{KEY} is a case's mean with its unit, or a ratio. \pqrig[median]{KEY} picks another figure.
\DeclareRobustCommand\pqrig[2][value]{%
  \ifcsname pqrig@\detokenize{#2:#1}\endcsname\csname pqrig@\detokenize{#2:#1}\endcsname
  \else\PackageError{pqrig}{There is no #1 of \detokenize{#2}}{See numbers.tex for the keys.}\fi}
\def\pqrig@set#1#2{\expandafter\gdef\csname pqrig@\detokenize{#1}\endcsname{#2}}
% Where tables/ and figures/ are, seen from the main file.
\providecommand\pqrigdir{.}
% Shrinks a table only if it is wider than the line.
\DeclareRobustCommand\pqrigfit[1]{%
  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}
"""
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{array,booktabs,graphicx}
\input{numbers}
\makeatletter\def\@floatplacement{\global\@topnum9 \global\@botnum9 \global\@colnum9
  \global\@toproom\@colht \global\@botroom\@colht \@textmin\z@ \@fpmin.8\@colht}\makeatother
\begin{document}
\sloppy
"""


def render(
    title: str, sections: Sequence[Section], numbers: Mapping[str, Mapping[str, str]]
) -> dict[str, bytes]:
    """Each file's contents by its name. `numbers` has the figures of each key, as plain text."""
    made: dict[str, str | bytes] = {}
    body = [f"\\section*{{\\LARGE {escape(title)}}}"]
    for section in sections:
        body += [f"\\section{{{escape(section.title)}}}", _paragraph(section.lead)]
        body += [_paragraph(f"Caution: {text}") for text in section.cautions]
        for count, item in enumerate(section.items, 1):
            name = f"{'tables' if isinstance(item, Table) else 'figures'}/{item.name}"
            if isinstance(item, Table):
                made[f"{name}.tex"] = "".join(_tables(item))
            else:
                made |= {f"{name}.tex": _figure(item), f"{name}.pdf": _pdf(item)}
            body += [f"\\input{{{name}}}", *[r"\clearpage"] * (count % 12 == 0)]
        body.append(r"\clearpage")
    body += [r"\section{Methods}", r"\input{methods}", "\\end{document}\n"]
    made["methods.tex"] = "\n".join(_paragraph(each.methods) for each in sections if each.methods)
    made["numbers.tex"] = _MACROS + "".join(_definitions(numbers)) + "\\makeatother\n"
    made["report.tex"] = _PREAMBLE + "\n".join(filter(None, body))
    return {
        name: data if isinstance(data, bytes) else (_NOTICE + data).encode("ascii")
        for name, data in made.items()
    }


def write(directory: Path, made: Mapping[str, bytes]) -> None:
    """What an earlier report left is removed, so that a paper cannot go on using a stale table."""
    try:
        record = directory / _LIST
        lines = record.read_text("ascii", "replace").split() if record.exists() else []
        earlier = set(filter(_OUR_NAME.fullmatch, lines))
        if theirs := [name for name in made if name not in earlier and (directory / name).exists()]:
            raise StorageError(
                f"pqrig did not write {directory / theirs[0]}, and will not replace it:"
                " choose another directory"
            )
        for folder in ("tables", "figures"):
            (directory / folder).mkdir(parents=True, exist_ok=True)
        files.replace(record, "\n".join(sorted({*earlier, *made})).encode())
        for name, data in made.items():
            (directory / name).write_bytes(data)
        for name in earlier - set(made):
            (directory / name).unlink(missing_ok=True)
        files.replace(record, "\n".join(made).encode())
    except OSError as error:
        raise StorageError(f"cannot write to {directory}: {error.strerror}") from error


def _paragraph(text: str) -> str:
    lines = textwrap.wrap(escape(text), 96, break_long_words=False, break_on_hyphens=False)
    return "".join(f"{line}\n" for line in lines)


def _definitions(numbers: Mapping[str, Mapping[str, str]]) -> Iterator[str]:
    for key, figures in numbers.items():
        for name, text in figures.items():
            unbroken = escape(text).replace(" ", "\\,")
            signed = re.sub(r"^-(?=\d)", r"\\ensuremath{-}", unbroken)
            yield f"\\pqrig@set{{{key}:{name}}}{{{signed}}}\n"


def _caption(item: Table | Picture, suffix: str = "") -> str:
    origins = f" Origin: {listed(item.origins)}." if item.origins else ""
    return f"\\caption{{{escape(item.caption.rstrip('.') + suffix + '.' + origins)}}}"


def _tables(table: Table) -> Iterator[str]:
    """A float cannot be longer than a page. A starred one spans both columns of a paper."""
    columns = range(len(table.head[0]))
    longest = [max((len(row[c].text) for row in table.body), default=0) for c in columns]
    shares = table.widths or [0.4 * (c < table.stubs and longest[c] >= 50) for c in columns]
    kinds = "".join(
        _PROSE % share if share else "l" if column < table.stubs else "r"
        for column, share in enumerate(shares)
    )
    letters = sum(2 + max(longest[c], len(table.head[-1][c])) for c in columns)
    kind = "table*" if table.widths or letters > _LETTERS_IN_A_LINE / 2 else "table"
    pages = list(_pages(table.body, shares))
    for number, rows in enumerate(pages, 1):
        lines = [f"\\begin{{{kind}}}[htbp]", r"\centering\small"]
        lines.append(_caption(table, " (continued)" * (number > 1)))
        lines += [f"\\label{{tab:{table.name}}}"] * (number == 1)
        lines.append(r"\smallskip")
        lines += [f"\\pqrigfit{{\\begin{{tabular}}{{{kinds}}}", r"\toprule", *_head(table)]
        lines.append(r"\midrule")
        for row in rows:
            keys = " ".join(dict.fromkeys(cell.key for cell in row if cell.key))
            end = r" \\" + r" \addlinespace" * (any(shares) and row is not rows[-1])
            lines.append(" & ".join(escape(c.text) for c in row) + end + f" % {keys}" * bool(keys))
        lines += [r"\bottomrule", r"\end{tabular}}"]
        if table.notes and number == len(pages):
            lines.append(r"\par\smallskip\footnotesize\raggedright")
            lines += [_paragraph(note) for note in table.notes[:_MOST_NOTES]]
            if left := table.notes[_MOST_NOTES:]:
                lines.append(f"{len(left):,} more notes are in the HTML report.")
        yield "\n".join([*lines, f"\\end{{{kind}}}\n"])


def _pages(
    body: Sequence[Sequence[Cell]], shares: Sequence[float]
) -> Iterator[list[Sequence[Cell]]]:
    rows: list[Sequence[Cell]] = []
    used = 0.0
    for row in body:
        wrapped = (len(c.text) / share for c, share in zip(row, shares, strict=True) if share)
        lines = 1 + max(wrapped, default=0) / _LETTERS_IN_A_LINE
        if rows and used + lines > _LINES_ON_A_PAGE:
            yield rows
            rows, used = [], 0.0
        rows.append(row)
        used += lines
    yield rows


def _head(table: Table) -> Iterator[str]:
    for level, line in enumerate(table.head):
        cells, rules, column = [], [], 1
        for text, span in table.spans(level, range(len(line))):
            cells.append(
                f"\\multicolumn{{{span}}}{{c}}{{{escape(text)}}}" if span > 1 else escape(text)
            )
            if span > 1 and text:
                rules.append(f"\\cmidrule(lr){{{column}-{column + span - 1}}}")
            column += span
        yield " ".join([" & ".join(cells), r"\\", *rules])


def _figure(picture: Picture) -> str:
    size = r"width=\linewidth,height=0.88\textheight,keepaspectratio"
    return (
        f"\\begin{{figure*}}[htbp]\n\\centering\n"
        f"\\includegraphics[{size}]{{\\pqrigdir/figures/{picture.name}.pdf}}\n"
        f"{_caption(picture)}\n\\label{{fig:{picture.name}}}\n\\end{{figure*}}\n"
    )


def _pdf(picture: Picture) -> bytes:
    image = io.BytesIO()
    picture.figure.savefig(image, format="pdf", metadata={"CreationDate": None})
    return image.getvalue()
