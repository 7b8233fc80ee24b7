"""The notebook widget's Python half: it holds the state, and obeys its JavaScript page.

The page sends a command, `Session` turns it into an answer, and `View` builds the next screen as
JSON, which a synced trait carries back. The *mode* is "clusters" (a card for each), "rows" (name
one), "pairs" (compare two) or "found" (search results). The *guess* is the run's `labels_`. With no
`tolerance` for wrong rows in an answer, the cards are the question instead: smaller clusters,
chosen so that any split or merge is informative. The *lineup* is the clusters on show, in order.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from truedraw._errors import LimitError, ModelError, TruedrawError
from truedraw._extras import need
from truedraw._text import counted
from truedraw.cluster import InteractiveClustering, NoFitError
from truedraw.cluster.run import loop_of
from truedraw.data.items import Items
from truedraw.model.core import Ints
from truedraw.ui.review.chart import as_items, plane
from truedraw.ui.review.pictures import check_present
from truedraw.ui.review.search import SearchResult
from truedraw.ui.review.session import Contradiction, Session
from truedraw.ui.review.wording import describe, meanings, names_of, sentence
from truedraw.ui.widget.view import Json, View

_Base: Any = need("anywidget", "widget").AnyWidget
_traitlets = need("traitlets", "widget")

_HERE = Path(__file__).parent
_SCRIPTS = ("elements", "cards", "content", "actions", "map", "keys", "typing", "widget")


class ClusterWidget(_Base):  # type: ignore[misc]
    """Answer `run`'s questions by mouse or keyboard.

    `data` is what is shown: the result of `load_items`, a DataFrame or an array, with one row for
    each of the run's. `texts` or `images` (paths, arrays or PIL images) are shown in place of its
    cells, and `xy` replaces the map's coordinates. `history` maps each number of answers to the
    best guess at that time.

    The columns of `data` need not be the run's: they are matched by name, or by value for a bare
    array. A missing image file is an error, and an unreadable one is named on the screen. The map
    is thinned to 5,000 points.

    A letter is a command if no other follows within 0.7 seconds, and otherwise begins a name. A
    lower-case `n` and the keys for a pair act at once. A comma or a pause ends a cluster's number,
    so click the box first for a name that begins with a digit. A letter that is a name in use
    counts as that name. Shift+Enter, and keys with Ctrl, Alt or Cmd, go to the notebook.
    docs/screens.md lists the keys.
    """

    # anywidget loads a single module, which cannot import its neighbours.
    _esm = "\n".join((_HERE / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    _css = _HERE / "widget.css"
    _map = _traitlets.Dict().tag(sync=True)  # what never changes
    _screen = _traitlets.Dict().tag(sync=True)
    _looked = _traitlets.Dict().tag(sync=True)  # the row that was last picked, in full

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
        items = as_items(data, run)
        points, axes = plane(items, xy)  # the map's coordinates
        notes = items.notes if isinstance(data, Items) else ()
        items = _shown_as(items, texts, images)
        check_present(items)
        super().__init__()
        self.run = run
        self.history: dict[int, Ints] = {}
        self._session = Session(run, items)
        self._view = View(self._session.lineup, items)
        self._mode = "clusters"
        self._asked: tuple[int, ...] = ()  # the pair or the row on the screen
        self._reasked_number: int | None = None  # of the answer that is to be asked again
        self._replaced_number: int | None = None  # of the one that the screen does ask again
        self._found: SearchResult | None = None  # in the mode "found"
        self._map = self._view.map(points, axes, notes) | {"meanings": meanings(run.tolerance)}
        resumed = f"Going on after {counted(len(run.answers), 'answer')}." if run.answers else ""
        self._draw(message=" ".join([resumed, *run.changes]).strip())
        self.on_msg(self._receive)

    def __repr__(self) -> str:
        return f"ClusterWidget({len(self._session.items):,} rows, {len(self.run.answers)} answers)"

    def _receive(self, _: object, message: Json, __: object) -> None:
        """Handle a message from the page: `do` is the command, and `of` its arguments.

        Each screen has a number, its `turn`. A command counts only on the screen that it was given
        on.
        """
        command = message["do"]
        arguments = message.get("of", [])
        if command == "ping":
            return
        if command == "look":
            self._looked = self._view.item(arguments[0], large=True)
            return
        try:
            self._respond(command, arguments, message.get("turn"))
        except BaseException as error:  # such as an interrupt: the page must not stay waiting
            self._amend(message=f"Stopped by {type(error).__name__}.", tone="error")
            raise

    def _respond(self, command: str, arguments: list[Any], turn: int | None) -> None:
        """Send the screen that follows a command, or one that says why it was refused."""
        try:
            if turn != self._screen["turn"] or self._was_told_elsewhere():
                self._reasked_number = None
                raise ModelError("the question had changed, so nothing was recorded")
            self._draw(**self._obey(command, arguments))
        except Contradiction as error:
            conflict = self._view.conflict(error)
            self._amend(message=sentence(error), tone="error", conflict=conflict)
        except (TruedrawError, OSError) as error:
            self._draw(message=sentence(error), tone="error")

    def _obey(self, command: str, arguments: list[Any]) -> Json:
        """Carry out a command, and return the keywords for `_draw`.

        `keep` tells the page to keep the person's selection. `reveal` scrolls to a cluster's card,
        or with "first" to the top.
        """
        match command:
            case "cancel":
                return {"message": "Nothing was changed."}
            case "mode":
                self._enter(arguments[0])
                self._session.lineup.sort()
                return {"reveal": "first"}
            case "find":
                found = self._session.find(arguments[0])
                self._enter("found")
                self._found = found
                return {"reveal": "first"}
            case "check":  # ask an earlier answer's question again
                said = describe(self._session.answer(arguments[0]), self._session.items)
                self._enter(
                    "rows" if len(self._session.rows_to_ask_again(arguments[0])) == 1 else "pairs"
                )
                self._reasked_number = arguments[0]
                return {"message": f"Answer {arguments[0]} was: {said}. Can't tell takes it back."}
            case "page":
                self._view.turn_to(arguments[0])
                return {"keep": not self._found, "reveal": "first"}
            case "reveal":
                return {"keep": True, "reveal": arguments[0]}
            case "more":
                self._view.show_more(arguments[0])
                return {"keep": True}
        return self._answer(command, arguments)

    def _enter(self, mode: str) -> None:
        self._mode = mode
        self._reasked_number = None
        self._found = None
        self._view.turn_to(0)

    def _answer(self, command: str, arguments: list[Any]) -> Json:
        """Carry out a command that gives or takes back answers. Returns keywords for `_draw`."""
        session = self._session
        # A row whose cluster the person will want to see next. The arguments of split, merge and
        # name end with clusters, those of label with rows, and move has a row and then a cluster.
        followed = None
        if command in ("split", "merge", "name"):
            followed = session.lineup.cluster(arguments[-1]).central(1)[0]
        elif command == "move":
            followed = arguments[0]
        elif command == "label":
            followed = arguments[-1]
        elif command == "undo" and session.has_just_skipped:
            self._enter("rows")
        answer: dict[str, Callable[..., str]] = {
            "split": session.split,
            "merge": session.merge,
            "name": session.name,
            "move": session.move,
            "label": session.label,
            "reply": self._reply,
            "take back": session.take_back,  # one answer, by its number
            "confirm": session.confirm,  # that a suspected answer is right
            "accept": session.accept,  # the clustering, which ends the run
            "undo": session.undo,  # the last command
            "insist": session.insist,  # on an answer that contradicts earlier ones
        }
        message = answer[command](*arguments)
        self._reasked_number = None
        return {"message": message, "followed": followed}

    def _reply(self, reply: str | bool | None) -> str:
        return self._session.reply(self._asked, reply, again=self._replaced_number)

    def _was_told_elsewhere(self) -> bool:
        """Whether a cell of the notebook has changed the question since the screen was drawn."""
        return any(
            then is not now for then, now in zip_longest(self._told_when_drawn, self._told())
        )

    def _told(self) -> list[object]:
        """What the question depends on: the concept class, and the answers."""
        return [loop_of(self.run).concepts, *self.run.answers]

    def _amend(self, **changes: Any) -> None:
        """Send the same screen again with these changes, such as a message."""
        unmoved = {"turn": self._screen["turn"] + 1, "keep": True, "reveal": None}
        self._screen = self._screen | unmoved | changes

    def _draw(self, followed: int | None = None, **screen: Any) -> None:
        """Send the next screen, scrolled to the cluster of the row `followed` if there is one."""
        run = self.run
        lineup = self._session.lineup
        if run.done:
            self._mode, self._found = "clusters", None
        self.history = {n: labels for n, labels in self.history.items() if n < len(run.answers)}
        self.history[len(run.answers)] = labels = run.labels_
        asked = self._rows_to_ask()
        if self._mode in ("rows", "pairs") and not asked:
            left = f"No {self._mode.removesuffix('s')} is left to ask about."
            screen["message"] = f"{screen.get('message', '')} {left}".strip()
            self._mode = "clusters"
        try:
            # At tolerance 0, the cards show the question until the run is done.
            shows_guess = self._mode != "clusters" or (run.done and not run.tolerance)
            clusters = lineup.guess() if shows_guess else lineup.clusters()
        except (NoFitError, LimitError) as error:
            clusters = []
            screen = {"message": f"No next question: {error}", "tone": "error"}
        cards = clusters if self._mode == "clusters" else []
        if followed is not None:
            screen["reveal"] = next((card.id for card in cards if followed in card.rows), None)
        screen |= self._view.arrange() | self._view.legend(clusters) | self._advice()
        if self._found:
            screen |= self._view.found(self._found)
        else:
            screen |= self._view.page(cards, holding=screen.get("reveal"), relate=not run.done)
        screen["asked"] = [self._view.item(row, large=True) for row in asked]
        if self._mode == "rows":
            screen["guess"] = names_of(run).get(labels[asked[0]])
        if image_errors := self._view.take_image_errors():
            screen |= {"message": f"{screen.get('message', '')} {image_errors[0]}", "tone": "error"}
        screen |= {
            "turn": self._screen.get("turn", 0) + 1,
            "mode": self._mode,
            "answers": len(run.answers),
            "done": run.done,
            "undoable": self._session.can_undo,
            "question": bool(cards) and not run.tolerance and not run.done,
            "names": self._session.names(),
        }
        # These change last and together, so that after an interrupt no reply is taken for an answer
        # to a question that was never shown.
        shown = asked, self._reasked_number, self._told(), screen
        self._asked, self._replaced_number, self._told_when_drawn, self._screen = shown

    def _advice(self) -> Json:
        session = self._session
        advice = session.advice()
        if advice.next == self._mode:
            how = "as here"
        elif advice.next == "done":
            how = "Accept, key A" if self._mode == "clusters" else "Clusters, then Accept"
        else:
            how = f"{advice.next.title()}, key {advice.next[0].upper()}"
        screen: Json = {"advice": advice.sentence("" if self.run.done else how)}
        if number := advice.suspect:  # the earlier answer that is likeliest to be wrong
            text, rows = session.describe_suspect(number), session.rows_to_ask_again(number)
            screen["suspect"] = {"number": number, "text": text, "askable": bool(rows)}
        return screen

    def _rows_to_ask(self) -> tuple[int, ...]:
        if self._reasked_number:
            return self._session.rows_to_ask_again(self._reasked_number)
        if self._mode == "pairs":
            return self.run.ask_pair() or ()
        row = self._session.ask_row() if self._mode == "rows" else None
        return () if row is None else (row,)


def _shown_as(items: Items, texts: Sequence[str] | None, images: Sequence[Any] | None) -> Items:
    """The items with these texts or images to show in place of their cells."""
    for name, given in (("texts", texts), ("images", images)):
        if given is not None and len(given) != len(items):
            raise ModelError(
                f"there are {len(given):,} {name}, but the data has {len(items):,} rows"
            )
    if texts is not None or (images is not None and items.kind == "table"):
        # One text column replaces the table. It is blank beside images, so that no cells show.
        table = pd.DataFrame({"text": [""] * len(items) if texts is None else list(texts)})
        rows = np.arange(len(items))
        items = replace(items, kind="text", table=table, rows=rows, used=(0,), specs=())
    return items if images is None else replace(items, images=list(images))
