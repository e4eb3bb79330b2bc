"""A drag in the page of `spimray serve`, in Chromium, over a slow link that a proxy simulates."""

import argparse
import math
import tempfile
import time
from pathlib import Path

import numpy as np

from support.chromium import Chromium, Page
from support.serving import Proxy, Server

MOVES_PER_SECOND = 60

# Notes when each order leaves, and when each picture of the 3D view is drawn.
SPY = """
window.sent = {}, window.drawn = [], window.states = [];
const send = WebSocket.prototype.send, draw = CanvasRenderingContext2D.prototype.drawImage;
WebSocket.prototype.send = function (text) {
  const order = JSON.parse(text);
  if (order.do === "gesture") sent[order.n] = performance.now();
  send.call(this, text);
};
CanvasRenderingContext2D.prototype.drawImage = function (bitmap, x, top) {
  const { width, height, parentNode } = this.canvas;
  if (parentNode.matches(".picture") && bitmap.height === height)
    drawn.push([performance.now(), width]);
  draw.call(this, bitmap, x, top);
};
const parse = JSON.parse;
JSON.parse = (text) => {
  const value = parse(text);
  if (value.state?.heard in sent) states.push(performance.now() - sent[value.state.heard]);
  return value;
};
"""


def drag(page, seconds):
    """Round and round. Returns when it began and ended, in the page's milliseconds."""
    middle = page.point(".picture")
    page.mouse("Pressed", middle, button="left", clickCount=1)
    first, start = page("states.length = 0, performance.now()"), time.monotonic()
    for step in range(int(seconds * MOVES_PER_SECOND)):
        time.sleep(max(start + step / MOVES_PER_SECOND - time.monotonic(), 0))
        x, y = middle["x"] + 200 * math.sin(step / 40), middle["y"] + 90 * math.sin(step / 25)
        move = {"type": "mouseMoved", "x": x, "y": y, "button": "left"}
        page.browser.post("Input.dispatchMouseEvent", page.session, **move)
    last = page("performance.now()")
    page.mouse("Released", {"x": x, "y": y}, button="left", clickCount=1)
    return first, last


def measure(browser, server, megabits, round_trip_ms, seconds):
    with Proxy(server, rate=1e6 * megabits, delay=round_trip_ms / 2e3) as proxy:
        page = Page(browser, proxy.address, (1280, 560), SPY)
        page.click("[name=panels]")
        page.click("[name=slices]")
        page.resize(1280, 720 + page("innerHeight - $('.picture').clientHeight"))
        page.until("$('.picture canvas').height === 720")
        page.rest()
        drag(page, 1)  # so that the kernels are compiled
        page.rest()
        proxy.waits.clear()
        first, last = drag(page, seconds)
        released, (_, sizes, waits) = time.monotonic(), np.array(proxy.waits).T
        page.rest()
        exact = time.monotonic() - released
        widths = [width for when, width in page("drawn") if first < when <= last]
        answers = page("states")
        page.close()
    rate = 1e3 * len(widths) / (last - first)
    cells = [
        f"{megabits:g} Mbit/s, {round_trip_ms:g} ms",
        f"{rate:.0f}",
        f"{np.median(widths):.0f}",
        f"{8e-6 * sizes.sum() / seconds:.1f}",
        f"{1e3 * waits.max():.0f}",
        f"{np.median(answers):.0f} / {max(answers):.0f}",
        f"{exact:.1f}",
    ]
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--link", action="append", help="MBIT,ROUND_TRIP_MS; 20,50 by default")
    parser.add_argument("--seconds", type=float, default=5)
    wishes, words = parser.parse_known_args()
    print(
        "| link | frames/s | their width | Mbit/s used | longest queue, ms "
        "| answer to a move, median / worst, ms | exact after, s |\n" + "| --- " * 7 + "|"
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        browser = Chromium(Path(folder))
        try:
            with Server(*words or ["demo:"]) as server:
                for link in wishes.link or ["20,50"]:
                    measure(browser, server, *map(float, link.split(",")), wishes.seconds)
        finally:
            browser.close()


if __name__ == "__main__":
    main()
