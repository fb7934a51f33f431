"""`pqrig trace plot`."""

from pathlib import Path

import click

from pqrig.cli._options import CommaList
from pqrig.cli._output import save_plot
from pqrig.cli._reading import read, reading_options, seconds


@click.command("plot")
@click.argument("file")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The .png, .svg or .pdf to write. By default FILE-plot.png, in this directory.",
)
@click.option("--channel", type=CommaList(), metavar="NAME,...", help="By default, all.")
@click.option("--start", metavar="TIME", help="Draw from this time, such as 10ms.")
@click.option("--end", metavar="TIME", help="Draw up to this time.")
@reading_options
def command(
    file: str,
    out: Path | None,
    channel: tuple[str, ...] | None,
    start: str | None,
    end: str | None,
    interval_s: str | None,
    unit: str | None,
) -> None:
    """Draw a trace's channels, with every spike kept."""
    from pqrig.results import style
    from pqrig.traces.wiring import find_channel

    out = out or Path(f"{Path(file).stem}-plot.png")  # FILE.png is often the scope's screenshot
    style.check_path(out)
    start_s, end_s = seconds(start, "the start"), seconds(end, "the end")
    trace = read(file, interval_s, unit)
    channels = [find_channel(trace, name).name for name in channel or ()]
    save_plot(lambda path: trace.plot(path, channels=channels, start_s=start_s, end_s=end_s), out)
