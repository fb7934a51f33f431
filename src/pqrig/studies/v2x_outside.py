"""Checks and records what a V2X simulation takes from outside: ns-3, SUMO and users' traces."""

import hashlib
import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pqrig.errors import InvalidInput
from pqrig.sim import ns3, sumo
from pqrig.sim.v2x.scenario import MOBILITIES, Scenario

_SLACK_S = 1.0  # SUMO writes its last step just before its --end


def spelt(mobility: str) -> str:
    if mobility.lower() in MOBILITIES:
        return mobility.lower()
    if not os.path.exists(mobility):  # noqa: PTH110 (Path's raises if the name is too long)
        raise InvalidInput(
            f"mobility must be {', '.join(MOBILITIES)} or a SUMO trace,"
            f" and there is no {mobility!r}"
        )
    return mobility


def fitted(scenario: Scenario, *, has_vehicles: bool, has_duration: bool) -> Scenario:
    """A trace sets the number of vehicles and the duration, unless the user has."""
    if scenario.trace is None:
        return scenario
    found, duration_s = scenario.surveyed(), scenario.duration_s
    if not has_duration:
        duration_s = min(duration_s, float(max(1, math.ceil(found.duration_s))))
    if duration_s > found.duration_s + _SLACK_S:
        raise InvalidInput(f"{found.path} lasts {found.duration_s:g} s, not {duration_s:g}")
    count = sum(entry_s < duration_s for entry_s in found.entries_s.values())
    vehicles = scenario.vehicles if has_vehicles else count
    if vehicles > count:
        raise InvalidInput(
            f"{found.path} has {count} vehicles in its first {duration_s:g} s, not {vehicles}"
        )
    rsu_m, (least, most) = scenario.rsu_position_m, found.corners_m
    if math.dist(rsu_m, np.clip(rsu_m, least, most)) > scenario.range_m:
        raise InvalidInput(
            f"no vehicle comes within {scenario.range_m:g} m of the roadside unit at"
            f" ({rsu_m[0]:.0f}, {rsu_m[1]:.0f}). The trace has x from {least[0]:.0f} to"
            f" {most[0]:.0f} and y from {least[1]:.0f} to {most[1]:.0f}:"
            " place it with --rsu-x and --rsu-y"
        )
    return replace(scenario, vehicles=vehicles, duration_s=duration_s)


def prepare(scenarios: Sequence[Scenario]) -> dict[str, object]:
    """Entries for the run's plan, so that it cannot be resumed with other programs or files."""
    used: dict[str, object] = {}
    if any(each.engine == "ns3" for each in scenarios):
        ns3.program()
        used["ns3_library"] = ns3.library().name
    if any(each.mobility == "sumo" for each in scenarios):
        used["sumo_version"] = sumo.package().version
    if traces := {each.trace: None for each in scenarios if each.trace}:
        used["trace_sha256"] = [_digest(path) for path in traces]
    return used


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
