"""Exact counts and ln Z against known answers: the core families, and the files in index.csv."""

import csv
import math
import sys
from functools import partial
from itertools import compress

import truedraw as td
from benchmarks import harness
from benchmarks.sampling import families

# The answers that index.csv gives in words.
IN_WORDS = [("flugpl.mps", "count", 46), ("s27_3_2.cnf", "ln Z", math.log(0.5517578125))]


def published():
    if not families.DATA.is_dir():
        print(f"{families.DATA} is missing: model files are skipped", file=sys.stderr)
        return []
    with (families.DATA / "index.csv").open() as file:
        index = list(csv.DictReader(file))
    return IN_WORDS + [
        (row["file"], quantity, parse(row[column]))
        for row in index
        for quantity, column, parse in (("count", "solution_count", int), ("ln Z", "ln_Z", float))
        if row[column]
    ]


def compute(family, quantity, counter):
    model = families.CORE.get(family, partial(families.from_file, family))()
    if counter == "ganak":
        from benchmarks.sampling.peers import ganak

        yield
        yield ganak.count(model)
        return
    harness.import_everything()
    over = None if model.integer.all() else list(compress(model.names, model.integer))
    yield
    if quantity == "count":
        yield td.count(model, over=over)
    else:
        yield td.log_partition(model).value


def measure(family, quantity, known, counter, limit):
    run = harness.run(compute, family, quantity, counter, limit=limit)
    row = {"family": family, "quantity": quantity, "counter": counter, "status": run.status}
    row |= {"limit": limit, "peak_mb": run.peak_mb, "known": "" if known is None else str(known)}
    if run.items:
        row |= {"value": str(run.items[0]), "seconds": run.times[0]}
        if known is not None:
            row["agrees"] = abs(run.items[0] - known) < 1e-6
    return row | ({"library": "pyganak"} if counter == "ganak" else {})


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--family", nargs="+", metavar="NAME", help="core families or files")
    parser.add_argument("--counter", nargs="+", choices=["truedraw", "ganak"])
    parser.add_argument("--limit", type=float, help="seconds: truedraw 30, ganak 10")
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")
    options = parser.parse_args()
    known = [(name, "count", families.COUNTS.get(name)) for name in families.CORE] + published()
    names = options.family or (["queens-8"] if options.quick else [name for name, *_ in known])
    if unknown := set(names) - {name for name, *_ in known}:
        parser.error(f"no such family or file: {', '.join(unknown)}")
    counters = options.counter or (["truedraw"] if options.quick else ["truedraw", "ganak"])
    cases = [
        (*case, counter, options.limit or (10 if counter == "ganak" else 30))
        for counter in counters
        if counter == "truedraw" or harness.installed("pyganak")
        for case in known
        if case[0] in names and (counter == "truedraw" or case[0] in families.CORE)
    ]
    key = ("family", "quantity", "counter")
    rows = harness.collect("counts", key, measure, cases, quick=options.quick, jobs=options.jobs)
    if any(row.get("agrees") is False for row in rows):
        sys.exit("some results differ from the known answers")


if __name__ == "__main__":
    main()
