"""Our own C kernels. A key is expanded when it is loaded; a generated one, when first needed.

Two threads may both expand a key on first use. They compute the same thing, and one copy is kept.
"""

from functools import cached_property
from typing import TYPE_CHECKING

from pqrig.errors import Unavailable
from pqrig.schemes import binding
from pqrig.schemes.binding import RANDOMNESS_BYTES, LoadedPrivate, LoadedPublic
from pqrig.schemes.kems import Encapsulation, Kem, KemPrivateKey, KemPublicKey, KemSizes
from pqrig.schemes.signatures import (
    MAX_CONTEXT_BYTES,
    SignatureScheme,
    SignatureSizes,
    SigningKey,
    VerifyingKey,
    context_prefix,
)

if TYPE_CHECKING:
    from pqrig.schemes.batches import KemLoop, SignatureLoop

BACKENDS = ("avx512", "avx2", "neon", "portable")  # in order of preference
_NEEDS = {
    "avx512": "an x86-64 CPU with AVX-512, VBMI2 included (Ice Lake, Zen 4 or later)",
    "avx2": "an x86-64 CPU with AVX2 and BMI2",
    "neon": "a 64-bit Arm CPU and operating system",
}
# An ML-KEM or Saber private key ends with its public key, that key's hash, and a secret.
_AFTER_PUBLIC_KEY_BYTES = 64


def open_scheme(name: str, backend: str) -> Kem | SignatureScheme:
    if kem_kernels := binding.find_kem(name, backend):
        return _Kem(kem_kernels, backend)
    if signer_kernels := binding.find_signer(name, backend):
        return _Signer(signer_kernels, backend)
    raise Unavailable(f"the {backend} backend needs {_NEEDS[backend]}")


def start_piecewise(key: VerifyingKey) -> binding.Piecewise | None:
    if not isinstance(key, _VerifyingKey):
        return None
    return key._scheme._kernels.start_piecewise(key._load())


def load_mismatched(scheme: SignatureScheme, data: bytes) -> SigningKey:
    """For leakage tests: an ML-DSA key with another's secrets. Its signatures do not verify."""
    if not isinstance(scheme, _Signer):
        return scheme.load_private_key(data)
    return _SigningKey(scheme, data, scheme._kernels.load_mismatched(data), b"", None)


class _Kem(Kem):
    def __init__(self, kernels: binding.KemKernels, backend: str) -> None:
        sizes = KemSizes(
            public_key=kernels.public_key_bytes,
            private_key=kernels.private_key_bytes,
            ciphertext=kernels.output_bytes,
            secret=binding.SECRET_BYTES,
            seed=kernels.seed_bytes,
            randomness=RANDOMNESS_BYTES,
        )
        super().__init__(kernels.name, backend, sizes)
        self._kernels = kernels

    def generate(self) -> KemPrivateKey:
        return self._from_seed(None)

    def _from_seed(self, seed: bytes | None) -> KemPrivateKey:
        loaded, seed, private = self._kernels.generate(seed)
        return _KemPrivateKey(self, private, loaded, seed)

    def _load_public_key(self, data: bytes) -> KemPublicKey:
        return _KemPublicKey(self, data, self._kernels.load_public(data))

    def _load_private_key(self, data: bytes) -> KemPrivateKey:
        return _KemPrivateKey(self, data, self._kernels.load_private(data), None)

    @cached_property
    def _batches(self) -> "KemLoop":
        from pqrig.schemes.providers.native_batches import KemBatches

        return KemBatches(self)


class _KemPublicKey(KemPublicKey):
    __slots__ = ("_data", "_loaded")
    _kem: _Kem

    def __init__(self, kem: _Kem, data: bytes, loaded: LoadedPublic | None) -> None:
        self._kem, self._data, self._loaded = kem, data, loaded

    def to_bytes(self) -> bytes:
        return self._data

    def _load(self) -> LoadedPublic:
        if self._loaded is None:
            self._loaded = self._kem._kernels.load_public(self._data)
        return self._loaded

    def _encapsulate(self, randomness: bytes | None) -> Encapsulation:
        fields = self._kem._kernels.encapsulate(self._loaded or self._load(), randomness)
        return tuple.__new__(Encapsulation, fields)  # a third of the constructor's time


class _KemPrivateKey(KemPrivateKey):
    __slots__ = ("_data", "_loaded", "_public", "_seed")
    _kem: _Kem

    def __init__(self, kem: _Kem, data: bytes, loaded: LoadedPrivate, seed: bytes | None) -> None:
        self._kem, self._data, self._loaded, self._seed = kem, data, loaded, seed
        self._public: _KemPublicKey | None = None

    @property
    def public_key(self) -> KemPublicKey:
        if self._public is None:
            start = -_AFTER_PUBLIC_KEY_BYTES - self._kem._sizes.public_key
            self._public = _KemPublicKey(
                self._kem, self._data[start:-_AFTER_PUBLIC_KEY_BYTES], None
            )
        return self._public

    def to_bytes(self) -> bytes:
        return self._data

    def _known_seed(self) -> bytes | None:
        return self._seed

    def _load(self) -> LoadedPrivate:
        return self._loaded

    def _decapsulate(self, ciphertext: bytes) -> bytes:
        return self._kem._kernels.decapsulate(self._loaded, ciphertext)


class _Signer(SignatureScheme):
    def __init__(self, kernels: binding.SignerKernels, backend: str) -> None:
        is_falcon = kernels.name.startswith("Falcon")
        sizes = SignatureSizes(
            public_key=kernels.public_key_bytes,
            private_key=kernels.private_key_bytes,
            signature=kernels.output_bytes,
            signature_is_fixed=not is_falcon or "padded" in kernels.name,
            context=0 if is_falcon else MAX_CONTEXT_BYTES,
            seed=kernels.seed_bytes,
            randomness=RANDOMNESS_BYTES,
        )
        super().__init__(kernels.name, backend, sizes)
        self._kernels, self._empty_prefix = kernels, context_prefix(sizes, b"")

    def generate(self) -> SigningKey:
        return self._from_seed(None)

    def _from_seed(self, seed: bytes | None) -> SigningKey:
        seed, public, private = self._kernels.generate(seed)
        return _SigningKey(self, private, None, public, seed)

    def _load_public_key(self, data: bytes) -> VerifyingKey:
        return _VerifyingKey(self, data, self._kernels.load_public(data))

    def _load_private_key(self, data: bytes) -> SigningKey:
        loaded, public = self._kernels.load_private(data)
        return _SigningKey(self, data, loaded, public, None)

    @cached_property
    def _batches(self) -> "SignatureLoop":
        from pqrig.schemes.providers.native_batches import SignatureBatches

        return SignatureBatches(self)


class _VerifyingKey(VerifyingKey):
    __slots__ = ("_data", "_loaded")
    _scheme: _Signer

    def __init__(self, scheme: _Signer, data: bytes, loaded: LoadedPublic | None) -> None:
        self._scheme, self._data, self._loaded = scheme, data, loaded

    def to_bytes(self) -> bytes:
        return self._data

    def _load(self) -> LoadedPublic:
        if self._loaded is None:
            self._loaded = self._scheme._kernels.load_public(self._data)
        return self._loaded

    def _verify(self, signature: bytes, message: bytes, context: bytes) -> bool:
        scheme = self._scheme
        prefix = context_prefix(scheme._sizes, context) if context else scheme._empty_prefix
        return scheme._kernels.verify(self._loaded or self._load(), signature, prefix, message)


class _SigningKey(SigningKey):
    __slots__ = ("_data", "_loaded", "_public", "_seed")
    _scheme: _Signer

    def __init__(
        self,
        scheme: _Signer,
        data: bytes,
        loaded: LoadedPrivate | None,
        public: bytes,
        seed: bytes | None,
    ) -> None:
        self._scheme, self._data, self._loaded, self._seed = scheme, data, loaded, seed
        self._public = _VerifyingKey(scheme, public, None)

    @property
    def public_key(self) -> VerifyingKey:
        return self._public

    def to_bytes(self) -> bytes:
        return self._data

    def _known_seed(self) -> bytes | None:
        return self._seed

    def _load(self) -> LoadedPrivate:
        if self._loaded is None:
            self._loaded = self._scheme._kernels.load_private(self._data)[0]
        return self._loaded

    def _sign(self, message: bytes, context: bytes, randomness: bytes | None) -> bytes:
        scheme = self._scheme
        prefix = context_prefix(scheme._sizes, context) if context else scheme._empty_prefix
        return scheme._kernels.sign(self._loaded or self._load(), prefix, message, randomness)
