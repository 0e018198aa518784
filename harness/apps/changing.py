#!/usr/bin/python3
"""A window that changes at random, as changing.html does. The argument is `gtk` or `qt`, and SEED is the seed."""

import json
import os
import random
import sys
from collections.abc import Callable
from typing import Any

WORDS = ["Oak", "Elm", "Ash", "Fir", "Yew", "Box", "Bay", "Lime"]
chance = random.Random(int(os.environ.get("SEED", 1)))
groups: list[Any] = []
buttons: list[Any] = []


def log(event: str, **details: object) -> None:
    with open("log", "a", encoding="utf-8") as file:
        file.write(json.dumps({"event": event, **details}) + "\n")


def word() -> str:
    return chance.choice(WORDS)


def change(kinds: dict[str, Callable[[Any, Any], object]]) -> None:
    """Each kind is given a button and a group."""
    kind = chance.choice(list(kinds)) if len(buttons) > 3 else "add"
    kinds[kind](chance.choice(buttons), chance.choice(groups))
    log("changed", kind=kind)


def with_gtk() -> None:
    import gi

    gi.require_version("Gtk", "3.0")
    from gi.repository import GLib, Gtk

    def add(group: Any) -> None:
        buttons.append(chance.choice([Gtk.Button, Gtk.CheckButton])(label=word(), visible=True))
        group.pack_start(buttons[-1], False, False, 0)

    def add_group() -> None:
        groups.append(Gtk.Box(visible=True))
        groups[-1].add(Gtk.Label(label=word(), visible=True))
        add(groups[-1])
        column.pack_start(groups[-1], False, False, 0)

    def move(button: Any, group: Any) -> None:
        button.get_parent().remove(button)
        group.pack_end(button, False, False, 0)

    def toggle(widget: Any, name: str) -> None:
        widget.set_property(name, not widget.get_property(name))

    kinds: dict[str, Callable[[Any, Any], object]] = {
        "add": lambda _, group: add(group),
        "add group": lambda *_: add_group(),
        "remove": lambda button, _: buttons.pop(buttons.index(button)).destroy(),
        "rename": lambda button, _: button.set_label(word()),
        "edit text": lambda button, _: button.get_child().set_text(word()),
        "describe": lambda button, _: button.set_tooltip_text(word()),
        "disable": lambda button, _: toggle(button, "sensitive"),
        "disable group": lambda _, group: toggle(group, "sensitive"),
        "check": lambda button, _: isinstance(button, Gtk.CheckButton) and button.set_active(not button.get_active()),
        "hide": lambda button, _: toggle(button, "visible"),
        "hide group": lambda _, group: toggle(group, "visible"),
        "reorder": lambda button, _: button.get_parent().reorder_child(button, 0),
        "reorder groups": lambda _, group: column.reorder_child(group, 1),
        "move": move,
        "select": lambda *_: choices.select_row(chance.choice(choices.get_children())),
    }
    GLib.set_prgname("scene")
    column, trigger = Gtk.Box(orientation=Gtk.Orientation.VERTICAL), Gtk.Button(label="Change")
    trigger.connect("clicked", lambda _: change(kinds))
    column.add(trigger)
    choices = Gtk.ListBox()
    for text in WORDS[:3]:
        choices.add(Gtk.Label(label=text))
    column.add(choices)
    for _ in range(3):
        add_group()
    Gtk.Window(title="Changing", child=Gtk.ScrolledWindow(child=column), default_width=900, default_height=600).show_all()
    GLib.idle_add(log, "ready")
    Gtk.main()


def with_qt() -> None:
    from PyQt5.QtCore import QTimer
    from PyQt5.QtWidgets import QApplication, QCheckBox, QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

    def add(group: Any) -> None:
        buttons.append(chance.choice([QPushButton, QCheckBox])(word()))
        group.layout().addWidget(buttons[-1])

    def add_group() -> None:
        groups.append(QWidget())
        QHBoxLayout(groups[-1]).addWidget(QLabel(word()))
        add(groups[-1])
        column.addWidget(groups[-1])

    kinds: dict[str, Callable[[Any, Any], object]] = {
        "add": lambda _, group: add(group),
        "add group": lambda *_: add_group(),
        "remove": lambda button, _: buttons.pop(buttons.index(button)).deleteLater(),
        "rename": lambda button, _: button.setText(word()),
        "describe": lambda button, _: button.setToolTip(word()),
        "disable": lambda button, _: button.setEnabled(not button.isEnabled()),
        "disable group": lambda _, group: group.setEnabled(not group.isEnabled()),
        "check": lambda button, _: button.toggle(),
        "hide": lambda button, _: button.setHidden(not button.isHidden()),
        "hide group": lambda _, group: group.setHidden(not group.isHidden()),
        "reorder": lambda button, _: button.lower(),
        "move": lambda button, group: group.layout().addWidget(button),
    }
    app, window, trigger = QApplication(["scene"]), QWidget(), QPushButton("Change")
    column = QVBoxLayout(window)
    trigger.clicked.connect(lambda: change(kinds))
    column.addWidget(trigger)
    for _ in range(3):
        add_group()
    window.show()
    QTimer.singleShot(0, lambda: log("ready"))
    app.exec()


{"gtk": with_gtk, "qt": with_qt}[sys.argv[1]]()
