"""`xa11y mcp` as its instructions advise: one `action` for a step, and `find` to confirm."""

import json
import sys

from adapter import Json, Server, serve

server = Server(f"{sys.argv[1]}/xa11y", "mcp")
clicked = {"link"}
ROLES = {"toggle button": "", "tree item": ""}


def selector(step: Json, test: str) -> str:
    role: str = step["role"]
    return ROLES.get(role, role.replace(" ", "_")) + test


def press(pid: int, role: str, named: str) -> None:
    """It advises a click for what it cannot press. The attempt that is not scored learns which roles those are."""
    if role not in clicked:
        try:
            server.call("action", pid=pid, selector=named, action="press")
            return
        except RuntimeError as error:
            if "not supported" not in str(error):
                raise
            clicked.add(role)
    server.call("click", **server.call("find", pid=pid, selector=named)["matches"][0]["center"])


def attempt(job: Json) -> str:
    answer, pid = "", job["pid"]
    for step in job["steps"]:
        label, text = json.dumps(step["label"]), step["text"]
        if step["op"] == "press":
            press(pid, step["role"], selector(step, f"[name={label}]:nth({step['nth'] + 1})"))
        elif step["op"] == "write":
            server.call("action", pid=pid, selector=selector(step, ""), action="set-value", value=text)
        elif step["op"] == "type":
            server.call("type", text=text)
        elif step["op"] == "keys":
            *held, key = text.split("+")
            server.call("key", key=key if len(key) == 1 else key.title(), held=[own.title().replace("Cmd", "Meta") for own in held])
        else:
            field = "value" if step["role"] == "text area" else "name"
            wanted = selector(step, f"[{field}^={label}]" if step["label"] else "")
            found = server.wait(lambda: server.call("find", may_fail=True, pid=pid, selector=wanted, limit=1).get("matches"))
            answer += found[0].get(field, "")
    return answer


serve(attempt, server.counts)
