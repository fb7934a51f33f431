"""One case of the NB-IoT simulation, and the cell and settings that follow from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from pqrig.errors import InvalidInput
from pqrig.protocols.nbiot import settings
from pqrig.protocols.nbiot.events import Flow
from pqrig.protocols.nbiot.session import OVERHEAD_BYTES
from pqrig.schemes import registry
from pqrig.schemes.kems import Kem
from pqrig.sim.limits import check_options
from pqrig.sim.nbiot.cell import CLASSES, DOWNLINK_REPETITIONS, PATHS, UPLINK_REPETITIONS, Cell
from pqrig.sim.nbiot.power import Draw

_CHOICES = {"handshake": [flow.value for flow in Flow], "path": list(PATHS)}
_REPETITIONS = {
    "uplink_repetitions": UPLINK_REPETITIONS,
    "downlink_repetitions": DOWNLINK_REPETITIONS,
}
_LIMITS: Mapping[str, tuple[float, float]] = {
    "devices": (1, 5000),
    "coverage": (0, len(CLASSES) - 1),
    "loss": (0, 1),
    "block_errors": (0, 0.5),
    "spread_s": (0, 28_800),  # a session must last through two rounds of wakes
    "report_interval_s": (1, 366 * 86_400),
    "reports_per_handshake": (1, 86_400),
    "report_bytes": (1, settings.MAX_DATAGRAM_BYTES - OVERHEAD_BYTES),
    "battery_wh": (0.001, 1000),
    **dict.fromkeys(("compute_w", "transmit_w", "receive_w", "idle_w"), (0, 50)),
    "sleep_w": (1e-9, 1),
}


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """The defaults are those of Zhang et al. 2025, where they give one."""

    suite: str = "hybrid"
    handshake: str = "full"
    devices: int = 1
    coverage: int = 0
    loss: float = 0.0
    block_errors: float = 0.0
    path: str = "user"
    attach: bool = False
    spread_s: float = 1.0
    single_tone: bool = False
    uplink_repetitions: int = 0  # zero leaves it to the coverage class
    downlink_repetitions: int = 0
    authentication: str = "none"
    datagram_bytes: int = settings.DEFAULT_DATAGRAM_BYTES
    fresh_shares: bool = True
    challenge: bool = True
    report_interval_s: float = 8640.0
    reports_per_handshake: int = 1
    report_bytes: int = 100
    battery_wh: float = 5.0
    compute_w: float = 0.53
    transmit_w: float = Draw.transmit_w
    receive_w: float = Draw.receive_w
    idle_w: float = Draw.idle_w
    sleep_w: float = Draw.sleep_w

    def __post_init__(self) -> None:
        check_options(self, _LIMITS, _CHOICES)
        self.settings()
        for name, known in _REPETITIONS.items():
            if (count := getattr(self, name)) and count not in known:
                raise InvalidInput(
                    f"{name} must be one of {', '.join(map(str, known))}, not {count}"
                )
        if self.report_bytes > (room := self.datagram_bytes - OVERHEAD_BYTES):
            raise InvalidInput(
                f"a datagram of {self.datagram_bytes} bytes holds a report of {room},"
                f" not {self.report_bytes}"
            )
        if self.handshake_interval_s - self.report_interval_s >= settings.SESSION_S:
            raise InvalidInput(
                f"a session lasts {settings.SESSION_S:,} s: too short for"
                f" {self.reports_per_handshake} reports {self.report_interval_s:g} s apart"
            )

    @property
    def handshake_interval_s(self) -> float:
        return self.report_interval_s * self.reports_per_handshake

    @property
    def draw(self) -> Draw:
        return Draw(
            transmit_w=self.transmit_w,
            receive_w=self.receive_w,
            idle_w=self.idle_w,
            sleep_w=self.sleep_w,
        )

    def settings(self, kems: Callable[[str], Kem] = registry.kem) -> settings.Settings:
        return settings.Settings(
            suite=settings.suite_named(self.suite),
            authentication=settings.authentication_named(self.authentication),
            datagram_bytes=self.datagram_bytes,
            fresh_shares=self.fresh_shares,
            validates_addresses=self.challenge,
            kems=kems,
        )

    def cell(self) -> Cell:
        usual = CLASSES[self.coverage]
        up = usual.single_tone if self.single_tone else usual.uplink
        down = usual.downlink
        coverage = replace(
            usual,
            uplink=replace(up, repetitions=self.uplink_repetitions or up.repetitions),
            downlink=replace(down, repetitions=self.downlink_repetitions or down.repetitions),
        )
        return Cell(
            coverage=coverage, path=PATHS[self.path], block_errors=self.block_errors, loss=self.loss
        )
