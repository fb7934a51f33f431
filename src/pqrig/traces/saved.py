"""pqrig's own trace file: a zip of one JSON description and raw little-endian arrays."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqrig.errors import StorageError, TraceError
from pqrig.paths import StrPath, as_path
from pqrig.traces import limits
from pqrig.traces.archive import Archive
from pqrig.traces.trace import Channel, Trace, gaps_before
from pqrig.traces.units import LOGIC

DESCRIPTION = "pqrig-trace.json"
_VERSION = 1


def save_trace(trace: Trace, path: StrPath) -> None:
    """Write beside `path` and then rename, so that a failure leaves an older file whole."""
    target = as_path(path)
    partial = target.parent / f"{target.name}.partial"
    try:
        description = json.dumps(_description(trace), indent=1)
        limits.check_size("its description", len(description), limits.SETTINGS_BYTES)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            _write(partial, description, _arrays(trace))
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except (OSError, TypeError, ValueError, TraceError) as error:
        raise StorageError(f"cannot save the trace as {target}: {error}") from error


def load_trace(archive: Archive, source: str) -> Trace:
    described = archive.json(DESCRIPTION)
    if described["version"] != _VERSION:
        raise TraceError(f"it is in format version {described['version']}: upgrade pqrig")
    limits.check_columns(len(described["channels"]))
    time_s = archive.array(["time_s"], "<f8")
    return Trace(
        time_s=time_s,
        channels=tuple(
            Channel(
                str(channel["name"]),
                archive.array([f"values-{i}"], bool if channel["unit"] == LOGIC else "<f8"),
                str(channel["unit"]),
                bool(channel["unit_assumed"]),
                archive.array([f"clipped-{i}"], "<i8"),
            )
            for i, channel in enumerate(described["channels"])
        ),
        interval_s=described["interval_s"],
        gaps=gaps_before(archive.array(["gaps"], "<i8").tolist(), time_s),
        segment_starts=tuple(archive.array(["segments"], "<i8").tolist()),
        averaged=bool(described["averaged"]),
        warnings=tuple(map(str, described["warnings"])),
        origin=described["origin"],
        source=str(described["source"]) or source,
        layout=str(described["layout"]),
        meta=dict(described["meta"]),
    )


def _description(trace: Trace) -> dict[str, object]:
    return {
        "version": _VERSION,
        "channels": [
            {"name": c.name, "unit": c.unit, "unit_assumed": c.unit_assumed} for c in trace.channels
        ],
        "interval_s": trace.interval_s,
        "averaged": trace.averaged,
        "warnings": trace.warnings,
        "origin": trace.origin,
        "source": trace.source,
        "layout": trace.layout,
        "meta": dict(trace.meta),
    }


def _arrays(trace: Trace) -> dict[str, NDArray[Any]]:
    arrays: dict[str, NDArray[Any]] = {
        "time_s": np.ascontiguousarray(trace.time_s, "<f8"),
        "gaps": np.array([gap.index for gap in trace.gaps], "<i8"),
        "segments": np.array(trace.segment_starts, "<i8"),
    }
    for i, channel in enumerate(trace.channels):
        dtype = "?" if channel.is_logic else "<f8"
        arrays[f"values-{i}"] = np.ascontiguousarray(channel.values, dtype)
        arrays[f"clipped-{i}"] = np.ascontiguousarray(channel.clipped, "<i8")
    return arrays


def _write(path: Path, description: str, arrays: dict[str, NDArray[Any]]) -> None:
    # The lowest level packs to 1/230 at best, so no saved trace is ever taken for a bomb.
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(DESCRIPTION, description)
        for name, values in arrays.items():
            archive.writestr(name, values.view(np.uint8).data)
