"""A paper's claims beside our results, as an experiment stores them in `meta["claims"]`."""

import html
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pqrig.errors import InvalidInput
from pqrig.results import display, labels, table
from pqrig.results.document import Cell, Table

TITLE = "The paper's claims"
VERDICTS = REPRODUCED, DIFFERS, INCOMPARABLE = "reproduced", "differs", "cannot be compared"


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Every field is plain text, which may be a user's."""

    name: str
    claim: str
    source: str  # where the paper says it
    paper: str  # its figures with their unit, which are quoted
    ours: str  # likewise, and empty if the run has none
    origin: str  # of ours
    rule: str  # what ours must be, such as "within 10% of the paper's"
    verdict: str
    why: str


def stored(meta: Mapping[str, Any]) -> list[Finding]:
    try:
        return [
            Finding(**{name: labels.printable(text) for name, text in record.items()})
            for record in meta.get("claims", [])
        ]
    except (TypeError, AttributeError) as error:
        raise InvalidInput(f"this run's claims are not an experiment's: {error}") from error


def tally(findings: Sequence[Finding]) -> str:
    """Such as "reproduced: 3, differs: 1, cannot be compared: 2"."""
    counts = Counter(finding.verdict for finding in findings)
    return ", ".join(f"{verdict}: {counts[verdict]}" for verdict in VERDICTS)


def as_text(findings: Sequence[Finding], width: int = 80) -> str:
    """Empty if there are none."""

    def wrapped(lead: str, text: str) -> str:
        indents: dict[str, Any] = {"initial_indent": lead, "subsequent_indent": " " * len(lead)}
        return textwrap.fill(text, max(width, 40), break_on_hyphens=False, **indents)

    blocks = [
        "\n".join(
            [
                wrapped("", f"{finding.verdict.upper()}: {_sourced(finding)}"),
                *(wrapped(f"  {name:7}", text) for name, text in _facts(finding)),
            ]
        )
        for finding in findings
    ]
    return "\n\n".join([f"{TITLE} ({tally(findings)})", *blocks]) if findings else ""


def as_html(findings: Sequence[Finding]) -> str:
    if not findings:
        return ""
    rows = [["claim", "verdict", *(name for name, _ in _facts(findings[0]))]]
    rows += [[_sourced(f), f.verdict, *(text for _, text in _facts(f))] for f in findings]
    lines = (
        "".join(f'<{tag} style="text-align: left">{html.escape(cell)}</{tag}>' for cell in row)
        for tag, row in zip(["th", *["td"] * len(findings)], rows, strict=True)
    )
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return display.without_formulas(f"<b>{TITLE}</b> ({tally(findings)})<table>{body}</table>")


def for_report(findings: Sequence[Finding]) -> Table:
    body = []
    for finding in findings:
        facts = dict(_facts(finding))
        why = [finding.why, finding.rule and f"Rule: {finding.rule}"]
        reason = " ".join(f"{text.rstrip('.')}." for text in why if text)
        texts = (_sourced(finding), facts["paper"], facts["ours"], finding.verdict, reason)
        body.append([Cell(text) for text in texts])
    ours = " ".join(finding.origin for finding in findings if finding.ours)
    origins = [name for name in table.ORIGINS if name in ours or name == "quoted"]
    head = ["claim", "paper", "ours", "verdict", "why"]
    caption, widths = f"{TITLE} ({tally(findings)})", (0.21, 0.12, 0.14, 0.12, 0.41)
    return Table("claims", caption, origins, [head], body, len(head), widths=widths)


def _sourced(finding: Finding) -> str:
    return f"{finding.claim} ({finding.source})" if finding.source else finding.claim


def _facts(finding: Finding) -> Iterator[tuple[str, str]]:
    yield "paper", f"{finding.paper} (quoted)" if finding.paper else "no figure"
    yield "ours", f"{finding.ours} ({finding.origin})" if finding.ours else "no figure"
    yield "rule", finding.rule
    yield "why", finding.why
