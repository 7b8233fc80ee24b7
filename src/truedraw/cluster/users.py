"""Stand-ins for a person who knows the clustering that they want."""

from itertools import combinations
from typing import Any, Literal

import numpy as np

from truedraw._errors import ModelError
from truedraw.cluster.answers import Accept, Label, Merge, Question, Split
from truedraw.cluster.partition import clusters_of
from truedraw.cluster.run import InteractiveClustering
from truedraw.cluster.table import as_labels
from truedraw.model.core import Ints

_ROWS_SEEN = 8  # rows of a cluster that a person looks at
_MIN_CONVINCING_SHARE = 0.75  # the share of them that must be alike
_MIXED = -1  # in place of a class, for a cluster that looks mixed


class SimulatedUser:
    """Answers truthfully from the labels `y`.

    Among the valid splits and merges, `strategy` picks one uniformly ("random"), or the one
    about the most rows ("largest") or the fewest ("smallest").
    """

    def __init__(
        self,
        y: Any,
        seed: int | np.random.Generator | None = 0,
        strategy: Literal["random", "largest", "smallest"] = "random",
    ) -> None:
        if strategy not in ("random", "largest", "smallest"):
            raise ModelError(f"strategy must be random, largest or smallest, not {strategy!r}")
        self._y = as_labels(y, "y")
        self._rng = np.random.default_rng(seed)
        self._strategy = strategy

    def __call__(self, question: Question) -> Split | Merge | Accept:
        sizes = np.array([len(rows) for rows in question.clusters])
        if sizes.sum() != len(self._y):
            raise ModelError(f"y has {len(self._y)} labels, but X has {sizes.sum()} rows")
        label = np.array([self._label(rows) for rows in question.clusters])
        mixed = np.flatnonzero(label < 0)
        mergeable = [at for at in clusters_of(label) if len(at) > 1 and label[at[0]] >= 0]
        if not len(mixed) and not mergeable:
            return Accept()
        if self._strategy == "random":
            # The pairs are counted, not listed: there can be m²/2 of them.
            # Option 0 is a split, and option i a merge within mergeable[i − 1].
            ways = np.array([len(mixed), *(len(at) * (len(at) - 1) / 2 for at in mergeable)])
            kind = self._rng.choice(len(ways), p=ways / ways.sum())
            pool, count = (mergeable[kind - 1], 2) if kind else (mixed, 1)
            chosen = self._rng.choice(pool, count, replace=False)
        else:
            cost = sizes if self._strategy == "smallest" else -sizes
            pairs = [at[np.argsort(cost[at], kind="stable")[:2]] for at in mergeable]
            chosen = min([*mixed[:, None], *pairs], key=lambda at: cost[at].sum())
        return Split(int(chosen[0])) if len(chosen) == 1 else Merge(*sorted(chosen.tolist()))

    def _label(self, rows: Ints) -> int:
        """The label that the rows share, or −1."""
        labels = self._y[rows]
        return int(labels[0]) if (labels == labels[0]).all() else -1


class SimulatedPerson:
    """Answers from the labels `y`, but sees only 8 random rows of each cluster.

    A cluster is taken for the class of at least three quarters of them, or else for mixed. While
    the review advises work on clusters, the person gives the largest answer that looks true, where
    a split counts half its cluster and a merge the smaller of its two. Otherwise they name the row
    that the run asks for. A share `error_rate` of the answers is replaced by a random one of the
    same kind.
    """

    def __init__(
        self, y: Any, seed: int | np.random.Generator | None = 0, error_rate: float = 0.0
    ) -> None:
        if not 0 <= error_rate <= 1:
            raise ModelError(f"error_rate must lie between 0 and 1, not {error_rate!r}")
        self._y = as_labels(y, "y")
        self._titles = dict(zip(self._y.tolist(), map(str, y), strict=True))
        self._rng = np.random.default_rng(seed)
        self._error_rate = error_rate
        self._seen: dict[int, int] = {}  # what each cluster was taken for, by a hash of its rows

    def answer(self, run: InteractiveClustering) -> Split | Merge | Label | Accept:
        clusters = run.ask().clusters
        if (m := sum(map(len, clusters))) != len(self._y):
            raise ModelError(f"y has {len(self._y)} labels, but X has {m} rows")
        errs = self._rng.random() < self._error_rate
        row = run.ask_row()
        looks_at_clusters = row is None or run.review().next == "clusters"
        if looks_at_clusters and (answer := self._largest(clusters)) is not None:
            return self._at_random(answer, clusters) if errs else answer
        if row is None:
            return Accept()
        true_label = int(self._y[row])
        others = [label for label in self._titles if label != true_label]
        return Label(row, self._titles[self._rng.choice(others) if errs and others else true_label])

    def _largest(self, clusters: tuple[Ints, ...]) -> Split | Merge | None:
        """The split or merge that looks true and settles the most rows, if there is one."""
        taken = np.array([self._taken_for(rows) for rows in clusters])
        sizes = np.array([len(rows) for rows in clusters])
        worth: dict[Split | Merge, float] = {}
        for alike in clusters_of(taken):
            if taken[alike[0]] == _MIXED:
                worth |= {Split(at): sizes[at] / 2 for at in alike.tolist()}
            else:
                largest = alike[np.argsort(-sizes[alike], kind="stable")[:2]].tolist()
                worth |= {Merge(a, b): sizes[b] for a, b in combinations(largest, 2)}
        return max(worth, key=worth.__getitem__, default=None)

    def _taken_for(self, rows: Ints) -> int:
        """The class that a few random rows of the cluster suggest, or `_MIXED`."""
        if (key := hash(rows.tobytes())) not in self._seen:
            counts = np.bincount(self._y[self._rng.permutation(rows)[:_ROWS_SEEN]])
            is_convincing = counts.max() >= _MIN_CONVINCING_SHARE * counts.sum()
            self._seen[key] = int(counts.argmax()) if is_convincing else _MIXED
        return self._seen[key]

    def _at_random(self, meant: Split | Merge, clusters: tuple[Ints, ...]) -> Split | Merge:
        """A random answer of the same kind as the one that was meant."""
        if isinstance(meant, Merge):
            return Merge(*self._rng.choice(len(clusters), 2, replace=False).tolist())
        divisible = [at for at, rows in enumerate(clusters) if len(rows) > 1]
        return Split(int(self._rng.choice(divisible)))
