"""A path as a user gives it."""

import os
from pathlib import Path

from pqrig.errors import InvalidInput, WrongType

StrPath = str | os.PathLike[str]


def as_path(path: StrPath) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise WrongType(f"a file or directory is given by its path, not as {type(path).__name__}")
    if path == "" or "\0" in str(path):
        raise InvalidInput("a path is empty, or has a zero byte")
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path's own fails on a name like ~$a.doc
