import base64
import csv
import gzip
import re
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from support import needs
from support.rows import run_of

import pqrig
from pqrig.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::pqrig.Caution", "ignore:Glyph")

TIMES_S = np.array([9, 10, 11, 10]) * 1e-6
MARKUP = '<b id="x">&amp;</b>'
TEX = r"\undefined{$a_b^c$ & 5% #1 ~}}"
LABEL = f"=1+1 {MARKUP} {TEX}"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]


def decoded(address):
    return base64.b64decode(address.partition(",")[2])


def written(directory, *runs, **options):
    return pqrig.report(*runs, out=directory / "report.html", latex=directory, **options), directory


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    ours = run_of(
        [*TIMES_S, *(2 * TIMES_S)], operation=["encaps"] * 4 + ["decaps"] * 4, build="-O2"
    )
    ours.meta = {"seed": 7, "versions": {"pqrig": "0.0.9"}, "machine": {"cpu": "Z80"}}
    runs = {"ours": ours, "theirs": run_of([4e-5], origin="quoted", target="m4")}
    return written(tmp_path_factory.mktemp("plain"), runs, baseline="theirs")


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """A user's text in every place that takes some."""
    labels = dict.fromkeys(["operation", "target", "metric", "unit", "build", LABEL], LABEL)
    subjects = [LABEL, "[1pt]", "*", "a--b ''", "Müller µ 中", "two\nlines"]
    run = run_of(np.arange(1.0, 19), subject=subjects * 3, status=["ok"] * 17 + [LABEL], **labels)
    claim = dict.fromkeys(["name", "claim", "source", "paper", "ours", "rule", "why"], LABEL)
    run.meta = dict.fromkeys(["title", "description", "source", "seed", LABEL], LABEL)
    run.meta["claims"] = [claim | {"origin": "measured", "verdict": "differs"}]
    tabled = pqrig.Run(run.samples, {"tables": {LABEL: {"title": LABEL, "note": LABEL}}})
    runs = {LABEL: run, "../up": tabled}
    return written(tmp_path_factory.mktemp("awkward"), runs, title=LABEL, baseline="../up")


def test_the_page_stands_alone_and_its_links_lead_somewhere(plain):
    page = Page((plain[1] / "report.html").read_text())
    addresses = page.values("href") + page.values("src")
    targets = {each[1:] for each in addresses if not each.startswith("data:")}
    assert "ours/ML-KEM-512/decaps/portable/time" in targets
    assert targets <= set(page.values("id"))


def test_every_table_and_figure_names_its_origin(plain):
    report, directory = plain
    captions = re.findall("<figcaption>.*", report.html)
    assert len(captions) == report.html.count("<table") + report.html.count("<img") == 8
    assert all(re.search('class="origin (measured|quoted)"', each) for each in captions)
    origins = {
        f"{file.parent.name}/{file.stem}": re.search(r"Origin: (.*?)\.", file.read_text())[1]
        for file in directory.glob("*/*.tex")
    }
    expected = {"ratio": "measured and quoted", "ours": "measured", "theirs": "quoted"}
    kinds = ("tables", "figures")
    assert origins == {f"{k}/{name}-time": o for name, o in expected.items() for k in kinds}


def test_a_number_leads_back_to_its_samples(plain):
    report, _ = plain
    key = "ours/ML-KEM-512/decaps/portable/time"
    assert report.samples(key)["value"].tolist() == list(2 * TIMES_S)
    case = report.numbers.set_index("key").loc[key]
    address = next(a for a in Page(report.html).values("href") if a.startswith("data:"))
    lines = gzip.decompress(decoded(address)).decode().splitlines()
    rows = list(csv.DictReader([lines[0], *lines[case["first_row"] - 1 : case["last_row"]]]))
    assert [float(row["value"]) for row in rows] == list(2 * TIMES_S)
    with pytest.raises(pqrig.UnknownName, match="no case 'ours'"):
        report.samples("ours")


def test_the_methods_say_what_the_run_recorded(plain):
    text = " ".join((plain[1] / "methods.tex").read_text().split())
    for fact in ("pqrig 0.0.9", "Z80", "measured on host (-O2)", "4 samples", "seed was 7"):
        assert fact in text
    assert "were quoted for m4" in text
    assert "origins differ" in text


def test_the_methods_give_the_power_that_a_simulation_assumed():
    run = pqrig.simulate_nbiot(suite="ecc", devices=1, costs="none", compute_w=0.25, jobs=1)
    assert "assumed to draw 0.25 W computing, 0.589 W transmitting" in pqrig.report(run).html


def test_labels_stay_text_in_the_page_and_in_spreadsheets(awkward):
    report, directory = awkward
    page = Page(report.html)
    assert "b" not in {tag for tag, _ in page.tags}
    assert page.texts.count(LABEL) > 5
    assert "differs: 1" in report.html
    for name in ("numbers.csv", "ratios.csv"):
        with (directory / name).open(newline="") as file:
            cells = [cell for row in csv.reader(file) for cell in row]
        assert f"'{LABEL}" in cells
        assert not [cell for cell in cells if cell.startswith("=")]
    names = [str(file.relative_to(directory)) for file in directory.rglob("*.*")]
    assert all(re.fullmatch(r"((tables|figures)/)?[\w+.-]+", name) for name in names)


def typeset(directory, name, output):
    """The text of the PDF, or of the log if LaTeX fails."""
    command = [
        needs.tool("pdflatex", package="texlive-latex-recommended"),
        "-interaction=batchmode",
    ]
    command += ["-halt-on-error", "-no-shell-escape", f"-output-directory={output}", name]
    done = subprocess.run(command, cwd=directory, capture_output=True)
    log = (output / Path(name).with_suffix(".log").name).read_text("latin-1")
    if done.returncode or "Float too large" in log:
        return f"failed: {log[-2000:]}"
    pdf = output / Path(name).with_suffix(".pdf").name
    reader = needs.tool("pdftotext", package="poppler-utils")
    return " ".join(subprocess.check_output([reader, "-raw", pdf, "-"], text=True).split())


@pytest.mark.slow
def test_labels_stay_text_in_latex(awkward, tmp_path):
    text = typeset(awkward[1], "report.tex", tmp_path)
    assert not text.startswith("failed"), text
    for printed in (r"\undefined{", "& 5% #1", "&amp;</b>", "[1pt]", "a--b", "[U+4E2D]"):
        assert printed in text


@pytest.mark.slow
def test_a_paper_in_two_columns_cites_numbers_and_fails_on_a_wrong_key(plain, tmp_path):
    (tmp_path / "made").symlink_to(plain[1])

    def paper(body):
        (tmp_path / "paper.tex").write_text(
            r"\documentclass[twocolumn]{article}\usepackage{array,booktabs,graphicx}"
            r"\newcommand\pqrigdir{made}\input{made/numbers}"
            rf"\begin{{document}}{body}\end{{document}}"
        )
        return typeset(tmp_path, "paper.tex", tmp_path)

    key = "ours/ML-KEM-512/encaps/portable/time"
    text = paper(
        rf"A \pqrig{{{key}}} B \pqrig[n]{{{key}}} C \pqrig{{ratio/{key}}} D \pqrig[origin]{{{key}}}"
        r"\input{made/tables/ours-time}\input{made/figures/ours-time}"
    )
    assert re.search(r"A 10(\.0)? ?[µμ]s B 4 C 0.250 D measured", text), text
    assert "There is no value of ours/gone" in paper(r"\pqrig{ours/gone}")


def test_a_rerun_removes_stale_files_and_never_touches_the_users(tmp_path):
    run = run_of(TIMES_S)
    (tmp_path / "paper.tex").write_text("mine")
    pqrig.report({"old": run}, latex=tmp_path)
    pqrig.report({"new": run}, latex=tmp_path)
    assert [file.name for file in (tmp_path / "tables").iterdir()] == ["new-time.tex"]
    (tmp_path / "tables" / "old-time.tex").write_text("mine")
    with pytest.raises(pqrig.StorageError, match="will not replace"):
        pqrig.report({"old": run}, latex=tmp_path)
    assert {(tmp_path / n).read_text() for n in ("paper.tex", "tables/old-time.tex")} == {"mine"}


def test_the_command_reports_a_run_of_format_1(tmp_path):
    stored = Path(__file__).parents[1] / "results" / "format1"
    page = tmp_path / "new" / "page.html"
    result = CliRunner().invoke(main, ["report", str(stored), "--out", str(page)])
    assert result.exit_code == 0, result.output
    assert any('timeout, after "boot"' in text for text in Page(page.read_text()).texts)


def test_runs_with_nothing_to_draw_still_give_a_report():
    html = pqrig.report(run_of([]), run_of([1.0], status="timeout")).html
    assert "no rows to show" in html
    assert "1 failed in ML-KEM-512, encaps: timeout" in html


@pytest.mark.slow
def test_a_simulation_has_its_own_figures_and_its_costs():
    run = pqrig.simulate_nbiot(devices=1, seeds=1, suite="ecc", costs="paper:fpga")
    assert re.search("Plot of Energy of a handshake .*coverage=0", pqrig.report(run).html)
    html = pqrig.report(run, where={"metric": ["success", "field_bytes", "radio_energy"]}).html
    assert "Plot of Energy of a handshake" not in html
    assert "The costs that the simulation charged" in html
    assert "times of cryptography from paper:fpga (quoted)" in html


def test_only_an_html_file_is_written_over(tmp_path):
    with pytest.raises(pqrig.InvalidInput, match=r"\.html file"):
        pqrig.report(run_of(TIMES_S), out=tmp_path / "paper.tex")
