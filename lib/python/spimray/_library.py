"""libspimray through ctypes, which gives up the GIL for the length of every call.

Each struct bears the name and the leading fields of its C twin; a test compares their layouts.
"""

import ctypes as c
import functools
import itertools
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

LIBRARY = "lib/libspimray.so.0"


def find(name: str) -> Path | None:
    """A file of the tree that $SPIMRAY_PREFIX names; else of the wheel, or conda's environment."""
    prefix = os.environ.get("SPIMRAY_PREFIX")
    folders = [prefix] if prefix else [*sys.modules[__package__].__path__, sys.base_prefix]
    paths = (Path(folder, name) for folder in folders)
    return next((path for path in paths if path.exists()), None)


def environment() -> dict[str, str]:
    """For the programs. Conda's PoCL needs a newer C++ library than they may find by themselves."""
    variables, folder = dict(os.environ), Path(sys.base_prefix, "lib")
    if (folder / "libpocl.so").exists() and (folder / "libstdc++.so.6").exists():
        variables["LD_PRELOAD"] = f"{variables.get('LD_PRELOAD', '')} {folder}/libstdc++.so.6"
    return variables


def _load() -> c.CDLL:
    path = find(LIBRARY)
    if path is None:
        raise ImportError(
            f"spimray cannot find {LIBRARY}; install the package with pip, or set SPIMRAY_PREFIX "
            "to the build folder"
        )
    try:
        return c.CDLL(str(path))
    except OSError as error:
        raise ImportError(
            f"spimray cannot load its library: {error}; install the system package that has it"
        ) from error


_library = _load()

STRUCTS: dict[str, Any] = {}


def _struct(name: str, /, **fields: Any) -> Any:
    STRUCTS[name] = type(name, (c.Structure,), {"_fields_": list(fields.items())})
    return STRUCTS[name]


def _params(name: str, /, **fields: Any) -> Callable[..., Any]:
    kind = _struct(name, struct_size=c.c_size_t, **fields)
    return functools.partial(kind, c.sizeof(kind))


Pointer, Text, Int, Long, Real = c.c_void_p, c.c_char_p, c.c_int, c.c_int64, c.c_double
Texts = c.POINTER(Text)

Error = _struct("spim_error", status=Int, message=c.c_char * 1024)
Axes = _struct("spim_axes", t=Long, c=Long, z=Long, y=Long, x=Long)
Box = _struct("spim_box", start=Long * 3, stop=Long * 3)

LogFn = c.CFUNCTYPE(None, Pointer, Int, Text)
InterruptedFn = c.CFUNCTYPE(c.c_bool, Pointer)
ProgressFn = c.CFUNCTYPE(c.c_bool, c.py_object, Text, Real)
ReadFn = c.CFUNCTYPE(Int, c.py_object, Long, Long, c.POINTER(Box), Pointer, c.POINTER(Error))
_PROGRESS = {"progress": ProgressFn, "progress_user": c.py_object}
_ANNOTATIONS = {
    "channel_names": Texts,
    "channel_colors": c.POINTER(c.c_uint32),
    "times_s": c.POINTER(Real),
    "origin_um": c.POINTER(Real),
    "world_from_voxel": c.POINTER(Real),
}

# fmt: off
ContextParams = _params(
    "spim_context_params", device=Text, device_memory=c.c_uint64, log=LogFn, log_user=Pointer,
    interrupted=InterruptedFn, interrupted_user=Pointer)
DeviceInfo = _struct(
    "spim_device_info", index=Int, type=Int, name=Text, platform=Text, driver=Text,
    compute_units=Int, memory_bytes=c.c_uint64, max_alloc_bytes=c.c_uint64,
    max_image_size=Long * 3, sampling=Text, problem=Text, chosen=c.c_bool)

Array = _params(
    "spim_array", data=Pointer, dtype=Int, swap_bytes=c.c_bool, shape=Axes,
    strides=c.POINTER(Axes), voxel_size_um=Real * 3, name=Text, **_ANNOTATIONS)
Reader = _params(
    "spim_reader", read=ReadFn, close=Pointer, user=c.py_object, shape=Axes,
    voxel_size_um=Real * 3, chunk=Long * 3, dtype=Int,
    is_thread_safe=c.c_bool, name=Text, **_ANNOTATIONS)
Table = _params("spim_table", rows=Long, names=Texts, columns=c.POINTER(Pointer))
SourceInfo = _struct(
    "spim_source_info", name=Text, format=Text, shape=Axes, dtype=Int, voxel_size_um=Real * 3,
    level_count=Int, series_count=Int, time_interval_s=Real, origin_um=Real * 3)
ChannelInfo = _struct("spim_channel_info", name=Text, color=Text)
Display = _params(
    "spim_display", world_from_voxel=Real * 12, is_labels=Int, is_inactive=Int)
ReadParams = _params("spim_read_params", time=Long, channel=Long, box=Box, **_PROGRESS)
SaveParams = _params(
    "spim_save_params", **_PROGRESS, overwrite=c.c_int64, ome_zarr_version=Text, resume=c.c_int64)

Option = _struct(
    "spim_option", name=Text, group=Text, syntax=Text, summary=Text, default_value=Text, type=Int,
    choices=Texts, min=Real, max=Real, per_channel=c.c_bool, repeatable=c.c_bool)
FilterKey = _struct(
    "spim_filter_key", name=Text, summary=Text, default_value=Text, type=Int, choices=Texts,
    min=Real, max=Real, per_axis=c.c_bool, takes_um=c.c_bool, required=c.c_bool)
FilterInfo = _struct(
    "spim_filter_info", name=Text, group=Text, summary=Text, example=Text,
    keys=c.POINTER(c.POINTER(FilterKey)))
PsfParams = _params(
    "spim_psf_params", na=Real, wavelength_um=Real, index=Real, sheet_um=Real,
    voxel_size_um=Real * 3)
FilterParams = _params("spim_filter_params", operand_names=Texts, operands=c.POINTER(Pointer))
MeasureParams = _params("spim_measure_params", intensities=Pointer, **_PROGRESS)
Object = _struct(
    "spim_object", time=Long, channel=Long, label=Long, voxels=Long, volume=Real,
    centroid=Real * 3, mean=Real, max=Real, touches_border=c.c_bool, volume_um3=Real,
    centroid_um=Real * 3, centroid_voxels=Real * 3, sum=Real, low_um=Real * 3, high_um=Real * 3,
    low_voxels=Real * 3, high_voxels=Real * 3, surface=Real, surface_um2=Real, sphericity=Real,
    axis_lengths=Real * 3, axis_lengths_um=Real * 3, axis_directions=Real * 3 * 3,
    channel_count=Long, means=Pointer, sums=Pointer, maxima=Pointer)
MeshParams = _params("spim_mesh_params", **_PROGRESS)
Surface = _struct(
    "spim_surface", channel=Long, label=Long, iso=Real, vertices=Long, triangles=Long)
StitchParams = _params(
    "spim_stitch_params", **_PROGRESS, grid=Long * 3, overlap=Real * 3, snake=Long, max_shift=Long)
StitchOutputs = _params(
    "spim_stitch_outputs", result=Text, report=Text, **_PROGRESS, overwrite=Long,
    ome_zarr_version=Text, resume=Long)
StitchTile = _struct(
    "spim_stitch_tile", name=Text, shift_um=Real * 3, position_um=Real * 3, is_registered=c.c_bool)
StitchLink = _struct(
    "spim_stitch_link", tiles=Long * 2, shift_um=Real * 3, correlation=Real, residual=Real,
    state=Int)

RenderParams = _params(
    "spim_render_params", **_PROGRESS, layers=c.c_uint64, part=Int, parts=Int, viewport=Int,
    flags=Int)
FrameInfo = _struct(
    "spim_frame_info", width=Int, height=Int, channels=Int, bits=Int, transparent=c.c_bool,
    calibrated=c.c_bool, pixel_size=Real * 2, reduction=Long * 3, windows=c.POINTER(Real),
    device=Text)
FrameGeometry = _struct(
    "spim_frame_geometry_info", right=Real * 3, down=Real * 3, forward=Real * 3, center=Real * 3)
Pick = _params(
    "spim_pick", found=c.c_bool, channel=Long, voxel=Long * 3, point=Real * 3, value=Real)
Outputs = _params(
    "spim_outputs", picture=Text, values=Text, depth=Text, normals=Text, report=Text, scene=Text,
    **_PROGRESS)
MovieParams = _params(
    "spim_movie_params", output=Text, report=Text, **_PROGRESS, frames=Long, fps=Real,
    keyframes=Pointer, times=Text, spin_axis=Real * 3, rock=Real, turntable=c.c_bool,
    resume=c.c_bool, shard=Long, shards=Long)
# fmt: on

CONSTANTS = {
    "SPIM_ERR_ARGUMENT": 1,
    "SPIM_ERR_IO": 2,
    "SPIM_ERR_FORMAT": 3,
    "SPIM_ERR_MEMORY": 4,
    "SPIM_ERR_DEVICE": 5,
    "SPIM_ERR_CANCELLED": 6,
    "SPIM_LOG_DEBUG": 0,
    "SPIM_LOG_NOTE": 1,
    "SPIM_DEVICE_GPU": 1,
    "SPIM_OPTION_FLAG": 0,
    "SPIM_KEY_ARRAY": 4,
    "SPIM_LAYER_VALUES": 1,
    "SPIM_LAYER_DEPTH": 2,
    "SPIM_LAYER_NORMALS": 4,
    "SPIM_RENDER_DRAFT": 1,
    "SPIM_RENDER_ONCE": 4,
}

# What each function returns, where that is not a status.
_RESULTS = {
    "version": Text,
    "dtype_name": Text,
    "scene_input": Text,
    "scene_word": Text,
    "suggest": Text,
    "source_time": Real,
    "frame_pixels": Pointer,
    "frame_layer": Pointer,
    "frame_scene": Pointer,
    "device_list_at": c.POINTER(DeviceInfo),
    "source_describe": c.POINTER(SourceInfo),
    "source_channel": c.POINTER(ChannelInfo),
    "option_at": c.POINTER(Option),
    "filter_at": c.POINTER(FilterInfo),
    "object_table_at": c.POINTER(Object),
    "mesh_at": c.POINTER(Surface),
    "stitching_tile": c.POINTER(StitchTile),
    "stitching_link": c.POINTER(StitchLink),
    "frame_describe": c.POINTER(FrameInfo),
    "frame_geometry": c.POINTER(FrameGeometry),
}


class _Functions:
    """The library's functions without their `spim_`. A plain int is passed as a C int."""

    def __getattr__(self, name: str) -> Any:
        function = getattr(_library, f"spim_{name}")
        function.restype = _RESULTS.get(name, Int)
        setattr(self, name, function)
        return function


spim = _Functions()


def listed(item_at: Callable[[int], Any]) -> Iterator[Any]:
    """The items of a list that ends with NULL."""
    return itertools.takewhile(bool, map(item_at, itertools.count()))


def decoded(text: bytes | None) -> str:
    return (text or b"").decode(errors="replace")
