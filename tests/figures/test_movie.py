"""What a movie's frames show, and how they are shared out and resumed."""

import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import phantoms
from support.containers import write_zarr
from support.files import read_json, write_hyperstack, write_stack
from support.movies import frame_paths, read_frames, read_scenes

VOLUME = phantoms.noise((12, 20, 30))


@pytest.fixture
def movie(spimray):
    write_stack("a.tif", VOLUME)
    return lambda *words, **how: spimray("movie", "a.tif", *words, **how)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_frame_i_of_a_turntable_is_the_render_at_its_azimuth(movie, render):
    words = ("--turntable", "--frames", 8, "--elevation", 20, "--box", "--report", "r.json")
    assert movie(*words, "-v", "-o", "f/%04d.png").stderr.count("loaded channel") == 1
    assert [path.name for path in frame_paths("f")] == [f"000{i}.png" for i in range(8)]
    assert [scene["azimuth"] for scene in read_scenes("f")] == list(range(0, 360, 45))
    report = read_json("r.json")
    same = {"size": report["size"], "pixel_size": report["pixel_size"], "window": report["windows"]}
    for i, frame in enumerate(read_frames("f")):
        assert_array_equal(frame, render(VOLUME, azimuth=45 * i, elevation=20, box=1, **same).rgb)


def test_the_fit_is_the_tightest_that_holds_every_frame(movie):
    angles = np.radians(np.arange(12) * 30)
    widest = (30 * abs(np.cos(angles)) + 12 * abs(np.sin(angles))).max()
    movie("--frames", 12, "-o", "bare/")
    assert {(*s["size"], s["pixel-size"]) for s in read_scenes("bare")} == {
        (np.ceil(widest), 20, 1)
    }
    movie("--frames", 12, "--size", "40x40", "-o", "sized/")
    assert_allclose([scene["pixel-size"] for scene in read_scenes("sized")], widest / 40)


def test_rocking_swings_to_either_side(movie):
    movie("--rock", 20, "--azimuth", 5, "--frames", 8, "-o", "f/")
    expected = 5 + 20 * np.sin(np.arange(8) * np.pi / 4)
    assert_allclose([scene["azimuth"] for scene in read_scenes("f")], expected)


@pytest.mark.parametrize(("axis", "plane"), [("x", (0, 1)), ("y", (2, 0)), ("0,0,2", (1, 2))])
def test_the_camera_spins_right_handedly_about_the_axis(spimray, axis, plane):
    cube = VOLUME[:, :12, :12] // 257
    words = ("--spin-axis", axis, "--frames", 4, "--window", "0:255")
    spimray("movie", write_stack("a.tif", cube), *words, "-o", "f/")
    expected = [np.rot90(cube, i, plane).max(0) for i in range(4)]
    assert_array_equal(read_frames("f")[..., 0], expected)


def test_a_camera_of_matrices_turns_too(movie):
    matrices = ("--modelview", "1,0,0,0,0,-1,0,0,0,0,-1,0,0,0,0,1")
    matrices += ("--projection", "1,0,0,0,0,1,0,0,0,0,-0.5,0,0,0,0,1")
    movie("--frames", 5, "--size", "30x30", *matrices, "-o", "m/")
    movie("--frames", 5, "--size", "30x30", "--pixel-size", 1, "-o", "a/")
    assert_allclose(read_frames("m"), read_frames("a"), atol=1)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (("--time", "all"), range(150)),
        (("--time", "10:40:7"), range(10, 40, 7)),
        (("--time", "147:", "--frames", 6), np.repeat([147, 148, 149], 2)),
        (("--time", ":4", "--turntable"), range(4)),
    ],
)
def test_time_points_come_once_each_and_in_order(spimray, words, expected):
    series = np.arange(150, dtype=np.uint16)[:, None, None, None] * np.ones((2, 2, 2), np.uint16)
    write_hyperstack("t.tif", series, "TZYX", pixel=2)
    spimray("movie", "t.tif", *words, "--window", "0:255", "-o", "f/")
    assert_array_equal(read_frames("f")[:, 1, 1, 0], expected)
    assert any(scene["azimuth"] for scene in read_scenes("f")) == ("--turntable" in words)


@pytest.mark.parametrize("when", [0, 3, 4])
def test_a_speck_at_one_time_point_leaves_the_object_steady_and_bright(spimray, when):
    series = np.zeros((9, 4, 20, 20), np.uint16)
    series[:, 1:3, 5:12, 5:12] = 1000
    series[when, 2, 17:19, 17:19] = 60000
    spimray("movie", write_hyperstack("t.tif", series, "TZYX"), "--time", "all", "-o", "f/")
    assert (read_frames("f")[:, 8, 8] == 255).all()


def test_the_window_holds_a_signal_that_grows_and_no_time_point_loads_twice(spimray):
    series = np.arange(1, 11, dtype=np.uint16)[:, None, None, None] * (VOLUME // 16)
    words = ("movie", write_hyperstack("t.tif", series, "TZYX"), "--time", "all", "-v")
    assert spimray(*words, "-o", "f/").stderr.count("loaded channel") == 10
    assert len({str(scene["window"]) for scene in read_scenes("f")}) == 1
    assert_allclose(
        read_scenes("f")[0]["window"][0][1], np.percentile(series[-1].max(0), 99.9), 1e-5
    )


def test_shards_together_equal_the_whole(movie):
    words = ("--frames", 7, "--mode", "sum", "--panels", "ortho", "--scale-bar")
    movie(*words, "-o", "whole/")
    movie(*words, "--shard", "1/3", "-o", "parts/")
    assert sorted(contents("parts")) == ["0001.png", "0004.png"]
    for shard in ("0/3", "2/3", "8/9"):
        movie(*words, "--shard", shard, "-o", "parts/")
    assert contents("parts") == contents("whole")


def test_an_exact_movie_equals_the_resident_one(movie):
    movie("--frames", 6, "--supersample", 2, "-o", "resident/")
    movie("--frames", 6, "--supersample", 2, "--exact", "-o", "exact/")
    assert_allclose(read_frames("exact"), read_frames("resident"), atol=1)


def test_the_frames_of_an_exact_movie_share_one_pass(spimray):
    write_stack("big.tif", phantoms.noise((64, 128, 128)))
    words = ("movie", "big.tif", "--exact", "--device-memory", "1M", "--window", "0:65535", "-v")
    one, many = (
        spimray(*words, "--size", "40x40", "--frames", n, "-o", "f/").stderr.count("loaded channel")
        for n in (1, 9)
    )
    assert many == one > 1


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def test_a_killed_run_resumed_equals_an_unbroken_one(spimray, movie):
    words = ("--frames", 150, "--size", "128x96")
    with spimray.start("movie", "a.tif", *words, "-o", "broken/") as process:
        wait_for(Path("broken/0003.png").exists)
        process.kill()
    first = Path("broken/0000.png").stat().st_ino
    assert len(frame_paths("broken")) < 150
    Path("broken/0002.png").write_bytes(Path("broken/0003.png").read_bytes()[:-20])
    movie(*words, "--resume", "-o", "broken/")
    movie(*words, "-o", "whole/")
    assert contents("broken") == contents("whole")
    assert Path("broken/0000.png").stat().st_ino == first


@pytest.mark.parametrize("change", [("--gamma", 2), ("--reduce", "2,2,2"), ("--text", "a")])
def test_resuming_keeps_only_frames_of_the_same_scene(movie, change):
    words = ("--frames", 3, "--channels", "0,0", "--window", "0:50000", "--resume", "-o", "f/")
    movie(*words, *change)
    assert "kept 3 of 3" in movie(*words, *change).stderr
    assert "kept" not in movie(*words).stderr


def rewrite_file():
    write_stack("a.tif", VOLUME // 2)


def move_older_file_in():
    os.rename("older.tif", "a.tif")


def rewrite_slice():
    write_stack("slices/z3.tif", VOLUME[3] // 2)


def rewrite_chunk():
    Path("a.zarr/1/0/0").write_bytes(Path("a.zarr/0/0/0").read_bytes())


def rewrite_labels():
    write_stack("labels.tif", np.zeros(VOLUME.shape, np.uint8))


@pytest.mark.parametrize(
    ("inputs", "change", "changed"),
    [
        ("a.tif", rewrite_file, "a.tif"),
        ("a.tif -f gaussian", move_older_file_in, "a.tif"),
        ("slices", rewrite_slice, "slices/z3.tif"),
        ("a.zarr", rewrite_chunk, "a.zarr/1/0/0"),
        ("a.tif --labels labels.tif", rewrite_labels, "labels.tif"),
    ],
)
def test_resuming_renders_again_after_an_input_has_changed(spimray, movie, inputs, change, changed):
    write_stack("older.tif", VOLUME // 2)
    write_stack("labels.tif", (VOLUME > 30000).astype(np.uint8))
    write_zarr("a.zarr", VOLUME, (6, 20, 30), separator="/")
    os.mkdir("slices")
    for z, plane in enumerate(VOLUME):
        write_stack(f"slices/z{z}.tif", plane)
    words = ("movie", *inputs.split(), "--frames", 2, "--window", "0:60000", "--resume", "-o")
    spimray(*words, "f/")
    before = contents("f")
    Path("slices/notes.txt").touch()
    assert "kept 2 of 2" in spimray(*words, "f/").stderr
    change()
    assert f"'{changed}' has changed since 2 of 2 frames" in spimray(*words, "f/").stderr
    spimray(*words, "g/")
    assert contents("f") == contents("g") != before


def test_a_finished_movie_resumed_still_gives_its_report(movie):
    movie("--frames", 3, "-o", "f/", "--report", "first.json")
    before = contents("f")
    movie("--frames", 3, "-o", "f/", "--report", "again.json", "--resume")
    assert read_json("again.json")["windows"] == read_json("first.json")["windows"]
    assert contents("f") == before


def test_frames_left_from_a_longer_movie_are_pointed_out(movie):
    movie("--frames", 3, "-o", "f/")
    assert (
        "0002.png' and any after it are left from a longer"
        in movie("--frames", 2, "-o", "f/").stderr
    )


def test_an_interrupted_video_leaves_nothing(spimray, movie):
    words = ("--frames", 50000, "--report", "r.json", "-o", "a.mp4")
    with spimray.start("movie", "a.tif", *words) as process:
        wait_for(lambda: any(path.stat().st_size for path in Path().glob(".spimray-*")))
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert [path.name for path in Path().iterdir()] == ["a.tif"]


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ((), "add -o movie.mp4"),
        (("-o", "a.avi"), "or numbered PNGs"),
        (("-o", "a.png"), "or numbered PNGs"),
        (("-o", "f/%s%n.png"), "or numbered PNGs"),
        (("-o", "a.mp4", "--shard", "0/2"), "'spimray encode'"),
        (("-o", "f/", "--shard", "2/2"), "no shard 2 of 2"),
        (("-o", "f/", "--shard", "2"), "is not I/N"),
        (("-o", "f/", "--frames", "0"), "option 'frames'"),
        (("-o", "f/", "--frames", "1e9"), "option 'frames'"),
        (("-o", "a.gif", "--fps", "100"), "option 'fps'"),
        (("-o", "f/", "--spin-axis", "0,0,0"), "option 'spin-axis'"),
        (("-o", "f/", "--time", "0:5:0"), "is no range"),
        (("-o", "f/", "--time", "3:"), "holds none of the time points"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(spimray, movie, words, saying):
    spimray.fails("movie", "a.tif", *words, saying=saying, status=2)
