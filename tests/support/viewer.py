"""Drives the real viewer on a virtual display, with xdotool, and follows its trace."""

import itertools
import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
from Xlib import X, Xatom, display, protocol

from support.paths import COMMAND

PATIENCE = 120  # seconds; only a failing test waits this long
BEADS = [(36, 10, 2), (9, 29, 9)]  # x, y, z of the one in each channel of the fixture `beads`


_numbers = itertools.count()


def wait_for(condition, what):
    """Returns the condition's first true result."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)
    return result


class Screen:
    """An Xvfb of our own, with no window manager."""

    def __init__(self, size="1400x900"):
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-noreset"]
        self.process = subprocess.Popen(
            [*command, "-dpi", "96", "-nolisten", "tcp"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.name = ":" + self.process.stdout.readline().decode().strip()
        self.env = {**os.environ, "DISPLAY": self.name, "LIBGL_ALWAYS_SOFTWARE": "1"}
        for name in "WAYLAND_DISPLAY", "GDK_SCALE", "SDL_VIDEODRIVER":
            self.env.pop(name, None)
        self.x = display.Display(self.name)

    def close(self):
        self.x.close()
        self.process.terminate()
        self.process.communicate()

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout

    def clipboard(self):
        command = ["xclip", "-selection", "clipboard", "-out"]
        return subprocess.check_output(command, env=self.env, text=True)


def stand_in_for_nice(log):
    """Gives a folder whose `nice` only logs what the viewer would compile beside the tests."""
    program = log.with_name(log.name + ".bin") / "nice"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\n(IFS="\t"; echo "$*") >> "{log}"\n')
    program.chmod(0o755)
    log.write_text("")
    return program.parent


class Viewer:
    """Places are pixels of the window, which stands in the screen's corner."""

    def __init__(self, screen, folder, *words, size=(1000, 700), env=None):
        self.screen, self.states, self.unread = screen, [], b""
        number = next(_numbers)
        trace, self.log = Path(folder) / f".trace{number}", Path(folder) / f".stderr{number}"
        own = {"SPIMRAY_VIEW_TRACE": str(trace), "XDG_STATE_HOME": str(Path(folder) / ".state")}
        self.warm_ups = Path(folder) / f".warm-ups{number}"
        own["PATH"] = f"{stand_in_for_nice(self.warm_ups)}:{os.environ['PATH']}"
        trace.write_bytes(b"")
        self.trace = trace.open("rb")
        screen.xdotool("mousemove", 0, 0)
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [COMMAND, "view", *map(str, words)],
                cwd=folder,
                env={**screen.env, **own, **(env or {})},
                stderr=log,
            )
        try:
            self.take_window(size)
        except BaseException:
            self.close()
            raise

    def take_window(self, size):
        self.wait(lambda state: state["paints"])
        screen, search = self.screen, ["search", "--onlyvisible", "--pid", self.process.pid]
        self.id = int(wait_for(lambda: screen.xdotool(*search), "the window").split()[-1])
        self.window = screen.x.create_resource_object("window", self.id)
        screen.xdotool("windowmove", self.id, 0, 0, "windowfocus", "--sync", self.id)
        self.resize(*size, rest=False)

    def close(self):
        self.process.kill()
        self.process.wait()
        self.trace.close()

    @property
    def state(self):
        *lines, self.unread = (self.unread + self.trace.read()).split(b"\n")
        self.states += map(json.loads, lines)
        return self.states[-1] if self.states else None

    def wait(self, condition):
        def check():
            assert self.process.poll() is None, self.log.read_text()
            return (state := self.state) and condition(state) and state

        return wait_for(check, "a state of the viewer")

    def do(self, *words):
        """Returns once the viewer has handled it: events keep their order, and Pause has no use."""
        marks = self.state["marks"]
        self.screen.xdotool(*words, "key", "--delay", 0, "Pause")
        return self.wait(lambda state: state["marks"] > marks)

    def rest(self):
        self.do()
        return self.wait(lambda state: state["at_rest"])

    @property
    def scene(self):
        """The document, in which what is left automatic has no key."""
        return self.rest()["scene"]

    @property
    def shown(self):
        """The scene of the picture in the 3D view."""
        return self.rest()["panes"][0]["scene"]

    def place(self, name, across=0.5, down=0.5):
        x, y, width, height = self.wait(lambda state: name in state["controls"])["controls"][name]
        return int(x + across * width), int(y + down * height)

    def keys(self, *names):
        self.do("key", *names)

    def type(self, text):
        self.screen.xdotool("type", "--delay", 0, "--", text)
        self.keys("Return")

    def point(self, place):
        self.do("mousemove", *map(int, place))

    def click(self, *targets, button=1, times=1):
        for target in targets:
            place = self.place(target) if isinstance(target, str) else map(int, target)
            self.do("mousemove", *place, "click", "--repeat", times, "--delay", 1, button)

    def fill(self, name, text):
        self.click(name)
        self.type(str(text))

    def drag(self, start, *stops, button=1):
        moves = [word for stop in stops for word in ("mousemove", *map(int, stop))]
        self.do("mousemove", *map(int, start), "mousedown", button, *moves, "mouseup", button)

    def drop(self, *paths):
        """Plays a file manager's part in the XDND protocol."""
        x = self.screen.x
        atom = x.intern_atom
        source = x.screen().root.create_window(-10, -10, 1, 1, 0, X.CopyFromParent)
        source.set_selection_owner(atom("XdndSelection"), X.CurrentTime)
        for kind, data in [
            ("XdndEnter", [5 << 24, atom("text/uri-list"), 0, 0]),
            ("XdndPosition", [0, 100 << 16 | 100, 0, atom("XdndActionCopy")]),
            ("XdndDrop", [0, 0, 0, 0]),
        ]:
            self.window.send_event(
                protocol.event.ClientMessage(
                    window=self.window, client_type=atom(kind), data=(32, [source.id, *data])
                )
            )
        x.flush()
        asked = wait_for(
            lambda: x.pending_events() and (e := x.next_event()).type == X.SelectionRequest and e,
            "the viewer to ask what was dropped",
        )
        uris = "".join(Path(path).resolve().as_uri() + "\r\n" for path in paths)
        asked.requestor.change_property(asked.property, asked.target, 8, uris.encode())
        fields = {name: getattr(asked, name) for name in ("time", "selection", "target")}
        asked.requestor.send_event(
            protocol.event.SelectionNotify(
                requestor=asked.requestor, property=asked.property or Xatom.PRIMARY, **fields
            )
        )
        x.sync()
        self.do()

    def resize(self, width, height, rest=True):
        self.do("windowsize", self.id, width, height)
        self.wait(lambda state: state["size"] == [width, height])
        if rest:
            self.rest()

    def pixels(self, name=None):
        """What the screen shows of a control, or of the whole window."""
        x, y, width, height = self.state["controls"][name] if name else (0, 0, *self.state["size"])
        raw = self.window.get_image(x, y, width, height, X.ZPixmap, 0xFFFFFFFF).data
        return np.frombuffer(raw, np.uint8).reshape(height, width, 4)[..., 2::-1]

    def wait_until_asleep(self, seconds):
        """Until none of its threads has run for that long."""
        if "libtsan" in Path(f"/proc/{self.process.pid}/maps").read_text():
            return  # the sanitizer's own thread never rests
        last = {"switches": None}

        def is_asleep():
            threads = Path(f"/proc/{self.process.pid}/task").glob("*/status")
            switches = [path.read_text().partition("voluntary_ctxt")[2] for path in threads]
            if switches != last["switches"]:
                last.update(switches=switches, time=time.monotonic())
            return time.monotonic() - last["time"] > seconds

        wait_for(is_asleep, "the viewer to fall asleep")

    def quit(self, status=0):
        self.screen.xdotool("key", "q")
        assert self.process.wait(PATIENCE) == status, self.log.read_text()


def records():
    """What the viewers of a test have kept, but for the list of recent files."""
    return sorted(path for path in Path(".state/spimray").glob("*") if path.name != "recent.json")


def bead_place(viewer, channel, name="3D"):
    """Where the screen shows a bead of the fixture `beads`: the first is green, and the second
    magenta. A slice's guides are never as pure."""
    viewer.rest()
    red, green, blue = np.moveaxis(viewer.pixels(name).astype(int), 2, 0)
    purity = np.minimum(red, blue) - green if channel else green - np.maximum(red, blue)
    rows, columns = np.nonzero(purity >= max(0.9 * purity.max(), 100))
    left, top = viewer.state["controls"][name][:2]
    return np.array([left + columns.mean() + 0.5, top + rows.mean() + 0.5])
