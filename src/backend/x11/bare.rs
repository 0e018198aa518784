//! Stands in for the tree of an app that has none. Its windows are its only elements.

use std::time::Duration;

use super::X11App;
use crate::backend::{Accessibility, Capture, Error, Handle, Result, Window};
use crate::tree::{Builder, Node};

const OWNER: &str = "x11";

impl Accessibility for X11App {
    fn capture(&self) -> Result<Capture> {
        let mut builder = Builder::default();
        let mut handles = vec![Handle::named(OWNER, "")];
        builder.push(None, Node { name: self.name.clone(), ..Node::new("application") });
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
            is_mirrored: false,
        })
    }

    fn read(&self, element: &Handle) -> Result<Node> {
        self.surfaces()?
            .into_iter()
            .find(|(handle, _)| handle == element)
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
            (Handle::named(OWNER, &window.id.to_string()), node)
        };
        Ok(self.display()?.titles_of(self.pid)?.into_iter().map(describe).collect())
    }

    fn wait_for_change(&self, limit: Duration) {
        std::thread::sleep(limit);
    }
}
