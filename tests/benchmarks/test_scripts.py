import subprocess
import sys

import pytest

pytest.importorskip("psutil")

from benchmarks import harness


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("sampling", "status=ok"),
        ("gumbel", "status=ok"),
        ("lp_backends", "p_value="),
        ("counts", "agrees=True"),
        ("intervals", "coverage="),
        ("workers", "same_samples=True"),
        ("startup", "ratio="),
    ],
)
def test_the_quick_mode_measures_and_saves_nothing(script, expected):
    saved = harness.RESULTS / f"{script.removeprefix('lp_')}.csv"
    before = saved.exists() and saved.read_bytes()
    command = [sys.executable, "-m", f"benchmarks.sampling.{script.replace('sampling', 'speed')}"]
    limit = ["--limit", "60"] if script in ("gumbel", "lp_backends") else []
    output = subprocess.check_output([*command, "--quick", *limit], text=True)
    assert output
    assert all(expected in line for line in output.splitlines())
    assert before == (saved.exists() and saved.read_bytes())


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
