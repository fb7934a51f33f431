"""The V2V simulation, the host's timings and the paper's experiment."""

import pandas as pd
import pytest
from click.testing import CliRunner
from support import needs
from support.v2v_formats import dissect

import pqrig
from pqrig.cli import main
from pqrig.sim.radio import Radio


def simulate(**options):
    if options.get("hybrid") or "ECDSA" in str(options.get("signature")):
        needs.extra("pycrate_asn1dir", name="v2x")
    defaults = {"vehicles": 5, "duration_s": 2, "costs": "none", "seed": 1, "jobs": 1}
    return pqrig.simulate_v2v(**defaults | options)


def means(run, metric, by="split"):
    return run.samples.query("metric == @metric").groupby(by)["value"].mean()


@pytest.fixture(scope="module")
def lossy():
    return simulate(split=["naive", "coded"], loss=0.1, duration_s=20)


def test_at_ten_percent_loss_coded_delivers_94_percent_and_naive_about_81(lossy):
    delivery = means(lossy, "delivery")
    assert 0.94 <= delivery["coded"] <= 0.98
    assert delivery["naive"] == pytest.approx(0.81, abs=0.03)  # collisions take two points
    chances = lossy.samples.query("metric == 'overall_delivery' and sample == 0")["chances"]
    assert chances.tolist() == pytest.approx([5 * 4 * 200] * 2, rel=0.01)
    assert (means(lossy, "overall_delivery") < delivery).all()
    assert set(lossy.samples["origin"]) == {"modelled"}


def test_frames_latency_and_load_follow_from_air_time(lossy):
    assert means(lossy, "frames").to_dict() == {"coded": 3, "naive": 2}
    radio = Radio()
    frame_s, shard_s = (radio.air_time_ns(size) / 1e9 for size in (1267, 1908))
    latencies = lossy.samples.query("metric == 'latency' and split == 'coded'")["value"]
    assert 2 * frame_s < latencies.min() < 2 * frame_s + 0.0005
    load = 5 * 10 * (3 * frame_s + shard_s / 5)
    assert means(lossy, "channel_load")["coded"] == pytest.approx(load, rel=0.03)


def test_asking_brings_trust_sooner_than_the_certificates_cycle():
    """Three of the four shards' turns of ML-DSA-87 alone would take 1.5 s."""
    run = simulate(signature="ML-DSA-87", parity=0, receivers=[1, 5])
    waits = run.samples.query("metric == 'first_trust'")
    assert waits.groupby("receivers").size().to_dict() == {1: 4, 5: 20}
    assert set(waits["status"]) == {"ok"}
    assert waits.groupby("receivers")["value"].median().between(0.005, 0.35).all()


def test_the_channel_gives_out_for_ml_dsa_and_not_for_ecdsa():
    with pytest.warns(pqrig.Caution, match="in 1 of 2 simulations.*read overall_delivery"):
        run = simulate(signature="ML-DSA-44,ECDSA-P256", vehicles=50, receivers=1, duration_s=1)
    overall, load = (means(run, name, "subject") for name in ("overall_delivery", "channel_load"))
    assert overall["ML-DSA-44"] < 0.1
    assert load["ML-DSA-44"] > 0.9
    assert means(run, "delivery", "subject")["ECDSA-P256"] > 0.98
    assert load["ECDSA-P256"] < 0.2


def test_only_receivers_in_range_count():
    run = simulate(vehicles=10, area_m=[300, 1500], signature="Falcon-512")
    chances = run.samples.query("metric == 'overall_delivery'").groupby("area_m").size()
    assert 0 < chances[1500] < chances[300] / 2
    assert means(run, "delivery", "area_m").min() > 0.9


def test_what_cannot_be_measured_has_a_status():
    with pytest.warns(pqrig.Caution):
        rows = simulate(loss=1, duration_s=0.5).samples.set_index("metric")
    assert rows.loc["delivery", "status"] == "no certificate"
    assert set(rows.loc["overall_delivery", "value"]) == {0}
    assert set(rows.loc["first_trust", "status"]) == {"never trusted"}


def test_a_slow_processor_misses_the_deadline():
    """The paper's ESP32 signs in 56.9 ms and verifies in 29.8: it can follow one neighbour."""
    run = simulate(vehicles=[2, 6], receivers=1, costs="paper:esp32", duration_s=3)
    latency, overall = (means(run, name, "vehicles") for name in ("latency", "overall_delivery"))
    assert 0.0569 + 0.0298 < latency[2] < 0.15
    assert means(run, "cpu_load", "vehicles")[2] == pytest.approx(0.867, abs=0.03)
    assert overall[6] < 0.1


@pytest.mark.parametrize("options", [{"signature": "Falcon-512", "hybrid": True}, {}])
def test_a_seed_fixes_the_table_and_pseudonym_changes_cost_little(options):
    first, again = (simulate(change_every_s=1, vehicles=3, **options) for _ in range(2))
    pd.testing.assert_frame_equal(first.samples, again.samples)
    assert first.samples.query("metric == 'first_trust'")["value"].count() > 3 * 2 * 2
    assert means(first, "overall_delivery")["coded"] > 0.85


@pytest.mark.filterwarnings("ignore::pqrig.Caution")
def test_options_without_effect_do_not_multiply_the_cases():
    run = simulate(
        signature=["ecdsa-p256", "ML-DSA-44"],
        split="NAIVE,coded",
        parity=[1, 2],
        vehicles=2,
        duration_s=0.1,
    )
    cases = run.samples.query("metric == 'frames'")[["split", "parity", "value"]].to_numpy()
    assert cases.tolist() == [["none", 0, 1], ["naive", 0, 2], ["coded", 1, 3], ["coded", 2, 4]]


@pytest.mark.parametrize(
    "options",
    [
        {"split": "naive", "change_every_s": 1},
        {"signature": "ML-DSA-87", "split": "structured"},
        {"signature": "Falcon-512", "frame_limit": "c-v2x-basic"},
        {"hybrid": True},
        {"signature": "ECDSA-P256"},
    ],
    ids=str,
)
@pytest.mark.slow
def test_tshark_dissects_the_pcap_with_nothing_malformed(options, tmp_path):
    path = tmp_path / "air.pcap"
    simulate(vehicles=3, duration_s=0.5, pcap=path, **options)
    fields = ("_ws.malformed", "frame.protocols", "frame.len", "eth.src", "ieee1609dot2.sSig")
    packets = pd.DataFrame(dissect(path, *fields))
    assert len(packets) > 60
    assert set(packets["_ws.malformed"]) == {""}
    assert packets["frame.protocols"].str.startswith("eth:ethertype:wsmp:ieee1609dot2").all()
    assert packets["frame.len"].astype(int).max() <= 14 + (
        400 if "frame_limit" in options else 2000
    )
    assert (packets["eth.src"].nunique() > 3) == ("change_every_s" in options)
    is_signed = "hybrid" in options or "ECDSA" in str(options)
    assert (packets["ieee1609dot2.sSig"] != "").any() == is_signed


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"signature": "ML-DSA-87", "frame_limit": 400}, "frame limit of 400 bytes: it needs 14"),
        ({"frame_limit": "c-v2x"}, "radio has a limit of 2296"),
        ({"signature": "Ed25519"}, "not with Ed25519"),
        ({"split": "none"}, "the splits are"),
        ({"vehicles": 1}, "vehicles must be from 2"),
        ({"vehicles": 2000, "duration_s": 3600}, "at most 20,000,000"),
        ({"loss": 10}, "loss must be from 0 to 1"),
        ({"pcap": "air.pcap", "seeds": 2}, "holds one simulation"),
        ({"pcap": "missing/air.pcap"}, "cannot write"),
    ],
)
def test_bad_options_are_refused(options, complaint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(pqrig.Error, match=complaint):
        simulate(**options)


def test_the_command_prints_saves_and_plots(tmp_path):
    line = "v2v simulate --signature ML-DSA-44 --split coded --vehicles 2,3 --loss 0.1 --duration 1"
    rest = ["--jobs", "1", "--out", tmp_path / "run", "--plot", tmp_path / "v2v.png"]
    result = CliRunner().invoke(main, [*line.split(), *rest], catch_exceptions=False)
    for metric in ("delivery", "first_trust", "latency", "frames", "channel_load"):
        assert f"{metric} (" in result.stdout
    run = pqrig.load(tmp_path / "run")
    assert means(run, "cpu_load")["coded"] > 0
    assert (tmp_path / "v2v.png").stat().st_size > 10_000


def test_the_plot_draws_the_means(lossy):
    lines = pqrig.plot_v2v(lossy, against="loss").axes[0].get_lines()
    drawn = {line.get_label(): line.get_xydata().tolist() for line in lines}
    assert drawn == {name: [[10, 100 * mean]] for name, mean in means(lossy, "delivery").items()}
    with pytest.raises(pqrig.InvalidInput, match="no simulated safety messages"):
        pqrig.plot_v2v(pqrig.bench_v2v(runs=1))


def test_the_hosts_timings_have_a_row_for_each_case_and_operation(tmp_path):
    options = {"signature": "Falcon-512", "frame_limit": "wave,c-v2x", "runs": 3, "out": tmp_path}
    rows = pqrig.bench_v2v(**options).samples
    assert rows.groupby(["frame_limit", "operation"]).size().tolist() == [3] * 6
    assert (set(rows["origin"]), rows["value"].min() > 0) == ({"measured"}, True)
    pd.testing.assert_frame_equal(pqrig.bench_v2v(**options, resume=True).samples, rows)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::pqrig.Caution")
def test_the_experiment_sets_the_papers_tables_beside_ours():
    needs.extra("pycrate_asn1dir", name="v2x")
    few = {"density.vehicles": 5, "density.split": "coded", "loss.signature": "Falcon-512"}
    experiment = pqrig.run_experiment("v2v", quick=True, seed=1, settings=few)
    text = str(experiment)
    assert "no rows" not in text
    for expected in ("Table 3", "Table 4", "Table 5", "quoted", "measured", "modelled", "38,900"):
        assert expected in text
