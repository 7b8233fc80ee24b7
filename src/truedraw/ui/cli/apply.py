"""`truedraw apply`."""

from collections import Counter
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from truedraw._errors import ModelError
from truedraw._text import counted, excerpt, listed
from truedraw.data.items import Items, load_as_begun, load_items
from truedraw.model.core import Ints
from truedraw.ui.cli import options
from truedraw.ui.cli.labelled import LabelledCopy, journal_of, output_option

if TYPE_CHECKING:
    from truedraw.cluster import InteractiveClustering

_LISTED = 20  # clusters in the closing line


@click.command()
@click.argument("table", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@output_option
@click.option(
    "--journal", type=click.Path(path_type=Path), help="The saved answers [TABLE.answers.jsonl]."
)
@options.item_options
def apply(table: Path, new: Path, output: Path | None, journal: Path | None, **flags: Any) -> None:
    """Write NEW with a `cluster` column, from the answers saved about TABLE.

    Each row gets the cluster of the most similar row of TABLE, on TABLE's own scales and
    categories. --sheet, --header, --decimal, --day-first and --encoding describe NEW. The other
    flags are for old answers that do not record their columns: repeat what you gave `cluster`.
    """
    from truedraw.data.source import Spelling
    from truedraw.ui.terminal import say

    journal = journal or journal_of(table)
    run, known = _resume(table, journal, flags)
    items = known.transform(new, **{part.name: flags[part.name] for part in fields(Spelling)})
    copy = LabelledCopy(items, new, output, [table, new, *known.images, *items.images])
    copy.check(journal)

    say(f"{items.name}: {counted(len(items.table), 'row')}", bold=True)
    for note in items.notes:
        say(note)
    state = "accepted" if run.done else "best guess at the"
    say(f"Using the {state} clusters of {known.name}, after {counted(len(run.answers), 'answer')}.")
    labels = run.predict(items)
    for line in (_sizes(labels, run), *copy.write(labels, run)):
        say(line)


def _resume(
    table: Path, journal: Path, flags: dict[str, Any]
) -> tuple["InteractiveClustering", Items]:
    """The run in the journal, and the table's items as that run sees them."""
    from truedraw.cluster import InteractiveClustering
    from truedraw.cluster.errors import OtherDataError
    from truedraw.cluster.journal import read_header

    if not journal.exists():
        raise ModelError(
            f"there are no saved answers in {journal}: run `truedraw cluster` on {table} first, "
            "or name the answers with --journal"
        )
    recipe = read_header(journal).get("features")
    items = load_items(table, **flags) if recipe is None else load_as_begun(table, recipe)
    try:
        run = InteractiveClustering.resume(journal, items)
    except OtherDataError:
        repeat = ", and repeat the flags that they were begun with" if recipe is None else ""
        raise ModelError(
            f"the answers in {journal} are about other rows, columns or values than {table} "
            f"holds: give the table that was clustered first, then the new one{repeat}"
        ) from None
    return run, run.items or items


def _sizes(labels: Ints, run: "InteractiveClustering") -> str:
    names = run.names_
    sizes = (
        f"{size:,} in {f'cluster {id}' if names[id] is None else excerpt(str(names[id]), 30)}"
        for id, size in Counter(labels.tolist()).most_common()
    )
    return f"Rows: {listed(sizes, _LISTED)}."
