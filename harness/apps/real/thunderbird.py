"""Thunderbird, offline, on local folders of which one has 5,000 mails.

    thunderbird.py start    makes the profile, and becomes Thunderbird
    thunderbird.py facts    prints what the mbox files hold
"""

import json
import os
import re
import sys
from datetime import datetime, timedelta, timezone
from email.utils import format_datetime
from pathlib import Path

PROFILE = Path(__file__).parent / "profile"
FOLDERS = PROFILE / "Mail/Local Folders"
TOPICS = ["Invoice", "Minutes", "Itinerary", "Receipt", "Proposal", "Reminder", "Report"]
SIZES = {"Inbox": 305, "Archive": 5000, "Projects": 6, "Drafts": 0, "Trash": 0}
STARRED, DELETED = 4, 8
PREFERENCES = {
    "mail.accountmanager.accounts": "account1",
    "mail.accountmanager.defaultaccount": "account1",
    "mail.accountmanager.localfoldersserver": "server1",
    "mail.account.account1.server": "server1",
    "mail.account.account1.identities": "id1",
    "mail.identity.id1.useremail": "me@example.org",
    "mail.identity.id1.compose_html": False,
    "mail.identity.id1.draft_folder": "mailbox://nobody@Local%20Folders/Drafts",
    "mail.identity.id1.archive_folder": "mailbox://nobody@Local%20Folders/Projects",
    "mail.identity.id1.archive_granularity": 0,
    "mail.server.server1.type": "none",
    "mail.server.server1.hostname": "Local Folders",
    "mail.server.server1.userName": "nobody",
    "mail.server.server1.name": "Local Folders",
    "mail.server.server1.directory-rel": "[ProfD]Mail/Local Folders",
    "mail.shell.checkDefaultClient": False,
    "mail.rights.version": 1,
    "mail.spotlight.firstRunDone": True,
    "mail.inappnotifications.enabled": False,
    "mail.prompt_purge_threshhold": False,
    "mail.prompt_purge_threshold": False,
    "mailnews.start_page.enabled": False,
    "mailnews.start_page_override.mstone": "ignore",
    "mailnews.database.global.indexer.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "toolkit.telemetry.enabled": False,
    "termsofuse.bypassNotification": True,
    "app.update.enabled": False,
    "app.donation.eoy.version.viewed": 999,
    "network.manage-offline-status": False,
}


def mail(folder: str, number: int) -> str:
    date = format_datetime(datetime(2024, 1, 1, tzinfo=timezone.utc) + timedelta(hours=number))
    subject = f"{TOPICS[number % len(TOPICS)]} {folder[0]}{number:04}"
    return (
        f"From - Mon Jan  1 00:00:00 2024\nX-Mozilla-Status: 0001\nX-Mozilla-Status2: 00000000\nMessage-ID: <{folder}{number}@example.org>\n"
        f"Date: {date}\nFrom: desk{number % 13}@example.org\nTo: me@example.org\nSubject: {subject}\n\nThe text of {subject}.\n\n"
    )


def start() -> None:
    if not PROFILE.exists():
        FOLDERS.mkdir(parents=True)
        (PROFILE / "user.js").write_text("".join(f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items()))
        (PROFILE / "folderTree.json").write_text(json.dumps({"open": {"all": ["mailbox://nobody@Local%20Folders"]}}))
        for folder, size in SIZES.items():
            (FOLDERS / folder).write_text("".join(mail(folder, number) for number in range(1, size + 1)))
    os.environ["GNOME_ACCESSIBILITY"] = "1"
    os.execvp("thunderbird", ["thunderbird", "--offline", "--no-remote", "--profile", str(PROFILE)])


def facts() -> None:
    """For each subject: its folder, whether it has a star, and its text."""
    found: dict[str, str] = {}
    for folder in SIZES:
        subjects = []
        for text in re.split(r"^From .*\n", (FOLDERS / folder).read_text(), flags=re.MULTILINE)[1:]:
            head, _, body = text.partition("\n\n")
            headers = dict(re.findall(r"^([\w-]+): (.*)", head, flags=re.MULTILINE))
            status, subject = int(headers["X-Mozilla-Status"], 16), headers.get("Subject", "")
            if not status & DELETED:
                subjects.append(subject)
                found |= {f"folder of {subject}": folder, f"star of {subject}": json.dumps(bool(status & STARRED)), f"text of {subject}": body.strip()}
                found |= {f"recipient of {subject}": headers.get("To", "")} if folder == "Drafts" else {}
        found[f"{folder}/"] = "\n".join(subjects)
    archive = found["Archive/"].split("\n")
    found |= {"oldest of Archive": "\n".join(archive[: len(archive) - 4900]), "A432 in Archive": "\n".join(subject for subject in archive if "A432" in subject)}
    print(json.dumps(found))


if __name__ == "__main__":
    {"start": start, "facts": facts}[sys.argv[1]]()
