"""Times, display ranges, colours, sizes and being labels: read, written, or stated as lost."""

import itertools
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from support import files, phantoms
from support.containers import put, set_letters, write_imaris, write_ome_zarr
from support.paths import ROOT
from support.server import Server
from support.sources import Source, assert_reads
from support.vendor_tiffs import ome_xml, write_lsm, write_micromanager, write_stk

DATA = phantoms.noise((4, 2, 3, 6, 8))
TIMES = [0, 10, 20.25, 600]
LABEL_COLORS = [{"label-value": 1, "rgba": [255, 0, 0, 255]}]
ENDINGS = ["tif", "ome.tif", "ome.zarr"]
ZYX = [(name, "space", "micrometer") for name in "zyx"]


def write_timed(path, seconds, **more):
    """Each plane is a little later than the one before."""
    stamps = [t + plane / 8 for t in seconds for plane in range(6)]
    files.write_stack(path, DATA, metadata={"axes": "TCZYX", "Plane": {"DeltaT": stamps}, **more})


def write_channels(path, channels, **more):
    axes, data = [("c", "channel"), *ZYX], DATA[0, : len(channels)]
    write_ome_zarr(path, [data], axes, [([1] * 4, None)], omero={"channels": channels}, **more)


def saved_windows(spimray, path):
    """As an OME-Zarr gets them."""
    spimray("convert", path, "-o", "shown.zarr", "--overwrite")
    return [
        (each["window"]["start"], each["window"]["end"]) if each.get("window_is_saved") else None
        for each in files.read_json("shown.zarr/.zattrs")["omero"]["channels"]
    ]


def test_uneven_times_pass_through_every_format(spimray):
    write_timed("0.ome.tif", [5 + t for t in TIMES])
    names = ["0.ome.tif", "1.tif", "2.ome.zarr", "3.ome.tif"]
    for before, after in itertools.pairwise(names):
        assert not spimray("convert", before, "-o", after).stderr
        about = spimray.json("info", after)
        assert (about["times_s"], about["time_interval_s"]) == (TIMES, None)
    stamps = re.findall(r'DeltaT="(.*?)"', tifffile.tiffcomment("3.ome.tif"))
    assert list(map(float, stamps)) == [5 + t for t in TIMES]
    assert "4, at 0, 10, 20.25, 600 s" in spimray("info", "1.tif").stdout


@pytest.mark.parametrize(
    ("seconds", "stated", "times", "interval"),
    [
        ([3, 5.5, 8, 10.5], {}, None, 2.5),
        ([0, 10.5, 19.5, 30], {}, [0, 10.5, 19.5, 30], 10),
        (TIMES, {"TimeIncrement": 10}, TIMES, 10),
        ([0, 0, 0, 0], {"TimeIncrement": 7}, None, 7),
        ([0, 9, 3, 5], {}, None, None),
    ],
)
def test_stamps_and_the_interval(spimray, seconds, stated, times, interval):
    write_timed("a.ome.tif", seconds, **stated)
    about = spimray.json("info", "a.ome.tif")
    assert (about["times_s"], about["time_interval_s"]) == (times, interval)


def test_zeiss_metamorph_and_bioformats2raw_state_times():
    clock = [81234.5 + t for t in TIMES]
    write_lsm("a.lsm", phantoms.noise((2, 4, 1, 1, 6, 8)), stamps=[1, 2, 3, 4, *clock])
    assert Source("a.lsm", series=1).times() == TIMES
    write_stk("a.stk", DATA[:, 0, 0], 0, [86_390_000 + 1000 * t for t in TIMES])
    assert Source("a.stk").times() == TIMES
    write_ome_zarr("a.zarr/0", [DATA[:, 0]], [("t", "time"), *ZYX], [([1] * 4, None)])
    put("a.zarr/.zgroup", {"zarr_format": 2})
    put("a.zarr/.zattrs", {"bioformats2raw.layout": 3})
    planes = [
        f'<Plane TheT="{t}" DeltaT="{1000 * s}" DeltaTUnit="ms"/>' for t, s in enumerate(TIMES)
    ]
    put("a.zarr/OME/METADATA.ome.xml", ome_xml({}, "".join(planes)).encode())
    assert Source("a.zarr").times() == TIMES


def test_micromanager_states_times_and_ranges(spimray):
    planes = {(c, z, t, 0): DATA[t, c, z] for t, c, z in np.ndindex(4, 2, 3)}
    display = [{"Min": 5, "Max": 900}, {"Min": 7, "Max": 80}]
    write_micromanager(
        "a.tif", planes, {}, elapsed=lambda c, z, t, _: 300 + 1000 * TIMES[t] + z, display=display
    )
    assert_allclose(assert_reads("a.tif", DATA).times(), TIMES)
    assert saved_windows(spimray, "a.tif") == [(5, 900), (7, 80)]


def test_scanimage_states_times_and_ranges(spimray):
    header = "SI.hChannels.channelSave = 2\nSI.hChannels.channelLUT = {[50 451] [-20 105]}\n"
    with tifffile.TiffWriter("a.tif") as file:
        for plane, seconds in zip(DATA[:, 0, 0], TIMES):
            notes = f"frameNumbers = 1\nframeTimestamps_sec = {seconds:.9f}\n"
            file.write(plane, software=header, description=notes, metadata=None)
    assert Source("a.tif").times() == TIMES
    assert saved_windows(spimray, "a.tif") == [(-20, 105)]


def test_imaris_states_times_and_ranges(spimray):
    write_imaris("a.ims", DATA[:3], (8, 6, 3))
    with h5py.File("a.ims", "a") as file:
        set_letters(file["DataSetInfo/TimeInfo"], TimePoint3="2024-03-01 00:00:00.250")
        set_letters(file["DataSetInfo/Channel 1"], ColorRange="12.000 345.500")
    assert Source("a.ims").times() == [0, 45.5, 86430.25]
    assert saved_windows(spimray, "a.ims") == [None, (12, 345.5)]


@pytest.mark.parametrize(
    ("names", "times"),
    [
        (["a_0min", "a_5min", "a_10min", "a_120min"], [0, 300, 600, 7200]),
        (["a_125810", "a_125850", "a_125930", "a_130010"], [0, 40, 80, 120]),
        (["a_12-58-10", "a_12-58-50", "a_14-00-00"], [0, 40, 3710]),
        (["20240229_235959", "20240301_000004", "20240301_010000"], [0, 5, 3601]),
        (["a_1714560000250", "a_1714560001000", "a_1714560061000"], [0, 0.75, 60.75]),
        (
            [f"stack{t:04}_{ms:07}msec" for t, ms in [(0, 0), (1, 880), (3, 2900)]],
            [0, 0.88, 1.89, 2.9],
        ),
        (["a_100ms_01_02_03", "a_100ms_01_02_04", "a_100ms_01_02_06"], [np.nan] * 4),
    ],
)
def test_a_clock_in_the_names_gives_times(names, times):
    Path("in").mkdir()
    for name in names:
        files.write_stack(f"in/{name}.tif", DATA[0, 0])
    assert_allclose(Source("in").times(), times)


@pytest.mark.parametrize("order", "<>")
def test_imagejs_display_ranges_are_read_and_written(spimray, order):
    about = {"axes": "ZCYX", "Ranges": (120, 900.5, -3, 2500), "min": 120, "max": 900.5}
    tifffile.imwrite("a.tif", DATA[0].swapaxes(0, 1), imagej=True, byteorder=order, metadata=about)
    assert saved_windows(spimray, "a.tif") == [(120, 900.5), (-3, 2500)]
    spimray("convert", "shown.zarr", "-o", "b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert file.imagej_metadata["Ranges"] == about["Ranges"]


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_a_lone_channel_has_its_colour_and_range_where_imagej_looks(spimray, dtype):
    table = np.outer([0, 257, 128], np.arange(256)).astype("u2")
    about = {"axes": "ZYX", "min": 3, "max": 200}
    tags = [(320, "H", table.size, table.ravel(), True)]
    tifffile.imwrite("a.tif", DATA[0, 0].astype(dtype), imagej=True, extratags=tags, metadata=about)
    assert Source("a.tif").colors == ["#00ff7f"]
    spimray("convert", "a.tif", "-o", "b.tif")
    assert_array_equal(tifffile.imread("b.tif"), DATA[0, 0].astype(dtype))
    with tifffile.TiffFile("b.tif") as file:
        assert (file.imagej_metadata["min"], file.imagej_metadata["max"]) == (3, 200)
        assert_allclose(file.pages[0].colormap, table, atol=512)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    "channels",
    [
        [{"label": '<OME µ="\\u">&', "color": "00FF80", "window": {"start": 0, "end": 70000}}],
        [{"label": "a", "color": "FFFFFF"}],
        [{}, {"color": "FF0000", "window": {"start": 1 / 4, "end": 9}}],
        [{"color": "00FF00"}, {"color": "00FF00"}],
        [{"color": "000000"}, {}],
    ],
)
def test_channels_come_back_with_no_less_and_no_more(spimray, channels, ending):
    write_channels("a.zarr", channels, spimray={})
    path = f"b.{ending}"
    assert not spimray("convert", "a.zarr", "-o", path).stderr
    source = assert_reads(path, DATA[0, : len(channels)])
    assert source.names == [each.get("label", f"ch{c}") for c, each in enumerate(channels)]
    assert source.colors == [
        "#" + each["color"].lower() if "color" in each else None for each in channels
    ]
    windows = [tuple(each["window"].values()) if "window" in each else None for each in channels]
    assert saved_windows(spimray, path) == windows and not source.said


def test_a_made_up_window_counts_once_it_is_edited(spimray):
    np.save("a.npy", DATA[0, 0])
    spimray("convert", "a.npy", "-o", "a.zarr")
    about = files.read_json("a.zarr/.zattrs")
    about["omero"]["channels"][0]["window"] |= {"start": 10, "end": 500}
    put("a.zarr/.zattrs", about)
    assert saved_windows(spimray, "a.zarr") == [(10, 500)]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("stated", ["", "x", "y", "z", "xy", "xz"])
def test_sizes_of_some_axes_and_proportions_survive(spimray, stated, ending):
    axes = [(name, "space", *["micrometer"] * (name in stated)) for name in "zyx"]
    write_ome_zarr("a.zarr", [DATA[0, 0]], axes, [([3, 1, 0.5], None)])
    spimray("convert", "a.zarr", "-o", path := f"b.{ending}")
    sizes = tuple(size * (name in stated) for name, size in zip("xyz", (0.5, 1, 3)))
    assert Source(path).voxel_size == sizes
    scales = []
    for each in ("a.zarr", path):
        spimray("convert", each, "-o", "c.zarr", "--overwrite")
        level = files.read_json("c.zarr/.zattrs")["multiscales"][0]["datasets"][0]
        scales.append(level["coordinateTransformations"][0]["scale"][2:])
    assert_allclose(scales[1], scales[0] if stated else [6, 2, 1])


def test_imagejs_spacing_without_a_unit_gives_proportions(spimray):
    tifffile.imwrite("a.tif", DATA[0, 0], imagej=True, metadata={"axes": "ZYX", "spacing": 4})
    spimray("render", "a.tif", "--view", "xz", "-o", "a.png")
    assert files.read_png("a.png").shape[:2] == (12, 8)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("marks", [[True, True], [False, True]])
def test_being_labels_survives_for_each_channel(spimray, marks, ending):
    record = {"shape": [1, *DATA.shape[1:]], "channels": [{"labels": mark} for mark in marks]}
    write_channels("a.zarr", [{}, {}], **{"image-label": {}} if all(marks) else {"spimray": record})
    spimray("convert", "a.zarr", "-o", f"b.{ending}")
    spimray("convert", f"b.{ending}", "-o", "c.zarr")
    assert ("image-label" in files.read_json("c.zarr/.zattrs")) == all(marks)
    blocks = DATA[0, :, :2].reshape(2, 2, 3, 2, 4, 2)
    for c, level in enumerate(Source("c.zarr", level=1).read()[0, :, 0]):
        expected = blocks[c, 1, :, 1, :, 1] if marks[c] else blocks[c].mean((0, 2, 4))
        assert_allclose(level, expected, atol=0.9)


def volumes_of_integers():
    rng, shape = np.random.default_rng(0), (8, 96, 96)
    field = ndimage.gaussian_filter(rng.normal(size=shape), 2)
    field /= field.std()
    noisy = field + rng.normal(size=shape) > 2
    seeds = rng.integers(1, 60000, shape) * (rng.random(shape) < 0.004)
    nearest = ndimage.distance_transform_edt(seeds == 0, None, False, True)
    yield pytest.param(seeds[tuple(nearest)], True, id="cells that touch")
    yield pytest.param(ndimage.label(noisy)[0], True, id="ragged objects")
    yield pytest.param(255 * noisy, True, id="a speckled mask")
    yield pytest.param(rng.poisson(0.03, shape) * 8, False, id="few photons")
    yield pytest.param(rng.poisson(np.maximum(field - 1, 0) * 3), False, id="dim objects on zero")
    yield pytest.param(rng.normal(100, 0.3, shape).round(), False, id="a quiet camera")
    yield pytest.param(3000 + 500 * field, False, id="a smooth image")


@pytest.mark.parametrize(("volume", "is_picked"), list(volumes_of_integers()))
def test_a_pyramid_picks_in_patches_and_averages_in_images(spimray, volume, is_picked):
    np.save("a.npy", volume := volume.astype("u2"))
    assert ("picked" in spimray("convert", "a.npy", "-o", "a.zarr").stderr) == is_picked
    blocks = volume.reshape(4, 2, 48, 2, 48, 2)
    expected = blocks[:, 1, :, 1, :, 1] if is_picked else blocks.mean((1, 3, 5))
    assert_allclose(Source("a.zarr", level=1).read()[0, 0], expected, atol=0.9)


@pytest.mark.parametrize(("rate", "repeat"), [(0.02, 1), (0.3, 1), (100, 2)])
def test_every_level_keeps_the_mean(spimray, rate, repeat):
    counts = np.random.default_rng(1).poisson(rate, (32 // repeat, 512 // repeat, 512 // repeat))
    np.save("a.npy", np.kron(counts, np.ones((repeat,) * 3, int)).astype("u2"))
    spimray("convert", "a.npy", "-o", "a.zarr")
    for level in (1, 2, 3):
        voxels = Source("a.zarr", level=level).read()
        assert abs(voxels.mean() - counts.mean()) < 4 * np.sqrt(rate / voxels.size)


def write_with_labels():
    """One label image lies on the image's grid, and one on a coarser grid, a little way in."""
    write_ome_zarr("a.zarr", [DATA[0, 0]], ZYX, [([2, 1, 1], [50, 60, 70])])
    about = {"image-label": {"colors": LABEL_COLORS}}
    labels = {"nuclei": DATA[1, 0] % 3, "cells": DATA[2, 0, :, :2, :2]}
    places = {"nuclei": ([2, 1, 1], [50, 60, 70]), "cells": ([2, 2, 2], [50, 60.5, 72.5])}
    for name, volume in labels.items():
        write_ome_zarr(f"a.zarr/labels/{name}", [volume], ZYX, [places[name]], **about)
    put("a.zarr/labels/.zgroup", {"zarr_format": 2})
    put("a.zarr/labels/.zattrs", {"labels": list(labels)})
    return labels


@pytest.mark.parametrize("stretch", [1, 3])
def test_label_images_come_along(spimray, zarr_peer, stretch):
    labels, resize = write_with_labels(), ["--voxel-size", "3,3,6"] * (stretch > 1)
    assert not spimray("convert", "a.zarr", *resize, "-o", "b.ome.zarr").stderr
    assert sorted(files.read_json("b.ome.zarr/labels/.zattrs")["labels"]) == sorted(labels)
    for name, scale, shift in [("nuclei", [2, 1, 1], [0, 0, 0]), ("cells", [2] * 3, [0, 0.5, 2.5])]:
        source = assert_reads("b.ome.zarr", labels[name], dataset=f"labels/{name}")
        about = files.read_json(f"b.ome.zarr/labels/{name}/.zattrs")
        steps = about["multiscales"][0]["datasets"][0]["coordinateTransformations"]
        image = files.read_json("b.ome.zarr/.zattrs")["multiscales"][0]["datasets"][0]
        start = image["coordinateTransformations"][1]["translation"]
        found = steps[0]["scale"][2:], np.subtract(steps[1]["translation"], start)[2:]
        assert_allclose(found, np.multiply(stretch, [scale, shift]))
        assert repr(about["image-label"]["colors"]) == repr(LABEL_COLORS)  # 1 is not 1.0
        assert source.levels == Source("b.ome.zarr").levels
    if stretch == 1:
        zarr_peer("read", Path.cwd())


def test_what_stays_behind_is_named_in_one_warning(spimray):
    write_with_labels()
    put("a.zarr/tables/.zgroup", {"zarr_format": 2})
    put("a.zarr/labels/.zattrs", {"labels": ["cells", "../../outside", "gone"]})
    (line,) = spimray("convert", "a.zarr", "-o", "b.zarr").stderr.splitlines()
    assert line.endswith("behind: 'labels/../../outside', 'labels/gone', 'tables'")
    assert files.read_json("b.zarr/labels/.zattrs")["labels"] == ["cells", "nuclei"]
    for words in (["-o", "b.tif"], ["-f", "flip:axis=x", "-o", "c.zarr"]):
        (line,) = re.findall("warning: .*", spimray("convert", "a.zarr", *words).stderr)
        assert "'labels/cells'" in line and "'labels/nuclei'" in line
    assert not Path("c.zarr/labels").exists()
    spimray("convert", "a.zarr", "-f", "median:size=3", "-o", "d.zarr")
    assert files.read_json("d.zarr/labels/.zattrs")["labels"] == ["cells", "nuclei"]


def test_npy_states_its_losses_if_it_has_any(spimray):
    write_channels("a.zarr", [{"label": "a", "window": {"start": 1, "end": 2}}])
    (line,) = spimray("convert", "a.zarr", "-o", "a.npy").stderr.splitlines()
    assert line.endswith("behind: the voxel size, the channel names, the display ranges")
    assert not spimray("convert", "a.npy", "-o", "b.npy").stderr
    write_timed("a.ome.tif", TIMES)
    assert "behind: the time stamps\n" in spimray("convert", "a.ome.tif", "-o", "c.npy").stderr


def test_one_series_of_several_is_a_warning_unless_it_is_chosen(spimray):
    write_lsm("a.lsm", phantoms.noise((3, 1, 2, 1, 6, 8)))
    assert "warning: only the first of the 3" in spimray("convert", "a.lsm", "-o", "a.tif").stderr
    assert "warning" not in spimray("convert", "a.lsm", "--series", 0, "-o", "b.tif").stderr
    assert (
        "only the first of the 3"
        in spimray("filter", "a.lsm", "-f", "invert", "-o", "c.tif").stderr
    )


@pytest.mark.parametrize("ending", [*ENDINGS, "npy"])
def test_volumes_that_the_first_release_wrote_open_whole(spimray, ending):
    """They hold a count of their voxels."""
    path = ROOT / f"tests/stored/volumes/counted.{ending}"
    source = assert_reads(path, np.arange(240, dtype="u2").reshape(2, 2, 3, 4, 5))
    assert not source.padding().any() and saved_windows(spimray, path) == [None, None]
    if ending != "npy":
        assert (source.voxel_size, source.times()) == ((0.25, 0.5, 2), [0, 1.5])
        assert (source.names, source.colors) == (["GFP", "RFP"], ["#00ff00", "#ff0080"])
        assert not source.said


def test_labels_come_along_from_a_server(spimray, tmp_path):
    labels = write_with_labels()
    put("a.zarr/tables/.zgroup", {"zarr_format": 2})
    with Server(tmp_path) as server:
        said = spimray("convert", f"{server.url}/a.zarr", "-o", "b.zarr").stderr
    assert said.endswith("behind: 'tables'\n")
    assert_reads("b.zarr", labels["cells"], dataset="labels/cells")
