"""The candidates that a model cannot tell apart."""

from collections import defaultdict

import numpy as np
from scipy.sparse import csc_array

from truedraw.model import Floats, Ints, Model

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


def shared_evenly(points: Floats, tickets: Ints, groups: list[Ints]) -> tuple[Floats, Ints]:
    """The solutions with twins exchanged, so that twins are on as many tickets, to within one.

    Each twin in turn takes its tickets from the solutions with the most places still open for its
    group, which leaves enough for the others (Ryser, 1957). That splits at most one solution.
    """
    count = len(points)
    room = sum(len(group) - 1 for group in groups)
    points = np.vstack([points, np.zeros((room, points.shape[1]))])
    tickets = np.pad(tickets, (0, room))
    for group in groups:
        places = points[:, group].sum(axis=1).astype(np.int64)
        points[:, group] = 0
        for left, j in zip(range(len(group), 0, -1), group, strict=True):
            due = int(places @ tickets) // left
            order = np.argsort(-places[:count], kind="stable")
            whole = order[tickets[order].cumsum() <= due]
            if rest := due - tickets[whole].sum():
                split = order[len(whole)]
                points[count], places[count] = points[split], places[split]
                tickets[count] = rest
                tickets[split] -= rest
                whole = np.append(whole, count)
                count += 1
            points[whole, j] = 1
            places[whole] -= 1
    return points[:count], tickets[:count]
