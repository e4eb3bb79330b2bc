"""Random volumes and views of them, with the awkward cases far more often than chance has them."""

import numpy as np

from support import phantoms


def one_of(rng, *choices):
    return choices[rng.integers(len(choices))]


def random_shape(rng):
    """Sides lie around the range grid's cells of 4 and 32, and those that change a row's pitch."""
    while True:
        special = [one_of(rng, 1, 2, 3, 4, 5, 31, 32, 33, 64, 65, 128, 256) for _ in range(3)]
        shape = np.where(rng.random(3) < 0.3, special, rng.integers(6, 80, 3))
        if shape.prod() <= 250_000:
            return tuple(shape.tolist())


def random_pattern(rng, shape):
    """From 0 to 1. All but plain noise leave much to skip."""
    noise = rng.random(shape)
    match one_of(rng, "noise", "spots", "lumps", "ramp"):
        case "spots":
            pattern = np.where(rng.random(shape) < one_of(rng, 0.003, 0.03), noise, 0)
        case "lumps":
            side = rng.integers(3, 20)
            lumps = rng.random([n // side + 1 for n in shape]) ** 6
            pattern = (0.7 + 0.3 * noise) * lumps[np.ix_(*(np.arange(n) // side for n in shape))]
        case "ramp":
            pattern = phantoms.distance(shape, rng.random(3) * shape[::-1]) + 4 * noise
        case _:
            pattern = noise
    pattern.flat[rng.integers(pattern.size)] = pattern.max() or 1
    pattern /= pattern.max()
    return 1 - pattern if rng.random() < 0.25 else pattern


def random_volume(rng, kind):
    """`kind` is a type, or "gaps" for float32 with NaN and infinities."""
    pattern = random_pattern(rng, random_shape(rng))
    dtype = np.dtype("float32" if kind == "gaps" else kind)
    if dtype.kind == "b":
        return pattern > 0.5
    if dtype.kind == "f":
        low, high = np.multiply(one_of(rng, (0, 1), (-1, 1), (-3, -1)), 10 ** rng.uniform(-6, 9))
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    volume = (low + pattern * (high - low)).astype(dtype)
    if kind == "gaps":
        gaps = random_pattern(rng, volume.shape) > 0.8
        gaps.flat[0] = False
        volume[gaps] = rng.choice([np.nan, np.inf, -np.inf], gaps.sum())
    return volume


def random_voxel_size(rng):
    sides = one_of(rng, (1, 1, 1), (1, 1, 1), (1, 1, rng.uniform(1, 5)), rng.uniform(1, 3, 3))
    return np.multiply(sides, one_of(rng, 1, 0.104, 6.5)).tolist()


def random_crop(rng, shape):
    if rng.random() < 0.6:
        return [end for side in shape[::-1] for end in (0, side)]
    starts = [int(rng.integers(side // 2 + 1)) for side in shape[::-1]]
    ends = [(start, int(rng.integers(start, side)) + 1) for start, side in zip(starts, shape[::-1])]
    return [end for pair in ends for end in pair]


def random_turns(rng):
    right_angles = 90.0 * rng.integers(4, size=3)
    angles = one_of(
        rng,
        right_angles,
        right_angles + rng.uniform(-3, 3, 3),
        (rng.uniform(-180, 180), 0, 0),
        *[list(phantoms.random_turns(rng).values())] * 3,
    )
    turns = dict(zip(("azimuth", "elevation", "roll"), map(float, angles)))
    return {"view": one_of(rng, "xy", "xz", "zy"), **turns}


def random_view(rng, crop, voxel_size, widest_pixel):
    """A camera on a point in the crop, and cuts near that point. A pixel spans at most
    `widest_pixel` of the finest voxels. The eye of a wide perspective is mostly inside."""
    start, stop = np.reshape(crop, (3, 2)).T
    center = start + rng.uniform(0.2, 0.8, 3) * (stop - start)
    pixel = np.exp(rng.uniform(np.log(0.3), np.log(widest_pixel)))
    if rng.random() < 0.3:
        center, pixel = np.round(2 * center) / 2, one_of(rng, 0.5, 1, 1)
    center *= voxel_size
    view = {
        "size": rng.integers(1, one_of(rng, 20, 20, 20, 48), 2).tolist(),
        "pixel_size": float(pixel * min(voxel_size)),
        "center": center.tolist(),
        "perspective": one_of(rng, 0, 0, 0, rng.uniform(5, 50), rng.uniform(50, 130)),
        **random_turns(rng),
    }
    if rng.random() < 0.25:
        view["slab"] = one_of(rng, rng.uniform(1, 30), 4) * max(voxel_size)
    if rng.random() < 0.25:
        normals = one_of(rng, rng.normal(size=(2, 3)), rng.permutation(np.eye(3))[:1])
        offsets = normals @ center + rng.uniform(0, 8) * min(voxel_size)
        view["clip"] = np.column_stack([normals, offsets]).tolist()
    return view
