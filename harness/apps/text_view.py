#!/usr/bin/python3
"""A GTK 4 text view with all of its text selected. It has no press, and some actions that delete."""

import json

import gi

gi.require_version("Gtk", "4.0")
from gi.repository import GLib, Gtk  # noqa: E402


def log(event: str) -> None:
    with open("log", "a", encoding="utf-8") as file:
        file.write(json.dumps({"event": event}) + "\n")


GLib.set_prgname("scene")
Gtk.init()
view = Gtk.TextView()
text = view.get_buffer()
text.set_text("Keep this line.")
text.select_range(*text.get_bounds())
text.connect("changed", lambda _: log("changed"))
Gtk.Window(title="Text view", child=view).present()
GLib.idle_add(log, "ready")
GLib.MainLoop().run()
