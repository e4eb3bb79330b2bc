"""Voxel sizes, origins, times and channel names: from `spacing`, and from xarray's coordinates."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError
from ._messages import warn

Spacing = float | str | Sequence[float | None] | None


def _units(*rows: tuple[float, str]) -> dict[str, float]:
    return {name: factor for factor, names in rows for name in names.split()}


# Names are in lower case and singular. A factor of 0 marks a count, which is no measure.
_MICROMETRES = _units(
    (1e-4, "å angstrom"),
    (1e-3, "nm nanometer nanometre"),
    (1, "um µm μm micron micrometer micrometre"),
    (1e3, "mm millimeter millimetre"),
    (1e4, "cm centimeter centimetre"),
    (1e6, "m meter metre"),
    (0, "px pixel voxel index"),
)
_SECONDS = _units(
    (1e-9, "ns nanosecond"),
    (1e-6, "us µs μs microsecond"),
    (1e-3, "ms msec millisecond"),
    (1, "s sec second"),
    (60, "min minute"),
    (3600, "h hr hour"),
    (86400, "d day"),
    (0, "frame index"),
)

# How far a plane may lie from its place on an even grid, in steps. Stages jitter, and files round.
_SLACK = 0.1


def voxel_size(spacing: Spacing) -> tuple[float, ...]:
    """dx, dy, dz; 0 where `spacing` does not say."""
    if spacing is None or (isinstance(spacing, str) and spacing == "auto"):
        return (0.0, 0.0, 0.0)
    try:
        given: Any = spacing.split(",")[::-1] if isinstance(spacing, str) else spacing
        sizes = np.asarray(given, object).ravel()[::-1].tolist()
        if len(sizes) == 3 and sizes[2] is None:
            if sizes == [None] * 3:
                return voxel_size(None)
            sizes.pop()
        sizes = [float(size) for size in sizes]
    except (TypeError, ValueError):
        sizes = []
    if not 1 <= len(sizes) <= 3 or not all(0 < size < math.inf for size in sizes):
        raise ArgumentError(f"spacing={spacing!r} is not (dz, dy, dx), each positive and in µm")
    return (*sizes, 0.0) if len(sizes) == 2 else tuple((sizes * 3)[:3])


def corner(origin: Sequence[float]) -> tuple[float, ...]:
    """x, y, z, from (z, y, x) or (y, x)."""
    try:
        places = np.asarray(origin, float)
    except (TypeError, ValueError):
        places = np.empty(0)
    if places.shape not in ((2,), (3,)) or not np.isfinite(places).all():
        raise ArgumentError(f"origin={origin!r} is not (z, y, x) in µm")
    return (*places[::-1].tolist(), 0.0)[:3]


def rows_of(affine: Any) -> NDArray[np.float64]:
    """The library's map, from one that takes the index (z, y, x, 1) to its voxel's centre."""
    try:
        matrix = np.asarray(affine, float)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape != (4, 4) or matrix[3].tolist() != [0, 0, 0, 1]:
        raise ArgumentError("affine= is not a 4 x 4 matrix that ends with the row 0, 0, 0, 1")
    linear = matrix[2::-1, 2::-1]
    return np.column_stack([linear, matrix[2::-1, 3] - linear.sum(1) / 2])


def affine_of(rows: Sequence[float]) -> NDArray[np.float64]:
    """The way back."""
    given, matrix = np.reshape(rows, (3, 4))[::-1], np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = given[:, 2::-1], given[:, 3] + given[:, :3].sum(1) / 2
    return matrix


def lacks_dz(spacing: Spacing) -> bool:
    dx, _, dz = voxel_size(spacing)
    return dx > 0 and not dz


def z_step(spacing: Spacing, own: float | None, planes: int) -> float:
    """For a spacing that lacks it: the data's own, which only a single plane can do without."""
    if not own and planes > 1:
        raise ArgumentError(
            f"spacing={spacing!r} leaves the distance between the {planes} planes unknown; "
            "give (dz, dy, dx)"
        )
    return own or 0.0


class Coordinates:
    """Those of an xarray. Any other array has none."""

    def __init__(self, array: Any, axes: str) -> None:
        given = getattr(array, "coords", {}) if hasattr(array, "dims") else {}
        names = zip(axes, getattr(array, "dims", ()) if len(given) else ())
        self._along = {axis: given[name] for axis, name in names if name in given}
        self._planes = dict(zip(axes, array.shape)).get("Z", 1)

    def _unit(self, axis: str) -> str:
        attributes = self._along[axis].attrs
        return str(attributes.get("units", attributes.get("unit")) or "").strip()

    def _factor(self, axis: str, units: dict[str, float]) -> float | None:
        """None for an unknown unit, and 1 where none is stated."""
        name = self._unit(axis).lower().partition(" since ")[0]
        return units.get(name, units.get(name.removesuffix("s"))) if name else 1

    def _only_count(self, axis: str) -> bool:
        values = self._along[axis].values
        return values.dtype.kind in "iu" and not self._unit(axis) and all(np.diff(values) == 1)

    def _step(self, axis: str) -> float:
        """In µm; 0 if it is unknown."""
        along = self._along.get(axis)
        if along is None or along.dtype.kind not in "iuf" or along.size < 2:
            return 0.0
        factor, places = self._factor(axis, _MICROMETRES), along.values.astype(float)
        step = float(places[-1] - places[0]) / (len(places) - 1)
        strays = abs(places - np.linspace(places[0], places[-1], len(places))).max()
        if factor is None:
            raise ArgumentError(
                f"the coordinates of '{along.name}' are in '{self._unit(axis)}', which is no known "
                "length; give spacing="
            )
        if not (step and strays <= _SLACK * abs(step)):
            raise ArgumentError(
                f"the coordinates of '{along.name}' are not evenly spaced; interpolate the array "
                "onto an even grid, or give spacing= to take them as if they were"
            )
        if step < 0:
            warn(
                f"the coordinates of '{along.name}' descend, and pictures and places follow the "
                f"array's order, so they are mirrored; array.sortby('{along.name}') turns it round"
            )
        return float(f"{abs(step) * factor:.12g}")  # without the noise of the subtraction

    def voxel_size(self, spacing: Spacing) -> tuple[float, ...]:
        """dx, dy, dz; 0 where neither `spacing` nor the coordinates say."""
        given = voxel_size(spacing)
        are_indices = all(self._only_count(axis) for axis in "XYZ" if axis in self._along)
        if lacks_dz(spacing):
            own = 0 if are_indices else self._step("Z")
            return (*given[:2], z_step(spacing, own, self._planes))
        if any(given) or are_indices:
            return given
        steps = tuple(map(self._step, "XYZ"))
        if any(steps) and not all(steps[:2]):
            warn(
                "the coordinates give no step along x or y, so lengths are in voxels; give spacing="
            )
            return given
        return steps

    def origin(self, sizes: Sequence[float]) -> tuple[float, ...]:
        """x, y, z of the lowest corner of voxels of these sizes, whose centres they give."""
        lowest = [self._lowest(axis) for axis in "XYZ"]
        return tuple(place - size / 2 for place, size in zip(lowest, sizes))

    def _lowest(self, axis: str) -> float:
        along = self._along.get(axis)
        if along is None or along.dtype.kind not in "iuf" or not np.isfinite(along.values).all():
            return 0.0
        return float(along.values.min()) * (self._factor(axis, _MICROMETRES) or 0)

    def places(self, axis: str, corner: float, step: float, count: int) -> tuple[Any, Any]:
        """New coordinates along an axis, in the old ones' unit and direction, and their attributes.

        `corner` and `step` are in µm, with the corner counted as `origin` does."""
        centres = corner + step * (np.arange(count) + 0.5)
        along = self._along.get(axis)
        if along is None or along.dtype.kind not in "iuf":
            return centres, {"units": "um"}
        if not (factor := self._factor(axis, _MICROMETRES)):
            return centres, {"units": "um"}
        first, last = float(along.values[0]), float(along.values[-1])
        places = first + last - centres / factor if last < first else centres / factor
        return places, {"units": "um"} if self._only_count(axis) else dict(along.attrs)

    def seconds(self) -> NDArray[np.float64] | None:
        along = self._along.get("T")
        if along is None or along.dtype.kind not in "iufmM" or self._only_count("T"):
            return None
        if along.dtype.kind in "mM":
            seconds = (along.values - along.values[0]) / np.timedelta64(1, "s")
        elif (factor := self._factor("T", _SECONDS)) == 0:
            return None
        else:
            seconds = along.values.astype(float) * (factor or math.nan)
        if np.isfinite(seconds).all() and (np.diff(seconds) >= 0).all():
            return np.asarray(seconds, float)
        warn(f"the coordinates of '{along.name}' are no rising times in a known unit; left out")
        return None

    def channel_names(self) -> list[str] | None:
        if "C" not in self._along or self._only_count("C"):
            return None
        names = self._along["C"].values.tolist()
        return [x.decode(errors="replace") if isinstance(x, bytes) else str(x) for x in names]
