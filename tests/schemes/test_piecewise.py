import gc
import itertools
import random
from functools import partial

import pytest

import pqrig
from pqrig.schemes import piecewise
from pqrig.schemes.providers.native import BACKENDS

MESSAGE = b"a safety message"


@pytest.fixture(
    scope="module",
    params=[
        (name, backend)
        for name in ("ML-DSA-44", "ML-DSA-65", "ML-DSA-87")
        for backend in pqrig.backends(name)
        if backend in BACKENDS
    ],
    ids="-".join,
)
def signed(request):
    name, backend = request.param
    private = pqrig.signature(name, backend=backend).from_seed(bytes(32))
    return private.public_key, private.sign(MESSAGE, randomness=bytes(32))


def steps(key, signature, message=MESSAGE):
    """The message, the challenge, and the responses in pairs, as frames carry them."""
    challenge_bytes, size, count, hint_bytes = piecewise.layout(key.scheme.name)
    assert challenge_bytes + count * size + hint_bytes == len(signature)
    z = signature[challenge_bytes:-hint_bytes]
    calls = piecewise.Piecewise
    return [
        partial(calls.message, body=message),
        partial(calls.challenge, c_tilde=signature[:challenge_bytes], hint=signature[-hint_bytes:]),
        *(
            partial(calls.responses, first=first, data=z[first * size : (first + 2) * size])
            for first in range(0, count, 2)
        ),
    ]


def verdict(key, order):
    state = piecewise.start(key)
    for step in order:
        step(state)
    return state.finish()


def flipped(data, at, bit=1):
    return data[:at] + bytes([data[at] ^ bit]) + data[at + 1 :]


def test_every_order_gives_the_one_shot_verdict(signed):
    key, signature = signed
    assert all(verdict(key, order) for order in itertools.permutations(steps(key, signature)))
    bad = steps(key, flipped(signature, 100))
    assert not any(verdict(key, order) for order in itertools.permutations(bad))


def test_a_change_anywhere_fails_both_ways(signed):
    key, signature = signed
    draw = random.Random(1)
    for at in [*range(0, len(signature), 29), *range(len(signature) - 84, len(signature))]:
        bad = flipped(signature, at, 1 << draw.randrange(8))
        with pytest.raises(pqrig.InvalidSignature):
            key.verify(bad, MESSAGE)
        order = steps(key, bad)
        draw.shuffle(order)
        assert not verdict(key, order)
    assert not verdict(key, steps(key, signature, MESSAGE + b"."))


def test_the_first_of_two_rival_pieces_counts(signed):
    key, signature = signed
    good, junk = steps(key, signature), steps(key, bytes(len(signature)), b"")
    assert verdict(key, good + junk + good)
    for rival in junk:
        assert not verdict(key, [rival, *good])


def test_a_missing_piece_fails_until_it_comes(signed):
    key, signature = signed
    good = steps(key, signature)
    for late in good:
        state = piecewise.start(key)
        for step in good:
            if step is not late:
                step(state)
        assert not state.finish()
        late(state)
        assert state.finish()


def test_the_state_keeps_its_key(signed):
    key, signature = signed
    state = piecewise.start(key.scheme.load_public_key(key.to_bytes()))
    gc.collect()
    others = [key.scheme.load_public_key(flipped(key.to_bytes(), 0)) for _ in range(4)]
    for step in steps(key, signature):
        step(state)
    assert state.finish()
    assert not verdict(others[0], steps(key, signature))


def test_wrong_lengths_never_reach_c(signed):
    key, _ = signed
    challenge_bytes, size, count, hint_bytes = piecewise.layout(key.scheme.name)
    state = piecewise.start(key)
    for first, length in [(0, size - 1), (-1, size), (count, size), (count - 1, 2 * size)]:
        with pytest.raises(pqrig.InvalidInput):
            state.responses(first, bytes(length))
    for lengths in [(challenge_bytes - 1, hint_bytes), (challenge_bytes, hint_bytes - 1)]:
        with pytest.raises(pqrig.InvalidInput):
            state.challenge(*map(bytes, lengths))


@pytest.mark.parametrize(
    ("name", "backend"),
    [("Falcon-512", "portable"), ("ECDSA-P256", "auto"), ("ML-DSA-44", "cryptography")],
)
def test_other_keys_have_no_piecewise_verifier(name, backend):
    assert piecewise.start(pqrig.signature(name, backend=backend).generate().public_key) is None
