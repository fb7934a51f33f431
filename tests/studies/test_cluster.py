"""Sweeps on a real Dask cluster: a scheduler and worker processes, all on loopback."""

import os
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from click.testing import CliRunner
from support import needs

import pqrig
from pqrig.cli import main
from pqrig.studies import cluster, workers

SWEEP = {"suite": ["ecc", "pqc"], "devices": [2, 4], "seeds": 5, "costs": "paper:fpga", "seed": 7}
COMMAND = "nbiot simulate --suite ecc,pqc --devices 2,4 --seeds 5 --costs paper:fpga --seed 7"
EXPERIMENT = """
[step.cars]
kind = "v2x"
costs = "none"
vehicles = [2, 3]
duration_s = 3
arrival = "together"
[step.messages]
kind = "v2v"
costs = "none"
vehicles = 2
duration_s = 1
sweep.loss = [0, 0.2]
"""


def invoke(command, *more):
    return CliRunner().invoke(main, [*command.split(), *map(str, more)], catch_exceptions=False)


def start(count):
    needs.extra("distributed", name="cluster")
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=count,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


@pytest.fixture(scope="module")
def alone():
    return pqrig.simulate_nbiot(**SWEEP, jobs=1).samples


@pytest.mark.slow
def test_a_cluster_gives_the_table_of_one_process_whatever_befalls_it(alone, tmp_path):
    """One test, as each worker's start costs seconds."""
    with start(2) as local, local.get_client() as client:
        address = local.scheduler_address
        assert invoke(COMMAND, "--scheduler", address, "--out", tmp_path / "whole").exit_code == 0
        pd.testing.assert_frame_equal(pqrig.load(tmp_path / "whole").samples, alone)
        counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert sum(counts.values()) == 20

        (path := tmp_path / "mine.toml").write_text(EXPERIMENT)
        here, there = (
            invoke("run --seed 1 --format csv", path, *how).stdout
            for how in (["--jobs", 1], ["--scheduler", address])
        )
        assert here == there != ""
        counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert sum(counts.values()) == 24

        def interrupt(done, _total):
            if done == 7:
                raise KeyboardInterrupt

        out = tmp_path / "interrupted"
        with pytest.warns(pqrig.Caution, match="--resume"), pytest.raises(KeyboardInterrupt):
            pqrig.simulate_nbiot(**SWEEP, jobs=client, out=out, progress=interrupt)
        kept = (out / "samples.csv").read_bytes()
        assert invoke(COMMAND, "--scheduler", address, "--out", out, "--resume").exit_code == 0
        assert (out / "samples.csv").read_bytes().startswith(kept)
        pd.testing.assert_frame_equal(pqrig.load(out).samples, alone)

        through_executor = pqrig.simulate_nbiot(**SWEEP | {"seeds": 1}, jobs=client.get_executor())
        assert len(through_executor.samples) == (alone["block"] == 0).sum()

        # A stopped worker cannot finish its share before it is killed.
        (victim, pid), _ = client.run(os.getpid).items()
        held = []

        def kill_once_it_has_work():
            deadline_s = time.monotonic() + 120
            while not held and time.monotonic() < deadline_s:
                time.sleep(0.02)
                held.extend(client.processing()[victim])
            os.kill(pid, signal.SIGKILL)

        os.kill(pid, signal.SIGSTOP)
        with ThreadPoolExecutor(1) as killer, cluster.connect(address) as executor:
            killing = killer.submit(kill_once_it_has_work)
            survived = pqrig.simulate_nbiot(**SWEEP, jobs=executor)
        killing.result()
        assert held
        pd.testing.assert_frame_equal(survived.samples, alone)


@pytest.mark.slow
def test_a_scheduler_that_goes_away_is_an_error_and_the_sweep_resumes(alone, tmp_path):
    with (
        start(0) as local,
        ThreadPoolExecutor(1) as other,
        pytest.warns(pqrig.Caution, match="no worker yet"),
        cluster.connect(local.scheduler_address) as executor,
        pytest.raises(pqrig.Error, match=r"scheduler has gone|cluster gave up"),
    ):
        pqrig.simulate_nbiot(
            **SWEEP, jobs=executor, out=tmp_path, progress=lambda *_: other.submit(local.close)
        )
    resumed = pqrig.simulate_nbiot(**SWEEP, jobs=1, out=tmp_path, resume=True)
    pd.testing.assert_frame_equal(resumed.samples, alone)


@pytest.mark.slow
def test_a_scheduler_lost_while_a_result_is_fetched_is_an_error(monkeypatch):
    async def lost(*_, **__):
        raise OSError("Stream is closed")

    with start(0) as local, local.get_client() as client:
        from distributed import Worker

        async def join():
            return await Worker(
                local.scheduler_address, host="127.0.0.1", dashboard_address="127.0.0.1:0"
            )

        worker = client.sync(join)
        monkeypatch.setattr(client, "_gather_remote", lost)
        with pytest.raises(pqrig.Error, match="the cluster gave up: Stream is closed"):
            pqrig.simulate_nbiot(suite="ecc", costs="none", jobs=client)
        client.sync(worker.close)


@pytest.mark.slow
def test_an_address_where_nothing_listens_is_one_line(monkeypatch):
    needs.extra("distributed", name="cluster")
    monkeypatch.setattr(cluster, "CONNECT_S", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        result = invoke(COMMAND, "--scheduler", f"127.0.0.1:{ours.getsockname()[1]}")
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: no Dask scheduler answers at 127.0.0.1:")
    assert "such as tcp://head:8786" in invoke(COMMAND, "--scheduler", " ").stderr


def test_without_the_extra_the_option_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "needs the `cluster` extra" in invoke("run nbiot --scheduler 127.0.0.1:1").stderr
    assert "not both" in invoke("run nbiot --scheduler 127.0.0.1:1 --jobs 2").stderr


def test_a_worker_with_another_release_gives_no_row(monkeypatch):
    releases = iter(["pqrig 1", "pqrig 2"])
    monkeypatch.setattr(workers, "_release", lambda: next(releases))
    with ThreadPoolExecutor(1) as threads, pytest.raises(pqrig.Error, match="install pqrig 1 on"):
        pqrig.simulate_nbiot(suite="ecc", costs="none", jobs=threads)
