"""A short run of `python -m benchmarks.numbers.differential`, and faults that it must notice."""

import pytest

from benchmarks.numbers.differential import RIGHT, outcome
from truedraw.api import within
from truedraw.backends.reading import with_capped_objective

MODELS = 280


@pytest.mark.parametrize("first", range(0, MODELS, 70))
def test_answers_match_brute_force_in_fractions(first):
    outcomes = {seed: outcome(seed) for seed in range(first, first + 70)}
    for seed, (family, result) in outcomes.items():
        may_refuse = family == "past_the_limits"
        assert result == RIGHT or (may_refuse and result.startswith("refused")), (seed, family)


def test_badly_scaled_rows_on_unbounded_integers_are_kept_from_highs():
    """Naming this model's conflict drops the rows that bound it, and HiGHS then never returns."""
    assert outcome(219_004) == ("mixed_scales", RIGHT)


def test_a_relative_slack_of_a_billionth_is_noticed(monkeypatch):
    def loosened(model, cap, optimum):
        return with_capped_objective(model, cap + abs(cap) / 10**9, optimum)

    monkeypatch.setattr(within, "with_capped_objective", loosened)
    assert any(outcome(seed)[1].startswith("MISMATCH") for seed in range(MODELS))
