"""NaN, infinity, huge and negative values, and arrays laid out in any way."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import phantoms

pytestmark = pytest.mark.filterwarnings("ignore:All-NaN", "ignore:Mean of empty")


def with_gaps():
    volume = phantoms.noise((12, 9, 14), "float32")
    volume[np.random.default_rng(6).random(volume.shape) < 0.2] = np.nan
    volume[:, 2, 3] = np.nan
    return volume


def test_nan_is_ignored_along_an_axis(render):
    volume = with_gaps()
    assert_array_equal(render(volume).values, np.nanmax(volume, 0))
    assert_array_equal(render(volume, mode="min").values, np.nanmin(volume, 0))
    assert_allclose(render(volume, mode="mean").values, np.nanmean(volume, 0), atol=0.5)


@pytest.mark.parametrize("mode", ["max", "iso", "blend"])
def test_a_stray_nan_and_infinity_leave_the_picture_alone(render, mode):
    clean = phantoms.blobs((20, 24, 28)).astype(np.float32)
    spoilt = clean.copy()
    spoilt[10, 12, 14], spoilt[3, 4, 5], spoilt[15, 6, 20] = np.nan, np.inf, -np.inf
    options = {"mode": mode, "azimuth": 30, "elevation": 20}
    expected, frame = render(clean, **options), render(spoilt, **options)
    assert_allclose(frame.windows, expected.windows, rtol=0.01)
    assert_array_equal(np.isfinite(frame.values), np.isfinite(expected.values))
    assert np.abs(frame.rgb.astype(int) - expected.rgb).mean() < 0.3


def test_a_voxel_among_nothing_but_nan_shows(render):
    volume = np.full((9, 9, 9), np.nan, np.float32)
    assert np.isnan(render(volume.copy()).values).all()
    assert np.isnan(render(volume.copy(), mode="blend").values).all()
    volume[4, 2, 7] = -5
    assert np.nanmax(render(volume, azimuth=45, elevation=35).values) == pytest.approx(-5)


@pytest.mark.parametrize(
    ("scale", "offset", "dtype"),
    [
        (1e26, 0, "float32"),
        (2e34, -3e38, "float32"),
        (1e-30, 0, "float32"),
        (1, -1e5, "float32"),
        (1, -32768, "int16"),
        (1, -1e5, "float64"),
    ],
)
def test_huge_tiny_and_negative_data_look_like_any_other(render, scale, offset, dtype):
    plain, camera = phantoms.blobs((20, 24, 28)), {"azimuth": 30, "elevation": 20}
    expected = render(plain, **camera)
    frame = render((plain * float(scale) + offset).astype(dtype), **camera)
    assert_allclose((frame.values.astype(float) - offset) / scale, expected.values, atol=50)
    assert np.abs(frame.rgb.astype(int) - expected.rgb).max() <= 1


@pytest.mark.parametrize("value", [0, 7, -7])
def test_a_constant_volume_gets_an_open_window(render_once, value):
    frame = render_once(np.full((3, 4, 5), value, np.float32))
    assert frame.windows[0, 0] < frame.windows[0, 1]
    assert (frame.rgb == (255 if value else 0)).all()


@pytest.mark.parametrize(
    "arrange",
    [
        lambda a: a[::-1, ::2, ::-3],
        lambda a: a.transpose(2, 0, 1),
        lambda a: a.astype(a.dtype.newbyteorder()),
        lambda a: np.broadcast_to(a[:1, :, :1], a.shape),
        lambda a: np.broadcast_to(a[0, 0, 0], (1, 1, *a.shape))[0, 0],
        lambda a: np.frombuffer(b"\0" + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
    ],
    ids=["reversed", "transposed", "swapped", "broadcast", "scalar", "unaligned"],
)
@pytest.mark.parametrize("dtype", ["uint16", "float64"])
def test_an_array_may_have_any_strides(render_once, arrange, dtype):
    volume = arrange(phantoms.noise((10, 12, 14), dtype))
    assert_array_equal(render_once(volume).values, volume.max(0).astype(np.float32))


def test_time_and_channels_are_picked_from_five_axes(render_once):
    stack = phantoms.noise((4, 3, 5, 6, 7))
    assert_array_equal(render_once(stack, time=2, channels="2,ch0").values, stack[2, [2, 0]].max(1))
    still = phantoms.noise((5, 6, 7), seed=1)
    assert_array_equal(render_once(stack, still, time=3, channels="3").values, still.max(0))
