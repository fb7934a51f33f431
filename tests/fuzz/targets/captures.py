"""The files that `pqrig v2v decode` reads: pcap, pcapng, raw frames and hex."""

import functools
import random
import struct
from unittest import mock

import pandas as pd
from support.v2v_formats import ADDRESS, NOW_S, PAYLOAD

from fuzz.rounds import outcome, saved
from fuzz.targets.v2v import FORMS, road_of
from pqrig.protocols.randomness import Randomness
from pqrig.protocols.v2v import dot2
from pqrig.protocols.v2v.sender import Sender
from pqrig.v2v import decode

WSMP = b"\x88\xdc"
ETHERNET = b"\xff" * 6 + ADDRESS
WIFI = b"\x88\0\0\0" + b"\xff" * 6 + ADDRESS + b"\xff" * 6 + bytes(4) + b"\xaa\xaa\3\0\0\0" + WSMP


def _udp(frame):
    return struct.pack(">4H", 5, 6, 8 + len(frame), 0) + frame


def _ipv4(frame):
    return struct.pack(">BxH5xB10x", 0x45, 28 + len(frame), 17) + _udp(frame)


def _ipv6(frame):
    return struct.pack(">B3xHB33x", 0x60, 8 + len(frame), 17) + _udp(frame)


LINKS = [
    (1, lambda frame: ETHERNET + WSMP + frame),
    (1, lambda frame: ETHERNET + b"\x81\0\0\5\x08\0" + _ipv4(frame)),
    (1, lambda frame: ETHERNET + b"\x86\xdd" + _ipv6(frame)),
    (105, lambda frame: WIFI + frame),
    (127, lambda frame: b"\0\0\x08\0\0\0\0\0" + WIFI + frame),
    (113, lambda frame: b"\0\1\0\1\0\6" + ADDRESS + b"\0\0" + WSMP + frame),
    (276, lambda frame: WSMP + b"\0\0\0\0\0\1\0\1\1\6" + ADDRESS + b"\0\0" + frame),
]


@functools.cache
def _frames(form):
    if form is None:
        return [dot2.unsecured_frame(PAYLOAD)]
    road = road_of(form)
    sender = Sender(road.pseudonym, road.framing, Randomness(random.Random(1).randbytes))
    own, certificate = sender.send(PAYLOAD, road.now_ns)
    return own + certificate


def _pcap(order, link_type, packets):
    records = (struct.pack(order + "4I", NOW_S, 0, len(p), len(p)) + p for p in packets)
    return struct.pack(order + "IHH4I", 0xA1B2C3D4, 2, 4, 0, 0, 65535, link_type) + b"".join(
        records
    )


def _pcapng(order, link_type, packets):
    def block(kind, form, *fields, data=b""):
        body = struct.pack(order + form, *fields) + data + bytes(-len(data) % 4)
        length = struct.pack(order + "I", 12 + len(body))
        return struct.pack(order + "I", kind) + length + body + length

    blocks = [
        block(0x0A0D0D0A, "IHHq", 0x1A2B3C4D, 1, 0, -1),
        block(1, "HxxI HHB3x HHq 4x", link_type, 65535, 9, 1, 9, 14, 8, NOW_S),
        *(block(6, "5I", 0, 0, 5, len(p), len(p), data=p) for p in packets[:1]),
        *(block(3, "I", len(p), data=p) for p in packets[1:]),
    ]
    return b"".join(blocks)


def _content(mutator):
    frames = list(_frames(mutator.among({None: 40} | FORMS)))
    at = mutator.below(len(frames))
    match route := mutator.among({"packet": 4, "pcap": 2, "pcapng": 3, "raw": 1, "hex": 1}):
        case "raw":
            return route, mutator.binary(b"".join(frames))
        case "hex":
            form = mutator.choice(("{}\n", '12:00:01;"0x{}"\r\n', "# unit 7\n{}\n"))
            return route, mutator.text("".join(form.format(frame.hex()) for frame in frames))
    (link_type, wrap), order = mutator.choice(LINKS), mutator.choice("<>")
    if route == "packet":
        frames[at] = mutator.binary(frames[at])
        return route, _pcap(order, link_type, list(map(wrap, frames)))
    write = _pcap if route == "pcap" else _pcapng
    return route, mutator.binary(write(order, link_type, list(map(wrap, frames))))


def file(mutator, folder):
    """Making the table costs more than all the parsing, so most inputs stop at its rows."""
    route, content = _content(mutator)
    path = saved(folder / "capture", content)
    if mutator.one_in(20):
        yield "whole", outcome(decode, path)
        return
    with mock.patch.multiple(pd, Series=lambda *_, **__: None, DataFrame=dict):
        yield route, outcome(decode, path)
