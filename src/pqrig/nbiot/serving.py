"""A server on a UDP socket."""

import socket
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from pqrig.channel.addresses import local_address
from pqrig.channel.terminal import Terminal, address_of
from pqrig.errors import Error, WrongType
from pqrig.nbiot import folders
from pqrig.nbiot.message import Message, log
from pqrig.net.pump import LOOPBACK
from pqrig.paths import StrPath
from pqrig.protocols.endpoint import SECOND_NS, Event, Peer
from pqrig.protocols.nbiot import server as protocol
from pqrig.protocols.nbiot.database import Database
from pqrig.protocols.nbiot.events import Connected, Data
from pqrig.protocols.nbiot.settings import (
    DEFAULT_DATAGRAM_BYTES,
    Authentication,
    Settings,
    authentication_named,
    suite_named,
)
from pqrig.schemes.base import BytesLike

_RELOAD_NS = SECOND_NS
_RECEIVE_BUFFER_BYTES = 4 * 2**20  # for a fleet that wakes at once; the system may grant less


class _FolderServer(protocol.Server):
    """Follows its folder's keys, certificates and lists, so that a change needs no restart."""

    def __init__(self, settings: Settings, folder: Path, database: Database) -> None:
        self._folder, self._stamps, self._look_ns = folder, folders.key_stamps(folder), 0
        credentials, trust = folders.read_credentials(folder), folders.read_trust(folder)
        super().__init__(settings, credentials, database, trust=trust)
        self.check_credentials(time.time_ns())

    def receive(self, data: BytesLike, peer: Peer, now_ns: int) -> None:
        self._follow(now_ns)
        super().receive(data, peer, now_ns)

    def send(self, data: BytesLike, session_id: bytes, now_ns: int) -> None:
        self._follow(now_ns)
        super().send(data, session_id, now_ns)

    def _follow(self, now_ns: int) -> None:
        if now_ns >= self._look_ns:
            self._look_ns = now_ns + _RELOAD_NS
            try:
                self._reload()
            except Error as error:
                log.warning("Keeping the keys that were read before: %s", error)

    def _reload(self) -> None:
        if (stamps := folders.key_stamps(self._folder)) != self._stamps:
            self._stamps = stamps
            self.use_trust(folders.read_trust(self._folder))
            self.use_credentials(folders.read_credentials(self._folder))
            log.info("Read the keys and lists in %s again", self._folder)


class Server(Terminal[Message]):
    """`server` makes one. It answers devices in the background until it is closed."""

    _log = log

    def __init__(self, endpoint: protocol.Server, local: tuple[str, int], held: ExitStack) -> None:
        self._endpoint = endpoint
        super().__init__(endpoint, local=local)
        self._held = held.pop_all()
        with suppress(OSError):
            udp = self._driver.transport.get_extra_info("socket")
            udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)

    def send(self, data: BytesLike, session_id: bytes) -> None:
        """One datagram to the device that a `Message` came from. It may be lost."""
        if not isinstance(session_id, bytes):
            raise WrongType(f"give a message's session_id, not {type(session_id).__name__}")
        self._call(lambda now_ns: self._endpoint.send(data, session_id, now_ns))

    def close(self) -> None:
        with self._held:
            super().close()

    def _leave(self, now_ns: int) -> None:
        """The devices sleep. Each is told at its next message."""

    def _handle(self, event: Event) -> None:
        match event:
            case Connected(session_id, flow, name, peer):
                who = f"{name or 'An anonymous device'} at {address_of(peer)}"
                log.info("%s: %s handshake, session %s", who, flow.value, session_id.hex())
            case Data(data, session_id, name, peer):
                self._deliver(Message(data, address_of(peer), name, session_id))


def server(
    folder: StrPath,
    *,
    suite: str = "hybrid",
    authentication: str = "psk",
    datagram_bytes: int = DEFAULT_DATAGRAM_BYTES,
    fresh_shares: bool = True,
    challenge: bool = True,
    host: str = LOOPBACK,
    port: int = 0,
) -> Server:
    """Start the server whose keys and state are in `folder`, which `init` makes.

    `suite` is "ecc", "pqc" or "hybrid", and devices prove themselves by "psk", "certificate" or
    "none". Without `fresh_shares`, devices may resume with no key exchange. Without `challenge`, a
    hello from a forged address draws the whole reply. Port 0 is any free one: see `address`.
    """
    settings = Settings(
        suite=suite_named(suite),
        authentication=authentication_named(authentication),
        datagram_bytes=datagram_bytes,
        fresh_shares=fresh_shares,
        validates_addresses=challenge,
    )
    home, local = folders.server_folder(folder), local_address(host, port)
    if settings.authentication is Authentication.CERTIFICATE:
        folders.require_roots(home)
    with ExitStack() as held:
        database = held.enter_context(closing(folders.open_database(home)))
        return Server(_FolderServer(settings, home, database), local, held)
