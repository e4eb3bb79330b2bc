"""The benchmark volumes, N x N x N/2 uint16: real tissue, or Gaussian nuclei, in camera noise."""

import os
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

DATA = Path(os.environ.get("SPIMRAY_DATA", Path(__file__).resolve().parents[3] / "shared" / "data"))
TISSUE = DATA / "volumes" / "mouse_brain.tif"

REACH = 10  # voxels; a nucleus is exp(-r^2 / 12) up to here

# name: the volume, and the low end of the window
VIEWS = {"embryo": ("embryo", 130), "dense": ("dense", 130), "unwindowed": ("dense", 0)}
WINDOW_HIGH = 3000
ELEVATION = 20


def picture_side(n):
    return n * 5 // 4


def nuclei(kind, shape, rng):
    """Centres as z, y, x: one in 4000 voxels everywhere, or N^2 / 120 on an ellipsoid's shell."""
    if kind == "dense":
        return rng.uniform(0, shape, (int(np.prod(shape)) // 4000, 3))
    ways = rng.standard_normal((shape[2] ** 2 // 120, 3))
    radii = rng.uniform(0.80, 0.92, len(ways)) / np.linalg.norm(ways, axis=1)
    return shape / 2 * (1 + ways * radii[:, None] * (1, 0.7, 1))


def tissue(n, rng):
    """A mouse brain, enlarged, with an offset of 100, shot noise, and read noise of 4 counts."""
    brain = tifffile.imread(TISSUE).astype(np.float32)
    brain = (brain - np.percentile(brain, 5)).clip(0).astype(np.float32)
    brain *= 3000 / np.percentile(brain, 99.99)
    brain = ndimage.zoom(brain, (n // 2 / len(brain), 1, 1), order=1)
    voxels = np.empty((n // 2, n, n), np.uint16)
    down, across = (
        np.maximum(1 - abs(np.linspace(0, side - 1, n)[:, None] - np.arange(side)), 0).astype("f4")
        for side in brain.shape[1:]
    )
    for plane, small in zip(voxels, brain):
        light = down @ small @ across.T
        noise = rng.standard_normal(light.shape, np.float32)
        plane[:] = (100 + light + noise * np.sqrt(light + 16)).clip(0, 65535)
    return voxels


def volume(kind, n):
    rng = np.random.default_rng(1)
    if kind == "tissue":
        return tissue(n, rng)
    shape = np.array((n // 2, n, n))
    voxels = np.full(shape, 79, np.uint16)
    for plane in voxels:
        for _ in range(3):
            plane += rng.integers(0, 16, plane.shape, np.uint8)

    for centre in nuclei(kind, shape, rng):
        patch, box = rng.uniform(500, 3000), []
        for middle, side in zip(centre, shape):
            span = slice(max(int(middle) - REACH, 0), min(int(middle) + REACH + 1, side))
            profile = np.exp(-((np.arange(span.start, span.stop) - middle) ** 2) / 12)
            patch = np.multiply.outer(patch, profile)
            box.append(span)
        voxels[tuple(box)] += patch.astype(np.uint16)
    return voxels


def file_of(kind, n, folder):
    """The path of the volume as an uncompressed TIFF, which is written if it is not there."""
    path = folder / f"{kind}-{n}.tif"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".part")
        tifffile.imwrite(partial, volume(kind, n), photometric="minisblack", metadata=None)
        partial.rename(path)
    return path
