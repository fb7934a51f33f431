"""Experiment files, which are read and checked but never run."""

import functools
import json
import re
import tomllib
from unittest import mock

from fuzz.rounds import outcome, saved
from pqrig.studies import experiment_file


def _toml(value):
    """On one line. TOML has no null, so a date stands for it."""
    match value:
        case dict():
            return "{" + ", ".join(f"{_toml(k)} = {_toml(v)}" for k, v in value.items()) + "}"
        case list():
            return "[" + ", ".join(map(_toml, value)) + "]"
        case None:
            return "2025-03-05"
        case float():
            return repr(value)
    return json.dumps(value)


def _text(document):
    return "".join(f"{_toml(k)} = {_toml(v)}\n" for k, v in document.items()).encode()


def _with_needs(document, kind, name):
    """One section and the steps that it names, with prose and long lists cut short."""
    part, wanted = {"step": {}}, [(kind, name)]
    for kind, name in wanted:
        section = part.setdefault(kind, {})[name] = _short(document[kind][name])
        words = set(re.findall(r'"([\w-]+)"', json.dumps(list(section.values()))))
        wanted += [
            ("step", s) for s in document["step"] if s in words and ("step", s) not in wanted
        ]
    steps = [name for name in document["step"] if name in part["step"]] or [*document["step"]][:1]
    return part | {"step": {name: _short(document["step"][name]) for name in steps}}


def _short(value):
    if isinstance(value, dict):
        return {key: _short(each) for key, each in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], list):
        return value[:2]
    return value[:40] if isinstance(value, str) else value


@functools.cache
def _parts():
    """Each section of each shipped file, as a small file of its own."""
    documents = [tomllib.loads(path.read_text()) for path in experiment_file.shipped().values()]
    return [
        {"format": experiment_file.FORMAT, "title": "t"} | _with_needs(document, kind, name)
        for document in documents
        for kind, sections in document.items()
        if isinstance(sections, dict)
        for name in sections
    ]


def file(mutator, folder):
    part = mutator.choice(_parts())
    if (route := mutator.among({"values": 3, "text": 1})) == "text":
        content = mutator.text(_text(part))
    else:
        content = _text(mutator.tree(part))
    path = saved(folder / "changed.toml", content)
    with mock.patch.object(experiment_file, "shipped", dict):  # which would list a folder each time
        yield route, outcome(experiment_file.read, path, quick=mutator.one_in(2), settings={})
