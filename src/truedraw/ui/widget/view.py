"""Turn clusters and rows into the JSON that the widget's JavaScript draws.

`lineup` has the clusters in the order shown, each as a `Summary`. A row is *placed* if the person
named or moved it, and a *stray* if it may be in the wrong cluster. Its *home* is its cluster's name
or id. A `row` is an index into X, and `at` is a column's position in the table.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from truedraw._text import excerpt
from truedraw.cluster.answers import Answer
from truedraw.data.items import Items
from truedraw.model.core import Floats
from truedraw.ui.review.chart import colour
from truedraw.ui.review.lineup import Lineup
from truedraw.ui.review.pictures import PictureError, thumbnail
from truedraw.ui.review.search import SearchResult
from truedraw.ui.review.session import Contradiction
from truedraw.ui.review.summary import Summary
from truedraw.ui.review.wording import describe, examples, sentence

Json = dict[str, Any]

_MAX_POINTS = 5000  # on the map; a larger input is thinned evenly
_CARDS_PER_PAGE = 30
_FOUND_PER_PAGE = 50  # rows
_MATCHED_COLUMNS = 3  # that are shown because the word stands in them
_MIN_COLUMNS = 6  # on a card, which scrolls sideways if they are wide
_CARD_WIDTH = 90  # characters, up to which more columns are shown
_MEASURED_ROWS = 100  # whose cells give a column's width
_MAX_FIELDS = 60  # of a row in full
_MORE_ROWS = 12  # rows that "more" adds to a card's sample, and to its strays
_EXAMPLES = 3  # rows from each side of an answer
# A card's rows in its sample, and beside it. Images take less room than lines.
_LINES, _STRAY_LINES = 6, 2
_IMAGES, _STRAY_IMAGES = 8, 8
# Pixels of a thumbnail, and characters of a text, on a card and in full.
_SMALL_IMAGE, _LARGE_IMAGE = 96, 192
_CELL_CHARS, _CAPTION_CHARS, _FULL_TEXT_CHARS = 24, 160, 1500


class View:
    """Builds the parts of a screen as JSON. A *card* shows one cluster, and the *map* every row."""

    def __init__(self, lineup: Lineup, items: Items) -> None:
        self._lineup = lineup
        self._items = items
        spread = np.linspace(0, len(items) - 1, min(len(items), _MAX_POINTS))
        self._map_rows = spread.round().astype(int)
        self._page = 0
        self._extra_rows: Counter[int] = Counter()  # by cluster id
        self._thumbnails: dict[tuple[int, int], str | None] = {}
        self._image_errors: list[str] = []
        self._width = cache(self._column_width)
        self._order: list[int] = []  # of all columns
        self._columns: list[int] = []  # on a card

    def map(self, points: Floats, axes: Sequence[str], notes: Sequence[str]) -> Json:
        """The map's points, scaled to the unit square, with the rest of what never changes."""
        items = self._items
        spans = np.ptp(points, axis=0)
        unit = (points - points.min(axis=0)) / np.where(spans > 0, spans, 1)
        return {
            "rows": self._map_rows.tolist(),
            "xy": unit[self._map_rows].round(4).tolist(),
            "captions": [f"Row {items.number(i)}. {items.caption(i, 100)}" for i in self._map_rows],
            "axes": [excerpt(name, 40) for name in axes],
            "kind": "images" if len(items.images) else items.kind,
            "notes": [excerpt(note, _FULL_TEXT_CHARS) for note in notes],
        }

    def arrange(self) -> Json:
        """Choose the columns for the next screen, and name them."""
        columns = self._lineup.columns
        self._order = columns.order()[:_MAX_FIELDS]
        fitting = np.cumsum([self._width(at) for at in self._order]) <= _CARD_WIDTH
        self._columns = self._order[: max(_MIN_COLUMNS, fitting.sum())]
        return {"columns": self._names(self._columns), "matter": columns.sentence()}

    def legend(self, clusters: Sequence[Summary]) -> Json:
        """Every cluster's colour, and each point's cluster."""
        labels = np.full(len(self._items), -1)
        for summary in clusters:
            labels[summary.rows] = summary.id
        return {
            "labels": labels[self._map_rows].tolist(),
            "clusters": [{"id": summary.id, "colour": colour(summary.id)} for summary in clusters],
        }

    def turn_to(self, page: int) -> None:
        self._page = page
        self._extra_rows.clear()

    def show_more(self, id: int) -> None:
        self._extra_rows[id] += _MORE_ROWS

    def page(self, clusters: Sequence[Summary], holding: object, relate: bool) -> Json:
        """The page of cards that has the cluster with the id `holding`, or else the same page.

        `relate` says whether each card names a cluster to merge with, or the nearest.
        """
        pages = max(1, math.ceil(len(clusters) / _CARDS_PER_PAGE))
        found = (
            at // _CARDS_PER_PAGE for at, summary in enumerate(clusters) if summary.id == holding
        )
        self._page = next(found, min(self._page, pages - 1))
        shown = clusters[self._page * _CARDS_PER_PAGE :][:_CARDS_PER_PAGE]
        cards = [self._card(summary, relate) for summary in shown]
        return {"page": self._page, "pages": pages, "cards": cards}

    def found(self, found: SearchResult) -> Json:
        """A page of the rows, each with its cluster and the cells that hold the word."""
        items = self._items
        pages = math.ceil(len(found.rows) / _FOUND_PER_PAGE)
        self._page = min(self._page, pages - 1)
        rows = found.rows[self._page * _FOUND_PER_PAGE :][:_FOUND_PER_PAGE]
        usual = self._columns if items.kind == "table" else items.used
        columns = list(dict.fromkeys([*usual, *found.columns[:_MATCHED_COLUMNS]]))
        placed = set(self._lineup.placed())

        def cell(row: int, at: int) -> str:
            is_text = items.kind != "table" and at in items.used
            return found.excerpt_around(
                items.cell(row, at), _CAPTION_CHARS if is_text else 2 * _CELL_CHARS
            )

        lines = [
            self.item(row)
            | {
                "cells": [cell(row, at) for at in columns],
                "home": excerpt(home, _CELL_CHARS),
                "placed": row in placed,
            }
            for row, home in zip(rows.tolist(), self._lineup.cluster_titles(rows), strict=True)
        ]
        listing = {"title": found.title, "columns": self._names(columns), "rows": lines}
        return {"page": self._page, "pages": pages, "cards": [], "found": listing}

    def conflict(self, error: Contradiction) -> Json:
        """A new answer and the earlier ones that it contradicts, each with a few of its rows."""

        def shown(text: str, answers: Sequence[Answer]) -> Json:
            sides = (side for answer in answers for side in examples(answer, _EXAMPLES))
            distinct = dict.fromkeys(map(tuple, sides))
            return {"text": text, "sides": [[self.item(row) for row in side] for side in distinct]}

        return {
            "latest": shown(f"Your new answer: {error.stated}", error.new[:_EXAMPLES]),
            "earlier": [
                shown(f"Answer {number}: {describe(answer, self._items)}", [answer])
                for number, answer in error.earlier.items()
            ],
        }

    def item(self, row: int, large: bool = False) -> Json:
        """One row, for a card, or in full if `large`."""
        items = self._items
        item = {
            "row": int(row),
            "number": items.number(row),
            "caption": items.caption(row, _FULL_TEXT_CHARS if large else _CAPTION_CHARS),
            "cells": [excerpt(items.cell(row, at), _CELL_CHARS) for at in self._columns],
            "image": self._thumbnail(row, _LARGE_IMAGE if large else _SMALL_IMAGE),
        }
        if large and not len(items.images):
            item["fields"] = [
                [
                    excerpt(items.table.columns[at], _CAPTION_CHARS),
                    excerpt(items.cell(row, at), _FULL_TEXT_CHARS),
                ]
                for at in self._order
            ]
        return item

    def take_image_errors(self) -> list[str]:
        """What went wrong with images since the last call."""
        errors = self._image_errors
        self._image_errors = []
        return errors

    def _card(self, summary: Summary, relate: bool) -> Json:
        count, stray_count = (
            (_IMAGES, _STRAY_IMAGES) if len(self._items.images) else (_LINES, _STRAY_LINES)
        )
        more = self._extra_rows[summary.id]
        sample = summary.sample(count + more, slices=count)
        placed = [row for row in summary.placed if row not in sample][: stray_count // 2 + more]
        strays = summary.likely_strays(max(stray_count + more - len(placed), 1), sample)

        def marked(rows: list[int]) -> list[Json]:
            return [self.item(row) | {"placed": row in summary.placed} for row in rows]

        return {
            "id": summary.id,
            "name": summary.name and excerpt(summary.name, _CAPTION_CHARS),
            "colour": colour(summary.id),
            "size": len(summary.rows),
            "relation": self._lineup.relation(summary) if relate else "",
            "traits": self._lineup.traits(summary.rows),
            "sample": marked(sample),
            "placed": marked(placed),
            "doubtful": marked(strays),
        }

    def _thumbnail(self, row: int, size: int) -> str | None:
        """A row's image as a data URI. A bad one is noted, and does not stop the rest."""
        if (row, size) not in self._thumbnails:
            try:
                self._thumbnails[row, size] = thumbnail(self._items, row, size)
            except PictureError as error:
                self._thumbnails[row, size] = None
                self._image_errors.append(sentence(error))
        return self._thumbnails[row, size]

    def _names(self, columns: Sequence[int]) -> list[str]:
        return [excerpt(self._items.table.columns[at], _CELL_CHARS) for at in columns]

    def _column_width(self, column: int) -> int:
        """A column's width in characters, with the space before the next one."""
        items = self._items
        cells = [items.cell(row, column) for row in self._map_rows[:_MEASURED_ROWS]]
        return min(_CELL_CHARS, max(map(len, [items.table.columns[column], *cells]))) + 2
