#!/usr/bin/python3
"""A Qt table with a hidden column and more rows than fit. It logs to the file `log`, as scenes.py does."""

import json
import sys

from PyQt5.QtCore import QTimer
from PyQt5.QtWidgets import QApplication, QTableWidget, QTableWidgetItem


def log(event: str, **details: object) -> None:
    with open("log", "a", encoding="utf-8") as file:
        file.write(json.dumps({"event": event, **details}) + "\n")


app = QApplication(sys.argv[:1])
app.setApplicationName("scene")
table = QTableWidget(80, 3)
table.setHorizontalHeaderLabels(["Name", "Code", "Weight"])
table.verticalHeader().hide()
for row in range(80):
    for column, text in enumerate([f"Item {row}", f"C{row}", f"{row} kg"]):
        table.setItem(row, column, QTableWidgetItem(text))
table.setColumnHidden(1, True)
table.cellClicked.connect(lambda row, _: log("clicked", row=row))
table.horizontalHeader().sectionClicked.connect(lambda column: log("header", column=column))
table.resize(400, 300)
table.show()
QTimer.singleShot(0, lambda: log("ready"))
app.exec()
