"""Streams between two real ends on loopback."""

import base64
import io
import itertools
import sys
import threading
import time
import types

import numpy as np
import pytest
from support import needs
from support.loops import in_loop
from support.video import ALICE, BOB, av, decoded, digest, digests, make_clip, slow_link

import pqrig
from pqrig import channel
from pqrig.protocols.endpoint import ProtocolError

SMALL = channel.TestPicture(size="160x96", fps=100)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return make_clip(tmp_path_factory.mktemp("video") / "clip.mp4")


def push(source, *, sending=None, **watching):
    with channel.serve_watch(**BOB, **watching) as viewer:
        sent = channel.stream(source, viewer.address, **ALICE, **{"pace": "fast"} | (sending or {}))
        return sent, viewer.report()


def names(directory):
    return sorted(path.name for path in directory.iterdir())


@pytest.mark.parametrize(
    ("codec", "name", "saved", "options"),
    [
        ("libx264", "a.mp4", "b.mp4", {}),
        ("libx264", "a.mkv", "b.mov", {}),
        ("libx264", "a.flv", "b.mp4", {"x264-params": "keyint=99:scenecut=0:b-adapt=0:bframes=2"}),
        ("libx264", "a.ts", "b.MKV", {}),
        ("libx265", "a.mp4", "b.mp4", {"x265-params": "log-level=none"}),
        ("libx265", "a.mkv", "b.mkv", {"x265-params": "log-level=none"}),
        ("libvpx", "a.webm", "b.webm", {}),
        ("libvpx-vp9", "a.webm", "b.mkv", {"deadline": "realtime"}),
        ("libsvtav1", "a.mp4", "b.mkv", {"preset": "12"}),
        ("libsvtav1", "a.mkv", "b.mp4", {"preset": "12"}),
    ],
)
def test_every_output_has_the_files_own_pictures(tmp_path, codec, name, saved, options):
    source, pipe, seen = make_clip(tmp_path / name, codec, **options), io.BytesIO(), []
    sent, got = push(source, save=tmp_path / saved, pipe=pipe, on_picture=seen.append)
    wanted = digests(source)
    assert len(set(wanted)) == got.delivered == 30
    assert digests(got.path) == digests(io.BytesIO(pipe.getvalue())) == wanted
    assert [digest(picture) for picture in seen] == wanted
    assert np.diff([each.time for each in decoded(got.path)]) == pytest.approx(1 / 30, abs=0.002)
    assert names(tmp_path) == [name, saved]
    assert sent.is_complete
    assert got.is_complete
    assert sent.frames == got.frames


@pytest.mark.parametrize(
    ("codec", "name", "rotation"),
    [
        ("mjpeg", "a.mkv", 0),
        ("mpeg4", "a.avi", 0),
        ("libx264", "a.avi", 0),
        ("libx264", "a.h264", 0),
        ("libx264", "a.mp4", 90),
        ("libx264", "a.mp4", -90),
    ],
)
def test_other_files_are_encoded_and_come_upright(tmp_path, codec, name, rotation):
    source = make_clip(tmp_path / name, codec, rotation=rotation)
    _, got = push(source, save=tmp_path / "b.mkv")
    for before, after in zip(decoded(source), decoded(got.path), strict=True):
        upright = np.rot90(before.to_ndarray(format="gray"), rotation // 90)
        assert np.abs(upright - after.to_ndarray(format="gray").astype(int)).mean() < 8
        assert after.rotation == 0


def test_sound_is_left_out_with_a_warning(tmp_path):
    with pytest.warns(pqrig.Caution, match="has sound, which is not sent"):
        sent, _ = push(make_clip(tmp_path / "a.mp4", sound=True), play=False)
    assert sent.delivered == 30


@in_loop
async def test_the_viewer_can_be_the_caller_even_inside_a_running_loop(clip):
    seen = []
    with channel.serve_stream(clip, **ALICE, pace="fast") as sender:
        got = channel.watch(sender.address, **BOB, on_picture=seen.append)
        assert (got.peer, sender.report().peer) == ("alice", "bob")
        with pytest.raises(ProtocolError, match="does not offer watch"):
            channel.watch(sender.address, **BOB, play=False)
    assert [digest(picture) for picture in seen] == digests(clip)


def test_real_time_is_never_faster_than_the_file(clip):
    sent, _ = push(clip, sending={"pace": None, "seconds": 0.5}, play=False)
    assert (sent.delivered, sent.dropped) == (15, 0)
    assert sent.duration_s >= 14 / 30


@pytest.mark.parametrize("mode", ["hybrid", "standalone"])
def test_rekeys_lose_no_frame(clip, mode):
    seen = []
    sending = {"pace": "realtime", "rekey_s": 0.01, "mode": mode}
    _, got = push(clip, sending=sending, on_picture=seen.append, mode=mode)
    assert got.frames[-1].rekeys > got.frames[0].rekeys
    assert [digest(picture) for picture in seen] == digests(clip)


def test_a_camera_is_read_through_an_input_device():
    camera = channel.Camera("testsrc=size=161x97:rate=50,realtime", driver="lavfi")
    seen = []
    sending = {"pace": None, "seconds": 0.2, "max_lag_s": 100}
    _, got = push(camera, sending=sending, on_picture=seen.append)
    assert (got.width, got.height, len(seen), got.dropped) == (162, 98, 10, 0)
    with av.open("testsrc=size=161x97", format="lavfi") as device:
        wanted = next(device.decode(video=0)).to_ndarray(format="rgb24")
    colours = seen[0].to_ndarray(format="rgb24", width=161, height=97).astype(int)
    assert np.median(np.abs(colours - wanted).max(axis=2)) < 12


def test_a_container_that_cannot_hold_the_codec_is_refused(tmp_path, clip):
    with channel.serve_stream(clip, **ALICE) as sender:
        with pytest.raises(pqrig.Unsupported, match=r"is H264: save it as \.mkv"):
            channel.watch(sender.address, **BOB, save=tmp_path / "a.webm")
        with pytest.raises(ProtocolError, match="bob gave up: its kind of file cannot hold"):
            sender.report()
    assert not names(tmp_path)


def test_a_live_stream_drops_on_a_slow_link_rather_than_queueing():
    """The link holds any amount, so the sender's socket never tells it to wait."""
    seen, source = [], channel.TestPicture(size="160x96", fps=100, bitrate=2e6)
    with channel.serve_watch(**BOB, on_picture=seen.append) as viewer:
        with slow_link(viewer.port, bytes_per_s=30_000) as address:
            sent = channel.stream(source, address, **ALICE, seconds=2, max_lag_s=0.1)
        assert viewer.report().frames == sent.frames
    assert sent.delivered + sent.dropped == 200
    assert sent.dropped > 100
    assert any(each.dropped_before for each in sent.frames)
    assert sent.stalls
    assert len(seen) == sent.delivered
    assert not any(picture.is_corrupt for picture in seen)


@pytest.mark.parametrize(
    ("codec", "options"),
    [
        (None, {}),
        ("libx264", {}),
        ("libx264", {"x264-params": "open-gop=1:b-adapt=0:bframes=3:scenecut=0"}),
        ("libx265", {"x265-params": "log-level=none:open-gop=1"}),
        ("libx265", {"x265-params": "log-level=none:open-gop=0"}),
    ],
)
def test_a_live_stream_drops_for_a_slow_viewer_and_stays_decodable(tmp_path, codec, options):
    source, seen = SMALL, []
    if codec:
        source = make_clip(tmp_path / "a.mp4", codec, frames=120, fps=100, **options)

    def slowly(picture):
        seen.append(picture)
        time.sleep(0.04)

    sending = {"pace": "live", "seconds": 1.2, "max_lag_s": 0.15}
    sent, got = push(source, sending=sending, on_picture=slowly, save=tmp_path / "b.mkv")
    assert got.delivered + got.dropped == 120
    assert got.dropped == sent.dropped > 30
    assert sum(each.dropped_before for each in got.frames) <= got.dropped
    assert len(seen) == got.delivered
    assert not any(picture.is_corrupt for picture in seen)
    assert digests(got.path) == [digest(picture) for picture in seen]
    if "open-gop=1" in str(options):
        assert got.codec == "H264"
    elif codec:
        assert set(digests(got.path)) <= set(digests(source))


def test_the_viewer_can_leave_and_keeps_a_whole_recording(tmp_path):
    sent, got = push(SMALL, save=tmp_path / "a.mp4", seconds=0.1)
    assert len(digests(tmp_path / "a.mp4")) == got.delivered == sent.delivered == 10


def test_a_reader_that_closes_the_pipe_ends_the_stream():
    class Head(io.BytesIO):
        def write(self, data):
            if self.tell() > 5000:
                raise BrokenPipeError
            return super().write(data)

    sent, got = push(SMALL, pipe=Head())
    assert sent.delivered == got.delivered > 0


@pytest.mark.parametrize("suffix", [".mkv", ".mp4"])
def test_a_cut_stream_keeps_all_that_came_under_another_name(tmp_path, suffix):
    seen, enough = [], threading.Event()

    def count(picture):
        seen.append(digest(picture))
        if len(seen) == 5:
            enough.set()

    (tmp_path / f"a.partial{suffix}").write_text("an earlier one")
    with channel.serve_stream(SMALL, **ALICE, pace="realtime") as sender:
        threading.Thread(target=lambda: enough.wait(100) and sender.close()).start()
        with pytest.raises(ProtocolError, match=r"cut.*what arrived is in .*a\.partial-2"):
            channel.watch(sender.address, **BOB, save=tmp_path / f"a{suffix}", on_picture=count)
    assert names(tmp_path) == [f"a.partial-2{suffix}", f"a.partial{suffix}"]
    assert digests(tmp_path / f"a.partial-2{suffix}") == seen


@pytest.mark.parametrize(("is_file", "name"), [(True, "b.partial.mkv"), (False, "b.mkv")])
def test_stopping_leaves_a_file_unfinished_but_a_test_picture_whole(tmp_path, is_file, name):
    source = make_clip(tmp_path / "a.mp4", fps=1, bf="0") if is_file else SMALL
    reports = []
    with channel.serve_stream(source, **ALICE) as sender:
        stopping, count = (
            threading.Thread(target=lambda: reports.append(sender.stop())),
            itertools.count(),
        )
        got = channel.watch(
            sender.address,
            **BOB,
            save=tmp_path / "b.mkv",
            on_picture=lambda _: next(count) or stopping.start(),
        )
        stopping.join()
    assert got.path == tmp_path / name
    assert got.is_complete == reports[0].is_complete == (not is_file)
    assert len(digests(got.path)) == reports[0].delivered


def test_nothing_is_overwritten(tmp_path, clip):
    path = tmp_path / "a.mkv"
    with channel.serve_watch(**BOB, save=path) as viewer:
        path.write_text("mine")
        channel.stream(clip, viewer.address, **ALICE, pace="fast")
        assert viewer.report().path == tmp_path / "a-2.mkv"
    with pytest.raises(pqrig.Error, match="exists already"):
        channel.serve_watch(**BOB, save=path)
    assert path.read_text() == "mine"


def test_a_name_that_looks_like_a_url_is_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_clip(tmp_path / "concat:a.mp4")
    push("concat:a.mp4", save="pipe:b %d.mp4")
    assert len(digests(tmp_path / "pipe:b %d.mp4")) == 30


def test_a_failing_callback_is_raised_at_the_viewer(clip):
    with channel.serve_stream(clip, **ALICE) as sender:
        with pytest.raises(ZeroDivisionError):
            channel.watch(sender.address, **BOB, on_picture=lambda _: 1 / 0)
        with pytest.raises(ProtocolError, match="bob gave up: its own program failed"):
            sender.report()


def test_the_viewer_is_told_of_a_source_that_has_gone(tmp_path):
    path = make_clip(tmp_path / "a.mp4", frames=2)
    with channel.serve_stream(path, **ALICE) as sender:
        path.unlink()
        with pytest.raises(ProtocolError, match="alice gave up: it cannot read or encode"):
            channel.watch(sender.address, **BOB, play=False)


def test_a_notebook_shows_the_pictures(clip, monkeypatch):
    needs.extra("IPython", name="notebooks")
    shown = []
    with pytest.raises(pqrig.Unavailable, match="only in a notebook"):
        push(clip, play="inline")
    handle = types.SimpleNamespace(update=lambda bundle, raw: shown.append(bundle))
    monkeypatch.setattr("IPython.display.display", lambda *_, **__: handle)
    push(clip, play="inline")
    (picture,) = decoded(io.BytesIO(base64.b64decode(shown[0]["image/jpeg"])))
    first = decoded(clip)[0].to_ndarray(format="gray").astype(int)
    assert np.abs(picture.to_ndarray(format="gray") - first).mean() < 12
    shown.clear()
    monkeypatch.setattr("IPython.get_ipython", lambda: types.SimpleNamespace(kernel=object()))
    push(clip, play=True)
    assert shown


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: channel.TestPicture(size="big"), "not a size"),
        (lambda: channel.TestPicture(size=(161, 96)), "even number"),
        (lambda: channel.TestPicture(size="8192x8192"), "at most"),
        (lambda: channel.TestPicture(fps=float("nan")), "frames a second"),
        (lambda: channel.VideoFile("a.mp4", bitrate=3), "bit rate"),
        (lambda: channel.serve_stream("none.mp4", **ALICE), "no such file"),
        (lambda: channel.serve_stream(__file__, **ALICE), "not a video|no video"),
        (lambda: channel.serve_stream(7, **ALICE), "a source is"),
        (lambda: channel.serve_stream(SMALL, **ALICE, pace="slow"), "the pace is"),
        (lambda: channel.serve_stream(SMALL, **ALICE, max_lag_s=0), "max lag must be"),
        (lambda: channel.serve_stream(channel.Camera(), **ALICE, pace="fast"), "always live"),
        (lambda: channel.serve_stream(channel.Camera("none"), **ALICE), "the camera none"),
        (lambda: channel.serve_stream(channel.Camera(driver="x"), **ALICE), "no input device"),
        (lambda: channel.serve_watch(**BOB, save="a.gif"), "ends in .mkv"),
        (lambda: channel.serve_watch(**BOB, save="none/a.mkv"), "not a directory"),
        (lambda: channel.serve_watch(**BOB, pipe=io.StringIO()), "writing bytes"),
        (lambda: channel.serve_watch(**BOB, play="vlc"), "the player is"),
    ],
)
def test_mistakes_are_named_before_any_peer_is_involved(call, complaint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(pqrig.Error, match=complaint):
        call()


def test_a_missing_extra_or_player_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(pqrig.Unavailable, match="needs ffplay or mpv"):
        channel.serve_watch(**BOB, play=True)
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(pqrig.Unavailable, match=r"^video needs the `video` extra"):
        channel.serve_stream(SMALL, **ALICE)
    with pytest.raises(pqrig.Unavailable, match=r"^video needs the `video` extra"):
        channel.serve_watch(**BOB)
