"""One server for all the services."""

import asyncio
from collections.abc import Callable, Iterable

from pqrig.channel import conversation, inbox, transfer
from pqrig.channel.configure import KemLike, KeyLike, TrustLike, server_settings
from pqrig.channel.conversation import Conversation
from pqrig.channel.listener import Listener
from pqrig.channel.receiving import FileService, ReceivedFile
from pqrig.errors import InvalidInput
from pqrig.net.connection import Connection
from pqrig.net.pump import LOOPBACK
from pqrig.net.server import Handler
from pqrig.paths import StrPath
from pqrig.protocols.channel.settings import Settings
from pqrig.protocols.endpoint import ProtocolError, Reason

_MAX_WAITING_CALLERS = 256


class Server(Listener):
    """Made by `serve`. It runs in the background until `close`, or the end of a `with` block.

    `address` is "HOST:PORT", and `suites` names the KEMs and modes that it accepts.
    """

    def __init__(
        self, services: dict[str, Handler], settings: Settings, host: str, port: int, *, chat: bool
    ) -> None:
        self.suites = tuple(map(str, settings.suites))
        self._services, self._has_chat = services, chat
        self._callers: asyncio.Queue[Conversation] = asyncio.Queue(_MAX_WAITING_CALLERS)
        if chat:
            services[conversation.SERVICE] = self._hold
        super().__init__(services, settings, host, port)

    def accept(self, *, timeout_s: float | None = None) -> Conversation:
        """Wait for the next peer who comes to chat. Closing the server cuts the conversation."""
        if not self._has_chat:
            raise InvalidInput("this server takes no conversations: make it with chat=True")
        try:
            return self._background.run(asyncio.wait_for(self._callers.get(), timeout_s))
        except TimeoutError:
            raise ProtocolError(Reason.TIMEOUT, f"nobody came within {timeout_s:g} s") from None

    def _stop_offering_chat(self) -> None:
        self._services.pop(conversation.SERVICE, None)

    async def _hold(self, connection: Connection) -> None:
        caller = Conversation(connection, self._background, owns_it=False)
        try:
            self._callers.put_nowait(caller)
        except asyncio.QueueFull:
            raise ProtocolError(Reason.BUSY, "too many callers wait to be accepted") from None
        await caller._listening


def serve(
    *,
    key: KeyLike,
    trust: TrustLike,
    dir: StrPath | None = None,
    chat: bool = False,
    bench: bool = False,
    bench_port: int = 0,
    host: str = LOOPBACK,
    port: int = 0,
    kem: KemLike | Iterable[KemLike] | None = None,
    mode: str | Iterable[str] = "hybrid",
    peer: str | None = None,
    timeout_s: float = transfer.TIMEOUT_S,
    on_file: Callable[[ReceivedFile], object] | None = None,
) -> Server:
    """Start a server in the background, and return at once. Port 0 takes a free one.

    It stores files in `dir`, if that is given, and takes conversations if `chat` is set.
    With `bench`, trusted peers may measure against it, on `bench_port` or else on free ports.
    `on_file(received)` runs in a background thread, before the sender gets its confirmation.
    A sender that is silent for `timeout_s` is cut off. The logger is named "pqrig.channel".
    """
    transfer.check_timeout(timeout_s)
    settings = server_settings(key, trust, kem, mode, peer)
    services: dict[str, Handler] = {}
    if dir is not None:
        services[transfer.SERVICE] = FileService(inbox.prepare(dir), timeout_s, on_file)
    if bench:
        from pqrig.channel.bench import service

        services[service.SERVICE] = service.BenchService(bench_port)
    elif bench_port:
        raise InvalidInput("a port for benchmarks is of use only with --bench (bench=True)")
    if not services and not chat:
        raise InvalidInput("there is nothing to serve: give dir= for files, or chat=True")
    return Server(services, settings, host, port, chat=chat)
