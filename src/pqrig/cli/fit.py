"""`pqrig fit`."""

from typing import TYPE_CHECKING, Any

import click

import pqrig
from pqrig.cli._options import format_option
from pqrig.cli._output import print_table, print_text

if TYPE_CHECKING:
    import pandas as pd

_SECTION = ["link", "source", "target"]
_NOTE = (
    "Each row is one key exchange or signed message on an idle link, with no certificates or loss."
    " RAM includes keys and messages. Frames are those of the longest object."
)


@click.command("fit")
@click.argument("names", nargs=-1, metavar="[NAME or GLOB]...")
@click.option(
    "--link",
    required=True,
    metavar="NAME,...",
    help="wave, nbiot, nbiot-ce1, nbiot-ce2, or a rate such as 250kbit/s.",
)
@click.option(
    "--costs",
    metavar="SOURCE,...",
    help="The device: the directory of a benchmark, paper:esp32, paper:fpga, none, or host (the"
    " default, measured now). Only a board's benchmark gives RAM.",
)
@click.option("--clock", metavar="HZ", help="For a run that counts instructions, such as 160MHz.")
@click.option("--ram", metavar="SIZE", help="What cryptography may use, such as 32KiB.")
@click.option("--deadline", metavar="TIME", help="For computing and the link, such as 100ms.")
@click.option(
    "--operation",
    metavar="NAME,...",
    help="Those that this device does, of keygen, encaps, decaps, sign and verify. By default all.",
)
@click.option("--message-bytes", type=int, metavar="N", help="What is signed. By default 40.")
@click.option(
    "--frame-limit", type=int, metavar="BYTES", help="By default 2000 on wave and 512 on nbiot."
)
@click.option("--max-frames", type=int, metavar="N", help="Of one object. By default 8 on wave.")
@format_option
def command(names: tuple[str, ...], output_format: str, **options: Any) -> None:
    """Say which schemes fit a device and a link, and what rules out the others.

    With no names, it takes the schemes that the costs have.
    """
    rows = pqrig.fit(*names, **{name: each for name, each in options.items() if each is not None})
    if output_format != "table":
        print_table(rows, output_format)
        return
    ram_bytes, deadline_s = rows.iloc[0][["ram_limit_bytes", "deadline_s"]]
    if ram_bytes > 0:
        print_text(f"RAM: at most {ram_bytes:,.0f} B.")
    if deadline_s > 0:
        print_text(f"Deadline: {1000 * deadline_s:,.6g} ms.")
    for _, section in rows.groupby(_SECTION, sort=False):
        _print_section(section)
        print_text("")
    print_text(_NOTE)


def _print_section(rows: "pd.DataFrame") -> None:
    link, source, target = rows.iloc[0][_SECTION]
    origins = {
        name: " or ".join(filter(None, rows[f"{column}_origin"].unique()))
        for name, column in (("RAM", "ram"), ("computing", "compute"), ("the link", "link"))
    }
    said = ", ".join(f"{name} is {origin}" for name, origin in origins.items() if origin)
    costs = f", with the costs of {source}" if source else ", with no costs"
    print_text(f"Over {link}{costs}{f' ({target})' if target else ''}: {said}.")
    names = (rows["subject"] + " (" + rows["variant"] + ")").str.removesuffix(" ()")
    shown = rows[[]].assign(
        **{
            "scheme": names,
            "RAM (B)": rows["ram_bytes"],
            "frames": rows["frames"],
            "compute (ms)": 1000 * rows["compute_s"],
            "link (ms)": 1000 * rows["link_s"],
            "verdict": rows["limit"].radd("no: ").where(rows["verdict"] == "ruled out"),
        }
    )
    print_table(shown.fillna({"verdict": rows["verdict"]}).dropna(axis=1, how="all"), "table")
    for why, those in names.groupby(rows["why"], sort=False):
        if why:
            print_text(f"{', '.join(those)}: {why}.")
