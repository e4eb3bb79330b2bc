"""spimagine's names, so that its scripts run after a change of their imports.

The manual's page on Python lists where the results differ.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import filters as _filters
from .._errors import ArgumentError
from ._matrices import (
    mat4_frustrum,
    mat4_identity,
    mat4_lookat,
    mat4_ortho,
    mat4_perspective,
    mat4_rotation,
    mat4_rotation_euler,
    mat4_scale,
    mat4_stereo_perspective,
    mat4_translate,
)
from ._volume_renderer import VolumeRenderer

__all__ = [
    "VolumeRenderer",
    "correlate2",
    "mat4_frustrum",
    "mat4_identity",
    "mat4_lookat",
    "mat4_ortho",
    "mat4_perspective",
    "mat4_rotation",
    "mat4_rotation_euler",
    "mat4_scale",
    "mat4_stereo_perspective",
    "mat4_translate",
]


def correlate2(data: ArrayLike, h: ArrayLike, dev: object = None) -> NDArray[Any]:
    """Pearson's r between the template `h` and the window of the image about each pixel.

    The image's edge is repeated. `dev` is passed on if it is a device's index or name.
    """
    if np.ndim(data) != 2 or np.ndim(h) != 2:
        raise ArgumentError(
            f"correlate2 takes two 2D arrays, not {np.shape(data)} and {np.shape(h)}; "
            "spimray.filters.match_template takes volumes"
        )
    device = dev if isinstance(dev, int | str) else None
    return np.asarray(_filters.match_template(data, template=h, mode="nearest", device=device))
