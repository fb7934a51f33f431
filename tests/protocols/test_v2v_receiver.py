"""Only fresh, verified messages come out, each once, whatever goes in."""

import itertools
import random
import struct
import sys
from dataclasses import replace

import pytest
from support.v2v import MS, PAYLOAD, Road, flipped, fragment_of, payloads, reasons

import pqrig
from pqrig import Reason
from pqrig.protocols import fragments
from pqrig.protocols.certificates import RevocationList, Role
from pqrig.protocols.v2v import bsm, dot2, freshness, keyring, message
from pqrig.protocols.v2v.framing import SPLITS, Framing
from pqrig.protocols.v2v.pseudonyms import Pseudonym
from pqrig.protocols.v2v.receiver import Asked, Receiver
from pqrig.protocols.v2v.sender import Sender
from pqrig.schemes.signatures import SignatureScheme
from pqrig.sim.credentials import Credentials
from pqrig.sim.footprint import footprint_bytes

EVERY_MODE = pytest.mark.parametrize(
    "options",
    [
        *({"split": split} for split in SPLITS),
        *({"split": split, "hybrid": True} for split in SPLITS),
        {"signature": "Falcon-512"},
        {"signature": "ECDSA-P256"},
    ],
    ids=lambda options: "-".join(map(str, options.values())),
)


@EVERY_MODE
def test_a_changed_bit_delivers_nothing_else_than_was_signed(options):
    road, rng = Road(**options, parity=0), random.Random(1)
    for index in [*range(-3, 110), *(rng.randrange(140) for _ in range(10))]:
        frames = road.frames()
        which = rng.randrange(len(frames))
        frames[which] = flipped(frames[which], index)
        events = road.hear(frames)
        # A few bits say nothing of the message, such as the count of parity frames.
        assert payloads(events) in ([], [PAYLOAD])
        assert not payloads(events) or 0 <= index < 25 or index == -1
    assert payloads(road.hear(road.frames())) == [PAYLOAD]


@EVERY_MODE
def test_mixed_and_duplicated_frames_give_each_message_once(options):
    road, rng = Road(**options), random.Random(2)
    other = road.another_sender()
    road.hear(road.everything(sender=other))
    texts = [b"one", b"two", b"three", b"four"]
    for _ in range(5):
        senders = [road.sender, other] * 2
        frames = [
            frame for each in zip(texts, senders, strict=True) for frame in road.frames(*each)
        ]
        mixed = rng.sample(frames * 2, 2 * len(frames))
        assert sorted(payloads(road.hear(mixed))) == sorted(texts)


@EVERY_MODE
def test_a_replay_is_never_delivered(options):
    road = Road(**options)
    road.now_ns += 400 * MS
    frames = road.frames()
    road.now_ns -= 500 * MS  # the sender's clock is as far ahead as it may be
    assert payloads(road.hear(frames)) == [PAYLOAD]
    for step in range(30):
        road.now_ns += 100 * MS
        assert payloads(road.hear(road.sender.send(b"other", road.now_ns)[0])) == [b"other"]
        events = road.hear(frames, source=step)
        assert payloads(events) == []
    assert set(reasons(events)) == {Reason.STALE}


def test_a_replay_that_is_cut_another_way_is_refused():
    road = Road(split="naive")
    frames = road.frames()
    assert payloads(road.hear(frames)) == [PAYLOAD]
    first, second = (fragment_of(frame).shard for frame in frames)
    again = fragments.split(0x13, 3, first + second[61:], 900)
    assert reasons(road.hear(map(dot2.unsecured_frame, again))) == [Reason.REPLAYED]


@EVERY_MODE
@pytest.mark.parametrize(("age_ms", "is_fresh"), [(500, 1), (-500, 1), (501, 0), (-501, 0)])
def test_a_message_is_fresh_for_half_a_second_either_way(options, age_ms, is_fresh):
    road = Road(**options)
    road.now_ns += 1000 * MS
    events = road.hear(road.sender.send(PAYLOAD, road.now_ns - age_ms * MS)[0])
    assert payloads(events) == [PAYLOAD] * is_fresh
    assert set(reasons(events)) == (set() if is_fresh else {Reason.STALE})


def test_a_full_memory_of_messages_refuses_rather_than_forgets(monkeypatch):
    monkeypatch.setattr(freshness, "MARKS", 3)
    road = Road()
    events = [event for _ in range(3) for event in road.hear(road.frames()[:2])]
    assert (len(payloads(events)), reasons(events)) == (2, [Reason.BUSY])
    road.now_ns += 1000 * MS
    assert payloads(road.hear(road.frames())) == [PAYLOAD]


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("index", [40, 500], ids=["in the message", "in the signature"])
def test_a_conflicting_fragment_for_each_place_does_not_stop_the_message(split, index):
    road = Road("ML-DSA-65", split, parity=0)
    for order in itertools.permutations(range(len(road.frames()))):
        frames = road.frames()
        forged = [flipped(frame, index) for frame in frames]
        assert payloads(road.hear(forged)) == []
        assert payloads(road.hear(frames[i] for i in order)) == [PAYLOAD]


def test_frames_of_a_newer_version_are_refused():
    shards = fragments.split(0x23, 3, bytes(3000), 1900)
    assert reasons(Road().hear(map(dot2.unsecured_frame, shards))) == [Reason.VERSION] * 2


def test_fragments_wait_for_100_ms():
    road = Road(split="naive")
    for wait_ms, expected in ((100, [PAYLOAD]), (101, [])):
        first, second = road.frames()
        road.hear([first])
        road.now_ns += wait_ms * MS
        assert payloads(road.hear([second])) == expected


@pytest.mark.parametrize("signature", ["ML-DSA-44", "Falcon-512"])
def test_messages_that_queue_up_are_verified_together(signature, monkeypatch):
    road, batches, real = Road(signature, parity=0), [], SignatureScheme.verify_many
    monkeypatch.setattr(
        SignatureScheme, "verify_many", lambda *given: batches.append(given) or real(*given)
    )
    impostor = road.another_sender()
    impostor.id = road.sender.id
    texts = [bytes([number]) for number in range(12)]
    for text in texts:
        sender = impostor if text[0] % 4 == 1 else road.sender
        for frame in sender.send(text, road.now_ns)[0] * 2:
            road.receiver.receive(frame, "car", road.now_ns)
    events = road.receiver.poll(road.now_ns)
    assert payloads(events) == [text for text in texts if text[0] % 4 != 1]
    assert set(reasons(events)) == {Reason.BAD_SIGNATURE}
    assert len(batches) == 1


@pytest.mark.parametrize("signature", ["ML-DSA-44", "Falcon-512"])
@pytest.mark.parametrize("kind", [0x11, 0x12, 0x13])
def test_signatures_of_any_length_in_a_batch_are_only_wrong(signature, kind):
    road, lengths = Road(signature), (0, 1, 41, 666, 667, 2419, 2420, 2421, 15_000)
    for length in lengths:
        data = message.head(road.sender.id, dot2.time64(road.now_ns), 0, 1, b"") + b"9" * (
            1 + length
        )
        (fragment,) = fragments.frame_shards(kind, 3, data, [data], 1)
        road.receiver.receive(dot2.unsecured_frame(fragment), "car", road.now_ns)
    assert reasons(road.receiver.poll(road.now_ns)) == [Reason.BAD_SIGNATURE] * len(lengths)


class TestCertificates:
    @pytest.mark.parametrize(("signature", "needed"), [("ML-DSA-44", 2), ("ML-DSA-87", 4)])
    def test_a_latecomer_needs_any_k_of_the_shards_that_go_with_every_fifth(
        self, signature, needed
    ):
        road = Road(signature, introduce=False)
        assert len(road.send()[1]) == needed
        later = [road.send()[1] for _ in range(10 * needed)]
        assert [len(each) for each in later] == [0, 0, 0, 0, 1] * 2 * needed
        for chosen in itertools.combinations(itertools.chain(*later), needed):
            receiver = road.fleet.receiver()
            road.hear(chosen[1:], receiver=receiver)
            assert not receiver.holds(road.pseudonym)
            road.hear(chosen[:1], receiver=receiver)
            assert receiver.holds(road.pseudonym)

    def test_it_arrives_between_unfinished_messages_and_in_small_frames(self):
        road = Road(limit="c-v2x-basic", parity=0, introduce=False)
        road.send()
        for _ in range(20):
            frames, certificate = road.send()
            road.hear(frames[1:] + certificate)
        assert road.receiver.holds(road.pseudonym)

    @pytest.mark.parametrize(("wait_ms", "expected"), [(500, [b"newer"]), (501, [])])
    def test_only_a_strangers_newest_message_is_held(self, wait_ms, expected):
        road = Road(introduce=False)
        older, certificate = road.send(b"older")
        assert road.hear(older + road.frames(b"newer")) == []
        road.now_ns += wait_ms * MS
        assert payloads(road.hear(certificate)) == expected

    def test_a_request_is_answered_at_most_once_a_second(self):
        road = Road(introduce=False)
        road.send()
        road.hear(road.frames())
        wanted = road.receiver.wanted(road.now_ns)
        assert wanted == road.pseudonym.id
        assert road.receiver.wanted(road.now_ns + 501 * MS) == b""
        request = road.send(wanted=wanted, sender=road.another_sender())[0]
        assert road.hear(request[:2], receiver=road.fleet.receiver()) == [Asked(wanted)]
        counts = []
        for _ in range(30):
            road.sender.answer(wanted)
            counts.append(len(road.send()[1]))
        assert [index for index, count in enumerate(counts) if count == 2] == [0, 10, 20]

    def test_a_request_for_others_is_not_answered_and_names_three_at_most(self):
        road = Road()
        strangers = [road.another_sender() for _ in range(4)]
        for each in strangers:
            road.hear(road.frames(sender=each))
        wanted = road.receiver.wanted(road.now_ns)
        assert wanted == b"".join(each.id for each in strangers[:0:-1])
        road.now_ns += 1000 * MS
        road.sender.answer(wanted)
        assert road.send()[1] == []

    @EVERY_MODE
    def test_another_authoritys_vehicle_is_refused(self, options):
        road, foreign = Road(**options), Road(**options, introduce=False, seed=2)
        events = road.hear(foreign.everything() + foreign.everything())
        assert payloads(events) == []
        assert Reason.UNTRUSTED in reasons(events)
        assert road.receiver.wanted(road.now_ns) == b""

    @EVERY_MODE
    def test_a_cached_certificate_expires(self, options):
        road = Road(**options)
        road.now_ns += 8 * 86_400_000 * MS
        events = road.hear(road.frames())
        assert (payloads(events), set(reasons(events))) == ([], {Reason.EXPIRED})

    def test_a_cached_certificate_can_be_revoked(self):
        road = Road(parity=0)
        authority = road.fleet._own
        serial = road.pseudonym.identity.chain[0].serial
        authority.trust.add(RevocationList.issue(authority._key, [serial], issued_s=0))
        assert reasons(road.hear(road.frames())) == [Reason.REVOKED]

    @pytest.mark.parametrize(
        ("signature", "role", "reason"),
        [("ML-DSA-44", Role.RSU, Reason.UNTRUSTED), ("Ed25519", Role.VEHICLE, Reason.SUITE)],
    )
    def test_it_must_be_a_vehicles_and_post_quantum(self, signature, role, reason):
        road = Road(introduce=False)
        authority = Credentials(signature, pqrig.signature, road.randomness)
        identity = authority.issue("unit", role)
        shards = fragments.split(0x14, 3, identity.chain[0].to_bytes(), 1900)
        events = road.hear(map(dot2.unsecured_frame, shards), receiver=Receiver(authority.trust))
        assert reasons(events) == [reason]
        with pytest.raises(pqrig.Error, match=r"role vehicle|not with Ed25519"):
            Pseudonym(identity)

    @pytest.mark.parametrize("signature", ["ML-DSA-44", "ECDSA-P256"])
    def test_the_cache_drops_the_key_least_lately_used(self, signature, monkeypatch):
        monkeypatch.setattr(keyring, "KEYS", 3)
        road = Road(signature)
        others = [road.fleet.issue() for _ in range(4)]
        for each in others:
            road.hear(road.everything(sender=Sender(each, road.framing)))
            road.hear(road.frames())
        held = [road.receiver.holds(each) for each in (road.pseudonym, *others)]
        assert held == [True, False, False, True, True]

    @pytest.mark.parametrize("signature", ["ML-DSA-44", "ECDSA-P256"])
    def test_replayed_certificates_do_not_push_out_a_key_in_use(self, signature, monkeypatch):
        monkeypatch.setattr(keyring, "KEYS", 4)
        road = Road(signature)
        others = [road.fleet.issue() for _ in range(6)]
        for each in others:
            frames, certificate = road.send(sender=Sender(each, road.framing))
            assert payloads(road.hear(certificate or [flipped(frames[0], -1)])) == []
        held = [road.receiver.holds(each) for each in (road.pseudonym, *others)]
        assert held == [True, False, False, False, True, True, True]

    @EVERY_MODE
    def test_a_new_pseudonym_shares_nothing_with_the_old_and_is_trusted_at_once(self, options):
        road = Road(**options)
        sender = road.sender

        def marks():
            core = bsm.decode(sender.safety_message(road.now_ns))
            return sender.id, sender.address, core.id, (core.count - 1) % 128

        before, last = marks(), bsm.decode(sender.safety_message(road.now_ns)).count
        sender.change(road.fleet.issue())
        assert not {*before[:3], last} & {*marks()}
        (event,) = road.hear(road.everything(), source="new address")
        assert (event.payload, event.signer) == (PAYLOAD, sender.id)


class TestHybrid:
    @pytest.mark.parametrize("split", SPLITS)
    def test_each_kind_of_receiver_gets_each_message_once(self, split):
        road = Road(split=split, hybrid=True, introduce=False)
        legacy = Receiver(None, [road.fleet._root.certificate])
        receivers = road.receiver, legacy, Receiver(road.fleet._own.trust)
        for _ in range(6):
            frames = road.everything()
            for receiver in receivers:
                (event,) = road.hear(frames, receiver=receiver)
                assert (event.payload, event.identity is None) == (PAYLOAD, receiver is legacy)
        assert payloads(road.hear(road.frames()[-1:], receiver=legacy)) == [PAYLOAD]

    def test_neither_signature_is_enough_alone(self):
        road = Road(hybrid=True)
        for half in ({"identity": None}, {"classical": None}):
            sender = Sender(replace(road.pseudonym, **half), road.framing)
            events = road.hear(road.frames(sender=sender))
            assert (payloads(events), set(reasons(events))) == ([], {Reason.SUITE})

    @pytest.mark.parametrize("split", SPLITS)
    def test_whoever_can_forge_ecdsa_cannot_change_the_payload_or_its_time(self, split):
        road = Road(split=split, hybrid=True, parity=0)
        cases = (bytes(40), 0, Reason.BAD_SIGNATURE), (PAYLOAD, 1, Reason.MALFORMED)
        for payload, later_us, reason in cases:
            forged = [
                dot2.signed_frame(
                    payload,
                    *road.pseudonym.classical,
                    each.time_us + later_us,
                    extension=each.extension,
                )
                for each in map(dot2.read_frame, road.frames())
            ]
            events = road.hear(forged)
            assert (payloads(events), reasons(events)) == ([], [reason])

    def test_a_wrong_ecdsa_signature_spoils_only_its_frame(self):
        road = Road(hybrid=True)
        frames = road.frames()
        events = road.hear([flipped(frame, -1) for frame in frames])
        assert (payloads(events), set(reasons(events))) == ([], {Reason.BAD_SIGNATURE})
        assert payloads(road.hear(frames)) == [PAYLOAD]


def junk(rng, count, now_ns, victim, shard_bytes):
    """Rivals for every place of large objects, short and random data, and strangers' messages."""
    pool, header = rng.randbytes(1 << 16), struct.Struct(">BB8sHBBBB")

    def noise(size):
        start = rng.randrange(1 << 15)
        return pool[start : start + size]

    for number in range(0, count, 10):
        kind, name = 0x11 + number // 10 % 4, rng.randbytes(8)
        sent = 3 if kind > 0x12 else 2
        head = message.head(rng.choice([name, victim]), dot2.time64(now_ns), 0, 40, b"")
        for position in (0, 0, 1, 1, sent - 1, sent - 1):
            fields = header.pack(kind, 3, name, 2 * shard_bytes, position, 2, sent, 0)
            yield fields + head + noise(shard_bytes - len(head)), number
        yield fragments.split(0x13, 3, head + noise(shard_bytes), 16_000)[0], number
        yield header.pack(kind, 3, name, 9, 0, 2, 2, 0) + noise(rng.randrange(30)), number
        yield bytes([kind]) + noise(rng.randrange(40)), number
        yield noise(rng.randrange(40)), number


@pytest.mark.parametrize(
    ("count", "shard_bytes"), [(20_000, 8192), pytest.param(10**6, 1329, marks=pytest.mark.slow)]
)
def test_a_flood_of_junk_stays_within_the_memory_cap_and_spares_a_known_sender(count, shard_bytes):
    road, sizes = Road(split="structured"), []
    receiver, now_ns = road.receiver, road.now_ns + 100 * MS
    first, second = road.frames()
    road.hear([first])
    flood = junk(random.Random(3), count, now_ns, road.pseudonym.id, shard_bytes)
    for _ in range(4):
        for data, source in itertools.islice(flood, count // 4):
            receiver.receive(dot2.unsecured_frame(data), source, now_ns)
            assert not payloads(receiver.poll(now_ns))
        sizes.append(footprint_bytes(receiver))
    assert 100 * shard_bytes < max(sizes) < min(1.2 * sizes[0], 32 * 2**20)
    assert payloads(road.hear([second])) == [PAYLOAD]


@EVERY_MODE
def test_cut_and_random_frames_raise_nothing(options):
    road, rng = Road(**options, parity=0), random.Random(4)
    frame = road.frames()[0]
    damaged = [frame[:length] for length in range(0, len(frame), 7)]
    damaged += [frame[: rng.randrange(30)] + rng.randbytes(rng.randrange(300)) for _ in range(200)]
    assert payloads(road.hear([*damaged, dot2.unsecured_frame(b"")])) == []


def test_without_pycrate_a_signed_frame_is_only_dropped(monkeypatch):
    from pqrig.protocols.v2v import asn1

    frame = Road("ECDSA-P256").frames()[0]
    monkeypatch.setitem(sys.modules, "pycrate_asn1dir.ITS_IEEE1609_2", None)
    monkeypatch.setattr(asn1, "_pycrate", asn1._pycrate.__wrapped__)
    (event,) = Road().hear([frame])
    assert ".[v2x]" in event.complaint


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (("sliced", 1, "wave"), "naive, structured, coded"),
        (("coded", 8, "wave"), "from 0 to 7"),
        (("coded", 1, "lte"), "wave, c-v2x"),
        (("coded", 1, 127), "from 128 to 16383"),
        (("coded", 1, 2000.5), "whole number"),
    ],
)
def test_bad_framing_is_refused(options, complaint):
    with pytest.raises(pqrig.Error, match=complaint):
        Framing.of(*options)
