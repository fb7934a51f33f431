"""`pqrig v2x rsu`."""

import logging
import signal
from contextlib import suppress
from typing import Any

import click

from pqrig.cli import _peers
from pqrig.cli._suite import suite_options


@click.command("rsu")
@click.option(
    "--key", required=True, metavar="FILE", help="NAME.key, beside a NAME.cert with the role rsu."
)
@click.option(
    "--trust", multiple=True, metavar="FILE", help="The .cert of the vehicles' authority."
)
@click.option("--require-authentication", is_flag=True, help="Refuse vehicles that do not sign.")
@suite_options
@_peers.listening_options
@click.option(
    "--announce",
    multiple=True,
    metavar="HOST:PORT",
    help="Send beacons here unasked; it may be a broadcast address. By default, nowhere.",
)
@click.option("--echo", is_flag=True, help="Send each message back to its vehicle.")
def command(trust: tuple[str, ...], echo: bool, **options: Any) -> None:
    """Be a roadside unit on UDP, and print what vehicles send, until Ctrl-C."""
    import pqrig
    from pqrig.v2x.message import log

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%F %T", level=logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), pqrig.v2x.rsu(trust=trust or None, **options) as unit:
        log.info("%s", _peers.describe_listening(unit.address))
        while message := unit.receive():
            who = f"{message.sender.name} at " if message.sender else ""
            _peers.print_line(f"{who}{message.address}: {message.data.decode(errors='replace')}")
            if echo:
                with suppress(pqrig.Error):  # the vehicle has left, or its frames are longer
                    unit.send(message.data, message.address)
