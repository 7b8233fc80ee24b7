"""What the engine asks of an envelope: a measure q ≥ exp(c·x) on the feasible points.

Work is counted in units of about a nanosecond, from sizes alone. The clock never steers a plan.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from truedraw.model import Floats


class Envelope(Protocol):
    @property
    def log_mass(self) -> float:
        """ln Σ q(x), which is at least ln Z."""

    @property
    def exact(self) -> bool:
        """Whether q is the target itself, so that nothing is rejected."""

    @property
    def work(self) -> float:
        """The work of one proposal."""

    @property
    def batch(self) -> int:
        """The most proposals to make at once."""

    def propose(self, size: int, rng: np.random.Generator) -> tuple[NDArray[Any], Floats]:
        """Draw independently from q. Return the feasible draws in order, with c·x − ln q(x)."""


@dataclass
class Tally:
    """What a run has done."""

    proposed: int = 0
    accepted: int = 0
    nodes: int = 0
    lp_solves: int = 0

    def add(self, other: "Tally") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)
