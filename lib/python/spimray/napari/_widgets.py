"""The plugin's two panels."""

import shlex
from pathlib import Path
from typing import Any

import napari
from magicgui import magic_factory
from napari.qt.threading import create_worker
from napari.utils.notifications import show_info

from .._library import decoded, listed, spim
from ._layers import filtered
from ._rendering import movie, render

EXAMPLES = {decoded(row[0].name): decoded(row[0].example) for row in listed(spim.filter_at)}
MOTIONS = ("picture", "turntable", "time-lapse")


def _filter(viewer: napari.Viewer, add: str = "", steps: str = "gaussian:sigma=1") -> None:
    """Filters the selected layers, as far as they are looked at.

    Parameters
    ----------
    add : str
        Appends a filter's example to the steps.
    steps : str
        As on the command line, with spaces between them. Triples are x,y,z.
    """
    layers = [layer for layer in viewer.layers.selection if hasattr(layer, "multiscale")]
    if not layers:
        show_info("Select an image or labels to filter")
    for layer in layers:
        for data, about, kind in filtered(layer, shlex.split(steps)):
            getattr(viewer, f"add_{kind}")(data, **about)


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
) -> Any:
    """Renders what napari shows, from every voxel.

    Parameters
    ----------
    output : Path
        A .png, or for a movie an .mp4, .webm or .gif.
    scale : float
        The picture's size, in sizes of the canvas.
    """

    def work() -> None:
        if make == "picture":
            render(viewer, scale, scale_bar=scale_bar).save(output)
        else:
            movie(viewer, output, scale, time_lapse=make == "time-lapse", scale_bar=scale_bar)

    done = {"returned": lambda _: show_info(f"Wrote {output}")}
    return create_worker(work, _connect=done, _progress={"desc": f"Rendering {output.name}"})


filter_widget = magic_factory(
    _filter, add={"choices": ["", *EXAMPLES]}, call_button="Filter", widget_init=_offer_examples
)
render_widget = magic_factory(
    _render,
    output={"mode": "w"},
    make={"choices": MOTIONS},
    scale={"min": 0.1},
    call_button="Render",
)
