"""`truedraw lottery`: write the lottery over a model's solutions with the best least chance."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

import truedraw
from truedraw.ui.cli import options
from truedraw.ui.cli.output import atomic_output, csv_table


@click.command()
@options.model
@options.output
@click.option(
    "--chances", type=click.Path(path_type=Path), help="Also write each candidate's chance here."
)
@click.option("--seed", type=click.IntRange(min=0), help="For the search, and not for the draw.")
@options.over
@options.anytime_limit
@options.progress
def lottery(model: Path, output: Path | None, chances: Path | None, **keywords: Any) -> None:
    """Write the fairest lottery over the solutions of MODEL as a numbered list in CSV.

    Publish it, and then draw with a public number: the winning ticket is the SHA-256 digest of its
    digits, as a hexadecimal number, modulo 10^12.
    """
    if chances and chances.resolve() == (output or Path("-")).resolve():
        raise click.UsageError("--chances needs another file than the list")
    problem, keywords = options.load(model, keywords)
    with atomic_output(output, problem.paths) as stream, ExitStack() as stack:
        chances_stream = (
            stack.enter_context(atomic_output(chances, problem.paths)) if chances else None
        )
        result = truedraw.lottery(problem, **keywords)
        stream.write(result.as_csv().encode())
        if chances_stream:
            chances_stream.write(csv_table(result.chances.rename_axis("variable").reset_index()))
    click.echo(
        f"Chances are from {result.chances.min():.3%} to {result.chances.max():.3%}. No lottery "
        f"has a least chance above {result.bound:.3%}.",
        err=True,
    )
