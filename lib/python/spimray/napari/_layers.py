"""What layers say of their voxels and places, and what new ones are told."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._parts import Part

LayerData = tuple[Any, dict[str, Any], str]

#: Up to this size, it is better to hold a layer's voxels than to fetch them at each slider's step.
HELD_BYTES = 512 << 20


def kind_of(layer: Any) -> str:
    return str(layer.as_layer_data_tuple()[2])


def finest(layer: Any) -> Any:
    data = layer.data[0] if layer.multiscale else layer.data
    return data if isinstance(data, np.ndarray) else Part(data)


def world_from_data(layer: Any) -> NDArray[np.float64]:
    """In the layer's own units."""
    origin = np.array(layer.data_to_world([0] * layer.ndim))
    affine = np.eye(layer.ndim + 1)
    affine[:-1, :-1] = np.transpose([layer.data_to_world(x) - origin for x in np.eye(layer.ndim)])
    affine[:-1, -1] = origin
    return affine


def micrometres(unit: Any) -> float | None:
    """None for pixels."""
    return float((1 * unit).m_as("µm")) if unit.is_compatible_with("µm") else None


def in_space(block: NDArray[np.float64]) -> NDArray[np.float64]:
    """A plane's map as that of a volume, which is as thick as a pixel is wide and lies at z = 0."""
    affine = np.diag([np.linalg.norm(block[:-1, -2]), 1, 1, 1])
    affine[-len(block) :, -len(block) :] = block
    return affine


def contrast_limits(data: Any) -> tuple[float, float]:
    """From the middle of a few planes of the middle stack, since any more could take minutes."""
    *others, height, width = data.shape
    window = [slice(max(side // 2 - 1024, 0), side // 2 + 1024) for side in (height, width)]
    places = [[side // 2 for side in others]]
    if others:
        count = min(others[-1], 32, max(2**23 // (height * width), 3))
        places = [[*places[0][:-1], (2 * i + 1) * others[-1] // (2 * count)] for i in range(count)]
    planes = np.array([np.asarray(data[(*at, *window)], np.float32) for at in places])
    if not (is_finite := np.isfinite(planes)).any():
        return 0, 1
    low = float(np.percentile(planes[is_finite], 1))
    highs = np.percentile(planes.max(0, initial=low, where=is_finite), [99.9, 100]).tolist()
    return low, next((high for high in highs if high > low), low + max(abs(low), 1))
