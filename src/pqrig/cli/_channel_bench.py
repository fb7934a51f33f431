"""`pqrig channel bench`."""

from pathlib import Path
from typing import Any

import click

from pqrig.cli import _peers
from pqrig.cli._options import measuring_options
from pqrig.cli._output import finish, printing_finished_rows, progress


@click.command("bench")
@click.argument("address", required=False, metavar="[HOST:PORT]")
@click.option("--kem", metavar="NAME,...", help="Names or globs. By default X25519+ML-KEM-768.")
@click.option("--signature", metavar="NAME,...", help="Names or globs. By default ML-DSA-65.")
@click.option(
    "--mode",
    metavar="MODE,...",
    help="Any of hybrid, hybrid-hmac, standalone and psk. By default hybrid,psk.",
)
@click.option("--tls/--no-tls", default=True, help="Measure TLS 1.3 beside them (the default).")
@click.option(
    "--operation",
    metavar="NAME,...",
    help="Any of handshake, transfer, chat, video and live. By default all.",
)
@click.option("--size", metavar="BYTES,...", help="Of a transfer, as in 1kB,10kB. By default 1MB.")
@click.option("--message-bytes", metavar="N,...", help="Of a chat message. By default 40.")
@click.option("--video", metavar="FILE", help="What to stream. By default a 1080p test picture.")
@click.option("--seconds", metavar="S", help="How much of it to stream. By default 1.")
@click.option("--rate", metavar="RATE,...", help="Relay at this rate each way, such as 20Mbit/s.")
@click.option("--delay", metavar="TIME,...", help="Relay with this one-way delay, such as 10ms.")
@_peers.key_options(required=False)
@click.option(
    "--runs",
    type=int,
    metavar="N",
    help="Samples of each case. By default as many as fit in a second, from 5 to 1000.",
)
@click.option("--precision", metavar="P%", help="Sample until each mean is known this well.")
@click.option(
    "--timeout",
    "timeout_s",
    type=float,
    metavar="SECONDS",
    help="A block of samples that takes longer fails: 120 by default, and at most 600.",
)
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save a plot as .png, .svg or .pdf.",
)
@measuring_options
def command(plot: Path | None, output_format: str, **options: Any) -> None:
    """Measure the channel beside TLS 1.3.

    The far end is a second process on this machine or, with HOST:PORT, --key and --trust,
    a `pqrig channel serve --bench`. The exit status is 1 if any sample failed; an algorithm
    that is not installed only gives rows that say so.
    """
    from pqrig.studies.channel_bench import bench_channel

    if plot is not None:
        from pqrig.results import style

        style.check_path(plot)
    given = {name: value for name, value in options.items() if value not in (None, ())}
    with printing_finished_rows(output_format), progress("Measuring") as report:
        run = bench_channel(progress=report, **given)
    note = f"TLS negotiated {', '.join(run.meta['tls'].values())}." if run.meta["tls"] else ""
    finish(run, output_format, out=options["out"], plot=plot, note=note)
