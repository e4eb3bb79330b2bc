"""Opening and reading files through the C API, which shows every voxel and every message."""

import ctypes as c
import json
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.library import (
    DTYPES,
    LOG,
    ContextParams,
    LibraryError,
    api,
    call,
    create,
    params,
    struct,
)

TEXTS = dict.fromkeys(["pattern", "input_axes", "dataset", "raw"], c.c_char_p)
OpenParams = struct(size=c.c_size_t, series=c.c_int, level=c.c_int, **TEXTS)
ReadParams = struct(size=c.c_size_t, time=c.c_int64, channel=c.c_int64, box=c.c_int64 * 6)
Info = struct(
    name=c.c_char_p,
    format=c.c_char_p,
    shape=c.c_int64 * 5,
    dtype=c.c_int,
    voxel_size=c.c_double * 3,
    levels=c.c_int,
    series=c.c_int,
    interval=c.c_double,
    origin=c.c_double * 3,
)
Stats = struct(size=c.c_size_t, min=c.c_double, max=c.c_double, sum=c.c_double)
time_of = c.CFUNCTYPE(c.c_double, c.c_void_p, c.c_int64)(("spim_source_time", api))
describe = c.CFUNCTYPE(c.POINTER(Info), c.c_void_p)(("spim_source_describe", api))
channel_at = c.CFUNCTYPE(c.POINTER(c.c_char_p * 2), c.c_void_p, c.c_int64)(
    ("spim_source_channel", api)
)


class Source:
    """`said` holds the notes and warnings of the opening. Shapes are T, C, Z, Y, X."""

    def __init__(self, path, **options):
        messages, self.handle = [], None
        self.log = LOG(lambda _, level, text: messages.append(text.decode(errors="replace")))
        self.context = create("spim_context_create", params(ContextParams, log=self.log))
        options = {key: v.encode() if key in TEXTS else v for key, v in options.items()}
        wishes = params(OpenParams, **options)
        self.handle = create("spim_source_open", self.context, str(path).encode(), wishes)
        info = describe(self.handle).contents
        self.said, self.format = "\n".join(messages), info.format.decode()
        self.shape, self.dtype = tuple(info.shape), np.dtype(DTYPES[info.dtype - 1])
        self.voxel_size, self.interval = tuple(info.voxel_size), info.interval
        self.levels, self.series, self.origin = info.levels, info.series, tuple(info.origin)
        channels = [channel_at(self.handle, i).contents for i in range(self.shape[1])]
        self.names = [name.decode() for name, _ in channels]
        self.colors = [color and color.decode() for _, color in channels]

    def __del__(self):
        api.spim_source_destroy(self.handle)
        api.spim_context_destroy(self.context)

    def box(self, time, channel, start, stop):
        """The corners are z, y, x."""
        voxels = np.empty(np.subtract(stop, start), self.dtype)
        box = (c.c_int64 * 6)(*start[::-1], *stop[::-1])
        wishes = params(ReadParams, time=time, channel=channel, box=box)
        address, size = c.c_void_p(voxels.ctypes.data), c.c_size_t(voxels.nbytes)
        call("spim_source_read", self.handle, wishes, address, size)
        return voxels

    def times(self):
        return [time_of(self.handle, t) for t in range(self.shape[0])]

    def padding(self):
        """A mask of the voxels that statistics leave out."""
        mask, stats = np.empty(self.shape, bool), params(Stats)
        for at in np.ndindex(self.shape):
            box = (c.c_int64 * 6)(*at[:1:-1], *(index + 1 for index in at[:1:-1]))
            wishes = params(ReadParams, time=at[0], channel=at[1], box=box)
            call("spim_source_stats", self.handle, wishes, stats)
            mask[at] = np.isnan(stats._obj.min)
        return mask

    def read(self):
        volumes = [self.box(*at, (0, 0, 0), self.shape[2:]) for at in np.ndindex(self.shape[:2])]
        return np.reshape(volumes, self.shape)


def assert_reads(path, expected, **options):
    """All voxels must be right, whole and in random boxes. `expected` has the last of TCZYX."""
    source, expected = Source(path, **options), expected[(None,) * (5 - expected.ndim)]
    assert (source.shape, source.dtype.name) == (expected.shape, expected.dtype.name)
    rng = np.random.default_rng(0)
    for _ in range(6):
        start = [int(rng.integers(side)) for side in source.shape]
        stop = [int(rng.integers(low, side)) + 1 for low, side in zip(start, source.shape)][2:]
        part = expected[(*start[:2], *map(slice, start[2:], stop))]
        assert_array_equal(source.box(*start[:2], start[2:], stop), part)
    assert_array_equal(source.read(), expected)
    return source


def assert_refused(path, saying, **options):
    with pytest.raises(LibraryError) as refusal:
        Source(path, **options).read()
    assert saying in str(refusal.value)


def lit_point(render, path, **options):
    """The world x, y and z of the one bright spot in a volume, from two projections."""
    point, path = [], os.path.abspath(path)  # a shared renderer knows its inputs by their paths
    for view in ("xy", "xz"):
        how = {"center": "0,0,0", "pixel_size": 0.25, "size": "512x512", "mode": "sum", **options}
        values = np.nan_to_num(render(path, view=view, **how).values)
        rows, columns = (np.indices(values.shape) + 0.5 - 256) * 0.25
        point += [np.average(columns, weights=values), np.average(rows, weights=values)]
    return point[0], point[1], point[3]


def saved_windows(spimray, path):
    """Each channel's display range, or None, as an OME-Zarr gets it."""
    spimray("convert", path, "--overwrite", "-o", "windows.zarr")
    channels = json.loads(Path("windows.zarr/.zattrs").read_text())["omero"]["channels"]
    return [
        (each["window"]["start"], each["window"]["end"]) if each.get("window_is_saved") else None
        for each in channels
    ]
