"""Find the candidates of a lottery that a model cannot tell apart, and give them equal chances.

A *candidate* is a 0/1 variable, which a solution chooses if it is 1. A lottery gives each solution
some *tickets*, so a candidate's chance is its solutions' share of them.
"""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from truedraw.model import Ints, Model

_REFINEMENT_ROUNDS = 8
_MAX_TERMS = 200_000  # of a model, for colour refinement to take no more than seconds


def twins(model: Model, candidates: Ints) -> list[Ints]:
    """The candidates in groups of *twins*, which have the same column and bounds.

    Twins can change places in any solution.
    """
    A = csc_array(model.A)
    groups = defaultdict(list)
    for j in candidates.tolist():
        entries = slice(A.indptr[j], A.indptr[j + 1])
        column = A.indices[entries].tobytes(), A.data[entries].tobytes()
        groups[column, model.lower[j], model.upper[j]].append(j)
    return [np.array(group) for group in groups.values()]


def look_alikes(model: Model, groups: list[Ints]) -> list[Ints]:
    """Sets of several groups that look alike, each as positions in `groups`.

    Colour refinement (Weisfeiler–Leman) on the graph of variables and rows cannot tell them apart.
    Groups that a symmetry of the model exchanges, such as two like households, are in one set.
    """
    import networkx as nx

    if model.A.nnz > _MAX_TERMS:
        return []
    graph = nx.Graph()
    is_candidate = np.isin(np.arange(len(model.names)), np.concatenate(groups))
    kinds = np.c_[model.lower, model.upper, model.integer, is_candidate].tolist()
    graph.add_nodes_from((j, {"kind": kind}) for j, kind in enumerate(kinds))
    # Row i is the node ~i = −1 − i, which no variable's number can equal.
    sides = np.c_[model.row_lower, model.row_upper].tolist()
    graph.add_nodes_from((~i, {"kind": side}) for i, side in enumerate(sides))
    terms = model.A.tocoo()
    graph.add_weighted_edges_from(
        zip((~terms.row).tolist(), terms.col.tolist(), terms.data.tolist(), strict=True)
    )
    hashes = nx.weisfeiler_lehman_subgraph_hashes(graph, "weight", "kind", _REFINEMENT_ROUNDS)
    by_colour = defaultdict(list)
    for position, group in enumerate(groups):
        by_colour[hashes[group[0]][-1]].append(position)
    return [np.array(positions) for positions in by_colour.values() if len(positions) > 1]


def shared_evenly(
    points: NDArray[Any], tickets: Ints, groups: list[Ints]
) -> tuple[NDArray[Any], Ints]:
    """The solutions and their tickets, after exchanges that even out twins to within one ticket.

    Each twin in turn takes its tickets from the solutions with the most places still open for its
    group, which leaves enough for the others (Ryser, 1957). That splits at most one solution. As
    many twins as can take the same tickets do so, which keeps the list short.
    """
    count = len(points)
    max_splits = sum(len(group) - 1 for group in groups)
    shared = np.zeros((count + max_splits, points.shape[1]), points.dtype)
    shared[:count] = points
    tickets = np.pad(tickets, (0, max_splits))
    for group in (group for group in groups if len(group) > 1):
        open_places = np.zeros(len(shared), dtype=np.int64)
        open_places[:count] = shared[:count, group].sum(axis=1)
        shared[:count, group] = 0
        waiting = group
        while n_left := len(waiting):
            # Each twin is due so many tickets, and `owed_more` of them are due one more.
            due, owed_more = divmod(int(open_places[:count] @ tickets[:count]), n_left)
            order = np.argsort(-open_places[:count], kind="stable")
            n_within_due = tickets[order].cumsum().searchsorted(due, "right")
            taken, others = np.split(order, [n_within_due])
            if rest := due - tickets[taken].sum():
                # Split the next solution in two, of which one has just the missing tickets.
                split = others[0]
                shared[count], open_places[count] = shared[split], open_places[split]
                tickets[count] = rest
                tickets[split] -= rest
                taken = np.append(taken, count)
                count += 1
            # Enough twins must wait to take the extra tickets, and to fill the other solutions.
            n_waiting = max(owed_more, open_places[others].max(initial=0))
            n_taking = open_places[taken].min(initial=n_left - n_waiting)
            taking, waiting = np.split(waiting, [n_taking])
            shared[np.ix_(taken, taking)] = 1
            open_places[taken] -= len(taking)
    return shared[:count], tickets[:count]
