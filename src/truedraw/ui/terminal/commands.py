"""The commands that a person may type, and how a line is read as one."""

import re
from collections.abc import Collection
from dataclasses import dataclass

# Each command by its full name: its short form, an example of its arguments, and what it does.
COMMANDS = {
    "split": ("s", "2", "cluster 2 mixes kinds; give several to split each"),
    "merge": ("m", "0 3", "clusters 0 and 3, or more, are of the same kind"),
    "name": ("nm", "2 refunds", "call cluster 2 this; clusters of one name merge"),
    "label": ("l", "17 refunds", "row 17 is of this kind; l alone asks about rows in turn"),
    "find": ("f", "refund", "list the rows with this word, to name some or all"),
    "move": ("mv", "17 3", "row 17 belongs in cluster 3; mv 17 only takes it out"),
    "same": ("y", "17 52", "these two rows belong together"),
    "different": ("n", "17 52", "these two rows belong apart"),
    "pairs": ("p", "", "be asked about two rows at a time: answer y, n or k"),
    "skip": ("k", "", "you can't tell about the pair or the row that is shown"),
    "undo": ("u", "", "take back the last answer; u 3 takes back answer 3"),
    "check": ("ck", "", "look again at the answer that seems wrong, to correct it"),
    "accept": ("a", "", "the clusters are right: write them, and finish"),
    "next": ("", "", "the next page of clusters; so does Enter"),
    "back": ("b", "", "the page before"),
    "clusters": ("c", "2 7", "these clusters together; c alone starts from the top"),
    "view": ("v", "2", "more of cluster 2, and its strays; v 2 100 shows 100"),
    "row": ("r", "17", "every column of row 17; r 17 52 shows two side by side"),
    "list": ("g", "", "a line for each cluster that quitting would write"),
    "quit": ("q", "", "write the best guess and stop; you can go on later"),
    "help": ("h", "", "this list"),
}
_FULL_NAMES = {short: name for name, (short, _, _) in COMMANDS.items()} | {
    "yes": "same",
    "no": "different",
    "?": "help",
    "exit": "quit",
    "pair": "pairs",
    "guess": "list",
}
# While a row waits for its name, only these words are commands, and only in lower case: "C" and
# "yes" are likely names.
_WHILE_NAMING = {
    *("y", "k", "u", "c", "q", "h", "?", ""),
    *("skip", "undo", "clusters", "quit", "exit", "help", "accept", "check"),
}
_FILLER = r"[,+&#]|\b(and|to|with|into|rows?|clusters?)\b"
_NUMBER = r"[0-9]{1,12}"
_BEFORE_NAME = r"[:=]|\s+[:=]\s|\s"  # in "2: a", "2 = a" and "2 a"; "2 =a" keeps its sign
_NUMBERS_AND_NAME = (
    rf"\s*(?:clusters?|rows?)?\s*#?({_NUMBER}(?:,\s*{_NUMBER})*)(?:{_BEFORE_NAME})(.*)"
)
_ALL_AND_NAME = rf"\s+all(?:(?:{_BEFORE_NAME})(.*))?"
_WITH_ARGUMENTS_WHILE_NAMING = rf"/.*|(u|undo|r|row|c|clusters)(,? +{_NUMBER})+"


@dataclass(frozen=True)
class Command:
    """`numbers` is None if the line holds something that the command cannot take.

    `name` is the text that it takes, which for `find` is the word.
    """

    word: str
    numbers: list[int] | None
    name: str = ""


def parse(line: str) -> Command:
    line = line.strip()
    if line.startswith("/"):
        return Command("find", [], _unquoted(line[1:]))
    typed = re.match(r"\?|[^\W\d]*", line)[0]  # type: ignore[index]
    word = typed.lower() or line
    rest = line[len(typed) :]
    word = _FULL_NAMES.get(word, word)
    if word == "find":
        return Command(word, [], _unquoted(rest))
    if word == "label" and (found := re.fullmatch(_ALL_AND_NAME, rest, re.IGNORECASE)):
        return Command("label all", [], _unquoted(found[1] or ""))
    if word in ("name", "label") and rest:
        if not (found := re.fullmatch(_NUMBERS_AND_NAME, rest, re.IGNORECASE)):
            return Command(word, None)
        return Command(word, [int(number) for number in found[1].split(",")], _unquoted(found[2]))
    parts = re.sub(_FILLER, " ", rest.lower()).split()
    if not all(re.fullmatch(_NUMBER, part) for part in parts):
        return Command(word, None)
    return Command(word, [int(part) for part in parts])


def parse_name(line: str, names: Collection[str] = ()) -> Command:
    """The reply to "what is this row?": its name, `#3` for that of cluster 3, or a command.

    One of the `names` in use needs no quotes.
    """
    line = line.strip()
    if found := re.fullmatch(rf"#\s*({_NUMBER})", line):
        return Command("like", [int(found[1])])
    if (
        line in _WHILE_NAMING or re.fullmatch(_WITH_ARGUMENTS_WHILE_NAMING, line)
    ) and line not in names:
        return parse(line)
    return Command("label", [], _unquoted(line))


def usage(word: str) -> str:
    short, example, meaning = COMMANDS[word]
    line = f"{short or word} {example}".strip()
    return f'write it as in "{line}": {meaning}'


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
