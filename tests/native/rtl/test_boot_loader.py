import random
import zlib

import pytest
from cobs import cobs
from support import rtl

pytestmark = pytest.mark.slow

MAGIC, ACK, NAK = b"\x00\xffload\x00", b"\x06", b"\x15"
RAM_BYTES = 1024


def with_crc(image):
    return image + zlib.crc32(image).to_bytes(4, "little")


def upload(image):
    return MAGIC + cobs.encode(with_crc(image)) + b"\0"


class Rig:
    """The loader between a RAM and a transmitter that is slow to take an answer."""

    def __init__(self):
        self.block = rtl.Block("boot_loader", AddrBits=RAM_BYTES.bit_length() - 1)
        self.block.tick()
        self.random = random.Random(1)
        self.writes = []

    def send(self, data):
        """What it answers."""
        block, answers = self.block, b""
        self.writes.clear()
        for byte in data:
            block["rx_valid_i"], block["rx_data_i"] = 1, byte
            if block["write_o"]:
                assert not block["run_o"]
                self.writes.append((block["addr_o"], block["wdata_o"]))
            block.tick()
            block["rx_valid_i"], block["rx_data_i"] = 0, self.random.getrandbits(8)
            assert not block["write_o"]
            block.tick(self.random.randrange(3))
            if block["tx_valid_o"]:
                assert not block["run_o"]  # or the firmware's first byte could beat the answer
                answers += bytes([block["tx_data_o"]])
                block["tx_ready_i"] = 1
                block.tick()
                block["tx_ready_i"] = 0
        return answers

    @property
    def runs(self):
        return bool(self.block["run_o"])


IMAGES = {
    "one byte": b"\x13",
    "zeros": bytes(300),
    **{f"{size} without a zero": b"\x01" * size for size in (249, 250, 253, 254, 255, 508)},
    "a zero after a full block": b"\x01" * 254 + b"\0\x02",
    "the magic inside": b"ab" + MAGIC + b"cd",
    "the longest": random.Random(2).randbytes(RAM_BYTES - 5),
}


@pytest.mark.parametrize("image", IMAGES.values(), ids=IMAGES)
def test_an_image_goes_to_address_0_and_starts(image):
    rig = Rig()
    assert not rig.runs
    assert rig.send(upload(image)) == ACK
    assert rig.writes == list(enumerate(with_crc(image)))
    assert rig.runs


def test_any_damaged_or_lost_byte_is_refused_and_the_next_upload_works():
    rig, sound = Rig(), upload(b"\x01\x02\0\0\x03" * 3)
    for index in range(len(MAGIC), len(sound) - 1):
        for damage in (b"", bytes([sound[index] ^ 0x10])):
            assert rig.send(sound[:index] + damage + sound[index + 1 :]) == NAK
            assert not rig.runs
    assert rig.send(sound) == ACK


@pytest.mark.parametrize("size", [RAM_BYTES - 4, 3 * RAM_BYTES])
def test_an_image_that_is_too_long_is_refused_and_does_not_wrap_around(size):
    rig = Rig()
    assert rig.send(upload(b"\x07" * size)) == NAK
    assert [address for address, _ in rig.writes] == list(range(RAM_BYTES))


def test_only_the_magic_stops_a_running_system():
    rig = Rig()
    rig.send(upload(b"firmware"))
    frames = b"\0" + cobs.encode(MAGIC * 3) + b"\0"
    assert rig.send(frames + MAGIC[1:-1] + b"!" + MAGIC[:-1] + b"!") == b""
    assert rig.runs
    assert not rig.writes
    rig.send(MAGIC)
    assert not rig.runs
    assert rig.send(b"\0") == NAK


def test_a_new_upload_replaces_one_that_was_cut_off():
    rig = Rig()
    rig.send(upload(b"\x01" * 100)[:50])
    assert rig.send(upload(b"firmware")) == NAK + ACK
    assert rig.writes[-12:] == list(enumerate(with_crc(b"firmware")))
