"""Takes docs/browser.png, a screenshot of the page with the demo."""

import tempfile
from contextlib import closing
from pathlib import Path

from support.chromium import Chromium, Page
from support.paths import ROOT
from support.serving import Server

if __name__ == "__main__":
    words = "demo: --azimuth 20 --elevation 20 --zoom 1.25 --time 3 --scale-bar".split()
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        closing(Chromium(Path(folder))) as browser,
        Server(*words) as server,
    ):
        page = Page(browser, server.address, (1280, 720))
        page.rest()
        page.mouse("Moved", page.point(".picture", 0.55, 0.45))
        page.until("$('.pointer').textContent.includes('[')")
        page.screenshot(ROOT / "docs/browser.png")
