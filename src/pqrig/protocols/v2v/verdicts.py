"""Verifies whole messages by the cheapest way that is open to each."""

from collections.abc import Sequence

from pqrig.errors import InvalidSignature
from pqrig.protocols.v2v import splits
from pqrig.protocols.v2v.keyring import Known
from pqrig.protocols.v2v.message import Unverified
from pqrig.schemes.signatures import VerifyingKey

_LEAST_BATCH = 8  # below it, setting a batch up costs more than it saves

_Check = tuple[int, VerifyingKey, bytes, bytes]


def verdicts(jobs: Sequence[tuple[Known, Unverified, bool]]) -> list[bool]:
    """Each job is a signer, a message with its signature, and whether that is structured."""
    results = [False] * len(jobs)
    by_scheme: dict[str, list[_Check]] = {}
    for index, (known, content, is_structured) in enumerate(jobs):
        key, signature = known.identity.key, content.rest
        if is_structured and known.layout:
            verdict = known.early.verdict(content.signed, signature) if known.early else None
            if verdict is not None:
                results[index], known.early = verdict, None
                continue
            signature = splits.standard_order(signature, known.layout)
        by_scheme.setdefault(known.scheme, []).append((index, key, signature, content.signed))
    for checks in by_scheme.values():
        if len(checks) >= _LEAST_BATCH:
            indices, keys, signatures, messages = zip(*checks, strict=True)
            mask = keys[0].scheme.verify_many(keys, signatures, messages)
            for index, is_right in zip(indices, mask.tolist(), strict=True):
                results[index] = is_right
            continue
        for index, key, signature, signed in checks:
            try:
                key.verify(signature, signed)
            except InvalidSignature:
                continue
            results[index] = True
    return results
