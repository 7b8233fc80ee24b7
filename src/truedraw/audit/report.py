"""`audit` compares generated data with the real data behind it, and `Audit` holds the result.

Both sets are put on the same features. Then come four groups of tests: each set's share of joint
clusters (`modes.py`), copies of real items (`copies.py`), the *support* or number of distinct
things (`birthday.py`), and a table's columns. They split the chance of a false alarm, `alpha`.
"""

import os
from collections.abc import Callable, Sequence
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from truedraw._errors import ModelError
from truedraw.audit import modes, page
from truedraw.audit.birthday import Support, closest_pairs, support
from truedraw.audit.chance import Budget
from truedraw.audit.copies import find_copies
from truedraw.audit.finding import CHECKS, without_false_passes, worst_first
from truedraw.audit.measured import Measurements
from truedraw.audit.near import DistinctPoints
from truedraw.audit.sets import Dataset, as_sets
from truedraw.audit.wording import item_findings, verdict
from truedraw.cluster.answers import Answer, Question
from truedraw.cluster.run import InteractiveClustering
from truedraw.cluster.table import as_count, as_init
from truedraw.model.core import Floats, Ints

if TYPE_CHECKING:
    from truedraw.audit.columns.checks import ColumnComparison

_DUPLICATE_RADIUS = 1 / 3  # of the median distance from a real item to the next
_MIN_SUPPORT_RATIO = 2  # real support over generated support, for an alarm
_MAX_PRINTED = 40  # findings
_MEDIAN_ROWS = 1000  # about so many rows give the median that features are centred on
_SQUARABLE_RANGE = (1e-100, 1e100)  # of magnitudes whose squares are well within a float's range


class Audit:
    """What `audit` found. Printing it gives the findings, worst first, and the verdict."""

    def __init__(self, measured: Measurements) -> None:
        self._measured = measured
        on_columns = measured.compared.findings if measured.compared else []
        self._findings = worst_first(without_false_passes(item_findings(measured) + on_columns))

    @property
    def alarms(self) -> tuple[str, ...]:
        """The checks that raised an alarm.

        They are "dropped", "invented", "shares", "copies" and "support", and for a table's columns
        "distribution", "categories", "range", "blanks" and "relations".
        """
        raised = {found.check for found in self._findings if found.state == "alarm"}
        return tuple(check for check in CHECKS if check in raised)

    @property
    def findings(self) -> Any:
        """A DataFrame, worst first: `check`, `state`, `columns`, `text` and generated `rows`."""
        import pandas as pd

        lines = [
            (found.check, found.state, found.columns, found.text, found.rows)
            for found in self._findings
        ]
        return pd.DataFrame(lines, columns=["check", "state", "columns", "text", "rows"])

    @property
    def untested(self) -> dict[str, str]:
        """For each column of a table that was not tested in full, the reason."""
        return dict(self._measured.compared.untested) if self._measured.compared else {}

    @property
    def clusters(self) -> Any:
        """A DataFrame of the coarse and fine clusters: counts, shares, intervals and verdict.

        The columns are `level`, `cluster`, `parent`, `real`, `generated`, each side's `_share`,
        `_low` and `_high`, the corrected `p_value`, and `verdict`.
        """
        return self._measured.clusters.copy()

    @property
    def labels(self) -> dict[str, Ints]:
        """Each item's "coarse" and "fine" cluster: the real items, then the generated ones."""
        return {level: labels.copy() for level, labels in self._measured.labels.items()}

    @property
    def copies(self) -> Any:
        """A DataFrame of the `generated` rows that lie very near a `real` row, closest first."""
        return self._measured.copied_rows()

    @property
    def support(self) -> Support:
        """The birthday estimate of how many distinct things the generator makes."""
        return self._measured.support

    @property
    def closest_pairs(self) -> Any:
        """A DataFrame of the generated rows that are most alike."""
        return self._measured.closest_rows()

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """One self-contained page, which is also written to `path` if one is given."""
        html = page.render(self._measured, self._findings)
        if path is not None:
            Path(path).write_text(html, encoding="utf-8")
        return html

    def __repr__(self) -> str:
        lines = [f"{f.state:<5}  {f.title}: {f.text}" for f in self._findings[:_MAX_PRINTED]]
        if more := len(self._findings[_MAX_PRINTED:]):
            lines.append(f"       … and {more:,} more, on the page")
        return "\n".join([*lines, f"Verdict: {verdict(self._measured, self._findings)}"])


def audit(
    real: Any,
    generated: Any,
    *,
    user: Callable[[Question], Answer | Sequence[Answer]] | None = None,
    labels: Any = None,
    duplicate_distance: float | None = None,
    alpha: float = 0.01,
    seed: int = 0,
) -> Audit:
    """Look for what a generator drops, invents, copies or repeats, and test a table's columns.

    `real` is what it was trained on. Both are DataFrames, arrays, or what `load_items` returns.
    Numbers with no gap are used as given, and any other table is read as by `load_items`. An array
    of shape (n, height, width) holds images, and may have channels second or last. An array beside
    a result of `load_items` is compared with its `X`, and so must be on those scales.

    The coarse clusters are found by k-means, by asking `user` as `InteractiveClustering.fit` does,
    or are the given `labels`; either way the real items come first. Items within
    `duplicate_distance` count as one thing. Two sets from one distribution raise an alarm with a
    chance of at most about `alpha`, or about thrice that if they share a few stray duplicates.
    """
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise ModelError(f"alpha must lie strictly between 0 and 1, not {alpha!r}")
    if duplicate_distance is not None and not (
        isinstance(duplicate_distance, Real) and 0 <= duplicate_distance < np.inf
    ):
        raise ModelError(f"the duplicate distance must be 0 or more, not {duplicate_distance!r}")
    if user is not None and labels is not None:
        raise ModelError("give user or labels, not both")
    seed = as_count(seed, "seed", 0) % 2**32
    real_set, generated_set = as_sets(real, generated)
    budget = Budget.of(alpha, has_columns=bool(real_set.table and generated_set.table))
    X = _pooled(real_set, generated_set)
    n_real = len(real_set.X)
    smaller_size = min(n_real, len(generated_set.X))
    real_points, generated_points = DistinctPoints(X[:n_real]), DistinctPoints(X[n_real:])
    if len(real_points.points) < 3:
        raise ModelError("an audit needs at least 3 real items that differ")

    if labels is not None:
        coarse = _given_labels(labels, len(X))
    else:
        coarse = modes.coarse_labels(X, smaller_size, seed)
        if user is not None:
            run = InteractiveClustering(X, init=coarse, seed=seed).fit(user)
            coarse = modes.by_size(run.labels_)
    fine = modes.fine_labels(X, coarse, smaller_size, seed)

    real_nearest = real_points.nearest(2)
    real_gap = real_nearest[0][:, 0]  # from each point to the next
    if len(generated_points.points) < 2:  # it has no neighbour, and `neighbor` is not read
        gap, neighbor = np.full((1, 1), np.inf), real_nearest[1]
    else:
        gap, neighbor = generated_points.nearest(1)
    if duplicate_distance is None:
        duplicate_distance = _DUPLICATE_RADIUS * float(np.median(real_gap))
    real_duplicates = real_points.within(duplicate_distance, real_gap)
    duplicates = generated_points.within(duplicate_distance, gap[:, 0])
    copies = find_copies(
        real_points,
        real_nearest,
        generated_points,
        columns=real_set.columns,
        check_alpha=budget.copies,
        alpha=alpha,
        seed=seed,
    )
    max_support = support(duplicates, alpha=budget.support).high
    min_real_support = support(real_duplicates, alpha=budget.support).low
    return Audit(
        Measurements(
            real=real_set,
            generated=generated_set,
            X=X,
            guided=user is not None or labels is not None,
            alpha=alpha,
            labels={"coarse": coarse, "fine": fine},
            clusters=modes.shares(coarse, fine, n_real, budget.clusters),
            copies=copies,
            duplicate_distance=duplicate_distance,
            support=support(duplicates),
            real_support=support(real_duplicates),
            is_support_too_small=_MIN_SUPPORT_RATIO * max_support < min_real_support,
            closest=closest_pairs(generated_points, gap[:, 0], neighbor[:, 0]),
            compared=_compared(real_set, generated_set, budget),
        )
    )


def _compared(real: Dataset, generated: Dataset, budget: Budget) -> "ColumnComparison | None":
    from truedraw.audit.columns.checks import compare  # which needs pandas

    if real.table is None or generated.table is None:
        return None
    return compare(real.table, generated.table, real.excluded, budget, items=real.rows)


def _pooled(real: Dataset, generated: Dataset) -> Floats:
    """Both sets' features, centred so that distances keep their precision."""
    X = np.vstack([real.X, generated.X], dtype=float)
    X -= np.median(X[:: 1 + len(X) // _MEDIAN_ROWS], axis=0)
    spread = max(X.max(), -X.min())
    if spread and not _SQUARABLE_RANGE[0] <= spread <= _SQUARABLE_RANGE[1]:
        raise ModelError(f"values that differ by {spread:.0e} cannot be squared: rescale both sets")
    X += 0.0  # −0.0 becomes 0.0, so that equal items have equal bytes
    return X


def _given_labels(labels: Any, m: int) -> Ints:
    if np.shape(labels) != (m,):
        raise ModelError(f"labels must be {m} in a row: the real items', then the generated ones'")
    return np.unique(as_init(labels, m), return_inverse=True)[1]
