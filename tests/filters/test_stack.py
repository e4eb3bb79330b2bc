"""A stack of a real size through a whole analysis, on the default device."""

import numpy as np
import tifffile
from scipy import ndimage
from skimage.filters import threshold_otsu


def test_a_stack_of_852_by_746_by_90_is_cropped_cleaned_and_labelled(spimray, tmp_path):
    rng = np.random.default_rng(0)
    stack = rng.integers(10, 30, (90, 746, 852), np.uint8)
    stack += np.linspace(0, 60, 852).astype(np.uint8)
    ball = (np.square(np.indices((15, 15, 15)) - 7).sum(0) <= 49).astype(np.uint8) * 120
    for z, y, x in rng.integers(0, np.subtract(stack.shape, 15), (400, 3)):
        patch = stack[z : z + 15, y : y + 15, x : x + 15]
        np.maximum(patch, ball + 60 * (ball > 0), out=patch, casting="unsafe")
    tifffile.imwrite("stack.tif", stack, photometric="minisblack")
    (tmp_path / "steps.txt").write_text(
        "crop:start=10,20,2:stop=850,740,88:step=3,3,2\ngaussian:sigma=1\ntop-hat:size=9\n"
    )
    spimray("filter", "stack.tif", "--pipeline", "steps.txt", "-o", "clean.tif")
    clean = tifffile.imread("clean.tif")
    smooth = ndimage.gaussian_filter(stack[2:88:2, 20:740:3, 10:850:3].astype(float), 1)
    np.testing.assert_allclose(clean, ndimage.white_tophat(smooth, 9), atol=1e-5 * 255)

    expected, count = ndimage.label(clean > threshold_otsu(clean))
    assert count > 250
    for memory in ["--device-memory", "4M"], []:
        more = "-f", "otsu", "-f", "label", "-o", "labels.tif", "--overwrite"
        spimray("filter", "stack.tif", "--pipeline", "steps.txt", *more, *memory)
        np.testing.assert_array_equal(tifffile.imread("labels.tif"), expected)
