"""Downsampling, tiles, parts, and what a renderer keeps between frames."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import phantoms
from support.library import DEPTH, NORMALS, VALUES, LibraryError


def on_block_centres(shape, factors):
    """A camera with one pixel on each whole block, seen along z."""
    width, height = shape[2] // factors[0], shape[1] // factors[1]
    return {
        "reduce": factors,
        "voxel_size": 1 / np.array(factors),
        "size": (width, height),
        "pixel_size": 1,
        "center": (width / 2, height / 2, 1.5),
    }


@pytest.mark.parametrize("dtype", ["uint16", "int16", "float32"])
@pytest.mark.parametrize("factors", [(2, 2, 2), (3, 1, 5), (1, 4, 1)])
def test_a_block_keeps_its_maximum_minimum_or_mean(render_once, dtype, factors):
    volume = phantoms.noise((23, 1301, 61), dtype)
    camera = on_block_centres(volume.shape, factors)
    whole = (slice(camera["size"][1]), slice(camera["size"][0]))
    maxima = phantoms.blocks(volume, factors, np.nanmax).max(0)
    assert_array_equal(render_once(volume, **camera).values, maxima[whole])
    if dtype == "uint16":
        minima = phantoms.blocks(volume, factors, np.nanmin).min(0)
        assert_array_equal(render_once(volume, mode="min", **camera).values, minima[whole])
    means = phantoms.blocks(volume, factors, np.nanmean)[1]
    assert_allclose(render_once(volume, mode="slice", **camera).values, means[whole], atol=0.51)


def test_a_partial_block_is_cut_at_the_true_face(render):
    volume = np.full((13, 21, 33), 1000, np.uint16)
    camera = {"reduce": (8, 8, 8), "size": "41x29", "pixel_size": 1}
    expected = np.pad(np.ones((21, 33)), 4, constant_values=np.nan)
    assert_array_equal(render(volume, **camera).values, 1000 * expected)
    assert_allclose(render(volume, mode="sum", **camera).values, 13000 * expected, rtol=1e-6)


@pytest.mark.parametrize("crop", [(0, 9), (3, 9), (0, 7)])
def test_a_partial_block_counts_by_its_true_thickness(render, crop):
    volume = phantoms.noise((9, 2, 3), "float32")
    values = render(volume, mode="sum", reduce=(1, 1, 4), crop=(0, 3, 0, 2, *crop)).values
    assert_allclose(values, volume[slice(*crop)].sum(0), atol=2)


def test_a_reduced_crop_holds_nothing_from_outside(render):
    volume = np.full((20, 20, 20), 60000, np.uint16)
    volume[3:14, 5:, 1:18] = 10
    values = render(volume, crop="1:18,5:,3:14", reduce=(4, 4, 4), azimuth=30, elevation=20).values
    assert np.nanmax(values) == 10


def test_the_finest_axes_are_reduced_first_and_no_further_than_needed(new_renderer, form):
    render = new_renderer(form, memory=1 << 20)
    volume = np.ones((60, 150, 150), np.uint16)  # 2.6 MiB
    assert render(volume, voxel_size=(1, 1, 5)).reduction == (2, 2, 1)
    assert any("downsampled by 2,2,1 to 75 x 75 x 60" in message for message in render.messages)
    assert render(volume, voxel_size=(5, 5, 1)).reduction[:2] == (1, 1)
    assert render(volume, crop=":80,:80,:").reduction == (1, 1, 1)
    assert not any("downsampled" in message for message in render.messages)


def test_a_stack_deeper_than_an_image_keeps_its_voxel_and_its_shape(new_renderer, image_limit):
    render, depth = new_renderer("image"), image_limit + 1
    frame = render(phantoms.spot((depth, 4, 4), (1, 2, depth - 1)), view="xz", pixel_size=1)
    assert frame.reduction == (1, 1, 2) and frame.values.shape == (depth, 4)
    assert any(f"takes {image_limit} voxels along z" in message for message in render.messages)
    assert frame.values[-1, 1] == 0.75 * 40000 and not frame.values[:-4].any()


def test_a_crop_far_inside_a_huge_volume_is_exact(render):
    row = phantoms.noise((3, 1, 3_000_000))
    volume = np.broadcast_to(row, (3, 1_000_000, 3_000_000))
    options = {"crop": "2900001:2900041,999000:999003,:", "voxel_size": (0.3, 0.3, 1)}
    expected = np.broadcast_to(row[..., 2900001:2900041].max(0), (3, 40))
    assert_array_equal(render(volume, **options).values, expected)


SCENES = [
    {"mode": "max"},
    {"mode": "max", "size": "37x29"},
    {"mode": "mean", "perspective": 40, "bits": 16},
    {"mode": "iso", "iso": 9000, "occlusion": 1},
]
ALL_LAYERS = VALUES | DEPTH | NORMALS


def assert_same_frame(frame, expected):
    for layer in ("rgba", "values", "depth", "normals", "windows"):
        assert_array_equal(getattr(frame, layer), getattr(expected, layer), layer)


@pytest.mark.parametrize("scene", SCENES)
def test_a_picture_cast_in_tiles_is_the_same(render, new_renderer, form, scene):
    volume = phantoms.blobs((20, 50, 60))
    options = {"size": "301x203", "azimuth": 30, "elevation": 20, "layers": ALL_LAYERS, **scene}
    tiled = new_renderer(form, memory=400 << 10)(volume, **options)
    assert tiled.reduction == (1, 1, 1) and tiled.peak_device_bytes <= 400 << 10
    assert_same_frame(tiled, render(volume, **options))


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("parts", [2, 5, 64])
def test_the_parts_add_up_to_the_whole_picture(render, scene, parts):
    volume = phantoms.blobs((20, 50, 60))
    options = {"azimuth": 30, "elevation": 20, "window": (0, 30000), "layers": ALL_LAYERS, **scene}
    whole = render(volume, **options)
    rows = [row.tobytes() for row in whole.values]
    for part in range(parts):
        frame = render(volume, part=part, parts=parts, **options)
        draft = [row.tobytes() for row in frame.values]
        assert set(draft) <= set(rows)
        assert sum(a == b for a, b in zip(draft, rows)) >= (part + 1) * (len(rows) // parts)
        assert part > 0 or len(set(draft)) <= -(-len(rows) // parts)
    assert_same_frame(frame, whole)


def test_parts_cast_at_once_are_whole_where_denser_rays_follow(render_once):
    volume = phantoms.noise((60, 50, 60))
    options = {"size": (61, 61), "pixel_size": 1, "perspective": 60, "azimuth": 25}
    assert_same_frame(
        render_once(volume, part=3, parts=4, **options), render_once(volume, **options)
    )


def test_the_last_part_is_whole_even_in_tiles_or_on_its_own(render_once, new_renderer):
    volume = phantoms.blobs((20, 50, 60))
    options = {"size": "301x203", "azimuth": 30, "layers": ALL_LAYERS}
    frame = new_renderer(memory=300 << 10)(volume, part=2, parts=3, **options)
    assert_same_frame(frame, render_once(volume, **options))
    with pytest.raises(LibraryError, match="no part 3 of 3"):
        render_once(volume, part=3, parts=3)


def test_a_change_of_colour_casts_no_rays(render_once):
    volume, options = phantoms.blobs((20, 30, 40)), {"azimuth": 30, "layers": 0}
    assert render_once(volume, window=(5000, 20000), **options).kernel_ms > 0
    assert render_once(volume, window=(6000, 9000), color="red", gamma=2, **options).kernel_ms == 0
    assert render_once(volume, window=(0, 9000), **options).kernel_ms > 0


def test_a_frame_does_not_depend_on_the_frames_before_it(render_once, new_renderer):
    channels = np.stack([phantoms.blobs((12, 20, 24), seed) for seed in range(3)])
    choices = {
        "channels": ["0", "1,0", "all", "2,2"],
        "mode": ["max", "min", "iso", "depth", "mean"],
        "window": ["auto", "0:20000", "9000:30000"],
        "azimuth": [0, 30],
        "size": ["auto", "11x9", "64x64"],
        "crop": ["auto", "3:20,:,2:"],
        "clip": ["auto", "1,1,0,25", "0,1,1,20"],
        "reduce": ["auto", "2,2,1"],
        "color": ["auto", "hot"],
        "occlusion": [0, 1],
        "layers": [0, VALUES, ALL_LAYERS],
    }
    rng, options, used = np.random.default_rng(7), {}, new_renderer()
    for _ in range(300):
        name = rng.choice(list(choices))
        options[name] = choices[name][rng.integers(len(choices[name]))]
        assert_same_frame(used(channels, **options), render_once(channels.copy(), **options))
