"""What KEMs and signature schemes share.

Public methods check types and lengths, then call an underscored method of the backend. A backend
therefore sees only `bytes` of the right length, and all backends refuse bad input alike.
"""

import hmac
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sized
from typing import Any, ClassVar, Generic, Literal, NoReturn, Protocol, TypeVar

from pqrig.errors import Error, InvalidInput, InvalidKey, Unsupported, WrongType

# Any object with the buffer protocol works; Python 3.11 has no name for that type.
BytesLike = bytes | bytearray | memoryview
# The items of a batch: a two-dimensional array of uint8, or any sequence of bytes-like objects.
Items = Iterable[Any]
PemForm = Literal["seed", "expanded", "both"]
# FIPS 203 and 204 let a seed be stored for the private key, and some libraries store nothing else.
SEED_FORM_BYTES = {f"ML-KEM-{size}": 64 for size in (512, 768, 1024)}
SEED_FORM_BYTES |= {f"ML-DSA-{size}": 32 for size in (44, 65, 87)}


def as_bytes(data: BytesLike, what: str) -> bytes:
    """An immutable copy, so that no other thread can change what was checked."""
    if type(data) is bytes:
        return data
    try:
        view = memoryview(data)
    except (TypeError, ValueError):
        raise WrongType(f"{what} must be bytes-like, not {type(data).__name__}") from None
    if view.format == "O":  # the buffer of a NumPy object array holds addresses
        raise WrongType(f"{what} must be bytes-like, not an array of objects")
    return view.tobytes()


def check_length(data: Sized, length: int, what: str, error: type[Error]) -> None:
    if len(data) != length:
        raise error(f"{what} has the wrong length: {len(data)} bytes, expected {length}")


def exact_bytes(data: BytesLike, length: int, what: str, error: type[Error]) -> bytes:
    data = as_bytes(data, what)
    check_length(data, length, what, error)
    return data


class Sizes(Protocol):
    @property
    def public_key(self) -> int: ...
    @property
    def private_key(self) -> int: ...
    @property
    def seed(self) -> int | None: ...


class Key(ABC):
    """An immutable key of one scheme on one backend. Threads may share it."""

    __slots__ = ()
    _is_private: ClassVar[bool]

    @property
    @abstractmethod
    def scheme(self) -> "AnyScheme":
        """The KEM or signature scheme that made or loaded this key."""

    @abstractmethod
    def to_bytes(self) -> bytes:
        """The encoding that the scheme's standard defines."""

    def to_pem(self, *, form: PemForm | None = None) -> bytes:
        """SubjectPublicKeyInfo or unencrypted PKCS #8, where a standard defines one.

        `form` says what an ML-KEM or ML-DSA private key holds: by default its seed, if known.
        """
        from pqrig.schemes import pem

        return pem.encode(self, form)

    def _known_seed(self) -> bytes | None:
        """What `from_seed` would take to make this private key again, if that is known."""
        return None

    def _expanded_bytes(self) -> bytes:
        """The same on every backend, even one whose `to_bytes` is a seed."""
        return self.to_bytes()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Key):
            return NotImplemented
        return (
            self._is_private == other._is_private
            and self.scheme.name == other.scheme.name
            and hmac.compare_digest(self._expanded_bytes(), other._expanded_bytes())
        )

    def __hash__(self) -> int:
        return hash((self.scheme.name, None if self._is_private else self.to_bytes()))

    def __copy__(self) -> "Key":
        return self

    def __deepcopy__(self, memo: object) -> "Key":
        return self

    def __reduce__(self) -> NoReturn:
        raise Unsupported("a key cannot be pickled: pass key.to_bytes(), and load it again")

    def __repr__(self) -> str:
        role = "private" if self._is_private else "public"
        return f"<{self.scheme.name} {role} key on {self.scheme.backend}>"


PublicT = TypeVar("PublicT", bound=Key, covariant=True)
PrivateT = TypeVar("PrivateT", bound=Key, covariant=True)
SizesT = TypeVar("SizesT", bound=Sizes, covariant=True)


class Scheme(ABC, Generic[PublicT, PrivateT, SizesT]):
    """One algorithm on one backend: it makes and loads keys."""

    # False where an encoded key's length varies; `sizes` then gives the longest, and the
    # backend's parser does the checking.
    _fixed_length_keys: bool = True

    def __init__(self, name: str, backend: str, sizes: SizesT) -> None:
        self.name = name
        self.backend = backend
        self._sizes = sizes

    @property
    def sizes(self) -> SizesT:
        """The length in bytes of everything that this scheme takes and gives."""
        return self._sizes

    @abstractmethod
    def generate(self) -> PrivateT:
        """A new private key, from the operating system's randomness."""

    def from_seed(self, seed: BytesLike) -> PrivateT:
        """The private key that this seed determines."""
        if self._sizes.seed is None:
            raise Unsupported(f"{self.name} on {self.backend} cannot make a key from a seed")
        return self._from_seed(
            exact_bytes(seed, self._sizes.seed, f"the {self.name} seed", InvalidInput)
        )

    def load_public_key(self, data: BytesLike) -> PublicT:
        """Validate an encoded public key, and prepare it for use."""
        if type(data) is not bytes or len(data) != self._sizes.public_key:
            data = self._key_bytes(data, "public", self._sizes.public_key)
        return self._load_public_key(data)

    def load_private_key(self, data: BytesLike) -> PrivateT:
        """Validate an encoded private key, and prepare it for use.

        An ML-KEM or ML-DSA key may be given as its seed.
        """
        if type(data) is not bytes or len(data) != self._sizes.private_key:
            data = as_bytes(data, f"the {self.name} private key")
            if len(data) != self._sizes.private_key and len(data) == SEED_FORM_BYTES.get(self.name):
                return self._from_seed(data)
            data = self._key_bytes(data, "private", self._sizes.private_key)
        return self._load_private_key(data)

    def _key_bytes(self, data: BytesLike, role: str, length: int) -> bytes:
        what = f"the {self.name} {role} key"
        data = as_bytes(data, what)
        if len(data) == length or (not self._fixed_length_keys and 0 < len(data) < length):
            return data
        expected = length if self._fixed_length_keys else f"at most {length}"
        advice = self._private_key_advice(len(data)) if role == "private" else ""
        raise InvalidKey(
            f"{what} has the wrong length: {len(data)} bytes, expected {expected}{advice}"
        )

    def _private_key_advice(self, wrong_length: int) -> str:
        return "; a seed goes to from_seed" if wrong_length == self._sizes.seed else ""

    def _from_seed(self, seed: bytes) -> PrivateT:
        raise NotImplementedError("a backend that gives sizes.seed overrides this")

    @abstractmethod
    def _load_public_key(self, data: bytes) -> PublicT: ...

    @abstractmethod
    def _load_private_key(self, data: bytes) -> PrivateT: ...

    def __repr__(self) -> str:
        return f"<{self.name} on {self.backend}>"


AnyScheme = Scheme[Key, Key, Sizes]
