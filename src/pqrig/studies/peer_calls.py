"""Each library's calls, as its own users would write them at their fastest.

Nothing of pqrig's stands between the clock and a peer. A peer with no key objects does the same
work whether its keys are `fresh` or `loaded`, and its wrapper's objects are made beforehand.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module, metadata
from typing import Any

from pqrig.schemes.kems import Kem
from pqrig.schemes.providers.liboqs import loading
from pqrig.schemes.rows import stack
from pqrig.studies.host_case import build_of


@dataclass(frozen=True)
class Item:
    """One key pair, and a ciphertext or a signature that it accepts."""

    seed: bytes
    public: bytes
    private: bytes
    message: bytes  # or the secret in the ciphertext
    output: bytes


@dataclass(frozen=True)
class Task:
    """`function` is called with each row of `columns`. That handles `items` items in all."""

    function: Callable[..., Any]
    columns: Sequence[Sequence[Any]]
    items: int

    def results(self) -> Iterator[Any]:
        return map(self.function, *self.columns)

    def run(self) -> None:
        deque(self.results(), maxlen=0)


def _task(function: Callable[..., Any], *columns: Iterable[Any]) -> Task:
    lists = [list(column) for column in columns]
    return Task(function, lists, len(lists[0]))


def _column(items: Sequence[Item], name: str) -> list[bytes]:
    return [getattr(item, name) for item in items]


def _on_key_objects(
    operation: str,
    items: Sequence[Item],
    is_fresh: bool,
    load: Callable[[bytes], Any],
    encodings: list[bytes],
) -> Task:
    """For pqrig and cryptography, whose keys have the same methods."""
    outputs, messages = _column(items, "output"), _column(items, "message")
    calls: dict[str, tuple[str, Callable[..., Any], list[list[bytes]]]] = {
        "encaps": ("encapsulate", lambda key: load(key).encapsulate(), []),
        "decaps": ("decapsulate", lambda key, c: load(key).decapsulate(c), [outputs]),
        "sign": ("sign", lambda key, m: load(key).sign(m), [messages]),
        "verify": ("verify", lambda key, s, m: load(key).verify(s, m), [outputs, messages]),
    }
    method, from_bytes, arguments = calls[operation]
    if is_fresh:
        return _task(from_bytes, encodings, *arguments)
    key = load(encodings[0])
    return _task(getattr(type(key), method), [key] * len(items), *arguments)


def ours(scheme: Any, operation: str, items: Sequence[Item], is_fresh: bool) -> Task:
    if operation == "keygen":
        return _task(lambda _: scheme.generate().public_key.to_bytes(), items)
    role = "public" if operation in ("encaps", "verify") else "private"
    load = getattr(scheme, f"load_{role}_key")
    return _on_key_objects(operation, items, is_fresh, load, _column(items, role))


def our_batch(scheme: Any, operation: str, items: Sequence[Item], is_fresh: bool) -> Task:
    def array(name: str) -> Any:
        rows = _column(items, name)
        return stack(rows, len(rows[0]) if len(set(map(len, rows))) == 1 else None)

    count, private = len(items), scheme.load_private_key(items[0].private)
    public = array("public") if is_fresh else scheme.load_public_key(items[0].public)
    call: Callable[[], Any]
    if operation == "keygen":
        call = partial(scheme.generate_many, count)
    elif operation == "encaps" and is_fresh:
        call = partial(scheme.encapsulate_many, public)
    elif operation == "encaps":
        call = partial(public.encapsulate_many, count)
    elif operation == "decaps":
        call = partial(private.decapsulate_many, array("output"))
    elif operation == "sign":
        call = partial(private.sign_many, array("message"))
    else:
        call = partial(scheme.verify_many, public, array("output"), array("message"))
    return Task(lambda _: call(), [[None]], count)


def _liboqs(scheme: Any, operation: str, items: Sequence[Item], _is_fresh: bool) -> Task:
    oqs = loading.wrapper()
    kind = oqs.KeyEncapsulation if isinstance(scheme, Kem) else oqs.Signature
    publics, outputs, messages = (_column(items, name) for name in ("public", "output", "message"))
    if operation == "keygen":
        return _task(kind.generate_keypair, [kind(scheme.name)] * len(items))
    if operation == "encaps":
        return _task(kind(scheme.name).encap_secret, publics)
    if operation == "verify":
        return _task(kind(scheme.name).verify, messages, outputs, publics)
    holders = {key: kind(scheme.name, key) for key in set(_column(items, "private"))}
    each = [holders[item.private] for item in items]
    if operation == "decaps":
        return _task(kind.decap_secret, each, outputs)
    return _task(kind.sign, each, messages)


def _cryptography(scheme: Any, operation: str, items: Sequence[Item], is_fresh: bool) -> Task:
    from pqrig.schemes.providers.cryptography.raw import KEY_CLASSES

    public, private = KEY_CLASSES[scheme.name]
    if operation == "keygen":
        return _task(lambda _: private.generate().public_key().public_bytes_raw(), items)
    if operation in ("encaps", "verify"):
        load, encodings = public.from_public_bytes, _column(items, "public")
    else:
        load, encodings = private.from_seed_bytes, _column(items, "seed")
    return _on_key_objects(operation, items, is_fresh, load, encodings)


def _pqclean(scheme: Any, operation: str, items: Sequence[Item], _is_fresh: bool) -> Task:
    """Falcon is all that it shares with our kernels."""
    module = import_module(f"pqcrypto.sign.{scheme.name.lower().replace('-', '_')}")
    if operation == "keygen":
        return _task(lambda _: module.generate_keypair(), items)
    if operation == "sign":
        return _task(module.sign, _column(items, "private"), _column(items, "message"))
    return _task(module.verify, *(_column(items, n) for n in ("public", "message", "output")))


@dataclass(frozen=True)
class Peer:
    name: str  # as pip knows it
    backend: str  # ours on the same library, which knows whether it is installed
    task: Callable[[Any, str, Sequence[Item], bool], Task]

    @property
    def build(self) -> str:
        builds = build_of(self.backend), f"{self.name} {metadata.version(self.name)}"
        return ", ".join(dict.fromkeys(builds))


PEERS = (
    Peer("liboqs-python", "liboqs", _liboqs),
    Peer("cryptography", "cryptography", _cryptography),
    Peer("pqcrypto", "pqclean", _pqclean),
)
