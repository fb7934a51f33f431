"""An ECDSA vehicle with a real certificate, and Wireshark's opinion of a capture."""

import subprocess

import pqrig
from pqrig.protocols.v2v import bsm, dot2, dot2_certificates, pcap
from support import needs

NOW_S = 1_700_000_000  # 2023-11-14 22:13:20 UTC
ADDRESS = bytes.fromhex("020000000001")
MESSAGE = bsm.Bsm.of(
    count=5,
    id=0xA1B2C3D4,
    second_ms=20_000,
    latitude_deg=-33.8688197,
    longitude_deg=151.2092955,
    speed_m_s=13.9,
    heading_deg=271.5,
)
PAYLOAD = bsm.encode(MESSAGE)


class Signer:
    def __init__(self):
        needs.extra("pycrate_asn1dir", name="v2x")
        scheme = pqrig.signature("ECDSA-P256")
        self.root_key, self.key = scheme.generate(), scheme.generate()
        self.root = self._issue(self.root_key, None)
        self.certificate = self._issue(self.key, self.root)

    def _issue(self, key, issuer):
        issue = dot2_certificates.issue
        return issue(key.public_key, self.root_key, issuer, start_s=NOW_S, hours=168)

    def frame(self, payload=PAYLOAD, **options):
        time_us = dot2.time64(NOW_S * 10**9)
        return dot2.signed_frame(payload, self.key, self.certificate, time_us, **options)


def write_pcap(path, frames):
    """A millisecond apart."""
    records = (pcap.record(f, ADDRESS, NOW_S * 10**9 + i * 10**6) for i, f in enumerate(frames))
    path.write_bytes(pcap.HEADER + b"".join(records))
    return path


def dissect(path, *fields):
    """For each packet, a dict of tshark's text for these fields."""
    command = [needs.tool("tshark", package="tshark"), "-n", "-r", path, "-T", "fields"]
    command += [f"-e{field}" for field in fields]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return [dict(zip(fields, line.split("\t"), strict=True)) for line in lines]


def flipped(data, bit):
    return (int.from_bytes(data) ^ 1 << 8 * len(data) - 1 - bit).to_bytes(len(data))
