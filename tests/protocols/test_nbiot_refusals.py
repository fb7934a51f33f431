"""What the NB-IoT endpoints must not accept."""

import random
from dataclasses import replace

import pytest
from support.nbiot import (
    DAY_S,
    IMSI,
    START_NS,
    Cell,
    changing,
    flipped,
    only,
    pki,
)

import pqrig
from pqrig import Reason
from pqrig.protocols.certificates import Role
from pqrig.protocols.nbiot import database, server
from pqrig.protocols.nbiot.datagrams import Kind
from pqrig.protocols.nbiot.events import Connected, Data, Flow
from pqrig.protocols.nbiot.memory import Flash, Memory, provision
from pqrig.protocols.randomness import Randomness

HALVES = pytest.mark.parametrize("half", [0, 1], ids=["classical", "post-quantum"])
# With 1,472-byte datagrams, each flight's key shares lie in its first datagram.
HELLO_SHARES = [slice(8 + 28, 8 + 60), slice(8 + 60, 8 + 860)]
REPLY_SHARES = [slice(8 + 24, 8 + 56), slice(8 + 56, 8 + 824)]
COUNTER = slice(8 + 20, 8 + 28)


def editing(kind, edit):
    return changing(lambda d: edit(d) if d[0] == kind and d[5] == 0 and len(d) > 8 else d)


def aborts(log, reason):
    assert log.outcome is reason
    assert not log.opened


def with_half(credentials, half, identity):
    return tuple(identity if i == half else own for i, own in enumerate(credentials))


class Dishonest(Randomness):
    """A party that has one scheme's secrets, and makes up the other's."""

    def __init__(self, scheme, fake):
        super().__init__()
        self.scheme, self.fake = scheme, fake

    def sign(self, key, message):
        signature = super().sign(key, message)
        return self.fake(signature) if key.scheme.name == self.scheme else signature

    def encapsulate(self, key):
        sent = super().encapsulate(key)
        is_faked = key.scheme.name == self.scheme
        return sent._replace(secret=self.fake(sent.secret)) if is_faked else sent


@HALVES
@pytest.mark.parametrize("kind", [Kind.HELLO, Kind.REPLY])
def test_a_corrupted_key_share_aborts(kind, half):
    share = (HELLO_SHARES if kind is Kind.HELLO else REPLY_SHARES)[half]
    link = editing(kind, lambda data: flipped(data, share.stop - 2))
    aborts(Cell(datagram_bytes=1472).shake(link=link), Reason.BAD_TAG)


@HALVES
def test_a_removed_key_share_aborts(half):
    for kind, shares, reason in (
        (Kind.HELLO, HELLO_SHARES, Reason.MALFORMED),
        (Kind.REPLY, REPLY_SHARES, Reason.BAD_TAG),
    ):
        link = editing(kind, lambda data, s=shares[half]: data[: s.start] + data[s.stop :])
        aborts(Cell(datagram_bytes=1472).shake(link=link), reason)


@HALVES
def test_an_invalid_key_share_aborts(half):
    share, bad = HELLO_SHARES[half], [bytes(32), b"\xff" * 800][half]
    link = editing(Kind.HELLO, lambda data: data[: share.start] + bad + data[share.stop :])
    aborts(Cell(datagram_bytes=1472).shake(link=link), Reason.MALFORMED)


@pytest.mark.parametrize("fake", [lambda b: flipped(b, 3), lambda _: b""], ids=["wrong", "removed"])
@pytest.mark.parametrize("scheme", ["X25519", "ML-KEM-512", "Ed25519", "ML-DSA-44"])
def test_a_server_needs_all_four_secrets(scheme, fake):
    cell = Cell()
    cell.randomness = Dishonest(scheme, fake)
    cell.boot_server()
    signed = Reason.BAD_SIGNATURE if fake(bytes(4)) else Reason.MALFORMED
    aborts(cell.shake(), Reason.BAD_TAG if scheme in cell.settings.suite.kems else signed)


@pytest.mark.parametrize("scheme", ["Ed25519", "ML-DSA-44"])
def test_a_device_needs_both_signatures(scheme):
    cell = Cell("hybrid", "certificate")
    cell.boot_device(randomness=Dishonest(scheme, lambda b: flipped(b, 3)))
    aborts(cell.shake(), Reason.BAD_SIGNATURE)


@pytest.mark.parametrize(("suite", "code", "half"), [("pqc", 2, 0), ("ecc", 1, 1)])
def test_a_hybrid_device_is_not_downgraded(suite, code, half):
    cell, share = Cell(datagram_bytes=1472), HELLO_SHARES[half]
    cell.boot_server(settings=Cell(suite).settings)
    aborts(cell.shake(), Reason.SUITE)
    strip = editing(
        Kind.HELLO, lambda d: d[:9] + bytes([code]) + d[10 : share.start] + d[share.stop :]
    )
    log = cell.shake(link=strip)
    assert Kind.REPLY in {data[0] for data in log.downlink}
    assert log.outcome in (Reason.BAD_TAG, Reason.MALFORMED)
    assert not log.opened


def signed_with_the_other_scheme(made, half, name, role):
    return made.certify(made.issuers[1 - half], name, role, made.issuers[half].key.scheme.name)


def with_broken_signature(made, half, name, role):
    own = made.issue(name, role)[half]
    leaf = replace(own.chain[0], signature=flipped(own.chain[0].signature, 3))
    return replace(own, chain=(leaf, own.chain[1]))


BAD_HALVES = {
    "wrong root": (lambda _, half, *who: pki(seed=1).issue(*who)[half], "not trusted"),
    "other subject": (lambda made, half, _, role: made.issue("eve", role)[half], "different subj"),
    "other scheme": (signed_with_the_other_scheme, "rests on a key of"),
    "broken signature": (with_broken_signature, "was not signed"),
}


@HALVES
@pytest.mark.parametrize("fault", BAD_HALVES)
def test_one_bad_chain_aborts_at_either_end(fault, half):
    make, complaint = BAD_HALVES[fault]
    cell = Cell("hybrid", "certificate")
    bad = make(pki(), half, IMSI, Role.DEVICE)
    cell.boot_device(credentials=with_half(pki().device, half, bad))
    aborts(log := cell.shake(), Reason.UNTRUSTED)
    assert complaint in log.server[-1].complaint
    cell.boot_server(with_half(pki().server, half, make(pki(), half, "server", Role.SERVER)))
    aborts(log := cell.shake(Flow.FULL), Reason.UNTRUSTED)
    assert complaint in log.complaint


@HALVES
@pytest.mark.parametrize("flow", Flow)
def test_an_expired_server_is_refused_in_every_flow(flow, half):
    cell, brief = Cell(), pki().issue("server", Role.SERVER, valid_s=DAY_S)
    cell.boot_server(with_half(pki().server, half, brief[half]))
    assert cell.shake().outcome is Flow.FULL
    cell.wait(2 * DAY_S)
    aborts(log := cell.shake(flow), Reason.EXPIRED)
    assert "the server refuses" in log.complaint
    cell.server_skew_ns = START_NS - cell.now_ns  # a server that pretends it is not
    aborts(log := cell.shake(flow), Reason.EXPIRED)
    assert "the certificate of server is valid from" in log.complaint


@HALVES
@pytest.mark.parametrize("depth", [0, 1], ids=["leaf", "intermediate"])
@pytest.mark.parametrize("flow", Flow)
def test_a_revoked_server_is_refused_in_every_flow(flow, depth, half):
    cell = Cell()
    cell.shake()
    cell.device_trust.add(pki().revocation(pki().server[half].chain[depth]))
    aborts(cell.shake(flow), Reason.REVOKED)


@pytest.mark.parametrize("flow", [Flow.FULL, Flow.RESUMED])
@pytest.mark.parametrize("how", ["psk", "certificate", "listed", "expired"])
def test_a_revoked_or_expired_device_loses_its_session_and_gets_no_other(how, flow):
    cell = Cell("hybrid", "psk" if how == "psk" else "certificate")
    if how == "expired":
        cell.boot_device(credentials=pki().issue(IMSI, Role.DEVICE, valid_s=60))
    assert cell.shake().outcome is Flow.FULL
    if how == "expired":
        cell.wait(120)
    elif how == "listed":
        cell.server_trust.add(pki().revocation(pki().device[1].chain[0]))
    else:
        cell.database.revoke(IMSI)
    reason = Reason.EXPIRED if how == "expired" else Reason.REVOKED
    assert (log := cell.report()).refused == [reason]
    assert not only(Data, log.server)
    aborts(cell.shake(flow), reason)


def test_a_device_without_a_clock_never_goes_back_before_a_date_that_it_has_seen():
    cell, brief = Cell("ecc"), pki().issue("server", Role.SERVER, valid_s=DAY_S)
    cell.now_ns, cell.server_skew_ns = 0, START_NS + 2 * DAY_S * 10**9
    cell.boot_device(has_clock=False)
    assert [cell.shake().outcome for _ in range(2)] == [Flow.FULL, Flow.RESUMED]
    cell.server_skew_ns, cell.database = START_NS, Cell().database
    cell.boot_server(brief)
    cell.boot_device(has_clock=False)
    aborts(cell.shake(), Reason.EXPIRED)


def test_only_the_named_server_is_accepted():
    cell = Cell("ecc")
    cell.shake()
    cell.boot_device(server_name="another")
    aborts(cell.shake(), Reason.UNTRUSTED)


def test_a_certificate_counts_only_for_its_role_and_its_handle():
    cell = Cell("ecc", "certificate")
    cell.boot_device(credentials=pki().issue("neighbour", Role.DEVICE))
    aborts(cell.shake(), Reason.UNTRUSTED)
    with pytest.raises(pqrig.InvalidInput, match="for the role server"):
        cell.boot_server(pki().device)


@pytest.mark.parametrize("wrong", ["handle", "psk"])
def test_a_wrong_handle_or_key_draws_no_reply(wrong):
    cell = Cell("ecc", "psk")
    own = replace(cell.enrolment, **{wrong: flipped(getattr(cell.enrolment, wrong), 0)})
    provision(cell.flash, own.handle, own.psk, START_NS)
    cell.boot_device()
    aborts(log := cell.shake(), Reason.UNTRUSTED)
    assert [data[0] for data in log.downlink] == [Kind.REFUSE]


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("flow", [Flow.FULL, Flow.RESUMED])
@pytest.mark.parametrize("authentication", ["none", "psk", "certificate"])
def test_a_replayed_device_opens_nothing(authentication, flow, restarts):
    cell = Cell("hybrid", authentication, validates_addresses=False)
    cell.shake()
    recorded = cell.shake(flow).uplink + cell.report().uplink
    if restarts:
        cell.boot_server()
    for peer in "ue", "stranger":
        log = cell.to_server(recorded, peer)
        assert not only((Connected, Data), log.server)
    if flow is Flow.RESUMED or authentication != "none":
        assert log.refused[0] is (Reason.STALE if flow is Flow.RESUMED else Reason.REPLAYED)
    assert cell.shake().outcome is Flow.RESUMED


def test_a_replayed_server_opens_nothing():
    cell = Cell("ecc", "psk")
    [reply, _] = cell.shake().downlink
    old = changing(lambda data: data[:5] + reply[5:] if data[0] == Kind.REPLY else data)
    aborts(cell.shake(Flow.FULL, old), Reason.BAD_TAG)


def test_a_server_whose_counter_went_back_is_refused():
    cell = Cell("ecc")
    cell.shake()
    cell.server_skew_ns, cell.database = -60 * 10**9, Cell().database
    cell.boot_server()
    aborts(cell.shake(), Reason.REPLAYED)
    cell.wait(61)
    assert cell.shake().outcome is Flow.CACHED


@pytest.mark.parametrize("authentication", ["psk", "certificate"])
def test_a_forged_counter_locks_nobody_out(authentication):
    cell = Cell("ecc", authentication)
    [hello, *_] = cell.shake().uplink
    assert int.from_bytes(hello[COUNTER]) == 1

    def forge(data):
        return data[: COUNTER.start] + b"\xff" * 8 + data[COUNTER.stop :]

    cell.to_server([forge(hello)])
    assert not cell.shake(Flow.FULL, editing(Kind.HELLO, forge)).opened
    high = editing(Kind.REPLY, lambda data: data[:8] + b"\xff" * 8 + data[16:])
    assert not cell.shake(Flow.FULL, high).opened
    assert cell.shake(Flow.FULL).outcome is Flow.FULL
    assert cell.database.device(cell.enrolment.handle).counter == 4


def test_another_devices_certificate_cannot_raise_a_counter():
    cell = Cell("ecc", "certificate")
    own_flash, cell.flash = cell.flash, Flash()
    provision(cell.flash, cell.enrolment.handle, bytes(32), START_NS)
    cell.boot_device(credentials=pki().issue("eve", Role.DEVICE))
    aborts(cell.shake(), Reason.UNTRUSTED)
    cell.flash = own_flash
    cell.boot_device()
    assert cell.shake().outcome is Flow.FULL


def test_an_overheard_ticket_id_neither_resumes_nor_spends_the_ticket():
    cell = Cell("ecc", "psk")
    cell.shake()

    def racing(data, _):
        if data[0] == Kind.HELLO:
            assert cell.to_server([flipped(data, -20)]).refused == [Reason.STALE]
        return [(0.1, data)]

    assert cell.shake(link=racing).outcome is Flow.RESUMED


def test_the_server_ends_a_line_of_tickets_a_week_after_its_signatures():
    cell, flows = Cell("ecc", "psk"), []
    cell.boot_device(has_clock=False)
    for _ in range(4):
        flows.append(cell.shake().outcome)
        cell.wait(3 * DAY_S)
    assert flows == [Flow.FULL, Flow.RESUMED, Flow.RESUMED, Flow.CACHED]


@pytest.mark.parametrize("authentication", ["psk", "certificate"])
@pytest.mark.parametrize("meanwhile", ["the device connects", "the ticket ends"])
def test_a_stolen_ticket_cannot_be_kept_alive_in_an_unfinished_handshake(meanwhile, authentication):
    cell, thief = Cell("ecc", authentication), Cell("ecc", authentication, seed=2)
    cell.shake()
    cell.wait(7 * DAY_S - 600)
    thief.flash.slots, thief.server, thief.now_ns = dict(cell.flash.slots), cell.server, cell.now_ns
    thief.boot_device()
    thief.device.connect(thief.now_ns)
    [reply] = cell.to_server([thief.device.poll(thief.now_ns)[-1].data]).downlink
    thief.deliver(reply, is_uplink=False)
    [finish] = thief.device.poll(thief.now_ns)
    if meanwhile == "the ticket ends":
        cell.wait(700)
    else:
        assert cell.shake().outcome is Flow.CACHED
    assert cell.to_server([finish.data]).refused == [Reason.STALE]
    assert cell.shake().outcome is (Flow.CACHED if "ends" in meanwhile else Flow.RESUMED)


@pytest.mark.parametrize("weaker", [("hybrid", "none"), ("ecc", "psk")])
def test_a_ticket_counts_only_for_its_own_suite_and_authentication(weaker):
    cell, earlier = Cell("hybrid", "psk"), Cell(*weaker)
    cell.shake()
    earlier.database = cell.database
    earlier.boot_server()
    Memory(earlier.flash).save(ceiling=100)
    earlier.boot_device()
    earlier.shake()
    Memory(cell.flash).save(ticket=Memory(earlier.flash).state.ticket, ceiling=1000)
    cell.boot_device()
    log = cell.shake()
    assert (log.outcome, log.refused) == (Flow.CACHED, [Reason.STALE])


def test_full_tables_drop_their_oldest_and_its_device_recovers(monkeypatch):
    monkeypatch.setattr(server, "MAX_HALF_OPEN", 1)
    monkeypatch.setattr(server, "MAX_SESSIONS", 1)
    monkeypatch.setattr(database, "MAX_ANONYMOUS_TICKETS", 1)
    first, second = Cell("ecc"), Cell("ecc", seed=2)
    second.server, second.address, crowded = first.server, "other", []

    def crowding(data, _):
        if data[0] == Kind.FINISH and not crowded:
            crowded.append(second.shake())
        return [(0.1, data)]

    log = first.shake(link=crowding)
    assert (log.outcome, log.restarts, len(log.opened)) == (Flow.CACHED, 1, 1)
    assert second.report().refused == [Reason.CLOSED]
    assert (log := second.shake()).refused == [Reason.STALE]
    assert log.outcome is Flow.CACHED


def test_a_device_has_one_session_however_many_others_have_come_and_gone(monkeypatch):
    monkeypatch.setattr(server, "MAX_SESSIONS", 2)
    cell, other = Cell("ecc", "psk"), Cell("ecc", "psk", seed=2)
    other.server = cell.server
    [first] = cell.shake().opened
    for name in "ab":
        enrolment = cell.database.enrol(name)
        provision(other.flash, enrolment.handle, enrolment.psk, START_NS)
        other.boot_device()
        assert other.shake().opened
        other.device.close()
        other.run()
    assert cell.shake().opened
    with pytest.raises(pqrig.ProtocolError, match="no session"):
        cell.server.send(b"", first.session_id, cell.now_ns)


def test_an_oversized_hello_is_dropped_unanswered():
    heads = [bytes([Kind.HELLO, 1, 2, 3, total, 0, total, 0x80]) for total in (1, 255)]
    log = Cell().to_server([heads[0] + bytes(1025), heads[1] + b"x"])
    assert (log.refused, log.downlink) == ([Reason.TOO_LARGE] * 2, [])


def test_a_server_that_cannot_store_refuses():
    cell = Cell("ecc", "psk")
    cell.database.close()
    aborts(cell.shake(), Reason.BUSY)


def test_an_unproven_address_gets_fewer_bytes_than_it_sent():
    cell = Cell()
    hello = [data for data in cell.shake().uplink if data[0] == Kind.HELLO]
    guess = bytes([Kind.ECHO]) + hello[0][1:5] + bytes(11)
    log = cell.to_server([*hello, guess])
    assert {data[0] for data in log.downlink} == {Kind.CHALLENGE}
    assert sum(map(len, log.downlink)) == 32


def test_floods_displace_neither_a_handshake_nor_a_session(monkeypatch):
    monkeypatch.setattr(server, "MAX_HELLOS", 8)
    cell = Cell("ecc")
    [hello, *_] = cell.shake().uplink

    def flooding(data, is_uplink):
        if data[0] in (Kind.FINISH, Kind.DATA):
            cell.to_server(hello[:1] + i.to_bytes(4) + hello[5:] for i in range(20))
        return [(0.1, data)]

    assert cell.shake(Flow.FULL, flooding).restarts == 0
    assert only(Data, cell.report(link=flooding).server)


@pytest.mark.parametrize("authentication", ["none", "psk", "certificate"])
def test_mangled_datagrams_raise_nothing_and_forge_nothing(authentication):
    chance = random.Random(1)

    def mangled(data):
        return chance.choice(
            [
                data[: chance.randrange(len(data))],
                data + chance.randbytes(chance.randint(1, 2000)),
                flipped(data, chance.randrange(len(data))),
                chance.randbytes(1) + data[1:],
                bytes([chance.choice(list(Kind))]) + data[1:5] + chance.randbytes(3) + data[8:],
            ]
        )

    def link(data, _):
        return [(0.05, mangled(data))] * (chance.random() < 0.3) + [(0.1, data)]

    cell, opened = Cell("ecc", authentication, datagram_bytes=128), 0
    for _ in range(100):
        log = cell.shake(chance.choice(list(Flow)), link)
        if isinstance(log.outcome, Flow):
            opened += 1
            assert [each.data for each in only(Data, cell.report(b"1", link).server)] == [b"1"]
    assert opened > 50
    assert isinstance(cell.shake().outcome, Flow)
