import csv

import pytest

pytest.importorskip("psutil")

import harness_jobs

from benchmarks import harness


@pytest.mark.parametrize(
    ("job", "items", "status"),
    [
        (harness_jobs.slow_setup, ["done"], "ok"),
        (harness_jobs.stall, ["first"], "time limit"),
        (harness_jobs.fail, [], "ValueError: no good"),
        (harness_jobs.crash, [], "crashed"),
    ],
)
def test_a_run_keeps_its_results_and_says_why_it_ended(job, items, status):
    run = harness.run(job, limit=0.5 if status in ("ok", "time limit") else 60)
    assert (run.items, run.status) == (items, status)


def test_a_rerun_replaces_only_its_own_row(tmp_path):
    path = tmp_path / "results.csv"
    harness.save(path, ["family"], {"family": "a", "seconds": 1.5, "note": "old"})
    harness.save(path, ["family"], {"family": "b", "count": 10**30})
    harness.save(path, ["family"], {"family": "a", "seconds": 2.5})
    first, second = csv.DictReader(path.read_text().splitlines())
    assert (first["family"], first["seconds"], first.get("note", "")) == ("a", "2.5", "")
    assert (second["family"], second["count"]) == ("b", str(10**30))
