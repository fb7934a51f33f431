"""Every example of the manual, page by page and in order, as a reader would type it.

Three things differ: addresses are those of stand-ins on loopback, the reader's own files are made
up, and long measurements are cut short by the options in `SHORTER`. Nothing is installed.
"""

import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import emulators, links, manual, needs, readers_desk

import pqrig

pytestmark = pytest.mark.slow

# Added to a command that matches. Of an option that is given twice, the last counts.
SHORTER = {
    r"pqrig bench .*--precision": "--precision 50%",
    r"pqrig (channel )?bench(?!.*--precision)": "--runs 2",
    r"pqrig peers": "--runs 2 --batch 8",
    r"pqrig run": "--quick",
    r"pqrig leakage timing ML": "--runs 2000",
    r"pqrig leakage power": "--runs 20",
    r"pqrig v2x simulate": "--duration 1 --seeds 1 --jobs 1",
    r"pqrig v2x simulate(?!.*--mobility)": "--arrival spread",
    r"pqrig v2v simulate": "--duration 0.5 --seeds 1 --jobs 1",
    r"pqrig nbiot simulate": "--seeds 1 --jobs 1",
    r"pqrig v2v broadcast": "--count 3",
    r"pqrig trace capture .*--count": "--count 3",
    r"pqrig trace capture .*--duration": "--duration 20ms",
    r"pqrig channel stream camera": "--driver lavfi --device testsrc=size=64x48 --seconds 0.3",
}
REWRITTEN = {
    r"\b(localhost|\w+\.example|0\.0\.0\.0)\b": "127.0.0.1",
    r"0288ffb7\.\.\.77ee": "0288ffb728a3c1f784610fec4145ee9c85fefbafa78cc28db8cee6755a230877ee",
    r"--backend avx2\b": f"--backend {pqrig.backends('Falcon-512')[0]}",
    r"\bseeds=10\b": "seeds=1, jobs=1",
    r"\bseconds=5\b": "seconds=0.2",
    r"simulate_v2x\(": "simulate_v2x(arrival='spread', duration_s=1, ",
    r"simulate_v2v\(": "simulate_v2v(duration_s=0.5, ",
    # CI itself runs the rules, and the stand-in for ESP-IDF can only build.
    r"^make ": f"make --dry-run -C {needs.ROOT} ",
    r"^idf\.py -C (\S+) .*": r'cd \1 && python "$IDF_PATH/tools/idf.py" build',
}
NEEDS = {
    r"emu:|ram:|run.*esp32": lambda: emulators.require("emu:esp32c3"),
    r"\bflash\b|ram:": lambda: needs.extra("esptool", name="esp"),
    r"\brtl\b|genesys2|run fpga": needs.rtl,
    r"meter\b.*5555": lambda: needs.extra("pyvisa_py", name="scope"),
    r"channel.(stream|watch)": lambda: needs.extra("av", name="video"),
    r"channel watch": lambda: needs.tool("ffplay", package="ffmpeg"),
    r"v2v": lambda: needs.extra("pycrate_asn1dir", name="v2x"),
    r"mobility sumo": lambda: needs.extra("sumo", name="sumo"),
    r"ns3": links.require_ns3,
}
INSTALL = re.compile(r"sudo apt-get install |pip install |cargo install ")  # CI has done these
RUNNABLE = re.compile(r"(pqrig|make|mkdir|for|idf\.py) ")
SERVER = re.compile(r"pqrig (channel serve|channel .*--listen|nbiot server|v2x rsu|v2v listen)")


class Reader:
    """Has two terminals. A server stays in the second until another takes its place."""

    def __init__(self, folder):
        self.folder, self._server = folder, None
        self._log = folder / "server.log"
        with (
            socket.create_server(("127.0.0.1", 0)) as a,
            socket.create_server(("127.0.0.1", 0)) as b,
        ):
            self._ports = {"9000": str(a.getsockname()[1]), "9001": str(b.getsockname()[1])}
        self._process = {
            "cwd": folder,
            "env": os.environ
            | {
                "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
                "IDF_PATH": str(needs.ROOT / "tests/boards/stand_in_idf"),
                "IDF_PYTHON_ENV_PATH": sys.prefix,
                "CALLS": str(folder / "calls"),
                "SDL_VIDEODRIVER": "dummy",
            },
        }

    def type(self, command):
        if INSTALL.match(command):
            return
        assert RUNNABLE.match(command), f"nothing is known of what this would do: {command}"
        more = " ".join(words for pattern, words in SHORTER.items() if re.match(pattern, command))
        line = self._adapted(command)
        if SERVER.match(command):
            self._serve(f"{line} {more} --port {self._ports['9000']}")
        else:
            function = f'pqrig() {{ command pqrig "$@" {more}; }}\n'
            self._run(["bash", "-e", "-o", "pipefail", "-c"], function + line)

    def paste(self, program):
        self._run([sys.executable, "-c"], f"import pqrig\n{self._adapted(program)}")

    def stop_server(self):
        server, self._server = self._server, None
        if server:
            with server:
                server.send_signal(signal.SIGINT)
                try:
                    status = server.wait(30)
                finally:
                    server.kill()
            assert status == 0, self._log.read_text()

    def _adapted(self, example):
        for pattern, require in NEEDS.items():
            if re.search(pattern, example):
                require()
        readers_desk.provide_files(example, self.folder)
        for pattern, replacement in REWRITTEN.items():
            example = re.sub(pattern, replacement, example)
        return re.sub(r"\b900[01]\b", lambda port: self._ports[port[0]], example)

    def _run(self, interpreter, example):
        with readers_desk.plugged_in(example, self.folder) as plugged:
            strangers = re.findall(r"/dev/tty\w+|\b(?!127\.0\.0\.1)\d+(?:\.\d+){3}\b", plugged)
            assert not strangers, "an example names an address that has no stand-in"
            done = subprocess.run(
                [*interpreter, plugged], input="", capture_output=True, text=True, **self._process
            )
        assert done.returncode == 0, f"{example}\n{done.stdout[-2000:]}\n{done.stderr}"

    def _serve(self, line):
        self.stop_server()
        with self._log.open("w") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self._server = subprocess.Popen(shlex.split(line), **streams, **self._process)
        while self._ports["9000"] not in self._log.read_text():
            assert self._server.poll() is None, f"{line}\n{self._log.read_text()}"
            time.sleep(0.05)


@pytest.fixture
def reader(tmp_path):
    reader = Reader(tmp_path)
    yield reader
    reader.stop_server()


def has_examples(page):
    return any(block.language in ("sh", "python", "toml") for block in manual.blocks(page))


@pytest.mark.parametrize("page", [*filter(has_examples, manual.PAGES)], ids=lambda page: page.name)
def test_every_example_runs(page, reader):
    blocks = manual.blocks(page)
    experiments = [text for language, text in blocks if language == "toml"]
    for language, text in blocks:
        if language == "sh":
            (reader.folder / "mine.toml").write_text("".join(experiments[:1]))
            for command in manual.commands(text):
                reader.type(command)
        elif language == "python":
            reader.paste(text)
        elif language == "toml":
            (reader.folder / "mine.toml").write_text(text)
            reader.type("pqrig run mine.toml")
    reader.stop_server()


def test_a_wrong_example_would_be_noticed(reader):
    with pytest.raises(AssertionError, match="no algorithm is called"):
        reader.type("pqrig bench ML-KEM-500 | head")
    with pytest.raises(AssertionError, match="NameError"):
        reader.paste("board.measure()")
