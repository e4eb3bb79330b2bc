"""Filters on troubled and small devices, on huge volumes, and over a long time."""

import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from reference.filters import noise


def test_a_failed_allocation_is_retried_with_smaller_tiles(with_fake_gpu):
    data = noise((100, 128, 128), "uint16")
    tifffile.imwrite("in.tif", data)
    with_fake_gpu("allocate")(
        "filter", "in.tif", "-f", "maximum", "--device", "gpu", "-o", "out.tif"
    )
    np.testing.assert_array_equal(tifffile.imread("out.tif"), ndimage.maximum_filter(data, 3))


@pytest.mark.parametrize("budget", ["800K", "1M", "1200K"])
def test_filtering_the_next_brick_leaves_the_picture_its_memory(with_fake_gpu, budget):
    data = noise((60, 120, 130), "uint16")
    tifffile.imwrite("in.tif", data)
    words = "-f", "median", "-f", "top-hat:size=5", "--view", "xz", "--values", "v.tif"
    result = with_fake_gpu("busy")("render", "in.tif", *words, "--exact", "--device-memory", budget)
    assert "trying again" not in result.stderr
    expected = ndimage.white_tophat(ndimage.median_filter(data, 3), 5).max(1)
    np.testing.assert_array_equal(tifffile.imread("v.tif"), expected)


def test_a_mark_beyond_voxel_2_to_the_31_is_found(run_once):
    data = np.zeros((513, 2048, 2048), np.uint8)
    data[-1, 2000, 17] = 9
    plane = run_once(data, "project").squeeze()
    assert plane[2000, 17] == plane.sum() == 9


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.unsanitized
def test_a_thousand_rounds_of_loading_filtering_and_rendering_keep_memory_flat(new_renderer):
    render, data, marks = new_renderer(), noise((4, 64, 64), "uint16"), []
    for turn in range(1000):
        frame = render(
            data.copy(), filter=f"maximum:size={2 + turn % 2},1,1\nlabel\ncast:type=uint16"
        )
        if turn in (199, 999):
            marks.append((resident_bytes(), frame.peak_device_bytes))
    assert marks[1][0] - marks[0][0] < 8 << 20 and marks[1][1] == marks[0][1]
