"""UAI Markov and Bayesian networks: p(x) ∝ the product of the tables' entries at x.

A zero entry forbids its assignment, and lines that start with `c` or `#` are comments. Tables
become helper variables, named like `x7>=2` and `and#3`. A positive table over two binary variables
needs one at most.
"""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from truedraw._limits import UNLIMITED, Limits
from truedraw.model.core import Bools, Floats, Model
from truedraw.model.formats.builder import FormulaBuilder, numbered
from truedraw.model.formats.pieces import lines, words
from truedraw.model.formats.tokens import MAX_ROWS, MAX_VARIABLES, error, expected, integer, weight

MAX_TABLE = 1_000_000
_MAX_INVERTED_TABLE = 4096  # entries; Möbius inversion is not tried on a larger table

# A conjunction of conditions (variable, k, holds), each saying that [x ≥ k] is `holds`.
Event = tuple[tuple[int, int, bool], ...]
Cell = tuple[int, ...]
_MAX_SCOPE = 64  # variables; a longer product of sizes is not worth working out
_ROUNDING = 2.0**-50  # of the largest log entry


class _Tokens:
    """The words of the file; line breaks mean nothing, except to comments."""

    def __init__(self, text: str, limits: Limits) -> None:
        self.line = 1
        self.rest = self._scan(text, limits)

    def _scan(self, text: str, limits: Limits) -> Iterator[str]:
        for self.line, content in enumerate(lines(text.rstrip(), limits), 1):
            rest = words(content.partition("#")[0], limits)
            if (first := next(rest, "c")) not in ("c", "C"):
                yield first
                yield from rest

    def word(self, what: str) -> str:
        if (token := next(self.rest, None)) is None:
            raise error(self.line, f"the file is truncated: {what} is missing")
        return token

    def integer(self, what: str, low: int, high: int) -> int:
        return integer(self.word(what), self.line, what, low, high)


def read_uai(text: str, limits: Limits = UNLIMITED) -> Model:
    tokens = _Tokens(text, limits)
    kind = tokens.word("the network's type")
    if kind.upper() not in ("MARKOV", "BAYES"):
        raise expected(tokens.line, "MARKOV or BAYES", kind)
    n = tokens.integer("a number of variables", 0, MAX_VARIABLES)
    sizes = [tokens.integer("a domain size", 1, MAX_TABLE) for _ in range(n)]
    functions = tokens.integer("a number of functions", 0, MAX_ROWS)
    scopes = [_scope(tokens, sizes) for _ in range(functions)]
    builder = FormulaBuilder(numbered(range(n), limits), limits, upper=[size - 1 for size in sizes])

    def literals(event: Event) -> list[int]:
        return [builder.at_least(v, k) * (1 if holds else -1) for v, k, holds in event]

    log_weight: defaultdict[Event, float] = defaultdict(float)
    for scope in limits.checked(scopes):
        table = _table(tokens, [sizes[v] for v in scope])
        for event in _forbidden_events(scope, table == 0, limits):
            builder.clause(f"line {tokens.line}", [-literal for literal in literals(event)])
        for event, log_factor in limits.checked(_log_terms(scope, table, limits).items()):
            log_weight[event] += log_factor
    if (extra := next(tokens.rest, None)) is not None:
        raise expected(tokens.line, "the end of the file after the last table", extra)
    builder.log_weight_constant = log_weight.pop((), 0.0)  # the empty event always holds
    for event, log_factor in limits.checked(log_weight.items()):
        if log_factor:
            builder.log_weight[builder.conjunction(literals(event))] += log_factor
    return builder.model()


def _scope(tokens: _Tokens, sizes: list[int]) -> list[int]:
    """A function's variables, without those that have a single value."""
    length = tokens.integer("the size of a scope", 0, len(sizes))
    scope = [tokens.integer("a variable", 0, len(sizes) - 1) for _ in range(length)]
    if len(set(scope)) < length:
        raise error(tokens.line, "a scope names a variable twice")
    scope = [v for v in scope if sizes[v] > 1]
    if len(scope) > _MAX_SCOPE or math.prod(sizes[v] for v in scope) > MAX_TABLE:
        raise error(tokens.line, f"tables of over {MAX_TABLE:,} entries are not supported")
    return scope


def _table(tokens: _Tokens, shape: list[int]) -> Floats:
    size = math.prod(shape)
    claimed = tokens.word("the size of a table")
    if claimed != str(size):
        raise expected(tokens.line, f"the size of a full table, {size}", claimed)
    entries = [weight(tokens.word("a table entry"), tokens.line) for _ in range(size)]
    return np.array(entries).reshape(shape)  # the last variable changes fastest


def _equality_event(scope: list[int], shape: Cell, cell: Cell | list[int | slice]) -> Event:
    """The event that the variables equal `cell`, where a slice leaves its variable free.

    x = k is written as [x ≥ k] and not [x ≥ k + 1].
    """
    return tuple(
        sorted(
            (v, threshold, threshold == k)
            for v, size, k in zip(scope, shape, cell, strict=True)
            if isinstance(k, int)
            for threshold in (k, k + 1)
            if 0 < threshold < size
        )
    )


def _threshold_event(scope: list[int], cell: Cell) -> Event:
    """The event that each variable is at least its value in `cell`."""
    return tuple(sorted((v, k, True) for v, k in zip(scope, cell, strict=True) if k))


def _cells(mask: Bools) -> Iterator[Cell]:
    return (tuple(cell.tolist()) for cell in np.argwhere(mask))


def _forbidden_events(scope: list[int], zero: Bools, limits: Limits) -> Iterator[Event]:
    """Events that cover the zero entries, each widened over the variables that do not matter."""
    covered = np.zeros(zero.shape, dtype=bool)
    for cell in limits.checked(_cells(zero)):
        if covered[cell]:
            continue
        block: list[int | slice] = list(cell)
        for axis, k in enumerate(cell):
            block[axis] = slice(None)
            if not zero[tuple(block)].all():
                block[axis] = k
        covered[tuple(block)] = True
        yield _equality_event(scope, zero.shape, block)


def _log_terms(scope: list[int], table: Floats, limits: Limits) -> dict[Event, float]:
    """ln(table) as a weighted sum of events, in whichever of two ways needs fewer products.

    One is Möbius inversion, over events x ≥ cell. The other is the commonest entry as a constant,
    with a correction on the event x = cell for each other entry. Zero entries are forbidden
    separately, so they may get any value here.
    """
    positive = np.asarray(table > 0)
    if not positive.any():
        return {}
    log_table = np.log(np.where(positive, table, 1.0))
    log_values, counts = np.unique(log_table[positive], return_counts=True)
    log_commonest = float(log_values[counts.argmax()])
    is_exception = positive & (log_table != log_commonest)
    if 1 < table.size <= _MAX_INVERTED_TABLE:
        increments = _mobius_inversion(log_table, free=~positive)
        corners = list(_cells(increments != 0))
        products = sum(len(cell) - cell.count(0) > 1 for cell in corners)
        if products <= is_exception.sum():
            return {_threshold_event(scope, cell): float(increments[cell]) for cell in corners}
    exceptions = limits.checked(_cells(is_exception))
    terms = {
        _equality_event(scope, table.shape, cell): float(log_table[cell]) - log_commonest
        for cell in exceptions
    }
    return terms | {(): log_commonest}


def _mobius_inversion(log_table: Floats, free: Bools) -> Floats:
    """The increments whose sum over k ≤ x is log_table[x], except at the `free` entries.

    A free entry may take any value, so it gets the one that makes its own increment zero.
    """
    increments = log_table
    for axis in range(log_table.ndim):
        increments = np.diff(increments, axis=axis, prepend=0.0)
    # Changing one entry moves the increments at it and just after it, with alternating signs.
    # With no free entry `signs` is not used, so it is not built.
    signs = (-1.0) ** np.indices((2,) * log_table.ndim).sum(axis=0) if free.any() else increments
    for cell in _cells(free):
        after = increments[tuple(slice(k, k + 2) for k in cell)]
        after -= increments[cell] * signs[tuple(map(slice, after.shape))]
    # What is left of a difference that is zero but for rounding is not worth a variable.
    increments[np.abs(increments) <= _ROUNDING * np.abs(log_table).max()] = 0
    return increments
