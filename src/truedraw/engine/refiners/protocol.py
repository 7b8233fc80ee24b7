"""What the planner asks of a way to tighten an envelope."""

from typing import Protocol

from truedraw._limits import Limits
from truedraw.engine.envelopes.protocol import Envelope


class Refiner(Protocol):
    """Builds envelopes of one target, in steps whose work it can guess beforehand."""

    @property
    def phase(self) -> str:
        """What it does, for a progress bar."""

    @property
    def spent(self) -> float:
        """The work of its steps so far."""

    @property
    def next_work(self) -> float:
        """A guess at the work of its next step; inf if it has none."""

    @property
    def handicap(self) -> float:
        """A factor on its work when turns are shared out: at 2, it gets half as much as at 1."""

    @property
    def nbytes(self) -> int: ...

    def refine(self, limits: Limits) -> Envelope | None:
        """Take the next step, within `limits.memory`. Not every step gives an envelope."""

    def release(self) -> None:
        """Free any memory whose contents can be computed again."""
