"""Puts a stream's frames in a container: a file, a pipe or a player. Everything here blocks.

The container's format and name are always ours. A peer chooses only the numbers in `Format`.
"""

import errno
import itertools
import os
import subprocess
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import av

from pqrig.channel.video.messages import TICKS_PER_S, Codec, Coded, Format
from pqrig.errors import Error, StorageError, Unavailable, Unsupported
from pqrig.paths import StrPath

_TICK = Fraction(1, TICKS_PER_S)
_PLAYER_EXIT_S = 2
# Each frame reaches the file when the next comes, so a file is playable after a crash too.
_MATROSKA = {"cluster_time_limit": "0"}
# The edit list that FFmpeg writes for such fragments can hide the last frames.
_MP4 = {"movflags": "hybrid_fragmented+frag_every_frame+delay_moov", "use_editlist": "0"}
_CONTAINERS = {
    ".mkv": ("matroska", _MATROSKA, tuple(Codec)),
    ".webm": ("webm", _MATROSKA, (Codec.VP8, Codec.VP9, Codec.AV1)),
    ".mp4": ("mp4", _MP4, (Codec.H264, Codec.HEVC, Codec.AV1)),
    ".mov": ("mov", _MP4, (Codec.H264, Codec.HEVC)),
}


class _Muxer:
    def __init__(self, file: object, kind: str, options: dict[str, str], form: Format) -> None:
        options = {**options, "flush_packets": "1"}
        self._container = av.open(file, "w", format=kind, container_options=options)
        self._frame_ticks = form.frame_ticks
        self._stream = self._container.add_mux_stream(
            form.codec.name.lower(),
            Fraction(TICKS_PER_S, form.frame_ticks),
            width=form.width,
            height=form.height,
            time_base=_TICK,
        )

    def write(self, coded: Coded) -> None:
        packet = av.Packet(len(coded.data))  # FFmpeg's own buffer, which is padded as it expects
        packet.update(coded.data)
        packet.stream, packet.time_base, packet.duration = self._stream, _TICK, self._frame_ticks
        packet.dts, packet.pts, packet.is_keyframe = coded.dts, coded.pts, coded.is_keyframe
        self._container.mux(packet)

    def close(self) -> None:
        self._container.close()


class Recording:
    """Grows as NAME.partial.EXT, and keeps that name unless it is published."""

    def __init__(self, path: StrPath, form: Format) -> None:
        self._final = Path(path)
        self._is_empty, suffix = True, self._final.suffix.lower()
        kind, options, codecs = _CONTAINERS[suffix]
        if form.codec not in codecs:
            raise Unsupported(f"this stream is {form.codec.name}: save it as .mkv, not {suffix}")
        try:
            for number in itertools.count(1):
                self.path = self._named(".partial" if number == 1 else f".partial-{number}")
                with suppress(FileExistsError):
                    self.path.touch(exist_ok=False)
                    break
        except OSError as error:
            raise self._failure(error, self._final) from None
        try:
            self._muxer = _Muxer(f"file:{self.path.absolute()}", kind, options, form)
        except BaseException:
            self.path.unlink()
            raise

    def write(self, coded: Coded) -> None:
        try:
            self._muxer.write(coded)
        except (OSError, av.FFmpegError) as error:
            raise self._failure(error, self.path) from None
        self._is_empty = False

    def close(self) -> None:
        """Finish the file, or remove it if it has no frame."""
        try:
            self._muxer.close()
            with self.path.open("rb") as file:
                os.fsync(file.fileno())
        except (OSError, av.FFmpegError) as error:
            raise self._failure(error, self.path) from None
        finally:
            if self._is_empty:
                self.path.unlink(missing_ok=True)

    def publish(self) -> None:
        """Take the final name or, if another file took it meanwhile, NAME-2.EXT and so on."""
        for number in itertools.count(1):
            path = self._named("" if number == 1 else f"-{number}")
            try:
                os.link(self.path, path)  # unlike a rename, this never replaces
                self.path.unlink()
            except FileExistsError:
                continue
            except OSError as error:
                if error.errno not in (errno.EPERM, errno.ENOTSUP):  # FAT has no hard links
                    raise self._failure(error, path) from None
                if os.path.lexists(path):
                    continue
                self.path.rename(path)
            self.path = path
            return

    def _named(self, mark: str) -> Path:
        return self._final.with_stem(self._final.stem + mark)

    @staticmethod
    def _failure(error: OSError | av.FFmpegError, path: Path) -> Error:
        return StorageError(f"cannot write {path}: {error.strerror}")


class Pipe:
    """Writes to an open file, which stays open. `BrokenPipeError` says that its reader has left."""

    def __init__(self, file: BinaryIO, form: Format, kind: str = "matroska") -> None:
        self._file, self._chunks = file, _Chunks()
        options = _MATROSKA | {"live": "1"} if kind == "matroska" else {"write_index": "0"}
        self._muxer = _Muxer(self._chunks, kind, options, form)

    def write(self, coded: Coded) -> None:
        try:
            self._muxer.write(coded)
        except av.FFmpegError as error:
            raise StorageError(f"cannot pass the stream on: {error.strerror}") from None
        self._flush()

    def close(self) -> None:
        with suppress(BrokenPipeError, av.FFmpegError):
            self._muxer.close()
            self._flush()

    def _flush(self) -> None:
        data, self._chunks.data = self._chunks.data, bytearray()
        self._file.write(data)
        self._file.flush()


class _Chunks:
    """Keeps a file's failures out of FFmpeg's callbacks, where PyAV would print them."""

    def __init__(self) -> None:
        self.data = bytearray()

    def write(self, data: bytes) -> None:
        self.data += data


class Player:
    """Another program, which reads descriptor `{fd}`. Unlike Matroska, NUT holds no frame back."""

    def __init__(self, command: list[str], form: Format) -> None:
        self._name = Path(command[0]).name
        reading, writing = os.pipe()  # not standard input, which some of mpv's drivers read too
        self._input = os.fdopen(writing, "wb")
        try:
            self._process = subprocess.Popen(
                [each.format(fd=reading) for each in command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[reading],
                start_new_session=True,  # so that Ctrl-C reaches only us
            )
        finally:
            os.close(reading)
        self._pipe = Pipe(self._input, form, "nut")

    def write(self, coded: Coded) -> None:
        try:
            self._pipe.write(coded)
        except BrokenPipeError:
            with suppress(subprocess.TimeoutExpired):
                if (status := self._process.wait(_PLAYER_EXIT_S)) > 0:
                    raise Unavailable(f"{self._name} failed with status {status}") from None
            raise

    def close(self) -> None:
        """The player goes on to the end of what it has."""
        self._pipe.close()
        with suppress(BrokenPipeError):
            self._input.close()

    @property
    def is_playing(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        """From any thread. It also ends a `write` that waits for a paused player."""
        self._process.kill()
        self._process.wait()
