"""`pqrig v2v decode`, on real units' messages and on files as Wireshark and people save them."""

import contextlib
import csv
import json
import random
import struct
import subprocess
import warnings

import pandas as pd
import pytest
from click.testing import CliRunner
from support import needs
from support.v2v_formats import ADDRESS, NOW_S, PAYLOAD, Signer, dissect, flipped, write_pcap

import pqrig
from pqrig.cli import main
from pqrig.protocols.v2v import dot2, pcap, wsmp
from pqrig.v2v import decode

REAL_KEY = "0288ffb728a3c1f784610fec4145ee9c85fefbafa78cc28db8cee6755a230877ee"
FIELDS = ["latitude", "longitude", "speed", "heading"]
WHERE = ["number", "captured", "source"]
WSMP = b"\x88\xdc"
SNAP = bytes.fromhex("aaaa03000000")
QOS_DATA = b"\x88\0\0\0" + b"\xff" * 6 + ADDRESS + b"\xff" * 6 + bytes(4)


@pytest.fixture(scope="module")
def signer():
    return Signer()


@pytest.fixture(scope="module")
def frames(signer):
    """The certificate comes only with the second."""
    return [signer.frame(), signer.frame(attach=True), signer.frame()]


@pytest.fixture
def capture(frames, tmp_path):
    return write_pcap(tmp_path / "clean.pcap", frames)


@pytest.fixture
def rows_of(tmp_path):
    def rows(content, **options):
        path = tmp_path / "messages"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return decode(path, **options)

    return rows


def same_messages(rows, capture):
    return rows.drop(columns=WHERE).equals(decode(capture).drop(columns=WHERE))


def run(*arguments):
    return CliRunner().invoke(main, ["v2v", "decode", *map(str, arguments)])


def test_a_row_says_what_was_sent(capture, signer):
    rows = decode(capture)
    assert rows[FIELDS].to_numpy().tolist() == [[-33.8688197, 151.2092955, 13.9, 271.5]] * 3
    sent = pd.Timestamp("2023-11-14 22:13:20Z")
    row = rows.iloc[2]
    assert (row["time"], row["captured"]) == (sent, sent + pd.Timedelta("2ms"))
    assert (row["number"], row["id"], row["source"]) == (3, "a1b2c3d4", "02:00:00:00:00:01")
    assert row["signer"] == signer.certificate.id.hex()
    assert rows["elevation"].isna().all()
    assert rows["verified"].tolist() == [True] * 3


def test_real_messages_verify_under_their_key_alone(signer):
    path = needs.data("v2x/signed_bsm_33.hex")
    rows = decode(path, public_key=REAL_KEY)
    assert rows["verified"].tolist() == [True] * 33
    assert set(rows["signer"]) == {"afc46273f760137e"}
    assert rows.loc[0, ["latitude", "longitude"]].tolist() == [40.4740383, -104.9692026]
    # The unit wrote both; they would be 5 s apart if leap seconds were left out.
    seconds = rows["time"].dt.second + rows["time"].dt.microsecond / 1e6
    assert ((seconds - rows["second"]) % 60).max() < 1
    assert set(decode(path)["status"]) == {"needs the public key"}
    assert set(decode(path, public_key=signer.key.public_key)["status"]) == {"invalid signature"}


def test_one_changed_bit_of_a_real_message_fails(rows_of, signer):
    messages = map(bytes.fromhex, needs.data("v2x/signed_bsm_33.hex").read_text().split())
    message = next(data for data in messages if dot2.read(data).certificate)
    form_of_r = len(message) - 65  # it may be x alone or a whole point, and is not signed
    bits = [bit for bit in range(8 * len(message)) if bit // 8 != form_of_r]
    lines = [message, *(flipped(message, bit) for bit in bits)]
    rows = rows_of("\n".join(line.hex() for line in lines), public_key=REAL_KEY)
    assert rows["verified"].tolist() == [True] + [False] * len(bits)


@pytest.mark.parametrize(
    ("name", "kind", "status"),
    [
        ("j2735_bsm.uper", "BSM", "unsigned"),
        ("root_certificate.oer", "certificate", "ok"),
        ("wsm_signed_bsm_with_digest.bin", "BSM", "the signer's certificate is not in the file"),
        ("wsm_signed_spat_with_certificate.bin", "SPaT", "needs the public key"),
    ],
)
def test_real_raw_files(name, kind, status, signer):
    rows = decode(needs.data(f"v2x/{name}"))
    assert rows[["type", "status"]].to_numpy().tolist() == [[kind, status]]


def test_a_real_message_has_the_time_and_signer_that_wireshark_reads(signer, tmp_path):
    frame = needs.data("v2x/wsm_signed_bsm_with_digest.bin").read_bytes()
    path = write_pcap(tmp_path / "real.pcap", [frame])
    (theirs,) = dissect(path, "ieee1609dot2.digest", "ieee1609dot2.generationTime")
    row = decode(path).iloc[0]
    since_2004 = row["time"] - pd.Timestamp("2004-01-01T00:00Z") + pd.Timedelta("5s")
    assert list(theirs.values()) == [row["signer"], str(since_2004 // pd.Timedelta("1us"))]


@pytest.mark.parametrize("form", ["pcap", "pcapng", "nsecpcap"])
def test_captures_as_wireshark_saves_them(form, capture, tmp_path):
    editcap = needs.tool("editcap", package="tshark")
    subprocess.run([editcap, "-F", form, capture, tmp_path / "saved"], check=True)
    assert decode(tmp_path / "saved").equals(decode(capture))


@pytest.mark.parametrize(
    ("link_type", "header", "trailer"),
    [
        (1, b"\xff" * 6 + ADDRESS + b"\x81\0\0\5" + WSMP, bytes(4)),
        (105, QOS_DATA + SNAP + WSMP, b""),
        (105, QOS_DATA + WSMP, bytes(4)),
        (127, b"\0\0\x08\0\0\0\0\0" + QOS_DATA + SNAP + WSMP, b""),
        (113, b"\0\1\0\1\0\6" + ADDRESS + b"\0\0" + WSMP, b""),
        (276, WSMP + b"\0\0\0\0\0\1\0\1\1\6" + ADDRESS + b"\0\0", b""),
    ],
    ids=["vlan", "wifi", "wifi-2016", "radiotap", "cooked", "cooked-2"],
)
def test_other_links(link_type, header, trailer, frames, capture, rows_of):
    packets = [bytes(60), *(header + frame + trailer for frame in frames)]
    records = (struct.pack(">IIII", NOW_S, 0, len(p), len(p)) + p for p in packets)
    start = struct.pack(">IHHIIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, link_type)
    rows = rows_of(start + b"".join(records))
    assert same_messages(rows, capture)
    assert (rows["number"].tolist(), set(rows["source"])) == ([2, 3, 4], {ADDRESS.hex(":")})


@pytest.mark.parametrize(("version", "host"), [("-4", "127.0.0.1"), ("-6", "::1")])
def test_frames_in_udp(version, host, frames, capture, tmp_path):
    dump = "".join(f"000000 {data.hex(' ')}\n" for data in [b"other traffic", *frames])
    command = [needs.tool("text2pcap", package="tshark"), version, f"{host},{host}", "-u5,6"]
    path = tmp_path / "udp.pcapng"
    subprocess.run([*command, "-", path], input=dump.encode(), check=True, capture_output=True)
    assert same_messages(decode(path), capture)
    assert decode(path).loc[0, "source"] in (f"{host}:5", f"[{host}]:5")


@pytest.mark.parametrize(
    "write",
    [
        b"".join,
        lambda frames: b"".join(wsmp.unwrap(frame)[1] for frame in frames) + b"\n",
        lambda frames: "\ufeff" + "\r\n\r\n".join(frame.hex().upper() for frame in frames),
        lambda frames: "Drive 4\n# unit 7\n" + "\n".join(frame.hex(" ") for frame in frames),
        lambda frames: "\r".join(frame.hex(":") + "  # seen" for frame in frames),
        lambda frames: "\n".join(", ".join(f"0x{byte:02x}" for byte in f) for f in frames),
        lambda frames: "at;hex\n" + "\n".join(f'12:00:01;"0x{frame.hex()}"' for frame in frames),
    ],
    ids=["raw", "raw-1609.2", "windows", "titled", "colons", "c-array", "spreadsheet"],
)
@pytest.mark.filterwarnings("ignore:.*skipped line 1,")
def test_raw_and_hex_files_as_people_save_them(write, frames, capture, rows_of):
    assert same_messages(rows_of(write(frames)), capture)


def test_a_bad_line_is_a_row_and_costs_no_other(frames, rows_of):
    good = frames[1].hex()
    lines = [good[:-1], good[:-2], good[:40] + "z" + good[41:], f"{good} {good}", good]
    rows = rows_of("\n".join(lines))
    assert rows["verified"].tolist() == [False] * 4 + [True]
    causes = ["odd", "cut short", "not hex", "more than", "ok"]
    for status, cause in zip(rows["status"], causes, strict=True):
        assert cause in status


def test_a_line_of_words_is_named_wherever_it_stands(frames, rows_of):
    good = frames[1].hex()
    with pytest.warns(pqrig.Caution, match="skipped line 1, with no message"):
        assert rows_of(f"read error\n# a note\n\n{good}")["number"].tolist() == [4]
    with pytest.warns(pqrig.Caution, match="skipped lines 2, 4, 6, 8, 10 and 2 more,"):
        assert len(rows_of(f"{good}\nread error\n" * 7)) == 7


def test_a_spreadsheets_error_is_no_comment(frames, rows_of):
    good = frames[1].hex()
    rows = rows_of(f"#N/A,{good}\n2\t#DIV/0!\t{good}\n#{good}\n  # {good}\n{good} #NOTE")
    assert rows[rows["type"] == "BSM"]["number"].tolist() == [1, 2, 5]


def test_a_file_that_breaks_off_keeps_what_came_before(frames, capture, rows_of):
    with pytest.warns(pqrig.Caution, match="cut short or damaged after packet 2"):
        assert rows_of(capture.read_bytes()[:-9])["verified"].tolist() == [True] * 2
    rows = rows_of(b"".join(frames)[:-9])
    assert rows["verified"].tolist() == [True, True, False]
    assert "bytes are unread" in rows["status"][2]


def test_a_capture_of_nothing_has_the_same_columns(capture, rows_of):
    with pytest.warns(pqrig.Caution, match="none of its 0 packets"):
        rows = rows_of(pcap.HEADER)
    assert (len(rows), rows.dtypes.tolist()) == (0, decode(capture).dtypes.tolist())


def test_a_date_past_any_calendar_is_empty(signer, rows_of):
    frame = dot2.signed_frame(PAYLOAD, signer.key, signer.certificate, 2**64 - 1, attach=True)
    row = rows_of(frame).iloc[0]
    assert (row["time"], row["verified"]) == (pd.NaT, True)


def test_a_damaged_capture_gives_rows_or_one_error(capture, rows_of, tmp_path):
    editcap = needs.tool("editcap", package="tshark")
    subprocess.run([editcap, capture, tmp_path / "saved.pcapng"], check=True)
    draw, verified = random.Random(2), []
    for path in [capture, tmp_path / "saved.pcapng"] * 40:
        data = bytearray(path.read_bytes())
        for _ in range(4):
            data[draw.randrange(len(data))] = draw.choice([0, 0xFF, draw.randrange(256)])
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(pqrig.InvalidInput):
            rows = rows_of(data)
            verified += rows.loc[rows["verified"], "latitude"].tolist()
    assert set(verified) == {-33.8688197}


def test_a_key_in_any_spelling(capture, signer):
    whole = signer.key.public_key.to_bytes()
    short = bytes([2 + whole[-1] % 2]) + whole[1:33]
    for key in (signer.key.public_key, whole, short, f"0x{short.hex().upper()}\n", whole.hex(":")):
        assert decode(capture, public_key=key)["verified"].all()
    assert not decode(capture, public_key=signer.root_key.public_key)["verified"].any()


def test_the_command_prints_each_format(capture):
    table = run(capture)
    assert (table.exit_code, table.stderr) == (0, "3 of 3 verified\n")
    first = "1 BSM 2023-11-14T22:13:20.000 -33.8688197 151.2092955 13.90 271.5"
    assert table.stdout.splitlines()[1].split()[:7] == first.split()
    row = json.loads(run(capture, "--format", "json").stdout)[0]
    assert (row["latitude"], row["elevation"], row["verified"]) == (-33.8688197, None, True)
    row = next(csv.DictReader(run(capture, "--format", "csv").stdout.splitlines()))
    assert (row["longitude"], row["time"]) == ("151.2092955", "2023-11-14T22:13:20.000000Z")


@pytest.mark.parametrize(
    ("content", "key", "cause"),
    [
        (None, None, "No such file"),
        (b"", None, "no line is a message"),
        (b"Dear reader\n", None, "no line is a message"),
        ("0381".encode("utf-16"), None, "UTF-8"),
        (pcap.HEADER[:10], None, "cut short"),
        (b"0" * 200_000, None, "past the limit"),
        (PAYLOAD, "xyz", "must be hex"),
        (PAYLOAD, "0288", "not 2"),
        (PAYLOAD, "04" + "00" * 64, "not a point"),
    ],
    ids=range(9),
)
def test_a_mistake_gets_one_line(content, key, cause, tmp_path):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    result = run(tmp_path / "file", *(["--public-key", key] if key else []))
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**29 + 1)
    with pytest.raises(pqrig.InvalidInput, match="512 MiB"):
        decode(tmp_path / "huge")
