"""An endpoint on a UDP socket that is served in the background, and its inbox."""

import logging
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar, cast

from pqrig.channel.addresses import format_address
from pqrig.channel.background import Background
from pqrig.channel.text import harmless
from pqrig.errors import InvalidInput
from pqrig.net.udp import open_udp
from pqrig.protocols.endpoint import (
    SECOND_NS,
    Dropped,
    Endpoint,
    Event,
    Peer,
    ProtocolError,
    Reason,
)

_INBOX_MESSAGES = 1024
_Result = TypeVar("_Result")
MessageT = TypeVar("MessageT")


def address_of(peer: Peer) -> str:
    return format_address(cast(tuple[str, int], peer)[:2])


class Terminal(ABC, Generic[MessageT]):
    """Runs an endpoint from when it is made until it is closed, as leaving a `with` block does."""

    _log: logging.Logger

    def __init__(self, endpoint: Endpoint, **where: Any) -> None:
        self._inbox: deque[MessageT] = deque(maxlen=_INBOX_MESSAGES)
        self._changed = threading.Condition()
        self._is_closed = False
        self._quiet_until_ns: dict[Reason, int] = {}
        self._background = Background()
        try:
            self._background.run(self._open(endpoint, where))
        except BaseException:
            self._background.close()
            raise
        self.address = format_address(self._driver.address)

    def receive(self, timeout_s: float | None = None) -> MessageT | None:
        """The next message, or None once the time is up or this end is closed.

        The newest 1,024 unread messages are kept.
        """
        if timeout_s is not None and not 0 <= timeout_s <= threading.TIMEOUT_MAX:
            raise InvalidInput(f"a timeout is zero or more seconds, not {timeout_s:g}")
        with self._changed:
            self._changed.wait_for(lambda: self._inbox or self._is_closed, timeout_s)
            return self._inbox.popleft() if self._inbox else None

    def close(self) -> None:
        with self._changed:
            was_closed, self._is_closed = self._is_closed, True
            self._changed.notify_all()
        if not was_closed:
            with self._background:
                self._call(self._leave)
                self._call(lambda _: self._driver.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} at {self.address}{', closed' * self._is_closed}>"

    @abstractmethod
    def _handle(self, event: Event) -> None:
        """Called in the background thread."""

    @abstractmethod
    def _leave(self, now_ns: int) -> None:
        """Tell the peers that this end is going."""

    async def _open(self, endpoint: Endpoint, where: dict[str, Any]) -> None:
        try:
            self._driver = await open_udp(endpoint, self._on_event, **where)
        except (OSError, UnicodeError) as error:
            place = format_address(where.get("local") or where["remote"])
            complaint = f"cannot use {place}: {getattr(error, 'strerror', None) or error}"
            raise ProtocolError(Reason.UNREACHABLE, complaint) from None

    def _call(self, action: Callable[[int], _Result]) -> _Result:
        """Use the endpoint, which only the background thread may touch."""

        async def work() -> _Result:
            result = action(self._driver.now_ns())
            self._driver.pump()
            return result

        return self._background.run(work())

    def _deliver(self, message: MessageT) -> None:
        with self._changed:
            self._inbox.append(message)
            self._changed.notify_all()

    def _on_event(self, event: Event) -> None:
        if not isinstance(event, Dropped):
            self._handle(event)
        elif (now_ns := self._driver.now_ns()) >= self._quiet_until_ns.get(event.reason, 0):
            self._quiet_until_ns[event.reason] = now_ns + SECOND_NS  # a flood must not fill the log
            source = address_of(event.peer) if event.peer else "a known unit"
            self._log.info("Refused %s: %s", source, harmless(event.complaint))
