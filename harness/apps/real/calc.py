"""LibreOffice Calc on a workbook with a small sheet and one of 100,000 rows.

    calc.py start    makes the workbook and the profile, and becomes Calc
    calc.py facts    prints what the open workbook holds, which it asks over UNO
"""

import hashlib
import json
import os
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

HOME = Path(__file__).parent
PIPE = "vent" + hashlib.sha256(bytes(HOME)).hexdigest()[:12]
ORDERS = 100_000
FRUIT: list[Sequence[str | int]] = [("Fruit", "Stock", "Price"), ("Pear", 12, 3), ("Apple", 40, 2), ("Quince", 5, 7), ("Fig", 21, 9), ("Lime", 8, 4)]
SETTINGS = [
    ("Office.Common/Misc", "ShowTipOfTheDay", "false"),
    ("Office.Common/Misc", "FirstRun", "false"),
    ("Office.Common/Save/Document", "AutoSave", "false"),
    ("Setup/Product", "ooSetupLastVersion", "99.0"),
]
NAMESPACE = "urn:oasis:names:tc:opendocument:xmlns"
MEDIA_TYPE = "application/vnd.oasis.opendocument.spreadsheet"


def sheet_xml(name: str, rows: Sequence[Sequence[str | int]]) -> str:
    def cell(value: str | int) -> str:
        kind = f'"float" office:value="{value}"' if isinstance(value, int) else '"string"'
        return f"<table:table-cell office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    return f'<table:table table:name="{name}">{body}</table:table>'


def start() -> None:
    book = HOME / "shop.ods"
    if not book.exists():
        orders: list[Sequence[str | int]] = [("Order", "Customer", "Amount")]
        orders += [(f"R{row}", f"Customer {row % 977}", row * 7 % 1000) for row in range(2, ORDERS + 1)]
        spaces = " ".join(f'xmlns:{name}="{NAMESPACE}:{name}:1.0"' for name in ("office", "table", "text"))
        sheets = sheet_xml("Fruit", FRUIT) + sheet_xml("Orders", orders)
        entries = [("/", MEDIA_TYPE), ("content.xml", "text/xml")]
        listed = "".join(f'<m:file-entry m:full-path="{path}" m:media-type="{kind}"/>' for path, kind in entries)
        with zipfile.ZipFile(book, "w") as archive:
            archive.writestr("mimetype", MEDIA_TYPE)
            archive.writestr("META-INF/manifest.xml", f'<m:manifest xmlns:m="{NAMESPACE}:manifest:1.0">{listed}</m:manifest>')
            archive.writestr("content.xml", f"<office:document-content {spaces}><office:body><office:spreadsheet>{sheets}</office:spreadsheet></office:body></office:document-content>")
        items = "".join(f'<item oor:path="/org.openoffice.{path}"><prop oor:name="{name}" oor:op="fuse"><value>{value}</value></prop></item>' for path, name, value in SETTINGS)
        (HOME / "profile/user").mkdir(parents=True)
        (HOME / "profile/user/registrymodifications.xcu").write_text(f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>')
        (HOME / "out").mkdir()
    os.environ["SAL_USE_VCLPLUGIN"] = "gtk3"
    options = [f"-env:UserInstallation={(HOME / 'profile').as_uri()}", f"--accept=pipe,name={PIPE};urp", "--norestore", "--nologo"]
    os.execvp("soffice", ["soffice", *options, str(book)])


def workbook() -> Any:
    import uno

    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    manager = resolver.resolve(f"uno:pipe,name={PIPE};urp;StarOffice.ServiceManager")
    return next(iter(manager.createInstance("com.sun.star.frame.Desktop").Components))


def facts() -> None:
    """A small sheet gives each cell. The big one gives a sample, and sums that any stray edit would change."""
    book = workbook()
    found = {"sheets": "\n".join(book.Sheets.ElementNames), "sheet": book.CurrentController.ActiveSheet.Name}
    for sheet in book.Sheets:
        used = sheet.createCursor()
        used.gotoEndOfUsedArea(False)
        height, width = used.RangeAddress.EndRow + 1, used.RangeAddress.EndColumn + 1
        blocks = [(0, height)] if height < ORDERS else [(0, 3), (49_999, 3), (ORDERS - 3, 3)]
        for top, count in blocks:
            for down, row in enumerate(sheet.getCellRangeByPosition(0, top, width - 1, top + count - 1).FormulaArray):
                found |= {f"{sheet.Name}.{chr(65 + across)}{top + down + 1}": text for across, text in enumerate(row) if text}
        if height >= ORDERS:
            first = sheet.getCellRangeByPosition(0, 0, 2, ORDERS - 1)
            found[f"{sheet.Name} totals"] = str([first.computeFunction(kind) for kind in (2, 3)])
            found[f"{sheet.Name} last orders"] = "\n".join(row[0] for row in sheet.getCellRangeByPosition(0, ORDERS - 3, 0, ORDERS - 1).FormulaArray)
        elif names := [row[0] for row in sheet.getCellRangeByPosition(0, 0, 0, height - 1).FormulaArray if row[0]]:
            found[f"{sheet.Name} first column"] = "\n".join(names)
    found |= {f"out/{file.name}": file.read_text() for file in (HOME / "out").glob("[!.]*")}
    print(json.dumps(found), flush=True)
    # PyUNO crashes now and then in an ordinary exit.
    os._exit(0)


if __name__ == "__main__":
    {"start": start, "facts": facts}[sys.argv[1]]()
