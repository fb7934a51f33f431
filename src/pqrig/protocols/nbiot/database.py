"""What a server keeps through a crash, in SQLite. Each change is durable when its call returns."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

from pqrig.errors import InvalidInput, StorageError, UnknownName
from pqrig.paths import StrPath
from pqrig.protocols.identity import checked_name
from pqrig.protocols.nbiot.handshake import COUNTER_TIME_SHIFT
from pqrig.protocols.nbiot.hello import COUNTER_BYTES, HANDLE_BYTES, PSK_BYTES, ticket_id
from pqrig.protocols.nbiot.memory import RESERVED_COUNTERS
from pqrig.protocols.randomness import SYSTEM, Randomness

FORMAT_VERSION = 1
MAX_ANONYMOUS_TICKETS = 100_000
_APPLICATION_ID = int.from_bytes(b"pqnb")
# Counters are big-endian blobs, which sort as numbers do: SQLite's integers stop at 2^63.
_SCHEMA = (
    "CREATE TABLE server (ceiling BLOB NOT NULL)",
    "INSERT INTO server VALUES (zeroblob(8))",
    """CREATE TABLE devices (
        handle BLOB PRIMARY KEY, name TEXT NOT NULL UNIQUE, psk BLOB NOT NULL,
        counter BLOB NOT NULL, is_revoked INTEGER NOT NULL, chains BLOB NOT NULL)""",
    """CREATE TABLE tickets (
        id BLOB NOT NULL UNIQUE, secret BLOB NOT NULL, codes BLOB NOT NULL,
        until_s INTEGER NOT NULL, handle BLOB UNIQUE)""",
    "CREATE INDEX tickets_by_end ON tickets (until_s)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


@dataclass(frozen=True)
class Enrolment:
    """`chains` are the device's certificates as last verified, or empty."""

    handle: bytes
    name: str
    psk: bytes = field(repr=False)
    counter: int = 0
    is_revoked: bool = False
    chains: bytes = field(default=b"", repr=False)

    @classmethod
    def draw(cls, name: str, randomness: Randomness = SYSTEM) -> Self:
        return cls(randomness.take(HANDLE_BYTES), name, randomness.take(PSK_BYTES))


@dataclass(frozen=True)
class Ticket:
    secret: bytes = field(repr=False)
    codes: bytes  # of the suite and the authentication
    until_s: int
    handle: bytes | None


class Database:
    """One thread uses it at a time. Other processes may enrol and revoke meanwhile."""

    def __init__(self, path: StrPath = ":memory:") -> None:
        self.writes = 0
        self._path = path
        self._next_counter = self._ceiling = 0
        with self._explained():
            self._connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def enrol(self, name: str, randomness: Randomness = SYSTEM) -> Enrolment:
        self.add(new := Enrolment.draw(name, randomness))
        return new

    def refuse_enrolled(self, name: str) -> None:
        if self._read("SELECT 1 FROM devices WHERE name = ? AND NOT is_revoked", name):
            raise InvalidInput(f"{name} is enrolled already: revoke it to enrol it anew")

    def add(self, new: Enrolment) -> None:
        """A revoked device's name may be used again. Its key and its ticket stay worthless."""
        checked_name(new.name)
        with self._writing() as execute:
            self.refuse_enrolled(new.name)
            execute("DELETE FROM devices WHERE name = ?", [new.name])
            row = new.handle, new.name, new.psk, _blob(new.counter)
            execute("INSERT INTO devices VALUES (?, ?, ?, ?, 0, x'')", row)

    def revoke(self, name: str) -> None:
        with self._writing() as execute:
            marked = execute(
                "UPDATE devices SET is_revoked = 1 WHERE name = ?", [checked_name(name)]
            )
            if not marked.rowcount:
                raise UnknownName(f"no device called {name!r} is enrolled")
            handle = "SELECT handle FROM devices WHERE name = ?"
            execute(f"DELETE FROM tickets WHERE handle = ({handle})", [name])

    def device(self, handle: bytes) -> Enrolment | None:
        rows = self._read("SELECT * FROM devices WHERE handle = ?", handle)
        return _enrolment(*rows[0]) if rows else None

    def devices(self) -> list[Enrolment]:
        """Without their chains."""
        columns = "handle, name, psk, counter, is_revoked, x''"
        rows = self._read(f"SELECT {columns} FROM devices ORDER BY name")
        return [_enrolment(*row) for row in rows]

    def raise_counter(self, handle: bytes, counter: int, chains: bytes | None = None) -> bool:
        """Store an authenticated counter. False, and no change, unless it is the highest yet."""
        with self._writing() as execute:
            changed = execute(
                "UPDATE devices SET counter = :counter, chains = coalesce(:chains, chains)"
                " WHERE handle = :handle AND counter < :counter",
                {"counter": _blob(counter), "chains": chains, "handle": handle},
            )
            return bool(changed.rowcount)

    def take_counter(self, now_s: int) -> int:
        """Above all that were given before, and at least the date, which outlasts a lost file."""
        counter = max(self._next_counter, now_s << COUNTER_TIME_SHIFT)
        if counter >= self._ceiling:
            with self._writing() as execute:
                [stored] = execute("SELECT ceiling FROM server").fetchone()
                counter = max(counter, int.from_bytes(stored))
                execute("UPDATE server SET ceiling = ?", [_blob(counter + RESERVED_COUNTERS)])
            self._ceiling = counter + RESERVED_COUNTERS
        self._next_counter = counter + 1
        return counter

    def ticket(self, name: bytes) -> Ticket | None:
        rows = self._read("SELECT secret, codes, until_s, handle FROM tickets WHERE id = ?", name)
        return Ticket(*rows[0]) if rows else None

    def spend_ticket(self, name: bytes) -> bool:
        with self._writing() as execute:
            return bool(execute("DELETE FROM tickets WHERE id = ?", [name]).rowcount)

    def store_ticket(self, ticket: Ticket, now_s: int) -> None:
        """It replaces the same device's. The oldest anonymous ones make room."""
        row = ticket_id(ticket.secret), ticket.secret, ticket.codes, ticket.until_s, ticket.handle
        with self._writing() as execute:
            execute("DELETE FROM tickets WHERE until_s < ?", [now_s])
            number = execute("REPLACE INTO tickets VALUES (?, ?, ?, ?, ?)", row).lastrowid
            if ticket.handle is None:
                oldest = number - MAX_ANONYMOUS_TICKETS
                execute("DELETE FROM tickets WHERE rowid <= ? AND +handle IS NULL", [oldest])

    def _prepare(self) -> None:
        if not self._read("SELECT 1 FROM sqlite_master"):
            self._read("PRAGMA journal_mode = WAL")
            with self._writing() as execute:
                if not execute("SELECT 1 FROM sqlite_master").fetchone():
                    for statement in _SCHEMA:
                        execute(statement)
        if self._read("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise StorageError(f"{self._path} is not the state of an NB-IoT server")
        if (version := self._read("PRAGMA user_version")[0][0]) != FORMAT_VERSION:
            raise StorageError(
                f"{self._path} has format version {version};"
                f" this pqrig reads version {FORMAT_VERSION}"
            )
        self._read("PRAGMA synchronous = FULL")
        self._read("PRAGMA secure_delete = ON")

    def _read(self, query: str, *values: bytes | str) -> list[Any]:
        with self._explained():
            return self._connection.execute(query, values).fetchall()

    @contextmanager
    def _writing(self) -> Iterator[Any]:
        with self._explained(), self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection.execute
        self.writes += 1

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StorageError(f"cannot use {self._path}: {error}") from None


def _blob(counter: int) -> bytes:
    return counter.to_bytes(COUNTER_BYTES)


def _enrolment(
    handle: bytes, name: str, psk: bytes, counter: bytes, is_revoked: int, chains: bytes
) -> Enrolment:
    return Enrolment(handle, name, psk, int.from_bytes(counter), bool(is_revoked), chains)
