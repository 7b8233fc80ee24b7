import io
import json
import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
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
from truedraw.cluster.run import save_changes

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
    run = InteractiveClustering(X, concepts, seed=None, journal=tmp_path / "j", tolerance=0)
    run.fit(SimulatedUser(y), 2)
    again = resume(tmp_path / "j", X)
    assert again.answers == run.answers
    assert shown(again) == shown(run)


@pytest.mark.parametrize("seed", range(3))
def test_exact_questions_keep_their_ids_through_resume_and_undo(tmp_path, seed):
    X, y = blobs()
    run, user = (
        InteractiveClustering(X, seed=seed, journal=tmp_path / "j", tolerance=0),
        SimulatedUser(y, seed),
    )
    asked = []
    while len(asked) < 5 and not run.done:
        asked.append(run.ask().ids)
        run.tell(user(run.ask()))
        again = resume(tmp_path / "j", X)
        assert again.ask().ids == run.ask().ids
        assert again.labels_.tolist() == run.labels_.tolist()
    for ids in reversed(asked):
        run.undo()
        assert run.ask().ids == resume(tmp_path / "j", X).ask().ids == ids


@contextmanager
def disk_with_room_for(size):
    resource = pytest.importorskip("resource")
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def files_in(folder):
    return {file.name for file in folder.iterdir() if file.suffix != ".lock"}


@pytest.mark.parametrize("room", [0, 50, 300])
def test_a_full_disk_leaves_no_half_of_a_journal(tmp_path, room):
    with pytest.raises(td.ModelError, match="cannot create"), disk_with_room_for(room):
        InteractiveClustering(TABLE, journal=tmp_path / "j")
    assert not files_in(tmp_path)
    InteractiveClustering(TABLE, journal=tmp_path / "j").tell(Same(0, 1))
    assert resume(tmp_path / "j", TABLE).answers == [Same(0, 1)]


@pytest.mark.parametrize("size", [0, 10, 50, 200])
def test_a_file_that_ends_within_its_header_is_begun_again(path, size):
    path.write_bytes(VERSION_1.read_bytes()[:size])
    with pytest.raises(td.ModelError, match="empty or not a truedraw journal"):
        resume(path, TABLE)
    InteractiveClustering(TABLE, journal=path).tell(Same(0, 1))
    assert resume(path, TABLE).answers == [Same(0, 1)]


@pytest.mark.parametrize("room", [0, 500, VERSION_1.stat().st_size + 10])
def test_a_full_disk_loses_nothing_of_a_journal_that_is_converted(path, room):
    run = resume(path, TABLE)
    with pytest.raises(td.ModelError, match="nothing was recorded"), disk_with_room_for(room):
        run.tell(Same(0, 1))
    assert path.read_bytes() == VERSION_1.read_bytes()
    run.tell(Same(0, 1))
    assert resume(path, TABLE).answers == [*ANSWERS, Same(0, 1)]
    assert files_in(path.parent) == {"journal.jsonl", "journal.jsonl.v1"}
    assert path.with_name("journal.jsonl.v1").read_bytes() == VERSION_1.read_bytes()


def test_converting_overwrites_no_earlier_copy_and_keeps_the_permissions(path):
    path.with_name("journal.jsonl.v1").write_text("mine")
    path.chmod(0o600)
    mode = path.stat().st_mode
    resume(path, TABLE).tell(Same(0, 1))
    copy = path.with_name("journal.jsonl.v1-2")
    assert path.with_name("journal.jsonl.v1").read_text() == "mine"
    assert copy.read_bytes() == VERSION_1.read_bytes()
    assert path.stat().st_mode == copy.stat().st_mode == mode


def test_each_answer_is_synced_before_tell_returns(path, monkeypatch):
    run, synced = resume(path, TABLE), []
    run.tell(Same(0, 2))  # which converts the file
    monkeypatch.setattr(os, "fsync", lambda _: synced.append(resume(path, TABLE).answers))
    run.tell(Same(0, 1))
    assert synced == [[*ANSWERS, Same(0, 2), Same(0, 1)]]


@pytest.mark.parametrize("version", [1, 2])
def test_a_kill_at_any_byte_loses_only_the_answer_in_flight(path, monkeypatch, version):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    if version == 2:
        save_changes(resume(path, TABLE))
    whole = path.read_bytes()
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
        (b"a,b\n1,2\n", "not a truedraw journal"),
        (VERSION_1.read_text().encode("utf-16"), "UTF-8"),
        (json.dumps({"format": "truedraw-journal", "version": 3}).encode(), "upgrade"),
    ],
    ids=["a table", "UTF-16", "a later version"],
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

    usual = Path.open

    def slow_open(path, mode="r", *arguments, **keywords):
        if path.name == file.name:
            return Slow(path, mode)
        return usual(path, mode, *arguments, **keywords)

    monkeypatch.setattr(Path, "open", slow_open)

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
