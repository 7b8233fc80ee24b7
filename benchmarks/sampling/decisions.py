"""`diverse`, `ranges`, `lottery` and `given`, each beside what people do without it."""

import time
from contextlib import suppress
from functools import partial

import numpy as np
from scipy.spatial.distance import pdist

import truedraw as td
from benchmarks import harness
from benchmarks.sampling import families, field, natural
from benchmarks.sampling.peers import farthest
from truedraw._limits import Limits
from truedraw.api.within import near_optimal
from truedraw.backends.mip import Mip
from truedraw.model import as_model

PLANS = 10
FEATURES_GIVEN = 12


def timed(call, *arguments, **keywords):
    start = time.perf_counter()
    return call(*arguments, **keywords), time.perf_counter() - start


def built(name):
    if name in natural.MODELS:
        return natural.MODELS[name]()
    if name in field.FIELD:
        return (problem := field.FIELD[name]()), field.keywords(name, problem)
    return families.DATA / name, {}


def diverse(name):
    problem, keywords = built(name)
    within = keywords.get("within")
    yield
    plans, seconds = timed(td.diverse, problem, PLANS, within, keywords.get("over"), seed=0)
    yield {"seconds": seconds, "figure": pdist(plans.values, "cityblock").min()}
    start = time.perf_counter()
    model = near_optimal(as_model(problem), within, Limits())
    first = getattr(model, "optimum", None)
    if first is None:
        first = Mip(model, Limits()).minimise(model.objective)
    columns = [model.names.index(name) for name in plans.names]
    points = farthest.plans(model, columns, first, PLANS, seconds - time.perf_counter() + start)
    yield {"peer_seconds": time.perf_counter() - start, "peer": pdist(points, "cityblock").min()}


def ranges(name):
    """The figure is the number of variables that are never 0."""
    problem, keywords = built(name)
    yield
    frame, seconds = timed(td.ranges, problem, keywords.get("within"), keywords.get("over"))
    yield {"seconds": seconds, "figure": int((frame.low > 0).sum())}


def lottery(name):
    """The figure is the least chance. A name such as 300/30 is a panel of 30 from 300."""
    size = list(map(int, name.split("/"))) if "/" in name else None
    problem, _ = natural.panel(*size) if size else built(name)
    yield
    result, seconds = timed(td.lottery, problem, seed=0)
    chances = result.chances
    yield {
        "seconds": seconds,
        "figure": chances.min(),
        "most": chances.max(),
        "bound": result.bound,
    }
    if size and harness.installed("sortition_algorithms"):
        from benchmarks.sampling.peers import sortition

        chances, seconds = timed(sortition.chances, *natural.volunteers(*size), size[1])
        yield {"peer_seconds": seconds, "peer": chances.min(), "peer_most": chances.max()}


def given(name, calls=10_000):
    """Milliseconds for one sample, given values or short ranges from one. The peer plans anew."""
    problem, _ = built(name)
    model = as_model(problem)
    rng = np.random.default_rng(0)
    known = td.sample(model, 1000, seed=0)
    conditions = []
    for row in known.values[rng.integers(len(known), size=calls)].tolist():
        chosen = rng.permutation(len(row))[: min(FEATURES_GIVEN, len(row) // 3)]
        values = {known.names[j]: row[j] for j in chosen}
        conditions.append({k: range(v - v // 4, v + 1) if v > 4 else v for k, v in values.items()})
    yield
    sampler = td.Sampler(model, seed=0)
    _, seconds = timed(lambda: [sampler.sample(given=each) for each in conditions])
    yield {"seconds": seconds, "figure": 1000 * seconds / calls}
    anew = td.Sampler(model, seed=0)
    anew._conditioner.draw_by_rejection = lambda *_: ()
    with suppress(td.LimitError):
        _, seconds = timed(lambda: [anew.sample(given=each) for each in conditions[:20]])
        yield {"peer": 1000 * seconds / 20}


JOBS = {"diverse": diverse, "ranges": ranges, "lottery": lottery, "given": given}
TUNED = {
    "diverse": ["good_roster", "commitment", "districts", "unit_commitment"],
    "ranges": ["automotive01.cnf"],
    "lottery": ["300/30", "1000/100"],
    "given": ["bus", "busybox_1_28_0.dimacs"],
}
UNTUNED = {
    "diverse": ["fantasy", "sudoku"],
    "ranges": ["ecos-icse11.dimacs", "good_roster", "unit_commitment"],
    "lottery": ["sortition", "reviewers"],
    "given": ["stimulus", "fiasco_17_10.dimacs"],
}


def job(call, name, quick):
    harness.import_everything()
    yield from (partial(given, calls=20) if quick else JOBS[call])(name)


def measure(call, name, quick, limit):
    run = harness.run(job, call, name, quick, limit=limit)
    row = {"call": call, "model": name, "tuned_on": name in TUNED[call], "status": run.status}
    return row | {key: value for item in run.items for key, value in item.items()}


def main():
    parser = harness.parser(__doc__, limit=180)
    parser.add_argument("--calls", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--model", nargs="+", metavar="NAME")
    options = parser.parse_args()
    cases = [(c, name) for c in options.calls for name in options.model or TUNED[c] + UNTUNED[c]]
    cases = [("given", "stimulus")] if options.quick else cases
    each = partial(measure, quick=options.quick, limit=options.limit)
    harness.collect("decisions", ("call", "model"), each, cases, quick=options.quick)


if __name__ == "__main__":
    main()
