"""An OME-Zarr that ranks share, or that a later run finishes."""

import json
import os
import re
import resource
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
import zarr
from numpy.testing import assert_array_equal
from scipy import ndimage

from support import containers, files, phantoms
from support.paths import MPI

OUT = "-o", "out.ome.zarr"
SHARDS = "--ome-zarr-version", "0.5"


@pytest.fixture
def series(spimray):
    """The last two time points are noise, which takes more room than `cut_short` leaves."""
    data = np.arange(1, 6, dtype="uint16").reshape(5, 1, 1, 1, 1).repeat(2, 1) * 100
    data = data + np.indices((3, 20, 700), "uint16").sum(0, "uint16") % 7
    data[0, 0, 1, 2, 3], data[0, 1, 2, 19, 699] = 9000, 5
    data[3:] = phantoms.noise(data[3:].shape)
    np.save("in.npy", data)
    return data


def cut_short(spimray, *words):
    """Its last file is half written."""
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30000, 30000))}
    stderr = spimray(*words, "--resume", status=1, **limit).stderr
    (hidden,) = Path().glob(".spimray*.d")
    assert hidden.name in stderr and not Path("out.ome.zarr").exists()
    return hidden / "new"


def kept(done):
    return tuple(map(int, re.search(r"kept (\d+) of the (\d+) parts", done.stderr).groups()))


def assert_same_stores(spimray, found, expected):
    """Shards hold their chunks in any order, so they are compared by their voxels."""
    names = [
        {str(file.relative_to(store)): file for file in Path(store).rglob("*") if file.is_file()}
        for store in (found, expected)
    ]
    assert names[0].keys() == names[1].keys()
    for name, file in names[0].items():
        assert "/c/" in name or file.read_bytes() == names[1][name].read_bytes(), name
    for level in {name.split("/")[0] for name in names[0] if "/c/" in name}:
        for store in (found, expected):
            spimray("convert", store, "--level", level, "-o", f"{store}.npy", "--overwrite")
        assert_array_equal(np.load(f"{found}.npy"), np.load(f"{expected}.npy"))
    assert not list(Path().glob(".spimray*"))


@pytest.mark.parametrize("version", [(), SHARDS], ids=["0.4", "0.5"])
@pytest.mark.parametrize("ranks", [0, 3])
def test_resuming_writes_only_what_is_missing_or_damaged(spimray, mpirun, series, version, ranks):
    words = "convert", "in.npy", *version
    draft = cut_short(spimray, *words, *OUT)
    chunks = Path("0/c" if version else "0")
    whole, changed, lost = (chunks / f"{t}/1/0/0/0" for t in range(3))
    content = bytearray((draft / changed).read_bytes())
    content[len(content) // 2] ^= 1
    (draft / changed).write_bytes(content)
    (draft / lost).unlink()
    os.utime(draft / whole, (1, 1))

    spimray(*words, "-o", "one.ome.zarr")  # another job spares it
    done = mpirun(ranks, *words, *OUT, "--resume") if ranks else spimray(*words, *OUT, "--resume")
    assert kept(done)[0] == 3 * 2 - 2
    assert ("out.ome.zarr" / whole).stat().st_mtime == 1
    assert_same_stores(spimray, "out.ome.zarr", "one.ome.zarr")
    if not version:
        assert_array_equal(zarr.open("out.ome.zarr")["0"], series)
        channels = json.loads(Path("out.ome.zarr/.zattrs").read_text())["omero"]["channels"]
        windows = [(each["window"]["start"], each["window"]["end"]) for each in channels]
        assert windows == [(100, 9000), (5, 106)]


@pytest.mark.parametrize("change", ["voxels", "file", "version", "channel", "voxel size", "flag"])
def test_what_another_job_has_left_is_not_taken(spimray, series, change):
    if change == "channel":
        files.write_hyperstack("in.tif", series.swapaxes(1, 2), "TZCYX")
    first = ("filter", "in.tif", "--channels", 0) if change == "channel" else ("convert", "in.npy")
    np.save("other.npy", series + 1)
    cut_short(spimray, *first, *OUT)
    if change == "voxels":
        before = os.stat("in.npy")
        np.save("in.npy", series + 1)
        os.utime("in.npy", ns=(before.st_atime_ns, before.st_mtime_ns))
    words = {
        "file": ("convert", "other.npy"),
        "version": (*first, *SHARDS),
        "channel": (*first[:-1], 1),
        "voxel size": (*first, "--voxel-size", "1,1,3"),
    }.get(change, first)
    stderr = spimray(*words, *OUT, *["--resume"] * (change != "flag")).stderr
    assert ("begun anew" in stderr) == (change != "flag") and "kept" not in stderr
    spimray(*words, "-o", "one.ome.zarr")
    assert_same_stores(spimray, "out.ome.zarr", "one.ome.zarr")


def test_a_chunk_that_has_changed_deep_in_the_input_is_noticed(spimray, series):
    containers.write_zarr("in.zarr", series, (1, 1, 3, 20, 700), "/")
    cut_short(spimray, "convert", "in.zarr", *OUT)
    zarr.open("in.zarr")[1, 1] = series[1, 1] = 77
    assert "begun anew" in spimray("convert", "in.zarr", *OUT, "--resume").stderr
    assert_array_equal(zarr.open("out.ome.zarr")["0"], series)


def test_a_killed_run_is_resumed_though_it_did_not_ask_to_be_but_a_living_one_is_not(spimray):
    containers.zarr_header("in.zarr", (1 << 14, 1024, 1024), (64, 256, 256), "|u1")
    words = "convert", "in.zarr", "--quiet", *OUT

    def receipts():
        return {file.name: file.stat().st_ino for file in Path().glob(".spimray*/receipts/*")}

    with spimray.start(*words) as process:
        while len(receipts()) < 2:
            assert process.poll() is None
            time.sleep(0.005)
        process.send_signal(signal.SIGSTOP)
        try:
            assert "is still writing" in spimray(*words, "--resume", status=1).stderr
        finally:
            process.kill()
    before = receipts()
    with spimray.start(*words, "--resume") as process:
        while len(list(Path().glob(".spimray*/receipts/*"))) <= len(before):
            assert process.poll() is None
            time.sleep(0.005)
        process.terminate()
        assert "for --resume" in process.stderr.read()
    assert before.items() < receipts().items() and not Path("out.ome.zarr").exists()


def test_resuming_replaces_no_volume_unasked_and_is_only_for_zarr(spimray, series):
    words = "convert", "in.npy", "--quiet", "--resume"
    spimray(*words, *OUT)
    spimray.fails(*words, *OUT, saying="--overwrite", status=2)
    spimray.fails(*words, "-o", "out.tif", saying="only an .ome.zarr can be resumed", status=2)


def test_ranks_share_one_volume_whose_filters_study_all_of_it(spimray, mpirun):
    shape = (70, 140, 270)
    volume = np.zeros(shape, "uint16")
    volume[5:68, 100:135, 120:140] = volume[2:4, 3:9, 3:260] = volume[66:, 130:, 260:] = 900
    volume[:, :, :100] += 40
    files.write_stack("in.tif", volume)
    words = "filter", "in.tif", "-f", "otsu", "-f", "label"
    mpirun(3, *words, *OUT, "--measure", "all.csv")
    assert_array_equal(zarr.open("out.ome.zarr")["0"][0, 0], ndimage.label(volume > 500)[0])
    spimray(*words, "-o", "one.ome.zarr", "--measure", "one.csv")
    assert Path("all.csv").read_text() == Path("one.csv").read_text()
    assert_same_stores(spimray, "out.ome.zarr", "one.ome.zarr")


def test_ranks_deconvolve_as_one_process_does_but_for_rounding(spimray, mpirun):
    np.save("in.npy", phantoms.noise((8, 20, 300)))
    np.save("psf.npy", np.einsum("i,j,k", *[[1, 2, 1]] * 3).astype("float32"))
    words = "filter", "in.npy", "-f", "deconvolve:psf=@psf.npy:iterations=3"
    spimray(*words, "-o", "one.npy")
    mpirun(2, *words, *OUT)
    expected = np.load("one.npy").squeeze()
    assert abs(zarr.open("out.ome.zarr")["0"][0, 0] - expected).max() < 1e-5 * expected.max()


def test_rank_0_writes_other_formats_and_says_so(mpirun, series):
    assert (
        "rank 0 writes 'out.ome.tif' alone"
        in mpirun(2, "convert", "in.npy", "-o", "out.ome.tif").stderr
    )
    assert_array_equal(tifffile.imread("out.ome.tif"), series.swapaxes(1, 2))


def test_ranks_that_do_not_share_the_folder_write_no_store_with_holes(mpirun, series):
    os.mkdir("elsewhere")
    words = "convert", Path("in.npy").absolute(), *OUT
    done = mpirun(1, *words, ":", "-n", 1, "-wdir", "elsewhere", MPI, *words, status=1)
    assert "all machines share" in done.stderr and not list(Path().rglob("out.ome.zarr"))


@pytest.fixture
def tiles(spimray):
    """They are cut from one volume, and their list is off by a few voxels."""
    whole = ndimage.gaussian_filter(phantoms.noise((12, 130, 420)), 1.0)
    lines = ["dim = 3"]
    for index, (y, x) in enumerate((y, x) for y in (0, 50) for x in (0, 130, 260)):
        files.write_stack(f"{index}.tif", whole[:, y : y + 80, x : x + 160])
        lines.append(f"{index}.tif; ; ({x + index % 4}, {y - index % 3}, 0)")
    Path("TileConfiguration.txt").write_text("\n".join(lines))
    return whole


def test_ranks_share_the_links_and_the_fused_volume(spimray, mpirun, tiles):
    words = "stitch", "TileConfiguration.txt"
    mpirun(3, *words, *OUT, "--report", "all.json")
    spimray(*words, "-o", "one.ome.zarr", "--report", "one.json")
    assert Path("all.json").read_text() == Path("one.json").read_text()
    assert_same_stores(spimray, "out.ome.zarr", "one.ome.zarr")
    assert abs(zarr.open("out.ome.zarr")["0"][0, 0] - tiles.astype(int)).mean() < tiles.std() / 20


def test_rank_0_writes_the_positions_which_cannot_be_resumed(spimray, mpirun, tiles):
    words = "stitch", "TileConfiguration.txt", "--quiet", "-o"
    mpirun(2, *words, "all.txt")
    spimray(*words, "one.txt")
    assert Path("all.txt").read_text() == Path("one.txt").read_text()
    spimray.fails(*words, "new.txt", "--resume", saying="only an .ome.zarr can be", status=2)
