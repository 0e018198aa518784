#!/usr/bin/python3
"""GTK's standard controls. Each writes to the log when the app's own handler runs.

    gtk.py 3|4 LOG
"""

import json
import sys
from typing import Any

import gi

IS_GTK_4 = sys.argv[1] == "4"
gi.require_version("Gtk", f"{sys.argv[1]}.0")
from gi.repository import GLib, Gtk  # noqa: E402

SIZES = ["Medium", "Small plus", "Small", "Large"]


def log(control: str, state: object) -> bool:
    """Returns true, which tells GTK that a signal was handled."""
    with open(sys.argv[2], "a", encoding="utf-8") as file:
        file.write(json.dumps([control, state]) + "\n")
    return True


def named(widget: Any, name: str) -> Any:
    if IS_GTK_4:
        widget.update_property([Gtk.AccessibleProperty.LABEL], [name])
    else:
        widget.get_accessible().set_name(name)
    return widget


def box(*children: Any, is_row: bool = False) -> Any:
    holder = Gtk.Box(orientation=Gtk.Orientation.HORIZONTAL if is_row else Gtk.Orientation.VERTICAL, spacing=4)
    for child in children:
        (holder.append if IS_GTK_4 else holder.add)(child)
    return holder


def watched(widget: Any, control: str, signal: str, read: Any) -> Any:
    widget.connect(signal, lambda *_: log(control, read(widget)))
    return widget


def entry(control: str, name: str, **options: object) -> Any:
    return watched(named(Gtk.Entry(**options), name), control, "changed", Gtk.Entry.get_text)


def text_area() -> Any:
    view = named(Gtk.TextView(height_request=50), "Notes")
    watched(view.get_buffer(), "text area", "changed", lambda text: text.props.text)
    return view


def radios() -> Any:
    kind = Gtk.CheckButton if IS_GTK_4 else Gtk.RadioButton
    first = kind(label="Radio one", active=True)
    second = kind(label="Radio two", group=first)
    for radio in (first, second):
        radio.connect("toggled", lambda it: it.get_active() and log("radio button", it.get_label()))
    return box(first, second, is_row=True)


def drop_down() -> Any:
    if IS_GTK_4:
        chooser = named(Gtk.DropDown.new_from_strings(SIZES), "Size")
        return watched(chooser, "drop-down", "notify::selected", lambda it: SIZES[it.get_selected()])
    chooser = named(Gtk.ComboBoxText(), "Size")
    for size in SIZES:
        chooser.append_text(size)
    chooser.set_active(0)
    return watched(chooser, "drop-down", "changed", Gtk.ComboBoxText.get_active_text)


def tabs() -> Any:
    book = Gtk.Notebook()
    for name in ("Tab one", "Tab two"):
        book.append_page(Gtk.Label(label="A page"), Gtk.Label(label=name))
    return watched(book, "tab", "notify::page", lambda it: ["Tab one", "Tab two"][it.get_current_page()])


def list_box() -> Any:
    rows = named(Gtk.ListBox(), "Items")
    for name in ("Item one", "Item two"):
        row = named(Gtk.ListBoxRow(child=Gtk.Label(label=name)), name)
        rows.insert(row, -1)
    rows.connect("row-selected", lambda _, row: row and log("list item", row.get_child().get_label()))
    return rows


def tree() -> Any:
    store = Gtk.TreeStore(str)
    for name in ("Node one", "Node two"):
        store.append(store.append(None, [name]), ["A leaf"])
    view = named(Gtk.TreeView(model=store, headers_visible=False), "Nodes")
    view.append_column(Gtk.TreeViewColumn("Name", Gtk.CellRendererText(), text=0))
    view.get_selection().connect("changed", lambda it: (row := it.get_selected()[1]) and log("tree item", store[row][0]))
    view.connect("row-activated", lambda _, path, __: log("tree item", store[path][0]))
    return view


def controls() -> Any:
    link = Gtk.LinkButton(label="Manual", uri="about:blank")
    link.connect("activate-link", lambda _: log("link", "pressed"))
    slider = named(Gtk.Scale.new_with_range(Gtk.Orientation.HORIZONTAL, 0, 100, 1), "Volume")
    left = box(
        watched(Gtk.Button(label="Apply"), "button", "clicked", lambda _: "pressed"),
        watched(Gtk.Button(label="Locked", sensitive=False), "disabled button", "clicked", lambda _: "pressed"),
        link,
        watched(Gtk.CheckButton(label="Agree"), "check box", "toggled", lambda it: it.get_active()),
        watched(Gtk.ToggleButton(label="Bold"), "toggle button", "toggled", lambda it: it.get_active()),
        radios(),
        entry("text field", "Title"),
        entry("read-only field", "Owner", text="Ada", editable=False),
        text_area(),
    )
    right = box(
        watched(named(Gtk.SpinButton.new_with_range(0, 100, 1), "Copies"), "number", "value-changed", lambda it: str(it.get_value_as_int())),
        watched(slider, "slider", "value-changed", lambda it: str(round(it.get_value()))),
        drop_down(),
        tabs(),
        list_box(),
        *([] if IS_GTK_4 else [tree()]),
    )
    return box(left, right, is_row=True)


GLib.set_prgname("gallery")
GLib.set_application_name("gallery")
Gtk.init()
window = Gtk.Window(title="gallery", child=controls())
(window.present if IS_GTK_4 else window.show_all)()
GLib.MainLoop().run()
