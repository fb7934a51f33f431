"""Two classes of inputs that differ in a secret, and in nothing else that may affect the time."""

import functools
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from pqrig.boards import attempts
from pqrig.errors import InvalidInput, Unsupported
from pqrig.schemes import names
from pqrig.schemes.binding import RANDOMNESS_BYTES
from pqrig.schemes.kems import Kem
from pqrig.schemes.providers import native
from pqrig.schemes.signatures import SignatureScheme, context_prefix

KEY, MESSAGE, REJECTION, NOTHING = VARIED = ("key", "message", "rejection", "nothing")

_MESSAGE = bytes(32)
# The second class is drawn from this many inputs. Fewer could hide a leak, but not invent one.
_VARIANTS, _SLOW_VARIANTS = 1024, 64
_CURVES = ("X25519", "ECDH-P256", "Ed25519", "ECDSA-P256")
_SABER = ("LightSaber", "Saber", "FireSaber")
_LATTICE_KEMS = ("ML-KEM-512", "ML-KEM-768", "ML-KEM-1024", *_SABER)
_REFUSING = ("RSA", "ECDH", "HQC-128", "HQC-192", "HQC-256")
_SEED_BYTES = 32
# FIPS 204: the bytes of s1 and s2 in a private key, and of c~ and the hint in a signature.
_MLDSA = {"ML-DSA-44": (768, 32, 84), "ML-DSA-65": (1408, 48, 61), "ML-DSA-87": (1440, 64, 83)}
_MLDSA_SECRETS_AT = 128


@dataclass(frozen=True, repr=False)
class Inputs:
    key: bytes  # encoded; for keygen, the seed
    data: bytes = b""  # a ciphertext or a message
    randomness: bytes | None = None


# The inputs of a run, from whether its class is the fixed one and from any random number.
Classes = Callable[[bool, int], Inputs]
_Variant = Callable[[int], Inputs]
_Draw = Callable[..., bytes]


def choose(
    scheme: Kem | SignatureScheme, operation: str | None, vary: str | None
) -> tuple[str, str]:
    """The operation and what varies, with their defaults; or the reason why there is no test."""
    offered = (
        ("decaps", "encaps", "keygen") if isinstance(scheme, Kem) else ("sign", "keygen", "verify")
    )
    operation = offered[0] if operation is None else str(operation).strip().lower()
    if operation not in offered:
        raise InvalidInput(f"{scheme.name} has no {operation!r}: give {offered[0]}")
    if operation == "verify":
        raise Unsupported("verification has no secret to leak: give sign")
    possible = _possible(scheme, operation)
    what = f"{scheme.name} {operation} on {scheme.backend}"
    if not possible:
        raise Unsupported(
            f"{what} cannot be given inputs that differ in secrets alone, so a difference would"
            " prove nothing"
        )
    vary = possible[0] if vary is None else checked_vary(vary)
    if vary not in (*possible, NOTHING):
        raise Unsupported(f"{what} cannot vary the {vary} alone: give {' or '.join(possible)}")
    if vary == REJECTION and any(part in scheme.name for part in _REFUSING):
        raise Unsupported(
            f"{scheme.name} refuses a damaged ciphertext openly, so that is no secret"
        )
    return operation, vary


def checked_vary(vary: str) -> str:
    if (word := str(vary).strip().lower()) not in VARIED:
        raise InvalidInput(f"what varies is one of {', '.join(VARIED)}, not {vary!r}")
    return word


def describe(vary: str) -> str:
    return {
        KEY: "a fixed secret key against random ones",
        MESSAGE: "a fixed encapsulated secret against random ones",
        REJECTION: "valid ciphertexts against damaged ones",
        NOTHING: "identical classes",
    }[vary]


def make(scheme: Kem | SignatureScheme, operation: str, vary: str, seed: int) -> Classes:
    def draw(length: int, *purpose: object) -> bytes:
        return hashlib.shake_256(repr((seed, *purpose)).encode()).digest(length)

    if operation == "keygen":
        variant = _seeds(scheme, draw)
    elif isinstance(scheme, SignatureScheme):
        variant = _signing_keys(scheme, draw)
    elif has_many_keys(scheme, operation, vary):
        variant = _decapsulation_keys(scheme, draw)
    else:
        variant = _encapsulations(scheme, operation, draw)
    variant = functools.cache(variant)
    is_quick = scheme.name in (*_LATTICE_KEMS, *_MLDSA, *_CURVES)
    variants = _VARIANTS if is_quick else _SLOW_VARIANTS
    damaged = functools.cache(lambda index: _damaged(variant(index), draw(4, "bit", index)))

    def inputs(is_fixed: bool, number: int) -> Inputs:
        index = 1 + number % variants
        if vary == REJECTION:
            return variant(index) if is_fixed else damaged(index)
        return variant(0 if is_fixed and vary != NOTHING else index)

    return inputs


def has_many_keys(scheme: Kem | SignatureScheme, operation: str, vary: str) -> bool:
    """Identical classes are both the random class of the default test."""
    return (_possible(scheme, operation)[0] if vary == NOTHING else vary) == KEY


def load(scheme: Kem | SignatureScheme, operation: str, key: bytes) -> Any:
    if operation == "encaps":
        return scheme.load_public_key(key)
    if isinstance(scheme, SignatureScheme) and scheme.name in _MLDSA:
        return native.load_mismatched(scheme, key)
    return scheme.load_private_key(key)


def _possible(scheme: Kem | SignatureScheme, operation: str) -> list[str]:
    name, sizes = scheme.name, scheme.sizes
    if operation == "keygen":  # the others derive a public matrix, or search, from the one seed
        return [KEY] * bool(sizes.seed and name in (*_CURVES, *_SABER))
    if operation == "encaps":
        return [MESSAGE] * bool(sizes.randomness)
    algorithm = names.find(name)
    is_whole = not algorithm.halves and sizes.private_key == algorithm.sizes.private_key
    if operation == "sign":
        return [KEY] * (is_whole and not name.startswith("RSA"))
    if name in _CURVES:
        return [KEY, MESSAGE]
    return [*[KEY] * (is_whole and name in _LATTICE_KEMS), MESSAGE, REJECTION]


def _key(scheme: Kem | SignatureScheme, draw: _Draw, *purpose: object) -> Any:
    if scheme.sizes.seed is None:
        return scheme.generate()
    return scheme.from_seed(draw(scheme.sizes.seed, "key", *purpose))


def _ciphertext(public: Any, draw: _Draw, index: int) -> bytes:
    length = public.scheme.sizes.randomness
    return bytes(public.encapsulate(randomness=length and draw(length, "coins", index)).ciphertext)


def _seeds(scheme: Kem | SignatureScheme, draw: _Draw) -> _Variant:
    """Saber's seed begins with that of its public matrix, which stays."""
    matrix = draw(_SEED_BYTES * (scheme.name in _SABER), "matrix")
    length = (scheme.sizes.seed or 0) - len(matrix)
    return lambda index: Inputs(matrix + draw(length, "key", index))


def _encapsulations(kem: Kem, operation: str, draw: _Draw) -> _Variant:
    private = _key(kem, draw, 0)
    public, encoded = private.public_key, private.to_bytes()
    if operation == "decaps":
        return lambda index: Inputs(encoded, _ciphertext(public, draw, index))
    length = kem.sizes.randomness
    return lambda index: Inputs(public.to_bytes(), randomness=draw(length, "coins", index))


def _damaged(valid: Inputs, chance: bytes) -> Inputs:
    bit = int.from_bytes(chance) % (8 * len(valid.data))
    return replace(valid, data=(int.from_bytes(valid.data) ^ 1 << bit).to_bytes(len(valid.data)))


def _decapsulation_keys(kem: Kem, draw: _Draw) -> _Variant:
    """An ML-KEM or Saber key is s || public key || its hash || z, and only s and z change."""
    private = _key(kem, draw, 0)
    fixed, ciphertext = private.to_bytes(), _ciphertext(private.public_key, draw, 0)
    public = slice(-2 * _SEED_BYTES - kem.sizes.public_key, -_SEED_BYTES)

    def variant(index: int) -> Inputs:
        key = bytearray(_key(kem, draw, index).to_bytes() if index else fixed)
        if kem.name in _LATTICE_KEMS:
            key[public] = fixed[public]
        return Inputs(bytes(key), ciphertext)

    return variant


def _signing_keys(scheme: SignatureScheme, draw: _Draw) -> _Variant:
    """With new randomness in each run, what is public varies alike in both classes."""
    if scheme.name not in _MLDSA:
        return lambda index: Inputs(_key(scheme, draw, index).to_bytes(), _MESSAGE)
    fixed = _key(scheme, draw, 0).to_bytes()
    secrets = slice(_MLDSA_SECRETS_AT, _MLDSA_SECRETS_AT + _MLDSA[scheme.name][0])

    def grafted(*purpose: object) -> bytes:
        key = bytearray(fixed)
        key[secrets] = _key(scheme, draw, *purpose).to_bytes()[secrets]
        return bytes(key)

    if scheme.sizes.randomness is None:
        return lambda index: Inputs(grafted(index), _MESSAGE)
    return _on_one_path(scheme, fixed, grafted, draw)


def _on_one_path(scheme: SignatureScheme, fixed: bytes, grafted: _Draw, draw: _Draw) -> _Variant:
    """ML-DSA's mask and challenge do not depend on s1 and s2. So most keys that differ only there
    succeed at the same first attempt, with the same hint, and those are the ones that we keep."""
    _, challenge_bytes, hint_bytes = _MLDSA[scheme.name]
    prefix = context_prefix(scheme.sizes, b"")

    def path(key: bytes, coins: bytes) -> tuple[int, bytes, bytes]:
        signature = load(scheme, "sign", key).sign(_MESSAGE, randomness=coins)
        tries = attempts.count(key, coins, prefix, _MESSAGE, signature)
        return tries, signature[:challenge_bytes], signature[-hint_bytes:]

    candidates = (draw(RANDOMNESS_BYTES, "coins", number) for number in count())
    coins = next(each for each in candidates if path(fixed, each)[0] == 1)
    wanted = path(fixed, coins)

    def variant(index: int) -> Inputs:
        keys = (grafted(index, number) for number in count()) if index else iter([fixed])
        return Inputs(next(key for key in keys if path(key, coins) == wanted), _MESSAGE, coins)

    return variant
