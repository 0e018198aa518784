"""`cua-driver mcp` as its instructions advise: a whole task as one `run_steps`, with targets by name."""

import os
import sys

from adapter import Json, Server, serve

os.environ.update(CUA_DRIVER_RS_TELEMETRY_ENABLED="false", CUA_DRIVER_RS_UPDATE_CHECK="false")
# Its drawn cursor would cost it time, and would cover what the screenshot loops look for.
server = Server(f"{sys.argv[1]}/cua-driver", "mcp", "--direct", "--no-overlay")
ROLES = {"text area": "text" if sys.platform == "linux" else "AXTextArea"}
# Its limit on a batch is 60 s.
BATCH = 15


def translated(step: Json) -> Json:
    role, text = ROLES.get(step["role"], step["role"]), step["text"]
    if step["op"] == "press":
        return {"click": {"role": role, "name": step["label"], "nth": step["nth"]}}
    if step["op"] == "write":
        return {"set_value": {"role": role, "value": text}}
    if step["op"] == "type":
        return {"type_text": {"text": text}}
    if step["op"] == "keys":
        return {"hotkey": {"keys": text.split("+")}} if "+" in text else {"press_key": {"key": text}}
    return {"wait_for": {"text": step["label"]}}


def attempt(job: Json) -> str:
    pid, steps = job["pid"], job["steps"]
    if steps[0]["op"] == "read":
        role = ROLES[steps[0]["role"]]
        state = server.call("get_window_state", pid=pid, query=role, include_screenshot=False, tree_format="elements")
        return "".join(own.get("value", "") for own in state["elements"] if own["role"] == role)
    for start in range(0, len(steps), BATCH):
        batch = [translated(step) for step in steps[start : start + BATCH]]
        server.call("run_steps", pid=pid, steps=batch, foreground_fallback=True)
    return ""


serve(attempt, server.counts)
