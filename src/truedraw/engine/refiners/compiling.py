"""Compile every row into one graph, a slice of work at a time. The result is an exact envelope.

This is knowledge compilation, and `compilers.py` has the kernels that do it. Here is what they
share: budgets of work and memory, and a *handicap*, which divides a compiler's share of the work
and grows with the kernel's *forecast* of its total work.
"""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes.diagram import Diagram, DiagramEnvelope
from truedraw.engine.structure import Structure
from truedraw.engine.tables.digits import Digits
from truedraw.program.target import Target
from truedraw.program.transient import HasTransients, transient

_FIRST_WORK = 3e5  # of the first step, and the least of any step
_GROWTH = 0.5  # of the work so far, in each step
# Shares of the memory limit. A graph that is kept gets less than one that is summed in pieces: it
# is copied as it grows, and weighing it takes twice its size again.
_KEPT_SHARE = 0.4
_STREAMED_SHARE = 0.7
_PIECE_SHARE = 0.1  # the growth after which a piece is cut off
_FORECASTS_KEPT = 4  # the latest ones, which are compared to see whether the end keeps receding
_OVERFLOW_FACTOR = 2.0  # a graph forecast at this many times its memory is taken not to fit
_HOPELESS_HANDICAP = 16.0  # the handicap of a compiler whose end is out of sight


class Compiler(HasTransients, ABC):
    """A refiner that runs a kernel's compilation in steps of growing work.

    The state of a *run* depends only on the work done. So a run can be dropped to free memory, and
    a later one catches up with it.
    """

    phase = "compiling"
    price: float  # of a unit of the kernel's work
    setup_work: float
    base_handicap = 1.0  # its handicap before it has shown anything
    # The share of its forecast work that each other refiner gets before it finishes.
    others_share = 0.1

    def __init__(self, structure: Structure, target: Target) -> None:
        self.structure = structure
        self.target = target
        self.spent = 0.0
        self.finished = False
        self._furthest_work = 0.0  # the most work that one run has done
        self._run_work = 0.0  # the work of the present run
        self._forecasts: deque[float] = deque(maxlen=_FORECASTS_KEPT)  # of a whole run's work
        self._will_overflow = False
        self._stopped = False

    @abstractmethod
    def start(self, limits: Limits) -> kernels.Compilation | None:
        """A new run; None if this way does not apply."""

    @property
    def digits(self) -> Digits:
        """How the graph spells the variables. By default each is one digit."""
        return Digits(places=None, upper=self.structure.program.upper)

    @property
    def running(self) -> bool:
        """Whether a run is under way. This reads the cached property without filling it."""
        return vars(self).get("_compilation") is not None

    @property
    def next_work(self) -> float:
        if self._stopped:
            return math.inf
        if self._run_work:
            return self._goal_work - self._run_work
        return self.setup_work + self._goal_work

    @property
    def handicap(self) -> float:
        if not self._forecasts:
            return self.base_handicap
        if self._will_overflow:
            return self.base_handicap * _HOPELESS_HANDICAP
        latest = self._forecasts[-1]
        # If the forecasts keep growing, the end is further off than the latest says.
        total_work = latest * math.sqrt(max(1.0, latest / self._forecasts[0]))
        return self.base_handicap * min(
            self.others_share * max(1.0, total_work / self._goal_work), _HOPELESS_HANDICAP
        )

    @property
    def foreseen_work(self) -> float:
        """What it has yet to do, by its latest forecast."""
        if self._stopped or self._will_overflow or not self._forecasts:
            return math.inf
        return self._forecasts[-1] - self._run_work

    @property
    def nbytes(self) -> int:
        return self._compilation.nbytes if self.running and self._compilation else 0

    def release(self) -> None:
        vars(self).pop("_compilation", None)
        self._run_work = 0.0

    def refine(self, limits: Limits) -> DiagramEnvelope | None:
        graphs = list(self.advance(limits, in_pieces=False))
        if not graphs:
            return None
        bound = self.target.hidden_log_weight_bound(limits) if self.leaves_hidden else None
        return DiagramEnvelope(
            Diagram(graphs[0], self.digits), self.target.c, hidden_log_bound=bound
        )

    @property
    def leaves_hidden(self) -> bool:
        """Whether the graph's points have yet to be tested for an extension."""
        return self.target.extension is not None

    def advance(self, limits: Limits, in_pieces: bool) -> Iterator[kernels.Graph]:
        """Take a step, and yield the graph if that finishes it.

        With `in_pieces`, it also yields the graph so far whenever that grows large. Such pieces can
        be summed, but not drawn from.
        """
        goal = self._goal_work
        self.spent += 0 if self._run_work else self.setup_work
        try:
            yield from self._run(goal, limits, in_pieces)
        except MemoryError:  # also a graph that is too large to index
            self._stopped = True
        if self._stopped:
            self.release()

    def start_over(self) -> None:
        """Drop the run and its forecasts, because the rows have changed."""
        self.release()
        self._forecasts.clear()
        self._will_overflow = False

    def restart(self) -> None:
        """Make the next step repeat a finished compilation from start to end."""
        self.release()
        self.finished = self._stopped = False
        self._furthest_work = math.inf

    @property
    def _goal_work(self) -> float:
        """The work that the run should have done by the end of the next step."""
        # A run that was released must first catch up, so it goes further to make that worthwhile.
        growth = _GROWTH if self._run_work else 2 * _GROWTH
        return max((1 + growth) * self._furthest_work, self._furthest_work + _FIRST_WORK)

    @transient
    def _compilation(self) -> kernels.Compilation | None:
        """The present run. None before it starts, and after pickling."""
        return None

    def _run(self, goal: float, limits: Limits, in_pieces: bool) -> Iterator[kernels.Graph]:
        """Run in slices until the work reaches `goal`, the graph is finished, or memory is full."""
        if is_new_run := not self.running:
            self._compilation = self.start(limits)
        if (compilation := self._compilation) is None:
            self._stopped = True
            return
        if is_new_run:
            self._bytes_after_cut = compilation.nbytes
        max_bytes = int(limits.memory * (_STREAMED_SHARE if in_pieces else _KEPT_SHARE))
        while not self._stopped and self.price * compilation.work < goal:
            limits.check_time()
            until = min(goal, self.price * compilation.work + costs.SLICE) / self.price
            # One slice can fill all of `max_bytes`, so it pauses when a piece is due.
            piece_bytes = self._bytes_after_cut + int(_PIECE_SHARE * limits.memory)
            pause_bytes = (
                min(max_bytes, piece_bytes)
                if in_pieces and compilation.nbytes <= piece_bytes
                else max_bytes
            )
            self.finished = compilation.run(math.ceil(until) + 1, pause_bytes)
            full = compilation.nbytes > max_bytes
            if self.finished:
                del self._compilation  # it is spent, even if Ctrl-C comes before the next line ends
                yield compilation.take()
            elif in_pieces and compilation.nbytes > piece_bytes and (piece := compilation.cut()):
                self._bytes_after_cut = compilation.nbytes
                yield piece
                full = compilation.nbytes > max_bytes
            self._stopped = self.finished or full
        done = self.price * compilation.work
        self.spent += done - self._run_work
        self._furthest_work = self._run_work = done
        if not self._stopped:
            self._forecast(compilation, max_bytes, in_pieces)

    def _forecast(self, compilation: kernels.Compilation, max_bytes: int, in_pieces: bool) -> None:
        """Note the kernel's forecast, if any, and whether the graph will outgrow `max_bytes`."""
        if work_left := compilation.work_left:
            self._forecasts.append(self._run_work + self.price * work_left)
            grown = compilation.nbytes - self._bytes_after_cut
            final_bytes = grown * self._forecasts[-1] / self._run_work
            self._will_overflow = not in_pieces and final_bytes > _OVERFLOW_FACTOR * max_bytes
