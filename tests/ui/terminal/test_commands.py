import pytest

from truedraw.ui.terminal.commands import Command, parse, parse_name
from truedraw.ui.terminal.prompt import completions


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("", Command("next", [])),
        ("S16", Command("split", [16])),
        ("merge clusters 0 and 1, 2", Command("merge", [0, 1, 2])),
        ("move row 17 to 3", Command("move", [17, 3])),
        ("name 2 Top up and Pay\r\n", Command("name", [2], "Top up and Pay")),
        ("Name cluster 2: 'a, b'", Command("name", [2], "a, b")),
        ("nm 2, 5 7", Command("name", [2, 5], "7")),
        ("name 2 24 hours", Command("name", [2], "24 hours")),
        ("label row 17 = Zoë", Command("label", [17], "Zoë")),
        ("name 2 =1+1", Command("name", [2], "=1+1")),
        ("name 27", Command("name", None)),
        ("name refunds", Command("name", None)),
        ("find Top up, 2", Command("find", [], "Top up, 2")),
        ("/a.*", Command("find", [], "a.*")),
        ("label all: 2 for 1", Command("label all", [], "2 for 1")),
        ("label rows 3, 5 all", Command("label", [3, 5], "all")),
        ("s -1", Command("split", None)),
    ],
)
def test_a_line_is_read_as_people_type_it(line, command):
    assert parse(line) == command


@pytest.mark.parametrize(
    "name", ["a", "C", "yes", "Help", "7", "merge", "s 2", "clusters and rows", "label", "quit job"]
)
def test_a_row_may_have_a_name_that_looks_like_a_command(name):
    assert parse_name(f"{name}\n") == Command("label", [], name)


def test_the_commands_while_a_row_waits():
    assert parse_name("q\n") == Command("quit", [])
    assert parse_name("accept") == Command("accept", [])
    assert parse_name("help", names=["help"]) == Command("label", [], "help")
    assert parse_name('"q"') == Command("label", [], "q")
    assert parse_name("u 3") == Command("undo", [3])
    assert parse_name("r 17 52") == parse_name("row 17, 52") == Command("row", [17, 52])
    assert parse_name("c 2 7") == Command("clusters", [2, 7])
    assert parse_name("row 3", names=["row 3"]) == Command("label", [], "row 3")
    assert parse_name("/card") == Command("find", [], "card")
    assert parse_name("find my card") == Command("label", [], "find my card")
    assert parse_name("#12") == Command("like", [12])


@pytest.mark.parametrize(
    ("line", "finished"),
    [
        ("re", ["Refunds", "return it"]),
        ("return ", ["return it"]),
        ("name 2, 15 ref", ["name 2, 15 Refunds"]),
        ("l 7 2", ["l 7 2 for 1"]),
        ("l", ["lost"]),
        ("label all lo", ["label all lost"]),
        ("m 3 ", []),
    ],
)
def test_tab_finishes_a_name(line, finished):
    assert completions(line, ["2 for 1", "lost", "Refunds", "return it"]) == finished


@pytest.mark.parametrize(
    "line",
    [
        *("label cluster 2 bees", "Name Row 3 bees", "merge rows 1 and 3", "split row 3"),
        *("same clusters 1 2", "n cluster 1 and 2", "undo row 3", "v row 3", "split 2 into 3"),
        *("move cluster 2 to 3", "move 2 to row 3", "move rows 2, 3", "mv 2 and 3"),
    ],
)
def test_a_number_is_never_taken_for_another_thing_than_the_line_says(line):
    assert parse(line).numbers is None


def test_the_right_nouns_and_those_in_a_name_are_fine():
    assert parse("move row 2 into cluster 3") == Command("move", [2, 3])
    assert parse("name 2 row boats") == Command("name", [2], "row boats")
    assert parse("label 2 cluster 3") == Command("label", [2], "cluster 3")
