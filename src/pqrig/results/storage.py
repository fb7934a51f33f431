"""Opens a stored run."""

import warnings

import pandas as pd

from pqrig.errors import Caution, InvalidInput, StorageError
from pqrig.paths import StrPath, as_path
from pqrig.results import directory as files
from pqrig.results.run import Run
from pqrig.results.summary import number_cases


def load(directory: StrPath) -> Run:
    """The run in a directory, even one that was interrupted or is still being recorded."""
    return _load(directory)[0]


def load_numbered(directory: StrPath) -> tuple[Run, "pd.Series[int]"]:
    """Also each row's case, which is found several times faster while labels are categories."""
    run, parsed = _load(directory)
    return run, number_cases(parsed, run.annotations)


def _load(directory: StrPath) -> tuple[Run, pd.DataFrame]:
    path = as_path(directory)
    manifest = files.read_manifest(path)
    samples = files.parse_samples(files.read_whole_observations(path), manifest, path)
    if manifest.rows is None:
        message = f"the run in {path} is unfinished: it has {len(samples)} rows so far"
        warnings.warn(message, Caution, stacklevel=3)
    elif manifest.rows != len(samples):
        message = f"the run in {path} was saved with {manifest.rows} rows, and has {len(samples)}"
        warnings.warn(message, Caution, stacklevel=3)
    try:
        return Run(samples, manifest.meta, annotations=manifest.annotations), samples
    except InvalidInput as error:
        raise StorageError(f"cannot read {path / files.SAMPLES}: {error}") from error
