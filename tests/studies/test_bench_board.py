"""The benchmark on a board, from Python. tests/cli/test_board_faults.py has the faults."""

import pytest
from support import faulty_board as fault

import pqrig

MEMORY = ["stack", "work_area", "static", "ram"]


@pytest.fixture(scope="module")
def board():
    with pqrig.open_board("virtual") as opened:
        yield opened


@pytest.fixture
def rig(tmp_path):
    with fault.FaultyBoard(tmp_path) as rig:
        yield rig


def cases(run, *columns):
    return list(run.samples[list(columns)].drop_duplicates().itertuples(index=False, name=None))


def test_each_run_gives_every_metric_and_says_where_it_came_from():
    run = pqrig.bench("ML-KEM-512", "ml-dsa-44", board="virtual", profile="fast, Small", runs=3)
    samples = run.samples
    assert len(samples) == 2 * 3 * 2 * 3 * 5
    assert cases(run, "target", "origin", "status", "keys") == [
        ("virtual", "emulated", "ok", "fresh")
    ]
    wide = samples.pivot(
        index=["subject", "operation", "profile", "sample"], columns="metric", values="value"
    )
    assert set(wide) == {"time", *MEMORY}
    assert wide["ram"].equals(wide["stack"] + wide["work_area"] + wide["static"])
    ram = wide["ram"].unstack("profile")
    assert (ram["small"] < ram["fast"]).all()
    described = run.meta["setup"]["board"]
    assert described["source_hash"] == run.meta["build"]["source_hash"]
    assert samples["build"].str.startswith(described["compiler"]).all()


def test_an_open_board_stays_open_and_gets_thirty_fast_runs(board):
    run = pqrig.bench("Saber", operation="decaps", board=board)
    assert (cases(run, "profile"), run.samples["sample"].max()) == ([("fast",)], 29)
    assert board.measure("Saber", "keygen").status == "ok"


@pytest.mark.parametrize(
    ("chip", "counted"),
    [
        (fault.chip(), {"cycles": 2400, "time": 1e-5}),
        (fault.chip(unit="instructions", emulated=True), {"instructions": 2400}),
    ],
)
def test_instructions_are_never_given_as_cycles_or_time(rig, chip, counted):
    rig.always("description", chip)
    rig.always("reply", fault.counter(100, 2500))
    samples = pqrig.bench("Saber", operation="keygen", board=rig.path, runs=1).samples
    assert samples["metric"].tolist() == [*counted, *MEMORY]
    assert samples["value"].tolist()[: len(counted)] == list(counted.values())
    assert set(samples["origin"]) == {"emulated" if "instructions" in counted else "measured"}


def test_the_seed_fixes_the_inputs_which_are_new_each_run_and_shared_by_the_profiles(rig):
    inputs = []
    rig.always("request", lambda rig, frame: inputs.append(frame.body[1:]) or frame.encode())
    for seed in (1, 1, 2):
        pqrig.bench(
            "ML-DSA-44", operation="sign", board=rig.path, profile="fast,small", runs=3, seed=seed
        )
    assert inputs[:6] == inputs[6:12]
    assert (len(set(inputs[:6])), len(set(inputs))) == (3, 6)


def test_precision_is_judged_by_the_counter(rig):
    counts = iter([1000, 3000] * 1000)
    rig.always("description", fault.chip())
    rig.always("reply", lambda rig, frame: fault.counter(0, next(counts))(rig, frame))
    run = pqrig.bench("ML-KEM-512", operation="decaps", board=rig.path, precision="9%")
    assert 115 < rig.runs < 130  # (1.98 * 0.5 / 0.09) ** 2 is 121
    assert set(run.summary()["n"]) == {rig.runs}


def test_other_clocks_and_builds_are_neither_pooled_nor_resumed(rig, tmp_path):
    def bench(change, **options):
        rig.mend()
        rig.always("description", change)
        return pqrig.bench("Saber", operation="keygen", board=rig.path, runs=1, **options)

    def other_flags(rig, frame):
        return fault.overwrite(frame.body.index(b"-ffp"), b"-Oz ")(rig, frame)

    changes = [fault.chip(clock_hz=80_000_000), fault.chip(), fault.precede(b""), other_flags]
    joined = pqrig.Run.concat([bench(changes[0], out=tmp_path / "run"), *map(bench, changes[1:])])
    with pytest.warns(pqrig.Caution, match="too few runs"):
        assert joined.summary().query("metric == 'ram'")["n"].tolist() == [1] * 4
    with pytest.raises(pqrig.StorageError, match="clock_hz was 80000000 and is now 240000000"):
        bench(changes[1], out=tmp_path / "run", resume=True)


def test_falcon_is_only_verified_and_says_so(board):
    with pytest.warns(pqrig.Caution, match="Falcon-512 on virtual has no keygen or sign, only ver"):
        run = pqrig.bench("Falcon-512", board=board, runs=1)
    assert cases(run, "operation", "status") == [("verify", "ok")]


def test_what_the_board_lacks_is_skipped_with_the_reason(tmp_path):
    with (
        fault.FaultyBoard(tmp_path, work_bytes=16384) as rig,
        pytest.warns(pqrig.Caution, match="skipped"),
    ):
        run = pqrig.bench("ECDH-P256", "ML-DSA-87", board=rig.path, profile="fast,small", runs=1)
    assert cases(run, "subject", "profile") == [("ML-DSA-87", "small")]
    absent, too_large = run.meta["skipped"]
    assert ("has no ECDH-P256" in absent, "try profile small" in too_large) == (True, True)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("Falcon-512", {"operation": "sign"}, "has no sign, only verify"),
        ("Saber", {"operation": "sign"}, "Saber cannot sign"),
        ("ECDH-P256", {}, "virtual has no ECDH-P256"),
        ("Saber", {"backend": "avx2"}, "it has portable"),
        ("Saber", {"profile": "tiny"}, "among fast, small"),
        ("Saber", {"keys": "loaded"}, "always fresh"),
        ("Saber", {"baud": 9600}, "already open"),
        ("ML-DSA-44", {"message_bytes": [1, 2**24]}, "takes messages of up to"),
        ("Saber", {"board": None, "profile": "small"}, "only a board has profiles"),
        ("Saber", {"board": None, "baud": 9600}, "only a board has a baud rate"),
        ("Saber", {"board": "virtaul"}, "no board is called"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(board, tmp_path, name, options, message):
    with pytest.raises(pqrig.Error, match=message):
        pqrig.bench(name, **{"board": board, "out": tmp_path / "run", **options})
    assert not (tmp_path / "run").exists()
