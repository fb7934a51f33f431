"""docs/nbiot-protocol.md against the server, by a device that follows only that page."""

import hashlib
import hmac
import os
import re

import pytest
from cryptography.hazmat.primitives.asymmetric import ed25519, mldsa, x25519
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand
from support.nbiot import IMSI, Cell, only, pki
from support.needs import ROOT

import pqrig
from pqrig.protocols.nbiot.events import FIELDS, Data, Flow

PAGE = (ROOT / "docs/nbiot-protocol.md").read_text()


def labelled(label, data=b""):
    return b"\x0bpqrig nbiot\x01" + bytes([len(label)]) + label + data


def expand(secret, label, context=b"", length=32):
    return HKDFExpand(SHA256(), length, labelled(label, context)).derive(secret)


def mac(key, data):
    return hmac.digest(key, data, "sha256")


def aead(secret, sequence=0):
    iv = int.from_bytes(expand(secret, b"iv", length=12))
    return AESGCM(expand(secret, b"key")), (iv ^ sequence).to_bytes(12)


def seal(secret, data, sequence=0, associated=b""):
    cipher, nonce = aead(secret, sequence)
    return cipher.encrypt(nonce, data, associated)


def counted(part):
    return len(part).to_bytes(4) + part


def chains_of(credentials):
    return b"".join(
        b"\2" + b"".join(counted(each.to_bytes()) for each in own.chain) for own in credentials
    )


class PaperDevice:
    def __init__(self, cell, ticket=None):
        self.cell, self.connection, self.parts = cell, os.urandom(4), []
        signs = not ticket and cell.settings.authentication == 2
        classical, lattice = x25519.X25519PrivateKey.generate(), pqrig.kem("ML-KEM-512").generate()
        psk = ticket or (bytes(32) if signs else cell.enrolment.psk)
        named = bytes(8) + cell.enrolment.handle + (1).to_bytes(8)
        hello = bytes([1, 3, cell.settings.authentication, bool(ticket)])
        hello += (expand(ticket, b"id", length=16) if ticket else named) + os.urandom(16)
        hello += classical.public_key().public_bytes_raw() + lattice.public_key.to_bytes()
        hello += b"" if signs else mac(expand(psk, b"binder"), hello)[:16]

        reply = self.exchange(1, hello)
        if signs:
            reply = self.exchange(7, reply)
        start = 16 if ticket else 24
        clear, sealed = reply[: start + 800], reply[start + 800 :]
        shared = classical.exchange(x25519.X25519PublicKey.from_public_bytes(clear[start:][:32]))
        hs = mac(psk, shared + lattice.decapsulate(clear[start + 32 :]))
        th0 = self.add(hello, clear)
        cipher, nonce = aead(expand(hs, b"server handshake", th0))
        plain = cipher.decrypt(nonce, sealed, b"")
        if not ticket:
            self.check_proof(plain[:-32], bytes(8 * signs))
        assert plain[-32:] == mac(expand(hs, b"server finished", th0), self.add(b"server"))
        self.add(plain[-32:])

        proof = self.prove() if signs else b""
        finished = mac(expand(hs, b"device finished", th0), self.add(b"device"))
        th1 = self.add(finished)
        ack = self.exchange(3, seal(expand(hs, b"device handshake", th0), proof + finished))
        assert ack == seal(expand(hs, b"server handshake", th0), b"", 1, th1)
        self.value = lambda label: expand(expand(hs, b"session"), label, th1)

    def add(self, *parts):
        self.parts += parts
        return hashlib.sha256(labelled(b"transcript") + b"".join(map(counted, self.parts))).digest()

    def exchange(self, kind, flight):
        pieces = [flight[at : at + 300] for at in range(0, len(flight), 300)]
        datagrams = [
            bytes([kind, *self.connection, i, len(pieces), (i + 1 == len(pieces)) << 7]) + piece
            for i, piece in enumerate(pieces)
        ]
        return b"".join(data[8:] for data in self.cell.to_server(datagrams).downlink)

    def check_proof(self, proof, hint):
        chains, signatures = b"\0" + chains_of(pki().server), proof[-2484:]
        assert proof == hint + chains + signatures
        signed = labelled(b"server", self.add(hint, chains))
        classical, lattice = (own.chain[0].key for own in pki().server)
        ed25519.Ed25519PublicKey.from_public_bytes(classical).verify(signatures[:64], signed)
        mldsa.MLDSA44PublicKey.from_public_bytes(lattice).verify(signatures[64:], signed)
        self.add(signatures)

    def prove(self):
        chains = b"\0" + chains_of(pki().device)
        signed = labelled(b"device", self.add(chains))
        self.add(signatures := b"".join(own.key.sign(signed) for own in pki().device))
        return chains + signatures


@pytest.mark.parametrize("authentication", ["psk", "certificate"])
def test_a_device_written_from_the_manual_connects_resumes_and_talks(authentication):
    cell = Cell("hybrid", authentication)
    device = PaperDevice(cell, PaperDevice(cell).value(b"resumption"))
    session_id = device.value(b"session id")[:4]
    up, down = (b"\x0a" + session_id + number.to_bytes(3) for number in (5, 0))
    log = cell.to_server([up + seal(device.value(b"uplink"), b"up", 5, up)])
    assert only(Data, log.server) == [Data(b"up", session_id, IMSI, "stranger")]
    cell.server.send(b"down", session_id, cell.now_ns)
    assert cell.to_server([]).downlink == [down + seal(device.value(b"downlink"), b"down", 0, down)]


def test_the_manual_has_the_true_sizes_and_every_field():
    rows = re.findall(r"^\| `(ecc|pqc|hybrid)` \| `(\w+)` \| (.*) \|$", PAGE, re.MULTILINE)
    assert len(rows) == 9
    for suite, authentication, sizes in rows:
        cell = Cell(suite, authentication)
        assert " | ".join(f"{cell.shake(flow).wire_bytes:,}" for flow in Flow) == sizes
    assert all(f"`{field}`" in PAGE for field in FIELDS)


@pytest.mark.parametrize("flow", [Flow.CACHED, Flow.RESUMED])
def test_waking_costs_four_small_writes(flow):
    cell = Cell("hybrid", "psk")
    cell.shake()
    cell.boot_device()
    cell.flash.writes = cell.flash.written_bytes = 0
    cell.shake(flow)
    assert (cell.flash.writes, cell.flash.written_bytes) == (4, 4 * 133)
