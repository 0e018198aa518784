"""What a person does for each task, the other arguments that its tool is then given, and what must come of that."""

from collections.abc import Callable
from dataclasses import dataclass, field

from person import Person


@dataclass
class Task:
    app: str
    show: Callable[[Person], None]
    # For each text of the demonstration that should become a parameter, the argument that replaces it.
    arguments: dict[str, str] = field(default_factory=dict)
    # Facts afterwards, which are patterns.
    sets: dict[str, str] = field(default_factory=dict)
    may_change: tuple[str, ...] = ()
    prints: tuple[str, ...] = ()


TASKS: dict[str, Task] = {}


def task(app: str, arguments: dict[str, str], sets: dict[str, str], may_change: tuple[str, ...] = (), prints: tuple[str, ...] = ()) -> Callable[[Callable[[Person], None]], None]:
    def register(show: Callable[[Person], None]) -> None:
        TASKS[show.__name__] = Task(app, show, arguments, sets, may_change, prints)

    return register


@task("calc", {"A1:B2": "A4:C5"}, {}, prints=("Quince\t5\t7\nFig\t21\t9",))
def read_range(person: Person) -> None:
    person.tell("read table A1:B2")


@task("calc", {"D2": "E5", "=B2*C2": "=B5+C5"}, {"Fruit.E5": "=B5+C5"})
def write_cell(person: Person) -> None:
    person.click_cell(1, 3)
    person.type("=B2*C2\n")


@task("calc", {"Plans": "Costs"}, {"sheets": "Fruit\nOrders\nCosts"}, ("sheet", "Costs*"))
def add_sheet(person: Person) -> None:
    person.click("menu", "Sheet")
    person.click("menu item", "Insert Sheet at End...")
    person.type("Plans\n")


@task("calc", {"A2": "B2"}, {"Fruit first column": "Fruit\nQuince\nLime\nPear\nFig\nApple"}, ("Fruit.*",))
def sort(person: Person) -> None:
    person.click_cell(1, 0)
    person.click("menu", "Data")
    person.click("menu item", "Sort Ascending")


@task("calc", {"out/first.csv": "out/second.csv"}, {"out/second.csv": "Fruit,Stock,Price\nPear,12,3\n*"})
def save_as_csv(person: Person) -> None:
    person.click("menu", "File")
    person.click("menu item", "Save a Copy...")
    person.find("push button", "Save")
    person.type("out/first.csv", over=True)
    person.click("push button", "Save")
    person.find("dialog", "Export Text File")
    person.key("Return")
    person.find("alert", "*")
    person.click("push button", "OK")


@task("thunderbird", {"Projects": "Inbox"}, {}, prints=("Proposal I0305", "Receipt I0206"))
def list_folder(person: Person) -> None:
    person.click("tree item", "Projects")
    person.tell("read list projects")


@task("thunderbird", {"Inbox": "Archive", "I0100": "A4321"}, {}, prints=("Itinerary A4321",))
def search(person: Person) -> None:
    person.click("tree item", "Inbox")
    person.click("toggle button", "Quick Filter")
    person.click("entry", "Filter*")
    person.type("I0100")
    person.tell("read list inbox")


@task("thunderbird", {"Projects": "Inbox", "Proposal P0004": "Invoice I0014"}, {}, prints=("The text of Invoice I0014.",))
def read_message(person: Person) -> None:
    person.click("tree item", "Projects")
    person.click("static", "Proposal P0004")
    person.tell("read web area proposal")


@task("thunderbird", {"Projects": "Inbox", "Proposal P0004": "Invoice I0140"}, {"star of Invoice I0140": "true"})
def star_message(person: Person) -> None:
    person.click("tree item", "Projects")
    person.click("push button", "Message not starred", 2)


@task("thunderbird", {"Receipt I0304": "Invoice I0210"}, {"folder of Invoice I0210": "Projects"}, ("Inbox/", "Projects/"))
def move_message(person: Person) -> None:
    person.click("tree item", "Inbox")
    person.click("static", "Receipt I0304", button=3)
    person.click("menu", "Move To")
    person.click("menu", "Local Folders")
    person.click("menu item", "Projects")


@task("thunderbird", {"Lunch": "Dinner", "At noon": "At eight"}, {"folder of Dinner": "Drafts", "text of Dinner": "At eight"}, ("Drafts/", "* of Dinner"))
def save_draft(person: Person) -> None:
    person.click("push button", "New Message")
    person.click("entry", "Subject*")
    person.type("Lunch")
    person.click("document web", "*")
    person.type("At noon")
    person.key("ctrl+s")
    person.key("ctrl+w")


@task("keepassxc", {}, {}, prints=("Bank\tbank", "Server 57\tserver57"))
def list_entries(person: Person) -> None:
    person.tell("read outline title")


@task("keepassxc", {"Shop": "Club", "ada": "grace"}, {"username of Club": "grace"}, ("titles", "* of Club"))
def add_entry(person: Person) -> None:
    person.click("push button", "New Entry*")
    person.type("Shop\tada")
    person.click("push button", "OK")


@task("keepassxc", {"Router": "Server 44", "In the attic": "In the cellar"}, {"notes of Server 44": "In the cellar"})
def set_notes(person: Person) -> None:
    person.click("table cell", "Router")
    person.click("push button", "Edit Entry*")
    person.click("text", "Notes*")
    person.type("In the attic")
    person.click("push button", "OK")


def open_preferences(person: Person) -> None:
    person.click("menu item", "Tools")
    person.click("menu item", "Preferences*")


def open_all_qt_settings(person: Person) -> None:
    open_preferences(person)
    person.click("radio button", "All", across=0.2)
    person.click("text", "")
    person.type("Qt")
    person.click("table cell", "Qt")


@task("vlc", {}, {"task a5bbbcd5": "1"}, ("*",))
def start_minimal(person: Person) -> None:
    open_preferences(person)
    person.click("check box", "Start in minimal view mode", across=0.1)
    person.click("push button", "Save")


@task("vlc", {}, {"task f3977615": "1"}, ("*",))
def allow_instances(person: Person) -> None:
    open_preferences(person)
    person.click("check box", "Use only one instance when started*", across=0.1)
    person.click("push button", "Save")


@task("vlc", {"/tmp": "/home/user/Desktop"}, {"task 8ba5ae7a": "1"}, ("*",))
def set_recordings_folder(person: Person) -> None:
    open_preferences(person)
    person.click("check box", "Input / Codecs")
    person.click("text", "Record directory*")
    person.type("/tmp")
    person.click("push button", "Save")


@task("vlc", {"150": "200"}, {"task 9195653c": "1"}, ("*",))
def set_maximum_volume(person: Person) -> None:
    open_all_qt_settings(person)
    person.scroll("check box", "Start in minimal view*", 30)
    person.click("spin button", "Maximum Volume*", across=0.1)
    person.type("150", over=True)
    person.click("push button", "Save")


@task("vlc", {}, {"task 215dfd39": "1"}, ("*",))
def hide_cone(person: Person) -> None:
    open_all_qt_settings(person)
    person.scroll("check box", "Start in minimal view*", 30)
    person.click("check box", "Display background cone*", across=0.05)
    person.click("push button", "Save")


@task("vlc", {"9;9;9": "0;0;0;10;10;10;20;20;20;30;30;30"}, {"task d06f0d4d": "1"}, ("*",))
def set_slider_colours(person: Person) -> None:
    open_all_qt_settings(person)
    person.click("text", "Define the colors of the volume slider*", across=0.1)
    person.type("9;9;9", over=True)
    person.click("push button", "Save")
