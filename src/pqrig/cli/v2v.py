"""`pqrig v2v`. Each module here named `_v2v_NAME` defines the `command` NAME."""

import importlib
import pkgutil

import click

from pqrig import cli

_PREFIX = "_v2v_"


@click.group("v2v")
def command() -> None:
    """Send, receive, decode and simulate signed safety messages between vehicles."""


for _found in pkgutil.iter_modules(cli.__path__):
    if _found.name.startswith(_PREFIX):
        command.add_command(importlib.import_module(f"{cli.__name__}.{_found.name}").command)
