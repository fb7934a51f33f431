"""An experiment's tables."""

import pytest
from support.rows import run_of

import pqrig

pytestmark = pytest.mark.filterwarnings("error")


def view_of(run, **layout):
    meta = {"tables": {"only": {"title": "A title", **layout}}}
    return pqrig.Run(run.samples, meta).tables["only"]


def words(view):
    return " ".join(repr(view).split())


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("origin", ["measured", "emulated"]),
        ("clock_hz", [80e6, 160e6]),
        ("build", ["GCC 12", "GCC 14"]),
        ("loss", [0.1, 0.2]),
        ("rank", [2, 3]),
    ],
)
def test_cases_that_the_layout_does_not_tell_apart_still_get_a_cell_each(name, values):
    frame = view_of(run_of([1.0, 3.0], **{name: values})).frame
    assert frame.to_numpy().tolist() == [[1.0, 3.0]]
    assert frame.columns.get_level_values(name).is_unique


def test_a_label_that_differs_between_rows_is_shown():
    view = view_of(run_of([1.0, 3.0], subject=["a", "b"], backend=["avx2", "liboqs"]))
    assert view.frame.index.get_level_values("backend").tolist() == ["avx2", "liboqs"]


@pytest.mark.parametrize(("statistic", "figure"), [("mean", 3), ("median", 2), ("max", 6)])
def test_the_statistic_leaves_out_failed_runs_and_the_cell_counts_them(statistic, figure):
    run = run_of([1.0, 2.0, None, 6.0], status=["ok", "ok", "reboot", "ok"])
    view = view_of(run, statistic=statistic)
    assert view.frame.squeeze() == figure
    assert "(1 failed)" in words(view)
    assert "reboot" in words(view)


def test_a_share_of_one_is_not_said_to_reach_above_one():
    view = view_of(run_of([1] * 200, metric="success", unit="ratio"), statistic="mean")
    assert "1 (0.981 to 1)" in words(view)


def test_a_baseline_turns_the_other_cells_of_its_row_into_changes():
    run = run_of([200.0, 250.0, 40.0, 30.0], subject=list("aabb"), profile=["x", "y"] * 2)
    assert "a encaps 200 +25.0% b encaps 40 -25.0%" in words(
        view_of(run, baseline={"profile": "x"})
    )


def test_where_keeps_the_rows_that_its_label_does_not_apply_to():
    run = run_of([1.0, 2.0, 3.0], profile=["fast", "small", ""])
    assert view_of(run, where={"profile": "small"}).frame.to_numpy().tolist() == [[2.0, 3.0]]


def test_a_wide_table_continues_below_and_loses_no_cell():
    values = [1000.0 + i for i in range(30)]
    text = repr(view_of(run_of(values, vehicles=range(30))))
    assert max(map(len, text.splitlines())) <= 80
    assert all(f"{value:,.0f}" in text for value in values)


def test_labels_and_notes_stay_text():
    hostile = ["<script>x</script>", "\x1b[2J"]
    view = view_of(run_of([1.0, 2.0], subject=hostile, mode=hostile), note="".join(hostile))
    assert "\x1b" not in repr(view)
    assert "<script" not in view._repr_html_()
    assert view._repr_html_().count("&lt;script") >= 2
