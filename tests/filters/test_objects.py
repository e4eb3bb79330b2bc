"""Thresholds, labels, and geometry, beyond what every filter is tested for."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.filters import threshold_otsu

from reference.filters import assert_close, binned, deskewed, noise, rotated, shrunk
from support.library import LibraryError


@pytest.mark.parametrize("connectivity", [1, 2, 3])
@pytest.mark.parametrize("share", [0.1, 0.3, 0.6])
def test_labels_are_scipys_across_tiles(shared_filters, connectivity, share):
    mask = np.random.default_rng(0).random((13, 40, 301)) < share
    expected, _ = ndimage.label(mask, ndimage.generate_binary_structure(3, connectivity))
    for memory in 0, 96 << 10:
        labels = shared_filters(memory=memory)(mask, f"label:connectivity={connectivity}")
        np.testing.assert_array_equal(labels, expected)


@pytest.mark.parametrize("shape", [(1100, 1001), (45, 130, 201), (2, 600, 999)])
@pytest.mark.parametrize(("connectivity", "share"), [(1, 0.4), (2, 0.2), (3, 0.1)])
def test_labels_are_scipys_where_cores_share_the_work(run_once, shape, connectivity, share):
    mask = np.random.default_rng(0).random(shape) < share
    mask[len(mask) // 2 : len(mask) * 3 // 4] = False
    expected, _ = ndimage.label(mask, ndimage.generate_binary_structure(mask.ndim, connectivity))
    np.testing.assert_array_equal(run_once(mask, f"label:connectivity={connectivity}"), expected)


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


@pytest.mark.parametrize(
    ("radii", "sides", "signal", "planes"),
    [
        ([2], (1, 1, 1), 900, None),
        ([5], (0.4, 0.4, 3), 500, None),
        ([6], (1, 1, 2), 25, None),
        ([13], (1, 1, 3), 40, None),
        ([5, 9], (1, 1, 2), 300, None),
        ([15], (1, 1, 1), 100, 1),
    ],
    ids=str,
)
def test_by_default_balls_are_found_at_their_true_size(run_once, radii, sides, signal, planes):
    rng, pitch = np.random.default_rng(0), 2 * max(radii) + 5
    shape = np.rint(np.array([2, 3, 3]) * pitch / sides[::-1]).astype(int)
    grid = np.ix_(*((np.arange(n) + 0.5) * side for n, side in zip(shape, sides[::-1])))
    truth = np.zeros(shape, int)
    for number, cell in enumerate(np.ndindex(2, 3, 3), 1):
        centre = (np.add(cell, 0.5) * pitch) + rng.uniform(-1, 1, 3)
        truth[sum((g - c) ** 2 for g, c in zip(grid, centre)) <= rng.choice(radii) ** 2] = number
    if planes:
        truth = truth[pitch // 2]
    brightness = np.append(0, rng.uniform(signal, 1.4 * signal, 18))
    data = rng.poisson(100 + brightness[truth]).astype(np.uint16)
    labels = run_once(data, "voronoi-otsu", voxel_size=sides)
    assert labels.max() == truth.max()
    for number in range(1, truth.max() + 1):
        found = labels == np.median(labels[truth == number])
        assert abs(found.sum() / (truth == number).sum() - 1) < 0.2


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int32", "float32"])
def test_small_objects_go_from_masks_and_from_labels_of_any_type(run_once, dtype):
    row = np.array([[7, 7, 7, 9, 9, 9, 4, 0, 7, 0, 9, 9]])
    for data, expected in (
        (row, [7, 7, 7, 9, 9, 9, 0, 0, 7, 0, 9, 9]),
        (row > 0, [1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 3, 3]),
        ((row > 0) * 100, [1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 3, 3]),
        (row[:, :6] * (row[:, :6] == 9), [0, 0, 0, 9, 9, 9]),
    ):
        result = run_once(data.astype(dtype), "remove-small:size=2")
        np.testing.assert_array_equal(result, [expected])


def test_labels_are_neither_merged_nor_mixed(run_once):
    dots = np.zeros((40, 40), np.uint16)
    dots[::2, ::2] = 5
    labels = ndimage.label(dots)[0]
    np.testing.assert_array_equal(run_once(dots, "label", "cast:type=int16"), labels)
    with pytest.raises(LibraryError, match="step 2 .*uint8 cannot hold the label 400"):
        run_once(dots, "label", "cast:type=uint8")
    for step in "bin:reduce=mean", "scale:factor=0.7:interpolation=linear", "project:reduce=sum":
        assert np.isin(run_once(dots, "label", step), labels).all()
        assert "would invent labels" in run_once.messages[0]

    large = np.uint32([[[[[2**31 + 1, 2**31 + 2, 2**31 + 3]]]]]).repeat(2, 1)
    result = run_once(large, "remove-small:size=1:channels=1", "gaussian", "threshold:value=0")
    np.testing.assert_array_equal(result[0, :, 0, 0], [[1, 1, 1], large[0, 1, 0, 0]])


def boxes_with(numbers, dtype):
    labels = np.zeros((12, 32, 32), dtype)
    labels[2:6, 3:11, 3:11], labels[6:10, 3:11, 3:11], labels[3:9, 19:28, 19:28] = numbers
    return labels


@pytest.mark.parametrize(
    "step", ["scale:factor=0.5", "isotropic", "rotate:angle=30", "deskew:angle=30", "bin:size=3"]
)
def test_nor_are_labels_and_masks_that_nothing_marks(run_once, step):
    specks = run_once(noise((12, 32, 32), "uint8") > 200, "label")
    for labels in (boxes_with((3, 900, 7), "u2"), boxes_with((1, 1, 1), "u1"), specks):
        result = run_once(labels, step, voxel_size=(0.5, 0.5, 2))
        assert result.dtype == labels.dtype and np.isin(result, labels).all()
        assert any("looks like labels" in message for message in run_once.messages)
    averages = ":reduce=mean" if "bin" in step else ":interpolation=linear"
    assert run_once(labels, step + averages).dtype == np.float32


def test_images_are_still_averaged_beside_them(run_once):
    enlarged = np.kron(noise((6, 16, 16), "uint16"), np.ones((2, 2, 2), "u2"))
    labels, phantom = boxes_with((3, 900, 7), "u2"), boxes_with((1000,) * 3, "u2")
    result = run_once(np.array([enlarged, labels, phantom]), "bin:size=4")
    np.testing.assert_array_equal(result[1], labels[2::4, 2::4, 2::4])
    for c, image in (0, enlarged), (2, phantom):
        np.testing.assert_allclose(result[c], binned(1.0 * image, (4, 4, 4), np.nanmean), 1e-6)


def test_binned_objects_do_not_grow(run_once):
    mask = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(48, 96, 96)), 2) > 0.05
    assert (run_once(mask, "label", "bin:size=4") > 0).mean() == pytest.approx(mask.mean(), 0.05)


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
        ("project:axis=x:reduce=max", lambda v: v.max(2)[None], (2, 3, 0)),
        ("project:reduce=std", lambda v: v.std(0)[None], (1, 2, 0)),
        (
            "scale:factor=2,1,1.6",
            lambda v: ndimage.zoom(v, (1.6, 1, 2), order=1, mode="nearest", grid_mode=True),
            (0.5, 2, 1.875),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_geometry_keeps_the_voxel_size_true(run, step, function, voxel_size):
    data = noise((5, 7, 11), "uint16")
    result = run(data, step, voxel_size=(1, 2, 3))
    np.testing.assert_allclose(result, function(data.astype(float)), rtol=1e-6, atol=0.3)
    assert run.voxel_size == voxel_size


@pytest.mark.parametrize("factor", [0.9, 2 / 3, 0.5, 0.25, 0.13, 0.01])
def test_shrinking_gives_every_voxel_the_same_weight(run, factor):
    data = noise((9, 20, 33), "uint16")
    result, expected = run(data, f"scale:factor={factor}"), data.astype(float)
    for axis, size in enumerate(result.shape):
        expected = shrunk(expected, axis, data.shape[axis] / size, size)
    np.testing.assert_allclose(result, expected, atol=200)
    np.testing.assert_allclose(result.mean(dtype=float), data.mean(), 1e-6)


def test_fine_stripes_leave_no_coarse_ones(shared_filters, form):
    stripes = np.zeros((120, 6, 40), np.uint16)
    stripes[::3] = 900
    run, sides = shared_filters(form), {"voxel_size": (1, 1, 0.25)}
    small = run(stripes, "isotropic:side=1", **sides)
    np.testing.assert_allclose(small[1:-1], 300, 0.01)
    np.testing.assert_allclose(run(stripes, "deskew:angle=90", **sides)[:, 1:-1], 300, 0.01)
    data, step = noise((40, 50, 60), "uint16"), "scale:factor=0.3,1.2,0.45"
    np.testing.assert_array_equal(shared_filters(form, 96 << 10)(data, step), run(data, step))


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
