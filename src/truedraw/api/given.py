"""Samples under `given`: from the plans of the whole model where that pays, or from new ones.

A compiled model is summed again under the condition, and a shuffle draws from the values that it
leaves. Other draws are kept if they fit. Only where that is slow, or under the Gumbel and chain
methods, are the parts that the condition touches planned again.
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
_DRAWS_A_SAMPLE = 25
_GROWTH = 4  # of the draws from one look at the share kept to the next
_PRESOLVE_WORK = 1e7
# The whole model gets this much planning for the first condition, and more with each that needs
# plans of its own: a sampler that is asked under many conditions is likely to be asked again.
_FIRST_PLANNING = 1e8
_PLANNING_SHARE = 2


class Conditioner:
    """The work that one distribution's conditions share. With `compiles`, nothing is rejected."""

    _replanned: tuple[ValueCondition, Distribution] | None
    _narrowed: tuple[ValueCondition, ConditionedDraws] | None
    _plans: "_Plans | None"

    def __init__(self, distribution: Distribution, compiles: bool) -> None:
        self._distribution = distribution
        self._compiles = compiles
        self._planning = _FIRST_PLANNING
        self._reset()

    def sift(
        self, n: int, condition: ValueCondition, seeds: np.random.SeedSequence, limits: Limits
    ) -> Iterator[Block]:
        """Up to n samples from the whole model's plans; fewer where new plans look quicker.

        When to stop depends only on how many draws were rejected, and the values of the others are
        independent of that. So they are exact, and the rest may come from anywhere else.
        """
        self._drop_if_stale()
        if self._replanned and self._replanned[0] == condition:
            return
        with self._explaining(condition):
            if (draws := self._draws(n, condition, limits)) is None:
                return
            rng = np.random.default_rng(seeds.spawn(1)[0])
            restorer = self._distribution.restorer
            most = block_size(draws.work, restorer)
            allowance = draws.spent + self._replanning_work
            drawn = kept = 0
            while kept < n and draws.spent <= allowance:
                size = min((n - kept) * (drawn + 1) // (kept + 1), max(n, _GROWTH * drawn), most)
                work = allowance - draws.spent
                tally = Tally()
                values = restorer.values(draws.draw(size, work, rng, limits, tally))
                drawn += len(values)
                values = values[condition.holds(values)][: n - kept]
                kept += len(values)
                allowance += _DRAWS_A_SAMPLE * draws.work * len(values)
                yield Block(values, np.zeros(len(values)), tally)

    @contextmanager
    def replanned(self, condition: ValueCondition, limits: Limits) -> Iterator[Distribution]:
        """The distribution under the condition, which is kept until another is asked for."""
        self._drop_if_stale()
        with self._explaining(condition):
            if not (self._replanned and self._replanned[0] == condition):
                self._replanned = None  # frees its memory first
                model = condition.applied_to(self._model, limits)
                self._replanned = condition, self._distribution.under(model, limits)
                self._planning += _PLANNING_SHARE * _PRESOLVE_WORK
            distribution = self._replanned[1]
            before = _spent(distribution)
            yield distribution
            self._planning += _PLANNING_SHARE * (_spent(distribution) - before)

    def _drop_if_stale(self) -> None:
        """Any change of weights makes a new array, even one that is undone. That counts too, since
        the planners that a condition shares are weighed in place.
        """
        if self._log_weight is not self._distribution.log_weight:
            self._reset()

    def _reset(self) -> None:
        self._model = self._distribution.model
        self._log_weight = self._distribution.log_weight
        self._replanned = self._narrowed = self._plans = None

    @property
    def _replanning_work(self) -> float:
        return _PRESOLVE_WORK + _spent(self._distribution)

    def _draws(self, n: int, condition: ValueCondition, limits: Limits) -> ConditionedDraws | None:
        if self._plans is None or not self._plans.suit(n, self._planning):
            self._narrowed = None
            self._plans = self._planned(n, limits)
        if self._plans is None:
            return None
        if self._narrowed is None or self._narrowed[0] != condition:
            self._narrowed = None
            draws = self._plans.given(self._requirements(condition), self._replanning_work)
            self._narrowed = (condition, draws) if draws else None
        return self._narrowed[1] if self._narrowed else None

    def _planned(self, n: int, limits: Limits) -> "_Plans | None":
        """None unless every part has an envelope that is quick enough for n samples."""
        distribution = self._distribution
        envelopes = []
        compiled = []
        pieces = []
        for part, variables in zip(distribution.parts, distribution.presolved.parts, strict=True):
            if envelope := part.exact_envelope(self._planning, limits):
                envelopes.append(envelope)
                compiled.append(variables)
            elif self._compiles:
                return None
            elif sampler := part.plan_within(n, part.spent + self._planning / 2, limits):
                pieces.append(Piece(variables, sampler))
            else:
                return None
            limits = limits.less(part.nbytes)
        if not Compiled.fits(envelopes, limits):
            return None
        whole = Compiled(envelopes, compiled) if envelopes else None
        return _Plans(whole, pieces, self._planning)

    def _requirements(self, condition: ValueCondition) -> list[Requirement]:
        requirements = []
        for column, values in zip(condition.columns, condition.values, strict=True):
            terms, offset = self._distribution.presolved.form(column)
            if terms:
                runs = [(first - offset, last - offset) for first, last in values.runs]
                requirements.append(Requirement(terms, runs))
            elif not values.between(offset, offset).runs:
                raise InfeasibleError
        return requirements

    @contextmanager
    def _explaining(self, condition: ValueCondition) -> Iterator[None]:
        try:
            yield
        except InfeasibleError as error:
            if error.args:
                raise InfeasibleError(f"with the given values, {error}") from None
            raise InfeasibleError(_Explanation(self._model, condition)) from None


@dataclass(frozen=True, eq=False)
class _Plans:
    """The envelopes of the whole model, after so much `planning`."""

    compiled: Compiled | None
    pieces: list[Piece]
    planning: float

    def suit(self, n: int, planning: float) -> bool:
        """Whether more planning, or another n, would change nothing."""
        drawing = n * sum(piece.sampler.work for piece in self.pieces)
        return not self.pieces or (planning < 2 * self.planning and drawing <= planning)

    def given(self, requirements: list[Requirement], work: float) -> ConditionedDraws | None:
        size = sum(len(piece.variables) for piece in self.pieces)
        narrowed: tuple[np.ndarray, DiagramEnvelope] | None = None
        if compiled := self.compiled:
            own = [each for each in requirements if compiled.covers(each.terms)]
            if (envelope := compiled.given(own, work)) is None:
                return None
            narrowed = compiled.variables, envelope
            size += len(compiled.variables)
        return ConditionedDraws([each.given(requirements) for each in self.pieces], narrowed, size)


class _Explanation:
    """The message for an impossible condition. Conflicting rows are sought only if it is read,
    since a test bench may catch thousands of these errors.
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


def _spent(distribution: Distribution) -> float:
    return sum(part.spent for part in distribution.parts)
