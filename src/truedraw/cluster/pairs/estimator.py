"""Pair questions as a scikit-learn estimator.

An `Interview` chooses the questions and keeps the answers. The learned metric is held as its square
root, `_factor`: a matrix, or its diagonal.
"""

import os
import warnings
from collections.abc import Callable
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin, OneToOneFeatureMixin, TransformerMixin
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from truedraw._errors import ModelError
from truedraw.cluster.answers import Different, Same, Unsure
from truedraw.cluster.journal import is_begun
from truedraw.cluster.pairs.aqm.method import project, weights
from truedraw.cluster.pairs.interview import Interview, PairOptions
from truedraw.cluster.partition import renumber
from truedraw.cluster.run import InteractiveClustering
from truedraw.cluster.table import as_count, as_table
from truedraw.model.core import Floats, Ints

_MAX_FULL_COLUMNS = 1000  # the full metric takes time cubic in the columns, at every refit


class ActiveClustering(OneToOneFeatureMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Cluster by asking whether two rows belong together, at most `max_queries` times.

    `method="auto"` uses the posterior over labellings, and `n_clusters` is optional.
    `method="aqm"` is query-augmented metric learning. It alone reads `metric` ("diagonal" or
    "full"), `augment` (whether to learn from inferred pairs too) and `n_penalized` (how many of
    the least useful columns to shrink).

    `strategy` picks the row to ask about: "mee" (minimum expected entropy), "npu" (normalised
    point-based uncertainty) or "random". With an `error_rate` above 0, some questions check
    suspicious answers. With `warm_start`, `fit` goes on from the answers that it has, or from its
    journal, and `max_queries` counts those too.

    After `fit`: `labels_`, `feature_weights_` (a Series that sums to 1), `n_queries_`,
    `dropped_` (answers found wrong) and `run_`, the `InteractiveClustering` that holds the rest.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        max_queries: int = 100,
        method: str = "auto",
        strategy: str = "mee",
        error_rate: float = 0.0,
        random_state: int | np.random.Generator | np.random.RandomState | None = 0,
        *,
        metric: str = "diagonal",
        augment: bool = True,
        n_penalized: int = 10,
        warm_start: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_queries = max_queries
        self.method = method
        self.strategy = strategy
        self.error_rate = error_rate
        self.random_state = random_state
        self.metric = metric
        self.augment = augment
        self.n_penalized = n_penalized
        self.warm_start = warm_start

    def fit(
        self,
        X: Any,
        y: Any = None,
        oracle: Callable[[int, int], bool | None] | None = None,
        journal: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Ask `oracle(i, j)` about row numbers: True, False, or None for "can't tell".

        `y` is ignored. If the oracle raises, the estimator is fitted to the answers so far.
        """
        table = as_table(X)
        options = self._options(*table.shape)
        budget = as_count(self.max_queries, "max_queries", 0)
        if callable(y) or not (oracle is None or callable(oracle)):
            raise ModelError("call fit(X, oracle=same), where same(i, j) is True, False or None")
        is_continuing = self.warm_start and hasattr(self, "_interview")
        if is_continuing:
            self._check_same_run(table, journal)
        # `validate_data` stores X's columns, so a blank estimator takes them until nothing can be
        # refused. The last fit then stays whole, and names that it refuses leave no journal behind.
        named = X if np.ndim(X) == 2 else table
        validate_data(ActiveClustering(), named, skip_check_array=True)
        interview = self._interview if is_continuing else Interview(self._start(X, journal))
        if interview.k != self.n_clusters:
            raise ModelError(f"these answers began with n_clusters={interview.k}: keep it so")
        if oracle is None and budget and not interview.run.answers:
            warnings.warn("fit got no oracle=, so it asks no questions", stacklevel=2)
        validate_data(self, named, skip_check_array=True)
        self._interview: Interview = interview
        self._columns = list(X.columns) if hasattr(X, "columns") else None
        self.run_ = interview.run
        interview.set_error_rate(options.error_rate)
        del table, named  # to free its memory: the interview has a copy
        try:
            while oracle is not None and interview.asked < budget:
                if (pair := interview.ask(options)) is None:
                    break
                interview.tell(_answer(oracle(*pair), *pair), options)
        finally:
            self._finish(options)
        return self

    def transform(self, X: Any) -> Floats:
        """The rows in coordinates where Euclidean distance is the learned metric."""
        return self._embed(self._checked(X))

    def predict(self, X: Any) -> Ints:
        """For each row, the label of the nearest fitted row in the learned metric."""
        new = self._embed(self._checked(X))
        labels: Ints = self.labels_[pairwise_distances_argmin(new, self._embed(self._interview.X))]
        return labels

    def _embed(self, table: Floats) -> Floats:
        return project(self._interview.standardise(table), self._factor)

    def _checked(self, X: Any) -> Floats:
        check_is_fitted(self, "labels_")
        table = as_table(X)
        validate_data(self, X if np.ndim(X) == 2 else table, skip_check_array=True, reset=False)
        return table

    def _options(self, rows: int, columns: int) -> PairOptions:
        for name, choices in [
            ("method", ("auto", "aqm")),
            ("strategy", ("mee", "npu", "random")),
            ("metric", ("diagonal", "full")),
            ("augment", (True, False)),
        ]:
            if getattr(self, name) not in choices:
                raise ModelError(f"{name} must be one of {choices}, not {getattr(self, name)!r}")
        if not isinstance(self.error_rate, Real) or not 0 <= float(self.error_rate) < 0.5:
            raise ModelError(
                f"error_rate must be at least 0 and below 0.5, not {self.error_rate!r}"
            )
        if self.n_clusters is not None and as_count(self.n_clusters, "n_clusters", 1) > rows:
            raise ModelError(f"n_clusters is {self.n_clusters}, but X has only {rows} rows")
        aqm = self.method == "aqm"
        full = self.metric == "full"
        if aqm and self.n_clusters is None:
            raise ModelError('method="aqm" needs n_clusters: give it, or use method="auto"')
        if aqm and full and columns > _MAX_FULL_COLUMNS:
            raise ModelError(
                f'metric="full" takes at most {_MAX_FULL_COLUMNS} columns, and X has {columns}: '
                'reduce them with PCA, or use metric="diagonal"'
            )
        n_penalized = as_count(self.n_penalized, "n_penalized", 0)
        return PairOptions(
            aqm=aqm,
            strategy=self.strategy,
            error_rate=self.error_rate,
            full=full,
            augment=self.augment,
            n_penalized=n_penalized,
        )

    def _check_same_run(self, table: Floats, journal: str | os.PathLike[str] | None) -> None:
        """Raise unless a warm start has the data of the last `fit`, and names no other journal."""
        if not np.array_equal(table, self._interview.X):
            raise ModelError("warm_start needs the same X as before, since answers name its rows")
        if journal is not None and Path(journal).resolve() != self._interview.journal_path:
            raise ModelError(
                f"the answers so far are not saved in {journal}, so a warm start cannot save to "
                "it: give journal= from the first fit on, or begin again with clone(estimator)"
            )

    def _start(self, X: Any, journal: str | os.PathLike[str] | None) -> InteractiveClustering:
        if journal is not None and is_begun(journal):
            if not self.warm_start:
                raise ModelError(
                    f"the journal {journal} already exists, and is never overwritten: go on from "
                    "it with warm_start=True, or give another path"
                )
            return InteractiveClustering.resume(journal, X)
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = int(check_random_state(seed).randint(2**31))
        elif not isinstance(seed, np.random.Generator):
            seed = as_count(seed, "random_state", 0)
        return InteractiveClustering(X, max_clusters=self.n_clusters, seed=seed, journal=journal)

    def _finish(self, options: PairOptions) -> None:
        import pandas as pd

        labels, self._factor = self._interview.result(options)
        self.labels_ = renumber(labels)
        self.n_queries_ = self._interview.asked
        self.dropped_ = list(self._interview.checker.dropped)
        weight = weights(self._factor)
        names = self._columns
        self.feature_weights_ = pd.Series(weight / weight.sum(), names, name="weight")


def _answer(reply: object, i: int, j: int) -> Same | Different | Unsure:
    if reply is None:
        return Unsure(i, j)
    if not isinstance(reply, Integral | np.bool_) or reply not in (0, 1):
        raise ModelError(f"oracle({i}, {j}) returned {reply!r}, and not True, False or None")
    return Same(i, j) if reply else Different(i, j)
