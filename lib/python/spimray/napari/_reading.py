"""Files as napari's layers."""

import ctypes as c
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._coordinates import affine_of
from .._errors import FormatError
from .._library import decoded, spim
from .._messages import warn
from .._source import Source
from ._layers import HELD_BYTES, LayerData, contrast_limits
from ._parts import Part

COLORS = ("green", "magenta", "cyan", "yellow", "red", "blue")


def _of_channel(source: Source, channel: int) -> Any:
    return Part(source)[tuple(channel if axis == "C" else slice(None) for axis in source.axes)]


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
        if data[0].size * source.dtype.itemsize <= HELD_BYTES:  # so that they can be painted
            return np.asarray(data[0]), about | {"multiscale": False}, "labels"
        return data if about["multiscale"] else data[0], about, "labels"
    info = spim.source_channel(source._handle, c.c_int64(channel))
    usual = COLORS[channel % len(COLORS)] if "C" in source.axes else "gray"
    about |= {
        "rgb": False,
        "blending": "additive",
        "colormap": decoded(info.contents.color) or usual,
        "contrast_limits": contrast_limits(data[-1]),
    }
    return data if about["multiscale"] else data[0], about, "image"


def _keep_hues(layers: list[LayerData], dtype: np.dtype[Any]) -> None:
    """The samples of a colour picture share their limits."""
    samples = [
        about
        for _, about, kind in layers
        if kind == "image" and about["name"].rpartition(" ")[2] in ("red", "green", "blue")
    ]
    if len(samples) >= 3:
        top = 255 if dtype == np.uint8 else max(about["contrast_limits"][1] for about in samples)
        for about in samples:
            about["contrast_limits"] = (min(about["contrast_limits"][0], 0), top)


def _turn_planes_to_front(about: dict[str, Any]) -> None:
    """napari slices along the world's z alone. So a stack whose planes follow each other in another
    direction, as a stage scan's do, is turned until they face the eye."""
    rows = about["affine"][-4:-1] if "z" in about["axis_labels"] else np.eye(3, 4)
    if abs(rows[0, -4]) < np.linalg.norm(rows[:, -4]) / 2:
        across, down = rows[:, -2], rows[:, -3]
        normal = np.cross(down, across)
        turn = np.array([normal, np.cross(across, normal), across])
        rows[:] = (turn / np.linalg.norm(turn, axis=1)[:, None] @ rows).round(12)
        warn(f"'{about['name']}' is turned, so that napari can slice its planes")


def _layers(path: str, finest: Source) -> list[LayerData]:
    """One for each channel."""
    info = spim.source_describe(finest._handle).contents
    if info.series_count > 1:
        warn(f"'{os.path.basename(finest.name)}' has {info.series_count} series; this is the first")
    levels = [finest, *(Source(path, level=level) for level in range(1, info.level_count))]
    layers = [_layer(levels, channel) for channel in range(len(finest.channels))]
    _keep_hues(layers, finest.dtype)
    for _, about, _ in layers:
        _turn_planes_to_front(about)
    return layers


def reader_for(path: str | list[str]) -> Callable[[Any], list[LayerData]] | None:
    """None for what spimray does not read, or for files to be stacked, which napari does itself."""
    name, *others = [path] if isinstance(path, str) else path
    if others:
        return None
    try:
        source = Source(name)
    except FormatError as error:
        warn(str(error))  # napari would only say that there were no data
        return None
    return lambda _: _layers(name, source)
