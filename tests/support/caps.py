"""Caps on a test's CPU time and memory, to try input limits under.

They are far above what the work needs, and catch only growth of the wrong order.
"""

import re
import resource
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import pandas  # noqa: F401  BLAS reserves memory for each core as it loads, so not under a cap
import pytest
import scipy.stats  # noqa: F401

import pqrig

KIB, MIB, GIB = 2**10, 2**20, 2**30


@contextmanager
def capped(cpu_s=20, memory_mib=256):
    """Also a decorator. The memory is beyond what the process has, and only Linux enforces it."""

    def stop(*_):
        pytest.fail(f"it took over {cpu_s} s of CPU time")

    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if sys.platform == "linux":
        held_kib = int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1])
        resource.setrlimit(resource.RLIMIT_DATA, (held_kib * KIB + memory_mib * MIB, hard))
    handler = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, cpu_s)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def at_limit(attempt, limit, complaint, *, step=1, **caps):
    """What `attempt(limit)` gives, once one step more has been refused with this complaint."""
    with capped(**caps), pytest.raises(pqrig.Error, match=complaint):
        attempt(limit + step)
    with capped(**caps):
        return attempt(limit)


def padded(path, start, size_bytes):
    """A file that ends in a hole, which takes no room."""
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size_bytes)
    return path
