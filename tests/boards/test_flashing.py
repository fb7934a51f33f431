"""The real esptool against a stand-in ROM loader, and the images that it loads."""

import re
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner
from support import cbuild, emulators, needs
from support.rom_loader import RomLoader

import pqrig
from pqrig.boards import serial_port, targets, virtual
from pqrig.boards.build import image
from pqrig.boards.emulators import esp32c3, xtensa
from pqrig.cli import main

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _esptool():
    needs.extra("esptool", name="esp")


@pytest.fixture
def unicorn(tmp_path):
    """Boots what the loader received, and not what was built."""
    emulators.require("ram:esp32c3")

    def boot(loader):
        segments = [image.Segment(*item) for item in loader.segments.items()]
        (tmp_path / "ram.bin").write_bytes(image.pack("esp32c3", loader.entry, segments))
        return [*esp32c3.command(), tmp_path / "ram.bin"]

    return boot


def flash(*arguments):
    return CliRunner().invoke(main, ["board", "flash", *arguments], catch_exceptions=False)


@pytest.mark.parametrize("pty", [False, True])
def test_load_then_bench(unicorn, pty):
    with RomLoader("esp32c3", unicorn, pty=pty) as chip:
        result = flash("ram:esp32c3", "--port", chip.port)
        assert (result.exit_code, result.stderr[:5]) == (0, "Next:"), result.output
        assert "answers: ESP32-C3" in result.stdout
        rows = pqrig.bench("ML-KEM-512", board=chip.port, runs=2).samples
    assert set(rows["status"]) == {"ok"}
    # The host is not told that this chip is not real: the image finds out.
    assert (set(rows["origin"]), set(rows["target"])) == ({"emulated"}, {"esp32c3"})
    assert set(rows["unit"]) == {"instructions", "B"}


def test_loading_and_talking_share_one_opening_of_the_port(unicorn, monkeypatch):
    opened = []
    real_open = serial_port.open_port
    monkeypatch.setattr(
        "pqrig.boards.serial_port.open_port",
        lambda port, **options: (opened.append(chip.entry), real_open(port, **options)),
    )
    with (
        RomLoader("esp32c3", unicorn, pty=True) as chip,
        pqrig.open_board(f"ram:ESP32-C3@{chip.port}", baud=460800) as board,
    ):
        assert opened == [None]  # once, before anything was loaded
        assert chip.baud == 460800
        assert board.measure("ML-DSA-44", "verify").status == "ok"
        with pytest.raises(pqrig.BoardError, match="is busy"):
            pqrig.open_board(chip.port)


def test_a_board_that_resets_on_open_is_told_what_to_use(unicorn):
    with RomLoader("esp32c3", unicorn, resets_on_open=True) as chip:
        result = flash("ram:esp32c3", "--port", chip.port)
    assert result.exit_code == 1
    assert f"--board ram:esp32c3@{chip.port}" in result.stderr


def test_the_esp32_image_arrives_whole():
    firmware = targets.ram_firmware(emulators.require("ram:esp32"))
    with RomLoader("esp32", lambda loader: [virtual.program()]) as chip:
        assert flash("ram:esp32", "--port", chip.port).exit_code == 0
    entry, segments = image.read_elf(firmware.elf.read_bytes())
    assert (chip.entry, chip.segments) == (entry, dict(segments))


def test_the_wrong_chip_is_named_in_one_line():
    with RomLoader("esp32", None) as chip:
        result = flash(emulators.require("ram:esp32c3"), "--port", chip.port)
    assert result.exit_code == 1
    assert re.fullmatch(r"Error: esptool failed: .*is ESP32, not ESP32-C3.*\n", result.stderr)


def test_a_chip_that_is_not_in_its_loader_is_told_what_to_press(monkeypatch):
    monkeypatch.setenv("ESPTOOL_CONNECT_ATTEMPTS", "1")
    monkeypatch.setattr(RomLoader, "_handle", lambda self, packet: None)
    with RomLoader("esp32c3", None) as chip:
        result = flash(emulators.require("ram:esp32c3"), "--port", chip.port)
    assert re.fullmatch(r"Error: .*Failed to connect.*BOOT button.*\n", result.stderr)


@pytest.mark.parametrize("chip", ["esp32", "esp32c3"])
def test_images_are_those_that_esptool_would_make(chip, tmp_path):
    firmware = targets.ram_firmware(emulators.require(f"ram:{chip}"))
    options = ["--dont-append-digest", "--use-segments", "-o", tmp_path / "theirs.bin"]
    cbuild.run(sys.executable, "-m", "esptool", "--chip", chip, "elf2image", *options, firmware.elf)

    def described(path):
        text = cbuild.run(sys.executable, "-m", "esptool", "image-info", path)
        segments = re.findall(r"^ +\d+ +(0x\w+) +(0x\w+) +0x\w+ +(.*)", text, re.MULTILINE)
        return sorted(segments), re.findall(r"(?:Entry point|Chip ID|Checksum):.*", text)

    segments, fields = described(firmware.image)
    assert (segments, fields) == described(tmp_path / "theirs.bin")
    assert all("RAM" in kind for _, _, kind in segments)
    assert (len(segments), fields[-1].endswith("(valid)")) == (2, True)


def test_the_esp32_image_boots_and_sets_its_registers():
    """QEMU has plain memory at the ESP32's registers, so it shows what was written there last."""
    firmware = targets.ram_firmware(emulators.require("ram:esp32"))
    watchdogs = {0x3FF4808C: 0, 0x3FF5F048: 0}
    pin = {0x3FF4400C: 1 << 4, 0x3FF44024: 1 << 4, 0x3FF44540: 256, 0x3FF49048: 0xFFFFAFFF}
    expected = watchdogs | pin | {0x60000000: 0}  # the zero that ends BOOTED
    preset = [f"-device loader,addr={at},data=0xFFFFFFFF,data-len=4" for at in expected]
    options = "-M kc705 -cpu de233_fpu -m 2G -nodefaults -display none -monitor stdio"
    command = [xtensa.qemu(), *" ".join([options, *preset]).split(), "-kernel", firmware.elf]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1) as qemu:

        def word(address):
            qemu.stdin.write(f"xp /1wx {address}\n")
            found = (re.match(r"\w{16}: (0x\w+)", line) for line in qemu.stdout)
            return int(next(filter(None, found))[1], 16)

        try:
            deadline = time.monotonic() + 30
            while (seen := {at: word(at) for at in expected}) != expected:
                assert time.monotonic() < deadline, seen
        finally:
            qemu.kill()
