"""The viewer, which is a program of its own, so that Python needs no display library."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from . import _library, _options
from ._calls import FilePath, call, encoded
from ._devices import byte_count, logger
from ._errors import Error
from ._library import spim
from ._scene import Scene
from ._source import Data, Source

PROGRAM = "spimray-view"


def _on_disk(scene: Scene, folder: Path) -> Scene:
    def stored(item: str | Source, name: str) -> str:
        if isinstance(item, str):
            return item
        item.save(folder / f"{name}.ome.tif")
        return str(folder / f"{name}.ome.tif")

    paths = [stored(item, f"array{i or ''}") for i, item in enumerate(scene.inputs)]
    return scene.having(paths, {"labels": stored(scene.labels, "labels")} if scene.labels else {})


def view(
    *inputs: Data,
    device: int | str | None = None,
    device_memory: int | str | None = None,
    scene: FilePath | None = None,
    allow_code: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Opens the viewer on what `render` would show, and waits until its window is closed.

    Returns the options of the last picture, for `render(array, **options)`. Arrays reach the viewer
    through a file in the temporary folder, so pass a large store by its path.
    """
    program = shutil.which(str(_library.find(f"bin/{PROGRAM}") or PROGRAM))
    if not program:
        raise Error(
            "spimray was built without its viewer; install SDL2, libepoxy and Dear ImGui with "
            "their headers, and then spimray again"
        )
    start = Scene.start(scene, allow_code).having(inputs, options)
    flags = ["--allow-code"] if allow_code or scene is None else []
    flags += [] if device is None else [f"--device={device}"]
    flags += [] if device_memory is None else [f"--device-memory={byte_count(device_memory)}"]
    with tempfile.TemporaryDirectory(prefix="spimray-") as name:
        folder = Path(name)
        first, last = folder / "first.json", folder / "last.json"
        call(spim.scene_save, _on_disk(start, folder).handle, encoded(first))
        command = [program, f"--scene={first}", f"--save-scene={last}", *flags]
        ended = subprocess.run(command, stderr=subprocess.PIPE, text=True, errors="replace")
        lines = [line.removeprefix("spimray: ") for line in ended.stderr.splitlines()]
        if ended.returncode:
            cause = lines[-1] if lines else f"the viewer ended with status {ended.returncode}"
            raise Error(cause.removeprefix("error: "))
        for line in lines:
            logger.warning("%s", line)
        chosen = _options.read((Scene.start(last, True) if last.exists() else start).handle)
    return chosen | start.extras
