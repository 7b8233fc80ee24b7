"""The lines under every screen: how the clustering stands, and what may be typed.

The *mode* is what the screen shows: clusters, a pair to compare, a row to name, or the rows that a
search found. If the run has no `tolerance` for wrong rows in an answer, the clusters on the screen
are a finer *question*, and not its best guess.
"""

from collections.abc import Collection
from typing import Literal

from truedraw.cluster.review import Step
from truedraw.ui.review.session import Session
from truedraw.ui.review.wording import meanings
from truedraw.ui.terminal.commands import spelling
from truedraw.ui.terminal.text import fit, terminal_width

Mode = Literal["clusters", "pair", "name", "found"]

_QUESTION = "These clusters are a question, not the result: list shows the best guess."


def status_lines(session: Session, mode: Mode) -> list[str]:
    """The columns that matter, the advice, and any answer that looks wrong."""
    advice = session.advice()
    lines = [_QUESTION] if mode == "clusters" and not session.run.tolerance else []
    lines += [*_columns(session), advice.sentence(_how(advice.next, mode, session.names()))]
    if number := advice.suspect:
        lines.append(
            f"{session.describe_suspect(number)} check corrects it, u {number} takes it back."
        )
    return lines


def closing(session: Session) -> list[str]:
    """The status lines for a person who has left the conversation."""
    advice = session.advice()
    how = {"clusters": "rerun: s, m", "rows": "rerun: label", "done": ""}
    lines = [*_columns(session), advice.sentence(how[advice.next])]
    if advice.suspect:
        lines.append(f"{session.describe_suspect(advice.suspect)} Run again, and type check.")
    return lines


def hints(mode: Mode, tolerance: float, guess: str | None, names: Collection[str]) -> list[str]:
    """The lines on what may be typed. `guess` is the name offered for the row on the screen.

    A letter that is one of the `names` in use is no command while a row is named.
    """
    if mode == "pair":
        return ["Same cluster? y yes, n no, k can't tell. Or undo, clusters, quit, help"]
    if mode == "name":
        offer = f", or y for {guess!r}" if guess and "y" not in names else ""
        return [
            f"What is this row? Type its name{offer}.",
            f"Or {spelling('skip', names)} can't tell, /WORD find, undo, clusters, quit, help",
        ]
    if mode == "found":
        return [
            "label ROW, ROW TEXT names these rows, and label all TEXT all on this page.",
            "Enter: next page. Or find WORD, r ROW, undo, clusters, quit, help",
        ]
    meaning = meanings(tolerance)
    return [
        f"s N split: {meaning['split']}. Enter: next page",
        f"m N N merge: {meaning['merge']}. name N TEXT: name it",
        "mv ROW N move, label, find WORD, view N, list, pairs, undo, accept, quit, help",
    ]


def _columns(session: Session) -> list[str]:
    sentence = session.lineup.columns.sentence()
    return [fit(sentence, terminal_width()).rstrip()] if sentence else []


def _how(step: Step, mode: Mode, names: Collection[str]) -> str:
    """What to type, in this mode, to take the advised step."""
    if step == "clusters":
        return "s, m" if mode == "clusters" else f"type {spelling('clusters', names)}"
    if step == "rows":
        return "as here" if mode == "name" else "type label"
    return "a accepts" if mode == "clusters" else f"type {spelling('quit', names)}"
