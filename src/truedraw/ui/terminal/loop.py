"""The terminal's loop: draw a screen, read a command, and turn it into an answer or a new screen.

`Session` records the answers, its `lineup` has the clusters in the order shown, and `Screen`
prints. The *mode* is "clusters", "pair" (compare two rows), "name" (name a row) or "found" (search
results). The *guess* is the run's `labels_`. With no `tolerance` for wrong rows in an answer, the
screen shows a clustering that is finer than the guess, and is drawn afresh after each answer.
"""

from collections.abc import Iterable

from truedraw._errors import LimitError, ModelError, TruedrawError
from truedraw._text import counted, excerpt
from truedraw.cluster import InteractiveClustering, Neighbors, NoFitError
from truedraw.data.items import Items
from truedraw.ui.review.session import Contradiction, Session
from truedraw.ui.review.wording import describe, names_of, sentence
from truedraw.ui.terminal.commands import COMMANDS, Command, parse, parse_name, spelling, usage
from truedraw.ui.terminal.footer import Mode, closing, hints, status_lines
from truedraw.ui.terminal.pager import FoundPager, Pager
from truedraw.ui.terminal.prompt import agrees, read
from truedraw.ui.terminal.screen import Screen
from truedraw.ui.terminal.text import say, wrapped

NO_FIT = "no clusters of the shape that --concepts allows fit the answers"

_DEFAULT_VIEW_ROWS = 20  # unless the person asks for another number
_OPENING_LINES = 2  # beside the notes: the table's size, and where the answers are saved


def converse(run: InteractiveClustering, items: Items, pairs: bool = False) -> None:
    """Ask a person about the run's clusters until they accept or quit, or their input ends."""
    _Conversation(Session(run, items), "pair" if pairs else "clusters").run_loop()


def report(run: InteractiveClustering, items: Items) -> None:
    """Print the clusters of the best guess, a line each, and the advice on what to do next."""
    session = Session(run, items)
    clusters = session.lineup.guess()
    verdict = "Accepted" if run.done else "Not accepted yet. The best guess is"
    answers = counted(len(run.answers), "answer")
    title = f"{verdict} {counted(len(clusters), 'cluster')}, after {answers}"
    Screen(session.lineup, items).overview(clusters, title)
    for line in closing(session):
        say(line)


class _Conversation:
    """The state of the screen, and the loop that reads commands and obeys them.

    A method that obeys a command returns a message, perhaps empty, if the screen must be drawn
    again. It returns None if the screen can stay as it is.
    """

    def __init__(self, session: Session, mode: Mode) -> None:
        self.session = session
        self.run = session.run
        self.lineup = session.lineup
        self.screen = Screen(session.lineup, session.items)
        self.pager = Pager()
        self.mode = mode
        self.asked: tuple[int, ...] = ()  # the pair or the row on the screen
        self.reasked_number: int | None = None  # of the answer that is being asked again
        self.matches: FoundPager | None = None  # in the mode "found"

    def run_loop(self) -> None:
        if not self.run.done:
            self.show("", lines_above=_line_count(self.session.items.notes) + _OPENING_LINES)
        while not self.run.done:
            names = self.session.names()
            line = read(f"{self.mode}> ", names)
            if line is None:
                return
            command = parse_name(line, names) if self.mode == "name" else parse(line)
            if command.verb == "quit":
                return
            try:
                message = self.obey(command)
            except TruedrawError as error:
                say(sentence(error), fg="yellow")
                continue
            if message is not None and not self.run.done:
                self.show(message)

    def show(self, message: str, lines_above: int = 0) -> None:
        """Draw the screen. The message comes last, since the top of a long screen scrolls away."""
        self.asked = self.ask()
        if self.mode in ("pair", "name") and not self.asked:
            noun = "pair" if self.mode == "pair" else "row"
            message = f"{message} No {noun} is left to ask about.".strip()
            self.mode = "clusters"
        state = status_lines(self.session, self.mode)
        keys = hints(self.mode, self.run.tolerance, self.guessed_name(), self.session.names())
        lines_taken = lines_above + _line_count([*state, message, *keys, "the prompt"])
        if self.asked:
            names = names_of(self.run) if self.mode == "name" else {}
            self.screen.asked(self.asked, names, lines_taken)
        elif self.matches:
            page = self.matches.page(self.screen.found_capacity(lines_taken))
            self.screen.found(self.matches.found, page, self.matches.start)
        else:
            self.show_clusters(lines_taken)
        for line in state:
            say(line)
        say(message, fg="green")
        for line in keys:
            say(line, dim=True)

    def ask(self) -> tuple[int, ...]:
        """The row or the pair to ask about, or () if this mode has none."""
        if self.reasked_number:
            return self.session.rows_to_ask_again(self.reasked_number)
        if self.mode == "pair":
            return self.run.ask_pair() or ()
        row = self.session.ask_row() if self.mode == "name" else None
        return () if row is None else (row,)

    def enter(self, mode: Mode) -> None:
        self.mode = mode
        self.reasked_number = None
        self.matches = None

    def guessed_name(self) -> str | None:
        return names_of(self.run).get(self.run.labels_[self.asked[0]]) if self.asked else None

    def show_clusters(self, lines_taken: int) -> None:
        try:
            clusters = self.lineup.clusters()
        except (NoFitError, LimitError) as error:
            cause = NO_FIT if isinstance(error, NoFitError) else error
            say(f"There is no next question: {cause}", fg="yellow")
            if isinstance(error, NoFitError) and agrees("Go on with clusters of any shape?"):
                self.run.continue_with(Neighbors())
                return self.show_clusters(lines_taken)
            return say("You can still undo, answer about pairs, or quit with the best guess.")
        page = self.pager.page(clusters, self.screen.capacity(lines_taken))
        answers = counted(len(self.run.answers), "answer")
        title = f"{counted(len(clusters), 'cluster')} after {answers}"
        if len(page) < len(clusters):
            later = len(clusters) - self.pager.start - len(page)
            place = f"{len(page)} here, {later} to come" if later else "the last page"
            title += f", the most doubtful first: {place}"
        return self.screen.clusters(page, title, lines_taken)

    def obey(self, command: Command) -> str | None:
        try:
            message = self.answer(command)
        except Contradiction as error:
            self.screen.contradiction(error)
            if not agrees("Drop the earlier, and keep this one?"):
                say("Nothing was changed.")
                return None
            message = self.session.insist()
        if message is None:
            return self.navigate(command)
        self.reasked_number = None
        if not self.run.tolerance:  # the next question is drawn afresh
            self.pager.rewind()
        return message

    def answer(self, command: Command) -> str | None:
        """Record the command as an answer, and say so. None if it is no answer."""
        session = self.session
        name = command.text
        match self.mode, command.verb, command.numbers:
            case (
                "pair" | "name" | "found",
                "split" | "merge" | "name" | "move" | "accept" | "view",
                _,
            ):
                key = spelling("clusters", session.names())
                raise ModelError(f"to {command.verb}, first look at the clusters with {key}")
            case "pair", "same" | "different" | "skip", []:
                return self.reply({"same": True, "different": False}.get(command.verb))
            case "name", "label", []:
                return self.reply(name)
            case "name", "like", [id]:  # "#3": the name of cluster 3
                if (existing := names_of(self.run).get(id)) is None:
                    raise ModelError(f"no name has the number {id}: type the name itself")
                return self.reply(existing)
            case "name", "same", []:  # "y": the name that was offered
                if (existing := self.guessed_name()) is None:
                    raise ModelError("there is no guess for this row: type its name")
                return self.reply(existing)
            case "name", "skip", []:
                return self.reply(None)
            case _, "split", [_, *_] as ids:
                return session.split(*ids)
            case _, "merge", [_, _, *_] as ids:
                return session.merge(*ids)
            case _, "name", [_, *_] as ids:
                return session.name(name, *ids)
            case _, "label", [_, *_] as rows:
                return session.label(name, *map(session.row, rows))
            case _, "label all", []:
                if not self.matches:
                    raise ModelError('no rows are listed: find some first, as in "find refund"')
                return session.label(name, *self.matches.listed.tolist())
            case _, "move", [row, *to] if len(to) < 2:
                return session.move(session.row(row), to[0] if to else None)
            case _, "same" | "different", [i, j]:
                return session.pair(session.row(i), session.row(j), command.verb == "same")
            case _, "undo", []:
                if session.has_just_skipped:
                    self.enter("name")
                return session.undo()
            case _, "undo", [number]:
                return session.take_back(number)
            case _, "accept", []:
                return session.accept()
        return None

    def reply(self, reply: str | bool | None) -> str:
        return self.session.reply(self.asked, reply, again=self.reasked_number)

    def navigate(self, command: Command) -> str | None:
        """Go to another page, or another kind of question."""
        match command.verb, command.numbers:
            case "next" | "back", [] if self.asked:
                return None
            case "next", [] if self.matches:
                if not self.matches.forward():
                    return "That was the last page. Here is the first again."
            case "next", []:
                if not self.pager.forward():
                    self.start_again()
                    return "That was the last page. Here is the most doubtful again."
            case "back", []:
                (self.matches or self.pager).back()
            case "clusters", []:
                self.start_again()
            case "pairs", []:
                self.enter("pair")
            case "label", []:
                self.enter("name")
            case "find", []:
                found = self.session.find(command.text)
                self.enter("found")
                self.matches = FoundPager(found)
            case "check", [] | [_] as numbers:
                return self.check(numbers[0] if numbers else self.session.advice().suspect)
            case _:
                self.display(command)
                if self.asked:  # other rows may now stand where the question stood
                    rows = (f"row {self.session.items.number(row)}" for row in self.asked)
                    say(f"The question is still about {' and '.join(rows)}.", fg="yellow")
                return None
        return ""

    def check(self, number: int | None) -> str:
        """Ask an answer's question again. One about clusters can only be kept or taken back."""
        session = self.session
        if number is None:
            raise ModelError("no answer looks wrong")
        said = f"Answer {number} was: {describe(session.answer(number), session.items)}."
        if rows := session.rows_to_ask_again(number):
            self.enter("name" if len(rows) == 1 else "pair")
            self.reasked_number = number
            return f"{said} Answer again, or {spelling('skip', session.names())} takes it back."
        say(said, fg="yellow")
        self.screen.examples([session.answer(number)])
        self.reasked_number = None
        return session.take_back(number) if agrees("Take it back?") else session.confirm(number)

    def start_again(self) -> None:
        self.enter("clusters")
        self.lineup.sort()
        self.pager.rewind()

    def display(self, command: Command) -> None:
        """Print what a command asks to see, below the screen, or raise an error on its usage."""
        match command.verb, command.numbers:
            case "clusters", [_, *_] as ids:
                chosen = [self.lineup.cluster(id) for id in dict.fromkeys(ids)]
                state = status_lines(self.session, "clusters")
                self.screen.clusters(chosen, "As you asked", _line_count([*state, "the prompt"]))
                for line in state:
                    say(line)
            case "view", [id, *count] if len(count) < 2:
                self.screen.members(
                    self.lineup.cluster(id), count[0] if count else _DEFAULT_VIEW_ROWS
                )
            case "row", [row]:
                self.screen.row(self.session.row(row))
            case "row", [_, _] as rows:
                self.screen.asked([self.session.row(row) for row in rows], names={}, lines_taken=2)
            case "list", []:
                self.screen.overview(self.lineup.guess(), "The best guess so far")
                say(self.session.advice().quality)
                if not self.run.tolerance:
                    say("Commands refer to the question, not to this guess: c shows it again.")
            case "help", _:
                self.help()
            case "different", None:
                raise ModelError(f'{usage("different")}. To name a cluster: "name 2 refunds"')
            case verb, _ if verb in COMMANDS:
                raise ModelError(usage(verb))
            case verb, _:
                raise ModelError(f"{excerpt(verb, 20)!r} is not a command: h lists them")

    def help(self) -> None:
        if self.mode == "name":
            say("Type what the row is, such as refunds. Rows of one name form one cluster, and")
            say("similar rows follow them. #3 stands for the name listed with that number.")
            say("/refund finds rows by a word, u 3 takes back answer 3, r 17 shows row 17.")
            say('y, k, u, c, q and h are commands: as a name, write one in quotes, as in "q".')
            return
        for name, (short, example, meaning) in COMMANDS.items():
            say(f"{name:9} {f'{short} {example}':12} {meaning}", indent=23)
        if not self.run.tolerance:
            say("Clusters are cut finer than the best guess, so that each answer tells more.")


def _line_count(texts: Iterable[str]) -> int:
    return sum(len(wrapped(text)) for text in texts)
