"""`pqrig v2v decode`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import pqrig
from pqrig.cli._options import format_option
from pqrig.cli._output import print_table

if TYPE_CHECKING:
    import pandas as pd

# As many decimals as a message carries, or nearly.
_DECIMALS = {"latitude": 7, "longitude": 7, "speed": 2, "heading": 1}
_SHOWN = ["number", "type", "time", *_DECIMALS, "signer", "verified", "status"]


@click.command("decode")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--public-key",
    metavar="HEX",
    help="Verify under this key, in place of those in the file's certificates.",
)
@format_option
def command(file: Path, public_key: str | None, output_format: str) -> None:
    """Decode and verify the safety messages in FILE.

    FILE is pcap, pcapng, raw bytes, or text with one message a line in hex. Angles are in degrees,
    speed is in m/s and time is UTC. CSV and JSON have more columns than the table.
    """
    rows = pqrig.v2v.decode(file, public_key=public_key)
    print_table(_for_reading(rows) if output_format == "table" else _as_text(rows), output_format)
    click.echo(f"{rows['verified'].sum()} of {len(rows)} verified", err=True)


def _as_text(rows: "pd.DataFrame") -> "pd.DataFrame":
    times = {name: rows[name].dt.strftime("%Y-%m-%dT%H:%M:%S.%fZ") for name in ("time", "captured")}
    return rows.assign(**times)


def _for_reading(rows: "pd.DataFrame") -> "pd.DataFrame":
    shown = rows[_SHOWN].assign(time=rows["time"].dt.strftime("%Y-%m-%dT%H:%M:%S.%f").str[:-3])
    for name, decimals in _DECIMALS.items():
        shown[name] = rows[name].map(f"{{:.{decimals}f}}".format, na_action="ignore")
    return shown
