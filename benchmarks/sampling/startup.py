"""A whole process that draws one sample of a PuLP model, against one that solves it with HiGHS."""

import subprocess
import sys
import time
from statistics import median

from benchmarks import harness

MODEL = """
import pulp
weights, values = [23, 31, 29, 44, 53, 38, 63, 85, 89, 82], [92, 57, 49, 68, 60, 43, 67, 84, 87, 72]
problem = pulp.LpProblem("knapsack", pulp.LpMaximize)
x = [problem.add_variable(f"x{j}", cat="Binary") for j in range(10)]
problem += pulp.lpDot(values, x)
problem += pulp.lpDot(weights, x) <= 165
"""
SAMPLE = MODEL + "import truedraw; truedraw.sample(problem, n=1, seed=0)"
SOLVE = MODEL + "problem.solve(pulp.HiGHS(msg=False))"


def seconds(program):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", program], check=True)
    return time.perf_counter() - start


def measure(repeats):
    # The two alternate, so that both see the same load; the first pair only warms the caches.
    pairs = [(seconds(SAMPLE), seconds(SOLVE)) for _ in range(repeats + 1)][1:]
    sample, solve = map(median, zip(*pairs, strict=True))
    row = {"family": "knapsack-10", "runs": repeats}
    return row | {"truedraw_seconds": sample, "pulp_highs_seconds": solve, "ratio": sample / solve}


if __name__ == "__main__":
    quick = harness.parser(__doc__).parse_args().quick
    harness.collect("startup", ("family",), measure, [(1 if quick else 9,)], quick=quick)
