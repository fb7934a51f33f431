"""`pqrig nbiot devices`."""

import click

from pqrig.cli._options import format_option


@click.command("devices")
@click.argument("folder", metavar="SERVER_FOLDER")
@format_option
def command(folder: str, output_format: str) -> None:
    """List the devices that a server knows."""
    import pandas as pd

    from pqrig import nbiot
    from pqrig.cli._output import print_table

    rows = [
        (d.name, d.handle.hex(":", 4), d.counter, "revoked" if d.is_revoked else "enrolled")
        for d in nbiot.devices(folder)
    ]
    columns = ["name", "handle", "counter", "status"]
    print_table(pd.DataFrame(rows, columns=columns, dtype=object), output_format)
