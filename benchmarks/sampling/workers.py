"""Throughput of two workers against one, on a second call, when the workers have started."""

import numpy as np

import truedraw as td
from benchmarks import harness
from benchmarks.sampling import families

# Runs in which drawing, not planning, takes the time.
CASES = [("knapsack-200x30", "auto", 50_000), ("knapsack-30x3", "gumbel", 50_000)]
MODELS = families.CORE | families.LARGER


def draw(family, method, n, n_jobs):
    model = MODELS[family]()
    harness.import_everything()
    yield
    sampler = td.Sampler(model, method=method, n_jobs=n_jobs, seed=0)
    for _ in range(2):
        yield sampler.sample(n).values


def measure(family, method, n, limit):
    one, two = (harness.run(draw, family, method, n, n_jobs, limit=limit) for n_jobs in (1, 2))
    status = two.status if one.status == "ok" else one.status
    row = {"family": family, "method": method, "samples": n, "status": status}
    if status != "ok":
        return row
    rates = [n / (run.times[1] - run.times[0]) for run in (one, two)]
    return row | {
        "one_per_second": rates[0],
        "two_per_second": rates[1],
        "speedup": rates[1] / rates[0],
        "speedup_with_start": one.times[1] / two.times[1],
        "same_samples": all(map(np.array_equal, one.items, two.items)),
    }


def main():
    parser = harness.parser(__doc__, limit=60)
    parser.add_argument("--family", choices=MODELS, metavar="NAME", help="a case of your own")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--samples", type=int, default=10_000)
    options = parser.parse_args()
    cases = [("knapsack-30", "auto", 100)] if options.quick else CASES
    if options.family:
        cases = [(options.family, options.method, options.samples)]
    cases = [(*case, options.limit) for case in cases]
    harness.collect("workers", ("family", "method"), measure, cases, quick=options.quick)


if __name__ == "__main__":
    main()
