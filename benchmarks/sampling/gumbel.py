"""The Gumbel search with envelopes against its plain form, on the core families."""

import time
from itertools import product

import numpy as np

import truedraw as td
from benchmarks import harness
from benchmarks.sampling import families
from benchmarks.sampling.quality import assess
from benchmarks.sampling.speed import build
from truedraw.backends import backend_name

METHODS = ["gumbel", "gumbel-plain"]
VARIANTS = ["base", "weighted"]


def search(model, method, backend, n, limit, size):
    """Draw batches that grow from `size`, and yield each with its statistics."""
    harness.import_everything()
    if backend == "pulp-highs":
        import pulp

        backend = pulp.HiGHS(msg=False)
    backend_name(backend)  # loads the solver before the clock starts
    yield
    start = time.perf_counter()
    sampler = td.Sampler(model, method=method, backend=backend, seed=0)
    drawn = 0
    while drawn < n:
        samples = sampler.sample(size)
        yield samples.values, samples.stats.nodes, samples.stats.lp_solves
        drawn += size
        # A batch that overruns the limit is lost, so take half of what should still fit.
        spent = time.perf_counter() - start
        size = max(1, min(7 * drawn, n - drawn, int(drawn * (limit - spent) / spent / 2)))


def measure(family, model, method, backend, n, limit, *, enumerable=False, first_batch=1):
    run = harness.run(search, model, method, backend, n, limit, first_batch, limit=limit)
    row = {"family": family, "method": method, "backend": backend, "status": run.status}
    row |= {"limit": limit, "first_batch": first_batch, "drawn": 0}
    if not run.items:
        return row
    batches, nodes, lp_solves = zip(*run.items, strict=True)
    samples = np.concatenate(batches)
    drawn = len(samples)
    row |= {"drawn": drawn, "samples_per_second": drawn / run.times[-1]}
    row |= {"nodes_per_sample": sum(nodes) / drawn, "lp_solves_per_sample": sum(lp_solves) / drawn}
    return row | assess(model, samples, enumerable=enumerable)


def measure_core(family, variant, method, n, limit):
    model = build("core", family, variant)
    # Envelopes are planned for the size of the call, so try one call for all n first.
    for size in (n, 1) if method == "gumbel" else (1,):
        row = measure(family, model, method, "highs", n, limit, first_batch=size)
        if row["drawn"]:
            break
    return {"variant": variant} | row


def main():
    parser = harness.parser(__doc__, limit=3)
    parser.add_argument("--family", nargs="+", choices=families.CORE, metavar="NAME")
    parser.add_argument("--variant", nargs="+", choices=VARIANTS, default=VARIANTS)
    parser.add_argument("--method", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--samples", type=int, default=1000, help="stop after this many")
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")
    options = parser.parse_args()
    names = options.family or (["knapsack-30"] if options.quick else families.CORE)
    n = 2 if options.quick else options.samples
    cases = [
        (name, variant, method, n, options.limit)
        for variant, name, method in product(options.variant, names, options.method)
    ]
    key = ("variant", "family", "method")
    harness.collect("gumbel", key, measure_core, cases, quick=options.quick, jobs=options.jobs)


if __name__ == "__main__":
    main()
