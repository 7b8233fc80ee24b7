import numpy as np
import pytest

from truedraw.ui.review.keywords import Keywords

OTHERS = ["Where is my card?", "My card is lost", "I need a new card", "Is the card free?"] * 3


def keywords(texts):
    return Keywords([*texts, *OTHERS])(np.arange(len(texts)))


@pytest.mark.parametrize("negation", ["didn't", "didn’t", "DIDN'T", "didnt"])
def test_phrases_are_kept_and_fragments_are_not(negation):
    texts = [f"My top up {negation} work", f"The top-up {negation} arrive", "Why no Top Up?"]
    assert keywords(texts) == ["top up"]


def test_a_phrase_does_not_span_punctuation_nor_replace_a_word_that_stands_alone():
    assert sorted(keywords(["Refund, please. Today!", "A refund. Today?"])) == ["refund", "today"]
    assert keywords(["late fee", "late fee", "fee", "a fee", "the fee"])[0] == "fee"


def test_forms_of_one_word_count_once():
    assert len(keywords(["activate", "activation", "activating"] * 2)) == 1


@pytest.mark.parametrize("word", ["überweisung", "l'argent", "भुगतान", "возврат"])
def test_words_of_other_languages_stay_whole(word):
    assert keywords([f"{word}?", f"'{word}'", f"«{word}»"]) == [word]


def test_texts_without_words():
    assert keywords(["", "123", "?!", "123"]) == []
