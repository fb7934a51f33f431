import subprocess

import pytest
from support import needs
from support.cbuild import NATIVE, TESTS

from pqrig.boards.fpga import design

pytestmark = pytest.mark.slow


def lint(*more):
    """Ibex's own warnings are switched off, and ours are fatal."""
    needs.rtl()
    system = design.load(NATIVE)
    options = ["--lint-only", "-Wall", "-DSYNTHESIS", *system.include_flags]
    command = ["verilator", *options, TESTS / "rtl" / "ibex.vlt", *system.files, *more]
    return subprocess.run(command, capture_output=True, text=True)


def test_our_rtl_is_clean():
    """No top is named, so a module that nothing uses is a warning too."""
    done = lint()
    assert done.returncode == 0, done.stderr


def test_a_warning_would_show(tmp_path):
    (tmp_path / "idle.sv").write_text("module idle (input logic unread_i);\nendmodule\n")
    assert "%Warning-UNUSED" in lint(tmp_path / "idle.sv").stderr
