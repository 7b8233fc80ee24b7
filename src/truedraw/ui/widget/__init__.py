"""The feedback loop in a notebook. Python holds the state; widget.js only draws it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from truedraw._errors import LimitError, ModelError, TruedrawError
from truedraw._extras import need
from truedraw._text import excerpt
from truedraw.cluster import InteractiveClustering, NoFitError
from truedraw.data.items import Items
from truedraw.model.core import Ints
from truedraw.ui.review.chart import as_items, colour, plane
from truedraw.ui.review.session import Contradiction, Session
from truedraw.ui.review.summary import Summary

_Base: Any = need("anywidget", "widget").AnyWidget
_traits = need("traitlets", "widget")

_MOST_POINTS = 5000  # on the map; a larger input is thinned evenly
_MOST_CARDS = 60
_PAGE = 24  # rows that "more" adds
_MOST_COLUMNS = 6


class ClusterWidget(_Base):  # type: ignore[misc]
    """Answer `run`'s questions by mouse or keyboard.

    `data` is what is shown: the result of `load_items`, a DataFrame or an array, with one row for
    each of the run's. `texts` or `images` (paths, arrays or PIL images) are shown in place of its
    cells, and `xy` replaces the map's coordinates. `history` maps each number of answers to the
    best guess at that time.
    """

    _esm = Path(__file__).with_name("widget.js")
    _css = Path(__file__).with_name("widget.css")
    _map = _traits.Dict().tag(sync=True)
    _screen = _traits.Dict().tag(sync=True)

    def __init__(
        self,
        run: InteractiveClustering,
        data: Any,
        *,
        texts: Sequence[str] | None = None,
        images: Sequence[Any] | None = None,
        xy: Any = None,
    ) -> None:
        if not isinstance(run, InteractiveClustering):
            raise ModelError("give the run first, then its data: ClusterWidget(run, X)")
        items = as_items(data)
        points, axes = plane(items, xy)
        items = _shown_as(items, texts, images)
        session = Session(run, items, typical=6 if len(items.images) else 3)
        session.check()
        super().__init__()
        self.run, self._session = run, session
        self.history: dict[int, Ints] = {}
        self._pairs = False
        self._pair: tuple[int, int] | None = None
        self._more: dict[int, int] = {}
        self._columns = _columns(items)
        self._thumbnails: dict[tuple[int, int], str | None] = {}
        self._dots = (
            np.linspace(0, len(items) - 1, min(len(items), _MOST_POINTS)).round().astype(int)
        )
        unit = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-300)
        self._map = {
            "rows": self._dots.tolist(),
            "xy": unit[self._dots].round(4).tolist(),
            "captions": [f"Row {items.number(i)}. {items.caption(i, 100)}" for i in self._dots],
            "axes": [excerpt(name, 40) for name in axes],
            "columns": [excerpt(items.table.columns[at], 24) for at in self._columns],
            "kind": "images" if len(items.images) else items.kind,
            "notes": [excerpt(note, 400) for note in items.notes] if data is items else [],
        }
        self._draw()
        self.on_msg(self._receive)

    def __repr__(self) -> str:
        return f"ClusterWidget({len(self._session.items):,} rows, {len(self.run.answers)} answers)"

    def _receive(self, _: object, message: dict[str, Any], __: object) -> None:
        """A command counts only for the screen that it was given on."""
        try:
            if message.get("turn") != self._screen["turn"] or self._told != self._answers():
                raise ModelError("the question had changed, so nothing was recorded")
            self._draw(**self._obey(message["do"], message.get("of", [])))
        except Contradiction as error:
            self._draw(message=str(error), tone="conflict")
        except (TruedrawError, OSError) as error:
            self._draw(message=f"{str(error)[:1].upper()}{str(error)[1:]}.", tone="error")
        except BaseException as error:  # such as an interrupt: the page must not stay waiting
            stopped = {"message": f"Stopped by {type(error).__name__}.", "tone": "error"}
            self._screen = self._screen | stopped | {"turn": self._screen["turn"] + 1}
            raise

    def _obey(self, command: str, of: list[Any]) -> dict[str, Any]:
        session = self._session
        match command:
            case "split" | "merge" | "move" | "accept" | "undo" | "insist":
                message = getattr(session, command)(*of)
            case "pair" if self._pair:
                message = session.pair(*self._pair, *of)
            case "mode":
                self._pairs = of == ["pairs"]
                return {}
            case "more":
                self._more[of[0]] = self._more.get(of[0], 0) + _PAGE
                return {"keep": True}
            case "look":
                return {"keep": True, "looked": self._item(of[0], large=True)}
            case _:
                return {}
        self._more.clear()
        return {"message": message}

    def _answers(self) -> list[int]:
        """Which answers stand, to notice those that a cell of the notebook gave or took back."""
        return [id(answer) for answer in self.run.answers]

    def _draw(self, **extra: Any) -> None:
        run, count = self.run, len(self.run.answers)
        self._told = self._answers()
        for later in [n for n in self.history if n > count]:
            del self.history[later]
        self.history[count] = run.labels_
        if not extra.get("keep"):
            self._pair = run.ask_pair() if self._pairs else None
        if self._pairs and self._pair is None:
            self._pairs = False
            extra.setdefault("message", "No pair is left to ask about.")
        try:
            # A question is split on purpose; after pairs and at the end, the map shows `labels_`.
            guess = self._pairs or run.done
            clusters = self._session.guess(renumber=False) if guess else self._session.clusters()
        except (NoFitError, LimitError) as error:
            clusters, extra = [], {"message": f"No next question: {error}", "tone": "error"}
        labels = np.full(len(self._session.items), -1)
        for summary in clusters:
            labels[summary.rows] = summary.id
        self._screen = extra | {
            "turn": self._screen.get("turn", 0) + 1,
            "answers": count,
            "done": run.done,
            "pair": self._pair and [self._item(i, large=True) for i in self._pair],
            "labels": labels[self._dots].tolist(),
            "clusters": [self._card(one, at < _MOST_CARDS) for at, one in enumerate(clusters)],
        }

    def _card(self, summary: Summary, full: bool) -> dict[str, Any]:
        doubtful = summary.doubtful(len(summary.typical) * full + self._more.get(summary.id, 0))
        return {
            "id": summary.id,
            "colour": colour(summary.id),
            "size": len(summary.rows),
            "nearest": summary.nearest,
            "traits": self._session.traits(summary.rows) if full else [],
            "typical": [self._item(i) for i in summary.typical[: None if full else 1]],
            "doubtful": [self._item(i) for i in doubtful],
        }

    def _item(self, i: int, large: bool = False) -> dict[str, Any]:
        items, size = self._session.items, 192 if large else 64
        if (i, size) not in self._thumbnails:
            self._thumbnails[i, size] = items.thumbnail(i, size)
        item = {
            "row": i,
            "number": items.number(i),
            "caption": items.caption(i, 1500 if large else 160),
            "cells": [excerpt(items.cell(i, at), 24) for at in self._columns],
            "image": self._thumbnails[i, size],
        }
        if large and not len(items.images):
            names = enumerate(items.table.columns[:60])
            item["fields"] = [[excerpt(n, 40), excerpt(items.cell(i, at), 1500)] for at, n in names]
        return item


def _columns(items: Items) -> list[int]:
    """Those that a card has room for: up to two that are only shown, and the first features."""
    shown = sorted(set(range(items.table.shape[1])) - set(items.used))
    return sorted([*shown[:2], *items.used, *shown[2:]][:_MOST_COLUMNS])


def _shown_as(items: Items, texts: Sequence[str] | None, images: Sequence[Any] | None) -> Items:
    for name, given in (("texts", texts), ("images", images)):
        if given is not None and len(given) != len(items):
            raise ModelError(
                f"there are {len(given):,} {name}, but the data has {len(items):,} rows"
            )
    if texts is not None or (images is not None and items.kind == "table"):
        table = pd.DataFrame({"text": [""] * len(items) if texts is None else list(texts)})
        rows = np.arange(len(items))
        items = replace(items, kind="text", table=table, rows=rows, used=(0,), readings=())
    return items if images is None else replace(items, images=list(images))
