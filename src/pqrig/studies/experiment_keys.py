"""Checks a TOML table against a function's parameters, and names the key that is wrong."""

import difflib
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from inspect import Parameter
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pqrig.errors import Error, InvalidInput
from pqrig.results.labels import printable
from pqrig.results.run import Run


class Rows(dict[str, Any]):
    """As an annotation: a table that picks rows by step, metric and labels."""


_WORDS = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    Run: 'an earlier step, as { step = "NAME" }',
    Rows: 'rows, as { step = "NAME", metric = "time" }',
}


def spelled(key: str) -> str:
    """As a parameter: `Message-Bytes` is `message_bytes`."""
    return key.strip().lower().replace("-", "_")


def normalised(table: Mapping[str, Any], place: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in table.items():
        if spelled(key) in found:
            raise InvalidInput(f"{place}{printable(key)}: it is given twice")
        found[spelled(key)] = value
    return found


@contextmanager
def blaming(place: str) -> Iterator[None]:
    try:
        yield
    except Error as error:
        error.args = (f"{place}: {error}",)
        raise


def is_wanted(values: object) -> bool:
    """Whether it is a label's value, or a list of them."""
    listed = values if isinstance(values, list | tuple) else [values]
    return bool(listed) and all(isinstance(value, str | int | float) for value in listed)


def is_reference(value: Any) -> bool:
    """Whether it stands for the run of another step, or for its rows with some labels."""
    is_named = isinstance(value, dict) and isinstance(value.get("step"), str)
    return is_named and all(map(is_wanted, value.values()))


def checked(
    table: Mapping[str, Any], parameters: Mapping[str, Parameter], place: str
) -> Mapping[str, Any]:
    """The table, once it has no unknown, missing or wrongly typed key. `place` precedes a key."""
    for key, value in table.items():
        check_one(key, value, parameters, place)
    check_complete(table, parameters, place)
    return table


def check_one(key: str, value: object, parameters: Mapping[str, Parameter], place: str) -> None:
    if key not in parameters:
        near = difflib.get_close_matches(key[:64], parameters, 1)
        hint = f"did you mean {near[0]}?" if near else f"give any of {', '.join(parameters)}"
        raise InvalidInput(f"{place}{printable(key[:64])}: there is no such key; {hint}")
    if not _fits(value, hint := parameters[key].annotation):
        raise InvalidInput(f"{place}{key}: give {_words(hint)}, not {reprlib.repr(value)}")


def check_complete(
    table: Mapping[str, Any], parameters: Mapping[str, Parameter], place: str
) -> None:
    for key, parameter in parameters.items():
        is_required = parameter.default is Parameter.empty
        if is_required and parameter.kind is not Parameter.VAR_POSITIONAL and key not in table:
            raise InvalidInput(f"{place}{key}: it is missing; give {_words(parameter.annotation)}")


def _fits(value: object, hint: Any) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any or isinstance(hint, str):
        return True
    if origin in (Union, UnionType):
        return any(_fits(value, each) for each in arguments)
    if origin is Literal:
        return value in arguments
    if hint is Rows:
        return isinstance(value, dict)
    if hint is Run:
        return is_reference(value)
    if origin is not None and issubclass(origin, Mapping):
        return isinstance(value, dict) and all(_fits(v, arguments[1]) for v in value.values())
    if origin is not None and issubclass(origin, Iterable):
        return isinstance(value, list | tuple) and all(_fits(v, arguments[0]) for v in value)
    if isinstance(value, bool):
        return hint is bool
    if hint is float:
        return isinstance(value, int | float) and abs(value) < 1e300  # so neither inf nor nan
    return isinstance(value, origin or hint)


def _words(hint: Any) -> str:
    """What fits, as far as a file can spell it."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(filter(None, map(_words, arguments))))
    if origin is Literal:
        return " or ".join(map(str, arguments))
    if origin is not None and issubclass(origin, Mapping):
        return (
            "named sections" if arguments[1] is Any else f"a table (each: {_words(arguments[1])})"
        )
    if origin is not None and issubclass(origin, Iterable):
        return f"a list (each: {_words(arguments[0])})"
    return _WORDS.get(hint, "")
