"""Clusters and rows as plain data, for the page to draw."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from truedraw._text import excerpt
from truedraw.data.items import Items
from truedraw.model.core import Floats
from truedraw.ui.review.chart import colour
from truedraw.ui.review.columns import telling_columns
from truedraw.ui.review.lineup import Lineup
from truedraw.ui.review.pictures import PictureError, thumbnail
from truedraw.ui.review.session import Contradiction
from truedraw.ui.review.summary import Summary
from truedraw.ui.review.wording import describe, examples, sentence

Json = dict[str, Any]

_MOST_POINTS = 5000  # on the map; a larger input is thinned evenly
_CARDS = 30  # on a page
_FEWEST_COLUMNS = 6  # on a card, which scrolls sideways if they are wide
_CARD_WIDTH = 90  # characters, up to which more columns are shown
_MEASURED = 100  # rows whose cells give a column's width
_MOST_FIELDS = 60  # of a row in full
_MORE = 12  # rows that "more" adds to a card's sample, and to its strays
_EXAMPLES = 3  # rows from each side of an answer
# A card's rows in its sample, and beside it. Images take less room than lines.
_LINES, _STRAY_LINES = 6, 2
_IMAGES, _STRAY_IMAGES = 8, 8
# Pixels of a thumbnail, and characters of a text, on a card and in full.
_SMALL_IMAGE, _LARGE_IMAGE = 96, 192
_CELL, _CAPTION, _FULL_TEXT = 24, 160, 1500


class View:
    def __init__(self, lineup: Lineup, items: Items) -> None:
        self._lineup = lineup
        self._items = items
        spread = np.linspace(0, len(items) - 1, min(len(items), _MOST_POINTS))
        self._dots = spread.round().astype(int)
        self._page = 0
        self._more: Counter[int] = Counter()
        self._thumbnails: dict[tuple[int, int], str | None] = {}
        self._faults: list[str] = []

    def map(self, points: Floats, axes: Sequence[str], notes: Sequence[str]) -> Json:
        items = self._items
        spans = np.ptp(points, axis=0)
        unit = (points - points.min(axis=0)) / np.where(spans > 0, spans, 1)
        return {
            "rows": self._dots.tolist(),
            "xy": unit[self._dots].round(4).tolist(),
            "captions": [f"Row {items.number(i)}. {items.caption(i, 100)}" for i in self._dots],
            "axes": [excerpt(name, 40) for name in axes],
            "columns": [excerpt(items.table.columns[at], _CELL) for at in self._columns],
            "kind": "images" if len(items.images) else items.kind,
            "notes": [excerpt(note, _FULL_TEXT) for note in notes],
        }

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
        """The page with the cluster of this id, or else the same page as before."""
        pages = max(1, math.ceil(len(clusters) / _CARDS))
        found = (at // _CARDS for at, summary in enumerate(clusters) if summary.id == holding)
        self._page = next(found, min(self._page, pages - 1))
        shown = clusters[self._page * _CARDS :][:_CARDS]
        cards = [self._card(summary, relate) for summary in shown]
        return {"page": self._page, "pages": pages, "cards": cards}

    def conflict(self, error: Contradiction) -> list[Json]:
        return [
            {
                "text": f"Answer {number}: {describe(answer, self._items)}",
                "sides": [[self.item(row) for row in side] for side in examples(answer, _EXAMPLES)],
            }
            for number, answer in error.earlier.items()
        ]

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
                [excerpt(name, _CAPTION), excerpt(items.cell(row, at), _FULL_TEXT)]
                for at, name in enumerate(items.table.columns[:_MOST_FIELDS])
            ]
        return item

    def take_faults(self) -> list[str]:
        """What went wrong with images since the last call."""
        faults = self._faults
        self._faults = []
        return faults

    def _card(self, summary: Summary, relate: bool) -> Json:
        count, beside = (
            (_IMAGES, _STRAY_IMAGES) if len(self._items.images) else (_LINES, _STRAY_LINES)
        )
        more = self._more[summary.id]
        sample = summary.sample(count + more, slices=count)
        placed = [row for row in summary.placed if row not in sample][: beside // 2 + more]
        strays = summary.doubtful(max(beside + more - len(placed), 1), sample)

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
        """One bad image must not stop the rest from being shown."""
        if (row, size) not in self._thumbnails:
            try:
                self._thumbnails[row, size] = thumbnail(self._items, row, size)
            except PictureError as error:
                self._thumbnails[row, size] = None
                self._faults.append(sentence(error))
        return self._thumbnails[row, size]

    @cached_property
    def _columns(self) -> list[int]:
        """Chosen once, so that they do not change under the person."""
        ranked = telling_columns(self._items, self._lineup.guess())[:_MOST_FIELDS]
        fitting = np.cumsum([self._width(at) for at in ranked]) <= _CARD_WIDTH
        return sorted(ranked[: max(_FEWEST_COLUMNS, fitting.sum())])

    def _width(self, column: int) -> int:
        """In characters, with the space before the next column."""
        items = self._items
        cells = [items.cell(row, column) for row in self._dots[:_MEASURED]]
        return min(_CELL, max(map(len, [items.table.columns[column], *cells]))) + 2
