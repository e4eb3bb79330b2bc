"""Calling the library: statuses as exceptions, ownership, progress and Ctrl-C."""

import ctypes as c
import functools
import os
import threading
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, NoReturn, TypeVar

from . import _library, _messages
from ._errors import BY_STATUS, ArgumentError, Error
from ._library import decoded, spim

T = TypeVar("T")
FilePath = str | os.PathLike[str]
#: A callback that takes the task's name and the fraction done, or True for a bar.
Progress = Callable[[str, float], bool | None] | bool

# How long Ctrl-C waits for the library, which cannot stop a driver's compiler or a slow read.
GRACE_S = 0.5


def encoded(text: FilePath) -> bytes:
    result = os.fsencode(text)
    if b"\0" in result:
        raise ArgumentError(f"{text!r} holds a NUL character; take it out")
    return result


def call(function: Any, *arguments: Any) -> None:
    """Calls a function whose last parameter is the error."""
    error = _library.Error()
    passed = (c.byref(item) if isinstance(item, c.Structure) else item for item in arguments)
    status = function(*passed, c.byref(error))
    if status:
        raise BY_STATUS.get(status, Error)(_messages.with_keywords(decoded(error.message)))


def call_for_text(function: Any, *arguments: Any) -> str:
    text = c.c_char_p()
    call(function, *arguments, c.byref(text))
    result = os.fsdecode(text.value or b"")
    spim.text_free(text)
    return result


def _destroy(function: Any, pointer: c.c_void_p, process: int) -> None:
    if process == os.getpid():  # a forked child lacks the driver's threads, and would hang
        function(pointer)


class Handle:
    """Owns the `spim_<kind>` that a function makes, and stands for it in calls."""

    def __init__(self, kind: str, make: Any, *arguments: Any) -> None:
        self._as_parameter_ = pointer = c.c_void_p()
        call(make, *arguments, c.byref(pointer))
        destroy = getattr(spim, f"{kind}_destroy")
        weakref.finalize(self, _destroy, destroy, pointer, os.getpid()).atexit = False

    def __reduce__(self) -> NoReturn:
        raise TypeError("spimray's objects stay in their process; pass paths, or a frame's arrays")

    @property
    def address(self) -> int | None:
        return self._as_parameter_.value


#: Those that are under way.
TASKS: set["Task"] = set()


def all_cancelled(tasks: set["Task"]) -> bool:
    """For a callback that is not told which of the tasks it serves."""
    states = [task.cancelled for task in tuple(tasks)]
    return bool(states) and all(states)


@functools.cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """A forked child gets its own. More than one works only while abandoned calls wind down."""
    return ThreadPoolExecutor(thread_name_prefix="spimray")


class _Bar:
    """One line, in a terminal or a notebook, for all the stages of a call."""

    def __init__(self) -> None:
        from tqdm.auto import tqdm  # it takes as long to import as all of spimray

        self._line = tqdm(total=1, bar_format="{l_bar}{bar}| {elapsed}<{remaining}")
        self._stage = ""

    def __call__(self, stage: str, fraction: float) -> None:
        if stage != self._stage or fraction < self._line.n:
            self._stage = stage
            self._line.set_description(stage, refresh=False)
            self._line.reset()
        self._line.update(fraction - self._line.n)

    def close(self, is_done: bool) -> None:
        if is_done:
            self._line.n = 1
        self._line.close()


class Task:
    """One long call.

    Python raises KeyboardInterrupt in whatever code the main thread runs next. Were that one of our
    callbacks, ctypes would swallow it. So the main thread only waits, and a helper makes the call.
    """

    def __init__(self, progress: Progress | None = None, rosters: Iterable[set["Task"]] = ()):
        """While it runs, it is a member of `rosters`."""
        self._progress = progress
        self._rosters = [TASKS, *rosters]
        self._failure: BaseException | None = None
        self._warnings: list[str] = []
        self.cancelled = False
        self.cause: BaseException | None = None  # of a failure that the library reports

    @property
    def fields(self) -> dict[str, Any]:
        """For a struct of parameters."""
        return {"progress": _on_progress, "progress_user": self}

    def report(self, stage: bytes, fraction: float) -> bool:
        try:
            if callable(self._progress) and not self.cancelled:
                answer = self._progress(decoded(stage), fraction)
                self.cancelled |= answer is not None and not answer
        except BaseException as failure:
            self._failure, self.cancelled = failure, True
        return not self.cancelled

    def run(self, work: Callable[[], T]) -> T:
        """`work` must hold on to all that it uses, since it may outlast an interrupted caller."""
        bar, is_done = _Bar() if self._progress is True else None, False
        self._progress = bar or self._progress
        try:
            result, is_done = self._await(work), True
            return result
        finally:
            if bar:
                bar.close(is_done)
            self._warn()

    def _warn(self) -> None:
        while self._warnings:
            _messages.warn(self._warnings.pop(0))

    def _await(self, work: Callable[[], T]) -> T:
        main = threading.main_thread()
        if threading.current_thread() is not main or not main.is_alive():  # no helpers at exit
            return self._perform(work)
        helpers = _helpers(os.getpid())
        outcomes: list[Future[T]] = []
        try:
            outcomes.append(helpers.submit(lambda: self._perform(work)))
            # The signal may have gone to another thread, and then does not end the wait.
            while not wait(outcomes, 0.1).done:
                self._warn()
        except BaseException:
            self.cancelled = True
            wait(outcomes, GRACE_S)
            raise
        return outcomes[0].result()

    def _perform(self, work: Callable[[], T]) -> T:
        for roster in self._rosters:
            roster.add(self)
        outer = getattr(_messages.waiting, "warnings", None)  # a Source may be read in a callback
        _messages.waiting.warnings = self._warnings
        try:
            result = work()
        except Error as error:
            if self._failure is None:
                raise error from self.cause
        finally:
            _messages.waiting.warnings = outer
            for roster in self._rosters:
                roster.discard(self)
        if self._failure is not None:
            raise self._failure
        return result


_on_progress = _library.ProgressFn(Task.report)
