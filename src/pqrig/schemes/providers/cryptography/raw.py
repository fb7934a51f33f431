"""The schemes whose keys cryptography reads and writes as raw bytes. Private keys are seeds."""

from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ed25519, mldsa, mlkem, x25519

from pqrig.errors import InvalidCiphertext, InvalidKey
from pqrig.schemes.catalogue import Algorithm
from pqrig.schemes.providers import checks
from pqrig.schemes.providers.adapter import KemOperations, KeyOperations, SignatureOperations

KEY_CLASSES: dict[str, tuple[Any, Any]] = {
    "ML-KEM-768": (mlkem.MLKEM768PublicKey, mlkem.MLKEM768PrivateKey),
    "ML-KEM-1024": (mlkem.MLKEM1024PublicKey, mlkem.MLKEM1024PrivateKey),
    "ML-DSA-44": (mldsa.MLDSA44PublicKey, mldsa.MLDSA44PrivateKey),
    "ML-DSA-65": (mldsa.MLDSA65PublicKey, mldsa.MLDSA65PrivateKey),
    "ML-DSA-87": (mldsa.MLDSA87PublicKey, mldsa.MLDSA87PrivateKey),
    "X25519": (x25519.X25519PublicKey, x25519.X25519PrivateKey),
    "Ed25519": (ed25519.Ed25519PublicKey, ed25519.Ed25519PrivateKey),
}


class RawKeys(KeyOperations):
    seed_bytes = 32
    private_key_is_seed = True

    def __init__(self, algorithm: Algorithm) -> None:
        super().__init__(algorithm)
        self._public_class, self._private_class = KEY_CLASSES[algorithm.name]

    def generate(self) -> Any:
        return self._private_class.generate()

    def load_public(self, data: bytes) -> Any:
        return self._public_class.from_public_bytes(data)

    def load_private(self, data: bytes) -> Any:
        if self.algorithm.level is None:
            return self._private_class.from_private_bytes(data)
        return self._private_class.from_seed_bytes(data)

    def public_bytes(self, public: Any) -> bytes:
        data: bytes = public.public_bytes_raw()
        return data

    def private_bytes(self, private: Any) -> bytes:
        data: bytes = private.private_bytes_raw()
        return data

    def public_of(self, private: Any) -> Any:
        return private.public_key()


class MlKem(RawKeys, KemOperations):
    seed_bytes = 64

    def load_public(self, data: bytes) -> Any:
        try:
            return self._public_class.from_public_bytes(data)
        except ValueError:  # the modulus check is all that a key of the right length can fail
            raise InvalidKey(f"the {self.name} public key has a coefficient out of range") from None

    def encapsulate(
        self, public: mlkem.MLKEM768PublicKey, randomness: bytes | None
    ) -> tuple[bytes, bytes]:
        return public.encapsulate()

    def decapsulate(self, private: mlkem.MLKEM768PrivateKey, ciphertext: bytes) -> bytes:
        return private.decapsulate(ciphertext)


class MlDsa(RawKeys, SignatureOperations):
    def sign(self, private: mldsa.MLDSA44PrivateKey, message: bytes, context: bytes) -> bytes:
        return private.sign(message, context or None)

    def verify(
        self, public: mldsa.MLDSA44PublicKey, signature: bytes, message: bytes, context: bytes
    ) -> bool:
        try:
            public.verify(signature, message, context or None)
        except InvalidSignature:
            return False
        return True


class X25519(RawKeys, KemOperations):
    randomness_bytes = 32

    def encapsulate(
        self, public: x25519.X25519PublicKey, randomness: bytes | None
    ) -> tuple[bytes, bytes]:
        ephemeral = self.load_private(randomness) if randomness else self.generate()
        try:
            return ephemeral.exchange(public), ephemeral.public_key().public_bytes_raw()
        except ValueError:
            raise checks.small_order(InvalidKey, "public key") from None

    def decapsulate(self, private: x25519.X25519PrivateKey, ciphertext: bytes) -> bytes:
        try:
            return private.exchange(self.load_public(ciphertext))
        except ValueError:
            raise checks.small_order(InvalidCiphertext, "ciphertext") from None


class Ed25519(RawKeys, SignatureOperations):
    randomness_bytes = 0

    def load_public(self, data: bytes) -> Any:
        checks.check_ed25519_public_key(data)
        return super().load_public(data)

    def sign(self, private: ed25519.Ed25519PrivateKey, message: bytes, context: bytes) -> bytes:
        return private.sign(message)

    def verify(
        self, public: ed25519.Ed25519PublicKey, signature: bytes, message: bytes, context: bytes
    ) -> bool:
        try:
            public.verify(signature, message)
        except InvalidSignature:
            return False
        return True
