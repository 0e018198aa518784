#!/usr/bin/python3
"""A GTK 3 app for tests. It logs what really happens to it, so no test takes vent's word.

Each widget carries a stamp in its accessible id, which the harness takes out of the tree and uses
as a witness. Events are appended to the file given by --log, as lines of JSON.
"""

import argparse
import json
import os
import time
from collections.abc import Callable
from typing import Any

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk  # noqa: E402

ROWS = [("Ada", "Budget"), ("Bot", "Build failed"), ("Jun", "Contract"), ("Bot", "Build passed")]
GERMAN = {
    "File": "Datei",
    "Edit": "Bearbeiten",
    "Save": "Speichern",
    "Quit": "Beenden",
    "Hang": "Anhalten",
    "Crash": "Abstürzen",
    "Add row": "Zeile hinzufügen",
    "Reverse rows": "Zeilen umkehren",
    "New window": "Neues Fenster",
    "Ask": "Fragen",
    "Side bar": "Seitenleiste",
    "Name": "Vorname",
    "Password": "Kennwort",
    "Delete": "Löschen",
    "Done": "Erledigt",
    "Apply": "Anwenden",
    "Inbox": "Posteingang",
    "Archive": "Archiv",
}


# What a later release calls them.
RENAMED = {"Add row": "Add entry", "New window": "Open window", "Done": "Finished"}


def translate(text: str) -> str:
    if OPTIONS.updated:
        return RENAMED.get(text, text)
    return GERMAN.get(text, text) if os.environ.get("LANGUAGE", "").startswith("de") else text


def log(event: str, **details: object) -> None:
    if OPTIONS.log:
        with open(OPTIONS.log, "a", encoding="utf-8") as file:
            file.write(json.dumps({"event": event, "pid": os.getpid(), **details}) + "\n")


class MainWindow(Gtk.Window):  # type: ignore[misc]
    opened = 0

    def __init__(self) -> None:
        MainWindow.opened += 1
        self.number = MainWindow.opened
        title = OPTIONS.title if self.number == 1 else f"{OPTIONS.title} {self.number}"
        super().__init__(title=title, default_width=760, default_height=560)
        self.rows_made = 0
        self.size = (0, 0)
        self.connect("delete-event", self.on_close)
        self.connect("configure-event", self.on_configure)
        if OPTIONS.canvas:
            self.add(Gtk.DrawingArea())
            return
        self.rows = Gtk.ListBox()
        for sender, subject in ROWS:
            self.add_row(sender, subject, -1)
        self.side_bar = self.box([self.button("Inbox"), self.button("Archive")], vertical=True)
        scroller = Gtk.ScrolledWindow(child=self.rows, expand=True)
        twins = [self.button("Apply", stamp=f"apply-{side}") for side in ("left", "right")]
        extras = [self.button(text, stamp=f"extra-{n}") for n, text in enumerate(OPTIONS.button)]
        parts = [self.menu_bar(), self.form(), self.box([self.side_bar, scroller])]
        self.add(self.box([*parts, self.box(twins), self.box(extras), self.clock()], vertical=True))

    def stamped(self, widget: Any, stamp: str) -> Any:
        name = f"w{self.number}-{stamp}".lower().replace(" ", "-")
        if not OPTIONS.no_stamps:
            widget.get_accessible().set_accessible_id(f"vent-stamp-{name}")
        widget.stamp = name
        return widget

    def box(self, children: list[Any], vertical: bool = False) -> Any:
        box = Gtk.Box(orientation=Gtk.Orientation(int(vertical)), spacing=4)
        for child in children:
            box.add(child)
        return box

    def wire(self, widget: Any, signal: str, then: Callable[[], object] | None) -> Any:
        def handle(_: object) -> None:
            log("press", stamp=widget.stamp)
            if then:
                then()

        widget.connect(signal, handle)
        return widget

    def button(self, text: str, then: Callable[[], object] | None = None, stamp: str = "") -> Any:
        button = self.stamped(Gtk.Button(label=translate(text)), stamp or text)
        return self.wire(button, "clicked", then)

    def menu_bar(self) -> Any:
        menus: dict[str, dict[str, Callable[[], object] | None]] = {
            "File": {
                "Save": None,
                "New window": lambda: MainWindow().show_all(),
                "Ask": lambda: self.ask("Send the report?"),
                "Hang": lambda: time.sleep(OPTIONS.hang),
                "Crash": lambda: os._exit(9),
                "Quit": self.close,
            },
            "Edit": {
                "Reverse rows": self.reverse_rows,
                "Add row": lambda: self.add_row("Ada", f"Note {self.rows_made}", 0),
                "Side bar": lambda: self.side_bar.set_visible(not self.side_bar.get_visible()),
            },
        }
        bar = Gtk.MenuBar()
        for title, items in menus.items():
            menu = Gtk.Menu()
            for text, then in items.items():
                item = self.stamped(Gtk.MenuItem(label=translate(text)), text)
                menu.append(self.wire(item, "activate", then))
            bar.append(self.stamped(Gtk.MenuItem(label=translate(title), submenu=menu), title))
        return bar

    def form(self) -> Any:
        name = self.stamped(Gtk.Entry(text=OPTIONS.text), "name")
        secret = self.stamped(Gtk.Entry(text="hunter2-secret", visibility=False), "password")
        for entry in (name, secret):
            entry.connect("changed", lambda e: log("text", stamp=e.stamp, text=e.get_text()))
        captions = [Gtk.Label(label=translate(text)) for text in ("Name", "Password")]
        return self.box([captions[0], name, captions[1], secret])

    def clock(self) -> Any:
        label = Gtk.Label(label="0.0")
        start = time.monotonic()

        def tick() -> bool:
            label.set_text(f"{time.monotonic() - start:.1f}")
            return True

        GLib.timeout_add(100, tick)
        return label

    def add_row(self, sender: str, subject: str, position: int) -> None:
        self.rows_made += 1
        stamp = f"row{self.rows_made}"
        row = self.stamped(Gtk.ListBoxRow(), stamp)
        done = self.stamped(Gtk.CheckButton(label=translate("Done")), f"{stamp}-done")
        delete = self.button("Delete", row.destroy, f"{stamp}-delete")
        texts = [Gtk.Label(label=sender), Gtk.Label(label=subject)]
        row.add(self.box([*texts, self.wire(done, "toggled", None), delete]))
        self.rows.insert(row, position)
        row.show_all()

    def reverse_rows(self) -> None:
        for row in self.rows.get_children():
            self.rows.remove(row)
            self.rows.prepend(row)

    def ask(self, question: str) -> None:
        dialog = Gtk.MessageDialog(transient_for=self, modal=True, text=question)
        for answer, text in enumerate(("Save", "Delete")):
            self.stamped(dialog.add_button(translate(text), answer), f"dialog-{text}")

        def answered(_: object, answer: int) -> None:
            log("answer", answer={0: "save", 1: "delete"}.get(answer, "cancel"))
            dialog.destroy()

        dialog.connect("response", answered)
        dialog.show_all()

    def on_configure(self, _: object, event: Any) -> None:
        if self.size != (event.width, event.height):
            self.size = (event.width, event.height)
            log("size", width=event.width, height=event.height)

    def on_close(self, *_: object) -> bool:
        if OPTIONS.unsaved:
            self.ask("Keep your changes?")
        elif self.number == 1:
            log("quit")
            Gtk.main_quit()
        return bool(OPTIONS.unsaved)


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log", help="the file that events are appended to")
    parser.add_argument("--app-name", default="vent-test-app", help="the app's accessible name")
    parser.add_argument("--title", default="Test app")
    parser.add_argument("--text", default="", help="what the Name field holds at first")
    parser.add_argument("--button", action="append", default=[], help="add a button with this label")
    parser.add_argument("--hang", type=float, default=600, help="seconds that File > Hang takes")
    parser.add_argument("--unsaved", action="store_true", help="ask instead of closing")
    parser.add_argument("--canvas", action="store_true", help="draw the content, with no tree")
    parser.add_argument("--updated", action="store_true", help="be a later release, with other names")
    parser.add_argument("--no-stamps", action="store_true", help="behave like an ordinary app")
    parser.add_argument("documents", nargs="*")
    return parser.parse_args()


OPTIONS = options()
GLib.set_prgname(OPTIONS.app_name)
log("start", documents=OPTIONS.documents)
MainWindow().show_all()
Gtk.main()
