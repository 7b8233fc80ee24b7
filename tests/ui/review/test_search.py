import time

import numpy as np
import pandas as pd
import pytest

from truedraw import ModelError
from truedraw.ui import load_items
from truedraw.ui.review.search import TextSearch

NOTES = [
    "Café",
    "CAFE\u0301 noir",
    "ｃａｆｅ",
    "Straße",
    "a.*b",
    "(",
    "Łódź",
    "한국",
    None,
    "top  up",
]


def search(notes):
    x = np.linspace(0, 1, len(notes))
    return TextSearch(load_items(pd.DataFrame({"x": x, "note": notes}), columns=["x"]))


@pytest.mark.parametrize(
    ("word", "rows"),
    [
        ("cafe", [0, 1, 2]),
        ("CAFÉ", [0, 1, 2]),
        ("strasse", [3]),
        (".*", [4]),
        ("(", [5]),
        ("lodz", [6]),
        ("\u1112\u1161\u11ab", [7]),
        (" top up ", [9]),
    ],
)
def test_a_word_is_plain_text_in_any_spelling(word, rows):
    assert search(NOTES)(word).rows.tolist() == rows


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("c.f", "0 rows match"),
        ("none", "0 rows match"),
        ("nan", "0 rows match"),
        ("하", "0 rows match"),
        ("0.1", "measurements are not searched"),
        (" \u0301", "give a word"),
    ],
)
def test_finding_nothing_is_said(word, message):
    with pytest.raises(ModelError, match=message):
        search(NOTES)(word)


def test_an_excerpt_holds_the_word():
    text = "Straße e\u0301 " * 80 + "Zürich" + " and on" * 80
    excerpt = search([text, "other"])("zurich").excerpt_around(text, 30)
    assert "Zürich" in excerpt
    assert len(excerpt) == 30


def test_a_hundred_thousand_rows():
    find = search([f"Où est ma carte numéro {row}, commandée hier?" for row in range(100_000)])
    started = time.process_time()
    assert find("NUMERO 9999").title == '11 rows match "NUMERO 9999"'
    assert len(find("ou est").rows) == 100_000
    assert time.process_time() - started < 3
