"""Volumes that are read on demand: files, arrays, and what filters make of them."""

import ctypes as c
import functools
import math
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _library, _options, _storage
from ._arrays import DTYPES, Use, Voxels, as_array
from ._axes import AXES, named_axes
from ._calls import FilePath, Handle, Progress, Task, call, encoded
from ._coordinates import Spacing, affine_of, lacks_dz, voxel_size, z_step
from ._devices import claim_driver, context
from ._errors import ArgumentError
from ._library import decoded, listed, spim
from ._messages import warn

#: A path, a Source, a NumPy array, or any array that has a shape, a NumPy dtype and slicing.
Data = Any


def is_path(data: Data) -> bool:
    return isinstance(data, str | os.PathLike)


def _absolute(path: FilePath) -> str:
    """A worker may have another working folder. URLs and "demo:" stay."""
    text = os.fsdecode(path)
    return text if re.match(r"\w+://|demo:$", text) else os.path.join(os.getcwd(), text)


class Source:
    """A volume that is read only where it is sliced, rendered or saved.

    `data` is a path or an array. An array is borrowed, not copied; its axes are YX or ZYX unless
    `axes` or the array names them. `spacing` is (dz, dy, dx) in µm, instead of the data's own. An
    array's `origin` is the (z, y, x) of its first voxel's outer corner, in µm. In place of both,
    its `affine` takes the index (z, y, x, 1) to that voxel's centre in µm, as in napari. A path
    takes the options that choose what is read, such as `series` and `level`.

    A source of a path pickles as that path, with its options and filters.
    """

    _remake: "functools.partial[Source] | None"  # makes it again, in another process

    def __init__(
        self,
        data: Data,
        *,
        axes: str | None = None,
        spacing: Spacing = None,
        origin: Sequence[float] | None = None,
        affine: Any = None,
        **options: Any,
    ) -> None:
        if is_path(data) and (origin is not None or affine is not None):
            raise ArgumentError("origin= and affine= are for arrays; translate= moves a file")
        if affine is not None and (origin is not None or spacing is not None):
            raise ArgumentError("affine= sets the spacing and the origin; give it alone")
        if is_path(data):
            self._open(data, {"input_axes": axes, "voxel_size": spacing, **options})
            self._remake = functools.partial(
                Source, _absolute(data), axes=axes, spacing=spacing, **options
            )
        elif isinstance(data, Source):
            raise ArgumentError(f"{data!r} is a source already; use it as it is")
        elif options:
            raise ArgumentError(f"option '{next(iter(options))}' is for files, not for arrays")
        else:
            self._borrow(Voxels(data, axes, spacing, Use.ANY, origin, affine))

    def _begin(self, uses_device: bool = False) -> None:
        self._context, self._uses_device = context(None, None), uses_device
        self._voxels: Voxels | None = None  # if it is an array itself
        self._arrays: list[Voxels] = []  # all that it reads
        self._linked: tuple[Source, ...] = ()  # whose voxels change when its own do
        self._lacks_dz = False  # though the library was given one
        self._remake = None

    def __reduce__(self) -> tuple[Any, ...]:
        if self._remake is None:
            raise TypeError(f"{self!r} borrows an array; pickle that, or a Source of a path")
        return self._remake, ()

    def _borrow(self, voxels: Voxels) -> "Source":
        self._begin()
        self._voxels, self._arrays = voxels, [voxels]
        self._adopt(voxels.source(), voxels.axes)
        return self

    def _open(self, path: FilePath, options: Mapping[str, Any]) -> None:
        self._begin(bool(options.get("filter")))
        for keyword in ("crop", "deskew", "clip", "slab", "time", "channels", "reduce"):
            if options.get(keyword) is not None:
                warn(f"option '{keyword}' has no effect on a Source; slice it, or use a filter")
        scene, spacing = Handle("scene", spim.scene_create), options["voxel_size"]
        call(spim.scene_add_path, scene, encoded(path))
        _options.apply(scene, {**options, "voxel_size": None} if lacks_dz(spacing) else options)
        if lacks_dz(spacing):
            # As the library does with a side that it does not know, so that volumes are areas.
            self._lacks_dz = not set_pixel_size(scene, spacing, thickness=1)
        task = self._task(None)
        self._adopt(task.run(lambda: Handle("source", spim.scene_open, self._context, scene, 0)))

    def _adopt(self, handle: Handle, axes: str = "YX") -> None:
        """Any axis that `axes` lacks, and that is longer than 1, goes in front."""
        self._handle = handle
        info = spim.source_describe(handle).contents
        sides = {axis: getattr(info.shape, axis.lower()) for axis in AXES}
        #: One of T, C, Z, Y and X for each axis.
        self.axes = "".join(axis for axis in AXES if axis not in axes and sides[axis] > 1) + axes
        self.shape: tuple[int, ...] = tuple(sides[axis] for axis in self.axes)
        self.ndim = len(self.shape)
        self.dtype: np.dtype[Any] = DTYPES[info.dtype - 1]
        dx, dy, dz = (size or None for size in info.voxel_size_um)
        #: (dz, dy, dx) in µm; None for a size that is not stated.
        self.spacing: tuple[float | None, ...] = (None if self._lacks_dz else dz, dy, dx)
        #: (z, y, x) of the first voxel's outer corner in µm; None if that is not stated.
        self.origin: tuple[float, ...] | None = (
            None if math.isnan(info.origin_um[0]) else tuple(info.origin_um)[::-1]
        )
        self.name = decoded(info.name)
        channels = listed(lambda i: spim.source_channel(handle, c.c_int64(i)))
        #: The channels' names.
        self.channels = [decoded(channel.contents.name) for channel in channels]

    @functools.cached_property
    def times(self) -> tuple[float, ...] | None:
        """The seconds from the first time point to each; None if they are not stated."""
        count = self._sides.get("T", 1)
        times = tuple(spim.source_time(self._handle, c.c_int64(t)) for t in range(count))
        return None if all(map(math.isnan, times)) else times

    def _display(self, channel: int) -> Any:
        display = _library.Display()
        call(spim.source_display, self._handle, c.c_int64(channel), display)
        return display

    @property
    def affine(self) -> NDArray[np.float64]:
        """From an index (z, y, x, 1) of the finest level to that voxel's centre, with any stated
        skew. In µm, or in pixels without a spacing."""
        return affine_of(self._display(0).world_from_voxel)

    @property
    def _sides(self) -> dict[str, int]:
        return dict(zip(self.axes, self.shape))

    def _as_labels(self) -> "Source":
        labels = self._voxels and self._voxels.as_labels()
        if labels is None or labels is self._voxels:
            return self
        if not self._linked:
            self._linked = (Source.__new__(Source)._borrow(labels),)
        return self._linked[0]

    def _task(self, progress: Progress | None, *others: "Source") -> Task:
        """For a call that reads this source and those."""
        sources = (self, *others)
        if any(source._uses_device for source in sources):
            claim_driver()
        return Task(progress, [array.tasks for source in sources for array in source._arrays])

    def __repr__(self) -> str:
        sides = " ".join(f"{axis}={side}" for axis, side in zip(self.axes, self.shape))
        return f"<spimray.Source '{self.name}' {sides} {self.dtype}>"

    def changed(self) -> None:
        """Says that the array's voxels have changed, so that renderers load them again."""
        for source in (*self._linked, self):
            spim.source_changed(source._handle)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.read(), dtype)

    def __getitem__(self, index: Any) -> Any:
        return self.read(index)

    def read(self, index: Any = ..., *, progress: Progress | None = None) -> Any:
        """The voxels at an index of integers and slices, as a new NumPy array."""
        picks = dict(zip(self.axes, picks_of(index, self.shape)))
        ranges = [_as_range(picks.get(axis, 0)) for axis in AXES]
        voxels = np.empty([len(span) for span in ranges], self.dtype)
        task = self._task(progress)
        if voxels.size:
            task.run(lambda: self._fill(voxels, ranges, task))
        kept = [AXES.index(axis) for axis in self.axes if isinstance(picks[axis], range)]
        dropped = [axis for axis in range(len(AXES)) if axis not in kept]
        return voxels.transpose(dropped + kept)[(0,) * len(dropped)]

    def _fill(self, voxels: NDArray[Any], ranges: list[range], task: Task) -> None:
        times, channels, *spans = ranges
        lows, highs = zip(*(sorted((span[0], span[-1])) for span in spans))
        box = _library.Box(lows[::-1], tuple(high + 1 for high in highs[::-1]))
        is_dense = all(span.step == 1 for span in spans)
        for i, j in np.ndindex(voxels.shape[:2]):
            room = voxels[i, j] if is_dense else np.empty(np.subtract(highs, lows) + 1, self.dtype)
            params = _library.ReadParams(time=times[i], channel=channels[j], box=box, **task.fields)
            address, size = c.c_void_p(room.ctypes.data), c.c_size_t(room.nbytes)
            call(spim.source_read, self._handle, params, address, size)
            if not is_dense:
                voxels[i, j] = room[tuple(slice(None, None, span.step) for span in spans)]

    def save(
        self,
        path: FilePath,
        *,
        overwrite: bool = False,
        ome_zarr_version: str | None = None,
        resume: bool = False,
        progress: Progress | None = None,
    ) -> None:
        """Streams the volume to a .tif, .ome.tif, .ome.zarr, .nii[.gz] or .npy, in bounded memory.

        A volume that has the name already is replaced only with `overwrite`.
        `ome_zarr_version` is "0.4", the default, or "0.5", which has shards.
        With `resume`, an .ome.zarr goes on from what an interrupted call has left of the same
        voxels. Pass it from the first call on: an array is known again only then."""
        _storage.guard(self._arrays, path)
        task = self._task(progress)
        version = None if ome_zarr_version is None else str(ome_zarr_version).encode()
        params = _library.SaveParams(
            overwrite=bool(overwrite), ome_zarr_version=version, resume=bool(resume), **task.fields
        )
        name = encoded(path)
        task.run(lambda: call(spim.source_save, self._context, self._handle, name, params))

    def filter(
        self,
        *steps: str,
        operands: Mapping[str, Data] | None = None,
        device: int | str | None = None,
        device_memory: int | str | None = None,
    ) -> "Source":
        """The volume after `steps`, computed when it is read. See `spimray.filter`."""
        for step in steps:
            if not isinstance(step, str):
                raise ArgumentError(f"a step is a text such as 'median:size=3', not {step!r}")
        given = {encoded(name): self._operand(data) for name, data in (operands or {}).items()}
        params = _library.FilterParams(
            (c.c_char_p * (len(given) + 1))(*given),
            (c.c_void_p * len(given))(*(source._handle.address for source in given.values())),
        )
        texts = (c.c_char_p * (len(steps) + 1))(*map(encoded, steps))
        result = Source.__new__(Source)
        result._begin(uses_device=True)
        result._context, result._lacks_dz = context(device, device_memory), self._lacks_dz
        result._linked = (*self._linked, self, *given.values())
        kept = {name: _absolute(x) if is_path(x) else x for name, x in (operands or {}).items()}
        result._remake = functools.partial(
            Source.filter, self, *steps, operands=kept, device=device, device_memory=device_memory
        )
        result._arrays = [array for source in (self, *given.values()) for array in source._arrays]

        def make() -> Handle:
            return Handle(
                "source", spim.source_filter, result._context, self._handle, texts, params
            )

        result._adopt(result._task(None).run(make), self.axes)
        return result

    def _operand(self, data: Data) -> "Source":
        """An array that does not name its axes has this volume's, or the spatial ones of them."""
        if is_path(data) or isinstance(data, Source):
            return data if isinstance(data, Source) else Source(data)
        array = as_array(data)
        count, named = len(array.shape), named_axes(array)
        if count == 1:
            shape = [-1 if axis == (named or "X") else 1 for axis in "ZYX"]
            if -1 not in shape:
                raise ArgumentError("an operand with one named axis must lie along z, y or x")
            return Source(np.asanyarray(array[:]).reshape(shape), axes="ZYX")
        spatial = "".join(axis for axis in self.axes if axis in "ZYX")
        fitting = [axes for axes in ("ZYX", self.axes, spatial) if len(axes) == count]
        # It is taken voxel by voxel, so its coordinates have no say.
        spacing = 1 if hasattr(array, "coords") else None
        return Source(array, axes=None if named or not fitting else fitting[-1], spacing=spacing)


def set_pixel_size(scene: Handle, spacing: Spacing, thickness: float | None = None) -> bool:
    """For a spacing that lacks dz, which the option needs. Returns whether the inputs state it.

    A single plane that does not is given `thickness`, or else that of its pixels' width."""
    bare = Handle("scene", spim.scene_copy, scene)
    resets = ["voxel_size", "filter", "level"]
    resets += ["series"] if _options.read(bare).get("series") == "all" else []
    _options.apply(bare, dict.fromkeys(resets))
    own, planes = 0.0, 1
    for index, _ in enumerate(listed(lambda i: spim.scene_input(bare, i))):
        opening = functools.partial(Handle, "source", spim.scene_open, context(None, None), bare)
        source = Task().run(functools.partial(opening, index))
        info = spim.source_describe(source).contents
        own, planes = own or info.voxel_size_um[2], max(planes, info.shape.z)
    dx, dy, _ = voxel_size(spacing)
    _options.apply(scene, {"voxel_size": (z_step(spacing, own, planes) or thickness or dx, dy, dx)})
    return own > 0


def _as_range(pick: range | int) -> range:
    return pick if isinstance(pick, range) else range(pick, pick + 1)


def picks_of(index: Any, shape: tuple[int, ...]) -> list[range | int]:
    """What an index selects of each axis."""
    parts = list(index) if isinstance(index, tuple) else [index]
    parts = _options.with_ellipsis_filled(parts, len(shape))
    if len(parts) > len(shape):
        raise IndexError(f"{len(parts)} indices are too many for the shape {shape}")
    parts += [slice(None)] * (len(shape) - len(parts))
    try:
        return [range(side)[part] for part, side in zip(parts, shape)]
    except (IndexError, TypeError):
        raise IndexError(f"{index!r} is not integers and slices within the shape {shape}") from None
