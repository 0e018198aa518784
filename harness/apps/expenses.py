#!/usr/bin/python3
"""A GTK 3 app for expenses, as it is or with one change that a next release might make.

    expenses.py CHANGE

`none` is the app as it is. Each press is appended to the file `log`.
"""

import sys
from typing import Any

from scenes import button, log, named

from gi.repository import GLib, Gtk  # After `scenes`, which picks the version.

CHANGE = sys.argv[1]


def pick(usual: str, change: str, changed: str) -> str:
    return changed if CHANGE == change else usual


def box(*children: Any, is_row: bool = False) -> Any:
    widget = Gtk.Box(orientation=Gtk.Orientation.HORIZONTAL if is_row else Gtk.Orientation.VERTICAL, spacing=6, margin=6)
    for child in children:
        widget.add(child)
    return widget


def group(title: str, content: Any) -> Any:
    frame = Gtk.Frame(label=title, margin=6)
    frame.add(content)
    return frame


def menu(title: str, *names: str) -> Any:
    top = Gtk.MenuItem(label=title, submenu=Gtk.Menu())
    for name in names:
        item = Gtk.MenuItem(label=name)
        item.connect("activate", lambda own: log("press", name=own.get_label()))
        top.get_submenu().add(item)
    return top


def add_button() -> Any:
    if CHANGE == "role":
        widget = Gtk.RadioButton(label="Add", draw_indicator=True)
        widget.connect("clicked", lambda _: log("press", name="Add"))
        return widget
    text = {"renamed": "Add expense", "reworded": "Create"}.get(CHANGE, "Add")
    widget = button(text, name="Add")
    widget.set_sensitive(CHANGE != "disabled")
    return widget


def show_dialog(parent: Any, title: str, content: Any) -> None:
    dialog = Gtk.Dialog(title=title, transient_for=parent, modal=True)
    dialog.get_content_area().add(content)
    dialog.show_all()


def main() -> None:
    GLib.set_prgname("scene")
    top = Gtk.Window(title="Expenses", default_width=460)
    bar = Gtk.MenuBar()
    is_export_moved = CHANGE == "menu-moved"
    bar.add(menu(pick("File", "menu-renamed", "Ledger"), "Open", *([] if is_export_moved else ["Export"]), "Print"))
    bar.add(menu("Tools", "Currencies", *(["Export"] if is_export_moved else [])))

    fields = []
    for caption in (pick("Amount", "caption", "Amount in euros"), "Note"):
        entry = Gtk.Entry()
        entry.connect("changed", lambda own, name=caption: log("typed", name=name.split()[0], text=own.get_text()))
        fields += [Gtk.Label(label=caption), entry]
    is_elsewhere = CHANGE in ("moved", "into-dialog", "removed", "hidden-page")
    actions = [*([] if is_elsewhere else [add_button()]), button("Clear"), button("Scan")]
    if CHANGE == "duplicated":
        actions += [Gtk.Label(label="Repeat"), button("Add", name="the other Add")]
    form = group(pick("New expense", "group-renamed", "Entry"), box(box(*fields, is_row=True), box(*actions, is_row=True)))

    rows = Gtk.ListBox()
    for name in ("Lunch", pick("Taxi to airport", "row-renamed", "Taxi to the airport"), "Hotel"):
        rows.add(box(Gtk.Label(label=name, hexpand=True, xalign=0), button("Edit", name=f"Edit {name.split()[0]}"), is_row=True))
    summary = group("Summary", box(button("Refresh"), *([add_button()] if CHANGE == "moved" else []), is_row=True))
    pages = Gtk.Notebook()
    pages.append_page(box(named(rows, "Expenses"), summary), Gtk.Label(label="List"))
    pages.append_page(box(button("Chart"), *([add_button()] if CHANGE == "hidden-page" else [])), Gtk.Label(label="More"))
    top.add(box(bar, form, pages))
    top.show_all()
    if CHANGE == "into-dialog":
        show_dialog(top, "Quick entry", add_button())
    if CHANGE == "covered":
        show_dialog(top, "What is new", Gtk.Label(label="Receipts can be scanned."))
    GLib.timeout_add(200, log, "ready")
    Gtk.main()


if __name__ == "__main__":
    main()
