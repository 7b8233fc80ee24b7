"""Formatting of names, counts and users' text for messages, terminals and spreadsheets."""

import re
from collections.abc import Iterable
from typing import Any

_DIGITS = re.compile(r"([0-9]{1,18})")


def printable(text: str) -> str:
    """One line, with control characters spelt out so that a terminal does not act on them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def spreadsheet_safe(text: str) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def excerpt(text: str, width: int) -> str:
    """The start of a text on one printable line."""
    line = printable(" ".join(text[: 4 * width].split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def natural_key(name: str) -> tuple[list[Any], str]:
    """A sort key that compares runs of digits as numbers, so that x2 comes before x10."""
    parts: list[Any] = _DIGITS.split(name)
    parts[1::2] = map(int, parts[1::2])
    return parts, name


def counted(count: int, noun: str) -> str:
    """The count with its noun, such as "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(things: Iterable[object], most: int = 8) -> str:
    """The first `most` things, joined by commas, and how many more there are."""
    names = [str(thing) for thing in things]
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def figure(value: float) -> str:
    """A number to three significant digits, or as a whole number from 100 up to 10¹²."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def percent(share: float) -> str:
    """A share as a percentage. It is never rounded to 0% or 100%, as one stray row can matter."""
    if 0 < share < 0.095 or 0.995 <= share < 1:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"
