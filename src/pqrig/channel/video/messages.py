"""The messages of a stream. docs/video.md gives their layout; the limits are enforced here."""

from dataclasses import dataclass
from enum import IntEnum

from pqrig.channel.services import next_message, reading, who
from pqrig.net.connection import Connection
from pqrig.protocols.endpoint import ProtocolError, Reason
from pqrig.wire import Malformed, Reader, Writer

VERSION = 1
TICKS_PER_S = 90_000
MAX_SIDE = 8192
MAX_PIXELS = 8192 * 4352
MAX_FPS = 1000
MAX_FRAME_BYTES = 15 * 2**20
MAX_SENDER_MESSAGE_BYTES = MAX_FRAME_BYTES + 50  # a FRAME's fields come before its data
MAX_VIEWER_MESSAGE_BYTES = 128


class Codec(IntEnum):
    """All that a peer can ask us to decode. Lower-cased, these are FFmpeg's names."""

    H264 = 1
    HEVC = 2
    VP8 = 3
    VP9 = 4
    AV1 = 5


class _Kind(IntEnum):
    START = 1
    FRAME = 2
    END = 3
    READY = 4
    RECEIPT = 5
    LEAVE = 6
    FAILED = 7


class Cause(IntEnum):
    """Why an end gives up. It is a number, since an error's text would show the peer our paths."""

    OTHER = 0
    SOURCE = 1
    STORAGE = 2
    CONTAINER = 3
    PLAYER = 4
    FRAME = 5


_COMPLAINTS = {
    Cause.OTHER: "its own program failed",
    Cause.SOURCE: "it cannot read or encode its source",
    Cause.STORAGE: "it cannot write the stream",
    Cause.CONTAINER: "its kind of file cannot hold this codec",
    Cause.PLAYER: "its player failed",
    Cause.FRAME: "it cannot use a frame that we sent",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Format:
    codec: Codec
    width: int
    height: int
    frame_ticks: int  # the usual time between frames
    is_endless: bool = False  # a camera or a test picture, which is whole wherever it stops

    @property
    def is_within_limits(self) -> bool:
        return (
            0 < self.width <= MAX_SIDE
            and 0 < self.height <= MAX_SIDE
            and self.width * self.height <= MAX_PIXELS
            and TICKS_PER_S // MAX_FPS <= self.frame_ticks < 2**31
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Coded:
    """One compressed picture. `dts` and `pts` are when to decode and to show it, in ticks."""

    data: bytes
    dts: int
    pts: int
    is_keyframe: bool


@dataclass(frozen=True, slots=True)
class Start:
    format: Format
    is_live: bool
    sent_ns: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Frame:
    """Times are on the sender's clock, except `echo_ns`: the `sent_ns` of the viewer's latest
    message, which the sender got at `heard_ns`.
    """

    coded: Coded
    index: int
    captured_ns: int
    sent_ns: int
    echo_ns: int
    heard_ns: int


@dataclass(frozen=True, slots=True)
class End:
    frames: int  # the dropped ones too
    is_whole: bool


@dataclass(frozen=True, slots=True)
class Ready:
    sent_ns: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Receipt:
    """Answers one frame, in order, once the viewer's outputs have taken it."""

    sent_ns: int
    delay_ns: int
    transit_ns: int
    uncertainty_ns: int
    stall_ns: int


@dataclass(frozen=True, slots=True)
class Leave:
    """The viewer's last message, sent when its recording is stored."""


@dataclass(frozen=True, slots=True)
class Failed:
    cause: Cause


Message = Start | Frame | End | Ready | Receipt | Leave | Failed


async def receive(connection: Connection, timeout_s: float | None) -> Message:
    """The peer's next message, unless that says that it has failed."""
    message = unpack(await next_message(connection, timeout_s))
    if isinstance(message, Failed):
        complaint = f"{who(connection)} gave up: {_COMPLAINTS[message.cause]}"
        raise ProtocolError(Reason.CLOSED, complaint)
    return message


def pack(message: Message) -> bytes:
    out = Writer()
    match message:
        case Start(form):
            out.enum(_Kind.START).uint(VERSION, 1).enum(form.codec)
            out.uint(form.width, 2).uint(form.height, 2).uint(form.frame_ticks, 4)
            out.uint(form.is_endless, 1).uint(message.is_live, 1)
            out.uint(message.sent_ns, 8)
        case Frame(coded=coded):
            out.enum(_Kind.FRAME).uint(message.index, 4)
            out.uint(message.captured_ns, 8).uint(message.sent_ns, 8)
            out.uint(message.echo_ns, 8).uint(message.heard_ns, 8)
            out.uint(coded.dts, 6).uint(coded.pts, 6).uint(coded.is_keyframe, 1).raw(coded.data)
        case End():
            out.enum(_Kind.END).uint(message.frames, 4).uint(message.is_whole, 1)
        case Ready():
            out.enum(_Kind.READY).uint(message.sent_ns, 8)
        case Receipt():
            out.enum(_Kind.RECEIPT).uint(message.sent_ns, 8)
            out.uint(message.delay_ns, 8).uint(message.transit_ns, 8)
            out.uint(message.uncertainty_ns, 8).uint(message.stall_ns, 8)
        case Leave():
            out.enum(_Kind.LEAVE)
        case Failed():
            out.enum(_Kind.FAILED).enum(message.cause)
    return out.finish()


def unpack(data: bytes) -> Message:
    with reading(data, "a message of the stream") as reader:
        match reader.enum(_Kind):
            case _Kind.START:
                return _start(reader)
            case _Kind.FRAME:
                return _frame(reader)
            case _Kind.END:
                return End(reader.uint(4), bool(reader.uint(1)))
            case _Kind.READY:
                return Ready(reader.uint(8))
            case _Kind.RECEIPT:
                return Receipt(
                    sent_ns=reader.uint(8),
                    delay_ns=reader.uint(8),
                    transit_ns=reader.uint(8),
                    uncertainty_ns=reader.uint(8),
                    stall_ns=reader.uint(8),
                )
            case _Kind.LEAVE:
                return Leave()
            case _Kind.FAILED:
                return Failed(reader.enum(Cause))


def out_of_turn(message: Message, peer: str) -> ProtocolError:
    kind = type(message).__name__.upper()
    return ProtocolError(Reason.UNEXPECTED, f"{peer} sent {kind} out of turn")


def _start(reader: Reader) -> Start:
    if (version := reader.uint(1)) != VERSION:
        complaint = f"the peer's stream is of version {version}, and ours of version {VERSION}"
        raise ProtocolError(Reason.VERSION, complaint)
    form = Format(
        codec=reader.enum(Codec),
        width=reader.uint(2),
        height=reader.uint(2),
        frame_ticks=reader.uint(4),
        is_endless=bool(reader.uint(1)),
    )
    if not form.is_within_limits:
        raise Malformed(f"the stream's size ({form.width}x{form.height}) or rate is past the limit")
    return Start(form, bool(reader.uint(1)), reader.uint(8))


def _frame(reader: Reader) -> Frame:
    frame = Frame(
        index=reader.uint(4),
        captured_ns=reader.uint(8),
        sent_ns=reader.uint(8),
        echo_ns=reader.uint(8),
        heard_ns=reader.uint(8),
        coded=Coded(
            dts=reader.uint(6),
            pts=reader.uint(6),
            is_keyframe=bool(reader.uint(1)),
            data=reader.rest(),
        ),
    )
    coded = frame.coded
    if not coded.data or coded.pts < coded.dts or frame.captured_ns > frame.sent_ns:
        raise Malformed("a frame is empty, or its times contradict each other")
    if max(frame.sent_ns, frame.echo_ns, frame.heard_ns) >= 2**62:
        raise Malformed("a frame's clock is past the limit")
    return frame
