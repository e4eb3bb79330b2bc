"""Labels have a colour each, and are never mixed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import files, phantoms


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
