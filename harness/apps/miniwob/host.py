"""Serves the MiniWoB++ pages on a loopback port, and logs each episode's first reward as a fact.

    host.py browse ARGUMENT...    starts the server, and becomes a Chromium with these arguments
    host.py episode TOOL SEED     has that browser start the tool's task, and waits until it has

The pages come from the Python package `miniwob`, which is located and never imported.
"""

import importlib.util
import json
import os
import queue
import sys
import urllib.request
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

HOME = Path(__file__).parent
START_LIMIT_S = 30
next_pages: queue.Queue[str] = queue.Queue()
started: queue.Queue[None] = queue.Queue()


def log_reward(reward: str) -> None:
    with open(HOME / "facts", "a") as log:
        print("vent-facts", json.dumps({"reward": reward}), file=log)


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if url.path == "/episode":
            next_pages.put(f"/miniwob/{query['task']}.html?seed={query['seed']}")
            started.get(timeout=START_LIMIT_S)
            self.answer("")
        elif url.path == "/next":
            self.answer(next_pages.get())
        elif url.path == "/reward":
            log_reward(query["is"])
            if query["is"] == "none":
                started.put(None)
            self.answer("")
        elif url.path.startswith("/miniwob/") and url.path.endswith(".html"):
            page = Path(self.translate_path(url.path)).read_text(encoding="utf-8")
            self.answer(f"{page}<script>{(HOME / 'episode.js').read_text()}</script>")
        else:
            super().do_GET()

    def answer(self, text: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def browse(arguments: list[str]) -> None:
    port = HOME / "port"
    if not port.exists():
        package = importlib.util.find_spec("miniwob")
        if package is None or package.origin is None:
            sys.exit("the pages are missing: python3 -m pip install --no-deps miniwob==1.1.0")
        pages = Path(package.origin).with_name("html")
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(pages)))
        port.write_text(str(server.server_port))
        if os.fork() == 0:
            server.serve_forever()
    first = f"--app=http://127.0.0.1:{port.read_text()}/miniwob/click-test.html"
    os.execvp("chromium", ["chromium", first, *arguments])


def episode(tool: str, seed: str) -> None:
    url = f"http://127.0.0.1:{(HOME / 'port').read_text()}/episode?task={tool.replace('_', '-')}&seed={seed}"
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=START_LIMIT_S)


if __name__ == "__main__":
    if sys.argv[1] == "browse":
        browse(sys.argv[2:])
    else:
        episode(*sys.argv[2:])
