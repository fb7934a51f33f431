"""`pqrig nbiot device`."""

import os
from typing import TYPE_CHECKING, Any

import click

from pqrig.cli import _fleet, _peers

if TYPE_CHECKING:
    from pqrig.nbiot import Handshake


@click.command("device")
@click.argument("address", metavar="HOST:PORT")
@click.argument("folder", metavar="DEVICE_FOLDER")
@_fleet.protocol_options
@click.option(
    "--handshake",
    type=click.Choice(["full", "intermediate", "cached", "resumed"], case_sensitive=False),
    default="resumed",
    show_default=True,
    help="Take the cheapest flow that is possible, up to this one.",
)
@click.option("--peer", metavar="NAME", help="Of the certified servers, accept only this one.")
@click.option(
    "--board",
    metavar="BOARD",
    help="Run public-key operations on this board wherever it has them: rtl, a port, ...",
)
@click.option(
    "--coverage",
    type=click.IntRange(0, 2),
    default=0,
    show_default=True,
    help="The coverage class, which sets the timers.",
)
@click.option(
    "--timeout",
    "timeout_s",
    type=float,
    metavar="SECONDS",
    help="Give up on a handshake after so long. By default, the coverage class says.",
)
@click.option("--clock/--no-clock", default=True, help="Without one, take the server's date.")
@click.option("--send", "texts", multiple=True, metavar="TEXT", help="A message. Repeatable.")
@click.option(
    "--wait",
    "wait_s",
    type=click.FloatRange(0, 3600),
    default=0.5,
    show_default=True,
    metavar="SECONDS",
    help="After sending, print the server's messages until it is silent for so long.",
)
def command(texts: tuple[str, ...], wait_s: float, **options: Any) -> None:
    """Wake a device: shake hands with the server at HOST:PORT, and send messages.

    `pqrig nbiot enrol` makes the folder.
    """
    from pqrig import nbiot

    with nbiot.device(**options) as device:
        _peers.print_line(_describe(device.handshake))
        for each in device.handshake.operations if options["board"] else ():
            where = f"{each.target} ({each.backend})"
            _peers.print_line(f"  {each.count} x {each.subject} {each.operation} on {where}")
        for text in texts:
            device.send(os.fsencode(text))
        while texts and (message := device.receive(wait_s)):
            _peers.print_line(f"{message.sender}: {message.data.decode(errors='replace')}")


def _describe(done: "Handshake") -> str:
    how = "measured" if done.origin == "measured" else "wall time, with an emulated board"
    restarts = f", counting {done.restarts} refused before it" if done.restarts else ""
    return (
        f"{done.flow.capitalize()} handshake with {done.server} at {done.address}{restarts}:"
        f" {done.wire_bytes:,} B ({done.sent_bytes:,} up, {done.received_bytes:,} down)"
        f" in {done.latency_s * 1e3:,.1f} ms ({how}), session {done.session_id.hex()}"
    )
