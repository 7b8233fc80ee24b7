"""The hot loops. Each releases the GIL, and returns at a budget of work."""

from collections.abc import Sequence
from typing import overload

import numpy
from numpy.typing import NDArray

class TooLarge(MemoryError):
    pass

class Rows:
    """Integers 0 <= x <= upper with row_lower <= Ax <= row_upper."""

    def __init__(
        self,
        starts: NDArray[numpy.int64],
        columns: NDArray[numpy.int32],
        coefficients: NDArray[numpy.int64],
        row_lower: NDArray[numpy.float64],
        row_upper: NDArray[numpy.float64],
        upper: NDArray[numpy.int64],
    ) -> None: ...
    def arrays(
        self,
    ) -> tuple[
        NDArray[numpy.int64],
        NDArray[numpy.int32],
        NDArray[numpy.float64],
        NDArray[numpy.float64],
        NDArray[numpy.float64],
        NDArray[numpy.int64],
    ]:
        """The arguments that make these rows."""

    def propagate(
        self, lower: NDArray[numpy.float64], upper: NDArray[numpy.float64]
    ) -> NDArray[numpy.uint8]:
        """Tighten boxes, a column each, in place. 0 marks those found empty."""

def tidy(rows: Rows) -> Rows:
    """
    Equivalent rows: none redundant, no two parallel, with small coefficients.
    """

class Renaming:
    """x = offsets + signs * y[sources]; a source of -1 is 0."""

    def then(self, next: Renaming) -> Renaming: ...
    def applied_to(self, rows: Rows) -> Rows: ...
    def sources(self) -> NDArray[numpy.int32]: ...
    def signs(self) -> NDArray[numpy.int64]: ...
    def offsets(self) -> NDArray[numpy.int64]: ...

def simplified(rows: Rows, kept: int, is_thorough: bool, most_work: int) -> Rows:
    """
    Rows under which the same assignments of the first `kept` variables extend.
    """

def tighten_bounds(rows: Rows) -> Renaming | None: ...
def merge_copies(rows: Rows) -> Renaming | None: ...
def component_labels(
    starts: NDArray[numpy.int64], columns: NDArray[numpy.int32], variables: int
) -> NDArray[numpy.int32]:
    """For each variable, the first one that a chain of rows links it to."""

def determined(rows: Rows, known: NDArray[numpy.uint8]) -> NDArray[numpy.uint8]:
    """The known variables, and each that they are proved to determine."""

def find_switches(rows: Rows) -> list[tuple[int, int]]:
    """
    Each side (2 * row, or 2 * row + 1 for the lower) that has a switch, with that switch.
    """

class RowDefinition:
    @property
    def variable(self) -> int: ...
    @property
    def sides(self) -> list[int]: ...
    @property
    def parents(self) -> list[int]: ...
    @property
    def is_gate(self) -> bool: ...

class RowDefinitions:
    """The variables that others determine."""

    def __init__(self, rows: Rows) -> None: ...
    def parents_first(self) -> list[RowDefinition]: ...
    def gate_inputs(
        self, rows: Rows, most: int
    ) -> tuple[NDArray[numpy.int64], NDArray[numpy.int32]]:
        """
        The starts and items of each variable's inputs: none unless it is a gate.
        """

class Requirement:
    """A sum of (variable, coefficient) terms lies in one of sorted runs."""

    def __init__(
        self, terms: Sequence[tuple[int, int]], allowed: Sequence[tuple[int, int]]
    ) -> None: ...

class Graph:
    """
    A set of points. A part is a node if it is 0 or more, and otherwise a leaf.
    """

    @property
    def variables(self) -> int: ...
    @property
    def roots(self) -> list[int]:
        """None if there is no point."""

    @property
    def edges(self) -> int: ...
    @property
    def leaves(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    def edges_of(self, node: int) -> NDArray[numpy.int32]:
        """The node is the union of these products of two parts."""

    def ranges_of(self, leaf: int) -> list[tuple[int, int, int]]:
        """Variables with their bounds. Those that no leaf mentions are 0."""

    def log_sums(
        self, rates: NDArray[numpy.float64], inputs: NDArray[numpy.float64]
    ) -> NDArray[numpy.float64]:
        """ln of the sum of exp(rates . x) under each root."""

    def moments(self, rates: NDArray[numpy.float64]) -> tuple[float, NDArray[numpy.float64]]:
        """
        ln of the sum of exp(rates . x) under the root, and each variable's mean.
        """

    def counts_modulo(self, modulus: int, inputs: NDArray[numpy.uint32]) -> NDArray[numpy.uint32]:
        """The number of points under each root."""

    def range_of(self, terms: Sequence[tuple[int, int]]) -> tuple[int, int]:
        """The least and the most that the terms add up to."""

    def conditioned(self, requirements: Sequence[Requirement], most_work: int) -> Graph | None:
        """The points that meet the requirements; None if that takes more work."""

    @staticmethod
    def product(graphs: Sequence[Graph]) -> Graph:
        """All combinations of their points, in the variables of each in turn."""

    def __getstate__(self) -> tuple[int, int, list[bytes]]: ...
    def __setstate__(self, arg: tuple[int, int, Sequence[bytes]], /) -> None: ...

class Compilation:
    """Builds a graph, a little at a time."""

    def run(self, until: int, room: int) -> bool:
        """
        Go on until `work` reaches `until`, or `nbytes` passes `room`. True once finished.
        """

    @property
    def work(self) -> int: ...
    @property
    def work_left(self) -> float:
        """A guess, or 0 if there is no telling."""

    @property
    def nbytes(self) -> int: ...
    def take(self) -> Graph:
        """Hand the finished graph over."""

    def cut(self) -> Graph | None:
        """
        Hand over the graph so far, whose roots are the next one's inputs, if it can now.
        """

class Shape:
    """Choices, and the order in which tables join them."""

    def log_edges(self) -> NDArray[numpy.float64]:
        """log2 of a bound on the edges of each join."""

    def open_rows(self) -> NDArray[numpy.int32]:
        """The rows that some combination of options breaks."""

    def product(self) -> Graph:
        """Every combination of options."""

class Shapes:
    """
    Makes shapes of one program. None stands for one that it has made, or cannot.
    """

    def __init__(
        self,
        rows: Rows,
        input_starts: NDArray[numpy.int64],
        inputs: NDArray[numpy.int32],
        switches: Sequence[tuple[int, int]],
    ) -> None: ...
    def written(self) -> Shape: ...
    def row_closing(self, equalities_first: bool) -> Shape | None: ...
    def largest_first(self) -> Shape | None: ...
    def first_mention(self) -> Shape | None: ...

class Search(Compilation):
    """Top down, with learned clauses."""

    def __init__(
        self, rows: Rows, sampled: int, ordering_work: int, tree_weight: float, fault: int = 0
    ) -> None: ...

def has_point(
    rows: Rows, lower: NDArray[numpy.int64], upper: NDArray[numpy.int64], most_work: int
) -> tuple[bool | None, int]:
    """
    Whether a point has its leading variables in these ranges, if known; and the work.
    """

class Tables(Compilation):
    """Bottom up. Given losses, it relaxes rows to keep joins small."""

    @overload
    def __init__(self, shape: Shape) -> None: ...
    @overload
    def __init__(
        self, shape: Shape, losses: NDArray[numpy.float64], most_edges: float, edges_in_all: float
    ) -> None: ...
    def relaxed_rows(self) -> NDArray[numpy.int32]: ...
    @property
    def short_of_memory(self) -> bool: ...

class Elimination(Compilation):
    """By buckets. TooLarge if no order is found that fits."""

    def __init__(self, rows: Rows, definitions: RowDefinitions, planning_work: int) -> None: ...

class Relaxed:
    """Rows that are not enforced, with the multipliers of their sides."""

    def __init__(
        self,
        rows: NDArray[numpy.int32],
        of_high: NDArray[numpy.float64],
        of_low: NDArray[numpy.float64],
    ) -> None: ...

class Diagram:
    """A graph's points, weighted by exp(rates . x)."""

    def __init__(
        self, graph: Graph, rates: NDArray[numpy.float64], rows: Rows, relaxed: Relaxed
    ) -> None: ...
    @property
    def log_sum(self) -> float: ...
    @property
    def screen_breadth(self) -> float:
        """The words that a step tests, on average."""

    def log_sums(self) -> NDArray[numpy.float64]:
        """Of every part; that of part p is at p + graph.leaves."""

    def accept(
        self, most: int, wanted: int, seed: Sequence[int]
    ) -> tuple[NDArray[numpy.float64], NDArray[numpy.int64], int, int]:
        """
        Propose until `wanted` points are accepted or `most` are proposed. Returns those points,
        a row each; their boxes, if any; the number proposed; and the steps taken.
        """

    def expand(
        self, parts: Sequence[int], count: int, seed: Sequence[int]
    ) -> NDArray[numpy.float64]:
        """
        Draws from the product of these parts, a row each, whatever rows they break.
        """

class BoxSampler:
    """Disjoint boxes, a row each, with ln q = rates . x + offset."""

    def __init__(
        self,
        rows: Rows,
        definitions: RowDefinitions,
        c: NDArray[numpy.float64],
        lower: NDArray[numpy.float64],
        upper: NDArray[numpy.float64],
        rates: NDArray[numpy.float64],
        means: NDArray[numpy.float64],
        offsets: NDArray[numpy.float64],
        shares: NDArray[numpy.float64],
    ) -> None: ...
    def accept(
        self, most: int, wanted: int, seed: Sequence[int]
    ) -> tuple[NDArray[numpy.float64], NDArray[numpy.int64], int, int]:
        """
        Propose until `wanted` points are accepted or `most` are proposed. Returns those points,
        a row each; their boxes, if any; the number proposed; and the steps taken.
        """

class Matching:
    """Assignments. The tables have a row for each person."""

    def __init__(
        self,
        variables: NDArray[numpy.int32],
        shares: NDArray[numpy.float64],
        shrinks: NDArray[numpy.float64],
        rows: Rows,
        relaxed: Relaxed,
    ) -> None: ...
    def accept(
        self, most: int, wanted: int, seed: Sequence[int]
    ) -> tuple[NDArray[numpy.float64], NDArray[numpy.int64], int, int]:
        """
        Propose until `wanted` points are accepted or `most` are proposed. Returns those points,
        a row each; their boxes, if any; the number proposed; and the steps taken.
        """

    def complete(self, taken: Sequence[int], seed: Sequence[int]) -> list[int]:
        """
        The places of all persons, given those of the first; none after a rejection.
        """

class Landscape:
    """What every chain on a program shares."""

    def __init__(
        self,
        rows: Rows,
        units: NDArray[numpy.float64],
        move_starts: NDArray[numpy.int64],
        move_sides: NDArray[numpy.int32],
        gates: NDArray[numpy.int32],
        gate_starts: NDArray[numpy.int64],
        gate_rows: NDArray[numpy.int32],
    ) -> None: ...

class MarkovChain:
    """It may break constraints, at a price."""

    def watch(
        self, wait: int, spacing: int, count: int, budget: int
    ) -> tuple[NDArray[numpy.int64], int]:
        """
        The point at every `spacing`-th feasible step, a row each, and the wait that is left.
        """

    def anneal(
        self, blends: NDArray[numpy.float64], steps: int, until_feasible: bool = False
    ) -> NDArray[numpy.float64]:
        """Step at each blend in turn. Returns the potential before each."""

    def point(self) -> NDArray[numpy.int64]: ...
    def histogram(self) -> NDArray[numpy.int64]: ...
    @property
    def total_violation(self) -> int: ...
    @property
    def work(self) -> int: ...
    @property
    def steps(self) -> int: ...
    @property
    def accepted(self) -> int: ...

class Chain(MarkovChain):
    """A Markov chain on the box, in which rows may break."""

    def __init__(
        self,
        landscape: Landscape,
        c: NDArray[numpy.float64],
        base: NDArray[numpy.float64],
        prices: NDArray[numpy.float64],
        penalties: NDArray[numpy.float64],
        tail_slope: float,
        focus: float,
        point: NDArray[numpy.int64],
        seed: Sequence[int],
        fixed: int = -1,
    ) -> None: ...

class Network:
    """Choices, and nodes that are computed from them."""

    def __init__(
        self,
        operations: NDArray[numpy.int32],
        argument_starts: NDArray[numpy.int64],
        arguments: NDArray[numpy.int64],
        literal_starts: NDArray[numpy.int64],
        literals: NDArray[numpy.int64],
        parameter_starts: NDArray[numpy.int64],
        parameters: NDArray[numpy.int64],
        domain_starts: NDArray[numpy.int64],
        domains: NDArray[numpy.int64],
        is_constraint: NDArray[numpy.uint8],
        is_implied: NDArray[numpy.uint8],
        outputs: NDArray[numpy.int32],
    ) -> None: ...
    def computed(self, choices: NDArray[numpy.int64]) -> NDArray[numpy.int64]:
        """The value of every node, clamped to its bounds."""

class Group:
    """Choices, and the value of each for each class."""

    def __init__(self, members: NDArray[numpy.int32], values: NDArray[numpy.int64]) -> None: ...

class DomainSearch:
    """Finds each solution of a network once."""

    def __init__(
        self,
        network: Network,
        requirement: Sequence[int] | None = None,
        seed: Sequence[int] | None = None,
        hints: NDArray[numpy.int64] | None = None,
    ) -> None: ...
    def solutions(self, most: int, until: int) -> tuple[NDArray[numpy.int64], bool]:
        """
        The outputs of further solutions, a row each, and whether there are no more.
        """

    def values(self) -> NDArray[numpy.int64]:
        """Of every node, at the last solution."""

    @property
    def work(self) -> int: ...

class Enumeration(Compilation):
    """Lists a network's solutions."""

    def __init__(self, network: Network) -> None: ...

class ChoiceBlock:
    """Choices that are drawn together."""

    def __init__(
        self,
        kind: int,
        group: Group,
        numbers: NDArray[numpy.int64],
        chances: NDArray[numpy.float64],
        stratum_starts: NDArray[numpy.int64],
    ) -> None: ...

class Shuffle:
    """Draws a network's choices, block by block."""

    def __init__(
        self,
        network: Network,
        blocks: Sequence[ChoiceBlock],
        checked: NDArray[numpy.uint8],
        weights: NDArray[numpy.float64],
        ceiling: float,
    ) -> None: ...
    def accept(
        self, most: int, wanted: int, seed: Sequence[int]
    ) -> tuple[NDArray[numpy.float64], NDArray[numpy.int64], int, int]:
        """
        Propose until `wanted` points are accepted or `most` are proposed. Returns those points,
        a row each; their boxes, if any; the number proposed; and the steps taken.
        """

class NarrowedShuffle:
    """A shuffle under requirements."""

    def __init__(self, shuffle: Shuffle, requirements: Sequence[Requirement]) -> None: ...
    def accept(
        self, most: int, wanted: int, seed: Sequence[int]
    ) -> tuple[NDArray[numpy.float64], NDArray[numpy.int64], int, int]:
        """
        Propose until `wanted` points are accepted or `most` are proposed. Returns those points,
        a row each; their boxes, if any; the number proposed; and the steps taken.
        """

class Exchange:
    """Choices that exchange classes, or values."""

    def __init__(
        self, group: Group, change_share: float, is_sequence: bool, is_circuit: bool
    ) -> None: ...

class Neighbourhood:
    """What every chain on a network shares."""

    def __init__(
        self,
        network: Network,
        exchanges: Sequence[Exchange],
        weights: NDArray[numpy.float64],
        units: NDArray[numpy.float64],
        watched: NDArray[numpy.int32],
    ) -> None: ...

class ChoiceChain(MarkovChain):
    """A chain on a network's choices."""

    def __init__(
        self,
        neighbourhood: Neighbourhood,
        penalties: NDArray[numpy.float64],
        tail_slope: float,
        is_weighted: bool,
        point: NDArray[numpy.int64],
        seed: Sequence[int],
    ) -> None: ...
