"""One row for each message in a file: what it says, and whether its signature holds."""

import contextlib
import os
import re
from typing import TYPE_CHECKING, Any

from pqrig.errors import InvalidKey, WrongType
from pqrig.paths import as_path
from pqrig.protocols.v2v import bsm, dot2, dot2_signatures
from pqrig.protocols.v2v.dot2_certificates import Certificate
from pqrig.protocols.v2v.dot2_signatures import NO_SIGNER
from pqrig.schemes.registry import signature
from pqrig.schemes.signatures import VerifyingKey
from pqrig.v2v.captures import entries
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
    "verified": "bool",
    "status": "string",
}
_TYPES = {18: "MAP", 19: "SPaT", 20: "BSM", 28: "RTCM", 29: "SRM", 30: "SSM", 31: "TIM", 32: "PSM"}
_LAST_NS = 2**63 - 1  # in the year 2262
_OK, _INVALID = "ok", "invalid signature"

Row = dict[str, Any]


def decode(
    path: str | os.PathLike[str], *, public_key: str | bytes | VerifyingKey | None = None
) -> "pd.DataFrame":
    """A row for each message of a pcap, pcapng, raw or hex file.

    `verified` says that the signature holds under `public_key` (a key, its bytes or their hex) or,
    without one, under the key in the signer's certificate. It does not say who issued that
    certificate. `status` gives the reason where it is false.
    """
    import pandas as pd

    key = None if public_key is None else _load(public_key)
    found = entries.read(as_path(path))
    judge = _Judge(found, key)
    rows = [_where(entry) | _describe(entry.content, judge) for entry in found]
    columns = {name: [row.get(name) for row in rows] for name in _COLUMNS}
    columns["verified"] = [status == _OK for status in columns["status"]]
    return pd.DataFrame({name: pd.Series(columns[name], dtype=_COLUMNS[name]) for name in _COLUMNS})


def _load(key: str | bytes | VerifyingKey) -> VerifyingKey:
    if isinstance(key, VerifyingKey):
        key = key.to_bytes()
    elif isinstance(key, str):
        try:
            key = bytes.fromhex(re.sub(r"^\s*0[xX]|[\s:]", "", key))
        except ValueError:
            raise InvalidKey("the public key must be hex, with two digits a byte") from None
    elif not isinstance(key, bytes | bytearray | memoryview):
        raise WrongType(f"the public key must be a key, bytes or hex, not {type(key).__name__}")
    if len(key) not in (33, 65):
        raise InvalidKey(f"an ECDSA-P256 public key has 33 or 65 bytes, not {len(key)}")
    point = dot2_signatures.uncompressed(bytes(key))
    return signature(dot2_signatures.SCHEME).load_public_key(point)


class _Judge:
    """Knows every ECDSA certificate of the file, also those that come after their first use."""

    def __init__(self, found: list[entries.Entry], key: VerifyingKey | None) -> None:
        self._key = key
        self._certificates: dict[bytes, Certificate] = {}
        for entry in found:
            content = entry.content
            certificate = content.certificate if isinstance(content, dot2.Signed) else content
            if isinstance(certificate, Certificate):
                self._certificates.setdefault(certificate.id, certificate)

    def message(self, signed: dot2.Signed) -> str:
        signer = signed.certificate or self._certificates.get(signed.signer)
        return self._status(signed.proof, signer, is_self_signed=not signed.signer)

    def certificate(self, certificate: Certificate) -> str:
        issuer = self._certificates.get(certificate.issuer) if certificate.issuer else certificate
        return self._status(certificate.proof, issuer, is_self_signed=not certificate.issuer)

    def _status(
        self,
        proof: dot2_signatures.Proof | None,
        signer: Certificate | None,
        *,
        is_self_signed: bool,
    ) -> str:
        if proof is None:
            return "no ECDSA-P256 signature"
        if signer is None and not is_self_signed:  # the signature covers its hash
            return "the signer's certificate is not in the file"
        key = self._key or (signer and signer.public_key and _load(signer.public_key))
        if not key:
            return "needs the public key"
        signer_hash = signer.hash if signer and not is_self_signed else NO_SIGNER
        return _OK if proof.holds(key, signer_hash) else _INVALID


def _where(entry: entries.Entry) -> Row:
    return {"number": entry.number, "source": entry.source, "captured": _time(entry.unix_ns)}


def _time(unix_ns: int | None) -> "pd.Timestamp | None":
    import pandas as pd

    if unix_ns is None or not 0 <= unix_ns <= _LAST_NS:
        return None
    return pd.Timestamp(unix_ns // 1000, unit="us", tz="UTC")


def _describe(content: bytes | dot2.Signed | Certificate | str, judge: _Judge) -> Row:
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
    row |= {"signer": content.signer.hex() or None, "status": judge.message(content)}
    return row | _fields(content.payload)


def _fields(payload: bytes) -> Row:
    with contextlib.suppress(Malformed):
        message_id, _ = bsm.take_message_frame(Reader(payload))
        if message_id != bsm.MESSAGE_ID:
            return {"type": _TYPES.get(message_id, "other")}
        message = bsm.decode(payload)
        return {
            "type": _TYPES[message_id],
            "second": message.second_s,
            "id": f"{message.id:08x}",
            "count": message.count,
            "latitude": message.latitude_deg,
            "longitude": message.longitude_deg,
            "elevation": message.elevation_m,
            "speed": message.speed_m_s,
            "heading": message.heading_deg,
        }
    return {"type": "other"}
