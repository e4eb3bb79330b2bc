"""Pipelines in a renderer."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from reference.filters import noise
from support.library import LibraryError


@pytest.mark.parametrize("dtype", ["uint16", "int16", "float32", "float64"])
def test_a_filtered_volume_renders_as_its_array_does(render, dtype):
    data = noise((9, 14, 37), dtype)
    if data.dtype.kind == "f":
        data[2, 3, 4], data[5, 6, 7] = np.nan, np.inf
    for options in (
        {},
        {"view": "xz", "crop": "3:30,2:9,1:8"},
        {"view": "zy", "reduce": (3, 2, 2), "crop": "4:30,1:9,1:8"},
    ):
        filtered, plain = (
            render(data, filter="flip:axis=z", **options),
            render(data[::-1], **options),
        )
        np.testing.assert_array_equal(filtered.values, plain.values)
        np.testing.assert_array_equal(filtered.windows, plain.windows)


def test_filters_see_beyond_the_crop_and_before_the_reduction(new_renderer, form):
    data = noise((40, 90, 100), "uint16")
    expected = ndimage.median_filter(data, 3)
    render = new_renderer(form, memory=512 << 10)
    frame = render(data, filter="median:size=3", view="xz")
    assert frame.reduction != (1, 1, 1) and frame.peak_device_bytes <= 512 << 10
    np.testing.assert_array_equal(
        frame.values, render(expected, view="xz", reduce=frame.reduction).values
    )
    frame = render(data, filter="median:size=3", crop="10:30,20:50,5:9")
    np.testing.assert_array_equal(frame.values, expected[5:9, 20:50, 10:30].max(0))


def test_blocks_of_means_are_those_of_the_host(render):
    data, options = noise((9, 14, 37), "uint16"), {"mode": "mean", "reduce": (3, 2, 2)}
    filtered = render(data, filter="flip:axis=z", **options).values
    np.testing.assert_allclose(filtered, render(data[::-1], **options).values, atol=1)


def test_an_edit_starts_from_the_result_before_the_changed_step(new_renderer):
    """The array is wiped behind the renderer's back, so a step that ran again would show."""
    render, data = new_renderer(), noise((6, 14, 37), "uint16")
    before = ndimage.median_filter(data, 3)
    render(data, filter="median:size=3\nminimum:size=3")
    data[:] = 0
    for size in 2, 4:
        frame = render(data, filter=f"median:size=3\nminimum:size={size}")
        np.testing.assert_array_equal(frame.values, ndimage.minimum_filter(before, size).max(0))
    with pytest.raises(LibraryError, match=r"filter step 2 \(crop\): nothing is left along x"):
        render(data, filter="median:size=3\ncrop:start=99")
    np.testing.assert_array_equal(render(data, filter="median:size=3").values, before.max(0))


def test_a_voxel_size_is_that_of_the_unfiltered_data(render_once):
    data = noise((4, 12, 16), "uint16")
    frame = render_once(data, filter="bin:size=2,2,1:reduce=max", voxel_size=(0.5, 0.5, 2))
    assert frame.pixel_size == 1
    np.testing.assert_array_equal(frame.values, data.reshape(4, 6, 2, 8, 2).max((0, 2, 4)))


def test_channels_are_counted_across_inputs(render_once):
    first, second = noise((4, 12, 16), "uint16"), noise((4, 12, 16), "uint16", seed=1)
    values = render_once(first, second, filter="invert:channels=1").values
    np.testing.assert_array_equal(values, [first.max(0), (~second).max(0)])


def test_labels_get_colours_of_their_own_and_follow_the_geometry(render_once, tmp_path):
    mask = np.zeros((3, 8, 20), np.uint16)
    mask[1, 2:6, 1:5] = mask[1, 2:6, 8:12] = 1
    colours = render_once(mask, filter="label").rgb[3, [2, 9, 16]]
    assert len({tuple(colour) for colour in colours}) == 3 and np.ptp(colours[0]) > 50

    tifffile.imwrite(tmp_path / "labels.tif", ndimage.label(mask)[0], photometric="minisblack")
    options = {"labels": str(tmp_path / "labels.tif"), "window": "0:1"}
    np.testing.assert_array_equal(
        render_once(mask, filter="flip:axis=x", **options).rgb,
        render_once(mask, **options).rgb[:, ::-1],
    )
