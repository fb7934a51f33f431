"""Turns a benchmark's options into the schemes and operations to measure."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pqrig.errors import Caution, InvalidInput, Unavailable, Unsupported
from pqrig.schemes import registry
from pqrig.schemes.kems import Kem
from pqrig.schemes.providers.native import BACKENDS
from pqrig.schemes.signatures import SignatureScheme
from pqrig.studies.arguments import choices, several, whole_number, words
from pqrig.studies.workloads import KEM_OPERATIONS, SIGNATURE_OPERATIONS

DEFAULT_NAMES = ("ML-KEM-*", "LightSaber", "Saber", "FireSaber", "ML-DSA-??")
KEYS = ("fresh", "loaded")
PROFILES = ("fast", "small")
OPERATIONS = tuple(dict.fromkeys(KEM_OPERATIONS + SIGNATURE_OPERATIONS))
MAX_MESSAGE_BYTES = 2**24
MAX_BATCH = 100_000
_MAX_BATCH_MESSAGE_BYTES = 2**28


@dataclass(frozen=True)
class Plan:
    """A benchmark's options, checked and in one spelling, so that resuming can compare them."""

    names: list[str]
    backends: list[str]
    operations: list[str]
    keys: list[str]
    message_bytes: list[int]
    profiles: list[str]  # empty on the host
    batches: list[int]  # empty for single calls

    @classmethod
    def from_options(
        cls,
        names: Iterable[str | Iterable[str]],
        backend: str | Iterable[str],
        operation: str | Iterable[str] | None,
        keys: str | Iterable[str] | None,
        message_bytes: int | Iterable[int],
        profile: str | Iterable[str] | None = None,
        *,
        is_on_board: bool = False,
        batch: int | Iterable[int] | None = None,
    ) -> "Plan":
        patterns = [name for each in names for name in words(each, "names")] or DEFAULT_NAMES
        sizes = [
            whole_number(size, "message_bytes", least=0, most=MAX_MESSAGE_BYTES)
            for size in several(message_bytes, "message_bytes")
        ]
        counts = [] if batch is None else several(batch, "batch")
        batches = [whole_number(count, "batch", least=1, most=MAX_BATCH) for count in counts]
        if batches and is_on_board:
            raise InvalidInput("a board runs one operation at a time: leave out --batch")
        if max(batches, default=0) * max(sizes) > _MAX_BATCH_MESSAGE_BYTES:
            raise InvalidInput("the messages of one batch must come to at most 256 MiB")
        usual_keys = ["fresh"] if is_on_board else KEYS
        modes = choices(usual_keys if keys is None else keys, "keys", KEYS)
        profiles = []
        if is_on_board:
            profiles = choices("fast" if profile is None else profile, "profile", PROFILES)
            if "loaded" in modes:
                raise InvalidInput("a board keeps no loaded key: its keys are always fresh")
        elif profile is not None:
            raise InvalidInput("only a board has profiles: name one, such as --board virtual")
        # Key generation ends in bytes, so it counts as fresh, and is left out unless asked for.
        usual = [name for name in OPERATIONS if name != "keygen" or "fresh" in modes]
        return cls(
            names=registry.resolve(patterns),
            backends=[word.lower() for word in words(backend, "backend")],
            operations=choices(usual if operation is None else operation, "operation", OPERATIONS),
            keys=modes,
            message_bytes=list(dict.fromkeys(sizes)),
            profiles=profiles,
            batches=list(dict.fromkeys(batches)),
        )

    def nothing_to_do(self) -> InvalidInput:
        how = f" in batches with {' or '.join(self.keys)} keys" if self.batches else ""
        return InvalidInput(f"{', '.join(self.names)} cannot {' or '.join(self.operations)}{how}")

    def variants(self, scheme: Kem | SignatureScheme) -> Iterator[tuple[str, str, int | None]]:
        """The operation, keys and message size of each case of a scheme."""
        is_kem = isinstance(scheme, Kem)
        sizes: Sequence[int | None] = [None] if is_kem else self.message_bytes
        for operation in KEM_OPERATIONS if is_kem else SIGNATURE_OPERATIONS:
            if operation not in self.operations:
                continue
            if operation == "keygen":
                yield operation, "fresh", None
            else:
                yield from ((operation, keys, size) for keys in self.keys for size in sizes)

    def host_schemes(self) -> tuple[list[Kem | SignatureScheme], list[str]]:
        """The schemes that can run here, and why each of the others cannot, which it warns of."""
        schemes = {}
        skipped = []
        for name in self.names:
            for backend in self._backends_of(name):
                try:
                    scheme = registry.scheme(name, backend)
                    schemes[scheme.name, scheme.backend] = scheme
                except (Unavailable, Unsupported) as error:
                    skipped.append((name, str(error)))
        reasons = grouped(skipped)
        if not schemes:
            raise Unavailable("; ".join(reasons))
        for reason in reasons:
            warnings.warn(f"skipped: {reason}", Caution, stacklevel=4)
        return list(schemes.values()), reasons

    def _backends_of(self, name: str) -> list[str]:
        """`all` keeps a library that is missing, so as to name it, but not another CPU's code."""
        offered = registry.availability(name).items() if "all" in self.backends else ()
        everything = [each for each, obstacle in offered if not (obstacle and each in BACKENDS)]
        return [
            each
            for backend in self.backends
            for each in (everything if backend == "all" else [backend])
        ]


def grouped(skipped: list[tuple[str, str]]) -> list[str]:
    """One line for all the algorithms that are missing for the same reason."""
    groups: dict[tuple[str, str], dict[str, None]] = {}
    for name, message in skipped:
        before, found, after = message.partition(name)
        groups.setdefault((before, after), {})[found] = None
    lines = []
    for (before, after), (first, *others) in groups.items():
        likewise = f" (likewise {', '.join(others)})" if others else ""
        lines.append(before + first + after + likewise)
    return lines
