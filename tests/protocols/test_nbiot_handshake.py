"""The NB-IoT handshake between honest ends on a perfect link."""

import pytest
from support.nbiot import DAY_S, IMSI, IP_UDP_BYTES, Cell, only

import pqrig
from pqrig.protocols.certificates import Role
from pqrig.protocols.endpoint import Closed, Reason
from pqrig.protocols.nbiot.events import FIELDS, Connected, Data, Flow, Forgotten
from pqrig.protocols.nbiot.settings import SUITES

AUTHENTICATIONS = ["none", "psk", "certificate"]


@pytest.mark.parametrize("authentication", AUTHENTICATIONS)
@pytest.mark.parametrize("suite", SUITES)
def test_every_flow_opens_one_session_that_carries_data_both_ways(suite, authentication):
    cell, name = Cell(suite, authentication), None if authentication == "none" else IMSI
    for flow in Flow:
        log = cell.shake(flow)
        [there], [here] = log.opened, only(Connected, log.device)
        assert (there.flow, there.name, here.flow, here.name) == (flow, name, flow, "server")
        assert set(log.fields) <= set(FIELDS) - {"retransmitted", "data"}
        assert log.fields.total() + IP_UDP_BYTES * len(log.datagrams) == log.wire_bytes
        assert cell.report(b"up").server == [Data(b"up", here.session_id, name, "ue")]
        cell.server.send(b"down", there.session_id, cell.now_ns)
        assert [each.data for each in only(Data, cell.run().device)] == [b"down"]


@pytest.mark.parametrize("authentication", ["none", "psk"])
def test_the_hybrid_stays_within_its_wire_bytes(authentication):
    cell = Cell("hybrid", authentication)
    for flow, limit in {Flow.FULL: 13_200, Flow.CACHED: 4_800, Flow.RESUMED: 2_100}.items():
        log = cell.shake(flow)
        assert log.outcome is flow
        assert log.wire_bytes <= limit
        assert max(len(each.data) for each in log.datagrams) == 512
        assert log.fields["key_shares"] == 32 + 800 + 32 + 768
        assert log.fields["signatures"] == (0 if flow is Flow.RESUMED else 64 + 2420)


@pytest.mark.parametrize("authentication", AUTHENTICATIONS)
def test_the_imsi_never_appears_on_the_wire(authentication):
    cell = Cell("hybrid", authentication, datagram_bytes=1472)
    logs = [cell.shake(flow) for flow in Flow] + [cell.report()]
    wire = b"".join(each.data[8:] for log in logs for each in log.datagrams)
    packed, swapped = IMSI + "f", "".join(IMSI[i : i + 2][::-1] for i in range(0, 14, 2))
    for form in IMSI.encode(), bytes.fromhex(packed), bytes.fromhex(swapped), int(IMSI).to_bytes(5):
        assert form not in wire


def test_the_cheapest_flow_is_taken_across_reboots_of_both_ends():
    cell, flows = Cell("hybrid", "psk"), []
    for sleep_s in 0, DAY_S, 5 * DAY_S, 2 * DAY_S, 60:
        cell.wait(sleep_s)
        cell.boot_device()
        cell.boot_server()
        flows.append(cell.shake().outcome)
    assert flows == [Flow.FULL, Flow.RESUMED, Flow.RESUMED, Flow.CACHED, Flow.RESUMED]


def test_a_renewed_server_sends_only_its_new_certificates():
    cell = Cell()
    cell.shake()
    cell.boot_server(cell.pki.issue("server", Role.SERVER))
    assert [cell.shake(Flow.CACHED).outcome for _ in range(2)] == [Flow.INTERMEDIATE, Flow.CACHED]


def test_resuming_without_shares_needs_the_consent_of_both_ends():
    cell, strict = Cell(fresh_shares=False), Cell().settings
    cell.shake()
    log = cell.shake()
    assert (log.outcome, log.fields["key_shares"]) == (Flow.RESUMED, 0)
    cell.boot_server(settings=strict)
    log = cell.shake()
    assert (log.outcome, log.refused) == (Flow.CACHED, [Reason.SUITE])


def test_a_session_follows_its_device_to_a_new_address_but_not_a_replay():
    cell = Cell("ecc")
    [opened] = cell.shake().opened
    cell.address = "moved"
    assert cell.to_server(cell.report().uplink).refused == [Reason.REPLAYED]
    cell.server.send(b"here", opened.session_id, cell.now_ns)
    assert [each.peer for each in cell.run().datagrams] == ["moved"]


def test_a_restarted_server_says_that_it_has_forgotten_the_session():
    cell = Cell("ecc")
    cell.shake()
    cell.boot_server()
    assert only(Forgotten, cell.report().device)
    assert cell.shake().outcome is Flow.RESUMED


def test_closing_ends_the_session_and_keeps_the_ticket():
    cell = Cell("ecc")
    [opened] = cell.shake().opened
    cell.device.close()
    assert only(Closed, cell.run().server)
    with pytest.raises(pqrig.ProtocolError, match="no session"):
        cell.server.send(b"", opened.session_id, cell.now_ns)
    with pytest.raises(pqrig.ProtocolError, match="connect first"):
        cell.report()
    assert cell.shake().outcome is Flow.RESUMED


def test_a_message_must_fit_one_datagram():
    cell = Cell("ecc")
    cell.shake()
    assert [len(each) for each in cell.report(bytes(488)).uplink] == [512]
    with pytest.raises(pqrig.InvalidInput, match="holds 488 of data, not 489"):
        cell.report(bytes(489))
