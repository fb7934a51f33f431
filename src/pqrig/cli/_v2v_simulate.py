"""`pqrig v2v simulate`."""

from pathlib import Path
from typing import Any

import click

from pqrig.cli._simulating import list_option, result_options, simulate, simulating_options


@click.command("simulate")
@list_option(
    "--signature",
    "signature",
    str,
    "NAME",
    "ML-DSA-44 (the default), -65 or -87, Falcon-512 or -1024, or the baseline ECDSA-P256.",
)
@list_option("--split", "split", str, "HOW", "naive, structured or coded (the default).")
@list_option("--parity", "parity", int, "N", "A coded message's spare frames. By default 1.")
@click.option("--hybrid", is_flag=True, help="Put each fragment in a frame that ECDSA signs.")
@list_option(
    "--frame-limit",
    "frame_limit",
    str,
    "LIMIT",
    "wave (2000 bytes, the default), c-v2x (12000), c-v2x-basic (400), or a number.",
)
@list_option("--payload-bytes", "payload_bytes", int, "N", "By default 40: a BSM's core data.")
@list_option("--vehicles", "vehicles", int, "N", "All of them transmit. By default 10.")
@list_option("--receivers", "receivers", int, "N", "How many of them verify too. By default 5.")
@list_option("--loss", "loss", float, "P", "The chance that a frame is lost, such as 0.1.")
@list_option("--duration", "duration_s", float, "S", "Simulated seconds. By default 10.")
@list_option("--message-rate", "message_hz", float, "HZ", "Of each vehicle. By default 10.")
@list_option("--change-every", "change_every_s", float, "S", "A pseudonym's life. By default 300.")
@list_option("--area", "area_m", float, "M", "The side of the square of streets. By default 300.")
@list_option("--range", "range_m", float, "M", "How far a frame carries. By default 500.")
@list_option("--rate", "rate_mbit_s", float, "MBIT/S", "The data rate. By default 6.")
@list_option("--category", "category", str, "AC", "BK, BE (the default), VI or VO.")
@simulating_options
@click.option(
    "--pcap",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save the frames of one simulation, for Wireshark.",
)
@result_options("delivery and channel load")
def command(**options: Any) -> None:
    """Simulate vehicles that broadcast signed safety messages over 802.11p.

    Every combination of the lists is simulated.
    """
    simulate("v2v", "Messages", **options)
