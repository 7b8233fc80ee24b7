"""What a person is told about how the table has changed since the answers were given."""

from collections.abc import Callable

from truedraw._text import counted, excerpt, listed
from truedraw.cluster.rows.matching import RowMatch
from truedraw.cluster.rows.pairing import is_in_order, unpaired

_NAME_WIDTH = 40
_FEW_COLUMNS = 4


def column_changes(found: RowMatch, old: tuple[str, ...], new: tuple[str, ...]) -> list[str]:
    places = found.places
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
    said = [f"{kind} columns: {listed(names)}." for kind, names in kinds.items() if names]
    if found.rewritten:
        names = listed(_short(old[at]) for at in found.rewritten)
        said.append(f"Most rows have other values in {names}.")
    return said


def row_changes(
    found: RowMatch, old: tuple[str, ...], old_rows: int, title: Callable[[int], str]
) -> list[str]:
    """`title` gives what the person calls a row of today's table."""

    def corrected(row: int, columns: list[int]) -> str:
        names = listed((_short(old[at]) for at in columns), _FEW_COLUMNS)
        return f"{title(row)} ({names})" if 0 < len(columns) <= _FEW_COLUMNS else title(row)

    gone, added = unpaired(found.source, old_rows)
    said = []
    if not is_in_order(found.source):
        said.append("The rows are in another order, and the answers follow them.")
    if found.corrected:
        rows = listed(corrected(*change) for change in found.corrected.items())
        said.append(f"{counted(len(found.corrected), 'row')} changed: {rows}.")
    if len(added):
        said.append(f"{counted(len(added), 'row')} added: {listed(map(title, added.tolist()))}.")
    if len(gone):
        said.append(f"{counted(len(gone), 'row')} removed, or no longer usable.")
    return said


def _short(name: str) -> str:
    return excerpt(name, _NAME_WIDTH)
