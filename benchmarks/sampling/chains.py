"""Chains and forecasts: reach, speed, bias and honesty. Times are CPU seconds."""

import math
import signal
import time
from functools import partial
from importlib import import_module
from itertools import combinations

import networkx as nx
import numpy as np

import truedraw as td
from benchmarks import harness
from benchmarks.sampling import families, field
from benchmarks.sampling.held_out import HELD_OUT


def karate():
    """Graphs with the degrees of Zachary's karate club."""
    graph = nx.karate_club_graph()
    A = np.array([[v in edge for edge in combinations(graph, 2)] for v in graph], dtype=float)
    degrees = [degree for _, degree in graph.degree]
    return td.Model.from_arrays(A, degrees, degrees)


MODELS = {
    **families.CORE,
    **families.FRONTIER,
    **field.FIELD,
    **{f"{name}-half": partial(build, 0.5) for name, build in field.FIELD.items()},
    **{f"nurse-x{staff}": partial(field.nurse, staff=staff) for staff in (3, 10)},
    **HELD_OUT,
    "karate": karate,
}
COUNTED = ["queens-14", "latin-6", "permutation-30"]
# Those for which `td.check` gets its 20,000 exact draws in seconds.
_HALVED = ["wedding", "santa", "table3", "menu", "config", "job_shop", "round_robin", "bin_packing"]
CHECKED = ["roster", "queens-8", "latin-5", "margins-8", *(f"{name}-half" for name in _HALVED)]
TIMED = ["santa", "menu", "portfolio", "config", "exam", "trial", "teams", "sortition", "wedding"]
PEERS = {"random_objective": None, "cmsgen": "pycmsgen"}
PEER_SECONDS = 2
CPU_LIMIT = 120  # for each timed call


def load(name):
    harness.import_everything()
    problem = MODELS[name]()
    if isinstance(problem, td.Model):
        return problem, {}
    return td.Model.from_pulp(problem), field.keywords(name.partition("-")[0], problem)


def timed(call, *arguments, **keywords):
    def stop(*_):
        raise TimeoutError(f"over {CPU_LIMIT} s")

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, CPU_LIMIT)
    start = time.process_time()
    try:
        return call(*arguments, **keywords), time.process_time() - start
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def peer_samples(peer, model, n):
    """Up to n, in about PEER_SECONDS."""
    start, batches = time.process_time(), []
    for batch in import_module(f"benchmarks.sampling.peers.{peer}").sample(model, n, 0):
        batches.append(batch)
        if time.process_time() - start > PEER_SECONDS:
            break
    return np.concatenate(batches)


def reach(name, quick):
    model, keywords = load(name)
    yield
    samples, seconds = timed(td.sample, model, 100, seed=0, exact=False, **keywords)
    yield {"seconds": seconds, "exact": samples.exact, "rhat": samples.stats.rhat or ""}


def speed(name, quick):
    """The peer's time for n solves is scaled up from those that fit in PEER_SECONDS."""
    (model, _), n = load(name), 20 if quick else 1000
    yield
    _, seconds = timed(td.sample, model, n, seed=0, exact=False)
    _, chain = timed(td.sample, model, n, seed=0, method="chain")
    solves, spent = timed(peer_samples, "random_objective", model, n)
    peer = spent * n / len(solves)
    yield {"seconds": seconds, "chain_seconds": chain, "peer_seconds": peer, "solves": len(solves)}


def bias(name, quick):
    """The p-value of `td.check`. Peers give 1,000 samples, or what fits in PEER_SECONDS."""
    model, _ = load(name)
    yield
    samples, seconds = timed(td.sample, model, 200 if quick else 5000, seed=0, method="chain")
    yield {"seconds": seconds, "chain": timed(td.check, model, samples)[0].p_value}
    for peer, package in PEERS.items():
        if harness.installed(package):
            values = peer_samples(peer, model, 100 if quick else 1000)
            yield {f"{peer}_n": len(values), peer: td.check(model, values).p_value}


def coverage(name, quick):
    """How often the 95% intervals of the two estimates hold the known ln Z."""
    model, _ = load(name)
    truth, seeds = math.log(families.COUNTS[name]), range(1 if quick else 6)
    yield
    annealed = [td.log_partition(model, method="chain", n=100, seed=seed) for seed in seeds]
    forecasts = [td.forecast(model, seed=seed) for seed in seeds]
    for kind, estimates in {
        "chain": [(one.value, one.stderr) for one in annealed],
        "forecast": [(one.log_count, one.stderr) for one in forecasts],
    }.items():
        values, stderr = np.array(estimates).T
        covered = int((abs(values - truth) <= 1.96 * stderr + 1e-9).sum())
        yield {"runs": len(seeds), f"{kind}_covered": covered, f"{kind}_stderr": stderr.mean()}


def forecast(name, quick):
    model, keywords = load(name)
    yield
    result, spent = timed(td.forecast, model, 100, seed=0, **keywords)
    yield {"spent": spent, "forecast": result.seconds}
    yield {"seconds": timed(td.sample, model, 100, seed=0, **keywords)[1]}


STUDIES = {
    "reach": (reach, [*field.FIELD, "karate", "nurse-x3", "nurse-x10", *HELD_OUT]),
    "speed": (speed, ["ecology", "reviewers", "nurse"]),
    "bias": (bias, CHECKED),
    "coverage": (coverage, COUNTED),
    "forecast": (forecast, TIMED),
}


def measure(study, name, quick, limit):
    run = harness.run(STUDIES[study][0], name, quick, limit=limit)
    figures = {key: value for item in run.items for key, value in item.items()}
    return {"model": name, "status": run.status, **figures, "peak_mb": run.peak_mb}


def main():
    parser = harness.parser(__doc__, limit=900)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("--model", nargs="+", choices=MODELS, metavar="NAME")
    options = parser.parse_args()
    names = options.model or STUDIES[options.study][1][: 1 if options.quick else None]
    cases = [(options.study, name, options.quick, options.limit) for name in names]
    harness.collect(f"chain_{options.study}", ("model",), measure, cases, quick=options.quick)


if __name__ == "__main__":
    main()
