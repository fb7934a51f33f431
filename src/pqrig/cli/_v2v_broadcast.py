"""`pqrig v2v broadcast`."""

import itertools
import signal
import time
from contextlib import suppress
from typing import Any

import click

_MOTION = ("latitude", "longitude", "speed_m_s", "heading")


@click.command("broadcast")
@click.argument("addresses", nargs=-1, required=True, metavar="HOST:PORT...")
@click.option(
    "--key",
    required=True,
    multiple=True,
    metavar="FILE",
    help="NAME.key, beside its NAME.cert (role vehicle) or, for ECDSA-P256, its NAME.oer."
    " Repeat it for more pseudonyms.",
)
@click.option("--hybrid", is_flag=True, help="Sign with a post-quantum key and an ECDSA-P256 key.")
@click.option(
    "--split", default="coded", metavar="HOW", help="naive, structured or coded (default)."
)
@click.option("--parity", default=1, show_default=True, help="A coded message's spare frames.")
@click.option(
    "--frame-limit",
    default="wave",
    metavar="LIMIT",
    help="wave (2000 bytes, the default), c-v2x (12000), c-v2x-basic (400), or a number.",
)
@click.option(
    "--change-every",
    "change_every_s",
    default=300.0,
    metavar="S",
    help="How long each pseudonym lasts. By default 300.",
)
@click.option("--latitude", type=float, metavar="DEGREES", help="By default, unavailable.")
@click.option("--longitude", type=float, metavar="DEGREES", help="Likewise.")
@click.option("--speed", "speed_m_s", type=float, metavar="M/S", help="Likewise.")
@click.option("--heading", type=float, metavar="DEGREES", help="Clockwise from north.")
@click.option(
    "--rate", "rate_hz", default=10.0, metavar="HZ", help="Messages a second. By default 10."
)
@click.option("--count", type=click.IntRange(min=1), metavar="N", help="Stop after so many.")
def command(addresses: tuple[str, ...], rate_hz: float, count: int | None, **options: Any) -> None:
    """Be a vehicle: send signed safety messages over UDP, until Ctrl-C.

    An address may be a broadcast address. Every message gives the same position.
    """
    from pqrig import v2v

    if not 0.01 <= rate_hz <= 1000:
        raise click.BadParameter(f"it is from 0.01 to 1000, not {rate_hz:g}", param_hint="--rate")
    motion = {name: options.pop(name) for name in _MOTION}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    messages = frames = total_bytes = 0
    with suppress(KeyboardInterrupt), v2v.broadcast(addresses, **options) as vehicle:
        signer, due_s = "", time.monotonic()
        for _ in itertools.islice(itertools.count(), count):
            time.sleep(max(0, due_s - time.monotonic()))
            sent = vehicle.send(**motion)
            due_s = max(due_s + 1 / rate_hz, time.monotonic())
            messages, frames = messages + 1, frames + len(sent)
            total_bytes += sum(map(len, sent))
            if signer != vehicle.signer:
                signer = vehicle.signer
                click.echo(f"Sending as {signer}", err=True)
    click.echo(f"Messages: {messages}. With certificates, frames: {frames}; bytes: {total_bytes}.")
