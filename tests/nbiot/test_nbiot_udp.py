"""`pqrig.nbiot`'s server and device, on loopback."""

import re
import shutil
import socket
from dataclasses import replace
from pathlib import Path

import pytest
from support.needs import ROOT

import pqrig
from pqrig import Reason, nbiot
from pqrig.nbiot import folders, serving

PATIENCE_S = 30


def refusal(*arguments, **options):
    with pytest.raises(pqrig.ProtocolError) as caught:
        nbiot.device(*arguments, **options)
    return caught.value.reason


def places(handshake):
    return {(op.subject, op.operation): (op.count, op.target) for op in handshake.operations}


def test_the_manuals_example_runs(capsys):
    page = (ROOT / "docs/nbiot-protocol.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    *flows, answer, listed = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in flows] == ["full", "cached", "resumed"]
    assert answer == "b'thank you'"
    assert "is_revoked=True" in listed


@pytest.mark.parametrize("authentication", ["none", "psk", "certificate"])
@pytest.mark.parametrize("suite", ["ecc", "pqc", "HYBRID"])
def test_one_enrolment_serves_every_suite_through_restarts(suite, authentication):
    options = {"suite": suite, "authentication": authentication}
    for wanted, flow in ("resumed", "full"), ("resumed", "resumed"), ("cached", "cached"):
        with (
            nbiot.server("lab", **options) as server,
            nbiot.device(server.address, "meter", handshake=wanted, **options) as meter,
        ):
            assert (meter.handshake.flow, meter.handshake.server) == (flow, "server")
            meter.send(b"21.5 C")
            sender = None if authentication == "none" else "meter"
            assert server.receive(PATIENCE_S) == nbiot.Message(
                b"21.5 C", meter.address, sender, meter.handshake.session_id
            )


def test_a_socket_carries_the_bytes_that_the_manual_lists():
    with nbiot.server("lab") as server, nbiot.device(server.address, "meter", coverage=2) as meter:
        done = meter.handshake, meter.reconnect("cached"), meter.reconnect()
    assert [each.wire_bytes for each in done] == [13_087, 4_709, 2_028]
    checks = [places(each).get(("ML-DSA-44", "verify")) for each in done]
    assert checks == [(3, "host"), (1, "host"), None]


def test_a_device_resumes_by_itself_after_the_server_restarts(caplog):
    with nbiot.server("lab") as first:
        meter = nbiot.device(first.address, "meter")
    with meter, nbiot.server("lab", port=int(first.address.split(":")[1])) as second:
        for _ in range(10 * PATIENCE_S):
            meter.send(b"again")
            if message := second.receive(0.1):
                break
    assert (message.data, meter.handshake.flow) == (b"again", "resumed")
    assert "a message was lost" in caplog.text


@pytest.mark.parametrize("authentication", ["psk", "certificate"])
def test_a_running_server_follows_enrolment_and_revocation(authentication):
    options = {"authentication": authentication}
    with nbiot.server("lab", **options) as server:
        nbiot.device(server.address, nbiot.enrol("lab", "late"), **options).close()
        assert nbiot.revoke("lab", "late") == 2
        assert refusal(server.address, "late", **options) is Reason.REVOKED
        nbiot.device(server.address, nbiot.enrol("lab", "late", out="anew"), **options).close()
        assert refusal(server.address, "late", **options) is Reason.UNTRUSTED


def test_a_revoked_devices_certificates_do_not_serve_its_successor():
    nbiot.revoke("lab", "meter")
    nbiot.enrol("lab", "meter", out="anew")
    for old in Path("meter").glob("*.*"):
        shutil.copy(old, "anew")
    with nbiot.server("lab", authentication="certificate") as server:
        assert refusal(server.address, "anew", authentication="certificate") is Reason.REVOKED


def test_a_running_server_follows_its_certificates_and_lists(monkeypatch, caplog):
    monkeypatch.setattr(serving, "_RELOAD_NS", 0)
    issuer = pqrig.Authority("lab/authority/issuer-ed25519.key")
    with nbiot.server("lab") as server, nbiot.device(server.address, "meter") as meter:
        issuer.revoke("lab/ed25519.cert")
        shutil.copy(issuer.revocation_path, "lab/trust")
        with pytest.raises(pqrig.ProtocolError, match="revoked"):
            meter.reconnect()
        issuer.issue("lab/ed25519.pub", out="renewed", role="server")
        Path("renewed.cert").replace("lab/ed25519.cert")
        assert meter.reconnect().flow == "intermediate"
        Path("lab/ed25519.cert").write_text("half a file")
        assert meter.reconnect("cached").flow == "cached"
    assert "Keeping the keys that were read before" in caplog.text


def test_a_server_sends_nothing_to_a_silent_device_that_a_new_list_revokes(monkeypatch):
    monkeypatch.setattr(serving, "_RELOAD_NS", 0)
    issuer, options = pqrig.Authority("lab/authority/issuer-ed25519.key"), {"suite": "ecc"}
    with (
        nbiot.server("lab", authentication="certificate", **options) as server,
        nbiot.device(server.address, "meter", authentication="certificate", **options) as meter,
    ):
        issuer.revoke("meter/ed25519.cert")
        shutil.copy(issuer.revocation_path, "lab/trust")
        with pytest.raises(pqrig.ProtocolError, match="revoked"):
            server.send(b"secret", meter.handshake.session_id)


def test_a_device_refuses_a_revoked_a_foreign_or_an_unwanted_server():
    issuer = pqrig.Authority("lab/authority/issuer-ml-dsa-44.key")
    with nbiot.server(nbiot.init("other"), authentication="none") as server:
        assert refusal(server.address, "meter", authentication="none") is Reason.UNTRUSTED
    with nbiot.server("lab") as server:
        assert refusal(server.address, "meter", peer="another") is Reason.UNTRUSTED
        assert refusal(server.address, "meter", suite="ecc") is Reason.SUITE
        issuer.revoke("lab/ml-dsa-44.cert")
        shutil.copy(issuer.revocation_path, "meter/trust")
        assert refusal(server.address, "meter") is Reason.REVOKED


def test_an_anonymous_device_needs_only_the_roots():
    shutil.copytree("lab/trust", "guest/trust")
    Path("guest/trust/._root-ed25519.cert").write_bytes(b"\0\5\x16\7")
    with nbiot.server("lab", authentication="none") as server:
        for flow in "full", "resumed":
            with nbiot.device(server.address, "guest", authentication="none", clock=False) as guest:
                assert guest.handshake.flow == flow


@pytest.mark.parametrize("slots", [["state-a"], ["state-a", "state-b"]])
def test_a_cut_at_its_first_writes_does_not_strand_an_anonymous_device(slots):
    shutil.copytree("lab/trust", "guest/trust")
    for slot in slots:
        Path("guest", slot).touch()
    with nbiot.server("lab", authentication="none") as server:
        nbiot.device(server.address, "guest", authentication="none").close()


def test_a_silent_or_absent_server_is_named():
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        assert refusal(silent.getsockname(), "meter", timeout_s=0.1) is Reason.TIMEOUT
        silent.connect(silent.getsockname())  # the port stays ours, and refuses everyone else
        assert refusal(silent.getsockname(), "meter") is Reason.UNREACHABLE


def test_a_folder_serves_one_device_at_a_time():
    with (
        nbiot.server("lab") as server,
        nbiot.device(server.address, "meter"),
        pytest.raises(pqrig.StorageError, match="another device is using"),
    ):
        nbiot.device(server.address, "meter")


def test_a_full_disk_fails_the_handshake_and_not_the_next(monkeypatch):
    def write(self, slot, data):
        if slot == "chains":
            raise pqrig.StorageError("no space left")
        real(self, slot, data)

    real = folders.FolderFlash.write
    with nbiot.server("lab") as server:
        with monkeypatch.context() as patch:
            patch.setattr(folders.FolderFlash, "write", write)
            with pytest.raises(pqrig.StorageError, match="no space left"):
                nbiot.device(server.address, "meter")
        nbiot.device(server.address, "meter").close()


def on_board(board, monkeypatch):
    """A mutual handshake, and what the board itself was asked to run."""
    asked, run = [], board._run
    monkeypatch.setattr(
        board, "_run", lambda e, job: asked.append((e.name, job.operation)) or run(e, job)
    )
    with (
        nbiot.server("lab", authentication="certificate") as server,
        nbiot.device(server.address, "meter", authentication="certificate", board=board) as meter,
    ):
        meter.send(b"from the board")
        assert server.receive(PATIENCE_S).data == b"from the board"
    there = {what: n for what, (n, target) in places(meter.handshake).items() if target != "host"}
    assert there == {what: asked.count(what) for what in asked}
    return meter.handshake


def test_what_a_board_lacks_runs_on_the_host(monkeypatch):
    def reduced(entry):
        if entry.name == "X25519" or entry.profile == "fast":
            return replace(entry, work_bytes=2**31)
        return replace(entry, operations=("verify",)) if entry.name == "Ed25519" else entry

    with pqrig.open_board("virtual") as board:
        info = replace(board.info, implementations=tuple(map(reduced, board.info.implementations)))
        monkeypatch.setattr(pqrig.Board, "info", info)
        done = on_board(board, monkeypatch)
    assert places(done) == {
        ("X25519", "keygen"): (1, "host"),
        ("X25519", "decaps"): (1, "host"),
        ("Ed25519", "verify"): (3, "virtual"),
        ("Ed25519", "sign"): (1, "host"),
        ("ML-KEM-512", "keygen"): (1, "virtual"),
        ("ML-KEM-512", "decaps"): (1, "virtual"),
        ("ML-DSA-44", "verify"): (3, "virtual"),
        ("ML-DSA-44", "sign"): (1, "virtual"),
    }


@pytest.mark.slow
def test_the_fpga_systems_accelerators_do_all_of_a_devices_work(rtl_board, monkeypatch):
    done = on_board(rtl_board, monkeypatch)
    assert done.origin == "emulated"
    assert len(done.operations) == 8
    assert {(op.target, op.backend) for op in done.operations} == {("rtl", "accelerated")}
