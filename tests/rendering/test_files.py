"""Files as a renderer's inputs."""

import ctypes as c

import numpy as np
import tifffile

from support import files
from support.library import api, create, params, struct


def test_a_reset_renderer_reads_a_rewritten_file(new_renderer, tmp_path):
    render, path = new_renderer(), str(tmp_path / "in.tif")
    for value in (1, 7):
        files.write_stack(path, np.full((2, 5, 5), value, np.uint16))
        assert (render(path).values == value).all()
        api.spim_renderer_reset(render.renderer)


def test_a_frames_scene_names_the_series_of_an_open_source(new_renderer, tmp_path):
    render, path = new_renderer(), tmp_path / "in.tif"
    for side in (5, 8):
        tifffile.imwrite(path, np.ones((side, side), np.uint16), append=True)
    second = params(struct(size=c.c_size_t, series=c.c_int, level=c.c_int), series=1)
    source = create("spim_source_open", render.context, bytes(path), second)
    scene = render(source).scene
    api.spim_source_destroy(source)
    assert (scene["input"], scene["series"], scene["size"]) == ([str(path)], 1, [8, 8])
