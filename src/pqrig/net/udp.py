"""Runs an endpoint on a UDP socket. Its peers are socket addresses."""

import asyncio
import socket
from collections.abc import Callable
from typing import Any, cast

from pqrig.net.pump import LOOPBACK, Pump
from pqrig.protocols.endpoint import Endpoint, Event, Transmit

_DATAGRAM_BYTES = 65_535


class UdpDriver(Pump, asyncio.DatagramProtocol):
    """Datagrams may be lost, so one that cannot be sent is counted in `unsent` and dropped.

    The endpoint gets up to `burst` datagrams that are already waiting before it is polled.
    """

    transport: asyncio.DatagramTransport

    def __init__(
        self, endpoint: Endpoint, on_event: Callable[[Event], None], burst: int = 1
    ) -> None:
        super().__init__(endpoint, on_event)
        self._burst = burst
        self._spare: socket.socket | None = None  # asyncio reads one datagram at a time
        self.unsent = 0
        self._is_congested = False

    @property
    def address(self) -> tuple[str, int]:
        host, port, *_ = self.transport.get_extra_info("sockname")
        return host, port

    def close(self) -> None:
        self._stop()
        self.transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.DatagramTransport, transport)
        if self._burst > 1:
            self._spare = transport.get_extra_info("socket").dup()
        self.pump()

    def datagram_received(self, data: bytes, addr: Any) -> None:
        self._endpoint.receive(data, addr, self.now_ns())
        if self._spare:
            for _ in range(self._burst - 1):
                try:
                    data, addr = self._spare.recvfrom(_DATAGRAM_BYTES)
                except OSError:  # none is waiting
                    break
                self._endpoint.receive(data, addr, self.now_ns())
        self.pump()

    def error_received(self, exc: Exception) -> None:
        self.unsent += 1

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop()

    def _stop(self) -> None:
        super()._stop()
        if self._spare:
            self._spare.close()

    def pause_writing(self) -> None:
        self._is_congested = True

    def resume_writing(self) -> None:
        self._is_congested = False

    def _transmit(self, item: Transmit) -> None:
        if self._is_congested or self.transport.is_closing():
            self.unsent += 1
        else:
            self.transport.sendto(item.data, cast(Any, item.peer))


async def open_udp(
    endpoint: Endpoint,
    on_event: Callable[[Event], None],
    *,
    local: tuple[str, int] | None = None,
    remote: tuple[str, int] | None = None,
    broadcast: bool = False,
    burst: int = 1,
) -> UdpDriver:
    """Listen at `local`: by default a free port on loopback.

    With `remote`, talk to that address alone; a `Transmit` then needs no peer.
    """
    _, driver = await asyncio.get_running_loop().create_datagram_endpoint(
        lambda: UdpDriver(endpoint, on_event, burst),
        local_addr=local or (None if remote else (LOOPBACK, 0)),
        remote_addr=remote,
        allow_broadcast=broadcast,
    )
    return driver
