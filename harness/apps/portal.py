#!/usr/bin/python3
"""A mock of the RemoteDesktop portal, version 2, that passes keys on to mutter.

It logs each time that a person would be asked. That person says no if the file `deny` exists.
"""

import json
import os
import uuid
from typing import Any

from gi.repository import Gio, GLib

MUTTER = "org.gnome.Mutter.RemoteDesktop"
ROOT = "/org/freedesktop/portal/desktop"
KEYBOARD, UNTIL_REVOKED = 1, 2
METHODS = {
    "CreateSession": (["a{sv}"], True),
    "SelectDevices": (["o", "a{sv}"], True),
    "Start": (["o", "s", "a{sv}"], True),
    "NotifyKeyboardKeysym": (["o", "a{sv}", "i", "u"], False),
}
PROPERTIES = {"version": 2, "AvailableDeviceTypes": 3}

bus = Gio.bus_get_sync(Gio.BusType.SESSION)
tokens = {"granted-earlier"}
selections: dict[str, dict[str, Any]] = {}
started: set[str] = set()


def log(event: str) -> None:
    with open("log", "a", encoding="utf-8") as file:
        file.write(json.dumps({"event": event}) + "\n")


def call_mutter(path: str, interface: str, method: str, arguments: Any = None) -> Any:
    return bus.call_sync(MUTTER, path, interface, method, arguments, None, 0, 3000).unpack()


def start(session: str) -> tuple[int, dict[str, Any]]:
    selection = selections[session]
    if selection.get("restore_token") in tokens:
        tokens.remove(selection["restore_token"])
    else:
        log("asked")
        if os.path.exists("deny"):
            return 1, {}
    started.add(session)
    results = {"devices": GLib.Variant("u", selection["types"] & KEYBOARD)}
    if selection.get("persist_mode") == UNTIL_REVOKED:
        tokens.add(token := str(uuid.uuid4()))
        results["restore_token"] = GLib.Variant("s", token)
    return 0, results


def answer(_bus: Any, sender: str, _path: str, _interface: str, method: str, parameters: Any, call: Any) -> None:
    arguments, caller = parameters.unpack(), sender[1:].replace(".", "_")
    if method == "NotifyKeyboardKeysym":
        if arguments[0] not in started:
            call.return_dbus_error("org.freedesktop.DBus.Error.AccessDenied", "Invalid session")
            return
        call_mutter(mutter_session, f"{MUTTER}.Session", method, GLib.Variant("(ub)", (arguments[2], bool(arguments[3]))))
        log("relayed")
        call.return_value(None)
        return
    code, results = 0, {}
    if method == "CreateSession":
        results["session_handle"] = GLib.Variant("s", f"{ROOT}/session/{caller}/{arguments[0]['session_handle_token']}")
    elif method == "SelectDevices":
        selections[arguments[0]] = arguments[1]
    else:
        code, results = start(arguments[0])
    request = f"{ROOT}/request/{caller}/{arguments[-1]['handle_token']}"
    call.return_value(GLib.Variant("(o)", (request,)))
    bus.emit_signal(sender, request, "org.freedesktop.portal.Request", "Response", GLib.Variant("(ua{sv})", (code, results)))


def interface() -> Any:
    parts = [f'<property name="{name}" type="u" access="read"/>' for name in PROPERTIES]
    for name, (kinds, is_request) in METHODS.items():
        arguments = [f'<arg type="{kind}"/>' for kind in kinds] + ['<arg type="o" direction="out"/>'] * is_request
        parts.append(f'<method name="{name}">{"".join(arguments)}</method>')
    xml = f'<node><interface name="org.freedesktop.portal.RemoteDesktop">{"".join(parts)}</interface></node>'
    return Gio.DBusNodeInfo.new_for_xml(xml).interfaces[0]


(mutter_session,) = call_mutter("/org/gnome/Mutter/RemoteDesktop", MUTTER, "CreateSession")
call_mutter(mutter_session, f"{MUTTER}.Session", "Start")
bus.register_object(ROOT, interface(), answer, lambda *asked: GLib.Variant("u", PROPERTIES[asked[4]]), None)
Gio.bus_own_name_on_connection(bus, "org.freedesktop.portal.Desktop", Gio.BusNameOwnerFlags.REPLACE, lambda *_: log("serving"), None)
GLib.MainLoop().run()
