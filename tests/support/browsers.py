"""Chromium and Firefox, driven over WebDriver BiDi. Neither can look up a host, so a page must work offline."""

import base64
import json
import os
import re
import shutil
import signal
import subprocess
import time
import urllib.request
from contextlib import ExitStack, contextmanager

import pytest
from websockets.sync.client import connect

PATIENCE_S = 120
FIREFOX_PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0, "media.autoplay.default": 0}
CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--mute-audio", "--no-proxy-server"]


class Browser:
    def __init__(self, socket):
        self._socket, self.errors = socket, []

    def call(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(PATIENCE_S)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def start(self):
        self._tab = self.call("browsingContext.create", type="tab")["context"]
        self.call("session.subscribe", events=["log.entryAdded"])
        return self

    def open(self, page, width=1280, height=800):
        self.errors.clear()
        self.call("browsingContext.navigate", context=self._tab, url="about:blank", wait="complete")
        self.call("browsingContext.setViewport", context=self._tab, viewport={"width": width, "height": height})
        self.call("browsingContext.navigate", context=self._tab, url=page.as_uri(), wait="complete")

    def run(self, body):
        """What an asynchronous function with this body returns. `all` lists the elements that match a selector."""
        code = f"(async all => {{ {body} }})(s => [...document.querySelectorAll(s)]).then(r => JSON.stringify(r ?? 0))"
        target = {"context": self._tab}
        found = self.call("script.evaluate", expression=code, target=target, awaitPromise=True, userActivation=True)
        assert found["type"] == "success", found
        return json.loads(found["result"]["value"])

    def printed(self):
        """As a PDF, on A4."""
        page = {"width": 21, "height": 29.7}
        found = self.call("browsingContext.print", context=self._tab, page=page, shrinkToFit=False)
        return base64.b64decode(found["data"])


@contextmanager
def browser(name, folder, is_dark=False):
    with ExitStack() as stack:

        def started(command, ready):
            """What the program's log says once it listens, on a port of its own choice."""
            if not shutil.which(command[0]):
                pytest.skip(f"{command[0]} is not installed")
            log, environment = folder / "log", os.environ | {"HOME": str(folder), "TMPDIR": "/tmp"}
            file = stack.enter_context(log.open("w"))
            process = subprocess.Popen(command, stdout=file, stderr=file, env=environment, start_new_session=True)
            stack.callback(process.wait)
            stack.callback(os.killpg, process.pid, signal.SIGKILL)
            deadline = time.monotonic() + PATIENCE_S
            while not (found := re.search(ready, log.read_text())):
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            return found[1]

        address = {"chromium": _chromium, "firefox": _firefox}[name](started, folder, is_dark)
        opened = Browser(stack.enter_context(connect(address, max_size=None, proxy=None, ping_interval=None)))
        if name == "firefox":
            opened.call("session.new", capabilities={})
        yield opened.start()


def _chromium(started, folder, is_dark):
    port = started(["chromedriver", "--port=0"], r"successfully on port (\d+)")
    flags = [*CHROMIUM_FLAGS, f"--user-data-dir={folder}/profile", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0) + ["--force-dark-mode"] * is_dark
    wanted = {"capabilities": {"alwaysMatch": {"webSocketUrl": True, "goog:chromeOptions": {"args": flags}}}}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}/session", json.dumps(wanted).encode(), PATIENCE_S) as answer:
        return json.load(answer)["value"]["capabilities"]["webSocketUrl"]


def _firefox(started, folder, is_dark):
    chosen = FIREFOX_PREFERENCES | {"layout.css.prefers-color-scheme.content-override": 0 if is_dark else 1}
    (folder / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in chosen.items()))
    command = ["firefox-esr", "--headless", "--no-remote", "--profile", folder, "--remote-debugging-port=0"]
    return started(command, r"listening on (ws://\S+)") + "/session"
