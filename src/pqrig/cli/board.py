"""`pqrig board`."""

import shlex
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path

import click

from pqrig.cli._options import format_option
from pqrig.cli._output import print_table

_BAUD = click.IntRange(min=1, max=2**31 - 1)
_TARGETS = """\b
Targets:
  esp32, esp32s3, esp32c3, esp32c6   in flash, at full speed; built by ESP-IDF
  ram:esp32, ram:esp32c3             in RAM until the next reset; no ESP-IDF
  genesys2                           the FPGA system; its bitstream needs Vivado
  emu:esp32c3, emu:xtensa, rtl       for the emulators, which build them unasked
"""


@click.group("board")
def command() -> None:
    """List, inspect, build for and flash boards."""


@command.command("list")
@format_option
def list_boards(output_format: str) -> None:
    """List the emulated boards and the USB serial ports."""
    from pqrig.boards import inventory

    print_table([asdict(candidate) for candidate in inventory.candidates()], output_format)


@command.command()
@click.argument("board")
@click.option("--schemes", is_flag=True, help="List its schemes and their work areas instead.")
@click.option("--baud", type=_BAUD, default=115200, metavar="N", help="Default: 115200.")
@format_option
def info(board: str, schemes: bool, baud: int, output_format: str) -> None:
    """Show what a board says of its chip, clock, build and limits."""
    from pqrig.boards.connect import open_board

    with _waiting("Connecting"), open_board(board, baud=baud) as opened:
        described = opened.info
    fields = asdict(described)
    entries = fields.pop("implementations")
    fields |= {"origin": described.origin, "metrics": " ".join(described.metrics)}
    if schemes:
        for entry in entries:
            entry["operations"] = " ".join(entry["operations"])
            entry["fits"] = entry["work_bytes"] <= described.work_bytes
        rows = list(entries)
    elif output_format == "table":
        rows = [{"field": k, "value": "unknown" if v is None else v} for k, v in fields.items()]
    else:
        rows = [fields]
    print_table(rows, output_format)


@command.command(epilog=_TARGETS)
@click.argument("target")
@click.option(
    "--export",
    "project",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write the ESP-IDF or Vivado project there instead, to configure and build yourself.",
)
@click.option(
    "--toolchain",
    metavar="gcc|zig",
    help="For the bare ESP32-C3 image. PQRIG_RISCV_TOOLCHAIN chooses for every command.",
)
def build(target: str, project: Path | None, toolchain: str | None) -> None:
    """Build a target's firmware or bitstream, and print the folder that holds it."""
    from pqrig.boards import targets

    if project is None:
        with _waiting("Building"):
            folder = targets.build(target, toolchain=toolchain)
        click.echo(folder)
    elif toolchain:
        raise click.ClickException("--toolchain does not apply to an exported project")
    else:
        following = targets.export(target, project)
        click.echo(project)
        click.echo(f"Next: {shlex.join(following)}", err=True)


@command.command(epilog=_TARGETS)
@click.argument("target")
@click.option("--port", required=True, metavar="P", help="Such as /dev/ttyUSB0.")
@click.option(
    "--baud",
    type=_BAUD,
    metavar="N",
    help="The upload's speed: 460800 to flash; 115200 to RAM, whose image then keeps it."
    " genesys2 takes only its bitstream's, which is 115200.",
)
def flash(target: str, port: str, baud: int | None) -> None:
    """Build a target's firmware, load it, and check that it answers.

    An ESP-IDF target replaces the program in the chip's flash. A ram: target leaves it alone.
    genesys2 must already hold the bitstream, and keeps the firmware until its next reset.
    """
    from pqrig.boards import flashing, targets

    with _waiting("Building and loading"):
        described = flashing.flash(target, port, baud=baud)
    keeps_baud = baud and targets.canonical(target) in targets.RAM_PORTS
    speed = f" --baud {baud}" if keeps_baud else ""
    click.echo(f"{port} answers: {described.chip}")
    click.echo(f"Next: pqrig bench ML-KEM-512 --board {shlex.quote(port)}{speed}", err=True)


@command.command()
@click.argument("blocks", nargs=-1, metavar="[BLOCK]...")
@click.option("--timing", is_flag=True, help="Also place and route each on a Lattice ECP5.")
@format_option
def synth(blocks: tuple[str, ...], timing: bool, output_format: str) -> None:
    """Estimate the FPGA system's area on a Xilinx 7-series, with Yosys.

    A BLOCK is any module of native/rtl. By default they are cpu, dma, ecc, keccak, mlkem, mldsa
    and the whole system; with --timing, the four accelerators. Each takes minutes, and is cached.
    """
    from pqrig.boards.fpga import design, synthesis

    names = [name.strip().lower() for name in blocks]
    for name in names:
        synthesis.check_name(name, design.load())
    rows = []
    for block in names or (synthesis.ACCELERATORS if timing else synthesis.BLOCKS):
        with _waiting(f"Synthesising {block}"):
            row = {"block": block, **asdict(synthesis.area(block))}
            if timing:
                row["ecp5_mhz"] = round(synthesis.max_clock_hz(block) / 1e6, 1)
                click.echo(f"Critical path: {synthesis.placed(block) / 'nextpnr.log'}", err=True)
        rows.append(row | {"origin": "modelled"})
    print_table(rows, output_format)
    if latched := [str(row["block"]) for row in rows if row["latches"]]:
        raise click.ClickException(f"Yosys found latches in {', '.join(latched)}")


def _waiting(activity: str) -> AbstractContextManager[object]:
    """A spinner, on a terminal only: a build can take minutes."""
    from rich.console import Console

    return Console(stderr=True).status(activity)
