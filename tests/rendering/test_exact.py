"""Streaming in bricks gives the picture of the resident volume."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import phantoms
from support.library import DEPTH, NORMALS, VALUES, LibraryError

CAP = 64 << 10
SHAPE = (47, 53, 61)
LOOK = {"window": (2000, 30000), "iso": 12000, "opacity": 20}
CAMERAS = [
    {},
    {"view": "zy", "pixel_size": 1},
    {"azimuth": 215, "elevation": 25, "roll": 10, "size": (44, 37)},
    {"azimuth": 45, "elevation": -35.26438968, "size": (30, 33), "crop": "3:58,:,5:"},
    {"azimuth": 100, "perspective": 50, "size": (41, 36), "clip": (1, 1, 0.5, 80)},
    {"elevation": 8, "perspective": 110, "size": (40, 40), "pixel_size": 0.4},  # from inside
]


@pytest.fixture(scope="module")
def volume():
    return phantoms.blobs(SHAPE, width=7) + phantoms.noise(SHAPE) // 200


def assert_same(streamed, resident, volume):
    reach = max(np.nanmax(volume) - np.nanmin(volume), np.nanmax(np.abs(resident.values)))
    assert np.isfinite(resident.values).any()
    assert_allclose(streamed.values, resident.values, rtol=0, atol=1e-5 * reach)
    assert_allclose(streamed.windows, resident.windows, rtol=1e-5, atol=1e-5 * reach)
    assert np.abs(streamed.rgba.astype(int) - resident.rgba).max() <= 1


def bricks_of(renderer):
    (line,) = {m for m in renderer.messages if m.endswith("bricks")}
    return [int(word) for word in line.split()[-6:-1:2]]


@pytest.mark.parametrize("mode", phantoms.MODES)
def test_bricks_give_the_resident_picture(render, new_renderer, form, volume, mode):
    small = new_renderer(form, memory=CAP)
    layers = VALUES | DEPTH | NORMALS if mode == "iso" else VALUES
    for camera in CAMERAS:
        options = {"mode": mode, "layers": layers, **LOOK, **camera}
        streamed, resident = small(volume, exact=1, **options), render(volume, **options)
        assert streamed.reduction == (1, 1, 1) and streamed.peak_device_bytes <= CAP
        assert_same(streamed, resident, volume)
        if mode == "iso":
            assert_allclose(streamed.depth, resident.depth, atol=1e-4)
            assert_allclose(streamed.normals, resident.normals, atol=1e-4)


@pytest.mark.parametrize("mode", ["blend", "attenuated"])
def test_bricks_along_all_axes_absorb_in_each_rays_own_order(render_once, new_renderer, mode):
    volume, small = phantoms.blobs((40, 44, 48), width=6).repeat(6, 2), new_renderer(memory=CAP)
    for camera in CAMERAS[2:]:
        options = {"mode": mode, **LOOK, **camera, "crop": "auto", "clip": "auto"}
        options["voxel_size"] = (1 / 6, 1, 1)
        assert_same(small(volume, exact=1, **options), render_once(volume, **options), volume)
        assert min(bricks_of(small)) > 1


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "max,depth"},
        {"mode": "iso,blend", "occlusion": 1, "smooth": 2},
        {"mode": "mean,min", "window": "5%:90%"},
        {"reduce": (2, 1, 3), "mode": "max,sum", "crop": "1:60,2:,1:46"},
        {"deskew": "angle=30:step=2.5", "mode": "max,iso"},
    ],
    ids=str,
)
def test_automatic_windows_and_other_options_hold_too(render_once, new_renderer, volume, options):
    both = np.stack([volume, volume[::-1]])
    options = {"azimuth": 30, "elevation": 20, "size": (40, 36), **options}
    streamed = new_renderer(memory=CAP)(both, exact=1, **options)
    assert_same(streamed, render_once(both, **options), both)


def test_along_an_axis_it_is_the_arrays_maximum(new_renderer, form):
    volume, small = phantoms.noise(SHAPE), new_renderer(form, memory=CAP)
    assert_array_equal(small(volume, exact=1).values, volume.max(0))
    assert_array_equal(small(volume, exact=1, view="xz").values, volume.max(1))


def test_a_plane_too_large_for_a_full_survey_has_the_same_window(render_once, new_renderer):
    volume = phantoms.noise((2, 2100, 2101), "uint8") // np.arange(1, 2102) ** 0.3
    volume = volume.astype(np.uint8)
    streamed = new_renderer(memory=4 << 20)(volume, exact=1)
    assert_array_equal(streamed.values, volume.max(0))
    assert_array_equal(streamed.windows, render_once(volume).windows)


@pytest.mark.parametrize("kind", ["faint", "faint but for one brick"])
def test_all_bricks_interpolate_as_the_whole_does(shared_renderers, new_renderer, kind):
    volume = 100 + phantoms.noise(SHAPE) // 3000
    volume[-1, -1, -1] += 500 * (kind != "faint")
    streamed = new_renderer("image", memory=CAP)(volume, exact=1, **CAMERAS[2])
    assert_same(streamed, shared_renderers("image")(volume, **CAMERAS[2]), volume)


def test_a_gap_in_one_brick_is_left_out(render, new_renderer, form, volume):
    volume = volume.astype(np.float32)
    volume[30:40, 20:30] = np.nan
    streamed = new_renderer(form, memory=CAP)(volume, exact=1, **CAMERAS[2])
    assert_same(streamed, render(volume, **CAMERAS[2]), volume)


def loads(renderer):
    return sum(message.startswith("loaded") for message in renderer.messages)


def test_only_bricks_in_sight_are_read_and_only_when_the_rays_change(new_renderer, volume):
    small = new_renderer(memory=CAP)
    small(volume, exact=1, **LOOK)
    everything = loads(small)
    assert small(volume, exact=1, gamma=0.5, **LOOK).kernel_ms == 0 and loads(small) == 0
    close = small(volume, exact=1, size=(5, 5), pixel_size=1, center=(12.5, 12.5, 9), **LOOK)
    assert 0 < loads(small) <= everything / 8
    assert_array_equal(close.values, volume.max(0)[10:15, 10:15])
    assert np.isnan(small(volume, exact=1, center=(900, 0, 0), zoom=50, **LOOK).values).all()


def test_a_budget_below_the_smallest_brick_is_named(new_renderer, volume):
    with pytest.raises(LibraryError, match="smallest brick.*raise --device-memory"):
        new_renderer(memory=CAP)(volume, exact=1, mode="iso", smooth=16, **LOOK)
