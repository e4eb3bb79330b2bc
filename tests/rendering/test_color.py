"""Windows and colours."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import phantoms
from support.library import LibraryError

RAMP = np.arange(0, 4096, 4, np.uint16).reshape(1, 32, 32)


@pytest.fixture
def render(render_once):
    return render_once


@pytest.mark.parametrize(("bits", "top"), [(8, 255), (16, 65535)])
@pytest.mark.parametrize("gamma", [1, 0.45, 2])
def test_a_pixel_is_the_windowed_value_to_the_power_gamma(render, bits, top, gamma):
    frame = render(RAMP, window=(500, 3500), gamma=gamma, bits=bits, color="#ff8000")
    n = np.clip((RAMP[0] - 500.0) / 3000, 0, 1) ** gamma
    assert_allclose(frame.rgb, top * n[..., None] * (1, 128 / 255, 0), atol=0.55)
    assert (frame.rgba[..., 3] == top).all()


def test_eight_bit_data_passes_through_unchanged(render):
    volume = np.arange(256, dtype=np.uint8).reshape(1, 16, 16)
    assert_array_equal(render(volume, window=(0, 255)).rgb, np.dstack([volume[0]] * 3))


def test_channels_add_and_clamp_with_their_own_settings(render):
    channels = np.stack([RAMP, RAMP[:, ::-1]])
    frame = render(channels, window="0:2000,1000:4000", gamma="1,2", color="yellow,cyan")
    a, b = np.clip(RAMP[0] / 2000, 0, 1), np.clip((RAMP[0, ::-1] - 1000.0) / 3000, 0, 1) ** 2
    assert_allclose(frame.rgb, 255 * np.minimum(np.dstack([a, a + b, b]), 1), atol=0.55)


def test_each_channel_has_its_own_mode(render):
    volume = phantoms.noise((6, 7, 8))
    values = render(volume, channels="0,0,0", mode="max,min,mean").values
    assert_allclose(values, [volume.max(0), volume.min(0), volume.mean(0)], rtol=1e-6)


def test_a_list_of_the_wrong_length_is_refused(render):
    with pytest.raises(LibraryError, match="'gamma' has 2 items for 3 channels"):
        render(np.stack([RAMP] * 3), gamma="1,2")


def test_a_list_for_all_channels_serves_a_choice_of_them(render):
    frame = render(np.stack([RAMP] * 3), window="0:1,0:2,0:3", channels="2,0")
    assert_array_equal(frame.windows, [(0, 3), (0, 1)])


def test_two_channels_are_green_and_magenta(render):
    channels = np.zeros((2, 1, 1, 2), np.uint16)
    channels[0, ..., 0] = channels[1, ..., 1] = 9
    assert_array_equal(render(channels).rgb[0], [(0, 255, 0), (255, 0, 255)])


def test_a_colour_map_runs_through_its_stops(render):
    n = np.linspace(0, 1, 65)
    rgb = render(n.astype(np.float32)[None], window=(0, 1), color="hot").rgb[0]
    expected = np.clip([n / 0.375, n / 0.375 - 1, 4 * n - 3], 0, 1).T
    assert_allclose(rgb, 255 * expected, atol=1.5)


def test_depth_is_red_in_front_and_blue_behind(render):
    volume = phantoms.spot((40, 1, 3), (0, 0, 0)) + phantoms.spot((40, 1, 3), (1, 0, 34))
    near, far, empty = render(volume, mode="depth").rgb[0].astype(int)
    assert near[0] > 3 * near[2] and far[2] > 3 * far[0] and not empty.any()


def test_the_background_shows_through_what_is_dim(render):
    options = {"window": (0, 4092), "color": "red", "size": "34x32", "pixel_size": 1}
    n = np.pad(RAMP[0] / 4092, ((0, 0), (1, 1)))
    over_blue = render(RAMP, background="blue", **options).rgb
    assert_allclose(over_blue, 255 * np.dstack([n, 0 * n, 1 - n]), atol=0.55)
    transparent = render(RAMP, background="transparent", **options).rgba
    assert_allclose(transparent[..., 3], 255 * n, atol=0.55)
    assert (transparent[255 * n >= 0.5, :3] == (255, 0, 0)).all()


def test_percentiles_are_those_of_the_maximum_along_z(render):
    volume = phantoms.noise((3, 50, 60), "float32")
    peaks = volume.max(0).astype(float)
    for options in ({}, {"azimuth": 70, "zoom": 3}, {"reduce": (2, 2, 2)}, {"mode": "blend"}):
        assert_allclose(render(volume, **options).windows[0], np.percentile(peaks, (1, 99.9)), 1e-6)
    assert_allclose(
        render(volume, window="10%:62.5%").windows[0], np.percentile(peaks, (10, 62.5)), 1e-6
    )
    assert_allclose(render(volume, window="-5:100%").windows[0], (-5, peaks.max()), 1e-6)
    assert_allclose(render(volume, window=":1e7").windows[0], (np.percentile(peaks, 1), 1e7), 1e-6)


def test_the_window_of_a_crop_does_not_depend_on_what_was_rendered_before(render):
    volume = phantoms.noise((3, 50, 60))
    render(volume)
    expected = np.percentile(volume[1:, :20, 30:].max(0), (1, 99.9))
    assert_allclose(render(volume, crop="30:,:20,1:").windows[0], expected, 1e-6)


def test_a_very_large_plane_gets_nearly_the_same_window(render):
    plane = phantoms.noise((1, 2100, 2050))
    window = render(plane, size="8x8", reduce=(16, 16, 1)).windows[0]
    assert_allclose(window, np.percentile(plane, (1, 99.9)), atol=30)


@pytest.mark.parametrize("mode", ["mean", "sum", "min", "slice"])
def test_some_modes_take_the_window_from_their_own_values(render, mode):
    frame = render(phantoms.noise((9, 30, 40)), mode=mode, azimuth=25)
    assert_allclose(frame.windows[0], np.nanpercentile(frame.values, (1, 99.9)), rtol=1e-5)


def test_the_window_falls_back_to_the_full_range(render):
    frame = render(phantoms.spot((4, 100, 100), (5, 6, 2), 900, floor=100))
    assert_array_equal(frame.windows, [(100, 1000)])


def test_a_few_bright_spots_do_not_leave_the_tissue_black(render):
    plane = np.full((100, 100), 50, np.uint16)
    plane[10:90] = 2050
    plane[40:43, 40:50] = 60000
    tissue, spots = render(plane).rgb[[20, 41], 45, 0]
    assert 100 < tissue < 160 and spots == 255
    assert_array_equal(render(plane, window="1%:99.9%").windows, [(50, 60000)])


@pytest.mark.parametrize("mode", ["max", "mean"])
def test_overlapping_colours_rarely_clip(render, mode):
    channels = np.stack([phantoms.blobs((10, 60, 60), width=9)] * 3)
    assert 0 < (render(channels, mode=mode).rgb == 255).any(-1).mean() < 0.01
    apart = render(channels, color="red,green,blue", mode=mode).windows
    assert_array_equal(apart[0], render(channels[0], mode=mode).windows[0])


def test_what_rounds_to_black_adds_no_light_however_many_channels_hold_it(render_once):
    """So a frame is the same whether or not its rays skipped such values."""
    volume = np.tile(np.uint16([19, 21, 1000]), (3, 1, 1, 1))
    frame = render_once(volume, window=(0, 10000), color="white")
    assert frame.rgb[0, :, 0].tolist() == [0, 2, 77]
