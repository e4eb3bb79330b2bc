"""spimray.compat, against spimagine's formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from reference.spimagine import Rays
from spimray import compat
from spimray.compat import VolumeRenderer, mat4_ortho, mat4_rotation, mat4_translate

SIZE, UNITS = (36, 28), (1.0, 1.3, 2.0)
TURN = mat4_rotation(0.7, 1, 2, 0.5)
CAMERAS = {
    "default lens": (TURN, np.eye(4), (-1, 1) * 3),
    "beyond the far plane": (mat4_translate(0, 0, -9) @ TURN, mat4_ortho(-1, 1.2), (-1, 1) * 3),
    "cut, in perspective": (
        mat4_translate(0.1, 0, -2.5) @ TURN,
        compat.mat4_perspective(45, 1.3, 0.1, 2.4),
        (-0.8, 1, -1, 0.7, -1, 0.1),
    ),
}


@pytest.fixture(scope="module")
def blobs():
    z, y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in (30, 40, 56)), indexing="ij")
    big = 900 * np.exp(-((x - 0.15) ** 2 + (y + 0.1) ** 2 + z**2) / 0.35)
    return (big + 500 * np.exp(-((x + 0.6) ** 2 + (y - 0.5) ** 2 + (z + 0.3) ** 2) / 0.05)).astype(
        "f4"
    )


@pytest.fixture(params=CAMERAS)
def both(request, blobs):
    view, projection, bounds = CAMERAS[request.param]
    renderer = VolumeRenderer(SIZE)
    renderer.render(
        blobs, UNITS, 100, 1000, modelView=view, projection=projection, boxBounds=bounds
    )
    return renderer, Rays(blobs, SIZE, UNITS, view, projection, bounds)


def assert_mostly_close(found, expected, tolerance, share):
    assert found.shape == expected.shape and found.dtype == np.float32
    assert np.isclose(found, expected, 0, tolerance).mean() >= share


def test_max_project_and_its_alpha(both):
    renderer, rays = both
    picture, alpha = renderer.render(gamma=1.5, return_alpha=True)
    expected = ((rays.picture(rays.maximum) - 100) / 900).clip(0, 1) ** 1.5
    assert expected.max() > 0.7 and picture is renderer.output and alpha is renderer.output_alpha
    assert_allclose(picture, expected, atol=0.01)
    assert_allclose(alpha, rays.picture(lambda origin, direction, t0, t1: t0), atol=1e-3)


def test_max_project_part_attenuates_and_merges_its_parts(both):
    renderer, rays = both
    expected = rays.picture(rays.part(100, 1000, 10, 0, 1))
    assert_allclose(renderer.render(method="max_project_part"), expected, atol=1e-3)

    renderer.set_alpha_pow(2)
    expected = 0
    for part in range(3):
        expected = np.maximum(expected, rays.picture(rays.part(100, 1000, 2, part, 3)))
        found = renderer.render(method="max_project_part", numParts=3, currentPart=part)
        assert_allclose(found, expected, atol=1e-3)


def test_iso_surfaces_their_shade_and_their_distance(both):
    renderer, rays = both
    distance = rays.picture(rays.surface(350), np.inf)
    found = renderer.render(maxVal=700, method="iso_surface")
    assert np.isfinite(distance).mean() > 0.1
    assert_mostly_close(found, rays.picture(rays.shade(350, 1)), 0.03, 0.98)
    assert_mostly_close(renderer.output_depth, distance, 0.01, 0.99)

    renderer.resize(np.multiply(SIZE, 8))  # so that the blur is small
    found, alpha = renderer.render(method="iso_surface_new", return_alpha=True)
    assert_mostly_close(found[::8, ::8], rays.picture(rays.shade(350, -1)), 0.05, 0.96)
    assert_mostly_close(alpha[::8, ::8], np.where(distance < np.inf, distance, 0), 0.01, 0.99)


def test_bounds_thinner_than_a_voxel_show_their_plane(blobs):
    bounds = (-1, 1, -1, 1, -0.01, 0.01)
    renderer, rays = VolumeRenderer(SIZE), Rays(blobs, SIZE, UNITS, TURN, np.eye(4), bounds)
    found = renderer.render(blobs, UNITS, maxVal=1000, modelView=TURN, boxBounds=bounds)
    assert_allclose(found, rays.picture(rays.maximum) / 1000, atol=0.005)
    assert found.max() > 0.8 and np.isfinite(renderer.output_depth[found > 0]).all()


def test_a_ray_that_begins_inside_shows_the_far_wall(blobs):
    bounds = (-1, 1, -1, 1, 0, 1)
    renderer, rays = VolumeRenderer(SIZE), Rays(blobs, SIZE, UNITS, TURN, np.eye(4), bounds)
    found = renderer.render(blobs, UNITS, 0, 700, 1, TURN, None, bounds, method="iso_surface")
    assert_mostly_close(found, rays.picture(rays.shade(350, 1)), 0.03, 0.98)
    assert_mostly_close(renderer.output_depth, rays.picture(rays.surface(350), np.inf), 0.01, 0.99)


@pytest.mark.parametrize("method", ["max_project", "max_project_part"])
def test_by_default_rays_run_along_z_through_the_pixels_corners(method):
    data = np.zeros((8, 8, 8), np.float32)
    data[2, 0, 0], data[5, 6, 1] = 0.5, 3
    renderer = VolumeRenderer((16, 16))
    renderer.set_alpha_pow(0)
    picture = renderer.render(data, method=method)
    assert_allclose(
        picture[[0, 1, 2, 13, 14], [0, 1, 1, 3, 4]], [0.5, 0.5, 0.25, 1, 0.75], atol=0.02
    )
    assert_allclose(renderer.output_depth[1, 1], 2 * 2.5 / 8, atol=0.01)
    assert (renderer.output_alpha < 1e-4).all()


def test_data_is_shown_as_it_was_when_it_was_set():
    data = np.full((4, 5, 6), 100, np.uint16)
    renderer = VolumeRenderer((6, 4))
    renderer.set_max_val(400)
    for copy in (True, False):
        data[:] = 100
        renderer.set_data(data, copyData=copy)
        data[:] = 200
        assert renderer.render()[2, 3] == pytest.approx(0.25) and renderer.dtype == np.uint16
    renderer.update_data(data + 0.9)
    assert renderer.render()[2, 3] == pytest.approx(0.5)
    renderer.set_data(data + 0.8)
    assert renderer.render()[2, 3] == pytest.approx(200.8 / 400) and renderer.dtype == np.float32

    with pytest.raises(ValueError, match="use set_data"):
        renderer.update_data(data.T)
    renderer.set_shape(data.shape)
    renderer.update_data(data.T)
    with pytest.raises(NotImplementedError, match="float64"):
        renderer.set_data(data / 1, autoConvert=False)
    with pytest.raises(ValueError, match="did you mean 'iso_surface'"):
        renderer.render(method="isosurface")
    with pytest.raises(ValueError, match="call set_data"):
        VolumeRenderer().render()


def test_the_matrices_are_those_of_opengl():
    def mapped(matrix, *points):
        result = matrix @ np.c_[points, np.ones(len(points))].T
        return (result[:3] / result[3]).T

    corners = [(-1, -1, -1), (1, 1, 1)]
    assert_allclose(mapped(mat4_ortho(1, 2, 3, 5, 6, 9), (1, 3, -6), (2, 5, -9)), corners)
    assert_allclose(
        mapped(compat.mat4_frustrum(1, 2, 3, 5, 2, 6), (1, 3, -2), (6, 15, -6)), corners
    )
    lens = compat.mat4_perspective(90, 2, 1, 3)
    assert_allclose(mapped(lens, (-2, -1, -1), (6, 3, -3)), corners)
    assert_allclose(lens[3], (0, 0, -1, 0))
    assert_allclose(
        mapped(compat.mat4_stereo_perspective(90, 2, 1, 3, 1), (-3, -1, -1)), corners[:1]
    )
    look = compat.mat4_lookat((5, 1, 1), (0, 1, 1), (0, 0, 2))
    assert_allclose(mapped(look, (0, 1, 1), (5, 2, 3)), [(0, 0, -5), (1, 2, 0)], atol=1e-12)
    moved = mat4_translate(1, 2, 3) @ compat.mat4_scale(2, 3, 4) @ compat.mat4_identity()
    assert_array_equal(mapped(moved, (1, 1, 1)), [(3, 5, 7)])
    turn = Rotation.from_rotvec(np.array([1, 2, 2]) * 0.7 / 3).as_matrix()
    assert_allclose(mat4_rotation(0.7, 1, 2, 2)[:3, :3], turn)
    turn = Rotation.from_euler("ZYX", (0.1, 0.2, 0.3)).as_matrix()
    assert_allclose(compat.mat4_rotation_euler(0.1, 0.2, 0.3)[:3, :3], turn)


def test_correlate2_is_pearsons_r_with_the_edge_repeated(volume):
    image, template = volume[0], volume[0, 4:7, 10:15]
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(image, [(1, 1), (2, 2)], "edge"), (3, 5)
    )
    expected = [[np.corrcoef(w.ravel(), template.ravel())[0, 1] for w in row] for row in windows]
    assert_allclose(compat.correlate2(image, template), expected, atol=1e-4)
