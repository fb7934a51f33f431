"""Zip files, unpacked within the limits."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pqrig.errors import TraceError
from pqrig.traces import limits


class ArchiveFile(io.BufferedReader):
    """zipfile parses the whole list of members before they can be counted: its one long read."""

    def read(self, size: int | None = -1, /) -> bytes:
        limits.check_size("its list of members", size or 0, limits.ARCHIVE_LIST_BYTES)
        return super().read(size)


class Archive:
    """The members of an open zip file. zipfile never yields more than a member declares."""

    def __init__(self, opened: zipfile.ZipFile, path: Path) -> None:
        members = opened.infolist()
        if len(members) > limits.ARCHIVE_MEMBERS:
            raise TraceError(f"it has more members than the limit of {limits.ARCHIVE_MEMBERS:,}")
        limits.check_unpacked(sum(member.file_size for member in members), path.stat().st_size)
        # zipfile bounds each read of these two methods alone, and no instrument uses another.
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise TraceError("it is packed by a method other than deflate")
        self._opened = opened
        self.sizes = {member.filename: member.file_size for member in members}

    def text(self, name: str) -> str:
        limits.check_size(name, self._size(name), limits.SETTINGS_BYTES)
        return self.array([name], np.uint8).tobytes().decode("utf-8-sig", errors="replace")

    def json(self, name: str) -> Any:
        return json.loads(self.text(name))

    def array(self, names: list[str], dtype: DTypeLike) -> NDArray[Any]:
        """The members, joined end to end, as one array."""
        data = np.empty(sum(map(self._size, names)), np.uint8)
        filled = 0
        for name in names:
            with self._opened.open(name) as member:
                while piece := member.read(limits.MIB):
                    data[filled : filled + len(piece)] = np.frombuffer(piece, np.uint8)
                    filled += len(piece)
        if filled < len(data) or filled % np.dtype(dtype).itemsize:
            raise TraceError(f"{names[-1]} is cut short, in the middle of its samples")
        return data.view(dtype)

    def _size(self, name: str) -> int:
        if name not in self.sizes:
            raise TraceError(f"the archive lacks {name}")
        return self.sizes[name]
