"""VLC with its own settings file, judged by OSWorld's checkers (xlang-ai/OSWorld, Apache-2.0).

    vlc.py start    makes the settings, and becomes VLC
    vlc.py facts    prints the settings that differ from VLC's own, and each checker's score

The checkers come from the Python package `desktop-env`, of which only one file is loaded.
"""

import importlib.util
import json
import os
import re
import sys
from pathlib import Path
from types import ModuleType
from unittest import mock

HOME = Path(__file__).parent
SETTINGS = HOME / "config/vlc/vlcrc"
# By the start of each task's id.
TASKS: dict[str, tuple[str, dict[str, object]]] = {
    "215dfd39": ("check_qt_bgcone", {"expected_qt_bgcone": 0}),
    "8ba5ae7a": ("is_vlc_recordings_folder", {"recording_file_path": "/home/user/Desktop"}),
    "9195653c": ("check_qt_max_volume", {"expected_qt_max_volume": 200}),
    "a5bbbcd5": ("check_qt_minimal_view", {"expected_qt_minimal_view": 1}),
    "d06f0d4d": ("check_qt_slider_colours", {"type": "blackish"}),
    "f3977615": ("check_one_instance_when_started_from_file", {"expected_one_instance_when_started_from_file": 0}),
}


def checkers() -> ModuleType:
    package = importlib.util.find_spec("desktop_env")
    if package is None or package.origin is None:
        sys.exit("OSWorld's checkers are missing: python3 -m pip install --no-deps --ignore-requires-python desktop-env==1.0.2")
    spec = importlib.util.spec_from_file_location("checkers", Path(package.origin).parent / "evaluators/metrics/vlc.py")
    assert spec and spec.loader
    # Its other checkers compare pictures and sound.
    unused = "acoustid cv2 imagehash librosa numpy PIL fastdtw scipy scipy.spatial scipy.spatial.distance skimage skimage.metrics"
    sys.modules.update({name: mock.MagicMock() for name in unused.split()})
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def start() -> None:
    checkers()
    if not SETTINGS.exists():
        SETTINGS.parent.mkdir(parents=True)
        SETTINGS.write_text("[qt]\nqt-privacy-ask=0\n")
    os.environ["XDG_CONFIG_HOME"] = str(SETTINGS.parent.parent)
    os.execvp("vlc", ["vlc", "--no-metadata-network-access"])


def facts() -> None:
    module = checkers()
    scores = {f"task {task}": f"{getattr(module, name)(str(SETTINGS), rules):g}" for task, (name, rules) in TASKS.items()}
    print(json.dumps({**dict(re.findall(r"^([\w-]+)=(.*)", SETTINGS.read_text(encoding="utf-8-sig"), flags=re.MULTILINE)), **scores}))


if __name__ == "__main__":
    {"start": start, "facts": facts}[sys.argv[1]]()
