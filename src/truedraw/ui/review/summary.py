"""Choose the rows that show a person what a cluster is: a fair sample, and its likeliest strays.

A *stray* is a row of another kind than most of its cluster. Both choices use distances alone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truedraw.cluster.partition import clusters_of
from truedraw.model.core import Floats, Ints

_AXIS_ROWS = 500  # enough to find a cluster's longest axis
_POWER_ITERATIONS = 10  # any axis keeps the sample fair, so a rough one will do


@dataclass(frozen=True, eq=False)
class _Partition:
    """What the summaries of one clustering share. Each row has a fixed random priority."""

    X: Floats
    priorities: Floats
    ids: Sequence[int]
    centres: Floats


class Summary:
    """One cluster. `placed` are the rows that the person put there, the latest first.

    Whatever is costly waits until a screen asks for it.
    """

    def __init__(
        self, partition: _Partition, at: int, rows: Ints, name: str | None, placed: list[int]
    ) -> None:
        self.id = partition.ids[at]
        self.rows = rows
        self.name = name
        self.placed = placed
        self._partition = partition
        self._at = at

    @property
    def title(self) -> str:
        return str(self.id) if self.name is None else f'{self.id} "{self.name}"'

    @property
    def centre(self) -> Floats:
        centre: Floats = self._partition.centres[self._at]
        return centre

    @cached_property
    def nearest(self) -> int | None:
        """The id of the cluster with the closest centre."""
        gaps = np.linalg.norm(self._partition.centres - self.centre, axis=1)
        gaps[self._at] = np.inf
        return self._partition.ids[int(gaps.argmin())] if len(gaps) > 1 else None

    def sample(self, count: int, slices: int) -> list[int]:
        """A stratified sample: rows in turn from equal slices along the first principal axis.

        Every row has about the same chance, and a mixture shows its parts more surely than in
        independent draws. The fixed priorities decide, so a longer sample begins with the shorter
        one, and the sample hardly changes when a row comes or goes.
        """
        priorities = self._partition.priorities
        strata = [
            rows[np.argsort(priorities[rows])] for rows in np.array_split(self._along_axis, slices)
        ]
        rank_in_stratum = np.concatenate([np.arange(len(rows)) for rows in strata])
        drawn: list[int] = np.concatenate(strata)[
            np.argsort(rank_in_stratum, kind="stable")[:count]
        ].tolist()
        return drawn

    def likely_strays(self, count: int, shown: Sequence[int] = ()) -> list[int]:
        """The likeliest strays, but for rows already shown or placed by the person."""
        ranked = self._strays_first
        strays: list[int] = ranked[~np.isin(ranked, [*shown, *self.placed])][:count].tolist()
        return strays

    def central(self, count: int) -> list[int]:
        """The rows nearest to the centre."""
        rows: list[int] = self.rows[np.argsort(self._radii, kind="stable")[:count]].tolist()
        return rows

    def _points(self) -> Floats:
        return self._partition.X[self.rows] - self.centre

    @cached_property
    def _radii(self) -> Floats:
        radii: Floats = np.linalg.norm(self._points(), axis=1)
        return radii

    @cached_property
    def _along_axis(self) -> Ints:
        """The rows, sorted along the first principal axis, which power iteration finds."""
        points = self._points()
        some = points[np.argsort(self._partition.priorities[self.rows])[:_AXIS_ROWS]]
        axis: Floats = np.random.default_rng(0).standard_normal(points.shape[1:])
        for _ in range(_POWER_ITERATIONS):
            axis = some.T @ (some @ axis)
            axis /= np.linalg.norm(axis) or 1
        return self.rows[np.argsort(points @ axis, kind="stable")]

    @cached_property
    def _strays_first(self) -> Ints:
        """The rows, the likeliest strays first.

        Two rankings are interleaved: being close to another cluster, and being far from this one.
        """
        from sklearn.metrics import pairwise_distances_argmin_min

        far = _ranks(-self._radii)
        others = np.delete(self._partition.centres, self._at, axis=0) - self.centre
        if not len(others):
            return self.rows[np.argsort(far)]
        to_other = pairwise_distances_argmin_min(self._points(), others)[1]
        close = _ranks(np.arctan2(to_other, self._radii))  # orders by their ratio, and allows a 0
        return self.rows[np.argsort(np.minimum(2 * close, 2 * far + 1))]


def summarise(
    X: Floats, labels: Ints, names: Mapping[int, str], placed: Sequence[int]
) -> dict[int, Summary]:
    """Each cluster by its id, which is its value in `labels`."""
    ids = np.unique(labels).tolist()
    clusters = clusters_of(labels)
    centres = np.array([X[rows].mean(axis=0) for rows in clusters])
    partition = _Partition(
        X, priorities=np.random.default_rng(0).random(len(X)), ids=ids, centres=centres
    )
    placed_in: dict[int, list[int]] = {id: [] for id in ids}
    for row in placed:
        placed_in[labels[row]].append(row)
    return {
        id: Summary(partition, at, rows=clusters[at], name=names.get(id), placed=placed_in[id])
        for at, id in enumerate(ids)
    }


def _ranks(values: Floats) -> Ints:
    return np.argsort(np.argsort(values, kind="stable"))
