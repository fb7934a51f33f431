import os
import signal
from collections import Counter

import pytest
from support import needs, wheel

import pqrig


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and so would every program that a test starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def run_directory(tmp_path_factory):
    """One directory for all the workers of a test run."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session", autouse=True)
def build_cache(run_directory):
    """All tests share their builds, and leave the user's cache alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PQRIG_CACHE_DIR", str(run_directory / "cache"))
        yield


@pytest.fixture(scope="session")
def installed(run_directory):
    """A `support.wheel.Installation`. Tests that use it are slow."""
    return wheel.install(run_directory / "wheel")


@pytest.fixture(scope="session")
def rtl_board():
    """The simulated FPGA system, open. Tests that use it are slow."""
    needs.rtl()
    with pqrig.open_board("rtl") as board:
        yield board


def pytest_terminal_summary(terminalreporter):
    """One line for each reason to skip, where pytest would print one for each test."""
    reasons = Counter(report.longrepr[-1] for report in terminalreporter.stats.get("skipped", []))
    for reason, count in sorted(reasons.items()):
        terminalreporter.write_line(f"{count:4} {reason}")
