"""Points, tracks and traces in pictures, against closed forms and a ray caster in NumPy."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import spimray as package
from support.files import read_png, write_stack

EMPTY = np.zeros((40, 40, 40), np.uint8)
MIDDLE = np.full(3, 20.0)
LOOK = {"window": (0, 1), "background": "transparent", "bits": 16, "layers": ()}


def picture(data=EMPTY, **options):
    return package.render(data, **LOOK | options).rgba / 65535


def columns(rows, names="xyz"):
    return dict(zip(names, np.transpose(rows)))


def tracks(*rows):
    return columns(rows, ["track", "t", "x", "y", "z"])


def centroid(alpha):
    return np.array(ndimage.center_of_mass(alpha))[::-1] + 0.5


def axes(azimuth, elevation):
    a, e = np.radians([azimuth, elevation])
    right, ahead = np.array([np.cos(a), 0, -np.sin(a)]), np.array([np.sin(a), 0, np.cos(a)])
    down = np.array([0, 1, 0])
    return right, down * np.cos(e) - ahead * np.sin(e), ahead * np.cos(e) + down * np.sin(e)


@pytest.mark.parametrize("perspective", [0, 40])
@pytest.mark.parametrize("supersample", [1, 2])
def test_a_ball_has_the_place_and_area_of_its_projection(perspective, supersample):
    point = np.array([25.3, 12.1, 31.7])
    camera = {"azimuth": 30, "elevation": 20, "size": "100x80", "pixel_size": 0.5}
    how = {"perspective": perspective, "supersample": supersample}
    alpha = picture(points=[point[::-1]], point_size=6, **camera, **how)[..., 3]
    *beside, depth = np.dot(axes(30, 20), point - MIDDLE)
    pixel = 0.5 + depth * 2 * np.tan(np.radians(perspective / 2)) / 80
    assert_allclose(centroid(alpha), np.add((50, 40), beside / pixel), atol=0.03)
    assert alpha.sum() == pytest.approx(np.pi * (3 / pixel) ** 2, rel=0.01)
    assert len(np.unique(alpha)) > 6


@pytest.mark.parametrize("last_row", [(0, 0, 0, 1), (0, 0, -1, 0)])
def test_matrices_with_unequal_pixels_give_an_ellipse(last_row):
    modelview = np.diag([1.0, -1, -1, 1])
    modelview[2, 3] = -3
    projection = np.array([(1.2, 0, 0, 0), (0, 0.6, 0, 0), (0, 0, -0.1, -0.5), last_row])
    if last_row[2]:
        projection[2] = 0, 0, -1.2, -2.2
    point = np.array([26.0, 12, 25])
    camera = {"modelview": modelview, "projection": projection, "size": 200}
    alpha = picture(points=[point[::-1]], point_size=8, **camera)[..., 3]
    x, y, _, w = projection @ modelview @ [*(point - MIDDLE) / 20, 1]
    assert_allclose(centroid(alpha), (100 + 100 * x / w, 100 - 100 * y / w), atol=0.05)
    assert alpha.sum() == pytest.approx(np.pi * 1.2 * 0.6 * (100 * 0.2 / w) ** 2, rel=0.01)


def test_tubes_hide_each_other_as_the_balls_along_them_would():
    ends = np.random.default_rng(3).uniform(5, 35, (8, 2, 3))
    rows = [(i, t, *point, i % 2) for i, pair in enumerate(ends) for t, point in enumerate(pair)]
    table = columns(rows, ["track", "step", "x", "y", "z", "odd"])
    view = {"azimuth": 50, "size": 160, "pixel_size": 0.3, "point_size": 15}
    shown = picture(tracks=table, color_by="odd", point_color="spectrum", **view)

    v, u = (np.mgrid[:160, :160] + 0.5 - 80) * 0.3
    nearest = np.full((2, 160, 160), np.inf)
    for i, (start, stop) in enumerate((ends - MIDDLE) @ np.transpose(axes(50, 0))):
        for x, y, depth in np.linspace(start, stop, 200):
            square = 2.5**2 - (u - x) ** 2 - (v - y) ** 2
            own = np.where(square > 0, depth - np.sqrt(abs(square)), np.inf)
            nearest[i % 2] = np.minimum(nearest[i % 2], own)
    expected = np.where(np.isinf(nearest.min(0)), 0, 1 + nearest.argmin(0))
    found = np.where(shown[..., 3] == 0, 0, 1 + (shown[..., 2] > shown[..., 0]))
    is_clear = ndimage.minimum_filter(expected, 3) == ndimage.maximum_filter(expected, 3)
    assert np.isfinite(nearest).all(0).sum() > 500
    assert_array_equal(found[is_clear], expected[is_clear])
    assert shown[..., 3].sum() == pytest.approx((expected > 0).sum(), rel=0.01)


def test_a_ball_is_lit_from_the_upper_left_and_keeps_its_hue():
    rgba = picture(points=[MIDDLE], point_size=30, point_color=(0, 1, 0))
    assert rgba[12, 12, 1] > 0.9 and 0.3 < rgba[28, 28, 1] < 0.7 and rgba[28, 28, 0] == 0


@pytest.mark.parametrize("look", [{"background": "#204060"}, {"invert": True}])
def test_edges_blend_with_any_background_in_8_bits_as_in_16(look):
    ball = {"points": [MIDDLE], "point_size": 17, "point_color": "red"}
    alone = picture(**ball)
    plain = picture(**{"background": "black"} | look)
    expected = alone[..., 3:] * alone[..., :3] + (1 - alone[..., 3:]) * plain[..., :3]
    shown = package.render(EMPTY, window=(0, 1), **ball, **look).image / 255
    assert_allclose(shown, expected, atol=1.1 / 255)


@pytest.mark.parametrize("look", [{}, {"color": "orange"}, {"color": "cyan", "invert": True}])
def test_with_no_option_a_point_stands_out_from_the_specimen(look):
    full = np.ones((40, 200, 200), np.uint8)
    plain, shown = (picture(full, **look, **more) for more in ({}, {"points": [(20, 99, 99)]}))
    assert 9 <= (abs(shown - plain).max(-1) > 0.3).sum() <= 40


def test_no_point_is_too_small_to_show():
    places = np.random.default_rng(0).random((64, 3)) + [
        (9, i // 8 * 5 + 1, i % 8 * 5 + 1) for i in range(64)
    ]
    assert ndimage.label(picture(points=places, point_size=1e-6)[..., 3])[1] == 64


@pytest.mark.parametrize(
    ("cut", "kept"),
    [
        ({"crop": ":,:,15:"}, (15, 40)),
        ({"crop": "0:25,:,:"}, (0, 25)),
        ({"slab": 12}, (14, 26)),
        ({"clip": "1,0,1,44"}, (0, 22)),
        ({"mode": "slice"}, (19.25, 20.75)),
    ],
)
def test_cuts_keep_the_balls_and_the_stretch_of_line_within_them(cut, kept):
    view = {"center": MIDDLE, "size": 160, "pixel_size": 0.25, "point_size": 1.5, **cut}
    steps = np.arange(1.8, 40, 2)
    balls = picture(points=np.c_[steps, 0 * steps + 20, steps], **view)[80, :, 3]
    assert_array_equal(balls[(4 * steps).astype(int)] > 0, (kept[0] < steps) & (steps < kept[1]))
    line = picture(tracks=columns([(1, 1, 20, 1), (1, 39, 20, 39)], ["track", *"xyz"]), **view)
    ends = np.flatnonzero(line[80, :, 3])[[0, -1]] / 4
    assert_allclose(ends, np.clip(kept, 1, 39) - (0.25, 0), atol=0.26)


def test_a_line_through_the_eye_ends_there():
    line = columns([(1, 22, 20, 20), (1, 22, 20, -500)], ["track", *"xyz"])
    alpha = picture(tracks=line, perspective=60, size=80, point_size=1)[..., 3]
    assert alpha[40, 45:].all() and not alpha[:, :42].any()


@pytest.mark.parametrize("how", [{}, {"device_memory": "200K", "exact": True}, {"supersample": 2}])
def test_a_surface_hides_what_lies_behind_it_and_a_projection_does_not(how):
    wall = np.zeros((2, 40, 40, 40), np.uint8)
    wall[0, 20:, :, :20], wall[1, 30:] = 2, 2
    balls = [(17, 8, 10), (26, 20, 10), (26, 20, 30), (22.4, 32, 10)]
    view = {"points": balls, "point_size": 6, "point_color": "red", "size": 160, **how}

    def red_areas(**more):
        rgba = picture(wall, axes="CZYX", color="gray", **view, **more)
        is_red = rgba[..., 0] > rgba[..., 1] + 0.2
        return [
            is_red[4 * y - 16 : 4 * y + 16, 4 * x - 16 : 4 * x + 16].sum() / 16 for _, y, x in balls
        ]

    whole = np.pi * 9
    expected = [whole, 0, whole, np.pi * (9 - 2.4**2)]
    assert_allclose(red_areas(mode="iso", iso=1), expected, rtol=0.08)
    assert_allclose(red_areas(), whole, rtol=0.08)
    opaque = {"mode": "lit", "light": "flat", "window": (1, 2), "opacity": 1e4}
    assert_allclose(red_areas(**opaque)[:3], expected[:3], rtol=0.08)


@pytest.mark.parametrize(
    ("time", "tail", "lit"),
    [(0, None, (4, 4)), (2, None, (4, 20)), (3, 1, (20, 28)), (4, 0, (36, 36)), (4, 3, (12, 36))],
)
def test_a_track_runs_up_to_the_time_point_and_back_by_its_tail(time, tail, lit):
    table = tracks(*[(7, t, 4 + 8 * t, 20, 20) for t in (4, 0, 2, 1)])
    movie = np.zeros((5, 40, 40, 40), np.uint8)
    alpha = picture(movie, axes="TZYX", tracks=table, time=time, tail=tail, point_size=3)[20, :, 3]
    assert_allclose(np.flatnonzero(alpha)[[0, -1]] + 0.5, lit, atol=1.6)
    assert ndimage.label(alpha)[1] == 1


def test_a_volume_without_time_shows_whole_tracks_each_in_its_colour():
    table = tracks(*[(i, t, 5 + 30 * t, 10 * i + 10, 9) for i in range(3) for t in range(2)])
    colors = picture(tracks=table, point_size=9)[10:31:10, 20]
    assert (colors[:, 3] == 1).all()
    assert min(abs(colors[i] - colors[i - 1]).max() for i in range(3)) > 0.3


def test_color_by_runs_a_map_over_a_column():
    table = columns(
        [(7.5, 7.5, 9, 2), (19.5, 19.5, 9, 6), (31.5, 31.5, 9, 10), (7.5, 31.5, 9, np.nan)], "xyzv"
    )
    white = picture(points=table, point_size=10, point_color="white")[9, 9, 0]
    colors = picture(points=table, point_size=10, color_by="V")[[9, 21, 33, 33], [9, 21, 33, 9], :3]
    viridis_and_gray = np.frombuffer(bytes.fromhex("440154 21918c fde725 808080"), np.uint8)
    assert_allclose(colors.ravel() * 255 / white, viridis_and_gray, atol=3)
    with pytest.raises(package.ArgumentError, match="no column 'volume'; choose from x, y, z, v"):
        picture(points=table, color_by="volume")


@pytest.mark.parametrize("spacing", [None, (2, 0.5, 0.5)])
def test_measured_objects_are_marked_where_they_show(spacing):
    labels = np.zeros((12, 40, 40), np.uint8)
    labels[2:5, 7:12, 20:29] = 1
    view = {"spacing": spacing, "view": "xz", "size": 90}
    found = package.measure(labels, spacing=spacing)
    marked = picture(labels * 0, points=found, point_size=3, **view)[..., 3]
    assert_allclose(centroid(marked), centroid(picture(labels, **view)[..., 3]), atol=0.1)


def test_a_renderer_reads_a_file_once_and_follows_its_arrays(tmp_path):
    path = tmp_path / "p.csv"
    path.write_text("x,y,z\n10,10,10\n")
    renderer = package.Renderer(EMPTY, points=path, **{"background": "transparent"})
    first = renderer.render().rgba
    path.unlink()
    assert first[10, 10, 3] and renderer.render(azimuth=1).rgba[10, 10, 3]
    for x in (5, 30):
        frame = renderer.render(points=[(1, 20, x)])
        assert_allclose(centroid(frame.rgba[..., 3]), (x, 20), atol=0.05)
    assert_array_equal(package.render(EMPTY, **frame.options).rgba, frame.rgba)
    assert not renderer.render(points=[]).rgba[..., 3].any()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (np.zeros((3, 7)), r"give rows of \(y, x\) or \(z, y, x\)"),
        ({"x": [1], "y": [1, 2]}, "differ in length"),
        ({"a": [1]}, "names the columns x_um"),
        ([(0.5, 1, 2, 3)], "row 0: the time 0.5 is no time point"),
    ],
)
def test_wrong_arrays_are_refused(data, cause):
    with pytest.raises(package.Error, match=cause):
        picture(points=data)


def test_the_files_move_with_a_stored_scene_and_are_never_replaced(spimray):
    Path("a").mkdir()
    write_stack("a/v.tif", EMPTY)
    Path("a/p.png").write_text("x,y,z\n10,10,10\n")
    Path("a/n.swc").write_text("1 1 30 30 9 2 -1\n2 3 5 30 9 1 1\n")
    words = "render", "a/v.tif", "--points", "a/p.png", "--swc", "a/n.swc"
    spimray.fails(*words, "-o", "a/p.png", saying="is an input", status=2)
    spimray(*words, "-o", "a/f.png", "--save-scene", "a/s.json")
    Path("a").rename("b")
    assert json.loads(Path("b/s.json").read_text())["swc"] == "n.swc"
    spimray("render", "--scene", "b/f.png", "-o", "again.png")
    shown = read_png("again.png").astype(int)
    assert_array_equal(shown, read_png("b/f.png"))
    assert shown[10, 10].any() and abs(shown[10, 10] - shown[30, 30]).max() > 100


def test_a_movie_shows_each_time_points_own_points(spimray):
    np.save("v.npy", np.zeros((3, 4, 40, 40), np.uint8))
    Path("p.csv").write_text("t,x,y,z\n0,10,20,2\n1,20,20,2\n2,30,20,2\n")
    words = "v.npy", "--input-axes", "TZYX", "--points", "p.csv", "--size", "40x40", "--frames", 3
    spimray("movie", *words, "--time", "all", "--background", "transparent", "-o", "f/%d.png")
    for t in range(3):
        assert_allclose(centroid(read_png(f"f/{t}.png")[..., 3]), (10 + 10 * t, 20), atol=0.05)


def test_a_ball_in_a_lit_volume_is_lit_as_that_is():
    shown = picture(points=[MIDDLE], point_size=30, mode="lit", light="60,-40")[..., 0]
    assert shown[28, 28] > 1.3 * shown[12, 12]


@pytest.mark.parametrize(("others", "share"), [(30_000, 1), (2**17 - 400, 0.25)])
def test_a_draft_keeps_an_even_share_of_very_many_points(others, share):
    apart = np.indices((1, 20, 20)).reshape(3, -1).T * 2 + 1.0
    points = np.concatenate([apart, np.tile(apart[0], (others, 1))])
    look = {"window": (0, 1), "background": "transparent"}
    renderer = package.Renderer(EMPTY, points=points, size=160, pixel_size=0.25, **look)
    counts = [ndimage.label(renderer.render(draft=x).rgba[..., 3])[1] for x in (False, True)]
    assert counts == pytest.approx([400, 400 * share], abs=3)
