"""`pqrig nbiot simulate`."""

from typing import TYPE_CHECKING, Any

import click

from pqrig.cli._output import print_run, print_table, print_text
from pqrig.cli._simulating import list_option, result_options, simulate, simulating_options

if TYPE_CHECKING:
    from pqrig.results.run import Run

_SUMMARISED = (
    *("success", "latency", "wire_bytes", "throughput", "energy", "radio_energy", "compute_energy"),
    *("attach_time", "attach_energy", "battery_life"),
)


@click.command("simulate")
@list_option("--suite", "suite", str, "NAME", "ecc, pqc or hybrid (the default).")
@list_option(
    "--handshake",
    "handshake",
    str,
    "KIND",
    "full (the default), intermediate (only that certificate is cached), cached or resumed.",
)
@list_option("--devices", "devices", int, "N", "How many wake together. By default 1.")
@list_option("--coverage", "coverage", int, "CLASS", "0 (good, the default), 1 or 2 (deep).")
@list_option("--loss", "loss", float, "P", "The chance that a datagram is lost, such as 0.1.")
@list_option("--block-errors", "block_errors", float, "P", "The chance that a block is sent again.")
@list_option("--path", "path", str, "NAME", "user (the default), control or non-ip.")
@click.option("--attach", is_flag=True, help="Start from power-on, and not from sleep.")
@list_option("--spread", "spread_s", float, "S", "Devices wake within this time. By default 1.")
@click.option("--single-tone", is_flag=True, help="Send on one tone in class 0 too.")
@list_option("--uplink-repetitions", "uplink_repetitions", int, "N", "If not the class's.")
@list_option("--downlink-repetitions", "downlink_repetitions", int, "N", "Likewise.")
@list_option(
    "--authentication",
    "authentication",
    str,
    "HOW",
    "Of devices: none (the default, as in the paper), psk or certificate.",
)
@list_option("--datagram-bytes", "datagram_bytes", int, "N", "The largest. By default 512.")
@click.option(
    "--fresh-shares/--no-fresh-shares",
    default=True,
    help="Whether a resumption has new key shares, and so forward secrecy.",
)
@click.option(
    "--challenge/--no-challenge",
    default=True,
    help="Whether the server checks an unproven address before its long reply.",
)
@list_option("--report-interval", "report_interval_s", float, "S", "By default 8640: ten a day.")
@list_option("--reports-per-handshake", "reports_per_handshake", int, "N", "By default 1.")
@list_option("--report-bytes", "report_bytes", int, "N", "By default 100.")
@list_option("--battery", "battery_wh", float, "WH", "Its usable energy. By default 5 Wh.")
@list_option(
    "--compute-power",
    "compute_w",
    float,
    "W",
    "The device's while it computes. By default 0.53, as the paper's FPGA.",
)
@list_option("--transmit-power", "transmit_w", float, "W", "The modem's draw. By default 0.589.")
@list_option("--receive-power", "receive_w", float, "W", "By default 0.08.")
@list_option("--idle-power", "idle_w", float, "W", "By default 0.003078.")
@list_option("--sleep-power", "sleep_w", float, "W", "By default 14.82e-6: the modem alone.")
@simulating_options
@click.option("--server-costs", metavar="SOURCE,...", help="The server's, if not --costs.")
@result_options("latency, throughput, bytes, energy and battery life")
def command(**options: Any) -> None:
    """Simulate devices that wake, shake hands over NB-IoT, report and sleep.

    The defaults are the scenario of Zhang et al. 2025. Every combination of the lists is simulated.
    """
    simulate("nbiot", "Handshakes", show=_show, footnote=_power, **options)


def _show(run: "Run") -> None:
    from pqrig.results.run import Run

    _print_fields(run)
    rows = run.samples[run.samples["metric"].isin(_SUMMARISED)]
    print_run(Run(rows, run.meta, annotations=run.annotations), "table")


def _power(run: "Run") -> str:
    powers = " or ".join(f"{power_w:g}" for power_w in run.meta["plan"]["compute_w"])
    return f"Compute energy is the device's time at {powers} W: see --compute-power."


def _print_fields(run: "Run") -> None:
    from pqrig.studies.nbiot_tables import mean_fields

    means = mean_fields(run)
    print_text("Mean bytes of a handshake by field, modelled, with the fewest devices")
    for _, cases in means.groupby(level="subject", sort=False):
        lines = cases.assign(wire_bytes=cases.sum(axis=1)).T
        lines.columns = [" ".join(filter(None, case)) for case in cases.index]
        print_table(lines.rename_axis("field").reset_index(), "table")
        print_text("")
