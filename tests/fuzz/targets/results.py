"""Run directories, and the CSV files of other people's figures that `pqrig compare` reads."""

import functools
import json
from dataclasses import asdict, fields
from pathlib import Path
from types import SimpleNamespace

from reports.test_quoted import CLEAN, PQM4

import pqrig
from fuzz.rounds import outcome, saved
from pqrig.reports import foreign, pqm4
from pqrig.reports.sheet import read_rows
from pqrig.results import claims
from pqrig.results import directory as files
from pqrig.results.view import Layout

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
    claim = {field.name: "differs" for field in fields(claims.Finding)}
    layout = Layout(title="Times", where={"metric": "time"}, baseline={"subject": "NA"})
    table = files.as_json(asdict(layout))
    document["meta"] |= {"claims": [claim], "tables": {"t": table}}
    return document


def _shown(run):
    repr(run)
    run._repr_html_()


def _write_run(mutator, folder, part):
    manifest, samples = json.dumps(_manifest()).encode(), SAMPLES
    (folder / files.LENGTH).unlink(missing_ok=True)
    if part == "samples":
        samples = mutator.text(samples)
    elif part == "length":
        saved(folder / files.LENGTH, mutator.text(str(len(samples))))
    elif mutator.one_in(4):
        manifest = mutator.text(manifest)
    else:
        manifest = json.dumps(mutator.tree(_manifest())).encode()
    saved(folder / files.MANIFEST, manifest)
    saved(folder / files.SAMPLES, samples)


def _before_pandas(folder):
    manifest = files.read_manifest(folder)
    files.read_whole_observations(folder)
    described = SimpleNamespace(meta=manifest.meta, samples=None, annotations=manifest.annotations)
    pqrig.Run.tables.fget(described)
    claims.as_text(claims.stored(manifest.meta))


def directory(mutator, folder):
    """Loading costs twenty times as much as what comes before pandas, and showing far more."""
    route = mutator.among({"before pandas": 900, "loaded": 92, "shown": 8})
    parts = {"description": 10, "samples": 2 if route == "before pandas" else 20, "length": 1}
    _write_run(mutator, folder, mutator.among(parts))
    if route == "shown":
        yield route, outcome(lambda: _shown(pqrig.load(folder)))
    else:
        yield route, outcome(pqrig.load if route == "loaded" else _before_pandas, folder)


def _figures(path, decimal):
    """`read_quoted`, as far as the rows of its table."""
    separator, rows, at = read_rows(path, foreign._is_header)
    if at < 0:
        raise pqrig.InvalidInput("no header")
    read = pqm4.samples if pqm4.is_header(rows[at].cells) else foreign._samples
    list(read(rows[at:], separator, decimal))


def quoted(mutator, folder):
    path = saved(folder / "theirs.csv", mutator.text(mutator.choice(QUOTED)))
    decimal = mutator.among({None: 8, ".": 1, ",": 1})
    match route := mutator.among({"before pandas": 950, "loaded": 47, "shown": 3}):
        case "before pandas":
            yield route, outcome(_figures, path, decimal)
        case "loaded":
            yield route, outcome(pqrig.read_quoted, path, decimal=decimal)
        case _:
            yield route, outcome(lambda: _shown(pqrig.read_quoted(path, decimal=decimal)))
