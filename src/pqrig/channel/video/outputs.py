"""Where a viewer puts a stream. `Outputs` is checked before any peer is involved."""

import os
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol, Self

from pqrig.channel.video import require_pyav
from pqrig.channel.video.messages import MAX_PIXELS, Coded, Start
from pqrig.errors import InvalidInput, StorageError, Unavailable, WrongType
from pqrig.installed import import_extra
from pqrig.paths import StrPath, as_path

if TYPE_CHECKING:
    from pqrig.channel.video.recording import Player, Recording

SUFFIXES = (".mkv", ".mp4", ".mov", ".webm")

# Each player's arguments, and those that have it show a live frame as soon as it comes.
_PLAYERS = {
    "ffplay": (
        "-loglevel fatal -autoexit -window_title pqrig -probesize 32 -analyzeduration 0"
        f" -max_pixels {MAX_PIXELS} -f nut -i pipe:{{fd}}",
        "-thread_type slice -noframedrop -vf setpts=0",
    ),
    "mpv": (
        "--msg-level=all=fatal --no-input-terminal --keep-open=no --cache=no --title=pqrig"
        f" --vd-lavc-o=max_pixels={MAX_PIXELS} --demuxer=lavf --demuxer-lavf-format=nut fd://{{fd}}",
        "--profile=low-latency --untimed",
    ),
}
_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """With none, frames are only counted, and PyAV is not needed."""

    player: str | None = None
    notebook: Any = None  # an IPython display handle
    path: Path | None = None
    pipe: BinaryIO | None = None
    on_picture: Callable[[Any], object] | None = None

    @classmethod
    def checked(
        cls,
        play: bool | str | None,
        save: StrPath | None,
        pipe: BinaryIO | None,
        on_picture: Callable[[Any], object] | None,
    ) -> Self:
        has_another = any(each is not None for each in (save, pipe, on_picture))
        play = not has_another if play is None else play
        if play or has_another:
            require_pyav()
        if pipe is not None and (not hasattr(pipe, "write") or hasattr(pipe, "encoding")):
            raise WrongType("pipe takes a file that is open for writing bytes")
        path = None if save is None else _free_path(save)
        if play == "inline" or (play is True and _is_in_notebook()):
            ipython = import_extra("IPython.display", extra="notebooks", purpose="playing inline")
            handle = ipython.display({"text/plain": "No picture yet"}, raw=True, display_id=True)
            if handle is None:
                raise Unavailable("playing inline works only in a notebook")
            return cls(notebook=handle, path=path, pipe=pipe, on_picture=on_picture)
        player = _find_player(play) if play else None
        return cls(player=player, path=path, pipe=pipe, on_picture=on_picture)


class _Sink(Protocol):
    def write(self, coded: Coded) -> None: ...
    def close(self) -> None: ...


class OpenOutputs:
    """The outputs of one stream. Everything here blocks."""

    def __init__(self, outputs: Outputs) -> None:
        self.recording: Recording | None = None
        self.player: Player | None = None
        self._outputs, self._closing = outputs, ExitStack()
        self._sinks: list[_Sink] = []

    def open(self, start: Start) -> None:
        wanted, form = self._outputs, start.format
        if wanted == Outputs():
            return
        from pqrig.channel.video import pictures, recording

        if wanted.path:  # first, so that it has each frame whatever the others do with it
            self.recording = recording.Recording(wanted.path, form)
            self._add(self.recording)
        if wanted.pipe is not None:
            self._add(recording.Pipe(wanted.pipe, form))
        if wanted.player:
            self.player = recording.Player(_command(wanted.player, start.is_live), form)
            self._add(self.player)
        takers = [wanted.on_picture] if wanted.on_picture else []
        if wanted.notebook:
            takers.append(pictures.Inline(wanted.notebook, form))
        if takers:
            self._add(pictures.Decoder(form, takers))

    def write(self, coded: Coded) -> None:
        for sink in self._sinks:
            sink.write(coded)

    def close(self) -> None:
        self._closing.close()

    def _add(self, sink: _Sink) -> None:
        self._sinks.append(sink)
        self._closing.callback(sink.close)


def _is_in_notebook() -> bool:
    """A script may import IPython too, and a terminal's IPython has no kernel."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _free_path(save: StrPath) -> Path:
    path = as_path(save)
    if path.suffix.lower() not in SUFFIXES:
        raise InvalidInput(f"a recording's name ends in {', '.join(SUFFIXES)}, unlike {save}")
    if os.path.lexists(path):
        raise StorageError(f"{save} exists already, and is never overwritten")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK | os.X_OK):
        raise StorageError(f"cannot write {save}: {path.parent} is not a directory that we can use")
    return path.absolute()


def _find_player(play: bool | str) -> str:
    if play is not True and play not in _PLAYERS:
        raise InvalidInput(f"the player is {', '.join(_PLAYERS)} or inline, not {play!r}")
    names = [play] if isinstance(play, str) else list(_PLAYERS)
    instead = "or else save the stream or pipe it on"
    if not (found := next(filter(shutil.which, names), None)):
        raise Unavailable(f"playing needs {' or '.join(names)}: install it, {instead}")
    if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAY_VARIABLES)):
        raise Unavailable(f"there is no display to play on: set DISPLAY, {instead}")
    return found


def _command(player: str, is_live: bool) -> list[str]:
    arguments, when_live = _PLAYERS[player]
    return [player, *(when_live.split() if is_live else ()), *arguments.split()]
