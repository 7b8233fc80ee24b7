"""Time truedraw and its peers to the first sample and to all of them, and check what they drew.

With no options: every sampler on the small, core and fresh families, and truedraw on the rest.
"""

import sys
from importlib import import_module
from itertools import product

import numpy as np

import truedraw as td
from benchmarks import harness
from benchmarks.sampling import families, field
from benchmarks.sampling.everyday import EVERYDAY
from benchmarks.sampling.held_out import HELD_OUT
from benchmarks.sampling.quality import assess
from benchmarks.sampling.textbook import TEXTBOOK

# Each peer's module, and the package that it needs.
PEERS = {
    "bdd": "dd",
    "cpsat": "ortools",
    "unigen": "pyunigen",
    "cmsgen": "pycmsgen",
    "gibbs": None,
    "random_objective": None,
}
SAMPLES = {"small": 10_000, "frontier": 100, "field": 100, "everyday": 100, "held-out": 100}
PEER_LIMITS = {"small": 2}

GROUPS = {
    "small": families.SMALL,
    "core": families.CORE,
    "fresh": families.FRESH,
    "larger": families.LARGER,
    "frontier": families.FRONTIER,
    "scaling": families.SCALING,
    "textbook": TEXTBOOK,
    "field": field.FIELD,
    "everyday": EVERYDAY,
    "held-out": HELD_OUT,
}
VARIANTS = {"base": None, "shuffled": families.shuffled, "weighted": families.weighted}
KEY = ("family", "variant", "sampler", "wanted")


def as_model(problem):
    return problem if isinstance(problem, td.Model) else td.Model.from_pulp(problem)


def build(group, family, variant):
    problem = GROUPS[group][family]()
    return VARIANTS[variant](as_model(problem)) if VARIANTS[variant] else problem


def draw(group, family, variant, sampler, n):
    problem = build(group, family, variant)
    keywords = field.keywords(family, problem)
    if sampler == "truedraw":
        harness.import_everything()
        yield
        if keywords:
            yield td.sample(problem, n, seed=0, **keywords).values
        else:
            yield from (batch.values for batch in td.Sampler(problem, seed=0).batches(n))
    elif keywords:
        raise NotImplementedError(f"takes no {' or '.join(keywords)}")
    else:
        peer = import_module(f"benchmarks.sampling.peers.{sampler}")
        yield
        yield from peer.sample(as_model(problem), n, 0)


def measure(group, family, variant, sampler, n, limit, repeats):
    runs = [harness.run(draw, group, family, variant, sampler, n, limit=limit)]
    while len(runs) < repeats and runs[-1].status == "ok" and runs[-1].times[-1] < 1:
        runs.append(harness.run(draw, group, family, variant, sampler, n, limit=limit))
    runs.sort(key=lambda run: run.times[-1] if run.status == "ok" else np.inf)
    run = runs[len(runs) // 2]
    row = dict(zip(KEY, (family, variant, sampler, n), strict=True))
    row |= {"group": group, "status": run.status, "limit": limit, "runs": len(runs)}
    row |= {"drawn": sum(map(len, run.items)), "peak_mb": run.peak_mb, "base_mb": run.base_mb}
    if run.items:
        model = as_model(build(group, family, variant))
        row |= {"first_seconds": run.times[0], "seconds": run.times[-1]}
        samples = np.concatenate(run.items)
        if samples.shape[1] == len(model.names):  # with `over`, rows cannot be checked from outside
            row |= assess(model, samples, enumerable=group == "small")
    return row | ({"library": PEERS[sampler]} if PEERS.get(sampler) else {})


def cases(options):
    samplers = [
        name
        for chosen in options.sampler or ["truedraw", "peers"]
        for name in (PEERS if chosen == "peers" else [chosen])
        if harness.installed(PEERS.get(name))
    ]
    for group in options.group or GROUPS:
        n = options.samples or SAMPLES.get(group, 1000)
        for family, variant, sampler in product(GROUPS[group], options.variant, samplers):
            peer = sampler != "truedraw"
            if options.family and family not in options.family:
                continue
            if peer and not options.sampler and group not in ("small", "core", "fresh"):
                continue
            limit = options.limit or (PEER_LIMITS.get(group, 10) if peer else 60)
            yield group, family, variant, sampler, n, limit, options.repeats


def main():
    parser = harness.parser(__doc__)
    names = [name for group in GROUPS.values() for name in group]
    parser.add_argument("--group", nargs="+", choices=GROUPS, help="all")
    parser.add_argument("--family", nargs="+", choices=names, metavar="NAME")
    parser.add_argument("--variant", nargs="+", choices=VARIANTS, default=["base"])
    parser.add_argument("--sampler", nargs="+", choices=["truedraw", "peers", *PEERS])
    parser.add_argument(
        "--samples", type=int, help="1000; small 10000; frontier and real-size models 100"
    )
    parser.add_argument("--limit", type=float, help="seconds: truedraw 60; peers 10, small 2")
    parser.add_argument("--repeats", type=int, default=1, help="median of runs under a second")
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")
    options = parser.parse_args()
    if options.quick:
        options.sampler = options.sampler or ["truedraw"]
        if not (options.group or options.family):
            options.family = ["knapsack-10", "knapsack-30", "queens-8"]
    rows = harness.collect(
        "sampling", KEY, measure, cases(options), quick=options.quick, jobs=options.jobs
    )
    if any(row.get("infeasible") for row in rows):
        sys.exit("some samples are infeasible")


if __name__ == "__main__":
    main()
