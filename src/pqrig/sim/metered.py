"""Schemes that do the real work, and note each operation so that it can be charged."""

from collections.abc import Hashable
from typing import Any

from pqrig.schemes import registry
from pqrig.schemes.base import Key, PrivateT, PublicT, Scheme, SizesT
from pqrig.schemes.kems import Encapsulation, Kem, KemPrivateKey, KemPublicKey, KemSizes
from pqrig.schemes.signatures import SignatureScheme, SignatureSizes, SigningKey, VerifyingKey
from pqrig.sim.costs import FRESH, LOADED, Work


class Ledger:
    """Gives out schemes, and lists the work that they do for the node that is running.

    A key read from bytes is fresh the first time that a node uses it, and loaded from then on; a
    generated private key is loaded at once. Work done while no node runs, such as issuing
    certificates beforehand, is free.
    """

    def __init__(self) -> None:
        self.node: Hashable | None = None
        self.work: list[Work] = []

    def kem(self, name: str) -> Kem:
        return self.watch_kem(registry.kem(name))

    def signature(self, name: str) -> SignatureScheme:
        return self.watch_signature(registry.signature(name))

    def watch_kem(self, real: Kem) -> Kem:
        return _Kem(real, self)

    def watch_signature(self, real: SignatureScheme) -> SignatureScheme:
        return _Signer(real, self)

    def note(self, subject: str, operation: str, keys: str = FRESH) -> None:
        if self.node is not None:
            self.work.append(Work(subject, operation, keys))


class _Metered(Scheme[PublicT, PrivateT, SizesT]):
    _public_type: Any
    _private_type: Any

    def __init__(self, real: Scheme[Any, Any, SizesT], ledger: Ledger) -> None:
        super().__init__(real.name, real.backend, real.sizes)
        self._fixed_length_keys = real._fixed_length_keys
        self._real, self.ledger = real, ledger

    def generate(self) -> PrivateT:
        self.ledger.note(self.name, "keygen")
        return self._private(self._real.generate(), is_generated=True)

    def _from_seed(self, seed: bytes) -> PrivateT:
        self.ledger.note(self.name, "keygen")
        return self._private(self._real.from_seed(seed), is_generated=True)

    def _load_public_key(self, data: bytes) -> PublicT:
        return self._public(self._real.load_public_key(data))

    def _load_private_key(self, data: bytes) -> PrivateT:
        return self._private(self._real.load_private_key(data))

    def _public(self, real: Key) -> PublicT:
        key: PublicT = self._public_type(self, real)
        return key

    def _private(self, real: Key, *, is_generated: bool = False) -> PrivateT:
        key: PrivateT = self._private_type(self, real, is_generated)
        return key


class _MeteredKey:
    """It goes ahead of the public class among a key's bases."""

    def __init__(self, scheme: Any, real: Any, is_generated: bool = False) -> None:
        self._kem = self._scheme = scheme
        self._real, self._is_generated = real, is_generated
        self._users: set[Hashable] = set()

    def to_bytes(self) -> bytes:
        return bytes(self._real.to_bytes())

    def _used_for(self, operation: str) -> Any:
        """The real key."""
        ledger = self._scheme.ledger
        is_loaded = self._is_generated or ledger.node in self._users
        ledger.note(self._scheme.name, operation, LOADED if is_loaded else FRESH)
        self._users.add(ledger.node)
        return self._real


class _KemPublicKey(_MeteredKey, KemPublicKey):
    def _encapsulate(self, randomness: bytes | None) -> Encapsulation:
        real: KemPublicKey = self._used_for("encaps")
        return real.encapsulate(randomness=randomness)


class _KemPrivateKey(_MeteredKey, KemPrivateKey):
    @property
    def public_key(self) -> KemPublicKey:
        return _KemPublicKey(self._kem, self._real.public_key)

    def _decapsulate(self, ciphertext: bytes) -> bytes:
        real: KemPrivateKey = self._used_for("decaps")
        return real.decapsulate(ciphertext)


class _VerifyingKey(_MeteredKey, VerifyingKey):
    def _verify(self, signature: bytes, message: bytes, context: bytes) -> bool:
        self._used_for("verify").verify(signature, message, context)
        return True


class _SigningKey(_MeteredKey, SigningKey):
    @property
    def public_key(self) -> VerifyingKey:
        return _VerifyingKey(self._scheme, self._real.public_key)

    def _sign(self, message: bytes, context: bytes, randomness: bytes | None) -> bytes:
        real: SigningKey = self._used_for("sign")
        return real.sign(message, context, randomness=randomness)


class _Kem(_Metered[KemPublicKey, KemPrivateKey, KemSizes], Kem):
    _public_type, _private_type = _KemPublicKey, _KemPrivateKey


class _Signer(_Metered[VerifyingKey, SigningKey, SignatureSizes], SignatureScheme):
    _public_type, _private_type = _VerifyingKey, _SigningKey
