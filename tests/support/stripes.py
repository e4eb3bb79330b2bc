"""Stripes along x, as gains to multiply a volume by, and a specimen for them."""

import numpy as np
from scipy import ndimage


def tissue(shape, seed=0):
    """Grainy cells in a glow that falls off."""
    rng = np.random.default_rng(seed)
    cells = ndimage.gaussian_filter(rng.normal(size=shape), 1.5)
    glow = 1000 - 600 * np.linspace(-1, 1, shape[1])[:, None] ** 2
    return (glow * (1 + 0.05 * cells / cells.std() + 2 * (cells > 2 * cells.std()))).astype("f4")


def shadows(shape, seed=1, *, per_plane=False, from_absorbers=False, widths=(0.6, 1, 1.5, 2.5)):
    """One for each 14 rows, 20 to 60% deep. The widths are standard deviations in rows."""
    rng, gain = np.random.default_rng(seed), np.ones(shape, np.float32)
    y, x = np.ogrid[: shape[1], : shape[2]]
    for planes in gain if per_plane else [gain]:
        for _ in range(round(shape[1] / 10 / np.mean(widths))):
            across = np.exp(-0.5 * ((y - rng.uniform(0, shape[1])) / rng.choice(widths)) ** 2)
            start = rng.uniform(0, 0.7 * shape[2]) if from_absorbers else 0
            planes *= 1 - rng.uniform(0.2, 0.6) * across * (x >= start)
    return gain


def ripples(shape, seed=1):
    """Every row is brighter or darker, by 15%."""
    rows = ndimage.gaussian_filter1d(np.random.default_rng(seed).normal(size=shape[1]), 1)
    return np.exp(0.15 * (rows - rows.mean()) / rows.std())[:, None].astype(np.float32)


def error_removed(clean, striped, result):
    """The share, of the root mean square."""
    return 1 - np.linalg.norm(result - clean) / np.linalg.norm(striped - clean)
