"""Clusters and rows as plain data, for the page to draw."""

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
from truedraw.ui.review.search import Found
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
_MORE = 12  # rows that "more" adds to a card's sample, and to its strays
_EXAMPLES = 3  # rows from each side of an answer
# A card's rows in its sample, and beside it. Images take less room than lines.
_LINES, _STRAY_LINES = 6, 2
_IMAGES, _STRAY_IMAGES = 8, 8
# Pixels of a thumbnail, and characters of a text, on a card and in full.
_SMALL_IMAGE, _LARGE_IMAGE = 96, 192
_CELL, _CAPTION, _FULL_TEXT = 24, 160, 1500


class View:
    """Builds the parts of a screen as JSON. A *card* shows one cluster, and the *map* every row."""

    def __init__(self, lineup: Lineup, items: Items) -> None:
        self._lineup = lineup
        self._items = items
        spread = np.linspace(0, len(items) - 1, min(len(items), _MAX_POINTS))
        self._dots = spread.round().astype(int)
        self._page = 0
        self._more: Counter[int] = Counter()
        self._thumbnails: dict[tuple[int, int], str | None] = {}
        self._faults: list[str] = []
        self._width = cache(self._column_width)
        self._order: list[int] = []  # of all columns
        self._columns: list[int] = []  # on a card

    def map(self, points: Floats, axes: Sequence[str], notes: Sequence[str]) -> Json:
        items = self._items
        spans = np.ptp(points, axis=0)
        unit = (points - points.min(axis=0)) / np.where(spans > 0, spans, 1)
        return {
            "rows": self._dots.tolist(),
            "xy": unit[self._dots].round(4).tolist(),
            "captions": [f"Row {items.number(i)}. {items.caption(i, 100)}" for i in self._dots],
            "axes": [excerpt(name, 40) for name in axes],
            "kind": "images" if len(items.images) else items.kind,
            "notes": [excerpt(note, _FULL_TEXT) for note in notes],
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
            "labels": labels[self._dots].tolist(),
            "clusters": [{"id": summary.id, "colour": colour(summary.id)} for summary in clusters],
        }

    def turn_to(self, page: int) -> None:
        self._page = page
        self._more.clear()

    def show_more(self, id: int) -> None:
        self._more[id] += _MORE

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

    def found(self, found: Found) -> Json:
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
            return found.around(items.cell(row, at), _CAPTION if is_text else 2 * _CELL)

        lines = [
            self.item(row)
            | {
                "cells": [cell(row, at) for at in columns],
                "home": excerpt(home, _CELL),
                "placed": row in placed,
            }
            for row, home in zip(rows.tolist(), self._lineup.homes(rows), strict=True)
        ]
        listing = {"title": found.title, "columns": self._names(columns), "rows": lines}
        return {"page": self._page, "pages": pages, "cards": [], "found": listing}

    def conflict(self, error: Contradiction) -> Json:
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
        items = self._items
        item = {
            "row": int(row),
            "number": items.number(row),
            "caption": items.caption(row, _FULL_TEXT if large else _CAPTION),
            "cells": [excerpt(items.cell(row, at), _CELL) for at in self._columns],
            "image": self._thumbnail(row, _LARGE_IMAGE if large else _SMALL_IMAGE),
        }
        if large and not len(items.images):
            item["fields"] = [
                [
                    excerpt(items.table.columns[at], _CAPTION),
                    excerpt(items.cell(row, at), _FULL_TEXT),
                ]
                for at in self._order
            ]
        return item

    def take_faults(self) -> list[str]:
        """What went wrong with images since the last call."""
        faults = self._faults
        self._faults = []
        return faults

    def _card(self, summary: Summary, relate: bool) -> Json:
        count, stray_count = (
            (_IMAGES, _STRAY_IMAGES) if len(self._items.images) else (_LINES, _STRAY_LINES)
        )
        more = self._more[summary.id]
        sample = summary.sample(count + more, slices=count)
        placed = [row for row in summary.placed if row not in sample][: stray_count // 2 + more]
        strays = summary.doubtful(max(stray_count + more - len(placed), 1), sample)

        def marked(rows: list[int]) -> list[Json]:
            return [self.item(row) | {"placed": row in summary.placed} for row in rows]

        return {
            "id": summary.id,
            "name": summary.name and excerpt(summary.name, _CAPTION),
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
                self._faults.append(sentence(error))
        return self._thumbnails[row, size]

    def _names(self, columns: Sequence[int]) -> list[str]:
        return [excerpt(self._items.table.columns[at], _CELL) for at in columns]

    def _column_width(self, column: int) -> int:
        """A column's width in characters, with the space before the next one."""
        items = self._items
        cells = [items.cell(row, column) for row in self._dots[:_MEASURED_ROWS]]
        return min(_CELL, max(map(len, [items.table.columns[column], *cells]))) + 2
