"""The calls that a benchmark times, with new inputs for each and a check of each result."""

import functools
import itertools
import random
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pqrig.errors import CheckFailed, InvalidSignature
from pqrig.schemes.kems import Kem
from pqrig.schemes.signatures import SignatureScheme

KEM_OPERATIONS = ("keygen", "encaps", "decaps")
SIGNATURE_OPERATIONS = ("keygen", "sign", "verify")

_POOL_KEYS = 32
_POOL_BUDGET_S = 0.5


@dataclass(frozen=True)
class Call:
    """`function(*arguments)` is timed. `check` raises if its result is wrong."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    check: Callable[[Any], None]


class KeyPair:
    """Both keys as bytes, and as objects loaded from those bytes."""

    def __init__(self, scheme: Kem | SignatureScheme, public: bytes, private: bytes) -> None:
        self.public_bytes, self.private_bytes = public, private
        self.public: Any = scheme.load_public_key(public)
        self.private: Any = scheme.load_private_key(private)


class Workload:
    """Makes the calls of one scheme. Its cases share a pool of keys, as some take long to make."""

    def __init__(self, scheme: Kem | SignatureScheme, batch: int = 0) -> None:
        self.scheme: Any = scheme
        self._pool_keys = max(_POOL_KEYS, batch)

    @functools.cached_property
    def pool(self) -> list[KeyPair]:
        deadline_s = time.perf_counter() + _POOL_BUDGET_S
        pool: list[KeyPair] = []
        while len(pool) < 2 or (len(pool) < self._pool_keys and time.perf_counter() < deadline_s):
            pool.append(KeyPair(self.scheme, *self._generate()))
        return pool

    def calls(
        self, operation: str, *, is_fresh: bool, message_bytes: int, rng: random.Random
    ) -> Callable[[], Call]:
        """A source of calls for one block.

        Loaded calls share one key, as a server's do. Fresh ones take the keys in turn: with one
        key, the CPU would learn the branches of its rejection sampling.
        """
        if operation == "keygen":
            return lambda: Call(self._generate, (), self.check_keys)
        makers: Mapping[str, Callable[[KeyPair, bool, bytes], Call]] = {
            "encaps": self._encaps,
            "decaps": self._decaps,
            "sign": self._sign,
            "verify": self._verify,
        }
        keys = itertools.cycle(rng.sample(self.pool, len(self.pool) if is_fresh else 1))
        return lambda: makers[operation](next(keys), is_fresh, rng.randbytes(message_bytes))

    def _generate(self) -> tuple[bytes, bytes]:
        """Both encodings are asked for, since a library may put off work until they are."""
        private = self.scheme.generate()
        return private.public_key.to_bytes(), private.to_bytes()

    def check_keys(self, encodings: tuple[bytes, bytes]) -> None:
        keys = KeyPair(self.scheme, *encodings)
        call = (self._encaps if isinstance(self.scheme, Kem) else self._sign)(keys, False, b"check")
        call.check(call.function(*call.arguments))

    def _encaps(self, keys: KeyPair, is_fresh: bool, _message: bytes) -> Call:
        load, data = self.scheme.load_public_key, keys.public_bytes
        return Call(
            (lambda: load(data).encapsulate()) if is_fresh else keys.public.encapsulate,
            (),
            lambda sent: check_secrets(sent.secret, keys.private.decapsulate(sent.ciphertext)),
        )

    def _decaps(self, keys: KeyPair, is_fresh: bool, _message: bytes) -> Call:
        load, data = self.scheme.load_private_key, keys.private_bytes
        secret, ciphertext = keys.public.encapsulate()
        return Call(
            (lambda sent: load(data).decapsulate(sent)) if is_fresh else keys.private.decapsulate,
            (ciphertext,),
            lambda received: check_secrets(secret, received),
        )

    def _sign(self, keys: KeyPair, is_fresh: bool, message: bytes) -> Call:
        load, data = self.scheme.load_private_key, keys.private_bytes
        return Call(
            (lambda text: load(data).sign(text)) if is_fresh else keys.private.sign,
            (message,),
            lambda signature: keys.public.verify(signature, message),
        )

    def _verify(self, keys: KeyPair, is_fresh: bool, message: bytes) -> Call:
        load, data = self.scheme.load_public_key, keys.public_bytes
        signature = keys.private.sign(message)
        return Call(
            (lambda sig, text: load(data).verify(sig, text)) if is_fresh else keys.public.verify,
            (signature, message),
            lambda _: _check_refusal(keys, signature, message + b"!"),
        )


def check_secrets(sent: bytes, received: bytes) -> None:
    if sent != received:
        raise CheckFailed("the two shared secrets differ")


def _check_refusal(keys: KeyPair, signature: bytes, other_message: bytes) -> None:
    """Accepting a good signature proves nothing of a verifier that accepts them all."""
    try:
        keys.public.verify(signature, other_message)
    except InvalidSignature:
        return
    raise CheckFailed("a signature was accepted for another message")
