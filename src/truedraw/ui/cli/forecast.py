"""`truedraw forecast`: estimate a model's number of solutions, and the cost of exact samples."""

from pathlib import Path
from typing import Any

import click

import truedraw
from truedraw._text import printable
from truedraw.api import progress
from truedraw.ui.cli import options


@click.command()
@options.model
@click.option("-n", default=1000, type=click.IntRange(min=1), help="How many samples [1000].")
@click.option("--seed", default=0, type=click.IntRange(min=0), help="For the estimates [0].")
@options.beta
@options.weights
@options.within
@options.over
@options.time_limit
@options.memory_limit
def forecast(model: Path, **keywords: Any) -> None:
    """Estimate how many solutions MODEL has, and how long exact samples would take."""
    with progress.lines(lambda: "still estimating"):
        problem, keywords = options.load(model, keywords)
        result = truedraw.forecast(problem, **keywords)
    for line in str(result).splitlines():
        click.echo(printable(line))
