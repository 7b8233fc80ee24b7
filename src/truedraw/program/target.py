"""The distribution that the engine draws from."""

from dataclasses import dataclass, field

from truedraw._errors import InfeasibleError, ModelError
from truedraw._limits import Limits
from truedraw.backends.linear import System
from truedraw.model import Floats
from truedraw.program.extension import Extension
from truedraw.program.network import Describer
from truedraw.program.program import Program

_MAX_NATS = 1e12  # beyond this, float64 no longer tells the weights of neighbouring points apart


@dataclass(frozen=True, eq=False)
class Target:
    """p(x) ∝ exp(c·x) on the program's points, times the weight of x's extension, if any.

    `extension` tests whether a point extends to the hidden variables, and weighs it. `describer`
    finds the program's network on demand.
    """

    program: Program
    c: Floats
    extension: Extension | None = None
    describer: Describer | None = field(default=None, compare=False)

    def system(self, limits: Limits) -> System:
        """All its rows, for the exact solvers. The program's variables come first."""
        return (self.extension or self.program).system(limits)

    def hidden_log_weight_bound(self, limits: Limits) -> float:
        """An upper bound on the log weight of any point's extension."""
        if self.extension is None or not self.extension.weight.any():
            return 0.0
        upper = self.program.upper[:, None]
        # The heaviest extension of any point in the program's whole box.
        max_log_weight = float(self.extension.heaviest(0 * upper, upper, limits)[0])
        if max_log_weight == -float("inf"):
            raise InfeasibleError
        return max_log_weight


def refuse_steep(nats: float) -> None:
    """Raise ModelError if log weights as large as `nats` are too large to compare in float64."""
    if nats > _MAX_NATS:
        raise ModelError(
            "the log weight ranges past 10^12, too steep to sample exactly: lower beta, tighten "
            "the bounds, or use within=0 for the optimal points"
        )
