"""`spimray filter`, pipelines in files and scenes, measuring, and refusals."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from skimage.measure import regionprops

from reference.filters import noise
from support import filter_reference
from support.files import read_png
from support.paths import ROOT

SIDES = np.array([0.25, 0.25, 2])


def write(name, data, axes="TZCYX"):
    details = {"axes": axes[-data.ndim :], "unit": "um", "spacing": SIDES[2], "finterval": 30}
    tifffile.imwrite(name, data, imagej=True, resolution=1 / SIDES[:2], metadata=details)
    return data


@pytest.fixture
def stack(spimray):
    return write("in.tif", noise((6, 14, 21), "uint16"), "ZYX")


def test_a_hyperstack_keeps_its_axes_and_its_calibration(spimray):
    data = write("in.tif", noise((2, 5, 3, 12, 16), "uint16"))
    spimray("filter", "in.tif", "-f", "median", "-f", "crop:step=2,2,1", "-o", "out.tif")
    with tifffile.TiffFile("out.tif") as out:
        expected = ndimage.median_filter(data, (1, 3, 1, 3, 3))[..., ::2, ::2]
        np.testing.assert_array_equal(out.asarray(), expected)
        assert out.series[0].axes == "TZCYX" and out.imagej_metadata["finterval"] == 30
    assert spimray.json("info", "out.tif")["voxel_size_um"] == [0.5, 0.5, 2]
    overridden = spimray.json("info", "in.tif", "--voxel-size", "1,1,3", "-f", "bin:size=2,2,1")
    assert overridden["voxel_size_um"] == [2, 2, 3] and overridden["dtype"] == "float32"


def assert_measured(path, labels, intensities, sides, **where):
    with open(path) as file:
        assert file.readline().startswith(
            "t,channel,label,voxels,volume_um3,x_um,y_um,z_um,mean,max,touches_border,"
        )
        rows = np.array(list(csv.reader(file)), float)
    rows = rows[(rows[:, 0] == where.get("t", 0)) & (rows[:, 1] == where.get("c", 0)), 2:11]
    expected = [
        [
            one.label,
            one.area,
            one.area * sides.prod(),
            *(np.add(one.centroid[::-1], 0.5) * sides),
            one.intensity_mean,
            one.intensity_max,
            0 in one.bbox[:3] or np.equal(one.bbox[3:], labels.shape).any(),
        ]
        for one in regionprops(labels, intensities)
    ]
    assert len(expected) > 5 and {row[-1] for row in expected} == {False, True}
    np.testing.assert_allclose(rows, expected, rtol=1e-9)


def test_objects_are_measured_on_the_unfiltered_data_after_its_geometry(spimray):
    data = write("in.tif", noise((2, 9, 2, 30, 40), "uint16"))
    steps = (
        "invert",
        "crop:start=3,0,1:step=1,2,1",
        "threshold:value=52000:channels=1",
        "label:channels=1",
    )
    spimray("filter", "in.tif", *(w for step in steps for w in ("-f", step)), "--measure", "m.csv")
    for time in range(2):
        kept = data[time, 1:, 1, ::2, 3:]
        assert_measured(
            "m.csv", ndimage.label(~kept > 52000)[0], kept, SIDES * (1, 2, 1), t=time, c=1
        )
    assert set(np.loadtxt("m.csv", delimiter=",", skiprows=1)[:, 1]) == {1}


def test_labels_from_a_file_are_measured(spimray, stack):
    labels = ndimage.label(stack > 55000)[0].astype(np.uint16) * 7
    tifffile.imwrite("labels.tif", labels, photometric="minisblack")
    spimray("filter", "in.tif", "--labels", "labels.tif", "--measure", "m.csv")
    assert_measured("m.csv", labels, stack, SIDES)


def test_a_pipelines_paths_start_from_its_folder_and_survive_in_a_scene(spimray, stack):
    Path("steps").mkdir()
    footprint = np.eye(3, dtype=np.uint8)
    tifffile.imwrite("steps/a: b.tif", footprint)
    Path("steps/p.txt").write_text(
        "# Notes\r\n\r\nminimum:footprint={@a: b.tif}  # {\r\n  invert\n"
    )
    words = "in.tif", "-f", "flip:axis=y", "--pipeline", "steps/p.txt", "-f", "flip:axis=x"
    spimray("render", *words, "--values", "v.tif", "-o", "steps/a.png", "--save-scene", "s.json")
    expected = ~ndimage.minimum_filter(stack[:, ::-1], footprint=footprint[None])[..., ::-1]
    np.testing.assert_array_equal(tifffile.imread("v.tif"), expected.max(0))
    assert (
        json.loads(Path("s.json").read_text())["filter"][1] == "minimum:footprint={@steps/a: b.tif}"
    )
    spimray("render", "--scene", "a.png", "-o", "b.png", cwd="steps")
    np.testing.assert_array_equal(read_png("steps/a.png"), read_png("steps/b.png"))
    spimray.fails("filter", *words, "-o", "steps/a: b.tif", saying="would be replaced", status=2)


def test_an_exact_picture_of_a_filtered_volume_stays_within_the_budget(spimray):
    data = write("in.tif", noise((60, 120, 130), "uint16"), "ZYX")
    words = "-f", "median", "-f", "top-hat:size=5", "--view", "xz", "--voxel-size", "1,1,1"
    outputs = "--values", "v.tif", "--report", "r.json"
    spimray("render", "in.tif", *words, "--exact", "--device-memory", "1M", *outputs)
    expected = ndimage.white_tophat(ndimage.median_filter(data, 3), 5).max(1)
    np.testing.assert_array_equal(tifffile.imread("v.tif"), expected)
    assert json.loads(Path("r.json").read_text())["peak_device_bytes"] <= 1 << 20


@pytest.mark.parametrize(
    "step", ["math:expr={max(v, 0) / 2 + x}", "generic:code=@f.cl", "generic:finish=a"]
)
def test_code_in_a_scene_needs_permission(spimray, stack, step):
    Path("s.json").write_text(json.dumps({"spimray": 1, "input": ["in.tif"], "filter": [step]}))
    for command, output in ("render", "a.png"), ("filter", "a.tif"):
        spimray.fails(command, "--scene", "s.json", "-o", output, saying="--allow-code", status=2)
    if step.startswith("math"):
        spimray("filter", "--scene", "s.json", "--allow-code", "-o", "a.tif")
        np.testing.assert_array_equal(tifffile.imread("a.tif"), stack / 2 + np.arange(21))


@pytest.mark.parametrize(
    ("step", "saying"),
    [
        ("gausian", "did you mean 'gaussian'? choose from mean, median,"),
        ("median:sigma=2", "step 2 (median): unknown key 'sigma'; choose from size, radius,"),
        ("median:size=-3", "-3 is outside the range from 1 to 10001"),
        ("median:size=2.5", "not a whole number"),
        ("median:size=1,2,3,4", "is not one number, x,y or x,y,z"),
        ("median:size=3:size=5", "given twice"),
        ("median:size=3:radius=1", "either 'size' or 'radius'"),
        ("median:3", "'3' is not key=value"),
        ("median:mode=edge", "choose from reflect, mirror, nearest, wrap, constant"),
        ("median:size=3:origin=2", "choose from -1 to 1"),
        ("median:size=999", "too large"),
        ("median:footprint=@zeros.tif", "it is empty"),
        ("median:footprint=zeros.tif", "as in footprint=@zeros.tif"),
        ("median:mode=constant:cval=nan", "uint16 cannot hold nan"),
        ("median:channels=1", "there is no channel '1'"),
        ("gaussian:sigma=nan", "not a finite number"),
        ("gaussian:sigma=1e4um", "1000 is the most"),
        ("threshold", "key 'value' is missing, as in threshold:value="),
        ("generic:reduce=mean:map=x", "give one of"),
        ("math:expr={v", "do not pair up"),
        ("crop:start=5:stop=5", "nothing is left along x"),
        ("deskew:angle=0", "not from 1 to 179"),
        ("isotropic:side=1e-9", "would be longer than"),
    ],
)
def test_a_bad_step_is_refused_without_a_device(spimray, stack, step, saying):
    tifffile.imwrite("zeros.tif", np.zeros((3, 3), np.uint8))
    words = "filter", "in.tif", "-f", "otsu:channels=0" if "nan" not in step else "flip", "-f", step
    spimray.fails(*words, "-o", "out.tif", saying=saying, status=2, env={"SPIMRAY_DEVICE": "none"})


def test_other_mistakes_are_named(spimray, stack):
    start = "filter", "in.tif", "--quiet"
    spimray.fails(*start, "-f", "median", saying="no output is named", status=2)
    spimray.fails(*start, "-f", "median", "-o", "in.tif", saying="would be replaced", status=2)
    spimray.fails(
        *start, "-f", "otsu", "--measure", "m.csv", "-o", "a.tif", saying="no labels", status=2
    )
    spimray.fails(*start, "-f", "convolve:kernel=@no.tif", "-o", "a.tif", saying="no.tif")
    spimray.fails(*start, "--pipeline", "in.tif", "-o", "a.tif", saying="is no pipeline")
    little = "--device-memory", "64K", "-f", "flip", "-f", "median:size=41", "-o", "a.tif"
    spimray.fails(*start, *little, saying="filter step 2 (median): the smallest tile needs")


def test_the_reference_follows_the_table(spimray):
    page = (ROOT / "docs/filters.md").read_text()
    assert page == filter_reference.updated(page), "run ./dev docs"
    assert "sigma=x,y,z" in spimray("filters", "gaussian").stdout
