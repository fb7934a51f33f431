"""What can be streamed. These only describe a source; `feeds` reads it."""

import re
import sys
from contextlib import closing
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from pqrig.channel.video import require_pyav
from pqrig.channel.video.messages import MAX_FPS, MAX_PIXELS, MAX_SIDE, TICKS_PER_S
from pqrig.errors import InvalidInput, WrongType
from pqrig.paths import StrPath

if TYPE_CHECKING:
    from pqrig.channel.video.feeds import Feed

Size = str | tuple[int, int]

_NAMED_SIZES = {
    "360p": (640, 360),
    "480p": (854, 480),
    "720p": (1280, 720),
    "1080p": (1920, 1080),
    "1440p": (2560, 1440),
    "2160p": (3840, 2160),
    "4k": (3840, 2160),
}
_MIN_SIDE = 16
_BITRATES = (1e3, 1e9)
_SYSTEM_CAMERAS = {"linux": ("v4l2", "/dev/video0"), "darwin": ("avfoundation", "default")}


@dataclass(frozen=True)
class VideoFile:
    """A file's first video track. A `bitrate`, in bit/s, has it encoded anew."""

    path: StrPath
    _: KW_ONLY
    bitrate: float | None = None

    def __post_init__(self) -> None:
        _check_rates(None, self.bitrate)

    def open(self, *, is_live: bool = False) -> "Feed":
        require_pyav()
        from pqrig.channel.video import feeds

        return feeds.from_file(self.path, self.bitrate, is_live=is_live)


@dataclass(frozen=True, kw_only=True)
class TestPicture:
    """Colour bars with moving shapes and a clock. `bitrate` is in bit/s."""

    __test__ = False  # for the sake of those who import it under pytest

    size: Size = "1280x720"
    fps: float = 30
    bitrate: float | None = None

    def __post_init__(self) -> None:
        parse_size(self.size)
        _check_rates(self.fps, self.bitrate)

    def open(self, *, is_live: bool = False) -> "Feed":
        require_pyav()
        from pqrig.channel.video import feeds

        return feeds.from_test_picture(parse_size(self.size), self.fps, self.bitrate)


@dataclass(frozen=True)
class Camera:
    """By default the system's first camera, at the size and rate that it chooses.

    `driver` names an FFmpeg input device, such as "v4l2", "avfoundation" or "x11grab".
    """

    device: str | None = None
    _: KW_ONLY
    driver: str | None = None
    size: Size | None = None
    fps: float | None = None
    bitrate: float | None = None

    def __post_init__(self) -> None:
        if self.size is not None:
            parse_size(self.size)
        _check_rates(self.fps, self.bitrate)

    def open(self, *, is_live: bool = False) -> "Feed":
        require_pyav()
        from pqrig.channel.video import feeds

        driver, device = _SYSTEM_CAMERAS.get(sys.platform, _SYSTEM_CAMERAS["linux"])
        driver, device = self.driver or driver, device if self.device is None else str(self.device)
        if driver == "v4l2" and device.isdecimal():
            device = f"/dev/video{device}"
        options = {}
        if self.size is not None:
            options["video_size"] = "{}x{}".format(*parse_size(self.size))
        if self.fps is not None:
            options["framerate"] = str(self.fps)
        return feeds.from_camera(device, driver, options, self.bitrate)


Source = VideoFile | TestPicture | Camera


def parse_size(size: Size) -> tuple[int, int]:
    match size:
        case (int(width), int(height)):
            pass
        case str() if named := _NAMED_SIZES.get(size.strip().lower()):
            width, height = named
        case str() if found := re.fullmatch(r"\s*(\d{1,9})\s*[xX\u00d7]\s*(\d{1,9})\s*", size):
            width, height = int(found[1]), int(found[2])
        case str():
            raise InvalidInput(f"{size!r} is not a size, such as 1280x720 or 1080p")
        case _:
            raise WrongType(f"a size is '1280x720' or (1280, 720), not {size!r}")
    if any(side % 2 or not _MIN_SIDE <= side <= MAX_SIDE for side in (width, height)):
        raise InvalidInput(
            f"a side is an even number from {_MIN_SIDE} to {MAX_SIDE}, unlike in {width}x{height}"
        )
    if width * height > MAX_PIXELS:
        raise InvalidInput(f"a picture has at most {MAX_PIXELS:,} pixels, unlike {width}x{height}")
    return width, height


def write_clip(path: StrPath, source: Source, seconds: float) -> None:
    """Record a source's first seconds, so that a measurement need not encode as it goes."""
    with closing(source.open(is_live=True)) as feed:
        from pqrig.channel.video.recording import Recording

        recording = Recording(path, feed.format)
        try:
            while (picture := feed.read()) and picture.dts < seconds * TICKS_PER_S:
                recording.write(picture.encode())
        finally:
            recording.close()
        recording.publish()


def _check_rates(fps: float | None, bitrate: float | None) -> None:
    if not all(isinstance(each, int | float | None) for each in (fps, bitrate)):
        raise WrongType("fps and bitrate are numbers")
    if fps is not None and not 0.1 <= fps <= MAX_FPS:
        raise InvalidInput(f"the rate is from 0.1 to {MAX_FPS} frames a second, not {fps}")
    if bitrate is not None and not _BITRATES[0] <= bitrate <= _BITRATES[1]:
        raise InvalidInput(f"the bit rate is from 1 kbit/s to 1 Gbit/s, not {bitrate:g} bit/s")
