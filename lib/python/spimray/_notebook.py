"""The viewer's page in a notebook. Its session runs in this process, to read arrays in place."""

import atexit
import ctypes as c
import functools
import importlib
import json
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from . import _library, _options
from ._calls import Handle, call
from ._devices import claim_driver
from ._errors import Error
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
        self._context, self._scene = context, scene  # the session borrows their arrays and device
        self._pointer = c.c_void_p()
        self._turn = threading.RLock()
        self._last_options: dict[str, Any] = {}
        call(_web().tab_create, context, scene.handle, c.byref(self._pointer))
        self._reporter = threading.Thread(target=self._report, args=[deliver], daemon=True)
        self._reporter.start()
        atexit.register(self.close)  # its threads may be reading an array through Python

    def _report(self, deliver: Callable[[bytes], None]) -> None:
        size = c.c_size_t()
        while report := _web().tab_report(self._pointer, c.byref(size)):
            deliver(c.string_at(report, size.value))

    def hear(self, order: Any) -> None:
        text = json.dumps(order).encode()
        with self._turn:
            if self._pointer:
                _web().tab_hear(self._pointer, text, c.c_size_t(len(text)))

    def options(self) -> dict[str, Any]:
        with self._turn:
            if self._pointer:
                shown = Handle("scene", _web().tab_scene, self._pointer)
                self._last_options = _options.read(shown) | self._scene.extras
            return dict(self._last_options)

    def close(self) -> None:
        with self._turn:
            if not self._pointer:
                return
            self.options()
            _web().tab_end(self._pointer)
            self._reporter.join()
            _web().tab_destroy(self._pointer)
            self._pointer = c.c_void_p()
            del self._context, self._scene
        atexit.unregister(self.close)


def page_files() -> dict[str, str]:
    rows = (row.contents for row in _library.listed(_web().page_file_at))
    return {row.name.decode(): row.text.decode() for row in rows}


@functools.cache
def _widget_class() -> Any:
    try:
        anywidget, traitlets = map(importlib.import_module, ("anywidget", "traitlets"))
    except ImportError as error:
        raise Error(
            "the viewer in a notebook needs anywidget; pip install it, and reload the page"
        ) from error
    files = page_files()
    traits = {"_esm": files["notebook.js"], "_files": traitlets.Dict(files).tag(sync=True)}
    return type("Page", (anywidget.AnyWidget,), traits)


class Viewer(Mapping[str, Any]):
    """What `view` gives in a notebook. It is the options of the picture on show, as they are now.

    `spimray.render(array, **viewer)` renders that picture, and `dict(viewer)` keeps it.
    """

    def __init__(self, context: Handle, scene: Scene) -> None:
        self.widget = _widget_class()()  #: for a layout of ipywidgets
        self._page = None  # of those that show the widget, the last to greet the session
        self._tab = Tab(context, scene, self._deliver)
        self.widget.on_msg(self._hear)
        self._shown_in = _shell().execution_count
        sys.modules["IPython.display"].display(self.widget)

    def _deliver(self, report: bytes) -> None:
        self.widget.send({"page": self._page}, [report])

    def _hear(self, _widget: Any, message: dict[str, Any], _buffers: Any) -> None:
        if message["order"]["do"] == "hello":
            self._page = message["page"]
        if message["page"] == self._page:
            self._tab.hear(message["order"])

    def close(self) -> None:
        """Frees the arrays and the device's memory. The last options stay."""
        self._tab.close()
        self.widget.on_msg(self._hear, remove=True)
        self.widget.send({"ended": True})

    def __getitem__(self, keyword: str) -> Any:
        return self._tab.options()[keyword]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tab.options())

    def __len__(self) -> int:
        return len(self._tab.options())

    def __repr__(self) -> str:
        return repr(self._tab.options())

    def _ipython_display_(self) -> None:
        """It shows itself when it is made, and so not again as the value of that cell."""
        if _shell().execution_count != self._shown_in:
            sys.modules["IPython.display"].display(self.widget)
