"""Batches give the bytes of single calls on the portable code, and a bad item affects no other."""

import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import repeat

import numpy as np
import pytest
from support.schemes import backends_of, open_scheme

import pqrig

SIZES = (0, 1, 7, 8, 9, 257)
OURS = ("avx512", "avx2", "neon", "portable")
KEMS = ("ML-KEM-512", "ML-KEM-768", "ML-KEM-1024", "LightSaber", "Saber", "FireSaber")
SIGNERS = ("ML-DSA-44", "ML-DSA-65", "ML-DSA-87", "Falcon-512", "Falcon-padded-512")


def on_ours(*names):
    cases = [(name, backend) for name in names for backend in backends_of(name) if backend in OURS]
    return pytest.mark.parametrize(("name", "backend"), cases)


def random_rows(count, width, seed=0):
    return np.random.default_rng([seed, width]).integers(0, 256, (count, width), np.uint8)


def listed(rows):
    return [bytes(row) for row in rows]


def messages_of(count):
    """Their lengths cross Keccak's block boundaries."""
    return [bytes([i % 256]) * (i * 23 % 300) for i in range(count)]


@cache
def kem_answers(name):
    kem, count = pqrig.kem(name, "portable"), max(SIZES)
    seeds, randomness = random_rows(count, kem.sizes.seed), random_rows(count, 32, 1)
    keys = [kem.from_seed(seed) for seed in seeds]
    to_each = [
        key.public_key.encapsulate(randomness=r) for key, r in zip(keys, randomness, strict=True)
    ]
    to_first = [keys[0].public_key.encapsulate(randomness=r) for r in randomness]
    received = [(to_first if i % 3 else to_each)[i].ciphertext for i in range(count)]
    return (
        seeds,
        randomness,
        keys,
        to_each,
        to_first,
        received,
        list(map(keys[0].decapsulate, received)),
    )


@cache
def signer_answers(name):
    scheme, count = pqrig.signature(name, "portable"), max(SIZES)
    keys = [scheme.from_seed(seed) for seed in random_rows(3, scheme.sizes.seed)]
    context, randomness = b"road"[: scheme.sizes.context], random_rows(count, 32, 1)
    pairs = zip(messages_of(count), randomness, strict=True)
    return keys, context, randomness, [keys[0].sign(m, context, randomness=r) for m, r in pairs]


def pairs_of(batch):
    return list(zip(*map(listed, batch), strict=True))


@on_ours(*KEMS)
def test_kem_batches_equal_single_calls(name, backend):
    kem = open_scheme(name, backend)
    seeds, randomness, keys, to_each, to_first, received, secrets = kem_answers(name)
    private = kem.from_seed(seeds[0])
    for n, threads in [*((n, 1) for n in SIZES), (9, 2), (257, 3)]:
        public_keys, private_keys = kem.generate_many(n, seeds=seeds[:n], threads=threads)
        assert public_keys.shape == (n, kem.sizes.public_key)
        assert listed(public_keys) == [key.public_key.to_bytes() for key in keys[:n]]
        assert listed(private_keys) == [key.to_bytes() for key in keys[:n]]
        options = {"randomness": randomness[:n], "threads": threads}
        assert pairs_of(kem.encapsulate_many(public_keys, **options)) == to_each[:n]
        assert pairs_of(private.public_key.encapsulate_many(n, **options)) == to_first[:n]
        assert listed(private.decapsulate_many(received[:n], threads=threads)) == secrets[:n]


@on_ours(*SIGNERS)
def test_signature_batches_equal_single_calls(name, backend):
    scheme = open_scheme(name, backend)
    keys, context, randomness, expected = signer_answers(name)
    private = scheme.load_private_key(keys[0].to_bytes())
    is_slow = backend == "portable" or "Falcon" in name  # both are plain loops
    for n, threads in [*((n, 1) for n in SIZES), (9, 2), *[(257, 3)] * (not is_slow)]:
        messages = messages_of(n)
        signatures = private.sign_many(
            messages, context, randomness=randomness[:n], threads=threads
        )
        assert listed(signatures) == expected[:n]
        valid = scheme.verify_many(
            private.public_key, signatures, messages, context, threads=threads
        )
        assert valid.dtype == bool
        assert valid.tolist() == [True] * n
        encoded = [keys[i // 2 % 3].public_key.to_bytes() for i in range(n)]
        valid = scheme.verify_many(encoded, signatures, messages, context, threads=threads)
        assert valid.tolist() == [i // 2 % 3 == 0 for i in range(n)]


def check_bad_signatures(scheme):
    private, other = scheme.generate(), scheme.generate()
    messages = messages_of(20)
    signatures = listed(private.sign_many(messages))
    public = private.public_key
    keys = [public if i % 2 else public.to_bytes() for i in range(20)]
    signatures[0] = b""
    signatures[2] += b"\0"
    signatures[3] = signatures[3][:-1] + bytes([signatures[3][-1] ^ 0x80])
    signatures[7] = b"\xff" * len(signatures[7])
    messages[8] += b"!"
    keys[9], keys[10] = other.public_key, other.public_key.to_bytes()
    keys[12], keys[14], keys[16] = keys[12][:-1], b"", b"\xff" * len(keys[16])
    valid = scheme.verify_many(keys, signatures, messages)
    assert np.flatnonzero(~valid).tolist() == [0, 2, 3, 7, 8, 9, 10, 12, 14, 16]


def check_bad_kem_items(kem, bad_key=b""):
    public_keys, private_keys = kem.generate_many(10)
    keys = listed(public_keys)
    keys[1], keys[8] = bad_key, keys[8][:-1]
    batch = kem.encapsulate_many(keys)
    assert np.flatnonzero(~batch.valid).tolist() == [1, 8]
    assert not batch.ciphertexts[[1, 8]].any()
    assert len({*listed(batch.secrets), bytes(kem.sizes.secret)}) == 11
    for i in np.flatnonzero(batch.valid):
        private = kem.load_private_key(private_keys[i])
        assert private.decapsulate(batch.ciphertexts[i]) == bytes(batch.secrets[i])

    secrets, ciphertexts = private.public_key.encapsulate_many(10)
    received = listed(ciphertexts)
    received[0], received[7], received[9] = b"", bytes(len(received[7])), received[9] + b"\0"
    opened = private.decapsulate_many(received)
    assert np.flatnonzero((opened != secrets).any(axis=1)).tolist() == [0, 7, 9]
    assert len({*listed(opened), bytes(kem.sizes.secret)}) == 11


@on_ours("ML-DSA-44", "ML-DSA-65", "Falcon-512")
def test_a_bad_signature_or_key_affects_no_other(name, backend):
    check_bad_signatures(open_scheme(name, backend))


@on_ours("ML-KEM-512", "LightSaber")
def test_a_bad_key_or_ciphertext_affects_no_other(name, backend):
    kem = open_scheme(name, backend)
    check_bad_kem_items(kem, b"\xff" * 800 if name == "ML-KEM-512" else b"")


@pytest.mark.parametrize(
    ("name", "backend"),
    [
        ("ML-KEM-768", "liboqs"),
        ("ML-KEM-768", "cryptography"),
        ("X25519", "pynacl"),
        ("X25519+ML-KEM-512", "auto"),
        ("ML-DSA-44", "liboqs"),
        ("Falcon-512", "pqclean"),
        ("ECDSA-P256", "cryptography"),
        ("Ed25519+ML-DSA-44", "auto"),
    ],
)
def test_other_backends_loop(name, backend):
    scheme = open_scheme(name, backend)
    if isinstance(scheme, pqrig.Kem):
        check_bad_kem_items(scheme)
        assert scheme.generate_many(0, threads=2).public_keys.shape == (0, scheme.sizes.public_key)
    else:
        check_bad_signatures(scheme)
        assert scheme.verify_many([], [], [], threads=2).shape == (0,)


def test_keys_whose_length_varies_come_as_objects():
    kem = pqrig.kem("RSA-2048-OAEP")
    public_keys, private_keys = kem.generate_many(1)
    secrets, ciphertexts = kem.encapsulate_many(public_keys)
    assert (kem.load_private_key(private_keys[0]).decapsulate_many(ciphertexts) == secrets).all()


def test_boards_loop():
    with pqrig.open_board("virtual") as board:
        check_bad_kem_items(board.kem("ML-KEM-512"), b"\xff" * 800)
        check_bad_signatures(board.signature("ML-DSA-44"))


def test_items_come_in_any_layout():
    scheme = pqrig.signature("ML-DSA-44")
    private = scheme.generate()
    messages = random_rows(18, 40)[::2, ::2]
    signatures = private.sign_many(messages)
    elsewhere = pqrig.signature("ML-DSA-44", "portable").load_public_key(
        private.public_key.to_bytes()
    )
    row = np.frombuffer(elsewhere.to_bytes(), np.uint8)
    for form in (np.asfortranarray, listed, list, iter, lambda rows: tuple(map(bytearray, rows))):
        for keys in (
            row.tobytes(),
            row,
            np.broadcast_to(row, (9, len(row))),
            elsewhere,
            [elsewhere] * 9,
        ):
            assert scheme.verify_many(keys, form(signatures), form(messages)).all()
    assert scheme.verify_many(elsewhere, private.sign_many([b"", b""]), [b"", b""]).all()
    assert not scheme.verify_many(elsewhere, signatures, messages, b"another context").any()


def test_misuse_raises():
    kem, scheme = pqrig.kem("ML-KEM-512"), pqrig.signature("ML-DSA-44")
    private, signer = kem.generate(), scheme.generate()
    for call, error, words in [
        (lambda: kem.generate_many(-1), pqrig.InvalidInput, "n must be from 0"),
        (lambda: kem.generate_many(10**12), pqrig.InvalidInput, "n must be from 0"),
        (lambda: kem.generate_many(2.0), pqrig.WrongType, "whole number"),
        (lambda: kem.generate_many(2, threads=0), pqrig.InvalidInput, "threads must be"),
        (lambda: kem.generate_many(2, seeds=[bytes(64)]), pqrig.InvalidInput, "2 rows of 64"),
        (lambda: kem.generate_many(1, seeds=[bytes(63)]), pqrig.InvalidInput, "1 rows of 64"),
        (lambda: kem.encapsulate_many(random_rows(2, 799)), pqrig.InvalidKey, "799 bytes"),
        (lambda: kem.encapsulate_many([private]), pqrig.WrongType, "expected a public key"),
        (lambda: kem.encapsulate_many([signer.public_key]), pqrig.WrongType, "of ML-KEM-512"),
        (lambda: kem.encapsulate_many(private.public_key), pqrig.WrongType, "a sequence"),
        (lambda: private.decapsulate_many(random_rows(2, 9)), pqrig.InvalidCiphertext, "9 bytes"),
        (lambda: private.decapsulate_many(np.zeros((2, 768))), pqrig.WrongType, "float64"),
        (lambda: signer.sign_many(b"one message"), pqrig.WrongType, "not bytes"),
        (lambda: kem.encapsulate_many(kem.generate_many(2)), pqrig.WrongType, "one row"),
        (lambda: signer.sign_many({b"a", b"b"}), pqrig.WrongType, "not set"),
        (lambda: signer.sign_many(np.array(b"a", object)), pqrig.WrongType, "a sequence"),
        (lambda: signer.sign_many(repeat(b"")), pqrig.InvalidInput, "at most 10,000,000"),
        (lambda: signer.sign_many(np.empty((10**12, 0), np.uint8)), pqrig.InvalidInput, "too many"),
        (lambda: signer.sign_many(["text"]), pqrig.WrongType, "not str"),
        (lambda: signer.sign_many([b""], bytes(256)), pqrig.InvalidInput, "context is too long"),
        (lambda: scheme.verify_many([], [b""], [b""]), pqrig.InvalidInput, "0 public keys for 1"),
        (lambda: scheme.verify_many([b""], [b""], []), pqrig.InvalidInput, "0 messages for 1"),
        (
            lambda: (
                pqrig.kem("ECDH-P256").generate().public_key.encapsulate_many(1, randomness=[b""])
            ),
            pqrig.Unsupported,
            "takes no randomness",
        ),
    ]:
        with pytest.raises(error, match=words):
            call()


def test_results_hide_their_secrets_and_can_be_pickled():
    kem = pqrig.kem("ML-KEM-512")
    keys = kem.generate_many(2)
    batch = kem.encapsulate_many([keys.public_keys[0], b""])
    assert repr(keys) == "KeyPairs(public_keys=<2 rows>, private_keys=<hidden>)"
    assert repr(batch) == "Encapsulations(secrets=<hidden>, ciphertexts=<2 rows, 1 valid>)"
    copy = pickle.loads(pickle.dumps(batch))
    assert (pairs_of(copy), copy.valid.tolist()) == (pairs_of(batch), [True, False])


def fresh_values(_):
    kem = pqrig.kem("ML-KEM-512")
    public = kem.from_seed(bytes(64)).public_key
    signer = pqrig.signature("ML-DSA-44").from_seed(bytes(32))
    return [
        *(public.encapsulate().secret for _ in range(40)),
        *(signer.sign(b"") for _ in range(3)),
        *(kem.generate().to_bytes() for _ in range(3)),
        *listed(public.encapsulate_many(600, threads=2).secrets),
        *listed(kem.generate_many(9).public_keys),
        *listed(signer.sign_many([b""] * 9)),
    ]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_no_randomness_repeats_across_forks_and_threads():
    public, drawn = pqrig.kem("ML-KEM-512").from_seed(bytes(64)).public_key, []
    for _ in range(2):  # at one fork or the other, some drawn bytes are waiting to be used
        drawn.append([public.encapsulate().secret])
        with multiprocessing.get_context("fork").Pool(1) as pool:
            drawn.append(pool.apply(fresh_values, [0]))
    with ThreadPoolExecutor(3) as threads:
        drawn += threads.map(fresh_values, range(3))
    values = [value for some in (*drawn, fresh_values(0)) for value in some]
    assert len(set(values)) == len(values)


def test_single_calls_do_not_import_numpy():
    program = "import pqrig, sys; pqrig.kem('Saber').generate(); assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
