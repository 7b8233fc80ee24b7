"""`forecast`, ln Z by chains, and what a slow or failed call says."""

import importlib
import itertools
import math
import re

import numpy as np
import pytest
from click.testing import CliRunner
from exact import MODELS, log_weights, log_z

import truedraw as td
from benchmarks.sampling import field
from truedraw._limits import Limits
from truedraw.api import progress, totals
from truedraw.api.advice import advice
from truedraw.api.options import Options
from truedraw.api.progress import Progress
from truedraw.engine.chain.mass import bennett
from truedraw.ui.cli.commands import main


@pytest.fixture(autouse=True)
def _brief(monkeypatch):
    monkeypatch.setattr(totals, "_MIN_ANNEALING_WORK", 2e5)
    forecasts = importlib.import_module("truedraw.api.forecast")
    monkeypatch.setattr(forecasts, "_PLANNING_WORK", 5e7)
    monkeypatch.setattr(forecasts, "_ANNEALING_WORK", 2e8)


def tables(size):
    """Square tables of 0 and 1, half ones in each row and column, and one row that is loose."""
    A = np.vstack([np.kron(np.eye(size), np.ones(size)), np.tile(np.eye(size), size)])
    A, sums = np.vstack([np.arange(size**2) % 7 == 0, A]), np.full(2 * size, size // 2)
    return td.Model.from_arrays(A, np.r_[1, sums], np.r_[size**2, sums])


def log_tables(size):
    """Canfield and McKay's asymptotic count, which is within 0.1 at these sizes."""
    ways = 2 * size * math.log(math.comb(size, size // 2))
    return ways - math.log(math.comb(size**2, size**2 // 2)) - 0.5


@pytest.mark.parametrize("name", MODELS)
def test_ln_z_by_chains_is_within_its_error(name):
    model = MODELS[name]()
    result = td.log_partition(model, method="chain", n=200, seed=0)
    assert not result.exact
    assert abs(result.value - log_z(log_weights(model))) < 3.5 * result.stderr < 0.3


def test_ln_z_by_chains_counts_each_point_once_under_over():
    A = [[2, 1, 0, 3, 2, 0], [0, 2, 1, -2, 3, 5], [1, 0, -1, 2, -3, 2]]
    model = td.Model.from_arrays(A, [3, 4, -2], [8, 9, 3], 0, [2, 2, 1, 3, 3, 2])
    over = list(model.names[:3])
    result = td.log_partition(model, method="chain", n=200, over=over, seed=0)
    assert abs(result.value - log_z(log_weights(model, over=over))) < 3.5 * result.stderr < 0.3


@pytest.mark.parametrize("spread", [0.1, 1, 2.5, 6])
def test_bennetts_interval_covers_at_its_rate(spread):
    rng = np.random.default_rng(0)
    runs = rng.normal([[-(spread**2) / 2], [spread**2 / 2]], spread, (300, 2, 24))
    estimates = [bennett(*pair) for pair in runs]
    assert np.mean([one.value**2 < 1.96**2 * one.variance for one in estimates]) > 0.91


def test_a_forecast_counts_solutions_whatever_their_weights():
    model = MODELS["knapsack"]()
    result = td.forecast(model, seed=0)
    assert abs(result.log_count - math.log(td.count(model))) <= 3.5 * result.stderr + 1e-9
    assert result.rows == list(model.row_names)
    assert "exact=False" not in str(result)


def test_a_forecast_of_a_model_beyond_exact_sampling():
    model = tables(24)
    result = td.forecast(model, seed=0)
    assert abs(result.log_count - log_tables(24)) < 3.5 * result.stderr + 0.1 < 2
    assert result.seconds > 1e6
    assert len(result.rows) == 10
    assert model.row_names[0] not in result.rows
    assert "exact=False" in str(result)


def test_an_infeasible_model_has_no_forecast():
    with pytest.raises(td.InfeasibleError):
        td.forecast(td.Model.from_arrays([[2, 2, 2]], 3, 3))


def test_a_forecast_needs_no_room_for_tables():
    result = td.forecast(tables(6), memory_limit=0, seed=0)
    assert abs(result.log_count - math.log(td.count(tables(6)))) < 3.5 * result.stderr < 0.5


def test_a_hopeless_run_points_to_chains():
    with pytest.raises(td.LimitError, match="exact=False") as caught:
        td.sample(tables(24), 100, time_limit=1)
    assert "time_limit=" not in str(caught.value)


def test_a_run_that_was_on_its_way_gives_a_limit_that_would_do():
    batches = td.Sampler(MODELS["knapsack"](), time_limit=1).batches(10**9)
    with pytest.raises(td.LimitError, match=r"At this rate the rest takes .* time_limit=\d+"):
        sum(map(len, batches))


def test_a_run_that_would_draw_for_years_says_so():
    batches = td.Sampler(MODELS["knapsack"](), time_limit=0.5).batches(10**15)
    with pytest.raises(td.LimitError, match=r"the rest takes .*a longer limit may not help"):
        sum(map(len, batches))


def test_the_commands_say_what_they_wrote(tmp_path, monkeypatch):
    path = tmp_path / "m.lp"
    path.write_text("min\n x\nst\n budget: 2 x + 3 y + 4 z <= 5\nbinary\n x y z\nend\n")

    def run(*words):
        return CliRunner().invoke(main, [*words, str(path)], catch_exceptions=False)

    assert "samples are exact" in run("sample", "--no-exact").stderr
    assert re.search("Solutions: about 5\n1,000 exact.*\n.*: budget\n", run("forecast").stdout)
    monkeypatch.setattr(progress, "_FIRST_LINE", 0.001)
    chained = run("sample", "--method", "chain")
    assert re.search(r"\[\d+ s\] 0 of 1,000 samples, \w", chained.stderr)
    assert re.search(r"not exact.*R-hat 1\.0", chained.stderr)
    assert len(chained.stdout.splitlines()) == 1001
    assert " s] " not in run("sample", "--method", "chain", "--no-progress").stderr


def test_advice_names_the_users_constraints_and_no_helper(monkeypatch):
    monkeypatch.setattr("truedraw.api.advice._NAMING_SECONDS", math.inf)
    cp = pytest.importorskip("cpmpy")
    table = cp.intvar(0, 4, shape=(20, 5), name="table")
    full = [cp.Count(one_round, t) == 4 for one_round in table.T for t in range(5)]
    once = [cp.sum(a == b) <= 1 for a, b in itertools.combinations(table[:9], 2)]
    sampler = td.Sampler(cp.Model(full, once))
    said = advice(td.LimitError(), Options(), Progress(1), Limits(), sampler._distribution)
    assert re.search(r"exact=False.*such as '[<=]= #\d+'", said)
    assert "helper" not in said


def test_advice_offers_no_chains_where_each_move_would_take_an_lp():
    # Without the gap's row, presolve projects the continuous variables out.
    sampler = td.Sampler(field.unit_commitment(0.5), over="on_*", within=0.01)
    said = advice(td.LimitError(), Options(), Progress(1), Limits(), sampler._distribution)
    assert "continuous variables" in said
    assert "exact=False" not in said
