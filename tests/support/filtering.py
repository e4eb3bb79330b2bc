"""Filters through the public C API, so that a test can run many in one process."""

import ctypes as c
import json
import os
import subprocess
from functools import cache
from unittest import mock

import numpy as np

from support.library import DTYPES, LOG, ContextParams, api, call, create, params, source_of, struct
from support.paths import COMMAND
from support.sources import describe

PROGRESS = c.CFUNCTYPE(c.c_bool, c.c_void_p, c.c_char_p, c.c_double)
FilterParams = struct(size=c.c_size_t, names=c.c_void_p, operands=c.c_void_p)
ReadParams = struct(
    size=c.c_size_t,
    time=c.c_int64,
    channel=c.c_int64,
    box=c.c_int64 * 6,
    progress=PROGRESS,
    user=c.c_void_p,
)


@cache
def filter_table():
    return json.loads(subprocess.check_output([COMMAND, "filters", "--json"]))


def texts(words):
    return (c.c_char_p * (len(words) + 1))(*(word.encode() for word in words))


class Filters:
    """Called with an array and steps, it gives the result. Keywords are the arrays that steps name
    with @. The form "image" runs the kernels as a GPU does."""

    def __init__(self, form="buffer", memory=0, device=None):
        self.messages, self.voxel_size = [], None
        self.log = LOG(lambda _, level, text: self.messages.append(text.decode()))
        wishes = params(
            ContextParams, device=device and device.encode(), memory=memory, log=self.log
        )
        self.context = create("spim_context_create", wishes)
        with mock.patch.dict(os.environ, SPIMRAY_SAMPLING=form):
            self(np.zeros((1, 1), np.uint8), "crop")

    def source(self, array, *steps, voxel_size=(0, 0, 0), **arrays):
        sources = [source_of(array, voxel_size), *map(source_of, arrays.values())]
        names, operands = texts(list(arrays)), (c.c_void_p * len(sources))(*sources[1:])
        named = params(FilterParams, names=c.addressof(names), operands=c.addressof(operands))
        try:
            return create("spim_source_filter", self.context, sources[0], texts(steps), named)
        finally:
            for source in sources:
                api.spim_source_destroy(source)

    def __call__(self, array, *steps, box=None, progress=None, **how):
        """`box` is the start and the stop of what to read, each as x, y, z."""
        self.messages.clear()
        source = self.source(array, *steps, **how)
        try:
            info = describe(source).contents
            self.voxel_size = tuple(info.voxel_size)
            sides = np.subtract(box[1], box[0])[::-1] if box else info.shape[2:]
            result = np.empty((*info.shape[:2], *sides), DTYPES[info.dtype - 1])
            for time, channel in np.ndindex(result.shape[:2]):
                part = params(
                    ReadParams,
                    time=time,
                    channel=channel,
                    box=(*box[0], *box[1]) if box else (),
                    progress=PROGRESS(progress or 0),
                )
                into = result[time, channel]
                call("spim_source_read", source, part, into.ctypes, c.c_size_t(into.nbytes))
            while result.ndim > array.ndim and len(result) == 1:
                result = result[0]
            return result
        finally:
            api.spim_source_destroy(source)

    def close(self):
        api.spim_context_destroy(self.context)
