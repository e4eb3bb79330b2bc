"""Tiles that are cut from one volume at known, fractional places. Triples are z, y, x."""

import itertools
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage


def texture(shape, sigma=1.5, seed=0):
    """Smooth noise with a mean of 1000 and a deviation of 200."""
    values = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), sigma)
    return 1000 + 200 * values / values.std()


def cut(volume, corner, size):
    """By cubic splines, which spimray never uses."""
    start = np.floor(corner).astype(int)
    rows = [np.clip(np.arange(a - 4, a + n + 5), 0, side - 1)
            for a, n, side in zip(start, size, volume.shape)]  # fmt: skip
    moved = ndimage.shift(volume[np.ix_(*rows)].astype(float), start - corner, mode="nearest")
    return moved[tuple(slice(4, 4 + n) for n in size)]


def spoiled(tile, rng, noise=20.0, vignetting=0.4):
    """As a camera sees it: darker towards its corners, with a gain of its own, and noise."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in tile.shape[-2:]), indexing="ij")
    seen = tile * (1 - vignetting * (x**2 + y**2) / 2) * rng.uniform(0.7, 1.3)
    return np.clip(100 + seen + rng.normal(0, noise, tile.shape), 0, 65535).astype(np.uint16)


def mosaic(volume, grid, overlap=0.2, error=3.0, seed=0, **camera):
    """The largest tiles of a grid of (rows, columns), their stage's places, and their true ones."""
    rng = np.random.default_rng(seed)
    counts = np.array([1, *grid][-volume.ndim :])
    errors = np.minimum(error, np.array(volume.shape) / 12)
    room = np.array(volume.shape) - 2 * np.ceil(errors) - 1
    size = (room / (1 + (counts - 1) * (1 - overlap))).astype(int)
    stage = np.array(list(itertools.product(*map(range, counts)))) * np.floor(size * (1 - overlap))
    true = stage + np.ceil(errors) + rng.uniform(-errors, errors, stage.shape)
    tiles = [spoiled(cut(volume, corner, size), rng, **camera) for corner in true]
    return tiles, stage, true - true[0]


def write_listed(tiles, places, name="TileConfiguration.txt"):
    lines = [f"dim = {tiles[0].ndim}"]
    for i, (tile, place) in enumerate(zip(tiles, places)):
        tifffile.imwrite(Path(name).with_name(f"tile{i}.tif"), tile, photometric="minisblack")
        lines.append(f"tile{i}.tif; ; ({', '.join(str(float(at)) for at in place[::-1])})")
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def read_listed(name):
    """The names and places of a TileConfiguration."""
    rows = [line.split(";") for line in Path(name).read_text().splitlines() if ";" in line]
    places = [[float(at) for at in row[2].strip(" ()").split(",")][::-1] for row in rows]
    return [row[0] for row in rows], np.array(places)
