"""`pqrig nbiot`. Each module here named `_nbiot_NAME` defines the `command` NAME."""

import importlib
import pkgutil

import click

from pqrig import cli

_PREFIX = "_nbiot_"


@click.group("nbiot")
def command() -> None:
    """Run the HySecure handshake between NB-IoT devices and a server, over UDP or simulated."""


for _found in pkgutil.iter_modules(cli.__path__):
    if _found.name.startswith(_PREFIX):
        command.add_command(importlib.import_module(f"{cli.__name__}.{_found.name}").command)
