"""Filters and measurements, from arrays to arrays."""

import ctypes as c
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library
from ._arrays import Use
from ._calls import Handle, Progress
from ._coordinates import Coordinates, Spacing
from ._errors import ArgumentError
from ._inputs import as_source, axes_among, axes_beside, knows_axes
from ._library import listed, spim
from ._objects import Objects, flattened
from ._source import Data, Source

#: Filters that only move labels or drop them, so that stand-ins serve as well as their numbers.
BLIND_TO_NUMBERS = ("crop", "flip", "transpose", "remove-small")


_GEOMETRY = {row[0].name.decode() for row in listed(spim.filter_at) if row[0].group == b"Geometry"}


def _names(steps: Sequence[str]) -> set[str]:
    return {str(step).partition(":")[0].strip().lower() for step in steps}


def _needs_stand_ins(source: Source, steps: Sequence[str]) -> bool:
    """For labels of 64 bits, where float64 would not do."""
    names, voxels = _names(steps), source._voxels
    if not voxels or voxels.is_masked or not names <= set(BLIND_TO_NUMBERS):
        return False
    return "remove-small" in names or voxels.outruns_float64()


def _with_own_numbers(labels: NDArray[Any], source: Source) -> NDArray[Any]:
    voxels = source._voxels
    if not voxels or not voxels.numbering:
        return labels
    return voxels.numbering.widened(labels, voxels.array.dtype.newbyteorder("="))


def _labelled_like(
    model: Any, axes: str, voxels: NDArray[Any], result: Source, has_moved: bool
) -> Any:
    """An xarray with the model's names, and its coordinates as the steps have left them."""
    dims = {axis: axis.lower() for axis in result.axes} | dict(zip(axes, model.dims))
    moved = {axis: dims[axis] for axis in "ZYX" if has_moved and axis in dims}
    coords = {
        name: along.variable
        for name, along in model.coords.items()
        if not set(along.dims) & set(moved.values())
    }
    old = Coordinates(model, axes)
    for axis, corner, step in zip("ZYX", result.origin or (0, 0, 0), result.spacing):
        if step and axis in moved:
            coords[dims[axis]] = (dims[axis], *old.places(axis, corner, step, result._sides[axis]))
    return type(model)(voxels, coords, list(dims.values()), model.name)


def filter(
    data: Data,
    *steps: str,
    axes: str | None = None,
    spacing: Spacing = None,
    operands: Mapping[str, Data] | None = None,
    device: int | str | None = None,
    device_memory: int | str | None = None,
    progress: Progress | None = None,
) -> Any:
    """Runs steps such as "median:size=3" over an array or a file, and returns a new array.

    Steps are spelled as on the command line, so their triples are x,y,z. In a step, "@name" stands
    for `operands[name]`, or else for a file. The result has the input's axes, and is an xarray for
    an xarray. For one that is too large for memory, use `Source(data).filter(...).save(path)`.
    """
    source = as_source(data, axes, spacing)
    if _needs_stand_ins(source, steps):
        source = source._as_labels()
    filtered = source.filter(*steps, operands=operands, device=device, device_memory=device_memory)
    voxels = _with_own_numbers(filtered.read(progress=progress), source)
    if isinstance(data, getattr(sys.modules.get("xarray"), "DataArray", ())):
        return _labelled_like(data, source.axes, voxels, filtered, bool(_names(steps) & _GEOMETRY))
    return voxels


_CORNERS = ("low_um", "high_um", "low_voxels", "high_voxels")
_SPATIAL = ("centroid", "centroid_um", "centroid_voxels", *_CORNERS, "axis_directions")
_OF_CHANNELS = ("means", "sums", "maxima")
OBJECT = np.dtype(
    [
        *((name, np.int64) for name in ("time", "channel", "label", "voxels")),
        ("volume", float),
        ("centroid", float, 3),
        ("mean", float),
        ("max", float),
        ("touches_border", bool),
        ("volume_um3", float),
        ("centroid_um", float, 3),
        ("centroid_voxels", float, 3),
        ("sum", float),
        *((name, float, 3) for name in _CORNERS),
        *((name, float) for name in ("surface", "surface_um2", "sphericity")),
        ("axis_lengths", float, 3),
        ("axis_lengths_um", float, 3),
        ("axis_directions", float, (3, 3)),
    ]
)


def _paired(labels: Data, values: Data, axes: str | None, spacing: Spacing) -> list[Source]:
    """The one that names no axes has those of the other."""
    pair = (labels, values)
    if spacing is not None and isinstance(values, Source) and any(values.spacing):
        raise ArgumentError(f"{values!r} has its own spacing; give another when it is made")
    # The library goes by the voxel size of the intensities, if they have one.
    theirs = None if isinstance(values, Source) else spacing
    if knows_axes(labels) and not knows_axes(values):
        first = as_source(labels, None, spacing, Use.LABELS)
        return [
            first,
            as_source(values, axes or axes_beside(values, first, None), theirs, Use.INTENSITIES),
        ]
    second = as_source(values, axes_among(values, pair, axes), theirs, Use.INTENSITIES)
    own = axes if knows_axes(labels) else axes_beside(labels, second, axes)
    return [as_source(labels, own, spacing, Use.LABELS), second]


def _objects(table: Handle, labels: Source, channels: int) -> NDArray[np.void]:
    rows = listed(lambda i: spim.object_table_at(table, c.c_int64(i)))
    found = np.frombuffer(b"".join(bytes(row.contents) for row in rows), np.dtype(_library.Object))
    numbers = _with_own_numbers(found["label"], labels)
    is_signed = not len(numbers) or int(numbers.max()) < 2**63
    fields = {name: OBJECT[name] for name in OBJECT.names or ()}
    fields["label"] = np.dtype(np.int64 if is_signed else np.uint64)
    of_channels = [(name, np.dtype((float, (channels,)))) for name in _OF_CHANNELS]
    objects: NDArray[np.void] = np.empty(len(found), [*fields.items(), *of_channels])
    for name in fields:
        objects[name] = found[name]
    objects["label"] = numbers
    for name in _SPATIAL:
        objects[name] = found[name][..., ::-1]
    for name in _OF_CHANNELS:
        values = b"".join(c.string_at(address, 8 * channels) for address in found[name].tolist())
        objects[name] = np.frombuffer(values).reshape(-1, channels)
    objects.sort(order=["time", "channel", "label"])
    return objects


def measure(
    labels: Data,
    intensities: Data = None,
    *,
    axes: str | None = None,
    spacing: Spacing = None,
    progress: Progress | None = None,
) -> Objects:
    """A structured array with a row for each label but 0, which `pandas.DataFrame` takes.

    Its fields are time, channel, label, voxels, volume, centroid, mean, max, sum, touches_border,
    surface, sphericity, axis_lengths (longest first) and axis_directions; the corners low_um,
    high_um, low_voxels and high_voxels; and means, sums and maxima, with one for each channel.
    Those of several numbers are stored flat, as centroid_z or means_0, and answer to both names.
    Places and directions are (z, y, x). Lengths are in µm, or in voxels if no spacing is known;
    fields that end in a unit keep to it, or are NaN. Without `intensities`, these are those of the
    unfiltered data for labels from `Source.filter`, and else NaN.
    """
    if intensities is None:
        sources = [as_source(labels, axes, spacing, Use.LABELS)]
    else:
        sources = _paired(labels, intensities, axes, spacing)
    lacks_values = intensities is None and not sources[0]._uses_device
    task = sources[0]._task(progress, *sources[1:])

    def work() -> Handle:
        values = sources[-1]._handle.address if len(sources) > 1 or lacks_values else None
        params = _library.MeasureParams(intensities=values, **task.fields)
        return Handle("object_table", spim.source_measure, sources[0]._handle, params)

    objects = _objects(task.run(work), sources[0], sources[-1]._sides.get("C", 1))
    for name in ("mean", "max", "sum", *_OF_CHANNELS) if lacks_values else ():
        objects[name] = np.nan
    return flattened(objects, _SPATIAL)
