#!/usr/bin/python3
"""Qt's standard controls. Each writes to the log when the app's own handler runs.

    qt.py LOG

Buttons and views listen for `clicked`, as many apps do, which Qt's accessibility actions may not emit.
"""

import json
import sys
from typing import Any

from PyQt5 import QtCore
from PyQt5 import QtWidgets as Qt


def log(control: str, state: object) -> None:
    with open(sys.argv[1], "a", encoding="utf-8") as file:
        file.write(json.dumps([control, state]) + "\n")


def add(widget: Any, name: str = "") -> Any:
    widget.setAccessibleName(name)
    grid.addWidget(widget, *divmod(grid.count(), 2))
    return widget


app = Qt.QApplication(["gallery"])
window = Qt.QWidget(windowTitle="gallery")
grid = Qt.QGridLayout(window)

add(Qt.QPushButton("Apply")).clicked.connect(lambda: log("button", "pressed"))
add(Qt.QPushButton("Locked", enabled=False)).clicked.connect(lambda: log("disabled button", "pressed"))
add(Qt.QCheckBox("Agree")).clicked.connect(lambda on: log("check box", on))
add(Qt.QPushButton("Bold", checkable=True)).clicked.connect(lambda on: log("toggle button", on))
for label in ("Radio one", "Radio two"):
    add(Qt.QRadioButton(label, checked=label == "Radio one")).clicked.connect(lambda _, label=label: log("radio button", label))
add(Qt.QLineEdit(), "Title").textChanged.connect(lambda text: log("text field", text))
add(Qt.QLineEdit("Ada", readOnly=True), "Owner").textChanged.connect(lambda text: log("read-only field", text))
add(Qt.QLineEdit(inputMask="999-999"), "Serial").textChanged.connect(lambda text: log("masked field", text))
notes = add(Qt.QPlainTextEdit(maximumHeight=60), "Notes")
notes.textChanged.connect(lambda: log("text area", notes.toPlainText()))
add(Qt.QSpinBox(maximum=100), "Copies").valueChanged.connect(lambda number: log("number", str(number)))
add(Qt.QSlider(QtCore.Qt.Horizontal, maximum=100), "Volume").valueChanged.connect(lambda number: log("slider", str(number)))
add(Qt.QDateEdit(displayFormat="yyyy-MM-dd"), "Due").dateChanged.connect(lambda day: log("date", day.toString("yyyy-MM-dd")))
add(Qt.QTimeEdit(displayFormat="HH:mm"), "Start").timeChanged.connect(lambda time: log("time", time.toString("HH:mm")))
sizes = add(Qt.QComboBox(), "Size")
sizes.addItems(["Medium", "Small plus", "Small", "Large"])
sizes.textActivated.connect(lambda text: log("drop-down", text))
tabs = add(Qt.QTabWidget())
for label in ("Tab one", "Tab two"):
    tabs.addTab(Qt.QLabel("A page"), label)
tabs.currentChanged.connect(lambda index: log("tab", tabs.tabText(index)))
items = add(Qt.QListWidget(maximumHeight=70), "Items")
items.addItems(["Item one", "Item two", *(f"Extra {number}" for number in range(30))])
items.itemClicked.connect(lambda item: log("list item", item.text()))
nodes = add(Qt.QTreeWidget(maximumHeight=70, headerHidden=True), "Nodes")
for label in ("Node one", "Node two"):
    Qt.QTreeWidgetItem(Qt.QTreeWidgetItem(nodes, [label]), ["A leaf"])
nodes.itemClicked.connect(lambda item: log("tree item", item.text(0)))

window.show()
app.exec()
