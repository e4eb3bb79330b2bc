"""Volumes with known content. Shapes are z, y, x; points and sizes are x, y, z."""

import numpy as np

MODES = "max attenuated iso blend mean sum min depth slice".split()


def noise(shape, dtype="uint16", seed=0):
    """Random voxels over the whole range of an integer type, or within a million of 0."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.1
    if dtype.kind == "f":
        return rng.uniform(-1e6, 1e6, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def distance(shape, center, voxel_size=(1, 1, 1)):
    """From each voxel's centre to a point in the world."""
    z, y, x = np.ogrid[tuple(map(slice, shape))]
    offsets = [(i + 0.5) * side - c for i, side, c in zip((x, y, z), voxel_size, center)]
    return np.sqrt(sum(offset**2 for offset in offsets))


def ball(shape, center, radius, voxel_size=(1, 1, 1)):
    """It is 20000 on its surface, and falls outwards by 2000 a unit, down to 0."""
    values = 20000 + 2000 * (radius - distance(shape, center, voxel_size))
    return np.clip(values, 0, 65535).round().astype(np.uint16)


def blobs(shape, seed=0, width=4.0):
    """Smooth and lopsided, from about 1000 to 30000."""
    rng = np.random.default_rng(seed)
    values = np.full(shape, 1000.0)
    for _ in range(6):
        center = rng.uniform(0.1, 0.9, 3) * shape[::-1]
        values += rng.uniform(8000, 20000) * np.exp(-((distance(shape, center) / width) ** 2) / 2)
    return np.minimum(values, 65535).astype(np.uint16)


def spot(shape, at, height=40000, floor=0, dtype="uint16"):
    volume = np.full(shape, floor, dtype)
    volume[tuple(at[::-1])] = floor + height
    return volume


def largest_step(volume):
    steps = [np.abs(np.diff(volume.astype(float), axis=axis)) for axis in range(3)]
    return max(np.nanmax(step, initial=0) for step in steps)


def random_turns(rng):
    """Any view, with the diagonals of the voxel grid more often than chance would bring them."""
    if rng.random() < 0.3:
        elevation = rng.choice([0, 45, np.degrees(np.arctan(0.5**0.5))])
        return {
            "azimuth": 45 * rng.integers(8),
            "elevation": elevation * rng.choice([-1, 1]),
            "roll": 15 * rng.integers(24),
        }
    return dict(zip(("azimuth", "elevation", "roll"), rng.uniform(-180, 180, 3)))


def blocks(volume, factors, reducer):
    """Each block reduced by a NumPy function that ignores NaN; the last ones may be partial."""
    padding = [(0, -side % factor) for side, factor in zip(volume.shape, factors[::-1])]
    padded = np.pad(volume.astype(float), padding, constant_values=np.nan)
    split = [n for side, f in zip(padded.shape, factors[::-1]) for n in (side // f, f)]
    return reducer(padded.reshape(split), axis=(1, 3, 5))
