"""What the key agreement refuses, and that an honest vehicle is served all the same."""

import gc
import random
import tracemalloc

import pytest
from support.v2x import MS, Road, frames, only, pki, reasons, settings

import pqrig
from pqrig import Reason
from pqrig.protocols.certificates import Role
from pqrig.protocols.endpoint import SECOND_NS, Dropped, Received, Transmit
from pqrig.protocols.fragments import split
from pqrig.protocols.identity import Identity
from pqrig.protocols.records import Aead
from pqrig.protocols.v2x import beacons, messages, obu, rsu
from pqrig.protocols.v2x.events import Agreed, BeaconAccepted
from pqrig.protocols.v2x.messages import Kind
from pqrig.protocols.v2x.settings import Timers


def joined(sent):
    return b"".join(frame[16:] for frame in sent)[: int.from_bytes(sent[0][10:12])]


def framed(like, message):
    """With a correct id, as an attacker would send it."""
    return split(like[0][0], like[0][1], message, 2000)


def flipped(sent, offset):
    message = bytearray(joined(sent))
    message[offset] ^= 1
    return framed(sent, bytes(message))


def is_refused(output):
    return bool(output) and output == only(Dropped, output)


def test_a_beacon_with_any_field_changed_is_refused():
    road = Road()
    certificate, beacon = road.announcement[:2], road.announcement[2:]
    road.to_obu(certificate)
    for offset in [*range(24), 32, 831, 832, 1503, 1504, -100]:
        assert is_refused(road.to_obu(flipped(beacon, offset))), offset
    assert road.to_obu(flipped(beacon, 24)) == []  # it waits for a certificate that never comes
    assert only(BeaconAccepted, road.to_obu(beacon))


@pytest.mark.parametrize("case", ["other authority", "vehicle", "expired", "other name"])
def test_only_a_certified_unit_is_believed(case):
    road = Road()
    forger = {
        "other authority": pki(seed=1).rsu,
        "vehicle": road.pki.vehicle,
        "expired": road.pki.identity("old", Role.RSU, valid_s=-1),
        "other name": road.pki.identity("other", Role.RSU),
    }[case]
    road.obu = road.new_obu(rsu_name="rsu" if case == "other name" else None)
    output = road.to_obu(announcement_by(road, forger))
    assert is_refused(output)
    assert reasons(output) == [Reason.EXPIRED if case == "expired" else Reason.UNTRUSTED]


def announcement_by(road, identity, key=None):
    key = key or road.settings.kem.generate().public_key.to_bytes()
    beacon = beacons.Beacon.sign(
        road.settings, identity, key, epoch=1, now_ns=road.now_ns, randomness=road.randomness
    )
    parts = beacons.certificate_message(road.settings, identity), beacon.message
    return [frame for part in parts for frame in messages.frames(road.settings, part)]


def test_a_unit_that_signs_an_unusable_key_ends_the_attempt():
    road = Road(settings("X25519"))
    road.obu.connect(road.now_ns)
    output = road.to_obu(announcement_by(road, road.pki.rsu, bytes(32)))
    assert not frames(output)
    assert output[-1].error.reason is Reason.MALFORMED


@pytest.mark.parametrize(
    ("age_s", "is_stale"), [(-1.1, True), (-1, False), (65, False), (66, True)]
)
def test_a_beacon_counts_only_within_its_dates(age_s, is_stale):
    road = Road()
    road.now_ns += round(age_s * SECOND_NS)
    assert reasons(road.to_obu(road.announcement)) == [Reason.STALE] * is_stale


def test_an_older_beacon_does_not_replace_a_newer_one():
    road = Road()
    road.to_obu(frames(road.wait(60)))
    assert reasons(road.to_obu(road.announcement)) == [Reason.STALE]


def test_a_beacon_repeated_from_another_address_costs_one_attempt_at_most():
    road = Road()
    road.to_obu(road.announcement, "mimic")
    chosen = []
    for _ in range(4):
        road.to_obu(frames(road.wait(0.5)))
        road.wait(0.001)
        road.to_obu(road.announcement, "mimic")
        road.obu.connect(road.now_ns, resume=False)
        started, *sent = road.to_obu([])
        chosen.append(started.peer)
        if started.peer == "rsu":
            road.to_obu(frames(road.to_rsu(frames(sent))))
        road.wait(1)
        road.to_obu([])
    assert chosen == ["mimic", "rsu", "rsu", "rsu"]


@pytest.mark.parametrize("was_known", [False, True])
def test_a_revoked_unit_gets_no_message(was_known):
    road = Road()
    if was_known:
        road.shake()
    road.trust.add(road.pki.revocation(road.pki.rsu))
    road.obu.connect(road.now_ns)
    assert not frames(road.to_obu(road.announcement))
    road.wait(4)
    assert road.to_obu([])[-1].error.reason is Reason.REVOKED


@pytest.mark.parametrize("way", ["with its certificate", "without", "by ticket"])
def test_a_revoked_vehicle_gets_no_answer(way):
    road = Road(signed=True)
    if way != "with its certificate":
        road.shake()
    road.trust.add(road.pki.revocation(road.pki.vehicle))
    output = road.to_rsu(road.request(resume=way == "by ticket"))
    assert is_refused(output)
    assert reasons(output) == [Reason.REVOKED]


def test_authentication_cannot_be_skipped_or_borrowed():
    road = Road(require_authentication=True)
    assert reasons(road.to_rsu(road.request())) == [Reason.UNTRUSTED]
    road.obu = road.new_obu(identity=pki(seed=1).vehicle)
    assert reasons(road.to_rsu(road.request())) == [Reason.UNTRUSTED]
    thief = Identity("car", road.pki.vehicle.key, chain=road.pki.vehicle.chain)
    object.__setattr__(thief, "key", pki(seed=1).vehicle.key)
    road.obu = road.new_obu(identity=thief)
    assert reasons(road.to_rsu(road.request())) == [Reason.BAD_SIGNATURE]


@pytest.mark.parametrize("resume", [False, True])
@pytest.mark.parametrize("skew_s", [0, 1])
def test_a_replay_never_makes_a_second_session(resume, skew_s):
    road = Road()
    road.shake()
    road.now_ns += skew_s * SECOND_NS
    request = road.request(resume)
    road.now_ns -= skew_s * SECOND_NS
    reply = frames(road.to_rsu(request))
    for step in range(1, 41):
        road.wait(0.1)
        again, elsewhere = road.to_rsu(request), road.to_rsu(request, "thief")
        if step <= 20:
            assert frames(again) == reply
            assert len(again) == len(reply)
        else:
            assert reasons(again) == [Reason.STALE]
        assert reasons(elsewhere) == [Reason.REPLAYED if step <= 20 else Reason.STALE]


def test_a_restarted_unit_refuses_what_its_predecessor_answered():
    road = Road()
    road.to_rsu(request := road.request())
    road.rsu = road.new_rsu()
    road.wait(0)
    assert reasons(road.to_rsu(request)) == [Reason.STALE]


@pytest.mark.parametrize("skew_ms", [-1001, 1001])
def test_messages_from_a_wrong_clock_are_refused(skew_ms):
    road = Road(settings(timers=Timers(give_up_s=5)))
    road.wait(2)
    request = road.request()
    reply = frames(road.to_rsu(request))
    second = road.new_obu()
    road.now_ns += skew_ms * MS
    assert reasons(road.to_obu(reply)) == [Reason.STALE]
    road.obu = second
    request = road.request()
    road.now_ns -= skew_ms * MS
    assert reasons(road.to_rsu(request)) == [Reason.STALE]


@pytest.mark.parametrize(("start", "end"), [(36, 804), (804, 1540), (36, 1540), (1540, 1564)])
def test_ciphertexts_cannot_be_swapped_between_handshakes(start, end):
    road = Road()
    other, request = joined(road.request()), road.request()
    mixed = joined(request)[:start] + other[start:end] + joined(request)[end:]
    assert reasons(road.to_rsu(framed(request, mixed))) == [Reason.BAD_TAG]
    assert only(Agreed, road.to_rsu(request))


@pytest.mark.parametrize(
    ("kem", "ephemeral", "resume"),
    [
        ("ML-KEM-512+LightSaber", "ML-KEM-512", False),
        ("ECDH-P256", "ECDH-P256", False),
        ("RSA-2048-OAEP", None, False),
        ("ML-KEM-512+LightSaber", None, True),
    ],
)
def test_every_part_of_a_request_and_its_reply_is_bound(kem, ephemeral, resume):
    road = Road(settings(kem, ephemeral))
    road.shake()
    sent = road.request(resume)
    for deliver in (road.to_rsu, road.to_obu):
        message = joined(sent)
        for offset in {*range(76), *range(0, len(message), 37), len(message) - 1}:
            if offset < len(message):
                peer = offset if deliver == road.to_rsu else "rsu"
                assert is_refused(deliver(flipped(sent, offset), peer)), offset
        assert is_refused(deliver(framed(sent, message + b"\0")))
        assert is_refused(deliver(framed(sent, message[:-1])))
        output = deliver(sent)
        assert only(Agreed, output)
        sent = frames(output)


def test_a_ticket_works_once(monkeypatch):
    road, tickets = Road(), []
    write_r1 = obu.handshake.write_r1
    monkeypatch.setattr(
        obu.handshake, "write_r1", lambda *args: tickets.append(args[1]) or write_r1(*args)
    )
    road.shake()
    assert only(Agreed, road.shake(resume=True)[0])[0].is_resumption
    again = write_r1(road.settings, tickets[0], road.now_ns, road.randomness).message
    assert reasons(road.to_rsu(messages.frames(road.settings, again))) == [Reason.REPLAYED]
    assert road.request(resume=True)[0][0] == Kind.R1
    assert road.request(resume=True)[0][0] == Kind.M1  # though the last R1 went unanswered


def test_the_unit_ends_a_ticket_by_its_own_clock():
    road = Road(settings(timers=Timers(ticket_s=10)))
    road.obu = obu.Obu(settings(), road.trust)
    road.shake()
    road.wait(10.001)
    assert reasons(road.to_rsu(road.request(resume=True))) == [Reason.REPLAYED]


@pytest.mark.parametrize("known", ["both", "ML-KEM-512", "LightSaber"])
def test_one_kem_secret_does_not_give_the_key(known):
    """A thief has the unit's beacon and half of its private key, so recovers one secret exactly."""
    road = Road()
    kem, request = road.settings.kem, road.request()
    epoch = road.rsu._announcer.epoch(joined(request)[4:12], road.now_ns)
    real, cut = epoch.key.to_bytes(), pqrig.kem("ML-KEM-512").sizes.private_key
    halves = bytearray(real)
    # Only the secret vector is wrong, so that the public key, which is hashed in, stays right.
    guess = kem.generate().to_bytes()
    if known == "LightSaber":
        halves[:768] = guess[:768]
    elif known == "ML-KEM-512":
        halves[cut : cut + 832] = guess[cut : cut + 832]
    stolen = kem.load_private_key(halves)
    assert stolen.public_key == epoch.key.public_key
    m1 = obu.handshake.M1.read(road.settings, joined(request))
    if known == "both":
        m1.open(b"", epoch.offer, stolen, None)
    else:
        with pytest.raises(pqrig.ProtocolError, match="does not open"):
            m1.open(b"", epoch.offer, stolen, None)


@pytest.mark.parametrize("ephemeral", [None, "ML-KEM-512"])
def test_with_an_ephemeral_key_a_stolen_epoch_key_opens_no_past_session(ephemeral):
    road = Road(settings(ephemeral=ephemeral))
    request = road.request()
    at_rsu = road.to_rsu(request)
    epoch = road.rsu._announcer.epoch(joined(request)[4:12], road.now_ns)
    m1 = obu.handshake.M1.read(road.settings, joined(request))
    halfway, _ = m1.open(request[0][2:10], epoch.offer, epoch.key, None)
    guess = ephemeral and pqrig.kem(ephemeral).generate()
    stolen = obu.handshake.Request(b"", halfway, guess)
    arguments = road.settings, stolen, joined(frames(at_rsu)), road.now_ns
    if ephemeral:
        with pytest.raises(pqrig.ProtocolError, match="does not confirm"):
            obu.handshake.read_reply(*arguments)
    else:
        assert obu.handshake.read_reply(*arguments).id == at_rsu[0].session_id


def test_records_cannot_be_changed_replayed_reflected_or_moved():
    road = Road()
    road.shake()
    early, (record,) = road.record(b"early"), road.record(b"secret")
    assert b"secret" not in record
    for offset in range(len(record)):
        changed = record[:offset] + bytes([record[offset] ^ 1]) + record[offset + 1 :]
        assert is_refused(road.to_rsu([changed]))
    assert road.rsu.state("car", road.now_ns) is rsu.State.PENDING
    assert reasons(road.to_obu([record])) == [Reason.BAD_TAG]
    assert reasons(road.to_rsu([record], "thief")) == [Reason.UNEXPECTED]
    assert [each.data for each in only(Received, road.to_rsu([record, *early]))] == [
        b"secret",
        b"early",
    ]
    assert reasons(road.to_rsu([record, *early])) == [Reason.REPLAYED] * 2


def test_an_unproven_address_gets_no_more_than_it_sent():
    road = Road(settings(ephemeral="ML-KEM-512"), announce_to=())
    assert road.announcement == []
    road.obu = road.new_obu(ask=["rsu"])
    hello = road.request()
    cookie = frames(road.to_rsu(hello))
    proven = frames(road.to_obu(cookie))
    assert list(map(len, cookie)) == list(map(len, hello))
    assert [frame[0] for frame in frames(road.to_rsu(proven, "victim"))] == [Kind.COOKIE]
    request = frames(road.to_obu(frames(road.to_rsu(proven))))
    assert only(Agreed, road.to_rsu(request))
    stub, drawn = request[0][:10] + b"\0\1\0\1\1\0x", 0
    for _ in range(90):
        road.wait(0.02)
        drawn += sum(map(len, frames(road.to_rsu([stub]))))
    assert 0 < drawn <= 90 * len(stub)


def test_one_address_cannot_keep_the_unit_decapsulating():
    road = Road()
    request = road.request()
    junk = [frame for offset in range(100, 200) for frame in flipped(request, offset)]
    assert reasons(road.to_rsu(junk, "flooder")) == [Reason.BAD_TAG] * 20 + [Reason.BUSY] * 80
    assert only(Agreed, road.to_rsu(request))


def test_a_full_replay_cache_refuses_and_does_not_forget(monkeypatch):
    monkeypatch.setattr(rsu, "CAPACITY", 3)
    road = Road()
    requests = [road.request() for _ in range(4)]
    outputs = [road.to_rsu(request, peer) for peer, request in enumerate(requests)]
    assert [reasons(each) for each in outputs] == [[], [], [], [Reason.BUSY]]
    assert reasons(road.to_rsu(requests[0], "thief")) == [Reason.REPLAYED]
    road.wait(3)
    assert only(Agreed, road.shake()[1])


def test_a_flood_leaves_memory_bounded_and_honest_vehicles_served(monkeypatch):
    monkeypatch.setattr(rsu, "CAPACITY", 128)  # so that a short flood fills every table
    rng, road = random.Random(1), Road(signed=True)
    road.shake()
    models = [road.announcement[:2], road.announcement[2:], road.request()]
    road.to_rsu(models[2])

    def junk():
        model = rng.choice(models)
        message = joined(model)
        forged = framed(model, message[:-64] + rng.randbytes(64))
        return rng.choice([forged, forged[:1], [rng.randbytes(rng.randrange(2000))]])

    def flood(rounds):
        for _ in range(rounds):
            road.wait(0.06)
            request, at_rsu = road.request(), []
            for frame in request:
                for _ in range(20):
                    sent, source = junk(), rng.random()
                    assert not frames(road.to_rsu(sent, source))
                    assert not only(BeaconAccepted, road.to_obu(sent, source))
                at_rsu += only(Agreed, output := road.to_rsu([frame]))
            assert only(Agreed, road.to_obu(frames(output)))[0].session_id == at_rsu[0].session_id
        gc.collect()  # when cycles are freed depends on the tests that ran before
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        filled, later = flood(15), flood(15)
    finally:
        tracemalloc.stop()
    assert filled < 2_000_000
    assert later < filled + 100_000  # the second flood brings 2 MB


def test_true_beacons_repeated_from_ever_new_addresses_do_not_draw_a_newcomer_away():
    road = Road()
    road.to_obu(road.announcement)
    for source in range(40):
        road.now_ns += MS
        road.to_obu(road.announcement, source)
    road.obu.connect(road.now_ns)
    assert [sent.peer for sent in only(Transmit, road.obu.poll(road.now_ns))] == ["rsu"]


def test_a_newcomers_frames_add_up_with_127_unfinished_messages_between_each_two():
    rng, road = random.Random(1), Road(signed=True)
    request = road.request()
    assert len(request) == 4
    for frame in request:
        output = road.to_rsu([frame])
        for _ in range(127):
            road.to_rsu(split(Kind.M1, frame[1], rng.randbytes(100), 96)[:1], rng.random())
    assert only(Agreed, output)


@pytest.mark.parametrize("signature", ["Ed25519", "ECDSA-P256", "Falcon-512"])
def test_mangled_announcements_and_claims_never_raise(signature, monkeypatch):
    rng, road = random.Random(2), Road(settings(frame_limit=4000), keys=pki(signature), signed=True)

    def mangled(data):
        cut = rng.randrange(min(len(data), 80))
        rest = data[cut + 1 :][: rng.choice([None, None, 10])]
        return data[:cut] + bytes([data[cut] ^ rng.randrange(1, 256)]) + rest

    certificate, beacon = ([frame] for frame in road.announcement)
    for _ in range(150):
        road.obu = road.new_obu()
        assert is_refused(road.to_obu(framed(certificate, mangled(joined(certificate)))))
        output = road.to_obu(certificate + framed(beacon, mangled(joined(beacon))))
        assert not only(BeaconAccepted, output)
    # Anyone can encapsulate, so what is sealed inside M1 is a stranger's input too.
    seal, road.obu = Aead.seal, road.new_obu(identity=road.pki.vehicle)
    monkeypatch.setattr(Aead, "seal", lambda *args: seal(*args[:-1], mangled(args[-1])))
    for peer in range(100):
        assert is_refused(road.to_rsu(road.request(), peer))


def road_in(state):
    """A road whose vehicle is in this state, and a valid message of every kind."""
    road, sent = Road(), {}
    road.obu = road.new_obu(ask=["rsu"])
    road.obu.connect(road.now_ns)
    sent[Kind.HELLO] = frames(road.to_obu([]))
    sent[Kind.COOKIE] = frames(road.to_rsu(sent[Kind.HELLO]))
    road.to_obu(road.announcement)
    for resume, (ask, answer) in enumerate([(Kind.M1, Kind.M2), (Kind.R1, Kind.R2)]):
        sent[ask] = road.request(bool(resume))
        sent[answer] = frames(road.to_rsu(sent[ask]))
        road.to_obu(sent[answer])
    sent[Kind.DATA] = road.record()
    road.obu.close()
    sent[Kind.CLOSE] = frames(road.to_obu([]))
    sent[Kind.CERTIFICATE], sent[Kind.BEACON] = road.announcement[:2], road.announcement[2:]
    if state is obu.State.WAIT_BEACON:
        road.obu = road.new_obu()
        road.obu.connect(road.now_ns)
    elif state in (obu.State.WAIT_M2, obu.State.WAIT_R2):
        road.request(resume=state is obu.State.WAIT_R2)
    elif state is obu.State.OPEN:
        road.shake()
    return road, sent


@pytest.mark.parametrize("state", obu.State)
def test_no_message_of_another_handshake_moves_a_vehicle(state):
    for kind in Kind:
        road, sent = road_in(state)
        output = road.to_obu(sent[kind])
        assert output == [] if kind in (Kind.CERTIFICATE, Kind.BEACON) else is_refused(output)
        assert road.obu.state is state
        for cut in (0, 1, 15, 17, -1):
            assert not frames(road.to_obu([sent[kind][0][:cut]]))
        assert only(Agreed, road.shake()[1])


@pytest.mark.parametrize("state", rsu.State)
def test_no_message_of_another_address_moves_a_unit(state):
    for kind in Kind:
        road, sent = road_in(obu.State.IDLE)
        if state is not rsu.State.UNKNOWN:
            road.to_obu(frames(road.to_rsu(road.request(), "other")))
        if state is rsu.State.OPEN:
            road.to_rsu(road.record(), "other")
        output = road.to_rsu(sent[kind], "other")
        assert frames(output)[0][0] == Kind.COOKIE if kind is Kind.HELLO else is_refused(output)
        for cut in (0, 1, 15, 17, -1):
            assert is_refused(road.to_rsu([sent[kind][0][:cut]], "other"))
        assert road.rsu.state("other", road.now_ns) is state
