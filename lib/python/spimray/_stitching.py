"""Finding where tiles truly lie."""

import ctypes as c
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from . import _library, _options, _storage
from ._calls import FilePath, Handle, Progress, Task, call, encoded
from ._devices import context
from ._errors import ArgumentError
from ._library import decoded, listed, spim
from ._scene import Scene
from ._source import Data, Source

Triple = tuple[float, ...]

_STATES = ("used", "used in plane", "contradicted", "ambiguous", "unmatched")


@dataclass(frozen=True)
class Tile:
    """Lengths are (z, y, x) in µm, or in voxels without a voxel size."""

    name: str
    position: Triple  #: of its first voxel's outer corner, from that of the first tile
    shift: Triple  #: from where its file had it
    registered: bool  #: otherwise it only follows its neighbours


@dataclass(frozen=True)
class Link:
    """The overlap of two tiles. Without a match, it has no shift and no residual."""

    tiles: tuple[int, ...]
    state: str  #: used, used in plane, contradicted, ambiguous or unmatched
    shift: Triple | None  #: of the second against the first, from where they started
    correlation: float
    residual: float | None  #: in voxels


@dataclass(frozen=True, eq=False)
class Stitching:
    """What `stitch` has found."""

    tiles: list[Tile]
    links: list[Link]
    _handle: Handle = field(repr=False)
    _scene: Scene = field(repr=False)

    @property
    def options(self) -> dict[str, Any]:
        """The keywords with which `render` and the others show the same inputs stitched."""
        scene = Handle("scene", spim.scene_copy, self._scene.handle)
        call(spim.stitching_apply, self._handle, scene)
        names = ("series", "dataset", "translate", "tile_shifts")
        return {name: text for name, text in _options.read(scene).items() if name in names}

    def fused(self) -> Source:
        """The tiles in their places as one volume, which is computed only where it is read."""
        result = Source.__new__(Source)
        result._begin(uses_device=True)
        result._linked = tuple(self._scene.sources)
        result._arrays = [array for source in result._linked for array in source._arrays]
        task = result._task(None)
        result._adopt(task.run(lambda: Handle("source", spim.stitching_fuse, self._handle)))
        return result

    def save(
        self,
        path: FilePath | None = None,
        *,
        report: FilePath | None = None,
        overwrite: bool = False,
        ome_zarr_version: str | None = None,
        resume: bool = False,
        progress: Progress | None = None,
    ) -> None:
        """Writes the positions as .txt (Fiji) or .xml (BigDataViewer), or the fused volume."""
        task = self._scene.task(progress)
        outputs = _outputs(self._scene, task, path, report, overwrite, ome_zarr_version, resume)
        task.run(lambda: call(spim.stitching_save, self._handle, outputs))


def _outputs(
    scene: Scene,
    task: Task,
    path: FilePath | None,
    report: FilePath | None,
    overwrite: bool,
    version: str | None,
    resume: bool,
) -> Any:
    for name in (name for name in (path, report) if name is not None):
        _storage.guard([voxels for source in scene.sources for voxels in source._arrays], name)
    return _library.StitchOutputs(
        result=None if path is None else encoded(path),
        report=None if report is None else encoded(report),
        overwrite=bool(overwrite),
        ome_zarr_version=None if version is None else str(version).encode(),
        resume=bool(resume),
        **task.fields,
    )


def _start(grid: Sequence[int] | None, overlap: float | Sequence[float] | None) -> dict[str, Any]:
    """The library has x first."""
    if grid is not None and not (
        _options.is_sequence(grid) and len(grid) in (2, 3) and all(n == int(n) > 0 for n in grid)
    ):
        raise ArgumentError(f"grid={grid!r} is not (rows, columns), or (layers, rows, columns)")
    given: Any = () if overlap is None else overlap
    shares = list(given)[::-1] if _options.is_sequence(given) else [given]
    if len(shares) > 3 or any(isinstance(share, str) or not 0 < share < 1 for share in shares):
        raise ArgumentError(f"overlap={overlap!r} is not a fraction of a tile, such as 0.1")
    return {
        "grid": () if grid is None else tuple(map(int, grid[::-1])),
        "overlap": tuple(shares + shares[-1:] * (3 - len(shares))),
    }


def _tile(row: Any) -> Tile:
    position, shift = tuple(row.position_um)[::-1], tuple(row.shift_um)[::-1]
    return Tile(decoded(row.name), position, shift, row.is_registered)


def _link(row: Any) -> Link:
    has_match = not math.isnan(row.residual)
    shift, residual = (tuple(row.shift_um)[::-1], row.residual) if has_match else (None, None)
    return Link(tuple(row.tiles), _STATES[row.state], shift, row.correlation, residual)


def stitch(
    *inputs: Data,
    output: FilePath | None = None,
    grid: Sequence[int] | None = None,
    overlap: float | Sequence[float] | None = None,
    snake: bool = False,
    max_shift: int | None = None,
    report: FilePath | None = None,
    overwrite: bool = False,
    ome_zarr_version: str | None = None,
    resume: bool = False,
    device: int | str | None = None,
    device_memory: int | str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Stitching:
    """Finds the tiles' true positions, as `spimray stitch` does.

    The tiles are the series of one file, those of a TileConfiguration.txt, or several files, arrays
    or sources. They start where they say, or else row by row in a `grid` of (rows, columns), with
    an `overlap` that is a fraction, 0.1 by default. It takes the keywords of `render` that choose
    the data, such as `channels`, `time` and `spacing`. `output` is as for `Stitching.save`.
    """
    scene = Scene.start(None, False, False).having(inputs, options)
    start = _start(grid, overlap)
    task = scene.task(progress)
    ctx = context(device, device_memory)
    params = _library.StitchParams(
        **task.fields, **start, snake=bool(snake), max_shift=math.ceil(max_shift or 0)
    )
    outputs = None
    if output is not None or report is not None:
        outputs = _outputs(scene, task, output, report, overwrite, ome_zarr_version, resume)
    handle = task.run(
        lambda: Handle("stitching", spim.stitch_to_files, ctx, scene.handle, params, outputs)
    )
    tiles = listed(lambda i: spim.stitching_tile(handle, c.c_int64(i)))
    links = listed(lambda i: spim.stitching_link(handle, c.c_int64(i)))
    return Stitching(
        [_tile(row.contents) for row in tiles],
        [_link(row.contents) for row in links],
        handle,
        scene,
    )
