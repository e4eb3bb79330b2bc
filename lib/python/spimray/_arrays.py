"""Arrays as the library's sources: NumPy's are borrowed, and all others are read box by box."""

import ctypes as c
import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library
from ._calls import Handle, Task, all_cancelled
from ._errors import ArgumentError
from ._library import CONSTANTS, decoded, listed, spim

AXES = "TCZYX"
DTYPES = [np.dtype(decoded(name)) for name in listed(lambda i: spim.dtype_name(i + 1))]

# Smaller boxes would spend their time in Python.
LEAST_VOXELS_PER_READ = 1 << 20

Spacing = float | Sequence[float] | None


def as_array(data: Any) -> Any:
    """A NumPy array, or the object itself if it can be sliced without being loaded."""
    if isinstance(data, np.ma.MaskedArray):
        return np.where(data.mask, np.float32("nan"), data.data)
    is_lazy = isinstance(getattr(data, "dtype", None), np.dtype) and hasattr(data, "__getitem__")
    array = data if is_lazy and not isinstance(data, np.ndarray) else np.asarray(data)
    if isinstance(data, list | tuple) and array.dtype.kind in "OU":
        raise ArgumentError("a list must hold numbers; pass several inputs as separate arguments")
    if array.dtype.kind not in "biuf":
        raise ArgumentError(
            f"the {type(data).__name__} holds {array.dtype}; give a path, or real numbers"
        )
    if 0 in array.shape:
        raise ArgumentError(f"the array of shape {array.shape} is empty")
    return array


def axes_of(array: Any, stated: str | None) -> str:
    count = len(array.shape)
    named = [str(name).upper() for name in getattr(array, "dims", ())]  # xarray's
    if stated is None and named and set(named) <= set(AXES):
        stated = "".join(named)
    if stated is None and count in (2, 3):
        return AXES[-count:]
    axes = (stated or "").upper()
    if not (len(axes) == len(set(axes)) == count and set("YX") <= set(axes) <= set(AXES)):
        raise ArgumentError(
            f"axes={stated!r} does not fit an array of shape {array.shape}; name each axis with "
            f"one of T, C, Z, Y and X, as in axes='{AXES[-max(count, 2) :]}'"
        )
    return axes


def voxel_size(spacing: Spacing) -> tuple[float, ...]:
    """dx, dy, dz; 0 if unknown. Two numbers are those of a plane."""
    if spacing is None:
        return (0.0, 0.0, 0.0)
    try:
        sizes = np.asarray(spacing, float).ravel()[::-1].tolist()
    except (TypeError, ValueError):
        sizes = []
    if not 1 <= len(sizes) <= 3 or not all(0 < size < math.inf for size in sizes):
        raise ArgumentError(f"spacing={spacing!r} is not (dz, dy, dx), each positive and in µm")
    return tuple((sizes * 3)[:3])


def _library_dtype(array: Any) -> np.dtype[Any]:
    """The array's own type, or else the smallest of the library's that holds its values."""
    dtype: np.dtype[Any] = array.dtype.newbyteorder("=")
    if isinstance(getattr(array, "_meta", None), np.ma.MaskedArray):  # Dask's blocks
        dtype = np.result_type(dtype, np.float32)
    if dtype in DTYPES:
        return dtype
    if dtype.kind in "iu" and isinstance(array, np.ndarray):
        low, high = int(array.min()), int(array.max())
        if low >= -(2**31) and high < 2**31:
            return np.dtype(np.int32)
        if low >= 0 and high < 2**32:
            return np.dtype(np.uint32)
    return np.dtype(np.float32 if dtype.itemsize < 4 else np.float64)


def _by_axis(axes: str, numbers: Iterable[int], missing: int) -> Any:
    given = dict(zip(axes, numbers))
    return _library.Axes(*(given.get(axis, missing) for axis in AXES))


def _read_grid(array: Any, axes: str) -> tuple[int, ...]:
    """Whole chunks of the array, and enough of them; as x, y, z."""
    chunks = getattr(array, "chunks", None) or [1] * len(axes)
    first = _by_axis(axes, (max(np.ravel(sides)[0], 1) for sides in chunks), 1)  # Dask lists all
    shape = _by_axis(axes, array.shape, 1)
    grid = [first.x, first.y, first.z]
    for axis, side in enumerate((shape.x, shape.y, shape.z)):
        wanted = math.ceil(LEAST_VOXELS_PER_READ / math.prod(grid))
        grid[axis] = min(grid[axis] * wanted, side)
    return tuple(grid)


def _computed(part: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    if hasattr(part, "__dask_graph__"):
        # We are called on every core already, and Dask would start a pool for each of our threads.
        scheduler = sys.modules["dask"].config.get("scheduler", None) or "synchronous"
        part = part.compute(scheduler=scheduler)
    if isinstance(part, np.ma.MaskedArray) and np.any(part.mask):
        if dtype.kind != "f":
            raise ArgumentError(f"{dtype} has no NaN for masked voxels; fill them, or give floats")
        return np.where(part.mask, np.nan, part.data)
    return np.asarray(part)


class Voxels:
    """An array that the library can read, for as long as this object lives."""

    def __init__(self, data: Any, axes: str | None, spacing: Spacing) -> None:
        self.array = as_array(data)
        self.axes = axes_of(self.array, axes)
        self.dtype = _library_dtype(self.array)
        self.tasks: set[Task] = set()
        self._fields = {
            "dtype": DTYPES.index(self.dtype) + 1,
            "shape": _by_axis(self.axes, self.array.shape, 1),
            "voxel_size_um": voxel_size(spacing),
        }

    def source(self) -> Handle:
        array = self.array
        if isinstance(array, np.ndarray) and array.dtype.newbyteorder("=") == self.dtype:
            borrowed = _library.Array(
                data=array.ctypes.data,
                swap_bytes=not array.dtype.isnative,
                strides=c.pointer(_by_axis(self.axes, array.strides, 0)),
                **self._fields,
            )
            return Handle("source", spim.source_from_array, borrowed)
        reader = _library.Reader(
            read=_on_read,
            user=self,
            chunk=_read_grid(array, self.axes),
            is_thread_safe=_is_thread_safe(array),
            **self._fields,
        )
        return Handle("source", spim.source_from_reader, reader)

    def read(self, time: int, channel: int, box: Any, address: int, error: Any) -> int:
        """The library's read callback."""
        if all_cancelled(self.tasks):
            error.contents.message = b"cancelled"
            return CONSTANTS["SPIM_ERR_CANCELLED"]
        try:
            self._copy(time, channel, box.contents, address)
        except BaseException as failure:
            for task in tuple(self.tasks):
                task.cause = failure
            error.contents.message = repr(failure).encode(errors="replace")[:900]
            return CONSTANTS["SPIM_ERR_IO"]
        return 0

    def _copy(self, time: int, channel: int, box: Any, address: int) -> None:
        ranges: dict[str, int | slice] = {"T": time, "C": channel}
        ranges |= {axis: slice(box.start[i], box.stop[i]) for i, axis in enumerate("XYZ")}
        part = _computed(self.array[tuple(ranges[axis] for axis in self.axes)], self.dtype)
        spatial = [axis for axis in self.axes if axis in "ZYX"]
        part = part.transpose([spatial.index(axis) for axis in "ZYX" if axis in spatial])
        shape = [stop - start for start, stop in zip(box.start, box.stop)][::-1]
        room = (c.c_char * (math.prod(shape) * self.dtype.itemsize)).from_address(address)
        np.frombuffer(memoryview(room), self.dtype).reshape(shape)[...] = part.reshape(shape)


def _is_thread_safe(array: Any) -> bool:
    """Others may share a file position among their reads."""
    return type(array).__module__.split(".")[0] in (
        "numpy",
        "zarr",
        "dask",
        "xarray",
        "tensorstore",
    )


_on_read = _library.ReadFn(Voxels.read)
