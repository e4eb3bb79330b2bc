"""spimagine's VolumeRenderer over spimray's Renderer."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .._arrays import as_array
from .._axes import axes_of, named_axes
from .._errors import ArgumentError
from .._options import unknown
from .._renderer import Renderer
from .._source import Source
from . import _methods
from ._camera import Camera, Field, unit
from ._matrices import mat4_identity

Image = NDArray[np.float32]
METHODS = ("max_project", "max_project_part", "iso_surface", "iso_surface_new")


def _on_demand(compute: Callable[[], Field]) -> Callable[[], Image]:
    return functools.cache(lambda: compute().astype(np.float32))


def _volume(data: ArrayLike) -> NDArray[Any]:
    """As z, y, x if it names its axes, and with NaN where it is masked."""
    array = as_array(data)
    axes = axes_of(array, None) if named_axes(array) else None
    array = array if isinstance(array, np.ndarray) else np.asanyarray(array[...])
    if axes and sorted(axes) != sorted("ZYX"):
        raise ArgumentError(f"the data has the axes {axes}; give a (z, y, x) volume")
    if isinstance(array, np.ma.MaskedArray):
        array = np.where(array.mask, np.nan, array.data).astype(np.float32)
    return np.asarray(array.transpose([axes.index(axis) for axis in "ZYX"]) if axes else array)


def _fits(array: NDArray[Any], dtype: DTypeLike) -> bool:
    """Whether no value would wrap."""
    if np.dtype(dtype).kind == "f" or np.can_cast(array.dtype, dtype):
        return True
    return bool(array.min() >= 0 and array.max() <= 256 ** np.dtype(dtype).itemsize - 1)


class VolumeRenderer:
    """Casts a (z, y, x) volume into pictures of `size` = (width, height), row 0 at the bottom.

    The volume's longest side spans [-1, 1] about the origin, and both matrices start as identity.
    """

    dtypes = (np.float32, np.uint16, np.uint8)

    def __init__(self, size: Sequence[int] | None = None, interpolation: str = "linear") -> None:
        self._renderer = Renderer(interpolation=interpolation, window=(0, 1))
        self._negative = Renderer(interpolation=interpolation, window=(0, 1), filter="math:expr=-v")
        self._nearest = interpolation == "nearest"
        self._data: NDArray[Any] | None = None
        self._shape: tuple[int, ...] | None = None
        self.resize((200, 200) if size is None else size)
        self.set_dtype()
        self.set_units()
        self.set_min_val()
        self.set_max_val()
        self.set_gamma()
        self.set_alpha_pow()
        self.set_box_boundaries()
        self.set_modelView()
        self.set_projection()

    def resize(self, size: Sequence[int]) -> None:
        """`size` is (width, height). The outputs become black."""
        if len(size) != 2 or not all(side >= 1 and side == int(side) for side in size):
            raise ArgumentError(f"size={size!r} is not (width, height) in whole pixels")
        self.width, self.height = map(int, size)
        black = np.zeros((self.height, self.width), np.float32)
        self._keep(black, lambda: black, lambda: black + np.inf)

    def set_dtype(self, dtype: DTypeLike | None = None) -> None:
        """The type that `update_data` converts to."""
        wanted = np.dtype(np.float32 if dtype is None else dtype).type
        if wanted not in self.dtypes:
            raise NotImplementedError(f"{wanted.__name__} is not float32, uint16 or uint8")
        self.dtype = wanted

    def set_shape(self, dataShape: Sequence[int]) -> None:
        """(Nx, Ny, Nz) of the volumes that `update_data` will get."""
        self._shape = tuple(dataShape)[::-1]

    def set_data(self, data: ArrayLike, autoConvert: bool = True, copyData: bool = False) -> None:
        """Takes a volume of any shape. With `autoConvert`, other types become float32."""
        array = _volume(data)
        self.set_dtype(None if autoConvert and array.dtype.type not in self.dtypes else array.dtype)
        self.set_shape(array.shape[::-1])
        self.update_data(array, copyData)

    def update_data(self, data: ArrayLike, copyData: bool = False) -> None:
        """Loads new voxels of the present shape, in the present type if that has their range."""
        array = _volume(data)
        dtype = self.dtype if _fits(array, self.dtype) else np.float32
        array = array.astype(dtype, copy=bool(copyData))
        if array.ndim != 3:
            raise ArgumentError(f"the data has the shape {array.shape}; give a (z, y, x) volume")
        if self._shape not in (None, array.shape):
            raise ArgumentError(
                f"the data has the shape {array.shape}, not {self._shape}; use set_data for another"
            )
        source = Source(array, axes="ZYX", spacing=1)
        self._negative.close()
        self._negative.set(source)
        self._renderer.set(source)
        self._renderer.render(size=1, draft=True, azimuth=1, layers=())
        self._data, self._shape = array, array.shape

    def set_units(self, stackUnits: ArrayLike = (1.0, 1.0, 1.0)) -> None:
        """The voxel size (dx, dy, dz)."""
        units = np.array(stackUnits, float)
        if units.shape != (3,) or not (units > 0).all():
            raise ArgumentError(f"stackUnits={stackUnits!r} is not a positive (dx, dy, dz)")
        self.stackUnits = units

    def set_min_val(self, minVal: float = 0.0) -> None:
        """The value that gives 0."""
        self.minVal = minVal

    def set_max_val(self, maxVal: float = 0.0) -> None:
        """The value that gives 1; 0 leaves values as they are. Surfaces lie at half of it."""
        self.maxVal = maxVal

    def set_gamma(self, gamma: float = 1.0) -> None:
        """The power of the windowed value."""
        self.gamma = gamma

    def set_alpha_pow(self, alphaPow: float = 10.0) -> None:
        """How strongly `max_project_part` dims what lies behind."""
        self.alphaPow = alphaPow

    def set_box_boundaries(self, boxBounds: ArrayLike = (-1, 1, -1, 1, -1, 1)) -> None:
        """(xmin, xmax, ymin, ymax, zmin, zmax), where the volume spans [-1, 1] along each."""
        if np.shape(boxBounds) != (6,):
            raise ArgumentError(
                f"boxBounds={boxBounds!r} is not xmin, xmax, ymin, ymax, zmin, zmax"
            )
        self.boxBounds = np.array(boxBounds, float)

    def set_modelView(self, modelView: ArrayLike | None = None) -> None:
        """As OpenGL's; identity by default."""
        self.modelView = mat4_identity() if modelView is None else np.array(modelView, float)

    def set_projection(self, projection: ArrayLike | None = None) -> None:
        """As OpenGL's; identity by default, which looks along +z."""
        self.projection = mat4_identity() if projection is None else np.array(projection, float)

    @property
    def output_alpha(self) -> Image:
        """How far each ray runs from the near plane to the box, and 0 if it misses."""
        return self._alpha()

    @property
    def output_depth(self) -> Image:
        """How far each ray runs to its surface or maximum, and infinity if it has none."""
        return self._depth()

    def _keep(self, output: Field, alpha: Callable[[], Field], depth: Callable[[], Field]) -> None:
        #: The last picture, as height x width.
        self.output: Image = output.astype(np.float32)
        self._alpha, self._depth = _on_demand(alpha), _on_demand(depth)

    def render(
        self,
        data: ArrayLike | None = None,
        stackUnits: ArrayLike | None = None,
        minVal: float | None = None,
        maxVal: float | None = None,
        gamma: float | None = None,
        modelView: ArrayLike | None = None,
        projection: ArrayLike | None = None,
        boxBounds: ArrayLike | None = None,
        return_alpha: bool = False,
        method: str = "max_project",
        numParts: int = 1,
        currentPart: int = 0,
    ) -> Any:
        """Returns `output`, or that and `output_alpha`. The first eight arguments stay set."""
        if method not in METHODS:
            raise ArgumentError(unknown("method", method, METHODS))
        if not 0 <= currentPart < numParts:
            raise ArgumentError(f"there is no part {currentPart} of {numParts}; they count from 0")
        settings: list[tuple[Callable[[Any], None], Any]] = [
            (self.set_data, data),
            (self.set_units, stackUnits),
            (self.set_min_val, minVal),
            (self.set_max_val, maxVal),
            (self.set_gamma, gamma),
            (self.set_modelView, modelView),
            (self.set_projection, projection),
            (self.set_box_boundaries, boxBounds),
        ]
        for setter, value in settings:
            if value is not None:
                setter(value)
        if self._data is None:
            raise ArgumentError("there is no data to render; call set_data first")

        sides = np.multiply(self.stackUnits, self._data.shape[::-1])
        bounds = np.sort(np.reshape(self.boxBounds, (3, 2)))
        camera = Camera((self.width, self.height), sides, bounds, self.modelView, self.projection)
        if method == "max_project":
            self._project(self._data, camera)
        elif method == "max_project_part":
            self._project_part(self._data, camera, currentPart, numParts)
        else:
            self._find_surface(camera, is_new=method == "iso_surface_new")
        return (self.output, self.output_alpha) if return_alpha else self.output

    def _window(self, values: Field) -> Field:
        low, high = (float(self.minVal), float(self.maxVal)) if self.maxVal else (0.0, 1.0)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(np.fmin(np.fmax((values - low) / np.float32(high - low), 0), 1))

    def _cast(self, renderer: Renderer, camera: Camera, *layers: str, **options: Any) -> Any:
        layers, spacing = ("values", "depth", *layers), np.asarray(self.stackUnits)[::-1]
        options |= camera.options()
        return renderer.render(layers=layers, draft=True, spacing=spacing, **options)

    def _project(self, data: Field, camera: Camera) -> None:
        frame = self._cast(self._renderer, camera)
        peaks, at_end, end_depth = frame.values[0], np.False_, np.zeros(())
        if (abs(camera.bounds) < 1).any():  # the library's samples may lie a voxel from a cut
            ends, end_depth = _methods.brighter_end(data, camera, self._nearest)
            at_end = ~np.isnan(ends) & ~(peaks >= ends)
            peaks = np.fmax(peaks, ends)

        def depth() -> Field:
            return _or_infinity(np.where(at_end, end_depth, camera.distances(frame)))

        shown = np.where(np.isnan(peaks), 0, self._window(peaks.clip(0)) ** self.gamma)
        self._keep(shown, lambda: camera.span[0], depth)

    def _project_part(self, data: Field, camera: Camera, part: int, parts: int) -> None:
        loss = 0.1 * self.alphaPow
        peaks, depth = _methods.attenuated_maximum(
            data, camera, self._nearest, self._window, loss, part, parts
        )
        shown = peaks**self.gamma
        if part:
            depth = np.where(shown > self.output, depth, self.output_depth)
            shown = np.maximum(shown, self.output)
        self._keep(shown, lambda: camera.span[0], lambda: depth)

    def _find_surface(self, camera: Camera, is_new: bool) -> None:
        level = self.maxVal / 2
        above = np.float32(level + max(abs(level) * 1e-6, 1e-20))  # the level itself is outside
        frame = self._cast(self._renderer, camera, "normals", mode="iso", iso=above)
        depth, downhill = camera.distances(frame), frame.normals[0]
        began_inside = frame.values[0] > above
        if began_inside.any():  # where the library caps the cut, spimagine shows the far wall
            frame = self._cast(self._negative, camera, "normals", mode="iso", iso=-level)
            depth = np.where(began_inside, camera.distances(frame), depth)
            downhill = np.where(began_inside, frame.normals[0], downhill)

        found = ~np.isnan(depth)
        normals = unit(np.where(found, -downhill[::-1], 0) * camera.sides[:, None, None])
        if is_new:
            shown = _methods.shade(camera, _methods.blurred(normals), light_sign=-1)
        else:
            shown = _methods.shade(camera, normals, light_sign=1)
        alpha = np.where(found, depth, 0) if is_new else camera.span[0]
        self._keep(np.where(found, shown, 0), lambda: alpha, lambda: _or_infinity(depth))


def _or_infinity(distances: Field) -> Field:
    return np.where(np.isnan(distances), np.inf, distances)
