"""The manual's pages, and the examples in them."""

import re
from typing import NamedTuple

from support.needs import ROOT

README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]
_FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.DOTALL | re.MULTILINE)
_COMMAND = re.compile(r"^ *for .*?^ *done$|^ *[^\s#][^\n]*", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    language: str
    text: str


def blocks(page):
    found = _FENCED.findall(page.read_text())
    return [Block(language, re.sub(f"(?m)^{indent}", "", text)) for indent, language, text in found]


def commands(text):
    """Those of a shell block, without their comments."""
    return [re.sub(r"\s+# .*", "", each) for each in _COMMAND.findall(text.replace("\\\n", " "))]


def prose(page):
    return _FENCED.sub("", page.read_text())
