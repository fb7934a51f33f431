import io
import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import pqrig
from pqrig.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::pqrig.Caution")

SMALL = {"vehicles": 6, "duration_s": 10, "arrival": "spread", "costs": "none", "seed": 1}
# 1,580 bytes up, SIFS and an acknowledgement, the unit's AIFS, and 92 bytes down.
AIR_S = (2208 + 32 + 64 + 70 + 224) * 1e-6
# A unit that has to compute finds the channel idle afterwards.
BOTH_FRAMES_S = (2208 + 224) * 1e-6


def simulate(**options):
    return pqrig.simulate_v2x(**{**SMALL, "jobs": 1, **options})


def values(run, metric, **labels):
    rows = run.samples[run.samples.metric == metric]
    for name, wanted in labels.items():
        rows = rows[rows[name] == wanted]
    return rows.value


def timings(metric="time", origin="measured", **figures):
    """A benchmark's run with these figures for the default schemes, and 0 for the rest."""
    operations = {
        "ML-KEM-512+LightSaber": ("keygen", "encaps", "decaps"),
        "ML-DSA-44": ("sign", "verify"),
    }
    rows = [
        {"subject": subject, "operation": operation, "keys": keys}
        | {"value": figures.get(f"{operation}_{keys}", figures.get(operation, 0))}
        for subject, names in operations.items()
        for operation in names
        for keys in ("fresh", "loaded")
    ]
    unit = "s" if metric == "time" else metric
    return pqrig.Run(pd.DataFrame(rows).assign(metric=metric, unit=unit, origin=origin, target="b"))


def test_a_quiet_channel_gives_the_air_time_and_the_bytes_of_the_messages():
    run = simulate()
    assert set(run.samples.origin) == {"modelled"}
    assert values(run, "success").tolist() == [1] * 12
    assert set(values(run, "wire_bytes")) == {1580 + 92}
    assert set(values(run, "retransmissions")) == {0}
    assert AIR_S <= values(run, "latency").median() <= AIR_S + 4 * 19e-6
    assert values(run, "recovered").empty
    assert 0.2e-3 < values(run, "authentication_delay").median() < 1e-3
    assert 500 < values(run, "memory_per_peer").item() < 10_000
    # Two beacons and a certificate a second, of two frames each, and the handshakes.
    expected = 4 * 2736e-6 + 2 * 2640e-6 + 1.2 * 2900e-6
    assert values(run, "channel_load").mean() == pytest.approx(expected, rel=0.03)


def test_latency_has_the_kems_costs_but_neither_the_beacons_wait_nor_its_check():
    costs = timings(encaps_fresh=0.030, encaps_loaded=0.010, decaps=0.005, verify=0.2)
    run = simulate(vehicles=1, duration_s=20, arrival="paper", costs=costs)
    expected = BOTH_FRAMES_S + np.array([0.035, 0.015, 0.015, 0.015])
    assert values(run, "latency").tolist() == pytest.approx(expected, abs=1e-4)
    first, *later = values(run, "beacon_wait")
    assert 0.4 < first < 1.5
    assert later == [0, 0, 0]
    assert values(run, "cpu_time", operation="encaps").item() == pytest.approx(0.060 / 4)
    assert values(run, "cpu_time", operation="verify").item() == pytest.approx(0.4 / 4)
    assert values(run, "cpu_load").item() == pytest.approx(4 * 0.005 / 20)


def test_requests_queue_for_the_units_one_processor():
    run = simulate(vehicles=4, duration_s=4, arrival="together", rsu_costs=timings(decaps=0.02))
    assert np.diff(sorted(values(run, "latency"))) == pytest.approx([0.02] * 3, abs=3e-3)


def test_a_vehicle_that_hears_no_beacon_has_failed():
    run = simulate(loss=1)
    assert values(run, "success").tolist() == values(run, "recovered").tolist() == [0] * 12
    assert set(run.samples.status[run.samples.metric == "latency"]) == {"no beacon"}


def test_vehicles_out_of_range_ask_for_nothing():
    rows = simulate(vehicles=30, duration_s=5, range_m=1000).samples.dropna(subset="x_m")
    assert 0 < rows.vehicle.nunique() < 20
    assert np.hypot(rows.x_m - 2000, rows.y_m - 2000).max() <= 1000


def test_without_link_retries_the_protocol_sends_again():
    run = simulate(vehicles=20, duration_s=20, loss=0.2, attempts=1)
    rows = run.samples.query("operation == 'handshake' and role == ''")
    each = rows.pivot(index="sample", columns="metric", values="value").query("success == 1")
    assert (each.retransmissions > 0).mean() == pytest.approx(1 - 0.8**2, abs=0.15)
    assert (each.wire_bytes >= 1672 + 1580 * each.retransmissions).all()
    again = each[each.retransmissions > 0]
    assert (again.recovered == 1).all()
    assert (again.recovery_time > 0.1).all()
    assert each.recovered.count() == len(again)


@pytest.mark.parametrize("cause", [{"outage": 0.2}, {"jamming": 0.4, "jamming_burst_s": 1.5}])
def test_some_failures_in_a_burst_are_recovered_later(cause):
    rows = simulate(duration_s=40, **cause).samples.query("operation == 'handshake' and role == ''")
    failed = rows.pivot(index="sample", columns="metric", values="value").query("success == 0")
    assert 0 < len(failed) < 40
    assert failed.latency.isna().all()
    assert failed.recovery_time.min() > 1


def test_the_last_handshakes_get_no_longer_to_recover_than_the_others():
    run = simulate(vehicles=30, duration_s=2, interval_s=2, loss=0.6, attempts=1)
    rows = run.samples.query("operation == 'handshake' and role == ''")
    each = rows.pivot(index="sample", columns="metric", values="value")
    assert 0 < each.recovered.mean() < 1
    assert (each.beacon_wait.fillna(0) + each.recovery_time).max() < 2


def test_the_units_load_is_that_of_the_duration_alone():
    overloaded = simulate(vehicles=20, duration_s=3, interval_s=2, rsu_costs=timings(decaps=0.4))
    assert 0.8 < values(overloaded, "cpu_load").item() <= 1
    one_epoch = simulate(vehicles=1, duration_s=60, rsu_costs=timings(keygen=0.006))
    assert values(one_epoch, "cpu_load").item() == pytest.approx(0.006 / 60)


def test_simulations_without_a_handshake_are_pointed_out():
    with pytest.warns(pqrig.Caution, match="no handshake was due in 2 of 4 simulations"):
        simulate(duration_s=5, range_m=[1, 2600], seeds=2)


def test_background_traffic_loads_the_channel():
    run = simulate(vehicles=20, duration_s=2, interval_s=2, background_hz=[0, 10])
    quiet, busy = (values(run, "channel_load", background_hz=hz).mean() for hz in (0, 10))
    assert busy - quiet == pytest.approx(20 * 10 * 496e-6, rel=0.1)


def test_vehicles_enter_every_three_seconds():
    with pytest.warns(pqrig.Caution, match="only 7 of 30 vehicles enter in 20 s"):
        rows = simulate(vehicles=30, duration_s=20, arrival="paper").samples
    firsts = rows.dropna(subset="vehicle").groupby("vehicle").time_s.min()
    assert (firsts - 3 * (firsts.index - 1)).between(0, 5).all()


def test_resumption_and_authentication_change_the_bytes():
    resumed = simulate(handshake="resumed")
    assert values(resumed, "wire_bytes", resumed=True).max() < 200
    assert values(resumed, "wire_bytes", resumed=True).count() == 6
    signed = simulate(authenticate=True, costs=timings(sign=0.01))
    assert values(signed, "success").all()
    assert values(signed, "wire_bytes").min() > 1672 + 2420
    assert values(signed, "cpu_time", role="vehicle", operation="sign").item() == 0.01


def test_handshakes_go_on_across_epochs():
    run = simulate(vehicles=3, duration_s=130, interval_s=2, costs=timings(keygen=0.001))
    assert values(run, "success").all()
    assert values(run, "cpu_load").item() == pytest.approx(3 * 0.001 / 130)


def test_a_seed_gives_one_table_however_it_is_run():
    options = {"kem": ["ML-KEM-512", "ECDH-P256"], "loss": 0.2, "seeds": 2}
    first = simulate(**options).samples
    with ThreadPoolExecutor(2) as threads:
        for jobs in (2, threads):
            pd.testing.assert_frame_equal(simulate(**options, jobs=jobs).samples, first)
    assert not simulate(**options, seed=2).samples.value.equals(first.value)
    assert not first.duplicated(["subject", "operation", "role", "metric", "sample"]).any()


def test_an_interval_rests_on_the_seeds():
    run = simulate(seeds=4, duration_s=5, loss=0.3)
    rows = run.samples.query("metric == 'channel_load'")
    means = rows.groupby("block").value.mean()
    row = run.summary(base_units=True).set_index("metric").loc["channel_load"]
    interval = stats.t.interval(0.95, 3, means.mean(), means.sem())
    assert (row.ci_low, row.ci_high) == pytest.approx(interval)


def test_a_resumed_run_keeps_its_costs_and_ends_with_the_same_table(tmp_path):
    def interrupt(done, _total):
        if done == 3:
            raise KeyboardInterrupt

    options = {"vehicles": [2, 3], "seeds": 2, "costs": "host"}
    with pytest.raises(KeyboardInterrupt):
        simulate(**options, out=tmp_path, progress=interrupt)
    costs = pqrig.load(tmp_path).meta["costs"]
    assert {(cost["origin"], cost["source"]) for cost in costs["rsu"]} == {("measured", "host")}
    assert all(cost["time_s"] > 0 for cost in costs["vehicle"])
    resumed = simulate(**options, out=tmp_path, resume=True)
    assert resumed.meta["costs"] == costs
    again = simulate(**{**options, "costs": tmp_path})
    pd.testing.assert_frame_equal(*(run.samples.drop(columns="costs") for run in (resumed, again)))
    with pytest.raises(pqrig.StorageError, match="loss"):
        simulate(**options, loss=0.1, out=tmp_path, resume=True)


def test_a_missing_cost_is_named_and_a_later_source_fills_it():
    with pytest.raises(pqrig.InvalidInput, match=r"paper:esp32 has no cost .* LightSaber encaps:"):
        simulate(costs="paper:esp32")
    run = simulate(vehicles=1, costs="Paper:ESP32, none")
    encaps = [
        (cost["time_s"], cost["origin"], cost["source"])
        for cost in run.meta["costs"]["vehicle"]
        if (cost["operation"], cost["keys"]) == ("encaps", "fresh")
    ]
    assert encaps == [(0.0137, "quoted", "paper:esp32"), (0, "modelled", "none")]
    assert values(run, "latency").min() == pytest.approx(BOTH_FRAMES_S + 0.0137 + 0.0153, abs=1e-4)


def test_a_hybrid_costs_both_its_halves():
    run = simulate(vehicles=1, kem="X25519+ML-KEM-512", costs="paper:fpga")
    assert values(run, "cpu_time", operation="encaps").item() == pytest.approx(8.84e-3 + 2.46e-3)


def test_instructions_need_a_clock_and_give_modelled_costs():
    counted = timings("instructions", "emulated", encaps=1.6e6)
    with pytest.raises(pqrig.InvalidInput, match=r"counts instructions .* --clock"):
        simulate(costs=counted)
    with pytest.warns(pqrig.Caution, match="one cycle an instruction"):
        run = simulate(costs=counted, clock="160MHz")
    assert {cost["origin"] for cost in run.meta["costs"]["vehicle"]} == {"modelled"}
    assert values(run, "cpu_time", operation="encaps").item() == pytest.approx(0.01)


def test_costs_of_unlike_cases_are_not_pooled():
    rows = timings().samples
    both = pqrig.Run(pd.concat([rows.assign(profile="fast"), rows.assign(profile="small")]))
    with pytest.raises(pqrig.InvalidInput, match="differ in profile"):
        simulate(costs=both)


def test_a_boards_run_sets_the_speed(tmp_path):
    bench = pqrig.bench(
        "ML-KEM-512", "LightSaber", "ML-DSA-44", board="virtual", runs=3, out=tmp_path
    )
    run = simulate(costs=str(tmp_path), rsu_costs="none")
    medians = bench.samples.query("operation == 'encaps' and metric == 'time'").groupby("subject")
    charged = values(run, "cpu_time", operation="encaps").item()
    assert charged == pytest.approx(medians.value.median().sum(), abs=2e-9)
    assert values(run, "cpu_load").item() == 0


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"loss": 10}, "loss must be from 0 to 1, not 10"),
        ({"loss": float("nan")}, "loss must be from"),
        ({"vehicles": []}, "vehicles is empty"),
        ({"vehicles": 2.5}, "vehicles must be a whole number"),
        ({"vehicles": 5000, "duration_s": 86_400}, "at most 2,000,000 handshakes"),
        ({"arrival": "late"}, "arrival must be paper or"),
        ({"rate_mbit_s": 5}, "has the rates"),
        ({"kem": "Kyber512"}, "ML-KEM-512"),
        ({"seeds": 0}, "seeds must be at least 1"),
        ({"seeds": 10**9}, "at most 100,000 simulations"),
        ({"jobs": 0}, "jobs must be at least 1"),
        ({"costs": "esp32"}, "no costs are called 'esp32'"),
        ({"costs": "paper:fpga"}, "no cost"),
        ({"clock": "160"}, "such as 160MHz"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_run_behind(options, complaint, tmp_path):
    with pytest.raises(pqrig.Error, match=complaint):
        simulate(**options, out=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("loss", [0.2, 1])
def test_the_plots_show_the_rows(loss):
    run = simulate(vehicles=[3, 6], loss=loss)
    latency, success, chart, *_ = pqrig.plot_v2x(run).axes
    share = 100 * values(run, "success", vehicles=6).mean()
    assert latency.lines[1].get_ydata()[-1] == pytest.approx(share)
    drawn_ms = pd.Series(latency.lines[1].get_xdata()).dropna()
    assert set(drawn_ms) == set(1000 * values(run, "latency", vehicles=6).dropna())
    assert success.lines[0].get_xydata()[1].tolist() == [6, share]
    assert len(chart.lines[0].get_xdata()) == (values(run, "success", vehicles=6) == 0).sum()


def test_the_command_prints_the_same_rows_or_a_summary_with_the_costs(tmp_path):
    words = "v2x simulate --vehicles 2,3 --duration 10 --arrival spread --costs none --seed 1"
    arguments = [*words.split(), "--loss", "0.1", "--jobs", "1"]
    printed = CliRunner().invoke(main, [*arguments, "--format", "csv"]).stdout
    expected = simulate(vehicles=[2, 3], loss=0.1).samples.value
    assert pd.read_csv(io.StringIO(printed)).value.tolist() == pytest.approx(expected.tolist())
    shown = CliRunner().invoke(main, [*arguments, "--plot", str(tmp_path / "run.svg")]).stdout
    assert "latency (ms), modelled" in shown
    assert "The costs charged" in shown
    assert "Success against density" in (tmp_path / "run.svg").read_text()


@pytest.mark.slow
def test_the_experiment_sets_the_papers_figures_beside_ours():
    run = pqrig.run_experiment("v2x", quick=True, seed=1)
    assert not any(table.frame.empty for table in run.tables.values())
    latency = run.tables["latency"].frame.loc["ML-KEM-512+LightSaber"].squeeze()
    assert latency.xs("quoted", level="origin").item() == pytest.approx(0.0412)
    assert len(latency.xs("modelled", level="origin")) == 2


def test_handshakes_of_one_seed_get_no_interval():
    one, several = (
        simulate(seeds=seeds).summary().query("metric == 'success'") for seeds in (1, 3)
    )
    assert (one["n"] > 1).all()
    assert one["ci_low"].isna().all()
    assert (several["ci_low"] < 1).all()


def test_an_experiment_whose_simulated_handshakes_fail_still_succeeds(tmp_path):
    path = tmp_path / "lossy.toml"
    path.write_text(
        'format = 1\ntitle = "Lossy"\n[step.lossy]\nkind = "v2x"\nvehicles = 6\nduration_s = 10\n'
        'arrival = "spread"\ncosts = "none"\njobs = 1\nloss = 0.9\n'
    )
    result = CliRunner().invoke(main, ["run", str(path), "--seed", "1", "--format", "csv"])
    assert result.exit_code == 0, result.stderr
    assert pd.read_csv(io.StringIO(result.stdout))["value"].isna().any()


def test_an_interrupted_call_is_no_part_of_a_host_cost(monkeypatch):
    clock, readings = time.perf_counter_ns, itertools.count()
    # A second passes at every 41st reading, which falls within some of the timed calls.
    monkeypatch.setattr(time, "perf_counter_ns", lambda: clock() + next(readings) // 41 * 10**9)
    costs = simulate(vehicles=2, costs="host").meta["costs"]["rsu"]
    means = [cost for cost in costs if cost["basis"].startswith("mean")]
    assert any("of 50" not in cost["basis"] for cost in means)
    assert max(cost["time_s"] for cost in means) < 0.01
