"""Labels have a colour each, and are never mixed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from reference.caster import camera_axes
from support import files, phantoms
from support.library import DEPTH, NORMALS, LibraryError


@pytest.fixture
def saved(tmp_path):
    def save(labels):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.tif"
        files.write_stack(path, labels)
        return str(path)

    return save


def colours(frame):
    return {tuple(pixel) for pixel in frame.rgb.reshape(-1, 3)} - {(0, 0, 0)}


@pytest.mark.parametrize("options", [{}, {"mode": "slice"}, {"reduce": (2, 2, 2)}], ids=str)
def test_labels_past_a_floats_precision_stay_apart(render, saved, options):
    labels = np.zeros((8, 12, 16), np.uint32)
    for i, label in enumerate([16777215, 16777216, 16777217, 2**32 - 1]):
        labels[2:6, 2:10, 4 * i : 4 * i + 4] = label
    camera = {"azimuth": 10, "elevation": 25, "size": (90, 70), **options}
    assert (
        len(colours(render(np.zeros_like(labels, np.uint16), labels=saved(labels), **camera))) == 4
    )


def test_the_nearest_label_shows_and_keeps_its_colour_from_behind(render_once, saved):
    labels, data = np.zeros((9, 1, 3), np.uint16), np.zeros((9, 1, 3), np.uint16)
    labels[2, 0, :2], labels[6, 0, 1:] = 7, 300
    front = render_once(data, labels=saved(labels)).rgb[0]
    back = render_once(data, labels=saved(labels), azimuth=180).rgb[0, ::-1]
    assert_array_equal(front[[0, 0, 2]], front)
    assert_array_equal(front[[0, 2, 2]], back)
    assert np.abs(front[0].astype(int) - front[2]).max() > 20


def test_neighbouring_numbers_look_different(render_once, saved):
    labels = np.arange(1, 501, dtype=np.uint16).reshape(1, 1, -1)
    frame = render_once(np.zeros_like(labels), labels=saved(labels), label_opacity=1)
    assert len(colours(frame)) == 500
    assert np.abs(np.diff(frame.rgb[0].astype(int), axis=0)).max(1).min() > 80


def test_labels_lie_over_the_data_and_leave_its_values_alone(render_once, saved):
    data = phantoms.blobs((10, 20, 24))
    path = saved((data > 12000).astype(np.uint16) * 3)
    plain, over = render_once(data), render_once(data, labels=path)
    solid = render_once(data, labels=path, label_opacity=1).rgb
    marked = data.max(0) > 12000
    assert_array_equal(over.values, plain.values)
    assert_array_equal(over.rgb[~marked], plain.rgb[~marked])
    assert_allclose(over.rgb[marked], (solid[marked] / 2 + plain.rgb[marked] / 2), atol=1)
    assert len({tuple(pixel) for pixel in solid[marked]}) == 1


def test_labels_stream_in_bricks_too(render_once, new_renderer, saved):
    data = phantoms.blobs((40, 44, 48), width=5)
    options = {"labels": saved(data // 6000), "azimuth": 140, "elevation": 30, "size": (50, 40)}
    streamed = new_renderer(memory=64 << 10)(data, exact=1, **options)
    assert_array_equal(streamed.rgb, render_once(data, **options).rgb)


def test_a_lit_label_has_the_depth_and_normals_of_its_ball(render_once):
    ball = phantoms.distance((40, 40, 40), (20, 20, 20)) < 15
    view = {"azimuth": 30, "elevation": 20, "size": (60, 60), "pixel_size": 0.5}
    frame = render_once(ball, filter="label", mode="lit", layers=DEPTH | NORMALS, **view)
    v, u = (np.mgrid[:60, :60] + 0.5 - 30) / 2
    within = np.hypot(u, v) < 12
    depth = -np.sqrt(225 - u[within] ** 2 - v[within] ** 2)
    points = np.stack([u[within], v[within], depth], -1) @ camera_axes(azimuth=30, elevation=20)
    assert np.abs(frame.depth[within] - depth).mean() < 0.2
    assert (
        np.degrees(np.arccos((frame.normals[within] * points / 15).sum(-1).clip(max=1))).mean() < 5
    )
    assert frame.rgb[20, 20].sum() > 1.3 * frame.rgb[46, 46].sum()


def test_lit_labels_stream_in_bricks(render_once, new_renderer, saved):
    data = phantoms.blobs((40, 44, 48), width=5)
    options = {"labels": saved(data // 6000), "azimuth": 140, "elevation": 30, "size": (50, 40)}
    options["label_style"] = "lit"
    streamed = new_renderer(memory=128 << 10)(data, exact=1, **options)
    assert_allclose(streamed.rgb, 1.0 * render_once(data, **options).rgb, atol=1)


@pytest.mark.parametrize("options", [{}, {"reduce": (2, 2, 2)}], ids=str)
def test_picked_labels_show_as_if_there_were_no_others(render_once, saved, options):
    labels = phantoms.noise((6, 20, 600)) % 40
    picked = np.where(np.isin(labels, [3, *range(10, 16), 39]), labels, 0)
    data = np.zeros_like(labels)
    frame = render_once(data, labels=saved(labels), label_ids="39,12-13,3,10-15", **options)
    assert_array_equal(frame.rgba, render_once(data, labels=saved(picked), **options).rgba)


@pytest.mark.parametrize("ids", ["0", "5-3", "2.5", "a", "-4"])
def test_what_is_no_label_is_refused(render_once, ids):
    with pytest.raises(LibraryError, match="neither a label"):
        render_once(np.zeros((1, 1, 1), np.uint16), label_ids=ids)


def test_outlines_are_each_labels_rim_and_leave_the_signal_within(render_once, new_renderer, saved):
    data = phantoms.blobs((5, 90, 100), width=14)
    labels = data // 7000
    options = {"mode": "slice", "labels": saved(labels), "label_style": "outline"}
    cross = ndimage.generate_binary_structure(2, 1)
    rim = (ndimage.morphological_gradient(labels[2], footprint=cross) > 0) & (labels[2] > 0)
    plain = render_once(data, mode="slice").rgb
    for render in render_once, new_renderer(memory=300 << 10):
        frame = render(data, **options)
        assert_array_equal(np.ptp(frame.rgb, axis=-1) > 0, rim)
        assert_array_equal(frame.rgb[~rim], plain[~rim])


def test_picking_among_no_labels_is_warned_of(new_renderer):
    render = new_renderer()
    render(np.ones((2, 2, 2), np.uint16), label_ids="3")
    assert any("'label-ids' has no effect" in message for message in render.messages)


@pytest.mark.parametrize("style", ["flat", "outline"])
@pytest.mark.parametrize("flips", [False, True])
def test_a_filters_labels_lie_over_their_signal_as_a_files_do(render_once, saved, style, flips):
    data = phantoms.blobs((10, 40, 48))
    signal = data[..., ::-1].copy() if flips else data
    labels, count = ndimage.label(signal > 12000, np.ones((3, 3, 3)))
    steps = ["flip:axis=x"] * flips + ["threshold:value=12000", "label:connectivity=3"]
    frame = render_once(data, filter="\n".join(steps), label_overlay=1, label_style=style)
    expected = render_once(signal, labels=saved(labels.astype(np.uint32)), label_style=style)
    assert count > 1
    assert_array_equal(frame.values, signal.max(0))
    assert_array_equal(frame.rgb, expected.rgb)
