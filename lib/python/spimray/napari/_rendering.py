"""A napari viewer's layers and camera as a scene."""

import contextlib
import itertools
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._calls import FilePath, Progress
from .._errors import ArgumentError
from .._frame import Frame
from .._renderer import Renderer
from .._source import Source
from ._layers import finest, map_of, micrometres

MODES = {
    "mip": "max",
    "minip": "min",
    "average": "mean",
    "attenuated_mip": "attenuated",
    "iso": "iso",
    "translucent": "lit",
    "additive": "blend",
}


def _space(viewer: Any) -> list[int]:
    """The world's axes of depth, height and width, counted from the end."""
    return [-3, *(axis - viewer.dims.ndim for axis in viewer.dims.order)][-3:]


def _mirror(viewer: Any) -> NDArray[np.float64]:
    """Depth runs towards the eye in napari's usual world, and away from it in ours."""
    is_usual = viewer.dims.ndisplay == 3 and viewer.scene.camera.handedness == "right"
    return np.diag([-1.0 if is_usual else 1, 1, 1, 1])


def _source(viewer: Any, layer: Any, keeps_time: bool) -> Source:
    """Other axes are taken where their sliders stand; with `keeps_time`, all but the first."""
    space, data = _space(viewer), finest(layer)
    own = sorted(axis for axis in space if axis >= -layer.ndim)
    time = viewer.dims.order[0] - viewer.dims.ndim if keeps_time else None
    at = layer.world_to_data(viewer.dims.point)
    index: list[slice | int] = []
    letters, spatial = "", iter("ZYX"[-len(own) :])
    for axis, side in zip(range(-layer.ndim, 0), data.shape):
        is_kept = axis in own or axis == time
        index.append(slice(None) if is_kept else min(max(round(at[axis]), 0), side - 1))
        letters += next(spatial) if axis in own else "T" * is_kept
    affine = map_of(layer, space, own)
    if len(own) < 3 <= viewer.dims.ndim:  # napari shows a plane at any depth
        affine[0, 3] = viewer.dims.point[space[0]]
    affine[:3] *= micrometres(layer)
    letters += "C" * getattr(layer, "rgb", False)
    return Source(data[tuple(index)], axes=letters, affine=_mirror(viewer) @ affine)


def _lowest_corner(source: Source) -> NDArray[np.float64]:
    ends = [(-0.5, source._sides.get(axis, 1) - 0.5) for axis in "ZYX"]
    corners = np.array([[*corner, 1] for corner in itertools.product(*ends)]) @ source.affine.T
    return np.asarray(corners.min(0)[:3])


def _angles(forward: NDArray[Any], down: NDArray[Any]) -> dict[str, float]:
    """Of unit vectors in x, y, z. docs/rendering.md has the turns."""
    azimuth, elevation = math.atan2(forward[0], forward[2]), math.asin(np.clip(forward[1], -1, 1))
    level = np.array([math.cos(azimuth), 0, -math.sin(azimuth)])
    right = np.cross(down, forward)
    roll = math.atan2(right @ np.cross(forward, level), right @ level)
    turns = {"azimuth": azimuth, "elevation": elevation, "roll": roll}
    return {name: round(math.degrees(turn), 9) for name, turn in turns.items()}


def _camera(viewer: Any, first: Source, unit: float, scale: float) -> dict[str, Any]:
    camera, mirror = viewer.scene.camera, _mirror(viewer)[:3, :3]
    center = np.array(camera.center)
    if viewer.dims.ndisplay == 3:
        forward, down = mirror @ camera.view_direction, -mirror @ camera.up_direction
    else:
        signs = [1 if way in ("down", "right") else -1 for way in camera.orientation2d]
        forward, down = np.array([math.prod(signs), 0, 0]), np.array([0, signs[0], 0])
        center[0] = viewer.dims.point[_space(viewer)[0]] if viewer.dims.ndim > 2 else 0
    return _angles(forward[::-1], down[::-1]) | {
        "center": mirror @ center * unit - _lowest_corner(first),
        "size": tuple(round(scale * side) for side in viewer.canvas.size),
        "pixel_size": unit / camera.zoom / scale,
        "perspective": (viewer.dims.ndisplay == 3 and camera.perspective) or None,
    }


def _colors(layer: Any, lut: Path) -> list[str]:
    """One for each of its channels. A ramp from black is its top colour, and any other a table."""
    ramp = np.linspace(0, 1, 256)
    if layer.rgb:
        return ["red", "#00ff00", "#0000ff", "none"][: finest(layer).shape[-1]]
    table = 255 * layer.opacity * layer.colormap.map(ramp)[:, :3]
    if np.allclose(table, np.outer(ramp, table[-1]), atol=1):
        return ["#" + bytes(round(part) for part in table[-1]).hex()]
    lut.write_bytes(table.round().astype(np.uint8).T.tobytes())
    return [str(lut)]


def _appearance(viewer: Any, images: list[Any], folder: Path) -> dict[str, Any]:
    colors = [_colors(layer, folder / f"{i}.lut") for i, layer in enumerate(images)]
    each = [layer for layer, its in zip(images, colors) for _ in its]
    is_flat = viewer.dims.ndisplay == 2
    interpolation = images[0].interpolation2d if is_flat else images[0].interpolation3d
    modes = ["slice" if is_flat else MODES[layer.rendering] for layer in each]
    return {
        "color": ",".join(itertools.chain(*colors)),
        "window": [tuple(layer.contrast_limits) for layer in each],
        "gamma": [layer.gamma for layer in each],
        "mode": modes,
        "iso": [layer.iso_threshold for layer in each] if "iso" in modes else None,
        "interpolation": "nearest" if interpolation == "nearest" else None,
    }


@contextlib.contextmanager
def renderer_of(
    viewer: Any, scale: float, keeps_time: bool, options: dict[str, Any]
) -> Iterator[Renderer]:
    shown = [layer for layer in viewer.layers if layer.visible]
    images = [layer for layer in shown if layer.as_layer_data_tuple()[2] == "image"]
    labels = [layer for layer in shown if layer.as_layer_data_tuple()[2] == "labels"]
    if not images or len(labels) > 1:
        raise ArgumentError("show at least one image layer, and at most one of labels")
    if keeps_time and viewer.dims.ndim < 4:
        raise ArgumentError("a time-lapse needs layers of four dimensions")
    inputs = [_source(viewer, layer, keeps_time) for layer in images]
    with tempfile.TemporaryDirectory() as folder:
        scene: Any = _appearance(viewer, images, Path(folder)) | {"exact": True}
        scene |= _camera(viewer, inputs[0], micrometres(images[0]), scale)
        scene["background"] = tuple(viewer.canvas.background_color[:3])
        for layer in labels:
            scene |= {"labels": _source(viewer, layer, keeps_time), "label_opacity": layer.opacity}
            scene["label_style"] = "lit" if viewer.dims.ndisplay == 3 else None
        with Renderer(*inputs, **scene | options) as renderer:
            yield renderer


def render(
    viewer: Any, scale: float = 1, *, progress: Progress | None = None, **options: Any
) -> Frame:
    """What the viewer shows, from every voxel, at `scale` times the canvas's size.

    Other keywords are those of `spimray.render`, and override napari's settings.
    """
    with renderer_of(viewer, scale, False, options) as renderer:
        return renderer.render(progress=progress)


def movie(
    viewer: Any,
    output: FilePath,
    scale: float = 1,
    *,
    time_lapse: bool = False,
    frames: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> None:
    """A full turn from the viewer's camera, or all steps of its first slider. See `render`."""
    with renderer_of(viewer, scale, time_lapse, options) as renderer:
        time = "all" if time_lapse else None
        renderer.movie(output, time=time, frames=frames, progress=progress)
