import io
import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from cluster.small import blobs

import truedraw as td
from truedraw.cluster import (
    Accept,
    Boxes,
    Different,
    InteractiveClustering,
    Merge,
    Same,
    SimulatedUser,
    Split,
    Subsets,
    Unsure,
)
from truedraw.cluster.errors import JournalChangedError

# Written by release 0.1.0. Every later release must open it: never regenerate it.
VERSION_1 = Path(__file__).with_name("journal-v1.jsonl")
TABLE = np.array([[0, 0], [1, 0], [0, 1], [5, 5], [6, 5], [9, 0.5]])
ANSWERS = [Merge(0, 1), Split(2), Unsure(2, 4), Different(4, 5), Same(3, 4), Accept()]

resume = InteractiveClustering.resume


@pytest.fixture
def path(tmp_path):
    return shutil.copy(VERSION_1, tmp_path / "journal.jsonl")


def shown(run):
    return sorted(rows.tolist() for rows in run.ask().clusters)


def test_a_version_1_journal_opens(path):
    run = resume(path, TABLE)
    assert run.answers == ANSWERS
    assert [rows.tolist() for rows in run.answers[0].rows] == [[0, 2], [1]]
    assert shown(run) == [[0, 1, 2], [3, 4], [5]]
    assert path.read_bytes() == VERSION_1.read_bytes()
    run.undo()
    assert run.fit(SimulatedUser([0, 0, 0, 1, 1, 2]), 20).done


@pytest.mark.parametrize("concepts", [Boxes(), Subsets(closure="box"), None], ids=repr)
def test_a_resumed_run_asks_what_the_first_would_have(tmp_path, concepts):
    X, y = blobs()
    run = InteractiveClustering(X, concepts, seed=None, journal=tmp_path / "j")
    run.fit(SimulatedUser(y), 2)
    again = resume(tmp_path / "j", X)
    assert again.answers == run.answers
    assert shown(again) == shown(run)


def test_each_answer_is_synced_before_tell_returns(path, monkeypatch):
    run, synced = resume(path, TABLE), []
    monkeypatch.setattr(os, "fsync", lambda _: synced.append(resume(path, TABLE).answers))
    run.tell(Same(0, 1))
    assert synced == [[*ANSWERS, Same(0, 1)]]


def test_a_kill_at_any_byte_loses_only_the_answer_in_flight(path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    whole = VERSION_1.read_bytes()
    start = whole.rindex(b"\n", 0, -1) + 1
    for size in range(start, len(whole)):
        path.write_bytes(whole[:size])
        kept = ANSWERS if size == len(whole) - 1 else ANSWERS[:-1]
        resume(path, TABLE).tell(Same(0, 1))
        assert resume(path, TABLE).answers == [*kept, Same(0, 1)]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: b"\n" + text.replace(b"\n", b" \n\n"),
        lambda text: text + b"\0" * 50,
    ],
    ids=["CRLF", "CR", "BOM", "blank lines", "zeros after a power cut"],
)
def test_a_journal_saved_another_way_opens_and_grows(path, saved):
    path.write_bytes(saved(path.read_bytes()))
    resume(path, TABLE).tell(Same(0, 1))
    assert resume(path, TABLE).answers == [*ANSWERS, Same(0, 1)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"tell": [', "line 2 .* is damaged"),
        ("5", "line 2 .* is damaged"),
        ('{"told": []}', "line 2 .* lacks 'tell'"),
        ('{"undo": 0}', "line 2 .* no answer 0"),
        ('{"tell": [{"answer": "same", "of": [0, 9], "rows": ["0", "9"]}]}', "line 2 .* 0 to 5"),
        ('{"tell": [{"answer": "same", "of": [0, 1], "rows": ["0", "2"]}]}', "line 2 .* not fit"),
        ('{"tell": [{"answer": "accept", "of": [], "rows": ["0-4"]}]}', "line 2 .* not fit"),
        ('{"tell": [{"answer": "join", "of": [], "rows": ["0-4"]}]}', "line 2 .* 'join' is not"),
    ],
)
def test_a_damaged_line_is_named(path, line, message):
    header, *rest = path.read_text().splitlines()
    path.write_text("\n".join([header, line, *rest]))
    with pytest.raises(td.ModelError, match=message):
        resume(path, TABLE)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty or not a truedraw journal"),
        (b"a,b\n1,2\n", "not a truedraw journal"),
        (VERSION_1.read_text().encode("utf-16"), "UTF-8"),
        (json.dumps({"format": "truedraw-journal", "version": 2}).encode(), "upgrade"),
    ],
    ids=["empty", "a table", "UTF-16", "a later version"],
)
def test_other_files_are_refused_and_left_alone(path, content, message):
    path.write_bytes(content)
    with pytest.raises(td.ModelError, match=message):
        resume(path, TABLE)
    with pytest.raises(td.ModelError, match="never overwritten"):
        InteractiveClustering(TABLE, journal=path)
    assert path.read_bytes() == content


@pytest.mark.parametrize("other", [TABLE[::-1], TABLE + 1e-9, TABLE[:5], TABLE.reshape(4, 3)])
def test_other_data_is_refused(path, other):
    with pytest.raises(td.ModelError, match="other data"):
        resume(path, other)


def test_two_runs_cannot_write_to_one_journal(path):
    first, second = resume(path, TABLE), resume(path, TABLE)
    first.tell(Same(0, 1))
    with pytest.raises(td.ModelError, match="second run"):
        second.tell(Same(1, 2))
    assert second.answers == ANSWERS


def test_an_answer_that_cannot_be_written_is_not_recorded(path):
    run = resume(path, TABLE)
    path.unlink()
    with pytest.raises(td.ModelError, match="nothing was recorded"):
        run.tell(Same(0, 1))
    assert run.answers == ANSWERS
    with pytest.raises(td.ModelError, match="cannot read"):
        resume(path, TABLE)
    with pytest.raises(td.ModelError, match="cannot create"):
        InteractiveClustering(TABLE, journal=path / "inside")


def test_writers_that_race_lose_no_answer_that_was_acknowledged(tmp_path, monkeypatch):
    """Each pauses between its look at the file's end and its write."""
    table, file = np.arange(20.0), tmp_path / "shared.jsonl"
    InteractiveClustering(table, journal=file)

    class Slow(io.FileIO):
        def truncate(self, size):
            time.sleep(0.005)
            return super().truncate(size)

    monkeypatch.setattr(Path, "open", lambda path, mode, *_, **__: Slow(path, mode))

    def write(row):
        told = []
        for other in range(2, 12):
            with suppress(JournalChangedError):
                InteractiveClustering.resume(file, table).tell(Unsure(row, other))
                told.append(Unsure(row, other))
        return told

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(write, range(2))
    assert len(first + second) >= 10
    assert set(InteractiveClustering.resume(file, table).answers) == {*first, *second}
