"""Sampling under `given`: reuse the whole model's plans where that pays, or else plan again.

A compiled part is summed again under the condition, and a shuffle draws only from the values that
the condition allows. Other draws are rejected unless they meet it. Only where that is slow, or
under the Gumbel and chain methods, are the parts that the condition touches planned again.

To *narrow* a plan is to restrict it to the condition without planning again. A *requirement* is the
condition on one variable, restated as intervals for a linear form in the presolved variables.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.api.blocks import Block, block_size
from truedraw.api.condition import ValueCondition
from truedraw.api.distribution import Distribution
from truedraw.backends.conflict import infeasible_error
from truedraw.engine.conditioning import Compiled, ConditionedDraws, Piece
from truedraw.engine.envelopes.diagram import DiagramEnvelope
from truedraw.engine.envelopes.protocol import Tally
from truedraw.model import Model
from truedraw.program.requirement import Requirement

# Draws from the whole model's plans go on until they have cost what new plans would, and beyond
# that while a sample costs no more than this many plain ones.
_MAX_DRAWS_PER_SAMPLE = 25
_MAX_BATCH_GROWTH = 4  # a batch is at most this many times the draws so far, or n
_PRESOLVE_WORK = 1e7  # what presolving the model again is taken to cost
# The whole model gets this much planning for the first condition, and more with each that needs
# plans of its own: a sampler that is asked under many conditions is likely to be asked again.
_FIRST_PLANNING_BUDGET = 1e8
_PLANNING_SHARE = 2  # work added to that budget for each unit spent on planning under a condition


class Conditioner:
    """Samples one distribution under conditions, and keeps the work that they can share.

    With `must_compile`, the whole model's plans are used only if every part is compiled.
    """

    # Each of these two caches holds only the latest condition.
    _replanned: tuple[ValueCondition, Distribution] | None
    _narrowed: tuple[ValueCondition, ConditionedDraws] | None
    _plans: "_Plans | None"

    def __init__(self, distribution: Distribution, must_compile: bool) -> None:
        self._distribution = distribution
        self._must_compile = must_compile
        self._planning_budget = _FIRST_PLANNING_BUDGET
        self._reset()

    def draw_by_rejection(
        self, n: int, condition: ValueCondition, seeds: np.random.SeedSequence, limits: Limits
    ) -> Iterator[Block]:
        """Up to n samples by rejection from the whole model's plans; fewer if new ones look faster.

        When to stop depends only on how many draws were rejected, and the values of the others are
        independent of that. So they are exact, and the rest may come from anywhere else.
        """
        self._drop_if_stale()
        if self._replanned and self._replanned[0] == condition:
            return  # this condition already has plans of its own
        with self._explaining(condition):
            if (draws := self._draws(n, condition, limits)) is None:
                return
            rng = np.random.default_rng(seeds.spawn(1)[0])
            restorer = self._distribution.restorer
            max_size = block_size(draws.work, restorer)
            max_spent = draws.spent + self._replanning_work
            drawn = kept = 0
            while kept < n and draws.spent <= max_spent:
                needed = (n - kept) * (drawn + 1) // (kept + 1)  # at the acceptance rate so far
                size = min(needed, max(n, _MAX_BATCH_GROWTH * drawn), max_size)
                work = max_spent - draws.spent
                tally = Tally()
                values = restorer.values(draws.draw(size, work, rng, limits, tally))
                drawn += len(values)
                values = values[condition.holds(values)][: n - kept]
                kept += len(values)
                max_spent += _MAX_DRAWS_PER_SAMPLE * draws.work * len(values)
                yield Block(values, gaps=np.zeros(len(values)), tally=tally)

    @contextmanager
    def replanned(self, condition: ValueCondition, limits: Limits) -> Iterator[Distribution]:
        """The distribution under the condition, which is kept until another is asked for."""
        self._drop_if_stale()
        with self._explaining(condition):
            if not (self._replanned and self._replanned[0] == condition):
                self._replanned = None  # frees its memory first
                model = condition.applied_to(self._model, limits)
                self._replanned = condition, self._distribution.copy_for(model, limits)
                self._planning_budget += _PLANNING_SHARE * _PRESOLVE_WORK
            distribution = self._replanned[1]
            before = _planning_spent(distribution)
            yield distribution
            self._planning_budget += _PLANNING_SHARE * (_planning_spent(distribution) - before)

    def _drop_if_stale(self) -> None:
        """Clear the caches if the distribution has been reweighted.

        Every change of weights makes a new array, so identity detects even a change that was
        undone. That matters, since the planners that a condition shares are reweighted in place.
        """
        if self._log_weight is not self._distribution.log_weight:
            self._reset()

    def _reset(self) -> None:
        self._model = self._distribution.model
        self._log_weight = self._distribution.log_weight
        self._replanned = self._narrowed = self._plans = None

    @property
    def _replanning_work(self) -> float:
        """A guess at the work of new plans: presolve, and as much planning as the model has had."""
        return _PRESOLVE_WORK + _planning_spent(self._distribution)

    def _draws(self, n: int, condition: ValueCondition, limits: Limits) -> ConditionedDraws | None:
        """The whole model's plans, narrowed to the condition. None if that costs too much."""
        if self._plans is None or not self._plans.suffice_for(n, self._planning_budget):
            self._narrowed = None
            self._plans = self._make_plans(n, limits)
        if self._plans is None:
            return None
        if self._narrowed is None or self._narrowed[0] != condition:
            self._narrowed = None
            draws = self._plans.given(self._requirements(condition), self._replanning_work)
            self._narrowed = (condition, draws) if draws else None
        return self._narrowed[1] if self._narrowed else None

    def _make_plans(self, n: int, limits: Limits) -> "_Plans | None":
        """Plans for the whole model, or None unless every part is quick enough for n samples."""
        distribution = self._distribution
        envelopes = []
        compiled = []
        pieces = []
        for part, variables in zip(distribution.parts, distribution.presolved.parts, strict=True):
            if envelope := part.exact_envelope(self._planning_budget, limits):
                envelopes.append(envelope)
                compiled.append(variables)
            elif self._must_compile:
                return None
            elif sampler := part.plan_within(n, part.spent + self._planning_budget / 2, limits):
                pieces.append(Piece(variables, sampler))
            else:
                return None
            limits = limits.with_less_memory(part.nbytes)
        if not Compiled.fits(envelopes, limits):
            return None
        whole = Compiled(envelopes, compiled) if envelopes else None
        return _Plans(whole, pieces, self._planning_budget)

    def _requirements(self, condition: ValueCondition) -> list[Requirement]:
        """The condition, restated on the presolved variables."""
        requirements = []
        for column, values in zip(condition.columns, condition.values, strict=True):
            terms, offset = self._distribution.presolved.form(column)
            if terms:
                runs = [(first - offset, last - offset) for first, last in values.runs]
                requirements.append(Requirement(terms, runs))
            elif not values.between(offset, offset).runs:  # presolve fixed it at another value
                raise InfeasibleError
        return requirements

    @contextmanager
    def _explaining(self, condition: ValueCondition) -> Iterator[None]:
        """Make an InfeasibleError say that it holds under the given values."""
        try:
            yield
        except InfeasibleError as error:
            if error.args:
                raise InfeasibleError(f"with the given values, {error}") from None
            raise InfeasibleError(_Explanation(self._model, condition)) from None


@dataclass(frozen=True, eq=False)
class _Plans:
    """The whole model's envelopes, made with `planning_budget` work.

    `compiled` joins the parts that have an exact diagram, and `pieces` has the others.
    """

    compiled: Compiled | None
    pieces: list[Piece]
    planning_budget: float

    def suffice_for(self, n: int, planning_budget: float) -> bool:
        """Whether these plans still serve for n samples, under the present budget of planning."""
        drawing = n * sum(piece.sampler.work for piece in self.pieces)
        has_budget_doubled = planning_budget >= 2 * self.planning_budget
        # With every part compiled, more planning has nothing to improve.
        return not self.pieces or (not has_budget_doubled and drawing <= planning_budget)

    def given(self, requirements: list[Requirement], work: float) -> ConditionedDraws | None:
        """Draws narrowed by the requirements, or None if that takes more than `work`."""
        size = sum(len(piece.variables) for piece in self.pieces)
        narrowed: tuple[np.ndarray, DiagramEnvelope] | None = None
        if compiled := self.compiled:
            covered = [each for each in requirements if compiled.covers(each.terms)]
            if (envelope := compiled.given(covered, work)) is None:
                return None
            narrowed = compiled.variables, envelope
            size += len(compiled.variables)
        pieces = [piece.given(requirements) for piece in self.pieces]
        return ConditionedDraws(pieces, compiled=narrowed, size=size)


class _Explanation:
    """The message for an impossible condition, computed only when it is read.

    Finding the conflicting rows takes time, and a test bench may catch thousands of these errors.
    """

    def __init__(self, model: Model, condition: ValueCondition) -> None:
        self._model = model
        self._condition = condition

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return repr(self._text)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (self._text,)

    @cached_property
    def _text(self) -> str:
        try:
            model = self._condition.applied_to(self._model, Limits())
        except InfeasibleError:
            return "with the given values, the model is infeasible: its rows rule them out"
        return f"with the given values, {infeasible_error(model, Limits())}"


def _planning_spent(distribution: Distribution) -> float:
    return sum(part.spent for part in distribution.parts)
