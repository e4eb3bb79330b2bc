"""Distances, holes, waists and spots, against SciPy, scikit-image and closed forms."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation
from skimage.feature import blob_log
from skimage.segmentation import watershed

from reference.filters import rotated
from support.library import DTYPES, LibraryError

SIDES = 0.3, 0.41, 1.1
TURN, CUBES = "rotate:angle=25", {"voxel_size": (1, 1, 1)}


def blobs(shape, level=0.0, sigma=2.5):
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), sigma)
    return field > level * field.std()


def places(shape, step=1):
    """Of the voxels, as z, y, x in the last axis."""
    return np.moveaxis(np.indices(shape), 0, -1) * (step, 1, 1)[-len(shape) :]


def balls(shape, centres, radii, step=1):
    """A mask, and in it the number of the ball on whose side of the waists a voxel lies."""
    at = places(shape, step)
    power = np.array([((at - c) ** 2).sum(-1) - r**2 for c, r in zip(centres, radii)])
    return power.min(0) < 0, (power.argmin(0) + 1) * (power.min(0) < 0)


def agreement(labels, truth):
    """The share of the objects' voxels that are right, once the numbers are matched one to one."""
    pairs, counts = np.unique([labels[truth > 0], truth[truth > 0]], axis=1, return_counts=True)
    assert np.array_equal(labels > 0, truth > 0) and labels.max() == truth.max()
    best = np.argsort(counts)[-truth.max() :]
    assert all(len(set(side)) == truth.max() for side in pairs[:, best])
    return counts[best].sum() / counts.sum()


def lights(shape, centres, size):
    at = places(shape)
    return sum(0.5 ** (4 * (((at - centre) / size) ** 2).sum(-1)) for centre in centres)


@pytest.mark.parametrize("shape", [(70, 141), (14, 40, 141), (9, 1, 5)])
@pytest.mark.parametrize("level", [-2.2, 1])
def test_distances_are_scipys_whole_in_tiles_and_by_box(shared_filters, form, shape, level):
    mask = blobs(shape, level)
    mask.flat[0] = False
    whole = shared_filters(form)(mask, "distance", voxel_size=SIDES)
    expected = ndimage.distance_transform_edt(mask, SIDES[: mask.ndim][::-1])
    assert whole.dtype == np.float32
    np.testing.assert_allclose(whole, expected, 1e-6)
    tiled = shared_filters(form, 256 << 10)(mask, "distance", voxel_size=SIDES)
    np.testing.assert_array_equal(tiled, whole)
    if shape[0] == 14:
        part = shared_filters(form)(mask, "distance", voxel_size=SIDES, box=((9, 7, 5), (99, 9, 6)))
        np.testing.assert_array_equal(part, whole[5:6, 7:9, 9:99])


@pytest.mark.parametrize(("shape", "memory"), [((301, 141), 256 << 10), ((131, 150, 19), 1 << 20)])
def test_long_distances_are_scipys_too(shared_filters, form, shape, memory):
    mask = np.ones(shape, bool)
    mask.flat[np.random.default_rng(0).choice(mask.size // 3, 9)] = False
    mask[-1, -3:] = False
    sides = 0.3, 0.41, 0.35
    whole = shared_filters(form)(mask, "distance", voxel_size=sides)
    expected = ndimage.distance_transform_edt(mask, sides[: mask.ndim][::-1])
    np.testing.assert_allclose(whole, expected, 1e-6)
    tiled = shared_filters(form, memory)(mask, "distance", voxel_size=sides)
    np.testing.assert_array_equal(tiled, whole)


def test_one_voxel_of_background_reaches_everywhere_and_none_nowhere(shared_filters):
    run, mask = shared_filters(memory=256 << 10), np.ones((40, 90, 70), np.uint8)
    assert np.isposinf(run(mask, "distance")).all() and (run(mask, "watershed") == 1).all()
    mask[1, 88, 3] = 0
    expected = np.linalg.norm(places(mask.shape) - (1, 88, 3), axis=-1)
    np.testing.assert_allclose(run(mask, "distance"), expected, 1e-6)
    assert any("distances are in voxels" in message for message in run.messages)


@pytest.mark.parametrize("shape", [(70, 141), (14, 40, 141)])
def test_holes_are_scipys(shared_filters, form, shape):
    mask = blobs(shape, -0.9, 1.2)
    expected = ndimage.binary_fill_holes(mask)
    assert (expected != mask).any() and not expected.all()
    for run in shared_filters(form), shared_filters(form, 256 << 10):
        np.testing.assert_array_equal(run(mask, "fill-holes"), np.uint8(expected), strict=True)


def test_a_hole_takes_its_labels_number_and_a_gap_between_labels_stays(run_once):
    labels = np.zeros((7, 12), np.uint16)
    labels[1:6, 1:5], labels[1:6, 5:11], labels[1:3, 7:11] = 700, 9, 4
    expected = labels.copy()
    expected[3, 4] = expected[3, 8] = 0
    labels = expected.copy()
    labels[2:4, 2] = labels[4, 6] = 0
    np.testing.assert_array_equal(run_once(labels, "fill-holes"), expected, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_any_type_serves_as_a_mask(run_once, dtype):
    mask, truth = balls((21, 33), [(10, 10), (10, 22)], [7, 7])
    data = (mask * (0.5 if "float" in dtype else -3 if dtype[0] == "i" else 200)).astype(dtype)
    expected = ndimage.distance_transform_edt(mask)
    np.testing.assert_allclose(run_once(data, "distance"), expected, 1e-6)
    assert agreement(run_once(data, "watershed"), truth) > 0.97
    data[10, 10] = 0
    np.testing.assert_array_equal(run_once(data, "fill-holes") != 0, mask)
    spot = (lights((21, 33), [(10, 20)], 4) * 100).round().astype(dtype)
    if dtype != "bool":
        assert np.unique(run_once(spot, "find-spots")).tolist() == [0, 1]


@pytest.mark.parametrize("step", [1, 3])
def test_touching_balls_part_at_their_waists_as_in_scikit_image(shared_filters, form, step):
    centres = np.array([(18, 14, 14), (21, 20, 32), (18, 36, 24), (30, 28, 44), (39, 12, 12)])
    mask, truth = balls((51 // step, 50, 58), centres, [12, 10, 9, 11, 6], step)
    labels = shared_filters(form)(mask, "watershed", voxel_size=(1, 1, step))
    assert ndimage.label(mask)[1] == 2 and agreement(labels, truth) > 0.98
    firsts = np.unique(labels, return_index=True)[1]
    assert labels.dtype == np.uint32 and (np.diff(firsts) > 0).all()

    markers = np.zeros_like(truth)
    markers[tuple((centres // (step, 1, 1)).T)] = range(1, 6)
    theirs = watershed(-ndimage.distance_transform_edt(mask, (step, 1, 1)), markers, mask=mask)
    assert agreement(labels, theirs) > 0.97
    tiled = shared_filters(form, 256 << 10)(mask, "watershed", voxel_size=(1, 1, step))
    np.testing.assert_array_equal(tiled, labels)
    assert shared_filters(form)(mask, "watershed:depth=1", voxel_size=(1, 1, step)).max() == 2


@pytest.mark.parametrize("step", [1, 4])
def test_long_and_bumpy_nuclei_stay_whole(run_once, step):
    rng, shape = np.random.default_rng(step), (44 // step, 44, 44)
    for bumps in 0, 0, 0, 0.1, 0.1, 0.1:
        at = (places(shape, step) - 21 - rng.random(3)) @ Rotation.random(None, rng).as_matrix()
        field = ndimage.gaussian_filter(rng.normal(size=shape), (2 / step, 2, 2))
        radii = (14, 9, 8) if bumps else (20, 9, 7)
        mask = np.linalg.norm(at / radii, axis=-1) < 1 + bumps * field / field.std()
        parts = ndimage.label(mask, np.ones((3, 3, 3)))[1]
        assert run_once(mask, "watershed", voxel_size=(1, 1, step)).max() == parts


def test_a_chain_of_balls_parts_alike_across_the_walls_of_batches(run_once):
    """There is one at every 128 planes, and with 128 of them at every 256 rows."""
    for axis, shape in (0, (270, 19, 19)), (1, (128, 270, 19)):
        centres = np.full((19, 3), 9)
        centres[:, axis] = np.arange(19) * 13 + 15
        mask, truth = balls(np.minimum(shape, np.roll((270, 19, 19), axis)), centres, [8] * 19)
        room = [(0, wanted - side) for wanted, side in zip(shape, mask.shape)]
        assert agreement(run_once(np.pad(mask, room), "watershed"), np.pad(truth, room)) == 1


def test_labels_are_split_each_by_itself_and_never_joined(run_once):
    mask, truth = balls((30, 60), [(12, 10), (12, 23)], [8, 8])
    labels = mask * np.uint16(40)
    labels[2:22, 36:46], labels[2:22, 46:56] = 7, 300
    truth[2:22, 36:46], truth[2:22, 46:56] = 3, 4
    assert agreement(run_once(labels, "watershed"), truth) == 1
    for other in 1, 999:
        embedded = run_once(np.where(mask, 40, other).astype(np.uint16), "watershed")
        assert (
            len(np.unique(embedded[mask])) == 2
            and not np.isin(embedded[~mask], embedded[mask]).any()
        )


def test_spots_are_found_where_they_are_on_a_slope_whole_and_in_tiles(shared_filters, form):
    rng, shape = np.random.default_rng(0), (20, 40, 141)
    centres = np.array([(9, y, x) for y in (9, 29) for x in range(10, 140, 20)]) + rng.random(
        (14, 3)
    )
    centres[1] = centres[0] + (0, 0, 6)
    background = np.linspace(20, 400, shape[2])
    light = lights(shape, centres, (5, 3, 3)) * rng.uniform(12, 20) * np.sqrt(background)
    data, step = rng.poisson(background + light).astype(np.uint16), "find-spots:size=1.5,1.5,5um"
    labels = shared_filters(form)(data, step, voxel_size=(0.5, 0.5, 1))
    assert labels.max() == len(centres)
    found = np.array(ndimage.center_of_mass(labels > 0, labels, range(1, labels.max() + 1)))
    assert np.linalg.norm(found[:, None] - centres, axis=-1).min(0).max() < 0.6
    tiled = shared_filters(form, 1 << 20)(data, step, voxel_size=(0.5, 0.5, 1))
    np.testing.assert_array_equal(tiled, labels)
    assert not shared_filters(form)(data, "find-spots:size=3:threshold=1000").any()


def test_spots_are_those_of_scikit_image_on_long_voxels(run_once):
    rng, shape, size = np.random.default_rng(0), (20, 48, 60), np.array((3, 5, 5))
    centres = (places((2, 3, 4)).reshape(-1, 3) + rng.uniform(0.4, 0.6, (24, 3))) * (10, 16, 15)
    data = rng.poisson(100 + 300 * lights(shape, centres, size)).astype(np.uint16)
    theirs = blob_log(data / 1.0, size / 2.355, size / 2.355, num_sigma=1, threshold=40)[:, :3]
    labels = run_once(data, "find-spots:size=1.5um", voxel_size=(0.3, 0.3, 0.5))
    assert sorted(labels[tuple(theirs.astype(int).T)]) == [*range(1, 25)] and labels.max() == 24


@pytest.mark.parametrize("shape", [(300, 300), (24, 60, 70)])
def test_noise_and_edges_hold_no_spots(run_once, shape):
    rng = np.random.default_rng(0)
    white = rng.normal(size=shape).astype(np.float32)
    lit = np.where(places(shape)[..., -2:] @ (1, 2) > 100, 2000, 20)
    for data in (
        white,
        ndimage.gaussian_filter(white, 1),
        rng.poisson(0.1, shape).astype(np.uint16),
        rng.poisson(np.linspace(5, 500, shape[-1]), shape).astype(np.uint16),
        rng.poisson(ndimage.gaussian_filter(lit, 4)).astype(np.uint16),
        np.full(shape, 7.3, np.float32),
    ):
        assert not run_once(data, "find-spots").any()


def test_missing_voxels_hide_no_spot_and_make_none(run_once):
    shape, centres = (16, 48, 48), np.array([(8, 10, 10), (8, 30, 27), (8, 38, 40)])
    light = 100 + 400 * lights(shape, centres, 4)
    data = np.random.default_rng(0).poisson(light).astype(np.float32)
    data[8, 11, 11] = data[4:12, 20:40, 8:24] = data[:, :8, 30:] = np.nan
    labels = run_once(data, "find-spots")
    assert labels[tuple(centres.T)].tolist() == [1, 2, 3] and labels.max() == 3
    assert not labels[np.isnan(data)].any()


def test_crowded_spots_are_not_taken_for_noise(run_once):
    rng, shape = np.random.default_rng(0), (36, 45, 54)
    centres = places((4, 5, 6)).reshape(-1, 3) * 9 + rng.uniform(3, 5, (120, 3))
    data = 300 * lights(shape, centres, 4) + rng.normal(100, 5, shape)
    assert run_once(data.astype(np.uint16), "find-spots").max() == 120


def test_padding_is_no_background_no_wall_of_a_hole_and_no_edge(run_once):
    mask = blobs((9, 40, 50), -0.8, 1.5)
    inside = rotated(np.ones(mask.shape), 25) > 0
    turned = run_once(mask, TURN, "threshold:value=0.5", **CUBES) > 0
    distances = run_once(mask, TURN, "threshold:value=0.5", "distance", **CUBES)
    np.testing.assert_allclose(
        distances, ndimage.distance_transform_edt(turned | ~inside) * inside, 1e-6
    )
    filled = run_once(mask, TURN, "threshold:value=0.5", "fill-holes", **CUBES)
    np.testing.assert_array_equal(filled, ndimage.binary_fill_holes(turned))
    parts = run_once(mask, TURN, "threshold:value=0.5", "watershed", **CUBES)
    np.testing.assert_array_equal(parts > 0, turned)

    data = np.random.default_rng(0).normal(1000, 5, mask.shape) + 99 * lights(
        mask.shape, [(4, 3, 25)], 4
    )
    assert run_once(np.float32(data), TURN, "find-spots", **CUBES).max() == 1


@pytest.mark.parametrize("step", ["distance", "fill-holes", "watershed", "find-spots"])
def test_a_single_voxel_runs_and_a_run_can_be_cancelled_at_any_time(run_once, step):
    assert not run_once(np.zeros((1, 1), np.uint16), step).any()
    mask, calls = blobs((9, 20, 30)), []
    expected = run_once(mask, step, progress=lambda *call: calls.append(call) or True)
    assert all(0 <= call[2] <= 1 for call in calls)
    # How often the calling thread reports depends on what the others leave it.
    for last in np.linspace(0, len(calls) - 1, 7).astype(int)[:-1]:
        answers = iter([True] * last + [False])
        try:
            run_once(mask, step, progress=lambda *_, answers=answers: next(answers, False))
        except LibraryError as error:
            assert "cancel" in str(error)
        else:
            assert list(answers), "it went on after it was cancelled"
    np.testing.assert_array_equal(run_once(mask, step), expected)


def test_a_spot_needs_a_size(run_once):
    with pytest.raises(LibraryError, match="at least 1 voxel wide"):
        run_once(np.zeros((5, 5), np.uint8), "find-spots:size=0.5")
