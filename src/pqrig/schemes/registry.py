"""Finds a scheme by name and backend. A provider is imported only when it is asked for."""

import functools
import importlib
from collections.abc import Iterable
from typing import cast

from pqrig.errors import Unavailable, UnknownName, Unsupported
from pqrig.schemes import hybrid, names
from pqrig.schemes.catalogue import Algorithm
from pqrig.schemes.kems import Kem
from pqrig.schemes.providers import native
from pqrig.schemes.signatures import SignatureScheme

_PROVIDERS = ("liboqs", "cryptography", "pynacl", "pqclean")  # modules of `providers`
_BACKENDS = ("auto", *native.BACKENDS, *_PROVIDERS)


def kem(name: str, backend: str = "auto") -> Kem:
    """The key-encapsulation mechanism of this name, such as "ML-KEM-768" or "X25519+Saber"."""
    return cast(Kem, _choose(names.find(name, "kem"), _backend_name(backend)))


def signature(name: str, backend: str = "auto") -> SignatureScheme:
    """The signature scheme of this name, such as "ML-DSA-44" or "Ed25519+Falcon-512"."""
    return cast(SignatureScheme, _choose(names.find(name, "signature"), _backend_name(backend)))


def scheme(name: str, backend: str = "auto") -> Kem | SignatureScheme:
    """A KEM or a signature scheme, whichever the name means."""
    return _choose(names.find(name), _backend_name(backend))


def backends(name: str) -> list[str]:
    """The backends that can run this algorithm here: the default, then the rest fastest first."""
    usable = [backend for backend, reason in availability(name).items() if reason is None]
    if usable:
        default = _choose(names.meanings(name)[0], "auto").backend
        usable.sort(key=lambda backend: backend != default)
    return usable


def availability(name: str) -> dict[str, str | None]:
    """Each backend that has this algorithm, with the reason why it cannot run here, or None."""
    algorithm = names.meanings(name)[0]  # both meanings of "RSA-2048" have the same backends
    return {backend: _obstacle(algorithm, backend) for backend in algorithm.backends}


def resolve(patterns: str | Iterable[str]) -> list[str]:
    """The canonical names that these names and globs mean, usable here or not, each once."""
    return [algorithm.name for algorithm in names.select(patterns)]


def _backend_name(backend: str) -> str:
    parts = [part.strip() for part in names.checked_name(backend, "a backend").lower().split("+")]
    for part in parts:
        if part not in _BACKENDS:
            raise UnknownName(f"no backend is called {part!r}; choose from {', '.join(_BACKENDS)}")
    return "+".join(parts)


def _choose(algorithm: Algorithm, backend: str) -> Kem | SignatureScheme:
    if algorithm.halves:
        first, second = map(_choose, algorithm.halves, _backends_of_halves(algorithm, backend))
        return hybrid.combine(first, second)
    if backend == "auto":
        return _default(algorithm)
    if backend not in algorithm.backends:
        raise Unsupported(
            f"the {backend} backend does not have {algorithm.name};"
            f" its backends are {', '.join(algorithm.backends)}"
        )
    try:
        return _open(algorithm, backend)
    except Unavailable as error:
        raise Unavailable(f"{algorithm.name} is unavailable on {backend}: {error}") from None


def _backends_of_halves(algorithm: Algorithm, backend: str) -> list[str]:
    """A pair is taken as it is. One name goes to each half that has it; the other takes "auto"."""
    if backend.count("+") == 1:
        return backend.split("+")
    chosen = [backend if backend in half.backends else "auto" for half in algorithm.halves]
    if backend not in chosen:
        raise Unsupported(f"the {backend} backend has neither half of {algorithm.name}")
    return chosen


def _default(algorithm: Algorithm) -> Kem | SignatureScheme:
    """Our own kernels come first, so that asking for one of our algorithms loads no provider."""
    reasons = []
    for backend in sorted(algorithm.backends, key=lambda name: name not in native.BACKENDS):
        try:
            return _open(algorithm, backend)
        except Unavailable as error:
            reasons.append(str(error))
    raise Unavailable(f"{algorithm.name} is unavailable: {'; '.join(reasons)}")


def _obstacle(algorithm: Algorithm, backend: str) -> str | None:
    for half, name in zip(algorithm.halves or [algorithm], backend.split("+"), strict=True):
        try:
            _open(half, name)
        except Unavailable as error:
            return f"{half.name}: {error}" if algorithm.halves else str(error)
    return None


@functools.cache
def _open(algorithm: Algorithm, backend: str) -> Kem | SignatureScheme:
    if backend in native.BACKENDS:
        return native.open_scheme(algorithm.name, backend)
    try:
        provider = importlib.import_module(f"pqrig.schemes.providers.{backend}")
    except ImportError as error:
        raise Unavailable(f"the {backend} package cannot be imported: {error}") from error
    opened: Kem | SignatureScheme = provider.open_scheme(algorithm)
    return opened
