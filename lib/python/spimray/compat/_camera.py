"""spimagine's rays, and the options that make the library cast the same ones.

Points are in *cube* coordinates, in which the volume fills [-1, 1] along x, y and z. They are kept
as 3 x H x W. A ray is origin + t * direction, where t is eye distance from the near plane.
"""

import itertools
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._errors import ArgumentError
from .._frame import Frame
from .._library import spim
from ._matrices import Matrix, mat4_scale

Field = NDArray[Any]

# Rays within a face of the box, as are the first row and column by default, count as inside.
INSET = 1e-5


def unit(vectors: Field) -> Field:
    """Along the first axis; zero stays zero."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=0), 1e-30))


def _matrix(name: str, given: ArrayLike) -> Matrix:
    matrix = np.array(given, float)
    if matrix.shape != (4, 4) or not np.isfinite(matrix).all() or not np.linalg.det(matrix):
        raise ArgumentError(f"{name} must be a 4 x 4 matrix that has an inverse")
    return matrix


class Camera:
    """`sides` are the volume's lengths along x, y and z, and `bounds` has 3 rows of low, high."""

    def __init__(
        self, size: tuple[int, int], sides: Field, bounds: Field, view: ArrayLike, lens: ArrayLike
    ) -> None:
        self.width, self.height = size
        self.sides, self.bounds = sides, bounds.clip(-1, 1)
        self.view, self.lens = _matrix("modelView", view), _matrix("projection", lens)
        self.eye_from_cube = self.view @ mat4_scale(*sides / sides.max())
        self.cube_from_eye = np.linalg.inv(self.eye_from_cube)

    def options(self) -> dict[str, Any]:
        cuts = [
            [*(sign * np.eye(3)[axis])[::-1], sign * (bound + 1) / 2 * self.sides[axis]]
            for axis in range(3)
            for sign, bound in zip((-1, 1), self.bounds[axis])
            if sign * bound < 1
        ]
        size = (self.height, self.width)
        return {
            "size": size,
            "modelview": self.view,
            "projection": self._projection(),
            "clip": cuts,
        }

    def _projection(self) -> Matrix:
        """With rays through the pixels' corners, row 0 at the bottom, and no far plane."""
        x, y, z, w = self.lens
        corners = np.array(list(itertools.product((-1, 1), (-1, 1), (-1, 1), (1,))))
        _, _, depths, scales = self.lens @ self.eye_from_cube @ corners.T
        farthest = np.divide(depths, scales, out=np.zeros(8), where=scales != 0).max()
        shrink = 1 / max(farthest + 1, 1)
        return np.array(
            [
                x * (1 - INSET) + w / self.width,
                -y * (1 - INSET) - w / self.height,
                shrink * (z + w) - w,
                w,
            ]
        )

    @cached_property
    def rays(self) -> tuple[Field, Field]:
        """Origins and directions."""
        u = (2 * np.arange(self.width) / self.width - 1) / (1 - INSET)
        v = (2 * np.arange(self.height) / self.height - 1) / (1 - INSET)
        per_u, per_v, per_z, middle = np.linalg.inv(self.lens).T[:, :, None, None]
        plane = per_u * u + per_v * v[:, None] + middle
        near, ahead = (point[:3] / point[3] for point in (plane - per_z, plane))
        turn, shift = self.cube_from_eye[:3, :3], self.cube_from_eye[:3, 3, None, None]
        return np.tensordot(turn, near, 1) + shift, np.tensordot(turn, unit(ahead - near), 1)

    @cached_property
    def span(self) -> tuple[Field, Field]:
        """The t at which each ray enters and leaves the bounds; both 0 if it misses them."""
        origins, directions = self.rays
        # The margin lets in what the library does, whose first rays lie a hair inside.
        faces = (self.bounds * (1 + 2 * INSET * (abs(self.bounds) == 1))).T[:, :, None, None]
        with np.errstate(divide="ignore", invalid="ignore"):
            low, high = (faces - origins) / directions
        enter = np.fmin(low, high).max(0).clip(0)
        leave = np.fmax(low, high).min(0)
        hit = leave > enter
        return np.where(hit, enter, 0), np.where(hit, leave, 0)

    def distances(self, frame: Frame) -> Field:
        """A frame's depth layer as t; NaN where that is."""
        geometry = spim.frame_geometry(frame._handle).contents
        forward = np.array(geometry.forward)
        slope = forward * self.sides / 2
        origins, directions = self.rays
        at_origin = np.tensordot(slope, origins + 1, 1) - forward @ np.array(geometry.center)
        return np.asarray((frame.depth[0] - at_origin) / np.tensordot(slope, directions, 1))
