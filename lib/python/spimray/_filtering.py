"""Filters and measurements, from arrays to arrays."""

import ctypes as c
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library
from ._arrays import Spacing
from ._calls import Handle, Progress
from ._library import listed, spim
from ._source import Data, as_source


def filter(
    data: Data,
    *steps: str,
    axes: str | None = None,
    spacing: Spacing = None,
    operands: Mapping[str, Data] | None = None,
    device: int | str | None = None,
    device_memory: int | str | None = None,
    progress: Progress | None = None,
) -> NDArray[Any]:
    """Runs steps such as "median:size=3" over an array or a file, and returns a new array.

    Steps are spelled as on the command line, so their triples are x,y,z. In a step, "@name" stands
    for `operands[name]`, or else for a file. The result has the input's axes. For one that is too
    large for memory, use `Source(data).filter(...).save(path)`.
    """
    source = as_source(data, axes, spacing)
    filtered = source.filter(*steps, operands=operands, device=device, device_memory=device_memory)
    result: NDArray[Any] = filtered.read(progress=progress)
    return result


OBJECT = np.dtype(
    [
        *((name, np.int64) for name in ("time", "channel", "label", "voxels")),
        ("volume", float),
        ("centroid", float, 3),
        ("mean", float),
        ("max", float),
        ("touches_border", bool),
    ]
)


def measure(
    labels: Data,
    intensities: Data = None,
    *,
    axes: str | None = None,
    spacing: Spacing = None,
    progress: Progress | None = None,
) -> NDArray[np.void]:
    """A structured array with a row for each label but 0.

    Its fields are time, channel, label, voxels, volume (µm³), centroid (z, y, x in µm), mean, max
    and touches_border. Without `intensities`, mean and max are those of the unfiltered data for
    labels from `Source.filter`, and otherwise NaN.
    """
    sources = [as_source(labels, axes, spacing)]
    if intensities is not None:
        sources.append(as_source(intensities, axes, None))
    lacks_values = intensities is None and not sources[0]._uses_device
    task = sources[0]._task(progress, *sources[1:])

    def work() -> Handle:
        values = sources[-1]._handle.address if len(sources) > 1 or lacks_values else None
        params = _library.MeasureParams(intensities=values, **task.fields)
        return Handle("object_table", spim.source_measure, sources[0]._handle, params)

    table = task.run(work)
    rows = listed(lambda i: spim.object_table_at(table, c.c_int64(i)))
    packed = b"".join(bytes(row.contents) for row in rows)
    objects: NDArray[np.void] = np.frombuffer(packed, np.dtype(_library.Object)).astype(OBJECT)
    objects["centroid"] = objects["centroid"][:, ::-1]
    if lacks_values:
        objects["mean"] = objects["max"] = np.nan
    return objects
