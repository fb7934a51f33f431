import itertools
import sys
import xml.etree.ElementTree as ET

import matplotlib as mpl
import pytest
from support.rows import run_of

import pqrig

pytestmark = pytest.mark.filterwarnings("error")


def many_cases(count):
    names = ["SPHINCS+-SHAKE-256f-simple", *(f"scheme-{i}" for i in range(count))]
    cases = itertools.product(names, ["sign", "verify"], ["fresh", "loaded"], ["a", "cryptography"])
    subject, operation, keys, backend = zip(*itertools.islice(cases, count), strict=True)
    values = [1.234567, *[5.25e-6] * (count - 1)]
    return run_of(values, subject=subject, operation=operation, keys=keys, backend=backend)


def texts_in(run, tmp_path, **options):
    with mpl.rc_context({"svg.fonttype": "none"}):
        run.plot(tmp_path / "plot.svg", **options)
    return " ".join(" ".join(ET.parse(tmp_path / "plot.svg").getroot().itertext()).split())


def test_a_wide_table_fits_80_columns_with_whole_numbers_and_its_origin():
    text = repr(many_cases(16))
    assert max(map(len, text.splitlines())) <= 80
    assert (text.count("1,234,567"), text.count("5.25")) == (3, 45)
    assert "SPHINCS+-SHAKE-256f-simple" in text
    assert all("measured" in block for block in text.split("\n\n")[:-1])


def test_equal_values_have_no_margin():
    assert "±0%" in repr(run_of([46048 / 50e6] * 3))


@pytest.mark.parametrize(
    ("good", "bad", "interval"),
    [
        (200, 0, "0.981 to 1"),
        (10_000, 0, "0.99962 to 1"),
        (197, 3, "0.957 to 1"),
        (500, 500, "±6.2%"),
    ],
)
def test_a_lopsided_interval_is_given_by_its_ends(good, bad, interval):
    assert interval in repr(run_of([1] * good + [0] * bad, metric="success", unit="ratio"))


def test_labels_are_neither_markup_nor_escapes_nor_formulas(tmp_path):
    labels = ["[red]a[/red]", "<script>x</script>", "\x1b[2J", r"$\bad$", "_hidden"]
    run = run_of([1.0] * 5, backend=labels)
    assert "[red]a[/red]" in repr(run)
    assert "\x1b" not in repr(run)
    assert "&lt;script&gt;" in run._repr_html_()
    assert "<script" not in run._repr_html_()
    assert all(label in texts_in(run, tmp_path) for label in labels[3:])


def test_a_case_that_only_failed_shows_its_cause(tmp_path):
    run = run_of([None, None], status="watchdog reset")
    assert "2 failed in ML-KEM-512, encaps: watchdog reset" in repr(run)
    assert "2 failed" in texts_in(run, tmp_path)


@pytest.mark.parametrize("count", [1, 100])
def test_a_plot_names_its_unit_and_origin_and_needs_no_screen(tmp_path, count):
    texts = texts_in(many_cases(count), tmp_path)
    assert ("time (s)" if count == 1 else "time (µs)") in texts
    assert "measured" in texts
    assert "matplotlib.pyplot" not in sys.modules or not mpl.pyplot.get_fignums()


def test_each_metric_has_a_panel_and_each_origin_a_name(tmp_path):
    run = run_of(
        [1e-3, 2e-3, 0.0],
        metric=["energy", "energy", "success"],
        unit=["J", "J", "ratio"],
        origin=["modelled", "quoted", "modelled"],
    )
    assert len(run.plot().axes) == 2
    assert all(word in texts_in(run, tmp_path) for word in ("energy (mJ)", "quoted"))


def test_a_share_is_drawn_as_its_mean():
    (line,) = run_of([1, 1, 1, 0], metric="delivery", unit="ratio").plot().axes[0].lines
    assert line.get_xdata().tolist() == [0.75]


def test_means_can_be_drawn_against_a_parameter():
    run = run_of([3.0, 1.0, 2.0], vehicles=[100, 50, 50])
    (line,) = run.plot(x="vehicles").axes[0].lines
    assert line.get_xydata().tolist() == [[50, 1.5], [100, 3.0]]
    with pytest.raises(pqrig.InvalidInput, match="numeric parameter"):
        run.plot(x="subject")


def test_sizes_that_never_vary_share_a_table_and_one_that_does_keeps_its_own():
    metrics = ["stack", "work_area", "ram"] * 2
    steady = repr(run_of([8, 1000, 1008] * 2, metric=metrics, unit="B"))
    assert "n stack work_area ram 2 8 1,000 1,008" in " ".join(steady.split())
    growing = repr(run_of([8, 1000, 1008, 8, 1000, 1012], metric=metrics, unit="B"))
    assert "n  stack  work_area\n" in growing
    assert "ram (B), measured" in growing


def test_a_size_that_varies_within_one_block_is_not_said_to_hold_in_every_run():
    values, metrics = [8, 1000] * 40 + [8, 2000], ["stack", "wire_bytes"] * 41
    shown = repr(run_of(values, ["block"], metric=metrics, unit="B", block=0))
    assert "in every run" not in shown
    assert "wire_bytes (B), measured" in shown


def test_the_parts_of_ram_are_drawn_only_on_request():
    run = run_of([8, 1000, 1008], metric=["stack", "work_area", "ram"], unit="B")
    assert [axes.get_xlabel().split()[0] for axes in run.plot().axes] == ["ram"]
    assert len(run.plot(metric=["stack", "ram"]).axes) == 2
    with pytest.raises(pqrig.InvalidInput, match="no metric 'heap'; it has stack"):
        run.plot(metric="heap")
