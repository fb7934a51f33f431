"""What travels inside a channel: the choice of a service, file transfer and video."""

import asyncio
import hashlib
import shutil
from contextlib import suppress
from types import SimpleNamespace
from unittest import mock

from fuzz.rounds import ACCEPTED, outcome, saved
from pqrig.channel import receiving, sending, services, transfer
from pqrig.channel.transfer import Kind
from pqrig.channel.video import messages as video
from pqrig.wire import Writer

CONTENT = b"the contents of a file"
DIGEST = hashlib.sha256(CONTENT).digest()
TO_RECEIVER = [
    Writer().uint(services.VERSION, 1).text("files", 1).finish(),
    Kind.OFFER.writer().uint(len(CONTENT), 8).text("a name.txt", 2).finish(),
    CONTENT,
    Kind.DIGEST.writer().raw(DIGEST).finish(),
]
TO_SENDER = [
    Writer().uint(services.VERSION, 1).uint(1, 1).uint(1, 1).text("files", 1).finish(),
    Kind.CHECK.writer().uint(4, 8).finish(),
    Kind.GO.writer().uint(4, 8).uint(512, 4).finish(),
    Kind.STORED.writer().raw(DIGEST).text("a name.txt", 2).finish(),
    Kind.REFUSED.writer().text("the disk is full", 2).finish(),
]
FORMAT = video.Format(codec=video.Codec.H264, width=640, height=480, frame_ticks=3000)
CODED = video.Coded(data=b"picture", dts=1, pts=2, is_keyframe=True)
VIDEO = [
    video.pack(message)
    for message in (
        video.Start(FORMAT, True, 5),
        video.Frame(coded=CODED, index=3, captured_ns=4, sent_ns=5, echo_ns=6, heard_ns=7),
        video.End(9, True),
        video.Ready(5),
        video.Receipt(sent_ns=1, delay_ns=2, transit_ns=3, uncertainty_ns=4, stall_ns=5),
        video.Leave(),
        video.Failed(video.Cause.SOURCE),
    )
]


class _Script:
    """In place of a connection: it gives these messages in turn, and then ends."""

    peer, address, suite = None, ("127.0.0.1", 1), SimpleNamespace(mode=None)

    def __init__(self, messages):
        self._messages = iter(messages)

    async def receive(self):
        for _ in range(4):  # the other tasks act on the last message first
            await asyncio.sleep(0)
        return next(self._messages, None)

    async def _ignore(self, *_, **__):
        pass

    send = drain = close = _ignore
    receive_nowait = abort = limit_receiving = lambda *_: None


class _Disk(transfer.Disk):
    """Without the thread, whose timing no seed would fix."""

    def __init__(self):
        self._loop = asyncio.get_running_loop()

    def run(self, call, *arguments):
        future = self._loop.create_future()
        try:
            future.set_result(call(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    def close(self):
        pass


def _one_changed(mutator, messages):
    at = mutator.below(len(messages))
    return _Script([*messages[:at], mutator.binary(messages[at]), *messages[at + 1 :]])


def _receive(script, inbox):
    with suppress(FileNotFoundError):
        shutil.rmtree(inbox)
    inbox.mkdir()
    serve = services.dispatcher({"files": receiving.FileService(inbox, 60)})
    with (
        mock.patch.object(receiving, "Disk", _Disk),
        mock.patch.object(receiving.log, "disabled", True),
        mock.patch("os.fsync", int),
    ):
        result = outcome(asyncio.run, serve(script))
    stored = [path.read_bytes() for path in inbox.iterdir() if path.suffix != ".part"]
    assert stored in ([], [CONTENT])
    return "refused" if result == ACCEPTED and not stored else result


def _send(script, path):
    async def connect(*_):
        return script

    async def send():
        connection = await services.open_service("127.0.0.1:1", None, "files")
        await sending._Session(connection, _Disk(), None, None).run([path], 60)

    with mock.patch.object(services, "connect", connect):
        asyncio.run(send())


def messages(mutator, folder):
    for message in VIDEO:
        yield "video", outcome(video.unpack, mutator.binary(message))
    yield "to a receiver", _receive(_one_changed(mutator, TO_RECEIVER), folder / "inbox")
    path = saved(folder / "sent", CONTENT)
    yield "to a sender", outcome(_send, _one_changed(mutator, TO_SENDER), path)
