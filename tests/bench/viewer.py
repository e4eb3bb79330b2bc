"""Measures how the viewer keeps up with the hand, and prints the table of docs/performance.md.

It drags in the real window under Xvfb, so Mesa's software GL and the X server share the cores with
the ray caster. A frame counts when it has been painted.
"""

import argparse
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from Xlib import X
from Xlib.ext import xtest

import scenes
from bench import FOLDER, print_table
from support.files import write_sparse_stack
from support.viewer import Screen, Viewer

MOUSE_RATE, DRAG_SECONDS = 125, 1.5


def now():
    return time.clock_gettime(time.CLOCK_MONOTONIC_RAW)


def drag(viewer, direction):
    """Returns when the button went down and up, on the trace's clock."""
    x, (left, top) = viewer.screen.x, viewer.place("3D")
    viewer.point((left, top))
    viewer.rest()
    xtest.fake_input(x, X.ButtonPress, 1)
    pressed = now()
    for step in range(1, int(DRAG_SECONDS * MOUSE_RATE)):
        time.sleep(1 / MOUSE_RATE)
        xtest.fake_input(x, X.MotionNotify, x=left + step, y=top + direction * step // 3)
        x.flush()
    xtest.fake_input(x, X.ButtonRelease, 1)
    x.flush()
    return pressed, now()


def measure(viewer, drags):
    gaps, scales, waits = [], [], []
    for number in range(drags):
        pressed, released = drag(viewer, 1 if number % 2 else -1)
        last = viewer.rest()["panes"][0]
        frames = {}
        for state in viewer.states:
            if state["time"] > pressed:
                frames.setdefault(state["panes"][0]["count"], state)
        times = [pressed, *(s["time"] for s in list(frames.values())[1:] if s["time"] < released)]
        gaps += list(np.diff([*times, released]))
        scales += [
            state["panes"][0]["scene"]["size"][1] / last["scene"]["size"][1]
            for state in frames.values()
            if not state["panes"][0]["final"]
        ]
        waits.append(frames[last["count"]]["time"] - released)
    gaps, waits = 1e3 * np.array(gaps), 1e3 * np.array(waits)
    figures = [np.median(gaps), np.percentile(gaps, 99), gaps.max(), np.median(waits), waits.max()]
    width, height = last["scene"]["size"]
    return [f"{width}×{height}", f"{np.median(scales or [1]):.0%}", *map(round, figures)]


def first_picture(screen, folder):
    """Seconds from the command to a picture of a 64 GiB stack, a sparse file."""
    path = write_sparse_stack(Path(folder) / "large.tif", (4096, 4096, 4096), (1, 2, 3))
    start = now()
    with closing(Viewer(screen, folder, path, size=(1280, 720))) as viewer:
        viewer.wait(lambda state: state["panes"])
        return next(state["time"] for state in viewer.states if state["panes"]) - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drags", type=int, default=8)
    parser.add_argument("--windows", nargs="+", default=["1280x720", "1920x1080"])
    arguments = parser.parse_args()
    kind = "tissue" if scenes.TISSUE.exists() else "embryo"
    path, rows = scenes.file_of(kind, 512, FOLDER), []
    with closing(Screen("2560x1440")) as screen, tempfile.TemporaryDirectory() as folder:
        for window in arguments.windows:
            size = tuple(map(int, window.split("x")))
            with closing(Viewer(screen, folder, path, "--perspective", 40, size=size)) as viewer:
                measure(viewer, 1)
                rows.append([window.replace("x", "×"), *measure(viewer, arguments.drags)])
        seconds = first_picture(screen, folder)
    heading = ["window", "3D view", "drafts", "between frames: median", "99%", "longest"]
    print_table(
        f"The {kind} in perspective, ms", [*heading, "to full quality: median", "longest"], rows
    )
    print(f"\nThe first picture of a 64 GiB stack came {seconds:.1f} s after the command.")


if __name__ == "__main__":
    main()
