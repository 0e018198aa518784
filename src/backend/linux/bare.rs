//! An X11 app that has no accessibility tree. It can be pictured, pointed at and typed into.

use std::time::Duration;

use super::x11::{Screen, Server};
use super::{Session, desktop_id, keyboard, programs, stack};
use crate::backend::{
    App, AppInfo, AppVersion, Capture, Effect, Error, Focus, Handle, Image, Permit, Result, Window,
};
use crate::tree::{Bounds, Builder, Node};

/// Stands in for an address on the bus.
pub const ADDRESS: &str = "x11";

pub fn list(session: &Session, others: &[AppInfo]) -> Result<Vec<AppInfo>> {
    let owners = |s: &Server| {
        Ok(s.numbers(s.root, "_NET_CLIENT_LIST")?
            .into_iter()
            .filter_map(|id| s.numbers(id, "_NET_WM_PID").ok()?.pop())
            .collect())
    };
    let pids: std::collections::BTreeSet<u32> = Screen::connect(session)?.ask(owners)?;
    let describe = |pid: u32| {
        let name = std::fs::read_to_string(format!("/proc/{pid}/comm")).ok()?.trim().to_owned();
        let bundle_id = desktop_id::of(pid).unwrap_or_default();
        let seat = session.display.clone().unwrap_or_default();
        Some(AppInfo {
            name,
            pid,
            bundle_id,
            seat,
            address: ADDRESS.to_owned(),
            ..AppInfo::default()
        })
    };
    Ok(pids
        .into_iter()
        .filter(|pid| others.iter().all(|own| own.pid != *pid))
        .filter_map(describe)
        .collect())
}

pub struct BareApp(pub AppInfo, pub Screen);

impl BareApp {
    /// A number may have passed to another app's window.
    fn window(&self, handle: &Handle) -> Result<u32> {
        self.windows()?
            .iter()
            .map(|own| own.id)
            .find(|id| id.to_string() == handle.object)
            .ok_or(Error::WindowGone)
    }

    fn raised(&self, handle: &Handle) -> Result<u32> {
        let window = self.window(handle)?;
        self.1.activate(window).map(|()| window)
    }
}

impl App for BareApp {
    fn info(&self) -> &AppInfo {
        &self.0
    }

    fn capture(&self) -> Result<Capture> {
        let mut builder = Builder::default();
        let mut handles = vec![Handle::named(ADDRESS, "")];
        builder.push(None, Node { name: self.0.name.clone(), ..Node::new("application") });
        for (handle, node) in self.surfaces()? {
            builder.push(Some(0), node);
            handles.push(handle);
        }
        Ok(Capture {
            tree: builder.finish(),
            handles,
            changed_during_read: Vec::new(),
            obstacle: None,
            is_partial: false,
        })
    }

    fn read(&self, element: &Handle) -> Result<Node> {
        self.surfaces()?
            .into_iter()
            .find(|(own, _)| own == element)
            .map(|(_, node)| node)
            .ok_or(Error::ElementGone)
    }

    fn text(&self, _: &Handle) -> Result<String> {
        Ok(String::new())
    }

    fn surfaces(&self) -> Result<Vec<(Handle, Node)>> {
        let describe = |(window, name): (Window, String)| {
            let node = Node {
                name,
                states: Some(vec!["visible".to_owned(), "enabled".to_owned()]),
                ..Node::new("frame")
            };
            (Handle::named(ADDRESS, &window.id.to_string()), node)
        };
        Ok(self.1.titles_of(self.0.pid)?.into_iter().map(describe).collect())
    }

    fn front_surface(&self) -> Result<Option<Handle>> {
        Ok(self.surfaces()?.into_iter().next().map(|(handle, _)| handle))
    }

    fn perform(&self, permit: Permit) -> Result<()> {
        match permit.into_effect() {
            Effect::Focus(window) => self.raised(&window).map(drop),
            Effect::Keys { element: Some(window), chord } => {
                keyboard::press(&self.1, self.raised(&window)?, &chord)
            }
            Effect::TypeOn { element, text } => {
                keyboard::type_on(&self.1, self.raised(&element)?, &text)
            }
            Effect::Point { window, pointing } => {
                stack::point(&self.1, self.0.pid, self.raised(&window)?, pointing)
            }
            Effect::Arrange { window, change } => {
                stack::arrange(&self.1, self.window(&window)?, change)
            }
            Effect::Refocus(focus) => self.1.activate(focus.window),
            _ => Err(Error::Unsupported("the app has no accessibility tree".to_owned())),
        }
    }

    fn needs_keyboard(&self, effect: &Effect) -> bool {
        effect.always_needs_keyboard()
    }

    fn focus(&self) -> Option<Focus> {
        self.1.focus(self.0.pid)
    }

    fn version(&self) -> AppVersion {
        programs::app_version_of(self.0.pid)
    }

    fn wait_for_change(&self, limit: Duration) {
        std::thread::sleep(limit);
    }

    fn windows(&self) -> Result<Vec<Window>> {
        self.1.windows_of(self.0.pid)
    }

    fn front_title(&self) -> Result<Option<String>> {
        Ok(self.surfaces()?.into_iter().next().map(|(_, node)| node.name))
    }

    fn brightness(&self, window: &Window) -> Result<f64> {
        self.1.brightness(window)
    }

    fn frame(&self, window: &Handle) -> Result<Bounds> {
        stack::frame(&self.1, self.window(window)?)
    }

    fn picture(&self, window: &Handle) -> Result<Image> {
        stack::picture(&self.1, self.0.pid, self.window(window)?)
    }
}
