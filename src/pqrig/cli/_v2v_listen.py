"""`pqrig v2v listen`."""

import itertools
import signal
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from pqrig.cli import _peers

if TYPE_CHECKING:
    from pqrig.v2v import Message


@click.command("listen")
@click.option(
    "--trust",
    required=True,
    multiple=True,
    metavar="FILE",
    help="An authority's .cert (post-quantum) or .oer (ECDSA). With both kinds, a message needs"
    " both signatures.",
)
@_peers.listening_options
@click.option("--count", type=click.IntRange(min=1), metavar="N", help="Stop after so many.")
@click.option(
    "--timeout",
    "timeout_s",
    type=float,
    metavar="SECONDS",
    help="Fail if no message is verified for so long. By default, wait for ever.",
)
def command(count: int | None, timeout_s: float | None, **options: Any) -> None:
    """Print each safety message that arrives over UDP and verifies, until Ctrl-C."""
    from pqrig import v2v
    from pqrig.v2v.listener import log

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        _peers.showing_log(log.name),
        suppress(KeyboardInterrupt),
        v2v.listen(**options) as listener,
    ):
        log.info("%s", _peers.describe_listening(listener.address))
        for _ in itertools.islice(itertools.count(), count):
            if (message := listener.receive(timeout_s)) is None:
                raise click.ClickException(f"no message was verified in {timeout_s:g} s")
            _peers.print_line(_describe(message))


def _describe(message: "Message") -> str:
    figures = (
        ("latitude {:.7f}", message.latitude),
        ("longitude {:.7f}", message.longitude),
        ("speed {:.2f} m/s", message.speed_m_s),
        ("heading {:.1f}", message.heading),
    )
    motion = ", ".join(form.format(value) for form, value in figures if value is not None)
    name = f" ({message.name})" if message.name else ""
    return (
        f"{message.time.isoformat(timespec='milliseconds')} {message.signer}{name}"
        f" {message.signature}: {motion or f'{len(message.payload)} bytes, no position'}"
    )
