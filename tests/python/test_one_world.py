"""Inputs and labels of any size, place and clock, in one scene."""

import csv
import subprocess
import warnings
from pathlib import Path

import numpy as np
import pytest
import tifffile
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import spimray
from spimray import Source
from support.files import write_hyperstack, write_stack
from support.paths import COMMAND
from support.placed import write_nrrd, write_staged, write_translated

pytestmark = [
    pytest.mark.filterwarnings("error::spimray.ResultWarning"),
    pytest.mark.filterwarnings("ignore:.*has no field for the registration"),
]

VOLUME = np.random.default_rng(0).integers(1, 30000, (8, 12, 16), np.uint16)
TURNED = 'space units: "um" "um" "um"', "space directions: (0,-1,0) (1,0,0) (0,0,2)"
ORIGINALS = {
    "plain": lambda: write_stack("a.tif", VOLUME),
    "calibrated": lambda: write_hyperstack("a.tif", VOLUME),
    "staged": lambda: write_staged("a.tif", [VOLUME], [(1234.56, -78.9, 40)]),
    "untranslated": lambda: write_translated("a.zarr", VOLUME, (0.5, 0.5, 2)),
    "mirrored": lambda: write_translated("a.zarr", VOLUME, (0.5, -0.5, 2), (300, 20, -7)),
    "turned": lambda: write_nrrd("a.nrrd", VOLUME, *TURNED, "space origin: (100,-50,30)"),
    "without a unit": lambda: write_nrrd(
        "a.nrrd", VOLUME, "spacings: 0.5 0.5 1", "axis mins: 7 8 9"
    ),
}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*words):
    return subprocess.run([COMMAND, *map(str, words)], capture_output=True, text=True)


def measured(*words):
    done = command("filter", *words, "--measure", "m.csv")
    assert done.returncode == 0, done.stderr
    (row,) = csv.DictReader(Path("m.csv").read_text().splitlines())
    return [float(row[key]) for key in ("volume_um3", "x_um", "y_um", "z_um", "mean")]


@pytest.mark.parametrize("kind", ORIGINALS)
def test_a_crop_in_any_format_lies_on_its_original(kind):
    """Seen along z and y, with the crop's own planes cut out of the original by its voxels."""
    rng, original = np.random.default_rng(len(kind)), ORIGINALS[kind]()
    for ending in (".tif", ".ome.tif", ".ome.zarr"):
        start = rng.integers(0, [8, 6, 4])
        stop = start + rng.integers(2, [8, 6, 4], endpoint=True)
        step = "crop:start={},{},{}:stop={},{},{}".format(*start, *stop)
        Source(original).filter(step).save(f"part{ending}")
        crop = ",".join(map("{}:{}".format, start, stop))
        for view in ("xy", "xz"):
            how = {"view": view, "interpolation": "nearest", "mode": "sum"}
            whole, part = spimray.render(original, f"part{ending}", crop=crop, **how).values
            assert_allclose(part, whole, rtol=1e-5, err_msg=f"{step} {ending}")
            part, whole = spimray.render(
                f"part{ending}", original, crop="0:2,0:2,0:2", **how
            ).values
            assert_allclose(part, whole, rtol=1e-5, err_msg=f"{step} {ending}, the crop first")


def bead_at(*inputs, **options):
    """The centre of each channel's mass, as x, y, z in the scene."""
    how = {"center": (0, 0, 0), "pixel_size": 0.125, "size": 512, "mode": "sum", **options}
    places = (np.arange(512) + 0.5 - 256) * 0.125
    xy, xz = (np.nan_to_num(spimray.render(*inputs, view=v, **how).values) for v in ("xy", "xz"))
    sums = xy.sum(1), xy.sum(2), xz.sum(2)
    return np.transpose([along @ places / along.sum(1) for along in sums])


@pytest.fixture
def bead():
    """Its centre is 9, 7, 4 voxels from the corner."""
    volume = np.zeros((8, 12, 16), np.uint16)
    volume[3:5, 6:8, 8:10] = 1000
    return volume


@pytest.mark.parametrize(
    "options",
    [
        {"filter": "flip:axis=x"},
        {"filter": "transpose"},
        {"filter": "rotate:angle=30"},
        {"filter": ["bin:size=2", "flip:axis=z"]},
        {"filter": "deskew:angle=30"},
        {"deskew": "angle=30:step=1.5"},
        {"voxel_size": (3, 1, 1)},
    ],
)
def test_a_part_stays_on_the_whole_whatever_moves_that(bead, options):
    whole = Source(bead, spacing=(2, 0.5, 0.5), origin=(10, 20, 30))
    part = Source(bead[2:6, 4:10, 6:12], spacing=(2, 0.5, 0.5), origin=(14, 22, 33))
    alone = bead_at(whole, **options)[0]
    assert_allclose(bead_at(whole, part, **options), [alone, alone], atol=0.07)


@pytest.mark.parametrize("step", ["flip:axis=x", "transpose", "rotate:angle=30"])
@pytest.mark.parametrize("end", [12, 16])
def test_a_shifted_camera_stays_registered_through_a_flip_or_turn(bead, step, end):
    first = Source(bead, spacing=0.5, origin=(10, 20, 30))
    shifted = np.roll(bead, (-2, -6), (1, 2))[..., :end]
    second = Source(shifted, spacing=0.5, origin=(10, 21, 33))
    alone = bead_at(first, filter=step)[0]
    assert_allclose(bead_at(first, second, filter=step), [alone, alone], atol=0.07)


def test_scans_side_by_side_are_deskewed_where_the_stage_had_them(bead):
    scans = [Source(bead, spacing=1, origin=(0, y, 0)) for y in (0, 9)]
    for how in ({"deskew": "angle=30"}, {"filter": "deskew:angle=30"}):
        first, second = bead_at(*scans, **how)
        assert_allclose(second - first, (0, 9, 0), atol=0.02)


@pytest.mark.parametrize("step", ["flip:axis=x", "transpose", "deskew:angle=45"])
@pytest.mark.parametrize("end", [12, 16])
def test_labels_that_reach_past_their_data_stay_on_it(bead, step, end):
    block = np.pad(np.full((6, 8, 8), 1000, np.uint16), [(1, 1), (3, 1), (5, 3)])
    write_staged("a.tif", [block], [(100, 200, 300)], (1, 1, 1))
    write_staged("on.tif", [bead], [(100, 200, 300)], (1, 1, 1))
    shifted = np.roll(bead, (-2, -6), (1, 2))[..., :end]
    write_staged("past.tif", [shifted], [(106, 202, 300)], (1, 1, 1))
    on, past = (measured("a.tif", "--labels", name, "-f", step) for name in ("on.tif", "past.tif"))
    assert_allclose(past[1:4], on[1:4], atol=0.5)
    assert past[4] == pytest.approx(1000)


@pytest.mark.parametrize(
    "steps",
    [["crop:start=4,2,0", "bin:size=2"], ["crop:start=2,0,0", "scale:factor=2", "isotropic"]],
)
@pytest.mark.parametrize("kind", [write_stack, write_hyperstack])
def test_a_resampled_crop_lies_on_its_original(bead, kind, steps):
    with warnings.catch_warnings(action="ignore"):
        Source(kind("a.tif", bead)).filter(*steps).save("b.ome.zarr")
    first, second = bead_at("a.tif", "b.ome.zarr")
    assert_allclose(second, first, atol=0.02)


def test_a_deskewed_crop_lies_on_the_deskewed_whole(bead):
    scan = Source(bead, spacing=(1, 0.5, 0.5), origin=(10, 20, 30))
    scan.filter("deskew:angle=30").save("whole.tif")
    scan.filter("crop:start=4,3,2:stop=14,10,7", "deskew:angle=30").save("part.tif")
    first, second = bead_at("whole.tif", "part.tif")
    assert_allclose(second, first, atol=0.07)


def test_zero_is_the_first_corner_and_translate_moves_from_there(bead):
    left, right = (Source(bead, spacing=1, origin=(5, 500, x)) for x in (1000, 1020))
    assert left.origin == (5, 500, 1000) and Source(bead).origin is None
    assert_allclose(bead_at(right, left), [(9, 7, 4), (-11, 7, 4)], atol=0.01)
    moved = bead_at(left, right, translate=[(0, 0, 1), (3, -2, 0)])
    assert_allclose(moved, [(10, 7, 4), (29, 5, 7)], atol=0.01)
    assert_allclose(bead_at(left, right, placement="separate"), [(9, 7, 4)] * 2, atol=0.01)
    assert Source(write_hyperstack("a.tif", bead), translate="1,2,3").origin == (3, 2, 1)
    with pytest.raises(spimray.ArgumentError, match="1 triple for 2 inputs"):
        spimray.render(left, right, translate="1,2,3")
    with pytest.warns(spimray.ResultWarning, match="µm away from"):
        spimray.render(left, Source(bead, spacing=1, origin=(0, 0, 0)))


def test_coordinates_are_the_centres_of_voxels(bead):
    places = {a: 100 + s * np.arange(n) for a, s, n in zip("zyx", (2, 0.5, 0.5), bead.shape)}
    whole = xr.DataArray(bead, places, list("zyx"))
    assert Source(whole).origin == (99, 99.75, 99.75)
    assert_allclose(bead_at(whole, whole[2:, 4:, 6:]), [(4.5, 3.5, 8)] * 2, atol=0.01)


def test_what_states_no_position_coincides_or_is_said_to_lie_at_zero(bead):
    placed, there = Source(bead, spacing=1, origin=(50, 60, 70)), (9, 7, 4)
    binned = np.ascontiguousarray(bead[:, ::2, ::2])
    same_extent = Source(binned, spacing=(1, 2, 2))
    for inputs in ((placed, same_extent), (same_extent, placed), (placed, Source(bead))):
        assert_allclose(bead_at(*inputs), [there, there], atol=0.01)
    for inputs in ((placed, Source(binned)), (Source(binned), placed)):
        with pytest.warns(spimray.ResultWarning, match="cover the same field"):
            assert_allclose(bead_at(*inputs), [there, there], atol=0.01)
    with pytest.warns(spimray.ResultWarning, match="translate="):
        found = bead_at(placed, Source(bead[1:, 2:, 3:], spacing=1))
    assert_allclose(found, [there, (6, 5, 3)], atol=0.01)


def test_a_voxel_size_keeps_a_binned_input_in_proportion(bead):
    binned = Source(np.ascontiguousarray(bead[:, ::2, ::2]), spacing=(1, 2, 2))
    found = bead_at(Source(bead, spacing=1), binned, voxel_size=(2, 0.5, 0.5))
    assert_allclose(found, [(4.5, 3.5, 8)] * 2, atol=0.01)


def test_a_voxel_size_puts_stage_positions_to_use(bead):
    write_staged("a.tif", [bead, bead], [(100, 0, 0), (110, 0, 0)], voxel=None)
    with pytest.warns(spimray.ResultWarning, match="on top of each other"):
        spimray.render("a.tif", series="all")
    found = bead_at("a.tif", series="all", voxel_size=1, mode="max")
    assert_allclose(found, [(14, 7, 4)], atol=0.01)


def test_labels_of_any_grid_are_measured_where_they_lie(bead):
    write_staged("a.tif", [bead], [(100, 200, 300)])
    labels, expected = (bead > 0).astype(np.uint16), [4, 4.5, 3.5, 8, 1000]
    finer = labels.repeat(3, 1).repeat(3, 2)
    write_staged("part.tif", [labels[2:6, 5:, 7:12]], [(103.5, 202.5, 304)])
    write_staged("placeholder.tif", [labels], [(0, 0, 0)], (1, 1, 1))
    write_hyperstack("coarse.tif", labels[:, ::2, ::2], pixel=1)
    write_translated("fine.zarr", finer, (0.5 / 3, 0.5 / 3, 2))
    write_translated("back.zarr", labels[::-1], (0.5, 0.5, -2), (100.25, 200.25, 315))
    for name in ("part.tif", "placeholder.tif", "coarse.tif", "fine.zarr", "back.zarr"):
        assert_allclose(measured("a.tif", "--labels", name), expected, err_msg=name)
        (found,) = spimray.measure(name, "a.tif")
        assert_allclose([found["volume_um3"], *found["centroid_um"][::-1], found["mean"]], expected)
        assert_allclose(found["centroid_voxels"], (4, 7, 9))
    flipped = measured("a.tif", "--labels", "part.tif", "-f", "flip:axis=x")
    assert_allclose(flipped, [4, 3.5, 3.5, 8, 1000])
    write_stack("half.tif", labels[:, ::2, ::2])
    assert_allclose(measured("a.tif", "--labels", "half.tif"), expected)
    write_stack("loose.tif", labels[1:, 2:, 3:])
    assert (
        "do not fit"
        in command("filter", "a.tif", "--labels", "loose.tif", "--measure", "n.csv").stderr
    )
    assert_allclose(
        measured("a.tif", "--labels", "loose.tif", "--translate", "0,0,0;1.5,1,2"), expected
    )


def timed(times):
    """Each time point holds its number."""
    counts = np.arange(len(times), dtype=np.uint16)[:, None, None, None] + np.zeros((2, 4, 4), "u2")
    return xr.DataArray(counts, {"t": np.asarray(times, float)}, list("tzyx"))


@pytest.mark.parametrize(
    ("times", "shown"),
    [
        ([0, 25], [0, 0, 1, 1]),
        ([0, 4, 8, 12, 16, 20, 24, 28], [0, 2, 5, 7]),
        ([18, 29], [0, 0, 0, 1]),
        ([7000, 7001, 7019], [0, 1, 2, 2]),
    ],
)
def test_each_input_shows_the_time_point_nearest_to_that_of_the_first(times, shown):
    renderer = spimray.Renderer(timed([0, 10, 20, 30]), timed(times))
    assert [renderer.render(time=t).values[1, 0, 0] for t in range(4)] == shown


def test_without_times_a_shorter_input_stays_at_its_last():
    for name, count in (("long.tif", 4), ("short.tif", 2)):
        tifffile.imwrite(name, timed(range(count)).values, imagej=True, metadata={"axes": "TZYX"})
    with pytest.warns(spimray.ResultWarning, match="its last stays"):
        assert list(spimray.render("long.tif", "short.tif", time=3).values[:, 0, 0]) == [3, 1]


@pytest.mark.parametrize("exact", [False, True])
def test_a_coarse_input_is_reduced_less_than_a_fine_one(exact):
    rng = np.random.default_rng(1)
    fine, coarse = (rng.integers(1, 30000, (side,) * 3, np.uint16) for side in (192, 48))
    inputs = Source(coarse, spacing=4), Source(fine, spacing=1)
    how = {"interpolation": "nearest", "device_memory": "2M"}
    how |= {"reduce": (1, 2, 2), "exact": True} if exact else {}
    with warnings.catch_warnings(action="ignore"):
        frame = spimray.render(*inputs, **how)
    assert 1 < max(frame.reduction) <= 4
    assert_array_equal(frame.values[0], coarse.max(0).repeat(4, 0).repeat(4, 1))
