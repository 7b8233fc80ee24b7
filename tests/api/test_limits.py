"""Bad input, limits and interruptions."""

import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pulp
import pytest
from exact import FITS, MODELS, log_weights, p_value
from hard import market_split

import truedraw as td
from truedraw._limits import Limits
from truedraw.model.pulp_io import add_variable


def test_an_infeasible_problem_names_the_rows_that_conflict():
    problem = pulp.LpProblem("p")
    x, y, z = (add_variable(problem, name, 0, 9, cat="Integer") for name in "xyz")
    problem += x + y >= 12, "demand"
    problem += y + z <= 15, "harmless"
    problem += 2 * x + 3 * y <= 20, "budget"
    with pytest.raises(td.InfeasibleError, match="'demand', 'budget' conflict"):
        td.sample(problem)
    assert td.count(problem) == 0


@pytest.mark.parametrize("method", ["auto", "compile", "gumbel", "gumbel-plain"])
def test_infeasibility_that_presolve_does_not_see(method):
    triangle = td.Model.from_arrays([[1, 1, 0, 2, 0], [0, 1, 1, 0, 2], [1, 0, 1, 2, 2]], 3, 3)
    with pytest.raises(td.InfeasibleError, match="infeasible"):
        td.sample(triangle, method=method)


def test_unbounded_and_continuous_variables_are_named():
    model = td.Model.from_arrays([[1, -1]], None, 0, upper=[3, None], names=["a", "b"])
    with pytest.raises(td.ModelError, match=r"'b' is unbounded.*bounds"):
        td.sample(model)
    with pytest.raises(td.ModelError, match=r"'b' is continuous.*out of `over`"):
        td.sample(replace(model, integer=[True, False]), over="a,b")
    with pytest.raises(td.ModelError, match=r"'a' is continuous.*no integer variable"):
        td.sample(replace(model, integer=[False, False]))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"n": -1}, "n must be"),
        ({"n": 2.5}, "n must be"),
        ({"seed": "a"}, "seed must be"),
        ({"beta": float("nan")}, "beta must be"),
        ({"method": "mcmc"}, "one of auto"),
        ({"backend": "nothing"}, "backend"),
        ({"time_limit": -1}, "time_limit must be"),
        ({"within": -1}, "within must be"),
        ({"over": ["w"]}, "'w', which is not a variable"),
        ({"over": []}, "over is empty"),
        ({"over": [3]}, "variables or their names"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"anytime": True, "method": "compile"}, "Gumbel search"),
    ],
)
def test_bad_keywords(keywords, message):
    with pytest.raises(td.ModelError, match=message):
        td.sample(MODELS["knapsack"](), **keywords)


@pytest.mark.parametrize("method", ["auto", "compile", "gumbel", "gumbel-plain"])
def test_the_time_limit_says_how_far_the_run_got(method):
    with pytest.raises(td.LimitError, match=r"time_limit.*(0 of 5 samples|preparing).*Try"):
        td.sample(market_split(), 5, method=method, time_limit=0.3)


def test_the_memory_limit():
    for call in (td.count, lambda *a, **k: td.sample(*a, method="compile", **k)):
        with pytest.raises(td.LimitError, match="memory_limit"):
            call(market_split(), memory_limit=10**6)
    with pytest.raises(td.LimitError, match="batches"):
        td.sample(MODELS["knapsack"](), 10**10)


def test_a_stopped_search_is_marked_as_not_exact():
    A = np.random.default_rng(0).integers(1, 100, (5, 120))
    model = td.Model.from_arrays(A, None, A.sum(axis=1) // 8)
    samples = td.sample(model, 3, method="gumbel-plain", anytime=True, time_limit=1.5, seed=0)
    assert not samples.exact
    assert (samples.gaps > 0).all()
    assert "NOT exact" in repr(samples)
    assert (samples.values @ A.T <= model.row_upper).all()


def test_anytime_searches_that_finish_are_exact():
    samples = td.sample(model := MODELS["knapsack"](), 2000, anytime=True, seed=0)
    assert samples.exact
    assert p_value(samples.values, log_weights(model)) > FITS


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_ends_a_run_that_would_not_end():
    program = (
        "import signal, test_limits as t; signal.signal(2, signal.default_int_handler);"
        "print(flush=True); t.td.sample(t.market_split(80))"
    )
    tests = Path(__file__).parents[1]
    paths = f"import sys; sys.path += {[str(tests / p) for p in ('', 'api', 'engine')]!r};"
    command = [sys.executable, "-c", paths + program]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        try:
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()


def test_a_long_kernel_is_not_waited_for_past_the_deadline():
    ended = threading.Event()
    try:
        with pytest.raises(td.LimitError, match="time_limit"):
            Limits(time.time() + 0.1).wait_for(ended.wait, terms=10**6)
    finally:
        ended.set()
    assert Limits().wait_for(lambda: 7, terms=10**6) == 7
