import importlib.util
import io
import json

import pandas as pd
import pytest
from click.testing import CliRunner
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo
from support import needs

from pqrig.cli import main


def invoke(*arguments):
    return CliRunner().invoke(main, ["board", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def bare_machine(monkeypatch):
    """No extra, no cross-compiler and no ESP-IDF."""
    find = importlib.util.find_spec
    absent = ("unicorn", "ziglang", "esptool")
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: None if n in absent else find(n))
    monkeypatch.setenv("PATH", "")
    for name in ("IDF_PATH", "PQRIG_RISCV_TOOLCHAIN"):
        monkeypatch.delenv(name, raising=False)


def test_list_shows_usb_ports_and_what_each_emulator_lacks(bare_machine, monkeypatch):
    ports = [ListPortInfo(f"/dev/tty{name}", True) for name in ("USB10", "S0", "USB2")]
    ports[0].vid, ports[0].pid, ports[0].description = 0x1234, 1, "Some gadget"
    ports[2].vid, ports[2].pid = 0x10C4, 0xEA60
    monkeypatch.setattr(list_ports, "comports", lambda: ports)
    rows = {row["board"]: row for row in json.loads(invoke("list", "--format", "json").stdout)}
    assert list(rows)[-2:] == ["/dev/ttyUSB2", "/dev/ttyUSB10"]
    assert "/dev/ttyS0" not in rows
    assert rows["/dev/ttyUSB2"]["description"] == "CP210x bridge (10c4:ea60)"
    assert rows["/dev/ttyUSB10"]["description"] == "Some gadget (1234:0001)"
    assert rows["virtual"]["status"] == "ready"
    assert "pip install '.[emu]'" in rows["emu:esp32c3"]["status"]
    assert "apt-get install qemu-system-misc" in rows["emu:xtensa"]["status"]


def test_info_in_each_format():
    assert "origin             emulated" in invoke("info", "virtual").stdout
    (row,) = json.loads(invoke("info", "virtual", "--format", "json").stdout)
    assert (row["target"], row["clock_hz"], row["protocol_version"]) == ("virtual", None, 1)
    text = invoke("info", "virtual", "--schemes", "--format", "csv").stdout
    schemes = pd.read_csv(io.StringIO(text)).set_index(["name", "profile"])
    assert schemes.loc[("Falcon-512", "small"), "operations"] == "verify"
    assert schemes["fits"].all()


def test_export_needs_no_tool_and_overwrites_nothing(bare_machine, tmp_path):
    assert invoke("build", "ESP32-C6", "--export", tmp_path).exit_code == 0
    settings = tmp_path / "sdkconfig.defaults"
    assert 'CONFIG_IDF_TARGET="esp32c6"' in settings.read_text()
    settings.write_text("mine")
    assert "give a new or empty folder" in invoke("build", "esp32", "--export", tmp_path).stderr
    assert settings.read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("build esp8266", "no target is called 'esp8266': give esp32, esp32s3"),
        ("build esp32", "needs ESP-IDF 5.4 or later"),
        ("build ram:esp32", "apt-get install clang-22"),
        ("build ram:esp32c3", "needs the `emu` extra"),
        ("build emu:esp32c3 --toolchain gcc", "apt-get install gcc-riscv64-unknown-elf"),
        ("build emu:esp32c3 --toolchain tcc", "give gcc or zig"),
        ("build emu:xtensa --toolchain zig", "only ram:esp32c3 and emu:esp32c3 have a choice"),
        ("build ram:esp32 --export never", "has no project"),
        ("flash emu:xtensa --port /dev/null", "needs no flashing"),
        ("flash esp32 --port /dev/null", "needs the `esp` extra"),
        ("info emu:esp32c3", "needs the `emu` extra"),
        ("info emu:xtensa", "apt-get install qemu-system-misc"),
        ("info emu:esp32", "give virtual, emu:esp32c3, emu:xtensa"),
        ("info ram:esp32c3", "names no port"),
        ("info ram:esp32s3@/dev/null", "no target is called"),
    ],
)
def test_a_mistake_gets_one_line(bare_machine, arguments, advice):
    result = invoke(*arguments.split())
    assert (result.exit_code, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert advice in line


@pytest.mark.slow
def test_a_missing_port_is_found_before_the_long_build(tmp_path):
    needs.extra("esptool", name="esp")
    assert "there is no port" in invoke("flash", "esp32", "--port", tmp_path / "tty").stderr
