"""Random small models have the solutions and the objective that their own library gives them.

TRUEDRAW_MODELS=5000 tries that many for each library, and TRUEDRAW_FIRST_SEED=17 starts at that
seed. A seed's first constraint is the next kind in turn, so a short run meets every kind too.
"""

import importlib
import os

import pytest
from differential import compare

# For each generator: the library that it needs, and how many models take a few seconds.
GENERATORS = {
    "cpmpy": ("cpmpy", 250),
    "cp_sat": ("ortools.sat.python.cp_model", 150),
    "pyomo": ("pyomo.environ", 100),
    "gurobi": ("gurobipy", 150),
    "pulp": ("pulp", 60),
}


@pytest.mark.parametrize("name", GENERATORS)
def test_random_models_mean_what_their_library_says(name):
    library, models = GENERATORS[name]
    pytest.importorskip(library)
    generator = importlib.import_module(f"random_{name}")
    first = int(os.environ.get("TRUEDRAW_FIRST_SEED", 0))
    seeds = range(first, first + int(os.environ.get("TRUEDRAW_MODELS", models)))

    mismatches, contradictions, feasible = [], [], 0
    for seed in seeds:
        case = generator.random_case(seed)
        feasible += bool(case.solutions)
        try:
            if compare(case):
                contradictions.append(seed)
        except Exception as error:
            mismatches.append(f"seed {seed}: {error!r}\n{case.text}")

    print(f"\n{name}: {len(seeds)} models, {feasible} feasible, {len(mismatches)} mismatches")
    print(f"the library contradicts its own list of solutions at the seeds {contradictions}")
    assert not mismatches, "\n\n".join(mismatches[:10])
    assert len(contradictions) <= 1 + len(seeds) // 100
    assert feasible >= len(seeds) // 3


def test_circuits_under_a_condition():
    pytest.importorskip("ortools.sat.python.cp_model")
    generator = importlib.import_module("random_cp_sat")
    seeds = range(int(os.environ.get("TRUEDRAW_MODELS", 120)) // 10)
    cases = [case for case in map(generator.enforced_circuit, seeds) if case]
    assert len(cases) >= len(seeds) // 4
    for case in cases:
        assert not compare(case), case.text
