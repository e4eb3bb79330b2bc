"""Borders, even and lopsided windows, gaps, and the digits that an offset must not cost."""

import numpy as np
import pytest
from scipy import ndimage

from reference.filters import assert_close, noise, saturated, windows
from support.library import LibraryError

MODES = "reflect", "mirror", "nearest", "wrap", "constant"
REDUCTIONS = "mean sum min max median std nanmean nanmedian nanmin nanmax".split()
LOPSIDED = np.array([[[1, 0, 0, 1], [0, 0, 0, 1]], [[0, 0, 0, 0], [1, 1, 0, 0]]] * 2)[:3]
modes = pytest.mark.parametrize("mode", MODES)


def triple(values):
    return ",".join(map(str, values[::-1]))


def upper_median(cells):
    return np.sort(cells)[..., cells.shape[-1] // 2]


@modes
@pytest.mark.parametrize(
    "size",
    [(2, 2, 2), (1, 4, 3), (3, 3, 3), (1, 3, 3), (2, 3, 29), (17, 23, 1), (1, 2, 70)],
    ids=str,
)
def test_boxes_lie_as_scipy_places_them_even_beyond_the_volume(run, mode, size):
    data = noise((3, 7, 19), "uint16")
    for origin in (0, 0, 0), tuple(-(n // 2) for n in size), tuple((n - 1) // 2 for n in size):
        keys = f"size={triple(size)}:origin={triple(origin)}:mode={mode}:cval=900"
        cells = windows(data.astype(float), np.ones(size), mode, 900, origin)
        np.testing.assert_array_equal(run(data, f"minimum:{keys}"), cells.min(-1))
        np.testing.assert_array_equal(run(data, f"maximum:{keys}"), cells.max(-1))
        np.testing.assert_array_equal(run(data, f"median:{keys}"), upper_median(cells))
        assert_close(run(data, f"mean:{keys}"), cells.mean(-1), data)
        assert_close(run(data, f"std:{keys}"), cells.std(-1), data)


@modes
def test_the_padding_of_these_tests_is_scipys(mode):
    data = noise((4, 5, 6), "float64")
    np.testing.assert_array_equal(
        upper_median(windows(data, LOPSIDED, mode, 3, (1, -1, 1))),
        ndimage.median_filter(data, footprint=LOPSIDED, mode=mode, cval=3, origin=(1, -1, 1)),
    )


@modes
@pytest.mark.parametrize("cval", [7, -40.5])
def test_morphology_mirrors_a_lopsided_footprint_as_scipy_does(run, mode, cval):
    data = noise((6, 9, 21), "uint16") // 50
    functions = {
        "minimum": ndimage.minimum_filter,
        "maximum": ndimage.maximum_filter,
        "median": ndimage.median_filter,
        "opening": ndimage.grey_opening,
        "closing": ndimage.grey_closing,
        "top-hat": ndimage.white_tophat,
        "bottom-hat": ndimage.black_tophat,
    }
    for name, function in functions.items():
        for keys, window in (
            ("footprint=@f", {"footprint": LOPSIDED}),
            ("size=4,2,3", {"size": (3, 2, 4)}),
        ):
            expected = function(
                data.astype(float), mode=mode, cval=cval, origin=(0, -1, 1), **window
            )
            step = f"{name}:{keys}:mode={mode}:cval={cval}:origin=1,-1,0"
            np.testing.assert_array_equal(
                run(data, step, f=LOPSIDED.astype(bool)), saturated(expected, "uint16"), step
            )


def test_a_large_ball_goes_by_chords_to_the_same_result(run):
    data, (z, y, x) = noise((9, 30, 45), "uint16"), np.ogrid[-3:4, -9:10, -9:10]
    ball = (z * 3) ** 2 + y**2 + x**2 <= 81
    expected = ndimage.white_tophat(data, footprint=ball)
    np.testing.assert_array_equal(run(data, "top-hat:radius=9,9,3:shape=ball"), expected)


@modes
@pytest.mark.parametrize("shape", [(1, 9, 13), (2, 1, 3), (6, 11, 23)], ids=str)
def test_linear_filters_meet_each_border_as_scipy_does(run, mode, shape):
    data = noise(shape, "float32")
    values, how = (data[0] if shape[0] == 1 else data).astype(float), {"mode": mode, "cval": 500}

    def blur(sigma):
        return ndimage.gaussian_filter(values, sigma, **how)

    expectations = {
        "gaussian:sigma=4": blur(4),
        "gaussian:sigma=0,1.5,0.7": blur((0.7, 1.5, 0)[-values.ndim :]),
        "difference-of-gaussians:sigma=1": blur(1) - blur(1.6),
        "subtract-gaussian:sigma=2": values - blur(2),
        "laplacian-of-gaussian:sigma=0.6": ndimage.gaussian_laplace(values, 0.6, **how),
        "sobel": ndimage.generic_gradient_magnitude(values, ndimage.sobel, **how),
        "laplace": ndimage.laplace(values, **how),
    }
    for step, expected in expectations.items():
        assert_close(run(data, f"{step}:mode={mode}:cval=500"), expected.reshape(shape), data)


@modes
def test_kernels_of_even_sides_take_an_origin(run, mode):
    data, weights = noise((5, 8, 19), "float32"), noise((2, 5, 4), "float64") / 1e4
    for name in "convolve", "correlate":
        expected = getattr(ndimage, name)(data.astype(float), weights, None, mode, 9, (-1, 2, 1))
        step = f"{name}:kernel=@k:mode={mode}:cval=9:origin=1,2,-1"
        assert_close(run(data, step, k=weights), expected, data)


def test_weights_may_take_more_than_a_devices_constant_memory(run):
    data, weights = noise((4, 5, 6), "uint16"), np.random.default_rng(0).random((31, 29, 27))
    weights /= weights.sum()
    expected = windows(data.astype(float), weights > 0) @ weights.ravel()
    assert_close(run(data, "correlate:kernel=@k", k=weights), expected, data)


def with_gaps(shape=(6, 9, 21)):
    data = noise(shape, "float32")
    data[np.random.default_rng(1).random(shape) < 0.03] = np.nan
    data[:4, :5, :6] = -np.nan
    return data


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize("border", ["reflect", "constant"])
def test_named_reductions_are_numpys(run, reduction, border):
    data = with_gaps()
    for keys, footprint in (
        ("size=3", np.ones((3, 3, 3))),
        ("footprint=@f", LOPSIDED[:, :, 1:]),
        ("size=2", np.ones((2, 2, 2))),
    ):
        expected = getattr(np, reduction)(
            windows(data.astype(float), footprint, border, np.nan), -1
        )
        step = f"generic:reduce={reduction}:{keys}:mode={border}:cval=nan"
        assert_close(run(data, step, f=footprint.astype(bool)), expected, data)


@pytest.mark.parametrize(
    ("step", "size"),
    [
        (f"{name}:size={n}", n)
        for name in ("mean", "median", "minimum", "maximum", "variance")
        for n in (3, 8)
    ]
    + [("gaussian:sigma=0.5", 5), ("opening:size=3", 5), ("bilateral:sigma=1", 5)],
)
def test_a_nan_spoils_its_windows_and_no_others(run, step, size):
    data = noise((19, 21, 23), "float32")
    data[9, 10, 11], data[0, 0, 22] = np.nan, -np.nan
    expected = ndimage.maximum_filter(np.isnan(data), size)
    np.testing.assert_array_equal(np.isnan(run(data, step)), expected)


def test_an_infinity_stays_one(run):
    data = np.zeros((9, 9), np.float32)
    data[4, 4] = np.inf
    for step in "mean:size=3", "gaussian:sigma=0.3", "maximum:size=3":
        np.testing.assert_array_equal(run(data, step), ndimage.maximum_filter(data, 3))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_gaps_are_filled_once_from_valid_neighbours_inside_the_volume(run):
    data = with_gaps()
    means = np.nanmean(windows(data.astype(float), np.ones((3, 3, 3)), "constant", np.nan), -1)
    filled = run(data, "fill-gaps:size=3")
    assert_close(filled, np.where(np.isnan(data), means, data), data)
    np.testing.assert_array_equal(filled[~np.isnan(data)], data[~np.isnan(data)])
    assert np.isnan(filled).any()


def test_a_large_offset_costs_no_digits(run):
    small = np.random.default_rng(0).integers(0, 8, (12, 20, 24))
    data, values = (small + 65000).astype(np.uint16), small.astype(float)
    data[:, :, :8], values[:, :, :8] = 65003, 3
    template = data[3:8, 5:9, 10:16]
    cells = windows(values, np.ones(template.shape), "nearest")
    cells, pattern = cells - cells.mean(-1, keepdims=True), (template - template.mean()).ravel()
    lengths = np.linalg.norm(cells, axis=-1) * np.linalg.norm(pattern)
    expectations = {
        "match-template:template=@t": cells @ pattern / np.where(lengths > 0, lengths, 1),
        "std:size=5": windows(values, np.ones((5, 5, 5))).std(-1),
        "subtract-gaussian:sigma=2": values - ndimage.gaussian_filter(values, 2),
        "difference-of-gaussians:sigma=1:high-sigma=2": ndimage.gaussian_filter(values, 1)
        - ndimage.gaussian_filter(values, 2),
        "sobel": ndimage.generic_gradient_magnitude(values, ndimage.sobel),
        "laplace": ndimage.laplace(values),
    }
    for step, expected in expectations.items():
        assert_close(run(data, step, t=template), expected, expected)
    r = run(data, "match-template:template=@t", t=template)
    assert np.unravel_index(r.argmax(), r.shape) == (5, 7, 13) and not r[:, :, :5].any()
    assert_close(run(data, "std:size=9"), windows(values, np.ones((9, 9, 9))).std(-1), values)
    assert_close(run(data, "gaussian:sigma=3"), ndimage.gaussian_filter(values, 3) + 65000, values)


@pytest.mark.parametrize(("dtype", "offset"), [("uint32", 4e9), ("int32", -2e9), ("float64", 1e12)])
def test_nor_does_one_that_a_float_cannot_hold(run, dtype, offset):
    """Beside a voxel of 0, so that no one offset would do for all."""
    small = np.random.default_rng(0).integers(0, 5, (5, 9, 40)).astype(np.uint16)
    data, arrays = (small + offset).astype(dtype), {"t": small[1:4, 2:5, 3:7], "k": np.eye(2) - 0.5}
    data[-1, -1, -1] = 0
    for step in (
        *"laplace sobel std variance:size=9 subtract-gaussian:sigma=2 bin:reduce=std".split(),
        *"difference-of-gaussians match-template:template=@t convolve:kernel=@k".split(),
        "project:reduce=std",
        "generic:code={return v[0] - v[n - 1];}",
    ):
        expected = run(small, step, **arrays)[..., :15]
        assert_close(run(data, step, **arrays)[..., :15], expected, expected)
    np.testing.assert_array_equal(run(data, f"math:expr={{v - {offset}}}")[:-1], small[:-1])
    for step, function in (
        ("gaussian", ndimage.gaussian_filter),
        ("laplacian-of-gaussian", ndimage.gaussian_laplace),
    ):
        expected = function(data.astype(float), 1)[..., :15]
        assert_close(run(data, step)[..., :15], expected, expected)


def test_code_that_takes_only_floats_still_runs_and_says_so(run_once):
    result = run_once(np.uint32([[4, 9]]), "math:expr={native_sqrt(v) + as_int(v * 0)}")
    np.testing.assert_allclose(result, [[2, 3]], 1e-3)
    assert any("first rounded to float32" in message for message in run_once.messages)


def test_a_ramp_to_65535_neither_wraps_nor_caps_early(run):
    ramp = np.tile(np.linspace(0, 65535, 300).astype(np.uint16), (5, 1))
    sums = ndimage.generic_filter(ramp.astype(float), np.sum, 3)
    np.testing.assert_array_equal(run(ramp, "generic:reduce=sum:size=3"), sums)
    np.testing.assert_array_equal(
        run(ramp, "generic:reduce=sum:size=3", "cast:type=uint16"), np.minimum(sums, 65535)
    )
    assert run(ramp, "gaussian:sigma=1").max() > 65400
    assert run(ramp, "subtract-gaussian:sigma=9", "cast:type=uint16")[:, :5].max() == 0


def test_lengths_in_micrometres_follow_the_voxel_size_through_the_steps(run_once):
    data, sides = noise((8, 12, 16), "uint16"), {"voxel_size": (0.25, 0.5, 1)}
    for in_um, in_voxels in [
        (["gaussian:sigma=1um"], ["gaussian:sigma=4,2,1"]),
        (["maximum:size=1,1,3um"], ["maximum:size=4,2,3"]),
        (["maximum:radius=0.5µm,0.5um,2"], ["maximum:size=5,3,5"]),
        (["bin:size=2,1", "gaussian:sigma=1um"], ["bin:size=2,1,1", "gaussian:sigma=2,2,1"]),
    ]:
        np.testing.assert_array_equal(run_once(data, *in_um, **sides), run_once(data, *in_voxels))
    with pytest.raises(LibraryError, match="states no voxel size along x; give --voxel-size"):
        run_once(data, "gaussian:sigma=1um")


@pytest.mark.parametrize(
    "steps", [["opening:size=4,5,3"], ["gaussian:sigma=1", "median:size=2", "sobel"]]
)
@modes
def test_tiles_meet_each_border_as_the_whole_does(shared_filters, form, mode, steps):
    data, steps = noise((21, 33, 57), "uint16"), [f"{step}:mode={mode}" for step in steps]
    np.testing.assert_array_equal(
        shared_filters(form, 96 << 10)(data, *steps), shared_filters(form)(data, *steps)
    )
