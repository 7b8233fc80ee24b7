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
    ) -> None:
        """
        `starts`, `columns` and `coefficients` are A in CSR form. Row bounds are whole
        numbers or infinite. Raises OverflowError if a row's activity can span more than
        2**60.
        """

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
        """
        The constructor's arguments for these rows, but with float coefficients. A bound
        that cannot be broken becomes infinite, except in an equality.
        """

    def propagate(
        self, lower: NDArray[numpy.float64], upper: NDArray[numpy.float64]
    ) -> NDArray[numpy.uint8]:
        """
        Tighten boxes in place, losing no feasible point. `lower` and `upper` have a row
        for each variable and a column for each box. Returns 0 for each box that is proved
        empty, and 1 for the others.
        """

def tidy(rows: Rows) -> Rows:
    """
    Equivalent rows: none redundant, no two parallel, with small coefficients.
    """

class Renaming:
    """
    A substitution of new variables y for the old ones x, one to one on feasible
    points: `x = offsets + signs * y[sources]`, or just the offset where the source is
    -1.
    """

    def then(self, next: Renaming) -> Renaming:
        """The composition: this renaming, followed by `next`."""

    def applied_to(self, rows: Rows) -> Rows:
        """The same rows, in the new variables."""

    def sources(self) -> NDArray[numpy.int32]:
        """For each old variable, its new one, or -1 if it is fixed."""

    def signs(self) -> NDArray[numpy.int64]:
        """For each old variable, the coefficient of its new one."""

    def offsets(self) -> NDArray[numpy.int64]:
        """For each old variable, its constant term."""

def simplified(rows: Rows, kept: int, is_thorough: bool, most_work: int) -> Rows:
    """
    Rows over the same variables, with their clauses simplified, under which the same
    assignments of the first `kept` extend to a point. Other variables may be
    eliminated. With `is_thorough`, it also asks a SAT solver for shorter clauses. It
    stops after about `most_work` steps.
    """

def tighten_bounds(rows: Rows) -> Renaming | None:
    """
    The renaming that propagates bounds, shifts each lower bound to 0 and drops the
    fixed variables; None if nothing changes.
    """

def merge_copies(rows: Rows) -> Renaming | None:
    """
    The renaming that writes x in terms of y wherever a row says `x + y = b` or
    `x - y = b`; None if nothing changes.
    """

def component_labels(
    starts: NDArray[numpy.int64], columns: NDArray[numpy.int32], variables: int
) -> NDArray[numpy.int32]:
    """
    For each of the `variables` columns of a CSR matrix (`starts`, `columns`), the
    lowest column that a path of rows links it to.
    """

def determined(rows: Rows, known: NDArray[numpy.uint8]) -> NDArray[numpy.uint8]:
    """
    Extend the 0/1 mask `known` by each variable that the known ones are proved to
    determine, and return it. Some may be missed.
    """

def find_switches(rows: Rows) -> list[tuple[int, int]]:
    """
    The big-M inequalities, as pairs of a side and its switch: a binary variable that,
    set one way, holds the row's other variables at a bound.
    """

class RowDefinition:
    """How the rows determine one variable from others."""

    @property
    def variable(self) -> int:
        """The variable that is determined."""

    @property
    def sides(self) -> list[int]:
        """The sides that leave it at most one value, given its parents."""

    @property
    def parents(self) -> list[int]:
        """The variables that it is computed from."""

    @property
    def is_gate(self) -> bool:
        """True if inequalities pin it, and False if an equality does."""

class RowDefinitions:
    """The variables that others determine."""

    def __init__(self, rows: Rows) -> None:
        """Find the definitions in these rows."""

    def parents_first(self) -> list[RowDefinition]:
        """The definitions, each after those of its parents."""

    def gate_inputs(
        self, rows: Rows, most: int
    ) -> tuple[NDArray[numpy.int64], NDArray[numpy.int32]]:
        """
        Each variable's inputs, as the starts and items of CSR lists. A gate's inputs are
        its parents, with any that has inputs replaced by those. Other variables have
        none, and nor has a gate with more than `most`.
        """

class Requirement:
    """A constraint that a linear sum has one of some values."""

    def __init__(
        self, terms: Sequence[tuple[int, int]], allowed: Sequence[tuple[int, int]]
    ) -> None:
        """
        `terms` are (variable, coefficient). Their sum must lie in one of `allowed`, which
        are sorted, disjoint, closed intervals (lower, upper).
        """

class Graph:
    """
    A set of points. A leaf gives some variables a range each, an edge is the product
    of two parts, and a node is the disjoint union of its edges. Part p is a node if
    it is 0 or more, and otherwise leaf ~p. A variable that no leaf of a point
    mentions is 0 there.
    """

    @property
    def variables(self) -> int:
        """The number of variables."""

    @property
    def roots(self) -> list[int]:
        """
        The part that holds all points, in a list that is empty if there are none. A graph
        from `Compilation.cut` may have several.
        """

    @property
    def edges(self) -> int:
        """The number of edges."""

    @property
    def leaves(self) -> int:
        """The number of leaves."""

    @property
    def nbytes(self) -> int:
        """The memory in use, in bytes."""

    def edges_of(self, node: int) -> NDArray[numpy.int32]:
        """The node's edges, a row each: the two parts whose product it is."""

    def ranges_of(self, leaf: int) -> list[tuple[int, int, int]]:
        """
        The (variable, lower, upper) of each range of a leaf, given as a negative part.
        """

    def log_sums(
        self, rates: NDArray[numpy.float64], inputs: NDArray[numpy.float64]
    ) -> NDArray[numpy.float64]:
        """
        ln of the sum of `exp(rates . x)` under each root. `inputs` is this result for the
        graph that `Compilation.cut` gave just before, or empty if there was none.
        """

    def moments(self, rates: NDArray[numpy.float64]) -> tuple[float, NDArray[numpy.float64]]:
        """
        ln of the sum of `exp(rates . x)` under the root, and each variable's mean under
        those weights. The graph must have a point.
        """

    def counts_modulo(self, modulus: int, inputs: NDArray[numpy.uint32]) -> NDArray[numpy.uint32]:
        """
        The number of points under each root, modulo `modulus`. `inputs` is this result
        for the graph before, as in `log_sums`.
        """

    def range_of(self, terms: Sequence[tuple[int, int]]) -> tuple[int, int]:
        """
        The least and the most that the terms add up to, over the graph's points. It must
        have some.
        """

    def conditioned(self, requirements: Sequence[Requirement], most_work: int) -> Graph | None:
        """
        The graph of the points that meet all the requirements; None if that takes more
        than about `most_work`.
        """

    @staticmethod
    def product(graphs: Sequence[Graph]) -> Graph:
        """
        The Cartesian product of the graphs. Each one's variables follow those of the one
        before.
        """

    def __getstate__(self) -> tuple[int, int, list[bytes]]: ...
    def __setstate__(self, arg: tuple[int, int, Sequence[bytes]], /) -> None: ...

class Compilation:
    """
    Builds the `Graph` of a program's points, in calls that can be resumed.
    """

    def run(self, until: int, room: int) -> bool:
        """
        Go on until `work` reaches `until`, or `nbytes` passes `room`. True once finished.
        """

    @property
    def work(self) -> int:
        """The work so far, in this compiler's own units."""

    @property
    def work_left(self) -> float:
        """A guess at the work still to do, or 0 if there is no telling."""

    @property
    def nbytes(self) -> int:
        """The memory in use, in bytes."""

    def take(self) -> Graph:
        """Hand the finished graph over."""

    def cut(self) -> Graph | None:
        """
        Free memory by handing over the graph so far; None if it cannot now. The sums at
        its roots are the `inputs` of the next graph. Such graphs can be summed, but not
        drawn from.
        """

class Shape:
    """
    The plan for `Tables`: choices, and the order in which their tables are joined. A
    choice sets one variable, or a group of binary ones, by taking one of its options.
    """

    def log_edges(self) -> NDArray[numpy.float64]:
        """For each join, log2 of a bound on the edges that it adds to the graph."""

    def open_rows(self) -> NDArray[numpy.int32]:
        """The rows that some combination of options breaks."""

    def product(self) -> Graph:
        """The graph of every combination of options, whatever rows it breaks."""

class Shapes:
    """
    Makes shapes of one program, each method from another order of the variables. A
    method gives None if it finds no order, or would repeat an earlier shape. It
    raises InfeasibleError if it finds that some row cannot hold.
    """

    def __init__(
        self,
        rows: Rows,
        input_starts: NDArray[numpy.int64],
        inputs: NDArray[numpy.int32],
        switches: Sequence[tuple[int, int]],
    ) -> None:
        """
        `input_starts` and `inputs` are as from `RowDefinitions.gate_inputs`: a gate is
        placed after its inputs. `switches` are pairs of a big-M row (not a side) and its
        binary variable, which is placed before the rest of that row.
        """

    def written(self) -> Shape:
        """The shape in the variables' own order. It is never None."""

    def row_closing(self, equalities_first: bool) -> Shape | None:
        """
        The shape that greedily finishes the row that opens the least state in others.
        With `equalities_first`, it prefers equalities.
        """

    def largest_first(self) -> Shape | None:
        """The shape with the variables by falling largest coefficient."""

    def first_mention(self) -> Shape | None:
        """The shape with the variables by the first row that mentions each."""

class Search(Compilation):
    """Compiles top down, with component caching and learned clauses."""

    def __init__(
        self, rows: Rows, sampled: int, ordering_work: int, tree_weight: float, fault: int = 0
    ) -> None:
        """
        The graph has the values of the first `sampled` variables that extend to a point.
        `ordering_work` limits the search for a tree decomposition to branch by.
        `tree_weight` is the least branching score of that decomposition's centroid, where
        each open row of a variable scores 1.
        `fault` plants a bug for tests to catch (`Fault` in search.hpp); 0 is none.
        """

def has_point(
    rows: Rows, lower: NDArray[numpy.int64], upper: NDArray[numpy.int64], most_work: int
) -> tuple[bool | None, int]:
    """
    Whether the rows have a point with its leading variables from `lower` to `upper`,
    and the work spent. The answer is None if the search passes `most_work`, or its
    limit on memory, first.
    """

class Tables(Compilation):
    """Compiles bottom up, by joining the tables of a shape's choices."""

    @overload
    def __init__(self, shape: Shape) -> None:
        """Tables that enforce every row."""

    @overload
    def __init__(
        self, shape: Shape, losses: NDArray[numpy.float64], most_edges: float, edges_in_all: float
    ) -> None:
        """
        Tables that relax rows to keep joins small, so the graph may gain infeasible
        points. `losses` has the cost of relaxing each row, and the cheap ones tend to go
        first. `most_edges` is the limit for one join, and `edges_in_all` is what fits in
        memory for all joins.
        """

    def relaxed_rows(self) -> NDArray[numpy.int32]:
        """The rows that the graph does not enforce."""

    @property
    def short_of_memory(self) -> bool:
        """Whether `edges_in_all` ever allowed a join less than `most_edges`."""

class Elimination(Compilation):
    """Compiles by bucket elimination."""

    def __init__(self, rows: Rows, definitions: RowDefinitions, planning_work: int) -> None:
        """
        `definitions` are those of `rows`. `planning_work` limits the search for an
        elimination order. Raises TooLarge if a row is too long, or if no order is found
        whose tables are small enough.
        """

class Relaxed:
    """
    Rows that an envelope does not enforce, with their Lagrange multipliers. Where
    they hold, the envelope is the target times `exp(multipliers . slacks)`.
    """

    def __init__(
        self,
        rows: NDArray[numpy.int32],
        of_high: NDArray[numpy.float64],
        of_low: NDArray[numpy.float64],
    ) -> None:
        """
        `rows` are row numbers. `of_high` and `of_low` have, for each of those, the
        multipliers (0 or more) of its upper and its lower bound.
        """

class Diagram:
    """A graph's points, weighted by exp(rates . x)."""

    def __init__(
        self, graph: Graph, rates: NDArray[numpy.float64], rows: Rows, relaxed: Relaxed
    ) -> None:
        """
        `rates` has a log weight for each variable, with the tilt of `relaxed` included.
        `accept` tests the `relaxed` ones of `rows`. Only a graph that was built from a
        `Shape` may have any.
        """

    @property
    def log_sum(self) -> float:
        """ln of the total weight of the graph's points."""

    @property
    def screen_breadth(self) -> float:
        """
        The cost of a step of `accept`: the mean number of 64-bit words of packed slacks
        that it tests.
        """

    def log_sums(self) -> NDArray[numpy.float64]:
        """
        ln of the total weight of each part (node or leaf) of the graph. That of part p is
        at `p + graph.leaves`.
        """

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
        `count` weighted draws from the product of these parts of the graph, a row each.
        The relaxed rows are not tested.
        """

class BoxSampler:
    """
    Proposes from disjoint boxes, on each of which `ln q = rates . x + offset`.
    """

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
    ) -> None:
        """
        The target's log weight is `c . x`. Variables with `definitions` are computed.
        `lower`, `upper`, `rates` and `means` have a row for each box, and a column for
        each other variable. `means` are under q, and give a binary's chance of a 1.
        `offsets` and `shares` are by box. The shares of the mass are cumulative, up to 1.
        """

    def accept(
        self, most: int, wanted: int, seed: Sequence[int]
    ) -> tuple[NDArray[numpy.float64], NDArray[numpy.int64], int, int]:
        """
        Propose until `wanted` points are accepted or `most` are proposed. Returns those points,
        a row each; their boxes, if any; the number proposed; and the steps taken.
        """

class Matching:
    """
    Proposes assignments: each person in turn takes a place that is still free.
    """

    def __init__(
        self,
        variables: NDArray[numpy.int32],
        shares: NDArray[numpy.float64],
        shrinks: NDArray[numpy.float64],
        rows: Rows,
        relaxed: Relaxed,
    ) -> None:
        """
        The first three are square, with a row for each person and a column for each
        place. `variables` has the variable that is 1 if the person takes the place, or a
        negative number for none. Person k takes the free place p with chance
        `shares[k, p] * exp(sum of shrinks[k] over the free places)`, and the chance that
        remains is a rejection. `accept` tests the `relaxed` ones of `rows`.
        """

    def accept(
        self, most: int, wanted: int, seed: Sequence[int]
    ) -> tuple[NDArray[numpy.float64], NDArray[numpy.int64], int, int]:
        """
        Propose until `wanted` points are accepted or `most` are proposed. Returns those points,
        a row each; their boxes, if any; the number proposed; and the steps taken.
        """

    def complete(self, taken: Sequence[int], seed: Sequence[int]) -> list[int]:
        """
        Given the places `taken` by the first persons, draw the rest. Returns every
        person's place, or an empty list after a rejection. No row is tested.
        """

class Landscape:
    """The rows, proposal lists and gates that all chains on a program share."""

    def __init__(
        self,
        rows: Rows,
        units: NDArray[numpy.float64],
        move_starts: NDArray[numpy.int64],
        move_sides: NDArray[numpy.int32],
        gates: NDArray[numpy.int32],
        gate_starts: NDArray[numpy.int64],
        gate_rows: NDArray[numpy.int32],
    ) -> None:
        """
        `units` has, for each row, the amount of violation that counts as 1.
        `move_starts` and `move_sides` list, in CSR form, the sides that each move may
        repair. While one is violated, the move can be proposed from it.
        `gates` are the variables that are computed and never moved, parents first.
        `gate_starts` and `gate_rows` list, in CSR form, the rows that define each.
        """

class MarkovChain:
    """
    A chain on points that may violate constraints, at a penalty.
    Its stationary log weight is a fixed term + `blend * potential`. The blend is an
    inverse temperature, and is 1 for sampling. The potential is the rest of the log
    weight, less the cost of violations. Each subclass defines it.
    """

    def watch(
        self, wait: int, spacing: int, count: int, budget: int
    ) -> tuple[NDArray[numpy.int64], int]:
        """
        Sample at blend 1, until there are `count` points or `budget` more work is spent.
        Of the steps that end feasible, it records the `wait`-th and then every
        `spacing`-th. Returns the points, a row each, and the `wait` for the next call.
        """

    def anneal(
        self, blends: NDArray[numpy.float64], steps: int, until_feasible: bool = False
    ) -> NDArray[numpy.float64]:
        """
        Make `steps` steps at each inverse temperature in `blends`. Returns the potential
        just before each blend that it reaches. With `until_feasible`, it stops at the
        first feasible point. It has no budget of work: the caller keeps the call short.
        """

    def point(self) -> NDArray[numpy.int64]:
        """The current point, feasible or not."""

    def histogram(self) -> NDArray[numpy.int64]:
        """
        Entry v counts the steps of `watch` so far that ended at total violation v. The
        last entry counts all those past the table of penalties.
        """

    @property
    def total_violation(self) -> int:
        """
        The sum of the current point's violations, each in its constraint's units and
        rounded up. It is 0 exactly when the point is feasible.
        """

    @property
    def work(self) -> int:
        """The work so far, with that of construction."""

    @property
    def steps(self) -> int:
        """The steps so far, with those that were rejected."""

    @property
    def accepted(self) -> int:
        """The steps so far whose move was accepted."""

class Chain(MarkovChain):
    """
    A chain that changes one variable, and its gates, within the variables' bounds.
    Its log weight is `base . x + blend * potential`, where the potential is
    `(c - base) . x - prices . violations - penalty`. So at blend 1 a feasible point
    has log weight `c . x`, and at blend 0 only the product measure of `base` is left.
    """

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
    ) -> None:
        """
        `c` and `base` are log weights by variable: the target's, and those at blend 0.
        `prices` has, for each side, the log weight lost as its violation grows by 1.
        `penalties[v]` is the further loss at total violation v. Past the end of that
        table, it grows by `tail_slope` a unit.
        `focus` is the chance of proposing from a violated row, if there is one.
        `point` is the start, whose gates are computed anew.
        `fixed` is a variable that never changes, or -1 for none.
        """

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
    ) -> None:
        """
        The nodes are in topological order. `operations` has each one's `Operation`, from
        model/definitions.py. Each `*_starts` divides the next array among the nodes, as
        in CSR, and counts whole items:
        `arguments` are (node, coefficient), and only sums use the coefficient;
        `literals` are (node, value, coefficient), added to a sum if node = value;
        `parameters` are the operation's constants;
        `domains` are sorted, disjoint intervals (lower, upper).
        `is_constraint` marks the nodes whose operation can leave their domain, and
        `is_implied` those that are redundant but help a search. `outputs` has the node of
        each of the program's variables.
        """

    def computed(self, choices: NDArray[numpy.int64]) -> NDArray[numpy.int64]:
        """
        The value of every node, clamped to its bounds, from the values of the choices in
        their order.
        """

class Group:
    """
    Choices whose values fall into common classes, such as people and teams.
    """

    def __init__(self, members: NDArray[numpy.int32], values: NDArray[numpy.int64]) -> None:
        """
        `members` are choice nodes. `values[m, k]` is the value by which member m takes
        class k, or -2**63 if it cannot. It is empty if there are no classes.
        """

class DomainSearch:
    """A depth-first search that finds each solution of a network once."""

    def __init__(
        self,
        network: Network,
        requirement: Sequence[int] | None = None,
        seed: Sequence[int] | None = None,
        hints: NDArray[numpy.int64] | None = None,
    ) -> None:
        """
        `requirement` is (node, lower, upper), a range that solutions must also meet. With
        a `seed`, it tries values at random. `hints` has a value to try first for every
        node.
        """

    def solutions(self, most: int, until: int) -> tuple[NDArray[numpy.int64], bool]:
        """
        Go on until it has `most` further solutions, or `work` reaches `until`. Returns
        their values at the network's outputs, a row each, and whether the search is
        exhausted.
        """

    def values(self) -> NDArray[numpy.int64]:
        """The value of every node, at the last solution."""

    @property
    def work(self) -> int:
        """The work so far, with that of construction."""

class Enumeration(Compilation):
    """Compiles a network by listing its solutions, a leaf each."""

    def __init__(self, network: Network) -> None:
        """The graph's variables are the network's outputs."""

class ChoiceBlock:
    """Choices that are drawn together."""

    def __init__(
        self,
        kind: int,
        group: Group,
        numbers: NDArray[numpy.int64],
        chances: NDArray[numpy.float64],
        stratum_starts: NDArray[numpy.int64],
    ) -> None:
        """
        `kind` says how the members of `group` are drawn:
        0: the one member takes any value of its domain.
        1: they take a random row of `numbers` as their values.
        2: they take classes from the pool `numbers`, without replacement.
        3: `numbers` has tables of counts by class and stratum, and `chances` their
        cumulative probabilities. One table is drawn, and each stratum is dealt its counts
        at random. Strata are runs of members, which `stratum_starts` delimits.
        """

class Shuffle:
    """
    A rejection sampler that draws a network's choices block by block, and gives the
    values of its outputs.
    """

    def __init__(
        self,
        network: Network,
        blocks: Sequence[ChoiceBlock],
        checked: NDArray[numpy.uint8],
        weights: NDArray[numpy.float64],
        ceiling: float,
    ) -> None:
        """
        The `blocks` must have each choice once. `checked` marks the constraint nodes to
        test, which are those that no block enforces. A draw that passes is kept with
        chance `exp(weights . values - ceiling)`, where `weights` is by node and `ceiling`
        bounds that product from above.
        """

    def accept(
        self, most: int, wanted: int, seed: Sequence[int]
    ) -> tuple[NDArray[numpy.float64], NDArray[numpy.int64], int, int]:
        """
        Propose until `wanted` points are accepted or `most` are proposed. Returns those points,
        a row each; their boxes, if any; the number proposed; and the steps taken.
        """

class NarrowedShuffle:
    """
    A shuffle under further requirements, which draws from the values that their
    propagation leaves.
    """

    def __init__(self, shuffle: Shuffle, requirements: Sequence[Requirement]) -> None:
        """
        The requirements' terms are in the program's variables. Raises InfeasibleError if
        it notices that no solution meets them.
        """

    def accept(
        self, most: int, wanted: int, seed: Sequence[int]
    ) -> tuple[NDArray[numpy.float64], NDArray[numpy.int64], int, int]:
        """
        Propose until `wanted` points are accepted or `most` are proposed. Returns those points,
        a row each; their boxes, if any; the number proposed; and the steps taken.
        """

class Exchange:
    """
    The moves of a chain on one group, whose members swap classes. If it has no
    classes, they share one domain and swap values.
    """

    def __init__(
        self, group: Group, change_share: float, is_sequence: bool, is_circuit: bool
    ) -> None:
        """
        `change_share` is the share of moves that change one member instead; 0 keeps the
        sizes of the classes. `is_sequence` adds moves that reverse or rotate a stretch of
        members. `is_circuit` says that class k means member k comes next in a tour, and
        adds 2-opt moves.
        """

class Neighbourhood:
    """The moves and weights that all chains on a network share."""

    def __init__(
        self,
        network: Network,
        exchanges: Sequence[Exchange],
        weights: NDArray[numpy.float64],
        units: NDArray[numpy.float64],
        watched: NDArray[numpy.int32],
    ) -> None:
        """
        The `exchanges` must have each choice once. `weights` and `units` are by node: the
        log weight is `weights . values`, and a unit is the distance from the node's
        domain that counts as a violation of 1. A chain's point is the values of the
        `watched` nodes less their lower bounds. The choices must come first, in their
        order.
        """

class ChoiceChain(MarkovChain):
    """
    A Metropolis chain on a network's choices, in which computed nodes may leave their
    domains. Its log weight is `blend * potential`, where the potential is
    `weights . values - penalty`.
    """

    def __init__(
        self,
        neighbourhood: Neighbourhood,
        penalties: NDArray[numpy.float64],
        tail_slope: float,
        is_weighted: bool,
        point: NDArray[numpy.int64],
        seed: Sequence[int],
    ) -> None:
        """
        `penalties[v]` is the log weight lost at total violation v. Past the end of that
        table, it grows by `tail_slope` a unit. Unless `is_weighted`, the weights are
        taken as 0. `point` is the start, of which only the choices are read.
        """
