"""A peer's timing means something only if its encoding has the model's points."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.sampling import families
from benchmarks.sampling.peers import gibbs
from benchmarks.sampling.peers.binary import binary
from benchmarks.sampling.quality import all_points, bias

# Negative and ragged ranges, decimals, a ranged row and a negative coefficient.
INTEGERS = replace(
    families.program(3, [(range(3), (0.1, 0.2, -0.3), -0.2, 0.3), ((0, 2), 1, 1, np.inf)], upper=3),
    lower=np.array([-1.0, 0, 1]),
)
MODELS = [INTEGERS, families.margins(4, 2), families.queens(5), families.knapsack(5)]


@pytest.mark.parametrize("peer", ["bdd", "cpsat"])
@pytest.mark.parametrize("model", [*MODELS, families.ising_grid(2)])
def test_exact_peers_match_enumeration(peer, model):
    sample = pytest.importorskip(f"peers.{peer}", exc_type=ImportError).sample
    model = families.weighted(families.shuffled(model))
    assert bias(model, next(sample(model, 5000, 0)))["p_value"] > 0.001


@pytest.mark.parametrize("model", MODELS)
def test_the_sampling_clauses_have_exactly_the_models_points(model):
    clauses = pytest.importorskip("peers.cnf").clauses
    from pysat.solvers import Solver

    program, found = binary(model), []
    with Solver(bootstrap_with=clauses(program)) as solver:
        while solver.solve():
            literals = np.array(solver.get_model()[: program.size])
            found.append(literals > 0)
            solver.add_clause((-literals).tolist())
    assert sorted(program.decode(found).tolist()) == all_points(model).tolist()


@pytest.mark.parametrize("model", MODELS)
def test_the_counting_clauses_have_the_models_count(model):
    assert pytest.importorskip("peers.ganak").count(model) == len(all_points(model))


def test_gibbs_mixes_where_single_flips_connect_the_points():
    model = families.weighted(families.independent_sets(2, 3))
    assert bias(model, next(gibbs.sample(model, 5000, 0)))["p_value"] > 0.001
