"""The distribution that the engine draws from."""

from dataclasses import dataclass

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.backends.linear import System
from truedraw.model import Floats
from truedraw.program.extension import Extension
from truedraw.program.program import Program


@dataclass(frozen=True, eq=False)
class Target:
    """p(x) ∝ exp(c·x) on the program's points; with an extension, times that of x's extension."""

    program: Program
    c: Floats
    extension: Extension | None = None

    def system(self, limits: Limits) -> System:
        """All its rows, for the exact solvers. The program's variables come first."""
        return (self.extension or self.program).system(limits)

    def hidden_bound(self, limits: Limits) -> float:
        """At least the log weight of any point's extension."""
        if self.extension is None or not self.extension.weight.any():
            return 0.0
        upper = self.program.upper[:, None]
        bound = float(self.extension.heaviest(0 * upper, upper, limits)[0])
        if bound == -float("inf"):
            raise InfeasibleError
        return bound
