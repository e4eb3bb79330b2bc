"""A seeded run of strokes at whatever control is on the screen."""

import random
import re

import numpy as np

from support.files import read_png

AVOIDED = re.compile(
    "Open|Load|Save|Export|Measure|Paste"  # files and the clipboard
    "|Add filter|mode"  # a kernel to compile for each
    "|size [248]|supersample|panels|bits|background"  # the saved picture would not be the screen's
    "|Play|Rotate|Dismiss|Cancel"  # they depend on the clock
)
NUMBERS = ["0", "-1", "2", "0.5", "7", "1e9", "x", ""]
STROKES = 50


def test_after_any_strokes_the_picture_is_its_scene_and_undo_leads_home(view, beads):
    viewer = view("beads.tif", size=(900, 600))
    first, chance = viewer.scene, random.Random(1)
    for _ in range(STROKES):
        name = chance.choice([n for n in viewer.rest()["controls"] if not AVOIDED.search(n)])
        x, y, width, height = viewer.state["controls"][name]
        start, stop = ((x + chance.random() * width, y + chance.random() * height) for _ in "ab")
        viewer.drag(start, stop)
        if re.search(" (value|start|end)$|(size|center) [xyz]$|/frame", name):
            viewer.type(chance.choice(NUMBERS))

    viewer.keys("Escape", "Escape", "Escape", "Tab")
    viewer.point((0, 0))
    viewer.keys("s")
    viewer.rest()
    viewer.keys("Escape")
    assert np.array_equal(read_png("beads.png"), viewer.pixels("3D"))
    # SDL takes a key that returns within 2 ms for one that is held, and Undo does not repeat.
    viewer.keys("--delay", 10, *["ctrl+z"] * 2 * STROKES)
    assert viewer.scene == first
    viewer.quit()
