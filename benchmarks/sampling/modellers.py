"""CPU seconds to sample a model written in CP-SAT, against its PuLP form, reading included."""

import time

import truedraw as td
from benchmarks import harness
from benchmarks.sampling import field
from benchmarks.sampling.cp_sat_forms import FORMS

SEEDS = range(2)


def draw(form, scale, n, exact):
    problem = form(scale)
    harness.import_everything()
    yield
    for seed in SEEDS:
        start = time.process_time()
        samples = td.sample(problem, n, seed=seed, exact=exact)
        yield time.process_time() - start, samples.exact


def measure(family, scale, n, exact, limit):
    forms = {"pulp": getattr(field, family), "cp_sat": FORMS[family]}
    row = {"family": family, "samples": n, "status": "ok"}
    for name, form in forms.items():
        run = harness.run(draw, form, scale, n, exact, limit=limit)
        if run.status != "ok":
            return row | {"status": f"{name}: {run.status}"}
        row[f"{name}_seconds"] = sum(seconds for seconds, _ in run.items) / len(SEEDS)
        row[f"{name}_exact"] = all(exact for _, exact in run.items)
    return row | {
        "relative_speed": row["pulp_seconds"] / row["cp_sat_seconds"],
        "library": "ortools",
    }


def main():
    parser = harness.parser(__doc__, limit=600)
    parser.add_argument("--family", choices=FORMS, nargs="+", default=list(FORMS))
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--exact", action="store_true", help="allow no chains")
    options = parser.parse_args()
    cases = [("job_shop", 0.3)] if options.quick else [(family, 1) for family in options.family]
    cases = [(*case, options.samples, options.exact, options.limit) for case in cases]
    harness.collect("modellers", ("family",), measure, cases, quick=options.quick)


if __name__ == "__main__":
    main()
