"""Keys, runs, experiments, captures and SUMO's traces, at their limits and just past them."""

import gzip
import json
import struct

import pytest
from support.caps import MIB, at_limit, capped, padded
from support.channel import person
from support.tracefiles import write

import pqrig
from pqrig import v2v
from pqrig.protocols.certificates import RevocationList
from pqrig.reports import sheet
from pqrig.sim.sumo_trace import survey
from pqrig.studies import experiment_file

STEP = '[step.s{}]\nkind = "bench"\nnames = "Saber"\n'
FCD_HEADER = "timestep_time;vehicle_id;vehicle_x;vehicle_y\n"
UNSIGNED = "038003001300"  # IEEE 1609.2 unsecured data


def test_pem_text():
    key = pqrig.kem("ML-KEM-512").generate().public_key
    loaded = at_limit(lambda size: pqrig.load_pem(key.to_pem().ljust(size)), MIB, "too long")
    assert loaded.to_bytes() == key.to_bytes()


@pytest.mark.filterwarnings("ignore::pqrig.Caution")
def test_a_key_file(tmp_path):
    pqrig.keygen(tmp_path / "alice")
    text = (tmp_path / "alice.key").read_bytes()

    def load(size):
        return pqrig.load_identity(padded(tmp_path / "long.key", text, size))

    assert at_limit(load, 16 * MIB, "at most 16,777,216").name == "alice"


def test_a_keys_name(tmp_path):
    def name(size):
        pqrig.keygen(tmp_path / "a", name="n" * size)
        return pqrig.load_identity(tmp_path / "a.key").name

    assert at_limit(name, 64, "64") == "n" * 64


def test_many_revocation_lists_cost_no_more_than_their_lengths():
    key = person("ca").key
    long, short = (RevocationList.issue(key, range(n), issued_s=0) for n in (50_000, 1))
    with capped(cpu_s=3):
        trust = pqrig.Trust([long, *[short] * 10_000])
    assert [len(serials) for serials in trust._revoked.values()] == [50_000]


def test_short_rows_cannot_stand_for_a_huge_table(tmp_path):
    run = tmp_path
    pqrig.bench("ML-KEM-512", operation="encaps", keys="loaded", runs=1).save(run)
    described = json.loads((run / "run.json").read_text())
    described["columns"] |= {f"c{n}": "float" for n in range(500)}
    (run / "run.json").write_text(json.dumps(described))
    (run / "samples.csv").write_text(",".join(described["columns"]) + "\n" + "a\n" * 200_000)
    with capped(), pytest.raises(pqrig.StorageError, match="lack most"):
        pqrig.load(run)


def experiment(folder, text):
    return experiment_file.read(write(folder, text, "a.toml"), quick=False, settings={})


def test_an_experiment_file(tmp_path):
    def read(size):
        return experiment(tmp_path, STEP.format(0).ljust(size, "#"))

    assert len(at_limit(read, MIB, "at most 1,048,576").steps) == 1


def test_an_experiments_steps_and_tables(tmp_path):
    def steps(count):
        return experiment(tmp_path, "".join(map(STEP.format, range(count)))).steps

    def tables(count):
        text = "".join(f'[table.t{n}]\nsteps = ["s0"]\n' for n in range(count))
        return experiment(tmp_path, STEP.format(0) + text).tables

    assert len(at_limit(steps, 200, "at most 200")) == len(at_limit(tables, 200, "most 200")) == 200


def test_an_experiments_claims(tmp_path):
    claim = '[claim.c{}]\ntext = "a"\nours.step = "s0"\nours.metric = "time"\nat_most = 1\n'

    def claims(count):
        return experiment(tmp_path, "".join([STEP.format(0), *map(claim.format, range(count))]))

    assert len(at_limit(claims, 200, "claim: a file has at most 200").claims) == 200


def test_the_combinations_of_a_step_and_of_a_file(tmp_path):
    def parts(*counts):
        sweeps = (f"sweep.baud = {list(range(1, count + 1))}\n" for count in counts)
        return experiment(tmp_path, "".join(STEP.format(n) + s for n, s in enumerate(sweeps))).steps

    assert len(at_limit(parts, 200, "at most 200 combinations")) == 200
    assert len(at_limit(lambda n: parts(*[199] * 5, n - 995), 1000, "at most 1,000")) == 1000


def test_a_dotted_key(tmp_path):
    for parts, complaint in (32, "unknown|no such|not a key"), (33, "at most 32 parts"):
        with capped(), pytest.raises(pqrig.Error, match=complaint):
            experiment(tmp_path, STEP.format(0) + ".".join("a" * parts) + " = 1")


@pytest.mark.parametrize(
    "text",
    [
        "a" + ".a" * 500_000 + " = 1",
        "[a" + " . 'a'" * 150_000 + "]",
        "a = {a" + '."\\""' * 150_000 + " = 1}",
        "a = " + "[" * 500_000,
        "a = " + "{a=" * 300_000,
        "a = " + "9" * 10**6,
    ],
    ids=["key", "header", "inline key", "arrays", "tables", "number"],
)
def test_no_nesting_stalls_an_experiment_file(tmp_path, text):
    with capped(cpu_s=5), pytest.raises(pqrig.InvalidInput):
        experiment(tmp_path, text)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*none of its 1 packets")
def test_a_capture_file(tmp_path):
    """One packet of another protocol fills the file."""

    def decode(size):
        start = struct.pack("<IHH4I", 0xA1B2C3D4, 2, 4, 0, 0, 0, 1)
        start += struct.pack("<4I", 0, 0, size - 40, size - 40)
        return v2v.decode(padded(tmp_path / "a.pcap", start, size))

    assert at_limit(decode, 512 * MIB, "limit of 512 MiB", memory_mib=2048).empty


def test_a_line_of_hex(tmp_path):
    def decode(size):
        return v2v.decode(write(tmp_path, UNSIGNED.ljust(size) + "\n"))

    assert list(at_limit(decode, 131_064, "line 1 is past").status) == ["unsigned"]


@pytest.mark.slow
def test_empty_lines_of_hex_take_no_room(tmp_path):
    v2v.decode(write(tmp_path, UNSIGNED))
    path = write(tmp_path, UNSIGNED + "\n" * 6 * MIB)
    with capped(memory_mib=32):
        assert len(v2v.decode(path)) == 1


def test_a_table_of_quoted_figures(tmp_path):
    def read(size):
        text = "subject,operation,value,unit\nSaber,encaps,1,ms\n"
        return sheet.read_rows(write(tmp_path, (text + (" " * 9999 + "\n") * 1700)[:size]), any)

    assert len(at_limit(read, 16 * MIB, "limit of 16 MiB")[1]) == 2


def test_the_columns_of_quoted_figures(tmp_path):
    """Empty ones, which a spreadsheet may leave, do not count."""

    def read(count):
        header = "scheme,op" + "".join(f",t{n} (ms)" for n in range(2, count)) + "," * 300
        return pqrig.read_quoted(write(tmp_path, f"{header}\nSaber,encaps{',1' * (count - 2)}\n"))

    assert len(at_limit(read, 200, "line 1 is past the limit of 200 columns").samples) == 198


def vehicles(folder, text):
    return list(survey(write(folder, text, f"{len(text)}-{hash(text)}")).entries_s)


def xml(inside):
    vehicle = '<vehicle id="a" x="500" y="0"/>'
    return f'<fcd-export><timestep time="0">{inside}{vehicle}</timestep></fcd-export>'


@pytest.mark.parametrize(
    ("text", "limit", "complaint"),
    [
        (lambda n: FCD_HEADER + f"0;{'a' * n};500;0\n", 256, "over 256 characters"),
        (lambda n: FCD_HEADER + f"0;a;{n};0\n", 10**8, "a place in metres"),
        (lambda n: FCD_HEADER + f"0;a;0;-{n}\n", 10**8, "a place in metres"),
        (lambda n: FCD_HEADER + "0;a;500;0".ljust(n) + "\n", 65_536, "65,536 characters"),
        (lambda n: xml("<a>" * (n - 2) + "</a>" * (n - 2)), 8, "nested more than 8"),
    ],
    ids=["id", "x", "y", "line", "depth"],
)
def test_a_sumo_trace(tmp_path, text, limit, complaint):
    assert len(at_limit(lambda n: vehicles(tmp_path, text(n)), limit, complaint)) == 1


def test_xml_without_a_vehicle(tmp_path):
    """It is measured in pieces of 64 KiB."""
    found = at_limit(lambda n: vehicles(tmp_path, xml(" " * n)), MIB, "pass with no", step=2**17)
    assert found == ["a"]


def test_a_row_of_a_sumo_trace_cannot_go_on_for_ever(tmp_path):
    path = write(tmp_path, gzip.compress((FCD_HEADER + '"a\n";' * 10**6).encode(), 1))
    with capped(), pytest.raises(pqrig.InvalidInput, match="65,536 characters"):
        survey(path)


@pytest.mark.slow
@pytest.mark.parametrize("per_step", [1000, 10**6])
def test_a_sumo_traces_vehicles(tmp_path, per_step):
    def found(count):
        rows = (f"{n // per_step};{n};500;0\n" for n in range(count))
        return vehicles(tmp_path, FCD_HEADER + "".join(rows))

    assert len(at_limit(found, 100_000, "at most 100,000 vehicles")) == 100_000
