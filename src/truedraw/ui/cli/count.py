"""`truedraw count`: print the exact number of a model's solutions, however many digits it has."""

import decimal
from pathlib import Path
from typing import Any

import click

import truedraw
from truedraw.api import progress
from truedraw.ui.cli import options

_MAX_DIRECT_BITS = 4096


@click.command()
@options.model
@options.within
@options.over
@options.time_limit
@options.memory_limit
def count(model: Path, **keywords: Any) -> None:
    """Print the exact number of feasible points of MODEL."""
    with progress.lines(lambda: "still counting; `truedraw forecast` gives an estimate in seconds"):
        problem, keywords = options.load(model, keywords)
        total = truedraw.count(problem, **keywords)
    with decimal.localcontext(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX):
        click.echo(_as_decimal(total))


def _as_decimal(number: int) -> decimal.Decimal:
    """The number as a Decimal, converted by halves.

    str() refuses over 4,300 digits, and Decimal() takes quadratic time.
    """
    half = number.bit_length() // 2
    if half <= _MAX_DIRECT_BITS:
        return decimal.Decimal(number)
    high = number >> half
    return _as_decimal(high) * decimal.Decimal(2) ** half + _as_decimal(number - (high << half))
