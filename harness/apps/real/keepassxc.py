"""KeePassXC on a database that has a key file and no password.

    keepassxc.py start    makes the database, and becomes KeePassXC
    keepassxc.py facts    prints what the saved database holds, as keepassxc-cli exports it
"""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

HOME = Path(__file__).parent
DATABASE, KEY, SETTINGS = (str(HOME / name) for name in ("logins.kdbx", "logins.key", "keepassxc.ini"))
ENTRIES = ["Bank", "Library", "Router"] + [f"Server {number:02}" for number in range(1, 58)]


def cli(command: str, *words: str) -> str:
    return subprocess.run(["keepassxc-cli", command, *words], check=True, capture_output=True, text=True).stdout


def start() -> None:
    if not os.path.exists(DATABASE):
        field = "<String><Key>{}</Key><Value>{}</Value></String>".format
        entries = "".join(f"<Entry>{field('Title', title)}{field('UserName', title.lower().replace(' ', ''))}</Entry>" for title in ENTRIES)
        source = HOME / "entries.xml"
        source.write_text(f"<KeePassFile><Meta/><Root><Group><Name>Root</Name>{entries}</Group></Root></KeePassFile>")
        cli("import", "--set-key-file", KEY, "--decryption-time", "100", str(source), DATABASE)
        Path(SETTINGS).write_text("[General]\nAutoSaveAfterEveryChange=true\nUpdateCheckMessageShown=true\n[GUI]\nCheckForUpdates=false\n")
    # The empty password comes from standard input.
    reader, writer = os.pipe()
    os.write(writer, b"\n")
    os.dup2(reader, 0)
    os.execvp("keepassxc", ["keepassxc", "--config", SETTINGS, "--keyfile", KEY, "--pw-stdin", DATABASE])


def facts() -> None:
    entries = list(csv.DictReader(io.StringIO(cli("export", "--no-password", "--key-file", KEY, "--format", "csv", DATABASE))))
    found = {f"{name.lower()} of {entry['Title']}": entry[name] for entry in entries for name in ("Username", "Password", "URL", "Notes")}
    print(json.dumps({"titles": "\n".join(entry["Title"] for entry in entries), **found}))


if __name__ == "__main__":
    {"start": start, "facts": facts}[sys.argv[1]]()
