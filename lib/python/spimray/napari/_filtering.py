"""Filters on layers."""

import math
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._axes import AXES, named_axes
from .._calls import Progress
from .._errors import ArgumentError
from .._source import Source
from ._layers import (
    HELD_BYTES,
    LayerData,
    contrast_limits,
    finest,
    in_space,
    kind_of,
    micrometres,
    world_from_data,
)
from ._parts import Part

_LOOKS = ("colormap", "blending", "gamma", "opacity", "rendering")


def _axes(layer: Any) -> str:
    """As its axis labels say, or else as in a file that names none."""
    usual = "TZYX"[-layer.ndim :] if layer.ndim < 5 else AXES.rjust(layer.ndim, "?")
    named = named_axes(SimpleNamespace(dims=layer.axis_labels, shape=range(layer.ndim))) or usual
    axes = "".join(other if axis == "?" else axis for axis, other in zip(named, usual))
    axes += "C" * getattr(layer, "rgb", False)
    if len({*axes} - {"?"}) < len(axes) or not {*"YX"} <= {*axes}:
        raise ArgumentError(f"label each axis of '{layer.name}' with one of t, c, z, y and x")
    return axes


def filtering(layer: Any, steps: Sequence[str]) -> Callable[[Progress | None], LayerData]:
    """Takes the layer as it is now, and returns the work, which any thread may do."""
    data, axes, affine = finest(layer), _axes(layer), world_from_data(layer)
    space = [axes.index(axis) for axis in "ZYX" if axis in axes]
    block = np.ix_([*space, -1], [*space, -1])
    to_um = np.diag([micrometres(layer.units[axis]) or 1 for axis in space] + [1])
    were_labels, is_rgb = kind_of(layer) == "labels", getattr(layer, "rgb", False)
    looks = {} if were_labels else {name: getattr(layer, name) for name in _LOOKS}
    about = {
        "name": " ".join([layer.name, *(step.partition(":")[0] for step in steps)]),
        "multiscale": False,
        "units": layer.units,
        "axis_labels": layer.axis_labels,
        "affine": affine,
    }

    def work(progress: Progress | None) -> LayerData:
        source = Source(data, axes=axes, affine=in_space(to_um @ affine[block]))
        result = source.filter(*steps)
        if result.axes != axes:
            raise ArgumentError(f"'{about['name']}' would have the axes {result.axes}, not {axes}")
        affine[block] = np.linalg.inv(to_um) @ result.affine[-len(to_um) :, -len(to_um) :]
        is_held = math.prod(result.shape) * result.dtype.itemsize <= HELD_BYTES
        stays_labels = were_labels and result.dtype == source.dtype  # 64 bits pass as float64
        dtype = data.dtype if stays_labels else result.dtype
        voxels: Any = Part(result, dtype=dtype)
        if is_held:
            voxels = result.read(progress=progress).astype(dtype, copy=False)
        if dtype.kind != "f" and (were_labels or result._display(0).is_labels):
            if is_rgb:
                raise ArgumentError("split a colour picture into its channels to label them")
            if not is_held:  # a filter that studies the whole does so here, and not in the window
                result.read((0,) * result.ndim, progress=progress)
            return voxels, about, "labels"
        limits = contrast_limits(voxels[..., 1] if is_rgb else voxels)
        return voxels, about | looks | {"rgb": is_rgb, "contrast_limits": limits}, "image"

    return work
