"""Checks the counts, lists and words that a study is given."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any

from pqrig.errors import InvalidInput, WrongType


def whole_number(value: int, what: str, *, least: int, most: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise WrongType(f"{what} must be a whole number, not {value!r}")
    if not least <= value <= most:
        raise InvalidInput(f"{what} must be from {least} to {most:,}, not {value}")
    return operator.index(value)


def several(value: Any, what: str) -> list[Any]:
    is_one = isinstance(value, str | bytes) or not isinstance(value, Iterable)
    values = [value] if is_one else list(value)
    if not values:
        raise InvalidInput(f"{what} is empty")
    return values


def words(value: str | Iterable[str], what: str) -> list[str]:
    """From one word, a list, or words with commas between them as on the command line."""
    found = []
    for text in several(value, what):
        if not isinstance(text, str):
            raise WrongType(f"{what} must be text, not {type(text).__name__}")
        found += [word.strip() for word in text.split(",") if word.strip()]
    return several(dict.fromkeys(found), what)


def choices(value: str | Iterable[str], what: str, known: Sequence[str]) -> list[str]:
    given = [word.lower() for word in words(value, what)]
    for word in given:
        if word not in known:
            raise InvalidInput(f"{what} must be among {', '.join(known)}, not {word!r}")
    return [name for name in known if name in given]
