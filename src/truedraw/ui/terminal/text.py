"""Text measured, cut and written for the terminal, on standard error."""

import contextlib
import os
import shutil
import sys
import textwrap
import unicodedata
from typing import Any

import click

from truedraw._text import excerpt, printable

_MIN_WIDTH = 40
_WITHOUT_TERMINAL = (100, 1000)  # columns and lines: a pipe needs no pages


def say(text: str = "", indent: int = 2, **style: Any) -> None:
    """A message, wrapped to the terminal. Its later lines are indented."""
    lines = "\n".join(wrapped(text, indent))
    echo(click.style(lines, **style) if style else lines)


def wrapped(text: str, indent: int = 2) -> list[str]:
    later = " " * indent
    lines = textwrap.wrap(
        printable(text), terminal_width(), subsequent_indent=later, break_on_hyphens=False
    )
    return lines or [""]


def echo(line: str) -> None:
    """Print a line as it is. Its text must have been made printable, as by `fit` or `excerpt`."""
    click.echo(line, err=True, color=in_colour())


def in_colour() -> bool:
    return sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"


def terminal_width() -> int:
    return max(_MIN_WIDTH, _size().columns - 1)


def terminal_height() -> int:
    return _size().lines


def display_width(text: str) -> int:
    """The text's width in columns of the terminal."""
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(bool(unicodedata.combining(c)) for c in text)


def fit(text: str, room: int) -> str:
    """The text, cut or padded to exactly `room` columns of the terminal."""
    limit = room
    while display_width(cut := excerpt(text, limit)) > room:
        limit -= 1
    return cut + " " * (room - display_width(cut))


def as_many_as_fit(phrases: list[str], room: int) -> str:
    """The first phrases that fit in `room` columns, joined by semicolons. One may be cut."""
    while len(phrases) > 1 and display_width("; ".join(phrases)) > room:
        phrases = phrases[:-1]
    return fit("; ".join(phrases), room).rstrip()


def _size() -> os.terminal_size:
    """The size of standard error's terminal, since standard output may be redirected."""
    with contextlib.suppress(OSError, ValueError):
        if all(size := os.get_terminal_size(sys.stderr.fileno())):
            return size
    return shutil.get_terminal_size(_WITHOUT_TERMINAL)
