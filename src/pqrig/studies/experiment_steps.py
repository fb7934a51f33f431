"""An experiment's steps: from the file's sections and the user's settings to checked calls."""

import inspect
import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from pqrig.boards.board import Board
from pqrig.boards.connect import NAMED_BOARDS
from pqrig.errors import Error, InvalidInput, Unavailable, UnknownName
from pqrig.results import labels
from pqrig.results.run import Run
from pqrig.studies import experiment_keys as keys
from pqrig.studies import selection
from pqrig.studies.experiment_kinds import KINDS, Kind

MAX_PARTS = 200  # of one step's sweep
SWEEP = "sweep"
# A file may come from anyone. It must not choose an instrument, or the voltage put on a device.
# Nor may it choose a server to reach, or which of the user's files go there, or a file to write.
_USERS_OWN = ("meter", "power", "supply", "address", "key", "trust", "video", "pcap")


@dataclass(frozen=True)
class _Swept:
    """In place of an option's value: each of these in turn."""

    values: Sequence[Any]


@dataclass(frozen=True)
class Step:
    """A step that sweeps becomes `parts`, named NAME.1 and so on, which each make one call."""

    name: str
    kind: str
    options: Mapping[str, Any]
    swept: Mapping[str, Any] = field(default_factory=dict)  # the labels of a part

    @property
    def section(self) -> str:
        """The name that the file gives it."""
        return self.name.partition(".")[0]

    @property
    def references(self) -> list[tuple[str, Mapping[str, Any]]]:
        """Each mention of another step's run, after its key."""
        return [
            (key, each)
            for key, value in self.options.items()
            if key in KINDS[self.kind].inputs
            for each in (value if isinstance(value, list) else [value])
            if keys.is_reference(each)
        ]

    @property
    def needs(self) -> list[str]:
        return [reference["step"] for _, reference in self.references]

    @property
    def records(self) -> bool:
        return "out" in KINDS[self.kind].parameters

    @property
    def simulates(self) -> bool:
        return "jobs" in KINDS[self.kind].parameters

    @property
    def is_instant(self) -> bool:
        """Whether it neither records anything nor waits for another step."""
        return not self.records and not self.needs

    def parts(self) -> list["Step"]:
        swept = {key: v.values for key, v in self.options.items() if isinstance(v, _Swept)}
        if not swept:
            return [self]
        chosen = (dict(zip(swept, v, strict=True)) for v in itertools.product(*swept.values()))
        return [
            Step(
                f"{self.name}.{number}",
                self.kind,
                _changed(KINDS[self.kind], self.options, values),
                {key: _label(value) for key, value in values.items()},
            )
            for number, values in enumerate(chosen, 1)
        ]

    def call(self, runs: Mapping[str, Sequence[Run]], **shared: Any) -> Run:
        """`runs` has the finished parts of each step that it needs."""

        def given(key: str, value: Any) -> Any:
            if isinstance(value, list):
                return [given(key, each) for each in value]
            if key not in kind.inputs or not keys.is_reference(value):
                return value
            with keys.blaming(key):
                return _taken(runs[value["step"]], value)

        kind = KINDS[self.kind]
        options = {key: given(key, value) for key, value in self.options.items()}
        options |= {k: v for k, v in shared.items() if k in kind.parameters and v is not None}
        listed = [
            options.pop(name)
            for name, parameter in kind.parameters.items()
            if parameter.kind is inspect.Parameter.VAR_POSITIONAL and name in options
        ]
        return kind.function(*listed, **options)

    def labelled(self, run: Run) -> Run:
        """With a column for each swept key that the rows do not already show."""
        shown = (*run.samples.columns, KINDS[self.kind].subject)
        if not (added := {key: value for key, value in self.swept.items() if key not in shown}):
            return run
        return Run(run.samples.assign(**added), run.meta, annotations=run.annotations)

    def blame(self, message: str) -> str:
        """A message under the key that it begins with, or whose value it names."""
        place = f"step.{self.section}"
        first_word = re.split(r"\W", message, maxsplit=1)[0]
        if first_word in KINDS[self.kind].options:
            return f"{place}.{f'{SWEEP}.' * (first_word in self.swept)}{message}"
        named = [key for key, value in self.options.items() if _is_named(value, message)]
        if len(named) == 1:
            place += f".{f'{SWEEP}.' * (named[0] in self.swept)}{named[0]}"
        return f"{place}: {message}"


def parse(name: str, given: dict[str, Any], is_quick: bool) -> Step:
    place = f"step.{name}."
    kind = given.pop("kind", None)
    if not isinstance(kind, str) or kind.lower() not in KINDS:
        wrong = "" if kind is None else f", not {kind!r}"
        raise UnknownName(f"{place}kind: give one of {', '.join(KINDS)}{wrong}")
    kind, quick = kind.lower(), given.pop("quick", {})
    if not isinstance(quick, dict):
        raise InvalidInput(f"{place}quick: give a table, such as {{ runs = 5 }}")
    given = _with_sweep(given, place)
    quick = _with_sweep(keys.normalised(quick, f"{place}quick."), f"{place}quick.")
    _refuse_users_own(name, KINDS[kind], given, place)
    _refuse_users_own(name, KINDS[kind], quick, f"{place}quick.")
    step = _checked(Step(name, kind, given), place)
    if not quick:
        return step
    quicker = replace(step, options=_changed(KINDS[kind], given, quick))
    _checked(quicker, f"{place}quick.")
    return quicker if is_quick else step


def _refuse_users_own(name: str, kind: Kind, given: Mapping[str, Any], place: str) -> None:
    for key in _USERS_OWN:
        if key in kind.options and key in given:
            raise InvalidInput(
                f"{place}{key}: a file may not choose an instrument, a voltage, a server, what is"
                f" sent there or a file to write; give it yourself, with --set {name}.{key}=..."
            )
    # A port may be an instrument's, and a pyserial URL can reach a server or overwrite a file.
    board = given.get("board") if "board" in kind.options else None
    for each in board.values if isinstance(board, _Swept) else [board]:
        if isinstance(each, str) and each.strip().lower() not in NAMED_BOARDS:
            raise InvalidInput(
                f"{place}board: a file may choose only {', '.join(NAMED_BOARDS)}; give a port or"
                f" a URL yourself, with --board or --set {name}.board=..."
            )


def with_settings(steps: Sequence[Step], settings: Mapping[str, Any]) -> list[Step]:
    """A bare key is replaced wherever the file gives it or, failing that, wherever it applies."""
    by_name = {step.name: step for step in steps}
    parsed = [(setting, *_target(setting, by_name)) for setting in settings]
    changed: dict[str, list[str]] = {}
    for setting, name, key, is_swept in sorted(parsed, key=lambda each: bool(each[1])):
        if name and name not in by_name:
            raise UnknownName(f"cannot set {setting}: the steps are {', '.join(by_name)}")
        taking = [step for step in by_name.values() if key in KINDS[step.kind].options]
        chosen = [by_name[name]] if name else [s for s in taking if key in s.options] or taking
        if not chosen:
            raise UnknownName(f"cannot set {setting}: no step of this experiment takes it")
        value = settings[setting]
        if is_swept:
            listed = [w.strip() for w in value.split(",")] if isinstance(value, str) else value
            value = _swept(listed, f"cannot set {setting}")
        for step in chosen:
            options = _changed(KINDS[step.kind], step.options, {key: value})
            by_name[step.name] = replace(step, options=options)
            changed.setdefault(step.name, []).append(str(setting))
    for name, changes in changed.items():  # once all are in, as one may suit only another
        with keys.blaming(f"cannot set {' and '.join(changes)}"):
            _checked(by_name[name], f"step.{name}.")
    return list(by_name.values())


def check_needs(parts: Sequence[Step]) -> None:
    earlier: set[str] = set()
    for step in parts:
        for key, reference in step.references:
            if reference["step"] not in earlier - {step.section}:
                raise UnknownName(
                    step.blame(f"{key}: no earlier step is called {reference['step']!r}")
                )
        earlier.add(step.section)


def _target(setting: str, steps: Mapping[str, Step]) -> tuple[str, str, bool]:
    """The step, the key, and whether it is to be swept, from [STEP.][sweep.]KEY."""
    name, _, key = str(setting).removeprefix("step.").rpartition(".")
    before, _, last = name.rpartition(".")
    is_swept = keys.spelled(last) == SWEEP and name not in steps
    return before if is_swept else name, keys.spelled(key), is_swept


def _with_sweep(given: Mapping[str, Any], place: str) -> dict[str, Any]:
    options = dict(given)
    if not isinstance(sweep := options.pop(SWEEP, {}), dict):
        raise InvalidInput(f"{place}{SWEEP}: give a table, such as {{ runs = [10, 100] }}")
    for key, values in keys.normalised(sweep, f"{place}{SWEEP}.").items():
        if key in options:
            raise InvalidInput(f"{place}{labels.printable(key)}: it is given, and swept too")
        options[key] = _swept(values, f"{place}{SWEEP}.{labels.printable(key)}")
    return options


def _swept(values: object, place: str) -> _Swept:
    if not isinstance(values, list | tuple) or not values:
        raise InvalidInput(f"{place}: give a list of the values to take in turn")
    if len({_label(value) for value in values}) < len(values):
        raise InvalidInput(f"{place}: a value is given twice")
    return _Swept(values)


def _label(value: Any) -> Any:
    if keys.is_reference(value):
        return " ".join(["step", value["step"], *selection.words(_labels_of(value))])
    if isinstance(value, list | tuple):
        return ",".join(str(_label(each)) for each in value)
    if isinstance(value, Board):
        return value.name
    return value if isinstance(value, int | float) else str(value)


def _labels_of(reference: Mapping[str, Any]) -> dict[str, Any]:
    return {name: wanted for name, wanted in reference.items() if name != "step"}


def _taken(parts: Sequence[Run], reference: Mapping[str, Any]) -> Run:
    """An earlier step's rows that have the reference's labels, under a name that says so."""
    run = parts[0] if len(parts) == 1 else Run.concat(parts)
    rows, lacking = selection.select(run.samples, _labels_of(reference))
    if lacking is not None:
        wanted = selection.phrase({lacking: reference[lacking]})
        raise InvalidInput(f"step {reference['step']} has no row with {wanted}")
    return Run(rows, {**run.meta, "taken_as": _label(reference)}, annotations=run.annotations)


def _is_named(value: Any, message: str) -> bool:
    if isinstance(value, list):
        return any(_is_named(each, message) for each in value)
    if keys.is_reference(value):
        return message.startswith(f"{_label(value)} on ")
    return isinstance(value, str) and (repr(value) in message or message.startswith(f"{value} "))


def _changed(kind: Kind, options: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """TOML has no null, so `false` takes away a key whose default is None."""
    optional = {key for key, parameter in kind.options.items() if parameter.default is None}
    dropped = {key for key, value in changes.items() if value is False and key in optional}
    return {key: value for key, value in {**options, **changes}.items() if key not in dropped}


def _checked(step: Step, place: str) -> Step:
    kind = KINDS[step.kind]
    sizes = [len(value.values) for value in step.options.values() if isinstance(value, _Swept)]
    if (count := math.prod(sizes)) > MAX_PARTS:
        raise InvalidInput(f"{place}{SWEEP}: at most {MAX_PARTS} combinations, not {count:,}")
    for part in step.parts():
        for key, value in part.options.items():
            within = f"{place}{SWEEP}." if key in part.swept else place
            keys.check_one(key, value, kind.options, within)
            if key in kind.checks and value is not None:
                with keys.blaming(f"{within}{key}"), suppress(Unavailable):
                    kind.checks[key](value)
        keys.check_complete(part.options, kind.options, place)
        if error := _objection(kind, part.options):
            key = next(_causes(kind, part.options, str(error)), "")
            where = f"{place}{f'{SWEEP}.' * (key in part.swept)}{key}".rstrip(".")
            with keys.blaming(where):
                raise error
    return step


def _objection(kind: Kind, options: Mapping[str, Any]) -> Error | None:
    """What the step would say against these options. What is not installed is no mistake."""
    try:
        with suppress(Unavailable):
            kind.rehearse({name: p.default for name, p in kind.options.items()} | dict(options))
    except Error as error:
        return error
    return None


def _causes(kind: Kind, options: Mapping[str, Any], message: str) -> Iterator[str]:
    """The keys that draw this objection even with all others at their defaults."""
    return (key for key, value in options.items() if str(_objection(kind, {key: value})) == message)
