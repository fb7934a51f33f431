"""The blocking calls. A stream has one sender and one viewer, and either may be the listener."""

import asyncio
import os
import warnings
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import closing
from functools import partial
from typing import Any, BinaryIO

from pqrig.channel.addresses import AddressLike, format_address, parse_address
from pqrig.channel.background import Background
from pqrig.channel.configure import KemLike, KeyLike, TrustLike, client_settings, server_settings
from pqrig.channel.listener import Listener, log
from pqrig.channel.services import open_service, who
from pqrig.channel.video.outputs import Outputs
from pqrig.channel.video.report import StreamReport
from pqrig.channel.video.sender import MAX_LAG_S, Sending, send_video
from pqrig.channel.video.sources import Source, VideoFile
from pqrig.channel.video.tasks import TIMEOUT_S, check_times
from pqrig.channel.video.viewer import receive_video
from pqrig.errors import Caution, WrongType
from pqrig.net.connection import Connection
from pqrig.net.pump import LOOPBACK
from pqrig.paths import StrPath
from pqrig.protocols.channel.settings import Settings
from pqrig.protocols.endpoint import ProtocolError, Reason

# A service is named after what its client does.
STREAM, WATCH = "stream", "watch"

_Role = Callable[[Connection, asyncio.Event], Awaitable[StreamReport]]


class _Session:
    """One end of one stream, which runs in a background loop and is awaited from outside it."""

    def __init__(self, role: _Role) -> None:
        self.outcome: Future[StreamReport] = Future()
        self.has_begun = False
        self._role, self._stop = role, asyncio.Event()

    async def run(self, connection: Connection) -> None:
        self.has_begun = True
        address = format_address(connection.address)
        log.info("connected to %s at %s, over %s", who(connection), address, connection.suite)
        try:
            self.outcome.set_result(await self._role(connection, self._stop))
        except asyncio.CancelledError:
            self.outcome.set_exception(ProtocolError(Reason.CLOSED, "it was closed at this end"))
            raise
        except Exception as error:
            connection.abort()
            self.outcome.set_exception(error)

    def result(self, background: Background) -> StreamReport:
        """The first Ctrl-C ends the stream in order."""
        try:
            return self.outcome.result()
        except KeyboardInterrupt:
            if not self.has_begun:
                raise
            return self.stop(background)

    def stop(self, background: Background) -> StreamReport:
        async def stop() -> None:
            self._stop.set()

        if not self.outcome.done():
            background.run(stop())
        return self.outcome.result()


class VideoServer(Listener):
    """Made by `serve_stream` and `serve_watch`. It takes the first trusted peer who comes.

    `address` is "HOST:PORT". Closing it, as leaving a `with` block does, cuts a running stream.
    """

    def __init__(self, service: str, role: _Role, settings: Settings, host: str, port: int) -> None:
        self._session = _Session(role)
        self._services = {service: self._take}
        super().__init__(self._services, settings, host, port)

    def report(self, *, timeout_s: float | None = None) -> StreamReport:
        """Wait for the stream to end, and raise its failure if it had one.

        After `timeout_s` this raises, but the stream goes on.
        """
        if timeout_s is not None and not wait([self._session.outcome], timeout_s).done:
            raise ProtocolError(Reason.TIMEOUT, f"no stream ended within {timeout_s:g} s")
        return self._session.result(self._background)

    def stop(self) -> StreamReport:
        """End the stream in order, as Ctrl-C does, and give its report."""
        if not self._session.has_begun:
            self.close()
        return self._session.stop(self._background)

    def close(self) -> None:
        super().close()
        if not self._session.outcome.done():
            complaint = "the server was closed before a peer came"
            self._session.outcome.set_exception(ProtocolError(Reason.CLOSED, complaint))

    async def _take(self, connection: Connection) -> None:
        if self._session.has_begun:
            raise ProtocolError(Reason.BUSY, f"{who(connection)} came second, and was turned away")
        self._services.clear()
        await self._session.run(connection)


def stream(
    source: Source | StrPath,
    address: AddressLike,
    *,
    key: KeyLike,
    trust: TrustLike,
    pace: str | None = None,
    seconds: float | None = None,
    max_lag_s: float = MAX_LAG_S,
    rekey_s: float | None = None,
    timeout_s: float = TIMEOUT_S,
    kem: KemLike | None = None,
    mode: str = "hybrid",
    peer: str | None = None,
) -> StreamReport:
    """Send a video file, a `Camera` or a `TestPicture` to a viewer who listens at `address`.

    `pace` is "realtime" (the default for a file), "live" (for the others: frames that would lag
    by more than `max_lag_s` are dropped) or "fast". It returns when the source or its first
    `seconds` are over, when the viewer leaves, or on Ctrl-C. Keys are renewed every `rekey_s`.
    """
    address, settings = parse_address(address), client_settings(key, trust, kem, mode, peer)
    options = Sending(
        pace=pace, seconds=seconds, max_lag_s=max_lag_s, rekey_s=rekey_s, timeout_s=timeout_s
    )
    return _call(address, settings, STREAM, _sender(source, options))


def watch(
    address: AddressLike,
    *,
    key: KeyLike,
    trust: TrustLike,
    play: bool | str | None = None,
    save: StrPath | None = None,
    pipe: BinaryIO | None = None,
    on_picture: Callable[[Any], object] | None = None,
    seconds: float | None = None,
    timeout_s: float = TIMEOUT_S,
    kem: KemLike | None = None,
    mode: str = "hybrid",
    peer: str | None = None,
) -> StreamReport:
    """Receive the stream of a sender who listens at `address`, into any of four outputs.

    `play` is True, "ffplay", "mpv" or "inline", and is on if there is no other output. `save`
    names a new file, `pipe` gets Matroska, and `on_picture` is called in a background thread with
    each `av.VideoFrame`. It returns when the stream or its first `seconds` are over, or on Ctrl-C.
    """
    address, settings = parse_address(address), client_settings(key, trust, kem, mode, peer)
    role = _viewer(Outputs.checked(play, save, pipe, on_picture), seconds, timeout_s)
    return _call(address, settings, WATCH, role)


def serve_stream(
    source: Source | StrPath,
    *,
    key: KeyLike,
    trust: TrustLike,
    host: str = LOOPBACK,
    port: int = 0,
    pace: str | None = None,
    seconds: float | None = None,
    max_lag_s: float = MAX_LAG_S,
    rekey_s: float | None = None,
    timeout_s: float = TIMEOUT_S,
    kem: KemLike | Iterable[KemLike] | None = None,
    mode: str | Iterable[str] = "hybrid",
    peer: str | None = None,
) -> VideoServer:
    """Like `stream`, but it listens in the background for a peer who calls `watch`."""
    settings = server_settings(key, trust, kem, mode, peer)
    options = Sending(
        pace=pace, seconds=seconds, max_lag_s=max_lag_s, rekey_s=rekey_s, timeout_s=timeout_s
    )
    return VideoServer(WATCH, _sender(source, options), settings, host, port)


def serve_watch(
    *,
    key: KeyLike,
    trust: TrustLike,
    host: str = LOOPBACK,
    port: int = 0,
    play: bool | str | None = None,
    save: StrPath | None = None,
    pipe: BinaryIO | None = None,
    on_picture: Callable[[Any], object] | None = None,
    seconds: float | None = None,
    timeout_s: float = TIMEOUT_S,
    kem: KemLike | Iterable[KemLike] | None = None,
    mode: str | Iterable[str] = "hybrid",
    peer: str | None = None,
) -> VideoServer:
    """Like `watch`, but it listens in the background for a peer who calls `stream`."""
    settings = server_settings(key, trust, kem, mode, peer)
    role = _viewer(Outputs.checked(play, save, pipe, on_picture), seconds, timeout_s)
    return VideoServer(STREAM, role, settings, host, port)


def _sender(given: Source | StrPath, options: Sending) -> _Role:
    """The source is tried now and opened again for the peer, so no camera runs while we wait."""
    source = VideoFile(given) if isinstance(given, str | os.PathLike) else given
    if not isinstance(source, Source):
        raise WrongType(f"a source is a path, a Camera or a TestPicture, not {source!r}")
    options.pace_of(source)
    with closing(source.open()) as feed:
        if feed.has_sound:
            warnings.warn(f"{feed.name} has sound, which is not sent", Caution, stacklevel=3)
    return lambda connection, stop: send_video(connection, source, options, stop)


def _viewer(outputs: Outputs, seconds: float | None, timeout_s: float) -> _Role:
    check_times(seconds=seconds, timeout_s=timeout_s)
    receive = partial(receive_video, seconds=seconds, timeout_s=timeout_s)
    return lambda connection, stop: receive(connection, outputs, stop)


def _call(address: AddressLike, settings: Settings, service: str, role: _Role) -> StreamReport:
    session = _Session(role)

    async def begin() -> asyncio.Task[None]:
        return asyncio.create_task(session.run(await open_service(address, settings, service)))

    with Background() as background:
        _running = background.run(begin())  # the loop holds its tasks only weakly
        return session.result(background)
