"""Arrays as the library's sources: NumPy's are borrowed, and all others are read box by box."""

import copy
import ctypes as c
import enum
import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library
from ._axes import AXES, axes_of, is_picture
from ._calls import Handle, Task, all_cancelled, encoded
from ._coordinates import Coordinates, Spacing, corner, rows_of, voxel_size
from ._errors import ArgumentError
from ._images import labelled
from ._library import CONSTANTS, decoded, listed, spim
from ._numbering import Numbering

DTYPES = [np.dtype(decoded(name)) for name in listed(lambda i: spim.dtype_name(i + 1))]

# Smaller boxes would spend their time in Python.
LEAST_VOXELS_PER_READ = 1 << 20

# Black adds nothing to a picture.
SAMPLES = {"red": 0xFF0000, "green": 0x00FF00, "blue": 0x0000FF, "alpha": 0}


class Use(enum.Enum):
    """What the voxels are for, which decides the fate of those that the library cannot hold."""

    INTENSITIES = "end as floats in any case, so wide integers are rounded"
    LABELS = "get narrow stand-ins, and masked ones are background"
    ANY = "must stay as they are, or be refused"


def as_array(data: Any) -> Any:
    """A NumPy array, or the object itself if it can be sliced without being loaded."""
    data = labelled(data)
    if isinstance(data, list | tuple) and any(isinstance(x, np.ma.MaskedArray) for x in data):
        data = np.ma.stack(data)
    is_sliced = isinstance(getattr(data, "dtype", None), np.dtype) and hasattr(data, "__getitem__")
    is_own = isinstance(data, np.ma.MaskedArray) or (is_sliced and not isinstance(data, np.ndarray))
    array = data if is_own else np.asarray(data)
    if isinstance(data, list | tuple) and array.dtype.kind in "OU":
        raise ArgumentError("a list must hold numbers; pass several inputs as separate arguments")
    if array.dtype.kind not in "biuf":
        raise ArgumentError(
            f"the {type(data).__name__} holds {array.dtype}; give a path, or real numbers"
        )
    if 0 in array.shape:
        raise ArgumentError(f"the array of shape {array.shape} is empty")
    return array


def _unwrapped(array: Any) -> Any:
    """What an xarray holds, unless asking for that would load it."""
    is_at_hand = getattr(array, "_in_memory", False) or getattr(array, "chunks", None)
    return (
        array.data if hasattr(array, "coords") and hasattr(array, "dims") and is_at_hand else array
    )


def _is_masked(array: Any) -> bool:
    return isinstance(getattr(array, "_meta", array), np.ma.MaskedArray)  # of Dask's, the blocks


def _is_wide(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "iu" and dtype.itemsize > 4


def _library_dtype(array: Any, use: Use) -> np.dtype[Any] | None:
    """Its own type, or the smallest that holds its values. None for labels that need stand-ins."""
    dtype: np.dtype[Any] = array.dtype.newbyteorder("=")
    if _is_masked(array) and use != Use.LABELS:
        dtype = np.result_type(dtype, np.float32)
    if dtype in DTYPES:
        return dtype
    if _is_wide(dtype) and isinstance(array, np.ndarray):
        low, high = int(np.asarray(array).min()), int(np.asarray(array).max())
        if low >= -(2**31) and high < 2**31:
            return np.dtype(np.int32)
        if low >= 0 and high < 2**32:
            return np.dtype(np.uint32)
    if _is_wide(dtype) and use == Use.LABELS:
        return None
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


def computed(part: Any) -> NDArray[Any]:
    if hasattr(part, "__dask_graph__"):
        # We are called on every core already, and Dask would start a pool for each of our threads.
        scheduler = sys.modules["dask"].config.get("scheduler", None) or "synchronous"
        part = part.compute(scheduler=scheduler)
    return part if isinstance(part, np.ma.MaskedArray) else np.asarray(part)


def _exactly(values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    with np.errstate(invalid="ignore"):
        converted = values.astype(dtype)
        differs = (converted != values) | (converted.astype(values.dtype) != values)
    if not differs.any():
        return converted
    lead = f"it holds {values[differs][0]}, which"
    if dtype.kind != "f":
        raise ArgumentError(f"{lead} does not fit the {dtype} that it was taken for")
    raise ArgumentError(
        f"{lead} is too wide to stay exact; renumber labels with "
        "np.unique(..., return_inverse=True), or round other values with astype(float)"
    )


def _annotations(given: Coordinates, samples: int) -> dict[str, Any]:
    """`samples` counts the channels of a colour picture, and is 0 for other data."""
    fields: dict[str, Any] = {}
    if names := given.channel_names() or list(SAMPLES)[:samples]:
        fields["channel_names"] = (c.c_char_p * len(names))(*map(encoded, names))
    if samples:
        fields["channel_colors"] = (c.c_uint32 * len(SAMPLES))(*SAMPLES.values())
    if (seconds := given.seconds()) is not None:
        fields["times_s"] = (c.c_double * len(seconds))(*seconds)
    return fields


class Voxels:
    """An array that the library can read, for as long as this object lives."""

    def __init__(
        self,
        data: Any,
        axes: str | None,
        spacing: Spacing,
        use: Use,
        origin: Sequence[float] | None = None,
        affine: Any = None,
    ) -> None:
        self.given = as_array(data)
        self.array = _unwrapped(self.given)
        self.axes = axes_of(self.given, axes, use == Use.LABELS)
        self.is_picture = is_picture(self.given, axes)
        self.is_masked = _is_masked(self.array)
        self.tasks: set[Task] = set()
        shape, coordinates = (
            _by_axis(self.axes, self.array.shape, 1),
            Coordinates(self.given, self.axes),
        )
        sizes = coordinates.voxel_size(spacing)
        self._fields: dict[str, Any] = {"shape": shape, "voxel_size_um": sizes}
        if affine is not None:
            self._fields["world_from_voxel"] = (c.c_double * 12)(*rows_of(affine).ravel().tolist())
        elif origin is not None:
            self._fields["origin_um"] = (c.c_double * 3)(*corner(origin))
        elif sizes[0] and not any(voxel_size(spacing)):
            self._fields["origin_um"] = (c.c_double * 3)(*coordinates.origin(sizes))
        self._fields |= _annotations(coordinates, shape.c * self.is_picture)
        self._put_to(use)

    def _put_to(self, use: Use) -> None:
        dtype = _library_dtype(self.array, use)
        self._use, self.numbering = use, Numbering() if dtype is None else None
        self.dtype = np.dtype(np.uint32) if dtype is None else dtype

    def outruns_float64(self) -> bool:
        """Only of a NumPy array can that be told beforehand."""
        array = self.array
        if self.dtype.kind != "f" or not (_is_wide(array.dtype) and isinstance(array, np.ndarray)):
            return False
        return max(-int(array.min()), int(array.max())) > 2**53

    def as_labels(self) -> "Voxels":
        """Itself, if that is as good."""
        if self._use == Use.LABELS or self.dtype.kind != "f" or self.array.dtype.kind == "f":
            return self
        labels = copy.copy(self)
        labels._put_to(Use.LABELS)
        return labels

    def source(self) -> Handle:
        array, fields = self.array, self._fields | {"dtype": DTYPES.index(self.dtype) + 1}
        is_plain = isinstance(array, np.ndarray) and not self.is_masked
        if is_plain and array.dtype.newbyteorder("=") == self.dtype:
            borrowed = _library.Array(
                data=array.ctypes.data,
                swap_bytes=not array.dtype.isnative,
                strides=c.pointer(_by_axis(self.axes, array.strides, 0)),
                **fields,
            )
            return Handle("source", spim.source_from_array, borrowed)
        reader = _library.Reader(
            read=_on_read,
            user=self,
            chunk=_read_grid(array, self.axes),
            is_thread_safe=_is_thread_safe(array),
            **fields,
        )
        return Handle("source", spim.source_from_reader, reader)

    def read(self, time: int, channel: int, box: Any, address: int, error: Any) -> int:
        """The library's read callback."""
        if all_cancelled(self.tasks):
            error.contents.message = b"cancelled"
            return CONSTANTS["SPIM_ERR_CANCELLED"]
        try:
            self._copy(time, channel, box.contents, address)
        except ArgumentError as failure:
            error.contents.message = str(failure).encode()[:900]
            return CONSTANTS["SPIM_ERR_ARGUMENT"]
        except BaseException as failure:
            for task in tuple(self.tasks):
                task.cause = failure
            error.contents.message = repr(failure).encode(errors="replace")[:900]
            return CONSTANTS["SPIM_ERR_IO"]
        return 0

    def _converted(self, part: NDArray[Any]) -> NDArray[Any]:
        """Such that a cast to the library's type changes nothing that matters."""
        mask = getattr(part, "mask", False)
        values: NDArray[Any] = np.asarray(part)
        if np.any(mask):
            values = np.where(mask, np.zeros((), values.dtype), values)
        if self.numbering:
            return self.numbering.narrowed(values)
        if self.dtype.kind == "f":
            may_change = _is_wide(values.dtype) and self._use != Use.INTENSITIES
        else:
            may_change = not np.can_cast(values.dtype, self.dtype)
        if may_change:
            values = _exactly(values, self.dtype)
        if self._use == Use.LABELS or not np.any(mask):
            return values
        if self.dtype.kind != "f":
            raise ArgumentError(
                f"{self.dtype} has no NaN for masked voxels; fill them, or give floats"
            )
        return np.where(mask, np.nan, values.astype(self.dtype))

    def _copy(self, time: int, channel: int, box: Any, address: int) -> None:
        ranges: dict[str, int | slice] = {"T": time, "C": channel}
        ranges |= {axis: slice(box.start[i], box.stop[i]) for i, axis in enumerate("XYZ")}
        part = self._converted(computed(self.array[tuple(ranges[axis] for axis in self.axes)]))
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
