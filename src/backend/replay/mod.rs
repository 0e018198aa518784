//! Backends whose app is a recording: one tree, which refuses every effect, or the tape of a call.

mod player;
mod recorder;
mod tape;

use std::time::Duration;

pub use self::player::Player;
pub use self::recorder::Recorder;
pub use self::tape::Tape;
use super::{
    Accessibility, App, AppInfo, AppVersion, Capture, Effect, Error, Handle, Permit, Result,
    Windows,
};
use crate::tree::file::Header;
use crate::tree::{Node, NodeId, Tree};

pub struct RecordedApp {
    info: AppInfo,
    edition: AppVersion,
    tree: Tree,
}

impl RecordedApp {
    pub fn new(header: &Header, tree: Tree) -> Self {
        let edition = AppVersion {
            version: header.app_version.clone(),
            locale: header.origin.locale.clone(),
            ..AppVersion::default()
        };
        Self { info: info_of(header), edition, tree }
    }

    fn handle(&self, id: NodeId) -> Handle {
        Handle::named(&self.info.address, &self.tree.path(id))
    }
}

fn info_of(header: &Header) -> AppInfo {
    let [name, toolkit, address, bundle_id] =
        [&header.app, &header.toolkit, &header.state, &header.origin.bundle_id].map(String::clone);
    AppInfo { name, toolkit, address, bundle_id, ..AppInfo::default() }
}

fn not_recorded<T>(what: &str) -> Result<T> {
    Err(Error::Unsupported(format!("the recording holds no {what}")))
}

impl App for RecordedApp {
    fn info(&self) -> &AppInfo {
        &self.info
    }

    fn version(&self) -> AppVersion {
        self.edition.clone()
    }

    fn accessibility(&self) -> &dyn Accessibility {
        self
    }

    fn windows(&self) -> &dyn Windows {
        self
    }

    fn send(&self, _: Permit<Effect>) -> Result<()> {
        not_recorded("such action")
    }
}

impl Accessibility for RecordedApp {
    fn capture(&self) -> Result<Capture> {
        let handles = self.tree.ids().map(|id| self.handle(id)).collect();
        Ok(Capture {
            tree: self.tree.clone(),
            handles,
            changed_during_read: Vec::new(),
            obstacle: None,
            is_partial: false,
            is_mirrored: false,
        })
    }

    fn read(&self, element: &Handle) -> Result<Node> {
        let id = self.tree.at(&element.object).filter(|_| *element.owner == self.info.address);
        id.map(|id| self.tree[id].clone()).ok_or(Error::ElementGone)
    }

    fn text(&self, element: &Handle) -> Result<String> {
        self.read(element).map(|node| node.value)
    }

    fn surfaces(&self) -> Result<Vec<(Handle, Node)>> {
        Ok(self.tree.windows().map(|id| (self.handle(id), self.tree[id].clone())).collect())
    }

    fn wait_for_change(&self, _: Duration) {}
}

impl Windows for RecordedApp {
    fn front_surface(&self) -> Result<Option<Handle>> {
        let all: Vec<NodeId> = self.tree.windows().collect();
        let front = all.iter().find(|&&id| all.len() == 1 || self.tree[id].has_state("active"));
        Ok(front.map(|&id| self.handle(id)))
    }
}
