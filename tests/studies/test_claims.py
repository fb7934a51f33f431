"""Verdicts on made-up rows, and the shipped claims against the papers' text."""

import re
import tomllib

import pandas as pd
import pytest
from click.testing import CliRunner
from support import needs

import pqrig
from pqrig.cli import main
from pqrig.studies import experiment_file, experiment_kinds

pytestmark = pytest.mark.filterwarnings("error")

YES, NO, UNKNOWN = "reproduced", "differs", "cannot be compared"
STEPS = """
[step.paper]
kind = "quoted"
source = "Someone 2020"
labels = { operation = "sign" }
columns = ["subject", "counterpart", "time (ms)"]
rows = [["A-r2", "A", 10], ["B", "", 40]]

[step.ours]
kind = "made"
"""
OURS = 'ours = { step = "ours", metric = "time" }\n'
PAIRED = f'{OURS}paper = {{ step = "paper" }}\neach = "subject"\n'
RATIO = """
ours = { step = "ours", metric = "time", subject = "a", over = { subject = "B" } }
paper = { step = "paper", subject = "A-r2", over = { subject = "B" } }
"""


def about(ms, spread=0.01):
    return [ms * (1 + spread * step) for step in (-1, 0, 1) * 3]


@pytest.fixture
def write(tmp_path, monkeypatch):
    def write(claim, **times_ms):
        def made() -> pqrig.Run:
            if not times_ms:
                raise pqrig.Unavailable("it needs the `emu` extra")
            rows = [
                {"subject": name, "value": (ms or 0) / 1000, "status": "ok" if ms else "timeout"}
                for name, each in times_ms.items()
                for ms in each
            ]
            shared = {"operation": "sign", "metric": "time", "unit": "s", "origin": "emulated"}
            return pqrig.Run(pd.DataFrame(rows).assign(**shared, target="chip"))

        monkeypatch.setitem(experiment_kinds.KINDS, "made", experiment_kinds.Kind(made))
        path = tmp_path / "mine.toml"
        path.write_text(f'{STEPS}\n[claim.c]\ntext = "It is <b>fast</b>"\n{claim}')
        return path

    return write


@pytest.fixture
def judge(write):
    return lambda *claim, **times: pqrig.run_experiment(write(*claim, **times)).claims.loc["c"]


@pytest.mark.parametrize(
    ("rule", "a", "b", "verdict", "why"),
    [
        ('within = "10%"', about(10.5), about(39), YES, "2 of 2 cases meet .* worst being A"),
        (
            'within = "10%"',
            about(10.5),
            about(30),
            NO,
            "1 of 2 .* B, with 30.0 ms .* paper's 40 ms",
        ),
        ('within = "10%"', about(11.5), about(39), NO, "1 of 2 cases misses the rule: A"),
        ('within = "10%"', about(10.5, 0.3), about(39), UNKNOWN, "straddles.*More samples"),
        ('within = "10%"', about(10.5, 0.3), about(30), NO, "misses the rule: B"),
        ('within = "10%"', [10], [40], UNKNOWN, "too few samples for an interval"),
        ('at_most = "paper"', [4], [19], YES, "too few samples for an interval"),
        ('at_most = "paper"', [10, 10], [40, 40], YES, "2 of 2"),
        ('at_least = "Paper"', about(20), about(30), NO, "misses the rule: B"),
        ('at_most = "15ms"\nholds_for = "any"', about(10), about(40), YES, "meets the rule: A"),
        ('at_most = "5 ms"\nholds_for = "any"', about(10), about(40), NO, "best being A"),
        ("at_least = 0.009\nat_most = 0.03", about(10), about(40), NO, "rule: B"),
        ('at_most = "paper"', [*about(5), 11], about(5), YES, "2 of 2"),
        ('at_most = "paper"\nstatistic = "max"', [*about(5), 11], about(5), NO, "A, with 11 ms"),
        ('at_most = "paper"\nstatistic = "median"', [*about(5), 900], about(5), YES, "2 of 2"),
        ('at_most = "paper"', [*about(5), None], about(5), YES, "left out: 1"),
        ('at_most = "paper"', about(5), [None], UNKNOWN, r"no value for B \(timeout\).*meets"),
        ('at_most = "paper"', about(5), [], UNKNOWN, "lack 1 of the paper's cases, such as B"),
        ('at_most = "paper"', about(50), [], NO, "Ours misses"),
        ('within = "10%"\nneeds = { target = "CH*" }', about(10), about(40), YES, "2 of 2"),
        (
            'within = "10%"\nneeds = { origin = "measured" }',
            about(10),
            about(40),
            UNKNOWN,
            "origin=emulated where the claim needs origin=measured",
        ),
    ],
)
def test_the_verdict_follows_from_the_rows(judge, rule, a, b, verdict, why):
    found = judge(PAIRED + rule, A=a, B=b)
    assert (found.verdict, found.origin) == (verdict, "emulated")
    assert re.search(why, found.why), found.why


@pytest.mark.parametrize(
    ("a", "b", "verdict", "ours"),
    [
        (about(1), about(4), YES, "0.250 times on chip"),
        (about(4), about(1), NO, "4 times on chip"),
        (about(1), about(4, 0.5), UNKNOWN, "0.250 times on chip"),
        (about(1), [], UNKNOWN, ""),
    ],
)
def test_a_ratio_is_taken_on_both_sides_and_has_both_spreads(judge, a, b, verdict, ours):
    found = judge(RATIO + 'within = "10%"', A=a, B=b)
    assert (found.verdict, found.paper, found.ours) == (verdict, "0.250 times", ours)


def test_a_claim_without_rows_says_why(judge):
    rule = 'paper = "28 mJ"\nwithin = "10%"'
    found = judge(OURS.replace("time", "energy") + rule, A=[1])
    assert (found.verdict, found.paper, found.ours) == (UNKNOWN, "28 mJ", "")
    assert found.why == "Step ours gives no energy, only time."
    with pytest.warns(pqrig.Caution, match="skipped step ours"):
        found = judge(PAIRED + 'within = "10%"')
    assert (found.verdict, found.paper) == (UNKNOWN, "10 to 40 ms")
    assert "needs the `emu` extra" in found.why


def test_the_command_ends_with_the_claims_and_the_run_keeps_them(write, tmp_path):
    path = write(PAIRED + 'within = "10%"\nnote = "Another chip."', A=about(20), B=about(40))
    result = CliRunner().invoke(main, ["run", str(path), "--out", str(tmp_path / "run")])
    assert result.exit_code == 0
    end = " ".join(result.stdout.split("The paper's claims")[1].split())
    assert end.startswith("(reproduced: 0, differs: 1, cannot be compared: 0) DIFFERS: It is")
    assert "paper 10 to 40 ms (quoted) ours 20.0 to 40.0 ms on chip (emulated)" in end
    assert end.endswith("against the paper's 10 ms. Another chip.")
    stored = pqrig.load(tmp_path / "run")
    assert stored.claims["verdict"].to_dict() == {"c": NO}
    assert "&lt;b&gt;fast" in stored._repr_html_()


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("at_most = 1", "ours: it is missing; give rows, as"),
        (OURS, "within: give either"),
        (PAIRED + 'within = "1%"\nat_most = 1', "within: give either"),
        (PAIRED + 'within = "10"', 'within: give a percentage such as "10%"'),
        (OURS + 'at_most = "paper"', "paper: it is missing"),
        (OURS + 'at_most = "1,5 ms"', "at_most: give a figure such as"),
        (OURS + "at_least = 2\nat_most = 1", "at_least: it is above at_most"),
        (OURS + "atmost = 1", "atmost: there is no such key; did you mean at_most"),
        ('ours = { step = "ours" }\nat_most = 1', "ours.metric: it is missing"),
        (OURS.replace('"ours"', '"our"') + "at_most = 1", "ours.step: no step is called 'our'"),
        (OURS.replace("}", ", a = [] }") + "at_most = 1", "ours.a: give a value or a list"),
        (OURS.replace("}", ", over = 2 }") + "at_most = 1", "ours.over: give labels"),
        (OURS + 'paper = { step = "ours" }\nat_most = 1', "paper.step: give a step of kind quoted"),
    ],
)
def test_a_mistake_is_reported_by_key(write, claim, message):
    with pytest.raises(pqrig.InvalidInput, match=f"mine.toml: claim.c.{message}"):
        pqrig.run_experiment(write(claim))


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        (PAIRED.replace('each = "subject"', ""), "paper: several cases differ in subject"),
        (PAIRED.replace('"subject"', '"subjcet"'), "each: no step gave a column 'subjcet'"),
        (OURS + 'paper = "3 mJ"\n', "paper: its unit is 'J', and that of ours 's'"),
        (OURS + 'paper = { step = "paper", subject = "C" }\n', "paper: step paper has no row"),
    ],
)
def test_a_mistake_that_only_the_rows_show_costs_none_of_them(write, claim, message):
    with pytest.warns(pqrig.Caution, match=f"mine.toml: claim.c.{message}"):
        run = pqrig.run_experiment(write(claim + 'at_most = "paper"', A=[1], B=[1]))
    assert (run.claims.loc["c", "verdict"], len(run.samples)) == (UNKNOWN, 4)


@pytest.mark.parametrize(
    ("name", "paper"),
    [
        ("esp32", "do2026-esp32"),
        ("channel", "ojetunde2025-channel"),
        ("v2x", "dai2025-v2x-key-agreement"),
        ("v2v", "kim2023-signature-split"),
        ("nbiot", "zhang2025-hysecure"),
        ("fpga", "zhang2025-hysecure"),
    ],
)
def test_every_figure_in_a_shipped_claim_is_printed_in_its_paper(name, paper):
    text = needs.data(f"../papers/{paper}.txt").read_text(encoding="utf-8").replace(",", "")
    text = text.replace("NTT761/331/24.2", "4200")  # its Table 5 counts in thousands
    claims = tomllib.loads(experiment_file.shipped()[name].read_text(encoding="utf-8"))["claim"]
    words = " ".join(claim["text"] for claim in claims.values()).replace(",", "")
    figures = re.findall(r"(?<![\w-])\d+(?:\.\d+)?", words)
    assert figures
    assert [figure for figure in figures if figure not in text] == []
