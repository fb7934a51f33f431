"""One operation for a board: its inputs, and what the host's kernels make of them."""

import hashlib
import os
from dataclasses import dataclass

from pqrig.boards import attempts
from pqrig.errors import InvalidSignature
from pqrig.schemes.binding import RANDOMNESS_BYTES
from pqrig.schemes.kems import Kem, KemPrivateKey, KemPublicKey
from pqrig.schemes.signatures import SignatureScheme, SigningKey, VerifyingKey, context_prefix

# Ceilings on an operation's time, in Keccak permutations: at least twice what x86-64 takes.
_OPERATION_PERMUTATIONS = 5000
_BYTES_PER_PERMUTATION = 32
# ML-DSA-87's ceiling for one attempt at a signature. It falls with the square of the key's size.
_ATTEMPT_PERMUTATIONS = {"fast": 500, "small": 1500}
_LARGEST_PRIVATE_KEY_BYTES = 4896


@dataclass(frozen=True, repr=False)
class Job:
    operation: str
    inputs: tuple[bytes, ...]
    output: bytes
    message_bytes: int = 0
    rejection: InvalidSignature | None = None  # why the host finds a signature invalid

    def max_permutations(self, profile: str) -> float:
        """The longest that a working board can take, in the time of its Keccak permutations."""
        allowed: float = _OPERATION_PERMUTATIONS
        if self.operation == "sign":
            private, randomness, prefix, message = self.inputs
            needed = attempts.count(private, randomness, prefix, message, self.output)
            scale = (len(private) / _LARGEST_PRIVATE_KEY_BYTES) ** 2
            attempt = _ATTEMPT_PERMUTATIONS.get(profile, _ATTEMPT_PERMUTATIONS["small"])
            allowed = max(allowed, (needed + 1) * attempt * scale)  # one more for preparing the key
        return allowed + self.message_bytes / _BYTES_PER_PERMUTATION


def keygen(private: KemPrivateKey | SigningKey, seed: bytes) -> Job:
    """`private` is the host's key from this seed. Every key given to this module is the host's."""
    return Job("keygen", (seed,), private.public_key.to_bytes() + private.to_bytes())


def encaps(public: KemPublicKey, randomness: bytes) -> Job:
    output = b"".join(public.encapsulate(randomness=randomness))
    return Job("encaps", (public.to_bytes(), randomness), output)


def decaps(private: KemPrivateKey, ciphertext: bytes) -> Job:
    return Job("decaps", (private.to_bytes(), ciphertext), private.decapsulate(ciphertext))


def sign(private: SigningKey, message: bytes, context: bytes, randomness: bytes) -> Job:
    """A request always holds randomness, though Ed25519 uses none."""
    sizes = private.scheme.sizes
    prefix = context_prefix(sizes, context)
    signature = private.sign(message, context, randomness=randomness[: sizes.randomness])
    return Job("sign", (private.to_bytes(), randomness, prefix, message), signature, len(message))


def verify(public: VerifyingKey, signature: bytes, message: bytes, context: bytes) -> Job:
    rejection = None
    try:
        public.verify(signature, message, context)
    except InvalidSignature as error:
        rejection = error
    prefix = context_prefix(public.scheme.sizes, context)
    inputs = (public.to_bytes(), signature, prefix, message)
    return Job("verify", inputs, b"", len(message), rejection)


def sample(
    host: Kem | SignatureScheme, operation: str, seed: bytes | None, message_bytes: int
) -> Job:
    """A job on a key, message and randomness of its own, which `seed` determines."""
    source = os.urandom(32) if seed is None else seed

    def draw(purpose: bytes, length: int) -> bytes:
        return hashlib.shake_256(purpose + b"\0" + source).digest(length)

    key_seed = draw(b"key", host.sizes.seed or 0)
    randomness = draw(b"randomness", RANDOMNESS_BYTES)
    private = host.from_seed(key_seed)
    if operation == "keygen":
        return keygen(private, key_seed)
    if isinstance(private, KemPrivateKey):
        if operation == "encaps":
            return encaps(private.public_key, randomness)
        return decaps(private, private.public_key.encapsulate(randomness=randomness).ciphertext)
    message = draw(b"message", message_bytes)
    signed = sign(private, message, b"", randomness)
    if operation == "sign":
        return signed
    return verify(private.public_key, signed.output, message, b"")
