"""Put a clustering run's answers into a person's words.

A recorded answer's `rows` has an array of rows for each cluster or row that it was about.
"""

from collections.abc import Sequence

from truedraw._text import counted, listed
from truedraw.cluster import (
    Accept,
    Different,
    InteractiveClustering,
    Label,
    Merge,
    Move,
    Name,
    Same,
    Split,
)
from truedraw.cluster.answers import Answer
from truedraw.data.items import Items


def meanings(tolerance: float) -> dict[str, str]:
    """What a person vouches for with a split or a merge, which a `tolerance` of strays weakens."""
    if tolerance:
        return {
            "split": "it mixes kinds, beyond a few strays",
            "merge": "most rows of each are of the same kind",
        }
    return {
        "split": "it mixes kinds, if only by one row",
        "merge": "every row of each is of the same kind",
    }


def names_of(run: InteractiveClustering) -> dict[int, str]:
    """The clusters that have a name, which a program may have given as a number."""
    return {id: str(name) for id, name in run.names_.items() if name is not None}


def describe(answer: Answer, items: Items) -> str:
    """An answer as a phrase. It speaks of rows, since the clusters that it named may be gone."""
    match answer:
        case Accept():
            return f"accepting {counted(len(answer.rows), 'cluster')}"
        case Split():
            return f"a split of {counted(len(answer.rows[0]), 'row')}"
        case Merge():
            return f"a merge of {len(answer.rows[0]):,} and {len(answer.rows[1]):,} rows"
        case Name():
            return f'the name "{answer.name}" for {counted(len(answer.rows[0]), "row")}'
        case Label():
            return f'row {items.number(answer.row)} is "{answer.name}"'
        case Move():
            return f"a move of row {items.number(answer.row)}"
    rows = f"rows {items.number(answer.i)} and {items.number(answer.j)}"
    if isinstance(answer, Same):
        return f"{rows} belong together"
    return f"{rows} belong apart" if isinstance(answer, Different) else f"{rows} are left open"


def describe_all(answers: Sequence[Answer], items: Items) -> str:
    """The answers of one command."""
    labels = [answer for answer in answers if isinstance(answer, Label)]
    if len(labels) == len(answers) > 1 and len({label.name for label in labels}) == 1:
        return f'rows {listed(items.number(label.row) for label in labels)} are "{labels[0].name}"'
    return listed((describe(answer, items) for answer in answers), 3)


def examples(answer: Answer, per_set: int) -> list[list[int]]:
    """A few rows from each set of rows that the answer was about, evenly spaced."""
    return [rows[:: max(1, len(rows) // per_set)][:per_set].tolist() for rows in answer.rows]


def sentence(error: object) -> str:
    """An error's message with a capital and a full stop."""
    text = str(error).rstrip(".")
    return f"{text[:1].upper()}{text[1:]}."
