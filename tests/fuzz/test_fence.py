"""Whatever an input names, a target stays in its scratch folder."""

from pathlib import Path

import numpy as np
import pytest

HEADER = "NRRD0004\ntype: uchar\nsizes: 2 2\ndata file: {}\n"


def test_the_files_of_an_input_are_read_and_then_removed(replay):
    lines = replay("source", files={"a/in.nhdr": HEADER.format("b/raw"), "a/b/raw": b"\1\2\3\4"})
    assert lines[-1] == "last corner of 'ch0': sum 10"
    assert not list(Path().iterdir())


@pytest.mark.parametrize("way", ["../outside.npy", "{}/outside.npy", ".?/out*.npy", "{}/out*.npy"])
def test_a_file_outside_is_not_found(replay, tmp_path, way):
    np.save("outside.npy", np.ones((2, 2), "u1"))
    [line] = replay("source", f"path={way.format(tmp_path)}")
    assert "No such file" in line or "no file matches" in line


def test_no_file_is_written_outside(replay, tmp_path):
    for name in ("../outside.nhdr", f"{tmp_path}/outside.nhdr"):
        assert "No such file" in replay("source", files={name: HEADER})[0]
    assert not list(Path().iterdir())
