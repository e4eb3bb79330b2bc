"""A napari viewer's layers and camera as a scene."""

import contextlib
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
from .._messages import warn
from .._renderer import Renderer
from . import _colors
from ._layers import kind_of, micrometres
from ._slicing import Shown, canvas_from_world, shown, world_units

MODES = {
    "mip": "max",
    "minip": "min",
    "average": "mean",
    "attenuated_mip": "attenuated",
    "iso": "iso",
    "translucent": "lit",
    "additive": "blend",
}


def _slider_places(dims: Any, is_time_lapse: bool) -> list[Any]:
    if not is_time_lapse:
        return [dims.point]
    axis = min((axis for axis in dims.not_displayed if dims.nsteps[axis] > 1), default=None)
    if axis is None:
        raise ArgumentError("a time-lapse runs through the first slider, and napari shows none")
    start, _, step = dims.range[axis]
    before, after = dims.point[:axis], dims.point[axis + 1 :]
    return [(*before, start + i * step, *after) for i in range(dims.nsteps[axis])]


def _directions(viewer: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """Forward and down, in the canvas's depth, height and width."""
    camera = viewer.scene.camera
    if viewer.dims.ndisplay == 3:
        return np.array(camera.view_direction), -np.array(camera.up_direction)
    signs = [1 if way in ("down", "right") else -1 for way in camera.orientation2d]
    return np.array([math.prod(signs), 0, 0]), np.array([0, signs[0], 0])


def _angles(forward: NDArray[Any], down: NDArray[Any]) -> dict[str, float]:
    """Of unit vectors in x, y, z. docs/rendering.md has the turns."""
    azimuth, elevation = math.atan2(forward[0], forward[2]), math.asin(np.clip(forward[1], -1, 1))
    level = np.array([math.cos(azimuth), 0, -math.sin(azimuth)])
    right = np.cross(down, forward)
    roll = math.atan2(right @ np.cross(forward, level), right @ level)
    turns = {"azimuth": azimuth, "elevation": elevation, "roll": roll}
    return {name: round(math.degrees(turn), 9) for name, turn in turns.items()}


def _half_spaces(viewer: Any, layer: Any, its: Shown) -> list[list[float]]:
    """Rows (n, o) that keep the canvas's points p with n·p ≤ o."""
    planes = [x for x in layer.experimental_clipping_planes if x.enabled]
    rows = [[*np.negative(x.normal), -np.dot(x.normal, x.position)] for x in planes]
    if layer.depiction == "plane":  # it is given in the displayed axes of the data
        picks = canvas_from_world(viewer, layer)
        inverse = np.linalg.inv(its.affine @ picks[:, picks.any(0)].T)
        row = np.array([*layer.plane.normal, -np.dot(layer.plane.normal, layer.plane.position)])
        for sign in (1, -1):
            *normal, offset = sign * row @ inverse
            rows.append([*normal, layer.plane.thickness / 2 - offset])
    return rows


def _attenuation(layer: Any, its: Shown, longest: float, forward: NDArray[Any]) -> float:
    """napari's counts the way in voxels, and ours in the box's longest side."""
    voxels = np.linalg.norm(np.linalg.solve(its.affine[:3, :3], forward))
    return float(layer.attenuation * longest * voxels)


class View:
    """What a viewer shows now. It refers to no layer, so any thread may render it later."""

    def __init__(
        self, viewer: Any, scale: float, options: dict[str, Any], is_time_lapse: bool = False
    ) -> None:
        self._is_flat, self._is_time_lapse = viewer.dims.ndisplay == 2, is_time_lapse
        images, labels = self._choose(viewer, _slider_places(viewer.dims, is_time_lapse))
        drawn = images | labels
        self._inputs = list((images or labels).values())
        self._labels = next(iter(labels.values()), None)
        first = next(iter(drawn))
        across = canvas_from_world(viewer, first)[-2].argmax()
        unit = micrometres(world_units(viewer, first)[across])
        if unit is None and options.get("scale_bar"):
            raise ArgumentError("a scale bar needs a length as the unit of the layers; set theirs")
        self._take_camera(viewer, unit or 1, scale)
        behind = viewer.canvas.background_color[:3]
        self._options |= {"exact": True, "background": tuple(behind)}
        self._tables: list[tuple[_colors.Table, bool]] = []
        if images:
            self._take_looks(viewer, images, behind)
        for layer in labels:
            self._take_labels(layer)
        if not self._is_flat:
            self._take_cuts([_half_spaces(viewer, *pair) for pair in drawn.items()])
        self._given = options

    @staticmethod
    def _choose(viewer: Any, points: list[Any]) -> tuple[dict[Any, Shown], dict[Any, Shown]]:
        """The images, and the topmost labels."""
        found: dict[str, dict[Any, Shown]] = {"image": {}, "labels": {}}
        others = []
        for layer in (layer for layer in viewer.layers if layer.visible):
            if (kind := kind_of(layer)) not in found:
                others.append(layer)
            elif its := shown(viewer, layer, points):
                found[kind][layer] = its
        if not any(found.values()):
            raise ArgumentError("napari shows no image and no labels")
        labels = list(found["labels"].items())
        for layer in [*others, *dict(labels[:-1])]:
            warn(f"'{layer.name}' is left out; spimray draws the images and the topmost labels")
        if viewer.canvas.grid.enabled:
            warn("the layers are drawn on each other, and not in a grid")
        return found["image"], dict(labels[-1:])

    def _take_camera(self, viewer: Any, unit: float, scale: float) -> None:
        camera = viewer.scene.camera
        # Depth runs towards the eye in napari's usual world, and away from it in ours.
        signs = np.array([1 if self._is_flat or camera.handedness != "right" else -1, 1, 1])
        self._factors = signs * unit  # from the canvas to µm
        self._zero = (self._inputs[0].corners * self._factors).min(0)
        forward, self._down = (signs * way for way in _directions(viewer))
        center = (0, *camera.center[1:]) if self._is_flat else camera.center
        self._options: dict[str, Any] = {
            **_angles(forward[::-1], self._down[::-1]),
            "center": self._factors * center - self._zero,
            "size": tuple(round(scale * side) for side in viewer.canvas.size),
            "pixel_size": unit / camera.zoom / scale,
            "perspective": (not self._is_flat and camera.perspective) or None,
            "mode": "slice" if self._is_flat else None,
        }

    def _take_looks(self, viewer: Any, images: dict[Any, Shown], behind: Any) -> None:
        layers, inverts = list(images), _colors.are_inks(list(images))
        tables = _colors.tables(layers, self._inputs, self._is_flat, behind)
        each = [layer for layer, its in zip(layers, tables) for _ in its]
        modes = ["slice" if self._is_flat else MODES[layer.rendering] for layer in each]
        is_black = not any(behind) and not inverts
        self._tables = [
            (table, is_black or mode in ("iso", "lit"))
            for table, mode in zip((table for its in tables for table in its), modes)
        ]
        interpolation = layers[0].interpolation2d if self._is_flat else layers[0].interpolation3d
        self._options |= {
            "window": [tuple(layer.contrast_limits) for layer in each],
            "gamma": [layer.gamma for layer in each],
            "mode": modes,
            "invert": inverts,
            "iso": [layer.iso_threshold for layer in each] if "iso" in modes else None,
            "interpolation": "nearest" if interpolation == "nearest" else None,
        }
        if "attenuated" in modes:
            longest = np.ptp(np.concatenate([its.corners for its in self._inputs]), axis=0).max()
            forward = _directions(viewer)[0]
            rates = [_attenuation(layer, images[layer], longest, forward) for layer in each]
            self._options["attenuation"] = rates

    def _take_labels(self, layer: Any) -> None:
        self._options |= {
            "label_opacity": layer.opacity,
            "label_style": ("outline" if layer.contour else "flat") if self._is_flat else "lit",
            "label_ids": [layer.selected_label] if layer.show_selected_label else None,
        }

    def _take_cuts(self, of_layers: list[list[list[float]]]) -> None:
        """A scene's planes cut all that it holds."""
        first = np.reshape(of_layers[0], (-1, 4))
        if any(
            len(rows) != len(first) or (rows and not np.allclose(rows, first)) for rows in of_layers
        ):
            warn("the layers differ in their planes or clipping planes, so all are drawn whole")
            return
        normals = first[:, :3] / self._factors
        rows = np.column_stack([normals, first[:, 3] - normals @ self._zero])
        self._options["clip"] = rows / np.linalg.norm(normals, axis=1)[:, None]

    @contextlib.contextmanager
    def _renderer(self) -> Iterator[Renderer]:
        to_um = np.diag([*self._factors, 1])
        scene: Any = self._options | {"labels": self._labels and self._labels.source(to_um)}
        with tempfile.TemporaryDirectory() as folder:
            colors = [
                _colors.spelled(*x, Path(folder, f"{i}.lut")) for i, x in enumerate(self._tables)
            ]
            scene["color"] = colors or "black"  # labels alone are their own input
            with Renderer(*(x.source(to_um) for x in self._inputs), **scene | self._given) as made:
                yield made

    def render(self, progress: Progress | None) -> Frame:
        with self._renderer() as renderer:
            return renderer.render(progress=progress)

    def movie(self, output: FilePath, frames: int, fps: float, progress: Progress | None) -> None:
        if self._is_flat and not self._is_time_lapse:
            raise ArgumentError("a turntable needs napari's 3D view")
        motion: Any = {"time": "all"} if self._is_time_lapse else {"spin_axis": self._down}
        with self._renderer() as renderer:
            renderer.movie(output, frames=frames, fps=fps, progress=progress, **motion)


def render(
    viewer: Any, scale: float = 1, *, progress: Progress | None = None, **options: Any
) -> Frame:
    """What the viewer shows, from every voxel, at `scale` times the canvas's size.

    Other keywords are those of `spimray.render`, and override napari's settings.
    """
    return View(viewer, scale, options).render(progress)


def movie(
    viewer: Any,
    output: FilePath,
    scale: float = 1,
    *,
    time_lapse: bool = False,
    frames: int = 0,
    fps: float = 0,
    progress: Progress | None = None,
    **options: Any,
) -> None:
    """A full turn about the canvas's vertical, or all steps of the first slider. See `render`."""
    View(viewer, scale, options, time_lapse).movie(output, frames, fps, progress)
