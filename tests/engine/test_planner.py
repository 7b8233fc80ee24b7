"""How work and memory are shared among refiners, and what the planner keeps."""

import gc
import math
import pickle
import time
import weakref
from dataclasses import dataclass, replace

import numpy as np
import pytest
from exact import FITS, MODELS, log_weights, log_z, p_value
from hard import grid, market_split
from ways import LIMITS, finished, searcher
from whole import Whole

import truedraw as td
from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine import planner as planning
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.refiners import compilers
from truedraw.engine.refiners.relaxing import Relaxer
from truedraw.engine.rejection import RejectionSampler
from truedraw.engine.schedule import next_in_turn, room_for


@dataclass(eq=False)
class Stub:
    handicap: float = 1.0
    nbytes: int = 0
    spent: float = 0.0
    next_work: float = 1.0

    def release(self):
        self.nbytes = 0


def test_the_worst_handicap_still_gets_its_share():
    favourite, plain, outsider = stubs = [Stub(0), Stub(1), Stub(math.inf)]
    for _ in range(10_000):
        next_in_turn(stubs, lambda stub: 1e9 if stub is outsider else 1.0).spent += 1
    assert plain.spent == pytest.approx(favourite.spent / 4, abs=1)
    assert outsider.spent == pytest.approx(favourite.spent / 256, abs=1)


def test_a_refiner_with_no_step_left_is_passed_over():
    done, slow = Stub(next_work=math.inf), Stub(64, spent=1e18)
    assert next_in_turn([done, slow]) is slow
    assert next_in_turn([done]) is None


def test_the_largest_idle_refiners_give_up_their_memory():
    stubs = [Stub(nbytes=size) for size in (900, 100, 400, 50, 300)]
    assert room_for(stubs[0], stubs, Limits(memory=1000)).memory == 850
    assert [stub.nbytes for stub in stubs] == [900, 100, 0, 50, 0]


def test_no_refiner_starves_on_a_hard_model():
    planner = Whole(market_split()).planner
    assert planner.plan_within(1, 2e8, LIMITS) is None
    most = max(refiner.spent for refiner in planner.refiners)
    able = [refiner for refiner in planner.refiners if refiner.next_work < math.inf]
    assert sum(refiner.spent > 0 for refiner in able) >= 6
    assert all(refiner.spent + refiner.next_work >= most / 256 for refiner in able)


def test_the_one_refiner_that_would_finish_does():
    class Endless(Stub):
        def refine(self, limits):
            self.spent += self.next_work

    planner = Whole(grid(6, 6)).planner
    outsider = searcher(planner.structure, planner.target)
    outsider.base_handicap = 1e9
    endless = Endless(handicap=0, next_work=1e6)
    while (envelope := next_in_turn([endless, outsider]).refine(LIMITS)) is None:
        pass
    assert envelope.exact
    assert 0 < endless.spent < 1000 * outsider.spent


def test_unfinished_work_stays_within_the_memory_limit():
    planner = Whole(market_split()).planner
    roomy = Whole(market_split()).planner
    planner.plan_within(1, 1e8, Limits(memory=10**6))
    roomy.plan_within(1, 1e8, LIMITS)
    assert planner.nbytes <= 10**6 < roomy.nbytes


def test_an_exact_envelope_frees_every_refiner():
    planner = Whole(grid(8, 8)).planner
    refiners = [weakref.ref(refiner) for refiner in planner.refiners]
    envelope = planner.plan(10**9, LIMITS).envelope
    gc.collect()
    assert envelope.exact
    assert planner.nbytes == envelope.nbytes
    assert not any(refiner() for refiner in refiners)


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [(compilers.TableCompiler, [0]), (searcher, [False]), (compilers.Eliminator, [])],
)
def test_a_released_compiler_comes_to_the_same_graph(kind, arguments):
    planner = Whole(grid(10, 10)).planner
    steady, released = (kind(planner.structure, planner.target, *arguments) for _ in range(2))
    assert released.refine(LIMITS) is None
    assert released.nbytes > 0
    released.release()
    assert released.nbytes == 0
    graphs = [pickle.dumps(finished(compiler).diagram.graph) for compiler in (steady, released)]
    assert graphs[0] == graphs[1]


def test_a_hopeless_model_is_refused_with_no_time_limit(monkeypatch):
    monkeypatch.setattr(planning, "_GIVE_UP_WORK", 5e7)
    monkeypatch.setattr(planning, "_LAST_PILOT_WORK", 2e7)
    with pytest.raises(td.LimitError, match=r"accepts fewer than.*gave up.*Try a time_limit"):
        td.sample(market_split())


def reweighted(model, whole):
    """The model's truth under opposite weights, which its planner now has too."""
    planner = whole.planner
    planner.reweight(replace(planner.target, c=-planner.target.c))
    return log_weights(replace(model, log_weight=-model.log_weight))


def test_new_weights_use_the_exact_diagram_again():
    whole = Whole(model := MODELS["knapsack"]())
    before = whole.planner.compiled(LIMITS).envelope
    truth = reweighted(model, whole)
    sampler = whole.planner.plan(1, LIMITS)
    assert sampler.envelope.diagram is before.diagram
    assert sampler.envelope.log_mass - whole.log_constant == pytest.approx(log_z(truth))
    points = sampler.draw(10_000, np.random.default_rng(0), LIMITS, Tally())
    assert p_value(whole.values(points), truth) > FITS


def test_new_weights_tilt_a_relaxed_diagram_again(monkeypatch):
    whole = Whole(model := MODELS["knapsack"]())
    planner = whole.planner
    relaxer = Relaxer(planner.structure, planner.target)
    before = relaxer.refine(LIMITS)
    truth = reweighted(model, whole)
    monkeypatch.delattr(kernels, "Tables")
    sampler = RejectionSampler(
        planner.target, Relaxer(planner.structure, planner.target, relaxer).refine(LIMITS)
    )
    assert sampler.envelope.diagram is before.diagram
    assert sampler.envelope.relaxed.multipliers != pytest.approx(before.relaxed.multipliers)
    points = sampler.draw(10_000, np.random.default_rng(0), LIMITS, Tally())
    assert p_value(whole.values(points), truth) > FITS


def test_the_same_seed_gives_the_same_samples_whatever_the_clock_says(monkeypatch):
    A = np.random.default_rng(0).integers(1, 100, (4, 40))
    model = td.Model.from_arrays(A, None, A.sum(axis=1) // 4)
    first = td.sample(model, 200, seed=1)
    assert first.stats.acceptance_rate < 1
    assert not np.array_equal(first.values, td.sample(model, 200, seed=2).values)
    clock, start = time.time, time.time()
    monkeypatch.setattr(time, "time", lambda: start + 1000 * (clock() - start))
    assert np.array_equal(first.values, td.sample(model, 200, seed=1, time_limit=1e7).values)
