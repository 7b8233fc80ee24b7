"""The commands that a person may type, and how a line is read as one.

A command is a verb, in full or in its short form, and then numbers, a text or both: "m 0 3", "name
2 refunds". "/refund" is short for "find refund". A text may stand in single or double quotes, which
are dropped.

While a row waits for its name, a line is that name unless it is one of a few commands
(`parse_name`). Quotes then make a name of what would be a command, as in "q".
"""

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
_NUMBER = r"[0-9]{1,12}"
# What may stand between numbers, as in "merge clusters 0 and 3".
_FILLER = r"[,+&#]|\b(and|to|with|into|rows?|clusters?)\b"
# For each verb, the fillers which show that a number means something else than the verb would take
# it for, as in "label cluster 2 refunds" or "split 2 into 3". Such a line is refused.
_MISFITS = {
    **dict.fromkeys(("merge", "clusters", "view"), r"\brow"),
    **dict.fromkeys(("same", "different", "row"), r"\bcluster"),
    **dict.fromkeys(("undo", "check"), r"\b(row|cluster)"),
    "split": r"\b(row|to|into)",
    "name": r"^\s*row",
    "label": r"^\s*cluster",
    "move": r"^\W*cluster|\d.*\brow|\b(rows|and)\b|[+&]",
}
_BEFORE_NAME = r"[:=]|\s+[:=]\s|\s"  # in "2: a", "2 = a" and "2 a"; "2 =a" keeps its sign
_NUMBERS_AND_NAME = (
    rf"\s*(?:clusters?|rows?)?\s*#?({_NUMBER}(?:,\s*{_NUMBER})*)(?:{_BEFORE_NAME})(.*)"
)
_ALL_AND_NAME = rf"\s+all(?:(?:{_BEFORE_NAME})(.*))?"

# While a row waits for its name, only two kinds of line are commands: one of these verbs alone, or
# a search or a verb with numbers that fits the pattern. Both must be in lower case, and many verbs
# are left out, since "C" and "yes" are likely names.
_VERBS_WHILE_NAMING = {
    *("y", "k", "u", "c", "q", "h", "?", ""),
    *("skip", "undo", "clusters", "quit", "exit", "help", "accept", "check"),
}
_PATTERN_WHILE_NAMING = rf"/.*|(u|undo|r|row|c|clusters)(,? +{_NUMBER})+"


@dataclass(frozen=True)
class Command:
    """A line as it was understood.

    `verb` is a key of `COMMANDS`, or what was typed if that is no command, or one of these:

    - "label all", from "label all refunds": name every row on the page of search results.
    - "like", from "#3" while a row is named: give it the name of cluster 3.

    `numbers` is None if the arguments do not fit the verb. `text` is a name, or the search term
    of "find".
    """

    verb: str
    numbers: list[int] | None
    text: str = ""


def parse(line: str) -> Command:
    line = line.strip()
    if line.startswith("/"):
        return Command("find", [], _unquoted(line[1:]))
    typed_verb = re.match(r"\?|[^\W\d]*", line)[0]  # type: ignore[index]
    verb = typed_verb.lower() or line  # a line that starts with no letter is an unknown verb
    arguments = line[len(typed_verb) :]
    verb = _FULL_NAMES.get(verb, verb)
    if verb in _MISFITS and re.search(_MISFITS[verb], arguments, re.IGNORECASE):
        return Command(verb, None)
    if verb == "find":
        return Command(verb, [], _unquoted(arguments))
    if verb == "label" and (match := re.fullmatch(_ALL_AND_NAME, arguments, re.IGNORECASE)):
        return Command("label all", [], _unquoted(match[1] or ""))
    if verb in ("name", "label") and arguments:
        if not (match := re.fullmatch(_NUMBERS_AND_NAME, arguments, re.IGNORECASE)):
            return Command(verb, None)
        return Command(verb, [int(number) for number in match[1].split(",")], _unquoted(match[2]))
    tokens = re.sub(_FILLER, " ", arguments.lower()).split()
    if not all(re.fullmatch(_NUMBER, token) for token in tokens):
        return Command(verb, None)
    return Command(verb, [int(token) for token in tokens])


def parse_name(line: str, names: Collection[str] = ()) -> Command:
    """The reply to "what is this row?": "label" with its name, "like" for `#3`, or a command.

    One of the `names` in use is a name even if it looks like a command, so it needs no quotes.
    """
    line = line.strip()
    if match := re.fullmatch(rf"#\s*({_NUMBER})", line):
        return Command("like", [int(match[1])])
    looks_like_command = line in _VERBS_WHILE_NAMING or re.fullmatch(_PATTERN_WHILE_NAMING, line)
    if looks_like_command and line not in names:
        return parse(line)
    return Command("label", [], _unquoted(line))


def spelling(verb: str, names: Collection[str]) -> str:
    """What to type for the verb: its short form, unless `parse_name` takes that for a name."""
    short = COMMANDS[verb][0]
    return verb if short in names else short


def usage(verb: str) -> str:
    short, example, meaning = COMMANDS[verb]
    line = f"{short or verb} {example}".strip()
    return f'write it as in "{line}": {meaning}'


def _unquoted(text: str) -> str:
    text = text.strip()
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
    return text[1:-1] if is_quoted else text
