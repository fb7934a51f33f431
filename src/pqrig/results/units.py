"""Friendly units and digits for values that are stored in base units."""

import math

_SMALL = (("n", 1e-9), ("µ", 1e-6), ("m", 1e-3), ("", 1.0))
# Bytes and counts are exact, so they are never scaled.
_PREFIXES = {
    "s": _SMALL,
    "J": _SMALL,
    "A": _SMALL,
    "V": _SMALL,
    "W": _SMALL,
    "bit/s": (("", 1.0), ("k", 1e3), ("M", 1e6), ("G", 1e9)),
    "B/s": (("", 1.0), ("k", 1e3), ("M", 1e6), ("G", 1e9)),
}
_MULTIPLES = {
    **{p + unit: (unit, size) for unit, prefixes in _PREFIXES.items() for p, size in prefixes},
    **{f"u{unit}": (unit, 1e-6) for unit, prefixes in _PREFIXES.items() if prefixes is _SMALL},
    **dict.fromkeys(("kB", "KB"), ("B", 1000.0)),
    "MB": ("B", 1e6),
    "KiB": ("B", 2.0**10),
    "MiB": ("B", 2.0**20),
}


def base_of(unit: str) -> tuple[str, float]:
    """The base unit of such as "ms", and its size in that. Any other unit is its own base."""
    return _MULTIPLES.get(unit.replace("\N{GREEK SMALL LETTER MU}", "µ"), (unit, 1.0))


def friendly(magnitude: float, unit: str) -> tuple[str, float]:
    """The largest multiple of a unit in which the magnitude is at least 1, and its size."""
    if unit not in _PREFIXES or not magnitude > 0:
        return unit, 1.0
    fitting = [entry for entry in _PREFIXES[unit] if entry[1] <= magnitude]
    prefix, size = fitting[-1] if fitting else _PREFIXES[unit][0]
    return prefix + unit, size


def shown(metric: str, magnitude: float, unit: str) -> tuple[str, float]:
    """As `friendly`, for the figures of a metric."""
    return (
        ("days", 86_400.0) if (metric, unit) == ("battery_life", "s") else friendly(magnitude, unit)
    )


def digits(value: float, significant: int = 3) -> str:
    """At least so many significant digits, and every digit before the point."""
    if math.isnan(value):
        return "-"
    if value == 0 or not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{significant}g}"
    if value == int(value):
        return f"{value:,.0f}"
    return f"{value:,.{max(0, significant - 1 - math.floor(math.log10(abs(value))))}f}"
