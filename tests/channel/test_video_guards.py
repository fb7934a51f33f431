"""A trusted peer that sends what it should not. The messages are built from docs/video.md."""

import asyncio
import struct
from contextlib import suppress

import pytest
from support.caps import capped
from support.loops import in_loop
from support.video import ALICE, BOB

import pqrig
from pqrig import channel
from pqrig.channel.configure import client_settings
from pqrig.channel.services import open_service
from pqrig.protocols.endpoint import ProtocolError, Reason

READY = struct.pack(">BQ", 4, 0)
RECEIPT = struct.pack(">B5Q", 5, 0, 0, 0, 0, 0)


def start(version=1, codec=1, width=160, height=96, frame_ticks=3000):
    return struct.pack(">BBBHHIBBQ", 1, version, codec, width, height, frame_ticks, 0, 0, 0)


def frame(index=0, dts=0, pts=0, data=b"junk", captured=0, sent=0, echo=0, heard=0):
    head = struct.pack(">BI4Q", 2, index, captured, sent, echo, heard)
    return head + dts.to_bytes(6) + pts.to_bytes(6) + b"\1" + data


def end(frames):
    return struct.pack(">BIB", 3, frames, 1)


async def outcome(server, service, messages):
    with server:
        connection = await open_service(server.address, client_settings(**ALICE), service)
        try:
            with suppress(ProtocolError):
                for message in messages:
                    await connection.send(message)
                await connection.close()
            return server.report()
        finally:
            connection.abort()


@in_loop
async def test_the_documented_messages_are_understood():
    messages = [start(), frame(), frame(2**32 - 2, 9, 9), end(2**32 - 1)]
    got = await outcome(channel.serve_watch(**BOB, play=False), "stream", messages)
    assert (got.delivered, got.dropped, got.size_bytes) == (2, 2**32 - 3, 8)


@in_loop
async def test_the_largest_frame_is_taken():
    messages = [start(), frame(data=bytes(15 * 2**20)), end(1)]
    with capped(memory_mib=512):
        got = await outcome(channel.serve_watch(**BOB, play=False), "stream", messages)
    assert got.size_bytes == 15 * 2**20


@pytest.mark.parametrize(
    ("messages", "reason"),
    [
        ([b""], Reason.MALFORMED),
        ([start(version=2)], Reason.VERSION),
        ([start(codec=6)], Reason.MALFORMED),
        ([start(width=0)], Reason.MALFORMED),
        ([start(width=8193)], Reason.MALFORMED),
        ([start(width=8192, height=8192)], Reason.MALFORMED),
        ([start(frame_ticks=0)], Reason.MALFORMED),
        ([start(frame_ticks=2**31)], Reason.MALFORMED),
        ([start() + b"name.mkv"], Reason.MALFORMED),
        ([frame()], Reason.UNEXPECTED),
        ([start(), start()], Reason.UNEXPECTED),
        ([start(), RECEIPT], Reason.UNEXPECTED),
        ([start(), frame(data=b"")], Reason.MALFORMED),
        ([start(), frame(dts=1)], Reason.MALFORMED),
        ([start(), frame(captured=1)], Reason.MALFORMED),
        ([start(), frame(heard=2**63)], Reason.MALFORMED),
        ([start(), frame(echo=2**61)], Reason.UNEXPECTED),
        ([start(), frame(), frame(0, 1, 1)], Reason.MALFORMED),
        ([start(), frame(), frame(1)], Reason.MALFORMED),
        ([start(), frame(), end(0)], Reason.UNEXPECTED),
        ([start(), frame()], Reason.CLOSED),
        ([start(), b"\7\2"], Reason.CLOSED),
        ([start(), b"\7\2text"], Reason.MALFORMED),
        ([start(), frame(data=bytes(15 * 2**20 + 1))], Reason.TOO_LARGE),
    ],
)
@in_loop
async def test_the_viewer_refuses(messages, reason):
    with pytest.raises(ProtocolError) as raised:
        await outcome(channel.serve_watch(**BOB, play=False), "stream", messages)
    assert raised.value.reason is reason


@pytest.mark.parametrize("codec", range(1, 6))
@in_loop
async def test_junk_for_the_decoder_is_a_plain_error(codec, tmp_path):
    server = channel.serve_watch(**BOB, on_picture=print, save=tmp_path / "a.mkv")
    with pytest.raises(pqrig.Error):
        await outcome(server, "stream", [start(codec=codec), frame(), end(1)])
    assert not (tmp_path / "a.mkv").exists()


@pytest.mark.parametrize("messages", [[RECEIPT], [READY, READY], [READY, *[RECEIPT] * 3]])
@in_loop
async def test_the_sender_refuses(messages):
    server = channel.serve_stream(channel.TestPicture(size="32x32", fps=0.1), **BOB)
    with pytest.raises(ProtocolError, match="out of turn"):
        await outcome(server, "watch", messages)


@in_loop
async def test_the_sender_waits_once_1024_frames_are_unanswered():
    """A frame echoes the time of the last message that its sender had heard."""

    async def echoes(count):
        return [struct.unpack_from(">Q", await connection.receive(), 21)[0] for _ in range(count)]

    with channel.serve_stream(channel.TestPicture(size="32x32"), **BOB, pace="fast") as server:
        connection = await open_service(server.address, client_settings(**ALICE), "watch")
        await connection.receive()
        await connection.send(READY)
        with capped():
            before = await echoes(1024)
            await asyncio.sleep(0.2)
            await connection.send(struct.pack(">B5Q", 5, 7, 0, 0, 0, 0))
            after = await echoes(1)
        connection.abort()
    assert (before, after) == ([0] * 1024, [7])


@pytest.mark.parametrize(("service", "first"), [("watch", READY), ("stream", start())])
@in_loop
async def test_a_silent_peer_is_given_up(service, first):
    if service == "watch":
        server = channel.serve_stream(channel.TestPicture(size="32x32"), **BOB, timeout_s=0.2)
    else:
        server = channel.serve_watch(**BOB, play=False, timeout_s=0.2)
    with server:
        connection = await open_service(server.address, client_settings(**ALICE), service)
        await connection.send(first)
        with pytest.raises(ProtocolError) as raised:
            server.report()
        connection.abort()
    assert raised.value.reason is Reason.TIMEOUT
