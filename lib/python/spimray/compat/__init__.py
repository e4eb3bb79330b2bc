"""spimagine's names, so that its scripts run after a change of their imports.

They keep its meanings: `size` is (width, height), units are (dx, dy, dz), row 0 is the bottom, rays
pass through the pixels' corners and have no far plane, and a picture holds floats from 0 to 1.
`iso_surface` is lit from the front in a view along -z, and `iso_surface_new` in one along +z.

`VolumeRenderer` follows the class of June 2015, whose defaults are an identity projection and
`alpha_pow=10`. From later versions it has `output`, `output_alpha`, `output_depth`, uint8 and
`interpolation`. A script for those must set their default, `mat4_perspective()`, itself. In them
`alpha_pow` also dims `max_project`; here only `max_project_part` uses it.

The results differ in these ways, with spimagine's in brackets:

- A picture that is not square is (H, W) [reshaped to (W, H), and so scrambled].
- `render(boxBounds=...)` and `render(modelView=array)` work [ignored; raises]. Bounds beyond -1
  and 1 end at the volume [smear its edge outwards].
- `set_units` holds at once [waits for the next data or matrix].
- `max_project` and the surfaces take at least a sample a voxel, so no spot falls between them, and
  a hit is refined [about 200 samples a ray, those of `max_project` jittered].
- `max_project_part` takes the same 200 samples, in NumPy, which is slow. It clamps w and the
  factor of T [T can grow or turn negative].
- Values under `minVal` are 0 [raised to `gamma` while negative].
- uint16 is interpolated [filtered as an integer image, which OpenCL leaves undefined]. Other types,
  and values beyond the last volume's type, become float32 [that type].
- With `copyData=False`, the array is read again by `max_project_part`, cuts by `boxBounds`, and
  rays that begin inside a surface [read once].
- A volume too large for the device keeps its blocks' maxima or means, with a warning [every n-th
  voxel].
- Normals are differences over one voxel [over step * gamma ** 2]. `iso_surface_new` blurs them with
  equal weights.
- `output_depth` is also the distance to the maximum, and infinite where there is none [set for
  surfaces only].
- No data, or an unknown method, raises [returns the old picture].
- `correlate2` ignores a device object. Its result is float32, and 0 where the window is flat.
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
