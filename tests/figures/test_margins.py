"""With a legend and no size, a figure grows around its views until the overlays have room."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.files import read_png, write_hyperstack
from support.movies import describe_video, read_frames

FULL = np.full((2, 12, 30, 50), 1000, np.uint16)
WORDS = "--scale-bar", "--axes", "--color-bar", "--channel-names", "--time-stamp"
ALL = {word[2:].replace("-", "_"): "true" for word in WORDS}
RED = {"color": "red,red", "window": (0, 1000)}


@pytest.mark.parametrize("panels", ["none", "channels", "ortho"])
@pytest.mark.parametrize("scale", [{}, {"pixel_size": 1}, {"font_size": 40}])
def test_overlays_lie_beside_a_specimen_that_fills_its_box(render, panels, scale):
    frame = render(FULL, panels=panels, text="Long words " * 9, **ALL, **RED, **scale)
    inside = np.isfinite(frame.values).reshape(2, *frame.rgb.shape[:2]).any(0)
    assert inside.sum() >= 30 * 50 and (frame.rgb[inside] == (255, 0, 0)).all()
    assert (frame.rgb[~inside] == 255).all(-1).sum() > 30


def test_only_a_legend_makes_the_figure_grow_and_a_given_size_holds(render):
    volume = np.arange(1500, dtype=np.uint16).reshape(1, 30, 50)
    assert_array_equal(render(volume, scale_bar="true", text="A").values, volume[0])
    assert render(volume, color_bar="true").pixel_size == 1 / 8
    assert render(volume, color_bar="true", size="100x60").values.shape == (60, 100)
    assert_array_equal(render(volume, color_bar="true", margins=(0, 0, 0, 0)).values, volume[0])


def test_a_figure_is_made_again_from_its_scene(spimray):
    write_hyperstack("in.tif", FULL.swapaxes(0, 1), "ZCYX")
    for panels in "none", "channels":
        spimray("render", "in.tif", *WORDS, "--box", "--panels", panels, "-o", "first.png")
        spimray("render", "--scene", "first.png", "-o", "again.png")
        assert_array_equal(read_png("again.png"), read_png("first.png"))
    cramped = "-q", "--size", "40x40", "--margins", "20,0,20,0"
    spimray.fails("render", "in.tif", *cramped, "-o", "out.png", saying="--margins", status=2)


def test_a_short_time_lapse_is_slow_and_has_its_overlays_beside_it(spimray):
    write_hyperstack("in.tif", FULL[:, :2, :8, :8], "TZYX")
    words = "movie", "in.tif", "--time", "all", "--window", "0:1000", "--color", "red"
    spimray(*words, "-o", "lapse.mp4")
    assert describe_video("lapse.mp4")["r_frame_rate"] == "2/1"
    spimray(*words, "--frames", 8, "--time-stamp", "--color-bar", "--turntable", "-o", "turn/")
    frames = read_frames("turn")
    is_red = (frames[..., :3] == (255, 0, 0)).all(-1)
    is_lettered = frames[..., 1].any(0)
    assert is_lettered.any() and is_red.any() and not (is_red.any(0) & is_lettered).any()
