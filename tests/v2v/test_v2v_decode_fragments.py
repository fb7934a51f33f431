"""`decode` joins and verifies our own post-quantum and hybrid messages."""

import json
import random
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import needs
from support.v2v import Road, flipped
from support.v2v_formats import PAYLOAD, write_pcap

import pqrig
from pqrig.cli import main
from pqrig.protocols.v2v import dot2, splits
from pqrig.protocols.v2v.framing import SPLITS, Cutter
from pqrig.v2v import decode

NO_CERTIFICATE = "the signer's certificate is not in the file"


@pytest.fixture
def rows_of(tmp_path):
    return lambda frames, **options: decode(write_pcap(tmp_path / "air.pcap", frames), **options)


@pytest.mark.parametrize(
    ("options", "scheme"), [([], "ML-DSA-44"), (["--hybrid"], "ECDSA-P256+ML-DSA-44")]
)
def test_a_simulations_capture_verifies(options, scheme, tmp_path):
    needs.extra("pycrate_asn1dir", name="v2x")
    path = tmp_path / "air.pcap"
    simulate = "v2v simulate --signature ML-DSA-44 --vehicles 3 --duration 1 --costs none --seed 1"
    done = CliRunner().invoke(main, [*simulate.split(), *options, "--pcap", str(path)])
    assert done.exit_code == 0, done.output
    rows = json.loads(CliRunner().invoke(main, f"v2v decode {path} --format json").stdout)
    assert len(rows) >= 30
    kinds = {(row["type"], row["scheme"], row["split"], row["frames"]) for row in rows}
    assert kinds == {("BSM", scheme, "coded", 3)}
    assert all(row["verified"] and abs(row["latitude"]) < 90 for row in rows)
    assert len({(row["source"], row["signer"], row["id"]) for row in rows}) == 3


@pytest.mark.parametrize("hybrid", [False, True])
@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("signature", ["ML-DSA-87", "Falcon-512"])
def test_every_split_in_any_order(signature, split, hybrid, rows_of):
    road = Road(signature, split, hybrid=hybrid, introduce=False)
    frames = [frame for _ in range(3) for frame in road.everything(PAYLOAD)]
    random.Random(1).shuffle(frames)
    rows = rows_of(frames)
    expected = [True, -33.8688197, split, road.pseudonym.id.hex()]
    assert rows[["verified", "latitude", "split", "signer"]].to_numpy().tolist() == [expected] * 3
    assert sorted(rows["time"])[-1].value == road.now_ns


@pytest.mark.parametrize("hybrid", [False, True])
@pytest.mark.parametrize(
    ("split", "status"), [("naive", "incomplete: 1 of 2 frames"), ("coded", "ok")]
)
def test_a_lost_frame(split, status, hybrid, rows_of):
    road = Road(split=split, hybrid=hybrid, introduce=False)
    row = rows_of(road.everything(PAYLOAD) + road.frames(PAYLOAD)[1:]).iloc[1]
    assert (row["status"], row["latitude"]) == (status, -33.8688197)


@pytest.mark.parametrize("hybrid", [False, True])
def test_a_changed_bit_fails_unless_parity_replaces_its_frame(hybrid, rows_of):
    road = Road(hybrid=hybrid, introduce=False)
    start, (first, second, parity) = road.everything(), road.frames()
    for index in range(6, len(first), 97):
        damaged = [*start, flipped(first, index), second]
        assert rows_of(damaged)["verified"].sum() == 1
        assert rows_of([*damaged, parity])["verified"].sum() == 2


@pytest.mark.parametrize("hybrid", [False, True])
@pytest.mark.parametrize("split", SPLITS)
def test_a_wrong_signature_in_sound_frames_fails(split, hybrid, rows_of, monkeypatch):
    road, cut = Road(split=split, hybrid=hybrid, introduce=False), Cutter.cut
    start = road.everything()
    monkeypatch.setattr(Cutter, "cut", lambda self, sent, proof: cut(self, sent, flipped(proof, 9)))
    assert rows_of(start + road.frames())["status"].tolist() == ["ok", "invalid signature"]


def test_a_hybrid_message_needs_both_certificates(rows_of):
    road = Road(hybrid=True, introduce=False)
    with_classical, post_quantum = road.send()
    assert rows_of(with_classical)["status"].tolist() == [NO_CERTIFICATE]
    assert rows_of(post_quantum + road.frames())["status"].tolist() == [NO_CERTIFICATE]


def test_a_given_key_passes_only_what_it_signed(rows_of):
    plain, hybrid = Road(introduce=False), Road(hybrid=True, introduce=False, seed=2)
    baseline = Road("ECDSA-P256", introduce=False)
    frames = plain.frames() + hybrid.everything() + baseline.everything()
    keys = {
        plain.pseudonym.identity.key: [True, False, False],  # with no certificate
        hybrid.pseudonym.identity.key: [False, True, False],
        hybrid.pseudonym.classical.key: [False, True, False],
        baseline.pseudonym.classical.key: [False, False, True],
        pqrig.signature("Falcon-512").generate(): [False, False, False],
    }
    for key, expected in keys.items():
        rows = rows_of(frames, public_key=key.public_key.to_bytes().hex())
        assert rows["verified"].tolist() == expected


def test_a_message_with_a_false_head_is_a_row(rows_of):
    (fragment,) = splits.repeating(splits.Split.NAIVE, 3, b"\xff" * 30, [bytes(9)])
    (status,) = rows_of([dot2.unsecured_frame(fragment)])["status"]
    assert status == "malformed: a message's head does not fit the message"


def test_a_capture_and_a_certificate_of_version_1_still_verify():
    """The capture's certificate and its coded message can be joined only through parity."""
    needs.extra("pycrate_asn1dir", name="v2x")
    samples = Path(__file__).with_name("samples")
    rows = decode(samples / "version1.pcap")
    assert rows[["scheme", "split", "latitude", "status"]].fillna("").to_numpy().tolist() == [
        ["ML-DSA-44", "naive", 37.5, "ok"],
        ["ML-DSA-44", "structured", 38.5, "ok"],
        ["ECDSA-P256+ML-DSA-44", "coded", 39.5, "ok"],
        ["ECDSA-P256", "", 40.5, "ok"],
    ]
    assert decode(samples / "version1.oer")["verified"].tolist() == [True]
