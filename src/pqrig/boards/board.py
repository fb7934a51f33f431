"""An open board: its schemes and its measurements."""

import os
import threading
import warnings
from collections.abc import Callable
from functools import partial
from typing import Self

from pqrig.boards import controls, jobs, measurement
from pqrig.boards.exchange import Reply
from pqrig.boards.faults import Fault
from pqrig.boards.frames import Kind
from pqrig.boards.info import OPERATIONS, BoardInfo, Implementation
from pqrig.boards.link import Link
from pqrig.boards.measurement import Measurement, Readings
from pqrig.boards.remote import RemoteKem, RemoteSigner
from pqrig.boards.transport import Connection
from pqrig.errors import BoardError, Caution, InvalidInput, Unsupported, WrongType
from pqrig.schemes import binding, names, registry
from pqrig.schemes.base import BytesLike, as_bytes
from pqrig.schemes.kems import Kem
from pqrig.schemes.signatures import SignatureScheme
from pqrig.wire import Writer


class Board:
    """A device that runs pqrig's firmware. `pqrig.open_board` makes one. Threads may share it.

    Every result is checked against the host's kernels. After a failed operation the next one
    reconnects by itself.
    """

    def __init__(self, connection: Connection) -> None:
        self.name = connection.name
        self._lock = threading.Lock()
        self._is_closed = False
        self._pid = os.getpid()
        self._link = Link(connection)
        ours = binding.build()["source_hash"]
        if self.info.source_hash != ours:
            warnings.warn(
                f"{self.name} runs other kernels ({self.info.source_hash}) than this pqrig's"
                f" ({ours}); `pqrig board flash` updates them",
                Caution,
                stacklevel=3,
            )

    @property
    def info(self) -> BoardInfo:
        return self._link.info

    def kem(self, name: str, *, profile: str = "fast", backend: str = "portable") -> Kem:
        """Like `pqrig.kem`, but computed on the board. `profile` is "fast" or "small"."""
        entry = self.implementation(name, profile=profile, backend=backend)
        return RemoteKem(registry.kem(entry.name), self.name, partial(self._run, entry))

    def signature(
        self, name: str, *, profile: str = "fast", backend: str = "portable"
    ) -> SignatureScheme:
        """Like `pqrig.signature`, but computed on the board. Falcon only verifies."""
        entry = self.implementation(name, profile=profile, backend=backend)
        run, require = partial(self._run, entry), partial(self._require, entry)
        return RemoteSigner(registry.signature(entry.name), self.name, run, require)

    def implementation(
        self, name: str, *, profile: str = "fast", backend: str = "portable"
    ) -> Implementation:
        """The board's entry for an algorithm. Raises `Unsupported` if the board cannot run it."""
        found = list(self.info.implementations)
        wanted = {"name": names.meanings(name)[0].name, "backend": backend, "profile": profile}
        for field, value in wanted.items():
            offered = dict.fromkeys(getattr(entry, field) for entry in found)
            found = [e for e in found if getattr(e, field).lower() == str(value).lower()]
            if not found:
                what = value if field == "name" else f"{field} {value!r} for {wanted['name']}"
                raise Unsupported(f"{self.name} has no {what}; it has {', '.join(offered)}")
        entry = found[0]
        if entry.work_bytes > self.info.work_bytes:
            raise Unsupported(
                f"{entry.name} in profile {entry.profile} needs a work area of {entry.work_bytes}"
                f" bytes, and {self.name} has {self.info.work_bytes}"
                + ("; try profile small" if entry.profile == "fast" else "")
            )
        return entry

    def measure(
        self,
        name: str,
        operation: str,
        *,
        profile: str = "fast",
        backend: str = "portable",
        seed: BytesLike | None = None,
        message_bytes: int = 32,
    ) -> Measurement:
        """Run one operation, with one pulse of the trigger, on a new key and message.

        The same `seed` gives the same inputs. A run that fails is returned with its cause as
        `status`; `BoardError` is raised only when the board cannot be reached again.
        """
        entry = self.implementation(name, profile=profile, backend=backend)
        self._require(entry, operation)
        self._check_message(message_bytes)
        seed = None if seed is None else as_bytes(seed, "the seed")
        job = jobs.sample(registry.scheme(entry.name), operation, seed, message_bytes)
        return self._measure(entry, job)

    def entropy(self) -> bytes:
        """32 bytes from the board's own random source, which no operation uses."""
        try:
            return self._request(Kind.ENTROPY).body
        except Unsupported:
            raise Unsupported(f"{self.name} has no true random source") from None

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Board {self.name}: {self.info.chip}{', closed' if self._is_closed else ''}>"

    def _require(self, entry: Implementation, operation: str) -> None:
        if operation not in entry.operations:
            hint = ": make keys and sign on the host" if entry.operations == ("verify",) else ""
            raise Unsupported(
                f"{entry.name} on {self.name} has no {operation},"
                f" only {', '.join(entry.operations)}{hint}"
            )

    def _check_message(self, length: int) -> None:
        if not isinstance(length, int):
            raise WrongType(f"message_bytes must be an integer, not {type(length).__name__}")
        if not 0 <= length <= self.info.max_message_bytes:
            raise InvalidInput(
                f"{self.name} takes messages of 0 to {self.info.max_message_bytes} bytes,"
                f" not {length}"
            )

    def _measure(self, entry: Implementation, job: jobs.Job) -> Measurement:
        run = partial(self._run, entry, job)
        return self._label(run, entry.name, job.operation, entry.backend, entry.profile)

    def _measure_control(self, job: jobs.Job) -> Measurement:
        def run() -> Readings:
            codes = bytes([controls.ENTRY, controls.ROUTINES.index(job.operation)])
            body = b"".join([codes, *job.inputs])
            return measurement.check(self._request(Kind.RUN, body, job.max_permutations("")), job)

        return self._label(run, "control", job.operation, "", "")

    def _label(
        self, run: Callable[[], Readings], subject: str, operation: str, backend: str, profile: str
    ) -> Measurement:
        labelled = partial(
            Measurement,
            subject=subject,
            operation=operation,
            backend=backend,
            profile=profile,
            info=self.info,
        )
        try:
            readings = run()
            metrics = measurement.metrics(readings, self.info)
        except Fault as fault:
            return labelled(status=fault.cause.value, detail=fault.detail)
        return labelled(metrics=metrics, retries=readings.retries)

    def _run(self, entry: Implementation, job: jobs.Job) -> Readings:
        self._check_message(job.message_bytes)
        body = Writer().uint(self.info.implementations.index(entry), 1)
        body.uint(OPERATIONS.index(job.operation), 1)
        for field in job.inputs:
            body.block(field, 4)
        reply = self._request(Kind.RUN, body.finish(), job.max_permutations(entry.profile))
        return measurement.check(reply, job)

    def _request(self, kind: Kind, body: bytes = b"", permutations: float = 0) -> Reply:
        if os.getpid() != self._pid:  # after a fork, two readers would steal each other's bytes
            raise BoardError(f"{self.name} belongs to the process that opened it")
        with self._lock:
            if self._is_closed:
                raise BoardError(f"{self.name} has been closed")
            return self._link.request(kind, body, permutations=permutations)
