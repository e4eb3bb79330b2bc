"""The files behind an array, of which the library knows nothing."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ._arrays import Voxels
from ._calls import FilePath
from ._errors import ArgumentError


def _places(array: Any) -> Iterator[Any]:
    yield getattr(getattr(array, "file", None), "filename", None)  # h5py
    store = getattr(array, "store", None)
    yield getattr(store, "path", None) or getattr(store, "root", None)  # Zarr 2 and 3
    yield getattr(array, "encoding", {}).get("source")  # xarray
    while array is not None:  # a memory map, or a view of one
        yield getattr(array, "filename", None)
        array = getattr(array, "base", None)


def _parts(array: Any) -> list[Any]:
    """A Dask array keeps what it was made from in layers of their own."""
    layers = getattr(getattr(array, "dask", None), "layers", {})
    origins = (layer for name, layer in layers.items() if name.startswith("original-"))
    return [array, *(part for layer in origins for part in layer.values())]


def guard(arrays: list[Voxels], output: FilePath) -> None:
    """Refuses an output that would replace what one of them is read from."""
    target = Path(output).resolve()
    for part in (part for x in arrays for part in (*_parts(x.given), *_parts(x.array))):
        for place in _places(part):
            if (
                place
                and isinstance(place, str | Path)
                and Path(place).resolve().is_relative_to(target)
            ):
                raise ArgumentError(
                    f"'{target.name}' is an input and would be replaced; choose another output name"
                )
