"""The small files in `files/`, one for each format, against their meaning written in Python."""

import itertools
import math
from pathlib import Path

import pytest
from click.testing import CliRunner
from model_points import table

import truedraw as td
from truedraw.ui.cli import main

FILES = Path(__file__).with_name("files")
BITS = list(itertools.product((0, 1), repeat=4))

SHOP_GAIN = {
    (tables, chairs, saw): 5 * tables + 3 * chairs - 2 * saw + 4
    for tables, chairs, saw in itertools.product(range(4), range(1, 5), range(2))
    if 3 * tables + 1.5 * chairs <= 12
    and 1 <= tables + chairs <= 6
    and (saw or tables == 0)
    and chairs >= 2 * tables - 2
}
OPTIONS = {
    (a, b, c): 0.25 if a else 0.75
    for a, b, c, d in BITS
    if (a or b) and (not a or c or d) and not (b and c)
}
TEAM = {
    (a, b, c): 0.25 if a else 0.75
    for a, b, c, d in BITS
    if a + b + c + d >= 2 and (not a or b or d)
}
SKY = (0.5, 0.3, 0.2)
SPRINKLER_ON = (0.4, 0.1, 0)
WET = ((0, 0.9), (0, 0.9), (0.8, 1))
LAWN = {
    (sky, on, wet): SKY[sky]
    * (SPRINKLER_ON[sky] if on else 1 - SPRINKLER_ON[sky])
    * (WET[sky][on] if wet else 1 - WET[sky][on])
    for sky, on, wet in itertools.product(range(3), range(2), range(2))
}


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("name", ["shop.lp", "shop.mps"])
def test_the_objective_at_each_point(name):
    model = td.read(FILES / name)
    assert model.maximise
    assert table(model, 3, "objective") == {x: -gain for x, gain in SHOP_GAIN.items()}


@pytest.mark.parametrize(
    ("name", "evidence", "weights"),
    [
        ("shop.lp", None, dict.fromkeys(SHOP_GAIN, 1)),
        ("shop.mps", None, dict.fromkeys(SHOP_GAIN, 1)),
        ("options.cnf", None, OPTIONS),
        ("team.opb", None, TEAM),
        ("lawn.uai", None, LAWN),
        ("lawn.uai", "lawn.uai.evid", {x: p for x, p in LAWN.items() if x[2] == 1}),
    ],
)
def test_counts_totals_and_samples(name, evidence, weights):
    evidence = evidence and FILES / evidence
    flags = ["--evidence", evidence] if evidence else []
    possible = {x for x, weight in weights.items() if weight}
    assert int(run("count", FILES / name, *flags)) == len(possible)

    model = td.read(FILES / name, evidence=evidence)
    total = sum(weights.values())
    assert td.log_partition(model).value == pytest.approx(math.log(total), abs=1e-9)

    n = 2000
    drawn = list(map(tuple, td.sample(model, n, seed=0).values.tolist()))
    assert set(drawn) <= possible
    for x in possible:
        p = weights[x] / total
        assert abs(drawn.count(x) - n * p) <= 4.5 * math.sqrt(n * p * (1 - p))


def test_the_command_line_takes_an_encoding(tmp_path):
    path = tmp_path / "shop.lp"
    path.write_text((FILES / "shop.lp").read_text("utf-8").replace("saw", "säge"), "cp1252")
    refused = CliRunner().invoke(main, ["count", str(path)])
    assert refused.exit_code != 0
    assert "--encoding" in refused.stderr
    assert int(run("count", path, "--encoding", "cp1252")) == len(SHOP_GAIN)
    assert run("sample", path, "-n", 1, "--encoding", "cp1252").splitlines()[0].endswith("säge")
