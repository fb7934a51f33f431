from support.needs import ROOT


def test_the_example_in_the_manual_runs(capsys):
    manual = (ROOT / "docs" / "schemes.md").read_text(encoding="utf-8")
    exec(manual.split("```")[1].removeprefix("python"), {})
    assert "ML-DSA-87" in capsys.readouterr().out


def test_the_example_of_batches_prints_what_the_manual_says(capsys):
    manual = (ROOT / "docs" / "batches.md").read_text(encoding="utf-8")
    exec(manual.split("```")[1].removeprefix("python"), {})
    assert f"That prints `{capsys.readouterr().out.strip()}`" in manual
