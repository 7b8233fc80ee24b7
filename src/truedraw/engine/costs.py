"""The prices of work, in about a nanosecond each.

Plans are steered by work counted at these prices, and never by the clock, so a seed gives the same
samples on a busy machine. A wrong price costs only speed. `benchmarks/sampling/prices.py` measures
them.
"""

from truedraw.program.extension import Extension

# One unit of the work counter that each compiler's kernel keeps.
TABLE_UNIT = 2.5
SEARCH_UNIT = 7.0
ELIMINATION_UNIT = 1.5
ENUMERATION_UNIT = 1.7

# Setting up, for each term (nonzero coefficient) of the rows.
SHAPE_TERM = 150.0
SEARCH_TERM = 500.0
SIMPLIFYING_TERM = 8000.0
DEFINITION_TERM = 1000.0
NETWORK_TERM = 3000.0
SHAPE_PAIR = 100.0  # for each two rows that share a variable
NETWORK_NODE = 1e4  # for each row and each variable
NETWORK_SETUP = 2e6

WEIGHED_EDGE = 12.0  # for each edge, in one pass over a graph

# One step of a proposal.
DIAGRAM_STEP = 20.0
CACHE_MISS = 25.0  # on top of that, in a graph of over CACHED_BYTES
CACHED_BYTES = 2**23
SCREENED_WORD = 2.0  # on top of that, for each machine word read to test the relaxed rows
BOX_STEP = 1.5
MATCHING_STEP = 1.5
SHUFFLE_STEP = 1.7
POINT_CELL = 10.0  # each variable of an accepted point, on its way to the user

NUMPY_STEP = 1e5  # a few dozen calls to numpy on small arrays
SOLVER_CALL = 5e5  # asking an LP whether a point or a box extends to the hidden variables
SOLVER_TERM = 2e3  # on top of that, for each coefficient
ARRIVAL = 1.5e5  # one point that a Gumbel search draws, with its share of the LPs

SLICE = 3e7  # the most work that a kernel does between checks of the limits


def solve_work(entries: int) -> float:
    """The work of one exact LP with so many coefficients."""
    return SOLVER_CALL + SOLVER_TERM * entries


def extension_work(extension: Extension | None) -> float:
    """The work of all the searches and LPs that have so far tested the hidden variables."""
    if extension is None:
        return 0.0
    return SEARCH_UNIT * extension.searched + solve_work(extension.entries) * extension.solves
