"""J2735, WSMP and IEEE 1609.2, against pycrate's whole type, Wireshark and real units' bytes."""

import hashlib
import math
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from support import needs
from support.v2v_formats import MESSAGE, NOW_S, PAYLOAD, Signer, dissect, flipped, write_pcap

import pqrig
from pqrig.protocols.v2v import asn1, bsm, dot2, wsmp
from pqrig.protocols.v2v.dot2_certificates import Certificate
from pqrig.wire import Malformed

# Around each size at which a COER or WSMP length takes another byte.
SIZES = [0, 1, *range(120, 131), *range(250, 259), 1400, 2000]


@pytest.fixture(scope="module")
def signer():
    return Signer()


@pytest.fixture(scope="module")
def schema(signer):
    from pycrate_asn1dir.ITS_IEEE1609_2 import Ieee1609Dot2

    return Ieee1609Dot2


def test_a_bsm_has_the_fields_of_the_public_sample():
    message = bsm.decode(needs.data("v2x/j2735_bsm.uper").read_bytes())
    core = ElementTree.parse(needs.data("v2x/j2735_bsm.xml")).find(".//coreData")
    paths = (
        "msgCnt id secMark lat long elev accuracy/semiMajor accuracy/semiMinor accuracy/orientation"
        " transmission speed heading angle accelSet/long accelSet/lat accelSet/vert accelSet/yaw"
        " brakes size/width size/length"
    )
    named = {"id": 0xBEA10000, "transmission": 7, "brakes": 0b10000 << 10}
    assert list(message) == [named.get(p) or int(core.findtext(p)) for p in paths.split()]


def test_a_bsm_is_what_a_real_unit_sends():
    real = needs.data("v2x/j2735_bsm.uper").read_bytes()
    core = int.from_bytes(real[4:41]) >> 3 & (1 << 290) - 1  # without the flag for Part II
    assert bsm.encode(bsm.decode(real)) == b"\x00\x14\x25" + (core << 3).to_bytes(37)


def test_a_bsm_keeps_its_values():
    message = bsm.decode(PAYLOAD + bytes(100))
    assert (len(PAYLOAD), message) == (40, MESSAGE)
    assert (message.latitude_deg, message.longitude_deg) == (-33.8688197, 151.2092955)
    assert (message.speed_m_s, message.heading_deg, message.second_s) == (13.9, 271.5, 20)


def test_the_ends_of_each_range():
    edge = bsm.Bsm.of(latitude_deg=90, longitude_deg=-180, speed_m_s=163.8, heading_deg=359.999)
    edge = bsm.decode(bsm.encode(edge))
    assert (edge.latitude_deg, edge.longitude_deg) == (90, 180)
    assert (edge.speed_m_s, edge.heading_deg) == (163.8, 0)


@pytest.mark.parametrize(
    "values",
    [{"latitude_deg": 90.1}, {"longitude_deg": math.nan}, {"speed_m_s": -1}, {"id": 1 << 32}],
)
def test_a_value_past_its_range_is_refused(values):
    with pytest.raises(pqrig.InvalidInput):
        bsm.encode(bsm.Bsm.of(**values))


@pytest.mark.parametrize("data", [b"", PAYLOAD[:-1], b"\0\x13" + PAYLOAD[2:], b"\0\x14\x01\0"])
def test_what_is_no_bsm_is_refused(data):
    with pytest.raises(Malformed):
        bsm.decode(data)


@pytest.mark.parametrize(
    ("psid", "encoded"),
    [(0x20, "20"), (0x80, "8000"), (0x82, "8002"), (0x4080, "c00000"), (0x204097, "e0000017")],
)
def test_a_psid_is_p_encoded(psid, encoded):
    frame = wsmp.wrap(b"ab", psid)
    assert frame.hex() == f"0300{encoded}026162"
    assert wsmp.unwrap(frame) == (psid, b"ab")


def test_wsmp_extensions_are_skipped():
    assert wsmp.unwrap(bytes.fromhex("0b 02 0f01ac 10010c 01 20 01 170100 01 ff")) == (32, b"\xff")


def test_time_counts_leap_seconds():
    def at(*fields):
        return int(datetime(*fields, tzinfo=UTC).timestamp()) * 10**9

    assert dot2.time64(at(2004, 1, 1)) == 0
    assert dot2.time64(at(2007, 1, 1)) == 94_694_401_000_000  # ETSI TS 102 894-2's example
    before, after = at(2016, 12, 31, 23, 59, 59), at(2017, 1, 1)
    assert dot2.time64(after) - dot2.time64(before) == 2_000_000
    for unix_ns in (before, before + 999_999_000, after, NOW_S * 10**9):
        assert dot2.unix_ns(dot2.time64(unix_ns)) == unix_ns


@pytest.mark.parametrize("size", SIZES)
def test_unsecured_data_is_what_pycrate_writes(size, schema):
    payload = random.Random(size).randbytes(size)
    value = {"protocolVersion": 3, "content": ("unsecuredData", payload)}
    frame = dot2.unsecured_frame(payload)
    assert wsmp.unwrap(frame) == (0x20, schema.Ieee1609Dot2Data.to_coer(value))
    assert dot2.read_frame(frame) == payload


@pytest.mark.parametrize("attach", [False, True])
@pytest.mark.parametrize("size", [0, 1, 127, 128, 1400])
def test_a_receiver_that_knows_only_the_standard_verifies_signed_data(size, attach, signer, schema):
    extension = random.Random(size).randbytes(size)
    frame = signer.frame(attach=attach, extension=extension)
    data = wsmp.unwrap(frame)[1]
    schema.Ieee1609Dot2Data.from_coer(data)
    value = schema.Ieee1609Dot2Data.get_val()
    assert schema.Ieee1609Dot2Data.to_coer(value) == data
    signed = value["content"][1]
    assert signed["tbsData"]["payload"]["data"]["content"] == ("unsecuredData", PAYLOAD)
    parts = schema.ToBeSignedData.to_coer(signed["tbsData"]), signer.certificate.encoded
    signature = signed["signature"][1]
    r, s = int.from_bytes(signature["rSig"][1]), int.from_bytes(signature["sSig"])
    key = ec.EllipticCurvePublicKey.from_encoded_point(
        ec.SECP256R1(), signer.key.public_key.to_bytes()
    )
    digests = b"".join(hashlib.sha256(part).digest() for part in parts)
    key.verify(utils.encode_dss_signature(r, s), digests, ec.ECDSA(hashes.SHA256()))

    ours = dot2.read_frame(frame)
    assert (ours.payload, ours.extension) == (PAYLOAD, extension)
    assert (ours.signer, dot2.unix_ns(ours.time_us)) == (digests[-8:], NOW_S * 10**9)
    assert ours.certificate == (signer.certificate if attach else None)
    assert ours.is_signed_by(signer.key.public_key, signer.certificate.hash)
    assert not ours.is_signed_by(signer.key.public_key, signer.root.hash)
    assert not ours.is_signed_by(signer.root_key.public_key, signer.certificate.hash)


@pytest.mark.parametrize("limit", [*range(128, 140), *range(260, 290, 3), 400, 411, 2000, 4095])
def test_the_room_in_a_frame_is_exact(limit, signer):
    room = dot2.unsecured_room(limit)
    assert len(dot2.unsecured_frame(bytes(room))) <= limit
    assert len(dot2.unsecured_frame(bytes(room + 1))) > limit
    for attach in (False, True):
        room = dot2.signed_room(limit, len(PAYLOAD), attach * len(signer.certificate.encoded))
        assert room == 0 or len(signer.frame(attach=attach, extension=bytes(room))) <= limit
        if limit < asn1.MAX_BYTES:
            assert len(signer.frame(attach=attach, extension=bytes(room + 1))) > limit


def test_frames_past_the_formats_limits_are_refused(signer):
    with pytest.raises(pqrig.InvalidInput, match="4095"):
        signer.frame(extension=bytes(dot2.signed_room(10**6, len(PAYLOAD)) + 1))
    largest = bytes(dot2.unsecured_room(10**6))
    assert dot2.read_frame(dot2.unsecured_frame(largest)) == largest
    with pytest.raises(pqrig.InvalidInput, match="16383"):
        dot2.unsecured_frame(largest + b"\0")


def test_a_certificate_names_its_key_its_issuer_and_its_life(signer):
    certificate, root, root_key = signer.certificate, signer.root, signer.root_key.public_key
    assert certificate.public_key == signer.key.public_key.to_bytes()
    assert (certificate.start_s, certificate.end_s) == (NOW_S, NOW_S + 168 * 3600)
    assert (certificate.issuer, root.issuer) == (root.id, None)
    assert certificate.is_issued_by(root_key, root)
    assert root.is_issued_by(root_key, root)
    assert not certificate.is_issued_by(signer.key.public_key, root)
    assert not certificate.is_issued_by(root_key, certificate)


def test_no_changed_bit_makes_another_valid_certificate(signer):
    for bit in range(8 * len(signer.certificate.encoded)):
        try:
            changed = Certificate.read(flipped(signer.certificate.encoded, bit))
        except Malformed:
            continue
        if changed.is_issued_by(signer.root_key.public_key, signer.root):
            assert changed.hash == signer.certificate.hash  # r in another form


@pytest.mark.parametrize("form", [b"\x82\x08", b"\x82\x81\x08", b"\x85\x08", b"\xbf\x41\x08"])
def test_no_other_spelling_of_its_issuer_makes_another_valid_certificate(form, signer):
    encoded = signer.certificate.encoded
    twin = Certificate.read(encoded[:3] + form + encoded[4:])
    assert not twin.is_issued_by(signer.root_key.public_key, signer.root)


def test_a_certificate_is_hashed_in_its_canonical_form(signer, schema):
    schema.Certificate.from_coer(signer.certificate.encoded)
    value, point = schema.Certificate.get_val(), signer.certificate.public_key
    whole = "uncompressedP256", {"x": point[1:33], "y": point[33:]}
    value["toBeSigned"]["verifyKeyIndicator"] = "verificationKey", ("ecdsaNistP256", whole)
    signature = value["signature"][1]
    signature["rSig"] = "compressed-y-1", signature["rSig"][1]
    other = Certificate.read(schema.Certificate.to_coer(value))
    assert len(other.encoded) == len(signer.certificate.encoded) + 32
    assert other.hash == signer.certificate.hash
    assert other.is_issued_by(signer.root_key.public_key, signer.root)


def test_a_real_root_verifies(signer):
    root = Certificate.read(needs.data("v2x/root_certificate.oer").read_bytes())
    assert root.is_issued_by(signer.key.scheme.load_public_key(root.public_key), root)


def test_damaged_frames_raise_only_malformed_and_leave_no_trace(signer):
    draw = random.Random(1)
    good = [signer.frame(attach=True, extension=b"abc"), dot2.unsecured_frame(bytes(130))]
    before = [dot2.read_frame(frame) for frame in good]
    for frame in good:
        for wrong_length in [frame + b"\0", *(frame[:end] for end in range(len(frame)))]:
            with pytest.raises(Malformed):
                dot2.read_frame(wrong_length)
    refused = 0
    for _ in range(1500):
        frame = bytearray(good[0])
        for _ in range(draw.randint(1, 3)):
            frame[draw.randrange(len(frame))] = draw.choice([0, 0x80, 0xFF, draw.randrange(256)])
        try:
            dot2.read_frame(bytes(frame))
        except Malformed:
            refused += 1
    assert refused > 300
    assert [dot2.read_frame(frame) for frame in good] == before


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "data",
    [
        "0380 88ffffffffffffffff",  # a payload of 2^64 bytes
        "0380 8101 00",  # a length in a longer form than it needs
        "038100" + "40038100" * 1000,  # signed data within signed data
        "03810040038000 000120 81 08ffffffffffffffff",  # certificates
        "03810040038000 800120 02 04 80 09 08ffffffffffffffff",  # requests for certificates
        "03810040038000 800120 88ffffffffffffffff",  # extensions
        "03810040038000 800120 823e80 00" + "ff" * 15999,
    ],
    ids=range(7),
)
def test_hostile_lengths_are_refused(data, signer):
    with pytest.raises(Malformed):
        dot2.read(bytes.fromhex(data))


def test_threads_do_not_mix_their_messages(signer):
    def round_trips(number):
        extension = bytes([number]) * (number + 1)
        frames = (signer.frame(attach=True, extension=extension) for _ in range(40))
        return {dot2.read_frame(frame).extension for frame in frames} == {extension}

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert all(pool.map(round_trips, range(4)))
    finally:
        sys.setswitchinterval(interval)


def test_only_signed_data_needs_the_extra():
    program = (
        "import sys; sys.modules['pycrate_asn1dir'] = None\n"
        "from pqrig.protocols.v2v import dot2\n"
        "print(dot2.read_frame(dot2.unsecured_frame(b'x')))\n"
        "dot2.signed_room(2000, 40)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "b'x'\n"
    assert "Unavailable" in done.stderr
    assert "pip install '.[v2x]'" in done.stderr


def test_wireshark_dissects_every_kind_of_frame(signer, tmp_path):
    signed = [
        signer.frame(attach=attach, extension=bytes(size))
        for attach in (False, True)
        for size in (0, 1, 130, 1700)
    ]
    unsecured = [dot2.unsecured_frame(b"\1" * size) for size in SIZES[1:]]
    damaged = wsmp.wrap(wsmp.unwrap(signed[0])[1][:-10])
    path = write_pcap(tmp_path / "frames.pcap", [*signed, *unsecured, damaged])
    fields = "_ws.malformed", "_ws.expert", "ieee1609dot2.sSig", "ieee1609dot2.protocolVersion"
    *rows, control = dissect(path, *fields, "frame.time_epoch")
    assert control["_ws.malformed"]
    assert not any(row["_ws.malformed"] or row["_ws.expert"] for row in rows)
    for frame, row in zip(signed + unsecured, rows, strict=True):
        assert row["ieee1609dot2.protocolVersion"].startswith("3")
        assert row["ieee1609dot2.sSig"][-64:] == (frame[-32:].hex() if frame in signed else "")
    assert rows[1]["frame.time_epoch"] == f"{NOW_S}.001000000"
