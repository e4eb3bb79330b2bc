"""The library's messages, in Python's words and through Python's channels."""

import functools
import logging
import re
import sys
import threading
import warnings
from types import FrameType

from . import _library
from ._errors import ResultWarning
from ._library import CONSTANTS, decoded, listed, spim

logger = logging.getLogger("spimray")

#: While a thread works for a task, its `warnings` is the list in which they wait for the caller.
waiting = threading.local()

_OPTIONS = {decoded(row[0].name): row[0] for row in listed(spim.option_at)}
_SWITCHES = {"overwrite", "resume", "allow-code", "allow-network", "snake"} | {
    name for name, row in _OPTIONS.items() if row.type == CONSTANTS["SPIM_OPTION_FLAG"]
}
_OTHERS = {"device", "device-memory", "scene", "values", "grid", "overlap", "max-shift"}
_RENAMED = {"voxel-size": "spacing", "input-axes": "axes"}
# What follows a flag as its value, and not as the sentence's next word.
_VALUE = (
    r"'[^']*'|(?:all|auto|none|tiles|cpu|flat|slice|separate|x,y,z|[A-Z]+)\b"
    r"|(?:\w+[=:]|-?\d)(?:[^\s)]*[^\s),;])?"
)
_FLAG = re.compile(rf"(?<!\w)'[^']*'|(?<![^ (])--([a-z][a-z-]*)(?![\w{{=])(?: ({_VALUE}))?")


def _keyword(name: str) -> str:
    return _RENAMED.get(name, name.replace("-", "_"))


def _as_argument(found: re.Match[str]) -> str:
    name, value = found[1], found[2] or ""
    if name in _SWITCHES:
        return f"{_keyword(name)}=True {value}".strip()
    if value == "x,y,z":
        return f"{_keyword(name)}=(z, y, x)"
    if name == "measure":
        return f"spimray.measure {value}".strip()
    if name not in _OPTIONS and name not in _OTHERS:
        return found[0]
    is_spelled = re.fullmatch(r"'.*'|[-+.e\d]*", value)
    return f"{_keyword(name)}={value if is_spelled else repr(value)}"


def with_keywords(message: str) -> str:
    """For the command's flags that it names, unless they are quoted, as in a file's name."""
    message = re.sub(r"(?<=option ')[a-z-]+(?=')", lambda name: _keyword(name[0]), message)
    return _FLAG.sub(_as_argument, message)


def warn(message: str) -> None:
    """At the line that called the package."""
    if logger.hasHandlers():  # without one, logging would print it a second time
        logger.warning("%s", message)
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, ResultWarning, stacklevel=level)


@functools.lru_cache(256)
def _note_once(message: str) -> None:
    logger.warning("%s", message)


def _log(_: object, level: int, message: bytes) -> None:
    """A warning may be turned into an exception, which a callback could not raise."""
    text = with_keywords(decoded(message))
    if level == CONSTANTS["SPIM_LOG_DEBUG"]:
        logger.debug("%s", text)
    elif level == CONSTANTS["SPIM_LOG_NOTE"]:
        _note_once(text)
    elif getattr(waiting, "warnings", None) is None:
        warn(text)
    else:
        waiting.warnings.append(text)


on_log = _library.LogFn(_log)
