//! A backend whose app is a tree from a recording. It can be read, and refuses every effect.

use std::time::Duration;

use super::{App, AppInfo, Capture, Error, Handle, Permit, Result, Window};
use crate::tree::file::Header;
use crate::tree::{Node, Tree};

pub struct RecordedApp {
    info: AppInfo,
    tree: Tree,
}

impl RecordedApp {
    pub fn new(header: &Header, tree: Tree) -> Self {
        let (name, toolkit) = (header.app.clone(), header.toolkit.clone());
        Self {
            info: AppInfo { name, toolkit, address: header.state.clone(), ..AppInfo::default() },
            tree,
        }
    }
}

fn not_recorded<T>(what: &str) -> Result<T> {
    Err(Error::Unsupported(format!("the recording holds no {what}")))
}

impl App for RecordedApp {
    fn info(&self) -> &AppInfo {
        &self.info
    }

    fn capture(&self) -> Result<Capture> {
        let handle = |id| Handle { owner: self.info.address.clone(), object: self.tree.path(id) };
        Ok(Capture { tree: self.tree.clone(), handles: self.tree.ids().map(handle).collect() })
    }

    fn read(&self, element: &Handle) -> Result<Node> {
        let id = self.tree.at(&element.object).filter(|_| element.owner == self.info.address);
        id.map(|id| self.tree[id].clone()).ok_or(Error::Gone("element"))
    }

    fn perform(&self, _: Permit) -> Result<()> {
        not_recorded("such action")
    }

    fn wait_for_change(&self, _: Duration) {}

    fn windows(&self) -> Result<Vec<Window>> {
        not_recorded("window system")
    }

    fn brightness(&self, _: &Window) -> Result<f64> {
        not_recorded("pixels")
    }
}
