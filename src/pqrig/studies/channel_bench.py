"""Benchmarks the secure channel beside a pre-shared key and TLS 1.3."""

import os
import tempfile
import warnings
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pqrig.channel.addresses import AddressLike, format_address, parse_address
from pqrig.channel.bench import far_end
from pqrig.channel.bench.child import Child
from pqrig.channel.configure import KeyLike, TrustLike, client_settings
from pqrig.errors import Caution, InvalidInput, Unavailable
from pqrig.paths import StrPath
from pqrig.protocols.identity import DEFAULT_KEM, DEFAULT_SIGNATURE
from pqrig.results import table
from pqrig.results.recorder import Recorder
from pqrig.results.run import Run
from pqrig.results.table import NOT_INSTALLED
from pqrig.studies.channel_case import LATENESS, PARAMETERS, ChannelCase, Rig
from pqrig.studies.channel_plan import STREAMS, ChannelPlan, Quantities
from pqrig.studies.channel_tables import tables
from pqrig.studies.stopping import Stopping
from pqrig.studies.sweep import ANNOTATIONS, Progress, sweep
from pqrig.traces.quantities import Quantity

# As in Ojetunde et al. 2025.
_PICTURE: dict[str, Any] = {"size": "1920x1080", "fps": 30, "bitrate": 2_863_000}
_TOLERABLE_LATENESS_S = 0.001
_TOLERABLE_SHARE_OF_DELAY = 0.05


def bench_channel(
    address: AddressLike | None = None,
    *,
    kem: str | Iterable[str] = DEFAULT_KEM,
    signature: str | Iterable[str] = DEFAULT_SIGNATURE,
    mode: str | Iterable[str] = ("hybrid", "psk"),
    tls: bool = True,
    operation: str | Iterable[str] | None = None,
    size: Quantities = "1MB",
    message_bytes: Quantities = 40,
    video: StrPath | None = None,
    seconds: Quantity = 1,
    rate: Quantities | None = None,
    delay: Quantities | None = None,
    key: KeyLike | None = None,
    trust: TrustLike | None = None,
    peer: str | None = None,
    runs: int | None = None,
    precision: float | str | None = None,
    timeout_s: float = 120,
    out: StrPath | None = None,
    resume: bool = False,
    seed: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Measure each KEM with each signature in each mode, and TLS 1.3 beside them.

    The far end is another process here or, with `address`, `key` and `trust`, a server started
    with `bench=True`. `rate` (such as "20Mbit/s") and one-way `delay` (such as "10ms") put a relay
    between the ends, and the rows that it affects are `emulated`. Lists are swept.

    The operations are handshake, transfer (of `size`), chat (an echo of `message_bytes`), video
    (at full speed) and live (paced). The last two send the first `seconds` of the file `video`,
    or of a 1080p test picture. `runs` and `precision` are as for `pqrig.bench`.
    """
    plan = ChannelPlan.from_options(**locals())
    stopping = Stopping.from_options(runs, precision)
    if address is None and (key or trust or peer):
        raise InvalidInput("key, trust and peer are for a remote server: give its HOST:PORT too")
    if address is not None and not (key and trust):
        raise InvalidInput("a remote server needs your key, and its own to trust: give both")
    with ExitStack() as stack:
        clip, no_video = None, None
        if set(STREAMS) & set(plan.operations):
            try:
                clip = _clip(video, plan.seconds, stack)
            except Unavailable as error:
                no_video = f"{NOT_INSTALLED}: {error}"
        if address is None:
            far, target = far_end.local(), "host"
        else:
            assert key
            assert trust
            far = far_end.remote(address, client_settings(key, trust, peer=peer))
            target = f"host to {format_address(parse_address(address))}"
        rig = Rig(
            relay=stack.enter_context(Child("relay")) if plan.links[0] else None,
            far_end=stack.enter_context(far),
            target=target,
            clip=clip,
            seconds=plan.seconds,
            timeout_s=plan.timeout_s,
        )
        source = _PICTURE if video is None else os.fspath(video)
        recorder = Recorder(
            out,
            plan={"study": "channel", **asdict(plan), **asdict(stopping), "video": source},
            setup={"target": target, "far_end": rig.far_end.machine},
            parameters=PARAMETERS,
            annotations={**ANNOTATIONS, table.UNCERTAINTY: float, LATENESS: float},
            seed=seed,
            resume=resume,
        )
        with recorder:
            recorder.note(tables=tables(plan, has_retransmissions=False))
            sweep(_runnable_cases(plan, rig, recorder, no_video), recorder, stopping, progress)
            if recorder.run().samples["metric"].isin(["retransmissions"]).any():
                recorder.note(tables=tables(plan, has_retransmissions=True))
    run = recorder.run()
    _warn(run)
    return run


def _clip(video: StrPath | None, seconds: float, stack: ExitStack) -> Path:
    """It is encoded beforehand, so that no figure includes an encoder's time."""
    from pqrig.channel.video.sources import TestPicture, VideoFile, write_clip

    source = TestPicture(**_PICTURE) if video is None else VideoFile(video)
    if video is not None:
        with closing(source.open(is_live=True)) as feed:
            if (first := feed.read()) and first.coded:  # it goes as it is
                return Path(video)
    path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "clip.mp4")
    write_clip(path, source, seconds)
    return path


def _runnable_cases(
    plan: ChannelPlan, rig: Rig, recorder: Recorder, no_video: str | None
) -> list[ChannelCase]:
    """Each of the others gets one row that says why."""
    obstacles = {contender: rig.obstacle(contender) for contender in plan.contenders}
    recorder.note(tls=rig.tls, far_backends=rig.far_end.backends)
    told, cases = list(recorder.meta.get("not_run", [])), []
    everything = (
        ChannelCase(rig, contender, operation, size, link)
        for operation, size in plan.workloads()
        for link in plan.links
        for contender in plan.contenders
    )
    for index, case in enumerate(everything):
        is_stream = case.labels["operation"] in STREAMS
        obstacle = obstacles[case.contender] or (no_video if is_stream else None)
        if index in told:
            continue
        if obstacle is None:
            cases.append(case)
        else:
            recorder.append({**case.labels, "sample": 0, **row} for row in case.failure(obstacle))
            told.append(index)
    recorder.note(not_run=told)
    return cases


def _warn(run: Run) -> None:
    samples = run.samples
    failed = samples[samples["value"].isna()]
    if not failed.empty:
        first = failed.iloc[0]
        message = (
            f"{len(failed)} of {len(samples)} rows have no value, the first in {first['subject']}"
            f" {first['operation']}: {first['status']}"
        )
        warnings.warn(message, Caution, stacklevel=3)
    relayed = samples[samples[LATENESS].notna()].drop_duplicates(
        ["subject", "operation", *PARAMETERS, table.BLOCK]
    )
    tolerable_s = (_TOLERABLE_SHARE_OF_DELAY * relayed["delay_s"]).clip(_TOLERABLE_LATENESS_S)
    if (late := relayed[LATENESS] > tolerable_s).any():
        message = (
            f"the relay ran late in {late.sum()} of {len(late)} blocks, by up to"
            f" {relayed[LATENESS].max() * 1e3:.1f} ms on average: the machine is too busy or the"
            f" rate too high, and the column {LATENESS} tells which rows to doubt"
        )
        warnings.warn(message, Caution, stacklevel=3)
