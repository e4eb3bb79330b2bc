"""Cameras, sizes and cuts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reference.caster import camera_axes
from support import phantoms
from support.library import DEPTH, VALUES, LibraryError


def centroid(values):
    """Where the light lies, as u and v from the middle of the picture."""
    weights = np.nan_to_num(values)
    v, u = np.indices(values.shape) + 0.5 - np.reshape(values.shape, (2, 1, 1)) / 2
    return np.array([np.average(u, weights=weights), np.average(v, weights=weights)])


@pytest.mark.parametrize("view", ["xy", "xz", "zy"])
def test_a_lit_centre_is_centred_and_symmetric(render, view):
    values = render(phantoms.spot((5, 5, 5), (2, 2, 2)), view=view, size="40x40").values
    assert_allclose(centroid(values), 0, atol=1e-3)
    assert_allclose(values, values[::-1, ::-1], atol=200)
    assert_allclose(values, values.T, atol=200)


def test_three_unequal_arms_are_never_mirrored(render):
    corner, lengths = np.array((4, 5, 6)), (24, 16, 9)
    channels = np.zeros((3, 20, 26, 32), np.uint16)
    channels[0, 6, 5, 4:29] = channels[1, 6, 5:22, 4] = channels[2, 6:16, 5, 4] = 1000
    assert_array_equal(render(channels).values, channels.max(1))

    middles = corner + 0.5 + np.diag(lengths) / 2 - (16, 13, 10)
    rng = np.random.default_rng(5)
    for view in ("xy", "xz", "zy") * 5:
        turns = {"view": view, **phantoms.random_turns(rng)}
        r, d, _ = camera_axes(**turns)
        for values, middle in zip(render(channels, pixel_size=0.25, **turns).values, middles):
            assert_allclose(0.25 * centroid(values), (middle @ r, middle @ d), atol=0.15)


@pytest.mark.parametrize("size", [(300, 100), (100, 300)])
def test_a_ball_is_round_centred_and_whole_in_any_frame(render, size):
    lit = render(phantoms.ball((40, 40, 40), (20, 20, 20), 15), size=size).values > 20000
    assert lit.shape == size[::-1]
    assert_allclose(centroid(lit), 0, atol=0.05)
    assert lit.any(0).sum() == lit.any(1).sum() == pytest.approx(2 * 15 / 0.4, abs=1.5)
    assert lit.sum() == pytest.approx(np.pi * (15 / 0.4) ** 2, rel=0.01)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_thin_sheet_stays_whole_and_even_as_it_turns(render, axis):
    volume = np.zeros((9, 45, 45), np.uint16)
    np.moveaxis(volume, axis, 0)[volume.shape[axis] // 2] = 10000
    view = ("xy", "xz", "zy")[axis]
    for azimuth in np.arange(0, 45 if axis else 80, 1.7):
        values = render(volume, voxel_size=(1, 1, 5), view=view, azimuth=azimuth).values
        half_width = 22.5 * np.cos(np.radians(azimuth))
        across = np.abs(np.arange(values.shape[1]) + 0.5 - values.shape[1] / 2)
        assert values.shape[0] == 45
        sheet = values[:, across < half_width - 0.1]
        assert_allclose(sheet, 10000, atol=50 if azimuth < 45 else 500)
        assert not (values[:, across > half_width + 6] > 0).any()


def test_a_thin_sheet_along_a_diagonal_has_no_holes(render):
    z, _, x = np.indices((64, 5, 64))
    volume = np.where(x + z == 63, 1000, 0).astype(np.uint16)
    for azimuth in (35, 40, 45, 50):
        camera = {"azimuth": azimuth, "size": "200x9", "pixel_size": 0.3}
        assert render(volume, **camera).values.min() > 400  # the field's ridge is at least 500
        assert np.isfinite(render(volume, mode="iso", iso=400, **camera).values).all()


@pytest.mark.parametrize("planes", [1, 2])
@pytest.mark.parametrize("mode", phantoms.MODES)
def test_a_stack_of_one_or_two_planes_is_visible(render, planes, mode):
    volume = np.zeros((planes, 64, 64), np.uint16)
    volume[:, 16:48, 16:48] = 30000
    for camera in ({}, {"azimuth": 40}, {"azimuth": 25, "elevation": 60}, {"azimuth": 90}):
        if mode == "min" and camera == {"azimuth": 90}:
            continue  # every ray also crosses the dark border
        brightness = render(volume, mode=mode, **camera).rgb.max(-1)
        assert brightness[brightness.shape[0] // 2, brightness.shape[1] // 2] > 50


@pytest.mark.parametrize("shape", [(1, 1, 1), (31, 13, 7)])
def test_odd_sizes_are_right_up_to_the_last_row_and_column(render, shape):
    volume = phantoms.noise(shape)
    depth, height, width = shape
    corner = {"size": "101x67", "pixel_size": 1, "center": (width - 50.5, height - 33.5, 0)}
    expected = np.full((67, 101), np.nan)
    expected[-height:, -width:] = volume.max(0)
    assert_array_equal(render(volume, **corner).values, expected)
    assert np.isfinite(render(volume, size="101x67", zoom=20, azimuth=30).values).all()


def test_the_picture_fits_the_outline(render_once):
    volume, size = np.ones((10, 20, 30), np.uint16), {"voxel_size": (0.5, 0.25, 2)}
    frame = render_once(volume, **size)
    assert (frame.values.shape, frame.pixel_size) == ((20, 60), 0.25)
    width = 15 * np.cos(np.radians(30)) + 20 * np.sin(np.radians(30))
    assert render_once(volume, azimuth=30, **size).values.shape == (20, np.ceil(width / 0.25))
    assert render_once(volume, size="100x100", **size).pixel_size == pytest.approx(0.15)
    assert render_once(volume, center=(0, 0, 0), pixel_size=1, **size).values.shape == (10, 30)
    zoomed = render_once(volume, zoom=4, **size)
    assert (zoomed.values.shape, zoomed.pixel_size) == ((20, 60), 0.25 / 4)
    assert render_once(np.ones((1, 4, 8192), np.uint16)).values.shape == (2, 4096)


def test_perspective_keeps_the_scale_of_the_centres_plane(render):
    options = {"size": "120x100", "pixel_size": 0.5, "perspective": 50, "mode": "sum"}
    distance = 100 * 0.5 / (2 * np.tan(np.radians(25)))
    for z in (4, 20, 36):
        values = render(phantoms.spot((41, 41, 41), (30, 14, z)), **options).values
        expected = np.array((10, -6)) / 0.5 * distance / (distance + z - 20)
        assert_allclose(centroid(values), expected, atol=0.15)


def test_a_camera_inside_sees_nothing_behind_it(render):
    volume = np.zeros((80, 21, 21), np.uint16)
    volume[:30], volume[60, 10, 10] = 60000, 1000
    options = {"size": "21x21", "pixel_size": 0.5, "perspective": 90}  # the eye is at z = 34.75
    assert render(volume, **options).values.max() == pytest.approx(1000, rel=0.01)


def modelview_of(eye_distance=0, **turns):
    r, d, f = camera_axes(**turns)
    matrix = np.eye(4)
    matrix[:3, :3], matrix[2, 3] = (r, -d, -f), -eye_distance
    return matrix


def ortho(half_width, half_height, near, far):
    matrix = np.diag((1 / half_width, 1 / half_height, -2 / (far - near), 1))
    matrix[2, 3] = -(far + near) / (far - near)
    return matrix


def frustum(degrees, aspect, near, far):
    focal = 1 / np.tan(np.radians(degrees) / 2)
    matrix = np.diag((focal / aspect, focal, (far + near) / (near - far), 0))
    matrix[2, 3], matrix[3, 2] = 2 * far * near / (near - far), -1
    return matrix


def test_the_xy_view_as_matrices_is_exact(render):
    volume = phantoms.noise((10, 20, 40))
    matrices = {"modelview": np.diag((1, -1, -1, 1)), "projection": ortho(1, 0.5, -1, 1)}
    assert_array_equal(render(volume, **matrices).values, volume.max(0))
    matrices["projection"] = ortho(1, 0.5, -0.1, 0.05)  # near and far keep planes 3 to 5
    assert_array_equal(render(volume, **matrices).values, volume[3:6].max(0))
    matrices["projection"] = -3 * matrices["projection"]
    assert_array_equal(render(volume, **matrices).values, volume[3:6].max(0))


@pytest.mark.parametrize("degrees", [0, 30, 110])
def test_matrices_give_the_picture_of_the_options_they_stand_for(render, degrees):
    volume, turns = phantoms.blobs((12, 28, 36)), {"azimuth": 40, "elevation": -15, "roll": 20}
    common = {"size": "60x40", "voxel_size": (1, 1, 2), "mode": "iso", "iso": 9000}
    common["layers"], half_side = VALUES | DEPTH, 18
    expected = render(volume, pixel_size=0.75, perspective=degrees, **turns, **common)
    if degrees:
        distance = 15 / np.tan(np.radians(degrees) / 2) / half_side
        projection = frustum(degrees, 1.5, 1e-4, 100)
    else:
        distance, projection = 5, ortho(22.5 / half_side, 15 / half_side, 1, 9)
    frame = render(
        volume, modelview=modelview_of(distance, **turns), projection=projection, **common
    )
    assert np.isfinite(expected.depth).mean() > 0.05
    assert frame.pixel_size == pytest.approx(0.75)
    assert_allclose(frame.depth, expected.depth, atol=0.02)
    assert np.abs(frame.rgb.astype(int) - expected.rgb).max() <= 2


def test_a_singular_or_lone_matrix_is_refused(render_once):
    volume = np.ones((2, 2, 2), np.uint16)
    with pytest.raises(LibraryError, match="'modelview': the matrix is singular"):
        render_once(volume, modelview=np.arange(16) / 7, projection=np.eye(4))
    with pytest.raises(LibraryError, match="give both"):
        render_once(volume, projection=np.eye(4))


def test_a_crop_is_the_cropped_array_in_place(render):
    volume = phantoms.noise((20, 25, 30))
    part, crop = volume[3:17, :11, 9:], "9:,:11,3:17"
    assert_array_equal(render(volume, crop=crop).values, part.max(0))
    in_place = render(volume, crop=crop, center=(15, 12.5, 10), size="30x25", pixel_size=1).values
    assert_array_equal(in_place[:11, 9:], part.max(0))
    assert np.isnan(in_place[11:]).all() and np.isnan(in_place[:, :9]).all()

    camera = {"azimuth": 33, "elevation": 21, "window": (0, 65535)}
    expected = render(part, **camera).values
    render(volume, **camera)  # the crop now uses the resident whole
    assert_allclose(render(volume, crop=crop, **camera).values, expected, atol=0.01 * 65535)


@pytest.mark.parametrize("mode", ["max", "sum"])
def test_cuts_leave_samples_out_but_move_none(render, mode):
    volume = phantoms.noise((20, 25, 30))
    options = {"mode": mode, "azimuth": 33, "elevation": 21}
    plane = np.array((1, -2, 0.7, -3.3))
    halves = [render(volume, clip=side * plane, **options).values for side in (1, -1)]
    whole = render(volume, **options).values
    joined = np.fmax(*halves) if mode == "max" else np.nansum(halves, 0)
    differs = ~np.isclose(joined, whole, rtol=1e-5) & np.isfinite(whole)
    assert differs.mean() < 0.005  # a sample right on the plane belongs to both halves


def test_a_slab_keeps_the_planes_within_it(render):
    volume = phantoms.noise((20, 6, 7))
    options = {"voxel_size": (1, 1, 2), "center": (3.5, 3, 12)}
    assert_array_equal(render(volume, slab=8, **options).values, volume[4:8].max(0))
    assert_allclose(render(volume, slab=8, mode="sum", **options).values, volume[4:8].sum(0), 1e-6)


@pytest.mark.parametrize("thickness", [1, 1.5])
def test_a_slab_of_one_voxel_has_no_holes(render, thickness):
    volume = np.full((40, 40, 40), 7000, np.uint16)
    camera = {"azimuth": 45, "elevation": 35.26, "size": "60x60", "pixel_size": 0.3}
    assert_allclose(render(volume, slab=thickness, **camera).values, 7000)


def test_a_slab_thinner_than_a_voxel_is_pointed_out(new_renderer):
    render = new_renderer()
    for thickness in (3, 2.9):
        render(np.ones((4, 4, 4), np.uint16), slab=thickness, voxel_size=(1, 1, 3))
        assert any("thinner than a voxel" in text for text in render.messages) == (thickness < 3)


@pytest.mark.parametrize("mode", phantoms.MODES)
def test_nothing_leaks_through_a_clipping_plane(render, mode):
    voxel_size, (normal, offset) = (0.5, 0.5, 2), (np.array((2, 0, 1)), 50)
    z, _, x = np.indices((16, 30, 60)) + 0.5
    clean = np.full(x.shape, 20000, np.uint16)
    beyond = 2 * x * 0.5 + z * 2 > offset + 3  # one voxel's reach past the plane
    spoilt = np.where(beyond, 0 if mode == "min" else 60000, clean).astype(np.uint16)
    options = {"mode": mode, "window": (0, 60000), "voxel_size": voxel_size}
    options.update(clip=(*normal, offset), center=(19, 6, 13), crop="4:,2:,1:")
    for camera in ({}, {"azimuth": 200, "elevation": 25}, {"azimuth": -70, "perspective": 30}):
        assert_array_equal(
            render(spoilt, **options, **camera).rgba, render(clean, **options, **camera).rgba
        )


def test_a_clipping_plane_lies_where_it_is_asked_to(render):
    volume = np.full((16, 30, 60), 5, np.uint16)
    options = {"voxel_size": (0.5, 0.5, 2), "center": (15, 7.5, 10), "mode": "slice"}
    kept = np.isfinite(render(volume, clip=(2, 0, 1, 50), **options).values)
    assert_array_equal(kept, np.broadcast_to(np.arange(60) < 40, (30, 60)))


def test_the_most_channels_and_clipping_planes_work_together(render):
    channels = phantoms.noise((1024, 3, 16, 16))
    angles = np.linspace(0, 2 * np.pi, 256, endpoint=False)
    clips = [(np.cos(a), np.sin(a), 0, 8 * (np.cos(a) + np.sin(a)) + 6) for a in angles]
    in_disc = phantoms.distance((1, 16, 16), (8, 8, 0.5))[0] < 6
    values = render(channels, clip=clips, window=(0, 65535)).values
    assert_array_equal(values, np.where(in_disc, channels.max(1), np.nan))
    with pytest.raises(LibraryError, match="more than 256"):
        render(channels, clip=[*clips, clips[0]])


def test_inputs_with_different_voxels_share_one_world(render):
    fine, coarse = phantoms.spot((9, 39, 39), (28, 10, 4)), phantoms.spot((3, 13, 13), (9, 3, 1))
    inputs = (fine, (1, 1, 1)), (coarse, (3, 3, 3))
    for options in ({}, {"azimuth": 30, "elevation": 10}, {"crop": "18:,:21,:"}):
        small, large = render(*inputs, mode="sum", pixel_size=0.5, **options).values
        assert_allclose(centroid(small), centroid(large), atol=0.1)
