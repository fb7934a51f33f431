"""Finds, reads and checks an experiment file. docs/experiments.md gives the format."""

import inspect
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from pqrig.boards.board import Board
from pqrig.errors import Error, InvalidInput, UnknownName, WrongType
from pqrig.installed import data_dir
from pqrig.paths import as_path
from pqrig.results import directory as files
from pqrig.results import provenance
from pqrig.results.directory import StrPath
from pqrig.results.labels import printable
from pqrig.results.run import Run
from pqrig.results.view import Layout
from pqrig.studies import experiment_keys as keys
from pqrig.studies.experiment_kinds import KINDS, Kind

FORMAT = 1
FILE_NAME = "experiment.toml"
MAX_BYTES = 1 << 20
MAX_STEPS = 200  # and as many tables
_MAX_KEY_PARTS = 32  # tomllib's time and memory grow with the square of their number
_KEY_PART = r"""[A-Za-z0-9_-]++|'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+\""""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY_PART})[ \t]*+){{{_MAX_KEY_PARTS}}}")
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # a step's is also a directory's
# A file may come from anyone. It must not choose an instrument, or the voltage put on a device.
# Nor may it choose a server to reach, or which of the user's files go there, or a file to write.
_USERS_OWN = ("meter", "power", "supply", "address", "key", "trust", "video", "pcap")


@dataclass(frozen=True)
class Step:
    name: str
    kind: str
    options: Mapping[str, Any]

    @property
    def needs(self) -> list[str]:
        """The steps whose runs it is given."""
        return [value["step"] for value in self.options.values() if keys.is_reference(value)]

    @property
    def records(self) -> bool:
        return "out" in KINDS[self.kind].parameters

    @property
    def is_instant(self) -> bool:
        """Whether it neither records anything nor waits for another step."""
        return not self.records and not self.needs

    def call(self, runs: Mapping[str, Run], **shared: Any) -> Run:
        kind = KINDS[self.kind]
        options = {name: value for name, value in shared.items() if name in kind.parameters}
        for name, value in self.options.items():
            options[name] = runs[value["step"]] if keys.is_reference(value) else value
        listed = [
            options.pop(name)
            for name, parameter in kind.parameters.items()
            if parameter.kind is inspect.Parameter.VAR_POSITIONAL and name in options
        ]
        return kind.function(*listed, **options)


@dataclass(frozen=True, kw_only=True)
class Experiment:
    source: str
    title: str
    description: str
    steps: Sequence[Step]
    tables: Mapping[str, Layout]

    def describe(self) -> dict[str, Any]:
        """All that each step's rows depend on, as JSON, so that resuming can compare it."""
        steps: dict[str, Any] = {}
        for step in self.steps:
            plain = {k: v.name if isinstance(v, Board) else v for k, v in step.options.items()}
            if step.needs:
                plain["inputs"] = [provenance.build_label(name, steps[name]) for name in step.needs]
            steps[step.name] = files.as_json({"kind": step.kind, **plain})
        return steps

    def blame(self, step: Step, message: str) -> str:
        """A step's message, under the key that it begins with, or else under the step's."""
        first_word = re.split(r"\W", message, maxsplit=1)[0]
        joint = "." if first_word in KINDS[step.kind].options else ": "
        return f"{self.source}: step.{step.name}{joint}{message}"


@dataclass(frozen=True, kw_only=True)
class _Document:
    format: int = FORMAT
    title: str = ""
    description: str = ""
    step: Mapping[str, Any]
    table: Mapping[str, Any] | None = None


def shipped() -> dict[str, Path]:
    found = sorted((data_dir() / "experiments").glob(f"*/{FILE_NAME}"))
    return {path.parent.name: path for path in found}


def read(experiment: StrPath, *, quick: bool, settings: Mapping[str, Any]) -> Experiment:
    """Every key is checked here, those under `quick` too, before any step runs."""
    path, source = _find(experiment)
    with _blaming(source):
        given = keys.normalised(_parse(path), "")
        if given.get("format", FORMAT) != FORMAT:
            raise InvalidInput(f"format: this pqrig reads only format {FORMAT}")
        document = _Document(**keys.checked(given, inspect.signature(_Document).parameters, ""))
        steps = [_step(name, given, quick) for name, given in _sections(document.step, "step")]
        if not steps:
            raise InvalidInput("step: there is none; begin one with a line such as [step.first]")
    steps = _with_settings(steps, settings)
    with _blaming(source):
        _check_needs(steps)
        tables = {
            name: _layout(name, given, steps)
            for name, given in _sections(document.table or {}, "table")
        }
    return Experiment(
        source=source,
        title=document.title,
        description=document.description,
        steps=steps,
        tables=tables,
    )


def _find(experiment: StrPath) -> tuple[Path, str]:
    if not isinstance(experiment, str | PathLike):
        raise WrongType(f"an experiment is a name or a path, not {type(experiment).__name__}")
    ours = shipped()
    if isinstance(experiment, str) and (name := experiment.strip().lower()) in ours:
        return ours[name], name
    path = as_path(experiment)
    if path.is_dir():
        path /= FILE_NAME
    if not path.exists():
        raise UnknownName(
            f"no experiment is called {str(experiment)!r}, and there is no file"
            f" {printable(str(path))}: give {', '.join(ours)} or the path of a TOML file"
        )
    return path, printable(str(path))


def _parse(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InvalidInput(f"an experiment file has at most {MAX_BYTES:,} bytes")
        if _DEEP_KEY.search(text := data.decode("utf-8-sig")):
            raise InvalidInput(f"a dotted key has at most {_MAX_KEY_PARTS} parts")
        return tomllib.loads(text)
    except InvalidInput:
        raise
    except OSError as error:
        raise InvalidInput(f"cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InvalidInput("it is not UTF-8 text, as TOML must be: save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"it is not valid TOML: {error}") from error


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except Error as error:
        error.args = (f"{place}: {error}",)
        raise


def _sections(sections: Mapping[str, Any], key: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if len(sections) > MAX_STEPS:
        raise InvalidInput(f"{key}: a file has at most {MAX_STEPS}")
    seen = set()
    for name, section in sections.items():
        if not _NAME.fullmatch(name):
            raise InvalidInput(
                f"{key}: a name has 1 to 64 letters, digits, - or _, unlike {name!r}"
            )
        if name.lower() in seen:
            raise InvalidInput(f"{key}.{name}: another differs from this name only in letter case")
        if not isinstance(section, dict):
            raise InvalidInput(f"{key}.{name}: put it under a named line, such as [{key}.first]")
        seen.add(name.lower())
        yield name, keys.normalised(section, f"{key}.{name}.")


def _step(name: str, given: dict[str, Any], is_quick: bool) -> Step:
    place = f"step.{name}."
    kind = given.pop("kind", None)
    if not isinstance(kind, str) or kind.lower() not in KINDS:
        wrong = "" if kind is None else f", not {kind!r}"
        raise UnknownName(f"{place}kind: give one of {', '.join(KINDS)}{wrong}")
    kind, quick = kind.lower(), given.pop("quick", {})
    if not isinstance(quick, dict):
        raise InvalidInput(f"{place}quick: give a table, such as {{ runs = 5 }}")
    quick = keys.normalised(quick, f"{place}quick.")
    for key in _USERS_OWN:
        if key in KINDS[kind].options and (key in given or key in quick):
            raise InvalidInput(
                f"{place}{'quick.' * (key not in given)}{key}: a file may not choose an instrument,"
                " a voltage, a server, what is sent there or a file to write; give it yourself,"
                f" with --set {name}.{key}=..."
            )
    _check(KINDS[kind], given, place)
    quicker = _changed(KINDS[kind], given, quick)
    _check(KINDS[kind], quicker, f"{place}quick.")
    return Step(name, kind, quicker if is_quick else given)


def _changed(kind: Kind, options: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """TOML has no null, so `false` takes away a key whose default is None."""
    optional = {key for key, parameter in kind.options.items() if parameter.default is None}
    dropped = {key for key, value in changes.items() if value is False and key in optional}
    return {key: value for key, value in {**options, **changes}.items() if key not in dropped}


def _check(kind: Kind, options: Mapping[str, Any], place: str) -> None:
    for key, value in keys.checked(options, kind.options, place).items():
        if key in kind.checks and value is not None:
            with _blaming(f"{place}{key}"):
                kind.checks[key](value)


def _with_settings(steps: list[Step], settings: Mapping[str, Any]) -> list[Step]:
    """A bare key is replaced wherever the file gives it or, failing that, wherever it applies."""
    by_name = {step.name: step for step in steps}
    for setting in sorted(settings, key=lambda setting: "." in str(setting)):
        name, _, key = str(setting).removeprefix("step.").rpartition(".")
        key = keys.spelled(key)
        if name and name not in by_name:
            raise UnknownName(f"cannot set {setting}: the steps are {', '.join(by_name)}")
        taking = [step for step in by_name.values() if key in KINDS[step.kind].options]
        chosen = [by_name[name]] if name else [s for s in taking if key in s.options] or taking
        if not chosen:
            raise UnknownName(f"cannot set {setting}: no step of this experiment takes it")
        for step in chosen:
            options = _changed(KINDS[step.kind], step.options, {key: settings[setting]})
            by_name[step.name] = replace(step, options=options)
            with _blaming(f"cannot set {setting}"):
                _check(KINDS[step.kind], options, f"step.{step.name}.")
    return list(by_name.values())


def _check_needs(steps: Sequence[Step]) -> None:
    earlier: set[str] = set()
    for step in steps:
        for key, value in step.options.items():
            if keys.is_reference(value) and value["step"] not in earlier:
                place = f"step.{step.name}.{key}"
                raise UnknownName(f"{place}: no earlier step is called {value['step']!r}")
        earlier.add(step.name)


def _layout(name: str, given: dict[str, Any], steps: Sequence[Step]) -> Layout:
    for key in ("steps", "metrics", "rows", "columns"):
        if isinstance(given.get(key), str):
            given[key] = [word.strip() for word in given[key].split(",")]
    parameters = inspect.signature(Layout).parameters
    layout = Layout(**keys.checked({"title": name, **given}, parameters, f"table.{name}."))
    if unknown := set(layout.steps) - {step.name for step in steps}:
        raise UnknownName(f"table.{name}.steps: no step is called {min(unknown)!r}")
    return layout
