"""Reads sources through PyAV, one picture at a time. Everything here blocks."""

import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import av
import av.filter
from av.bitstream import BitStreamFilterContext
from av.container import InputContainer
from av.stream import Disposition
from av.video.codeccontext import VideoCodecContext
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace
from av.video.stream import VideoStream

from pqrig.channel.video.messages import MAX_FPS, MAX_SIDE, TICKS_PER_S, Codec, Coded, Format
from pqrig.errors import InvalidInput, Unavailable
from pqrig.paths import StrPath, as_path

_TICK = Fraction(1, TICKS_PER_S)
_BITS_PER_PIXEL = 0.1  # 6.2 Mbit/s for 1080p at 30 frames a second
_KEYFRAME_EVERY_S = 2
_REORDERED_FRAMES = 16  # the most that H.264 and HEVC allow
# These move the parameter sets from the file's header into each keyframe.
_TO_ANNEX_B = {Codec.H264: "h264_mp4toannexb", Codec.HEVC: "hevc_mp4toannexb"}
# A start code and the header of an IDR slice: NAL type 5 in H.264, and 19 or 20 in HEVC.
_IDR = {
    Codec.H264: re.compile(rb"\x00\x00\x01[\x25\x45\x65]"),
    Codec.HEVC: re.compile(rb"\x00\x00\x01[\x26\x28]"),
}
_SURVEYED_FRAMES = 600


@dataclass(frozen=True, slots=True)
class Picture:
    """`coded` is set if it came compressed, so that later pictures may depend on it. Otherwise
    nothing does until `encode` is called. After a gap, decoding can go on only from an entry.
    """

    dts: int
    encode: Callable[[], Coded]
    coded: Coded | None = None
    is_entry: bool = True


@dataclass(frozen=True)
class Feed:
    """An open source. Its first picture has a `dts` of 0."""

    name: str
    format: Format
    has_sound: bool
    _container: InputContainer
    _pictures: Iterator[Picture]

    def read(self) -> Picture | None:
        with _blaming(self.name):
            return next(self._pictures, None)

    def close(self) -> None:
        self._container.close()


def from_file(path: StrPath, bitrate: float | None, *, is_live: bool) -> Feed:
    file = as_path(path).absolute()
    if not file.is_file():
        cause = "it is not a regular file" if file.exists() else "there is no such file"
        raise InvalidInput(f"cannot read {path}: {cause}")
    # A playlist could otherwise send FFmpeg to the network.
    opened = partial(av.open, f"file:{file}", "r", options={"protocol_whitelist": "file"})
    with _blaming(str(path)):
        with opened(metadata_errors="replace") as container:
            stream = _video_stream(container, str(path))
            first = next(container.decode(stream), None)
            if first is None:
                raise InvalidInput(f"{path} has no pictures")
            form = _format(stream, first, str(path))
            codec = Codec.__members__.get(stream.codec_context.codec.canonical_name.upper())
            is_timed = first.pts is not None and container.format.name != "avi"  # it has no pts
        if codec and is_timed and is_live:
            with opened(metadata_errors="replace") as container:
                stream = _video_stream(container, str(path))
                if _has_open_gops(_copied(container, stream, replace(form, codec=codec))):
                    codec = None
        container = opened(metadata_errors="replace")
    stream = _video_stream(container, str(path))
    turns = round(first.rotation / 90) % 4  # as a phone held upright records
    if codec and is_timed and bitrate is None and not turns:
        form = replace(form, codec=codec)
        pictures = _copied(container, stream, form)
    else:
        frames, aspect = container.decode(stream), stream.sample_aspect_ratio or Fraction(1)
        if turns % 2:
            aspect = 1 / aspect
            form = replace(form, width=form.height, height=form.width)
        frames = _turned(frames, first, turns) if turns else frames
        form, pictures = _encoded(frames, form, bitrate, aspect)
    return Feed(str(path), form, bool(container.streams.audio), container, pictures)


def from_test_picture(size: tuple[int, int], fps: float, bitrate: float | None) -> Feed:
    graph = f"testsrc2=size={size[0]}x{size[1]}:rate={fps}"
    return _from_device("the test picture", graph, "lavfi", {}, bitrate)


def from_camera(device: str, driver: str, options: dict[str, str], bitrate: float | None) -> Feed:
    return _from_device(f"the camera {device}", device, driver, options, bitrate)


def _from_device(
    name: str, device: str, driver: str, options: dict[str, str], bitrate: float | None
) -> Feed:
    try:
        av.ContainerFormat(driver, "r")
    except ValueError:
        raise Unavailable(f"this build of PyAV has no input device named {driver}") from None
    with _blaming(name):
        container = av.open(device, "r", format=driver, options=options)
        stream = _video_stream(container, name)
        frames = container.decode(stream)
        if (first := next(frames, None)) is None:
            raise InvalidInput(f"{name} gives no pictures")
        form = replace(_format(stream, first, name), is_endless=True)
        form, pictures = _encoded(itertools.chain([first], frames), form, bitrate)
    return Feed(name, form, False, container, pictures)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except av.InvalidDataError:
        raise InvalidInput(f"cannot read {name}: it is damaged, or not a video") from None
    except av.FFmpegError as error:
        raise InvalidInput(f"cannot read {name}: {error.strerror}") from None


def _video_stream(container: InputContainer, name: str) -> VideoStream:
    for stream in container.streams.video:
        if stream.codec_context and not stream.disposition & Disposition.attached_pic:
            return stream
    raise InvalidInput(f"{name} has no video that FFmpeg can decode")


def _format(stream: VideoStream, first: av.VideoFrame, name: str) -> Format:
    fps = min(stream.guessed_rate or stream.average_rate or 30, MAX_FPS)
    form = Format(
        codec=Codec.H264,
        width=first.width,
        height=first.height,
        frame_ticks=round(TICKS_PER_S / float(fps)),
    )
    if not form.is_within_limits:
        raise InvalidInput(f"{name} is {form.width}x{form.height}; the limit is {MAX_SIDE}x4352")
    return form


def _copied(container: InputContainer, stream: VideoStream, form: Format) -> Iterator[Picture]:
    """The file's own packets, from its first keyframe."""
    convert = BitStreamFilterContext(_TO_ANNEX_B.get(form.codec, "null"), stream)
    assert stream.time_base
    scale, idr = stream.time_base * TICKS_PER_S, _IDR.get(form.codec)
    packets: Iterator[av.Packet[av.stream.Stream]] = itertools.dropwhile(
        lambda packet: not packet.is_keyframe,
        (each for read in container.demux(stream) if read.size for each in convert.filter(read)),
    )
    # Matroska stores no decoding times, and FFmpeg works them out only after the first few.
    ahead = list(itertools.islice(packets, _REORDERED_FRAMES + 1))
    known = ((n, each.dts) for n, each in enumerate(ahead) if each.dts is not None)
    position, first_dts = next(known, (len(ahead), ahead[0].pts or 0 if ahead else 0))
    origin, dts = round(first_dts * scale) - position * form.frame_ticks, -form.frame_ticks
    for packet in itertools.chain(ahead, packets):
        if packet.dts is None:
            dts += form.frame_ticks
        else:
            stated = round(packet.dts * scale) - origin
            if stated < dts:  # the clock starts again where recordings were joined
                origin, stated = origin + stated - dts - form.frame_ticks, dts + form.frame_ticks
            dts = max(stated, dts + 1)
        pts = dts if packet.pts is None else max(dts, round(packet.pts * scale) - origin)
        coded = Coded(data=bytes(packet), dts=dts, pts=pts, is_keyframe=packet.is_keyframe)
        is_entry = coded.is_keyframe and (idr is None or bool(idr.search(coded.data)))
        yield Picture(dts, partial(replace, coded), coded, is_entry)


def _has_open_gops(pictures: Iterator[Picture]) -> bool:
    """Whether the keyframes lean on earlier pictures, so that none could end a gap."""
    surveyed = itertools.islice(pictures, _SURVEYED_FRAMES)
    return any(each.coded and each.coded.is_keyframe and not each.is_entry for each in surveyed)


def _turned(
    frames: Iterator[av.VideoFrame], like: av.VideoFrame, quarter_turns: int
) -> Iterator[av.VideoFrame]:
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_buffer(
            width=like.width, height=like.height, format=like.format, time_base=like.time_base
        ),
        *(graph.add("transpose", "cclock") for _ in range(quarter_turns)),
        graph.add("sidedata", "mode=delete"),  # or the encoder would pass the rotation on
        graph.add("buffersink"),
    ).configure()
    for frame in frames:
        graph.vpush(frame.reformat(like.width, like.height, like.format.name))
        yield graph.vpull()


def _encoded(
    frames: Iterator[av.VideoFrame],
    form: Format,
    bitrate: float | None,
    pixel_aspect: Fraction = Fraction(1),
) -> tuple[Format, Iterator[Picture]]:
    """H.264 in which each picture comes out as it goes in, so that any can be left out."""
    form = replace(form, width=form.width + form.width % 2, height=form.height + form.height % 2)
    encoder = _encoder(form, bitrate)
    encoder.sample_aspect_ratio = pixel_aspect

    def encode(frame: av.VideoFrame, dts: int) -> Coded:
        with _blaming("a picture"):
            frame = _as_yuv(frame, form)
            if not encoder.is_open:
                encoder.colorspace, encoder.color_range = frame.colorspace, frame.color_range
                encoder.color_primaries, encoder.color_trc = frame.color_primaries, frame.color_trc
            frame.pts, frame.time_base, frame.pict_type = dts, _TICK, PictureType.NONE
            (packet,) = encoder.encode(frame)
        return Coded(data=bytes(packet), dts=dts, pts=dts, is_keyframe=packet.is_keyframe)

    def pictures() -> Iterator[Picture]:
        origin, dts = None, -form.frame_ticks
        for frame in frames:
            stated = None if frame.pts is None else round(frame.time * TICKS_PER_S)
            if stated is not None and origin is not None and stated - origin > dts:
                dts = stated - origin
            else:
                dts += form.frame_ticks
                origin = None if stated is None else stated - dts
            yield Picture(dts, partial(encode, frame, dts))

    return form, pictures()


def _as_yuv(frame: av.VideoFrame, form: Format) -> av.VideoFrame:
    """Screens and many cameras use the full range of values, which players handle less well."""
    is_rgb = frame.format.is_rgb or frame.format.has_palette
    return frame.reformat(
        form.width,
        form.height,
        "yuv420p",
        dst_colorspace=Colorspace.ITU709 if is_rgb else None,
        dst_color_range=ColorRange.MPEG if is_rgb or frame.color_range == ColorRange.JPEG else None,
    )


def _encoder(form: Format, bitrate: float | None) -> VideoCodecContext:
    if "libx264" not in av.codecs_available:
        raise Unavailable("this build of PyAV has no H.264 encoder: install PyAV's own wheel")
    fps = Fraction(TICKS_PER_S, form.frame_ticks)
    bitrate = round(bitrate or max(_BITS_PER_PIXEL * form.width * form.height * fps, 100_000))
    encoder = av.CodecContext.create("libx264", "w")
    assert isinstance(encoder, VideoCodecContext)
    encoder.width, encoder.height, encoder.pix_fmt = form.width, form.height, "yuv420p"
    encoder.time_base, encoder.framerate, encoder.bit_rate = _TICK, fps, bitrate
    encoder.gop_size = max(1, round(_KEYFRAME_EVERY_S * fps))
    encoder.options = {
        "preset": "ultrafast",
        "tune": "zerolatency",
        "maxrate": str(bitrate),
        "bufsize": str(max(bitrate // 4, 1000)),  # a keyframe holds the link for 0.25 s at most
    }
    return encoder
