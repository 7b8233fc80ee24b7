"""`truedraw audit`, and its report in a browser."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser import chromium, page  # noqa: F401
from click.testing import CliRunner
from shop import customers
from sklearn.datasets import load_digits

from truedraw.cluster import audit
from truedraw.ui.cli import main

MARKUP = "<img src=x onerror=alert(1)></p><script>alert(2)</script>{{ 7*7 }}"


def table(seed, modes):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(120, 4)) + 9 * (np.arange(120) % modes)[:, None]
    return pd.DataFrame(values.round(4), columns=["width", "height", "depth", "mass"])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, seed, modes in (("real", 0, 3), ("fair", 1, 3), ("narrow", 2, 2)):
        table(seed, modes).to_csv(f"{name}.csv", index=False)


def run(*arguments, code=0, typed=None):
    result = CliRunner().invoke(main, ["audit", *arguments], input=typed, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def alarms(result):
    lines = result.stdout.splitlines()
    return {line[5:].split(":")[0].strip() for line in lines if line.startswith("alarm")}


def test_findings_go_to_standard_output_and_strict_sets_the_status():
    assert alarms(run("real.csv", "narrow.csv")) >= {"Dropped kinds of item", "Spread of values"}
    run("real.csv", "narrow.csv", "--strict", code=1)
    assert not alarms(run("real.csv", "fair.csv", "--strict"))
    reports = ["audit.html", "audit-2.html", "audit-3.html"]
    assert ["has dropped" in Path(name).read_text("utf-8") for name in reports] == [1, 1, 0]


def test_the_report_can_be_piped():
    result = run("real.csv", "narrow.csv", "-o", "-")
    assert result.stdout.strip().startswith("<!doctype html>")
    assert result.stdout.strip().endswith("</html>")
    assert "Dropped kinds" in result.stderr


def test_files_saved_in_other_ways_give_the_same_findings():
    clean, made = run("real.csv", "narrow.csv").stdout, table(2, 2)
    made[made.columns[::-1]].to_csv(
        "saved.csv", sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n", index=False
    )
    made.to_excel("saved.xlsx")
    assert run("real.csv", "saved.csv").stdout == run("real.csv", "saved.xlsx").stdout == clean
    np.save("real.npy", table(0, 3))
    np.save("made.npy", made)
    numbered = re.sub("|".join(made), lambda name: str(made.columns.get_loc(name[0])), clean)
    assert run("real.npy", "made.npy").stdout == numbered


def test_answers_shape_the_coarse_clusters_and_are_resumed():
    first = run("real.csv", "narrow.csv", "-i", "-o", "a.html", typed="m 0 1\nq\n")
    assert "narrow.csv.audit.jsonl" in first.stderr.replace("\n  ", "")
    assert "answers or labels" in Path("a.html").read_text("utf-8")
    second = run("real.csv", "narrow.csv", "-i", "-o", "b.html", typed="q\n")
    assert "Resuming after 1 answer" in second.stderr
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()
    other = run("real.csv", "fair.csv", "--journal", "narrow.csv.audit.jsonl", code=2)
    assert "another --journal" in other.stderr


def test_quitting_before_any_answer_gives_the_plain_report():
    run("real.csv", "narrow.csv", "-i", "-o", "a.html", typed="q\n")
    run("real.csv", "narrow.csv", "-o", "b.html")
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["real.csv", "fair.csv", "-o", "fair.csv"], "also an input"),
        (["real.csv", "fair.csv", "-o", "j", "--journal", "j"], "answers are saved"),
        (["real.csv", "fair.csv", "-o", "nowhere/a.html"], "cannot write"),
        (["real.csv", "missing.csv"], "missing.csv"),
        (["real.csv", "less.csv"], "no column 'mass'"),
        (["real.csv", "short.csv"], "not 5"),
        (["real.csv", "fair.csv", "--alpha", "2"], "--alpha"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_no_file(arguments, message):
    table(1, 3).drop(columns="mass").to_csv("less.csv", index=False)
    table(1, 3)[:5].to_csv("short.csv", index=False)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(*arguments, code=2).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_folders_of_images_with_an_unreadable_one(tmp_path, monkeypatch):
    image = pytest.importorskip("PIL.Image")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    digits = (15 * load_digits().images).astype(np.uint8)
    for folder, rows in (("real", range(60)), ("made", range(40, 100))):
        Path(folder).mkdir()
        for row in rows:
            image.fromarray(digits[row]).save(f"{folder}/{row}.png")
    Path("made/broken.png").write_text("no picture")
    result = run("real", "made", "--model", "pixels")
    assert "20 exactly on it" in result.stdout
    assert "broken.png" in result.stderr
    html = Path("audit.html").read_text("utf-8")
    assert "broken.png" in html
    assert html.count('src="data:image/') > 40


def test_a_collapsed_column_fails_and_an_untested_one_is_named():
    customers().to_csv("real.csv", index=False)
    customers(seed=1).assign(region="North").to_csv("made.csv", index=False)
    assert "region is always “North”" in run("real.csv", "made.csv", "--strict", code=1).stdout
    verdict = run("real.csv", "made.csv", "--strict", "--ignore", "region").stdout.splitlines()[-1]
    assert "Not tested: customer_id (id" in verdict
    assert "region (as asked)" in verdict


@pytest.fixture(scope="module")
def digits_report():
    pytest.importorskip("PIL")
    digits = load_digits()
    real, rest = digits.images[::2], digits.images[1::2]
    return audit(real, np.concatenate([real[1:31], rest[digits.target[1::2] != 0]]))


def open_page(page, report, width):  # noqa: F811
    report.to_html("report.html")
    page.set_viewport_size({"width": width, "height": 660})
    page.goto(Path("report.html").resolve().as_uri())


def in_view(element):
    return element.evaluate(
        """element => {
            const box = element.getBoundingClientRect();
            return box.height > 0 && box.left >= 0 && box.right <= innerWidth
                && box.top >= -1 && box.bottom <= innerHeight + 1;
        }"""
    )


def test_on_a_phone_the_flagged_pictures_are_in_view(page, digits_report):  # noqa: F811
    open_page(page, digits_report, 390)
    worst = page.locator(".finding").first
    assert worst.get_attribute("data-check") == "dropped"
    pictures = worst.locator(".pictures").first.locator("img").all()
    assert len(pictures) == 4
    assert all(map(in_view, pictures))
    rows = [int(picture.get_attribute("title")) for picture in pictures]
    assert load_digits().target[::2][rows].tolist() == [0] * 4

    page.get_by_role("link", name="Copies").click()
    copy, source = page.locator("[data-check=copies] figure").first.locator("img").all()
    assert in_view(copy)
    assert copy.get_attribute("src") == source.get_attribute("src")


def test_the_page_holds_what_the_audit_found(page, digits_report):  # noqa: F811
    open_page(page, digits_report, 1100)
    alarms = page.locator("[data-state=alarm]").all()
    assert {one.get_attribute("data-check") for one in alarms} == set(digits_report.alarms)
    assert page.locator("#groups .cluster").count() == len(digits_report.clusters)
    assert page.locator("[data-check=support] figure").count() == 12
    assert page.evaluate("[...document.images].every(image => image.naturalWidth == 8)")
    page.locator(".finding").first.get_by_role("link", name="Group").click()
    assert in_view(page.locator(".cluster.flagged:target"))


def test_links_lead_to_the_flagged_rows_and_no_word_breaks_at_320_px(page):  # noqa: F811
    made = customers(seed=1).assign(region="North")
    made.loc[100:119, "age"] = "-5"
    open_page(page, audit(customers(), made), 320)
    page.locator("[data-check=range]").get_by_role("link", name="20 generated rows").click()
    assert in_view(page.locator(":target"))
    assert page.locator(":target").inner_text() == ", ".join(map(str, range(100, 120)))

    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    broken = page.evaluate(
        """() => {
            const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
            const range = new Range(), broken = [];
            while (texts.nextNode()) {
                for (const word of texts.currentNode.data.matchAll(/\\w+/g)) {
                    range.setStart(texts.currentNode, word.index);
                    range.setEnd(texts.currentNode, word.index + word[0].length);
                    if (range.getClientRects().length > 1) broken.push(word[0]);
                }
            }
            return broken;
        }"""
    )
    assert broken == []


def test_markup_and_escapes_stay_text(page):  # noqa: F811
    for name, modes in (("real.csv", 3), ("<b>&amp;.csv", 2)):
        frame = table(modes, modes).rename(columns={"mass": "<i>\x1b[31mmass"})
        frame.insert(0, "note", MARKUP)
        frame["<u>kind"] = ["=1+1", f"<s>\x1b[{modes}m"] * 60
        frame.to_csv(name, index=False)
    assert "\x1b" not in run("real.csv", "<b>&amp;.csv").output
    page.goto(Path("audit.html").resolve().as_uri())
    assert page.title() == "Audit of <b>&amp;.csv"
    shown = page.locator("[data-check=categories]").inner_text()
    assert MARKUP in shown
    assert "<u>kind is “<s>\\x1b[2m”" in shown
    assert page.locator("script, img, u, s, bdi *").count() == 0


def test_a_report_that_appears_meanwhile_is_not_replaced(monkeypatch):
    def beside_another(*sets, **keywords):
        Path("audit.html").write_text("another audit's")
        return audit(*sets, **keywords)

    monkeypatch.setattr("truedraw.cluster.audit", beside_another)
    assert "to audit-2.html" in run("real.csv", "fair.csv").stderr
    assert Path("audit.html").read_text() == "another audit's"


def test_an_accepted_journal_says_why_nothing_is_asked(monkeypatch):
    report = audit(table(0, 3), table(1, 3))
    monkeypatch.setattr("truedraw.cluster.audit", lambda *_, **__: report)
    run("real.csv", "fair.csv", "-i", typed="a\n")
    assert "were accepted" in run("real.csv", "fair.csv", "-i").stderr
