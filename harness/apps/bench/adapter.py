"""What the bundled adapters share. docs/benchmarks.md describes the protocol."""

import atexit
import json
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]
WAIT_SECONDS = 5


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def until(probe: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + WAIT_SECONDS
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise RuntimeError("what was waited for never showed")
        time.sleep(0.005)
    return found


def serve(attempt: Callable[[Json], str], counts: Json) -> None:
    """`counts` is added to by the attempt, and sent with its answer."""
    for line in sys.stdin:
        counts.update({key: 0 for key in counts if key != "definition_bytes"})
        try:
            reply = {"answer": attempt(json.loads(line))}
        except Exception as error:
            reply = {"error": str(error) or type(error).__name__}
        print(json.dumps({**reply, **counts}), flush=True)


class Server:
    """An MCP server that stays running, with counts made as vent's own are."""

    def __init__(self, *command: str) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        atexit.register(self.close)
        self.counts: Json = {"round_trips": 0, "bytes": 0, "text_bytes": 0}
        own = {"name": "vent", "version": "1"}
        hello = self.ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": own})
        self.send({"method": "notifications/initialized"})
        shown = [[tool["name"], tool["description"], tool["inputSchema"]] for tool in self.ask("tools/list", {})["tools"]]
        self.counts["definition_bytes"] = len((compact(shown) + hello.get("instructions", "")).encode())

    def close(self) -> None:
        self.process.kill()
        self.process.wait()

    def send(self, message: Json) -> None:
        assert self.process.stdin
        line = compact({"jsonrpc": "2.0", **message}) + "\n"
        self.counts["bytes"] += len(line.encode())
        self.process.stdin.write(line)
        self.process.stdin.flush()

    def ask(self, method: str, params: Json) -> Json:
        assert self.process.stdout
        self.send({"id": 1, "method": method, "params": params})
        for line in self.process.stdout:
            self.counts["bytes"] += len(line.encode())
            if "id" in (reply := json.loads(line)):
                if "error" in reply:
                    raise RuntimeError(reply["error"]["message"])
                return dict(reply["result"])
        raise RuntimeError("the server has ended")

    def call(self, tool: str, may_fail: bool = False, **arguments: object) -> Json:
        result = self.ask("tools/call", {"name": tool, "arguments": arguments})
        text = "".join(piece.get("text", "") for piece in result["content"])
        shown = compact(result["structuredContent"]) if result.get("structuredContent") else text
        self.counts["round_trips"] += 1
        self.counts["text_bytes"] += len((tool + compact(arguments) + shown).encode())
        if result.get("isError") and not may_fail:
            raise RuntimeError(text)
        return dict(result.get("structuredContent") or {})

    def wait(self, probe: Callable[[], Any]) -> Any:
        """Only the last look counts, as vent's own waiting costs a model nothing."""
        before = dict(self.counts)

        def look() -> Any:
            self.counts.update(before)
            return probe()

        return until(look)
