"""Resume a clustering run from its *journal*, the file of saved answers, on the command line.

The table may have been edited since, and answers that no longer apply are *set aside*. Clustering
is imported inside the functions, so that the other commands start quickly.
"""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from truedraw._errors import ModelError

if TYPE_CHECKING:
    from truedraw.cluster import InteractiveClustering

same_rows_option = click.option(
    "--same-rows",
    is_flag=True,
    help="Confirm that rows which the saved answers cannot recognise are the old ones, in their "
    "old order.",
)


def resume(journal: Path, data: Any, same_rows: bool, may_ask: bool) -> "InteractiveClustering":
    """Resume the journal's run. If its rows cannot be matched, `may_ask` allows a prompt."""
    from truedraw.cluster import InteractiveClustering
    from truedraw.cluster.errors import SetAsideWarning, UnconfirmedRowsError
    from truedraw.ui.review.wording import sentence
    from truedraw.ui.terminal import say
    from truedraw.ui.terminal.prompt import agrees

    # `report_and_save_changes` tells the person of answers that are set aside.
    with warnings.catch_warnings(action="ignore", category=SetAsideWarning):
        try:
            return InteractiveClustering.resume(journal, data, same_rows=same_rows)
        except UnconfirmedRowsError as error:
            if not may_ask:
                raise
            say(sentence(error.reason))
            if not agrees("Are these the same rows, in the same order?"):
                raise
        return InteractiveClustering.resume(journal, data, same_rows=True)


def report_and_save_changes(run: "InteractiveClustering") -> None:
    """Say what has changed in the data, and save that now, in case no answer follows."""
    from truedraw.cluster.run import save_changes
    from truedraw.ui.terminal import say

    for change in run.changes:
        say(change)
    with suppress(ModelError):  # a journal that cannot be written can still be looked at
        save_changes(run)
