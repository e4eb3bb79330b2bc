"""spimray render --each"""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import phantoms
from support.files import read_json, read_png, write_stack

VOLUME = phantoms.noise((3, 30, 40)) // 16


@pytest.fixture
def inputs(spimray):
    Path("data").mkdir()
    for name, gain in {"dim.tif": 1, "胚 'b'.ome.tif": 2, "bright.tif": 4}.items():
        write_stack(f"data/{name}", VOLUME * gain, metadata={"axes": "ZYX"})


def test_all_pictures_share_a_window_that_holds_each(spimray, inputs):
    words = ("--each", "-o", "out/{name}.png", "--report", "out/{name}/r.json")
    spimray("render", "data/*.tif", *words)
    low, high = np.percentile(VOLUME.max(0), (1, 99.9)) * (1, 4)
    for name, gain in {"dim": 1, "胚 'b'": 2, "bright": 4}.items():
        assert_allclose(read_json(f"out/{name}/r.json")["windows"], [(low, high)], rtol=1e-5)
        expected = 255 * np.clip((VOLUME.max(0) * gain - low) / (high - low), 0, 1)
        assert_allclose(read_png(f"out/{name}.png")[..., 0], expected, atol=0.55)


@pytest.mark.parametrize("window", ["auto", "0:9000"])
def test_it_goes_on_past_bad_files_and_lists_them_at_the_end(spimray, inputs, window):
    Path("data/a.tif").write_text("no picture")
    words = ("--each", "-o", "{name}.png", "--window", window, "--quiet")
    lines = spimray("render", "data/*.tif", "gone.tif", *words, status=1).stderr.splitlines()
    assert len(list(Path().glob("*.png"))) == 3 and len(lines) == 3
    assert "data/a.tif" in lines[0] and "gone.tif" in lines[1] and "2 of 5 inputs" in lines[2]


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        (("data/*.tif", "-o", "a.png"), "put {name} in it"),
        (("data/*.tif", "-o", "{name}.jpg"), "name it .png"),
        (("data/*.tif", "--values", "data/{name}.tif"), "would be replaced"),
        (("data/dim.tif", "other/dim.tif", "-o", "{name}.png"), "would be replaced"),
    ],
)
def test_outputs_that_would_collide_are_refused_before_any_work(spimray, inputs, words, saying):
    spimray.fails("render", "--each", *words, saying=saying, status=2)


def test_no_output_replaces_a_file_that_a_source_reads(spimray):
    Path("planes").mkdir()
    for z, plane in enumerate(VOLUME):
        write_stack(f"planes/s{z}.tif", plane)
    words = ("render", "planes", "--labels", write_stack("l.tif", VOLUME), "--quiet", "--values")
    for path in ("planes/s1.tif", "l.tif"):
        spimray.fails(*words, path, saying="choose another", status=2)
