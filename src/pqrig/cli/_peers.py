"""The options and the log that the channel's commands share."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
from click.core import ParameterSource

from pqrig.cli._options import CommaList, Command

MODES = click.Choice(["hybrid", "hybrid-hmac", "standalone"], case_sensitive=False)


def key_options(*, required: bool = True) -> Callable[[Command], Command]:
    """Adds `key`, `trust` (a tuple) and `peer`."""
    key = click.option("--key", required=required, metavar="FILE", help="Your own NAME.key.")
    trust = click.option(
        "--trust",
        required=required,
        multiple=True,
        metavar="FILE",
        help="A peer's .pub, or an authority's .cert. Repeat it to trust several.",
    )
    peer = click.option("--peer", metavar="NAME", help="Of those trusted, accept only this one.")
    return lambda command: key(trust(peer(command)))


def client_options(command: Command) -> Command:
    """Adds the arguments of `client_settings`: `key`, `trust`, `peer`, `kem` and `mode`."""
    kem = click.option("--kem", metavar="NAME", help="By default, the KEM that your key names.")
    mode = click.option(
        "--mode", type=MODES, default="hybrid", show_default=True, help="How data is protected."
    )
    return key_options()(kem(mode(command)))


def server_options(command: Command) -> Command:
    """Adds the arguments of `server_settings`, in which `kem` and `mode` are tuples."""
    kem = click.option(
        "--kem",
        type=CommaList(),
        metavar="NAME,...",
        help="The KEMs to accept. By default, those that your key and the trusted keys name.",
    )
    mode = click.option(
        "--mode",
        type=CommaList(MODES),
        metavar="MODE,...",
        default="hybrid",
        help="The modes to accept: hybrid (the default), hybrid-hmac, standalone.",
    )
    return key_options()(kem(mode(command)))


def listening_options(command: Command) -> Command:
    """Adds `host` and `port`."""
    host = click.option(
        "--host",
        default="127.0.0.1",
        show_default=True,
        metavar="ADDRESS",
        help="Where to listen. 0.0.0.0 (or :: for IPv6) lets other machines in.",
    )
    port = click.option(
        "--port",
        type=click.IntRange(0, 65535),
        default=9000,
        metavar="N",
        help="The port to listen on: 9000 by default, and 0 for any free one.",
    )
    return host(port(command))


def check_meeting(address: str | None, listen: bool) -> None:
    """For a command whose either end may listen."""
    source = click.get_current_context().get_parameter_source
    if listen == (address is not None):
        raise click.UsageError("give HOST:PORT to call a peer, or else --listen to wait for one")
    if address and {source("host"), source("port")} != {ParameterSource.DEFAULT}:
        raise click.UsageError("--host and --port go with --listen")


@contextmanager
def showing_log(name: str = "pqrig.channel") -> Iterator[None]:
    """Prints a log on standard error, each line with its time."""
    log, handler = logging.getLogger(name), logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def timeout_option(command: Command) -> Command:
    """Adds `timeout_s`."""
    return click.option(
        "--timeout",
        "timeout_s",
        type=float,
        default=120,
        metavar="SECONDS",
        help="Give up on a peer that is silent for so long: 120 by default.",
    )(command)


def describe_listening(address: str) -> str:
    """Such as "Listening on 127.0.0.1:9000", with a hint if other machines cannot reach that."""
    is_local = address.startswith(("127.", "[::1]"))
    hint = " (this machine only; --host 0.0.0.0 lets others in)" if is_local else ""
    return f"Listening on {address}{hint}"


def print_line(text: str) -> None:
    """One line that may hold a peer's text, or characters that this terminal cannot encode."""
    from pqrig.channel.text import harmless
    from pqrig.cli._output import _print

    _print(harmless(text) + "\n")
