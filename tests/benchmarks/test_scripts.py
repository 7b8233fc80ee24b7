import math
import subprocess
import sys
from types import SimpleNamespace

import pytest

pytest.importorskip("psutil")

from benchmarks import harness
from benchmarks.sampling import families, quality, startup, workers

LONG_LIMIT = ["--limit", "60"]  # the default would stop a run on a busy machine


def parsed(text):
    try:
        return float(text)
    except ValueError:
        return text


def quick(script, *flags):
    """The rows that a script prints in its quick mode, which must save nothing."""
    results = sorted(harness.RESULTS.iterdir())
    before = [path.read_bytes() for path in results]
    command = [sys.executable, "-m", f"benchmarks.sampling.{script}", "--quick", *flags]
    lines = subprocess.check_output(command, text=True, cwd=harness.RESULTS.parents[1]).splitlines()
    assert [path.read_bytes() for path in sorted(harness.RESULTS.iterdir())] == before
    rows = [dict(cell.split("=", 1) for cell in line.split()) for line in lines]
    assert all(row.get("status", "ok") == "ok" for row in rows)
    return [{name: parsed(text) for name, text in row.items()} for row in rows]


def test_speed_draws_feasible_unbiased_samples():
    rows = {row["family"]: row for row in quick("speed")}
    for row in rows.values():
        assert (row["drawn"], row["infeasible"]) == (row["wanted"], 0)
        assert 0 < row["first_seconds"] <= row["seconds"] < row["limit"]
    assert rows["queens-8"]["distinct"] == 92
    small = rows["knapsack-10"]
    assert small["distinct"] == len(quality.all_points(families.SMALL["knapsack-10"]()))
    assert small["total_variation"] == pytest.approx(small["noise_floor"], rel=0.15)
    assert small["p_value"] > 0.001


def test_gumbel_runs_each_method_with_and_without_weights():
    rows = quick("gumbel", *LONG_LIMIT)
    assert sorted((row["variant"], row["method"]) for row in rows) == [
        (variant, method)
        for variant in ("base", "weighted")
        for method in ("gumbel", "gumbel-plain")
    ]
    for row in rows:
        assert row["infeasible"] == 0
        assert row["distinct"] == row["drawn"] > 1  # of some 500 million points
        assert row["nodes_per_sample"] >= 1


def test_lp_backends_solves_programs_for_unbiased_samples():
    rows = quick("lp_backends", *LONG_LIMIT)
    assert {row["method"] for row in rows} == {"gumbel", "gumbel-plain"}
    for row in rows:
        assert row["infeasible"] == 0
        assert row["distinct"] >= 0.8 * row["drawn"] > 0
        assert row["lp_solves_per_sample"] > 0
        assert row["p_value"] > 0.001


def test_counts_finds_the_92_ways_to_place_eight_queens():
    (row,) = quick("counts")
    assert (row["family"], row["value"], row["known"]) == ("queens-8", 92, 92)
    assert row["agrees"] == "True"


def test_intervals_estimates_within_the_stated_error():
    (row,) = quick("intervals")
    assert (row["estimates"], row["exact_results"]) == (2, 0)
    # The mean of 100 Gumbel maxima, each with a standard deviation of at most π/√6.
    assert 0 < row["mean_stderr"] < 1.5 * math.pi / math.sqrt(6 * 100)
    assert 0 < row["rms_error"] < 4 * row["mean_stderr"]


def test_chains_draw_rosters_without_bias():
    (row,) = quick("chains", "bias")
    assert row["chain"] > 0.001


def test_workers_draw_the_same_samples_as_one_process():
    (row,) = quick("workers")
    assert row["same_samples"] == "True"


def test_workers_tells_a_slow_start_from_slow_drawing(monkeypatch):
    # Two workers take 9 s longer over the first batch, and then draw twice as fast.
    runs = iter(SimpleNamespace(status="ok", times=times, items=[]) for times in ([2, 4], [11, 12]))
    monkeypatch.setattr(harness, "run", lambda *_, **__: next(runs))
    row = workers.measure("knapsack-30", "auto", 100, limit=60)
    assert (row["one_per_second"], row["two_per_second"], row["speedup"]) == (50, 100, 2)
    assert row["speedup_with_start"] < 1


def test_startup_runs_both_programs():
    (row,) = quick("startup")
    assert row["truedraw_seconds"] > 0
    assert row["pulp_highs_seconds"] > 0


def test_startup_is_not_swayed_by_cold_caches_or_one_slow_run(monkeypatch):
    times = {startup.SAMPLE: iter([50, 3, 40, 3]), startup.SOLVE: iter([50, 1, 1, 1])}
    monkeypatch.setattr(startup, "seconds", lambda program: next(times[program]))
    assert startup.measure(repeats=3)["ratio"] == 3


def test_the_report_compares_only_runs_that_finished(tmp_path):
    pytest.importorskip("tabulate")
    pytest.importorskip("matplotlib")
    from benchmarks.sampling import report

    shared = {"group": "core", "variant": "base", "wanted": 1000, "limit": 10, "drawn": 5}
    shared |= {"first_seconds": 0.1, "peak_mb": 9, "base_mb": 8, "infeasible": 0}
    shared |= {"hardware": "a computer", "versions": "Python 3"}
    for family, sampler, seconds, status in [
        ("queens-8", "truedraw", 0.1, "ok"),
        ("queens-8", "bdd", 0.2, "ok"),
        ("queens-8", "cmsgen", 0.01, "time limit"),
        ("roster", "truedraw", 1.0, "ok"),
        ("roster", "bdd", 8.0, "ok"),
    ]:
        row = {"family": family, "sampler": sampler, "seconds": seconds, "status": status}
        harness.save(tmp_path / "sampling.csv", ["family", "sampler"], shared | row)
    report.redraw(tmp_path, tmp_path / "plot.png")
    text = (tmp_path / "sampling.md").read_text(encoding="utf-8")
    assert "BDD sampler: **4×**" in text
    assert "> 10 (5 drawn)" in text
    assert "over CMSGen" not in text
    assert (tmp_path / "plot.png").exists()
