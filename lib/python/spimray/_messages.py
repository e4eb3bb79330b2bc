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
from ._library import CONSTANTS, decoded

logger = logging.getLogger("spimray")

#: While a thread works for a task, its `warnings` is the list in which they wait for the caller.
waiting = threading.local()

_KEYWORDS = {
    "overwrite": "overwrite=True",
    "resume": "resume=True",
    "allow-code": "allow_code=True",
    "allow-network": "allow_network=True",
    "exact": "exact=True",
    "voxel-size": "spacing=",
}
_FLAG = re.compile(rf"(?<=[ (])--({'|'.join(_KEYWORDS)})(?![\w-])")


def with_keywords(message: str) -> str:
    """For the command's flags that it names as a remedy."""
    return _FLAG.sub(lambda flag: _KEYWORDS[flag[1]], message)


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
