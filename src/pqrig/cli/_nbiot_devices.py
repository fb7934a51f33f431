"""`pqrig nbiot devices`."""

import click

from pqrig.cli._options import format_option


@click.command("devices")
@click.argument("folder", metavar="SERVER_FOLDER")
@format_option
def command(folder: str, output_format: str) -> None:
    """List the devices that a server knows."""
    from pqrig import nbiot
    from pqrig.cli._output import print_table

    rows = [
        {
            "name": each.name,
            "handle": each.handle.hex(":", 4),
            "counter": each.counter,
            "status": "revoked" if each.is_revoked else "enrolled",
        }
        for each in nbiot.devices(folder)
    ]
    if not rows:
        click.echo("No device is enrolled.", err=True)
    print_table(rows, output_format)
