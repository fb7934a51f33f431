"""A device's first message."""

import hmac
from dataclasses import dataclass

from pqrig.protocols.endpoint import ProtocolError, Reason
from pqrig.protocols.nbiot.datagrams import Message
from pqrig.protocols.nbiot.proofs import HINT_BYTES, NO_HINT
from pqrig.protocols.nbiot.settings import DOMAIN, Authentication, Settings
from pqrig.protocols.schedule import mac
from pqrig.wire import Malformed, Reader

HANDLE_BYTES = 8
COUNTER_BYTES = 8
NONCE_BYTES = 16
PSK_BYTES = 32
MAX_HELLO_BYTES = 1024
_TICKET_ID_BYTES = 16
_BINDER_BYTES = 16
_SIGNED, _RESUMED, _RESUMED_WITHOUT_SHARES = range(3)


def ticket_id(secret: bytes) -> bytes:
    return DOMAIN.expand(secret, b"id", length=_TICKET_ID_BYTES)


@dataclass(frozen=True, kw_only=True)
class Hello:
    """A resumption has a `ticket_id`. An anonymous device has no handle and no counter."""

    nonce: bytes
    shares: tuple[bytes, ...]
    ticket_id: bytes = b""
    handle: bytes = b""
    counter: int = 0
    hint: bytes = NO_HINT

    def write(self, settings: Settings, psk: bytes) -> Message:
        """`psk` is the device's key, the ticket's secret, or empty."""
        mode = (_RESUMED if self.shares else _RESUMED_WITHOUT_SHARES) if self.ticket_id else _SIGNED
        message = Message().add("framing", bytes([DOMAIN.version, *settings.codes, mode]))
        message.add("framing", self.ticket_id or self.hint + self.handle)
        if self.handle:
            message.add("counters", self.counter.to_bytes(COUNTER_BYTES))
        message.add("nonces", self.nonce).add("key_shares", b"".join(self.shares))
        return message.add("macs", _binder(psk, message.data)) if psk else message

    @classmethod
    def read(cls, settings: Settings, data: bytes) -> "Hello":
        reader = Reader(data, "the hello")
        if (version := reader.uint(1)) != DOMAIN.version:
            raise ProtocolError(Reason.VERSION, f"the device speaks version {version}")
        if reader.raw(2) != settings.codes:
            raise ProtocolError(
                Reason.SUITE,
                f"the device does not use the suite {settings.suite.name} with the authentication"
                f" {settings.authentication.name.lower()}",
            )
        if (mode := reader.uint(1)) > _RESUMED_WITHOUT_SHARES:
            raise Malformed(f"the hello has an unknown mode: {mode}")
        if mode == _RESUMED_WITHOUT_SHARES and settings.fresh_shares:
            raise ProtocolError(Reason.SUITE, "the device resumes without fresh key shares")
        is_named = mode == _SIGNED and settings.authentication is not Authentication.NONE
        kems = () if mode == _RESUMED_WITHOUT_SHARES else settings.suite.kems
        hello = cls(
            ticket_id=b"" if mode == _SIGNED else reader.raw(_TICKET_ID_BYTES),
            hint=reader.raw(HINT_BYTES) if mode == _SIGNED else NO_HINT,
            handle=reader.raw(HANDLE_BYTES) if is_named else b"",
            counter=reader.uint(COUNTER_BYTES) if is_named else 0,
            nonce=reader.raw(NONCE_BYTES),
            shares=tuple(reader.raw(settings.kems(name).sizes.public_key) for name in kems),
        )
        if hello.ticket_id or settings.authentication is Authentication.PSK:
            reader.raw(_BINDER_BYTES)
        reader.finish()
        return hello


def is_bound(hello: bytes, psk: bytes) -> bool:
    return hmac.compare_digest(hello[-_BINDER_BYTES:], _binder(psk, hello[:-_BINDER_BYTES]))


def _binder(psk: bytes, bound: bytes) -> bytes:
    return mac(DOMAIN.expand(psk, b"binder"), bound)[:_BINDER_BYTES]
