"""Flags that several commands share. Each has the name of its keyword in Python."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from truedraw.model.files import ModelFile

_WEIGHT = re.compile(r"\s*(-?\d{1,19})(?:\.\.(-?\d{1,19}))?\s*:(.+)")


def _parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d{1,20}(?:\.\d+)?(?:e\d\d?)?) ?(?:([kmgt])(i?))?b?", text.lower())
    if not match:
        raise ValueError(f"{text!r} is not a size such as 500MB or 4GB.")
    power = " kmgt".index(match[2] or " ")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** power)


def _parse_gap(text: str) -> float | str:
    return text if "%" in text else float(text)


def _parse_weights(text: str) -> tuple[str, dict[range, float]]:
    """The variables' names, and a weight for each range of values, from "size=0:1,6:5"."""
    names, _, listed = text.rpartition("=")
    weights = [_WEIGHT.fullmatch(entry) for entry in listed.split(",")]
    if not names or not all(weights):
        raise ValueError(f"{text!r} is not like size=0:1,6:5 or length=1..4:10.")
    entries = (match.groups() for match in weights if match)
    by_values = {
        range(int(first), int(last or first) + 1): float(weight) for first, last, weight in entries
    }
    if len(by_values) < len(weights):
        raise ValueError(f"{text!r} gives a value two weights.")
    return names, by_values


output = click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="Write here, not to standard output."
)
progress = click.option(
    "--progress/--no-progress",
    default=None,
    callback=lambda context, parameter, value: "lines" if value is None else value,
    help="By default, shown once a run is slow.",
)
weights = click.option(
    "--weights",
    multiple=True,
    type=_parse_weights,
    metavar="NAMES=VALUE:WEIGHT,...",
    help="Weigh values, as in size=0:1,6:5 or length=1..4:10; any other has 1. Repeat the flag.",
)
anytime_limit = click.option(
    "--time-limit", type=float, metavar="SECONDS", help="Write the best found after this long."
)
beta = click.option(
    "--beta", default=0.0, help="Favour good objective values by exp(beta × gain); 0 is uniform."
)
within = click.option(
    "--within",
    type=_parse_gap,
    metavar="GAP",
    help="Only points this near the optimum: 3.5, or 2%.",
)
over = click.option(
    "--over",
    multiple=True,
    metavar="NAMES",
    help="Use these variables' distinct assignments. Separate names by commas or repeat the flag; "
    "* in a name matches any text.",
)
time_limit = click.option(
    "--time-limit", type=float, metavar="SECONDS", help="Stop with an error after this long."
)
memory_limit = click.option(
    "--memory-limit", type=_parse_size, metavar="SIZE", help="Bytes, or a size such as 4GB."
)
decimal = click.option(
    "--decimal", type=click.Choice(".,"), help="The decimal mark, where a file leaves it open."
)
day_first = click.option(
    "--day-first/--month-first", default=None, help="The order in a date such as 03/04/2026."
)
encoding = click.option("--encoding", metavar="NAME", help="Of a text file [UTF-8].")


def model(command: Callable[..., Any]) -> Any:
    """A model file, and the keywords of `read`."""
    file = click.Path(path_type=Path)
    evidence = click.option("--evidence", type=file, help="A UAI file's observed values.")
    return click.argument("model", type=file)(encoding(evidence(command)))


def load(path: Path, keywords: dict[str, Any]) -> tuple[ModelFile, dict[str, Any]]:
    """The model's file, not yet read, and the other flags that were given, as keywords."""
    given = {name: value for name, value in keywords.items() if value is not None}
    problem = ModelFile(path, given.pop("encoding", None), given.pop("evidence", None))
    if patterns := given.pop("over"):
        given["over"] = list(patterns)
    if weighed := given.pop("weights", ()):
        given["weights"] = list(weighed)
    return problem, given


def item_options(command: Callable[..., Any]) -> Any:
    """The keywords of `load_items`."""
    several = "Separate names by commas or repeat the flag."
    for option in reversed(
        [
            click.option(
                "--columns",
                multiple=True,
                metavar="NAMES",
                help=f"The columns to use [all but ids, labels and free text]. {several}",
            ),
            click.option("--ignore", multiple=True, metavar="NAMES", help="Columns to only show."),
            click.option("--scale/--no-scale", default=None, help="Standardise the columns [yes]."),
            click.option("--text", metavar="COLUMN", help="Embed this column's texts instead."),
            click.option(
                "--model",
                metavar="NAME",
                help="The model that embeds texts or images: a Hugging Face name, a folder, or "
                "'pixels'.",
            ),
            click.option("--sheet", metavar="NAME", help="The sheet of a workbook [the fullest]."),
            click.option(
                "--header",
                type=click.IntRange(min=0),
                metavar="LINE",
                help="The line that names the columns, or 0 for none [looked for].",
            ),
            decimal,
            day_first,
            encoding,
        ]
    ):
        command = option(command)
    return command
