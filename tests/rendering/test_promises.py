"""The promises of docs/rendering.md, in both sampling forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import phantoms
from support.library import DEPTH, DTYPES, VALUES


@pytest.mark.parametrize("dtype", DTYPES)
def test_max_along_each_axis_is_the_arrays_maximum(render, dtype):
    volume = phantoms.noise((37, 13, 71), dtype)
    expected = volume.astype(np.float32)
    assert_array_equal(render(volume).values, expected.max(0))
    assert_array_equal(render(volume, azimuth=180).values[:, ::-1], expected.max(0))
    assert_array_equal(render(volume, view="xz").values, expected.max(1))
    assert_array_equal(render(volume, view="zy").values, expected.max(2).T)


def test_max_stays_exact_when_turned_by_right_angles(render):
    volume = phantoms.noise((9, 14, 21))
    front = volume.max(0)
    assert_array_equal(render(volume, azimuth=180).values, front[:, ::-1])
    assert_array_equal(render(volume, azimuth=-720).values, front)
    assert_array_equal(render(volume, azimuth=-90).values, volume.max(2).T)
    assert_array_equal(render(volume, elevation=-90).values, volume.max(1))
    assert_array_equal(render(volume, roll=90).values, np.rot90(front))


def test_max_stays_exact_with_awkward_voxel_sizes_and_zooms(render):
    volume = phantoms.noise((11, 8, 1501))
    size = (0.1083333, 0.1083333, 0.1083333 * 3)
    assert_array_equal(render(volume, voxel_size=size).values, volume.max(0))
    assert_array_equal(render(volume, voxel_size=size, view="xz").values[1::3], volume.max(1))
    fine = render(volume[..., :99], pixel_size=1 / 3).values
    assert_array_equal(fine[1::3, 1::3], volume[..., :99].max(0))


def test_the_front_view_is_copied_from_loading_and_equals_the_cast_one(render):
    volume = phantoms.noise((9, 14, 21), "float32")
    volume[:, 3, 4] = np.nan
    for options in (
        {},
        {"crop": "2:,:11,3:7", "voxel_size": (0.3, 0.3, 2)},
        {"size": "40x9", "pixel_size": 1, "center": (3, 11.5, 99)},
    ):
        copied, cast = (render(volume, layers=VALUES | more, **options) for more in (0, DEPTH))
        assert copied.kernel_ms == 0 < cast.kernel_ms
        assert_array_equal(copied.values, cast.values)
    assert render(volume, center=(10.6, 7, 0), size="21x14", pixel_size=1).kernel_ms > 0


def test_a_coarse_picture_holds_the_extreme_of_each_block(render):
    volume = phantoms.noise((5, 24, 36))
    for mode, extreme in (("max", np.max), ("min", np.min)):
        expected = extreme(volume.reshape(5, 6, 4, 9, 4), (0, 2, 4))
        assert_array_equal(render(volume, pixel_size=4, mode=mode).values, expected)


def random_spot_scene(rng):
    shape = rng.choice([1, 2, 5, 17, 40], 3, p=[0.1, 0.1, 0.2, 0.3, 0.3])
    at = [rng.choice([0, side - 1, rng.integers(side)]) for side in shape[::-1]]
    voxel_size = np.array((1, 1, rng.choice([1, 1, 0.3, 5])))
    pixel = rng.choice([0.4, 1, 1, 1.9, 3, 30])
    side = int(np.linalg.norm(shape[::-1] * voxel_size) / pixel) + rng.integers(3, 5)
    options = {
        **phantoms.random_turns(rng),
        "voxel_size": voxel_size,
        "pixel_size": pixel,
        "size": (side, side),
        "center": shape[::-1] * voxel_size / 2 + rng.uniform(-0.5, 0.5, 3) * rng.integers(2),
    }
    return phantoms.spot(shape, at, floor=500), options


VARIATIONS = {
    "plain": lambda rng: {},
    "reduced": lambda rng: {"reduce": rng.choice([1, 2, 3, 8, 13], 3)},
    "nearest": lambda rng: {"interpolation": "nearest"},
    "perspective": lambda rng: {"perspective": rng.uniform(5, 50), "zoom": 0.8},
}


@pytest.mark.parametrize("variation", VARIATIONS)
def test_one_bright_voxel_shows_with_a_sixteenth_of_its_height(render, variation):
    rng = np.random.default_rng(2)
    for _ in range(400):
        volume, options = random_spot_scene(rng)
        options.update(VARIATIONS[variation](rng))
        brightest = np.nanmax(render(volume, **options).values, initial=0)
        assert brightest >= 500 + 40000 / 16, (volume.shape, volume.argmax(), options)


@pytest.mark.parametrize("interpolation", ["linear", "nearest"])
def test_a_voxel_in_a_thin_block_at_the_pictures_border_shows(render, interpolation):
    rng = np.random.default_rng(8)
    for _ in range(400):
        shape, factors = rng.integers(3, 70, 3), rng.choice([1, 2, 3, 8, 16], 3)
        at = [rng.choice([0, side - 1, side - 1]) for side in shape[::-1]]
        options = {
            "size": rng.integers(1, 12, 2),
            "reduce": factors,
            "interpolation": interpolation,
        }
        if rng.random() < 0.5:
            options.update(phantoms.random_turns(rng))
        brightest = np.nanmax(render(phantoms.spot(shape, at), **options).values, initial=0)
        assert brightest >= 40000 / 16, (shape, at, options)


@pytest.mark.parametrize("size", ["1x1", "2x3", "16x16"])
def test_one_voxel_shows_in_the_smallest_pictures(render, size):
    bright = phantoms.spot((60, 90, 130), (101, 7, 33))
    assert np.nanmax(render(bright, size=size, azimuth=33, elevation=12).values) >= 40000 / 16
    dark = 40000 - bright
    darkest = np.nanmin(render(dark, size=size, azimuth=33, elevation=12, mode="min").values)
    assert darkest <= 40000 - 40000 / 16


def test_one_voxel_shows_from_very_far_away(render):
    volume = phantoms.spot((20, 20, 20), (3, 17, 8))
    values = render(volume, size="33x33", pixel_size=1e6, azimuth=20).values
    assert np.isfinite(values).sum() == 1 and values[16, 16] >= 40000 / 16


@pytest.mark.parametrize("memory", [64 << 10, 200 << 10, 1 << 20])
def test_one_voxel_shows_under_any_memory_budget(new_renderer, form, memory):
    render = new_renderer(form, memory=memory)
    for at in ((0, 0, 0), (130, 96, 66), (77, 31, 40)):
        frame = render(phantoms.spot((67, 97, 131), at), azimuth=40, elevation=-25)
        assert np.nanmax(frame.values) >= 40000 / 16
        assert max(frame.reduction) > 1 and frame.peak_device_bytes <= memory


def assert_same_picture(one, other, volume, mode):
    tolerance = 0.01 * phantoms.largest_step(volume)
    if mode == "sum":
        tolerance *= np.linalg.norm(volume.shape)
    differ = np.isnan(one.values) != np.isnan(other.values)
    assert differ.mean() <= (0.005 if mode == "iso" else 0.0005)
    assert np.nanmax(np.abs(one.values - other.values)) <= tolerance
    if mode == "iso":
        assert np.nanpercentile(np.abs(one.depth - other.depth), 98) < 0.05


def compare_in_all_views(one, other, volume, mode):
    options = {"mode": mode, "window": (volume.min(), volume.max()), "opacity": 10}
    options["layers"] = VALUES | (DEPTH if mode == "iso" else 0)
    for camera in (
        {"azimuth": 31, "elevation": 17, "roll": 5},
        {"azimuth": 45, "pixel_size": 0.7},
        {"azimuth": 200, "elevation": -50, "perspective": 40, "voxel_size": (1, 1, 2.5)},
    ):
        frames = [render(volume, **options, **camera) for render in (one, other)]
        assert_same_picture(*frames, volume, mode)


def comparison_volumes(mode):
    shape = (23, 30, 37)
    yield phantoms.blobs(shape)
    if mode != "iso":
        yield phantoms.noise(shape)
    if mode == "max":
        yield phantoms.noise(shape, "uint8")
        yield phantoms.noise(shape, "float32")
        yield (phantoms.blobs(shape) // 1000).astype(np.uint8)
        yield phantoms.blobs(shape) // 30
        yield phantoms.blobs(shape) // 1000 + 50000  # steps of a few counts


@pytest.mark.parametrize("mode", phantoms.MODES)
def test_the_sampling_forms_agree(shared_renderers, mode):
    for volume in comparison_volumes(mode):
        compare_in_all_views(shared_renderers("buffer"), shared_renderers("image"), volume, mode)


@pytest.mark.parametrize("mode", phantoms.MODES)
def test_a_gpu_and_the_cpu_agree(gpu, new_renderer, form, mode):
    on_gpu, on_cpu = new_renderer(form, device="gpu"), new_renderer(device="cpu")
    for volume in comparison_volumes(mode):
        compare_in_all_views(on_gpu, on_cpu, volume, mode)


@pytest.mark.parametrize("mode", ["max", "blend"])
def test_a_cpu_without_avx2_gives_the_same_values(render_once, new_renderer, monkeypatch, mode):
    volume, options = phantoms.noise((20, 21, 22)), {"mode": mode, "azimuth": 30, "elevation": 9}
    expected = render_once(volume, **options).values
    monkeypatch.setenv("SPIMRAY_KERNEL_OPTIONS", "-DPLAIN_LANES")
    assert_allclose(new_renderer()(volume, **options).values, expected, atol=1e-5 * 65535)
