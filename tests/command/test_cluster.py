"""The terminal or the reader of a pipe goes away."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support import containers, files, phantoms

VOLUME = phantoms.noise((5, 12, 14))
CONVERT = "convert", "in.tif", "-f", "flip", "--verbose", "-o", "out.npy"


def start_long_run(spimray, hangup):
    containers.zarr_header("in.zarr", (2048, 4096, 4096), (64, 256, 256), "<u2")
    how = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, hangup)}
    process = spimray.start("convert", "in.zarr", "-o", "out.ome.zarr", **how)
    while not list(Path().glob(".spimray*")):
        assert process.poll() is None
        time.sleep(0.01)
    return process


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGXCPU])
def test_a_dropped_terminal_or_a_limit_of_time_ends_a_run_cleanly(spimray, number):
    with start_long_run(spimray, signal.SIG_DFL) as process:
        process.send_signal(number)
        process.send_signal(number)
    assert process.returncode == 130 and os.listdir() == ["in.zarr"]


def test_under_nohup_the_run_goes_on(spimray):
    with start_long_run(spimray, signal.SIG_IGN) as process:
        process.send_signal(signal.SIGHUP)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        process.terminate()


def test_a_run_finishes_without_a_reader_of_its_messages(spimray):
    files.write_stack("in.tif", VOLUME)
    reader, writer = os.pipe()
    os.close(reader)
    spimray(*CONVERT, stderr=writer)
    assert_array_equal(np.load("out.npy"), VOLUME[..., ::-1])
    assert spimray("filters", stdout=writer, status=1).stderr == ""
    os.close(writer)


def test_messages_do_not_land_in_a_file_that_takes_the_place_of_a_closed_stream(spimray):
    files.write_stack("in.tif", VOLUME)
    spimray(*CONVERT, preexec_fn=lambda: [os.close(stream) for stream in (0, 1, 2)])
    assert_array_equal(np.load("out.npy"), VOLUME[..., ::-1])
