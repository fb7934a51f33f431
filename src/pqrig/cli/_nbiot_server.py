"""`pqrig nbiot server`."""

import signal
from contextlib import suppress
from typing import Any

import click

from pqrig.cli import _fleet, _peers


@click.command("server")
@click.argument("folder", metavar="SERVER_FOLDER")
@_fleet.protocol_options
@_peers.listening_options
@click.option(
    "--challenge/--no-challenge",
    default=True,
    help="Check a stranger's address before the long reply. Only a private network can do without.",
)
@click.option("--echo", is_flag=True, help="Send each message back to its device.")
def command(echo: bool, **options: Any) -> None:
    """Serve devices on UDP, and print what they send, until Ctrl-C.

    `pqrig nbiot init` makes the folder.
    """
    import pqrig
    from pqrig.nbiot.message import log

    _fleet.show_log()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), pqrig.nbiot.server(**options) as server:
        log.info("%s", _peers.describe_listening(server.address))
        while message := server.receive():
            who = f"{message.sender} at " if message.sender else ""
            _peers.print_line(f"{who}{message.address}: {message.data.decode(errors='replace')}")
            if echo:
                with suppress(pqrig.Error):  # the device has left, or its datagrams are longer
                    server.send(message.data, message.session_id)
