"""What version 0.1.0 stored, in v1/, opens whole. Its pictures are the expected values."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support.files import read_json, read_png
from support.placed import write_placed_inputs

STORED = Path(__file__).parent / "v1"


def assert_shows(path, name):
    differences = np.abs(read_png(path).astype(int) - read_png(STORED / name)).max(-1)
    assert (differences <= 3).mean() >= 0.99


@pytest.mark.parametrize(
    "name", ["mixed.png", "mixed.json", "filtered.png", "panels.png", "wide.png", "nearest.png"]
)
def test_a_scene_keeps_every_option_and_its_picture(spimray, name):
    words = "--scene", STORED / name, "--allow-code", "-o", "again.png"
    spimray("render", *words, "--save-scene", "again.json")
    picture = name.replace(".json", ".png")
    assert_shows("again.png", picture)
    stored, again = (
        json.loads(Image.open(STORED / picture).text["spimray"]),
        read_json("again.json"),
    )
    for key in stored.keys() - {"input", "filter"}:
        assert again[key] == stored[key], key


def test_a_pipeline_gives_its_picture(spimray):
    words = "--scene", STORED / "filtered.png", "--pipeline", STORED / "pipeline.txt"
    spimray("render", *words, "-o", "again.png")
    assert_shows("again.png", "filtered.png")


def test_keyframes_give_their_frames(spimray):
    words = "--keyframes", STORED / "keyframes.json", "--size", "32x32"
    spimray("movie", STORED / "in.tif", *words, "-o", "frames/")
    assert len(list(Path("frames").iterdir())) == 5
    assert_shows("frames/0002.png", "keyframe_2.png")


@pytest.mark.parametrize("name", ["view", "views", "tile", "tiles", "two_inputs", "mirrored"])
def test_a_scene_from_before_positions_keeps_its_coordinates(spimray, name):
    write_placed_inputs()
    shutil.copy(STORED / f"placed/{name}.png", "0.png")
    for turn in range(2):
        spimray("render", "--scene", f"{turn}.png", "-o", f"{turn + 1}.png")
        assert_shows(f"{turn + 1}.png", f"placed/{name}.png")
