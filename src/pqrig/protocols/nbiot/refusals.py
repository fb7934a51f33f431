"""What a device makes of a server's refusal, which is one unauthenticated number."""

from pqrig.protocols.endpoint import ProtocolError, Reason
from pqrig.wire import Malformed

_MEANINGS = {
    Reason.MALFORMED: "it cannot read this device's message",
    Reason.VERSION: "it speaks another version of the protocol",
    Reason.SUITE: "it uses another suite or another authentication",
    Reason.UNTRUSTED: "this device is not enrolled there, or has the wrong key or certificate",
    Reason.EXPIRED: "its own certificate or this device's is out of date",
    Reason.REVOKED: "this device, its certificate or the server's own is revoked",
    Reason.BAD_SIGNATURE: "this device's signature is wrong",
    Reason.BAD_TAG: "this device's message arrives damaged",
    Reason.BUSY: "it cannot store its state",
    Reason.CLOSED: "it has lost the handshake",
    Reason.STALE: "it does not know the ticket",
    Reason.REPLAYED: "it has seen a higher counter, as if this device's state were an old copy",
}


def refusal(code: int) -> ProtocolError:
    if code not in _MEANINGS:
        raise Malformed(f"a refusal has an unknown reason: {code}")
    reason = Reason(code)
    return ProtocolError(reason, f"the server refuses: {_MEANINGS[reason]}")
