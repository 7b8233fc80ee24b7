"""Each person's chance to serve on the sortition panel, before and after `match` evens them."""

import time
import warnings

import truedraw as td
from benchmarks import harness
from benchmarks.sampling import field


def chances(scale, fresh, exact):
    problem = field.sortition(scale)
    yield
    sampler = td.Sampler(problem, seed=0, exact=exact)
    before = sampler.sample(fresh)
    yield before.values.mean(axis=0)
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):  # the row says whether the targets were met
        result = sampler.match({"*": before.values.mean()})
    yield time.process_time() - start, result.met, result.error
    after = sampler.sample(fresh)
    yield after.values.mean(axis=0), after.exact


def measure(scale, fresh, exact, limit):
    run = harness.run(chances, scale, fresh, exact, limit=limit)
    row = {"scale": scale, "exact_only": exact, "fresh_samples": fresh, "status": run.status}
    if run.status != "ok":
        return row
    before, (seconds, met, error), (after, is_exact) = run.items
    return row | {
        "mean": before.mean(),
        "least_before": before.min(),
        "most_before": before.max(),
        "least_after": after.min(),
        "most_after": after.max(),
        "met": met,
        "error": error,
        "match_cpu_seconds": seconds,
        "exact_samples": is_exact,
    }


def main():
    parser = harness.parser(__doc__, limit=1800)
    parser.add_argument("--scale", type=float, default=1.0, help="1 is 40 of 500 people")
    parser.add_argument("--fresh", type=int, default=20_000, help="samples that measure a chance")
    parser.add_argument("--exact", action="store_true", help="allow no chains")
    options = parser.parse_args()
    scale, fresh = (0.05, 2000) if options.quick else (options.scale, options.fresh)
    cases = [(scale, fresh, options.exact, options.limit)]
    harness.collect("fair_panel", ("scale", "exact_only"), measure, cases, quick=options.quick)


if __name__ == "__main__":
    main()
