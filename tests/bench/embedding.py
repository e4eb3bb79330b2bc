"""What Python adds to a frame, and what a live source and spimagine's class cost. Prints a table.

PYTHONPATH=lib/python SPIMRAY_PREFIX=build python3 tests/bench/embedding.py
"""

import ctypes as c
import logging
import statistics
import time

import numpy as np

import spimray
from spimray import _library, compat
from spimray._library import spim


def milliseconds(*calls, rounds):
    """The median of each. They take turns, so that the machine's other work hits all alike."""
    times = [[] for _ in calls]
    for number in range(rounds + 1):
        for offset, (own, call) in enumerate(zip(times, calls)):
            start = time.perf_counter()
            call(10 + number % 7 + offset / 10)
            own.append(time.perf_counter() - start)
    return [1e3 * statistics.median(own[1:]) for own in times]


def frames(side):
    """The bare calls are three from C, and a few microseconds of ctypes."""
    volume = np.random.default_rng(0).integers(0, 4000, (8, 8, 8), np.uint16)
    renderer = spimray.Renderer(volume, size=side, window=(0, 4000))
    scene, frame, params = renderer._scene.handle, c.c_void_p(), _library.RenderParams(layers=1)

    def bare(angle):
        spim.scene_set(scene, b"azimuth", str(angle).encode(), None)
        assert not spim.render(renderer._handle, scene, c.byref(params), c.byref(frame), None)
        spim.frame_destroy(frame)

    return milliseconds(
        bare,
        lambda angle: renderer.render(azimuth=angle),
        lambda angle: renderer.render(azimuth=angle).image,
        rounds=300,
    )


def live():
    plane, source = np.ones((512, 512), np.uint16), c.c_void_p()
    uint16 = spimray._arrays.DTYPES.index(plane.dtype) + 1
    whole = _library.Array(dtype=uint16, shape=_library.Axes(z=256, y=512, x=512))
    piece = _library.Array(plane.ctypes.data, uint16, shape=_library.Axes(y=512, x=512))
    assert not spim.source_create_live(c.byref(whole), c.byref(source), None)
    renderer = spimray.Renderer(size=64, window=(0, 1), azimuth=30)
    assert not spim.scene_add_source(renderer._scene.handle, source, None)

    def write(z):
        assert not spim.source_write(source, c.byref(_library.Axes(z=int(z))), c.byref(piece), None)

    for z in range(256):
        write(z)
    return milliseconds(write, lambda _: renderer.render(), rounds=20)


def spimagine():
    renderer = compat.VolumeRenderer((400, 400))
    renderer.set_data(spimray.Source("demo:")[0, 0])
    renderer.set_max_val(2000)

    def caller(method):
        return lambda angle: renderer.render(
            modelView=compat.mat4_rotation(angle / 20, 0, 1, 0), method=method
        )

    methods = ("max_project", "iso_surface", "max_project_part")
    return zip(methods, milliseconds(*map(caller, methods), rounds=3))


if __name__ == "__main__":
    logging.getLogger("spimray").setLevel(logging.ERROR)
    print(f"{next(d.name for d in spimray.devices() if d.chosen)}\n\n| | ms |\n| --- | --- |")
    for side in (16, 512):
        bare, python, with_image = frames(side)
        print(f"| a {side}² frame through C | {bare:.2f} |")
        print(f"| more through Python | {python - bare:.2f} |")
        print(f"| more through Python, with `.image` | {with_image - bare:.2f} |")
    write, frame = live()
    print(f"| writing a plane of a live 512x512x256 uint16 source | {write:.2f} |")
    print(f"| the next 64² frame | {frame:.1f} |")
    for method, cost in spimagine():
        print(f"| compat's {method}, 400², of `demo:` | {cost:.0f} |")
