"""Matplotlib plots of a clustering run. Each draws on `ax` or a new figure, and returns the axes.

The *best guess* is the run's `labels_`. A posterior draw is one cluster, as a mask over the rows.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import pdist

from truedraw._errors import ModelError
from truedraw._extras import need
from truedraw._text import counted, excerpt
from truedraw.cluster import InteractiveClustering
from truedraw.cluster.evidence import merges
from truedraw.model.core import Floats, Ints
from truedraw.ui.review.chart import as_items, colour, plane
from truedraw.ui.review.wording import names_of

_MAX_LEGEND_ENTRIES = 12
_MAX_LABEL_LENGTH = 50
_MAX_HEATMAP_ROWS = 400
_TOTAL_DOT_AREA = 8000  # in square points
_DOT_AREAS = (2, 30)
_MAX_TICKS = 40


def plot_clustering(
    run: InteractiveClustering, data: Any, *, xy: Any = None, ax: Any = None
) -> Any:
    """The best guess on a map of `data`. Rows whose confidence is under ½ are drawn hollow.

    The map is `xy`, or the data itself in two dimensions, or its first principal components.
    """
    points, axes = plane(as_items(data, run), xy)
    ax = _axes(ax)
    labels = run.labels_
    names = names_of(run)
    sure = run.confidence_ >= 0.5
    size = float(np.clip(_TOTAL_DOT_AREA / len(points), *_DOT_AREAS))
    ids, counts = np.unique(labels, return_counts=True)
    listed = set(ids[np.argsort(-counts, kind="stable")[:_MAX_LEGEND_ENTRIES]].tolist())
    for id, count in zip(ids.tolist(), counts, strict=True):
        rows = labels == id
        title = excerpt(f"{id} {names.get(id, '')}", _MAX_LABEL_LENGTH)
        label = f"{title} ({count:,})" if id in listed else None
        fills = np.where(sure[rows], colour(id), "#ffffff00")
        ax.scatter(*points[rows].T, s=size, c=fills, edgecolors=colour(id), linewidths=0.8)
        ax.plot([], [], "o", color=colour(id), label=label)
    legend = ax.legend(
        title="cluster (rows)", loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    ax.set_xlabel(excerpt(axes[0], _MAX_LABEL_LENGTH), parse_math=False)
    ax.set_ylabel(excerpt(axes[1], _MAX_LABEL_LENGTH), parse_math=False)
    ax.set_title(f"{counted(len(ids), 'cluster')} after {counted(len(run.answers), 'answer')}")
    return ax


def plot_comembership(run: InteractiveClustering, n: int = 1000, *, ax: Any = None) -> Any:
    """For each two rows, the share of `n` exact posterior draws holding either that hold both.

    Rows are ordered by the best guess, and thinned evenly to 400. A pair in no draw is grey,
    unless the answers settle it.
    """
    labels = run.labels_
    order = np.argsort(labels, kind="stable")
    order = order[
        np.linspace(0, len(order) - 1, min(len(order), _MAX_HEATMAP_ROWS)).round().astype(int)
    ]
    membership = run.posterior.sample(n)[:, order].astype(float)
    both = membership.T @ membership
    either = np.add.outer(both.diagonal(), both.diagonal()) - both
    shares = np.divide(both, either, out=np.full_like(both, np.nan), where=either > 0)
    _fill_certain_pairs(shares, order, run)
    if len(order) > 1:  # within a cluster, rows that go together stand together
        leaf_order = leaves_list(linkage(pdist(np.nan_to_num(shares)), "average"))
        leaf_order = leaf_order[np.argsort(labels[order][leaf_order], kind="stable")]
        shares = shares[np.ix_(leaf_order, leaf_order)]
    ax = _axes(ax)
    ax.set_facecolor("0.85")
    image = ax.imshow(shares, vmin=0, vmax=1, cmap="viridis", interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="P(both in a cluster | either is)")
    ids, starts, counts = np.unique(labels[order], return_index=True, return_counts=True)
    large = counts >= len(order) / _MAX_TICKS
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks((starts + counts / 2 - 0.5)[large], ids[large])
        axis.set_label_text("rows, by cluster")
    if np.isnan(shares).any():
        ax.set_xlabel("rows, by cluster (grey: neither row was drawn)")
    ax.set_title(f"Co-membership after {counted(len(run.answers), 'answer')}")
    return ax


def _fill_certain_pairs(shares: Floats, order: Ints, run: InteractiveClustering) -> None:
    """Fill in the pairs on which every possible draw agrees, whether or not one was drawn."""
    np.fill_diagonal(shares, 1)
    if run.tolerance:  # an answer may then overlook some rows, so no pair is certain
        return
    for rows in merges(run.answers):
        tied = np.isin(order, rows)
        shares[np.ix_(tied, tied)] = 1
    if run.done:
        labels = run.labels_[order]
        shares[labels[:, None] != labels] = 0


def plot_progress(
    history: Mapping[int, Any], truth: Any = None, *, label: str | None = None, ax: Any = None
) -> Any:
    """How well the guess agreed with `truth`, or else with the last guess, answer by answer.

    `history` maps a number of answers to `labels_` at that time, as `ClusterWidget.history` does.
    """
    from sklearn.metrics import adjusted_rand_score

    if not isinstance(history, Mapping) or not history:
        raise ModelError("history must map numbers of answers to labels, with at least one entry")
    answers = sorted(history)
    reference = history[answers[-1]] if truth is None else truth
    if any(len(labels) != len(reference) for labels in history.values()):
        raise ModelError(f"every entry of the history needs {len(reference):,} labels")
    scores = [adjusted_rand_score(reference, history[count]) for count in answers]
    ax = _axes(ax)
    ax.plot(answers, scores, ".-", drawstyle="steps-post", label=label)
    against = "the last guess" if truth is None else "the true labels"
    ax.set(xlabel="answers", ylabel=f"adjusted Rand index against {against}")
    ax.set_ylim(min(0, *scores, ax.get_ylim()[0]), 1.02)
    ax.xaxis.get_major_locator().set_params(integer=True)
    if label:
        ax.legend(loc="lower right")
    return ax


def _axes(ax: Any) -> Any:
    return need("matplotlib.pyplot", "plot").subplots(layout="constrained")[1] if ax is None else ax
