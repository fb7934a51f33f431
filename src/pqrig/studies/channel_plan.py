"""What a channel benchmark is to measure, from options as users type them."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

from pqrig.channel.bench.contenders import MAX_CONNECTION_S, PSK, TLS, Contender
from pqrig.channel.bench.probes import MAX_MESSAGE_BYTES, MAX_TRANSFER_BYTES
from pqrig.channel.bench.relay import Link
from pqrig.errors import InvalidInput, UnknownName
from pqrig.protocols.channel.settings import Mode
from pqrig.schemes import names
from pqrig.schemes.catalogue import Kind
from pqrig.studies.arguments import choices, several, words
from pqrig.traces.quantities import Quantity, parse_positive

OPERATIONS = ("handshake", "transfer", "chat", "video", "live")
STREAMS = ("video", "live")
MAX_CASES = 10_000
MAX_DELAY_S = 2

Quantities = Quantity | Iterable[Quantity]

_AMOUNT = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e\+?\d{1,2})?) ?([kmg]i?)?(.*)", re.IGNORECASE)
_PREFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}
_SIZE_UNITS = ("", "b", "byte", "bytes")
_RATE_UNITS = ("", "bit", "bit/s", "bits/s", "bps", "b/s")


@dataclass(frozen=True, kw_only=True)
class ChannelPlan:
    contenders: tuple[Contender, ...]
    operations: tuple[str, ...]
    sizes: tuple[int, ...]
    message_sizes: tuple[int, ...]
    links: tuple[Link | None, ...]
    seconds: float
    timeout_s: float

    @classmethod
    def from_options(cls, **given: Any) -> Self:
        """From the arguments of `bench_channel`."""
        modes = parse_modes(given["mode"])
        pairs = list(
            product(
                algorithms(given["kem"], "kem"),
                algorithms(given["signature"], "signature"),
            )
        )
        contenders = [Contender(mode, *pair) for pair in pairs for mode in modes if mode != PSK]
        contenders += [Contender(PSK)] * (PSK in modes) + [Contender(TLS)] * bool(given["tls"])
        rates, delays = parse_rates(given["rate"]), parse_delays(given["delay"])
        has_relay = given["rate"] is not None or given["delay"] is not None
        plan = cls(
            contenders=tuple(contenders),
            operations=parse_operations(given["operation"]),
            sizes=parse_sizes(given["size"]),
            message_sizes=parse_sizes(given["message_bytes"], "message_bytes", MAX_MESSAGE_BYTES),
            links=tuple(Link(*each) for each in product(rates, delays)) if has_relay else (None,),
            seconds=parse_positive(given["seconds"], "s", "seconds"),
            timeout_s=parse_positive(given["timeout_s"], "s", "the timeout"),
        )
        if plan.timeout_s > MAX_CONNECTION_S:
            raise InvalidInput(f"the timeout is at most {MAX_CONNECTION_S} s")
        if plan.seconds >= plan.timeout_s and set(STREAMS) & set(plan.operations):
            raise InvalidInput(f"seconds must be less than the timeout of {plan.timeout_s:g} s")
        count = len(contenders) * len(list(plan.workloads())) * len(plan.links)
        if count > MAX_CASES:
            raise InvalidInput(f"these lists make {count:,} cases; the limit is {MAX_CASES:,}")
        return plan

    def workloads(self) -> Iterator[tuple[str, int | None]]:
        """Each operation, with each of its sizes if it has any."""
        sizes = {"transfer": self.sizes, "chat": self.message_sizes}
        for operation in self.operations:
            yield from ((operation, size) for size in sizes.get(operation, [None]))


def algorithms(patterns: str | Iterable[str], kind: Kind) -> list[str]:
    """A glob may match schemes of the other kind too; those are left out."""
    found: list[str] = []
    for word in words(patterns, kind):
        is_glob = any(sign in word for sign in "*?[")
        matches = names.select(word) if is_glob else [names.find(word, kind)]
        if not (fitting := [each.name for each in matches if each.kind == kind]):
            raise UnknownName(f"{word!r} matches no {kind}")
        found += fitting
    return list(dict.fromkeys(found))


def parse_modes(given: str | Iterable[str]) -> list[str]:
    return choices(given, "mode", [str(mode) for mode in Mode])


def parse_operations(given: str | Iterable[str] | None) -> tuple[str, ...]:
    return OPERATIONS if given is None else tuple(choices(given, "operation", OPERATIONS))


def parse_sizes(
    given: Quantities, what: str = "size", most: int = MAX_TRANSFER_BYTES
) -> tuple[int, ...]:
    sizes = []
    for item in _items(given, what):
        size = round(_amount(item, _SIZE_UNITS), 6)
        if not 1 <= size <= most or size != int(size):
            raise InvalidInput(
                f"{what} must be from 1 to {most:,} whole bytes, such as 500 or 10kB, not {item!r}"
            )
        sizes.append(int(size))
    return tuple(dict.fromkeys(sizes))


def parse_rates(given: Quantities | None) -> list[int | None]:
    rates: list[int | None] = []
    for item in [] if given is None else _items(given, "rate"):
        in_bytes = 8 if item.endswith(("B/s", "Bps")) else 1
        rate_bps = in_bytes * _amount(item, _RATE_UNITS)
        if not 1e3 <= rate_bps <= 1e10:
            raise InvalidInput(
                f"rate must be from 1kbit/s to 10Gbit/s, such as 20Mbit/s, not {item!r}"
            )
        rates.append(round(rate_bps))
    return list(dict.fromkeys(rates)) or [None]


def parse_delays(given: Quantities | None) -> list[float]:
    items = ["0"] if given is None else _items(given, "delay")
    delays = [parse_positive(item, "s", "delay", or_zero=True) for item in items]
    if max(delays) > MAX_DELAY_S:
        raise InvalidInput(
            f"delay is at most {MAX_DELAY_S} s, not {max(delays):g} s: give its unit, as in 20ms"
        )
    return list(dict.fromkeys(delays))


def _items(given: Quantities, what: str) -> list[str]:
    texts = [str(item) for item in several(given, what)]
    for text in texts:
        if re.search(r"\d,0\d", text):
            raise InvalidInput(f"{what} of {text!r} is ambiguous: commas separate a list's items")
    return words(texts, what)


def _amount(text: str, units: tuple[str, ...]) -> float:
    """NaN, unless it is a number with perhaps a prefix and one of these units."""
    match = _AMOUNT.fullmatch(text[:64])
    if match is None or match[3].lower() not in units:
        return math.nan
    return float(match[1]) * _PREFIXES[(match[2] or "").lower()]
