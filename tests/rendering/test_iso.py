"""Iso-surfaces against spheres and planes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reference.caster import Cast, camera_axes, rays_of
from support import phantoms
from support.library import DEPTH, NORMALS, VALUES

ISO = {"mode": "iso", "iso": 20000, "layers": VALUES | DEPTH | NORMALS}


def on_sphere(rays, center, radius):
    """Depth and normal of the first hit, and how near the ray passes the centre."""
    offsets, speed = rays.origins - center, np.linalg.norm(rays.directions, axis=-1)
    closest = -(offsets * rays.directions).sum(-1) / speed**2
    miss = np.linalg.norm(rays.at(closest) - center, axis=-1)
    with np.errstate(invalid="ignore"):
        depth = closest - np.sqrt(radius**2 - miss**2) / speed
    return depth, (rays.at(depth) - center) / radius, miss


def degrees_between(a, b):
    return np.degrees(np.arccos(np.clip((a * b).sum(-1), -1, 1)))


@pytest.mark.parametrize("voxel_size", [(1, 1, 1), (0.8, 1, 2)])
@pytest.mark.parametrize(
    "camera", [{}, {"azimuth": 37, "elevation": -22}, {"azimuth": 135, "perspective": 40}]
)
def test_a_spheres_depth_and_normals_are_right(render, voxel_size, camera):
    shape, center, radius = (int(48 / voxel_size[2]), 48, 60), np.array((23.2, 24.7, 22.9)), 15
    camera = {"center": np.array((24, 24, 24)), "size": (64, 64), "pixel_size": 0.7, **camera}
    volume = phantoms.ball(shape, center, radius, voxel_size)
    frame = render(volume, voxel_size=voxel_size, **ISO, **camera)

    depth, normals, miss = on_sphere(rays_of(**camera), center, radius)
    inside = miss < radius - 0.6
    assert np.abs(frame.depth - depth)[inside].max() < 0.2
    assert degrees_between(frame.normals, normals)[inside].max() < 3
    assert_allclose(np.linalg.norm(frame.normals[inside], axis=-1), 1, atol=1e-5)
    assert (frame.values[inside] == 20000).all()
    for layer in (frame.values, frame.depth, frame.normals):
        assert np.isnan(layer[miss > radius + 0.1]).all()


def test_a_lumpy_surface_agrees_with_the_reference_caster(render):
    volume = phantoms.blobs((24, 28, 36))
    camera = {"azimuth": 50, "elevation": 25, "size": (50, 44), "pixel_size": 1}
    expected = Cast(volume, **camera).iso_depth(9000)
    depth = render(volume, **{**ISO, "iso": 9000}, **camera).depth
    assert np.isfinite(expected).mean() > 0.1
    assert (np.isnan(depth) != np.isnan(expected)).mean() < 0.005
    assert np.nanpercentile(np.abs(depth - expected), 99) < 0.15


def test_two_balls_are_whole_even_at_the_very_back(render):
    shape, centers = (200, 24, 48), [np.array((12, 12, 9)), np.array((36, 12, 194))]
    volume = np.maximum(*[phantoms.ball(shape, center, 6) for center in centers])
    camera = {"center": np.array((24, 12, 100)), "size": (96, 48), "pixel_size": 0.5}
    found = render(volume, **ISO, **camera).depth
    for center in centers:
        depth, _, miss = on_sphere(rays_of(**camera), center, 6)
        assert np.abs(found - depth)[miss < 5.5].max() < 0.2


def test_cut_faces_are_capped(render):
    volume, camera = phantoms.ball((40, 40, 40), (20, 20, 20), 15), {"center": (20, 20, 20)}
    cropped = render(volume, crop=":,:,17:", **ISO, **camera)
    assert_allclose(cropped.depth[15:25, 15:25], -3, atol=0.01)
    assert_allclose(cropped.normals[15:25, 15:25], np.broadcast_to((0, 0, -1), (10, 10, 3)))

    normal = np.array((0.6, 0, -0.8))
    clipped = render(volume, clip=(*(5 * normal), 5 * normal.sum() * 20), **ISO, **camera)
    assert_allclose(clipped.depth[20, 15:25], 0.75 * (np.arange(15, 25) + 0.5 - 20), atol=0.01)
    assert degrees_between(clipped.normals[15:25, 15:25], normal).max() < 0.1

    slab = render(volume, slab=4, azimuth=40, size="9x9", pixel_size=1, **ISO)
    assert_allclose(slab.depth, -2, atol=0.01)
    assert degrees_between(slab.normals, -camera_axes(azimuth=40)[2]).max() < 0.1


def test_a_gradient_does_not_see_beyond_the_crop(render):
    volume = phantoms.ball((40, 40, 40), (20, 20, 20), 15)
    spoilt = volume.copy()
    spoilt[:, :, 25:] = 65535
    options = {**ISO, "window": (0, 1), "azimuth": 20, "smooth": 2}
    expected = render(volume, crop=":25,:,:", **options).normals
    render(spoilt, **options)  # all of it is now resident
    assert_array_equal(render(spoilt, crop=":25,:,:", **options).normals, expected)


def test_smoothing_irons_out_the_terraces_of_a_binary_ball(render):
    center = np.array((24, 24, 24))
    volume = (phantoms.distance((48, 48, 48), center) < 17).astype(np.uint16) * 40000
    camera = {"center": center, "size": (60, 60), "pixel_size": 0.5, "azimuth": 20}
    _, normals, miss = on_sphere(rays_of(**camera), center, 17)
    rough, smooth = (
        degrees_between(render(volume, smooth=radius, **ISO, **camera).normals, normals)[miss < 15]
        for radius in (0, 3)
    )
    assert smooth.mean() < rough.mean() / 2 and smooth.mean() < 4


def test_the_level_defaults_to_the_middle_of_the_window(render):
    volume = phantoms.ball((20, 20, 20), (10, 10, 10), 6)
    automatic = render(volume, mode="iso", window=(15000, 25000), layers=DEPTH).depth
    assert_array_equal(automatic, render(volume, **ISO).depth)


def test_a_sphere_is_lit_from_the_upper_left_without_clipping(render):
    volume = phantoms.ball((40, 40, 40), (20, 20, 20), 16)
    frame = render(volume, azimuth=100, elevation=30, size="80x80", pixel_size=0.5, **ISO)
    gray, hit = frame.rgb[..., 0].astype(int), np.isfinite(frame.depth)
    assert gray[hit].min() > 20 and gray.max() > 220 and (gray == 255).mean() < 0.005
    assert gray[:40, :40][hit[:40, :40]].mean() > 1.3 * gray[40:, 40:][hit[40:, 40:]].mean()
    assert np.abs(np.diff(gray[20:60, 20:60])).max() < 12


def test_occlusion_darkens_a_crease_and_spares_a_flat_face(render):
    volume = np.zeros((60, 96, 96), np.uint16)
    volume[20:] = 40000
    volume[:, 46:50] *= np.uint16(0)
    volume[30:] = 40000
    plain, shaded = (render(volume, occlusion=on, **ISO).rgb[..., 0] for on in (0, 1))
    assert_array_equal(shaded[:40], plain[:40])
    assert (shaded[47:49, 10:-10] < 0.8 * plain[47:49, 10:-10]).all()


def test_the_nearest_surface_hides_the_others(render):
    near, far = (phantoms.ball((40, 20, 30), c, 7) for c in ((11, 10, 10), (18, 10, 28)))
    options = {**ISO, "color": "red,blue"}
    red, _, blue = render(near, far, **options).rgb[10].T.astype(int)
    assert (red > blue + 40)[6:17].all() and (blue > red + 40)[19:24].all()
    red, _, blue = render(near, far, azimuth=180, **options).rgb[10, ::-1].T.astype(int)
    assert (blue > red + 40)[13:24].all()
