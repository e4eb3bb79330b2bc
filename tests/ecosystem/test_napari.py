"""The plugin in a real napari, whose own canvas is the reference for pictures."""

import threading
from pathlib import Path

import numpy as np
import pytest
import tifffile
from napari.utils import Colormap, progress
from npe2 import PluginManifest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageSequence
from scipy import ndimage

import spimray
import spimray.napari
from spimray.napari._reading import reader_for
from support import containers, vendor_files
from support.paths import ROOT

VOXELS = np.random.default_rng(4).integers(0, 4000, (2, 2, 6, 600, 520), np.uint16)


def spot(centre):
    volume = np.zeros((24, 32, 40), np.float32)
    volume[centre] = 1
    return (lambda blurred: blurred / blurred.max())(ndimage.gaussian_filter(volume, 2))


SPOTS = spot((8, 20, 30)) + spot((16, 8, 9))
CLOUDS = ndimage.gaussian_filter(np.random.default_rng(5).random((24, 32, 40), np.float32), 2)
CLOUDS = (CLOUDS - CLOUDS.min()) / np.ptp(CLOUDS)


@pytest.fixture
def viewer(make_napari_viewer, npe2pm, tmp_path, monkeypatch):
    npe2pm.register(PluginManifest.from_file(ROOT / "lib/python/spimray/napari/napari.yaml"))
    monkeypatch.chdir(tmp_path)
    return make_napari_viewer(show=True)


@pytest.fixture
def finish(qtbot):
    return lambda: qtbot.waitUntil(lambda: not progress._all_instances, timeout=60000)


def panel_of(viewer, verb):
    return viewer.window.add_plugin_dock_widget("spimray", f"{verb} with spimray")[1]


def test_a_pyramid_opens_lazily_with_its_place_and_channels(viewer, monkeypatch):
    spimray.Source(VOXELS, axes="TCZYX", spacing=(2, 0.5, 0.5), origin=(0, 10, 20)).save("a.zarr")
    sizes, read = [], spimray.Source.read
    counted = lambda *given: sizes.append((part := read(*given)).size) or part  # noqa: E731
    monkeypatch.setattr(spimray.Source, "read", counted)
    first, second = viewer.open("a.zarr", plugin="spimray")
    assert 0 < max(sizes) <= VOXELS[0, 0, 0].size
    assert first.multiscale and first.data[1].shape[-2:] == (300, 260)
    assert_array_equal(second.data[0][1, 2:][1, ::2, 5], VOXELS[1, 1, 3, ::2, 5])
    assert_allclose(first.data_to_world((1, 0, 0, 0)), (1, 1, 10.25, 20.25))


def test_a_stage_scan_is_sheared_into_its_true_shape(viewer):
    containers.put("in/a_Settings.txt", vendor_files.lattice_settings(step=0.3, angle=30))
    tifffile.imwrite("in/a_ch0_stack0000_0000001msecAbs.tif", VOXELS[0, 0, :, :20, :30])
    (layer,) = viewer.open("in", plugin="spimray")
    step = np.subtract(layer.data_to_world((1, 0, 0)), layer.data_to_world((0, 0, 0)))
    assert_allclose(abs(step), (0.15, 0, 0.3 * np.cos(np.radians(30))), atol=1e-6)
    assert (
        np.linalg.det(layer.affine.linear_matrix) * np.linalg.det(spimray.Source("in").affine) > 0
    )


def test_what_spimray_does_not_read_is_left_to_others(tmp_path):
    (tmp_path / "a.txt").write_text("notes")
    with pytest.warns(spimray.ResultWarning, match=r"a\.txt"):
        assert reader_for(str(tmp_path / "a.txt")) is None


def test_the_reader_sees_past_an_empty_plane_keeps_hues_and_tells_of_further_series(viewer):
    hollow = VOXELS[0, 0, :5, :40, :40] * np.array([1, 1, 0, 1, 1], np.uint16)[:, None, None]
    tifffile.imwrite("a.tif", hollow)
    tifffile.imwrite("a.tif", hollow[0, :9], append=True)
    with pytest.warns(spimray.ResultWarning, match="2 series"):
        (layer,) = viewer.open("a.tif", plugin="spimray")
    assert_allclose(layer.contrast_limits, (0, 4000), atol=40)
    tifffile.imwrite("b.tif", np.full((9, 9, 3), (200, 100, 50), np.uint8), photometric="rgb")
    assert [x.contrast_limits for x in viewer.open("b.tif", plugin="spimray")] == [[0, 255]] * 3


@pytest.mark.parametrize("held", [2**30, 0])
def test_the_filter_panel_adds_layers_where_their_source_lies(viewer, finish, monkeypatch, held):
    monkeypatch.setattr("spimray.napari._filtering.HELD_BYTES", held)
    place = {"scale": (5, 2, 1, 1), "translate": (10, 5, 0, 3), "rotate": 20}
    source = viewer.add_image(np.stack([SPOTS, SPOTS]), **place)
    panel = panel_of(viewer, "Filter")
    panel.steps.value = "threshold:value=0.5"
    panel.add.value = "label"
    panel()
    finish()
    labels = viewer.layers[-1]
    assert labels.as_layer_data_tuple()[2] == "labels"
    assert isinstance(labels.data, np.ndarray) == bool(held)
    assert_array_equal(labels.data[1], ndimage.label(SPOTS > 0.5)[0])
    assert_allclose(labels.data_to_world((1, 3, 4, 5)), source.data_to_world((1, 3, 4, 5)))
    panel(steps="crop:start=20,0,0")
    finish()
    cropped = viewer.layers[-1]
    assert cropped.as_layer_data_tuple()[2] == "labels"
    assert_allclose(cropped.data_to_world((1, 3, 4, 5)), source.data_to_world((1, 3, 4, 25)))


@pytest.mark.parametrize(
    ("shape", "about", "size"),
    [
        ((24, 32, 40), {"axis_labels": "tyx"}, (1, 3, 3)),
        ((2, 3, 4, 32, 40), {}, (1, 1, 3, 3, 3)),
        ((4, 6, 32, 40), {"axis_labels": "zcyx"}, (3, 1, 3, 3)),
        ((64, 160, 3), {"rgb": True}, (3, 3, 1)),
    ],
)
def test_a_filter_mixes_no_time_points_or_channels(viewer, finish, shape, about, size):
    layer = viewer.add_image(CLOUDS.reshape(shape), gamma=0.7, **about)
    panel_of(viewer, "Filter")(steps="maximum:size=3")
    viewer.layers.remove(layer)
    finish()
    assert_array_equal(viewer.layers[0].data, ndimage.maximum_filter(layer.data, size))
    assert (viewer.layers[0].gamma, viewer.layers[0].rgb) == (0.7, layer.rgb)


def centres(picture):
    light = (picture[..., :3] - 60.0).clip(0)
    return [ndimage.center_of_mass(light[..., part]) for part in range(3)]


@pytest.mark.parametrize(
    ("ndisplay", "order", "camera"),
    [
        (3, (0, 1, 2), {"angles": (20, 35, 10)}),
        (3, (2, 0, 1), {"angles": (-60, 5, 130), "perspective": 40}),
        (3, (0, 1, 2), {"angles": (10, 20, 0), "orientation": ("away", "down", "right")}),
        (2, (0, 2, 1), {"orientation": ("towards", "up", "right")}),
    ],
)
def test_a_picture_has_its_spots_where_naparis_has(viewer, ndisplay, order, camera):
    for color, centre, place in [
        ("red", (12, 8, 9), {"scale": (2, 1, 1)}),
        ("green", (8, 22, 30), {"scale": (2, 1, 1), "translate": (8, -6, 4)}),
        (
            "blue",
            (12, 20, 12),
            {"affine": [[2, 0, 0, 0], [0, 1, 0, 0], [0.5, 0, 1, 0], [0, 0, 0, 1]]},
        ),
    ]:
        viewer.add_image(spot(centre), colormap=color, blending="additive", gamma=0.8, **place)
    viewer.dims.order, viewer.dims.ndisplay = order, ndisplay
    viewer.dims.set_point(0, 24)
    viewer.scene.camera.update(camera)
    viewer.scene.camera.zoom *= 0.7
    theirs, ours = viewer.screenshot(flash=False), spimray.napari.render(viewer).image
    assert ours.shape[:2] == theirs.shape[:2]
    assert_allclose(centres(ours), centres(theirs), atol=2)
    assert_allclose(ours.max((0, 1)), theirs[..., :3].max((0, 1)), atol=12)


def difference(viewer, ours=None):
    """The mean one from the canvas, in grey levels."""
    theirs = viewer.screenshot(flash=False)[..., :3]
    assert theirs.std() > 10
    return abs(
        theirs - np.array(spimray.napari.render(viewer) if ours is None else ours, int)
    ).mean()


RED = {"colormap": "red"}
ADDED = {"colormap": "green", "blending": "additive", "data": CLOUDS[::-1]}
CUT = {"position": (20, 16, 25), "normal": (0.3, 0.2, 1)}
PLANE = {"position": (12, 16, 20), "normal": (1, 0.3, 0), "thickness": 1}
SCENES = {
    "translucent": (2, [RED, {"colormap": "viridis", "data": CLOUDS[::-1], "opacity": 0.7}]),
    "side by side": (2, [RED, {"colormap": "gray_r", "translate": (0, 0, 40)}]),
    "hidden": (
        2,
        [{"colormap": Colormap(["#200040", "orange", "cyan"])}, ADDED | {"visible": False}],
    ),
    "out of range": (2, [RED, ADDED | {"data": CLOUDS[:3]}]),
    "tilted": (2, [{"rotate": (10, 15, 5)}]),
    "rgb": (2, [{"data": np.dstack(CLOUDS[::8]), "rgb": True, "opacity": 0.6, "gamma": 1.5}]),
    "units": (3, [RED | {"units": "um"}, ADDED | {"units": "nm", "scale": [800] * 3}]),
    "a plane among volumes": (3, [RED, ADDED | {"data": CLOUDS[0], "translate": (0, 20)}]),
    "clipped": (3, [{"scale": (2, 1, 1), "experimental_clipping_planes": [CUT]}]),
    "plane": (3, [{"scale": (2, 1, 1), "depiction": "plane", "plane": PLANE}]),
    "attenuated": (3, [{"rendering": "attenuated_mip", "attenuation": 0.02, "scale": [3] * 3}]),
}


@pytest.mark.filterwarnings("error::spimray.ResultWarning")
@pytest.mark.parametrize("name", SCENES)
def test_a_picture_has_naparis_pixels(viewer, name):
    viewer.dims.ndisplay, layers = SCENES[name]
    for about in layers:
        viewer.add_image(**{"data": CLOUDS, "contrast_limits": (0, 1)} | about)
    viewer.reset_view()
    viewer.scene.camera.angles = (15, 30, 20)
    # napari's rays take other samples, which shows most at the edge of a cut.
    usual = 0.5 if viewer.dims.ndisplay == 2 else 2
    assert difference(viewer) < {"clipped": 4, "plane": 8}.get(name, usual)


def test_a_light_canvas_and_thick_slices_are_as_in_napari(viewer):
    layer = viewer.add_image(CLOUDS, opacity=0.8, scale=(2, 1, 1))
    viewer.canvas.background_color_override, viewer.dims.thickness = "white", (13, 0, 0)
    for layer.projection_mode in ("mean", "max", "min", "none"):
        assert difference(viewer) < 0.5


def test_labels_show_alone_and_what_is_left_out_is_named(viewer):
    numbers = ndimage.label(SPOTS.max(0) > 0.5)[0]
    layer = viewer.add_labels(numbers)
    viewer.add_points([[0, 0]], name="dots", opacity=0)
    for layer.show_selected_label in (False, True):
        with pytest.warns(spimray.ResultWarning, match="'dots' is left out"):
            ours = spimray.napari.render(viewer).image.any(2)
        theirs = viewer.screenshot(flash=False)[..., :3].any(2)
        assert (ours != theirs).sum() < 0.05 * theirs.sum()
    with pytest.raises(spimray.ArgumentError, match="scale bar needs a length"):
        spimray.napari.render(viewer, scale_bar=True)


def test_a_time_lapse_follows_the_slider_through_layers_of_other_steps(viewer):
    viewer.add_image(CLOUDS[:12:3], contrast_limits=(0, 1), **RED)
    viewer.add_image(**ADDED | {"data": CLOUDS[::12], "scale": (1.4, 1, 1), "translate": (1, 0, 0)})
    viewer.add_image(np.stack([CLOUDS[:4] / 2] * 3, -1), rgb=True, blending="additive")
    spimray.napari.movie(viewer, "%d.png", time_lapse=True)
    assert len(list(Path().glob("*.png"))) == 4
    for step in range(4):
        viewer.dims.set_current_step(0, step)
        assert difference(viewer, Image.open(f"{step}.png").convert("RGB")) < 0.5


def test_a_turntable_turns_about_the_vertical_of_the_canvas(viewer):
    viewer.add_image(spot((8, 20, 30)))
    viewer.dims.ndisplay, viewer.scene.camera.angles = 3, (50, 35, 60)
    spimray.napari.movie(viewer, "a.gif", 0.3, frames=4)
    frames = [np.array(x.convert("RGB")) for x in ImageSequence.Iterator(Image.open("a.gif"))]
    rows, columns = np.transpose([centres(frame)[0] for frame in frames])
    assert np.ptp(rows) < 1 and np.ptp(columns) > 20


def test_the_render_panel_writes_pictures_and_movies(viewer, finish):
    frames = np.stack([spot((12, 16, x)) for x in (10, 20, 30)])
    tifffile.imwrite("a.tif", frames, imagej=True, metadata={"axes": "TZYX"})
    (layer,) = viewer.open("a.tif", plugin="spimray")
    layer.colormap, layer.contrast_limits, viewer.dims.ndisplay = "viridis", (0, 1), 3
    panel = panel_of(viewer, "Render")
    panel(scale=0.5)
    finish()
    picture = np.asarray(Image.open("figure.png").convert("RGB")).reshape(-1, 3)
    assert_allclose(picture[picture[:, 1].argmax()], (253, 231, 37), atol=20)
    panel.make.value = "time-lapse"
    assert panel.output.value.name == "figure.mp4"
    panel(output=Path("a.gif"), scale=0.5)
    finish()
    assert Image.open("a.gif").n_frames == 3


@pytest.mark.parametrize("cancels", [False, True])
def test_the_render_panel_takes_the_view_at_the_click(viewer, finish, monkeypatch, cancels):
    layer, panel = viewer.add_image(CLOUDS), panel_of(viewer, "Render")
    expected, may_begin = spimray.napari.render(viewer).image, threading.Event()
    work = "napari.qt.threading.FunctionWorker.work"
    monkeypatch.setattr(work, lambda worker: may_begin.wait(60) and worker._func())
    panel(scale=1)
    layer.colormap, viewer.dims.ndisplay = "red", 3
    viewer.layers.clear()
    (bar,) = progress._all_instances
    if cancels:
        bar.cancel()
    may_begin.set()
    finish()
    assert not progress._all_instances and Path("figure.png").exists() != cancels
    if not cancels:
        assert_array_equal(Image.open("figure.png").convert("RGB"), expected)
