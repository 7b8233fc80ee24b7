"""The commands that a person may type, and how a line is read as one."""

import re
from dataclasses import dataclass

# Each command by its full name: its short form, an example of its arguments, and what it does.
COMMANDS = {
    "split": ("s", "2", "cluster 2 mixes kinds of rows; name several to split each"),
    "merge": ("m", "0 3", "clusters 0 and 3, or more, are of the same kind"),
    "name": ("nm", "2 refunds", "call cluster 2 this; clusters of one name merge"),
    "label": ("l", "17 refunds", "row 17 is of this kind; alone, be asked about rows in turn"),
    "move": ("mv", "17 3", "row 17 belongs in cluster 3; with no cluster, not where it is"),
    "same": ("y", "17 52", "these two rows belong together; alone, the pair that is shown"),
    "different": ("n", "17 52", "these two rows belong apart; alone, the pair that is shown"),
    "skip": ("k", "", "you can't tell about the pair or the row that is shown"),
    "undo": ("u", "", "take back the last answer"),
    "accept": ("a", "", "the clusters are right: write them, and finish"),
    "next": ("", "", "the next page of clusters; so does Enter"),
    "back": ("b", "", "the page before"),
    "clusters": ("c", "2 7", "these clusters together; alone, all, the most doubtful first"),
    "view": ("v", "2", "more rows of cluster 2, and its strays; v 2 100 shows a hundred"),
    "row": ("r", "17", "every column of row 17; r 17 52 shows two side by side"),
    "guess": ("g", "", "list the best guess so far, which is what quitting writes"),
    "pairs": ("p", "", "answer about two rows at a time"),
    "quit": ("q", "", "write the best guess and stop; the same command goes on later"),
    "help": ("h", "", "this list"),
}
_FULL_NAMES = {short: name for name, (short, _, _) in COMMANDS.items()} | {
    "yes": "same",
    "no": "different",
    "?": "help",
    "exit": "quit",
    "pair": "pairs",
    "list": "guess",
}
# While a row waits for its name, only these are commands: any other word may be that name.
_WHILE_NAMING = {"same", "skip", "undo", "clusters", "quit", "help", "next"}
_FILLER = r"[,+&#]|\b(and|to|with|into|rows?|clusters?)\b"
_NUMBER = r"[0-9]{1,12}"
_BEFORE_NAME = r"[:=]|\s+[:=]\s|\s"  # in "2: a", "2 = a" and "2 a"; "2 =a" keeps its sign
_NUMBERS_AND_NAME = rf"\s*(?:cluster|row)?\s*#?({_NUMBER}(?:,\s*{_NUMBER})*)(?:{_BEFORE_NAME})(.*)"


@dataclass(frozen=True)
class Command:
    """`numbers` is None if the line holds something that the command cannot take."""

    word: str
    numbers: list[int] | None
    name: str = ""


def parse(line: str) -> Command:
    line = line.strip()
    typed = re.match(r"\?|[^\W\d]*", line)[0]  # type: ignore[index]
    word, rest = typed.lower() or line, line[len(typed) :]
    word = _FULL_NAMES.get(word, word)
    if word in ("name", "label") and rest:
        if not (found := re.fullmatch(_NUMBERS_AND_NAME, rest, re.IGNORECASE)):
            return Command(word, None)
        return Command(word, [int(number) for number in found[1].split(",")], _unquoted(found[2]))
    parts = re.sub(_FILLER, " ", rest.lower()).split()
    if not all(re.fullmatch(_NUMBER, part) for part in parts):
        return Command(word, None)
    return Command(word, [int(part) for part in parts])


def parse_name(line: str) -> Command:
    """The reply to "what is this row?": its name, `#3` for that of cluster 3, or a command."""
    if found := re.fullmatch(rf"#\s*({_NUMBER})", line.strip()):
        return Command("like", [int(found[1])])
    command = parse(line)
    if command.word in _WHILE_NAMING and command.numbers == [] and len(line.split()) <= 1:
        return command
    return Command("label", [], _unquoted(line))


def usage(word: str) -> str:
    short, example, meaning = COMMANDS[word]
    line = f"{short or word} {example}".strip()
    return f'write it as in "{line}": {meaning}'


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
