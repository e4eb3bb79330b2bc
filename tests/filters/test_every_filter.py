"""Every row of the filter table, in 2D and 3D, on every type, whole and in tiles."""

import numpy as np
import pytest

from reference import filters as reference
from reference.filters import CASES, COMPUTES, VOXEL_SIZE, assert_close, kernel, noise, saturated
from support.filtering import filter_table
from support.library import DTYPES

# Noise is no input for these groups, which have tests of their own.
ROWS = [row for row in filter_table() if row["group"] not in ("Restoring", "Splitting objects")]
NAMES = [row["name"] for row in ROWS]
SHAPES = (11, 37), (7, 9, 35)


def case_of(name):
    (case,) = (case for case in CASES if case[0].split(":")[0] == name)
    return case


def data_for(name, shape, dtype):
    data = noise(shape, dtype)
    if name in ("label", "remove-small"):
        few = noise(4, dtype, seed=1)[np.random.default_rng(2).integers(0, 4, shape)]
        data = np.where(np.random.default_rng(3).random(shape) < 0.35, few, data.dtype.type(0))
        data.flat[0] = 1
    return data


def check(run, name, shape, dtype):
    step, result_type, function = case_of(name)
    data = data_for(name, shape, dtype)
    result = run(data, step, voxel_size=VOXEL_SIZE, k=kernel(len(shape)))
    if function:
        expected = function(data.astype(float), dtype)
    else:
        blurred = run(data, "gaussian:sigma=0.8"), run(data, "gaussian:sigma=1.5")
        expected = reference.voronoi_otsu(*blurred, VOXEL_SIZE[: len(shape)][::-1])
    result, expected = result.squeeze(), expected.squeeze()
    if result_type is COMPUTES:
        is_in_data_units = name not in ("match-template", "normalize")
        assert_close(result, expected, data if is_in_data_units else expected)
    else:
        np.testing.assert_array_equal(
            result, saturated(expected, result_type or dtype), strict=True
        )


@pytest.mark.parametrize("name", NAMES)
def test_a_filter_matches_its_reference_on_every_type(run_once, name):
    for shape in SHAPES:
        for dtype in DTYPES:
            check(run_once, name, shape, dtype)


@pytest.mark.parametrize("name", NAMES)
def test_so_does_its_form_for_gpus(shared_filters, devices, name):
    """A CPU builds this form slowly, so there it gets the two usual types."""
    on_gpu = any(device["chosen"] and device["type"] == "gpu" for device in devices)
    for shape in (5, 141), (5, 7, 261):
        for dtype in DTYPES if on_gpu else ("uint16", "float32"):
            check(shared_filters("image"), name, shape, dtype)


@pytest.mark.parametrize("name", NAMES)
def test_tiles_and_boxes_change_no_bit(shared_filters, form, name):
    data, step = data_for(name, (33, 61, 75), "uint16"), case_of(name)[0]
    step = step.replace("sigma=3", "sigma=1.5")
    how = {"voxel_size": VOXEL_SIZE, "k": kernel(3)}
    whole = shared_filters(form)(data, step, **how)
    np.testing.assert_array_equal(shared_filters(form, 256 << 10)(data, step, **how), whole)
    start, stop = np.array(whole.shape) // 3, np.array(whole.shape) * 2 // 3 + 1
    part = shared_filters(form)(data, step, box=(start[::-1], stop[::-1]), **how)
    np.testing.assert_array_equal(part, whole[tuple(map(slice, start, stop))])


@pytest.mark.parametrize("row", ROWS, ids=NAMES)
def test_an_example_runs_on_a_single_voxel(run_once, row):
    operands = {"kernel.tif": np.ones((3, 3)), "template.tif": np.eye(3)}
    example = case_of("math")[0] if row["name"] == "math" else row["example"]
    assert np.isfinite(run_once(np.full((1, 1), 7, np.uint16), example, **operands)).all()
