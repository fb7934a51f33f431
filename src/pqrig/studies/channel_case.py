"""One contender, operation and link of a channel benchmark (docs/channel-bench.md)."""

import asyncio
import gc
import random
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pqrig.channel.bench import probes
from pqrig.channel.bench.child import Child
from pqrig.channel.bench.contenders import PSK, TLS, Contender, backends
from pqrig.channel.bench.far_end import FarEnd, connect_with
from pqrig.channel.bench.probes import Figure
from pqrig.channel.bench.relay import Link
from pqrig.channel.bench.tls import BASELINE
from pqrig.channel.bench.tls_connection import TlsConnection
from pqrig.errors import Error, Unavailable, Unsupported
from pqrig.net.connection import Address, Connection
from pqrig.net.pump import LOOPBACK
from pqrig.protocols.channel.settings import Settings
from pqrig.results import provenance, table
from pqrig.results.table import NOT_INSTALLED
from pqrig.studies.host_case import build_of
from pqrig.studies.sweep import Observation

PARAMETERS = {"signature": str, "mode": str, "size_bytes": int, "rate_bps": int, "delay_s": float}
LATENESS = "relay_lateness_s"

_SUBJECTS = {PSK: "pre-shared key", TLS: "TLS 1.3"}
_LARGEST_BLOCK = {"handshake": 5, "chat": 10}
# The metric of an operation's first row, which is also that of its failures.
_FIRST = {
    "handshake": ("time", "s"),
    "transfer": ("time", "s"),
    "chat": ("latency", "s"),
    "video": ("goodput", "bit/s"),
    "live": ("frame_delay", "s"),
}
_SAME_ON_ANY_LINK = ("wire_bytes", "expansion")
_OF_TCP = ("retransmissions", "retransmission_rate")


@dataclass(kw_only=True)
class Rig:
    """What all the cases of a run share."""

    far_end: FarEnd
    target: str
    relay: Child | None
    clip: Path | None
    seconds: float
    timeout_s: float
    tls: dict[str, str] = field(default_factory=dict)  # what was negotiated

    def obstacle(self, contender: Contender) -> str | None:
        """Why it cannot run. One untimed connection shows that, and warms both ends up."""
        try:
            backends(contender)
            address, configuration = self.far_end.arrange(contender)
        except Unavailable as error:
            return f"{NOT_INSTALLED}: {error}"
        except Unsupported as error:
            return str(error)
        try:
            self.far_end.background.run(self._try_out(address, configuration))
        except (Error, OSError) as error:
            return self.describe(error)
        return None

    def describe(self, error: Exception) -> str:
        if isinstance(error, TimeoutError):
            return f"not finished within the timeout of {self.timeout_s:g} s"
        return str(error) or type(error).__name__

    async def _try_out(self, address: Address, configuration: Settings | ssl.SSLContext) -> None:
        async with (
            asyncio.timeout(self.timeout_s),
            await connect_with(address, configuration) as connection,
        ):
            if isinstance(connection, TlsConnection):
                self.tls = asdict(connection.negotiated)
                connection.negotiated.check()


class ChannelCase:
    def __init__(
        self, rig: Rig, contender: Contender, operation: str, size: int | None, link: Link | None
    ) -> None:
        self.contender, self.largest_block = contender, _LARGEST_BLOCK.get(operation, 1)
        self._rig, self._operation, self._size, self._link = rig, operation, size or 0, link
        try:
            used = list(dict.fromkeys(backends(contender)))
        except Unavailable:
            used = []
        is_tls = contender.mode == TLS
        self.labels: dict[str, Any] = {
            "subject": contender.kem or _SUBJECTS[contender.mode],
            "operation": operation,
            "backend": "/".join(used),
            "target": rig.target,
            "device": provenance.cpu_name(),
            "build": ssl.OPENSSL_VERSION if is_tls else (used and build_of("+".join(used))) or "",
            "signature": BASELINE.signature if is_tls else contender.signature,
            "mode": contender.mode,
            "size_bytes": size,
            "rate_bps": link and link.rate_bps,
            "delay_s": link and link.delay_s,
        }

    def failure(self, status: str) -> Observation:
        metric, unit = _FIRST[self._operation]
        return [{"metric": metric, "unit": unit, "origin": self._origin(metric), "status": status}]

    def take(self, count: int, rng: random.Random) -> Iterator[Observation]:
        rig = self._rig
        address, configuration = rig.far_end.arrange(self.contender)
        if self._link and rig.relay:
            address = LOOPBACK, rig.relay.ask([*address, self._link.rate_bps, self._link.delay_s])
        samples: list[list[Figure]] = []
        made: list[Connection] = []

        async def connect() -> Connection:
            made.append(await connect_with(address, configuration))
            return made[-1]

        async def measure() -> None:
            async with asyncio.timeout(rig.timeout_s):
                async for sample in self._probe(connect, count, rng):
                    if isinstance(made[-1], TlsConnection):
                        made[-1].negotiated.check()
                    samples.append(sample)

        status = ""
        try:
            with _without_collecting():
                rig.far_end.background.run(measure())
        except (Error, OSError) as error:
            status = rig.describe(error)
        lateness_s = rig.relay.ask(None) if self._link and rig.relay else None
        for sample in samples:
            yield [
                self._row(figure, lateness_s)
                for figure in sample
                # TCP ends at the relay, so its counts say nothing of the emulated link.
                if not (self._link and figure.metric in _OF_TCP)
            ]
        yield from [self.failure(status)] * (count - len(samples))

    def _probe(self, connect: probes.Connect, count: int, rng: random.Random) -> probes.Samples:
        if self._operation == "handshake":
            return probes.handshakes(connect, count)
        if self._operation == "transfer":
            return probes.transfers(connect, count, self._size, rng)
        if self._operation == "chat":
            return probes.round_trips(connect, count, self._size, rng)
        assert self._rig.clip
        pace: Any = "live" if self._operation == "live" else "fast"
        return probes.streams(connect, count, self._rig.clip, self._rig.seconds, pace)

    def _origin(self, metric: str) -> str:
        return "emulated" if self._link and metric not in _SAME_ON_ANY_LINK else "measured"

    def _row(self, figure: Figure, lateness_s: float | None) -> dict[str, Any]:
        metric, value, unit, uncertainty = figure
        row = {"metric": metric, "value": value, "unit": unit, "origin": self._origin(metric)}
        return {**row, table.UNCERTAINTY: uncertainty, LATENESS: lateness_s}


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A full collection of this process, which holds pandas, lasts longer than a handshake."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()
