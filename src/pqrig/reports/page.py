"""A report as one HTML page, which runs no script and fetches nothing."""

import base64
import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape

from pqrig.results.document import MEANINGS, Cell, Picture, Section, Table

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff;
  max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #bbb }
a { color: #005a8f } td a { color: inherit; text-decoration: none }
td a:hover, td a:focus { text-decoration: underline }
figure { margin: 1.8rem 0 } figcaption { font-weight: 600; margin-bottom: .4rem }
img { max-width: 100%; height: auto }
.scroll { overflow-x: auto }
table { border-collapse: collapse; border-block: 2px solid #333; font-size: 14px;
  font-variant-numeric: tabular-nums }
thead { border-bottom: 1px solid #333 } tbody tr:nth-child(even) { background: #f4f4f4 }
th, td { padding: .15rem .6rem; text-align: right; vertical-align: top }
td { white-space: nowrap } th { vertical-align: bottom }
th[colspan] { text-align: center; border-bottom: 1px solid #bbb }
.label { text-align: left; white-space: normal }
tbody tr:target { background: #fff1b8 } tr { scroll-margin-top: 40vh }
.note { font-size: 13px; color: #444; margin: .25rem 0 0 }
.caution { border-left: 4px solid #e69f00; background: #fdf6e6; padding: .3rem .7rem }
.origin { font-size: 12px; font-weight: 600; padding: 0 .45rem; border: 2px solid;
  border-radius: .7rem; white-space: nowrap }
.measured { border-color: #009e73 } .emulated { border-color: #0072b2 }
.modelled { border-color: #e69f00 } .quoted { border-color: #cc79a7 }
summary { cursor: pointer; font-weight: 600; margin: .5rem 0 }
dl { display: grid; grid-template-columns: fit-content(40%) minmax(0, 1fr); gap: .1rem 1rem;
  font-size: 13px } dd { margin: 0 }
@media print { figure { break-inside: avoid } }
"""


def render(title: str, sections: Sequence[Section]) -> str:
    used = {origin for section in sections for item in section.items for origin in item.origins}
    legend = [f"{_badges([name])} {text}" for name, text in MEANINGS.items() if name in used]
    contents = [f'<a href="#run:{each.name}">{escape(each.title)}</a>' for each in sections]
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n</head>\n<body>",
        f"<h1>{escape(title)}</h1>",
        f"<p>{'<br>'.join(legend)}</p>",
        "<p>Each figure in a table links to its case, which says where its samples are.</p>",
        f"<nav>{' · '.join(contents)}</nav>" if len(contents) > 1 else "",
        *(line for section in sections for line in _section(section)),
        "</body>\n</html>\n",
    ]
    return "\n".join(filter(None, lines))


def _section(section: Section) -> Iterator[str]:
    yield f'<section id="run:{section.name}">\n<h2>{escape(section.title)}</h2>'
    yield section.lead and f"<p>{escape(section.lead)}</p>"
    yield from (f'<p class="caution">{escape(text)}</p>' for text in section.cautions)
    yield from (table(i) if isinstance(i, Table) else _picture(i) for i in section.items)
    if section.methods:
        yield f"<h3>Methods</h3>\n<p>{escape(section.methods)}</p>"
    if section.cases is not None:
        yield "<details><summary>Every case, and its samples</summary>"
        if section.samples:
            address = _address("application/gzip", section.samples)
            name = f"{section.name}.csv.gz"
            yield f'<p><a download="{name}" href="{address}">Save the samples as {name}</a></p>'
        yield table(section.cases, is_index=True) + "</details>"
    if section.facts:
        facts = (f"<dt>{escape(k)}</dt><dd>{escape(v)}</dd>" for k, v in section.facts.items())
        yield f"<details><summary>Provenance</summary><dl>{''.join(facts)}</dl></details>"
    yield "</section>"


def table(shown: Table, *, is_linked: bool = True, is_index: bool = False) -> str:
    """The rows of an index are what figures link to: each begins with its key."""
    widths = "".join(f'<col style="width: {share:.0%}">' for share in shown.widths)
    caption = _caption(shown if is_linked else replace(shown, origins=()))  # a badge needs _STYLE
    lines = [f'<figure>{caption}<div class="scroll"><table>{widths}<thead>']
    for level in range(len(shown.head)):
        cells, column = [], 0
        for text, span in shown.spans(level, range(len(shown.head[level]))):
            wide = f' colspan="{span}"' if span > 1 else ""
            cells.append(f"<th{_alignment(shown, column)}{wide}>{escape(text)}</th>")
            column += span
        lines.append(f"<tr>{''.join(cells)}</tr>")
    lines.append("</thead><tbody>")
    for row in shown.body:
        cells = [
            f"<td{_alignment(shown, column)}>{_cell(cell, is_linked)}</td>"
            for column, cell in enumerate(row)
        ]
        anchor = f' id="{escape(row[0].text)}"' if is_index else ""
        lines.append(f"<tr{anchor}>{''.join(cells)}</tr>")
    lines.append("</tbody></table></div>")
    lines += [f'<p class="note">{escape(note)}</p>' for note in shown.notes]
    return "\n".join([*lines, "</figure>"])


def _alignment(shown: Table, column: int) -> str:
    return ' class="label"' if column < shown.stubs else ""


def _cell(cell: Cell, is_linked: bool) -> str:
    text, key = escape(cell.text), escape(cell.key)
    return f'<a href="#{key}" title="{key}">{text}</a>' if key and is_linked else text


def _picture(picture: Picture) -> str:
    """An image, unlike inline SVG, shares no ids or styles with the page."""
    image = io.BytesIO()
    picture.figure.savefig(image, format="svg", metadata={"Date": None})
    address = _address("image/svg+xml", image.getvalue())
    alt = escape(f"Plot of {picture.caption}")
    return f'<figure>{_caption(picture)}<img alt="{alt}" src="{address}"></figure>'


def _caption(item: Table | Picture) -> str:
    return f"<figcaption>{escape(item.caption)} {_badges(item.origins)}</figcaption>"


def _badges(origins: Sequence[str]) -> str:
    return " ".join(f'<span class="origin {escape(o)}">{escape(o)}</span>' for o in origins)


def _address(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
