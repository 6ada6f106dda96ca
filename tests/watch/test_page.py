"""The page of a real watch, in headless Chromium. EBB_PROGRAM is the path of `ebb`."""

import json
import os
import select
import shutil
import subprocess
import sys

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = [
    pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on PATH"),
    pytest.mark.xdist_group("page"),
]

FUNCTION = "</script><script>window.injected=1</script>"
FILE = "\"'><img src=x onerror=window.injected=2><!--.py"
ARGUMENT = "</title></style><svg onload=window.injected=3>&amp;"

PROGRAM = """
import ctypes, sys, time

malloc = ctypes.CDLL(None).malloc
malloc.restype = ctypes.c_void_p

def leak():
    ctypes.memset(malloc(24000), 1, 24000)

def leak_less():
    ctypes.memset(malloc(8000), 1, 8000)

names = {"co_name": sys.argv[1], "co_filename": sys.argv[2]}
if sys.version_info >= (3, 11):
    names["co_qualname"] = sys.argv[1]
leak.__code__ = leak.__code__.replace(**names)

end = time.monotonic() + 6
while time.monotonic() < end:
    for function in leak, leak_less:
        function()
    time.sleep(0.005)
"""


class Browser:
    """One tab, driven by the DevTools protocol over a pair of pipes."""

    def __init__(self, profile):
        flags = [
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--remote-debugging-pipe",
            f"--user-data-dir={profile}",
        ]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        # Chromium reads commands from descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", CHROMIUM, *flags, "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.unread = b""
        self.events = []
        self.calls = 0
        self.tab = {}

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], 60)[0], "Chromium does not answer"
            chunk = self.process.stdout.read(1 << 16)
            assert chunk, "Chromium has ended"
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **parameters):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": parameters, **self.tab}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in message, message
        return message["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, page):
        target = self.call("Target.createTarget", url="about:blank")
        self.tab = self.call("Target.attachToTarget", targetId=target["targetId"], flatten=True)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        self.resize(1100)

    def resize(self, width):
        self.call(
            "Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False
        )
        # The charts are drawn in the first frame after a change of size.
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(n => n.textContent)"
        )

    def close(self):
        self.process.stdin.close()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
            self.process.stdout.close()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    (folder / "leak.py").write_text(PROGRAM)
    watch = [os.environ["EBB_PROGRAM"], "watch", "--html", "report.html", "--json", "report.json", "--"]
    arguments = [FUNCTION, FILE, ARGUMENT, b"stray\xff\xe2\x80\xae"]
    subprocess.run([*watch, sys.executable, "leak.py", *arguments], cwd=folder, check=True, timeout=120)
    return folder


@pytest.fixture(scope="module")
def report(folder):
    return json.loads((folder / "report.json").read_text())


@pytest.fixture(scope="module")
def browser(folder):
    browser = Browser(folder / "profile")
    try:
        browser.open(folder / "report.html")
        yield browser
    finally:
        browser.close()


def test_the_page_shows_the_verdict_the_timeline_and_whole_stacks(browser, report):
    assert browser.texts("#verdict") == [report["verdict"]]
    assert browser.texts("#reason") == [report["reason"]]
    assert browser.texts("#timeline h3") == [
        "Resident memory",
        "Held by the sites that grew",
        "Threads",
        "Descriptors",
    ]
    assert browser.evaluate("document.querySelector('#timeline polygon').getBBox().width") > 200
    assert browser.texts("#sites details[open] .native li") == report["sites"][0]["native_stack"]
    assert browser.texts("#sites details[open] .managed li") == report["sites"][0]["managed_stack"]


def test_hostile_names_stay_text(browser):
    innermost = browser.texts("#sites details[open] .managed li")[0]
    assert FUNCTION in innermost
    assert FILE in innermost
    for selector in "#command", "#processes code":
        assert ARGUMENT in browser.texts(selector)[0]
        assert "stray\ufffd\\u202e" in browser.texts(selector)[0]
    assert browser.evaluate("typeof window.injected") == "undefined"
    assert browser.evaluate("document.querySelectorAll('img, [onload], [onerror], main script').length") == 0


def test_the_page_loads_nothing_and_reports_no_error(browser, folder):
    requests = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert requests == [(folder / "report.html").as_uri()]
    assert browser.seen("Runtime.exceptionThrown") == []
    assert browser.seen("Log.entryAdded") == []


def test_a_click_zooms_the_flame_graph(browser):
    def frame(name):
        return f"[...document.querySelectorAll('#flame button')].find(n => n.textContent.includes('{name}'))"

    def share(name):
        return browser.evaluate(
            f"({frame(name)}?.offsetWidth ?? 0) / document.getElementById('flame').offsetWidth"
        )

    before = share("leak_less"), share("onerror")
    assert 0 < before[0] < before[1] < 1
    browser.evaluate(frame("leak_less") + ".click()")
    assert (share("leak_less"), share("onerror")) == (1, 0)
    browser.evaluate("document.getElementById('flame-reset').click()")
    assert (share("leak_less"), share("onerror")) == before


def test_a_narrow_screen_needs_no_sideways_scrolling(browser):
    browser.resize(360)
    try:
        assert browser.evaluate("document.documentElement.scrollWidth") <= 360
        assert 100 < browser.evaluate("document.querySelector('#timeline polygon').getBBox().width") < 360
    finally:
        browser.resize(1100)
