"""pyatspi in a process that stays running, with its own helper to find each element."""

from typing import Any

import pyatspi
from gi.repository import Atspi, Gdk, GLib

from adapter import Json, serve, until

ROLES = {
    "button": ["push button"],
    "text area": ["text", "entry"],
    "static text": ["label", "static"],
    "web area": ["document web"],
}
MODIFIERS = {"ctrl": 1 << pyatspi.MODIFIER_CONTROL, "shift": 1 << pyatspi.MODIFIER_SHIFT}


def text_of(node: Any) -> str:
    return str(node.queryText().getText(0, -1) if node.getRoleName() == "text" else node.name)


def find(app: Any, step: Json, may_be_stale: bool) -> Any:
    roles, label, count = ROLES.get(step["role"], [step["role"]]), step["label"], 0

    def fits(node: Any) -> bool:
        nonlocal count
        if node.getRoleName() in roles and (node.name == label if step["op"] == "press" else text_of(node).startswith(label)):
            count += 1
        return bool(count > step["nth"])

    # Its cache learns of changes through the main loop.
    while GLib.MainContext.default().iteration(False):
        pass
    found = pyatspi.findDescendant(app, fits)
    if found is None and may_be_stale:
        app.clear_cache()
    return [] if found is None else [found]


def walk(node: Any) -> str:
    """Reads the role, name, description, states and attributes of each element."""
    facts = (node.name, node.getRole(), node.description, node.getState(), node.getAttributes())
    return "\n".join([facts[0], *(walk(child) for child in node if child is not None)])


def strike(chord: str) -> None:
    *held, key = chord.split("+")
    mask, registry = sum(MODIFIERS[own] for own in held), pyatspi.Registry
    registry.generateKeyboardEvent(mask, None, pyatspi.KEY_LOCKMODIFIERS)
    registry.generateKeyboardEvent(Gdk.keyval_from_name("Return" if key == "enter" else key), None, pyatspi.KEY_SYM)
    registry.generateKeyboardEvent(mask, None, pyatspi.KEY_UNLOCKMODIFIERS)


def attempt(job: Json) -> str:
    answer, app = "", next(app for app in pyatspi.Registry.getDesktop(0) if app.get_process_id() == job["pid"])
    if job["task"] == "inspect":
        # With no main loop running, nothing is cached unless that is asked for.
        return walk(app)
    app.set_cache_mask(Atspi.Cache.DEFAULT)
    # A mail list outruns the cache. Elsewhere, to clear it would only slow this script down.
    may_be_stale = job["task"] in ("triage", "thunderbird")
    for step in job["steps"]:
        if step["op"] == "keys":
            strike(step["text"])
        elif step["op"] == "type":
            pyatspi.Registry.generateKeyboardEvent(0, step["text"], pyatspi.KEY_STRING)
        else:
            [node] = until(lambda: find(app, step, may_be_stale))
            if step["op"] == "press":
                node.queryAction().doAction(0)
            elif step["op"] == "write":
                node.queryEditableText().setTextContents(step["text"])
            else:
                answer += text_of(node)
    return answer


serve(attempt, {})
