"""Compare counts, samples and `check` with brute force in fractions, with `over` and `within`.

python -m benchmarks.numbers.differential [--models 20000] [--first 0]
"""

import argparse
import re
import sys
from collections import Counter
from fractions import Fraction
from random import Random

import truedraw as td
from benchmarks.numbers.families import FAMILIES

RIGHT = "right"
_SAMPLES = 20
_SECONDS = 60


def outcome(seed: int) -> tuple[str, str]:
    """The family of one model, and RIGHT, "refused: …" or "MISMATCH: …"."""
    rng = Random(seed)
    family = list(FAMILIES)[seed % len(FAMILIES)]
    problem = FAMILIES[family](rng)
    model, costs = problem.model(), problem.least_costs()

    chosen = rng.choice([problem.integers, rng.randint(1, problem.integers)])
    options = {"over": model.names[:chosen], "time_limit": _SECONDS}
    if costs and rng.random() < 0.5:
        least = min(costs.values())
        # The gap to some point is the hardest, if a float can hold it.
        gap = rng.choice([0, 0, Fraction(1, 100), rng.choice(list(costs.values())) - least])
        gap = Fraction(f"{float(gap):.9g}")
        options["within"] = float(gap)
        costs = {point: cost for point, cost in costs.items() if cost <= least + gap}
    truth = {point[:chosen] for point in costs}

    try:
        if (count := td.count(model, **options)) != len(truth):
            return family, f"MISMATCH: {count} points for {len(truth)}"
        if truth:
            samples = td.sample(model, _SAMPLES, seed=seed, **options)
            if strays := set(map(tuple, samples.values.tolist())) - truth:
                return family, f"MISMATCH: {min(strays)} was drawn"
            if rng.random() < 0.1 and not _check_agrees(model, options, truth):
                return family, "MISMATCH: check"
    except td.InfeasibleError:
        return family, "MISMATCH: called infeasible"
    except td.TruedrawError as error:
        cause = re.sub(r"'\w+'|-?[\d.]+e\+\d+", "…", str(error).split(":")[0])
        return family, f"refused: {cause}"
    return family, RIGHT


def _check_agrees(model: td.Model, options: dict, truth: set[tuple[int, ...]]) -> bool:
    """On the feasible points and their neighbours."""
    points = sorted({(point[0] + step, *point[1:]) for point in truth for step in (-1, 0, 1)})
    outside = tuple(i for i, point in enumerate(points) if point not in truth)
    return td.check(model, points, **options).infeasible_rows == outside


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=20_000)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first model")
    arguments = parser.parse_args()
    tally: Counter[tuple[str, str]] = Counter()
    for seed in range(arguments.first, arguments.first + arguments.models):
        family, result = outcome(seed)
        if result.startswith("MISMATCH"):
            print(f"seed {seed}, {family}: {result}", flush=True)
            result = "MISMATCH"
        tally[result, family] += 1
    for (result, family), number in sorted(tally.items()):
        print(f"{number:6} {family:13} {result}")
    sys.exit(any(result == "MISMATCH" for result, _ in tally))


if __name__ == "__main__":
    main()
