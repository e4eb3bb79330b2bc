"""The empty corners of a deskewed or turned volume are no data to any later step."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.filters import threshold_otsu

from reference.filters import CASES, assert_close, binned, deskewed, kernel, noise, rotated

SHAPE, CUBES = (14, 16, 19), {"voxel_size": (1, 1, 1)}
DESKEW, TURN = "deskew:angle=31.8:step=1.3", "rotate:angle=25"
IN_SCAN = deskewed(np.ones(SHAPE), 31.8, 1.3, (1, 1, 1)) > 0
IN_TURN = rotated(np.ones(SHAPE), 25) > 0
GEOMETRY = "crop bin flip transpose project rotate scale isotropic deskew".split()
FLAT = np.full(SHAPE, 1000, np.uint16)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
shapes = pytest.mark.parametrize(
    ("first", "inside"), [(DESKEW, IN_SCAN), (TURN, IN_TURN)], ids=["deskew", "rotate"]
)


def with_gaps(values, inside):
    return np.where(inside, values, np.nan).astype(float)


@shapes
def test_a_flat_scan_gives_what_a_flat_box_does_and_0_beside_it(run_once, first, inside):
    steps = [step for step, *_ in CASES if step.split(":")[0] not in [*GEOMETRY, "math"]]
    more = "threshold:value=-1", "median:size=5:mode=wrap", "generic:reduce=nanmedian:size=2"
    for step in *steps, *more, "generic:reduce=nanmin", "generic:code={return v[0];}":
        expected = run_once(np.float32(FLAT), step, k=kernel(3))[0, 0, 0] * inside
        result = run_once(FLAT, first, step, k=kernel(3), **CUBES)
        np.testing.assert_allclose(result, expected, 1e-5, 1e-4, err_msg=step)


@shapes
@pytest.mark.parametrize(
    "step",
    [
        "crop:start=1,2,3:step=2,3,1",
        "flip:axis=y",
        "transpose:order=zxy",
        "rotate:angle=90:axis=x",
        "rotate:angle=-10:axis=y",
        "scale:factor=1.7,2,3",
        "scale:factor=0.3",
        "scale:factor=1.5:interpolation=nearest",
        "isotropic:side=0.7",
        "deskew:angle=60:axis=x",
        "bin:size=3,2,4",
        "project:axis=x:reduce=min",
    ],
)
def test_geometry_takes_the_padding_along(run_once, first, inside, step):
    result = run_once(FLAT, first, step, **CUBES)
    is_data = run_once(FLAT, first, step, "threshold:value=-1", **CUBES)
    np.testing.assert_allclose(result, 1000.0 * is_data, 1e-6)
    core = ndimage.minimum_filter(inside, 3, mode="constant")
    assert is_data[run_once(np.float32(core), step, **CUBES) > 0.999].all()
    assert "min" in step or not is_data[run_once(np.float32(inside), step, **CUBES) == 0].any()


@shapes
@pytest.mark.parametrize("reduce", ["max", "min", "mean", "sum", "std"])
def test_blocks_hold_only_their_data(run, first, inside, reduce):
    data = noise(SHAPE, "uint16") // 2 + 9
    first += ":interpolation=nearest"
    values = with_gaps(run(data, first, **CUBES), inside)
    depth, _, width = inside.shape
    for step, sides in (
        ("bin:size=3,2,4", (4, 2, 3)),
        ("project:axis=z", (depth, 1, 1)),
        ("project:axis=x", (1, 1, width)),
    ):
        expected = binned(values, sides, getattr(np, "nan" + reduce)).squeeze()
        steps = first, f"{step}:reduce={reduce}"
        result = run(data, *steps, **CUBES).squeeze()
        np.testing.assert_allclose(result, np.nan_to_num(expected), 1e-5, 0.1)
        is_data = run(data, *steps, "threshold:value=-1", **CUBES).squeeze()
        np.testing.assert_array_equal(is_data, binned(1.0 * inside, sides, np.nanmax).squeeze())


@pytest.mark.parametrize("interpolation", ["linear", "nearest"])
def test_statistics_and_extremes_leave_it_out(run, interpolation):
    data = noise(SHAPE, "uint16") // 200 + 1000
    first = f"{DESKEW}:interpolation={interpolation}"
    values = run(data, first, **CUBES)
    own = values[IN_SCAN]
    np.testing.assert_array_equal(run(data, first, "otsu", **CUBES), values > threshold_otsu(own))
    low, high = np.percentile(own, (0, 90))
    expected = (values - low) / (high - low) * IN_SCAN
    assert_close(run(data, first, "normalize:high=90", **CUBES), expected, expected)
    eroded = ndimage.minimum_filter(np.where(IN_SCAN, values, np.inf), 5)
    opened = ndimage.maximum_filter(np.where(IN_SCAN, eroded, -np.inf), 5)
    np.testing.assert_array_equal(
        run(data, first, "top-hat:size=5", **CUBES), np.where(IN_SCAN, values - opened, 0)
    )
    np.testing.assert_allclose(
        run(data, first, "bilateral", **CUBES),
        run(data, first, f"bilateral:sigma-range={np.ptp(own) / 10}", **CUBES),
        1e-6,
    )


def test_a_window_meets_the_edge_of_the_data_as_it_does_a_face(run):
    data = noise(SHAPE, "uint16")
    expected = run(data, DESKEW, **CUBES).astype(float)
    for plane, inside in zip(expected, IN_SCAN):
        rows = inside[:, 0]
        plane[rows] = ndimage.gaussian_filter1d(plane[rows], 1, axis=0)
    clear = ~IN_SCAN[:, [0, 3, -4, -1], 0].any(1) & IN_SCAN.any((1, 2))
    assert clear.any()
    assert_close(run(data, DESKEW, "gaussian:sigma=0,1,0", **CUBES)[clear], expected[clear], data)


@pytest.mark.parametrize(
    "steps",
    [
        ["gaussian:sigma=2", "otsu", "label"],
        ["gaussian", "top-hat:size=15", "otsu", "label"],
        ["difference-of-gaussians:sigma=1:high-sigma=6", "otsu", "label"],
        ["bin", "median", "otsu", "label"],
        ["voronoi-otsu"],
    ],
    ids=lambda steps: steps[0],
)
def test_a_camera_offset_makes_no_objects_along_the_edge(run_once, steps):
    k, j, i = np.indices((60, 48, 40)) + 0.5
    y, z = j * np.cos(np.radians(30)) + k, (48 - j) / 2
    balls = sum((i - a) ** 2 + (y - b) ** 2 + (z - 12) ** 2 <= 25 for a, b in [(12, 40), (28, 58)])
    scan = np.random.default_rng(0).poisson(1000 + 300 * balls).astype(np.uint16)
    labels = run_once(scan, "deskew:angle=30", *steps, **CUBES)
    volumes = np.bincount(labels.ravel())[1:] * np.prod(run_once.voxel_size)
    np.testing.assert_allclose(volumes, [524, 524], 0.45)


@pytest.mark.parametrize("name", ["upright.tif", "upright.ome.zarr"])
def test_a_file_in_between_changes_nothing(spimray, name):
    np.save("scan.npy", noise(SHAPE, "uint16") // 200 + 1000)
    first, rest = ("scan.npy", "-f", DESKEW), ("-f", "subtract-gaussian:sigma=2", "-f", "otsu")
    spimray("filter", *first, *rest, "-o", "direct.npy")
    spimray("filter", *first, "-o", name)
    spimray("filter", name, *rest, "-o", "resumed.npy")
    np.testing.assert_array_equal(np.load("resumed.npy"), np.load("direct.npy"))


def test_each_channel_keeps_its_own_padding(run_once):
    both = np.stack([FLAT, FLAT])[None]
    masks = run_once(both, DESKEW, "flip:axis=y:channels=1", "threshold:value=-1", **CUBES)
    np.testing.assert_array_equal(masks[0], [IN_SCAN, IN_SCAN[:, ::-1]])


def test_tiles_change_no_bit_of_it(shared_filters, form):
    data = noise((21, 33, 141), "uint16")
    steps = "rotate:angle=20:axis=y", "median", "gaussian:sigma=0.6", "bin", "otsu"
    for count in 3, 5:
        np.testing.assert_array_equal(
            shared_filters(form, 512 << 10)(data, *steps[:count]),
            shared_filters(form)(data, *steps[:count]),
        )
