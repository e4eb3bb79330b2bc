"""Runs a command many times, with another of its calls failing each time, and judges each end."""

import errno
import os
import re
import select
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from support.paths import FAULTY_COMMAND

ALL_FAULTS = bool(os.environ.get("SPIMRAY_ALL_FAULTS"))  # see ./dev faults
MEMORY, READ, WRITE, OPENCL = range(4)  # call_kind in trial.h
NEVER = 2**62
PATIENCE = 120  # seconds for one trial, which may have to compile kernels


@dataclass(frozen=True)
class Fault:
    kind: int
    code: int
    cause: str  # a pattern that the error must hold


FAULTS = {
    "memory": Fault(MEMORY, errno.ENOMEM, "out of memory|Cannot allocate memory|HOST_MEMORY"),
    "read": Fault(READ, errno.EIO, "Input/output error"),
    "write": Fault(WRITE, errno.ENOSPC, "No space left on device"),
    "device-memory": Fault(OPENCL, -4, "CL_MEM_OBJECT_ALLOCATION_FAILURE"),
    "device-resources": Fault(OPENCL, -5, "CL_OUT_OF_RESOURCES"),
    "device-lost": Fault(OPENCL, -36, "CL_INVALID_COMMAND_QUEUE"),
}


@dataclass
class Trial:
    status: int | None = None  # None if the process hung or died
    calls: int = 0
    failed: str = ""  # the function that failed first
    leaks: list[str] = field(default_factory=list)
    printed: str = ""
    report: str = ""


class Runner:
    """A faulty-spimray in the current folder, which starts anew after a crash."""

    def __init__(self, env=None):
        self.env, self.process = {**os.environ, **(env or {})}, None

    def __enter__(self):
        self.messages = tempfile.TemporaryFile(buffering=0)
        return self

    def __exit__(self, *_):
        self.stop()
        self.messages.close()

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
        self.process = None

    def descriptors(self):
        return set(os.listdir(f"/proc/{self.process.pid}/fd"))

    def listen(self):
        report, pipe = "", self.process.stdout
        while not re.search(r"^exit \d+\n", report, re.MULTILINE):
            piece = select.select([pipe], [], [], PATIENCE)[0] and pipe.read(1 << 16)
            if not piece:
                break
            report += piece.decode()
        return report

    def __call__(self, words, fault=FAULTS["memory"], first=NEVER, last=NEVER):
        is_fresh = not self.process
        if is_fresh:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self.messages}
            self.process = subprocess.Popen([FAULTY_COMMAND], **pipes, bufsize=0, env=self.env)
        self.messages.seek(0)
        self.messages.truncate()
        before = self.descriptors()
        line = "\t".join(map(str, [fault.kind, first, last, fault.code, *words]))
        self.process.stdin.write(f"{line}\n".encode())
        trial = Trial(report=self.listen())
        self.messages.seek(0)
        trial.printed = self.messages.read().decode(errors="replace")
        for key, value in re.findall(r"^(\w+) (.*)", trial.report, re.MULTILINE):
            if key == "exit":
                trial.status = int(value)
            elif key == "calls":
                trial.calls = int(value)
            elif key == "failed":
                trial.failed = value
        trial.leaks = [
            " in ".join(leak) for leak in re.findall(r"leaked (.*)\n([^(]*)", trial.report)
        ]
        if trial.status is None:
            self.stop()
        elif not is_fresh:
            trial.leaks += ["a file descriptor"] * len(self.descriptors() - before)
        return trial


def snapshot():
    """All that the current folder holds, with None for a folder. What a report says of the device
    is left out, since a fallback may change it."""
    found = {}
    for folder, folders, names in os.walk("."):
        found.update({f"{folder}/{name}"[2:]: None for name in folders})
        for name in names:
            with open(f"{folder}/{name}", "rb") as file:
                content = file.read()
            if name == "report.json":
                content = re.sub(rb'"(device|peak_device_bytes)": .*,\n', b"", content)
            found[f"{folder}/{name}"[2:]] = content
    return found


def restore(wanted, present):
    for name in sorted(present.keys() - wanted.keys(), reverse=True):
        (os.rmdir if present[name] is None else os.unlink)(name)
    for name, content in sorted(wanted.items()):
        if content is None:
            os.makedirs(name, exist_ok=True)
        elif present.get(name) != content:
            Path(name).write_bytes(content)


def differences(a, b):
    return sorted(name for name in a.keys() | b.keys() if a.get(name, 0) != b.get(name, 0))


class Sweep:
    """`words` run in the current folder, which holds their inputs.

    With `piecewise`, a failure may leave whole files, as a movie leaves its frames. `status` is
    that of a run without faults. `leaky` names a library that has leaks of its own."""

    def __init__(self, runner, words, piecewise=False, status=0, leaky=None):
        self.runner, self.words, self.piecewise, self.status = runner, words, piecewise, status
        self.bare, self.leaky = snapshot(), leaky
        self.result = self.result_of(())
        self.older = {
            name: content if content is None or name in self.bare else content + b"older"
            for name, content in self.result.items()
        }

    def result_of(self, more):
        restore(self.bare, snapshot())
        trial = self.runner([*self.words, *more])
        assert trial.status == self.status, trial.printed
        return snapshot()

    def is_right(self, trial, files):
        """A device short of memory may give the picture of the reduction that it announces."""
        reductions = re.findall(r"downsampled by (\d+,\d+,\d+)", trial.printed)
        return files == self.result or any(
            files == self.result_of(("--reduce", factors)) for factors in reductions
        )

    def complaint(self, trial, fault, before, files):
        if trial.status is None:
            return "it crashed or hung"
        leaks = [leak for leak in trial.leaks if not self.leaky or self.leaky not in leak]
        if leaks:
            return f"it leaked {leaks[0]}"
        if trial.status == self.status and self.is_right(trial, files):
            return None
        if trial.status == 0:
            return f"it succeeded with a wrong {differences(files, self.result)}"
        changed = differences(files, before)
        if self.piecewise or trial.failed == "rename":  # no system renames several files as one
            changed = set(changed) & set(differences(files, self.result))
        if changed:
            return f"it failed, but changed {sorted(changed)}"
        last_line = trial.printed.rstrip().rpartition("\n")[2]
        if trial.status != 1 or not last_line.startswith("spimray: error: "):
            return f"it ended with {trial.status}"
        return None if re.search(fault.cause, trial.printed) else "its message names no cause"

    def attempt(self, before, *plan):
        restore(before, self.present)
        trial = self.runner(self.words, *plan)
        self.present = snapshot()
        return trial

    def complaints(self, fault, stride=1):
        """Fails each call alone, over older outputs, and with all that follow it, without them."""
        self.present, self.trials, self.errors = snapshot(), 0, 0
        for before, lasting in ((self.older, False), (self.bare, True)):
            calls = self.attempt(before, fault).calls
            for first in range(1 + lasting * stride // 2, calls + 1, stride):
                plan = (fault, first, NEVER if lasting else first)
                trial = self.attempt(before, *plan)
                if trial.leaks:  # libraries keep some things from their first use on
                    trial = self.attempt(before, *plan)
                self.trials += 1
                self.errors += trial.status != 0
                complaint = self.complaint(trial, fault, before, self.present)
                if "downsampled" in trial.printed:
                    self.present = snapshot()
                if complaint:
                    yield f"call {first}{' and on' * lasting}: {complaint}", trial
                if trial.status is None:
                    self.attempt(before)


def explained(trial):
    """What it printed and reported, with the names of our functions for their addresses."""

    def name(place):
        if place[2] or "spimray" not in place[1] or not shutil.which("addr2line"):
            return f"  {place[2] or Path(place[1]).name}"
        words = ["addr2line", "-f", "-e", place[1], place[3]]
        return "  " + subprocess.check_output(words, text=True).split()[0]

    return trial.printed + re.sub(r"(?m)^(\S+)\((\w*)\+?(\w*)\) ?\[\w+\]$", name, trial.report)
