"""`pqrig v2x simulate`."""

from typing import Any

import click

from pqrig.cli._simulating import list_option, result_options, simulate, simulating_options


@click.command("simulate")
@list_option("--vehicles", "vehicles", int, "N", "By default 195, or all of a trace's.")
@list_option("--loss", "loss", float, "P", "The chance that a frame is lost, such as 0.1.")
@list_option("--kem", "kem", str, "NAME", "By default ML-KEM-512+LightSaber.")
@list_option("--signature", "signature", str, "NAME", "Of beacons. By default ML-DSA-44.")
@list_option("--duration", "duration_s", float, "S", "Simulated seconds. By default 600.")
@list_option(
    "--interval", "interval_s", float, "S", "Between a vehicle's handshakes. By default 5."
)
@list_option(
    "--arrival",
    "arrival",
    str,
    "HOW",
    "paper: a vehicle enters every 3 s (the default). spread: all are there from the start."
    " together: they also make their handshakes at the same instants.",
)
@list_option("--handshake", "handshake", str, "KIND", "full (the default), or resumed if possible.")
@click.option("--authenticate", is_flag=True, help="Vehicles sign their handshakes too.")
@list_option("--background", "background_hz", float, "HZ", "Each vehicle's safety messages.")
@list_option("--background-bytes", "background_bytes", int, "N", "Their size. By default 300.")
@list_option("--jamming", "jamming", float, "P", "The share of time that the channel is jammed.")
@list_option("--jamming-burst", "jamming_burst_s", float, "S", "A burst's length. By default 0.2.")
@list_option("--outage", "outage", float, "P", "The share of time that each node is off the air.")
@list_option("--outage-length", "outage_length_s", float, "S", "An outage's length. By default 2.")
@list_option("--range", "range_m", float, "M", "How far a frame carries. By default 2600.")
@list_option("--rate", "rate_mbit_s", float, "MBIT/S", "The data rate. By default 6.")
@list_option("--category", "category", str, "AC", "The vehicles': BK, BE (the default), VI or VO.")
@list_option("--rsu-category", "rsu_category", str, "AC", "The roadside unit's. By default VO.")
@list_option("--attempts", "attempts", int, "N", "The link's, for a unicast frame. By default 7.")
@list_option("--engine", "engine", str, "NAME", "Whose 802.11p: model (ours, the default) or ns3.")
@list_option(
    "--mobility",
    "mobility",
    str,
    "SOURCE",
    "grid (the default), sumo (the same streets, driven by SUMO), or a SUMO FCD file.",
)
@list_option("--rsu-x", "rsu_x_m", float, "M", "Where the roadside unit stands. By default 2000.")
@list_option("--rsu-y", "rsu_y_m", float, "M", "Likewise.")
@simulating_options
@click.option("--rsu-costs", metavar="SOURCE,...", help="The roadside unit's, if not --costs.")
@result_options("latency distributions, success against density and a map")
def command(**options: Any) -> None:
    """Simulate vehicles that agree on keys with a roadside unit over 802.11p.

    The defaults are the scenario of Dai et al. 2025. Every combination of the lists is simulated.
    """
    simulate("v2x", "Handshakes", **options)
