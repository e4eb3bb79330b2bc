"""Ray casting and filtering of microscopy volumes, on a GPU or on the CPU.

frame = spimray.render(array_or_path, spacing=(dz, dy, dx), azimuth=30)
smooth = spimray.filters.gaussian(array, sigma=(1, 3, 3))
"""

from . import compat, filters
from ._devices import Device, devices
from ._errors import (
    ArgumentError,
    CancelledError,
    DeviceError,
    Error,
    FileError,
    FormatError,
    OutOfMemoryError,
    ResultWarning,
)
from ._filtering import filter, measure
from ._frame import Frame
from ._library import decoded as _decoded
from ._library import spim as _spim
from ._meshing import Mesh, mesh
from ._psf import psf
from ._renderer import Pick, Renderer, render
from ._source import Source
from ._stitching import Link, Stitching, Tile, stitch
from ._viewer import view

__version__ = _decoded(_spim.version())
__all__ = [
    "ArgumentError",
    "CancelledError",
    "Device",
    "DeviceError",
    "Error",
    "FileError",
    "FormatError",
    "Frame",
    "Link",
    "Mesh",
    "OutOfMemoryError",
    "Pick",
    "Renderer",
    "ResultWarning",
    "Source",
    "Stitching",
    "Tile",
    "compat",
    "devices",
    "filter",
    "filters",
    "measure",
    "mesh",
    "psf",
    "render",
    "stitch",
    "view",
]

# Tracebacks, help and pickles then show the public names.
for _name in set(__all__) - {"compat", "filters"}:
    globals()[_name].__module__ = __name__
