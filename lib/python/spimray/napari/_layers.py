"""Sources as napari's layers, and layers as sources."""

import ctypes as c
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._coordinates import affine_of
from .._errors import ArgumentError, FormatError
from .._library import decoded, spim
from .._messages import warn
from .._source import Source
from ._parts import Part

LayerData = tuple[Any, dict[str, Any], str]
COLORS = ("green", "magenta", "cyan", "yellow", "red", "blue")


def _of_channel(source: Source, channel: int) -> Any:
    return Part(source)[tuple(channel if axis == "C" else slice(None) for axis in source.axes)]


def _limits(coarsest: Any) -> tuple[float, float]:
    """From the middle of the middle plane, since any more could take minutes."""
    *others, height, width = coarsest.shape
    window = (slice(max(side // 2 - 1024, 0), side // 2 + 1024) for side in (height, width))
    plane = np.asarray(coarsest[(*(side // 2 for side in others), *window)], float)
    low, high = np.percentile(plane[np.isfinite(plane)].tolist() or [0], [0.1, 99.95])
    return low, high if high > low else low + 1


def _layer(levels: Sequence[Source], channel: int) -> LayerData:
    source, display = levels[0], levels[0]._display(channel)
    axes = source.axes.replace("C", "")
    data = [_of_channel(level, channel) for level in levels if level.axes == source.axes]
    kept = [i for i, axis in enumerate("ZYX") if axis in axes] + [3]
    affine = np.eye(len(axes) + 1)
    affine[-len(kept) :, -len(kept) :] = affine_of(display.world_from_voxel)[np.ix_(kept, kept)]
    about = {
        "name": source.channels[channel] if "C" in source.axes else os.path.basename(source.name),
        "affine": affine,
        "multiscale": len(data) > 1,
        "visible": not display.is_inactive,
        "axis_labels": tuple(axes.lower()),
        "units": ["µm" if source.spacing[2] and axis != "T" else "pixel" for axis in axes],
    }
    if display.is_labels and source.dtype.kind != "f":
        return data if about["multiscale"] else data[0], about, "labels"
    info = spim.source_channel(source._handle, c.c_int64(channel))
    usual = COLORS[channel % len(COLORS)] if "C" in source.axes else "gray"
    about |= {
        "rgb": False,
        "blending": "additive",
        "colormap": decoded(info.contents.color) or usual,
        "contrast_limits": _limits(data[-1]),
    }
    return data if about["multiscale"] else data[0], about, "image"


def layers_of(*levels: Source) -> list[LayerData]:
    """One for each channel."""
    return [_layer(levels, channel) for channel in range(len(levels[0].channels))]


def _with_planes_in_front(layer: LayerData) -> LayerData:
    """napari slices along the world's z alone. So a stack whose planes follow each other in another
    direction, as a stage scan's do, is turned until they face the eye."""
    _, about, _ = layer
    rows = about["affine"][-4:-1] if "z" in about["axis_labels"] else np.eye(3, 4)
    if abs(rows[0, -4]) < np.linalg.norm(rows[:, -4]) / 2:
        across, down = rows[:, -2], rows[:, -3]
        normal = np.cross(down, across)
        turn = np.array([normal, np.cross(across, normal), across])
        rows[:] = (turn / np.linalg.norm(turn, axis=1)[:, None] @ rows).round(12)
        warn(f"'{about['name']}' is turned, so that napari can slice its planes")
    return layer


def reader_for(path: str | list[str]) -> Callable[[Any], list[LayerData]] | None:
    """None for what spimray does not read, so that napari asks another plugin."""
    try:
        sources = [(name, Source(name)) for name in ([path] if isinstance(path, str) else path)]
    except FormatError:
        return None

    def pyramid(name: str, finest: Source) -> list[Source]:
        count = spim.source_describe(finest._handle).contents.level_count
        return [finest, *(Source(name, level=level) for level in range(1, count))]

    return lambda _: [
        _with_planes_in_front(layer) for each in sources for layer in layers_of(*pyramid(*each))
    ]


def micrometres(layer: Any) -> float:
    """In its world's unit. Pixels count as µm."""
    unit = layer.units[-1]
    return float((1 * unit).m_as("µm")) if unit.is_compatible_with("µm") else 1


def map_of(layer: Any, world_axes: Sequence[int], axes: Sequence[int]) -> NDArray[np.float64]:
    """From its indices along `axes` to its world along `world_axes`, both counted from the end.

    Missing indices go in front, along the axes of the world that it lacks."""
    origin = np.array(layer.data_to_world([0] * layer.ndim))
    rows = [i for i, axis in enumerate(world_axes) if axis >= -layer.ndim]
    own, lacking = [world_axes[i] for i in rows], sorted({0, 1, 2} - {*rows})
    affine = np.diag([0.0, 0, 0, 1])
    affine[rows, 3] = origin[own]
    for column, axis in enumerate(axes, len(lacking)):
        affine[rows, column] = (layer.data_to_world(np.eye(layer.ndim)[axis]) - origin)[own]
    affine[lacking, range(len(lacking))] = np.linalg.norm(affine[:3, 2])
    return affine


def finest(layer: Any) -> Any:
    data = layer.data[0] if layer.multiscale else layer.data
    return data if isinstance(data, np.ndarray) else Part(data)


def filtered(layer: Any, steps: Sequence[str]) -> list[LayerData]:
    """Computed where napari looks. An axis before z, y and x is time."""
    if getattr(layer, "rgb", False) or layer.ndim > 4:
        raise ArgumentError(f"split '{layer.name}' into layers of one channel first")
    affine = map_of(layer, (-3, -2, -1), range(-min(layer.ndim, 3), 0))
    affine[:3] *= micrometres(layer)
    source = Source(finest(layer), axes="TZYX"[-layer.ndim :], affine=affine)
    layers = layers_of(source.filter(*steps))
    for _, about, _ in layers:
        about["name"] = " ".join([layer.name, *(step.partition(":")[0] for step in steps)])
        about["units"] = layer.units[-len(about["units"]) :]
        about["affine"][-min(len(about["units"]), 3) - 1 : -1] /= micrometres(layer)
    return layers
