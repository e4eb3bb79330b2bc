"""Images of bioio and ngff-zarr, as arrays with names and coordinates like xarray's."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class _Along:
    """The coordinates of one axis."""

    name: str
    values: NDArray[Any]
    attrs: Mapping[str, str | None]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    @property
    def size(self) -> int:
        return self.values.size


class _Image:
    _in_memory = True  # as xarray says when `data` loads nothing

    def __init__(self, data: Any, dims: list[str], along: list[_Along]) -> None:
        self.data, self.dims, self.coords = data, dims, {axis.name: axis for axis in along}
        self.shape, self.dtype = data.shape, data.dtype

    def __getitem__(self, index: Any) -> Any:
        return self.data[index]


def _of_bioio(image: Any) -> _Image:
    """Its current scene. A colour picture has samples in place of its one channel."""
    data, dims = image.dask_data, list(image.dims.order)
    along = [_Along("C", np.array(image.channel_names, str), {})] if image.channel_names else []
    if "S" in dims and data.shape[dims.index("C")] == 1:
        data, dims, along = data.squeeze(dims.index("C")), [x for x in dims if x != "C"], []
    sides, sizes = dict(zip(dims, data.shape)), image.physical_pixel_sizes
    for axis, size in zip("ZYX", sizes):
        if size:
            along.append(_Along(axis, (np.arange(sides[axis]) + 0.5) * abs(size), {"units": "um"}))
    if interval := getattr(image, "time_interval", None):
        along.append(_Along("T", np.arange(sides["T"]) * np.array(interval, "m8[us]"), {}))
    return _Image(data, dims, along)


def _of_ngff(image: Any) -> _Image:
    """A scale of 1 without a unit is a writer's placeholder."""
    dims, units = list(image.dims), image.axes_units or {}
    sides = dict(zip(dims, image.data.shape))
    is_stated = {axis: units.get(axis) or image.scale.get(axis, 1) != 1 for axis in dims}
    is_stated |= dict.fromkeys("zyx", any(is_stated.get(axis) for axis in "zyx"))
    along = [
        _Along(
            axis,
            image.translation.get(axis, 0) + np.arange(sides[axis]) * float(image.scale[axis]),
            {"units": units.get(axis)},
        )
        for axis in "tzyx"
        if axis in dims and axis in image.scale and is_stated[axis]
    ]
    if names := getattr(image, "channel_names", None):
        along.append(_Along("c", np.array(names, str), {}))
    return _Image(image.data, dims, along)


def labelled(data: Any) -> Any:
    """Anything else is returned as it is. Of several scales, the finest is taken."""
    ngff = sys.modules.get("ngff_zarr")
    if ngff and isinstance(data, ngff.Multiscales):
        data = data.images[0]
    if ngff and isinstance(data, ngff.NgffImage):
        return _of_ngff(data)
    is_bioio = isinstance(data, getattr(sys.modules.get("bioio"), "BioImage", ()))
    return _of_bioio(data) if is_bioio else data
