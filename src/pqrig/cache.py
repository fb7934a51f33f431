"""The user's cache of builds."""

import os
import shutil
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import filelock
import platformdirs

from pqrig.errors import BoardError, Error
from pqrig.paths import as_path

VARIABLE = "PQRIG_CACHE_DIR"


def directory() -> Path:
    chosen = os.environ.get(VARIABLE) or platformdirs.user_cache_dir("pqrig")
    return as_path(chosen).absolute()


def place(name: str) -> Path:
    """Where the entry of this name is, or would be."""
    return directory() / f"builds-{version('pqrig')}" / name


def entry(name: str, fill: Callable[[Path], None], failure: type[Error] = BoardError) -> Path:
    """The folder `name`, which `fill` makes unless it exists. It appears whole or not at all."""
    folder = place(name)
    if folder.is_dir():
        return folder
    draft = folder.with_name(f"{name}.draft")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder.with_name(f"{name}.lock")):
            if not folder.is_dir():
                shutil.rmtree(draft, ignore_errors=True)  # of a build that failed or was killed
                draft.mkdir()
                fill(draft)
                draft.rename(folder)
    except OSError as error:
        raise failure(
            f"cannot build in {folder.parent} ({error}): set {VARIABLE} to a folder with room"
            " that you can write to"
        ) from error
    return folder
