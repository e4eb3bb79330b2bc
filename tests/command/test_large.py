"""Volumes over budget from the command line: on one process and on several."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from support import containers, files, phantoms
from support.files import read_json, read_png
from support.paths import COMMAND, MPI

SIDE = 1024


def sparse_file(planes):
    """Zeros that take no room on the disk, and a mark in the last plane."""
    voxels = tifffile.memmap("big.tif", shape=(planes, SIDE, SIDE), dtype="uint16", bigtiff=True)
    voxels[-1, 700, 300] = 1234
    voxels.flush()
    return "big.tif"


@pytest.mark.unsanitized
def test_two_gibibytes_pass_through_a_small_cap(spimray):
    words = [sparse_file(1024), "--exact", "--device-memory", "32M", "--view", "zy"]
    words += ["--values", "v.tif", "--report", "r.json"]
    spimray("render", "demo:", "--view", "zy", "--values", "v.tif")  # the compiler's memory aside
    if not shutil.which("time"):  # a child's peak memory would count this process's at the fork
        pytest.skip("GNU time is not installed")
    subprocess.run(["time", "-f", "%M", "-o", "kib.txt", COMMAND, "render", *words], check=True)
    report, values = read_json("r.json"), tifffile.imread("v.tif")
    assert report["reduction"] == [1, 1, 1] and report["peak_device_bytes"] <= 32 << 20
    assert values[700, 1023] == 1234 == values.sum()
    assert int(Path("kib.txt").read_text()) < (32 + 400) << 10


def test_ctrl_c_ends_a_long_stream_within_a_second(spimray):
    words = [
        "render",
        sparse_file(1 << 14),
        "--exact",
        "--device-memory",
        "512M",
        "--verbose",
        "-o",
        "out.png",
    ]
    with spimray.start(*words) as process:
        loads = (line for line in process.stderr if "loaded" in line)
        next(loads), next(loads)
        start = time.monotonic()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130 and time.monotonic() - start < 1
    assert os.listdir() == ["big.tif"]


@pytest.fixture
def stack(spimray):
    shape = (41, 46, 50)
    volume = phantoms.blobs(shape, width=7) + phantoms.noise(shape) // 300
    files.write_stack("in.tif", volume)
    return volume


def test_a_stored_reduction_is_named_even_when_quiet(spimray, stack):
    spimray("render", "in.tif", "--device-memory", "100K", "-o", "preview.png")
    again = ("render", "--scene", "preview.png", "--values", "v.tif", "-q")
    assert "--reduce auto" in spimray(*again).stderr
    assert "downsampled" not in spimray(*again, "--reduce", "2,2,2").stderr
    assert "downsampled" not in spimray(*again, "--reduce", "auto").stderr
    assert_array_equal(tifffile.imread("v.tif"), stack.max(0))


def test_exact_sets_aside_the_resolution_that_a_preview_stored(spimray, stack):
    spimray("render", "in.tif", "--device-memory", "100K", "-o", "preview.png")
    again = ("render", "--scene", "preview.png", "--exact", "--report", "r.json")
    spimray(*again, "--values", "v.tif")
    assert_array_equal(tifffile.imread("v.tif"), stack.max(0))
    spimray(*again, "--reduce", "1,1,3")
    assert read_json("r.json")["reduction"] == [1, 1, 3]


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_ranks_give_the_resident_picture_in_every_mode(spimray, mpirun, stack, ranks):
    words = ["in.tif", "--channels", ",".join("0" * 9), "--mode", ",".join(phantoms.MODES)]
    words += ["--azimuth", 70 * ranks, "--elevation", 15, "--perspective", 40, "--size", "48x40"]
    spimray("render", *words, "--values", "one.tif", "-o", "one.png")
    cap = ("--device-memory", "128K")
    done = mpirun(ranks, "render", *words, *cap, "--values", "all.tif", "-o", "all.png")
    for shared, alone in zip(tifffile.imread("all.tif"), tifffile.imread("one.tif")):
        assert_allclose(shared, alone, rtol=0, atol=1e-5 * max(np.ptp(stack), np.nanmax(alone)))
    assert np.abs(read_png("all.png").astype(int) - read_png("one.png")).max() <= 1
    assert done.stderr.count("states no voxel size") == 1


def test_ranks_share_a_lit_volume_and_its_shadows(spimray, mpirun, stack):
    words = ["render", "in.tif", "--mode", "lit", "--azimuth", 120, "--elevation", 20]
    spimray(*words, "-o", "one.png")
    mpirun(3, *words, "-o", "all.png")
    assert read_png("one.png").max() > 150
    assert np.abs(read_png("all.png").astype(int) - read_png("one.png")).max() <= 5


def test_a_surface_that_ranks_share_hides_the_same_points(spimray, mpirun, stack):
    places = np.random.default_rng(0).uniform(0, stack.shape[::-1], (200, 3))
    np.savetxt("p.csv", places, header="x y z")
    words = ["render", "in.tif", "--mode", "iso", "--iso", stack.mean(), "--points", "p.csv"]
    spimray(*words, "-o", "one.png")
    mpirun(2, *words, "-o", "all.png")
    spimray(*words, "--iso", 1e9, "-o", "bare.png")
    one, shared, bare = (np.ptp(files.read_png(f"{x}.png"), -1) > 0 for x in ("one", "all", "bare"))
    assert_array_equal(shared, one)
    assert 0 < one.sum() < bare.sum() / 2


def test_ranks_agree_on_the_offset_of_a_narrow_automatic_window(spimray, mpirun, stack):
    np.save("in.npy", 1e9 + stack * 1e-4)
    mpirun(2, "render", "in.npy", "--window", "0%:100%", "-o", "all.png")
    peaks = stack.max(0).astype(float)
    expected = 255 * (peaks - peaks.min()) / np.ptp(peaks)
    assert np.abs(read_png("all.png")[..., 0] - expected).max() < 0.6


def test_more_ranks_than_voxels_and_the_scene_replays_alone(spimray, mpirun):
    files.write_stack("in.tif", phantoms.noise((2, 2, 2)))
    mpirun(3, "render", "in.tif", "-o", "all.png", "--values", "v.tif")
    assert_array_equal(tifffile.imread("v.tif"), phantoms.noise((2, 2, 2)).max(0))
    spimray("render", "--scene", "all.png", "-o", "again.png")
    assert_array_equal(read_png("again.png"), read_png("all.png"))


@pytest.mark.parametrize(
    "how", [[], ["--exact", "--device-memory", "64K"]], ids=["frames", "bricks"]
)
def test_ranks_share_a_movie(spimray, mpirun, stack, how):
    words = ["movie", "in.tif", "--frames", 5, "--size", "40x40"]
    spimray(*words, "-o", "one/")
    mpirun(2, *words, *how, "-o", "all/")
    assert sorted(os.listdir("all")) == sorted(os.listdir("one"))
    for name in os.listdir("one"):
        assert_array_equal(read_png(f"all/{name}"), read_png(f"one/{name}"))


def test_ranks_make_the_same_video_and_leave_no_frames(spimray, mpirun, stack):
    words = ["movie", "in.tif", "--frames", 5, "--size", "40x40", "--fps", 5]
    spimray(*words, "-o", "one.mp4")
    mpirun(2, *words, "-o", "all.mp4")
    assert Path("all.mp4").read_bytes() == Path("one.mp4").read_bytes()
    assert (
        "cannot be sharded or resumed"
        in mpirun(2, *words, "--resume", "-o", "b.mp4", status=2).stderr
    )
    assert sorted(os.listdir()) == ["all.mp4", "in.tif", "one.mp4"]


def test_ranks_look_for_ffmpeg_before_they_render(mpirun, stack, monkeypatch):
    monkeypatch.setenv("SPIMRAY_FFMPEG", "no-such-encoder")
    stderr = mpirun(2, "movie", "in.tif", "-v", "-o", "a.mp4", status=1).stderr
    assert "'no-such-encoder' was not found" in stderr and "loaded channel" not in stderr
    assert os.listdir() == ["in.tif"]


def test_a_failing_rank_ends_the_job_with_its_message(mpirun, stack):
    os.mkdir("elsewhere")
    words = ["render", "in.tif", "-o", "out.png"]
    done = mpirun(1, *words, ":", "-n", 1, "-wdir", "elsewhere", MPI, *words, status=1)
    assert "error: rank 1: cannot open 'in.tif'" in done.stderr
    assert sorted(os.listdir()) == ["elsewhere", "in.tif"]
    assert mpirun(2, *words, "--azimut", 3, status=2).stderr.count("did you mean") == 1


def test_a_batch_ends_when_rank_0_fails_while_the_others_cast(mpirun, stack):
    """Their answers would pass for those about the next input."""
    containers.write_zarr("a.zarr", stack, (1, 46, 50))
    containers.write_zarr("b.zarr", stack // 2, (1, 46, 50))
    Path("a.zarr/0.0.0").write_bytes(b"damaged")
    words = ["a.zarr", "b.zarr", "--each", "--window", "0:9", "--values", "{name}.tif"]
    done = mpirun(2, "render", *words, status=1)
    assert not Path("b.tif").exists()
    assert "error: rank 0:" in done.stderr and "a.zarr" in done.stderr


def test_a_bare_render_keeps_no_volume_on_a_cpu(spimray):
    words = ["--device", "cpu", "--values", "v.tif", "--report", "r.json"]
    spimray("render", sparse_file(128), *words, env={"SPIMRAY_SAMPLING": "buffer"})
    values = tifffile.imread("v.tif")
    assert values[700, 300] == 1234 == values.sum()
    assert read_json("r.json")["peak_device_bytes"] < 80 << 20
