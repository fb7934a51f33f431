"""Which schemes fit a device and a link."""

import io

import pandas as pd
import pytest
from click.testing import CliRunner
from support.rows import row

import pqrig
from pqrig.cli import main

OPERATIONS = {
    "ML-KEM-512": ("keygen", "encaps", "decaps"),
    "X25519": ("keygen", "encaps", "decaps"),
}
OPERATIONS["ML-DSA-44"] = ("keygen", "sign", "verify")
BUILDS = {"fast": (0.001, 40_000), "small": (0.010, 4_000)}  # each operation's time and RAM
BOARD = {"target": "esp32", "keys": "fresh"}


def device_rows():
    for subject, operations in OPERATIONS.items():
        for profile, (time_s, ram_bytes) in BUILDS.items():
            for operation in operations:
                case = {**BOARD, "subject": subject, "operation": operation, "profile": profile}
                yield row(value=time_s, **case)
                yield row(value=ram_bytes, metric="ram", unit="B", **case)


@pytest.fixture(scope="module")
def device():
    return pqrig.Run(pd.DataFrame(device_rows()))


def by_build(*names, **options):
    return pqrig.fit(*names, **{"link": "wave"} | options).set_index("variant")


def only(*names, **options):
    (found,) = pqrig.fit(*names, **{"link": "wave", "costs": "none"} | options).itertuples()
    return found


def test_each_build_is_ruled_out_by_its_own_limit(device):
    rows = by_build("ML-KEM-512", costs=device, ram="32KiB", deadline="20ms")
    assert rows["limit"].to_dict() == {"fast": "ram", "small": "deadline"}
    assert set(rows["verdict"]) == {"ruled out"}
    assert rows["why"]["fast"] == "it needs 42,432 B of 32,768"
    assert rows["compute_s"].to_dict() == pytest.approx({"fast": 0.003, "small": 0.030})
    assert (rows["latency_s"] == rows["compute_s"] + rows["link_s"]).all()
    origins = rows[["ram_origin", "compute_origin", "link_origin"]]
    assert origins.loc["fast"].tolist() == ["measured", "measured", "modelled"]


def test_a_scheme_fits_at_its_limit_and_not_a_byte_below(device):
    needed = 4_000 + 1632 + 768 + 32  # decapsulation's key, ciphertext and secret
    for ram, verdict in ((needed, "fits"), (needed - 1, "ruled out")):
        assert by_build("ML-KEM-512", costs=device, ram=ram)["verdict"]["small"] == verdict


def test_a_device_pays_only_for_its_own_operations(device):
    rows = pqrig.fit(link="wave", costs=device, operation="verify").set_index("variant")
    assert set(rows["subject"]) == {"ML-DSA-44"}
    assert rows["ram_bytes"]["small"] == 4_000 + 1312 + 2420 + 40
    assert rows["compute_s"]["small"] == pytest.approx(0.010)


def test_signing_counts_with_its_tail_and_verifying_without():
    times_s = [0.001] * 90 + [0.050] * 10
    rows = [
        row(sample, time_s, subject="ML-DSA-44", operation=operation, **BOARD)
        for operation in ("sign", "verify")
        for sample, time_s in enumerate(times_s)
    ]
    assert only(costs=pqrig.Run(pd.DataFrame(rows))).compute_s == pytest.approx(0.051)


def test_a_hybrid_joins_halves_of_one_profile(device):
    rows = by_build("X25519+ML-KEM-512", costs=device)
    assert rows["compute_s"].to_dict() == pytest.approx({"fast": 0.006, "small": 0.060})
    assert 4_000 + 1632 + 768 < rows["ram_bytes"]["small"] < 8_000


def test_a_missing_figure_never_lets_a_scheme_fit(device):
    quoted = only("ML-DSA-44", costs="paper:esp32", ram="32KiB", deadline="100ms")
    assert (quoted.verdict, quoted.limit, quoted.compute_origin) == ("unknown", "ram", "quoted")
    assert quoted.compute_s == pytest.approx(0.0569 + 0.0298)
    absent = only("Falcon-512", costs=device, deadline="100ms")
    assert (absent.verdict, absent.why) == ("unknown", "the costs have no Falcon-512")


def test_part_of_a_figure_can_rule_a_scheme_out(device):
    found = only("ML-DSA-87", costs=device, ram="4kB", deadline="1ms")
    assert (found.verdict, found.limit) == ("ruled out", "ram, deadline")
    assert "keys and messages alone" in found.why
    assert "the link alone" in found.why


def test_an_operation_that_failed_is_named(device):
    rows = device.samples.query("subject == 'ML-KEM-512' and profile == 'fast'").copy()
    rows.loc[rows["operation"] == "decaps", ["value", "status"]] = [None, "timeout"]
    found = only(costs=pqrig.Run(rows), ram="1MB", deadline="1s")
    assert (found.verdict, found.why) == ("unknown", "every decaps failed: timeout")


def test_instructions_need_a_clock_only_for_a_deadline(device):
    rows = device.samples.query("subject == 'X25519' and profile == 'fast'").copy()
    counted = ["instructions", "instructions", 160_000]
    rows.loc[rows["metric"] == "time", ["metric", "unit", "value"]] = counted
    run = pqrig.Run(rows.assign(origin="emulated"))
    assert only(costs=run, ram="64KiB").verdict == "fits"
    with pytest.raises(pqrig.Error, match="state a clock"):
        only(costs=run, deadline="1s")
    with pytest.warns(pqrig.Caution, match="one cycle an instruction"):
        found = only(costs=run, deadline="1s", clock="160MHz")
    assert (found.ram_origin, found.compute_origin) == ("emulated", "modelled")
    assert found.compute_s == pytest.approx(0.003)


def test_a_rate_is_bits_over_time():
    found = only("ML-KEM-768", link="250kbit/s")
    assert (found.wire_bytes, found.link_s) == (1184 + 1088, 8 * (1184 + 1088) / 250_000)
    cut = only("ML-KEM-768", link="250kbps", frame_limit=100, max_frames=11)
    assert (cut.frames, cut.verdict, cut.limit) == (12, "ruled out", "frames")


def test_wave_agrees_with_the_simulation_of_safety_messages():
    run = pqrig.simulate_v2v(split="naive", vehicles=2, duration_s=2, costs="none", seed=1, jobs=1)
    medians = run.samples.groupby("metric")["value"].median()
    found = only("ML-DSA-44")
    assert found.frames == medians["frames"]
    assert found.link_s == pytest.approx(medians["latency"], rel=0.1)


def test_nbiot_lies_a_little_under_a_handshake_with_the_same_key_shares():
    options = {"suite": "pqc", "handshake": "resumed", "devices": 1, "costs": "none", "seed": 1}
    handshake = pqrig.simulate_nbiot(**options).samples.groupby("metric")["value"].median()
    rows = pqrig.fit("ML-KEM-512", link="nbiot,nbiot-ce1,nbiot-ce2", costs="none")
    assert 0.6 * handshake["latency"] < rows["link_s"][0] < handshake["latency"]
    assert 800 + 768 + 4 * 28 < rows["wire_bytes"][0] < handshake["wire_bytes"]
    assert rows["link_s"][0] < rows["link_s"][1] < rows["link_s"][2]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"link": "lora"}, "a link is wave, nbiot"),
        ({"link": []}, "link is empty"),
        ({"ram": "5ms"}, "such as 32KiB"),
        ({"deadline": "-1s"}, "the deadline"),
        ({"operation": "signing"}, "the operations are"),
        ({"operation": "encaps"}, "no scheme that does encaps"),
        ({"message_bytes": 100_001}, "at most 100,000 bytes"),
        ({"frame_limit": 5_000}, "32 to 2,296 bytes"),
        ({"max_frames": 0}, "at least 1"),
        ({"costs": "nowhere"}, "no costs are called"),
    ],
)
def test_a_mistake_is_named(options, words):
    with pytest.raises(pqrig.Error, match=words):
        only("ML-DSA-44", **options)


def test_the_command_shows_limits_origins_and_causes(device, tmp_path):
    device.save(tmp_path / "run")
    words = ["fit", "--link", "wave", "--costs", str(tmp_path / "run"), "--ram", "32 KiB"]
    shown = " ".join(CliRunner().invoke(main, [*words, "--deadline", "25ms"]).stdout.split())
    assert "RAM: at most 32,768 B. Deadline: 25 ms." in shown
    assert "RAM is measured, computing is measured, the link is modelled" in shown
    assert "ML-KEM-512 (fast): it needs 42,432 B of 32,768." in shown
    rows = pd.read_csv(io.StringIO(CliRunner().invoke(main, [*words, "--format", "csv"]).stdout))
    assert rows["verdict"].tolist() == ["fits"] * 3 + ["ruled out"] * 3
