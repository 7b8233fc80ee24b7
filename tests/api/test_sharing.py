import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from exact import FITS, MODELS, log_weights, p_value

import truedraw as td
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


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_copies_of_an_unseeded_sampler_differ():
    sampler, drawn = td.Sampler(td.Model.from_arrays(np.zeros((0, 100)), None, None)), set()
    for _ in range(2):
        reader, writer = os.pipe()
        if not (child := os.fork()):
            try:
                os.write(writer, sampler.sample(1).values.tobytes())
            finally:
                os._exit(0)
        os.close(writer)
        with os.fdopen(reader, "rb") as stream:
            drawn.add(stream.read())
        os.waitpid(child, 0)
    assert [len(values) for values in drawn] == [800, 800]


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
