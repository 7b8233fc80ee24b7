"""Very deep models, limits inside kernels, pickles, and sums that do not fit in memory."""

import math
import pickle
import time

import numpy as np
import pytest
from assignments import CASES, staffing
from exact import FITS, p_value
from hard import grid, grid_sum, market_split, neighbours
from scipy import stats
from scipy.sparse import csr_array
from ways import LIMITS, finished, product, searcher, tilted
from whole import Whole

import truedraw as td
from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine import totals
from truedraw.engine.envelopes.boxes import BoxEnvelope
from truedraw.engine.envelopes.diagram import DiagramEnvelope
from truedraw.engine.envelopes.matching import MatchingEnvelope
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.refiners.compilers import Eliminator, Searcher, TableCompiler
from truedraw.engine.refiners.matching import Matcher
from truedraw.engine.refiners.relaxing import Relaxer
from truedraw.engine.refiners.splitting import Splitter
from truedraw.engine.rejection import RejectionSampler
from truedraw.program.program import Program

DEPTH = 100_000
COMPILERS = {
    "tables": lambda structure, target: TableCompiler(structure, target, 0),
    "elimination": Eliminator,
    "search": searcher,
}


def test_a_graph_100_000_joins_deep():
    """Zeros and then ones."""
    whole = Whole(td.Model.from_arrays(neighbours(DEPTH, -1), None, 0))
    planner = whole.planner
    envelope = finished(COMPILERS["tables"](planner.structure, planner.target))
    envelope = pickle.loads(pickle.dumps(envelope))
    assert envelope.log_mass == pytest.approx(math.log(DEPTH + 1))
    assert envelope.means() == pytest.approx(np.arange(1, DEPTH + 1) / (DEPTH + 1))
    values = whole.values(envelope.draw(20, np.random.default_rng(0)))
    assert (np.diff(values) >= 0).all()
    assert stats.kstest(values.mean(axis=1), "uniform").pvalue > FITS


def test_a_search_100_000_decisions_deep():
    """Not all variables are at their most. Each is halved 40 times, upwards, before that holds."""
    size, most = DEPTH // 40 + 1, 2.0**40 - 1
    total = np.array([size * most - 1])
    row = Program(csr_array(np.ones((1, size))), np.zeros(1), total, np.full(size, most))
    search = kernels.Search(row.compiled(), 0, 0, 0.0)
    assert search.run(2**62, 2**62)
    assert search.work > 30 * DEPTH  # each decision compares some dozens of variables
    assert search.take().roots


@pytest.mark.parametrize("name", COMPILERS)
def test_a_kernel_returns_at_its_budget(name):
    planner = Whole(grid(12, 30)).planner
    compilation = COMPILERS[name](planner.structure, planner.target).start(LIMITS)
    for _ in range(4):
        before = compilation.work
        assert not compilation.run(before + 10**5, 2**62)
        assert 10**5 <= compilation.work - before < 10**6
    before = compilation.work
    assert not compilation.run(2**62, 0)
    assert compilation.work == before


class Countdown(Limits):
    """Its time is up at the fourth look."""

    def __init__(self):
        super().__init__()
        vars(self)["looks"] = iter([1, 1, 1])

    def seconds_left(self):
        return next(self.looks, 0)


@pytest.mark.parametrize("name", COMPILERS)
def test_a_compiler_stops_at_the_time_limit_and_can_go_on(name, monkeypatch):
    monkeypatch.setattr("truedraw.engine.costs.SLICE", 1e4)
    planner = Whole(grid(8, 12)).planner
    planner.structure.layout.shapes(LIMITS)
    compiler = COMPILERS[name](planner.structure, planner.target)
    with pytest.raises(td.LimitError, match="time_limit"):
        compiler.refine(Countdown())
    assert compiler.running
    assert finished(compiler).log_mass == pytest.approx(math.log(grid_sum(8, 12)))


@pytest.mark.parametrize("way", [product, tilted])
def test_draws_that_are_never_accepted_stop_at_the_time_limit(way):
    planner = Whole(market_split()).planner
    sampler = RejectionSampler(planner.target, way(planner))
    with pytest.raises(td.LimitError, match="time_limit"):
        sampler.draw(1, np.random.default_rng(0), Limits(time.time() + 0.05), Tally())


@pytest.mark.parametrize(
    ("refiner", "kind", "exact"),
    [
        (TableCompiler, DiagramEnvelope, True),
        (Searcher, DiagramEnvelope, True),
        (Relaxer, DiagramEnvelope, False),
        (Splitter, BoxEnvelope, False),
        (Matcher, MatchingEnvelope, False),
    ],
)
def test_a_sampler_pickles_with_each_kind_of_envelope(refiner, kind, exact):
    model, truth = staffing(*CASES["a place with room for two"])
    sampler = td.Sampler(model, seed=0)
    [planner] = sampler._distribution.parts
    planner.refiners = [each for each in planner.refiners if isinstance(each, refiner)]
    sampler.sample(1)
    envelope = planner.status.sampler.envelope
    assert (type(envelope), envelope.exact) == (kind, exact)
    twin = pickle.loads(pickle.dumps(sampler))
    assert np.array_equal(twin.sample(1).values, sampler.sample(1).values)
    values = twin.sample(4000).values
    assert np.array_equal(values, sampler.sample(4000).values)
    assert p_value(values, truth) > FITS


@pytest.mark.parametrize("name", COMPILERS)
def test_a_compiler_pickles_half_way(name):
    planner = Whole(grid(10, 10)).planner
    compiler = COMPILERS[name](planner.structure, planner.target)
    assert compiler.refine(LIMITS) is None
    envelope = finished(pickle.loads(pickle.dumps(compiler)))
    assert envelope.log_mass == pytest.approx(math.log(grid_sum(10, 10)))


@pytest.mark.parametrize("name", ["tables", "elimination"])
def test_sums_are_streamed_where_the_graph_does_not_fit(name, monkeypatch):
    limits = Limits(memory=10**6)
    planner = Whole(grid(8, 150, math.log(3))).planner
    assert finished(COMPILERS[name](planner.structure, planner.target)).nbytes > limits.memory
    monkeypatch.setattr(totals, "compilers", lambda *given: [COMPILERS[name](*given)])
    assert totals.count(planner, limits) == grid_sum(8, 150)
    assert totals.log_partition(planner, limits) == pytest.approx(math.log(grid_sum(8, 150, 3)))


def test_a_count_under_a_small_memory_limit():
    assert td.count(grid(8, 150), memory_limit=10**6) == grid_sum(8, 150)
