"""`pqrig channel stream` and `watch` as processes, and the players that `watch` starts."""

import importlib
import io
import os
import resource
import signal
import subprocess
import sys
import threading

import pytest
from click.testing import CliRunner
from support import needs
from support.transfers import as_alice, listening, wait_until
from support.video import ALICE, BOB, av, digest, digests, make_clip

import pqrig
from pqrig import channel
from pqrig.cli import main
from pqrig.protocols.endpoint import ProtocolError

SMALL = channel.TestPicture(size="160x96", fps=100)


def keys(home):
    return {"key": home / "alice.key", "trust": home / "bob.pub"}


def test_a_file_is_saved_and_piped(home):
    wanted = digests(make_clip(home / "a.mp4"))
    with listening("stream", "a.mp4", "--listen", "--pace", "FAST", cwd=home) as bob:
        alice = as_alice("watch", bob.address, "--save", "b.mp4", "--pipe", cwd=home)
        assert (alice.returncode, bob.wait(120)) == (0, 0)
    assert digests(home / "b.mp4") == digests(io.BytesIO(alice.stdout)) == wanted
    for text in (alice.stderr.decode(), bob.log.read_text()):
        assert "30 frames of 160x96 H264" in text


@pytest.mark.parametrize(
    ("number", "suffix", "name"),
    [
        (signal.SIGINT, ".mp4", "a"),
        (signal.SIGTERM, ".mkv", "a"),
        (signal.SIGKILL, ".mp4", "a.partial"),
        (signal.SIGKILL, ".mkv", "a.partial"),
    ],
)
def test_a_signal_leaves_a_playable_recording(home, number, suffix, name):
    def interrupt():
        growing = home / f"a.partial{suffix}"
        wait_until(lambda: growing.exists() and growing.stat().st_size > 10_000)
        bob.send_signal(number)

    arguments = ("watch", "--listen", "--save", f"a{suffix}")
    with listening(*arguments, cwd=home) as bob:
        threading.Thread(target=interrupt).start()
        if number == signal.SIGKILL:
            with pytest.raises(ProtocolError):
                channel.stream(SMALL, bob.address, **keys(home))
        else:
            channel.stream(SMALL, bob.address, **keys(home))
            assert bob.wait(120) == 0
    assert [path.name for path in home.glob(f"*{suffix}")] == [name + suffix]
    assert len(digests(home / (name + suffix))) > 3


def test_a_full_disk_is_one_line_and_keeps_the_part(home):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    with listening("watch", "--listen", "--save", "a.mkv", cwd=home, preexec_fn=limit) as bob:
        with pytest.raises(ProtocolError, match="bob gave up: it cannot write"):
            channel.stream(SMALL, bob.address, **keys(home), pace="fast")
        assert bob.wait(120) == 1
    assert "File too large; what arrived is in" in bob.log.read_text().splitlines()[-1]
    assert not (home / "a.mkv").exists()
    assert len(digests(home / "a.partial.mkv")) > 3


def test_a_pipe_whose_reader_leaves_ends_quietly(home):
    with listening("watch", "--listen", "--pipe", cwd=home, stdout=subprocess.PIPE) as bob:
        bob.stdout.close()
        channel.stream(SMALL, bob.address, **keys(home))
        assert bob.wait(120) == 0
    assert "Broken" not in bob.log.read_text()


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("stream test", "or else --listen"),
        ("stream test --listen --bitrate fast", "not a bit rate"),
        ("stream test --listen --device 1", "go with the source `camera`"),
        ("stream a.mp4 --listen --fps 5", "a file keeps its size"),
        ("watch localhost:1 --port 2", "go with --listen"),
        ("watch --listen --no-play --player mpv", "not both"),
    ],
)
def test_usage(line, complaint):
    result = CliRunner().invoke(main, ["channel", *line.split(), "--key", "k", "--trust", "t"])
    assert result.exit_code == 2
    assert complaint in result.output


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Installs Python code as ffplay. It finds its input in `stream`."""

    def install(code):
        opening = "import sys; stream = open(int(sys.argv[-1].removeprefix('pipe:')), 'rb')"
        (tmp_path / "ffplay").write_text(f"#!{sys.executable}\n{opening}\n{code}\n")
        (tmp_path / "ffplay").chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)
    return install


def test_the_player_gets_every_picture_and_is_waited_for(stand_in, tmp_path):
    stand_in("import time; data = stream.read(); time.sleep(0.2); open('got', 'wb').write(data)")
    with channel.serve_stream(make_clip(tmp_path / "a.mp4"), **ALICE, pace="fast") as sender:
        channel.watch(sender.address, **BOB)
    assert digests(tmp_path / "got") == digests(tmp_path / "a.mp4")


def test_a_script_that_imports_a_kernel_still_gets_the_player(stand_in, tmp_path):
    needs.extra("ipykernel", name="notebooks")
    importlib.import_module("ipykernel")
    stand_in("open('got', 'wb').write(stream.read())")
    with channel.serve_stream(make_clip(tmp_path / "a.mp4"), **ALICE, pace="fast") as sender:
        channel.watch(sender.address, **BOB)
    assert digests(tmp_path / "got") == digests(tmp_path / "a.mp4")


def test_closing_the_player_ends_the_stream_and_its_failure_is_told(stand_in):
    stand_in("stream.read(1000)")
    with channel.serve_stream(SMALL, **ALICE) as sender:
        assert channel.watch(sender.address, **BOB).delivered == sender.report().delivered
    stand_in("sys.exit(3)")
    with (
        channel.serve_stream(SMALL, **ALICE) as sender,
        pytest.raises(pqrig.Unavailable, match="ffplay failed with status 3"),
    ):
        channel.watch(sender.address, **BOB)


@pytest.mark.slow
@pytest.mark.parametrize("pace", ["live", "realtime"])
@pytest.mark.parametrize(("player", "package"), [("ffplay", "ffmpeg"), ("mpv", "mpv")])
def test_a_real_player_shows_a_moving_picture(player, package, pace, monkeypatch):
    needs.tool(player, package=package)
    command = [
        needs.tool("Xvfb", package="xvfb"),
        "-displayfd",
        "1",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    screens = set()

    def has_moved():
        with av.open(os.environ["DISPLAY"], format="x11grab") as screen:
            picture = next(screen.decode(video=0))
        if picture.to_ndarray(format="rgb24").mean() > 50:
            screens.add(digest(picture))
        return len(screens) >= 3

    with subprocess.Popen([*command, "-screen", "0", "640x480x24"], stdout=subprocess.PIPE) as x:
        try:
            monkeypatch.setenv("DISPLAY", f":{int(x.stdout.readline())}")
            monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
            source = channel.TestPicture(size="640x480", fps=10)
            with channel.serve_watch(**BOB, play=player) as viewer:
                options = {**ALICE, "pace": pace}
                threading.Thread(
                    target=channel.stream, args=(source, viewer.address), kwargs=options
                ).start()
                wait_until(has_moved)
                assert viewer.stop().delivered >= 3
        finally:
            x.terminate()
