"""Keyframes: between them, through the API; and in a movie."""

import ctypes as c
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation, Slerp

from support import phantoms
from support.files import write_hyperstack, write_stack
from support.library import LibraryError, api, call, create, set_option
from support.movies import read_frames, read_scenes

VOLUME = phantoms.noise((12, 20, 30))


def as_json(function, *arguments):
    text = create(function, *arguments)
    parsed = json.loads(c.string_at(text))
    api.spim_text_free(text)
    return parsed


@pytest.fixture
def made():
    """Keeps what a test makes, to destroy it afterwards."""
    handles = []

    def make(kind, function, *arguments):
        handles.append((kind, create(function, *arguments)))
        return handles[-1][1]

    yield make
    for kind, handle in handles:
        getattr(api, f"spim_{kind}_destroy")(handle)


@pytest.fixture
def scene_with(made):
    def make(**options):
        scene = made("scene", "spim_scene_create")
        for name, value in options.items():
            set_option(scene, name, value)
        return scene

    return make


@pytest.fixture
def pose(made, scene_with):
    """The options at some frames of a list of keyframes."""

    def at(keys, frames, **options):
        listed = made("keyframes", "spim_keyframes_from_json", json.dumps(keys).encode())
        base = scene_with(**options)
        scenes = (
            made("scene", "spim_keyframes_scene", listed, base, c.c_double(i)) for i in frames
        )
        return [as_json("spim_scene_to_json", scene, None) for scene in scenes]

    return at


def test_each_option_runs_between_the_keyframes_that_state_it(pose):
    keys = [
        {"frame": 0, "azimuth": 0, "window": "0:100"},
        {"frame": 10, "gamma": 2, "text": "later"},
        {"frame": 20, "azimuth": 720, "zoom": 5, "time": 3, "window": [[0, 200], [40, 300]]},
    ]
    early, late, beyond = pose(keys, (5, 15, 99), zoom=3)
    assert [early[name] for name in ("azimuth", "zoom", "gamma", "time")] == [180, 3.5, 1.5, 1]
    assert [late[name] for name in ("azimuth", "zoom", "gamma", "time")] == [540, 4.5, 2, 2]
    assert early["window"] == [[0, 125], [10, 150]] and beyond["azimuth"] == 720
    assert "text" not in early and late["text"] == "later"


@pytest.mark.parametrize("where", [0, 1])
@pytest.mark.parametrize(
    ("ease", "curve"),
    [
        ("linear", lambda t: t),
        ("smooth", lambda t: 3 * t**2 - 2 * t**3),
        ("ease-in", lambda t: t**2),
        ("out", lambda t: 1 - (1 - t) ** 2),
        ("hold", np.floor),
    ],
)
def test_an_ease_shapes_the_way(pose, where, ease, curve):
    keys = [{"frame": 0, "roll": 0}, {"frame": 8, "roll": 1}]
    keys[where]["ease"] = ease
    assert_allclose([scene["roll"] for scene in pose(keys, range(9))], curve(np.arange(9) / 8))


def rotation_of(scene):
    start = {"xy": (0, 0, 0), "xz": (0, 90, 0), "zy": (-90, 0, 0)}[scene["view"]]
    angles = (scene["azimuth"], -scene["elevation"], scene["roll"])
    return Rotation.from_euler("YXZ", start, True) * Rotation.from_euler("YXZ", angles, True)


@pytest.mark.parametrize("seed", range(6))
def test_added_views_are_joined_by_the_shortest_turn(made, scene_with, pose, seed):
    random, listed = np.random.default_rng(seed), made("keyframes", "spim_keyframes_create")
    views = [
        {
            "view": str(random.choice(["xy", "xz", "zy"])),
            **dict(zip(("azimuth", "elevation", "roll"), random.uniform(-400, 400, 3))),
        }
        for _ in range(2)
    ]
    for frame, view in zip((0, 4), views):
        call("spim_keyframes_add", listed, c.c_int64(frame), scene_with(**view))
    expected = Slerp((0, 4), Rotation.concatenate([*map(rotation_of, views)]))(range(5))
    found = [*map(rotation_of, pose(as_json("spim_keyframes_to_json", listed), range(5)))]
    assert (expected.inv() * Rotation.concatenate(found)).magnitude().max() < 1e-8


@pytest.mark.parametrize(("to", "halfway"), [(350, 5), (180, 90), (0, 0)])
def test_the_shortest_turn_copes_with_none_and_with_a_half(pose, to, halfway):
    (scene,) = pose([{"frame": 0}, {"frame": 2, "azimuth": to, "turn": "shortest"}], [1])
    assert (abs(scene["azimuth"]), scene["elevation"], scene["roll"]) == (halfway, 0, 0)


def test_a_modelview_matrix_turns_without_shrinking(pose):
    def matrix(degrees, scale):
        turned = np.eye(4)
        turned[:3, :3] = scale * Rotation.from_euler("y", degrees, True).as_matrix() * (1, -1, -1)
        return turned.ravel().tolist()

    keys = [{"frame": 0, "modelview": matrix(0, 1)}, {"frame": 2, "modelview": matrix(160, 3)}]
    assert_allclose(pose(keys, [1])[0]["modelview"], matrix(80, 2), atol=1e-12)


def test_keyframes_are_edited_saved_and_loaded(made, scene_with, tmp_path):
    listed = made("keyframes", "spim_keyframes_create")
    for frame, zoom in ((20, 3), (0, 1), (10, 9), (10, 2), (30, 4)):
        call("spim_keyframes_add", listed, c.c_int64(frame), scene_with(zoom=zoom))
    call("spim_keyframes_move", listed, 0, c.c_int64(20))
    call("spim_keyframes_move", listed, 1, c.c_int64(50))
    call("spim_keyframes_remove", listed, 2)
    call("spim_keyframes_set_ease", listed, 2, b"smooth")
    call(
        "spim_keyframes_save",
        made("keyframes", "spim_keyframes_copy", listed),
        bytes(tmp_path / "k"),
    )
    keys = as_json(
        "spim_keyframes_to_json", made("keyframes", "spim_keyframes_load", bytes(tmp_path / "k"))
    )
    assert [(key["frame"], key["zoom"], key["ease"]) for key in keys] == [
        (0, 3, "linear"),
        (20, 1, "linear"),
        (50, 2, "smooth"),
    ]
    with pytest.raises(LibraryError, match="no keyframe 3"):
        call("spim_keyframes_remove", listed, 3)


@pytest.mark.parametrize(
    ("keys", "saying"),
    [
        ({"frame": 0}, "expected a list"),
        ([{"zoom": 2}], 'entry 0: expected an object with a whole "frame"'),
        ([{"frame": 0}, {"frame": 0}], "frame 0 has two keyframes"),
        ([{"frame": -1}], "outside the range"),
        ([{"frame": 0, "azimut": 1}], "did you mean 'azimuth'"),
        ([{"frame": 0, "zoom": 0}], "option 'zoom'"),
        ([{"frame": 0, "ease": "smoth"}], "did you mean 'smooth'"),
        ([{"frame": 0, "size": "9x9"}], "cannot change during a movie"),
        ([{"frame": 0, "filter": "math:expr={v}"}], "cannot change during a movie"),
    ],
)
def test_wrong_keyframes_are_refused(pose, keys, saying):
    with pytest.raises(LibraryError, match=saying):
        pose(keys, [0])


def run_movie(spimray, path, keys, *words):
    Path("k.json").write_text(json.dumps(keys))
    return spimray("movie", path, "--keyframes", "k.json", *words, "-o", "f/")


def test_the_last_keyframe_is_the_last_frame(spimray, render):
    keys = [{"frame": 0, "azimuth": 0}, {"frame": 4, "azimuth": 90, "zoom": 2}]
    same = ("--size", "40x30", "--pixel-size", 1, "--window", "0:60000")
    run_movie(spimray, write_stack("a.tif", VOLUME), keys, *same)
    options = {"size": "40x30", "pixel_size": 1, "window": (0, 60000)}
    expected = [render(VOLUME, azimuth=22.5 * i, zoom=1 + i / 4, **options).rgb for i in range(5)]
    assert_array_equal(read_frames("f"), expected)
    run_movie(spimray, "a.tif", keys, *same, "--frames", 9)
    assert_array_equal(read_frames("f")[::2], expected)


def test_what_is_automatic_glides_too_and_a_growing_crop_loads_once(spimray):
    keys = [
        {"frame": 0, "crop": ":,:,:2"},
        {"frame": 2, "crop": None, "center": [19, 10, 6], "window": "0:1000", "iso": 0},
    ]
    said = run_movie(spimray, write_stack("a.tif", VOLUME), keys, "-v").stderr
    first, middle, _ = read_scenes("f")
    automatic = np.percentile(VOLUME.max(0), (1, 99.9))
    assert said.count("loaded channel") == 1
    assert middle["crop"] == [[0, 30], [0, 20], [0, 7]] and middle["center"] == [17, 10, 3.5]
    assert_allclose(middle["window"][0], (automatic + np.array([0, 1000])) / 2, 1e-5)
    assert_allclose(first["iso"], automatic.mean(), 1e-5)


def test_a_keyframe_beyond_the_data_is_refused_before_the_first_frame(spimray):
    write_hyperstack("t.tif", np.stack([VOLUME] * 3), "TZYX")
    Path("k.json").write_text('[{"frame": 0, "time": 0}, {"frame": 9, "time": 3}]')
    words = ("movie", "t.tif", "--keyframes", "k.json", "-o", "f/")
    spimray.fails(*words, saying="no time point 3", status=2)


def test_the_report_cannot_replace_the_keyframes(spimray):
    Path("k.json").write_text('[{"frame": 1, "zoom": 2}]')
    words = ("movie", write_stack("a.tif", VOLUME), "--keyframes", "k.json", "--report", "k.json")
    spimray.fails(*words, "-o", "f/", saying="choose another name", status=2)


@pytest.mark.parametrize(("mode", "halfway"), [("blend", 60), ("lit", 310)])
def test_an_opacity_glides_from_and_to_that_of_its_mode(pose, mode, halfway):
    keys = [{"frame": 0}, {"frame": 2, "opacity": 20}, {"frame": 4, "opacity": None}]
    assert [scene["opacity"] for scene in pose(keys, (1, 3), mode=mode)] == [halfway] * 2


def test_the_light_glides_by_its_angles(pose):
    keys = [{"frame": 0}, {"frame": 2, "light": [50, -5]}, {"frame": 4, "light": "flat"}]
    lights = [scene["light"] for scene in pose(keys, range(5))]
    assert lights[::4] == [["studio"], ["flat"]]
    assert_array_equal(np.array(lights[1:4], float), [[10, 15], [50, -5], [50, -5]])


def test_each_mode_of_a_movie_has_the_window_of_its_own_picture(spimray, render):
    volume, modes = phantoms.blobs((20, 24, 28), width=4), ["max", "lit", "iso", "max"]
    keys = [{"frame": i, "mode": mode} for i, mode in enumerate(modes)]
    run_movie(spimray, write_stack("a.tif", volume), keys)
    expected = [render(volume, mode=mode).windows for mode in modes]
    assert len(np.unique(expected, axis=0)) == 3
    assert_allclose([scene["window"] for scene in read_scenes("f")], expected)
