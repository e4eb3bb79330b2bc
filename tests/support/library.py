"""The public C API through ctypes, so that a test can render many arrays in one process."""

import ctypes as c
import json
from dataclasses import dataclass

import numpy as np

from support.paths import LIBRARY

api = c.CDLL(str(LIBRARY))
DTYPES = "bool uint8 int8 uint16 int16 uint32 int32 float32 float64".split()
VALUES, DEPTH, NORMALS = 1, 2, 4
DRAFT, PROGRESSIVE, ONCE = 1, 2, 4
LOG = c.CFUNCTYPE(None, c.c_void_p, c.c_int, c.c_char_p)


def struct(**fields):
    return type("struct", (c.Structure,), {"_fields_": list(fields.items())})


def params(kind, **fields):
    return c.byref(kind(c.sizeof(kind), **fields))


Error = struct(status=c.c_int, message=c.c_char * 1024)
ContextParams = struct(
    size=c.c_size_t, device=c.c_char_p, memory=c.c_uint64, log=LOG, user=c.c_void_p
)
Array = struct(
    size=c.c_size_t,
    data=c.c_void_p,
    dtype=c.c_int,
    swap=c.c_bool,
    shape=c.c_int64 * 5,
    strides=c.POINTER(c.c_int64),
    voxel_size=c.c_double * 3,
    name=c.c_char_p,
)
RenderParams = struct(
    size=c.c_size_t,
    progress=c.c_void_p,
    user=c.c_void_p,
    layers=c.c_uint64,
    part=c.c_int,
    parts=c.c_int,
    viewport=c.c_int,
    flags=c.c_int,
)
FrameInfo = struct(
    width=c.c_int,
    height=c.c_int,
    channels=c.c_int,
    bits=c.c_int,
    transparent=c.c_bool,
    calibrated=c.c_bool,
    pixel_size=c.c_double * 2,
    reduction=c.c_int64 * 3,
    windows=c.POINTER(c.c_double),
    device=c.c_char_p,
    peak_device_bytes=c.c_uint64,
    kernel_ms=c.c_double,
    loaded=c.c_double,
)
api.spim_frame_describe.restype = c.POINTER(FrameInfo)
api.spim_frame_pixels.restype = api.spim_frame_scene.restype = c.c_void_p
api.spim_frame_layer.restype = c.POINTER(c.c_float)


class LibraryError(Exception):
    pass


def call(function, *arguments):
    error = Error()
    if getattr(api, function)(*arguments, c.byref(error)):
        raise LibraryError(error.message.decode())


def create(function, *arguments):
    handle = c.c_void_p()
    call(function, *arguments, c.byref(handle))
    return handle


@dataclass
class Frame:
    """Layers lack the channel axis when there is one channel. Normals end in an axis of 3."""

    rgba: np.ndarray
    values: np.ndarray
    depth: np.ndarray
    normals: np.ndarray
    windows: np.ndarray
    pixel_size: float
    reduction: tuple
    peak_device_bytes: int
    kernel_ms: float
    loaded: float
    scene: dict

    @property
    def rgb(self):
        return self.rgba[..., :3]


def scene_of(frame):
    text = create("spim_scene_to_json", c.c_void_p(api.spim_frame_scene(frame)), None)
    scene = json.loads(c.string_at(text))
    api.spim_text_free(text)
    return scene


def copy_frame(handle):
    info = api.spim_frame_describe(handle).contents
    shape = (info.height, info.width)

    def layer(which, planes):
        data = api.spim_frame_layer(handle, which, 0)
        if not data:
            return None
        array = np.ctypeslib.as_array(data, (info.channels, planes, *shape)).copy()
        array = np.moveaxis(array, 1, -1) if planes > 1 else array[:, 0]
        return array[0] if info.channels == 1 else array

    component = c.c_uint8 if info.bits == 8 else c.c_uint16
    pixels = c.cast(api.spim_frame_pixels(handle), c.POINTER(component))
    return Frame(
        np.ctypeslib.as_array(pixels, (*shape, 4)).copy(),
        layer(VALUES, 1),
        layer(DEPTH, 1),
        layer(NORMALS, 3),
        np.ctypeslib.as_array(info.windows, (info.channels, 2)).copy(),
        info.pixel_size[0],
        tuple(info.reduction),
        info.peak_device_bytes,
        info.kernel_ms,
        info.loaded,
        scene_of(handle),
    )


def source_of(array, voxel_size=(0, 0, 0)):
    """The last axes of the array are those of T, C, Z, Y, X that it has."""
    array = array[(None,) * (5 - array.ndim)]
    description = params(
        Array,
        data=array.ctypes.data,
        dtype=1 + DTYPES.index(array.dtype.name),
        swap=not array.dtype.isnative,
        shape=array.shape,
        strides=(c.c_int64 * 5)(*array.strides),
        voxel_size=voxel_size,
    )
    return create("spim_source_from_array", description)


def set_option(scene, name, value):
    name = name.replace("_", "-").encode()
    if isinstance(value, str):
        call("spim_scene_set", scene, name, value.encode())
    else:
        numbers = np.ascontiguousarray(value, float).ravel()
        call("spim_scene_set_numbers", scene, name, numbers.ctypes, c.c_size_t(numbers.size))


class Renderer:
    """Called with arrays and options, it gives a Frame. An array that it saw in the last call
    stays resident, so it must not have changed."""

    def __init__(self, device=None, memory=0):
        self.messages, self.sources = [], {}
        self.log = LOG(lambda _, level, text: self.messages.append(text.decode()))
        description = params(
            ContextParams, device=device and device.encode(), memory=memory, log=self.log
        )
        self.context = create("spim_context_create", description)
        self.renderer = create("spim_renderer_create", self.context)

    def keep_sources(self, inputs):
        """An input is an array, an array and its voxel size, a path, or an open source."""
        earlier, self.sources = self.sources, {}
        for item in inputs:
            parts = item if isinstance(item, tuple) else (item,)
            if id(item) not in self.sources and isinstance(parts[0], np.ndarray):
                self.sources[id(item)] = earlier.pop(id(item), None) or (source_of(*parts), item)
        for source, _ in earlier.values():
            api.spim_source_destroy(source)

    def __call__(self, *inputs, layers=VALUES, part=0, parts=1, viewport=0, flags=0, **options):
        self.messages.clear()
        self.keep_sources(inputs)
        scene, frame = create("spim_scene_create"), None
        try:
            for item in inputs:
                if isinstance(item, str):
                    call("spim_scene_add_path", scene, item.encode())
                else:
                    call("spim_scene_add_source", scene, self.sources.get(id(item), [item])[0])
            for name, value in options.items():
                set_option(scene, name, value)
            wishes = params(
                RenderParams, layers=layers, part=part, parts=parts, viewport=viewport, flags=flags
            )
            frame = create("spim_render", self.renderer, scene, wishes)
            return copy_frame(frame)
        finally:
            api.spim_frame_destroy(frame)
            api.spim_scene_destroy(scene)

    def close(self):
        self.keep_sources([])
        api.spim_renderer_destroy(self.renderer)
        api.spim_context_destroy(self.context)
