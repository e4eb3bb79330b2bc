"""The filter `drift` lays each time point on the first."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from support.filtering import Filters
from support.mosaics import cut, texture

WHOLE, SIZE, START = texture((30, 70, 80), 2), (16, 40, 48), np.array([7, 15, 16])
INSIDE = (..., slice(4, -4), slice(8, -8), slice(8, -8))
STEPS = np.array([[0, 0, 0], [1, -2, 3], [0, -4, 5], [-2, -1, 6], [-1, 3, 2]])


@pytest.fixture(scope="module")
def run():
    filters = Filters()
    yield filters
    filters.close()


def film(ways, whole=WHOLE):
    """With the axes t, c, z, y and x."""
    return np.float32([[cut(whole, START + way, SIZE)] for way in ways])


def offset(moved, still):
    """In voxels along z, y and x, by least squares on the gradient."""
    slopes = np.stack([slope[INSIDE].ravel() for slope in np.gradient(still)], 1)
    return np.linalg.lstsq(slopes, (moved - still)[INSIDE].ravel(), rcond=None)[0]


def test_whole_steps_are_undone_exactly_and_leave_padding(run):
    data = film(STEPS)
    result = run(data, "drift")
    assert_allclose(result[INSIDE], np.broadcast_to(data[0], data.shape)[INSIDE], atol=0.01)
    assert not result[3, ..., :6].any() and result[0].all()
    assert_allclose(
        run(data, "drift", "minimum")[3, 0, 8, 20, 6], data[0, 0, 7:10, 19:22, 6:8].min()
    )


def test_errors_do_not_add_up_over_a_long_noisy_film_that_bleaches(run):
    rng = np.random.default_rng(0)
    ways = np.cumsum([[0, 0, 0], *rng.normal(0, 0.5, (23, 3))], 0)
    clean = film(ways)
    seen = clean * np.linspace(1, 0.5, 24)[:, None, None, None, None]
    seen += rng.normal(0, 100, seen.shape)
    result = run(np.concatenate([np.float32(seen), clean], 1), "drift:reference=0")
    assert np.abs([offset(now, clean[0, 0]) for now in result[:, 1]]).max() < 0.15


def cells(places, shape):
    volume = np.zeros(shape, np.float32)
    for place in places:
        bells = [
            np.exp(-((np.arange(n) - at) ** 2) / 12, dtype="f4") for n, at in zip(shape, place)
        ]
        volume += 1000 * np.einsum("z,y,x->zyx", *bells)
    return volume


@pytest.mark.parametrize("count, wandering", [(1, 0), (150, 1)])
def test_a_lone_cell_is_followed_and_a_crowd_by_its_mean(run, count, wandering):
    rng, shape, way = np.random.default_rng(0), (32, 200, 200), np.array([2.4, -15.3, 18.6])
    places = rng.uniform((10, 30, 30), (20, 170, 170), (count, 3))
    own = rng.normal(0, wandering, places.shape)
    still, moved = cells(places, shape), cells(places + way, shape)
    seen = np.stack([still, cells(places + way + own - own.mean(0), shape)]) + rng.normal(
        0, 9, (2, *shape)
    )
    result = run(np.float32([[seen[0], still], [seen[1], moved]]), "drift:reference=0")
    assert np.abs(offset(result[1, 1], still)).max() < 0.3


def test_hot_pixels_do_not_hold_the_specimen_still(run):
    rng, clean = np.random.default_rng(0), film(STEPS[:2])
    seen = clean + rng.normal(0, 20, clean.shape) + 60000 * (rng.random(SIZE[1:]) < 0.003)
    result = run(np.concatenate([np.float32(seen), clean], 1), "drift:reference=0")
    assert np.abs(offset(result[1, 1], clean[0, 0])).max() < 0.15


@pytest.mark.parametrize("noise", [0, 5])
def test_beads_of_one_voxel_are_no_hot_pixels(run, noise):
    rng = np.random.default_rng(0)
    clean = film(STEPS[:2], 3000.0 * (rng.random(WHOLE.shape) < 0.002))
    seen = np.float32(np.round(clean + rng.normal(0, noise, clean.shape)))
    result = run(np.concatenate([seen, clean], 1), "drift:reference=0:interpolation=nearest")
    assert_allclose(result[1, 1][INSIDE], clean[0, 0][INSIDE], atol=1)


def test_a_blank_time_point_is_bridged_and_told(run):
    data = film(STEPS)
    data[2] = 100
    assert_allclose(run(data, "drift")[4][INSIDE], data[0][INSIDE], atol=0.01)
    assert any("1 time point(s), the first being 2, cannot be" in line for line in run.messages)


def test_the_reference_channel_decides_for_all(run):
    moving, still = film(STEPS), film(0 * STEPS, texture(WHOLE.shape, seed=1))
    data = np.concatenate([moving, still], 1)
    assert_array_equal(run(data, "drift:reference=1"), data)
    result = run(data, "drift:reference=0")[1, 1]
    assert_allclose(result[INSIDE], np.roll(still[0, 0], STEPS[1], (0, 1, 2))[INSIDE], atol=0.01)


def test_nearest_keeps_the_type_and_one_time_point_stays(run):
    data = film(STEPS[:2] * 1.1).astype(np.uint16)
    result = run(data, "drift:interpolation=nearest")
    assert result.dtype == np.uint16
    assert_array_equal(result[1][INSIDE], np.roll(data[1], STEPS[1], (1, 2, 3))[INSIDE])
    assert_array_equal(run(data[:1], "drift"), data[:1])


def test_labels_follow_their_image(spimray):
    data = film(STEPS[:3])[:, 0].astype(np.uint16)
    labels = np.zeros_like(data)
    for time, (z, y, x) in enumerate(STEPS[:3]):
        labels[time, 7 - z : 9 - z, 20 - y : 23 - y, 24 - x : 28 - x] = 5
    for name, array in ("in.tif", data), ("labels.tif", labels):
        tifffile.imwrite(name, array, imagej=True, metadata={"axes": "TZYX"})
    spimray("filter", "in.tif", "--labels", "labels.tif", "-f", "drift", "--measure", "cells.csv")
    table = np.genfromtxt("cells.csv", delimiter=",", names=True)
    centres = [table[f"{axis}_voxels"] for axis in "xyz"]
    assert_array_equal(centres, [[26] * 3, [21.5] * 3, [8] * 3])


def test_a_wrong_reference_is_named(spimray):
    tifffile.imwrite("in.tif", film(STEPS[:2])[:, 0], imagej=True, metadata={"axes": "TZYX"})
    words = "filter", "in.tif", "-f", "drift:reference=3", "-o", "out.tif"
    spimray.fails(*words, saying="key 'reference'", status=2)
