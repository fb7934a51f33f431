"""Stored folders. format1/ is never written again: every later release must open it."""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.nbiot import Cell

import pqrig
from pqrig import nbiot
from pqrig.nbiot import folders
from pqrig.protocols.nbiot.events import Flow
from pqrig.protocols.nbiot.memory import Memory

SAMPLE = Path(__file__).with_name("format1")


@pytest.fixture(autouse=True)
def sample(site):
    """The server `old`, and `pump`, which has connected once with ecc and a certificate."""
    shutil.copytree(SAMPLE, site, dirs_exist_ok=True)
    for key in site.glob("*/*.key"):
        key.chmod(0o600)


def test_format_1_still_connects():
    listed = [(each.name, each.counter, each.is_revoked) for each in nbiot.devices("old")]
    assert listed == [("gone", 0, True), ("pump", 1, False)]
    for authentication in "certificate", "psk":
        options = {"suite": "ecc", "authentication": authentication}
        with (
            nbiot.server("old", **options) as server,
            nbiot.device(server.address, "pump", handshake="cached", **options) as pump,
        ):
            assert pump.handshake.flow == "cached"
    assert nbiot.devices("old")[1].counter == 129


def test_format_1_still_resumes_on_the_day_it_was_made():
    home, pump = Path("old"), Path("pump")
    with closing(folders.open_database(home)) as database:
        cell = Cell("ecc", "certificate")
        cell.flash, cell.database = folders.FolderFlash(pump), database
        cell.device_trust, cell.server_trust = folders.read_trust(pump), folders.read_trust(home)
        cell.now_ns = Memory(cell.flash).state.floor_s * 10**9
        cell.boot_server(folders.read_credentials(home))
        cell.boot_device(credentials=folders.read_credentials(pump))
        log = cell.shake()
    assert (log.outcome, log.opened[0].name) == (Flow.RESUMED, "pump")


def test_a_later_format_is_named_and_left_alone():
    content = b"\2" + Path("pump/state-a").read_bytes()[1:-16]
    Path("pump/state-a").write_bytes(later := content + hashlib.sha256(content).digest()[:16])
    with nbiot.server("lab") as server, pytest.raises(pqrig.StorageError, match="version 2"):
        nbiot.device(server.address, "pump")
    assert Path("pump/state-a").read_bytes() == later
    with closing(sqlite3.connect("old/server.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(pqrig.StorageError, match="version 2"):
        nbiot.devices("old")


def test_another_file_is_not_taken_for_a_servers_state():
    path = Path("old/server.sqlite")
    path.unlink()
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE readings (value)")
    for content, complaint in (
        (path.read_bytes(), "not the state"),
        (b"text" * 99, "not a database"),
    ):
        path.write_bytes(content)
        with pytest.raises(pqrig.StorageError, match=complaint):
            nbiot.devices("old")
        assert path.read_bytes() == content
