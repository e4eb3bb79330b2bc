"""A finished picture."""

import ctypes as c
import struct
import zlib
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _library, _options
from ._calls import FilePath, Handle, Task, call, encoded
from ._errors import ArgumentError
from ._library import CONSTANTS, decoded, spim

LAYERS = {name: CONSTANTS[f"SPIM_LAYER_{name.upper()}"] for name in ("values", "depth", "normals")}


class _Memory:
    """Shows NumPy a frame's memory, and keeps the frame for as long as an array needs it."""

    def __init__(self, frame: Handle, address: int, shape: tuple[int, ...], dtype: str) -> None:
        self.frame = frame
        self.__array_interface__ = {
            "version": 3,
            "data": (address, True),
            "shape": shape,
            "typestr": np.dtype(dtype).str,
        }


class Frame:
    """A picture with its float layers. It shows itself in a notebook."""

    def __init__(self, handle: Handle, extras: dict[str, Any]) -> None:
        self._handle, self._extras = handle, extras
        self._info = spim.frame_describe(handle).contents

    @cached_property
    def rgba(self) -> NDArray[Any]:
        """The library's own pixels, read-only and not copied: H x W x 4."""
        info, address = self._info, spim.frame_pixels(self._handle)
        shape = (info.height, info.width, 4)
        return np.asarray(_Memory(self._handle, address, shape, f"uint{info.bits}"))

    @cached_property
    def image(self) -> NDArray[Any]:
        """H x W x 3 uint8; uint16 with `bits=16`, and with alpha on a transparent background."""
        if self._info.transparent:
            return self.rgba.copy()
        image = np.empty((*self.rgba.shape[:2], 3), self.rgba.dtype)
        for part in range(3):  # NumPy is several times slower at copying three bytes at a time
            image[..., part] = self.rgba[..., part]
        return image

    @cached_property
    def values(self) -> NDArray[np.float32]:
        """C x H x W: each ray's result in the data's units, or NaN where it found nothing."""
        return self._layer("values").copy()

    @cached_property
    def depth(self) -> NDArray[np.float32]:
        """C x H x W: how far the surface or the maximum lies behind the centre, in µm."""
        return self._layer("depth").copy()

    @cached_property
    def normals(self) -> NDArray[np.float32]:
        """C x 3 x H x W: an iso-surface's unit normal as z, y, x, pointing to lower values."""
        return self._layer("normals", 3)[:, ::-1].copy()

    def _layer(self, name: str, *planes: int) -> NDArray[np.float32]:
        info, address = self._info, spim.frame_layer(self._handle, LAYERS[name], 0)
        if not address:
            raise ArgumentError(f"the frame has no {name}; render it with layers=['{name}']")
        shape = (info.channels, *planes, info.height, info.width)
        return np.asarray(_Memory(self._handle, address, shape, "float32"))

    @property
    def windows(self) -> list[tuple[float, float]]:
        """The values that each channel shows as black and as full."""
        ends = self._info.windows[: 2 * self._info.channels]
        return list(zip(ends[::2], ends[1::2]))

    @property
    def pixel_size(self) -> float:
        """In µm, or in voxels if no spacing is known."""
        return float(self._info.pixel_size[0])

    @property
    def reduction(self) -> tuple[int, ...]:
        """The factors, as z, y, x, by which the volume was downsampled to fit the device."""
        return tuple(self._info.reduction[::-1])

    @property
    def device(self) -> str:
        """The name of the device that cast the rays."""
        return decoded(self._info.device)

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that render this frame again, with the automatic choices resolved."""
        return _options.read(c.c_void_p(spim.frame_scene(self._handle))) | self._extras

    def save(
        self,
        picture: FilePath | None = None,
        *,
        values: FilePath | None = None,
        depth: FilePath | None = None,
        normals: FilePath | None = None,
        report: FilePath | None = None,
        scene: FilePath | None = None,
    ) -> None:
        """Writes a PNG that carries its scene, layers as calibrated TIFFs, and JSON."""
        task = Task()
        paths = (picture, values, depth, normals, report, scene)
        names = [None if path is None else encoded(path) for path in paths]
        outputs = _library.Outputs(*names, **task.fields)
        task.run(lambda: call(spim.frame_save, self._handle, outputs))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        image = np.asarray(self.image, dtype)
        return image.copy() if copy else image

    def __repr__(self) -> str:
        return f"<spimray.Frame H={self._info.height} W={self._info.width} C={self._info.channels}>"

    def _repr_png_(self) -> bytes:
        """For Jupyter, which takes a PNG in memory."""
        height, width, _ = self.rgba.shape
        rows = (
            self.rgba.astype(self.rgba.dtype.newbyteorder(">")).view(np.uint8).reshape(height, -1)
        )
        chunks = (
            b"IHDR" + struct.pack(">2I5B", width, height, self._info.bits, 6, 0, 0, 0),
            b"IDAT" + zlib.compress(np.pad(rows, ((0, 0), (1, 0))).tobytes(), 1),
            b"IEND",
        )
        return b"\x89PNG\r\n\x1a\n" + b"".join(
            struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
            for chunk in chunks
        )
