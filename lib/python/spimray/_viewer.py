"""The viewer, which is a program of its own, so that Python needs no display library."""

import contextlib
import fcntl
import json
import os
import re
import shutil
import subprocess
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from . import _library, _messages, _notebook, _options, _tables
from ._calls import FilePath, Handle, call_for_text, encoded
from ._devices import byte_count, context
from ._errors import Error
from ._library import listed, spim
from ._scene import Scene
from ._source import Data, Source

PROGRAM = "spimray-view"
NAME_FILES = {"filter", "labels", "color", "points", "tracks", "swc", "point_color"}


def _fingerprint(scene: Scene) -> int:
    """Of its arrays' shapes, and the middle row of each."""
    mark = 0
    for source in (item for item in scene.inputs if isinstance(item, Source)):
        row = source[tuple(... if axis == "X" else n // 2 for axis, n in source._sides.items())]
        mark = zlib.crc32(repr(source.shape).encode() + row.tobytes(), mark)
    return mark


def _claim(folder: Path, stack: contextlib.ExitStack) -> bool:
    """Makes it ours alone. One that a killed process has left is taken over."""
    try:
        with contextlib.suppress(FileExistsError):
            folder.mkdir(0o700)
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        stack.callback(os.close, descriptor)
        facts = os.fstat(descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return facts.st_uid == os.getuid() and not facts.st_mode & 0o077 and facts.st_nlink > 0


@contextlib.contextmanager
def _folder_for(scene: Scene) -> Iterator[Path]:
    """The viewer knows its inputs by their paths. So the same arrays get the same folder, and it
    can offer the work of the last time."""
    folder = Path(tempfile.gettempdir(), f"spimray-{os.getuid()}-{_fingerprint(scene):08x}")
    with contextlib.ExitStack() as stack:
        if not _claim(folder, stack):
            folder = Path(tempfile.mkdtemp(prefix="spimray-"))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        (folder / "last.json").unlink(missing_ok=True)
        yield folder


def _on_disk(scene: Scene, folder: Path) -> Scene:
    def stored(item: str | Source, name: str) -> str:
        if isinstance(item, str):
            return item
        item.save(folder / f"{name}.ome.tif", overwrite=True)
        return str(folder / f"{name}.ome.tif")

    paths = [stored(item, f"array{i or ''}") for i, item in enumerate(scene.inputs)]
    files = {"labels": stored(scene.labels, "labels")} if scene.labels else {}
    for keyword, columns in scene.tables.items():
        files[keyword] = str(folder / f"{keyword}.csv")
        _tables.save(columns, files[keyword])
    return scene.having(paths if scene.sources else (), files)


def _hand_over(scene: Scene, path: Path) -> dict[str, str]:
    """Writes the scene with its URLs whole. Returns them by what a stored scene keeps of them."""
    stored = json.loads(call_for_text(spim.scene_to_json, scene.handle, encoded(path.parent)))
    whole: dict[str, str] = {}

    def mended(item: str, given: bytes) -> str:
        return whole.setdefault(item, os.fsdecode(given)) if b"://" in given else item

    inputs = listed(lambda i: spim.scene_input(scene.handle, i))
    stored["input"] = list(map(mended, stored["input"], inputs))
    if "filter" in stored:
        steps = listed(lambda i: spim.scene_word(scene.handle, b"filter", i))
        stored["filter"] = list(map(mended, stored["filter"], steps))
    if "labels" in stored:
        stored["labels"] = mended(stored["labels"], spim.scene_word(scene.handle, b"labels", 0))
    path.write_text(json.dumps(stored))
    return whole


def _options_in(path: Path) -> dict[str, Any]:
    """With paths that do not lead through its folder, which is about to go."""
    detour = re.compile(re.escape(str(path.parent)) + r"(/\.\.)+(?=/)")
    options = _options.read(Handle("scene", spim.scene_load, encoded(path)))
    for keyword in NAME_FILES & options.keys():
        options[keyword] = detour.sub(
            lambda way: os.path.realpath(way[0]).rstrip("/"), options[keyword]
        )
    return options


def _run(command: list[str]) -> None:
    ended = subprocess.run(
        command, env=_library.environment(), stderr=subprocess.PIPE, text=True, errors="replace"
    )
    lines = [line.removeprefix("spimray: ") for line in ended.stderr.splitlines()]
    if ended.returncode:
        cause = lines[-1] if lines else f"the viewer ended with status {ended.returncode}"
        raise Error(cause.removeprefix("error: "))
    for line in map(_messages.with_keywords, lines):
        if line.startswith("warning: "):
            _messages.warn(line.removeprefix("warning: "))
        else:
            _messages.logger.warning("%s", line)


def view(
    *inputs: Data,
    device: int | str | None = None,
    device_memory: int | str | None = None,
    scene: FilePath | None = None,
    allow_code: bool = False,
    allow_network: bool = False,
    notebook: bool | None = None,
    **options: Any,
) -> Mapping[str, Any]:
    """Opens the viewer on what `render` would show. Returns the options of its picture, for
    `render(array, **options)`.

    In a notebook it shows itself in the cell and returns at once, and the options follow the view.
    Arrays are read in place, also lazy ones.

    Elsewhere, or with `notebook=False`, it opens a window and waits until that is closed. Arrays
    reach the window through a file in the temporary folder, so pass a large store by its path.
    """
    start = Scene.start(scene, allow_code, allow_network).having(inputs, options)
    if _notebook.is_in_notebook() if notebook is None else notebook:
        return _notebook.Viewer(context(device, device_memory), start)
    program = shutil.which(str(_library.find(f"bin/{PROGRAM}") or PROGRAM))
    if not program:
        raise Error(
            "spimray was built without its viewer; install libsdl2-dev, libepoxy-dev, "
            "libimgui-dev and libcglm-dev, and then spimray again"
        )
    flags = ["--allow-code"] if allow_code or scene is None or "filter" in options else []
    flags += ["--allow-network"] if allow_network or scene is None else []
    flags += [] if device is None else [f"--device={device}"]
    flags += [] if device_memory is None else [f"--device-memory={byte_count(device_memory)}"]
    with _folder_for(start) as folder:
        first, last = folder / "first.json", folder / "last.json"
        whole = _hand_over(_on_disk(start, folder), first)
        _run([program, f"--scene={first}", f"--save-scene={last}", *flags])
        if not last.exists():  # nothing was shown, so a stored scene's code and hosts stay out
            return options
        chosen = _options_in(last)
    for keyword in {"filter", "labels"} & chosen.keys():
        chosen[keyword] = "\n".join(whole.get(x, x) for x in chosen[keyword].split("\n"))
    return chosen | start.extras
