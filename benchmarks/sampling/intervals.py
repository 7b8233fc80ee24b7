"""How often the 95% interval of an estimated ln Z covers the truth."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
from scipy.special import comb, logsumexp

import truedraw as td
from benchmarks import harness
from benchmarks.sampling import families
from benchmarks.sampling.quality import all_points

MEMORY = 2**23  # so little that each try at an exact sum fails quickly


def listed(name):
    model = families.weighted(families.SMALL[name]())
    return model, logsumexp(all_points(model) @ model.log_weight)


def wide_knapsack(half=18):
    """Weights up to a billion, too varied to compile; counted by meeting in the middle."""
    weights = np.random.default_rng(0).integers(1, 10**9, 2 * half)
    capacity = int(0.3 * weights.sum())
    left, right = np.sort(weights.reshape(2, half) @ np.array([*product((0, 1), repeat=half)]).T)
    count = np.searchsorted(right, capacity - left, side="right").sum()
    return families.program(2 * half, [(range(2 * half), weights, -np.inf, capacity)]), np.log(
        count
    )


def curie_weiss(spins=40, field=-1.0, coupling=0.03):
    """An Ising clique with equal couplings, where only the number of spins up matters."""
    model = families.ising(spins, list(combinations(range(spins), 2)), 0)
    log_weight = np.where(np.arange(len(model.names)) < spins, field, coupling)
    up = np.arange(spins + 1)
    truth = logsumexp(field * up + coupling * comb(up, 2), b=comb(spins, up))
    return replace(model, log_weight=log_weight), truth


CASES = {
    "knapsack-10": (lambda: listed("knapsack-10"), "gumbel"),
    "wide-knapsack-36": (wide_knapsack, "auto"),
    "curie-weiss-40": (curie_weiss, "auto"),
}


def errors(family, seeds):
    build, method = CASES[family]
    model, truth = build()
    harness.import_everything()
    yield
    for seed in range(seeds):
        result = td.log_partition(model, method=method, n=100, seed=seed, memory_limit=MEMORY)
        yield result.value - truth, result.stderr, result.exact


def measure(family, seeds, limit):
    run = harness.run(errors, family, seeds, limit=limit)
    estimates = [(error, stderr) for error, stderr, exact in run.items if not exact]
    row = {"family": family, "method": CASES[family][1], "status": run.status}
    row |= {"exact_results": len(run.items) - len(estimates), "estimates": len(estimates)}
    if not estimates:
        return row
    error, stderr = np.array(estimates).T
    return row | {
        "coverage": np.mean(abs(error) <= 1.96 * stderr),
        "rms_error": np.sqrt(np.mean(error**2)),
        "mean_stderr": stderr.mean(),
    }


def main():
    parser = harness.parser(__doc__, limit=20)
    parser.add_argument("--family", nargs="+", choices=CASES)
    parser.add_argument("--seeds", type=int, default=400, help="stop after this many")
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")
    options = parser.parse_args()
    names = options.family or (["knapsack-10"] if options.quick else CASES)
    cases = [(name, 2 if options.quick else options.seeds, options.limit) for name in names]
    harness.collect(
        "intervals", ("family",), measure, cases, quick=options.quick, jobs=options.jobs
    )


if __name__ == "__main__":
    main()
