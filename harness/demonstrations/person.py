"""Works an app with the real pointer and keyboard, at a steady pace. It finds controls with pyatspi, and not with vent."""

import fnmatch
import subprocess
import time
from collections.abc import Callable, Iterator
from typing import Any

import pyatspi

# From the end of one action to the start of the next.
PACE_S = 1.0
KEY_DELAY_MS = 90
SEARCH_LIMIT_S = 20
MAX_CHILDREN = 300


def showing(element: Any) -> Iterator[Any]:
    """The newest window comes first."""
    yield element
    children = [element.getChildAtIndex(index) for index in range(element.childCount if element.childCount < 10_000 else 0)[:MAX_CHILDREN]]
    for child in reversed(children) if element.getRoleName() == "application" else children:
        if child is not None and child.getState().contains(pyatspi.STATE_SHOWING):
            yield from showing(child)


class Person:
    def __init__(self, command: Callable[[str], object]) -> None:
        self.command = command
        self.acted_at = time.monotonic()
        self.gaps: list[float] = []

    def find(self, role: str, name: str, nth: int = 0) -> Any:
        """`name` is a pattern, for the element's name or else its description."""
        deadline = time.monotonic() + SEARCH_LIMIT_S
        while time.monotonic() < deadline:
            try:
                app = pyatspi.Registry.getDesktop(0)[0]
                app.clearCache()
                fitting = (own for own in showing(app) if own.getRoleName() == role and fnmatch.fnmatchcase(own.name or own.description, name))
                if (found := next((own for index, own in enumerate(fitting) if index == nth), None)) is not None:
                    return found
            except Exception:
                # The element went away while it was being read.
                pass
            # Nobody acts on a control in the instant that it appears.
            self.acted_at = time.monotonic()
            time.sleep(0.1)
        raise LookupError(f"the app never showed {role} {name!r}")

    def xdotool(self, *words: object) -> None:
        time.sleep(max(0, self.acted_at + PACE_S - time.monotonic()))
        self.gaps.append(time.monotonic() - self.acted_at)
        subprocess.run(["xdotool", *map(str, words)], check=True)
        self.acted_at = time.monotonic()

    def click_on(self, element: Any, button: int = 1, across: float = 0.5, down: float = 0.5) -> None:
        x, y, width, height = element.queryComponent().getExtents(0)
        # LibreOffice leaves its menu bar out of the positions of the widgets that it draws itself.
        if element.getApplication().name == "soffice" and "toolkit:gtk" not in element.getAttributes():
            y += self.find("menu bar", "*").queryComponent().getExtents(0).height
        self.xdotool("mousemove", x + int(width * across), y + int(height * down), "sleep", 0.05, "mousedown", button, "sleep", 0.08, "mouseup", button)

    def click(self, role: str, name: str, nth: int = 0, button: int = 1, across: float = 0.5, down: float = 0.5) -> None:
        time.sleep(max(0, self.acted_at + PACE_S / 2 - time.monotonic()))
        self.click_on(self.find(role, name, nth), button, across, down)

    def click_cell(self, row: int, column: int) -> None:
        self.click_on(self.find("table", "Sheet *").queryTable().getAccessibleAt(row, column))

    def scroll(self, role: str, name: str, notches: int) -> None:
        x, y, _, height = self.find(role, name).queryComponent().getExtents(0)
        self.xdotool("mousemove", x + 5, y + height // 2, "click", "--repeat", notches, "--delay", 30, 5)

    def type(self, text: str, over: bool = False) -> None:
        """With `over`, it replaces the field's text. xdotool types a carriage return as Enter."""
        self.xdotool(*(["key", "ctrl+a"] if over else []), "type", "--delay", KEY_DELAY_MS, text.replace("\n", "\r"))

    def key(self, keys: str) -> None:
        self.xdotool("key", keys)

    def tell(self, command: str) -> None:
        """Types a command of `vent record`."""
        time.sleep(PACE_S)
        self.command(command)
