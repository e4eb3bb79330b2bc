"""The command line itself."""

import os
import pty

import numpy as np
import pytest

from support import files, phantoms


@pytest.fixture
def stack(spimray):
    return files.write_hyperstack("in.tif", phantoms.blobs((6, 10, 12)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--azimuth nan", "'azimuth': nan is not a finite number"),
        ("--zoom inf", "'zoom': inf is not a finite number"),
        ("--window 0:nan", "'window': nan is not a finite number"),
        ("--zoom 0", "not positive"),
        ("--azimuth 3o", "'3o' is not a number"),
        ("--azimuth 1,5", "expected DEGREES"),
        ("--azimuth", "needs a value"),
        ("--azimuth --roll 3", "needs a value"),
        ("--azimut 3", "did you mean '--azimuth'?"),
        ("--colour red", "did you mean '--color'?"),
        ("--mode maximum", "did you mean 'max'?"),
        ("--color megenta", "did you mean 'magenta'?"),
        ("--view top", "choose from xy, xz, zy"),
        ("--bits 12", "'bits'"),
        ("--size 0x10", "outside the range"),
        ("--size 640", "expected WxH"),
        ("--size 60000x60000", "at most"),
        ("--pixel-size 1e-7", "past the limit"),
        ("--pixel-size 1e17", "a pixel would span"),
        ("--window 9:3", "the range 9:3 is empty"),
        ("--window 0:101%", "not a percentile"),
        ("--crop 1:5", "expected x0:x1,y0:y1,z0:z1"),
        ("--crop 50:,:,:", "nothing is left"),
        ("--crop -3:,:,:", "outside the range"),
        ("--clip 0,0,0,1", "normal"),
        ("--perspective 180", "outside the range"),
        ("--reduce 1.5,1,1", "not a whole number"),
        ("--time 1", "no time point 1"),
        ("--channels 1", "no channel '1'"),
        ("--series 1", "no series 1"),
        ("--level 1", "no level 1"),
        ("--device-memory lots", "not a size"),
        ("--device-memory 512", "too little"),
        ("--quiet=3", "takes no value"),
        ("--modelview 1,0,0 --projection 1,0,0", "expected 16 numbers"),
        ("--modelview " + ",".join("1" * 16), "singular"),
    ],
)
def test_wrong_usage_is_one_line_and_status_2(spimray, stack, options, cause):
    words = ("render", stack, "-q", "-o", "out.png", *options.split())
    spimray.fails(*words, saying=cause, status=2)


def test_a_missing_command_input_or_output_is_wrong_usage(spimray, stack):
    assert "Usage" in spimray(status=2).stderr
    spimray.fails("rendr", saying="did you mean 'render'?", status=2)
    spimray.fails("render", stack, saying="-o", status=2)
    spimray.fails("render", "-o", "out.png", saying="no input", status=2)
    spimray.fails("info", stack, "--azimuth", 3, saying="unknown option", status=2)
    spimray.fails("bench", stack, "--frames", 0, saying="'frames'", status=2)


def test_help_lists_commands_and_options(spimray):
    assert all(name in spimray("--help").stdout for name in ("render", "info", "devices", "bench"))
    text = spimray("render", "--help").stdout
    assert all(
        word in text for word in ("--azimuth", "--save-scene", "attenuated", "--device-memory")
    )
    assert max(map(len, text.splitlines())) <= 100
    assert spimray("help", "render").stdout == text


def test_messages_go_to_stderr_and_obey_quiet_and_verbose(spimray):
    words = ("render", files.write_stack("in.tif", np.ones((2, 3, 4), np.uint16)), "-o", "out.png")
    plain = spimray(*words)
    assert not plain.stdout and "states no voxel size" in plain.stderr and "\r" not in plain.stderr
    assert not spimray(*words, "--quiet").stderr
    assert "loaded channel 0" in spimray(*words, "--verbose").stderr


def test_a_terminal_gets_a_progress_bar(spimray):
    files.write_sparse_stack("in.tif", (4000, 4000, 4000), (0, 0, 0))
    ours, theirs = pty.openpty()
    with spimray.start("info", "in.tif", "--stats", stderr=theirs) as process:
        os.close(theirs)
        drawn = os.read(ours, 100)
        process.terminate()
    os.close(ours)
    assert drawn.startswith(b"\rreading") and b"%" in drawn


def test_bench_times_real_frames(spimray, stack):
    for frames in (1, 5):
        result = spimray.json("bench", stack, "--frames", frames, "--elevation", 20)
        assert set(result) == {"device", "frames", "ms_per_frame", "kernel_ms"}
        assert result["frames"] == frames and 0 < result["kernel_ms"] < result["ms_per_frame"]


def test_the_demo_has_two_channels_and_changes_over_time(spimray):
    info = spimray.json("info", "demo:")
    assert [channel["name"] for channel in info["channels"]] == ["nuclei", "stripes"]
    spimray("render", "demo:", "-o", "first.png")
    spimray("render", "--scene", "first.png", "--time", info["shape"]["t"] - 1, "-o", "last.png")
    first, last = (files.read_png(name).astype(int) for name in ("first.png", "last.png"))
    red, _, blue = np.moveaxis(first, -1, 0)
    stripes = (red > blue + 50).mean(0) > 0.2
    assert (stripes[1:] & ~stripes[:-1]).sum() >= 7 and (blue > red + 50).mean() > 0.2
    assert np.abs(first - last).mean() > 5
