"""`pqrig nbiot`, but for `simulate`."""

import json
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.needs import ROOT

import pqrig
from pqrig import nbiot
from pqrig.cli import main
from pqrig.nbiot.folders import FolderFlash
from pqrig.protocols.nbiot.memory import Memory


def run(words, *more):
    return CliRunner().invoke(main, [*words.split(), *more])


def succeed(words, *more):
    result = run(words, *more)
    assert result.exit_code == 0, result.output
    return result.stdout


@contextmanager
def serving(words):
    command = [sys.executable, "-m", "pqrig", "nbiot", "server", "--port", "0", *words.split()]
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True) as process:
        try:
            yield process, re.search(r"Listening on (\S+)", process.stderr.readline())[1]
        finally:
            process.kill()


def test_a_newcomers_commands():
    succeed("nbiot init site --name gateway")
    assert "and certificates" in succeed("nbiot enrol site pump")
    with serving("site --echo") as (server, address):
        first = succeed(f"nbiot device {address} pump --board virtual").splitlines()
        second = succeed(f"nbiot device {address} pump --wait 2 --send", "dry\x1b[2J").splitlines()
        assert succeed("nbiot revoke site pump") == "pump: revoked, with 2 certificates\n"
        assert "is revoked" in run(f"nbiot device {address} pump").stderr
        server.terminate()
        printed, logged = server.communicate(timeout=30)
    assert first[0].startswith(f"Full handshake with gateway at {address}: 13,0")
    assert "  3 x ML-DSA-44 verify on virtual (portable)" in first
    assert second[0].startswith("Resumed handshake")
    assert second[0].split()[-1] in logged
    assert second[1:] == [r"gateway: dry\x1b[2J"]
    assert re.fullmatch(r"pump at 127\.0\.0\.1:\d+: dry\\x1b\[2J\n", printed)
    assert server.returncode == 0
    [row] = json.loads(succeed("nbiot devices site --format json"))
    assert (row["name"], row["counter"], row["status"]) == ("pump", 1, "revoked")


def test_the_bytes_of_a_refused_resumption_are_not_passed_off_as_a_clean_handshakes():
    with nbiot.server("lab") as server:
        words = f"nbiot device {server.address} meter --no-fresh-shares"
        assert "refused" not in succeed(words)
        assert "counting 1 refused before it: 4,833 B" in succeed(words)


def test_keygen_and_ca_can_fill_a_folder():
    Path("own/trust").mkdir(parents=True)
    for s in "Ed25519", "ML-DSA-44":
        succeed(f"ca create --out ca-{s} --signature {s}")
        succeed(f"keygen --out own/{s} --name gateway --signature {s}")
        succeed(f"ca issue own/{s}.pub --ca ca-{s}.key --role server")
        for suffix in "cert", "crl":
            shutil.copy(f"ca-{s}.{suffix}", "own/trust")
    assert succeed("nbiot devices own").split() == ["name", "handle", "counter", "status"]
    assert "no certificates" in succeed("nbiot enrol own pump")
    with nbiot.server("own") as server, nbiot.device(server.address, "pump") as pump:
        assert pump.handshake.server == "gateway"


def test_the_authority_may_be_moved_away():
    Path("lab/authority").rename("safe")
    assert "and certificates" in succeed("nbiot enrol lab pump --authority safe")
    assert "revoke those too" in succeed("nbiot revoke lab pump")
    assert "with 2 certificates" in succeed("nbiot revoke lab pump --authority safe")


def test_secrets_are_their_owners_alone():
    nbiot.enrol(nbiot.init("site"), "pump")
    for path in "site", "site/server.sqlite", "pump", "pump/state-a", "pump/ed25519.key":
        assert not Path(path).stat().st_mode & 0o077


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("init lab", "never overwritten"),
        ("init new --days 0", "days must be above zero"),
        ("enrol lab meter --out new", "enrolled already"),
        ("enrol lab pump --out meter", "never overwritten"),
        ("enrol lab ../pump", "cannot name a folder"),
        ("enrol lab pump --authority nowhere", "cannot read nowhere"),
        ("enrol lab pump --days -1", "days must be above zero"),
        ("enrol nowhere pump", "`pqrig nbiot init` makes one"),
        ("enrol . pump", "holds no server's keys"),
        ("revoke lab pump", "no device called 'pump'"),
        ("server meter --port 0", "is a device's folder"),
        ("server lab --port 0 --datagram-bytes 64", "128 to 1472"),
        ("device {address} lab", "is a server's folder"),
        ("device {address} .", "nobody is trusted"),
        ("device {address} meter --timeout nan", "above zero"),
        ("device {address} meter --board nothing", "no board is called"),
        ("device {address} meter --authentication none", "another authentication"),
        ("device {address} meter --send " + "x" * 489, "holds 488 of data"),
        ("device meter meter", "is not HOST:PORT"),
    ],
    ids=lambda value: value[:40],
)
def test_a_mistake_gets_one_line_and_changes_nothing(words, complaint, site):
    with nbiot.server("lab") as server:
        result = run("nbiot " + words.format(address=server.address))
    assert result.exit_code == 1
    [line] = result.stderr.splitlines()
    assert complaint in line
    assert sorted(path.name for path in site.iterdir()) == ["lab", "meter"]
    assert [(each.name, each.is_revoked) for each in nbiot.devices("lab")] == [("meter", False)]


@pytest.mark.parametrize("kills", [2, pytest.param(12, marks=pytest.mark.slow)])
def test_the_server_survives_kill_9_with_its_state_whole(kills):
    nbiot.enrol("lab", "sleeper")
    chance = random.Random(1)
    for number in range(kills):
        with serving("lab") as (server, address):
            with nbiot.device(address, "sleeper") as sleeper:
                assert sleeper.handshake.flow == ("resumed" if number else "full")
            answered = Memory(FolderFlash(Path("meter"))).state.ceiling  # its next counter
            with nbiot.device(address, "meter", handshake="cached") as meter:
                threading.Timer(chance.uniform(0, 0.1), server.kill).start()
                with suppress(pqrig.ProtocolError):
                    threading.Thread(target=lambda s=server: (s.wait(), meter.close())).start()
                    for _ in range(10_000):
                        meter.reconnect("cached")
                        answered += 1
            assert server.wait() == -9
        assert Path("lab/server.sqlite-wal").stat().st_size
        shutil.copytree("lab", f"copy-{number}")  # so that the next server does its own recovery
        with closing(sqlite3.connect(f"copy-{number}/server.sqlite")) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert nbiot.devices(f"copy-{number}")[0].counter in (answered, answered + 1)


@pytest.mark.slow
def test_a_real_server_serves_1000_devices_at_once():
    command = [sys.executable, ROOT / "benchmarks/nbiot_server.py", "3"]
    done = subprocess.run(command, capture_output=True, text=True)
    rounds = re.findall(r"(full|cached|resumed) +(\d+)", done.stdout)
    assert rounds == [("full", "1000"), ("cached", "1000"), ("resumed", "1000")], done.stderr
