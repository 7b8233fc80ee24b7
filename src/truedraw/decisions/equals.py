"""The candidates that a model cannot tell apart."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from truedraw.model import Ints, Model

_ROUNDS = 8  # of colour refinement
_MOST_TERMS = 200_000  # of a model, for that to take no more than seconds


def twins(model: Model, candidates: Ints) -> list[Ints]:
    """The candidates by their columns and bounds. Twins can change places in any solution."""
    A = csc_array(model.A)
    groups = defaultdict(list)
    for j in candidates.tolist():
        entries = slice(A.indptr[j], A.indptr[j + 1])
        column = A.indices[entries].tobytes(), A.data[entries].tobytes()
        groups[column, model.lower[j], model.upper[j]].append(j)
    return [np.array(group) for group in groups.values()]


def look_alikes(model: Model, groups: list[Ints]) -> list[Ints]:
    """The sets of several groups that colour refinement does not part, by their positions.

    Groups that a symmetry of the model exchanges, such as two like households, are in one set.
    """
    import networkx as nx

    if model.A.nnz > _MOST_TERMS:
        return []
    graph = nx.Graph()
    is_candidate = np.isin(np.arange(len(model.names)), np.concatenate(groups))
    kinds = np.c_[model.lower, model.upper, model.integer, is_candidate].tolist()
    graph.add_nodes_from((j, {"kind": kind}) for j, kind in enumerate(kinds))
    sides = np.c_[model.row_lower, model.row_upper].tolist()
    graph.add_nodes_from((~i, {"kind": side}) for i, side in enumerate(sides))
    terms = model.A.tocoo()
    graph.add_weighted_edges_from(
        zip((~terms.row).tolist(), terms.col.tolist(), terms.data.tolist(), strict=True)
    )
    hashes = nx.weisfeiler_lehman_subgraph_hashes(graph, "weight", "kind", _ROUNDS)
    by_colour = defaultdict(list)
    for position, group in enumerate(groups):
        by_colour[hashes[group[0]][-1]].append(position)
    return [np.array(own) for own in by_colour.values() if len(own) > 1]


def shared_evenly(
    points: NDArray[Any], tickets: Ints, groups: list[Ints]
) -> tuple[NDArray[Any], Ints]:
    """The solutions with twins exchanged, so that twins are on as many tickets, to within one.

    Each twin in turn takes its tickets from the solutions with the most places still open for its
    group, which leaves enough for the others (Ryser, 1957). That splits at most one solution. As
    many twins as can take the same tickets do so, which keeps the list short.
    """
    count = len(points)
    room = sum(len(group) - 1 for group in groups)
    shared = np.zeros((count + room, points.shape[1]), points.dtype)
    shared[:count] = points
    tickets = np.pad(tickets, (0, room))
    for group in (group for group in groups if len(group) > 1):
        places = np.zeros(len(shared), dtype=np.int64)
        places[:count] = shared[:count, group].sum(axis=1)
        shared[:count, group] = 0
        waiting = group
        while left := len(waiting):
            due, owed_more = divmod(int(places[:count] @ tickets[:count]), left)
            order = np.argsort(-places[:count], kind="stable")
            whole, others = np.split(order, [tickets[order].cumsum().searchsorted(due, "right")])
            if rest := due - tickets[whole].sum():
                split = others[0]
                shared[count], places[count] = shared[split], places[split]
                tickets[count] = rest
                tickets[split] -= rest
                whole = np.append(whole, count)
                count += 1
            must_wait = max(owed_more, places[others].max(initial=0))
            taking, waiting = np.split(waiting, [places[whole].min(initial=left - must_wait)])
            shared[np.ix_(whole, taking)] = 1
            places[whole] -= len(taking)
    return shared[:count], tickets[:count]
