"""What happened in a simulation, as rows of the result table. docs/nbiot.md defines each metric."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

from pqrig.protocols.endpoint import SECOND_NS
from pqrig.protocols.nbiot.database import Database
from pqrig.protocols.nbiot.events import Flow
from pqrig.sim.nbiot.fleet import Costs, Fleet
from pqrig.sim.nbiot.scenario import Scenario
from pqrig.sim.nbiot.schedule import mean_power_w
from pqrig.sim.nbiot.sensor import DOWN, UP, WIRE_FIELDS, Sensor, Wake

TARGET = "sim:nb-iot"
PARAMETERS: Mapping[str, type] = {"field": str}
ANNOTATIONS: Mapping[str, type] = {"flow": str}

Row = dict[str, Any]


def simulate(scenario: Scenario, costs: Costs, seed: int) -> list[Row]:
    with closing(Database()) as database:
        fleet = Fleet(scenario, costs, seed, database)
        wakes = fleet.play(fleet.sensors, Flow(scenario.handshake), attaches=scenario.attach)
        rows = [
            row | {"sample": number}
            for number, (sensor, wake) in enumerate(wakes.items())
            for row in (*_of_handshake(sensor, wake), *_around_handshake(sensor, wake))
        ]
        power_w = mean_power_w(fleet, scenario, wakes)
    life_s = power_w if isinstance(power_w, str) else 3600 * scenario.battery_wh / power_w
    rows.append(_row("schedule", "mean_power", power_w, "W"))
    rows.append(_row("schedule", "battery_life", life_s, "s"))
    return rows


def _row(operation: str, metric: str, value: float | str, unit: str, **labels: str) -> Row:
    """Text in place of the value says why there is none."""
    outcome = {"status" if isinstance(value, str) else "value": value}
    shared = {"target": TARGET, "origin": "modelled", "sample": 0, "operation": operation}
    return {**shared, "metric": metric, "unit": unit, **outcome, **labels}


def _of_handshake(sensor: Sensor, wake: Wake) -> Iterator[Row]:
    latency_s = (wake.ended_ns - wake.started_ns) / SECOND_NS
    radio_j, compute_j = sensor.radio_j(wake.started_ns, wake.ended_ns), sensor.compute_j(wake)
    figures: list[tuple[str, float | str, str]] = [
        ("success", not wake.failure, "ratio"),
        ("latency", wake.failure or latency_s, "s"),
        ("wire_bytes", wake.wire_bytes.total(), "B"),
        ("uplink_bytes", wake.wire_bytes[UP], "B"),
        ("downlink_bytes", wake.wire_bytes[DOWN], "B"),
        ("throughput", wake.failure or 8 * wake.wire_bytes.total() / latency_s, "bit/s"),
        ("energy", radio_j + compute_j, "J"),
        ("radio_energy", radio_j, "J"),
        ("compute_energy", compute_j, "J"),
        ("cpu_time", wake.compute_ns / SECOND_NS, "s"),
    ]
    flow = wake.flow.value if wake.flow else ""
    for figure in figures:
        yield _row("handshake", *figure, flow=flow)
    for name in WIRE_FIELDS:
        yield _row("handshake", "field_bytes", wake.fields[name], "B", flow=flow, field=name)


def _around_handshake(sensor: Sensor, wake: Wake) -> Iterator[Row]:
    """These have metrics of their own, so that no selection of `latency` or `energy` mixes them."""
    if attach_ns := wake.started_ns - wake.woke_ns:
        yield _row("attach", "attach_time", attach_ns / SECOND_NS, "s")
        yield _row("attach", "attach_energy", sensor.radio_j(wake.woke_ns, wake.started_ns), "J")
    report_j = wake.failure or sensor.radio_j(wake.ended_ns, wake.slept_ns)
    yield _row("report", "report_energy", report_j, "J")
    yield _row("report", "delivery", wake.is_delivered, "ratio")
    yield _row("wake", "collisions", wake.collisions, "count")
