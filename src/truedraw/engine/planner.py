"""Choose an envelope for a target, by tightening it until more planning would not pay.

Refiners take turns to build envelopes, and pilots estimate what a sample from each would cost. As
in the ski-rental rule, planning stops once the samples *owed* would cost less than it has. A
refiner's *handicap* divides its share of the work, and its *lag* multiplies that handicap when its
envelope is behind the best. A *hit* is an accepted pilot proposal. A target's *extension* tests
points on the hidden variables.

Planning never sees the user's random numbers, and the envelope is frozen before a sample is drawn.
So the plan decides only how long the samples take.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from truedraw._errors import LimitError
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.envelopes.diagram import DiagramEnvelope
from truedraw.engine.feasibility import Feasibility
from truedraw.engine.pilots import Pilots, Trial
from truedraw.engine.refiners.compilers import compilers
from truedraw.engine.refiners.compiling import Compiler
from truedraw.engine.refiners.cutting import Cutter, can_cut
from truedraw.engine.refiners.matching import Matcher
from truedraw.engine.refiners.protocol import Refiner
from truedraw.engine.refiners.relaxing import Relaxer
from truedraw.engine.refiners.shuffling import Shuffler
from truedraw.engine.refiners.splitting import Splitter
from truedraw.engine.rejection import RejectionSampler
from truedraw.engine.schedule import next_in_turn, room_for, virtual_time
from truedraw.engine.structure import Structure
from truedraw.model import Floats
from truedraw.program.target import Target

_MIN_HITS = 3  # accepted pilot proposals, before their rate is trusted
_PILOT_SHARE = 0.15  # the pilots' work, as a share of the refiners'
# Added to a refiner's lag for each factor e by which it costs more than the best.
_LAG_PER_NAT = 3.0
_MAX_LAG = 16.0
_LAST_PILOT_WORK = 1e10  # for one more pilot, before giving up
_GIVE_UP_WORK = 3e10  # with no time limit, the work after which hopeless planning gives up
_MONTH_OF_WORK = 30 * 24 * 3600 * 1e9


class GaveUpError(LimitError):
    """Planning looked hopeless, and stopped although it had steps left. A deadline prolongs it."""


@dataclass(frozen=True)
class Status:
    """The best `sampler` so far. `is_measured` if enough proposals passed to estimate its rate."""

    phase: str = "planning"
    sampler: RejectionSampler | None = None
    is_measured: bool = False


class Planner:
    """Runs the refiners of one target, and keeps the best envelope of each.

    Pass `shuffles=False` if a Gumbel search must split regions down to single points, which a
    shuffle envelope cannot do. Throughout, `owed` is the number of samples wanted, and `surcharge`
    is extra work for each proposal, such as a Gumbel search spends.
    """

    def __init__(self, target: Target, shuffles: bool = True) -> None:
        self._shuffles = shuffles
        self.structure = Structure(target.program, target.describer)
        self._exact: DiagramEnvelope | None = None
        self._compilers = compilers(self.structure, target)
        self._relaxer: Relaxer | None = None
        self._cutter: Cutter | None = None
        self._trials: dict[Refiner, Trial] = {}
        self.reweight(target)

    def reweight(self, target: Target) -> None:
        """Take new weights on the same program. Its diagrams are weighed again, not rebuilt."""
        self.target = target
        self.status = Status()
        self._trials = {}
        # Reset the cached properties, which depend on the weights.
        vars(self).pop("_pilots", None)
        vars(self).pop("feasibility", None)
        # A diagram stays exact under new weights, unless the hidden variables now have some.
        if self._exact and not (target.extension and target.extension.weight.any()):
            self._adopt_exact(replace(self._exact, c=target.c))
            return
        self._exact = None
        if target.extension or any(compiler.finished for compiler in self._compilers):
            self._compilers = compilers(self.structure, target)
        for compiler in self._compilers:
            compiler.target = target
        self._relaxer = Relaxer(self.structure, target, old=self._relaxer)
        self.refiners: list[Refiner] = [
            *self._compilers,
            self._relaxer,
            Matcher(target),
            *([Shuffler(self.structure, target)] if self._shuffles else []),
            Splitter(self.structure, target),
        ]
        if can_cut(target):
            self._cutter = Cutter(target, new_planner=Planner, old=self._cutter)
            self.refiners.append(self._cutter)
        self._spent = 0.0

    def plan(self, owed: int, limits: Limits, surcharge: float = 0.0) -> RejectionSampler:
        """The cheapest way found to `owed` samples, if each proposal costs `surcharge` more."""
        max_work = _GIVE_UP_WORK if limits.deadline == math.inf else math.inf
        if not self._refine(owed, max_work, surcharge, limits):
            self._refuse_if_hopeless(owed, surcharge, limits)
            self._refine(owed, math.inf, surcharge, limits)
        return self._sampler(surcharge)

    def plan_within(self, owed: int, work: float, limits: Limits) -> RejectionSampler | None:
        """As `plan`, or None if planning or drawing would take more than about `work`."""
        self._refine(owed, work, surcharge=0.0, limits=limits)
        if self._exact is None and self._drawing_work(owed, surcharge=0.0) > work:
            return None
        return self._sampler(surcharge=0.0)

    def compiled(self, limits: Limits) -> RejectionSampler:
        """A sampler from a diagram of all the rows, or LimitError."""
        if self.target.extension and not self.target.extension.program:
            raise LimitError(
                'method="compile" cannot sum out the variables outside `over` in this model'
            )
        if self.exact_envelope(math.inf, limits) is None:
            raise LimitError("compiling every row needs more than memory_limit allows")
        return self._sampler(surcharge=0.0)

    def exact_envelope(self, work: float, limits: Limits) -> DiagramEnvelope | None:
        """A diagram of all the rows, if the compilers get to one with `work` between them."""
        while self._exact is None:
            candidates = self._exact_compilers
            compiler = next_in_turn(candidates)
            if compiler is None or sum(c.spent for c in candidates) + compiler.next_work > work:
                break
            self._step(compiler, limits)
        return self._exact

    def foreseen_work(self, owed: int) -> float:
        """A guess at the work from here to the samples; inf if no end is in sight."""
        compiling = (compiler.foreseen_work for compiler in self._exact_compilers)
        return min(self._drawing_work(owed, surcharge=0.0), min(compiling, default=math.inf))

    @property
    def can_compile(self) -> bool:
        """Whether more work might yet give a diagram of all the rows."""
        return next_in_turn(self._exact_compilers) is not None

    def feasible_point(self, limits: Limits) -> Floats:
        return self.feasibility.point(limits)

    @property
    def spent(self) -> float:
        """The work of its planning under the present weights."""
        return self._spent + self._pilots.spent

    @property
    def nbytes(self) -> int:
        """The memory that its envelopes and unfinished work hold."""
        if self._exact:
            return self._exact.nbytes
        envelopes = sum(trial.envelope.nbytes for trial in self._trials.values())
        return envelopes + sum(compiler.nbytes for compiler in self._compilers)

    @cached_property
    def feasibility(self) -> Feasibility:
        return Feasibility(self.target, self.structure)

    @cached_property
    def _pilots(self) -> Pilots:
        return Pilots(self.target)

    @property
    def _exact_compilers(self) -> list[Compiler]:
        return [compiler for compiler in self._compilers if not compiler.leaves_hidden]

    def _refine(self, owed: int, max_work: float, surcharge: float, limits: Limits) -> bool:
        """Refine until that no longer pays. False if the work or the steps ran out first."""
        while self._exact is None:
            refiner = next_in_turn(self.refiners, lambda r: self._lag(r, surcharge))
            if refiner is None:
                return False
            planning = self.spent + refiner.next_work
            # Stop once even an exact envelope would save no more than the planning costs. Work on a
            # poor prospect counts with its handicap.
            planning_cost = max(planning, virtual_time(refiner, self._lag(refiner, surcharge)))
            ideal_drawing_work = self._min_drawing_work(owed, surcharge)
            if self._drawing_work(owed, surcharge) <= planning_cost + ideal_drawing_work:
                break
            if planning > max_work and self._trials:
                return False
            self._step(refiner, limits)
            if self._exact is None and self._trials:
                self._pilot(_PILOT_SHARE * self._spent - self._pilots.spent, surcharge, limits)
        return True

    def _step(self, refiner: Refiner, limits: Limits) -> None:
        """Let the refiner take one step, and start a pilot of any envelope that it gives."""
        self.status = replace(self.status, phase=refiner.phase)
        before = refiner.spent
        envelope = refiner.refine(room_for(refiner, self.refiners, limits))
        self._spent += refiner.spent - before
        if isinstance(envelope, DiagramEnvelope) and envelope.exact:
            self._adopt_exact(envelope)
            return
        if envelope is not None:
            self._trials[refiner] = self._pilots.begin(envelope, limits)
            if isinstance(envelope, DiagramEnvelope) and envelope.relaxed is None:
                self._retire_tables()
        if not self._pilots.hits:
            self.feasibility.check_if_due(self._spent, limits)

    def _pilot(self, work: float, surcharge: float, limits: Limits) -> None:
        """Spend up to `work` on trial proposals from the best envelope, and update the status."""
        self._pilots.run(self._best_trial(surcharge), work, limits)
        is_measured = self._pilots.hits >= _MIN_HITS
        self.status = Status(self.status.phase, self._sampler(surcharge), is_measured)

    def _adopt_exact(self, exact: DiagramEnvelope) -> None:
        """Adopt an exact envelope, and drop the refiners."""
        self._exact = exact
        self._trials = {}
        self.refiners = []
        self._compilers = []
        self._relaxer = None
        self.status = Status("drawing", self._sampler(surcharge=0.0), is_measured=True)

    def _retire_tables(self) -> None:
        """Keep only the refiners that see hidden variables, once all other rows are compiled."""
        self.refiners = [
            refiner
            for refiner in self.refiners
            if isinstance(refiner, Splitter | Cutter)
            or (isinstance(refiner, Compiler) and not refiner.leaves_hidden)
        ]
        for compiler in self._compilers:
            if compiler.leaves_hidden:
                compiler.release()

    def _best_trial(self, surcharge: float) -> Trial:
        return min(self._trials.values(), key=lambda trial: trial.log_cost(surcharge))

    def _lag(self, refiner: Refiner, surcharge: float) -> float:
        """A factor on the refiner's handicap, which grows as its envelope falls behind the best."""
        if (trial := self._trials.get(refiner)) is None:
            return 1.0
        behind = trial.log_cost(surcharge) - self._best_trial(surcharge).log_cost(surcharge)
        return min(1 + _LAG_PER_NAT * behind, _MAX_LAG)

    def _drawing_work(self, owed: int, surcharge: float) -> float:
        """The work of drawing the samples now; inf while that is unknown."""
        if not self._trials or self._pilots.hits < _MIN_HITS:
            return math.inf
        best = self._best_trial(surcharge)
        return owed * best.charged_work(surcharge) / self._pilots.sampler(best).rate

    def _min_drawing_work(self, owed: int, surcharge: float) -> float:
        """The work of drawing the samples if no proposal were rejected."""
        extension = self.target.extension
        # Hidden variables that no integer `program` describes cannot be summed out by a compiler,
        # so each sample needs an LP.
        lp = costs.solve_work(extension.entries) if extension and not extension.program else 0.0
        return owed * (costs.POINT_CELL * self.target.program.size + lp + surcharge)

    def _sampler(self, surcharge: float) -> RejectionSampler:
        if self._exact:
            cells = 1 + self._exact.diagram.graph.variables
            work = cells * (costs.DIAGRAM_STEP + costs.POINT_CELL)
            return RejectionSampler(self.target, self._exact, rate=1.0, proposal_work=work)
        return self._pilots.sampler(self._best_trial(surcharge))

    def _refuse_if_hopeless(self, owed: int, surcharge: float, limits: Limits) -> None:
        """LimitError if no proposal passes, or if drawing would take a month with no deadline."""
        if not self._trials:
            raise LimitError("no envelope fits in memory_limit")
        if self._pilots.hits < _MIN_HITS:
            self._pilot(_LAST_PILOT_WORK, surcharge, limits)
        sampler = self._sampler(surcharge)
        is_endless = owed * sampler.work > _MONTH_OF_WORK and limits.deadline == math.inf
        if not self._pilots.hits or is_endless:
            kind = LimitError if next_in_turn(self.refiners) is None else GaveUpError
            raise kind(
                f"the best envelope found accepts fewer than {2 * sampler.rate:.0e} "
                "of its proposals"
            )
