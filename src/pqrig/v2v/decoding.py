"""One row for each message in a file: what it says, and whether its signature holds."""

import contextlib
from typing import TYPE_CHECKING, Any

from pqrig.paths import StrPath, as_path
from pqrig.protocols.endpoint import ProtocolError
from pqrig.protocols.v2v import bsm, dot2, dot2_signatures, message, splits
from pqrig.protocols.v2v.dot2_certificates import Certificate
from pqrig.schemes.signatures import VerifyingKey
from pqrig.v2v.captures import entries, joining
from pqrig.v2v.captures.judging import INVALID, OK, Judge, given_keys
from pqrig.wire import Malformed, Reader

if TYPE_CHECKING:
    import pandas as pd

_TIME = "datetime64[us, UTC]"
_COLUMNS = {
    "number": "int64",
    "captured": _TIME,
    "source": "string",
    "type": "string",
    "time": _TIME,
    "second": "float64",
    "id": "string",
    "count": "Int64",
    "latitude": "float64",
    "longitude": "float64",
    "elevation": "float64",
    "speed": "float64",
    "heading": "float64",
    "signer": "string",
    "scheme": "string",
    "split": "string",
    "frames": "int64",
    "verified": "bool",
    "status": "string",
}
_TYPES = {18: "MAP", 19: "SPaT", 20: "BSM", 28: "RTCM", 29: "SRM", 30: "SSM", 31: "TIM", 32: "PSM"}
_LAST_NS = 2**63 - 1  # in the year 2262
_DAMAGED = "malformed: the frames do not add up to the message that they name"

Row = dict[str, Any]


def decode(
    path: StrPath, *, public_key: str | bytes | VerifyingKey | None = None
) -> "pd.DataFrame":
    """A row for each message of a pcap, pcapng, raw or hex file.

    `verified` says that the signature holds under `public_key` (a key, its bytes or their hex) or,
    without one, under the key in the signer's certificate. It does not say who issued that
    certificate. `status` gives the reason where it is false.
    """
    import pandas as pd

    keys = {} if public_key is None else given_keys(public_key)
    items = joining.gather(entries.read(as_path(path)))
    judge, rows = Judge(items, keys), []
    for item in items:
        if isinstance(item, entries.Entry):
            rows.append(_where(item) | {"frames": 1} | _describe(item.content, judge))
        elif item.label.type != splits.CERTIFICATE:
            rows.append(_where(item.first) | _describe_frames(item, judge))
    columns = {name: [row.get(name) for row in rows] for name in _COLUMNS}
    columns["verified"] = [status == OK for status in columns["status"]]
    return pd.DataFrame({name: pd.Series(columns[name], dtype=_COLUMNS[name]) for name in _COLUMNS})


def _where(entry: entries.Entry) -> Row:
    return {"number": entry.number, "source": entry.source, "captured": _time(entry.unix_ns)}


def _time(unix_ns: int | None) -> "pd.Timestamp | None":
    import pandas as pd

    if unix_ns is None or not 0 <= unix_ns <= _LAST_NS:
        return None
    return pd.Timestamp(unix_ns // 1000, unit="us", tz="UTC")


def _describe(content: bytes | dot2.Signed | Certificate | str, judge: Judge) -> Row:
    if isinstance(content, str):
        return {"status": f"malformed: {content}"}
    if isinstance(content, bytes):
        return _fields(content) | {"status": "unsigned"}
    row: Row = {"scheme": content.proof and dot2_signatures.SCHEME}
    if isinstance(content, Certificate):
        row |= {"type": "certificate", "id": content.id.hex()}
        row |= {
            "signer": (content.issuer or content.id).hex(),
            "time": _time(content.start_s * 10**9),
        }
        return row | {"status": judge.certificate(content)}
    if content.time_us is not None:
        row["time"] = _time(dot2.unix_ns(content.time_us))
    row |= {"signer": content.signer.hex() or None, "status": judge.signed(content)}
    return row | _fields(content.payload)


def _describe_frames(group: joining.Group, judge: Judge) -> Row:
    carrier, scheme = group.frames[0].carrier, message.SCHEME_NAMES[group.label.scheme]
    try:
        content, status = _join_and_verify(group, judge)
    except ProtocolError as error:
        content, status = None, f"malformed: {error}"
    row: Row = {
        "scheme": f"{dot2_signatures.SCHEME}+{scheme}" if carrier else scheme,
        "split": joining.split_of(group.label).name.lower(),
        "frames": len(group.frames),
        "status": status,
    }
    if content is None:
        return row | (_fields(carrier.payload) if carrier else {})
    row |= {"signer": content.signer.hex(), "time": _time(dot2.unix_ns(content.time_us))}
    return row | _fields(content.payload)


def _join_and_verify(group: joining.Group, judge: Judge) -> tuple[message.Unverified | None, str]:
    """As in a receiver, a hybrid frame counts only if its own ECDSA signature holds."""
    statuses = [judge.carrier(carrier) if carrier else OK for _, carrier in group.frames]
    usable = [frame for frame, status in zip(group.frames, statuses, strict=True) if status == OK]
    if (joined := joining.join(usable)) is None:
        seen, needed = len({fragment.position for fragment, _ in group.frames}), group.label.needed
        cause = f"incomplete: {seen} of {needed} frames" if seen < needed else _DAMAGED
        return joining.glimpse(group.frames), next((s for s in statuses if s != OK), cause)
    data, (_, carrier) = joined
    content = message.read(data, carrier.payload if carrier else None)
    if carrier and carrier.time_us != content.time_us:
        return content, INVALID
    return content, judge.post_quantum(content, group.label)


def _fields(payload: bytes) -> Row:
    with contextlib.suppress(Malformed):
        message_id, _ = bsm.take_message_frame(Reader(payload))
        if message_id != bsm.MESSAGE_ID:
            return {"type": _TYPES.get(message_id, "other")}
        core = bsm.decode(payload)
        return {
            "type": _TYPES[message_id],
            "second": core.second_s,
            "id": f"{core.id:08x}",
            "count": core.count,
            "latitude": core.latitude_deg,
            "longitude": core.longitude_deg,
            "elevation": core.elevation_m,
            "speed": core.speed_m_s,
            "heading": core.heading_deg,
        }
    return {"type": "other"}
