"""Faults planted in the columns of a generated table of customers."""

import numpy as np
import pandas as pd
import pytest
from shop import customers

from truedraw.audit.chance import Budget
from truedraw.audit.columns.checks import compare
from truedraw.audit.columns.joint import joint_relation
from truedraw.audit.columns.matched import match
from truedraw.cluster import audit
from truedraw.data.tables.parsed import ParsedTable
from truedraw.data.tables.read import as_table
from truedraw.ui import load_items

REAL, FAIR = customers(500), customers(500, seed=1)
ROWS = np.arange(500)


def found(real, generated, alpha=0.01, state="alarm"):
    """The findings on the columns alone, which are quick."""
    tables = (ParsedTable("table", as_table(frame)) for frame in (real, generated))
    findings = compare(*tables, (), Budget.of(alpha, has_columns=True)).findings
    return [one for one in findings if one.state == state]


def first(count, name, value):
    return {name: FAIR[name].mask(count > ROWS, value)}


@pytest.mark.parametrize(
    ("change", "check", "words"),
    [
        ({"region": "North"}, "categories", "region is always “North”, and never"),
        ({"renews": "True"}, "categories", "renews is always “yes”, and never “no”"),
        ({"region": FAIR.region.replace("South", "Mars")}, "categories", "is “Mars” in"),
        (first(30, "region", ROWS.astype(str)), "categories", "and 26 more in 30 rows"),
        (first(200, "region", "North"), "distribution", "region is “North” in"),
        ({"age": "40"}, "distribution", "age is 40 in every generated row"),
        ({"age": FAIR.age.astype(int).clip(upper=65)}, "distribution", "age is 6"),
        (first(140, "age", ""), "blanks", "blank in 0% of the real rows and 28% of the generated"),
        ({"age": None}, "blanks", "100% of the generated"),
        ({"score": FAIR.score.mask(FAIR.score == "", FAIR.score[::-1].values)}, "blanks", "score"),
        (first(10, "age", "-5"), "range", "-5 in 10 generated rows. The real values run from 18"),
        (first(10, "age", "200"), "range", "age is 200 in 10 generated rows"),
        (first(10, "revenue", "-$1.00"), "range", "revenue is -1 in 10"),
        (first(20, "age", "80"), "range", "age is 80 in 20"),
        (first(20, "age", "old"), "range", "age is unreadable"),
        (first(12, "last_seen", "1970-01-01"), "range", "last_seen is 1 Jan 1970 in 12"),
        ({"plan": FAIR.plan.values[::-1]}, "relations", "The relation of plan to"),
        ({"revenue": FAIR.revenue.values[::-1]}, "relations", "The relation of revenue to"),
        ({"customer_id": "C1"}, "categories", "customer_id is “C1” in 500 rows"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_fault_gives_one_finding_that_names_it(change, check, words):
    (finding,) = found(REAL, FAIR.assign(**change))
    assert (finding.check, finding.columns[0]) == (check, *change)
    assert words in finding.text


def towns(**counts):
    names = np.repeat(list(counts), list(counts.values()))
    return pd.DataFrame(
        {"town": names, "age": np.random.default_rng(len(names)).random(len(names))}
    )


@pytest.mark.parametrize(("check", "step"), [("dropped", 1), ("invented", -1)])
def test_a_category_that_one_table_lacks_sits_beside_no_green_line_that_denies_it(check, step):
    """It is one of 60, too rare for a cluster of its own."""
    common = {f"town{number}": 60 for number in range(59)}
    report = audit(*[towns(**common, Ayr=15), towns(**common)][::step])
    assert report.alarms == ("categories",)
    passed = set(report.findings.query("state == 'ok'").check)
    assert passed & {"dropped", "invented"} == {"dropped", "invented"} - {check}
    title = f"{check.capitalize()} kinds"
    assert title not in report.to_html()
    assert title not in repr(report)


def test_shares_that_a_missing_category_explains_are_not_said_to_have_passed():
    real, made = towns(Ayr=200, Ely=200, Rye=100), towns(Ayr=250, Ely=250)
    assert [one.check for one in found(real, made)] == ["categories"]
    assert "distribution" not in [one.check for one in found(real, made, state="ok")]


def test_a_category_that_is_absent_by_chance_is_no_part_of_an_alarm():
    real = towns(Ayr=440, Ely=50, Rye=7, Looe=2, Deal=1)
    made = towns(Ayr=458, Mars=40, Deal=1, Bude=1)
    (alarm,) = found(real, made)
    assert alarm.text == (
        "The generated town is never “Ely”, which the real table has in 50 rows (10%). "
        "town is “Mars” in 40 rows (8.0%) of the generated table, and in no real row."
    )
    assert set(made.town[alarm.rows]) == {"Mars"}
    assert {bar.label for bar in alarm.evidence[0].bars if bar.flagged} == {"“Ely”", "“Mars”"}
    (look,) = found(real, made, state="look")
    assert "never “Rye”, which" in look.text


def test_a_changed_relation_says_which_table_has_what():
    real = pd.DataFrame({"role": ["husband", "wife"] * 200, "sex": ["male", "female"] * 200})
    (finding,) = found(real, real.assign(sex=["male", "male", "female", "female"] * 100))
    assert finding.text.startswith("The relation of role to sex differs between the tables. Where")
    assert "of the real rows and 50% of the generated" in finding.text


def test_a_broken_rule_is_found_in_few_rows():
    def household(seed):
        role = np.random.default_rng(seed).choice(["husband", "wife", "child"], 3000)
        return pd.DataFrame({"role": role, "sex": np.where(role == "husband", "male", "female")})

    made = household(1)
    wrong = np.flatnonzero(made.role == "husband")[:25]
    made.loc[wrong, "sex"] = "female"
    (finding,) = found(household(0), made)
    assert finding.check == "relations"
    assert finding.rows.tolist() == wrong.tolist()


def thinly_related(rows, seed):
    """`buys` has a correlation of about 0.17 with each of twelve other columns."""
    rng = np.random.default_rng(seed)
    causes = pd.DataFrame(rng.integers(2, size=(rows, 12)), columns=list("abcdefghijkl"))
    return causes.assign(buys=causes.sum(axis=1) + rng.normal(0, 1.5, rows) > 6)


def test_a_relation_too_thin_for_any_pair_is_found_in_either_direction():
    related = thinly_related(400, seed=0)
    shuffled = thinly_related(400, seed=1).assign(buys=related.buys)
    for real, made, word in [(related, shuffled, "less"), (shuffled, related, "more")]:
        (finding,) = found(real, made)
        assert (finding.check, finding.columns[0]) == ("relations", "buys")
        assert f"{word} closely than in the real rows" in finding.text
        flagged = made.iloc[finding.rows]
        fitting = (flagged.buys == (flagged.drop(columns="buys").sum(axis=1) > 6)).mean()
        assert fitting < 0.3 if word == "less" else fitting > 0.7


def test_the_joint_test_keeps_its_level_on_sets_of_unequal_size():
    alarms = 0
    for seed in range(60):
        frame = thinly_related(330, seed)
        tables = (ParsedTable("table", as_table(part)) for part in (frame[:300], frame[300:]))
        alarms += len(joint_relation(match(*tables, ())[0], level=0.1))
    assert alarms <= 6


def test_false_alarms_stay_within_the_budget():
    """At alpha = 0.5 the columns may spend 0.35, which 40 splits can tell from, say, 0.6."""
    pooled = pd.concat([REAL, FAIR]).assign(
        customer_id=0, last_seen=0, revenue=np.r_[ROWS, ROWS] ** 3
    )
    splits = (pooled.sample(300, random_state=seed) for seed in range(40))
    assert sum(bool(found(one[:120], one[120:], alpha=0.5)) for one in splits) <= 14


def test_what_is_slight_or_could_be_chance_is_only_worth_a_look():
    shares = [pd.DataFrame({"kind": ["a"] * n + ["b"] * (50_000 - n)}) for n in (25_000, 26_000)]
    fractions = FAIR.assign(**first(50, "age", "30.5"))
    for real, made, words in [
        (*shares, "beyond chance, but slight"),
        (REAL, FAIR.assign(**first(2, "age", "-5")), "Chance is not ruled out"),
        (REAL, FAIR.assign(**first(7, "plan", "gold")), "Chance is not ruled out"),
        (REAL.assign(age=ROWS % 250), fractions.assign(age=ROWS % 249 + 0.5), "whole number"),
    ]:
        assert not found(real, made)
        assert any(words in one.text for one in found(real, made, state="look"))


def test_another_spelling_or_precision_is_no_difference():
    respelt = FAIR.assign(
        plan=FAIR.plan.str.upper(),
        renews=FAIR.renews == "yes",
        last_seen=pd.to_datetime(FAIR.last_seen),
        revenue=FAIR.revenue.str.replace("[$,]", "", regex=True).astype(float),
        score=pd.to_numeric(FAIR.score),
    )
    assert not found(REAL, respelt)
    rates = pd.DataFrame({"rate": [0.05, 0.1] * 100})
    assert not found(rates, rates.astype("float32"))


def test_dataframes_of_any_kind_are_audited_worst_first():
    assert audit(REAL, FAIR).alarms == ()
    made = FAIR.assign(region="North", **first(10, "age", "-5"))
    made.iloc[20] = ""
    made.iloc[21] = REAL.iloc[3]
    made.loc[21, "region"] = "North"
    report = audit(REAL.assign(region=REAL.region.mask(ROWS == 3, "North")), made)
    alarms = report.findings.query("state == 'alarm'")
    assert (alarms.check.iloc[0], alarms.check.iloc[-1]) == ("categories", "range")
    assert alarms.rows.iloc[-1].tolist() == list(range(10))
    assert report.copies.iloc[0][["generated", "real"]].tolist() == [21, 3]


def test_a_frame_of_numbers_is_used_as_given_and_its_columns_are_tested():
    real, made = (frame[["age"]].astype(int) * 1000 for frame in (REAL, FAIR))
    made[:10] = -5000
    report = audit(real, made)
    assert "range" in report.alarms
    assert "at most 333 apart" in report.to_html()
    assert "not tested" in repr(audit(real.to_numpy(), made.to_numpy()))


def test_the_verdict_names_each_column_that_was_not_tested():
    real = load_items(REAL.assign(born="03/04/2001", note=ROWS), ignore=["age"])
    report = audit(real, FAIR.drop(columns="customer_id").assign(born="", note=ROWS, extra=1))
    reasons = {name: reason.split(":")[0] for name, reason in report.untested.items()}
    assert reasons == {
        "customer_id": "not in the generated table",
        "age": "as asked",
        "born": "ambiguous dates",
        "note": "id",
        "extra": "not in the real table",
    }
    assert all(name in repr(report).splitlines()[-1] for name in reasons)


def test_durations_are_tested_as_numbers():
    seconds = np.random.default_rng(0).integers(60, 600, 600)
    seconds[-20:] = 7200
    calls = pd.DataFrame({"call": [f"{s // 3600}:{s // 60 % 60:02}:{s % 60:02}" for s in seconds]})
    report = audit(calls[:300], calls[300:])
    [text] = report.findings.query("check == 'range'").text
    assert text.startswith("call is 2:00:00 in 20 generated rows. The real values run from 0:01:")
    assert not report.untested


def measurements(seed):
    values = np.random.default_rng(seed).normal(50, 10, (60, 3))
    return pd.DataFrame(values, columns=["age", "height", "weight"])


def test_a_real_frame_is_read_as_the_generated_items_were():
    report = audit(measurements(0), load_items(measurements(1), ignore="weight"))
    assert report.alarms == ()
    assert report.untested == {"weight": "as asked"}


def test_ignored_columns_stay_ignored_in_transformed_items():
    items = load_items(measurements(0).assign(note=1), ignore=["weight", "note"])
    real, generated = measurements(1).iloc[:, ::-1], measurements(2).assign(weight=0)
    report = audit(items.transform(real), items.transform(generated))
    assert report.alarms == ()
    assert report.untested == {"weight": "as asked"}
