"""Puts a device's public-key operations on a board wherever it has them, and keeps count."""

from collections import Counter
from dataclasses import dataclass, replace

from pqrig.boards.board import Board
from pqrig.boards.info import Implementation
from pqrig.protocols.identity import Identity
from pqrig.schemes import registry
from pqrig.schemes.kems import Kem
from pqrig.schemes.signatures import SignatureScheme
from pqrig.sim.metered import Ledger

HOST = "host"


@dataclass(frozen=True, kw_only=True)
class Operation:
    """What ran in a handshake, and how often. `target` is the board's name, or "host"."""

    subject: str
    operation: str
    count: int
    target: str
    backend: str


class Placement:
    def __init__(self, board: Board | None) -> None:
        self._board, self._ledger = board, Ledger()
        self._ledger.node = self
        self.origin = board.info.origin if board else "measured"
        self._places: dict[tuple[str, str], tuple[str, str]] = {}

    def kem(self, name: str) -> Kem:
        operations = ("keygen", "decaps")
        entry, real = self._entry(name, operations), registry.kem(name)
        if self._board and entry:
            real = self._board.kem(name, profile=entry.profile, backend=entry.backend)
        self._note(real, operations, entry)
        return self._ledger.watch_kem(real)

    def verifier(self, name: str) -> SignatureScheme:
        return self._signature(name, "verify")

    def signer(self, own: Identity) -> Identity:
        scheme = self._signature(own.key.scheme.name, "sign")
        return replace(own, key=scheme.load_private_key(own.key.to_bytes()))

    def take(self) -> tuple[Operation, ...]:
        """What has run since the last call, in the order of first use."""
        counts = Counter((work.subject, work.operation) for work in self._ledger.work)
        self._ledger.work.clear()
        return tuple(
            Operation(subject=name, operation=operation, count=n, target=target, backend=backend)
            for (name, operation), n in counts.items()
            for target, backend in [self._places[name, operation]]
        )

    def _signature(self, name: str, operation: str) -> SignatureScheme:
        entry, real = self._entry(name, (operation,)), registry.signature(name)
        if self._board and entry:
            real = self._board.signature(name, profile=entry.profile, backend=entry.backend)
        self._note(real, (operation,), entry)
        return self._ledger.watch_signature(real)

    def _entry(self, name: str, operations: tuple[str, ...]) -> Implementation | None:
        """Of those that fit the board's memory: an accelerator first, then the fast profile."""
        if self._board is None:
            return None
        info = self._board.info
        usable = (
            entry
            for entry in info.implementations
            if entry.name == name
            and set(operations) <= set(entry.operations)
            and entry.work_bytes <= info.work_bytes
        )
        return min(
            usable, key=lambda e: (e.backend != "accelerated", e.profile != "fast"), default=None
        )

    def _note(
        self, real: Kem | SignatureScheme, operations: tuple[str, ...], entry: Implementation | None
    ) -> None:
        place = (self._board.name, entry.backend) if self._board and entry else (HOST, real.backend)
        self._places.update({(real.name, operation): place for operation in operations})
