"""Arrays in, frames out."""

import gc
import io
import json
import logging
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import spimray
from support.files import read_png, write_hyperstack

SHORTEST_TURN = [{"frame": 0, "azimuth": 0}, {"frame": 2, "azimuth": 300, "turn": "shortest"}]
LAYOUTS = {
    "dense": lambda a: a,
    "fortran": np.asfortranarray,
    "reversed and stepped": lambda a: a[::-1, ::2, ::-3],
    "broadcast": lambda a: np.broadcast_to(a[:, :1], a.shape),
    "big-endian": lambda a: a.astype(">u2"),
    "unaligned": lambda a: np.frombuffer(b"\0" + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
    "list": lambda a: a.tolist(),
    "int64": lambda a: a.astype(np.int64) - 2000,
    "huge uint64": lambda a: a.astype(np.uint64) << np.uint64(40),
    "float16": lambda a: a.astype(np.float16),
    "bool": lambda a: a > 3900,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_and_type_gives_the_arrays_maximum(volume, layout):
    array = LAYOUTS[layout](volume)
    frame = spimray.render(array)
    assert_array_equal(frame.values, np.max(array, 0)[None])
    assert frame.image.shape == (*frame.values.shape[1:], 3) and frame.image.dtype == np.uint8


def test_masked_voxels_are_left_out(volume):
    frame = spimray.render(np.ma.masked_greater(volume, 3900))
    assert_array_equal(frame.values[0], np.where(volume > 3900, 0, volume).max(0))


@pytest.mark.parametrize("axes", ["TCZYX", "ZYXCT", "XTYCZ"])
def test_axes_name_the_dimensions_in_any_order(axes):
    stack = np.random.default_rng(1).integers(0, 4000, (2, 3, 4, 5, 6), np.uint16)
    array = stack.transpose(["TCZYX".index(axis) for axis in axes])
    renderer = spimray.Renderer(array, axes=axes, time=1)
    frame = renderer.render()
    assert_array_equal(frame.values, stack[1].max(1))
    assert_array_equal(spimray.render(array, **frame.options).image, frame.image)
    assert_array_equal(renderer.render(**frame.options).image, frame.image)


def test_an_array_is_borrowed_and_kept_only_while_it_may_be_read():
    array = np.zeros((64, 256, 256), np.uint16)
    tracemalloc.start()
    renderer = spimray.Renderer(array[:, ::-1])
    frame = renderer.render()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < array.nbytes / 20

    array[3, 5, 7] = 9
    assert renderer.render().values.max() == 0
    renderer.changed()
    alive = weakref.ref(array)
    del array
    assert renderer.render().values[0, 250, 7] == 9
    gc.disable()
    try:
        del renderer
        assert alive() is None and frame.rgba.shape == (256, 256, 4)
    finally:
        gc.enable()


KEYWORDS = [
    ({"size": (40, 50), "center": (3, 4, 9)}, "--size 50x40 --center 9,4,3"),
    (
        {"size": 24, "zoom": np.float32(1.5), "reduce": (1, 2, 3)},
        "--size 24x24 --zoom 1.5 --reduce 3,2,1",
    ),
    ({"crop": np.s_[1:, :9, 4:20], "window": (None, "99%")}, "--crop 4:20,:9,1: --window :99%"),
    (
        {"crop": (..., (2, 9), (4, 20)), "clip": (1, 0, 0.5, 9)},
        "--crop 4:20,2:9,: --clip 0.5,0,1,9",
    ),
    ({"crop": np.s_[3, ...], "color": (1, 0.2, 0)}, "--crop :,:,3:4 --color #ff3300"),
    ({"clip": [(1, 0, 0, 9), (0, 1, 0, 4)]}, "--clip 0,0,1,9 --clip 0,1,0,4"),
    (
        {"channels": [0, 0], "window": [(0, 5000), "3000:4000"], "color": ["red", "#00ff80"]},
        "--channels 0,0 --window 0:5000,3000:4000 --color red,#00ff80",
    ),
    (
        {"size": "90x80", "scale_bar": True, "box": True, "color_bar": False, "text": "a, b: é"},
        ["--size=90x80", "--scale-bar", "--box", "--text", "a, b: é"],
    ),
    (
        {"modelview": np.eye(4) + np.eye(4, k=3) / 2, "projection": np.eye(4), "size": 20},
        "--modelview 1,0,0,.5,0,1,0,0,0,0,1,0,0,0,0,1 --size 20x20 "
        "--projection 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1",
    ),
    ({"filter": ["crop:start=2,1,0", "flip:axis=x"]}, "-f crop:start=2,1,0 -f flip:axis=x"),
]


@pytest.mark.parametrize("keywords, flags", KEYWORDS)
def test_keywords_give_the_picture_of_the_commands_flags(command, volume, keywords, flags):
    write_hyperstack("in.tif", volume, pixel=0.5, spacing=2)
    flags = flags.split() if isinstance(flags, str) else flags
    command("render", "in.tif", "--azimuth=30", *flags, "-o", "out.png")
    frame = spimray.render(volume, spacing=(2, 0.5, 0.5), azimuth=30, **keywords)
    assert_array_equal(frame.image, read_png("out.png"))
    assert_array_equal(spimray.render("in.tif", **frame.options).image, frame.image)
    assert_array_equal(spimray.render(scene="out.png").image, frame.image)


def test_axes_is_the_overlay_when_it_is_a_switch(volume):
    plain = spimray.render(volume[None], axes="CZYX", size=120)
    drawn = spimray.render(volume[None], input_axes="CZYX", axes=True, size=120)
    assert (plain.image != drawn.image).any()
    assert_array_equal(plain.values, drawn.values)


def test_a_renderer_keeps_what_is_set_and_not_what_one_frame_asks(volume, caplog):
    caplog.set_level(logging.DEBUG, "spimray")
    with spimray.Renderer(volume, view="xz") as renderer:
        assert_array_equal(renderer.render(view="xy").values[0], volume.max(0))
        assert_array_equal(renderer.render().values[0], volume.max(1))
        renderer.set(view=None, azimuth=180)
        assert_array_equal(renderer.render().values[0], volume.max(0)[:, ::-1])
        assert sum("loaded channel" in message for message in caplog.messages) == 1
        assert_array_equal(renderer.render(volume // 2, azimuth=0).values[0], volume.max(0) // 2)

        pick = renderer.pick(4, 9, azimuth=0)
        z = volume[:, 4, 9].argmax()
        assert (pick.voxel, pick.value) == ((z, 4, 9), volume[z, 4, 9])
        assert renderer.pick(-1, 0) is None
        assert renderer.pick(4 + 7, 9 + 5, azimuth=0, margins=(5, 7, 0, 0)) == pick
        assert renderer.pick(4, 9, azimuth=0, margins=(5, 7, 0, 0)) is None


def test_layers_are_in_numpys_order_and_reach_their_files(tmp_path):
    ramp = np.broadcast_to(np.arange(0, 800, 100, np.uint16)[:, None, None], (8, 5, 6))
    layers = ("values", "depth", "normals")
    frame = spimray.render(ramp, spacing=(2, 1, 1), mode="iso", iso=250, layers=layers)
    assert_allclose(frame.depth, np.full((1, 5, 6), (2.5 + 0.5 - 4) * 2), atol=1e-3)
    assert_allclose(frame.normals[0, :, 2, 3], (-1, 0, 0), atol=1e-3)
    frame.save(tmp_path / "é.png", depth=tmp_path / "d.tif")
    assert_array_equal(tifffile.imread(tmp_path / "d.tif"), frame.depth[0])
    assert_array_equal(read_png(tmp_path / "é.png"), np.asarray(frame))


@pytest.mark.parametrize("look", [{}, {"background": "transparent"}, {"bits": 16}])
def test_a_frame_shows_itself_in_a_notebook(volume, look):
    frame = spimray.render(volume, color="orange", **look)
    shown = np.asarray(Image.open(io.BytesIO(frame._repr_png_())))
    assert_array_equal(shown[..., : frame.image.shape[2]], frame.image >> look.get("bits", 8) - 8)


def test_an_array_of_labels_is_drawn_as_a_file_of_them_is(tmp_path, volume):
    labels = np.zeros(volume.shape, np.int64)
    labels[2:4, 2:6, 3:9], labels[:, 8:, 20:] = 1, 70000
    np.save(tmp_path / "labels.npy", labels.astype(np.uint32))
    renderer = spimray.Renderer(volume, labels=labels, filter="flip:axis=x")
    expected = renderer.render(labels=tmp_path / "labels.npy").image
    assert_array_equal(spimray.render(volume, **renderer.render().options).image, expected)
    assert (expected != renderer.render(labels=None).image).any()
    assert (expected != renderer.render(labels=labels[:, ::-1]).image).any()


def test_a_movie_has_the_frames_of_its_keyframes_and_times(tmp_path, volume):
    series = np.stack([volume, volume[::-1, ::-1], volume // 2])
    renderer = spimray.Renderer(series, axes="TZYX", size=32, pixel_size=1, window=(0, 4000))
    keyframes = [{"frame": 0, "center": (0, 0, 0)}, {"frame": 2, "center": (2, 8, 20)}]
    renderer.movie(tmp_path / "%d.png", time=range(3), keyframes=keyframes)
    assert len(list(tmp_path.iterdir())) == 3
    assert_allclose(read_png(tmp_path / "1.png"), renderer.render(time=1, center=(1, 4, 10)).image)


@pytest.mark.parametrize(
    "keywords, flags",
    [
        ({"spin_axis": "-x", "time": "1"}, "--spin-axis -x --time 1"),
        ({"spin_axis": (1, 2, 3), "shard": (1, 2)}, "--spin-axis 3,2,1 --shard 1/2"),
        ({"spin_axis": "3,2,1", "shard": "0/2"}, "--spin-axis 3,2,1 --shard 0/2"),
        ({"keyframes": SHORTEST_TURN}, "--keyframes keys.json"),
    ],
)
def test_a_movie_takes_the_commands_flags_as_keywords(command, volume, keywords, flags):
    write_hyperstack("in.tif", np.stack([volume, volume[:, ::-1]]), "TZYX")
    Path("keys.json").write_text(json.dumps(SHORTEST_TURN))
    command("movie", "in.tif", "--frames=3", *flags.split(), "-o", "theirs/", "--report=t.json")
    renderer = spimray.Renderer("in.tif")
    renderer.movie("ours/", frames=3, report="o.json", **keywords)

    ours, theirs = (sorted(Path(name).iterdir()) for name in ("ours", "theirs"))
    assert ours and [path.name for path in ours] == [path.name for path in theirs]
    assert_array_equal(*([read_png(path) for path in paths] for paths in (ours, theirs)))
    assert len({str(json.loads(Path(f"{x}.json").read_text())["windows"]) for x in "ot"}) == 1
    written = ours[0].stat().st_mtime_ns
    renderer.movie("ours/", frames=3, resume=True, **keywords)
    assert ours[0].stat().st_mtime_ns == written


@pytest.mark.parametrize(
    "keyword, value",
    [
        ("spin_axis", "w"),
        ("spin_axis", (0, 0, 0)),
        ("spin_axis", 1),
        ("shard", 3),
        ("shard", "0/0"),
    ],
)
def test_a_movie_names_a_wrong_keyword(tmp_path, volume, keyword, value):
    with pytest.raises(spimray.ArgumentError, match=keyword):
        spimray.Renderer(volume).movie(tmp_path / "%d.png", **{keyword: value})


def test_four_threads_get_the_right_pictures_from_their_own_renderers_or_a_shared_one(volume):
    shared = spimray.Renderer(volume)

    def work(shift):
        own = spimray.Renderer(volume + shift)
        for view, axis in [("xz", 1), ("xy", 0)] * 10:
            assert_array_equal(own.render(view=view).values[0], volume.max(axis) + shift)
            assert_array_equal(shared.render(view=view).values[0], volume.max(axis))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_downsampling_is_logged_as_a_warning(caplog):
    frame = spimray.render(np.zeros((200, 200, 200), np.uint16), device_memory="4M", size=16)
    assert max(frame.reduction) > 1 and frame.device in [
        d.name for d in spimray.devices() if d.usable
    ]
    assert any(r.levelname == "WARNING" and "downsampled" in r.message for r in caplog.records)


MISTAKES = [
    (ValueError, "did you mean 'azimuth'", lambda v: spimray.render(v, azimut=3)),
    (ValueError, "option 'gamma': -1 is not positive", lambda v: spimray.render(v, gamma=-1)),
    (ValueError, "option 'crop'.*step", lambda v: spimray.render(v, crop=np.s_[::2, :, :])),
    (ValueError, "each of z, y and x", lambda v: spimray.render(v, crop=np.s_[:2, :5])),
    (ValueError, "holds a ','", lambda v: spimray.render(v, channel_names=["a,b"])),
    (ValueError, "NUL", lambda v: spimray.render(v, text="a\0b")),
    (ValueError, "axes='CZYX'", lambda v: spimray.render(v[None])),
    (ValueError, "does not fit", lambda v: spimray.render(v, axes="ZZX")),
    (ValueError, "complex", lambda v: spimray.render(v * 1j)),
    (ValueError, "is empty", lambda v: spimray.render(v[:0])),
    (ValueError, "spacing", lambda v: spimray.render(v, spacing=(0, 1, 1))),
    (ValueError, "no input", lambda v: spimray.render()),
    (ValueError, "layers=\\['depth'\\]", lambda v: spimray.render(v).depth),
    (ValueError, "did you mean 'depth'", lambda v: spimray.render(v, layers=["depht"])),
    (ValueError, "not a size", lambda v: spimray.render(v, device_memory="lots")),
    (OSError, "missing.tif", lambda v: spimray.render("missing.tif")),
    (spimray.FormatError, "test_render.py", lambda v: spimray.render(__file__)),
    (spimray.Error, "no such card", lambda v: spimray.render(v, device="no such card")),
]


@pytest.mark.parametrize("kind, saying, mistake", MISTAKES, ids=[m[1] for m in MISTAKES])
def test_a_mistake_raises_with_its_cause(volume, kind, saying, mistake):
    with pytest.raises(kind, match=saying) as caught:
        mistake(volume)
    assert isinstance(caught.value, spimray.Error)
