"""A device on a UDP socket."""

import asyncio
import math
import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pqrig.boards.board import Board
from pqrig.boards.connect import open_board
from pqrig.channel.addresses import AddressLike, format_address, resolve
from pqrig.channel.terminal import Terminal
from pqrig.errors import Error, InvalidInput, StorageError
from pqrig.nbiot import folders
from pqrig.nbiot.message import Message, log
from pqrig.nbiot.placement import Operation, Placement
from pqrig.paths import StrPath
from pqrig.protocols.endpoint import SECOND_NS, Event, Failed, Peer, ProtocolError, Reason, Transmit
from pqrig.protocols.nbiot import device as protocol
from pqrig.protocols.nbiot.events import Connected, Data, Flow, Forgotten, Started
from pqrig.protocols.nbiot.hello import HANDLE_BYTES, PSK_BYTES
from pqrig.protocols.nbiot.memory import is_provisioned, provision
from pqrig.protocols.nbiot.settings import (
    DEFAULT_DATAGRAM_BYTES,
    Authentication,
    Settings,
    authentication_named,
    flow_named,
    suite_named,
    timers_of,
)
from pqrig.schemes.base import BytesLike

_IPV4_UDP_BYTES, _IPV6_UDP_BYTES = 28, 48
_GLANCE_S = 0.2


@dataclass(frozen=True, kw_only=True)
class Handshake:
    """`flow` is "full", "intermediate", "cached" or "resumed". `session_id` is no secret.

    Bytes are those that this end sent and received, with IP and UDP headers. `latency_s` is wall
    time; if `origin` is "emulated", an emulator's slowness is part of it. Both include the attempts
    that the server refused first, which `restarts` counts.
    """

    server: str
    address: str
    session_id: bytes
    flow: str
    latency_s: float
    origin: str
    sent_bytes: int
    received_bytes: int
    restarts: int
    operations: tuple[Operation, ...]

    @property
    def wire_bytes(self) -> int:
        return self.sent_bytes + self.received_bytes


class _Tapped:
    """Counts an endpoint's traffic, and holds what its storage or its board raises."""

    def __init__(self, endpoint: protocol.Device, header_bytes: int) -> None:
        self.endpoint, self._header_bytes = endpoint, header_bytes
        self.reset()

    def reset(self) -> None:
        self.sent_bytes = self.received_bytes = self.restarts = 0
        self.fault: Error | None = None

    def receive(self, data: BytesLike, peer: Peer, now_ns: int) -> None:
        self.received_bytes += len(data) + self._header_bytes
        try:
            self.endpoint.receive(data, peer, now_ns)
        except Error as error:
            self.fault = error
            self.endpoint.sleep()

    def poll(self, now_ns: int) -> list[Transmit | Event]:
        output = self.endpoint.poll(now_ns)
        for item in output:
            if isinstance(item, Transmit):
                self.sent_bytes += len(item.data) + self._header_bytes
            elif isinstance(item, Started):
                self.restarts += item.is_restart
        return output

    def deadline_ns(self) -> int | None:
        return self.endpoint.deadline_ns()


class Device(Terminal[Message]):
    """`device` makes one. `handshake` describes its latest session."""

    handshake: Handshake

    _log = log

    def __init__(
        self,
        endpoint: protocol.Device,
        remote: tuple[str, int],
        placement: Placement,
        held: ExitStack,
    ) -> None:
        self._endpoint, self._placement, self._server = endpoint, placement, format_address(remote)
        self._tap = _Tapped(endpoint, _IPV6_UDP_BYTES if ":" in remote[0] else _IPV4_UDP_BYTES)
        self._turn, self._ended = asyncio.Lock(), asyncio.Event()
        self._started_ns, self._is_forgotten = 0, False
        super().__init__(self._tap, remote=remote)
        self._held = held.pop_all()

    def reconnect(self, handshake: str = "resumed") -> Handshake:
        """Replace the session, by the cheapest flow that is possible, up to this one."""
        return self._background.run(self._connect(flow_named(handshake)))

    def send(self, data: BytesLike) -> None:
        """One datagram to the server. It may be lost. A session that has ended is renewed first."""
        if self._call(lambda now_ns: self._is_forgotten or not self._endpoint.is_open(now_ns)):
            self.reconnect()
        self._call(lambda now_ns: self._endpoint.send(data, now_ns))

    def close(self) -> None:
        with self._held:
            super().close()

    async def _connect(self, flow: Flow) -> Handshake:
        async with self._turn:
            self._tap.reset()
            self._placement.take()
            self._ended.clear()
            self._started_ns, self._is_forgotten = self._driver.now_ns(), False
            try:
                self._endpoint.connect(self._started_ns, flow)
                await self._wait(self._driver.unsent)
            except BaseException:
                self._endpoint.sleep()
                raise
            return self.handshake

    async def _wait(self, unsent: int) -> None:
        self._driver.pump()
        ended, hello_bytes = asyncio.create_task(self._ended.wait()), self._tap.sent_bytes
        is_warned = False
        try:
            while not self._ended.is_set() and not self._tap.fault:
                is_unheard = not self._tap.received_bytes
                if is_unheard and self._driver.unsent > unsent:
                    complaint = f"no server listens at {self._server}, or it cannot be reached"
                    raise ProtocolError(Reason.UNREACHABLE, complaint)
                if is_unheard and self._tap.sent_bytes > hello_bytes and not is_warned:
                    is_warned = True
                    log.warning("No answer yet from %s: still trying", self._server)
                await asyncio.wait([ended], timeout=_GLANCE_S)
        finally:
            ended.cancel()
        if self._tap.fault:
            raise self._tap.fault

    def _leave(self, now_ns: int) -> None:
        self._endpoint.close()

    def _handle(self, event: Event) -> None:
        match event:
            case Connected(session_id, flow, str(name)):
                self.handshake = Handshake(
                    server=name,
                    address=self._server,
                    session_id=session_id,
                    flow=flow.value,
                    latency_s=(self._driver.now_ns() - self._started_ns) / SECOND_NS,
                    origin=self._placement.origin,
                    sent_bytes=self._tap.sent_bytes,
                    received_bytes=self._tap.received_bytes,
                    restarts=self._tap.restarts,
                    operations=self._placement.take(),
                )
                self._ended.set()
            case Failed(error):
                self._tap.fault = error
                self._ended.set()
            case Forgotten():
                self._is_forgotten = True
                log.warning("The server has forgotten the session, so a message was lost")
            case Data(data, session_id, name):
                self._deliver(Message(data, self._server, name, session_id))


def device(
    address: AddressLike,
    folder: StrPath,
    *,
    suite: str = "hybrid",
    authentication: str = "psk",
    handshake: str = "resumed",
    peer: str | None = None,
    board: Board | StrPath | None = None,
    coverage: int = 0,
    timeout_s: float | None = None,
    datagram_bytes: int = DEFAULT_DATAGRAM_BYTES,
    fresh_shares: bool = True,
    clock: bool = True,
) -> Device:
    """Connect the device whose keys and state are in `folder`, which `enrol` makes.

    `suite` and `authentication` must be the server's. It takes the cheapest flow that is possible,
    up to `handshake`: "full", "intermediate", "cached" or "resumed". `peer` is the only server's
    name to accept. Public-key operations run on `board` wherever it has them. The timers follow the
    `coverage` class, and so does the time that a handshake may take, unless `timeout_s` gives it.
    Without `clock`, the date comes from the server.
    """
    settings = Settings(
        suite=suite_named(suite),
        authentication=authentication_named(authentication),
        datagram_bytes=datagram_bytes,
        fresh_shares=fresh_shares,
    )
    options: dict[str, Any] = {"server_name": peer, "coverage": coverage, "has_clock": clock}
    timers, flow = timers_of(coverage), flow_named(handshake)
    if timeout_s is not None:
        if not 0 < timeout_s < math.inf:
            raise InvalidInput(f"a timeout is a number of seconds above zero, not {timeout_s:g}")
        timers = replace(timers, deadline_s=timeout_s)
    home, remote = folders.device_folder(folder), resolve(address)[:2]
    folders.require_roots(home)
    with ExitStack() as held:
        flash = _claim(home, settings.authentication, held)
        if board is not None and not isinstance(board, Board):
            board = held.enter_context(open_board(board))
        placement = Placement(board)
        if settings.authentication is Authentication.CERTIFICATE:
            options["credentials"] = tuple(map(placement.signer, folders.read_credentials(home)))
        trust = folders.read_trust(home, placement.verifier)
        settings = replace(settings, kems=placement.kem)
        endpoint = protocol.Device(settings, flash, trust, timers=timers, **options)
        made = Device(endpoint, remote, placement, held)
    try:
        made.reconnect(flow.value)
    except BaseException:
        made.close()
        raise
    return made


def _claim(folder: Path, authentication: Authentication, held: ExitStack) -> folders.FolderFlash:
    """Two users of one state would share counters. An anonymous device needs no enrolment."""
    with folders.explained(folder):
        try:
            held.enter_context(FileLock(folder / ".lock", timeout=0, thread_local=False))
        except Timeout:
            raise StorageError(f"another device is using {folder}") from None
    flash = folders.FolderFlash(folder)
    if authentication is Authentication.NONE and not is_provisioned(flash):
        provision(flash, bytes(HANDLE_BYTES), bytes(PSK_BYTES), time.time_ns())
    return flash
