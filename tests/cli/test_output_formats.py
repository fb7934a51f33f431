import json
import os
import subprocess
import sys

from pqrig.cli._output import print_table

ROWS = [
    {"name": "[bold]=x[/bold]", "bytes": 12345678901, "why": "needs a library " * 9},
    {"name": "=1+1", "bytes": None, "why": None},
]


def test_a_piped_table_has_one_line_for_each_row(capsys):
    print_table(ROWS, "table")
    _, first, second = capsys.readouterr().out.splitlines()
    assert first.split()[:2] == ["[bold]=x[/bold]", "12345678901"]
    assert second == "=1+1"


def test_a_terminal_wraps_words_and_never_cuts_a_number(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for columns in (80, 10):
        monkeypatch.setenv("COLUMNS", str(columns))
        print_table(ROWS, "table")
        text = capsys.readouterr().out
        assert max(map(len, text.splitlines())) <= 80
        assert ("12345678901" in text, text.count("library")) == (True, 9)


def test_json_is_exact_and_csv_holds_no_formula(capsys):
    print_table(ROWS, "json")
    assert json.loads(capsys.readouterr().out) == ROWS
    print_table(ROWS, "csv")
    assert capsys.readouterr().out.splitlines()[-1] == "'=1+1,,"


def test_the_plot_is_saved_though_the_reader_of_the_rows_has_left(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    line = "-m pqrig bench ML-KEM-512 --runs 3 --format csv --plot times.png"
    with os.fdopen(writer, "wb") as pipe:
        done = subprocess.run(
            [sys.executable, *line.split()], stdout=pipe, stderr=subprocess.PIPE, cwd=tmp_path
        )
    assert (tmp_path / "times.png").read_bytes().startswith(b"\x89PNG")
    assert b"Error" not in done.stderr
