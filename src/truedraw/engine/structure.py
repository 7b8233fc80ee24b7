"""What is known about a program whatever its weights, each fact found when first needed."""

from functools import cached_property

from truedraw._core import kernels
from truedraw.engine.envelopes.computed import Computed
from truedraw.engine.tables.shapes import Layout
from truedraw.presolve.determined import definitions
from truedraw.program.program import Program
from truedraw.program.transient import HasTransients, transient


class Structure(HasTransients):
    def __init__(self, program: Program) -> None:
        self.program = program

    @transient
    def rows(self) -> kernels.Rows:
        return self.program.compiled()

    @transient
    def definitions(self) -> kernels.Definitions:
        return kernels.Definitions(self.rows)

    @cached_property
    def computed(self) -> Computed:
        return Computed(self.program, definitions(self.program, self.definitions))

    @transient
    def layout(self) -> Layout:
        return Layout(self.program, self.rows, self.definitions)
