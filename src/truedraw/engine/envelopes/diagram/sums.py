"""Sums over a diagram: in logarithms for weights, and in Python's integers for counts."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truedraw._limits import Limits
from truedraw.engine.envelopes.diagram.build import Join, Leaf
from truedraw.model import Floats


def count(nodes: Iterable[Leaf | Join]) -> int:
    counts: dict[int, NDArray[Any]] = {}
    for k, node in enumerate(nodes):
        if isinstance(node, Leaf):
            counts[k] = np.ones(node.values.shape[1], dtype=np.int64)
            continue
        left, right = (counts.pop(child) for child in node.nodes)
        if object in (left.dtype, right.dtype) or (
            int(left.max()) * int(right.max()) * int(np.diff(node.starts).max()) >= 2**63
        ):
            left, right = left.astype(object), right.astype(object)
        edges = left.take(node.states[0])
        if (right != 1).any():
            edges *= right.take(node.states[1])
        counts[k] = np.add.reduceat(edges, node.starts[:-1])
    return int(counts[k].sum())


def log_sum(
    nodes: Iterable[Leaf | Join],
    rates: Floats,
    limits: Limits,
    ladders: dict[int, Any] | None = None,
) -> float:
    """ln Σ exp(rates·x). `ladders` gets each state's running total of its edges' chances."""
    sums: dict[int, Floats] = {}
    for k, node in enumerate(nodes):
        if isinstance(node, Leaf):
            sums[k] = rates[node.variables] @ node.values
            continue
        limits.check_time()
        edges = sums.pop(node.nodes[0]).take(node.states[0])
        edges += sums.pop(node.nodes[1]).take(node.states[1])
        if len(edges) == len(node.starts) - 1:
            sums[k] = edges
            continue
        first = node.starts[:-1].astype(np.intp)
        state = np.repeat(np.arange(len(first)), node.starts[1:] - first)
        top = np.full(len(first), -np.inf)
        np.maximum.at(top, state, edges)
        edges -= top.take(state)
        total = np.bincount(state, np.exp(edges, out=edges))
        sums[k] = top + np.log(total)
        if ladders is not None:
            # Chances in units of 2^-53. The running total wraps around, but its differences do not.
            edges *= (2.0**53 / total).take(state)
            ladder = np.zeros(len(edges) + 1, dtype=np.int64)
            ladders[k] = ladder, int(np.diff(node.starts).max() - 1).bit_length()
            np.cumsum(edges.astype(np.int64), out=ladder[1:])
    return float(np.logaddexp.reduce(sums[k]))


def trim(nodes: list[Leaf | Join]) -> None:
    """Remove, in place, the states that lead to no point."""
    renumber: dict[int, NDArray[Any]] = {}
    for k in reversed(range(len(nodes))):
        node, alive = nodes[k], renumber.pop(k, None)
        if isinstance(node, Leaf):
            if alive is not None:
                nodes[k] = Leaf(node.variables, node.values[:, alive])
            continue
        states, starts = list(node.states), node.starts
        if alive is not None:
            degrees = np.diff(starts)
            edges = np.flatnonzero(np.repeat(alive, degrees))
            states = [column.take(edges) for column in states]
            starts = np.concatenate([[0], degrees[alive].cumsum()]).astype(np.int32)
        for side, child in enumerate(node.nodes):
            below = nodes[child]
            used = np.zeros(
                below.values.shape[1] if isinstance(below, Leaf) else len(below.starts) - 1, bool
            )
            used[states[side]] = True
            if not used.all():
                renumber[child] = used
                states[side] = (used.cumsum() - 1).astype(states[side].dtype).take(states[side])
        nodes[k] = Join(node.nodes, (states[0], states[1]), starts)
