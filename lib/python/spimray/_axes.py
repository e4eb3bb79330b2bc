"""Which of an array's axes are time, channel, z, y and x."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ._errors import ArgumentError
from ._images import labelled

AXES = "TCZYX"

#: Names of an axis that holds red, green, blue and perhaps alpha, if it is that long.
_SAMPLES = ("s", "sample", "samples", "rgb", "rgba", "color", "colour")
_NAMES = {
    "T": ("t", "time", "times", "timepoint", "timepoints"),
    "C": ("c", "ch", "channel", "channels", *_SAMPLES),
    "Z": ("z", "depth", "plane", "planes", "pln", "slice", "slices"),
    "Y": ("y", "height", "row", "rows"),
    "X": ("x", "width", "col", "cols", "column", "columns"),
}
_AXIS_BY_NAME = {name: axis for axis, names in _NAMES.items() for name in names}


def _stated_names(array: Any) -> Iterator[Any]:
    """Where the libraries keep them."""
    yield getattr(array, "dims", None)  # xarray, h5py
    yield getattr(array, "dimensions", None)  # netCDF
    yield getattr(getattr(array, "metadata", None), "dimension_names", None)  # Zarr 3
    attributes = getattr(array, "attrs", None)
    yield attributes.get("_ARRAY_DIMENSIONS") if isinstance(attributes, Mapping) else None  # Zarr 2


def _names(array: Any) -> list[str]:
    """In lower case, and empty for an axis that has none. No list if none has one."""
    array = labelled(array)
    for stated in _stated_names(array):
        if not hasattr(stated, "__len__") or len(stated) != len(getattr(array, "shape", ())):
            continue
        names = [str(getattr(name, "label", name) or "").strip().lower() for name in stated]
        names = ["" if name.startswith("dim_") else name for name in names]  # xarray's stand-ins
        if any(names):
            return names
    return []


def named_axes(array: Any) -> str | None:
    """A letter for each axis, which is "?" where the name says nothing. None without names."""
    names = _names(array)
    usual = AXES[2:].rjust(len(names), "?")[-len(names) :]
    letters = (
        _AXIS_BY_NAME.get(name.replace("_", "").replace(" ", ""), "?") if name else axis
        for name, axis in zip(names, usual)
    )
    return "".join(letters) or None


def _are_axes(axes: str) -> bool:
    return len(axes) == len(set(axes)) and set("YX") <= set(axes) <= set(AXES)


def names_its_axes(array: Any) -> bool:
    return _are_axes(named_axes(array) or "")


def _may_be_picture(shape: Sequence[int]) -> bool:
    """Stacks that are tiny all round are as likely to be this narrow."""
    return len(shape) == 3 and shape[2] in (3, 4) and shape[1] > 4 and shape[0] * shape[1] >= 25


def is_picture(array: Any, stated: str | None) -> bool:
    """Whether it has an axis of red, green, blue and perhaps alpha."""
    if stated is not None:
        return False
    if not (names := _names(array)):
        return array.dtype == "uint8" and _may_be_picture(array.shape)
    return any(name in _SAMPLES and side in (3, 4) for name, side in zip(names, array.shape))


def axes_of(array: Any, stated: str | None, are_labels: bool = False) -> str:
    shape, named = tuple(array.shape), named_axes(array) if stated is None else None
    remedy = (
        f"name each axis with one of T, C, Z, Y and X, as in axes='{AXES[-max(len(shape), 2) :]}'"
    )
    if named:
        if not _are_axes(named):
            raise ArgumentError(f"cannot tell the axes from their names {_names(array)}; {remedy}")
        return named
    if stated is None and _may_be_picture(shape):
        if are_labels or not is_picture(array, None):
            raise ArgumentError(
                f"an array of shape {shape} may be a colour picture or a stack that is {shape[2]} "
                "voxels wide; say which, with axes='YXC' or axes='ZYX'"
            )
        return "YXC"
    if stated is None and len(shape) in (2, 3):
        return AXES[-len(shape) :]
    axes = str(stated or "").upper()
    if len(axes) != len(shape) or not _are_axes(axes):
        raise ArgumentError(f"axes={stated!r} does not fit an array of shape {shape}; {remedy}")
    return axes


def parts_of(axes: str) -> list[str]:
    """The axes that labels of such data may have: they often lack its channels, or its time."""
    drops = ("", "C", "CT", "T")
    return ["".join(axis for axis in axes.upper() if axis not in drop) for drop in drops]
