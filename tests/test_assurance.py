"""The security page and the Verifpal models stay whole. `make models` runs the models."""

import re
import runpy
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
CHECK = runpy.run_path(ROOT / "models" / "check.py")
CASES = list(CHECK["cases"]())


def test_every_check_on_the_security_page_exists():
    page = (ROOT / "docs" / "security.md").read_text()
    files = list((ROOT / "tests").rglob("test_*.py"))
    known = {path.name for path in files}
    known |= {name for path in files for name in re.findall(r"def (test_\w+)", path.read_text())}
    named = set(re.findall(r"\btest_\w+(?:\.py)?", page))
    assert len(named) > 20
    assert named - known == set()
    for name in re.findall(r"`((?:twin|limit)-[\w-]+)`", page):
        assert any(case.name.endswith(name) for case in CASES), name


def test_every_query_that_holds_is_also_shown_to_fail():
    holds, fails = defaultdict(set), defaultdict(set)
    for case in CASES:
        holds[case.model].update(case.holds)
        fails[case.model].update(case.fails)
    assert len(holds) == len(list((ROOT / "models").glob("*.vp"))) > 0
    assert holds == fails


@pytest.mark.parametrize(
    ("report", "complaint"),
    [
        ("c0a1", ""),
        ("c1a1", "data fails"),
        ("c0a0", "tag holds"),
        ("c0", "no verdict"),
        ("search truncated c0a1", "stopped short"),
    ],
)
def test_an_unexpected_verdict_is_noticed(tmp_path, report, complaint):
    stand_in = tmp_path / "verifpal"
    stand_in.write_text(f"#!/bin/sh\necho {report}\n")
    stand_in.chmod(0o700)
    case = CHECK["Case"]("a", "a-b", "", 1, ["data"], ["tag"])
    found = "".join(CHECK["surprises"](case, stand_in, tmp_path, 60))
    assert complaint in found
    assert bool(found) == bool(complaint)
