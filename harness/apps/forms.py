#!/usr/bin/python3
"""A form in GTK 3 or Qt whose fields have no names, and are not listed in the order of the screen. It logs to the file `log`, as scenes.py does."""

import json
import sys
from functools import partial

CAPTIONS = ["Payee:", "Memo:", "Tags:", "Date:"]


def log(event: str, **details: object) -> None:
    with open("log", "a", encoding="utf-8") as file:
        file.write(json.dumps({"event": event, **details}) + "\n")


def changed(caption: str, _: object) -> None:
    log("changed", caption=caption)


def gtk() -> None:
    import gi

    gi.require_version("Gtk", "3.0")
    from gi.repository import GLib, Gtk

    GLib.set_prgname("scene")
    grid = Gtk.Grid()
    for row, caption in enumerate(CAPTIONS):
        field = Gtk.Entry()
        field.connect("changed", partial(changed, caption))
        grid.attach(Gtk.Label(label=caption), 0, row, 1, 1)
        grid.attach(field, 1, row, 1, 1)
    Gtk.Window(child=grid).show_all()
    GLib.idle_add(log, "ready")
    Gtk.main()


def qt() -> None:
    from PyQt5.QtCore import QTimer
    from PyQt5.QtWidgets import QApplication, QGridLayout, QLabel, QLineEdit, QWidget

    app = QApplication(sys.argv[:1])
    app.setApplicationName("scene")
    window = QWidget()
    grid = QGridLayout(window)
    for row, caption in enumerate(CAPTIONS):
        grid.addWidget(QLabel(caption), row, 0)
        field = QLineEdit()
        below = (row + 1) % len(CAPTIONS)
        field.textChanged.connect(partial(changed, CAPTIONS[below]))
        grid.addWidget(field, below, 1)
    window.show()
    QTimer.singleShot(0, lambda: log("ready"))
    app.exec()


{"gtk": gtk, "qt": qt}[sys.argv[1]]()
