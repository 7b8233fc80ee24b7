"""`truedraw apply`: label a new table from the answers saved about an old one.

The answers are in a *journal*, with the *recipe* of the features that they were given on. The slow
imports are inside the functions, so that `--help` starts quickly.
"""

import sys
from collections import Counter
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from truedraw._errors import ModelError
from truedraw._text import counted, excerpt, listed
from truedraw.data.encoded import Recipe
from truedraw.data.items import Items, load_by_recipe, load_items
from truedraw.data.recipes import checked
from truedraw.model.core import Ints
from truedraw.ui.cli import options, resuming
from truedraw.ui.cli.labelled import LabelledCopy, confidence_option, journal_of, output_option

if TYPE_CHECKING:
    from truedraw.cluster import InteractiveClustering

_MAX_LISTED = 20  # clusters, or rows, in a closing line


@click.command()
@click.argument("table", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@output_option
@confidence_option
@click.option(
    "--journal", type=click.Path(path_type=Path), help="The saved answers [TABLE.answers.jsonl]."
)
@resuming.same_rows_option
@options.item_options
def apply(
    table: Path,
    new: Path,
    output: Path | None,
    confidence: bool,
    journal: Path | None,
    same_rows: bool,
    **flags: Any,
) -> None:
    """Write NEW with a `cluster` column, from the answers saved about TABLE.

    Each row gets the cluster of the most similar row of TABLE, on TABLE's own scales and
    categories. A row that is unlike every row of TABLE gets none. --sheet, --header, --decimal,
    --day-first and --encoding describe NEW. The other flags choose other features than the saved
    ones, for this once.
    """
    from truedraw.data.source import ReadOptions
    from truedraw.ui.terminal import say

    journal = journal or journal_of(table)
    run, clustered = _resume(table, journal, same_rows, flags)
    items = clustered.transform(
        new, **{part.name: flags[part.name] for part in fields(ReadOptions)}
    )
    copy = LabelledCopy(
        items, table=new, output=output, inputs=[table, new, *clustered.images, *items.images]
    )
    copy.check(journal)

    say(f"{items.name}: {counted(len(items.table), 'row')}", bold=True)
    for note in items.notes:
        say(note)
    state = "accepted" if run.done else "best guess at the"
    answers = counted(len(run.answers), "answer")
    say(f"Using the {state} clusters of {clustered.name}, after {answers}.")
    for change in run.changes:
        say(f"{clustered.name}: {change}")
    labels = run.predict(items)  # negative for a row that is unlike every old one
    written = copy.write(labels, run, run.predict_confidence(items) if confidence else None)
    if (labels >= 0).any():
        say(_sizes(labels[labels >= 0], run))
    if (labels < 0).any():
        say(_unlike(items.rows[labels < 0] + 1, clustered), fg="yellow")
    for line in written:
        say(line)


def _resume(
    table: Path, journal: Path, same_rows: bool, flags: dict[str, Any]
) -> tuple["InteractiveClustering", Items]:
    """The run in the journal, and the table's items as that run sees them."""
    from truedraw.cluster.errors import DataMismatchError
    from truedraw.cluster.journal import Journal, is_begun, latest

    if not is_begun(journal):
        raise ModelError(
            f"there are no saved answers in {journal}: run `truedraw cluster` on {table} first, "
            "or name the answers with --journal"
        )
    _, records = Journal.open(journal)
    items = _load(table, recipe=latest(records, "features"), flags=flags)
    try:
        run = resuming.resume(journal, items, same_rows, may_ask=sys.stdin.isatty())
    except DataMismatchError as error:
        raise ModelError(f"{error}. TABLE is the one that was clustered first") from None
    return run, run.items or items


def _load(table: Path, recipe: Recipe | None, flags: dict[str, Any]) -> Items:
    """The old table, read as it was when the answers were given."""
    from truedraw.data.source import ReadOptions

    if recipe is None:
        return load_items(table, **flags)
    read_options = {part.name for part in fields(ReadOptions)}
    chosen = {name: value for name, value in flags.items() if name not in read_options}
    if all(value in (None, ()) for value in chosen.values()):
        with suppress(ModelError):  # a column may have been renamed
            return load_by_recipe(table, recipe)
    with checked(recipe):
        return load_items(table, **recipe["file"], **chosen)


def _unlike(numbers: Ints, clustered: Items) -> str:
    return (
        f"No cluster for {counted(len(numbers), 'row')} unlike every row of {clustered.name}: "
        f"row {listed(numbers.tolist(), _MAX_LISTED)}."
    )


def _sizes(labels: Ints, run: "InteractiveClustering") -> str:
    names = run.names_
    sizes = (
        f"{size:,} in {f'cluster {id}' if names[id] is None else excerpt(str(names[id]), 30)}"
        for id, size in Counter(labels.tolist()).most_common()
    )
    return f"Rows: {listed(sizes, _MAX_LISTED)}."
