"""The interface of a signature scheme, on any backend or board."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pqrig.errors import InvalidInput, InvalidSignature, Unsupported
from pqrig.schemes.base import BytesLike, Items, Key, Scheme, as_bytes, check_length, exact_bytes

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from pqrig.schemes.batches import Mask, SignatureLoop

MAX_CONTEXT_BYTES = 255


@dataclass(frozen=True, kw_only=True)
class SignatureSizes:
    """Lengths in bytes. `seed` and `randomness` are None where a backend cannot be given them.

    `signature` is the longest one unless `signature_is_fixed`. `context` is the longest context:
    255, or 0 for a scheme that has none.
    """

    public_key: int
    private_key: int
    signature: int
    signature_is_fixed: bool = True
    context: int = 0
    seed: int | None = None
    randomness: int | None = None


class _SignatureKey(Key):
    __slots__ = ("_scheme",)
    _scheme: "SignatureScheme"

    @property
    def scheme(self) -> "SignatureScheme":
        return self._scheme


class VerifyingKey(_SignatureKey):
    """The public key of a signature scheme."""

    __slots__ = ()
    _is_private = False

    def verify(self, signature: BytesLike, message: BytesLike, context: BytesLike = b"") -> None:
        """Raise `InvalidSignature` unless this key signed this message in this context."""
        if type(signature) is not bytes or type(message) is not bytes:
            signature = as_bytes(signature, "the signature")
            message = as_bytes(message, "the message")
        if type(context) is not bytes or context:
            context = checked_context(self._scheme, context)
        sizes = self._scheme._sizes
        if len(signature) != sizes.signature:
            what = f"the {self._scheme.name} signature"
            if sizes.signature_is_fixed:
                check_length(signature, sizes.signature, what, InvalidSignature)
            if not 0 < len(signature) < sizes.signature:
                raise InvalidSignature(
                    f"{what} has the wrong length: {len(signature)} bytes,"
                    f" expected at most {sizes.signature}"
                )
        if not self._verify(signature, message, context):
            raise InvalidSignature(
                f"the {self._scheme.name} signature does not match this key, message and context"
            )

    @abstractmethod
    def _verify(self, signature: bytes, message: bytes, context: bytes) -> bool:
        """A backend that knows a more exact cause raises `InvalidSignature` itself."""


class SigningKey(_SignatureKey):
    """The private key of a signature scheme."""

    __slots__ = ()
    _is_private = True

    @property
    @abstractmethod
    def public_key(self) -> VerifyingKey:
        """The key that verifies this one's signatures."""

    def sign(
        self, message: BytesLike, context: BytesLike = b"", *, randomness: BytesLike | None = None
    ) -> bytes:
        """Sign with fresh randomness, or with the given bytes.

        `randomness=bytes(32)` is the deterministic ML-DSA of FIPS 204.
        """
        scheme = self._scheme
        if randomness is not None:
            if scheme.sizes.randomness is None:
                raise Unsupported(f"{scheme.name} on {scheme.backend} takes no randomness")
            what = f"the {scheme.name} randomness"
            randomness = exact_bytes(randomness, scheme.sizes.randomness, what, InvalidInput)
        if type(message) is not bytes:
            message = as_bytes(message, "the message")
        if type(context) is not bytes or context:
            context = checked_context(scheme, context)
        return self._sign(message, context, randomness)

    def sign_many(
        self,
        messages: Items,
        context: BytesLike = b"",
        *,
        randomness: Items | None = None,
        threads: int = 1,
    ) -> "NDArray[Any]":
        """An array of signatures: a row for each, or a `bytes` for each if their length varies."""
        return self._scheme._batches.sign_many(self, messages, context, randomness, threads)

    @abstractmethod
    def _sign(self, message: bytes, context: bytes, randomness: bytes | None) -> bytes: ...


class SignatureScheme(Scheme[VerifyingKey, SigningKey, SignatureSizes]):
    """A signature scheme on one backend. `pqrig.signature` makes one."""

    def verify_many(
        self,
        public_keys: VerifyingKey | BytesLike | Items,
        signatures: Items,
        messages: Items,
        context: BytesLike = b"",
        *,
        threads: int = 1,
    ) -> "Mask":
        """Whether each signature is right, as a boolean array. A bad item gives False.

        `public_keys` is one key for all items or a key for each, as objects or encoded.
        """
        return self._batches.verify_many(public_keys, signatures, messages, context, threads)

    @cached_property
    def _batches(self) -> "SignatureLoop":
        from pqrig.schemes.batches import SignatureLoop

        return SignatureLoop(self)


def checked_context(scheme: SignatureScheme, context: BytesLike) -> bytes:
    context = as_bytes(context, "the context")
    if len(context) > MAX_CONTEXT_BYTES:
        raise InvalidInput(
            f"the context is too long: {len(context)} bytes, at most {MAX_CONTEXT_BYTES}"
        )
    if len(context) > scheme._sizes.context:
        raise Unsupported(f"{scheme.name} on {scheme.backend} takes no context")
    return context


def context_prefix(sizes: SignatureSizes, context: bytes) -> bytes:
    """What our kernels sign ahead of the message (FIPS 204, algorithm 2); nothing for Falcon."""
    return bytes((0, len(context))) + context if sizes.context else b""
