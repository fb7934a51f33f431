"""Finds, reads and checks an experiment file. docs/experiments.md gives the format."""

import inspect
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from pqrig.boards.board import Board
from pqrig.errors import InvalidInput, UnknownName, WrongType
from pqrig.installed import data_dir
from pqrig.paths import StrPath, as_path
from pqrig.results import directory as files
from pqrig.results import provenance
from pqrig.results.labels import printable
from pqrig.results.view import Layout
from pqrig.studies import experiment_claims, experiment_steps
from pqrig.studies import experiment_keys as keys
from pqrig.studies.experiment_claims import Claim
from pqrig.studies.experiment_steps import Step

FORMAT = 1
FILE_NAME = "experiment.toml"
MAX_BYTES = 1 << 20
MAX_STEPS = 200  # and as many tables, and claims
MAX_PARTS = 1000  # steps, once their sweeps are spelt out
_MAX_KEY_PARTS = 32  # tomllib's time and memory grow with the square of their number
_KEY_PART = r"""[A-Za-z0-9_-]++|'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+\""""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY_PART})[ \t]*+){{{_MAX_KEY_PARTS}}}")
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # a step's is also a directory's


@dataclass(frozen=True, kw_only=True)
class Experiment:
    source: str
    title: str
    description: str
    steps: Sequence[Step]  # each part of a sweep is one
    tables: Mapping[str, Layout]
    claims: Mapping[str, Claim]

    def describe(self) -> dict[str, Any]:
        """All that each step's rows depend on, as JSON, so that resuming can compare it."""
        steps: dict[str, Any] = {}
        sections: dict[str, dict[str, Any]] = {}
        for step in self.steps:
            plain = {k: v.name if isinstance(v, Board) else v for k, v in step.options.items()}
            plain.pop("jobs", None)
            if step.needs:
                plain["inputs"] = [provenance.build_label(n, sections[n]) for n in step.needs]
            steps[step.name] = files.as_json({"kind": step.kind, **plain})
            sections.setdefault(step.section, {})[step.name] = steps[step.name]
        return steps


@dataclass(frozen=True, kw_only=True)
class _Document:
    format: int = FORMAT
    title: str = ""
    description: str = ""
    step: Mapping[str, Any]
    table: Mapping[str, Any] | None = None
    claim: Mapping[str, Any] | None = None


def shipped() -> dict[str, Path]:
    found = sorted((data_dir() / "experiments").glob(f"*/{FILE_NAME}"))
    return {path.parent.name: path for path in found}


def read(experiment: StrPath, *, quick: bool, settings: Mapping[str, Any]) -> Experiment:
    """Every key is checked here, those under `quick` too, before any step runs."""
    path, source = _find(experiment)
    with keys.blaming(source):
        given = keys.normalised(_parse(path), "")
        if given.get("format", FORMAT) != FORMAT:
            raise InvalidInput(f"format: this pqrig reads only format {FORMAT}")
        document = _Document(**keys.checked(given, inspect.signature(_Document).parameters, ""))
        steps, count = [], 0
        for name, section in _sections(document.step, "step"):
            steps.append(experiment_steps.parse(name, section, quick))
            if (count := count + len(steps[-1].parts())) > MAX_PARTS:
                raise InvalidInput(f"step.{name}: a file sweeps at most {MAX_PARTS:,} combinations")
        if not steps:
            raise InvalidInput("step: there is none; begin one with a line such as [step.first]")
    steps = experiment_steps.with_settings(steps, settings)
    with keys.blaming(source):
        parts = [part for step in steps for part in step.parts()]
        experiment_steps.check_needs(parts)
        tables = {
            name: _layout(name, given, steps)
            for name, given in _sections(document.table or {}, "table")
        }
        kinds = {step.name: step.kind for step in steps}
        claims = {
            name: experiment_claims.parse(name, given, kinds)
            for name, given in _sections(document.claim or {}, "claim")
        }
    return Experiment(
        source=source,
        title=document.title,
        description=document.description,
        steps=parts,
        tables=tables,
        claims=claims,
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


def _layout(name: str, given: dict[str, Any], steps: Sequence[Step]) -> Layout:
    for key in ("steps", "metrics", "rows", "columns"):
        if isinstance(given.get(key), str):
            given[key] = [word.strip() for word in given[key].split(",")]
    parameters = inspect.signature(Layout).parameters
    layout = Layout(**keys.checked({"title": name, **given}, parameters, f"table.{name}."))
    if unknown := set(layout.steps) - {step.name for step in steps}:
        raise UnknownName(f"table.{name}.steps: no step is called {min(unknown)!r}")
    return layout
