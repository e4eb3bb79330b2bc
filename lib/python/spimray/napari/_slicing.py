"""The voxels that napari's sliders leave of a layer, and where it draws them."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._source import Source
from ._layers import finest, in_space, kind_of, world_from_data

#: A slice for each of a layer's axes; None if the sliders lie outside it.
Cut = tuple[slice, ...] | None


class _Steps:
    """An array with a cut for each time point, which is projected along the axes `hidden`."""

    def __init__(self, data: Any, cuts: list[Cut], hidden: list[int], mode: str) -> None:
        self._data, self._cuts, self._hidden, self._mode = data, cuts, hidden, mode
        self._kept = [axis for axis in range(data.ndim) if axis not in hidden]
        self.shape = (len(cuts), *(data.shape[axis] for axis in self._kept))
        self.dtype = np.dtype(data.dtype) if mode == "labels" else np.result_type(data.dtype, "f")
        if chunks := getattr(data, "chunks", None):
            self.chunks = [1, *(chunks[axis] for axis in self._kept)]

    def __getitem__(self, index: tuple[Any, ...]) -> Any:
        time, *parts = index
        if (cut := self._cuts[time]) is None:
            nothing = np.array(0 if self._mode == "labels" else np.nan, self.dtype)
            return np.broadcast_to(nothing, self.shape)[index]
        # A channel comes as an integer, and is the last axis.
        given = dict(zip(self._kept, parts))
        thick = np.asarray(self._data[tuple(given.get(*x) for x in enumerate(cut))], self.dtype)
        project = getattr(np, self._mode) if self._mode in ("mean", "sum", "min") else np.max
        return project(thick, tuple(self._hidden))


@dataclass(frozen=True)
class Shown:
    """It refers to no layer, so any thread may read it."""

    voxels: Any
    axes: str
    affine: NDArray[np.float64]  #: from its z, y, x to the canvas's depth, height and width

    @property
    def sides(self) -> NDArray[np.int64]:
        return np.array([dict(zip(self.axes, self.voxels.shape)).get(axis, 1) for axis in "ZYX"])

    @property
    def corners(self) -> NDArray[np.float64]:
        ends = itertools.product(*((-0.5, side - 0.5) for side in self.sides))
        return np.asarray(np.array(list(ends)) @ self.affine[:3, :3].T + self.affine[:3, 3])

    def places_of(self, other: "Shown") -> NDArray[np.float64]:
        """Its corners, from 0 to 1 where they lie within these voxels."""
        indices = np.linalg.solve(self.affine[:3, :3], (other.corners - self.affine[:3, 3]).T).T
        return np.asarray((indices + 0.5) / self.sides)

    def source(self, scene_from_canvas: NDArray[np.float64]) -> Source:
        return Source(self.voxels, axes=self.axes, affine=scene_from_canvas @ self.affine)


def _span(point: float, margins: NDArray[np.float64], side: int) -> slice | None:
    """Rounded as napari does, which leaves out the last plane unless the margin ends on it."""
    start, last = round(point + margins.min()), round(point + margins.max())
    if last < 0 or start >= side:
        return None
    start = max(start, 0)
    return slice(start, max(last + int(np.isclose(last, point + margins.max())), start + 1))


def _cut(dims: Any, point: Any, affine: Any, hidden: list[int], shape: Any, is_thick: bool) -> Cut:
    """Like napari, it passes over what turns or shears the hidden axes into the others."""
    inverse, own = np.linalg.inv(affine), np.array(hidden, int) + dims.ndim + 1 - len(affine)
    linear = inverse[np.ix_(hidden, hidden)]
    at = linear @ np.array(point)[own] + inverse[hidden, -1]
    margins = linear @ np.array([np.negative(dims.margin_left), dims.margin_right]).T[own]
    spans = {x: _span(at[i], margins[i] * is_thick, shape[x]) for i, x in enumerate(hidden)}
    if None in spans.values():
        return None
    return tuple(spans.get(axis) or slice(None) for axis in range(len(shape)))


def world_units(viewer: Any, layer: Any) -> tuple[Any, ...]:
    """For the layer's axes. Where the layers' units do not fit together, napari ignores them."""
    return tuple((viewer.layers.units or layer.units)[-layer.ndim :])


def canvas_from_world(viewer: Any, layer: Any) -> NDArray[np.float64]:
    """Picks the displayed ones of the layer's axes: the last in the viewer's order."""
    lead = viewer.dims.ndim - layer.ndim
    order = [axis - lead for axis in viewer.dims.order if axis >= lead]
    return np.eye(layer.ndim + 1)[[*order[-viewer.dims.ndisplay :], -1]]


def shown(viewer: Any, layer: Any, points: list[Any]) -> Shown | None:
    """With a time point for each place of the sliders. None if it shows at none of them."""
    data, is_rgb = finest(layer), getattr(layer, "rgb", False)
    data = data[..., :3] if is_rgb else data
    scale = [(1 * own).m_as(unit) for own, unit in zip(layer.units, world_units(viewer, layer))]
    affine, picks = np.diag([*scale, 1]) @ world_from_data(layer), canvas_from_world(viewer, layer)
    kept = picks.any(0)
    hidden = np.flatnonzero(~kept).tolist()
    mode = str(layer.projection_mode)
    cuts = [_cut(viewer.dims, at, affine, hidden, data.shape, mode != "none") for at in points]
    cuts = cuts[:1] if cuts.count(cuts[0]) == len(cuts) else cuts
    if cuts == [None]:
        return None
    axes = "ZYX"[len(hidden) - layer.ndim :] + "C" * is_rgb
    place = in_space(picks @ affine[:, kept])
    if len(cuts) == 1 and cuts[0] and all(cuts[0][x].stop - cuts[0][x].start == 1 for x in hidden):
        index = tuple(x if x.start is None else x.start for x in cuts[0])
        return Shown(data[index], axes, place)
    steps = _Steps(data, cuts, hidden, "labels" if kind_of(layer) == "labels" else mode)
    return Shown(steps, "T" + axes, place)
