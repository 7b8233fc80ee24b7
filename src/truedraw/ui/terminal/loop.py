"""Reads a person's commands, one a line, and turns them into answers."""

import re
import sys

import click

from truedraw._errors import LimitError, ModelError, TruedrawError
from truedraw._text import counted, excerpt
from truedraw.cluster import InteractiveClustering, Neighbors, NoFitError
from truedraw.data.items import Items
from truedraw.ui.review.session import Contradiction, Session
from truedraw.ui.terminal.screen import Screen, say

# Each command by its full name: its short form, its arguments, and what it does.
_COMMANDS = {
    "split": ("s", "2", "cluster 2 mixes rows that belong apart; name several to split each"),
    "merge": ("m", "0 3", "clusters 0 and 3, or more, each lie wholly within one of yours"),
    "move": ("mv", "17 3", "row 17 belongs in cluster 3; with no cluster, not where it is"),
    "same": ("y", "17 52", "these two rows belong together; alone, the pair that is shown"),
    "different": ("n", "17 52", "these two rows belong apart; alone, the pair that is shown"),
    "skip": ("k", "", "you can't tell about the pair that is shown"),
    "undo": ("u", "", "take back the last answer"),
    "accept": ("a", "", "the clusters are right: write them, and finish"),
    "view": ("v", "2", "more rows of cluster 2; v 2 100 shows a hundred"),
    "row": ("r", "17", "every column of row 17; r 17 52 shows two side by side"),
    "pairs": ("p", "", "answer about two rows at a time"),
    "clusters": ("c", "", "show the clusters"),
    "guess": ("g", "", "show the best guess so far, which is what quitting writes"),
    "quit": ("q", "", "write the best guess and stop; the same command goes on later"),
    "help": ("h", "", "this list"),
}
_NAMES = {short: name for name, (short, _, _) in _COMMANDS.items()}
_NAMES |= {"yes": "same", "no": "different", "?": "help", "exit": "quit", "pair": "pairs"}
NO_FIT = "no clusters of the shape that --concepts allows fit the answers"
_HINTS = {
    "clusters": "s N split, m N N merge, mv ROW N move, undo, accept, pairs, quit, help",
    "pair": "Same cluster? y yes, n no, k can't tell. Or undo, clusters, quit, help",
}


def converse(run: InteractiveClustering, items: Items, pairs: bool = False) -> None:
    """Return when the person accepts or quits, or their input ends."""
    _Conversation(Session(run, items), pairs).hold()


class _Conversation:
    def __init__(self, session: Session, pairs: bool) -> None:
        self.session, self.screen, self.run = session, Screen(session), session.run
        self.pairs = pairs
        self.pair: tuple[int, int] | None = None

    def hold(self) -> None:
        changed, message = True, ""
        while not self.run.done:
            if changed:
                self.show(message)
            line = _read(f"{'pair' if self.pairs else 'clusters'}> ")
            word, numbers = _parse("quit" if line is None else line)
            if word == "quit":
                return
            try:
                result = self.obey(word, numbers)
            except Contradiction as error:
                say(str(error), fg="yellow")
                sure = (_read("Drop the earlier, and keep this one? [y/N] ") or "").strip()
                result = self.session.insist() if sure.lower() in ("y", "yes") else None
                if result is None:
                    say("Nothing was changed.")
            except TruedrawError as error:
                say(f"{str(error)[0].upper()}{str(error)[1:]}.", fg="yellow")
                result = None
            changed, message = result is not None, result or ""

    def show(self, message: str) -> None:
        """The message comes last, since the top of a long screen scrolls away."""
        self.pair = self.run.ask_pair() if self.pairs else None
        if self.pair:
            self.screen.side_by_side(self.pair)
        else:
            if self.pairs:
                self.pairs, message = False, f"{message} No pair is left to ask about.".strip()
            self.show_clusters()
        say()
        if message:
            say(message, fg="green")
        say(_HINTS["pair" if self.pairs else "clusters"], dim=True)

    def show_clusters(self) -> None:
        try:
            clusters = self.session.clusters()
        except (NoFitError, LimitError) as error:
            cause = NO_FIT if isinstance(error, NoFitError) else error
            say(f"There is no next question: {cause}", fg="yellow")
            if isinstance(error, NoFitError):
                reply = _read("Go on with clusters of any shape? [y/N] ") or ""
                if reply.strip().lower() in ("y", "yes"):
                    self.run.continue_with(Neighbors())
                    return self.show_clusters()
            return say("You can still undo, answer about pairs, or quit with the best guess.")
        title = (
            f"{counted(len(clusters), 'cluster')} after {counted(len(self.run.answers), 'answer')}"
        )
        return self.screen.clusters(clusters, title)

    def obey(self, word: str, numbers: list[int] | None) -> str | None:
        """A message if the next question must be shown, and None if the screen still stands."""
        session = self.session
        match word, numbers:
            case "split" | "merge" | "move" | "accept" | "view", _ if self.pairs:
                raise ModelError(f"to {word}, first look at the clusters with c")
            case "split", [_, *_] as ids:
                return session.split(*ids)
            case "merge", [_, _, *_] as ids:
                return session.merge(*ids)
            case "move", [row, *to] if len(to) < 2:
                return session.move(session.row(row), to[0] if to else None)
            case "same" | "different", [i, j]:
                return session.pair(session.row(i), session.row(j), word == "same")
            case "same" | "different" | "skip", [] if self.pair:
                return session.pair(*self.pair, {"same": True, "different": False}.get(word))
            case "undo", []:
                return session.undo()
            case "accept", []:
                return session.accept()
            case "pairs" | "clusters", []:
                self.pairs = word == "pairs"
                return ""
            case "view", [id, *count] if len(count) < 2:
                self.screen.members(session.cluster(id), count[0] if count else 20)
            case "row", [_] | [_, _] as rows:
                self.screen.side_by_side([session.row(row) for row in rows])
            case "guess", []:
                self.screen.clusters(session.guess(), "The best guess so far")
                say("Commands refer to the question, not to this guess: c shows it again.")
            case "help", _:
                for name, (short, example, meaning) in _COMMANDS.items():
                    click.echo(f"  {short + ' ' + example:9} {name:10} {meaning}", err=True)
                say("Clusters are cut finer than the best guess, so that each answer tells more.")
            case "", []:
                pass
            case _ if word in _COMMANDS:
                short, example, meaning = _COMMANDS[word]
                raise ModelError(f'write it as in "{f"{short} {example}".strip()}": {meaning}')
            case _:
                raise ModelError(f"{excerpt(word, 20)!r} is not a command: h lists them")
        return None


def _parse(line: str) -> tuple[str, list[int] | None]:
    """The command's full name and its numbers, or None for those if there is anything else."""
    line = line.strip().lower()
    word = re.match(r"\?|[^\W\d]*", line)[0]  # type: ignore[index]
    parts = re.sub(r"[,+&#]|\b(and|to|with|into|rows?|clusters?)\b", " ", line[len(word) :]).split()
    whole = all(re.fullmatch(r"\d{1,12}", part) for part in parts)
    return _NAMES.get(word, word or line), [int(part) for part in parts] if whole else None


def _read(prompt: str) -> str | None:
    """A line, or None at the end of the input. Standard output is kept for the result."""
    click.echo(prompt, nl=False, err=True)
    # A backspace over an accented letter can leave half of its bytes in the line.
    line = sys.stdin.buffer.readline().decode(errors="replace")
    if not line or not sys.stdin.isatty():
        click.echo(excerpt(line, 200), err=True)
    return line or None
