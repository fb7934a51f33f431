"""The caps themselves stop what they are meant to."""

import re
import sys

import pytest
from support.caps import GIB, at_limit, capped


def test_a_stall_is_stopped():
    with pytest.raises(pytest.fail.Exception, match="CPU time"), capped(cpu_s=0.02):
        re.fullmatch("(a*)*b", "a" * 64)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux to cap memory")
def test_a_hog_is_stopped_and_the_cap_is_lifted():
    with pytest.raises(MemoryError), capped():
        bytes(GIB)
    assert len(bytes(GIB)) == GIB


def test_a_limit_that_is_not_enforced_is_noticed():
    with pytest.raises(pytest.fail.Exception, match="DID NOT RAISE"):
        at_limit(bytes, 10, "too long")
