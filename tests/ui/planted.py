"""Small tables whose clusters, telling columns and wrong answers are known."""

import numpy as np
import pandas as pd

from truedraw.cluster import InteractiveClustering, Label

KINDS = np.repeat([0, 1, 2], 20)
NAMES = ["ants", "bees", "wasps"]
SLIP = 7  # the number of the wrong answer in `with_a_slip`: row 7, an ant, is called "wasps"


def insects():
    """Three clear kinds, with a word in the notes of rows 21 to 23, spelt in three ways."""
    points = np.random.default_rng(0).normal(size=(60, 2)) + 9 * KINDS[:, None]
    notes = [f"seen on day {row}" for row in range(60)]
    notes[20:24] = ["in Zürich", "ZU\u0308RICH lake", "near zurich", "<b>a.*</b>"]
    return pd.DataFrame({"x": points[:, 0].round(2), "y": points[:, 1].round(2), "note": notes})


def with_a_slip(items, **keywords):
    run = InteractiveClustering(items, init=KINDS, **keywords)
    rows = [*range(12), *range(20, 28), *range(40, 48)]
    for row in rows:
        run.tell(Label(row, "wasps" if row == SLIP - 1 else NAMES[KINDS[row]]))
    assert run.review().suspect == SLIP - 1
    return run


def one_telling_column(rows=120, columns=12):
    """The last column but two, `c9` by default, decides two kinds."""
    rng = np.random.default_rng(0)
    kinds = np.arange(rows) % 2
    table = pd.DataFrame(rng.normal(size=(rows, columns)).round(2)).add_prefix("c")
    table.iloc[:, -3] += 8 * kinds
    return table.round(2), kinds
