"""Each mode against NumPy along an axis, a closed form, or the reference caster."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reference.caster import Cast
from support import phantoms
from support.library import DEPTH, VALUES

CAMERAS = [
    {"azimuth": 30, "elevation": 20, "pixel_size": 1},
    {"azimuth": 45, "elevation": 35.26, "roll": 10, "pixel_size": 0.9},
    {"view": "xz", "azimuth": -115, "elevation": 8, "voxel_size": (1, 1.5, 2.5), "pixel_size": 1},
    {"azimuth": 160, "elevation": -40, "perspective": 35, "pixel_size": 0.8},
    {"azimuth": 70, "crop": (5, 30, 3, 22, 4, 20), "center": (16, 14, 11), "pixel_size": 0.6},
    {"azimuth": 10, "perspective": 100, "pixel_size": 0.25},  # the eye is inside the volume
]
WINDOW = (2000, 25000)


@pytest.fixture(scope="module", params=range(len(CAMERAS)))
def view(request):
    volume, camera = phantoms.blobs((24, 28, 36)), {**CAMERAS[request.param], "size": (45, 38)}
    return volume, camera, Cast(volume, **camera)


@pytest.mark.parametrize(
    ("mode", "settings", "tolerance"),
    [
        ("max", {}, 0.01),
        ("min", {}, 0.01),
        ("mean", {}, 0.02),
        ("sum", {}, 0.01),
        ("slice", {}, 0.002),
        ("attenuated", {"window": WINDOW, "attenuation": 6}, 0.04),
        ("blend", {"window": WINDOW, "opacity": 15}, 0.03),
    ],
)
def test_oblique_views_agree_with_the_reference_caster(render, view, mode, settings, tolerance):
    volume, camera, reference = view
    expected = getattr(reference, mode)(**settings)
    values = render(volume, mode=mode, **settings, **camera).values
    if mode == "slice":
        assert_array_equal(np.isnan(values), np.isnan(expected))
    else:
        assert np.isfinite(values[reference.hit]).all()
        assert (np.isfinite(values) & ~reference.hit).mean() < 0.01  # the reference's steps miss

    scale = np.nanmax(expected) if mode == "sum" else volume.max()
    errors = np.abs(values - expected)[np.isfinite(expected) & (reference.chord() > 3)] / scale
    if "perspective" in camera and camera["perspective"] > 90:
        tolerance *= 4  # the ray starts at the eye, and its first sample up to a voxel later
    assert errors.max() < tolerance and errors.mean() < tolerance / 4


def test_sum_mean_min_and_slice_along_an_axis_are_numpys(render):
    volume = phantoms.noise((41, 7, 13))
    assert_allclose(render(volume, mode="sum").values, volume.sum(0), rtol=1e-6)
    assert_allclose(render(volume, mode="sum", view="xz").values, volume.sum(1), rtol=1e-6)
    assert_allclose(render(volume, mode="mean", view="zy").values, volume.mean(2).T, rtol=1e-6)
    assert_array_equal(render(volume, mode="min").values, volume.min(0))
    assert_array_equal(render(volume, mode="slice").values, volume[20])
    between = render(volume, mode="slice", center=(6.5, 3.5, 3.75)).values
    assert_allclose(between, 0.75 * volume[3] + 0.25 * volume[4], atol=1)


def test_a_sum_counts_voxel_steps_whatever_their_size(render):
    volume = phantoms.noise((10, 6, 8))
    values = render(volume, mode="sum", voxel_size=(0.2, 0.2, 7)).values
    assert_allclose(values, volume.sum(0), rtol=1e-6)


def test_gaps_add_nothing_to_an_oblique_sum(render):
    volume = np.pad(phantoms.noise((20, 24, 28), "uint8"), 2).astype(np.float32)
    volume[np.random.default_rng(0).random(volume.shape) < 0.3] = np.nan
    values = render(volume, mode="sum", azimuth=30, elevation=20).values
    assert np.nansum(values) == pytest.approx(np.nansum(volume), rel=0.01)


def test_a_projected_sum_keeps_the_total_at_any_angle(render):
    volume = phantoms.blobs((20, 24, 28))
    rng = np.random.default_rng(3)
    for _ in range(10):
        values = render(volume, mode="sum", pixel_size=0.37, **phantoms.random_turns(rng)).values
        assert np.nansum(values) * 0.37**2 == pytest.approx(volume.sum(), rel=0.003)


def test_a_uniform_medium_follows_the_closed_forms(render):
    volume, n, options = np.full((40, 8, 80), 600, np.uint16), 0.5, {"window": (200, 1000)}
    for opacity in (0, 1e-3, 3, 1e4):
        light = n * -np.expm1(-opacity * n * 40 / 80)
        values = render(volume, mode="blend", opacity=opacity, **options).values
        assert_allclose((values - 200) / 800, light, rtol=1e-4, atol=1e-7)
    at_first_centre = 200 + 800 * n * np.exp(-4 * n * 0.5 / 80)
    values = render(volume, mode="attenuated", attenuation=4, **options).values
    assert_allclose(values, at_first_centre, rtol=1e-5)


def test_without_attenuation_the_mode_is_max(render):
    volume, camera = phantoms.noise((15, 16, 17)), {"azimuth": 25, "elevation": 33}
    dimmed = render(volume, mode="attenuated", attenuation=0, window=(0, 65535), **camera)
    assert_allclose(dimmed.values, render(volume, **camera).values, atol=0.01 * 65535)


def test_depth_is_that_of_the_nearest_maximum(render):
    volume = phantoms.noise((70, 9, 11)) // 8192 * 8192  # many ties
    options = {"layers": VALUES | DEPTH, "voxel_size": (1, 1, 3)}
    assert_allclose(render(volume, **options).depth, 3 * (volume.argmax(0) + 0.5 - 35), atol=1e-3)
    from_behind = render(volume, azimuth=180, mode="depth", **options).depth[:, ::-1]
    assert_allclose(from_behind, 3 * (volume[::-1].argmax(0) + 0.5 - 35), atol=1e-3)


def test_a_coarse_pixel_has_the_depth_of_its_brightest_ray(render):
    volume = phantoms.spot((30, 16, 16), (5, 9, 21)) + phantoms.spot((30, 16, 16), (6, 10, 2), 99)
    assert render(volume, pixel_size=4, layers=DEPTH).depth[2, 1] == pytest.approx(21.5 - 15)


def test_the_window_has_no_effect_on_values(render):
    volume, camera = phantoms.blobs((20, 20, 20)), {"azimuth": 20, "elevation": 40}
    plain = render(volume, **camera).values
    assert_array_equal(render(volume, window=(15000, 16000), gamma=2, **camera).values, plain)


def test_skipping_what_lies_below_the_window_changes_no_pixel(render):
    volume = phantoms.blobs((40, 45, 50), width=2)
    rng = np.random.default_rng(4)
    for color in ("gray", "hot", "spectrum"):
        options = {"window": (3000, 20000), "color": color, **phantoms.random_turns(rng)}
        quick = render(volume, layers=0, background="blue", **options).rgba
        assert_array_equal(quick, render(volume, background="blue", **options).rgba)


def test_nearest_interpolation_gives_only_voxel_values(render):
    volume = phantoms.noise((6, 7, 8))
    tilted = render(volume, interpolation="nearest", azimuth=31, elevation=12, zoom=3).values
    assert np.isin(tilted[np.isfinite(tilted)], volume).all()
    enlarged = render(volume, interpolation="nearest", pixel_size=0.25).values
    assert_array_equal(enlarged, np.kron(volume.max(0), np.ones((4, 4))))
