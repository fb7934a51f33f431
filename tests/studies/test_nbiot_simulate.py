import io

import pandas as pd
import pytest
from click.testing import CliRunner

import pqrig
from pqrig.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::pqrig.Caution")

SUITES, FLOWS = ["ecc", "pqc", "hybrid"], ["full", "cached", "resumed"]


def simulate(**options):
    return pqrig.simulate_nbiot(**{"costs": "paper:fpga", "seed": 1, "jobs": 1, **options})


def values(run, metric, **labels):
    rows = run.samples[run.samples.metric == metric]
    for name, wanted in labels.items():
        rows = rows[rows[name] == wanted]
    return rows.value


def value(run, metric, **labels):
    return values(run, metric, **labels).item()


def wake_j(run, **labels):
    return values(run, "energy", **labels).mean() + values(run, "report_energy", **labels).mean()


def invoke(words, *more):
    return CliRunner().invoke(main, ["nbiot", "simulate", "--jobs", "1", *words.split(), *more])


@pytest.fixture(scope="module")
def alone():
    return simulate(suite=SUITES, handshake=FLOWS)


@pytest.fixture(scope="module")
def rough():
    return simulate(devices=8, loss=0.2, block_errors=0.1, handshake=FLOWS, path=["user", "non-ip"])


@pytest.mark.parametrize(("flow", "most"), [("full", 13_200), ("cached", 4800), ("resumed", 2100)])
def test_the_hybrid_stays_within_its_bytes(alone, flow, most):
    assert most - 100 < value(alone, "wire_bytes", subject="hybrid", handshake=flow) <= most


def test_every_handshake_takes_the_flow_asked_for_and_is_modelled(alone):
    rows = alone.samples.query("metric == 'success'")
    assert rows.value.tolist() == [1] * 9
    assert rows.flow.tolist() == rows.handshake.tolist()
    assert set(alone.samples.origin) == {"modelled"}
    assert set(values(alone, "delivery")) == {1}


def test_the_fields_have_the_sizes_of_the_standards(alone):
    def size(field):
        return value(alone, "field_bytes", subject="hybrid", handshake="full", field=field)

    assert (size("key_shares_up"), size("key_shares_down")) == (32 + 800, 32 + 768)
    assert size("signatures") == 64 + 2420
    assert size("certificates") == pytest.approx(2 * (128 + 3764), abs=20)
    assert size("retransmitted") == 0


def test_the_parts_add_up_on_a_bad_link_too(rough):
    each = ["handshake", "path", "sample"]
    sums = rough.samples.pivot_table("value", each, "metric", aggfunc="sum")
    assert len(sums) == 48
    assert sums.field_bytes.equals(sums.wire_bytes)
    assert (sums.uplink_bytes + sums.downlink_bytes).equals(sums.wire_bytes)
    assert sums.energy.tolist() == pytest.approx((sums.radio_energy + sums.compute_energy).tolist())
    assert sums.throughput.tolist() == pytest.approx((8 * sums.wire_bytes / sums.latency).tolist())
    assert values(rough, "field_bytes", field="retransmitted").sum() > 0
    assert set(values(rough, "field_bytes", field="ip_udp", path="non-ip")) == {0}


@pytest.mark.parametrize(
    ("flow", "verifications"), [("full", 3), ("intermediate", 2), ("cached", 1), ("resumed", 0)]
)
def test_a_device_is_charged_the_papers_times_at_the_papers_power(flow, verifications):
    run = simulate(handshake=flow)
    time_s = (2 * 4.42 + 2 * 2.46 + verifications * (8.16 + 38.2)) / 1000
    assert value(run, "cpu_time") == pytest.approx(time_s)
    assert value(run, "compute_energy") == pytest.approx(0.53 * time_s)


def test_radio_energy_is_power_times_time():
    run = simulate(transmit_w=1, receive_w=1, idle_w=1, sleep_w=1)
    assert value(run, "radio_energy") == pytest.approx(value(run, "latency"))


def test_a_boards_cycles_become_time_at_its_clock():
    cycles = {"ML-KEM-512": ("keygen", "decaps"), "ML-DSA-44": ("verify",)}
    rows = [{"subject": name, "operation": each} for name in cycles for each in cycles[name]]
    board = pqrig.Run(
        pd.DataFrame(rows).assign(
            metric="cycles", value=50e6, unit="cycles", origin="emulated", target="rtl"
        )
    )
    run = simulate(suite="pqc", costs=board, server_costs="none", clock="50MHz", compute_w=0.1)
    assert value(run, "cpu_time") == pytest.approx(5)
    assert value(run, "compute_energy") == pytest.approx(0.5)
    free = simulate(suite="pqc", costs="none")
    assert value(run, "latency") - value(free, "latency") == pytest.approx(5, abs=0.64)
    with pytest.raises(pqrig.InvalidInput, match="no cost for the device's X25519"):
        simulate(costs=board, clock="50MHz")


def test_devices_that_prove_themselves_pay_for_it():
    run = simulate(authentication=["none", "psk", "certificate"], handshake="cached")
    assert values(run, "success").tolist() == [1, 1, 1]
    assert values(run, "field_bytes", field="signatures").tolist() == [2484, 2484, 2 * 2484]
    none, psk, certificate = values(run, "cpu_time")
    assert (psk, certificate) == pytest.approx((none, none + 0.00816 + 0.0382))


def test_the_challenge_costs_two_datagrams_and_shares_their_bytes():
    challenged, trusted = values(simulate(challenge=[True, False]), "wire_bytes")
    assert challenged - trusted == 2 * (28 + 16)
    assert value(simulate(handshake="resumed", fresh_shares=False), "wire_bytes") < 400


def test_crowds_deep_coverage_and_narrow_uplinks_are_slower(alone):
    usual_s = value(alone, "latency", subject="hybrid", handshake="cached")
    for worse in (
        {"devices": 10},
        {"coverage": 1},
        {"single_tone": True},
        {"uplink_repetitions": 32},
        {"downlink_repetitions": 8},
        {"block_errors": 0.3},
    ):
        assert values(simulate(handshake="cached", **worse), "latency").mean() > 1.1 * usual_s, (
            worse
        )


def test_the_timers_of_deep_coverage_resend_nothing_needlessly(alone):
    run = simulate(coverage=2)
    assert 300 < value(run, "latency") < 400  # 161 blocks, one in each period of 2.048 s
    assert value(run, "wire_bytes") == value(
        alone, "wire_bytes", subject="hybrid", handshake="full"
    )


def test_an_attach_is_counted_apart(alone):
    run = simulate(attach=True)
    assert 3 < value(run, "attach_time") < 4
    assert value(run, "attach_energy") > 2.56 * 0.08
    assert value(run, "latency") < value(alone, "latency", subject="hybrid", handshake="full") + 0.4
    assert values(alone, "attach_time").empty


def test_a_failed_handshake_has_a_cause_and_still_costs():
    run = simulate(loss=1)
    status = run.samples.set_index("metric").status
    assert value(run, "success") == 0
    assert (status["latency"], status["battery_life"]) == ("timeout", "no handshake succeeded")
    assert value(run, "wire_bytes") == value(run, "uplink_bytes") > 832
    assert value(run, "energy") > 1


def test_battery_life_is_the_battery_over_the_wakes_and_the_sleep():
    run = simulate(battery_wh=2, report_interval_s=3600)
    life_s = 2 * 3600 / (wake_j(run) / 3600 + 3.8 * 3.9e-6)
    assert value(run, "battery_life") == pytest.approx(life_s, rel=1e-3)


def test_a_resuming_device_renews_its_ticket_each_week():
    intervals_s = [4 * 86_400, 8 * 86_400]
    run = simulate(
        handshake=["cached", "resumed"], report_interval_s=intervals_s, sleep_w=1e-9, seeds=15
    )
    for interval_s, signed in zip(intervals_s, [0.5, 1], strict=True):
        case = {"report_interval_s": interval_s}
        cached_j, resumed_j = (wake_j(run, handshake=each, **case) for each in FLOWS[1:])
        spent_j = interval_s * values(run, "mean_power", handshake="resumed", **case).mean()
        assert spent_j == pytest.approx(signed * cached_j + (1 - signed) * resumed_j, rel=0.03)


def test_reports_can_share_a_handshake():
    run = simulate(reports_per_handshake=[1, 10], sleep_w=1e-9)
    every_j, tenth_j = 8640 * values(run, "mean_power")
    assert 0.02 < (10 * tenth_j - every_j) / 9 < 0.06  # a wake for a report alone


def test_a_schedule_that_cannot_be_kept_has_no_battery_life():
    rows = simulate(report_interval_s=2).samples.set_index("metric")
    assert rows.status["battery_life"] == "the reports take longer than their interval"


def test_a_seed_gives_one_table_with_any_jobs_and_from_storage(tmp_path):
    options = {"devices": 3, "loss": 0.1, "handshake": "cached", "seeds": 2}
    first = simulate(**options, out=tmp_path / "run")
    pd.testing.assert_frame_equal(simulate(**options, jobs=2).samples, first.samples)
    pd.testing.assert_frame_equal(pqrig.load(tmp_path / "run").samples, first.samples)
    again = simulate(**options, out=tmp_path / "run", resume=True)
    pd.testing.assert_frame_equal(again.samples, first.samples)
    assert not values(simulate(**options, seed=9), "latency").equals(values(first, "latency"))


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"suite": "rsa"}, "choose from ecc, pqc, hybrid"),
        ({"handshake": "quick"}, "handshake must be"),
        ({"devices": 0}, "devices must be from 1"),
        ({"coverage": 3}, "coverage must be from 0 to 2"),
        ({"loss": 10}, "loss must be from 0 to 1"),
        ({"uplink_repetitions": 3}, "one of 1, 2, 4"),
        ({"datagram_bytes": 2000}, "128 to 1472 bytes"),
        ({"report_bytes": 489}, "holds a report of 488"),
        ({"reports_per_handshake": 11}, "a session lasts 86,400 s"),
    ],
)
def test_a_bad_option_is_named_before_a_run_is_made(options, complaint, tmp_path):
    with pytest.raises(pqrig.Error, match=complaint):
        simulate(**options, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_the_command_prints_the_breakdown_and_saves_a_plot(tmp_path):
    words = "--suite ECC,Hybrid --handshake cached --devices 1,2 --costs paper:fpga --plot"
    result = invoke(words, str(tmp_path / "plot.svg"))
    assert result.exit_code == 0, result.output
    for text in ("key_shares_up", "battery_life (days), modelled", "radio_energy", "0.53 W"):
        assert text in result.stdout
    assert (tmp_path / "plot.svg").stat().st_size > 10_000


def test_the_command_prints_every_row_as_csv_with_this_hosts_costs():
    result = invoke("--suite ecc --format csv")
    rows = pd.read_csv(io.StringIO(result.stdout))
    assert {"field_bytes", "cpu_time", "battery_life"} <= set(rows.metric)
    assert set(rows.costs) == {"host"}


def test_the_plot_draws_the_runs_figures(rough):
    run = simulate(suite="ecc", loss=[0, 0.2], devices=2)
    [line] = pqrig.plot_nbiot(run, kind="latency").axes[0].lines
    assert line.get_xdata().tolist() == [0, 0.2]
    assert line.get_ydata()[1] == pytest.approx(values(run, "latency", loss=0.2).mean())
    [axes] = pqrig.plot_nbiot(rough, kind="bytes").axes
    drawn = sum(bar.get_width() for bar in axes.patches)
    assert drawn == pytest.approx(values(rough, "wire_bytes").sum() / 8)


def test_a_run_in_which_all_fail_can_be_drawn(tmp_path):
    pqrig.plot_nbiot(simulate(suite="ecc", loss=1), tmp_path / "plot.png")
    assert (tmp_path / "plot.png").exists()


def test_the_plot_refuses_another_run(alone):
    with pytest.raises(pqrig.InvalidInput, match="no simulated NB-IoT"):
        pqrig.plot_nbiot(pqrig.Run(alone.samples.assign(target="host")))
    with pytest.raises(pqrig.InvalidInput, match="kinds of plot"):
        pqrig.plot_nbiot(alone, kind="map")


@pytest.mark.slow
def test_a_thousand_devices_that_wake_within_an_hour_all_succeed():
    run = simulate(devices=1000, spread_s=3600, handshake="cached")
    assert values(run, "success").tolist() == [1] * 1000


@pytest.mark.slow
def test_the_experiment_sets_ours_beside_the_papers_and_tls():
    run = pqrig.run_experiment("nbiot", quick=True, seed=1)
    assert {"bytes", "fields", "tls", "latency", "throughput", "battery"} <= set(run.tables)
    assert value(run, "wire_bytes", subject="hybrid", origin="quoted") == 18_463
    assert values(run, "wire_bytes", subject="hybrid", step="alone").max() <= 13_200
    assert values(run, "downlink_bytes", step="tls").tolist() == [687, 7440, 7792]
