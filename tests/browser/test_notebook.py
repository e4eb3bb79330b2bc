"""`spimray.view` in a notebook. Stand-ins for Jupyter carry the widget's messages to Chromium."""

import base64
import gc
import io
import json
import queue
import sys
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import spimray
from support.chromium import Page, until

# What anywidget does in the page.
FRONT_END = """(async (esm, files) => {
  const address = URL.createObjectURL(new Blob([esm], { type: "text/javascript" }));
  window.sent = [];
  const model = {
    get: () => files,
    send: (message) => sent.push(message),
    on: (_, listener) => (window.listener = listener),
    off: () => (window.listener = null),
  };
  const { render } = (await import(address)).default;
  window.show = async () => (window.clear = await render({ model, el: document.body }));
})"""


class Widget:
    def __init__(self):
        self.sent, self.is_closed = queue.SimpleQueue(), False

    def on_msg(self, listener):
        self.listener = listener

    def send(self, message, buffers=()):
        self.sent.put((message, [base64.b64encode(x).decode() for x in buffers]))

    def close(self):
        self.is_closed = True


class Lazy:
    """It notes the time points that are read."""

    def __init__(self, voxels):
        self._voxels, self.shape, self.dtype, self.times = voxels, voxels.shape, voxels.dtype, set()

    def __getitem__(self, index):
        self.times.update(np.ravel(np.arange(self.shape[0])[index[0]]))
        return self._voxels[index]


@pytest.fixture
def shown(monkeypatch):
    """The widgets that the notebook was asked to display."""
    widgets = []
    shell = SimpleNamespace(kernel=None, execution_count=1)
    modules = {
        "IPython": {"get_ipython": lambda: shell},
        "IPython.display": {"display": widgets.append},
        "anywidget": {"AnyWidget": Widget},
        "traitlets": {"Dict": lambda value: SimpleNamespace(tag=lambda sync: value)},
    }
    for name, members in modules.items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(**members))
    return widgets


def rest(page, widget):
    def relay():
        while not widget.sent.empty():
            message, buffers = map(json.dumps, widget.sent.get())
            page(f"listener?.({message}, {buffers}.map((x) => Uint8Array.fromBase64(x)))")
        for message in page("sent.splice(0)"):
            widget.listener(widget, message, [])
        return page("$('.spimray').ariaBusy === 'false' || !listener")

    until(relay)


def test_a_lazy_array_is_shown_gives_back_its_scene_and_is_let_go(browser, shown, blocks):
    array = Lazy(blocks)
    viewer = spimray.view(array, axes="TZCYX", time=1)
    (widget,) = shown
    assert viewer["time"] == "1" and not array.times

    page = Page(browser, "data:text/html,", (760, 400))
    page.until("!!document.body")
    page(f"{FRONT_END}({json.dumps(widget._esm)}, {json.dumps(widget._files)}).then(() => show())")
    rest(page, widget)
    page.drag(".picture", (0.5, 0.5), (0.6, 0.5))
    rest(page, widget)
    assert float(viewer["azimuth"]) > 10 and array.times == {1}
    picture = np.asarray(Image.open(io.BytesIO(page.picture())))
    assert picture[..., :3].any()
    assert np.array_equal(picture[..., :3], spimray.render(blocks, **viewer).image[..., :3])

    chosen = dict(viewer)
    viewer.close()
    until(lambda: rest(page, widget) or page("!!$('.offline')"))
    page.click(".picture")
    rest(page, widget)
    assert dict(viewer) == chosen and not page("!!$('.offline')")

    page("clear()")
    rest(page, widget)
    kept = weakref.ref(array)
    del viewer, array
    gc.collect()
    assert kept() is None and widget.is_closed


def test_a_file_that_does_not_open_is_an_exception(shown):
    with pytest.raises(spimray.Error, match="missing.tif"):
        spimray.view("missing.tif")
    assert not shown
