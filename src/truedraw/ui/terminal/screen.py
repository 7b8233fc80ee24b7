"""Clusters and rows as lines of a terminal. Every user's text passes through `excerpt`."""

import contextlib
import os
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Sequence

import click
import numpy as np

from truedraw._text import counted, excerpt, printable
from truedraw.data.items.pictures import open_image
from truedraw.ui.review.session import Session
from truedraw.ui.review.summary import Summary

_IN_FULL = 12  # clusters shown with their rows; the others get a line each
_MOST_LINES = 40
_MARGIN = 11  # for "  doubtful "
_PIXELS = 12  # a side of a thumbnail; a character is one pixel wide and two high


def say(text: str = "", **style: object) -> None:
    """A message, wrapped to the terminal."""
    lines = textwrap.wrap(printable(text), width(), subsequent_indent="  ", break_on_hyphens=False)
    _echo(click.style("\n".join(lines), **style) if style else "\n".join(lines))  # type: ignore[arg-type]


def width() -> int:
    return max(40, _size().columns - 1)


def _size() -> os.terminal_size:
    """Of standard error's terminal: standard output may be redirected."""
    with contextlib.suppress(OSError, ValueError):
        if all(size := os.get_terminal_size(sys.stderr.fileno())):
            return size
    return shutil.get_terminal_size((100, 1000))


def _echo(line: str) -> None:
    click.echo(line, err=True, color=_in_colour())


def _in_colour() -> bool:
    return sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"


def _length(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(bool(unicodedata.combining(c)) for c in text)


def _fit(text: str, room: int) -> str:
    """Exactly `room` columns of the terminal."""
    cut, limit = excerpt(text, room), room
    while _length(cut) > room:
        cut = excerpt(text, limit := limit - 1)
    return cut + " " * (room - _length(cut))


def _phrases(phrases: list[str], room: int) -> str:
    """As many as fit on one line."""
    while len(phrases) > 1 and _length("; ".join(phrases)) > room:
        phrases = phrases[:-1]
    return _fit("; ".join(phrases), room).rstrip()


class Screen:
    def __init__(self, session: Session) -> None:
        self._session, self._items = session, session.items
        self._mean = session.items.X.mean(axis=0)

    def clusters(self, summaries: Sequence[Summary], title: str, brief: bool = False) -> None:
        say()
        say(title, bold=True)
        full = summaries[: 0 if brief else _IN_FULL]
        # Fewer rows of each, if that keeps more of the question on the screen.
        room = 5 if self._draws else min(5, (_size().lines - 7) // max(len(full), 1) - 2)
        counts = max(1, (room + 1) // 2), max(1, room // 2)
        shown = [(one, one.typical[: counts[0]], one.doubtful(counts[1])) for one in full]
        columns = self._columns([row for _, a, b in shown for row in a + b], summaries)
        if full:
            self._header(columns)
        for summary, typical, doubtful in shown:
            self._heading(summary)
            self._rows([("typical", typical), ("doubtful", doubtful)], columns)
        for summary in summaries[len(full) : _MOST_LINES]:
            name = f"Cluster {summary.id}: {counted(len(summary.rows), 'row')}"
            traits = self._session.traits(summary.rows) or [self._items.caption(summary.typical[0])]
            _echo(_phrases([f"{name}; {traits[0]}", *traits[1:]], width()))
        if rest := summaries[_MOST_LINES:]:
            say(f"Smaller clusters: {', '.join(str(summary.id) for summary in rest)}")

    def members(self, summary: Summary, count: int) -> None:
        rows = summary.ranked[:count].tolist()
        say()
        self._heading(summary)
        self._header(columns := self._columns(rows, self._session.clusters()))
        self._rows([("", rows)], columns)
        if len(rows) < len(summary.rows):
            say(
                f"The {len(rows)} most doubtful. v {summary.id} {len(summary.rows)} shows them all."
            )

    def side_by_side(self, rows: Sequence[int]) -> None:
        """Each row as a column, with long cells wrapped."""
        items, names = self._items, self._items.table.columns
        places = list(range(len(names)))
        if len(places) > _MOST_LINES and len(rows) > 1 and items.kind == "table":
            gaps = np.abs(items.X[rows[0]] - items.X[rows[1]])
            places = sorted(self._by_interest(gaps)[:_MOST_LINES])
        margin = min(24, max(len(excerpt(names[at], 24)) for at in places)) + 2
        room = (width() - margin) // len(rows) - 2
        cells = [[excerpt(items.cell(row, at), 12 * room) for row in rows] for at in places]
        room = min(room, max(24, *(_length(cell) for line in cells for cell in line)))
        say()
        numbers = "  ".join(_fit(f"row {items.number(row)}", room) for row in rows)
        _echo(click.style(" " * margin + numbers.rstrip(), bold=True))
        for line in self._pictures(rows, min(room, 24), room + 2):
            _echo(" " * margin + line)
        for at, line_cells in zip(places, cells, strict=True):
            wrapped = [
                textwrap.wrap(cell, room if _length(cell) == len(cell) else room // 2) or [""]
                for cell in line_cells
            ]
            for k in range(max(map(len, wrapped))):
                parts = (_fit("".join(cell[k : k + 1]), room) for cell in wrapped)
                name = click.style(_fit("" if k else names[at], margin - 2), dim=True)
                _echo(f"{name}  {'  '.join(parts).rstrip()}")
        if len(places) < len(names):
            say(f"{len(names) - len(places):,} closer columns are not shown: r ROW shows them all.")

    def _heading(self, summary: Summary) -> None:
        facts = [counted(len(summary.rows), "row")]
        if summary.nearest is not None:
            facts.append(f"nearest to {summary.nearest}")
        name = click.style(f"Cluster {summary.id}", bold=True, fg="cyan")
        _echo(f"{name}: {', '.join(facts)}")
        if traits := self._session.traits(summary.rows):
            _echo(click.style(f"  {_phrases(traits, width() - 2)}", fg="cyan"))

    def _by_interest(self, scores: np.ndarray) -> list[int]:
        """Columns of the table: two that are only shown, the features by score, then the rest."""
        items, used = self._items, set(self._items.used)
        shown = [at for at in range(items.table.shape[1]) if at not in used]
        if len(scores) != len(items.used) or items.kind != "table":
            return [*items.used, *shown]
        ranked = [items.used[at] for at in np.argsort(-scores, kind="stable")]
        return [*shown[:2], *ranked, *shown[2:]]

    def _columns(self, rows: list[int], summaries: Sequence[Summary]) -> dict[int, int]:
        """The width of each column that fits. Features that vary by cluster have first call."""
        items = self._items
        between = sum(
            len(s.rows) * (items.X[s.rows].mean(axis=0) - self._mean) ** 2 for s in summaries
        )
        room = width() - _MARGIN - self._digits
        longest = 18 if items.kind == "table" else max(24, room - 16 * (items.table.shape[1] > 1))
        widths, names = {}, items.table.columns
        for at in self._by_interest(np.asarray(between)):
            need = max((_length(excerpt(items.cell(row, at), longest)) for row in rows), default=1)
            need = max(need, min(len(names[at]), 10), 1)
            if min(need, 8) + 2 > room:
                break
            widths[at] = min(need, room - 2)
            room -= widths[at] + 2
        for at in widths:  # a long name gets what is left: it must not push a column out
            more = max(0, min(room, min(len(names[at]), 24) - widths[at]))
            widths[at], room = widths[at] + more, room - more
        return dict(sorted(widths.items()))

    @property
    def _digits(self) -> int:
        return max(3, len(str(len(self._items.table))))

    def _header(self, columns: dict[int, int]) -> None:
        if not self._draws:
            names = "".join(
                f"  {_fit(self._items.table.columns[a], w)}" for a, w in columns.items()
            )
            _echo(click.style(f"{'row':>{_MARGIN + self._digits}}{names}".rstrip(), dim=True))

    def _rows(self, groups: list[tuple[str, list[int]]], columns: dict[int, int]) -> None:
        items = self._items
        tagged = [("" if k else tag, row) for tag, rows in groups for k, row in enumerate(rows)]
        if not self._draws:
            for tag, row in tagged:
                cells = "".join(f"  {_fit(items.cell(row, at), w)}" for at, w in columns.items())
                lead = click.style(f"  {tag:{_MARGIN - 2}}", dim=True)
                _echo(f"{lead}{items.number(row):>{self._digits}}{cells}".rstrip())
            return
        step = _PIXELS + 3
        for start in range(0, len(tagged), across := (width() - 2) // step):
            part = tagged[start : start + across]
            for line in self._pictures([row for _, row in part], _PIXELS, step):
                _echo(f"  {line}")
            labels = (_fit(f"{items.number(row)} {tag}", step) for tag, row in part)
            _echo(click.style(f"  {''.join(labels)}".rstrip(), dim=True))

    @property
    def _draws(self) -> bool:
        return bool(len(self._items.images)) and _in_colour()

    def _pictures(self, rows: Sequence[int], side: int, step: int) -> list[str]:
        """Thumbnails `step` columns apart, two pixels to a half block."""
        if not self._draws:
            return []
        side -= side % 2
        lines = [""] * (side // 2)
        for row in rows:
            pixels = np.asarray(open_image(self._items.images[row], side).resize((side, side)))
            for y in range(side // 2):
                for top, bottom in zip(*pixels[2 * y : 2 * y + 2].tolist(), strict=True):
                    lines[y] += click.style("▀", fg=tuple(top), bg=tuple(bottom), reset=False)
                lines[y] += click.style("") + " " * (step - side)
        return [line.rstrip() for line in lines]
