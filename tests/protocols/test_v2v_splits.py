"""Frames fit, parity recovers, and piecewise verification agrees with the one-shot kind."""

import itertools
import random

import pytest
from support.v2v import PAYLOAD, Road, flipped, fragment_of, payloads, reasons

import pqrig
from pqrig import Reason
from pqrig.protocols import erasure, fragments
from pqrig.protocols.v2v import dot2, message, splits
from pqrig.protocols.v2v.framing import SPLITS, Framing
from pqrig.protocols.v2v.sender import Sender
from pqrig.schemes import piecewise
from pqrig.schemes.signatures import VerifyingKey

ML_DSA = ("ML-DSA-44", "ML-DSA-65", "ML-DSA-87")
SCHEMES = (*ML_DSA, "Falcon-512", "Falcon-1024")
PAPERS_PAYLOAD = bytes(479)  # with the head, the paper's message of 500 bytes


@pytest.mark.parametrize(
    ("signature", "hybrid"),
    [*itertools.product(SCHEMES, [False, True]), ("ECDSA-P256", False)],
)
def test_no_frame_exceeds_the_limit_or_else_the_limit_is_named(signature, hybrid):
    road, rng = Road(signature, hybrid=hybrid, introduce=False), random.Random(signature)
    limits = [128, 400, 2000, 12_000, *rng.sample(range(129, 3000), 6)]
    fits = []
    for split, limit in itertools.product(SPLITS, limits):
        sender = Sender(road.pseudonym, Framing.of(split, 1, limit))
        payload = rng.randbytes(rng.choice([1, 40, 479, 1024]))
        try:
            frames, certificate = road.send(payload, bytes(24), sender)
        except pqrig.InvalidInput as error:
            fits.append(f"does not fit the frame limit of {limit} bytes" not in str(error) or None)
            continue
        assert max(map(len, frames + certificate)) <= sender.longest_frame(len(payload)) <= limit
        assert len(frames) <= 8
        events = road.hear(frames + certificate, receiver=road.fleet.receiver())
        fits.append(payloads(events) == [payload] and "delivered")
    assert set(fits) == {"delivered", None}


@pytest.mark.parametrize("hybrid", [False, True])
def test_a_naive_frame_fills_the_limit_to_the_byte(hybrid):
    frames, _ = Road(split="naive", hybrid=hybrid, introduce=False).send()
    assert len(frames[0]) == 2000


@pytest.mark.parametrize(
    ("signature", "structured", "needed"),
    [
        ("ML-DSA-44", [1268, 1152], 2),
        ("ML-DSA-65", [1389, 1280, 640], 2),
        ("ML-DSA-87", [1427, 1280, 1280, 640], 3),
    ],
)
def test_the_papers_message_is_cut_as_in_the_paper(signature, structured, needed):
    def shards(split):
        return [fragment_of(each).shard for each in Road(signature, split).frames(PAPERS_PAYLOAD)]

    assert [len(shard) - 500 for shard in shards("structured")] == structured
    assert len(shards("naive")) == len(structured)
    assert len(shards("coded")) == needed + 1


@pytest.mark.parametrize("split", SPLITS)
def test_the_papers_c_v2x_profile_needs_no_split(split):
    assert len(Road("ML-DSA-87", split, parity=0, limit="C-V2X").frames()) == 1


def test_falcon_has_one_polynomial_so_structured_never_cuts_it():
    assert len(Road("Falcon-1024", "structured").frames()) == 1
    with pytest.raises(pqrig.InvalidInput, match="limit of 400 bytes: a frame with one whole"):
        Road("Falcon-512", "structured", limit="c-v2x-basic")


def test_a_falcon_signature_past_the_padded_length_is_made_again(monkeypatch):
    road = Road("Falcon-1024", "structured")
    too_long, real = [bytes(1281)], road.randomness.sign
    monkeypatch.setattr(
        road.randomness, "sign", lambda *job: too_long.pop() if too_long else real(*job)
    )
    assert payloads(road.hear(road.frames(PAPERS_PAYLOAD))) == [PAPERS_PAYLOAD]
    assert not too_long


@pytest.mark.parametrize("split", SPLITS)
def test_the_signature_is_the_standards_own(split):
    road = Road("ML-DSA-65", split)
    shards = [fragment_of(frame).shard for frame in road.frames()]
    sent = shards[0][:61]
    if split == "coded":
        signature = b"".join(shards[:2])[61 : 61 + 3309]
    else:
        signature = b"".join(shard.removeprefix(sent) for shard in shards)
    if split == "structured":
        signature = signature[:48] + signature[48 + 61 :] + signature[48 : 48 + 61]
    assert sent.startswith(road.pseudonym.id)
    assert sent.endswith(PAYLOAD)
    theirs = pqrig.signature("ML-DSA-65", "cryptography")
    key = theirs.load_public_key(road.pseudonym.identity.key.public_key.to_bytes())
    key.verify(signature, b"\x09pqrig v2v\x01\x0esafety message" + sent)


def test_every_k_of_n_shards_recover():
    rng = random.Random(1)
    for sent in range(1, 9):
        for needed in range(1, sent + 1):
            shards = [rng.randbytes(33) for _ in range(needed)]
            every = shards + erasure.parity(shards, sent - needed)
            for chosen in itertools.combinations(range(sent), needed):
                assert erasure.recover({i: every[i] for i in reversed(chosen)}, needed) == shards


def test_parity_is_the_documented_cauchy_code():
    def times(a, b):
        product = 0
        for bit in range(8):
            product ^= a * (b >> bit & 1)
            a = a << 1 ^ 0x11D * (a >> 7)
        return product

    shards = [bytes([1, 0, 0]), bytes([0, 1, 0]), bytes([0, 0, 1])]
    for row, factors in enumerate(erasure.parity(shards, 4)):
        for y, factor in enumerate(factors):
            x = 255 - row
            assert times(factor, times(255, x ^ y)) == times(x, 255 ^ y)


@pytest.mark.parametrize(
    ("signature", "options"),
    [
        *((name, {"parity": parity}) for name in SCHEMES for parity in (1, 2)),
        ("ML-DSA-44", {"parity": 4, "limit": 700}),
        ("ML-DSA-44", {"parity": 2, "hybrid": True}),
    ],
)
def test_any_k_of_n_frames_give_the_message_and_fewer_do_not(signature, options):
    road = Road(signature, **options)
    sent = len(road.frames())
    needed = sent - options["parity"]
    for chosen in itertools.combinations(range(sent), needed):
        frames = road.frames()
        assert road.hear(frames[i] for i in chosen[1:]) == []
        assert payloads(road.hear([frames[chosen[0]]])) == [PAYLOAD]
        assert road.hear(frames) == []


def structured_frames(road, damage):
    """A fresh message whose signature `damage` has changed, and the one-shot verdict on that."""
    key = road.pseudonym.identity.key
    road.now_ns += 1000
    sent = message.head(road.pseudonym.id, dot2.time64(road.now_ns), 0, 40, b"") + PAYLOAD
    signature = damage(road.randomness.sign(key, message.SIGNED_PREFIX + sent))
    pieces = splits.structured_pieces(signature, 1475, piecewise.layout(key.scheme.name))
    try:
        key.public_key.verify(signature, message.SIGNED_PREFIX + sent)
        verdict = True
    except pqrig.InvalidSignature:
        verdict = False
    return sent, pieces, verdict


def framed(sent, pieces):
    return list(map(dot2.unsecured_frame, splits.repeating(0x12, 3, sent, pieces)))


@pytest.mark.parametrize("signature", ML_DSA)
def test_piecewise_gives_the_one_shot_verdict_in_every_order(signature, monkeypatch):
    road, layout = Road(signature, "structured"), piecewise.layout(signature)
    z_at, hint_bytes = layout.challenge_bytes, layout.hint_bytes
    damages = [
        lambda good: good,
        lambda good: flipped(good, 0),
        *(
            lambda good, at=z_at + index * layout.response_bytes: flipped(good, at)
            for index in range(layout.responses)
        ),
        lambda good: good[:z_at] + bytes(3) + good[z_at + 3 :],  # a coefficient past the bound
        lambda good: flipped(good, -hint_bytes),
        lambda good: good[:-1] + b"\xff",  # more hints than there is room for
    ]
    for damage in damages:
        for order in itertools.permutations(range(-(-layout.responses // 2))):
            sent, pieces, verdict = structured_frames(road, damage)
            frames = framed(sent, pieces)
            with monkeypatch.context() as patch:
                patch.delattr(VerifyingKey, "verify")  # so that only the pieces can give a verdict
                events = road.hear(frames[i] for i in (order[0], *order))
            assert verdict == (damage is damages[0])
            assert payloads(events) == [PAYLOAD] * verdict
            assert reasons(events) == [Reason.BAD_SIGNATURE] * (not verdict)


def test_pieces_cut_at_other_places_still_get_the_one_shot_verdict():
    road, z = Road("ML-DSA-87", "structured"), 640
    for cuts in [(147 + z, 147 + 4 * z), (100, 2000), (147 + 2 * z, 147 + 3 * z), (147, 147 + z)]:
        for damage in (lambda good: good, lambda good: flipped(good, 3000)):
            sent, pieces, verdict = structured_frames(road, damage)
            whole = b"".join(pieces)
            recut = [whole[a:b] for a, b in itertools.pairwise((0, *cuts, len(whole)))]
            assert payloads(road.hear(framed(sent, recut))) == [PAYLOAD] * verdict


def test_early_work_on_a_right_signature_does_not_vouch_for_a_wrong_one():
    road = Road("ML-DSA-65", "structured")
    sent, pieces, _ = structured_frames(road, lambda good: good)
    wrong = [pieces[0], flipped(pieces[1], 9), pieces[2]]
    data = sent + b"".join(wrong)
    decoys = fragments.frame_shards(0x12, 3, data, [sent + piece for piece in pieces], 3)
    events = road.hear(map(dot2.unsecured_frame, decoys)) + road.hear(framed(sent, wrong))
    assert payloads(events) == []
    assert reasons(events)[-1] == Reason.BAD_SIGNATURE
