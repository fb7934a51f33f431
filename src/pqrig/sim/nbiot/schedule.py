"""Battery life: a reporting schedule, made up of simulated wakes."""

from collections.abc import Mapping

from pqrig.protocols.endpoint import SECOND_NS
from pqrig.protocols.nbiot.events import Flow
from pqrig.protocols.nbiot.settings import TICKET_S
from pqrig.sim.nbiot.fleet import Fleet
from pqrig.sim.nbiot.scenario import Scenario
from pqrig.sim.nbiot.sensor import Sensor, Wake


def mean_power_w(fleet: Fleet, scenario: Scenario, first: Mapping[Sensor, Wake]) -> float | str:
    """Or why there is none. `first` has just been played; the other kinds of wake are played here.

    A failed handshake is taken to be repeated, so those that succeed share the cost of all.
    """
    connected = [each for each in fleet.sensors if each.is_connected]
    if not connected:
        return "no handshake succeeded"
    rounds = []  # how often each comes for one handshake, its wakes, and how many of them served
    if later := scenario.reports_per_handshake - 1:
        rounds.append((float(later), fleet.play(connected, None), len(connected)))
    renewals = 0.0
    if Flow(scenario.handshake) is Flow.RESUMED:
        renewals = 1 / (TICKET_S // scenario.handshake_interval_s + 1)
        wakes = fleet.play(fleet.sensors, Flow.CACHED)
        if not (renewed := sum(each.is_connected for each in fleet.sensors)):
            return "no ticket was renewed"
        rounds.append((renewals, wakes, renewed))
    rounds.append((1 - renewals, dict(first), len(connected)))
    energy_j = awake_s = 0.0
    for times, wakes, served in rounds:
        for sensor, wake in wakes.items():
            spent_j = sensor.radio_j(wake.started_ns, wake.slept_ns) + sensor.compute_j(wake)
            energy_j += times / served * spent_j
            awake_s += times / served * (wake.slept_ns - wake.started_ns) / SECOND_NS
    if (asleep_s := scenario.handshake_interval_s - awake_s) < 0:
        return "the reports take longer than their interval"
    return (energy_j + scenario.sleep_w * asleep_s) / scenario.handshake_interval_s
