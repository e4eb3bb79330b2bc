"""The plugin's two panels."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import napari
from magicgui import magic_factory
from napari.qt.threading import create_worker
from napari.utils.notifications import show_info
from napari.utils.progress import cancelable_progress
from qtpy.QtCore import QTimer

from .._calls import Progress
from .._errors import CancelledError
from .._library import decoded, listed, spim
from ._filtering import filtering
from ._layers import LayerData, kind_of
from ._rendering import View

EXAMPLES = {decoded(row[0].name): decoded(row[0].example) for row in listed(spim.filter_at)}
MOTIONS = ("picture", "turntable", "time-lapse")


def _start(title: str, work: Callable[[Progress], Any], done: Callable[[Any], object]) -> None:
    """In a worker, with a bar among napari's activities. Its button, or quitting, ends it."""
    bar = cancelable_progress(total=100, desc=title)
    percent, timer = 0, QTimer()
    # The bar handles Qt's events as it moves, so a signal for each report would recurse.
    timer.timeout.connect(lambda: bar.update(percent - bar.n))

    def progress(_: str, fraction: float) -> bool:
        nonlocal percent
        percent = round(100 * fraction)
        return not (bar.is_canceled or worker.abort_requested)

    def run() -> Any:
        try:
            return work(progress)
        except CancelledError:
            return worker.quit()  # so that `done` is not called

    def close() -> None:
        timer.stop()
        bar.close()

    worker = create_worker(run, _connect={"returned": done}, _start_thread=False)
    worker.finished.connect(close)
    timer.start(200)
    worker.start()


def _filter_layer(viewer: napari.Viewer, layer: Any, steps: list[str]) -> None:
    def add(result: LayerData) -> None:
        data, about, kind = result
        getattr(viewer, f"add_{kind}")(data, **about)
        if kind == kind_of(layer):  # the two would mix
            layer.visible = False

    _start(f"Filtering {layer.name}", filtering(layer, steps), add)


def _filter(viewer: napari.Viewer, add: str = "", steps: str = "gaussian:sigma=1") -> None:
    """Filters the selected layers into new ones.

    Parameters
    ----------
    add : str
        Appends a filter's example to the steps.
    steps : str
        As on the command line, with spaces between them. Triples are x,y,z.
    """
    chosen = [layer for layer in viewer.layers if layer in viewer.layers.selection]
    layers = [layer for layer in chosen if kind_of(layer) in ("image", "labels")]
    if not layers:
        show_info("Select an image or labels to filter")
    for layer in layers:
        _filter_layer(viewer, layer, shlex.split(steps))


def _offer_examples(panel: Any) -> None:
    def append(name: str) -> None:
        if name:
            panel.steps.value = f"{panel.steps.value} {shlex.quote(EXAMPLES[name])}".strip()
            panel.add.value = ""

    panel.add.changed.connect(append)


def _render(
    viewer: napari.Viewer,
    output: Path = Path("figure.png"),
    make: str = "picture",
    scale: float = 2,
    scale_bar: bool = False,
) -> None:
    """Renders what napari shows, from every voxel.

    Parameters
    ----------
    output : Path
        A .png, or for a movie an .mp4, .webm or .gif.
    scale : float
        The picture's size, in sizes of the canvas.
    """
    view = View(viewer, scale, {"scale_bar": scale_bar}, make == "time-lapse")
    path = output.absolute()

    def work(progress: Progress) -> None:
        if make == "picture":
            view.render(progress).save(path)
        else:
            view.movie(path, 0, 0, progress)

    _start(f"Rendering {path.name}", work, lambda _: show_info(f"Wrote {path}"))


def _suit_the_suffix(panel: Any) -> None:
    def change(make: str) -> None:
        path = panel.output.value
        if path.name and (make == "picture") != (path.suffix == ".png"):
            panel.output.value = path.with_suffix(".png" if make == "picture" else ".mp4")

    panel.make.changed.connect(change)


filter_widget = magic_factory(
    _filter, add={"choices": ["", *EXAMPLES]}, call_button="Filter", widget_init=_offer_examples
)
render_widget = magic_factory(
    _render,
    output={"mode": "w"},
    make={"choices": MOTIONS},
    scale={"min": 0.1},
    call_button="Render",
    widget_init=_suit_the_suffix,
)
