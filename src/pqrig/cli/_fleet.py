"""The options and the log that NB-IoT's server, device and provisioning share."""

import logging

import click

from pqrig.cli._options import Command


def protocol_options(command: Command) -> Command:
    """Adds `suite`, `authentication`, `datagram_bytes` and `fresh_shares`."""
    suite = click.option(
        "--suite",
        type=click.Choice(["ecc", "pqc", "hybrid"], case_sensitive=False),
        default="hybrid",
        show_default=True,
        help="X25519 and Ed25519, ML-KEM-512 and ML-DSA-44, or all four. Alike at both ends.",
    )
    authentication = click.option(
        "--authentication",
        type=click.Choice(["none", "psk", "certificate"], case_sensitive=False),
        default="psk",
        show_default=True,
        help="What a device proves itself with. Alike at both ends.",
    )
    size = click.option(
        "--datagram-bytes",
        type=int,
        default=512,
        show_default=True,
        metavar="N",
        help="The longest UDP payload to send, from 128 to 1472.",
    )
    shares = click.option(
        "--fresh-shares/--no-fresh-shares",
        default=True,
        help="Without them at both ends, a resumption is smaller and has no forward secrecy.",
    )
    return suite(authentication(size(shares(command))))


def authority_option(command: Command) -> Command:
    return click.option(
        "--authority", metavar="DIR", help="Where SERVER_FOLDER/authority has been moved to."
    )(command)


def days_option(command: Command) -> Command:
    return click.option(
        "--days", type=float, default=3650, show_default=True, help="How long certificates last."
    )(command)


def show_log() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%F %T", level=logging.INFO)
