"""Chromium, driven over its DevTools pipe, which needs no driver and opens no port."""

import base64
import fcntl
import json
import os
import select
import shutil
import signal
import subprocess
import time

PROGRAM = shutil.which("chromium-headless-shell") or shutil.which("chromium")

# It is to reach nothing but the test's own servers, and to start few processes.
FLAGS = """--headless --no-sandbox --remote-debugging-pipe --disable-gpu --no-first-run
    --disable-software-rasterizer --in-process-gpu --disable-background-networking --disable-sync
    --disable-component-update --disable-extensions --disable-breakpad --disable-dev-shm-usage
    --no-proxy-server --hide-scrollbars --disable-renderer-backgrounding
    --disable-background-timer-throttling --disable-backgrounding-occluded-windows""".split()
NO_LOOKUPS = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"

PATIENCE_S = 90  # the first picture may have to wait for the compiler

# The viewer is in the document, or in a notebook in a shadow root.
FIND = """window.$ = (selector) => (
    [...document.querySelectorAll("[data-lm-suppress-shortcuts]")].findLast((x) => x.shadowRoot)
    ?.shadowRoot ?? document).querySelector(selector);"""


def until(check, seconds=PATIENCE_S, about="it never came about"):
    end = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < end, about
        time.sleep(0.03)
    return result


class Chromium:
    def __init__(self, folder):
        (theirs_in, self._out), (self._in, theirs_out) = os.pipe(), os.pipe()

        def as_3_and_4():
            for number, end in enumerate([fcntl.fcntl(x, fcntl.F_DUPFD, 5) for x in theirs], 3):
                os.dup2(end, number)

        theirs = theirs_in, theirs_out
        self._process = subprocess.Popen(
            [PROGRAM, *FLAGS, NO_LOOKUPS, f"--user-data-dir={folder}/profile", "about:blank"],
            env={**os.environ, "HOME": str(folder), "LD_PRELOAD": ""},
            preexec_fn=as_3_and_4,
            close_fds=False,
            start_new_session=True,
            stderr=subprocess.DEVNULL,
        )
        for end in theirs:
            os.close(end)
        self._unread, self._count = b"", 0
        self.errors = []  # that pages have thrown
        self.downloads = folder / "downloads"
        self.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(self.downloads))

    def close(self):
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        os.close(self._in)
        os.close(self._out)

    def _read(self):
        while b"\0" not in self._unread:
            assert select.select([self._in], [], [], PATIENCE_S)[0], "the browser hangs"
            more = os.read(self._in, 1 << 20)
            assert more, "the browser has ended"
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        return json.loads(text)

    def post(self, method, session=None, **params):
        """Without waiting for the result."""
        self._count += 1
        message = {"id": self._count, "method": method, "params": params}
        message |= {"sessionId": session} if session else {}
        os.write(self._out, json.dumps(message).encode() + b"\0")

    def call(self, method, session=None, **params):
        self.post(method, session, **params)
        while (reply := self._read()).get("id") != self._count:
            if reply.get("method") == "Runtime.exceptionThrown":
                self.errors.append(reply["params"]["exceptionDetails"])
        assert "error" not in reply, reply
        return reply["result"]


class Page:
    """A window. Places are shares of an element's sides."""

    def __init__(self, browser, address, size=(1000, 560), prelude=""):
        self.browser = browser
        self._target = browser.call("Target.createTarget", url="about:blank", newWindow=True)
        self.session = browser.call("Target.attachToTarget", **self._target, flatten=True)[
            "sessionId"
        ]
        self.call("Runtime.enable")
        self.call("Page.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call("Page.addScriptToEvaluateOnNewDocument", source=FIND + prelude)
        self.resize(*size)
        self.call("Page.navigate", url=address)

    def close(self):
        self.browser.call("Target.closeTarget", **self._target)

    def call(self, method, **params):
        return self.browser.call(method, self.session, **params)

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)

    def __call__(self, expression):
        how = {"returnByValue": True, "awaitPromise": True, "userGesture": True}
        result = self.call("Runtime.evaluate", expression=expression, **how)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def until(self, expression):
        return until(lambda: self(f"window.$ && ({expression})"), about=expression)

    def rest(self):
        """Until the page has the exact picture of all that it has asked for."""
        self.until("$('.spimray')?.ariaBusy === 'false'")

    def text(self, selector):
        return self(f"$({selector!r}).textContent")

    def point(self, selector, across=0.5, down=0.5):
        self.until(f"$({selector!r})?.checkVisibility()")
        box = self(
            f"$({selector!r}).scrollIntoView({{block: 'nearest'}}),"
            f"$({selector!r}).getBoundingClientRect().toJSON()"
        )
        return {"x": box["x"] + across * box["width"], "y": box["y"] + down * box["height"]}

    def mouse(self, kind, point, **how):
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", **point, **how)

    def drag(self, selector, start, *ends, button="left"):
        points = [self.point(selector, *place) for place in (start, *ends)]
        self.mouse("Pressed", points[0], button=button, clickCount=1)
        for point in points[1:]:
            self.mouse("Moved", point, button=button)
        self.mouse("Released", points[-1], button=button, clickCount=1)

    def click(self, selector, across=0.5, down=0.5):
        self.drag(selector, (across, down))

    def touch(self, selector, *steps):
        """Each step has the place of each finger."""
        for i, places in enumerate(steps):
            fingers = [self.point(selector, *place) | {"id": n} for n, place in enumerate(places)]
            kind = "touchMove" if i else "touchStart"
            self.call("Input.dispatchTouchEvent", type=kind, touchPoints=fingers)
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def key(self, key, **how):
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, **how)

    def enter(self, selector, value):
        """Into a field or a menu."""
        self.until(f"$({selector!r})")
        self(
            f"$({selector!r}).value = {json.dumps(value)};"
            f"$({selector!r}).dispatchEvent(new Event('change'))"
        )

    def picture(self, selector=".picture canvas"):
        """The bytes of a PNG."""
        return base64.b64decode(self(f"$({selector!r}).toDataURL()").split(",")[1])

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
