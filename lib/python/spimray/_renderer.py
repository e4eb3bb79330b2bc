"""From arrays and files to frames and movies."""

import ctypes as c
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from . import _library, _motion, _options
from ._calls import FilePath, Handle, Progress, Task, call, encoded
from ._devices import context
from ._errors import ArgumentError
from ._frame import LAYERS, Frame
from ._library import CONSTANTS, spim
from ._scene import Scene
from ._source import Data

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._keywords import Options, Start, Timeless

T = TypeVar("T")


@dataclass(frozen=True)
class Pick:
    """The voxel that a pixel shows."""

    channel: int
    voxel: tuple[int, ...]  #: z, y, x
    point: tuple[float, ...]  #: z, y, x in µm
    value: float


class Renderer:
    """Keeps data on the device between frames, and redoes only what a change calls for.

    It takes the inputs and keywords of `spimray.render`; they hold for all its frames. Threads that
    share a renderer take turns, and those with their own run side by side.
    """

    def __init__(
        self,
        *inputs: Data,
        device: int | str | None = None,
        device_memory: int | str | None = None,
        scene: FilePath | None = None,
        allow_code: bool = False,
        allow_network: bool = False,
        **options: "Unpack[Options]",
    ) -> None:
        self._scene = Scene.start(scene, allow_code, allow_network).having(inputs, options)
        self._handle = Handle("renderer", spim.renderer_create, context(device, device_memory))
        self._turn = threading.Lock()

    def set(self, *inputs: Data, **options: "Unpack[Options]") -> None:
        """Changes options for all later frames, and the inputs if any are given."""
        self._scene = self._scene.having(inputs, options)

    def changed(self) -> None:
        """Says that the voxels of its arrays have changed, so that it loads them again."""
        for source in self._scene.sources:
            source.changed()

    def close(self) -> None:
        """Closes its files and frees its device memory now. It may be used again."""
        with self._turn:
            spim.renderer_reset(self._handle)

    def __enter__(self) -> "Renderer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, scene: Scene, progress: Progress | None, work: Callable[[Task], T]) -> T:
        task = scene.task(progress)

        def in_turn() -> T:
            with self._turn:
                return work(task)

        return task.run(in_turn)

    def render(
        self,
        *inputs: Data,
        layers: Iterable[str] = ("values",),
        draft: bool = False,
        progress: Progress | None = None,
        **options: "Unpack[Options]",
    ) -> Frame:
        """One frame. Inputs and options that are given here hold for this frame alone.

        `draft` casts one ray a pixel however many voxels the pixel spans, so spots may be lost.
        """
        flags = CONSTANTS["SPIM_RENDER_DRAFT"] if draft else 0
        return self._render(self._scene.having(inputs, options), layers, flags, progress)

    def _render(
        self, scene: Scene, layers: Iterable[str], flags: int, progress: Progress | None
    ) -> Frame:
        bits = _layer_bits(layers)

        def work(task: Task) -> Handle:
            params = _library.RenderParams(layers=bits, flags=flags, **task.fields)
            return Handle("frame", spim.render, self._handle, scene.handle, params)

        return Frame(self._run(scene, progress, work), scene.extras)

    def pick(self, row: int, column: int, **options: "Unpack[Options]") -> Pick | None:
        """What `render(**options)` shows at a pixel; None if that is nothing."""
        scene, found = self._scene.having((), options), _library.Pick()

        def work(task: Task) -> None:
            params, u, v = _library.RenderParams(**task.fields), int(column), int(row)
            call(spim.renderer_pick, self._handle, scene.handle, params, u, v, found)

        self._run(scene, None, work)
        if not found.found:
            return None
        return Pick(found.channel, tuple(found.voxel[::-1]), tuple(found.point[::-1]), found.value)

    def movie(
        self,
        output: FilePath,
        *,
        frames: int = 0,
        fps: float = 0,
        turntable: bool = False,
        rock: float = 0,
        spin_axis: str | Sequence[float] | None = None,
        time: int | str | range | None = None,
        keyframes: FilePath | Sequence[Mapping[str, Any]] | None = None,
        shard: str | Sequence[int] | None = None,
        resume: bool = False,
        report: FilePath | None = None,
        progress: Progress | None = None,
        **options: "Unpack[Timeless]",
    ) -> None:
        """Writes an .mp4, .webm or .gif, or PNGs as in "frames/%04d.png", as `spimray movie` does.

        `time` may be "all" or a range. `spin_axis` is a name such as "-z", or a direction z, y, x.
        `keyframes` is a file, or a list of options that each have a "frame". If nothing moves, it
        is a turntable. `shard=(i, n)` and `resume` are for PNGs.
        """
        if isinstance(time, range):
            time = f"{time.start}:{time.stop}:{time.step}"
        times = time if isinstance(time, str) and (":" in time or time == "all") else None
        still = {"time": time} if time is not None and not times else {}
        scene, moves = self._scene.having((), {**options, **still}), _motion.keyframes(keyframes)
        axis, (index, count) = _motion.direction(spin_axis), _motion.share(shard)

        def work(task: Task) -> None:
            params = _library.MovieParams(
                output=encoded(output),
                report=None if report is None else encoded(report),
                frames=frames,
                fps=fps,
                keyframes=moves and moves.address,
                times=encoded(times) if times else None,
                spin_axis=axis,
                rock=rock,
                turntable=turntable,
                resume=resume,
                shard=index,
                shards=count,
                **task.fields,
            )
            try:
                call(spim.render_movie, self._handle, scene.handle, params)
            finally:  # no thread may go on reading arrays that their owner is about to free
                spim.renderer_prefetch(self._handle, None, c.c_size_t(0))

        self._run(scene, progress, work)


def _layer_bits(layers: Iterable[str]) -> int:
    names = {layers} if isinstance(layers, str) else set(layers)
    for name in names - LAYERS.keys():
        raise ArgumentError(_options.unknown("layer", name, LAYERS))
    return sum(LAYERS[name] for name in names)


def render(
    *inputs: Data,
    layers: Iterable[str] = ("values",),
    progress: Progress | None = None,
    **options: "Unpack[Start]",
) -> Frame:
    """Renders one picture. Each input, an array or a path, adds its channels to it.

    Arrays are YX or ZYX, unless they or `axes="TCZYX"` name their axes. `spacing` is (dz, dy, dx)
    in µm. `layers` names the float layers that the frame gets, of "values", "depth" and "normals".
    `progress(task, fraction)` may return False to cancel, and `progress=True` shows a bar.
    `device` and `device_memory` choose and limit the device. `scene` is a stored scene to start
    from; it runs its code only with `allow_code`, and reaches its hosts only with `allow_network`.

    `points` and `tracks` take a file, a result of `measure`, a data frame or a dictionary of
    columns, or rows of ([t,] z, y, x) and of (track, t, z, y, x) in µm.

    The other keywords are the command's long options with `_` for `-`. A text is spelled as on the
    command line, a tuple is in NumPy's order, and None is the default.
    """
    renderer = Renderer(*inputs, **options)
    return renderer._render(renderer._scene, layers, CONSTANTS["SPIM_RENDER_ONCE"], progress)


render.__doc__ = (render.__doc__ or "") + _options.describe()
