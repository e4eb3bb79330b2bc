"""The viewer's page in a notebook. Its session runs in this process, to read arrays in place."""

import atexit
import ctypes as c
import dataclasses
import functools
import importlib
import json
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from . import _library, _options
from ._calls import Handle, Task, call
from ._devices import claim_driver
from ._errors import Error
from ._library import spim
from ._scene import Scene

MODULE = "spimray/libspimray-web.so"


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def is_in_notebook() -> bool:
    """IPython in a terminal has no kernel, and Spyder's console shows no widgets."""
    return hasattr(_shell(), "kernel") and not type(_shell()).__module__.startswith("spyder")


class _PageFile(c.Structure):
    _fields_ = (("name", c.c_char_p), ("text", c.c_char_p))


@functools.cache
def _web() -> c.CDLL:
    """See viewer/web/tab.h."""
    path = _library.find(f"lib/{MODULE}")
    if path is None:
        raise Error(
            "spimray was built without its viewer for browsers; install libturbojpeg0-dev and "
            "libcglm-dev, and then spimray again"
        )
    web = c.CDLL(str(path))
    web.page_file_at.restype = c.POINTER(_PageFile)
    web.tab_hear.restype = c.c_bool
    web.tab_report.restype = c.c_void_p
    return web


class Tab:
    """A session, and the thread that hands its reports to `deliver`."""

    def __init__(self, context: Handle, scene: Scene, deliver: Callable[[bytes], None]) -> None:
        claim_driver()
        self._context, self._start = context, scene  # the session borrows their device and arrays
        self._pointer = c.c_void_p()
        call(_web().tab_create, context, scene.handle, c.byref(self._pointer))
        self._reporter = threading.Thread(target=self._report, args=[deliver], daemon=True)
        self._reporter.start()

    def _report(self, deliver: Callable[[bytes], None]) -> None:
        size = c.c_size_t()
        while report := _web().tab_report(self._pointer, c.byref(size)):
            deliver(c.string_at(report, size.value))

    def hear(self, order: Any) -> None:
        text = json.dumps(order).encode()
        _web().tab_hear(self._pointer, text, c.c_size_t(len(text)))

    def scene(self) -> Scene:
        """Of the picture on show."""
        shown = Handle("scene", _web().tab_scene, self._pointer)
        return dataclasses.replace(self._start, handle=shown)

    def close(self) -> None:
        _web().tab_end(self._pointer)
        self._reporter.join()
        _web().tab_destroy(self._pointer)


@functools.cache
def _widget_class() -> Any:
    try:
        anywidget, traitlets = map(importlib.import_module, ("anywidget", "traitlets"))
    except ImportError as error:
        raise Error(
            "the viewer in a notebook needs anywidget; pip install it, and reload the page"
        ) from error
    rows = (row.contents for row in _library.listed(_web().page_file_at))
    files = {row.name.decode(): row.text.decode() for row in rows}
    traits = {"_esm": files["notebook.js"], "_files": traitlets.Dict(files).tag(sync=True)}
    return type("Page", (anywidget.AnyWidget,), traits)


class Viewer(Mapping[str, Any]):
    """What `view` gives in a notebook. It is the options of the picture on show, as they are now.

    `spimray.render(array, **viewer)` renders that picture, and `dict(viewer)` keeps it.
    """

    def __init__(self, context: Handle, scene: Scene) -> None:
        for index, item in enumerate(scene.inputs):
            if isinstance(item, str):  # one that does not open is an exception, not a black page
                opening = spim.scene_open, context, scene.handle, index
                Task().run(functools.partial(Handle, "source", *opening))
        self._context, self._scene = context, scene
        self._tab: Tab | None = None  # only while a page shows it, as it takes the device's memory
        self._page = None  # of those that show the widget, the last to greet the session
        self._turn = threading.RLock()  # a kernel may handle a widget's messages on another thread
        self.widget = _widget_class()()  #: for a layout of ipywidgets
        # ipywidgets keeps every widget, so that owns the arrays only until its output is cleared.
        self.widget.owner = self
        hear = weakref.WeakMethod(self._hear)
        self.widget.on_msg(lambda _, message, __: (method := hear()) and method(message))
        weakref.finalize(self, self.widget.close).atexit = False
        self._shown_in = _shell().execution_count
        sys.modules["IPython.display"].display(self.widget)

    def _hear(self, message: dict[str, Any]) -> None:
        with self._turn:
            if message["order"]["do"] == "hello":
                self._page = message["page"]
                self._wake()
            if not self._tab or message["page"] != self._page:
                return
            if message["order"]["do"] == "bye":
                self.close()
            else:
                self._tab.hear(message["order"])

    def _wake(self) -> None:
        if not self._tab:
            self._tab = Tab(self._context, self._scene, self._deliver)
            self.widget.owner = self
            atexit.register(self._sleep)  # its threads may be reading an array through Python

    def _sleep(self) -> None:
        with self._turn:
            if self._tab:
                self._scene = self._tab.scene()
                self._tab.close()
            self._tab = self.widget.owner = None

    def _deliver(self, report: bytes) -> None:
        self.widget.send({"page": self._page}, [report])

    def close(self) -> None:
        """Frees the device's memory, as clearing its output does. The options stay."""
        self._sleep()
        atexit.unregister(self._sleep)
        self.widget.send({"page": None})

    def _options(self) -> dict[str, Any]:
        with self._turn:
            scene = self._tab.scene() if self._tab else self._scene
        return _options.read(scene.handle) | scene.extras

    def __getitem__(self, keyword: str) -> Any:
        return self._options()[keyword]

    def __iter__(self) -> Iterator[str]:
        return iter(self._options())

    def __len__(self) -> int:
        return len(self._options())

    def __repr__(self) -> str:
        return repr(self._options())

    def _ipython_display_(self) -> None:
        """It shows itself when it is made, and so not again as the value of that cell."""
        if _shell().execution_count != self._shown_in:
            sys.modules["IPython.display"].display(self.widget)
