"""The interface of a key-encapsulation mechanism, on any backend or board."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from pqrig.errors import InvalidCiphertext, InvalidInput, Unsupported
from pqrig.schemes.base import BytesLike, Items, Key, Scheme, exact_bytes

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from pqrig.schemes.batches import KemLoop, Mask
    from pqrig.schemes.rows import Bytes


@dataclass(frozen=True, kw_only=True)
class KemSizes:
    """Lengths in bytes. `seed` and `randomness` are None where a backend cannot be given them."""

    public_key: int
    private_key: int
    ciphertext: int
    secret: int
    seed: int | None = None
    randomness: int | None = None


class Encapsulation(NamedTuple):
    """A shared secret, and the ciphertext from which the private key recovers it."""

    secret: bytes
    ciphertext: bytes

    def __repr__(self) -> str:
        return f"Encapsulation(secret=<hidden>, ciphertext=<{len(self.ciphertext)} bytes>)"


class KeyPairs(NamedTuple):
    """Encoded keys, a row for each."""

    public_keys: "NDArray[Any]"
    private_keys: "NDArray[Any]"

    def __repr__(self) -> str:
        return f"KeyPairs(public_keys=<{len(self.public_keys)} rows>, private_keys=<hidden>)"


class Encapsulations(tuple["Bytes", "Bytes"]):
    """The pair (secrets, ciphertexts), with a row for each item.

    Where `valid` is False the public key was bad: the ciphertext is zeros, and the secret random.
    """

    valid: "Mask"

    def __new__(cls, secrets: "Bytes", ciphertexts: "Bytes", valid: "Mask") -> Self:
        pair = super().__new__(cls, (secrets, ciphertexts))
        pair.valid = valid
        return pair

    def __getnewargs__(self) -> tuple[Any, ...]:
        return *self, self.valid

    @property
    def secrets(self) -> "Bytes":
        return self[0]

    @property
    def ciphertexts(self) -> "Bytes":
        return self[1]

    def __repr__(self) -> str:
        rows, valid = len(self.valid), self.valid.sum()
        return f"Encapsulations(secrets=<hidden>, ciphertexts=<{rows} rows, {valid} valid>)"


class _KemKey(Key):
    __slots__ = ("_kem",)
    _kem: "Kem"

    @property
    def scheme(self) -> "Kem":
        return self._kem


class KemPublicKey(_KemKey):
    """An encapsulation key."""

    __slots__ = ()
    _is_private = False

    def encapsulate(self, *, randomness: BytesLike | None = None) -> Encapsulation:
        """A new secret and its ciphertext. `randomness` is for known-answer tests alone."""
        if randomness is None:
            return self._encapsulate(None)
        kem = self._kem
        if kem.sizes.randomness is None:
            raise Unsupported(f"{kem.name} on {kem.backend} draws its own randomness")
        what = f"the {kem.name} randomness"
        return self._encapsulate(exact_bytes(randomness, kem.sizes.randomness, what, InvalidInput))

    def encapsulate_many(
        self, n: int, *, randomness: Items | None = None, threads: int = 1
    ) -> Encapsulations:
        """`n` new secrets and their ciphertexts, as two arrays with a row for each."""
        return self._kem._batches.encapsulate_many(self, n, randomness, threads)

    @abstractmethod
    def _encapsulate(self, randomness: bytes | None) -> Encapsulation: ...


class KemPrivateKey(_KemKey):
    """A decapsulation key."""

    __slots__ = ()
    _is_private = True

    @property
    @abstractmethod
    def public_key(self) -> KemPublicKey:
        """The key that others encapsulate to."""

    def decapsulate(self, ciphertext: BytesLike) -> bytes:
        """The secret in a ciphertext. A wrong ciphertext gives an unrelated one, not an error.

        RSA, round-4 HQC and a bad curve point are the exceptions: they raise `InvalidCiphertext`.
        """
        length = self._kem._sizes.ciphertext
        if type(ciphertext) is not bytes or len(ciphertext) != length:
            what = f"the {self._kem.name} ciphertext"
            ciphertext = exact_bytes(ciphertext, length, what, InvalidCiphertext)
        return self._decapsulate(ciphertext)

    def decapsulate_many(self, ciphertexts: Items, *, threads: int = 1) -> "Bytes":
        """A row with the secret of each ciphertext. Any bad one gives an unrelated secret."""
        return self._kem._batches.decapsulate_many(self, ciphertexts, threads)

    @abstractmethod
    def _decapsulate(self, ciphertext: bytes) -> bytes: ...


class Kem(Scheme[KemPublicKey, KemPrivateKey, KemSizes]):
    """A key-encapsulation mechanism on one backend. `pqrig.kem` makes one."""

    def generate_many(self, n: int, *, seeds: Items | None = None, threads: int = 1) -> KeyPairs:
        """`n` new keys, as two arrays with a row for each encoding."""
        return self._batches.generate_many(n, seeds, threads)

    def encapsulate_many(
        self, public_keys: Items, *, randomness: Items | None = None, threads: int = 1
    ) -> Encapsulations:
        """A new secret and its ciphertext for each key. The result's `valid` marks good keys."""
        return self._batches.encapsulate_each(public_keys, randomness, threads)

    @cached_property
    def _batches(self) -> "KemLoop":
        from pqrig.schemes.batches import KemLoop

        return KemLoop(self)
