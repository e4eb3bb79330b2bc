"""Filters on troubled, strict and small devices, on huge volumes, and over a long time."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from reference.filters import noise
from support.paths import COMMAND


@pytest.mark.parametrize(
    "steps",
    [
        "median top-hat:size=3:mode=wrap maximum:size=26,1,1 transpose "
        "opening:shape=ball scale:factor=1.3:interpolation=nearest otsu",
        "gaussian:sigma=0.5:mode=constant mean:size=2 std:size=2 fill-gaps:size=2 bin:size=2,1,1 "
        "rotate:angle=20 generic:map=x*x:size=2 generic:reduce=nanmedian:size=2,1,1",
    ],
    ids=["keys", "floats"],
)
def test_oclgrind_finds_no_fault_in_the_kernels(spimray, steps):
    """Oclgrind 21.10 counts a vector's true lane as 255, which spoils ranks of over two cells."""
    if not shutil.which("oclgrind"):
        pytest.skip("oclgrind is not installed")
    tifffile.imwrite("in.tif", noise((2, 3, 9), "uint16"), photometric="minisblack")
    words = ["filter", "in.tif", *(word for step in steps.split() for word in ("-f", step))]
    spimray(*words, "-o", "expected.tif")
    subprocess.run(
        ["oclgrind", "--log", "log.txt", COMMAND, *words, "-o", "out.tif"],
        env={**os.environ, "SPIMRAY_SAMPLING": "image"},
        check=True,
    )
    assert Path("log.txt").read_text() == ""
    np.testing.assert_allclose(
        tifffile.imread("out.tif"), tifffile.imread("expected.tif"), rtol=1e-3
    )


def test_a_failed_allocation_is_retried_with_smaller_tiles(with_fake_gpu):
    data = noise((100, 128, 128), "uint16")
    tifffile.imwrite("in.tif", data)
    with_fake_gpu("allocate")(
        "filter", "in.tif", "-f", "maximum", "--device", "gpu", "-o", "out.tif"
    )
    np.testing.assert_array_equal(tifffile.imread("out.tif"), ndimage.maximum_filter(data, 3))


def test_a_mark_beyond_voxel_2_to_the_31_is_found(run_once):
    data = np.zeros((513, 2048, 2048), np.uint8)
    data[-1, 2000, 17] = 9
    plane = run_once(data, "project").squeeze()
    assert plane[2000, 17] == plane.sum() == 9


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_a_thousand_rounds_of_loading_filtering_and_rendering_keep_memory_flat(new_renderer):
    render, data, marks = new_renderer(), noise((4, 64, 64), "uint16"), []
    for turn in range(1000):
        frame = render(
            data.copy(), filter=f"maximum:size={2 + turn % 2},1,1\nlabel\ncast:type=uint16"
        )
        if turn in (199, 999):
            marks.append((resident_bytes(), frame.peak_device_bytes))
    assert marks[1][0] - marks[0][0] < 8 << 20 and marks[1][1] == marks[0][1]
