"""What is measured and exported is what a scene shows, in units that are known."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from skimage.measure import regionprops

import spimray as package
from reference.filters import assert_close, deskewed, noise
from support.ome_markup import put_markup

LABEL = "-f", "threshold:value=500", "-f", "label"


def write(name, data, sides=(1, 1, 1), axes="ZYX"):
    details = {"axes": axes, "unit": "um", "spacing": sides[2]}
    resolution = 1 / sides[0], 1 / sides[1]
    tifffile.imwrite(name, data, imagej=True, resolution=resolution, metadata=details)
    return data


def scene(*inputs, **options):
    Path("s.json").write_text(json.dumps({"spimray": 1, "input": inputs, **options}))
    return "--scene", "s.json"


@pytest.fixture
def measure(spimray):
    """Gives the table's columns, with NaN for an empty cell."""

    def columns(*words):
        spimray("filter", *words, "--measure", "m.csv")
        with open("m.csv") as file:
            names, *rows = csv.reader(file)
        cells = np.array([[float(cell or "nan") for cell in row] for row in rows])
        return dict(zip(names, cells.T))

    return columns


def places(table, unit="um"):
    return np.transpose([table[f"{axis}_{unit}"] for axis in "xyz"])


def three_blocks():
    data = np.full((8, 12, 40), 100, np.uint16)
    for x in 4, 16, 28:
        data[2:6, 4:8, x : x + 6] = 1000 + x
    return data


@pytest.mark.parametrize("crop", [":,:,:", "7:50,3:20,2:7"])
def test_a_steps_labels_measure_as_they_do_from_a_file(measure, crop):
    data = write("in.tif", noise((9, 24, 61), "uint16") // 100, (0.5, 0.5, 1.5))
    write("labels.tif", ndimage.label(data > 500)[0].astype(np.uint16), (0.5, 0.5, 1.5))
    stored = measure("in.tif", "--labels", "labels.tif", "--crop", crop)
    assert len(stored["label"]) > 50
    np.testing.assert_equal(measure("in.tif", *LABEL, "--crop", crop), stored)


def test_a_crop_cuts_objects_but_moves_none(spimray, measure):
    data = write("in.tif", three_blocks(), (0.5, 0.5, 2))
    table = measure("in.tif", *LABEL, "--crop", "12:31,1:,:", "-o", "out.tif")
    np.testing.assert_array_equal(table["label"], [2, 3])
    np.testing.assert_array_equal(table["volume_um3"], [48, 24])
    np.testing.assert_array_equal(places(table), [[9.5, 3, 8], [14.75, 3, 8]])
    np.testing.assert_array_equal(table["touches_border"], [0, 1])
    expected = ndimage.label(data > 500)[0][:, 1:, 12:31]
    np.testing.assert_array_equal(tifffile.imread("out.tif"), expected)


@pytest.mark.parametrize(("angle", "step"), [(30, 0.8), (-40, -1.5)])
def test_lengths_are_true_under_a_shear(spimray, measure, angle, step):
    data = write("in.tif", three_blocks(), (0.5, 0.5, 9))
    shown = "in.tif", "--deskew", f"angle={angle}:step={step}", "--crop", "12:,2:,1:"
    table = measure(*shown, *LABEL)
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))

    def world(b, c):
        return np.array([b * 0.5 * cos + c * step, -b * 0.5 * sin])

    y, z = world(6, 4) - np.min([world(b, c) for b in (0, 12) for c in (0, 8)], 0)
    np.testing.assert_allclose(places(table), [[9.5, y, z], [15.5, y, z]])
    np.testing.assert_allclose(table["volume_um3"], 96 * 0.25 * abs(step * sin))

    spimray("filter", *shown, "-f", "maximum", "-o", "out.tif")
    kept = ndimage.maximum_filter(data, 3)[1:, 2:, 12:].astype(float)
    assert_close(tifffile.imread("out.tif"), deskewed(kept, angle, step, (0.5, 0.5, 9)), data)


def test_clipping_planes_and_a_slab_hide_data(measure):
    data = write("in.tif", three_blocks())
    shown = scene("in.tif", clip=[[2, 0, 0, 39]], slab=6, view="xz", center=[20, 8, 4])
    table = measure(*shown, *LABEL, "-o", "out.tif")
    np.testing.assert_array_equal(table["voxels"], [4 * 3 * 6, 4 * 3 * 4])
    assert table["touches_border"].all()
    expected = ndimage.label(data > 500)[0]
    expected[:, :5] = expected[..., 20:] = 0
    np.testing.assert_array_equal(tifffile.imread("out.tif"), expected)


def test_the_edge_of_a_scan_is_a_border(measure):
    data = np.full((30, 24, 12), 100, np.uint16)
    data[:4, 10:14, 4:8] = data[12:16, 10:14, 4:8] = 1000
    write("in.tif", data)
    table = measure("in.tif", "-f", "deskew:angle=45", *LABEL)
    np.testing.assert_array_equal(table["touches_border"][np.argsort(table["y_um"])], [1, 0])
    write("in.tif", np.full(data.shape, 100, np.uint16))
    is_data = deskewed(np.ones(data.shape), 50, 1, (1, 1, 1))
    write("all.tif", np.ones(is_data.shape, np.uint8))
    table = measure("in.tif", "-f", "deskew:angle=50", "--labels", "all.tif")
    assert table["mean"] == 100 and table["voxels"] == np.count_nonzero(is_data)


def test_only_the_channels_on_show_count_across_inputs(spimray, measure):
    both = write("a.tif", np.stack([three_blocks(), three_blocks() + 1], 1), axes="ZCYX")
    write("b.tif", three_blocks() + 2)
    table = measure(*scene("a.tif", "b.tif", channels="2,1"), *LABEL)
    np.testing.assert_array_equal(table["channel"], [1, 1, 1, 2, 2, 2])
    np.testing.assert_array_equal(table["max"], [1005, 1017, 1029, 1006, 1018, 1030])
    words = "filter", "--scene", "s.json", "-o", "out.tif", "--quiet"
    spimray.fails(*words, saying="one input", status=2)
    spimray("filter", "--scene", "s.json", "--channels", "1", "-f", "flip", "-o", "out.tif")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), both[:, 1, :, ::-1])


def test_a_length_that_is_not_known_stands_under_no_heading_in_um(measure):
    voxels = [[7, 6, 4], [19, 6, 4], [31, 6, 4]]
    tifffile.imwrite("in.tif", three_blocks(), photometric="minisblack")
    table = measure("in.tif", *LABEL)
    assert np.isnan(places(table)).all() and np.isnan(table["volume_um3"]).all()
    np.testing.assert_array_equal(places(table, "voxels"), voxels)

    pixels = {"axes": "ZYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}
    tifffile.imwrite("in.tif", three_blocks(), ome=True, metadata=pixels)
    table = measure("in.tif", *LABEL)
    np.testing.assert_array_equal(places(table), np.multiply(voxels, (0.5, 0.5, np.nan)))
    np.testing.assert_array_equal(places(table, "voxels"), voxels)
    assert np.isnan(table["volume_um3"]).all()
    table = measure("in.tif", *LABEL, "--deskew", "angle=30")
    assert np.isnan(table["y_um"]).all() and np.isnan(table["volume_um3"]).all()
    table = measure("in.tif", *LABEL, "--deskew", "angle=30:step=2")
    np.testing.assert_allclose(table["volume_um3"], 96 * 0.25)
    assert "x_voxels" not in table


@pytest.mark.parametrize("name", ["labels.tif", "labels.ome.zarr", "unmarked.tif"])
def test_the_labels_of_one_channel_serve_all_channels_and_times(spimray, measure, name):
    data = noise((2, 8, 2, 12, 40), "uint16") // 1000 + 1
    data[0, :, 1] += three_blocks()
    write("in.tif", data, axes="TZCYX")
    write("first.tif", data[0], axes="ZCYX")
    labels = ndimage.label(three_blocks() > 500)[0]
    if name == "unmarked.tif":
        write(name, np.stack([data[0, :, 0], labels], 1).astype(np.uint16), axes="ZCYX")
    else:
        steps = "-f", "threshold:value=500:channels=1", "-f", "label:channels=1"
        spimray("filter", "first.tif", *steps, "-o", name)
    table = measure("in.tif", "--labels", name, "-f", "flip")
    means = [ndimage.mean(data[t, :, c], labels, [1, 2, 3]) for t, c in np.ndindex(2, 2)]
    np.testing.assert_allclose(table["mean"], np.ravel(means))


def test_a_projection_has_places_but_no_volumes(spimray, measure):
    labels = np.zeros((12, 16, 16), np.uint16)
    labels[2:6, 4:10, 4:8] = 3
    write("l.tif", labels, (0.5, 0.5, 2))
    spimray("filter", "l.tif", "-f", "project", "-o", "flat.tif")
    for words in ("l.tif", "--labels", "l.tif", "-f", "project"), ("flat.tif", "-f", "label"):
        table = measure(*words)
        assert (table["voxels"], table["x_um"], table["y_um"]) == (24, 3, 3.5)
        assert np.isnan([table["volume_um3"], table["z_um"]]).all()


@pytest.mark.parametrize(
    "step", ["bin", "crop:start=2,3,1", "transpose:order=zyx", "scale:factor=2,1,3", "project"]
)
def test_labels_lend_their_voxel_size_through_geometry_steps(measure, step):
    labels = np.zeros((12, 16, 20), np.uint16)
    labels[2:6, 4:10, 4:8] = 3
    write("l.tif", labels, (0.5, 0.25, 2))
    np.save("bare.npy", write("in.tif", noise(labels.shape, "uint16"), (0.5, 0.25, 2)))
    lent, own = (measure(name, "--labels", "l.tif", "-f", step) for name in ("bare.npy", "in.tif"))
    np.testing.assert_allclose(lent["volume_um3"], np.nan if step == "project" else 24)
    np.testing.assert_allclose(places(lent), places(own))
    np.testing.assert_allclose(lent["mean"], own["mean"])


def test_labels_may_be_whole_floats_and_no_others(spimray, measure):
    write("in.tif", np.full((2, 3, 4), 9, np.uint16))
    labels = np.zeros((2, 3, 4), np.float32)
    labels[0, 0], labels[1] = 3, 70001
    write("whole.tif", labels)
    table = measure("in.tif", "--labels", "whole.tif")
    assert (list(table["label"]), list(table["voxels"])) == ([3, 70001], [4, 12])
    write("halves.tif", labels / 2)
    words = "filter", "in.tif", "--labels", "halves.tif", "--measure", "n.csv"
    spimray.fails(*words, saying="holds 1.5", status=2)


def columns(table, pattern, parts="xyz"):
    return np.transpose([table[pattern.format(part)] for part in parts])


RANKS = "major", "middle", "minor"


@pytest.mark.parametrize("sides", [(1, 1, 1), (0.5, 0.5, 2), (0.7, 1, 1.6)])
def test_shapes_are_those_of_the_closed_forms(measure, sides):
    counts = np.round(np.divide((192, 48, 48), sides)).astype(int)
    centres = [(np.arange(n) + 0.5) * side for n, side in zip(counts, sides)]
    z, y, x = np.meshgrid(*centres[::-1], indexing="ij", sparse=True)
    y, z, axis = y - 24.2, z - 23.7, np.array([2, 6, 3]) / 7
    along = (x - 72) * axis[0] + y * axis[1] + z * axis[2]
    across2 = (x - 72) ** 2 + y**2 + z**2 - along**2
    labels = 1 * ((x - 24) ** 2 + y**2 + z**2 < 15**2)
    labels += 2 * (along**2 / 22**2 + across2 / 11**2 < 1)
    labels += 3 * ((abs(x - 144) < 40) & (abs(y) < 20) & (abs(z) < 16))
    write("l.tif", labels.astype(np.uint8), sides)
    table = measure("l.tif", "--labels", "l.tif")

    size = (columns(table, "{}_max_um") - columns(table, "{}_min_um"))[2]
    assert size.prod() == pytest.approx(table["volume_um3"][2])
    oblong = np.sqrt(3) / 2
    spheroid = 2 * np.pi * 11**2 * (1 + 2 * np.arcsin(oblong) / oblong)
    np.testing.assert_allclose(table["surface_um2"][:2], [4 * np.pi * 15**2, spheroid], 0.015)
    assert table["surface_um2"][2] == pytest.approx(2 * size @ np.roll(size, 1), 0.04)
    assert 0.99 < table["sphericity"][0] <= 1
    lengths = columns(table, "{}_axis_um", RANKS)
    np.testing.assert_allclose(lengths[:2], [[30, 30, 30], [44, 22, 22]], 0.015)
    np.testing.assert_allclose(columns(table, "major_{}")[1:], [axis, [1, 0, 0]], atol=0.01)
    np.testing.assert_allclose(columns(table, "minor_{}")[2], [0, 0, 1], atol=1e-9)


@pytest.mark.parametrize("shape", [(40, 50, 30), (50, 70)])
def test_boxes_axes_and_sums_are_those_of_scikit_image(measure, shape):
    data = noise(shape, "uint16")
    smooth = ndimage.gaussian_filter(data.astype(float), 1.5)
    labels = ndimage.label(smooth > np.percentile(smooth, 88))[0]
    np.save("in.npy", data)
    np.save("l.npy", labels)
    table = measure("in.npy", "--labels", "l.npy")
    regions, axes = regionprops(labels, data), "zyx"[-len(shape) :]
    corners = [columns(table, f"{{}}_{end}_voxels", axes) for end in ("min", "max")]
    np.testing.assert_array_equal(np.hstack(corners), [one.bbox for one in regions])
    np.testing.assert_array_equal(table["sum"], [one.image_intensity.sum() for one in regions])
    spreads = [np.linalg.eigvalsh(np.cov(one.coords.T, bias=True))[::-1] for one in regions]
    lengths = columns(table, "{}_axis_voxels", RANKS[: len(shape)])
    np.testing.assert_allclose(lengths**2 / (8 + 4 * len(shape)), spreads, 1e-5, 1e-9)
    large = max(regions, key=lambda one: one.area)
    assert lengths[large.label - 1, 0] == pytest.approx(large.axis_major_length)
    assert all(np.isnan(table[name]).all() for name in table if "_um" in name)
    assert np.isnan(table["sphericity"]).all() == (len(shape) == 2)


def test_a_row_has_every_channel_on_show_under_its_own_name(measure):
    data = np.stack([three_blocks(), *noise((2, 8, 12, 40), "uint16")])
    details = {"axes": "CZYX", "Channel": {"Name": ["DAPI", "MARKUP", "DAPI"]}}
    details |= {f"PhysicalSize{axis}": 1 for axis in "XYZ"}
    tifffile.imwrite("a.tif", data, ome=True, metadata=details, photometric="minisblack")
    put_markup("a.tif", '=1<2,"x"')
    coarse = write("b.tif", noise((8, 6, 20), "uint16"), (2, 2, 1))
    steps = "-f", "threshold:value=500:channels=0", "-f", "label:channels=0"
    table = measure(*scene("a.tif", "b.tif"), *steps)
    labels = ndimage.label(data[0] > 500)[0]
    channels = *data, coarse.repeat(2, 1).repeat(2, 2)
    for name, channel in zip(["DAPI", '=1<2,"x"', "DAPI_2", "ch3"], channels):
        sums = ndimage.sum_labels(channel, labels, [1, 2, 3])
        np.testing.assert_array_equal(table[f"sum_{name}"], sums)
        np.testing.assert_allclose(table[f"mean_{name}"], sums / 96)
    table = measure(*scene("a.tif", "b.tif"), *steps, "--channels", "0,3")
    assert [name for name in table if name.startswith("sum_")] == ["sum_DAPI", "sum_ch3"]


def test_the_box_of_a_sheared_object_is_tight(measure):
    data = np.zeros((10, 12, 4), np.uint16)
    data[np.arange(10), 10 - np.arange(10), 1] = 1
    write("l.tif", data)
    table = measure("l.tif", "--labels", "l.tif", "--deskew", "angle=60:step=0.5")
    assert table["y_max_um"] - table["y_min_um"] == pytest.approx(1)


def test_python_has_the_same_measures_in_numpys_order():
    labels = ndimage.label(three_blocks() > 500)[0]
    data = noise((2, 8, 12, 40), "uint16")
    objects = package.measure(labels, data, axes="CZYX", spacing=(3, 1, 1))
    assert objects["channel"].tolist() == [0, 0, 0, 1, 1, 1]
    one = objects[4]
    np.testing.assert_array_equal([one["low_um"], one["high_um"]], [[6, 4, 16], [18, 8, 22]])
    np.testing.assert_array_equal(one["sums"], data[:, labels == 2].sum(1))
    assert one["sum"] == one["sums"][1] and one["max"] == data[1, labels == 2].max()
    np.testing.assert_array_equal(one["axis_directions"], [[1, 0, 0], [0, 0, 1], [0, 1, 0]])
    variances = np.array([9 * (4**2 - 1), 6**2 - 1, 4**2 - 1]) / 12
    np.testing.assert_allclose(one["axis_lengths_um"], np.sqrt(20 * variances))
