"""How fast a device's memory is, and how much of it a picture needs."""

import ctypes
import functools
import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tifffile

CACHE_LINE = 64


def read_rate():
    """Bytes a second at which all cores scan 1 GiB, which no cache holds; the best of five."""
    cores, libc = len(os.sched_getaffinity(0)), ctypes.CDLL(None)
    ones = np.ones(1 << 30, np.uint8)

    def scan(share):
        return libc.memchr(ctypes.c_void_p(share.ctypes.data), 0, ctypes.c_size_t(share.size))

    seconds = []
    with ThreadPoolExecutor(cores) as pool:
        for _ in range(5):
            start = time.perf_counter()
            list(pool.map(scan, np.array_split(ones, cores)))
            seconds.append(time.perf_counter() - start)
    return ones.size / min(seconds)


def gpu_rate():
    """Bytes a second that a GPU reads and writes while it copies 2 GiB; the best of five."""
    import cupy

    source = cupy.random.randint(0, 1 << 30, 1 << 29, np.int32)
    target, marks = cupy.empty_like(source), [cupy.cuda.Event() for _ in range(6)]
    marks[0].record()
    for mark in marks[1:]:
        target.data.copy_from_device_async(source.data, source.nbytes)
        mark.record()
    marks[-1].synchronize()
    return 2e3 * source.nbytes / min(map(cupy.cuda.get_elapsed_time, marks, marks[1:]))


@functools.cache
def bytes_above(path, value):
    """Of the cache lines of a volume that hold a voxel above a value."""
    volume = tifffile.imread(path)
    lines = volume.reshape(-1, CACHE_LINE // volume.itemsize)
    return CACHE_LINE * int(np.count_nonzero(lines.max(1) > value))
