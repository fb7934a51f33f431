"""`pqrig.v2v` and its commands, on loopback."""

import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner
from support import needs

import pqrig
from pqrig import v2v
from pqrig.cli import main
from pqrig.protocols.v2v import freshness, receiver
from pqrig.schemes.signatures import SignatureScheme

PATIENCE_S = 30
SEOUL = {"latitude": 37.5665, "longitude": 126.978, "speed_m_s": 13.9, "heading": 90.0}


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """On a busy machine, a thread may wait for longer than a message lasts."""
    monkeypatch.setattr(freshness, "MAX_AGE_NS", PATIENCE_S * 10**9)
    for name in ("MAX_AGE_NS", "_MESSAGE_NS"):
        monkeypatch.setattr(receiver, name, PATIENCE_S * 10**9)


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    needs.extra("pycrate_asn1dir", name="v2x")
    folder = tmp_path_factory.mktemp("keys")
    authority = pqrig.Authority.create(folder / "ca", signature="ML-DSA-44")
    for name, signature in (("car", "ML-DSA-44"), ("van", "Falcon-512"), ("gone", "ML-DSA-44")):
        pqrig.keygen(folder / name, signature=signature)
        authority.issue(folder / f"{name}.pub", role="vehicle")
    authority.revoke(folder / "gone.cert")
    for name in ("root", "old", "bare"):
        pqrig.keygen(folder / name, signature="ECDSA-P256")
    pqrig.keygen(folder / "lone")
    assert v2v.certify(folder / "old.pub", ca=folder / "root.key") == folder / "old.oer"
    return folder


@pytest.fixture(autouse=True)
def among_the_keys(keys, monkeypatch):
    monkeypatch.chdir(keys)


@pytest.fixture
def sink():
    with socket.socket(type=socket.SOCK_DGRAM) as own:
        own.bind(("127.0.0.1", 0))
        own.settimeout(PATIENCE_S)
        yield own


@pytest.mark.parametrize(
    ("options", "trust", "signature", "name"),
    [
        ({"key": "car.key"}, "ca.cert", "ML-DSA-44", "car"),
        ({"key": "car.key", "split": "Structured"}, "ca.cert", "ML-DSA-44", "car"),
        ({"key": "van.key", "split": "naive", "frame_limit": 400}, "ca.cert", "Falcon-512", "van"),
        ({"key": "old.key"}, "root.oer", "ECDSA-P256", None),
        ({"key": ["old.key", "car.key"], "hybrid": True}, "root.oer", "ECDSA-P256", None),
        (
            {"key": ["car.key", "old.key"], "hybrid": True},
            ["ca.cert", "root.oer"],
            "ECDSA-P256+ML-DSA-44",
            "car",
        ),
    ],
)
def test_a_message_arrives_with_its_fields(options, trust, signature, name):
    with v2v.listen(trust=trust) as listener, v2v.broadcast(listener.address, **options) as vehicle:
        vehicle.send(**SEOUL)
        vehicle.send_payload(b"no BSM")
        first, second = listener.receive(PATIENCE_S), listener.receive(PATIENCE_S)
    assert {field: getattr(first, field) for field in SEOUL} == SEOUL
    assert (first.signature, first.name) == (signature, name)
    assert 0 <= first.age_s <= (datetime.now(UTC) - first.time).total_seconds() + 0.01 < PATIENCE_S
    assert (second.payload, second.latitude) == (b"no BSM", None)


def test_pseudonyms_take_turns_and_each_has_a_new_socket():
    options = {"key": ["car.key", "van.key"], "change_every_s": 1e-9}
    with v2v.listen(trust="ca.cert") as ear, v2v.broadcast(ear.address, **options) as vehicle:
        heard = []
        for _ in range(4):
            vehicle.send()
            heard.append(ear.receive(PATIENCE_S))
            assert heard[-1].signer == vehicle.signer
    assert [each.name for each in heard] == ["van", "car", "van", "car"]
    assert len({each.address for each in heard}) > 1


def test_a_listener_follows_the_date_forwards_but_never_back(monkeypatch):
    date_ns = time.time_ns()
    with v2v.listen(trust="ca.cert") as ear, v2v.broadcast(ear.address, key="car.key") as vehicle:
        for hours, payload in ((1, b"after a sleep"), (0, b"set back"), (2, b"later")):
            monkeypatch.setattr(time, "time_ns", lambda h=hours: date_ns + h * 3600 * 10**9)
            vehicle.send_payload(payload)
            if hours:
                message = ear.receive(PATIENCE_S)
                assert (message.payload, round(message.age_s)) == (payload, 0)
            else:
                assert ear.receive(0.05) is None


def test_a_revoked_vehicle_is_not_heard(caplog):
    caplog.set_level("INFO", "pqrig.v2v")
    with v2v.listen(trust="ca.cert") as listener:
        for key in ("gone.key", "car.key"):
            with v2v.broadcast(listener.address, key=key) as vehicle:
                vehicle.send()
        assert listener.receive(PATIENCE_S).name == "car"
    assert "the certificate of gone is revoked" in caplog.text


def test_a_vehicle_asks_for_a_certificate_and_its_owner_answers(sink):
    place = sink.getsockname()

    def pass_on(frames, listener):
        """Then a known sender's message, which shows that the frames have been dealt with."""
        host, port = listener.address.split(":")
        for frame in frames:
            sink.sendto(frame, (host, int(port)))
        with v2v.broadcast(listener.address, key="van.key") as marker:
            marker.send_payload(b"mark")
        return [each.name for each in iter(lambda: _before_mark(listener), None)]

    with (
        v2v.listen(trust="ca.cert") as car_ear,
        v2v.listen(trust="ca.cert") as van_ear,
        v2v.broadcast(place, key="car.key", listener=car_ear) as car,
        v2v.broadcast(place, key="van.key", listener=van_ear) as van,
    ):
        car.send()
        unanswered = car.send()
        assert (len(unanswered), pass_on(unanswered, van_ear)) == (3, [])
        pass_on(van.send(), car_ear)
        answer = car.send()
        assert (len(answer), pass_on(answer, van_ear)) == (5, ["car"])


def _before_mark(listener):
    message = listener.receive(PATIENCE_S)
    return None if message.payload == b"mark" else message


def test_datagrams_that_wait_are_verified_as_a_batch(monkeypatch):
    batches, real, go = [], SignatureScheme.verify_many, threading.Event()
    monkeypatch.setattr(
        SignatureScheme, "verify_many", lambda *given: batches.append(given) or real(*given)
    )
    with v2v.listen(trust="ca.cert") as ear, v2v.broadcast(ear.address, key="van.key") as vehicle:
        vehicle.send()
        assert ear.receive(PATIENCE_S)
        ear._driver._loop.call_soon_threadsafe(go.wait, PATIENCE_S)
        for number in range(12):
            vehicle.send_payload(bytes([number]))
        go.set()
        assert [ear.receive(PATIENCE_S).payload[0] for _ in range(12)] == list(range(12))
    assert batches


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"key": "lone.key"}, "role vehicle"),
        ({"key": "bare.key"}, "pqrig v2v certify"),
        ({"key": []}, "at least one key"),
        ({"key": ["car.key", "old.key"]}, "only in hybrid mode"),
        ({"key": "car.key", "hybrid": True}, "not 0 for 1"),
        ({"key": "car.key", "frame_limit": 300}, "does not fit the frame limit of 300 bytes"),
        ({"key": "old.key", "frame_limit": 200}, "does not fit the frame limit of 200 bytes"),
        ({"key": "car.key", "change_every_s": 0}, "more than 0 seconds"),
    ],
)
def test_a_broadcaster_that_cannot_work_is_refused_at_once(options, complaint, sink):
    with pytest.raises(pqrig.Error, match=complaint):
        v2v.broadcast(sink.getsockname(), **options)


def test_a_bad_message_is_refused_and_the_next_goes_out(sink):
    with v2v.broadcast(sink.getsockname(), key="car.key") as vehicle:
        with pytest.raises(pqrig.InvalidInput, match="latitude is from -90 to 90"):
            vehicle.send(latitude=91)
        with pytest.raises(pqrig.InvalidInput, match="1 to 1024 bytes"):
            vehicle.send_payload(bytes(1025))
        frames = vehicle.send()
        assert [sink.recv(4096) for _ in frames] == frames
    with pytest.raises(pqrig.ProtocolError, match="closed"):
        vehicle.send()


@pytest.mark.parametrize(
    ("subject", "options", "complaint"),
    [
        ("car.pub", {}, "pqrig ca issue"),
        ("old.pub", {}, "old.oer"),
        ("root.pub", {}, "own key"),
        ("bare.pub", {"days": 0}, "days must be"),
    ],
)
def test_certify_refuses(subject, options, complaint):
    with pytest.raises(pqrig.Error, match=complaint):
        v2v.certify(subject, ca="root.key", **options)


def test_a_wrong_certificate_file_is_named(tmp_path, sink):
    shutil.copy("bare.key", tmp_path)
    shutil.copy("old.oer", tmp_path / "bare.oer")
    with pytest.raises(pqrig.InvalidKey, match="for another key"):
        v2v.broadcast(sink.getsockname(), key=tmp_path / "bare.key")
    shutil.copy("ca.cert", tmp_path / "ca.oer")
    with pytest.raises(pqrig.InvalidKey, match=r"ca\.oer is no IEEE 1609\.2 certificate"):
        v2v.listen(trust=tmp_path / "ca.oer")
    with pytest.raises(pqrig.InvalidInput, match="not a vehicle's"):
        v2v.listen(trust="old.oer")


def test_the_two_commands_talk():
    script = (
        "from pqrig.cli import main; from pqrig.protocols.v2v import freshness;"
        f"freshness.MAX_AGE_NS = {PATIENCE_S} * 10**9; main()"
    )
    line = f"v2v listen --trust ca.cert --port 0 --count 2 --timeout {PATIENCE_S}"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, *line.split()], **pipes) as listener:
        address = re.search(r"127\.0\.0\.1:\d+", listener.stderr.readline())[0]
        line = f"v2v broadcast {address} --key car.key --latitude 37.5 --speed 3 --count 6"
        sent = CliRunner().invoke(main, [*line.split(), "--rate", "100"], catch_exceptions=False)
        heard = listener.communicate(timeout=PATIENCE_S)[0].splitlines()
    assert "Messages: 6. With certificates, frames: 21;" in sent.stdout
    assert (listener.returncode, len(heard)) == (0, 2)
    assert heard[0].endswith("(car) ML-DSA-44: latitude 37.5000000, speed 3.00 m/s")
