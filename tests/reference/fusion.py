"""Fusion by its definition. A map is a 4 x 4 matrix in x, y, z, and voxel i spans [i, i + 1)."""

import numpy as np
from scipy import ndimage


def moved(*shift, scale=(1, 1, 1)):
    matrix = np.diag([*scale, 1.0])
    matrix[:3, 3] = shift
    return matrix


def fused(parts, world_from_grid, shape):
    """`parts` are volumes and their maps to the world. NaN stands for what none covers."""
    centres = np.indices(shape)[::-1].reshape(3, -1) + 0.5
    total, weights = np.zeros((2, centres.shape[1]))
    for volume, world_from_voxel in parts:
        matrix = np.linalg.inv(world_from_voxel) @ world_from_grid
        places = (matrix[:3, :3] @ centres + matrix[:3, 3:])[::-1]
        shares = (places + 1e-6) / np.array(volume.shape)[:, None]
        ramps = np.sin(np.pi * shares) ** 2 + 1e-12
        weight = (ramps * (shares >= 0) * (shares < 1)).prod(0)
        values = ndimage.map_coordinates(volume, places - 0.5, float, order=1, mode="nearest")
        total += weight * values
        weights += weight
    with np.errstate(invalid="ignore"):
        return (total / weights).reshape(shape)
