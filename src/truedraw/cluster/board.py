"""The *board*: a clustering as a person sees it, with an id for each row and names for some ids."""

from dataclasses import dataclass, field, replace

import numpy as np

from truedraw.cluster.answers import ClusterName, Question, frozen, name_key
from truedraw.cluster.partition import clusters_of, nearest_rows
from truedraw.model.core import Floats, Ints


@dataclass(frozen=True, eq=False)
class Board:
    """Each row's cluster id, in `labels`, and the names of some ids.

    No two ids have the same name, and every id in `names` has a row. Ids below `unused` may have
    belonged to earlier clusters, so no new cluster gets one.
    """

    labels: Ints
    names: dict[int, ClusterName] = field(default_factory=dict)
    unused: int = 0

    def question(self) -> Question:
        """The clusters as lists of rows, in order of id."""
        clusters = tuple(frozen(rows) for rows in clusters_of(self.labels))
        return Question(clusters, tuple(int(self.labels[rows[0]]) for rows in clusters))

    def members(self, id: int) -> Ints:
        return np.flatnonzero(self.labels == id)

    def majority_id(self, rows: Ints) -> int:
        """The id of the cluster that has most of these rows."""
        ids, counts = np.unique(self.labels[rows], return_counts=True)
        return int(ids[counts.argmax()])

    def id_of_name(self, name: ClusterName) -> int | None:
        """The id of the cluster of this name, if there is one."""
        key = name_key(name)
        return next((id for id, title in self.names.items() if name_key(title) == key), None)

    def new_id(self) -> int:
        return max(self.unused, int(self.labels.max()) + 1)

    def moved(self, rows: Ints, ids: Ints | int) -> "Board":
        """A copy with these rows in the clusters `ids`. A cluster left empty loses its name."""
        labels = self.labels.copy()
        labels[rows] = ids
        emptied = set(np.setdiff1d(self.labels[rows], labels).tolist())
        names = {id: name for id, name in self.names.items() if id not in emptied}
        return Board(labels, names, self.new_id())

    def named(self, id: int, name: ClusterName) -> "Board":
        return replace(self, names=self.names | {id: name})

    def unnamed(self, id: int) -> "Board":
        names = {other: title for other, title in self.names.items() if other != id}
        return replace(self, names=names)

    def reserving(self, unused: int) -> "Board":
        """A copy that gives no new cluster an id below `unused`."""
        return replace(self, unused=max(self.unused, unused))

    def extended(self, X: Floats) -> "Board":
        """A copy in which each new row, marked by id −1, joins the nearest old row's cluster."""
        labels = self.labels.astype(np.int64)
        if (is_new := labels < 0).any():
            labels[is_new] = labels[~is_new][nearest_rows(X[is_new], X[~is_new])]
        return replace(self, labels=labels)
