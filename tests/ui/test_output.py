import os
import signal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from truedraw import ModelError
from truedraw.ui.cli.integer_csv import csv_header, csv_rows
from truedraw.ui.cli.output import atomic_output


@settings(derandomize=True, deadline=None)
@given(
    arrays(np.int64, array_shapes(min_dims=2, max_dims=2), elements=st.integers(-(2**62), 2**62)),
    st.sampled_from([2**63 - 1, 70_000, 256, 11, 2]),
)
def test_rows_are_what_python_would_write(values, modulus):
    values = np.fmod(values, modulus)
    expected = "".join(",".join(map(str, row)) + "\n" for row in values.tolist())
    assert b"".join(csv_rows(values)).decode() == expected


def test_rows_across_blocks():
    values = np.arange(-50_000, 100_000).reshape(-1, 3)
    lines = b"".join(csv_rows(np.asfortranarray(values))).decode().splitlines()
    assert np.array_equal(np.loadtxt(lines, delimiter=","), values)


def test_names_stay_text():
    assert csv_header(["=1+1", "@a", "x(1,2)", "\x1b[2J", "é"]).decode() == (
        "'=1+1,'@a,\"x(1,2)\",\\x1b[2J,é\n"
    )
    assert csv_header(["a;=1", "b"]) == b'"a;=1","b"\n'


def test_a_file_appears_only_when_whole(tmp_path):
    path = tmp_path / "out.csv"
    path.write_bytes(b"old")
    path.chmod(0o640)

    def write(stop):
        with atomic_output(path) as stream:
            stream.write(b"new")
            assert path.read_bytes() == b"old"
            if stop:
                signal.raise_signal(stop)

    for stop in (signal.SIGINT, signal.SIGTERM):
        with pytest.raises(KeyboardInterrupt):
            write(stop)
        assert (os.listdir(tmp_path), path.read_bytes()) == (["out.csv"], b"old")
    write(None)
    assert (os.listdir(tmp_path), path.read_bytes()) == (["out.csv"], b"new")
    assert path.stat().st_mode & 0o777 == 0o640


def test_links_are_followed_and_inputs_are_safe(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    link.symlink_to(real)
    with atomic_output(link) as stream:
        stream.write(b"x")
    assert link.is_symlink()
    with pytest.raises(ModelError, match="also an input"), atomic_output(link, [real]):
        pass
    assert real.read_bytes() == b"x"
