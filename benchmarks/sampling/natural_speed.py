"""CPU seconds to 100 samples of the natural models, reading included."""

import time
from functools import partial

import truedraw as td
from benchmarks import harness
from benchmarks.sampling import natural
from benchmarks.sampling.peers import shuffle

SAMPLES = 100
MODELS = natural.MODELS | {f"arms_{n}": partial(natural.arms, n, 3) for n in (1200, 12000)}


def timed(call, *arguments, **keywords):
    start = time.process_time()
    return call(*arguments, **keywords), time.process_time() - start


def job(name, exact, limit):
    harness.import_everything()
    problem, keywords = MODELS[name]()
    yield
    try:
        samples, seconds = timed(
            td.sample, problem, SAMPLES, seed=0, exact=exact, time_limit=limit, **keywords
        )
    except td.LimitError:
        return
    yield {"seconds": seconds, "is_exact": samples.exact}
    if exact and name in natural.TRIALS:
        n, k = natural.TRIALS[name]
        _, seconds = timed(shuffle.sample, *natural.patients(n), k, natural.BALANCE, SAMPLES, 0)
        yield {"numpy_seconds": seconds}


def measure(name, exact, limit):
    run = harness.run(job, name, exact, limit, limit=2 * limit)
    figures = {key: value for item in run.items for key, value in item.items()}
    return {"model": name, "exact": exact, "status": run.status, **figures, "peak_mb": run.peak_mb}


def main():
    parser = harness.parser(__doc__, limit=10)
    parser.add_argument("--model", nargs="+", choices=MODELS, metavar="NAME")
    options = parser.parse_args()
    names = options.model or list(MODELS)[: 1 if options.quick else None]
    cases = [(name, exact, options.limit) for name in names for exact in (True, False)]
    harness.collect("natural", ("model", "exact"), measure, cases, quick=options.quick)


if __name__ == "__main__":
    main()
