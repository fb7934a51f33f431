"""The batch calls that a benchmark times. Every item of a result is checked by a single call."""

import itertools
import random
from collections.abc import Callable, Iterable
from typing import Any

from pqrig.errors import CheckFailed
from pqrig.schemes.kems import Kem
from pqrig.schemes.rows import stack
from pqrig.schemes.signatures import SignatureScheme
from pqrig.studies.workloads import Call, KeyPair, Workload, check_secrets


def has_batch_call(scheme: Kem | SignatureScheme, operation: str, keys: str) -> bool:
    """A private key does a whole batch, so it is loaded; and only KEMs make keys in batches."""
    if operation == "keygen":
        return isinstance(scheme, Kem)
    return keys == "loaded" or operation in ("encaps", "verify")


class BatchWorkload:
    """A fresh batch takes the pool's encoded keys in turn, and a loaded one has one key object."""

    def __init__(self, single: Workload, size: int) -> None:
        self.scheme, self._single, self._size = single.scheme, single, size

    def calls(
        self, operation: str, *, is_fresh: bool, message_bytes: int, rng: random.Random
    ) -> Callable[[], Call]:
        if operation == "keygen":
            return lambda: Call(self.scheme.generate_many, (self._size,), self._check_keys)
        pool = self._single.pool
        chosen = itertools.cycle(rng.sample(pool, len(pool) if is_fresh else 1))
        make = getattr(self, f"_{operation}")

        def new_call() -> Call:
            keys = list(itertools.islice(chosen, self._size))
            call: Call = make(keys, is_fresh, [rng.randbytes(message_bytes) for _ in keys])
            return call

        return new_call

    def _check_keys(self, made: Any) -> None:
        for public, private in zip(*made, strict=True):
            self._single.check_keys((bytes(public), bytes(private)))

    def _encoded(self, keys: Iterable[KeyPair]) -> Any:
        width = self.scheme.sizes.public_key if self.scheme._fixed_length_keys else None
        return stack([key.public_bytes for key in keys], width)

    def _encaps(self, keys: list[KeyPair], is_fresh: bool, _messages: list[bytes]) -> Call:
        def check(sent: Any) -> None:
            for key, secret, ciphertext in zip(keys, *sent, strict=True):
                check_secrets(bytes(secret), key.private.decapsulate(ciphertext))

        if is_fresh:
            return Call(self.scheme.encapsulate_many, (self._encoded(keys),), check)
        return Call(keys[0].public.encapsulate_many, (len(keys),), check)

    def _decaps(self, keys: list[KeyPair], _is_fresh: bool, _messages: list[bytes]) -> Call:
        secrets, ciphertexts = zip(*(key.public.encapsulate() for key in keys), strict=True)
        return Call(
            keys[0].private.decapsulate_many,
            (stack(ciphertexts, self.scheme.sizes.ciphertext),),
            lambda received: check_secrets(b"".join(secrets), received.tobytes()),
        )

    def _sign(self, keys: list[KeyPair], _is_fresh: bool, messages: list[bytes]) -> Call:
        def check(signatures: Any) -> None:
            for signature, message in zip(signatures, messages, strict=True):
                keys[0].public.verify(signature, message)

        return Call(keys[0].private.sign_many, (stack(messages, len(messages[0])),), check)

    def _verify(self, keys: list[KeyPair], is_fresh: bool, messages: list[bytes]) -> Call:
        sizes, verify = self.scheme.sizes, self.scheme.verify_many
        signed = [key.private.sign(message) for key, message in zip(keys, messages, strict=True)]
        signatures = stack(signed, sizes.signature if sizes.signature_is_fixed else None)
        public = self._encoded(keys) if is_fresh else keys[0].public

        def check(valid: Any) -> None:
            if valid.tolist() != [True] * len(keys):
                raise CheckFailed("a good signature was refused")
            if verify(public, signatures, [message + b"!" for message in messages]).any():
                raise CheckFailed("a signature was accepted for another message")

        return Call(verify, (public, signatures, stack(messages, len(messages[0]))), check)
