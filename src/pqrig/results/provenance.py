"""Where a run was made, and with what."""

import functools
import hashlib
import json
import os
import platform
import shlex
import sys
import time
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from pqrig.schemes import binding

_LIBRARIES = ("cffi", "cryptography", "pynacl", "liboqs-python", "pqcrypto", "numpy", "unicorn")
_QUIET_CPU_SHARE = 0.9
_GOVERNOR = Path("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor")


def describe() -> dict[str, Any]:
    """This process and machine, as the start of a run's `meta`."""
    cpu_mhz = _cpu_info().get("cpu MHz")
    timer = time.get_clock_info("perf_counter")
    return {
        "created": now(),
        "command": shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]]),
        "versions": _versions(),
        "build": binding.build(),
        "machine": {
            "cpu": cpu_name(),
            "architecture": platform.machine(),
            "cores": os.cpu_count(),
            "system": f"{platform.system()} {platform.release()}",
        },
        "clock": {
            "cpu_mhz_at_start": float(cpu_mhz) if cpu_mhz else None,
            "governor": _GOVERNOR.read_text().strip() if _GOVERNOR.exists() else None,
            "timer": timer.implementation,
            "timer_resolution_s": timer.resolution,
        },
    }


def busy_message(meta: Mapping[str, Any]) -> str | None:
    """What to say of a benchmark whose `cpu_share` shows that other work ran beside it."""
    share = meta.get("cpu_share")
    if not (isinstance(share, int | float) and share < _QUIET_CPU_SHARE):
        return None
    return (
        f"the machine was busy: the benchmark had a CPU for {share:.0%} of the time,"
        " so trust the medians rather than the means"
    )


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@functools.cache
def cpu_name() -> str:
    """The `device` of rows measured on the host."""
    info = _cpu_info()
    if "model name" in info:
        return info["model name"]
    if "CPU part" in info:  # Linux on Arm gives codes in place of a name
        return f"{platform.machine()} {info['CPU implementer']} part {info['CPU part']}"
    return platform.processor() or platform.machine()


def build_label(name: str, details: Mapping[str, object]) -> str:
    """Short text for the `build` column, which changes with any of the details."""
    digest = hashlib.sha256(json.dumps(details, sort_keys=True).encode()).hexdigest()
    return f"{name} {digest[:8]}"


def differences(before: object, after: object, path: str) -> Iterator[str]:
    """Each way in which two JSON values differ, in words."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from differences(before.get(key), after.get(key), f"{path}.{key}")
    elif before != after:
        yield f"{path} was {json.dumps(before)} and is now {json.dumps(after)}"


def _cpu_info() -> dict[str, str]:
    if sys.platform != "linux":
        return {}
    fields = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    return {key.strip(): value.strip() for key, _, value in fields}


def _versions() -> dict[str, str]:
    versions = {"python": f"{platform.python_implementation()} {platform.python_version()}"}
    for name in ("pqrig", *_LIBRARIES):
        for found in metadata.distributions(name=name):
            versions.setdefault(name, found.version)
    return versions
