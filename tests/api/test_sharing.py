import multiprocessing
import os
import pickle
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import highspy
import joblib
import numpy as np
import pytest
from exact import FITS, MODELS, log_weights, p_value
from scipy.sparse import csr_array

import truedraw as td
from truedraw.backends.duality import Rows
from truedraw.backends.highs import load
from truedraw.engine.planner import Planner


@pytest.mark.parametrize("method", ["auto", "gumbel"])
def test_threads_draw_what_one_thread_would(method):
    model, interval = MODELS["knapsack"](), sys.getswitchinterval()
    alone, shared = (td.Sampler(model, seed=0, method=method) for _ in range(2))
    expected = [alone.sample(15).values.tolist() for _ in range(8)]
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            drawn = list(pool.map(lambda _: shared.sample(15).values.tolist(), range(8)))
    finally:
        sys.setswitchinterval(interval)
    assert sorted(drawn) == sorted(expected)


def test_an_unfinished_stream_does_not_block_other_threads():
    sampler = td.Sampler(MODELS["knapsack"](), seed=0)
    stream = sampler.batches(10**9)
    next(stream)
    with ThreadPoolExecutor(1) as pool:
        assert len(pool.submit(sampler.sample, 3).result(timeout=60)) == 3


@pytest.fixture
def forked():
    """Runs a function in a forked child, and gives its result or its error."""
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")

    def run(function):
        reader, writer = multiprocessing.Pipe(duplex=False)

        def work():
            try:
                writer.send(function())
            except td.TruedrawError as error:
                writer.send(error)

        child = multiprocessing.get_context("fork").Process(target=work)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            child.start()
        try:
            assert reader.poll(60), "the child hangs"
            return reader.recv()
        finally:
            child.kill()
            child.join()

    return run


@pytest.mark.parametrize("method", ["auto", "gumbel", "chain"])
def test_forked_copies_of_an_unseeded_sampler_differ(method, forked):
    sampler = td.Sampler(MODELS["knapsack"](), method=method)
    sampler.sample(3)
    first, second = (forked(lambda: sampler.sample(20).values.tolist()) for _ in range(2))
    assert len(first) == 20
    assert first != second


def test_a_forked_child_does_not_wait_for_the_threads_of_highs(forked):
    highspy.Highs.resetGlobalScheduler(True)
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("threads", 4)  # what it chooses by itself on eight cores
    highs.run()
    A = np.random.default_rng(0).integers(1, 50, (2, 14))
    rows = Rows(csr_array(A, dtype=float), np.zeros(2), A.sum(axis=1) / 2)

    def solve():
        highs = load(rows, np.zeros(14), np.ones(14), np.ones(14, dtype=bool))
        highs.changeColsCost(14, np.arange(14), -1.0 * A.sum(axis=0))
        highs.run()
        return round(highs.getObjectiveValue())

    assert solve() == forked(solve)


def test_a_fork_in_the_middle_of_a_call_is_refused_in_the_child(forked):
    sampler = td.Sampler(MODELS["knapsack"]())
    inside, may_go = threading.Event(), threading.Event()

    def slowly_given():
        inside.set()
        may_go.wait(60)
        yield "x0", 1

    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(sampler.sample, given=slowly_given())
        inside.wait(60)
        error = forked(sampler.sample)
        may_go.set()
    assert "forked while a thread" in str(error)
    assert call.result()[0]["x0"] == 1


@pytest.mark.parametrize(
    "keywords", [{}, {"method": "compile"}, {"method": "gumbel"}, {"over": "x0,x1,x2"}]
)
def test_a_pickled_sampler_goes_on_where_it_stopped(keywords, monkeypatch):
    model = td.Model.from_arrays([[3, 5, 2, 7, -4], [2, -3, 1, 5, 3]], [2, 1], [9, 6], upper=2)
    sampler = td.Sampler(model, seed=0, **keywords)
    sampler.sample(50)
    twin = pickle.loads(pickle.dumps(sampler))
    monkeypatch.delattr(Planner, "__init__")
    assert np.array_equal(twin.sample(50).values, sampler.sample(50).values)


def test_pickled_copies_of_an_unseeded_sampler_differ_and_are_exact():
    stored = pickle.dumps(td.Sampler(model := MODELS["knapsack"]()))
    first, second = (pickle.loads(stored).sample(1000).values for _ in range(2))
    assert not np.array_equal(first, second)
    assert p_value(np.vstack([first, second]), log_weights(model)) > FITS**2


def test_no_number_of_jobs_follows_the_configuration_of_joblib(capsys):
    with joblib.parallel_config(backend="threading", n_jobs=2, verbose=1):
        td.sample(MODELS["parts"](), 100_000, n_jobs=None, seed=0)
    assert "2 concurrent workers" in capsys.readouterr().err
