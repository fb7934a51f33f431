"""X25519 and Ed25519 on every board, through the serial link.

The host checks every answer of a board against libsodium's, and raises if they differ.
"""

import hashlib
import random
from contextlib import ExitStack, suppress

import pytest
from nacl import bindings, exceptions
from support import curve25519_model as model
from support import emulators
from support.conformance import KemConformance, SignatureConformance
from support.curve25519_model import BASE, ORDER, P

import pqrig
from pqrig.boards import jobs
from pqrig.boards.frames import Kind
from pqrig.boards.info import OPERATIONS
from pqrig.wire import Writer

BAD_POINT = 7

# RFC 7748, section 5.2: scalar, u and result.
MULTIPLICATIONS = [
    (
        "a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4",
        "e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c",
        "c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552",
    ),
    (
        "4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d",
        "e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493",
        "95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957",
    ),
]
# RFC 8032, section 7.1, tests 1 to 3: seed, public key, message and signature.
SIGNATURES = [
    (
        "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60",
        "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a",
        "",
        "e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e06522490155"
        "5fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b",
    ),
    (
        "4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb",
        "3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c",
        "72",
        "92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da"
        "085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00",
    ),
    (
        "c5aa8df43f9f837bedb7442f31dcb7b166d38535076f094b85ce3a2e0b4458f7",
        "fc51cd8e6218a1a38da47ed00230f0580816ed13ba3303ac5deb911548908025",
        "af82",
        "6291d657deec24024827e69c3abe01a30ce548a284743a445e3680d7db5ac3ac"
        "18ff9b538d16f290ae67f760984dc6594a7c15e9716ed28dc027beceea1ec40a",
    ),
]


def slow(*names):
    return [pytest.param(name, marks=pytest.mark.slow) for name in names]


BACKENDS = ["virtual", *slow("rtl accelerated")]
COUNTING = slow("emu:esp32c3", "emu:xtensa", "rtl portable", "rtl accelerated")


class Target:
    """One backend of one board."""

    def __init__(self, board, backend):
        self.board, self.backend = board, backend
        self.kem = board.kem("X25519", backend=backend)
        self.signer = board.signature("Ed25519", backend=backend)

    def run(self, name, job):
        return self.board._measure(self.board.implementation(name, backend=self.backend), job)

    def status(self, name, operation, *inputs):
        """Of a request made by hand, since the host's key objects would refuse it first."""
        entry = self.board.implementation(name, backend=self.backend)
        body = Writer().uint(self.board.info.implementations.index(entry), 1)
        body.uint(OPERATIONS.index(operation), 1)
        for field in inputs:
            body.block(field, 4)
        return self.board._request(Kind.RUN, body.finish(), 5000).body[0]


@pytest.fixture(scope="module")
def target(request):
    name, _, backend = request.param.partition(" ")
    with ExitStack() as stack:
        if name == "rtl":
            board = request.getfixturevalue("rtl_board")
        else:
            board = stack.enter_context(pqrig.open_board(emulators.require(name)))
        yield Target(board, backend or "portable")


def on(targets):
    return pytest.mark.parametrize("target", targets, indirect=True, scope="module")


def little(number):
    return number.to_bytes(32, "little")


@on(BACKENDS)
class TestX25519(KemConformance):
    thread_calls = 2

    @pytest.fixture(scope="class")
    @staticmethod
    def scheme(target):
        return target.kem


@on(BACKENDS)
class TestEd25519(SignatureConformance):
    thread_calls = 2

    @pytest.fixture(scope="class")
    @staticmethod
    def scheme(target):
        return target.signer


@on(["virtual", *COUNTING])
def test_the_vectors_of_rfc_7748(target):
    for scalar, u, result in (map(bytes.fromhex, case) for case in MULTIPLICATIONS):
        assert target.kem.load_private_key(scalar).decapsulate(u) == result
    alice = bytes.fromhex("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a")
    bob = bytes.fromhex("5dab087e624a8a4b79e17f8b83800ee66f3bb1292618b6fd1c2f8b27ff88e0eb")
    secret, ciphertext = target.kem.from_seed(bob).public_key.encapsulate(randomness=alice)
    assert ciphertext.hex() == "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a"
    assert secret.hex() == "4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742"


@on(["virtual"])
def test_the_thousand_iterations_of_rfc_7748(target):
    k = u = little(9)
    for _ in range(1000):
        k, u = target.kem.load_private_key(k).decapsulate(u), k
    assert k.hex() == "684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51"


@on(["virtual", *COUNTING])
def test_the_vectors_of_rfc_8032(target):
    for seed, public, message, signature in (map(bytes.fromhex, case) for case in SIGNATURES):
        private = target.signer.load_private_key(seed)
        assert private.sign(message) == signature
        target.signer.load_public_key(public).verify(signature, message)
    assert target.signer.from_seed(seed).public_key.to_bytes() == public


@on(["virtual"])
def test_openssl_agrees(target):
    kem, signer = pqrig.kem("X25519", "cryptography"), pqrig.signature("Ed25519", "cryptography")
    rng = random.Random(25519)
    for length in range(200):
        seed, u, message = rng.randbytes(32), rng.randbytes(32), rng.randbytes(length)
        assert target.kem.from_seed(seed).decapsulate(u) == kem.from_seed(seed).decapsulate(u)
        private, signature = target.signer.from_seed(seed), signer.from_seed(seed).sign(message)
        assert private.sign(message) == signature
        private.public_key.verify(signature, message)


@on(BACKENDS)
def test_x25519_takes_any_encoding_and_refuses_small_orders(target):
    private = target.kem.from_seed(bytes(range(32)))
    assert len({private.decapsulate(little(u)) for u in (9, P + 9, 2**255 + 9)}) == 1
    on_curve = {(1 + y) * model.inverse(1 - y) % P for _, y in model.SMALL_ORDER}
    for u in map(little, (*on_curve, P - 1, P, P + 1, 2**255 + 1)):
        with pytest.raises(pqrig.InvalidCiphertext, match="small order"):
            private.decapsulate(u)
        assert target.status("X25519", "decaps", private.to_bytes(), u) == BAD_POINT
    assert target.status("X25519", "encaps", little(1), bytes(32)) == BAD_POINT


def crafted(a, r, key_torsion=model.NEUTRAL, r_torsion=model.NEUTRAL, *, holds=True):
    """A key, signature and message whose equation holds with the cofactor, and perhaps without."""
    public = model.encode(model.add(model.multiply(a, BASE), key_torsion))
    commitment = model.encode(model.add(model.multiply(r, BASE), r_torsion))
    for message in map(little, range(200)):
        k = int.from_bytes(hashlib.sha512(commitment + public + message).digest(), "little") % ORDER
        if (model.add(model.multiply(k % 8, key_torsion), r_torsion) == model.NEUTRAL) == holds:
            return public, commitment + little((r + k * a) % ORDER), message
    raise AssertionError("no message fits")


@on(BACKENDS)
def test_ed25519_gives_libsodiums_verdicts_where_verifiers_differ(target):
    """The cases of Chalkias, Garillot and Nikolaenko (2020)."""
    torsion = model.SMALL_ORDER[1]
    public, signature, message = valid = crafted(5, 7)
    s = int.from_bytes(signature[32:], "little")
    accepted = [valid, crafted(5, 7, torsion), crafted(5, 7, torsion, torsion)]
    refused = [
        crafted(5, 7, torsion, holds=False),
        crafted(5, 7, r_torsion=torsion, holds=False),
        crafted(5, 0),
        crafted(5, 0, torsion, torsion),
        *(crafted(0, 7, point) for point in model.SMALL_ORDER),
        *((public, signature[:32] + little(s + n), message) for n in (ORDER, 2**255)),
        *((little(y), signature, message) for y in (2, P + 1, P + 3, 2**255 + 1)),
        (public, little(P + 1) + signature[32:], message),
    ]

    def libsodium_accepts(public, signature, message):
        with suppress(exceptions.BadSignatureError):
            return bindings.crypto_sign_open(signature + message, public) == message
        return False

    for case in accepted + refused:
        status = target.status("Ed25519", "verify", case[0], case[1], b"", case[2])
        assert (status == 0) == libsodium_accepts(*case) == (case in accepted)
    for wrong_length in (signature[:-1], signature + b"\0"):
        assert target.status("Ed25519", "verify", public, wrong_length, b"", message)


@on(COUNTING)
def test_every_secret_takes_the_same_count(target):
    kem, signer, rng = pqrig.kem("X25519"), pqrig.signature("Ed25519"), random.Random(1)
    seeds = [bytes(32), b"\xff" * 32, rng.randbytes(32), rng.randbytes(32)]
    counts = []
    for seed in seeds[:2] if (target.board.name, target.backend) == ("rtl", "portable") else seeds:
        private, u = kem.from_seed(seed), rng.randbytes(32)
        results = [
            target.run("X25519", jobs.keygen(private, seed)),
            target.run("X25519", jobs.decaps(private, u)),
            target.run("Ed25519", jobs.sign(signer.from_seed(seed), u, b"", bytes(32))),
        ]
        counts.append(tuple(r.metrics[target.board.info.counter_unit] for r in results))
    assert len(set(counts)) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "operation", "limit"),
    [
        ("X25519", "keygen", 110_000),
        ("X25519", "decaps", 110_000),
        ("Ed25519", "sign", 200_000),
        ("Ed25519", "verify", 400_000),
    ],
)
def test_accelerated_operations_fit_their_cycles(rtl_board, name, operation, limit):
    result = rtl_board.measure(name, operation, backend="accelerated", seed=b"")
    assert result.metrics["cycles"] <= limit
