"""The only module that touches the compiled kernels.

cffi checks no length and would let C write into a `bytes` object. So every input is measured here,
whatever the caller has done, and every output goes into a buffer made here, or into a
writable array that is measured here too. A seed or randomness of None is drawn in C.
"""

import importlib
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NewType

from pqrig.errors import Error, InvalidInput, InvalidKey, InvalidSignature, Unavailable

if TYPE_CHECKING:
    from pqrig.schemes.rows import Rows

_module = importlib.import_module("pqrig._kernels")
_ffi: Any = _module.ffi
_lib: Any = _module.lib
_new = _ffi.new_allocator(should_clear_after_alloc=False)  # C fills all that is read
_buffer = _ffi.buffer
_NULL = _ffi.NULL
_BYTES = _ffi.typeof("uint8_t[]")
_SIZES = _ffi.typeof("size_t[]")

SECRET_BYTES = 32
RANDOMNESS_BYTES = 32

# Expanded keys in C memory, which is freed (and wiped, if private) with the last reference.
LoadedPublic = NewType("LoadedPublic", object)
LoadedPrivate = NewType("LoadedPrivate", object)

# The codes of native/common/status.h.
_INCONSISTENT_KEY = 2
WRONG_SIGNATURE = 5
_NO_RANDOMNESS = 6
_FAILURES: dict[int, tuple[type[Error], str]] = {
    1: (InvalidKey, "has a coefficient out of range"),
    _INCONSISTENT_KEY: (InvalidKey, "is inconsistent: its parts do not belong together"),
    3: (InvalidKey, "has the wrong header byte"),
    4: (InvalidSignature, "is malformed"),
    WRONG_SIGNATURE: (InvalidSignature, "does not match this key, message and context"),
}


def failure(status: int, name: str, role: str) -> Error:
    """The error for a kernel's status. `role` is "public key", "private key" or "signature"."""
    if status == _NO_RANDOMNESS:
        return Unavailable("the operating system gave no randomness")
    error, cause = _FAILURES[status]
    return (InvalidSignature if role == "signature" else error)(f"the {name} {role} {cause}")


def build() -> dict[str, str]:
    """Which sources were compiled, and how."""
    return {
        "source_hash": _ffi.string(_lib.pqrig_source_hash()).decode(),
        "compiler": _ffi.string(_lib.pqrig_compiler()).decode(),
        "flags": _ffi.string(_lib.pqrig_flags()).decode(),
    }


def fields_below(packed: bytes, bits: int, modulus: int, is_big_endian: bool = False) -> bool:
    """Whether every packed field of 3, 4, 12 or 14 bits is below the modulus."""
    return bool(_lib.pqrig_fields_below(packed, len(packed), bits, modulus, is_big_endian))


def keccak_of(backend: str) -> tuple[int, Callable[[int, int], None]]:
    """A usable backend's ways, and a function that permutes so many states so many times."""
    descriptor = _lib.pqrig_find_kem(b"ML-KEM-512", backend.encode())
    return _lib.pqrig_keccak_ways(descriptor), partial(_lib.pqrig_keccak_repeat, descriptor)


def sliced_keccak_of(backend: str) -> tuple[int, Callable[[int], None]] | None:
    """Likewise for its sliced ways, if it has any, which are always permuted together."""
    descriptor = _lib.pqrig_find_kem(b"ML-KEM-512", backend.encode())
    ways = _lib.pqrig_keccak_sliced_ways(descriptor)
    return (ways, partial(_lib.pqrig_keccak_repeat_sliced, descriptor)) if ways else None


def _misuse() -> Error:
    return InvalidInput("a buffer of the wrong length was about to reach the C kernels")


def _in(array: Any, length: int, kind: object = _BYTES, *, is_output: bool = False) -> Any:
    """A pointer that keeps the array alive, or NULL for None."""
    if array is None:
        return _NULL
    pointer = _ffi.from_buffer(kind, array, is_output)
    if len(pointer) != length:
        raise _misuse()
    return pointer


def _out(array: Any, length: int, kind: object = _BYTES) -> Any:
    return _in(array, length, kind, is_output=True)


def _rows(rows: "Rows", count: int) -> tuple[Any, Any, int]:
    """The fields of a pqrig_rows."""
    if rows.offsets is None:
        width = rows.data.shape[1]
        return _in(rows.data, count * width), _NULL, width
    return _in(rows.data, int(rows.offsets[-1])), _in(rows.offsets, count + 1, _SIZES), 0


class _Kernels:
    """One parameter set on one backend."""

    def __init__(self, kind: str, name: str, descriptor: object) -> None:
        self.name = name
        self._descriptor = descriptor
        sizes = getattr(_lib, f"pqrig_{kind}_sizes")(descriptor)
        self.seed_bytes: int = sizes.seed
        self.public_key_bytes: int = sizes.public_key
        self.private_key_bytes: int = sizes.private_key
        self.output_bytes: int = sizes.output
        self._loaded_public_type = _ffi.typeof(f"uint8_t[{sizes.loaded_public}]")
        self._loaded_private_bytes: int = sizes.loaded_private
        self._private_key_at: int = sizes.seed + sizes.public_key
        self._keys_type = _ffi.typeof(f"uint8_t[{self._private_key_at + sizes.private_key}]")
        self._load_public = getattr(_lib, f"pqrig_{kind}_load_public")

    def _new_private(self) -> LoadedPrivate:
        memory = _lib.pqrig_key_new(self._loaded_private_bytes)
        if not memory:
            raise MemoryError
        loaded: LoadedPrivate = _ffi.gc(memory, _lib.pqrig_key_free)
        return loaded

    def load_public(self, public_key: bytes) -> LoadedPublic:
        if len(public_key) != self.public_key_bytes:
            raise _misuse()
        loaded: LoadedPublic = _new(self._loaded_public_type)
        if status := self._load_public(self._descriptor, loaded, public_key):
            raise failure(status, self.name, "public key")
        return loaded


class KemKernels(_Kernels):
    def __init__(self, name: str, descriptor: object) -> None:
        super().__init__("kem", name, descriptor)
        self._secret_type = _ffi.typeof(f"uint8_t[{SECRET_BYTES}]")
        self._encapsulation_type = _ffi.typeof(f"uint8_t[{SECRET_BYTES + self.output_bytes}]")

    def load_private(self, private_key: bytes) -> LoadedPrivate:
        if len(private_key) != self.private_key_bytes:
            raise _misuse()
        loaded = self._new_private()
        if status := _lib.pqrig_kem_load_private(self._descriptor, loaded, private_key):
            raise failure(status, self.name, "private key")
        return loaded

    def generate(self, seed: bytes | None) -> tuple[LoadedPrivate, bytes, bytes]:
        """The private key: loaded, as its seed, and encoded."""
        if seed is not None and len(seed) != self.seed_bytes:
            raise _misuse()
        loaded, keys = self._new_private(), _new(self._keys_type)
        if status := _lib.pqrig_kem_generate(self._descriptor, keys, loaded, seed or _NULL):
            raise failure(status, self.name, "private key")
        view = _buffer(keys)
        return loaded, view[: self.seed_bytes], view[self._private_key_at :]

    def encapsulate(self, key: LoadedPublic, randomness: bytes | None) -> tuple[bytes, bytes]:
        if randomness is not None and len(randomness) != RANDOMNESS_BYTES:
            raise _misuse()
        out = _new(self._encapsulation_type)
        if status := _lib.pqrig_kem_encapsulate(self._descriptor, out, key, randomness or _NULL):
            raise failure(status, self.name, "public key")
        view = _buffer(out)
        return view[:SECRET_BYTES], view[SECRET_BYTES:]

    def decapsulate(self, key: LoadedPrivate, ciphertext: bytes) -> bytes:
        if len(ciphertext) != self.output_bytes:
            raise _misuse()
        out = _new(self._secret_type)
        if status := _lib.pqrig_kem_decapsulate(self._descriptor, out, key, ciphertext):
            raise failure(status, self.name, "private key")
        secret: bytes = _buffer(out)[:]
        return secret

    def generate_many(self, n: int, threads: int, public: Any, private: Any, seeds: Any) -> None:
        status = _lib.pqrig_kem_generate_many(
            self._descriptor,
            n,
            threads,
            _out(public, n * self.public_key_bytes),
            _out(private, n * self.private_key_bytes),
            _in(seeds, n * self.seed_bytes),
        )
        if status:
            raise failure(status, self.name, "private key")

    def encapsulate_many(
        self,
        n: int,
        threads: int,
        statuses: Any,
        secrets: Any,
        ciphertexts: Any,
        key: LoadedPublic | None,
        public_keys: Any,
        randomness: Any,
    ) -> None:
        """To `key`; or if that is None, to each of `public_keys`, with a status for each."""
        status = _lib.pqrig_kem_encapsulate_many(
            self._descriptor,
            n,
            threads,
            _out(statuses, n),
            _out(secrets, n * SECRET_BYTES),
            _out(ciphertexts, n * self.output_bytes),
            key or _NULL,
            _in(public_keys, n * self.public_key_bytes),
            _in(randomness, n * RANDOMNESS_BYTES),
        )
        if status:
            raise failure(status, self.name, "public key")

    def decapsulate_many(
        self, n: int, threads: int, secrets: Any, key: LoadedPrivate, ciphertexts: Any
    ) -> None:
        status = _lib.pqrig_kem_decapsulate_many(
            self._descriptor,
            n,
            threads,
            _out(secrets, n * SECRET_BYTES),
            key,
            _in(ciphertexts, n * self.output_bytes),
        )
        if status:
            raise failure(status, self.name, "private key")


class SignerKernels(_Kernels):
    def __init__(self, name: str, descriptor: object) -> None:
        super().__init__("signer", name, descriptor)
        self._public_key_type = _ffi.typeof(f"uint8_t[{self.public_key_bytes}]")
        self._signature_type = _ffi.typeof(f"uint8_t[{self.output_bytes}]")
        sizes = _lib.pqrig_pieces_sizes(descriptor)
        self._piece_sizes = sizes.challenge, sizes.response, sizes.responses, sizes.hint

    def load_private(self, private_key: bytes) -> tuple[LoadedPrivate, bytes]:
        """The loaded key, and the encoding of its public key."""
        if len(private_key) != self.private_key_bytes:
            raise _misuse()
        loaded, public_key = self._new_private(), _new(self._public_key_type)
        if status := _lib.pqrig_signer_load_private(
            self._descriptor, loaded, public_key, private_key
        ):
            raise failure(status, self.name, "private key")
        return loaded, _buffer(public_key)[:]

    def load_mismatched(self, private_key: bytes) -> LoadedPrivate:
        """An ML-DSA key whose parts need not belong together: it is expanded before that check."""
        if len(private_key) != self.private_key_bytes or not self._piece_sizes[0]:
            raise _misuse()
        loaded, public_key = self._new_private(), _new(self._public_key_type)
        status = _lib.pqrig_signer_load_private(self._descriptor, loaded, public_key, private_key)
        if status not in (0, _INCONSISTENT_KEY):
            raise failure(status, self.name, "private key")
        return loaded

    def start_piecewise(self, key: LoadedPublic) -> "Piecewise | None":
        """None unless the scheme is ML-DSA."""
        return Piecewise(self._descriptor, key, self._piece_sizes) if self._piece_sizes[0] else None

    def generate(self, seed: bytes | None) -> tuple[bytes, bytes, bytes]:
        """The seed, and the public and private encodings."""
        if seed is not None and len(seed) != self.seed_bytes:
            raise _misuse()
        keys = _new(self._keys_type)
        if status := _lib.pqrig_signer_generate(self._descriptor, keys, seed or _NULL):
            raise failure(status, self.name, "private key")
        view, first, second = _buffer(keys), self.seed_bytes, self._private_key_at
        return view[:first], view[first:second], view[second:]

    def sign(
        self, key: LoadedPrivate, prefix: bytes, body: bytes, randomness: bytes | None
    ) -> bytes:
        if randomness is not None and len(randomness) != RANDOMNESS_BYTES:
            raise _misuse()
        out = _new(self._signature_type)
        length = _lib.pqrig_signer_sign(
            self._descriptor, out, key, prefix, len(prefix), body, len(body), randomness or _NULL
        )
        if length < 0:
            raise failure(-length, self.name, "private key")
        signature: bytes = _buffer(out, length)[:]
        return signature

    def verify(self, key: LoadedPublic, signature: bytes, prefix: bytes, body: bytes) -> bool:
        """Whether the signature is right. A malformed one raises."""
        status: int = _lib.pqrig_signer_verify(
            self._descriptor, key, signature, len(signature), prefix, len(prefix), body, len(body)
        )
        if status and status != WRONG_SIGNATURE:
            raise failure(status, self.name, "signature")
        return not status

    def sign_many(
        self,
        n: int,
        threads: int,
        signatures: Any,
        lengths: Any,
        key: LoadedPrivate,
        prefix: bytes,
        messages: "Rows",
        randomness: Any,
    ) -> None:
        status = _lib.pqrig_signer_sign_many(
            self._descriptor,
            n,
            threads,
            _out(signatures, n * self.output_bytes),
            _out(lengths, n, _SIZES),
            key,
            prefix,
            len(prefix),
            _rows(messages, n),
            _in(randomness, n * RANDOMNESS_BYTES),
        )
        if status:
            raise failure(status, self.name, "private key")

    def verify_many(
        self,
        n: int,
        threads: int,
        statuses: Any,
        loaded: LoadedPublic | list[LoadedPublic | None] | None,
        public_keys: "Rows",
        signatures: "Rows",
        prefix: bytes,
        messages: "Rows",
    ) -> None:
        """`loaded` is one key, or a key for each item. `public_keys` has those that are None."""
        if isinstance(loaded, list):
            if len(loaded) != n:
                raise _misuse()
            one, each = _NULL, [key or _NULL for key in loaded]
        else:
            one, each = loaded or _NULL, _NULL
        _lib.pqrig_signer_verify_many(
            self._descriptor,
            n,
            threads,
            _out(statuses, n),
            one,
            each,
            _rows(public_keys, n),
            _rows(signatures, n),
            prefix,
            len(prefix),
            _rows(messages, n),
        )


class Piecewise:
    """One ML-DSA verification, for one thread. Pieces come in any order; a repeat is ignored."""

    __slots__ = ("_key", "_sizes", "_state")

    def __init__(self, descriptor: object, key: LoadedPublic, sizes: tuple[int, ...]) -> None:
        state = _lib.pqrig_pieces_start(descriptor, key)
        if not state:
            raise MemoryError
        self._state, self._sizes = _ffi.gc(state, _lib.pqrig_key_free), sizes
        self._key = key  # the state points into it

    def message(self, body: bytes) -> None:
        _lib.pqrig_pieces_message(self._state, body, len(body))

    def challenge(self, c_tilde: bytes, hint: bytes) -> None:
        if len(c_tilde) != self._sizes[0] or len(hint) != self._sizes[3]:
            raise _misuse()
        _lib.pqrig_pieces_challenge(self._state, c_tilde, hint)

    def responses(self, first: int, data: bytes) -> None:
        """Whole polynomials of z, from the one at index `first`."""
        count, spare = divmod(len(data), self._sizes[1])
        if spare or not 0 <= first <= self._sizes[2] - count:
            raise _misuse()
        _lib.pqrig_pieces_responses(self._state, first, count, data)

    def finish(self) -> bool:
        """Whether every piece was given, and the signature is right."""
        return not _lib.pqrig_pieces_finish(self._state)


def find_kem(name: str, backend: str) -> KemKernels | None:
    """None unless this build has the scheme on that backend and this CPU can run it."""
    descriptor = _lib.pqrig_find_kem(name.encode(), backend.encode())
    return KemKernels(name, descriptor) if descriptor else None


def find_signer(name: str, backend: str) -> SignerKernels | None:
    descriptor = _lib.pqrig_find_signer(name.encode(), backend.encode())
    return SignerKernels(name, descriptor) if descriptor else None
