"""A small stand-in for a large tree prior, fine where the answers say that cuts are likely.

The prior of `Neighbors` cuts each edge of a spanning tree with its own chance. Contracting pieces
of the tree into single nodes keeps the integer program small. An *apart* set is one that an answer
has split, so some edge between its nodes is cut.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array

from truedraw.model.core import Floats, Ints

# An edge's mass is its rough chance of a cut, given the splits. A group holds less than twice this
# mass, and the edges within an apart set at least 1, so no group can hold such a set.
_MAX_MASS = 0.45


def coarsen(
    edges: Ints, cut_chance: Floats, apart: Sequence[Ints], size: int
) -> tuple[Ints, Ints, Floats]:
    """Tie the nodes of a connected graph into about `size` groups, none holding an `apart` set.

    `cut_chance` has each edge's chance of a cut. Returns each node's group, and the edges of a tree
    on the groups with their own chances. A group is a piece of a spanning tree. The edge above it
    takes over the chances of the cuts inside it, so a union of groups is about as likely to be pure
    as it was.
    """
    order, parent, above = _rooted(edges, cut_chance)
    chance = np.r_[0.0, cut_chance[above]]  # of the edge above each node; nodes are now in preorder
    place = np.argsort(order)
    mass = _given_splits(parent, chance, [place[nodes] for nodes in apart])
    head = _pieces(parent, mass, min(mass.sum() / size, _MAX_MASS))
    heads, piece = np.unique(head, return_inverse=True)
    group = piece[place]
    joined = np.column_stack([piece[heads], piece[parent[heads]]])[1:]
    # 1 − Π(1 − chance) over each piece. The root's piece has no edge above it.
    lumped = -np.expm1(np.bincount(piece, np.log1p(-chance)))[1:]
    return group, joined, lumped


def _rooted(edges: Ints, cut_chance: Floats) -> tuple[Ints, Ints, Ints]:
    """The spanning tree of the edges least likely to be cut, rooted at the busiest node.

    Returns its nodes in preorder, the position of each one's parent in that order, and the index in
    `edges` of the edge above each node but the root.
    """
    from scipy.sparse.csgraph import depth_first_order, minimum_spanning_tree

    n = int(edges.max()) + 1
    by_cut_chance = np.argsort(cut_chance, kind="stable")
    ends = np.sort(edges[by_cut_chance], axis=1)
    # Of parallel edges, the least likely to be cut is kept. An edge's weight is its rank plus 1,
    # since scipy reads 0 as no edge, and so the tree's weights say which edges it took.
    _, rank = np.unique(ends[:, 0] * n + ends[:, 1], return_index=True)
    graph = coo_array((rank + 1.0, (ends[rank, 0], ends[rank, 1])), shape=(n, n))
    tree = minimum_spanning_tree(graph)
    tree = (tree + tree.T).tocsr()
    root = int(np.bincount(edges.ravel()).argmax())
    order, before = depth_first_order(tree, root)
    above = by_cut_chance[tree[order[1:], before[order[1:]]].astype(np.int64) - 1]
    return order.astype(np.int64), np.r_[0, np.argsort(order)[before[order[1:]]]], above


def _given_splits(parent: Ints, chance: Floats, apart: Sequence[Ints]) -> Floats:
    """Rough chances of a cut, given that some edge between the nodes of each set is cut."""
    n = len(parent)
    parents = parent.tolist()
    stops = list(range(1, n + 1))  # a node's subtree runs from itself to its stop
    for node in range(n - 1, 0, -1):
        stops[parents[node]] = max(stops[parents[node]], stops[node])
    stop = np.array(stops)
    mass = chance.copy()
    for nodes in apart:
        # An edge lies between the set's nodes if its subtree has some of them, but not all.
        seen = np.r_[0, np.cumsum(np.bincount(nodes, minlength=n))]
        below = seen[stop] - seen[:-1]
        between = (below > 0) & (below < len(nodes))
        mass[between] = np.maximum(mass[between], chance[between] / chance[between].sum())
    return mass


def _pieces(parent: Ints, mass: Floats, min_mass: float) -> Ints:
    """From the leaves up, close a piece once it has enough mass. Returns each node's piece's head.

    Light siblings are bundled into one piece, or a node with many leaves could not be divided.
    """
    n = len(parent)
    parents = parent.tolist()
    masses = mass.tolist()
    tied = list(parents)  # an earlier node of the same piece, or for a head the node itself
    load = [0.0] * n
    waiting: dict[int, list[int]] = {}
    for node in range(n - 1, 0, -1):
        up = parents[node]
        weight = load[node] + masses[node]
        if weight >= min_mass:
            tied[node] = node
            continue
        load[up] += weight
        waiting.setdefault(up, []).append(node)
        if load[up] >= min_mass:
            load[up] = 0.0
            for sibling in waiting.pop(up):
                tied[sibling] = node
    for node in range(n):
        tied[node] = tied[tied[node]]
    return np.array(tied)
