"""Measured objects as a structured array that is flat, as pandas needs it."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

_PART = r"(?:_(?:[zyx]|\d+))"


def _members(dtype: np.dtype[Any], name: str) -> list[str]:
    """The fields that a name stands for, as "centroid" does for "centroid_z" and two more."""
    names = dtype.names or ()
    if name in names:
        return [name]
    return [field for field in names if re.fullmatch(f"{re.escape(name)}{_PART}+", field)] or [name]


def _select(records: NDArray[np.void], key: str) -> Any:
    """A view, with an axis more for each kind of suffix."""
    members = _members(records.dtype, key)
    if members == [key]:
        return records[key]
    suffixes = [member.removeprefix(key).split("_")[1:] for member in members]
    shape = tuple(len(set(along)) for along in zip(*suffixes))
    fields: Any = records.dtype.fields
    kind, offset = fields[members[0]][:2]
    return records.getfield(np.dtype((kind, shape)), offset)


class Object(np.void):
    """One row of `Objects`."""

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str) and key not in (self.dtype.names or ()):
            return _select(np.asarray(self), key)
        if isinstance(key, list):
            return _as_objects(np.asarray(self))[key][()]
        return super().__getitem__(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        members = _members(self.dtype, key) if isinstance(key, str) else [key]
        if members == [key]:
            return super().__setitem__(key, value)
        for member, number in zip(members, np.broadcast_to(value, self[key].shape).flat):
            super().__setitem__(member, number)


class Objects(np.ndarray[Any, np.dtype[np.void]]):
    """A structured array whose fields are single numbers, so `pandas.DataFrame` takes it.

    The stem of several fields gives them together: `["centroid"]` is N x 3, from `centroid_z`,
    `centroid_y` and `centroid_x`. A plain array of it, as `np.load` gives, has only the flat names.
    """

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return _select(np.asarray(self), key)
        if isinstance(key, list) and key and all(isinstance(name, str) for name in key):
            return _as_objects(np.asarray(self)[[x for k in key for x in _members(self.dtype, k)]])
        return super().__getitem__(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(key, str):
            self[key][...] = value
        else:
            np.asarray(self)[key] = value

    def __array_function__(self, *call: Any) -> Any:
        """What NumPy joins or picks from objects is objects."""
        result = super().__array_function__(*call)
        is_alike = isinstance(result, np.ndarray) and result.dtype.names == self.dtype.names
        return _as_objects(result) if is_alike else result


def _as_objects(records: NDArray[np.void]) -> Objects:
    return records.view(np.dtype((Object, records.dtype)), Objects)


def _flat_names(name: str, shape: tuple[int, ...], is_spatial: bool) -> Iterator[str]:
    for index in np.ndindex(shape):
        parts = [*index[:-1], "zyx"[index[-1]]] if is_spatial else index
        yield "_".join(map(str, (name, *parts)))


def flattened(records: NDArray[np.void], spatial: tuple[str, ...]) -> Objects:
    """Of packed records. The last axis of the fields named in `spatial` is z, y, x."""
    fields = [
        (flat, records.dtype[name].base)
        for name in records.dtype.names or ()
        for flat in _flat_names(name, records.dtype[name].shape, name in spatial)
    ]
    return _as_objects(records.view(fields))
