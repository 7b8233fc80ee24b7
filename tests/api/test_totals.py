import csv
import math
from itertools import compress
from pathlib import Path

import numpy as np
import pytest
from exact import FITS, MODELS, log_weights, log_z, models
from hypothesis import given, settings
from scipy import stats

import truedraw as td
from truedraw.api import totals
from truedraw.engine import planner

DATA = Path(__file__).parents[3] / "shared" / "data" / "models"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public model files are not here")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(models())
def test_exact_totals_match_enumeration(model):
    assert td.count(model) == len(log_weights(model))
    truth = log_weights(model, beta=0.3, within=1)
    assert td.count(model, within=1) == len(truth)
    if truth:
        result = td.log_partition(model, beta=0.3, within=1)
        assert (result.value, result.stderr) == (pytest.approx(log_z(truth), abs=1e-9), 0)
        assert result.exact


def untilted(splitter):
    return None if splitter.envelope else splitter


@pytest.mark.parametrize("method", ["auto", "gumbel"])
def test_the_interval_of_an_estimate_covers_at_its_rate(method, monkeypatch):
    def too_wide(*_):
        raise td.LimitError

    monkeypatch.setattr(totals.totals, "log_partition", too_wide)
    if method == "auto":  # which would compile so small a model for its samples too
        monkeypatch.setattr(planner, "next_in_turn", lambda refiners, _: untilted(refiners[-1]))
    truth = log_z(log_weights(model := MODELS["parts"]()))
    results = [td.log_partition(model, method=method, n=20, seed=seed) for seed in range(200)]
    assert not any(result.exact for result in results)
    scores = np.array([(result.value - truth) / result.stderr for result in results])
    assert 0.9 <= np.mean(np.abs(scores) <= 1.96) <= 0.99
    assert 0.75 < scores.std() < 1.2


@needs_data
def test_the_published_counts_and_sums():
    with (DATA / "index.csv").open() as file:
        for row in csv.DictReader(file):
            if row["solution_count"]:
                assert td.count(DATA / row["file"]) == int(row["solution_count"])
            if row["ln_Z"]:
                result = td.log_partition(DATA / row["file"], method="compile")
                assert result.value == pytest.approx(float(row["ln_Z"]), abs=1e-6)
    assert td.log_partition(DATA / "s27_3_2.cnf").value == pytest.approx(math.log(0.5517578125))


@needs_data
def test_a_mixed_integer_model_over_its_integers():
    model = td.read(DATA / "flugpl.mps")
    over = list(compress(model.names, model.integer))
    assert td.count(model, over=over) == 46
    values = td.sample(model, 5000, over=over, seed=0).values
    counts = np.unique(values, axis=0, return_counts=True)[1]
    assert len(counts) == 46
    assert stats.chisquare(counts).pvalue > FITS
