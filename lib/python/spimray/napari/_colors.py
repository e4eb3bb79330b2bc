"""napari's colour maps and blending, as tables for channels that add up."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._messages import warn
from ._slicing import Shown

#: Red, green and blue from 0 to 1, at 256 places of the window.
Table = NDArray[np.float64]

_RAMP = np.linspace(0, 1, 256)
_DARKENING = ("minimum", "multiplicative")
_SLACK = 1e-6


def are_inks(images: list[Any]) -> bool:
    return len(images) > 1 and all(layer.blending in _DARKENING for layer in images[1:])


def _alpha(layer: Any) -> Table:
    own = 1 if layer.rgb else layer.colormap.map(_RAMP)[:, 3:]
    return np.full((len(_RAMP), 1), 1 if layer.blending == "opaque" else own * layer.opacity, float)


def _left_by(upper: Any, over: Shown, under: Shown, is_flat: bool) -> float | None:
    """The share of a layer that shows through one above it; None if that varies."""
    places, alpha = over.places_of(under)[:, 1:], _alpha(upper)
    is_beside = is_flat and ((places.max(0) < _SLACK) | (places.min(0) > 1 - _SLACK)).any()
    if upper.blending == "additive" or is_beside:
        return 1
    is_covered = is_flat and abs(places - 0.5).max() < 0.5 + _SLACK
    is_even = upper.blending not in _DARKENING and np.ptp(alpha) < _SLACK
    return 1 - float(alpha[0, 0]) if is_covered and is_even else None


def tables(images: list[Any], shown: list[Shown], is_flat: bool, behind: Any) -> list[list[Table]]:
    """For each layer, one for each of its channels. `behind` is the canvas's colour."""
    result, unlike = [], {}
    for i, layer in enumerate(images):
        colors = [np.outer(_RAMP, x) for x in np.eye(3)] if layer.rgb else []
        colors = colors or [layer.colormap.map(_RAMP)[:, :3]]
        if are_inks(images):  # which run backwards
            result.append([table[::-1] for table in colors])
            unlike[images[-1].name] = "as inks"
            continue
        colors = [table * _alpha(layer) for table in colors]
        if i == 0 and layer.blending != "additive":
            colors[0] += (1 - _alpha(layer)) * behind
        for upper, over in zip(images[i + 1 :], shown[i + 1 :]):
            if (share := _left_by(upper, over, shown[i], is_flat)) is None:
                unlike[upper.name], share = "by adding up", 1
            colors = [table * share for table in colors]
        result.append(colors)
    for name, way in unlike.items():
        warn(f"'{name}' and the layers under it mix {way}, which is not quite as in napari")
    return result


def spelled(table: Table, may_be_plain: bool, lut: Path) -> str:
    """A ramp from black is its top colour, if the background may show through its dark end."""
    levels = (255 * table.clip(0, 1)).round().astype(np.uint8)
    if may_be_plain and np.allclose(levels, np.outer(_RAMP, levels[-1]), atol=1.5):
        return "#" + bytes(levels[-1]).hex()
    lut.write_bytes(levels.T.tobytes())
    return str(lut)
