"""spimray convert, read back by tifffile, NumPy, zarr and ome-zarr-py."""

import os
import resource
import shutil
import signal
import time
import warnings
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from support import files, growing, phantoms
from support.containers import put, write_ome_zarr, write_zarr, zarr_header
from support.library import DTYPES
from support.sources import Source, assert_reads

ENDINGS = ["tif", "ome.tif", "ome.zarr", "npy"]
DATA = phantoms.noise((3, 2, 5, 9, 11))


def write_annotated(path, data):
    axes = [("t", "time", "second"), ("c", "channel"), *[(a, "space", "micrometer") for a in "zyx"]]
    channels = [{"label": '<µ> & "b"', "color": "00FF80"}, {"label": "RFP", "color": "FF0000"}]
    write_ome_zarr(
        path, [data], axes, [([2.5, 1, 1.3, 0.325, 0.1625], None)], omero={"channels": channels}
    )


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type_comes_back_equal(spimray, dtype):
    data = phantoms.noise(DATA.shape, dtype)
    np.save("in.npy", data)
    for ending in ENDINGS:
        spimray("convert", "in.npy", "-o", f"out.{ending}")
        assert_reads(
            f"out.{ending}", data.astype("u1") if dtype == "bool" and "tif" in ending else data
        )
    assert_array_equal(np.load("out.npy"), data, strict=True)
    for path in ("out.tif", "out.ome.tif"):
        assert_array_equal(tifffile.imread(path), data.swapaxes(1, 2))
        assert tifffile.imread(path).dtype == ("u1" if dtype == "bool" else dtype)


@pytest.mark.parametrize(
    "shape", [(1, 1, 1, 1, 1), (1, 1, 2, 3, 3), (1, 3, 1, 3, 3), (4, 1, 3, 5, 3)]
)
def test_axes_of_length_one_and_odd_sizes(spimray, shape):
    data = phantoms.noise(shape, "uint8")
    np.save("in.npy", data)
    for ending in ENDINGS:
        spimray("convert", "in.npy", "-o", f"out.{ending}")
        source = assert_reads(f"out.{ending}", data)
        assert not any(source.colors)
        assert source.voxel_size == (0, 0, 0) and "truncated" not in source.said
        if "tif" in ending:
            assert_array_equal(
                tifffile.imread(f"out.{ending}").ravel(), data.swapaxes(1, 2).ravel()
            )


@pytest.mark.parametrize("ending", ENDINGS[:3])
def test_calibration_and_channels_are_kept(spimray, ending):
    write_annotated("in.zarr", DATA)
    Path("胚 é").mkdir()
    spimray("convert", "in.zarr", "-o", path := f"胚 é/stack 1.{ending}")
    source = assert_reads(path, DATA)
    assert (source.voxel_size, source.interval) == ((0.1625, 0.325, 1.3), 2.5)
    assert source.colors == ["#00ff80", "#ff0000"] and not source.said
    assert source.names == ['<µ> & "b"', "RFP"]


def test_tifffile_finds_the_calibration(spimray):
    write_annotated("in.zarr", DATA)
    spimray("convert", "in.zarr", "-o", "out.tif")
    spimray("convert", "in.zarr", "-o", "out.OME.TIF")
    with tifffile.TiffFile("out.tif") as file:
        about = file.imagej_metadata
        assert (file.series[0].axes, about["spacing"], about["finterval"]) == ("TZCYX", 1.3, 2.5)
        assert file.pages[0].tags["XResolution"].value == (80, 13) and about["unit"] == "micron"
        assert about["LUTs"][0][:, -1].tolist() == [0, 255, 128]
        assert about["Labels"] == ['<µ> & "b"', "RFP"] * 15
    with tifffile.TiffFile("out.OME.TIF") as file:
        pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
        assert [pixels[f"PhysicalSize{axis}"] for axis in "XYZ"] == [0.1625, 0.325, 1.3]


def blocks_of(level, factors):
    """Pads with NaN, and puts each block along a last axis."""
    ends = [(0, -n % f) for n, f in zip(level.shape, factors)]
    level = np.pad(level.astype(float), ends, constant_values=np.nan)
    split = level.reshape([side for n, f in zip(level.shape, factors) for side in (n // f, f)])
    return split.transpose(*range(0, 10, 2), *range(1, 10, 2)).reshape(*split.shape[::2], -1)


def test_zarr_and_ome_zarr_read_the_pyramid(spimray, zarr_peer):
    shape = (2, 1, 67, 133, 131)
    volumes = {
        dtype: phantoms.noise(shape if dtype == "uint16" else (1, 2, 3, 70, 131), dtype)
        for dtype in DTYPES
    }
    volumes["uint16"][0, 0, :64, :128] = 0
    volumes["float32"][0, 0, :, :5, :5] = np.nan
    for dtype, data in volumes.items():
        np.save("in.npy", data)
        for name, version in {"": "0.4", "new-": "0.5"}.items():
            how = ("--voxel-size", "0.5,0.5,1", "--ome-zarr-version", version)
            spimray("convert", "in.npy", *how, "-o", f"{name}{dtype}.ome.zarr")
    zarr_peer("read", Path.cwd())
    for dtype, data in volumes.items():
        old, new = (np.load(f"{name}{dtype}.ome.zarr.npz") for name in ("", "new-"))
        assert list(old) == list(new)
        for level in old:
            assert_array_equal(new[level], old[level], strict=True)
        assert files.read_json(f"new-{dtype}.ome.zarr.json") == files.read_json(
            f"{dtype}.ome.zarr.json"
        )
        found, about = np.load(f"{dtype}.ome.zarr.npz"), files.read_json(f"{dtype}.ome.zarr.json")
        assert_array_equal(found["by_zarr"], data, strict=True)
        assert_array_equal(found["arr_0"], data, strict=True)
        if dtype == "uint16":
            assert about["contrast_limits"] == [[0, data[0].max()]]
        scales = np.array([steps[0]["scale"] for steps in about["coordinateTransformations"]])
        assert scales[:3, 2:].tolist() == [[1, 0.5, 0.5], [1, 1, 1], [2, 2, 2]]
        for level in range(1, len(scales)):
            blocks = blocks_of(
                found[f"arr_{level - 1}"], (scales[level] / scales[level - 1]).astype(int)
            )
            with warnings.catch_warnings(action="ignore"):
                expected = np.nanmean(blocks, -1)
            assert_allclose(
                found[f"arr_{level}"],
                expected,
                atol=0.9 if "int" in dtype or dtype == "bool" else 0.5,
            )
        assert max(found[f"arr_{len(scales) - 1}"].shape) <= 64


def test_an_output_never_replaces_an_input(spimray):
    Path("in").mkdir()
    for z in range(2):
        files.write_stack(f"in/z{z}.tif", DATA[0, 0, z])
    write_zarr("a.zarr/raw", DATA[0, 0], (4, 4, 4))
    put("a.zarr/.zgroup", {"zarr_format": 2})
    os.symlink("in/z0.tif", "link.tif")
    for source, output in [
        ("in/z0.tif", "./in/z0.tif"),
        ("in/z0.tif", "link.tif"),
        ("in", "in/z1.tif"),
        ("in/*.tif", "in/z1.tif"),
        ("a.zarr", "a.zarr/"),
        ("a.zarr", "a.zarr/raw/copy.npy"),
        ("a.zarr/raw", "a.zarr"),
    ]:
        spimray.fails("convert", source, "-o", output, "-q", saying="it is an input", status=2)


def test_outputs_that_cannot_be_written(spimray):
    np.save("in.npy", DATA[0, 0])
    put("notes.zarr/thesis.txt", b"years of work")
    spimray.fails("convert", "in.npy", "-o", "notes.zarr", saying="thesis.txt", status=2)
    spimray.fails("convert", "in.npy", "-o", "out.png", saying=".nii.gz or .npy", status=2)
    spimray.fails("convert", "in.npy", saying="no output", status=2)
    for ending in ENDINGS:
        spimray.fails("convert", "in.npy", "-o", f"no/out.{ending}", saying="folder does not exist")


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_older_output_stays_until_the_new_one_is_whole(spimray, ending):
    write_zarr("in.zarr", DATA, (1, 1, 5, 9, 11))
    np.save("first.npy", DATA[0, 0])
    spimray("convert", "first.npy", "-o", output := f"out.{ending}")
    over = "-o", output, "--overwrite", "-q"
    small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (900, 900))}
    spimray.fails("convert", "in.zarr", *over, saying="File too large", **small)
    shutil.copytree("in.zarr", "damaged.zarr")
    put("damaged.zarr/2.1.0.0.0", b"garbage")
    spimray.fails("convert", "damaged.zarr", *over, saying="2.1.0.0.0")
    assert_reads(output, DATA[0, 0])
    spimray("convert", "in.zarr", *over)
    assert_reads(output, DATA)
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("ending", ["tif", "ome.zarr"])
def test_ctrl_c_leaves_nothing(spimray, ending):
    planes = 256 if ending == "tif" else 2048  # a TIFF that the disk cannot hold is refused
    zarr_header("in.zarr", (planes, 4096, 4096), (64, 256, 256), "<u2")
    with spimray.start("convert", "in.zarr", "-o", f"out.{ending}") as process:
        while not list(Path().glob(".spimray*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(5) == 130
    assert os.listdir() == ["in.zarr"]


@pytest.mark.parametrize("ending", ["tif", "ome.tif"])
@pytest.mark.unsanitized
def test_past_4_gib_in_bounded_memory(spimray, ending):
    shape = (1030, 2048, 2048)
    zarr_header("in.zarr", shape, (1, 512, 2048), "|u1", compressor=None, dimension_separator="/")
    put("in.zarr/1029/0/0", (bytes(7 * 2048 + 2000) + bytes([200])).ljust(2**20, b"\0"))
    assert growing.cost("convert", "in.zarr", "-o", f"out.{ending}")[2] < 200
    stack = tifffile.memmap(f"out.{ending}", mode="r")
    assert stack.shape == shape and stack[1029, 7, 2000] == 200 == stack[1028:].sum()
    assert Source(f"out.{ending}").box(0, 0, (1029, 7, 1999), (1030, 8, 2001)).tolist() == [
        [[0, 200]]
    ]
