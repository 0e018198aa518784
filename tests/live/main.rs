//! Real apps on private desktops. Each result is judged by the app's own record.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod acting;
mod agent;
mod bench;
mod causes;
mod commands;
mod desktop;
mod desktop_tools;
mod docs;
mod explore;
mod field_faults;
mod grants;
mod heal;
mod keyboard;
mod languages;
mod late_focus;
mod live_mode;
mod log;
mod mcp;
mod mcp_clients;
mod mcp_soak;
mod mirror;
mod omnifocus;
mod page;
mod portal;
mod record;
mod running_app;
mod runtime;
mod sandbox;
mod self_test;
mod sessions;
mod steps;
mod story;
mod suites;
mod system;
mod tables;
mod timeline;
mod tools;
mod verify;
mod warm;
mod wayland;
