"""Points and tracks in memory, as the named columns that their files have."""

import ctypes as c
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library
from ._calls import FilePath, Handle, call
from ._errors import ArgumentError
from ._library import spim

Columns = dict[str, NDArray[np.float64]]

#: What the columns of a plain array are, by their count. Those of tracks are napari's.
LAYOUTS = {
    "points": {2: "y x", 3: "z y x", 4: "t z y x"},
    "tracks": {4: "track t y x", 5: "track t z y x"},
}


def _of_array(keyword: str, data: Any) -> dict[str, Any]:
    layouts = LAYOUTS[keyword]
    try:
        rows = np.atleast_2d(np.asarray(data, float))
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"option '{keyword}' is no path, table or array: {error}") from None
    if rows.shape == (1, 0):
        rows = np.empty((0, max(layouts)))
    if rows.ndim != 2 or rows.shape[1] not in layouts:
        choices = " or ".join(f"({names.replace(' ', ', ')})" for names in layouts.values())
        raise ArgumentError(
            f"option '{keyword}' has the shape {rows.shape}; give rows of {choices}"
        )
    return dict(zip(layouts[rows.shape[1]].split(), rows.T))


def _with_places(columns: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Those of `measure` are in µm, unless a side of the voxels is unknown."""
    if not {f"centroid_{unit}_{a}" for unit in ("um", "voxels") for a in "zyx"} <= columns.keys():
        return columns
    is_known = all(np.isfinite(columns[f"centroid_um_{axis}"]).all() for axis in "zyx")
    unit = "um" if is_known else "voxels"
    return columns | {f"{axis}_{unit}": columns[f"centroid_{unit}_{axis}"] for axis in "zyx"}


def _numbers(name: str, column: NDArray[Any]) -> NDArray[np.float64] | None:
    """Tracks may have names. Other columns of text are left out."""
    try:
        return np.ascontiguousarray(column, float)
    except (TypeError, ValueError):
        if not name.lower().startswith("track"):
            return None
        return np.array(np.unique(column.astype(str), return_inverse=True)[1], float)


def columns_of(keyword: str, data: Any) -> Columns:
    """From an array, a structured array, a dictionary of columns or a data frame."""
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    elif not isinstance(data, Mapping) and not hasattr(data, "columns"):
        data = _of_array(keyword, data)
    given = {str(name): np.asarray(data[name]) for name in getattr(data, "columns", data)}
    given = _with_places(given)
    numbers = {name: _numbers(name, column) for name, column in given.items() if column.ndim == 1}
    columns = {name: column for name, column in numbers.items() if column is not None}
    if len({len(column) for column in columns.values()}) > 1:
        raise ArgumentError(f"option '{keyword}': its columns differ in length")
    return columns


def attach(scene: Handle, keyword: str, columns: Columns) -> None:
    count = len(columns)
    table = _library.Table(
        rows=max(map(len, columns.values()), default=0),
        names=(c.c_char_p * (count + 1))(*(name.encode() for name in columns)),
        columns=(c.c_void_p * (count + 1))(*(column.ctypes.data for column in columns.values())),
    )
    call(spim.scene_set_table, scene, keyword.encode(), table)


def save(columns: Columns, path: FilePath) -> None:
    header = ",".join('"' + name.replace('"', '""') + '"' for name in columns)
    rows = np.transpose(list(columns.values()))
    np.savetxt(path, rows, "%.17g", ",", header=header, comments="", encoding="utf-8")
