"""A table of any size, seen through a sample of its rows."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from truedraw.cluster.guess.survey import Survey
from truedraw.model.core import Floats, Ints

_PROXIES = 3  # a row outside the sample is judged by this many of the nearest inside it
_COMPONENTS = 48  # the principal components in which those are looked for
_BLOCK = 2**21  # cells of X that are handled at a time


class Sketch:
    """`survey` is that of the sampled `rows` of X."""

    def __init__(self, X: Floats, rows: Ints, survey: Survey) -> None:
        self.X = X
        self.rows = rows
        self.survey = survey

    @cached_property
    def points(self) -> Floats:
        """Every row, on the survey's leading principal components."""
        from sklearn.utils.extmath import randomized_svd

        width = self.X.shape[1]
        if width <= _COMPONENTS:
            axes = np.eye(width)
        else:
            axes = randomized_svd(self.survey.given, _COMPONENTS, random_state=0)[2].T
        blocks = np.array_split(self.X, 1 + self.X.size // _BLOCK)
        return np.concatenate([self.survey.as_given(block) @ axes for block in blocks])

    @cached_property
    def proxies(self) -> Ints:
        """For each row, places in the sample that stand for it, the nearest first."""
        from sklearn.neighbors import NearestNeighbors

        if len(self.rows) == len(self.X):
            return np.arange(len(self.X))[:, None]
        search = NearestNeighbors(n_neighbors=_PROXIES, algorithm="brute")
        near: Ints = search.fit(self.points[self.rows]).kneighbors(self.points, None, False)
        near[self.rows] = np.arange(len(self.rows))[:, None]
        return near

    def lift(self, values: Floats, rows: Ints | slice = slice(None)) -> Floats:
        """Values for these rows of X, from a line of `values` for each row of the sample."""
        return np.asarray(self._lifting[rows] @ values)

    def shares(self, column: Ints, width: int) -> Floats:
        """For each sampled row, the share of the rows that it stands for in each column."""
        cells = self.proxies[:, 0] * width + column
        counts = np.bincount(cells, minlength=len(self.rows) * width).reshape(-1, width)
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    def first_labels(self) -> Ints:
        """The survey's first clustering, for every row."""
        member = np.zeros((len(self.rows), len(self.survey.first_guess)))
        for label, rows in enumerate(self.survey.first_guess):
            member[rows, label] = 1
        return np.asarray(self.lift(member).argmax(axis=1))

    @cached_property
    def _lifting(self) -> "csr_array[np.float64]":
        m, count = self.proxies.shape
        weights = np.arange(count, 0.0, -1) + count  # the nearest breaks ties
        entries = (
            np.tile(weights / weights.sum(), m),
            self.proxies.ravel(),
            np.arange(m + 1) * count,
        )
        return csr_array(entries, shape=(m, len(self.rows)))
