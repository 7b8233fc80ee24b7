import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from truedraw.audit.chance import Budget
from truedraw.audit.copies import find_copies
from truedraw.audit.near import DistinctPoints
from truedraw.cluster import audit
from truedraw.ui.cli import main


def customers(n, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "plan": rng.choice(["free", "pro", "team"], n),
            "age": rng.integers(18, 80, n),
            "minutes": rng.normal(180, 50, n).round(1),
            "spend": rng.normal(50, 10, n).round(2),
        }
    )


def copying(real, generated, rows):
    return pd.concat([real.iloc[rows], generated[len(rows) :]], ignore_index=True)


def is_alarm(real, generated):
    real, generated = DistinctPoints(real + 0.0), DistinctPoints(generated + 0.0)
    columns = [slice(at, at + 1) for at in range(real.points.shape[1])]
    share = Budget.of(0.01, has_columns=True).copies
    return find_copies(real, real.nearest(2), generated, columns, share, 0.01, 0).is_alarm


@pytest.mark.parametrize("count", [5, 15])
@pytest.mark.parametrize("made", [100, 400, 2000])
def test_a_handful_of_exact_copies_is_an_alarm(count, made):
    real = customers(400)
    report = audit(real, copying(real, customers(made, 1), range(count)))
    assert report.alarms == ("copies",)
    exact = report.copies.query("distance == 0")
    assert exact.generated.tolist() == exact.real.tolist() == list(range(count))
    assert "Copies" in report.to_html()


def test_strict_exits_with_status_1(tmp_path):
    real = customers(400)
    real.to_csv(tmp_path / "r.csv", index=False)
    copying(real, customers(400, 1), range(5)).to_csv(tmp_path / "g.csv", index=False)
    paths = [str(tmp_path / name) for name in ("r.csv", "g.csv", "a.html")]
    result = CliRunner().invoke(main, ["audit", *paths[:2], "-o", paths[2], "--strict"])
    assert result.exit_code == 1
    assert "5 generated rows are exact copies" in result.output


@pytest.mark.parametrize("count", [1, 4])
def test_fewer_are_only_to_be_looked_at(count):
    real = customers(400)
    report = audit(real, copying(real, customers(400, 1), range(count)))
    assert report.findings.query("check == 'copies'").state.tolist() == ["look"]


def test_nothing_else_that_repeats_hides_them():
    real, fresh = np.random.default_rng(0).normal(size=(2, 400, 4))
    assert is_alarm(real, np.vstack([real[:5]] * 10 + [fresh[50:]]))  # each copied often
    assert is_alarm(np.vstack([real, real[-1]]), np.vstack([real[:8], fresh[8:]]))  # a stray
    assert is_alarm(real, np.vstack([real[:12], fresh[:20], fresh[:-32]]))  # its own repeats
    common = np.random.default_rng(1).integers(0, 3, size=(2, 400, 4))
    assert is_alarm(np.vstack([real, common[0]]), np.vstack([real[:5], fresh[5:], common[1]]))


@pytest.mark.parametrize("kind", ["one stray", "four strays", "many strays", "few values", "codes"])
@pytest.mark.parametrize("real_share", [0.2, 0.5, 0.9])
def test_held_out_rows_raise_no_alarm(kind, real_share):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(300, 4))
    if kind in ("few values", "codes"):
        table = rng.integers(0, 4 if kind == "few values" else 10, size=(300, 4))
    else:
        strays = {"one stray": 1, "four strays": 4, "many strays": 60}[kind]
        table[:strays] = table[-strays:]
    splits = (np.split(rng.permutation(table), [int(300 * real_share)]) for _ in range(100))
    assert sum(is_alarm(*split) for split in splits) <= 1
