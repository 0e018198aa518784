#!/usr/bin/python3
"""The form that every backend is held to. What happens to it goes into the file `log`."""

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk  # noqa: E402


def log(line: str) -> None:
    with open("log", "a", encoding="utf-8") as file:
        file.write(line + "\n")


GLib.set_prgname("form")
count, vanish = Gtk.Button(label="Count"), Gtk.Button(label="Vanish")
count.connect("clicked", lambda _: log("AXPress Count"))
vanish.connect("clicked", lambda _: vanish.destroy())
locked = Gtk.Button(label="Locked", sensitive=False)
locked.connect("clicked", lambda _: log("AXPress Locked"))
name = Gtk.Entry(text="Ada")
name.get_accessible().set_name("Name")
name.connect("focus-out-event", lambda *_: log(f"stored Name: {name.get_text()}"))
story = Gtk.TextView(wrap_mode=Gtk.WrapMode.WORD)
story.get_buffer().set_text("word " * 6000)
story.get_accessible().set_name("Story")
pane = Gtk.ScrolledWindow(child=story)
rows = Gtk.ListBox()
for label in ("One", "Two"):
    row = Gtk.ListBoxRow(child=Gtk.Label(label=label))
    row.get_accessible().set_name(label)
    rows.add(row)
rows.connect("row-selected", lambda _, row: log(f"selected {row.get_child().get_text() if row else None}"))
box = Gtk.Box(orientation=Gtk.Orientation.VERTICAL)
secret = Gtk.Entry(text="hunter2", visibility=False)
for widget in (count, vanish, locked, Gtk.CheckButton(label="Agree"), name, secret, pane, rows):
    box.add(widget)
window = Gtk.Window(title="Form", child=box, default_width=600, default_height=500)
window.connect("destroy", Gtk.main_quit)
window.show_all()
Gtk.main()
