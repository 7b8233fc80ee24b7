"""The real program on a pseudo-terminal, answered from what it prints."""

import os
import re
import select
import signal
import subprocess
import sys
from contextlib import contextmanager

import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

termios = pytest.importorskip("termios")

STYLE = re.compile(r"\x1b\[[\d;]*m")
ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b2J"


class Terminal:
    def __init__(self, process, descriptor):
        self.process, self.descriptor = process, descriptor

    def read(self):
        """Up to the next prompt or the end, without the program's own colours."""
        seen = b""
        while not seen.endswith((b"clusters> ", b"pair> ")):
            assert select.select([self.descriptor], [], [], 120)[0], f"stuck after {seen}"
            try:
                chunk = os.read(self.descriptor, 65536)
            except OSError:  # how Linux reports the end
                break
            if not chunk:
                break
            seen += chunk
        screen = STYLE.sub("", seen.decode()).replace("\r\n", "\n")
        assert all(line.isprintable() and len(line) <= 80 for line in screen.split("\n")), screen
        return screen

    def type(self, line):
        os.write(self.descriptor, line.encode(errors="surrogateescape") + b"\n")
        return self.read()


@contextmanager
def started(folder, *arguments):
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (150, 80))
    mode = termios.tcgetattr(theirs)
    mode[3] &= ~termios.ECHO
    termios.tcsetattr(theirs, termios.TCSANOW, mode)
    process = subprocess.Popen(
        [sys.executable, "-m", "truedraw", "cluster", *arguments],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=folder,
        env=os.environ | {"TERM": "xterm", "NO_COLOR": "", "PYTHONIOENCODING": "utf-8:strict"},
    )
    os.close(theirs)
    try:
        yield Terminal(process, ours)
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def answer(screen):
    """What a person who wants the species would type."""
    pure = {}
    for id, kind, share in re.findall(r"Cluster (\d+):.*?kind: (\w+) .(\d+)%", screen, re.DOTALL):
        if share != "100":
            return f"s {id}"
        pure.setdefault(kind, []).append(id)
    return next((f"m {' '.join(ids)}" for ids in pure.values() if len(ids) > 1), "a")


def sizes(screen):
    return sorted(re.findall(r"Cluster \d+: (\d+) row", screen))


def test_killed_resumed_and_finished(tmp_path):
    iris = load_iris(as_frame=True)
    table = iris.data.assign(kind=iris.target_names[iris.target], note=ESCAPES)[::3]
    table.to_csv(tmp_path / "iris.csv", index=False)
    original = (tmp_path / "iris.csv").read_bytes()

    with started(tmp_path, "iris.csv", "--ignore", "kind") as terminal:
        screen = terminal.read()
        assert "Using 4 columns" in screen
        assert "Only shown: kind (as asked); note (constant)" in screen
        assert "m N N merge: most rows of each" in screen
        assert "most doubtful" in terminal.type("v 0 2")
        assert r"\x1b]0;title\x07" in terminal.type("r 1")
        assert "is not a command" in terminal.type("z\udcc3")  # ends in half of a character
        last = terminal.type(answer(screen))
        terminal.process.kill()
        assert terminal.process.wait() == -signal.SIGKILL
    count = re.search(r"after (\d+ answers?)", last)[1]

    with started(tmp_path, "iris.csv", "--ignore", "kind") as terminal:
        screen = terminal.read()
        assert f"Resuming after {count}" in screen
        assert sizes(screen) == sizes(last)
        for _ in range(60):
            if screen.endswith("clusters> "):
                screen = terminal.type(answer(screen))
        assert "Accepted 3 clusters" in screen
        assert terminal.process.wait(60) == 0

    out = pd.read_csv(tmp_path / "iris-clustered.csv")
    assert list(out.columns) == [*table.columns, "cluster"]
    assert adjusted_rand_score(table.kind, out.cluster) == 1
    assert (tmp_path / "iris.csv").read_bytes() == original


def test_thumbnails_and_an_interrupt(tmp_path, monkeypatch):
    Image = pytest.importorskip("PIL.Image")
    monkeypatch.setenv("TRUEDRAW_CACHE", str(tmp_path / "cache"))
    (tmp_path / "shades").mkdir()
    for shade in (0, 10, 20, 200, 210, 220):
        Image.new("L", (9, 9), shade).save(tmp_path / f"shades/{shade}\x1b[2J.png")
    with started(tmp_path, "shades", "--model", "pixels") as terminal:
        assert "▀" * 12 in terminal.read()
        assert "▀" * 24 in terminal.type("p")
        terminal.type("y")
        terminal.process.send_signal(signal.SIGINT)
        # Python may leave a signal that comes just after a prompt until the next key.
        assert "Traceback" not in terminal.type("")
        assert terminal.process.wait(60) == 130
    assert '"same"' in (tmp_path / "shades.answers.jsonl").read_text()
