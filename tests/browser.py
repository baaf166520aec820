"""Headless Chromium with no network, driven through its debugging pipe."""

import itertools
import json
import os
import subprocess
from contextlib import contextmanager


class Browser:
    def __init__(self, commands, replies):
        self._commands, self._replies, self._numbers = commands, replies, itertools.count(1)
        self._session, self._unread = {}, b""
        self.events = []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network"):
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)

    def send(self, method, **params):
        number = next(self._numbers)
        command = {"id": number, "method": method, "params": params, **self._session}
        self._commands.write(json.dumps(command).encode() + b"\0")
        while (message := self._next()).get("id") != number:
            self.events.append(message)
        return message["result"]

    def _next(self):
        while b"\0" not in self._unread:
            chunk = self._replies.read(2**20)
            assert chunk, "Chromium ended"
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def open(self, url, until):
        """Returns once the page has an element that fits the selector `until`."""
        for each in ("about:blank", url):  # A change of the fragment alone would load nothing.
            self.events = []
            self.send("Page.navigate", url=each)
            while not self.heard("Page.loadEventFired"):
                self.events.append(self._next())
        self.wait_for(until)

    def heard(self, method):
        return [each["params"] for each in self.events if each.get("method") == method]

    def wait_for(self, selector):
        self.value(f"""new Promise((resolve, reject) => {{
            const selector = {json.dumps(selector)};
            const look = () => document.querySelector(selector) ? resolve() : setTimeout(look, 10);
            look();
            setTimeout(() => reject(new Error(document.body.innerText)), 60000);
        }})""")

    def value(self, expression):
        options = {"awaitPromise": True, "returnByValue": True, "userGesture": True}
        answer = self.send("Runtime.evaluate", expression=expression, **options)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map(it => it.textContent)")

    def press(self, *keys):
        for key in keys:
            self.send("Input.dispatchKeyEvent", type="keyDown", key=key, text=key * (len(key) == 1))

    def choose_file(self, selector, path):
        field = self.send("Runtime.evaluate", expression=f"document.querySelector({json.dumps(selector)})")
        self.send("DOM.setFileInputFiles", files=[str(path)], objectId=field["result"]["objectId"])


@contextmanager
def chromium(folder):
    program = os.environ.get("READPROOF_CHROMIUM", "chromium")
    flags = ["--headless", "--no-sandbox", "--remote-debugging-pipe", f"--user-data-dir={folder}"]
    offline = [
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--disable-background-networking",
        "--no-proxy-server",
    ]
    # Chromium wants its pipes as descriptors 3 and 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", program, *flags, *offline]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        yield Browser(process.stdin, process.stdout)  # It exits when its pipe closes.
