"""Small models in plain rows, whose structure presolve has to find, and their points."""

import itertools
from dataclasses import replace

import numpy as np
from model_points import points

import truedraw as td


class Rows:
    """A model in the making. A row's terms are columns, or a dict from those to coefficients."""

    def __init__(self):
        self.upper, self.rows = [], []

    def integers(self, count, upper=1):
        self.upper += [upper] * count
        return list(range(len(self.upper) - count, len(self.upper)))

    def choices(self, count, values, optional=False):
        """A table of binaries, with one or at most one in each row."""
        table = [self.integers(values) for _ in range(count)]
        for row in table:
            self.add(row, 0 if optional else 1, 1)
        return np.array(table)

    def add(self, terms, low=-np.inf, high=np.inf):
        self.rows.append((terms if isinstance(terms, dict) else dict.fromkeys(terms, 1), low, high))

    def model(self):
        A = np.zeros((len(self.rows), len(self.upper)))
        for row, (terms, _, _) in zip(A, self.rows, strict=True):
            row[list(terms)] = list(terms.values())
        _, low, high = zip(*self.rows, strict=True)
        return td.Model.from_arrays(A, low, high, 0, self.upper)


def weighted(model, scale=0.25):
    return replace(model, log_weight=np.random.default_rng(1).normal(0, scale, len(model.names)))


def truth_of(model):
    found = points(model)
    return dict(zip(map(tuple, found.tolist()), (found @ model.log_weight).tolist(), strict=True))


def numbered(row, factor=1):
    return {j: factor * value for value, j in enumerate(row)}


def free_choices():
    """Three choices and a wider integer, under one row."""
    rows = Rows()
    x, (y,) = rows.choices(3, 3), rows.integers(1, 11)
    rows.add(numbered(x[0], 2) | numbered(x[1], 3) | numbered(x[2], -2) | {y: 1}, 4, 6)
    return rows.model()


def different(members=4, values=4):
    """All different, and the first is before the second."""
    rows = Rows()
    x = rows.choices(members, values)
    for column in x.T:
        rows.add(column, int(members == values), 1)
    rows.add(numbered(x[0]) | numbered(x[1], -1), high=-1)
    return rows.model()


def spare_values():
    return different(3, 5)


def sequence():
    """Five different values, of which neighbours are at most three apart."""
    rows = Rows()
    x = rows.choices(5, 5)
    for column in x.T:
        rows.add(column, 1, 1)
    for first, second in itertools.pairwise(x):
        rows.add(numbered(first) | numbered(second, -1), -3, 3)
    return rows.model()


def teams():
    """Three teams of two, in which two people are kept in order."""
    rows = Rows()
    x = rows.choices(6, 3)
    for column in x.T:
        rows.add(column, 2, 2)
    rows.add(numbered(x[0]) | numbered(x[1], -1), high=0)
    return rows.model()


def uneven_strata():
    """Seven units in three arms, of which the first four are spread as evenly as they can be."""
    rows = Rows()
    x = rows.choices(7, 3)
    for column in x.T:
        rows.add(column, 2, 3)
        rows.add(column[:4], 1, 2)
    rows.add(dict(zip(x[:, 0], [3, 1, 4, 1, 5, 2, 6], strict=True)), 6, 7)
    return rows.model()


def tour(stops=5, optional=(), spare_places=0, gap=1, shared_arrival=False):
    """Miller, Tucker and Zemlin's rows. The other arguments each make it a near miss."""
    rows = Rows()
    arcs = {}
    for tail in range(stops):
        heads = [head for head in range(stops) if head != tail or head in optional]
        arcs |= zip([(tail, head) for head in heads], rows.choices(1, len(heads))[0], strict=True)
    (extra,) = rows.integers(1, int(shared_arrival))
    for stop in range(stops):
        arriving = {j: 1 for (_, head), j in arcs.items() if head == stop}
        if shared_arrival:
            rows.add(arriving | {extra: -1}, high=1)
        else:
            rows.add(arriving, 1, 1)
    big = stops - 1 + spare_places
    places = dict(enumerate(rows.integers(stops - 1, big - 1), 1))
    for (tail, head), j in arcs.items():
        if tail and head and tail != head:
            rows.add({places[tail]: 1, places[head]: -1, j: big}, high=big - gap)
    return rows.model()


STRUCTURED = {
    f.__name__: f
    for f in (free_choices, different, spare_values, sequence, teams, uneven_strata, tour)
}
