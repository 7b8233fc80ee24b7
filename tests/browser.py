"""Fixtures for headless Chromium: `from browser import chromium, page  # noqa: F401`."""

import json
import os
import shutil

import pytest

_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("no Chromium on PATH, and CHROMIUM is not set")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=_FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """A Playwright page. A script error, a dialog or a request to the network fails the test."""
    faults = []

    def refuse(route):
        faults.append(f"request for {route.request.url}")
        route.abort()

    def dismiss(dialog):
        faults.append(f"dialog {dialog.message!r}")
        dialog.dismiss()

    page = chromium.new_page(viewport={"width": 1100, "height": 650})
    page.route(lambda url: not url.startswith(("file:", "data:", "blob:")), refuse)
    page.on("pageerror", lambda error: faults.append(f"script error {error}"))
    page.on("dialog", dismiss)
    yield page
    page.close()
    assert not faults


# What anywidget gives a widget's script. Python's reply comes back as changes of its state.
_HOST = """async ([source, state]) => {
  const listeners = {};
  window.model = {
    get: (name) => state[name],
    on: (event, listener) => (listeners[event] = listener),
    off() {},
    async send(message) {
      state = JSON.parse(await window.kernel(message));
      Object.values(listeners).forEach((listener) => listener());
    },
  };
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const el = document.body.appendChild(document.createElement("div"));
  (await import(url)).default.render({ model, el });
}"""


class Hands:
    """A person at the real script and style sheet, wired to the real widget as a notebook would."""

    def __init__(self, page, widget):
        def state():
            return json.dumps(widget.get_state(["_map", "_screen", "_looked"]), allow_nan=False)

        def kernel(message):
            widget._handle_custom_msg(message, [])
            return state()

        self.page = page
        page.expose_function("kernel", kernel)
        page.add_style_tag(content=widget._css)
        page.evaluate(_HOST, [widget._esm, json.loads(state())])

    def wait(self):
        self.page.wait_for_selector(".truedraw[aria-busy=false]")

    def click(self, selector, **options):
        self.page.locator(selector).first.click(**options)
        self.wait()

    def click_at(self, x, y, count=1):
        """The browser numbers quick clicks at one place, and `count` is this one's number."""
        self.page.mouse.move(x, y)
        self.page.mouse.down(click_count=count)
        self.page.mouse.up(click_count=count)
        self.wait()

    def middle(self, selector):
        box = self.page.locator(selector).first.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def button(self, name):
        self.click(f'button[aria-label="{name}"]')

    def choose(self, id):
        self.click(f'[data-cluster="{id}"]')

    def press(self, *keys):
        """Keys go where the focus is, once it is in the widget."""
        if not self.page.locator(".truedraw:focus-within").count():
            self.page.focus(".truedraw")
        for key in keys:
            self.page.keyboard.press(str(key))
            self.wait()

    def type(self, text):
        """At a typist's speed, without waiting for the page between keys."""
        self.page.keyboard.type(text, delay=20)
        self.wait()

    def read(self, selector=".truedraw"):
        return self.page.locator(selector).first.inner_text()

    def numbers(self, selector, attribute):
        script = "(nodes, name) => nodes.map((node) => Number(node.dataset[name]))"
        return self.page.locator(selector).evaluate_all(script, attribute)

    def cards(self):
        return self.numbers(".td-card", "cluster")

    def chosen(self):
        return sorted(self.numbers(".td-chosen", "cluster"))
