"""Match the columns of a real and a generated table by name, and pool the values of each pair.

The real table decides what kind each column is. A pooled column numbers its distinct values by
*codes*, with −1 for no value. Only a table's `body` counts: its rows but for units and totals.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from truedraw.audit.columns.column import Categories, Numbers, PooledColumn
from truedraw.data.features.kinds import content_of
from truedraw.data.tables.parsed import ParsedTable
from truedraw.model.core import Bools, Floats, Ints

# A table, and the position of a column in it.
_Place = tuple[ParsedTable, int]


def match(
    real: ParsedTable, generated: ParsedTable, excluded: Collection[int], items: Ints | None = None
) -> tuple[list[PooledColumn], dict[str, str]]:
    """The columns to test, and why each other one is left out, wholly or in part.

    `items` are the real rows that decide what each column holds, if not all do.
    """
    columns: list[PooledColumn] = []
    untested = {}
    deciding = real if items is None else real.only(items)
    places = [generated.position_of(name, at) for at, name in enumerate(real.names)]
    for at, (name, place) in enumerate(zip(real.names, places, strict=True)):
        if at in excluded:
            untested[name] = "as asked"
        elif place is None:
            untested[name] = "not in the generated table"
        elif at in real.date_columns and (
            real.date_ambiguity(at) or generated.date_ambiguity(place)
        ):
            untested[name] = "ambiguous dates: give --day-first or --month-first"
        else:
            content = content_of(deciding, at)
            columns.append(_column(content, (real, at), (generated, place)))
            if content in ("id", "free text"):
                untested[name] = f"{content}: checked only for blanks and repeats"
    for at, name in enumerate(generated.names):
        if name and at not in places:  # one with no name is a saved index
            untested[name] = "not in the real table"
    return columns, untested


def _column(content: str, *places: _Place) -> PooledColumn:
    table, at = places[0]
    name = table.names[at]
    n_real = int(table.body.sum())
    read = {"number": ParsedTable.numbers, "date": ParsedTable.days, "time": ParsedTable.times}.get(
        content
    )
    if read is None:
        return _categories(name, n_real, places, is_flag=content == "flag")
    values = _at_one_precision([read(table, at)[table.body] for table, at in places])
    has_value = ~np.isnan(values)
    codes = np.full(len(values), -1)
    distinct, codes[has_value] = np.unique(values[has_value], return_inverse=True)
    blank: Bools = np.concatenate([table.columns[at].blank[table.body] for table, at in places])
    return Numbers(name, n_real, codes, blank, values=distinct, content=content)


def _at_one_precision(sides: list[Floats]) -> Floats:
    """Both tables' values in one array, rounded to 32 bits if either table's fit that exactly.

    Generators often work in 32 bits, where 0.1 lies just above the real 0.1.
    """
    values = np.concatenate(sides)
    with np.errstate(over="ignore"):
        single = values.astype(np.float32).astype(float)
    unchanged = np.split((single == values) | np.isnan(values), [len(sides[0])])
    is_single = any(side.all() for side in unchanged) and not np.isinf(single).any()
    return single if is_single else values


def _categories(name: str, n_real: int, places: tuple[_Place, ...], is_flag: bool) -> Categories:
    """The pooled column of categories, with the codes in order of falling frequency."""
    normalised = []
    as_written = []
    for table, at in places:
        words = table.words(at)
        cells = words.normalised[words.codes]
        if is_flag:  # "yes" in one table may be "True" in the other
            flags = table.flags(at)
            cells = np.select([flags == 1, flags == 0], ["yes", "no"], cells)
        normalised.append(cells[table.body])
        as_written.append(words.as_written[words.codes][table.body])
    cells = np.concatenate(normalised)
    blank = cells == ""
    # Sorted, so that ties do not favour the real table.
    alphabetical_codes, _ = pd.factorize(cells[~blank], sort=True)
    order = np.argsort(-np.bincount(alphabetical_codes), kind="stable")
    codes = np.full(len(cells), -1)
    codes[~blank] = np.argsort(order)[alphabetical_codes]
    first = np.unique(alphabetical_codes, return_index=True)[1]
    first_spellings = np.concatenate(as_written)[~blank][first]
    return Categories(name, n_real, codes, blank, words=first_spellings[order])
