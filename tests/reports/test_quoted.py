import pytest
from support.rows import run_of

import pqrig

CLEAN = """\
scheme,operation,target,clock (MHz),time (ms),cycles
ML-KEM-512,keygen,nRF52,64,11.2,716800
ML-KEM-512,encaps,nRF52,64,1234.5,79008000
"""
FIGURES = [
    ["keygen", "time", 0.0112, "s"],
    ["keygen", "cycles", 716_800, "cycles"],
    ["encaps", "time", 1.2345, "s"],
    ["encaps", "cycles", 79_008_000, "cycles"],
]
# pqm4's layout, with made-up figures.
STEPS = ("Key Generation", "Encapsulation", "Decapsulation")
SPEEDS = ",".join(f"{s} [cycles] ({of})" for s in STEPS for of in ("mean", "min", "max"))
PQM4 = f"""\
Speed Evaluation,,,,,,,,,,
Key Encapsulation Schemes,,,,,,,,,,
Scheme,Implementation,{SPEEDS}
ml-kem-512 (10 executions),m4fspeed,1000,990,1010,2000,1990,2010,3000,2990,3010
Memory Evaluation,,,,,,,,,,
Signature Schemes,,,,,,,,,,
Scheme,Implementation,Key Generation [bytes],Sign [bytes],Verify [bytes],,,,,,
ml-dsa-44,clean,400,500,600,,,,,,
Hashing Evaluation,,,,,,,,,,
Scheme,Implementation,Key Generation [%],Sign [%],Verify [%],,,,,,
ml-dsa-44,clean,61.5,30.0,50.0,,,,,,
Size Evaluation,,,,,,,,,,
Scheme,Implementation,.text [bytes],.data [bytes],.bss [bytes],Total [bytes],,,,,
ml-dsa-44,clean,8000,0,16,8016,,,,,
"""


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "theirs.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return pqrig.read_quoted(tmp_path / "theirs.csv", **options)

    return read


def figures(run):
    return run.samples[["operation", "metric", "value", "unit"]].values.tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN + "Total,,,,1245.7,79724800\n",
        CLEAN.replace("(", "\uff08").replace(")", "\uff09").replace("11.2", "\uff111\uff0e2"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(CLEAN.split("\n")[0], CLEAN.split("\n")[0].upper()),
        "Table 3, from the paper\n,,,\n" + CLEAN.replace("\n", "\n\n") + "Measured at 3.3 V\n",
        CLEAN.replace("1234.5", '"1,234.5"').replace("716800", '"716,800"'),
        CLEAN.replace("time (ms)", "time").replace("11.2", "11200 µs").replace("1234.5", "1.2345s"),
        CLEAN.replace("time (ms)", "time_ms").replace("keygen", "Key generation"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_rows(read, text):
    run = read(text)
    assert figures(run) == FIGURES
    labels = run.samples[["subject", "target", "clock_hz", "origin"]].drop_duplicates()
    assert labels.values.tolist() == [["ML-KEM-512", "nRF52", 64e6, "quoted"]]


def test_operations_may_be_columns_and_a_dash_is_no_figure(read):
    run = read("Algorithm,KeyGen (kcycles),Sign (ms),Verify (ms)\nFalcon-512,2.5,-,4\n")
    assert figures(run) == [["keygen", "cycles", 2500, "cycles"], ["verify", "time", 0.004, "s"]]


def test_exported_samples_are_quoted_whatever_they_say(read, tmp_path):
    run_of([1e-5, 3e-5], message_bytes=32).save(tmp_path / "run")
    run = read((tmp_path / "run" / "samples.csv").read_bytes())
    summary = run.summary(base_units=True)[["origin", "message_bytes", "n", "mean"]]
    assert summary.values.tolist() == [["quoted", 32, 2, pytest.approx(2e-5)]]


def test_a_figure_that_reads_two_ways_needs_the_decimal_mark(read):
    text = "scheme;sign (ms)\nFalcon-512;1,234\n"
    with pytest.raises(pqrig.InvalidInput, match=r"line 2: '1,234' could be.*--decimal"):
        read(text)
    assert [figures(read(text, decimal=mark))[0][2] for mark in ".,"] == [1.234, 0.001234]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        (CLEAN.split("\n")[0], "no figure"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.replace("time (ms)", "time"), "line 2: '11.2' has no unit"),
        (CLEAN.replace("11.2", "fast"), "line 2: 'fast' is not a number"),
        (CLEAN.replace("11.2", "11.2 mJ"), "line 2: .* not a number in ms"),
        (CLEAN.replace("11.2", "11,2"), "line 2: .* under no column"),
        (CLEAN.replace("11.2", '"11,2"'), "decimal point, and others a decimal comma"),
        (CLEAN.replace("encaps", "keygen"), "line 3: .* given twice"),
        (CLEAN.replace("encaps", ""), "line 3: it names no operation"),
        (PQM4.replace("Scheme,Implementation", "Implementation,Scheme"), "pqm4's columns"),
        (CLEAN.replace("cycles", "ram (Kb)"), "bits or bytes"),
        (PQM4.replace("400,500,600,,,,,,", "400,500"), "line 8: .* cells of its table's header"),
    ],
)
def test_a_file_that_would_mislead_is_refused(read, text, message):
    with pytest.raises(pqrig.InvalidInput, match=f"theirs.csv: .*{message}"):
        read(text)


def test_a_huge_file_is_refused(read):
    with pytest.raises(pqrig.InvalidInput, match="limit of 16 MiB"):
        read(bytes(16 * 2**20 + 1))


@pytest.mark.parametrize(
    "text", [PQM4, PQM4.replace(",", ";").replace("1.5", "1,5").replace(".0", ",0")]
)
def test_all_of_pqm4s_tables_are_read(read, text):
    rows = read(text).samples.set_index(["subject", "operation", "metric"])
    assert len(rows) == 13
    assert set(rows["origin"]) == {"quoted"}
    encaps = rows.loc["ML-KEM-512", "encaps", "cycles"]
    assert encaps[["value", "least", "most", "executions"]].tolist() == [2000, 1990, 2010, 10]
    assert rows["value"]["ML-DSA-44", "verify", "ram"] == 600
    assert rows["value"]["ML-DSA-44", "keygen", "hashing"] == 0.615
    assert rows["value"]["ML-DSA-44", "all", "code_size"] == 8000


def test_pqm4_is_set_against_fresh_keys_only(read):
    ours = run_of([500, 100], metric="cycles", unit="cycles", keys=["fresh", "loaded"])
    with pytest.warns(pqrig.Caution, match="origins differ"):
        frame = pqrig.compare(read(PQM4), ours).frame
    assert frame[["keys", "ratio"]].values.tolist() == [["fresh", 0.25]]


def test_a_quoted_figure_keeps_its_digits_and_is_called_no_median(read):
    run = read(CLEAN)
    assert "1,234.5" in repr(run)
    assert not [word for word in ("median", "95%") if word in repr(run)]
    assert run.plot(metric="time").axes[0].get_xlabel().startswith("time (ms): as quoted")
