"""`pqrig demo`."""

import contextlib
import io
import itertools
import shlex
import shutil
import warnings
from pathlib import Path
from typing import NamedTuple

import click

import pqrig
from pqrig.cli._output import print_block, print_text


class _Step(NamedTuple):
    name: str
    title: str
    command: str
    headline: str  # a query that picks the rows to show; the report has them all


_V2V = "v2v simulate --vehicles 5 --loss 0.1 --duration 4 --seeds 3"
_TOUR = (
    _Step(
        "host",
        "The primitives on this computer, beside the other libraries that are installed",
        "bench ML-KEM-768 Saber ML-DSA-65 --backend all --runs 200",
        "keys == 'fresh' and operation in ('encaps', 'sign')",
    ),
    _Step(
        "board",
        "The boards' firmware, run on this computer for its use of memory",
        "bench ML-KEM-512 ML-DSA-44 --board virtual --profile fast,small --runs 20",
        "metric == 'ram' and operation in ('decaps', 'sign')",
    ),
    _Step(
        "esp32c3",
        "The same firmware on an emulated ESP32-C3",
        "bench ML-KEM-512 --board emu:esp32c3 --runs 5",
        "metric == 'instructions'",
    ),
    _Step(
        "channel",
        "A secure channel's handshake on loopback, beside TLS 1.3",
        "channel bench --kem ML-KEM-768 --mode hybrid --operation handshake --runs 50",
        "metric in ('time', 'wire_bytes')",
    ),
    _Step(
        "v2x",
        "Vehicles agree on keys with a roadside unit",
        "v2x simulate --vehicles 20,50 --arrival spread --loss 0.1 --duration 3 --seeds 3",
        "metric == 'latency'",
    ),
    _Step(
        "v2v",
        "Signed safety messages under 10% loss, with and without parity frames",
        f"{_V2V} --signature ML-DSA-44 --split naive,coded",
        "metric == 'delivery'",
    ),
    _Step(
        "v2v-ecdsa",
        "The same with today's ECDSA",
        f"{_V2V} --signature ECDSA-P256",
        "metric == 'delivery'",
    ),
    _Step(
        "nbiot",
        "Ten meters shake hands over NB-IoT",
        "nbiot simulate --suite ecc,hybrid --handshake full,resumed --devices 10 --seeds 3",
        "metric in ('latency', 'wire_bytes')",
    ),
)


@click.command("demo")
def command() -> None:
    """Tour the primitives, the virtual board and each protocol, and write a report.

    It takes under a minute, so its samples are too few to publish. The runs and report.html are
    saved under ./runs. A step that needs an extra or a tool is named and passed over.
    """
    directory = _new_directory()
    saved = []
    for number, step in enumerate(_TOUR, 1):
        out = directory / step.name
        arguments = [*step.command.split(), "--out", str(out)]
        print_text(f"{number} of {len(_TOUR)}. {step.title}.")
        print_block(f"$ pqrig {shlex.join(arguments)}\n\n")
        try:
            _run_quietly(arguments)
        except pqrig.Unavailable as error:
            print_text(f"Skipped: {error}")
        else:
            saved.append(out)
            _print_headline(pqrig.load(out), step.headline)
        print_block("\n")
    page = directory / "report.html"
    pqrig.report(*saved, out=page, title="A tour of pqrig, with too few samples to publish")
    print_text(f"Open {page} for every table and figure. These runs are too short to publish.")


def _new_directory() -> Path:
    candidates = (Path("runs", f"demo-{number}") for number in itertools.count(1))
    return next(path for path in candidates if not path.exists())


def _run_quietly(arguments: list[str]) -> None:
    """Warnings are left out: short runs have wide intervals, which the tables mark."""
    root = click.get_current_context().find_root()
    assert isinstance(root.command, click.Group)
    name, subcommand, rest = root.command.resolve_command(root, arguments)
    assert subcommand is not None
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "too few runs", pqrig.Caution)
        subcommand.main(rest, f"pqrig {name}", standalone_mode=False)


def _print_headline(run: "pqrig.Run", query: str) -> None:
    from pqrig.results import display, summary

    cases = summary.summarise(run.samples.query(query), run.annotations)
    width = shutil.get_terminal_size().columns
    print_block(display.as_text(summary.in_friendly_units(cases), width) + "\n")
