"""Sample and count the models that `capture` saved, and compare with their own solvers.

Times are CPU seconds, and include truedraw's reading of the model.
"""

import argparse
import time
from pathlib import Path

import truedraw as td
from benchmarks import harness
from benchmarks.sampling.outside.saved import forked, is_chosen, load, read_index, warm_up

SAMPLES, LIMIT = 20, 5
HARD_LIMIT = 3 * LIMIT  # for a call that overruns its own limit
CHECK_LIMIT = 30


def is_solution(_, saved, samples):
    samples.assign(0, saved.model)
    return saved.accepts_assignment()


def sample(_, folder, row):
    """The verdict, the seconds, and a note."""
    saved = load(folder, row)
    start = time.process_time()
    try:
        samples = td.sample(saved.model, SAMPLES, seed=0, exact=False, time_limit=LIMIT)
    except td.InfeasibleError:
        verdict = {"False": "ok", "True": "WRONG", "": "unverified"}[row["feasible"]]
        return verdict, time.process_time() - start, "infeasible"
    except Exception as error:
        return type(error).__name__, time.process_time() - start, str(error)
    seconds, kind = time.process_time() - start, "exact" if samples.exact else "chains"
    status, accepted = forked(is_solution, saved, samples, limit=CHECK_LIMIT)
    if status != "ok":
        return "unverified", seconds, f"{kind}, {status}"
    return "ok" if accepted and len(samples) == SAMPLES else "WRONG", seconds, kind


def count(_, folder, row):
    """The verdict, the seconds, and a note."""
    saved = load(folder, row)
    start = time.process_time()
    try:
        found = td.count(saved.model, time_limit=LIMIT)
    except Exception as error:
        return type(error).__name__, time.process_time() - start, str(error)
    seconds = time.process_time() - start
    if found != int(row["solutions"]):
        return "WRONG", seconds, f"{found}, not {row['solutions']}"
    return "ok", seconds, str(found)


def attempt(job, folder, row):
    """The job's verdict, and its part of the model's line."""
    status, result = forked(job, folder, row, limit=HARD_LIMIT)
    if result is None:
        return status, f"{job.__name__}: {status}"
    verdict, seconds, note = result
    if verdict == "ok" and seconds > LIMIT:
        verdict = "slow"
    return verdict, f"{job.__name__}: {verdict} {seconds:.2f} s ({' '.join(note.split())[:100]})"


def share(verdicts):
    passed = verdicts.count("ok")
    return f"{passed} of {len(verdicts)} ({passed / len(verdicts):.1%})" if verdicts else "none"


def summarise(rows):
    for column, done in (("solve_seconds", "solves as written"), ("first_seconds", "satisfies")):
        verdicts = [row["sample"] for row in rows if row["bounded"] == "True" and row[column]]
        print(f"Sampled, of the bounded models that the solver {done} in 1 s: {share(verdicts)}")
    verdicts = [row["count"] for row in rows if row["solutions"]]
    print(f"Counted, of the models that the solver lists in 3 s: {share(verdicts)}")
    for job in ("sample", "count"):
        print(f"Wrong answers from {job}: {sum(row.get(job) == 'WRONG' for row in rows)}")


def save(row):
    is_solved = row["bounded"] == "True" and bool(row["solve_seconds"])
    kept = {column: row.get(column, "") for column in ("name", "set", "sample", "count")}
    harness.save(harness.RESULTS / "outside.csv", ["name"], kept | {"is_solved_in_time": is_solved})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="the output folder of `capture`")
    parser.add_argument("names", nargs="*", help="only models whose names contain one of these")
    parser.add_argument("--set", choices=("tuning", "held-out"), default="tuning")
    options = parser.parse_intermixed_args()
    rows = [
        row
        for row in read_index(options.models)
        if row["library"]
        and row["set"] == options.set.replace("-", " ")
        and is_chosen(row["name"], options.names)
    ]
    if not rows:
        parser.error(f"no such model in the {options.set} set")
    harness.import_everything()
    warm_up()
    for row in rows:
        parts = [row["name"]]
        if row["bounded"] != "True" or not (row["first_seconds"] or row["solve_seconds"]):
            parts.append("outside the sampling target")
        for job in (sample, count) if row["solutions"] else (sample,):
            row[job.__name__], text = attempt(job, options.models, row)
            parts.append(text)
        print(*parts, sep=" | ", flush=True)
        save(row)
    summarise(rows)


if __name__ == "__main__":
    main()
