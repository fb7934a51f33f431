"""Run directories, and the CSV files of other people's figures that `pqrig compare` reads."""

import functools
import json
from dataclasses import fields
from pathlib import Path

from reports.test_quoted import CLEAN, PQM4

import pqrig
from fuzz.rounds import outcome, saved
from pqrig.results import directory as files
from pqrig.results.claims import Finding

STORED = Path(__file__).parents[2] / "results" / "format1"
SAMPLES = (STORED / files.SAMPLES).read_bytes()
QUOTED = (
    CLEAN,
    CLEAN.replace(",", ";").replace(".", ","),
    'Table 3\nAlgorithm,KeyGen (kcycles),Sign,Verify (ms)\nFalcon-512,"2,500.5",11 µs,-\n',
    "subject,operation,metric,value,unit,sample,keys\nSaber,encaps,time,7.1e-06,s,0,fresh\n",
    "".join(PQM4.splitlines(True)[:4]),
    "".join(PQM4.splitlines(True)[4:]),
)


@functools.cache
def _manifest():
    document = json.loads((STORED / files.MANIFEST).read_bytes())
    claim = {field.name: "differs" for field in fields(Finding)}
    table = {"title": "Times", "rows": ["subject"], "columns": ["operation"]}
    document["meta"] |= {"claims": [claim], "tables": {"t": table | {"where": {"metric": "time"}}}}
    return document


def _shown(read, mutator, *arguments, **options):
    """A summary costs as much as ten readings."""
    run = read(*arguments, **options)
    if mutator.one_in(50):
        repr(run)
        run._repr_html_()


def directory(mutator, folder):
    manifest, samples = json.dumps(_manifest()).encode(), SAMPLES
    (folder / files.LENGTH).unlink(missing_ok=True)
    match route := mutator.among({"samples": 8, "description": 6, "JSON": 5, "length": 1}):
        case "samples":
            samples = mutator.text(samples)
        case "description":
            manifest = json.dumps(mutator.tree(_manifest())).encode()
        case "JSON":
            manifest = mutator.text(manifest)
        case _:
            saved(folder / files.LENGTH, mutator.text(str(len(samples))))
    saved(folder / files.MANIFEST, manifest)
    saved(folder / files.SAMPLES, samples)
    yield route, outcome(_shown, pqrig.load, mutator, folder)


def quoted(mutator, folder):
    text = mutator.choice(QUOTED)
    path = saved(folder / "theirs.csv", mutator.text(text))
    decimal = mutator.among({None: 8, ".": 1, ",": 1})
    route = "pqm4" if text in PQM4 else "table"
    yield route, outcome(_shown, pqrig.read_quoted, mutator, path, decimal=decimal)
