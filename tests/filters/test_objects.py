"""Thresholds, labels, and geometry, beyond what every filter is tested for."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.filters import threshold_otsu

from reference.filters import assert_close, binned, deskewed, noise, rotated


@pytest.mark.parametrize("connectivity", [1, 2, 3])
@pytest.mark.parametrize("share", [0.1, 0.3, 0.6])
def test_labels_are_scipys_across_tiles(shared_filters, connectivity, share):
    mask = np.random.default_rng(0).random((13, 40, 301)) < share
    expected, _ = ndimage.label(mask, ndimage.generate_binary_structure(3, connectivity))
    for memory in 0, 96 << 10:
        labels = shared_filters(memory=memory)(mask, f"label:connectivity={connectivity}")
        np.testing.assert_array_equal(labels, expected)


def test_a_row_that_tiles_cut_is_one_object(shared_filters):
    labels = shared_filters(memory=96 << 10)(np.ones((2, 200_000), np.uint8), "label")
    assert (labels == 1).all()


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16", "int32", "float32", "float64"])
def test_otsu_and_percentiles_take_several_passes_in_little_memory(shared_filters, dtype):
    rng = np.random.default_rng(0)
    data = np.where(rng.random((20, 60, 70)) < 0.3, rng.normal(170, 20, 70), rng.normal(60, 15, 70))
    data = (data.clip(0, 255) * (1 if dtype == "uint8" else 100)).astype(dtype)
    low, high = np.percentile(data.astype(float), (1, 99.8))
    for run in shared_filters(), shared_filters(memory=96 << 10):
        np.testing.assert_array_equal(run(data, "otsu"), data > threshold_otsu(data))
        assert_close(
            run(data, "normalize:low=1:high=99.8"), (data - low) / (high - low), np.zeros(1)
        )


def test_statistics_leave_out_what_is_not_finite_and_bear_a_flat_image(run_once):
    data = np.array([[np.nan, -np.inf, 2, 2, 4, 10, np.inf]], np.float32)
    np.testing.assert_array_equal(run_once(data, "normalize"), (data - 2) / 8)
    np.testing.assert_array_equal(run_once(data, "otsu"), [[0, 0, 0, 0, 0, 1, 1]])
    for flat in np.full((3, 4), 7, np.uint16), np.full((3, 4), np.nan, np.float32):
        assert not run_once(flat, "otsu").any() and not run_once(flat, "voronoi-otsu").any()
    assert not run_once(np.full((3, 4), 7, np.uint16), "normalize").any()


def test_comparisons_and_casts_are_exact(run_once):
    wide = np.array([[16777216, 16777217, 4294967295]], np.uint32)
    np.testing.assert_array_equal(run_once(wide, "threshold:value=16777216"), [[0, 1, 1]])
    np.testing.assert_array_equal(run_once(wide, "remove-small:size=1"), wide)
    np.testing.assert_array_equal(run_once(np.float32([[0.1]]), "threshold:value=0.1"), [[1]])
    floats = np.float32([[-1e30, -0.6, 0.5, 1.5, 2.5001, 254.6, 1e30, np.nan]])
    np.testing.assert_array_equal(
        run_once(floats, "cast:type=uint8"), [[0, 0, 0, 2, 3, 255, 255, 0]]
    )
    np.testing.assert_array_equal(
        run_once(floats, "cast:type=int32")[0, [0, 6]], [-(2**31), 2**31 - 1]
    )
    np.testing.assert_array_equal(run_once(wide, "threshold:value=2e7", "invert"), [[1, 1, 0]])


def test_touching_nuclei_are_parted_at_the_waist(run_once):
    z, y, x = np.ogrid[:21, :21, :40]
    pair = sum(np.exp(-((z - 10) ** 2 + (y - 10) ** 2 + (x - at) ** 2) / 30) for at in (13, 26))
    assert run_once(pair, "gaussian:sigma=2", "otsu", "label").max() == 1
    labels = run_once(pair, "voronoi-otsu")
    assert set(labels[..., :20].flat) == {0, 1} and set(labels[..., 20:].flat) == {0, 2}


def test_each_time_point_and_channel_goes_its_own_way(run_once):
    data = noise((2, 3, 4, 9, 11), "uint16") // np.uint16([1, 50]).reshape(2, 1, 1, 1, 1)
    result = run_once(data, "median:channels=0,ch2", "otsu:channels=2")
    assert result.dtype == np.uint16
    for time in range(2):
        last = ndimage.median_filter(data[time, 2], 3)
        expected = (
            ndimage.median_filter(data[time, 0], 3),
            data[time, 1],
            last > threshold_otsu(last),
        )
        np.testing.assert_array_equal(result[time], expected)


@pytest.mark.parametrize(
    ("step", "function", "voxel_size"),
    [
        ("crop:start=1,2:step=2,3,2", lambda v: v[::2, 2::3, 1::2], (2, 6, 6)),
        ("crop:stop=5,,999", lambda v: v[..., :5], (1, 2, 3)),
        ("flip:axis=z", lambda v: v[::-1], (1, 2, 3)),
        ("transpose:order=yzx", lambda v: v.transpose(2, 0, 1), (2, 3, 1)),
        ("rotate:angle=90", lambda v: np.rot90(v, 1, (1, 2)), (2, 1, 3)),
        ("rotate:angle=-90:axis=x", lambda v: np.rot90(v, -1, (0, 1)), (1, 3, 2)),
        ("rotate:angle=180:axis=y", lambda v: np.rot90(v, 2, (0, 2)), (1, 2, 3)),
        ("bin:size=4,3,2:reduce=max", lambda v: binned(v, (2, 3, 4), np.nanmax), (4, 6, 6)),
        ("bin:size=2:reduce=sum", lambda v: binned(v, (2, 2, 2), np.nansum), (2, 4, 6)),
        ("project:axis=x:reduce=max", lambda v: v.max(2)[None], (2, 3, 11)),
        ("project:reduce=std", lambda v: v.std(0)[None], (1, 2, 15)),
        (
            "scale:factor=2,1,0.4",
            lambda v: ndimage.zoom(v, (0.4, 1, 2), order=1, mode="nearest", grid_mode=True),
            (0.5, 2, 7.5),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_geometry_keeps_the_voxel_size_true(run, step, function, voxel_size):
    data = noise((5, 7, 11), "uint16")
    result = run(data, step, voxel_size=(1, 2, 3))
    np.testing.assert_allclose(result, function(data.astype(float)), rtol=1e-6, atol=0.3)
    assert run.voxel_size == voxel_size


def test_a_turn_keeps_a_ball_round_in_a_stack_with_wide_steps(run_once):
    data = noise((9, 11, 13), "uint16")
    assert_close(
        run_once(data, "rotate:angle=-40:axis=y"), rotated(data * 1.0, -40, (-1, -3)), data
    )
    z, y, x = np.ogrid[-7:8, -20:21, -20:21]
    ball = np.exp(-((3 * z) ** 2 + y**2 + x**2) / 72)
    turned = run_once(ball, "rotate:angle=35:axis=y", voxel_size=(1, 1, 3))
    assert run_once.voxel_size == (1, 1, 1)
    spreads = np.cov(np.indices(turned.shape).reshape(3, -1), aweights=turned.ravel())
    np.testing.assert_allclose(spreads, 36 * np.eye(3), atol=2)


@pytest.mark.parametrize(("angle", "step"), [(30, 0.4), (-30, 0.4), (31.8, -0.4), (148.2, 0.4)])
def test_a_bead_near_a_corner_lands_where_the_geometry_says(shared_filters, angle, step):
    """The scan goes in steps of 0.4 µm, and the bead, 0.3 µm wide, must stay so."""
    shape, pixel, sigma = (30, 60, 400), 0.1, 0.3 / 2.355
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))

    def world(c, b, a):
        return np.array([-b * pixel * sin, b * pixel * cos + c * step, a * pixel])

    bead = world(25.5, 50.2, 390.3)
    apart = world(*np.indices(shape) + 0.5) - bead.reshape(3, 1, 1, 1)
    scan = np.exp(-(apart**2).sum(0) / (2 * sigma**2)).astype(np.float32)
    bead -= world(*np.indices((2, 2, 2)) * np.reshape(shape, (3, 1, 1, 1))).min((1, 2, 3))

    spelt, sides = f"deskew:angle={angle}:step={step}", {"voxel_size": (pixel, pixel, 9)}
    whole = shared_filters()(scan, spelt, **sides)
    assert "a wrong sign mirrors" in shared_filters().messages[0]
    np.testing.assert_allclose(
        (np.add(ndimage.center_of_mass(whole), 0.5)) * pixel, bead, atol=0.01
    )
    np.testing.assert_allclose(
        whole[..., 380:], deskewed(scan[..., 380:], angle, step, (pixel,) * 3), atol=1e-5
    )
    cropped = shared_filters(memory=256 << 10)(scan, spelt, "crop:start=370,5,2", **sides)
    np.testing.assert_array_equal(cropped, whole[2:, 5:, 370:])
    across = shared_filters()(scan.swapaxes(1, 2), f"{spelt}:axis=x", **sides)
    np.testing.assert_allclose(across.swapaxes(1, 2), whole, atol=1e-5)


def test_cancelling_ends_a_long_filter_at_once_and_harms_nothing(run_once):
    data, calls = noise((64, 256, 256), "uint16"), []
    with pytest.raises(Exception, match="^cancelled while"):
        run_once(data, "median:size=25", progress=lambda *_: calls.append(1) or len(calls) < 12)
    assert len(calls) == 12
    np.testing.assert_array_equal(run_once(data[0], "flip:axis=y"), data[0, ::-1])
