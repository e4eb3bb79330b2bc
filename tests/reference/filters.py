"""What each filter should give, from SciPy, scikit-image and NumPy, on the input as float64."""

import numpy as np
from scipy import ndimage, spatial
from skimage import feature, filters, morphology, util

VOXEL_SIZE = (0.5, 0.5, 1.25)
PICKS, COMPUTES, MASK, LABELS = None, np.float32, np.uint8, np.uint32


def noise(shape, dtype, seed=0):
    """Values from all over the type's range, which a float32 cannot hold for the wide types."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "f":
        return rng.normal(0, 1000, shape).astype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.4
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def saturated(values, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind != "f":
        limits = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        values = np.clip(np.rint(np.nan_to_num(np.asarray(values, float))), *limits)
    return values.astype(dtype)


def assert_close(result, expected, data):
    """To 1e-5 of the larger range, plus a few roundings of float32, and NaN where it belongs."""
    assert result.dtype == np.float32 and result.shape == expected.shape
    finite = [np.float64(a[np.isfinite(a)]) for a in (expected, data)]
    reach = max(np.ptp(values) for values in finite if values.size)
    np.testing.assert_allclose(result, expected, rtol=3e-7, atol=1e-5 * reach)


def windows(values, footprint, mode="reflect", cval=0.0, origin=0):
    """The cells of each voxel's window along a last axis, in z, y, x order. SciPy's own filters
    misplace cells that lie more than a few lengths beyond the array, so this pads with NumPy."""
    footprint = np.asarray(footprint, bool)
    before = np.array(footprint.shape) // 2 + origin
    widths = list(zip(before, footprint.shape - before - 1))
    names = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge"}
    if mode == "constant":
        padded = np.pad(values, widths, constant_values=cval)
    else:
        ranges = [np.arange(-w[0], n + w[1]) % n for n, w in zip(values.shape, widths)]
        if mode != "wrap":
            ranges = [np.pad(np.arange(n), w, names[mode]) for n, w in zip(values.shape, widths)]
        padded = values[np.ix_(*ranges)]
    return np.lib.stride_tricks.sliding_window_view(padded, footprint.shape)[..., footprint]


def cube(values, side):
    return np.ones((side,) * values.ndim, bool)


def kernel(ndim):
    return np.random.default_rng(1).normal(size=(2, 3, 4)[-ndim:])


def bilateral(values, sigma, sigma_range, radius):
    cells = windows(values, cube(values, 2 * radius + 1))
    offsets = np.indices((2 * radius + 1,) * values.ndim).reshape(values.ndim, -1) - radius
    weights = np.exp(-0.5 * ((offsets / sigma) ** 2).sum(0))
    weights = weights * np.exp(-0.5 * ((cells - values[..., None]) / sigma_range) ** 2)
    return (cells * weights).sum(-1) / weights.sum(-1)


def match_template(values, template):
    return feature.match_template(values - values.mean(), template, pad_input=True, mode="edge")


def binned(values, sides, reduce):
    padded = np.pad(
        values, [(0, -n % s) for n, s in zip(values.shape, sides)], constant_values=np.nan
    )
    blocks = util.view_as_blocks(padded, tuple(sides))
    return reduce(blocks, axis=tuple(range(values.ndim, 2 * values.ndim)))


def sampled(values, places):
    """Trilinear, at places that count a voxel from its corner, and 0 outside the box."""
    inside = np.all([(p >= 0) & (p < n) for p, n in zip(places, values.shape)], 0)
    return (
        ndimage.map_coordinates(values, np.subtract(places, 0.5), order=1, mode="nearest") * inside
    )


def rotated(values, angle, axes=(-1, -2)):
    inside = ndimage.rotate(np.ones(values.shape), angle, axes, order=0, mode="grid-constant")
    return ndimage.rotate(values, angle, axes, order=1, mode="nearest") * inside


def shrunk(values, axis, width, size=None):
    """Means under two boxes, `width` and `width - 1` voxels wide, on a grid 600 times as fine."""
    fine, length = 600, values.shape[axis]
    size = size or length
    weights = np.repeat(np.eye(length), fine, 0)
    for box in width, width - 1:
        weights = ndimage.uniform_filter1d(weights, round(box * fine), 0)
    weights = weights[((np.arange(size) + 0.5) * length / size * fine).astype(int)]
    return np.moveaxis(np.tensordot(weights, values, (1, axis)), 0, axis)


def isotropic(values):
    if values.ndim == 2:
        return values
    stretch = VOXEL_SIZE[2] / VOXEL_SIZE[0]
    z, y, x = np.indices((round(len(values) * stretch), *values.shape[1:])) + 0.5
    return sampled(values, (np.minimum(z / stretch, len(values) - 0.5), y, x))


def deskewed(values, angle, step, voxel_size=VOXEL_SIZE):
    """Along y: each sample mixes the feet of its perpendiculars on the two planes beside it."""
    values = values[(None,) * (3 - values.ndim)]
    (planes, rows, columns), (dx, dy, _) = values.shape, voxel_size
    along = np.array([np.cos(np.radians(angle)), -np.sin(np.radians(angle))])
    corners = np.array([b * dy * along + (c * step, 0) for b in (0, rows) for c in (0, planes)])
    height, depth = np.ceil(np.ptp(corners, axis=0) / dx - 1e-6).astype(int)
    z, y, x = np.indices((depth, height, columns)) + 0.5
    y, z = y * dx + corners[:, 0].min(), z * dx + corners[:, 1].min()
    b = z / along[1] / dy
    c = (y - b * dy * along[0]) / step
    result = 0
    for k, share in (np.floor(c - 0.5), 1 - (c - 0.5) % 1), (np.floor(c + 0.5), (c - 0.5) % 1):
        k = np.clip(k, 0, planes - 1) + 0.5
        foot = ((y - k * step) * along[0] + z * along[1]) / dy
        result += share * sampled(values, (k, np.clip(foot, 0.5, rows - 0.5), x))
    return result * ((b >= 0) & (b < rows) & (c >= 0) & (c < planes))


def otsu(values, dtype):
    """scikit-image's histogram of wide integers would take gigabytes."""
    if np.dtype(dtype).kind == "f":
        return values > filters.threshold_otsu(values.astype(dtype))
    levels, counts = np.unique(values, return_counts=True)
    return values > filters.threshold_otsu(hist=(counts, levels))


def voronoi_otsu(spots, outlines, sides):
    """Takes the two blurred volumes."""
    mask = outlines > filters.threshold_otsu(outlines)
    objects, _ = ndimage.label(mask, cube(mask, 3))
    seeds, count = ndimage.label((spots == ndimage.maximum_filter(spots, 3)) & mask, cube(mask, 3))
    assert count == np.count_nonzero(seeds), "the data has plateaus"
    result = np.zeros(mask.shape, int)
    for number in np.unique(objects[seeds > 0]):
        own = objects == number
        distances = spatial.distance.cdist(
            np.argwhere(own) * sides, np.argwhere(own & (seeds > 0)) * sides, "sqeuclidean"
        )
        result[own] = seeds[own & (seeds > 0)][distances.argmin(1)]
    return result


def remove_small(values, dtype):
    has_labels = np.dtype(dtype).kind in "iu" and len(np.unique(values[values > 0])) > 1
    labels = np.maximum(values, 0) if has_labels else ndimage.label(values)[0]
    names, sizes = np.unique(labels, return_counts=True)
    return labels * np.isin(labels, names[sizes >= 3])


def inverted(values, dtype):
    return util.invert(values.astype(dtype)).astype(float)


# A step, what becomes of the type, and the function of the values and their former type.
CASES = [
    ("mean:size=5", COMPUTES, lambda v, _: ndimage.uniform_filter(v, 5)),
    ("median:size=3", PICKS, lambda v, _: ndimage.median_filter(v, 3)),
    ("minimum:radius=2", PICKS, lambda v, _: ndimage.minimum_filter(v, 5)),
    (
        "maximum:radius=2:shape=ball",
        PICKS,
        lambda v, _: ndimage.maximum_filter(
            v, footprint=morphology.ball(2) if v.ndim == 3 else morphology.disk(2)
        ),
    ),
    ("percentile:p=30:size=4", PICKS, lambda v, _: ndimage.percentile_filter(v, 30, 4)),
    ("variance:size=3", COMPUTES, lambda v, _: windows(v, cube(v, 3)).var(-1)),
    ("std:size=9", COMPUTES, lambda v, _: windows(v, cube(v, 9)).std(-1)),
    ("opening:size=2", PICKS, lambda v, _: ndimage.grey_opening(v, 2)),
    ("closing:size=3", PICKS, lambda v, _: ndimage.grey_closing(v, 3)),
    ("top-hat:size=5", PICKS, lambda v, _: ndimage.white_tophat(v, 5)),
    ("bottom-hat:size=4", PICKS, lambda v, _: ndimage.black_tophat(v, 4)),
    ("generic:reduce=sum:size=3", COMPUTES, lambda v, _: ndimage.generic_filter(v, np.sum, 3)),
    ("fill-gaps:size=3", COMPUTES, lambda v, _: v),
    ("gaussian:sigma=1.5", COMPUTES, lambda v, _: ndimage.gaussian_filter(v, 1.5)),
    (
        "difference-of-gaussians:sigma=1:high-sigma=2",
        COMPUTES,
        lambda v, _: filters.difference_of_gaussians(v, 1, 2, mode="reflect"),
    ),
    ("laplacian-of-gaussian:sigma=1.2", COMPUTES, lambda v, _: ndimage.gaussian_laplace(v, 1.2)),
    (
        "unsharp:sigma=1:amount=2",
        COMPUTES,
        lambda v, _: v + 2 * (v - ndimage.gaussian_filter(v, 1)),
    ),
    ("subtract-gaussian:sigma=3", COMPUTES, lambda v, _: v - ndimage.gaussian_filter(v, 3)),
    ("bilateral:sigma=1", COMPUTES, lambda v, _: bilateral(v, 1, 0.1 * np.ptp(v), 2)),
    ("sobel", COMPUTES, lambda v, _: ndimage.generic_gradient_magnitude(v, ndimage.sobel)),
    ("laplace", COMPUTES, lambda v, _: ndimage.laplace(v)),
    ("convolve:kernel=@k", COMPUTES, lambda v, _: ndimage.convolve(v, kernel(v.ndim))),
    ("correlate:kernel=@k", COMPUTES, lambda v, _: ndimage.correlate(v, kernel(v.ndim))),
    ("match-template:template=@k", COMPUTES, lambda v, _: match_template(v, kernel(v.ndim))),
    (
        "math:expr={max(v, 0) / 2 + x}",
        COMPUTES,
        lambda v, _: np.maximum(v, 0) / 2 + np.arange(v.shape[-1]),
    ),
    ("clip:min=-100:max=2e9", PICKS, lambda v, _: np.clip(v, -100, 2e9)),
    (
        "normalize:low=5:high=90",
        COMPUTES,
        lambda v, _: (v - np.percentile(v, 5)) / np.ptp(np.percentile(v, (5, 90))),
    ),
    ("invert", PICKS, inverted),
    ("cast:type=int16", np.int16, lambda v, _: v),
    ("crop:start=3,1,0:stop=30,8,6:step=2,3,1", PICKS, lambda v, _: v[..., 1:8:3, 3:30:2][:6]),
    ("bin:size=3,2,2", COMPUTES, lambda v, _: binned(v, (2, 2, 3)[-v.ndim :], np.nanmean)),
    ("flip:axis=x", PICKS, lambda v, _: v[..., ::-1]),
    ("transpose", PICKS, lambda v, _: np.swapaxes(v, -1, -2)),
    ("project:axis=y:reduce=min", PICKS, lambda v, _: v.min(-2)),
    ("rotate:angle=25:interpolation=linear", COMPUTES, lambda v, _: rotated(v, 25)),
    (
        "scale:factor=1.7,0.6:interpolation=nearest",
        PICKS,
        lambda v, _: ndimage.zoom(
            v, (1, 0.6, 1.7)[-v.ndim :], order=0, mode="nearest", grid_mode=True
        ),
    ),
    ("isotropic:interpolation=linear", COMPUTES, lambda v, _: isotropic(v)),
    (
        "deskew:angle=31.8:step=0.9:interpolation=linear",
        COMPUTES,
        lambda v, _: deskewed(v, 31.8, 0.9),
    ),
    ("threshold:value=0.5", MASK, lambda v, _: v > 0.5),
    ("otsu", MASK, otsu),
    ("label", LABELS, lambda v, _: ndimage.label(v)[0]),
    ("voronoi-otsu:spot-sigma=0.8:outline-sigma=1.5", LABELS, None),
    ("remove-small:size=3", LABELS, remove_small),
]
