"""The replay window for records that travel as datagrams (after RFC 4303, section 3.4.3)."""

from pqrig.protocols.endpoint import ProtocolError, Reason

WINDOW = 1024
_MASK = (1 << WINDOW) - 1


class ReplayWindow:
    """Lets each sequence number through once, in any order among the highest `WINDOW`.

    Call `check` before a record is authenticated and `accept` only afterwards, so that a forgery
    cannot move the window.
    """

    __slots__ = ("_highest", "_seen")

    def __init__(self) -> None:
        self._highest = -1
        self._seen = 0  # bit i stands for the number highest - i

    def check(self, sequence: int) -> None:
        age = self._highest - sequence
        if age >= WINDOW:
            raise ProtocolError(Reason.STALE, f"record {sequence} is too old to tell from a replay")
        if age >= 0 and self._seen >> age & 1:
            raise ProtocolError(Reason.REPLAYED, f"record {sequence} has arrived before")

    def accept(self, sequence: int) -> None:
        if sequence > self._highest:
            self._seen = self._seen << min(sequence - self._highest, WINDOW) & _MASK
            self._highest = sequence
        self._seen |= 1 << self._highest - sequence
