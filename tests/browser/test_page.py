"""The page in Chromium, behind a proxy's prefix. A browser is slow to start, so it is one visit."""

import io
import shlex
from urllib.parse import parse_qsl

import numpy as np
from PIL import Image

from support.chromium import Page, until
from support.serving import Proxy


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


def view_of(page, **having):
    """What the address says, once that has these options. None is one that it lacks."""

    def fits():
        view.clear()
        view.update(parse_qsl(page("location.hash.slice(1)")))
        return all(
            x(view.get(name)) if callable(x) else view.get(name) == x for name, x in having.items()
        )

    view = {}
    page.rest()
    until(fits, 20, view)
    return view


def near(expected, margin):
    return lambda text: text and abs(float(text) - expected) < margin


def reset(page):
    """The address follows with a delay, and would pass for that of the next gesture."""
    page.key("r")
    view_of(page, center=None, zoom=None)


def names_stay_text_and_the_pointer_reads_a_voxel(page, blocks):
    assert page.text(".channel .switch") == "<img src=x onerror=window.hacked=1>"
    assert page("document.title").startswith("<b>") and not page("window.hacked || !!$('img, b')")
    assert "token" not in page("location.href") and not page("document.cookie")
    page.mouse("Moved", page.point(".picture"))
    page.until("$('.pointer').textContent.includes(': 1000')")
    page.mouse("Wheel", page.point(".slices .pane"), deltaX=0, deltaY=500)
    page.until("$('.slices .caption').textContent.includes('z 11.5')")
    page.mouse("Moved", page.point(".slices .pane", 0.3, 0.6))
    page.until("$('.pointer').textContent.includes(', 11]')")
    page.rest()
    line = page.text(".pointer")
    x, y, z = map(int, line.split("[")[1].split("]")[0].split(","))
    assert line.endswith(f"second: {blocks[0, z, 1, y, x]}")


def the_mouse_and_fingers_steer(page):
    page.key("1", code="Digit1")
    page.drag(".picture", (0.5, 0.5), (0.55, 0.5), (0.6, 0.5))
    width, height = page("[$('.picture').clientWidth, $('.picture').clientHeight]")
    view_of(page, azimuth=near(200 * 0.1 * width / min(width, height), 0.5), elevation="0")
    page.touch(".picture", [(0.4, 0.5), (0.6, 0.5)], [(0.3, 0.5), (0.7, 0.5)])
    view_of(page, zoom=near(2, 0.05))
    page.touch(".picture", [(0.5, 0.5)], [(0.5, 0.6)], [(0.5, 0.7)])
    view_of(page, elevation=lambda angle: abs(float(angle or 0)) > 10)
    page.key("z", modifiers=2)
    view_of(page, elevation="0", zoom=bool)


def the_other_buttons_and_the_wheel_pan_and_zoom(page):
    reset(page)
    page.drag(".picture", (0.5, 0.5), (0.6, 0.5), button="right")
    x, y, _ = map(float, view_of(page, center=bool)["center"].split(","))
    assert x < 15.5 and abs(y - 12) < 0.1
    reset(page)
    page.mouse("Wheel", page.point(".picture"), deltaX=0, deltaY=-100)
    view_of(page, zoom="1.2")


def a_double_click_centres_on_a_voxel(page):
    reset(page)
    point = page.point(".picture", 0.58, 0.5)
    for kind in ("Pressed", "Released") * 2:
        page.mouse(kind, point, button="left", clickCount=1, timestamp=1e9)
    assert 17 < float(view_of(page, center=bool)["center"].split(",")[0]) < 20


def a_slice_fills_the_view_and_is_measured(page):
    page.click(".slices .caption button")
    pixel = float(view_of(page, mode="slice")["pixel-size"]) / 1.2
    assert not page("$('.slices').checkVisibility()")
    page.key("d")
    for across in (0.3, 0.7):
        page.click(".picture", across)
    page.until("$('.ruler').textContent.includes('Δx')")
    parts = [float(x.split()[1]) for x in page.text(".ruler").split("Δ")[1:]]
    width = page("$('.picture').clientWidth")
    assert np.allclose(parts, [0.4 * width * pixel, 0, 0], rtol=0.03, atol=0.01)
    page.key("Escape")
    page.click(".picture .caption button")
    view_of(page, mode=None)


def the_controls_set_their_options(page):
    page.enter("[name=mode]", "slice")
    view_of(page, mode="slice")
    page.enter("[name=mode]", "max")
    page.click("[name=play]")
    page.until("$('[name=time]').value === '1'")
    page.key(" ")
    page.drag(".histogram", (0.95, 0.5), (0.5, 0.5))
    page.enter(".channel [name=gamma]", "0.5")
    page.click(".channel + .channel .solo")
    view_of(page, channels="1")
    page.click(".channel + .channel .solo")
    view_of(page, channels=lambda shown: shown != "1")
    page.click(".channel + .channel [name=shown]")
    page.enter("[name=time]", "2")
    page.click("nav :nth-child(2)")
    page.rest()
    top = page("parseFloat($('circle:nth-of-type(3)').getAttribute('cy')) / 100")
    page.drag(".picture", (0.5, top), (0.5, 0.5))
    view_of(page, crop="0:32,12:24,0:12")
    page.enter("[name='crop x start']", "4")
    page.click("[name=clip]")
    page.click("nav :nth-child(3)")
    page.click("[name=box]")
    view = view_of(
        page, gamma="0.5", channels="0", time="2", crop="4:32,12:24,0:12", clip=bool, box="true"
    )
    assert 400 < float(view["window"].split(":")[1]) < 700


def the_picture_at_rest_is_the_saved_one_and_the_commands(page, spimray):
    page("navigator.clipboard.writeText = (text) => void (window.copied = text)")
    page.click("[name=copy-command]")
    command = shlex.split(page.until("window.copied"))
    spimray("render", page.volume, *command[3:-1], "copied.png")
    page.click("[name=save-picture]")
    (saved,) = until(lambda: list(page.browser.downloads.glob("*.png")))
    spimray("render", "--scene", saved, "-o", "again.png")
    shown = pixels(page.picture())
    assert shown.any()
    for path in (saved, spimray.folder / "copied.png", spimray.folder / "again.png"):
        assert np.array_equal(shown, pixels(path.read_bytes())), path


def a_bookmark_opens_the_view_in_a_tab_of_its_own(page):
    before, address = page.picture(), page("location.href")
    other = Page(page.browser, address, (760, 400))
    other.rest()
    assert other.picture() == before
    other.key("r")
    view_of(other, zoom=None, time="2")
    assert other.picture() != before
    assert (page.picture(), page("location.href")) == (before, address)
    other.close()


def it_goes_on_after_a_break(page, proxy):
    before = page.picture()
    proxy.is_down = True
    proxy.cut()
    page.until("!!$('.offline')")
    proxy.is_down = False
    page.until("!$('.offline')")
    page.rest()
    assert page.picture() == before
    page.click("[name=undo]")
    view_of(page, box=None, clip=bool)


def test_a_visit(browser, server, volume, blocks, spimray):
    with Proxy(server, "/user/me/proxy/1") as proxy:
        page = Page(browser, proxy.address, (760, 400))
        page.volume = volume
        page.rest()
        names_stay_text_and_the_pointer_reads_a_voxel(page, blocks)
        the_mouse_and_fingers_steer(page)
        a_double_click_centres_on_a_voxel(page)
        the_other_buttons_and_the_wheel_pan_and_zoom(page)
        a_slice_fills_the_view_and_is_measured(page)
        the_controls_set_their_options(page)
        the_picture_at_rest_is_the_saved_one_and_the_commands(page, spimray)
        a_bookmark_opens_the_view_in_a_tab_of_its_own(page)
        it_goes_on_after_a_break(page, proxy)
        fetched = page("performance.getEntriesByType('resource').map((x) => x.name)")
        assert fetched and all(x.startswith(proxy.address.split("?")[0]) for x in fetched)
