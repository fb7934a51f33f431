"""Which schemes fit a device and a link, and which limit rules out each of the others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from pqrig.errors import InvalidInput, UnknownName
from pqrig.schemes import names as scheme_names
from pqrig.schemes.catalogue import Algorithm
from pqrig.schemes.kems import KemSizes
from pqrig.sim import idle
from pqrig.sim.idle import Burst, IdleLink
from pqrig.studies.arguments import words
from pqrig.studies.fit_needs import Device, Needs
from pqrig.studies.sim_costs import CostsLike, describe
from pqrig.traces.quantities import Quantity, parse_positive, starts_as_number
from pqrig.traces.units import rough

_OPERATIONS = {"kem": ("keygen", "encaps", "decaps"), "signature": ("sign", "verify")}
_ALL = (*_OPERATIONS["kem"], *_OPERATIONS["signature"])
_VERDICTS = ("fits", "unknown", "ruled out")
MAX_MESSAGE_BYTES = 100_000


@dataclass(frozen=True)
class _Limits:
    ram_bytes: float | None
    deadline_s: float | None
    max_frames: int | None


class _Carried(NamedTuple):
    link: IdleLink
    frames: int  # of the longest object
    wire_bytes: int
    time_s: float


def fit(
    *names: str,
    link: str | Iterable[str],
    costs: CostsLike = "host",
    clock: str | float | None = None,
    ram: Quantity | None = None,
    deadline: Quantity | None = None,
    operation: str | Iterable[str] = _ALL,
    message_bytes: int = 40,
    frame_limit: int | None = None,
    max_frames: int | None = None,
) -> pd.DataFrame:
    """Judge one key exchange, or one signed message, for each scheme, build and link.

    `names` are by default the schemes that `costs` has. A `link` is "wave", "nbiot", "nbiot-ce1",
    "nbiot-ce2" or a rate such as "250kbit/s". `operation` names those that this device does; the
    other end's take no time. `ram` is such as "32KiB", and `deadline` such as "100ms".

    The `verdict` is "fits", "ruled out" or "unknown", and `limit` and `why` give the cause. The
    link's figures and `latency_s` are modelled. docs/fit.md describes every column.
    """
    limits = _Limits(
        None if ram is None else parse_positive(ram, "B", "the RAM"),
        None if deadline is None else parse_positive(deadline, "s", "the deadline"),
        _whole(max_frames, "the limit on frames", 1),
    )
    if (_whole(message_bytes, "a message's length", 0) or 0) > MAX_MESSAGE_BYTES:
        raise InvalidInput(f"a message has at most {MAX_MESSAGE_BYTES:,} bytes")
    links = [
        _link(each, _whole(frame_limit, "the frame limit", 1)) for each in _words(link, "link")
    ]
    wanted = _words(operation, "operation")
    if unknown := [each for each in wanted if each not in _ALL]:
        raise InvalidInput(f"the operations are {', '.join(_ALL)}, not {unknown[0]!r}")
    device = Device(costs, clock, is_timed=deadline is not None or clock is not None)
    rows = []
    for algorithm in scheme_names.select(names) if names else _known(device.subjects(wanted)):
        if not (operations := [each for each in _OPERATIONS[algorithm.kind] if each in wanted]):
            continue
        builds = device.needs(algorithm, operations)
        held = _held_bytes(algorithm, operations, message_bytes)
        for each in links:
            carried = _carry(each, _objects(algorithm, operations, message_bytes))
            rows += [_row(algorithm, needs, held, carried, limits) for needs in builds]
    if not rows:
        what = ", ".join(names) if names else describe(costs)
        raise InvalidInput(f"{what} has no scheme that does {' or '.join(wanted)}")
    device.costs.warn_of_clock()
    order = [each.name for each in links]
    rows.sort(key=lambda row: (order.index(row["link"]), _VERDICTS.index(row["verdict"])))
    reals = dict.fromkeys(("compute_s", "latency_s", "ram_limit_bytes", "deadline_s"), "float")
    return pd.DataFrame(rows).astype({"level": "Int64", "ram_bytes": "Int64", **reals})


def _words(given: str | Iterable[str], what: str) -> list[str]:
    return list(dict.fromkeys(word.lower() for word in words(given, what)))


def _whole(given: int | None, what: str, least: int) -> int | None:
    if given is not None and not (pd.api.types.is_integer(given) and given >= least):
        raise InvalidInput(f"{what} must be a whole number of at least {least}, not {given!r}")
    return None if given is None else int(given)


def _link(name: str, frame_limit: int | None) -> IdleLink:
    if name in idle.NAMES:
        return idle.named(name, frame_limit)
    if not starts_as_number(name):
        known = ", ".join(idle.NAMES)
        raise InvalidInput(f"a link is {known} or a rate such as 250kbit/s, not {name!r}")
    rate_bit_s = parse_positive(name, "bit/s", "a link's rate")
    return idle.at_rate(rough(rate_bit_s, "bit/s", 6), rate_bit_s, frame_limit)


def _known(subjects: Iterable[str]) -> Iterator[Algorithm]:
    """A run may also hold a paper's Kyber512, whose sizes are not ML-KEM's to assume."""
    for subject in subjects:
        try:
            yield from scheme_names.meanings(subject)
        except UnknownName:
            continue


def _objects(
    algorithm: Algorithm, operations: Sequence[str], message_bytes: int
) -> list[tuple[int, bool]]:
    """What is sent, in order: its length, and whether the device sends it."""
    sizes = algorithm.sizes
    if isinstance(sizes, KemSizes):
        owns_key = operations != ["encaps"]
        return [(sizes.public_key, owns_key), (sizes.ciphertext, not owns_key)]
    return [(message_bytes + sizes.signature, "sign" in operations)]


def _held_bytes(
    algorithm: Algorithm, operations: Sequence[str], message_bytes: int
) -> dict[str, int]:
    """Each operation's inputs and outputs, which the metric `ram` leaves out."""
    sizes = algorithm.sizes
    if isinstance(sizes, KemSizes):
        others = sizes.ciphertext + sizes.secret
    else:
        others = message_bytes + sizes.signature
    public, private = sizes.public_key + others, sizes.private_key + others
    held = {"keygen": sizes.public_key + sizes.private_key, "encaps": public, "verify": public}
    return {operation: held.get(operation, private) for operation in operations}


def _carry(link: IdleLink, objects: Iterable[tuple[int, bool]]) -> _Carried:
    bursts = [Burst(link.cut(size), is_uplink) for size, is_uplink in objects]
    most = max(len(burst.frames) for burst in bursts)
    return _Carried(link, most, sum(sum(burst.frames) for burst in bursts), link.time_s(bursts))


def _row(
    algorithm: Algorithm, needs: Needs, held: dict[str, int], carried: _Carried, limits: _Limits
) -> dict[str, Any]:
    ram_bytes = round(max(size + (needs.ram_bytes or {}).get(n, 0) for n, size in held.items()))
    findings = list(_findings(needs, ram_bytes, carried, limits))
    causes = [each for each in findings if each.is_broken] or findings
    return {
        "subject": algorithm.name,
        "variant": needs.variant,
        "link": carried.link.name,
        "verdict": "fits" if not causes else "ruled out" if causes[0].is_broken else "unknown",
        "limit": ", ".join(each.limit for each in causes),
        "why": "; ".join(dict.fromkeys(each.why for each in causes)),
        "kind": algorithm.kind,
        "level": algorithm.level,
        "ram_bytes": ram_bytes if needs.ram_bytes else None,
        "ram_origin": needs.ram_origin,
        "compute_s": needs.time_s,
        "compute_origin": needs.time_origin,
        "frames": carried.frames,
        "wire_bytes": carried.wire_bytes,
        "link_s": carried.time_s,
        "latency_s": None if needs.time_s is None else needs.time_s + carried.time_s,
        "link_origin": "modelled",
        "target": needs.target,
        "source": needs.source,
        "ram_limit_bytes": limits.ram_bytes,
        "deadline_s": limits.deadline_s,
    }


class _Finding(NamedTuple):
    limit: str
    is_broken: bool  # or else it cannot be judged
    why: str


def _findings(
    needs: Needs, ram_bytes: int, carried: _Carried, limits: _Limits
) -> Iterator[_Finding]:
    """A figure that is only partly known can rule a scheme out, but never let it fit."""
    if limits.ram_bytes is not None:
        if ram_bytes > limits.ram_bytes:
            what = "it needs" if needs.ram_bytes else "its keys and messages alone take"
            yield _Finding("ram", True, f"{what} {ram_bytes:,} B of {limits.ram_bytes:,.0f}")
        elif not needs.ram_bytes:
            yield _Finding("ram", False, needs.gap or "only a board's run gives its RAM")
    most = limits.max_frames or carried.link.max_frames
    if most is not None and carried.frames > most:
        yield _Finding("frames", True, f"it needs {carried.frames} frames of {most}")
    if limits.deadline_s is not None:
        allowed = rough(limits.deadline_s, "s", 6)
        if carried.time_s > limits.deadline_s:
            why = f"the link alone takes {rough(carried.time_s, 's')} of {allowed}"
            yield _Finding("deadline", True, why)
        elif needs.time_s is None:
            yield _Finding("deadline", False, needs.gap or "the run has no times")
        elif (latency_s := needs.time_s + carried.time_s) > limits.deadline_s:
            yield _Finding("deadline", True, f"it takes {rough(latency_s, 's')} of {allowed}")
