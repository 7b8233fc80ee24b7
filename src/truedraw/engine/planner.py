"""Start with the cheapest envelope, and tighten it while the samples owed cost more than that.

Planning uses its own fixed random numbers and throws its draws away. The envelope is then frozen,
so it is independent of the samples drawn from it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truedraw._errors import InfeasibleError, LimitError
from truedraw._limits import Limits
from truedraw.backends.mip import Mip
from truedraw.engine.envelopes.boxes import BoxEnvelope
from truedraw.engine.envelopes.computed import Computed
from truedraw.engine.envelopes.diagram.compiler import Compiler
from truedraw.engine.envelopes.matching import Assignment, MatchingEnvelope, find_assignment
from truedraw.engine.envelopes.protocol import Envelope
from truedraw.engine.envelopes.split import Splitter
from truedraw.engine.race import Race
from truedraw.model import Floats
from truedraw.presolve.determined import definitions
from truedraw.program.target import Target

_ENOUGH_HITS = 20
_FEWEST_HITS = 3
_SUSPICIOUS_WORK = 2e8  # with nothing accepted after a step this large, ask HiGHS for a point
_HOPELESS_WORK = 1e10  # a sample


@dataclass(frozen=True)
class Status:
    """The best `race` so far. Unless `is_measured`, too little was accepted to know its rate."""

    phase: str
    race: Race | None
    is_measured: bool


class Planner:
    """The envelopes of one target."""

    def __init__(self, target: Target) -> None:
        self._definitions = definitions(target.program)
        self.compiler = Compiler(target.program, self._definitions)
        self.reweight(target)

    def reweight(self, target: Target) -> None:
        """Take new weights on the same program."""
        self.target = target
        self._splitter: Splitter | None = None
        self._best: Envelope | None = None
        self._scores: dict[str, float] = {}
        self._rng = np.random.default_rng(0)
        self._hits, self._log_exposure = 0, -np.inf  # hits are about Z·exposure
        self._feasible: bool | None = None
        self._matched = False
        self._spent = 0.0

    def race(self, owed: int, limits: Limits) -> Race:
        """The cheapest way found to `owed` samples."""
        self._tighten(owed, np.inf, limits)
        return self._race()

    def race_within(self, owed: int, work: float, limits: Limits) -> Race | None:
        """As `race`, if planning and drawing each take at most `work`. A later call goes on."""
        self._tighten(owed, work, limits)
        race = self._race()
        is_quick = self._hits >= _FEWEST_HITS and owed * race.work <= work
        return race if race.envelope.exact or is_quick else None

    def _tighten(self, owed: int, most: float, limits: Limits) -> None:
        if self._best is None:
            self._consider("compile", self.compiler.reweigh(self.target, limits), 0, limits)
        if self._best is None:
            self._consider("split", self._split(limits).envelope, 0, limits)
        while not self._race().envelope.exact:
            finish = owed * self._race().work if self._hits >= _FEWEST_HITS else np.inf
            if finish < 2e6:  # less than any step
                break
            if not self._matched:
                self._matched = True
                if self._assignment and not self.target.extension:
                    envelope = MatchingEnvelope(self.target, self._assignment, limits)
                    self._consider(None, envelope, min(finish, 200 * envelope.work + 4e6), limits)
                    continue
            splitter, lead = self._split(limits), min(self._scores.values())
            # The further a way has fallen behind, the less work it gets.
            lag = {name: 1 + min(3 * (score - lead), 60) for name, score in self._scores.items()}
            # Splitting gains little at a time, so it seldom rescues a model with no hits at all.
            to_split = splitter.work * lag.get("split", 1)
            to_split *= 4 if splitter.tilted and not self._hits else 1
            to_compile = self.compiler.work(limits, min(to_split, finish)) * lag.get("compile", 1)
            step = splitter.work if to_split < to_compile else self.compiler.work(limits)
            if self._spent + step > most:
                break
            if min(to_split, to_compile) == np.inf:
                self._last_pilot(limits)
            if finish <= 1.5 * min(to_split, to_compile):
                break
            if to_split < to_compile:
                work = splitter.work
                self._consider(
                    "split", splitter.tighten(self._beside_diagram(limits)), work, limits
                )
            else:
                work = self.compiler.work(limits)
                self._consider("compile", self._compile(limits), work, limits)

    def compiled(self, limits: Limits) -> Race:
        """A diagram of all the rows."""
        if self.target.extension:
            raise LimitError(
                'method="compile" cannot sum out the variables outside `over` in this model'
            )
        envelope = self._best or self.compiler.reweigh(self.target, limits)
        while not (envelope and envelope.exact):
            if self.compiler.work(limits) == np.inf:
                raise LimitError("compiling every row needs more than memory_limit allows")
            envelope = self._compile(limits)
        self._best = envelope
        return Race(self.target, envelope, 1.0)

    def boxes(self, search_work: float, limits: Limits) -> BoxEnvelope:
        """Boxes for a Gumbel search, tightened until a fair share of arrivals is accepted."""
        splitter = self._split(limits)
        if self._best is None:
            self._consider("split", splitter.envelope, 0, limits)
        # A search meets about 1 / rate arrivals, fewer where its LP bounds cut them off.
        while (rate := self._race().rate) < 0.2 and (work := splitter.work) < np.inf:
            if work >= search_work * min(0.3 / rate, 30):
                break
            self._consider("split", splitter.tighten(limits), work, limits)
        return splitter.envelope

    def feasible_point(self, limits: Limits) -> Floats:
        system = self.target.system(limits)
        if (point := Mip(system, limits).minimise(np.zeros(system.size))) is None:
            raise InfeasibleError
        return point[: self.target.program.size]

    @property
    def status(self) -> Status:
        if self._best is None:
            return Status("building an envelope", None, False)
        return Status("tightening the envelope", self._race(), self._hits >= _FEWEST_HITS)

    @property
    def nbytes(self) -> int:
        """The memory that its envelopes hold."""
        held = self.compiler.envelope, self._splitter and self._splitter.envelope
        return sum(envelope.nbytes for envelope in held if envelope)

    @cached_property
    def computed(self) -> Computed:
        return Computed(self.target.program, self._definitions)

    @cached_property
    def _assignment(self) -> Assignment | None:
        return find_assignment(self.target.program)

    def _split(self, limits: Limits) -> Splitter:
        self._splitter = self._splitter or Splitter(self.target, self.computed, limits)
        return self._splitter

    def _compile(self, limits: Limits) -> Envelope:
        room = limits.less(self._splitter.envelope.nbytes if self._splitter else 0)
        return self.compiler.tighten(
            self.target, lambda: self._split(limits).multipliers(limits), room
        )

    def _beside_diagram(self, limits: Limits) -> Limits:
        """Boxes take at most half the memory, since a diagram may yet do better."""
        held = self.compiler.envelope.nbytes if self.compiler.envelope else 0
        return limits.less(max(held, limits.memory // 2))

    def _race(self) -> Race:
        assert self._best is not None
        log_rate = np.log(self._hits + 0.5) - self._log_exposure - self._best.log_mass
        return Race(self.target, self._best, float(np.exp(np.clip(log_rate, -600, 0))))

    def _consider(
        self, name: str | None, envelope: Envelope | None, work: float, limits: Limits
    ) -> None:
        """Keep the better envelope, and try it. `name` is the way that can tighten it further."""
        self._spent += 1.25 * work
        if envelope is None:
            return
        if envelope.log_mass == -np.inf:
            raise InfeasibleError

        def score(envelope: Envelope) -> float:
            return envelope.log_mass + float(np.log(Race(self.target, envelope, 1).work))

        if name:
            self._scores[name] = score(envelope)
        if self._best is None or envelope.exact or score(envelope) < score(self._best):
            self._best = envelope
        self._pilot(work / 4, limits)
        if not self._hits and work > _SUSPICIOUS_WORK:
            self.check_feasible(int(work / 1e7), limits)

    def _pilot(self, work: float, limits: Limits) -> None:
        race, size = self._race(), 16 if self.target.extension else 128
        while self._hits < _ENOUGH_HITS and work >= 0 and not race.envelope.exact:
            self._hits += race.accepted(size, self._rng, limits).shape[1]
            exposure = np.log(size) - race.envelope.log_mass
            self._log_exposure = np.logaddexp(self._log_exposure, exposure)
            work -= size * race.proposal_work
            size = int(min(4 * size, race.envelope.batch, 128 + max(work, 0) / race.proposal_work))

    def _last_pilot(self, limits: Limits) -> None:
        """Nothing can be tightened further: go on only if samples come at a bearable rate."""
        if self._hits < _FEWEST_HITS:
            self._pilot(_HOPELESS_WORK, limits)
        if not self._hits or self._race().work > _HOPELESS_WORK:
            raise LimitError(
                "the tightest envelope that fits in memory_limit accepts fewer than "
                f"{self._race().rate * 2:.0e} of its proposals"
            )

    def check_feasible(self, nodes: int, limits: Limits) -> None:
        """InfeasibleError if HiGHS shows within `nodes` that there is no point."""
        if self._feasible is None:
            self._feasible = Mip(self.target.system(limits), limits).feasible(nodes)
        if self._feasible is False:
            raise InfeasibleError
