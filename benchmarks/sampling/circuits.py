"""CPU seconds to count random files of the public circuit benchmarks, beside Ganak and d4.

FOLDER is `Benchmarks` of the QuickSampler repository. Only truedraw's time includes reading.
"""

import random
import resource
import time
from importlib import import_module
from pathlib import Path

import truedraw as td
from benchmarks import harness
from benchmarks.sampling.cnf_files import PEERS, formula

CHOSEN, TUNED = 60, 40
_MODULUS = 2**61 - 1  # counts are compared by their remainders


def chosen(folder):
    """Distinct files, in a random order. The first are those for tuning."""
    distinct = {path.read_bytes(): path for path in sorted(folder.rglob("*.cnf"))}
    return random.Random(0).sample(sorted(distinct.values()), CHOSEN)


def compute(path, counter, limit):
    if counter in PEERS:
        count = import_module(f"benchmarks.sampling.peers.{counter}").count_clauses
        arguments = formula(td.read(path))
    else:
        harness.import_everything()
        count, arguments = td.count, [path]
    yield
    start = time.process_time()
    resource.setrlimit(resource.RLIMIT_CPU, (int(start + limit + 1),) * 2)
    total = count(*arguments)
    yield time.process_time() - start, total % _MODULUS


def measure(path, is_tuned_on, counters, limit):
    row = {"file": path.name, "tuned_on": is_tuned_on}
    counts = set()
    for counter in counters:
        run = harness.run(compute, path, counter, limit, limit=5 * limit)
        in_time = run.items and run.items[0][0] <= limit
        row[f"{counter}_seconds"] = run.items[0][0] if in_time else ""
        counts.update(total for _, total in run.items)
    return row | {"counts_agree": len(counts) <= 1}


def main():
    parser = harness.parser(__doc__.splitlines()[0], limit=10)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--held-out", action="store_true", help="the 20 files not tuned on")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    files = chosen(options.folder)
    files = files[TUNED:] if options.held_out else files[: 1 if options.quick else TUNED]
    counters = ["truedraw", *(name for name in PEERS if harness.installed(PEERS[name]))]
    cases = [(path, not options.held_out, counters, options.limit) for path in files]
    harness.collect("circuits", ("file",), measure, cases, quick=options.quick, jobs=options.jobs)


if __name__ == "__main__":
    main()
