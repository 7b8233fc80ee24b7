"""What is known about a program whatever its weights, each fact found when first needed.

A *describer* finds the program's network, and is None if there is none to find. *Helpers* are
variables that only stand in for a modeller's constraints. A `transient` is a cached property that
is not pickled.
"""

import math
from functools import cached_property

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes.computed import Computed
from truedraw.engine.tables.shapes import Layout
from truedraw.presolve.determined import definitions
from truedraw.program.network import Describer, Network
from truedraw.program.program import Program
from truedraw.program.transient import HasTransients, transient

_MAX_PAIRS = 1e6  # of rows that share a variable; beyond this, most pairs are repeats


class Structure(HasTransients):
    """The analyses of one program, which all its refiners share."""

    def __init__(self, program: Program, describer: Describer | None = None) -> None:
        self.program = program
        self._describer = describer if program.A.nnz else None
        self._network: Network | None = None
        self._has_looked = False

    def network(self, limits: Limits) -> Network | None:
        if self._describer and not self._has_looked:
            self._network = self._describer.network(limits)
            self._has_looked = True
        return self._network

    @property
    def has_helpers(self) -> bool:
        return self._describer is not None and self._describer.has_helpers

    @property
    def network_work(self) -> float:
        """The work of finding the network; inf if there is none to find."""
        if self._describer is None:
            return math.inf
        if self._has_looked:
            return costs.NUMPY_STEP
        A = self.program.A
        work = costs.NETWORK_TERM * A.nnz + costs.NETWORK_NODE * sum(A.shape)
        return costs.NETWORK_SETUP + work

    @property
    def network_handicap(self) -> float:
        """The handicap of a refiner that works on the network: a lower one earns it more work.

        Such refiners are favoured if the rows have helper variables, since rows are then a poor
        form of the modeller's constraints.
        """
        return 0.25 if self.has_helpers else 1.0

    @cached_property
    def ordering_work(self) -> float:
        """The work of finding shapes, most of which is listing the rows that touch each row."""
        A = self.program.A
        row_pairs = np.square(np.bincount(A.indices), dtype=float).sum()
        return costs.SHAPE_TERM * A.nnz + costs.SHAPE_PAIR * min(float(row_pairs), _MAX_PAIRS)

    @transient
    def rows(self) -> kernels.Rows:
        return self.program.compiled()

    @transient
    def definitions(self) -> kernels.RowDefinitions:
        """The rows that give a variable's value from others: gates and equalities."""
        return kernels.RowDefinitions(self.rows)

    @cached_property
    def computed(self) -> Computed:
        """The variables that those rows define, arranged to be evaluated on boxes."""
        return Computed(self.program, definitions(self.program, self.definitions))

    @transient
    def layout(self) -> Layout:
        """The program as tables see it: in binary digits, and with its shapes."""
        return Layout(self.program, self.rows, self.definitions)
