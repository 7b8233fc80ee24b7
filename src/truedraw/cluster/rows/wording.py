"""What a person is told about how the table has changed since the answers were given."""

from collections.abc import Callable

from truedraw._text import counted, excerpt, listed
from truedraw.cluster.rows.matching import RowMatch
from truedraw.cluster.rows.pairing import is_in_order, unpaired

_NAME_WIDTH = 40
_MAX_LISTED_COLUMNS = 4


def column_changes(row_match: RowMatch, old: tuple[str, ...], new: tuple[str, ...]) -> list[str]:
    """Sentences on the columns that were renamed, added, removed or rewritten."""
    places = row_match.places
    taken = set(places.values())
    kinds = {
        "Renamed": [
            f"{_short(old[at])} to {_short(new[place])}"
            for at, place in sorted(places.items())
            if old[at] != new[place] and not old[at].isdigit()
        ],
        "New": [_short(name) for at, name in enumerate(new) if at not in taken],
        "Removed": [_short(name) for at, name in enumerate(old) if at not in places],
    }
    sentences = [f"{kind} columns: {listed(names)}." for kind, names in kinds.items() if names]
    if row_match.rewritten:
        names = listed(_short(old[at]) for at in row_match.rewritten)
        sentences.append(f"Most rows have other values in {names}.")
    return sentences


def row_changes(
    row_match: RowMatch, old: tuple[str, ...], old_rows: int, title: Callable[[int], str]
) -> list[str]:
    """Sentences on the rows that were reordered, corrected, added or removed.

    `old` has the old columns' names, and `title` gives what the user calls a current row.
    """

    def corrected(row: int, columns: list[int]) -> str:
        names = listed((_short(old[at]) for at in columns), _MAX_LISTED_COLUMNS)
        return f"{title(row)} ({names})" if 0 < len(columns) <= _MAX_LISTED_COLUMNS else title(row)

    gone, added = unpaired(row_match.source, old_rows)
    sentences = []
    if not is_in_order(row_match.source):
        sentences.append("The rows are in another order, and the answers follow them.")
    if row_match.corrected:
        rows = listed(corrected(*change) for change in row_match.corrected.items())
        sentences.append(f"{counted(len(row_match.corrected), 'row')} changed: {rows}.")
    if len(added):
        sentences.append(
            f"{counted(len(added), 'row')} added: {listed(map(title, added.tolist()))}."
        )
    if len(gone):
        sentences.append(f"{counted(len(gone), 'row')} removed, or no longer usable.")
    return sentences


def _short(name: str) -> str:
    return excerpt(name, _NAME_WIDTH)
