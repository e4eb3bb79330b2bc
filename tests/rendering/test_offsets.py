"""Voxels with more digits than a float: what is subtracted from them follows from the window."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import phantoms
from support.library import PROGRESSIVE
from support.movies import read_frames

STEPS = np.random.default_rng(1).integers(0, 100, (12, 40, 48))
TURNED = {"azimuth": 30, "elevation": 20}


def assert_shows(rgb, values, window):
    expected = 255 * np.clip((values - window[0]) / (window[1] - window[0]), 0, 1)
    assert np.abs(rgb[..., 0] - expected).max() < 0.6


def loads(renderer):
    return sum(message.startswith("loaded channel") for message in renderer.messages)


@pytest.fixture(params=["resident", "streamed", "filtered"])
def route(request, new_renderer):
    renderer = new_renderer(memory=64 << 10 if request.param == "streamed" else 0)
    more = {"streamed": {"exact": "true"}, "filtered": {"filter": "flip:axis=z"}}
    return lambda *inputs, **options: renderer(*inputs, **more.get(request.param, {}), **options)


@pytest.mark.parametrize("side", [1, 6])
@pytest.mark.parametrize("window", ["auto", "100:200", f"{-(2**31)}:{50 - 2**31}"])
def test_a_fill_value_and_its_window_change_no_other_value(route, side, window):
    volume = np.full(STEPS.shape, -(2**31), np.int32)
    volume[:, :side, :side] = 100 + STEPS[:, :side, :side]
    assert_array_equal(route(volume, window=window).values, volume.max(0).astype(np.float32))


@pytest.mark.parametrize(
    ("mode", "step"), [("max", 100), ("max", 1e-5), ("min", 0.1), ("mean", 1e-5)]
)
def test_a_narrow_window_shows_its_steps_beside_voxels_far_away(route, mode, step):
    volume = 1.7e9 + 0.3 + STEPS * step
    volume[:, 20, 24] = 7
    expected = getattr(volume.astype(np.longdouble), mode)(0)
    for window in ("auto", (1.7e9 + 0.3, 1.7e9 + 0.3 + 100 * step)):
        frame = route(volume, mode=mode, window=window)
        assert np.ptp(frame.windows) < 101 * step
        assert_shows(frame.rgb, expected, frame.windows[0])
        assert_allclose(frame.values, expected.astype(np.float32), 2e-7 if mode == "mean" else 0)


def test_each_panel_has_the_values_of_the_data(render_once):
    volume = np.where(STEPS < 95, STEPS, 2**31 + 1024 * STEPS).astype(np.uint32)
    frame = render_once(volume, panels="ortho", window=(2**31, 2**31 + 99))
    assert_array_equal(frame.values, render_once(volume, panels="ortho", window=(0, 99)).values)


def test_a_movie_shows_each_time_point_in_the_given_window(spimray):
    np.save("in.npy", np.array([1e12 + STEPS, 100 + STEPS])[:, None])
    spimray("movie", "in.npy", "--time", "all", "--window", "100:200", "-o", "frames/")
    assert_shows(read_frames("frames")[1], 100 + STEPS.max(0), (100, 200))


@pytest.mark.parametrize("mode", ["max", "slice"])
def test_a_picture_does_not_depend_on_those_before_it(new_renderer, mode):
    volume = np.array([1e12 + STEPS, 100 + STEPS, np.full(STEPS.shape, 1e12)])[:, None]
    volume[0, 0, :4] = STEPS[:4]
    warm = new_renderer()
    scenes = [{}, {"time": 1}, {"time": 2}, {}, {"crop": ":,:,:4"}, {}, {"center": (24, 20, 1.5)}]
    for options in [*scenes, {"window": (1e12, 1e12 + 1)}, {}]:
        frame, fresh = (each(volume, mode=mode, **options) for each in (warm, new_renderer()))
        assert_array_equal(frame.windows, fresh.windows)
        assert_array_equal(frame.rgb, fresh.rgb)
        assert len(np.unique(frame.rgb)) > 1 or frame.rgb.min() == 255


def test_a_stored_window_gives_the_pixels_of_the_automatic_one(new_renderer):
    volume = 1e9 + phantoms.blobs((20, 24, 28)) * 1e-3
    frame = new_renderer()(volume, bits="16", **TURNED)
    assert_array_equal(
        new_renderer()(volume, bits="16", window=frame.windows, **TURNED).rgb, frame.rgb
    )


@pytest.mark.parametrize("flags", [0, PROGRESSIVE])
def test_later_frames_side_viewports_and_a_dragged_window_load_nothing(new_renderer, flags):
    volume, render = 1e9 + 100 + STEPS / 10, new_renderer()
    render(volume, layers=0, flags=flags)
    assert loads(render) > 1
    dragged = [{"window": (1e9 + 100 + shift, 1e9 + 110 + shift)} for shift in (0, 0.5, 3)]
    for options in [TURNED, {"viewport": 1, "mode": "slice"}, *dragged]:
        frame = render(volume, layers=0, flags=flags, **options)
        assert loads(render) == 0 and len(np.unique(frame.rgb)) > 20


def test_ordinary_data_loads_once(new_renderer):
    render = new_renderer()
    render(STEPS / 7)
    assert loads(render) == 1
