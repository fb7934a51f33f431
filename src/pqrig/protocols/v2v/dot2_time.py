"""IEEE 1609.2 counts atomic time from the start of 2004; Unix time leaves out leap seconds."""

import bisect
from datetime import UTC, datetime


def _unix_us(year: int, month: int) -> int:
    return int(datetime(year, month, 1, tzinfo=UTC).timestamp()) * 1_000_000


_EPOCH_US = _unix_us(2004, 1)
# A leap second came just before each of these months (IERS Bulletin C).
_LEAPS_US = [_unix_us(*month) for month in ((2006, 1), (2009, 1), (2012, 7), (2015, 7), (2017, 1))]
_ATOMIC_LEAPS_US = [at - _EPOCH_US + count * 1_000_000 for count, at in enumerate(_LEAPS_US)]


def time64(unix_ns: int) -> int:
    """In microseconds. It is negative before 2004, which no message can carry."""
    unix_us = unix_ns // 1000
    return unix_us - _EPOCH_US + bisect.bisect(_LEAPS_US, unix_us) * 1_000_000


def unix_ns(time_us: int) -> int:
    """A leap second repeats the second before it."""
    return (time_us + _EPOCH_US - bisect.bisect(_ATOMIC_LEAPS_US, time_us) * 1_000_000) * 1000
