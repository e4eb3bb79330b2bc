"""Reading TIFF files, against tifffile and libtiff's own tools."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from support import files, phantoms
from support.library import DTYPES, LibraryError
from support.sources import Source, assert_reads

SHAPE = (5, 37, 43)


def projection(spimray, path, *options):
    spimray("render", path, "--values", "values.tif", *options)
    return tifffile.imread("values.tif")


def assert_holds(spimray, path, channels):
    """`channels` is C x Z x Y x X. The sums see every voxel, and the projections their places."""
    info = spimray.json("info", path, "--stats")
    assert info["dtype"] == channels.dtype.name
    assert info["shape"] == dict(zip("tczyx", (1, *channels.shape)))
    sums = channels.sum((1, 2, 3), dtype=float)
    assert_allclose([stats["sum"] for stats in info["stats"]], sums, rtol=1e-12, atol=1e-3)
    expected = channels.astype(np.float32)
    assert_array_equal(projection(spimray, path), expected.max(1).squeeze())
    part = expected[:, 1:, 17:35, 5:39]
    assert_array_equal(projection(spimray, path, "--crop", "5:39,17:35,1:"), part.max(1).squeeze())


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("layout", [{}, {"byteorder": ">"}, {"byteorder": ">", "tile": (16, 32)}])
def test_every_voxel_type_in_either_byte_order(spimray, dtype, layout):
    volume = phantoms.noise(SHAPE, dtype)
    if dtype == "bool":
        layout = {"byteorder": layout.get("byteorder", "<"), "rowsperstrip": 7}
    assert_holds(spimray, files.write_stack("in.tif", volume, **layout), volume[None])


@pytest.mark.parametrize(
    "layout",
    [{"bigtiff": True}, {"rowsperstrip": 4}, {"compression": "zlib", "predictor": True}],
)
def test_other_layouts(spimray, layout):
    volume = phantoms.noise(SHAPE)
    assert_holds(spimray, files.write_stack("in.tif", volume, **layout), volume[None])


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("layout", [{}, {"tile": (16, 16), "compression": "zlib"}])
def test_rgb_is_three_channels(spimray, planar, layout):
    channels = phantoms.noise((3, *SHAPE))
    stored = np.moveaxis(channels, 0, 1 if planar else -1)
    config = "separate" if planar else "contig"
    files.write_stack("in.tif", stored, photometric="rgb", planarconfig=config, **layout)
    assert_holds(spimray, "in.tif", channels)
    colors = [channel["color"] for channel in spimray.json("info", "in.tif")["channels"]]
    assert colors == ["#ff0000", "#00ff00", "#0000ff"]


def test_an_alpha_sample_adds_nothing_to_the_picture(spimray):
    gray = phantoms.noise((9, 8), "uint8")
    files.write_stack("in.tif", np.dstack([gray, gray * 0 + 255]), extrasamples=[2])
    spimray("render", "in.tif", "--window", "0:255", "-o", "out.png")
    assert_array_equal(files.read_png("out.png"), np.dstack([gray] * 3))


def recompress(*options):
    if not shutil.which("tiffcp"):
        pytest.skip("libtiff's tools are not installed")
    subprocess.run(["tiffcp", *options, "plain.tif", "in.tif"], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("codec", "dtype"),
    [
        *[(codec, "uint16") for codec in "lzw lzw:2 zip packbits zstd lzma lerc".split()],
        ("zip:3", "float32"),
        ("g3", "bool"),
        ("g4", "bool"),
    ],
)
def test_lossless_compressions(spimray, codec, dtype):
    volume = phantoms.noise(SHAPE, dtype)
    files.write_stack("plain.tif", volume)
    recompress("-c", codec, "-r", "16")
    assert_holds(spimray, "in.tif", volume[None])


@pytest.mark.parametrize("options", [["jpeg:95", "-r", "16"], ["jpeg:95", "-t"], ["webp"]])
def test_lossy_compressions_of_rgb(spimray, options):
    y, x = np.mgrid[: SHAPE[1], : SHAPE[2]]
    channels = np.array([40 + 4 * x, 220 - 4 * y, 60 + x + y], np.uint8)
    files.write_stack("plain.tif", np.moveaxis(channels, 0, -1), photometric="rgb")
    recompress("-c", *options)
    assert np.abs(projection(spimray, "in.tif") - channels).mean() < 3


def test_twelve_bit_samples_become_uint16(spimray):
    files.write_one_directory("in.tif", 2, 2, voxels=bytes.fromhex("fff001abc123"), bits=12)
    assert spimray.json("info", "in.tif")["dtype"] == "uint16"
    assert_array_equal(projection(spimray, "in.tif"), [[0xFFF, 0x001], [0xABC, 0x123]])


@pytest.mark.parametrize(("stored", "offered"), [("i8", "i4"), ("u8", "u4"), ("f2", "f4")])
@pytest.mark.parametrize("layout", [{}, {"byteorder": ">", "compression": "zlib"}])
def test_wide_integers_and_half_floats_are_converted(tmp_path, stored, offered, layout):
    volume = phantoms.noise(SHAPE, "i2" if stored == "f2" else offered).astype(stored)
    path = files.write_stack(tmp_path / "in.tif", volume, **layout)
    assert "reading them as" in assert_reads(path, volume.astype(offered)).said


def test_a_hyperstacks_planes_land_in_their_places(spimray):
    stack = phantoms.noise((4, 3, 2, 9, 11))
    files.write_hyperstack("in.tif", stack, "TZCYX")
    info = spimray.json("info", "in.tif")
    assert info["shape"] == {"t": 4, "c": 2, "z": 3, "y": 9, "x": 11}
    assert (info["format"], info["levels"], info["series"]) == ("imagej", 1, 1)
    side = projection(spimray, "in.tif", "--time", 3, "--view", "xz", "--voxel-size", "1,1,1")
    assert_array_equal(side, stack[3].max(2).swapaxes(0, 1))


@pytest.mark.parametrize("planes", [1, 3, 4])
def test_a_gray_stack_is_a_stack_whatever_its_depth(spimray, planes):
    files.write_stack("in.tif", phantoms.noise((planes, 8, 9), "uint8"))
    info = spimray.json("info", "in.tif")
    assert (info["shape"]["z"], info["shape"]["c"], info["voxel_size_um"]) == (planes, 1, None)


def test_one_directory_with_the_planes_back_to_back(spimray):
    volume = phantoms.noise((20, *SHAPE[1:]))
    voxels = volume.astype(">u2").tobytes()
    files.write_one_directory("in.tif", 43, 37, "ImageJ=1.53t\nimages=20\nslices=20\n", voxels, 16)
    assert_holds(spimray, "in.tif", volume[None])


@pytest.mark.parametrize(
    ("unit", "per_unit", "spacing", "tag_unit"),
    [
        *[(name, 4, "1.5", 1) for name in ("um", "micron", "µm", "μm", "\\u00B5m", "Microns")],
        ("um", 4, "-1,5", 1),
        ("nm", 0.004, "1500", 1),
        ("cm", 40000, "0.00015", 3),
        ("um", 40000, "1.5", 3),
        ("inch", 101600, str(1.5 / 25400), 2),
    ],
)
def test_one_voxel_size_in_any_spelling(spimray, unit, per_unit, spacing, tag_unit):
    description = f"ImageJ=1.53t\nimages=2\nunit={unit}\nspacing={spacing}\n".encode()
    how = {"resolution": (per_unit, per_unit), "resolutionunit": tag_unit, "metadata": None}
    files.write_stack("in.tif", np.ones((2, 4, 4), np.uint8), description=description, **how)
    assert_allclose(spimray.json("info", "in.tif")["voxel_size_um"], (0.25, 0.25, 1.5), rtol=1e-6)


def test_resolution_tags_alone_give_the_pixel_size_unless_they_are_for_print(spimray):
    volume = np.ones((2, 4, 4), np.uint8)
    files.write_stack("in.tif", volume, resolution=(40000, 20000), resolutionunit=3)
    assert spimray.json("info", "in.tif")["voxel_size_um"] == [0.25, 0.5, None]
    assert "states no z step" in spimray("render", "in.tif", "-o", "out.png").stderr
    for pixel in (20, 25, 40, 50, 100):  # most of these are whole numbers of dots an inch
        for how in ({}, {"description": "ImageJ=1\nunit=um\n", "metadata": None}):
            files.write_stack(
                "in.tif", volume, resolution=[1e4 / pixel] * 2, resolutionunit=3, **how
            )
            assert spimray.json("info", "in.tif")["voxel_size_um"][0] == pixel
    for dots in (72, 300):
        files.write_stack("in.tif", volume, resolution=(dots, dots), resolutionunit=2)
        assert spimray.json("info", "in.tif")["voxel_size_um"] is None


@pytest.mark.parametrize("order", "<>")
def test_imagejs_lookup_tables_give_the_channels_colours(spimray, order):
    tables = [np.outer(rgb, np.arange(256)).astype(np.uint8) for rgb in ((0, 1, 1), (1, 0.5, 0))]
    metadata = {"axes": "CYX", "Info": "some text first", "LUTs": tables}
    tifffile.imwrite(
        "in.tif", np.ones((2, 4, 4), "u1"), imagej=True, metadata=metadata, byteorder=order
    )
    colors = [channel["color"] for channel in spimray.json("info", "in.tif")["channels"]]
    assert colors == ["#00ffff", "#ff7f00"]


def test_pages_of_another_size_are_a_second_series_and_thumbnails_none(spimray):
    large, small = phantoms.noise((3, 20, 20)), phantoms.noise((6, 7))
    with tifffile.TiffWriter("in.tif") as file:
        for plane in large:
            file.write(plane, metadata=None)
            file.write(plane[::2, ::2], subfiletype=1, metadata=None)
        file.write(small, metadata=None)
    assert "3 of the 4 pages" in spimray("info", "in.tif").stderr
    assert_array_equal(projection(spimray, "in.tif"), large.max(0))
    assert_array_equal(projection(spimray, "in.tif", "--series", 1), small)


def test_an_imagej_header_that_does_not_fit_is_not_dropped_silently(spimray):
    how = {"description": "ImageJ=1\nchannels=4\nslices=4\n", "metadata": None}
    files.write_stack("in.tif", np.ones((2, 5, 6, 7), np.uint8), **how)
    assert "does not match" in spimray("info", "in.tif").stderr


def test_one_directory_for_planes_past_4_gib(tmp_path):
    source = Source(files.write_sparse_stack(tmp_path / "in.tif", (20, 16384, 16384), (5, 9, 19)))
    assert source.shape == (1, 1, 20, 16384, 16384)
    assert source.box(0, 0, (18, 9, 5), (20, 10, 6)).ravel().tolist() == [0, 200]


def test_a_file_that_is_no_volume_is_refused(spimray):
    Path("empty.tif").touch()
    Path("text.tif").write_text("not a picture")
    Path("folder").mkdir()
    files.write_stack("complex.tif", np.ones((4, 4), np.complex64))
    files.write_one_directory("jpeg2000.tif", 4, 4, voxels=b"1234", compression=34712)
    for name, cause in {
        "missing.tif": "No such file",
        "empty.tif": "is empty",
        "text.tif": "not a TIFF",
        "folder": "holds no TIFF files",
        "complex.tif": "64-bit complex",
        "jpeg2000.tif": "compression 34712",
    }.items():
        spimray.fails("render", name, "-o", "out.png", saying=cause)
        spimray.fails("info", name, saying=f"'{name}'")


@pytest.mark.parametrize(
    "how", [{}, {"imagej": True}, {"compression": "zlib"}, {"tile": (16, 16), "bigtiff": True}]
)
def test_a_file_cut_off_anywhere_opens_up_to_its_last_whole_plane(tmp_path, how):
    volume, path = phantoms.noise(SHAPE), tmp_path / "in.tif"
    data = Path(files.write_stack(path, volume, **how)).read_bytes()
    with tifffile.TiffFile(path) as file:
        ends = [page.dataoffsets[-1] + page.databytecounts[-1] for page in file.pages]
    for length in (5, 9, 100, *range(400, len(data), 177), *range(len(data) - 800, len(data), 23)):
        path.write_bytes(data[:length])
        whole = sum(end <= length for end in ends)
        if not whole:
            with pytest.raises(LibraryError, match="truncated"):
                Source(path)
            continue
        source = Source(path)
        assert_array_equal(source.read().reshape(-1, *SHAPE[1:]), volume[:whole])
        assert whole == len(volume) or "truncated" in source.said


@pytest.mark.parametrize(
    "claim",
    [
        {"width": 2**31 - 1, "height": 2**31 - 1},
        {"width": 100000, "height": 100000},
        {"width": 4000000, "height": 4000000, "compression": 8},
        {"width": 30000, "height": 30000, "compression": 5},
        {"width": 0, "height": 0},
    ],
)
def test_a_header_that_claims_absurd_sizes_is_refused(spimray, claim):
    files.write_one_directory("in.tif", voxels=bytes(64), **claim)
    spimray.fails("render", "in.tif", "-o", "out.png", saying="'in.tif'")


def test_a_count_of_planes_that_is_merely_claimed_costs_nothing(spimray):
    files.write_one_directory("in.tif", 4, 4, "ImageJ=1\nimages=999999999999\n", bytes(64))
    assert "first 4 of" in spimray("info", "in.tif").stderr


def test_damaged_data_is_an_error_that_names_the_page(spimray):
    files.write_stack("in.tif", phantoms.blobs(SHAPE), compression="zlib")
    with tifffile.TiffFile("in.tif") as file:
        offset = file.pages[3].dataoffsets[0]
    with open("in.tif", "r+b") as file:
        file.seek(offset)
        file.write(b"garbage" * 5)
    spimray.fails("render", "in.tif", "-o", "out.png", "--quiet", saying="of page 3 cannot be read")
