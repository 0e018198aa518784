//! Windows through sway's IPC, which alone gives each one's process and place.

use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use swayipc::{Connection, Node, NodeType, Rect};

use crate::backend::linux::Fallible;
use crate::backend::{Error, Result};
use crate::tree::Bounds;

const LIMIT: Duration = Duration::from_secs(3);

pub struct Sway(pub PathBuf);

#[derive(Clone)]
pub struct View {
    pub id: u32,
    pub pid: u32,
    pub title: String,
    pub is_native: bool,
    pub is_focused: bool,
    pub is_visible: bool,
    pub is_floating: bool,
    pub is_fullscreen: bool,
    /// With its border and title bar.
    pub outer: Bounds,
    pub content: Bounds,
}

pub struct Layout {
    pub screen: Bounds,
    /// Tiled ones first, and then the floating ones from the back.
    pub views: Vec<View>,
    /// Their ids, the one that had the focus last first.
    pub by_focus: Vec<u32>,
}

fn bounds(rect: Rect) -> Bounds {
    [rect.x, rect.y, rect.width, rect.height]
}

fn collect(node: &Node, is_floating: bool, views: &mut Vec<View>) {
    let is_floating = is_floating || node.node_type == NodeType::FloatingCon;
    if let Some(pid) = node.pid {
        let [x, y, width, height] = bounds(node.rect);
        let [left, top, inner_width, inner_height] = bounds(node.window_rect);
        let title_bar = node.deco_rect.height;
        views.push(View {
            id: node.id as u32,
            pid: pid as u32,
            title: node.name.clone().unwrap_or_default(),
            is_native: node.window.is_none(),
            is_focused: node.focused,
            is_visible: node.visible == Some(true),
            is_floating,
            is_fullscreen: node.fullscreen_mode.is_some_and(|mode| mode > 0),
            outer: [x, y - title_bar, width, height + title_bar],
            content: [x + left, y + top, inner_width, inner_height],
        });
    }
    node.nodes
        .iter()
        .chain(&node.floating_nodes)
        .for_each(|inner| collect(inner, is_floating, views));
}

fn by_focus(node: &Node) -> Vec<u32> {
    let child =
        |id: &i64| node.nodes.iter().chain(&node.floating_nodes).find(|inner| inner.id == *id);
    node.pid
        .map(|_| node.id as u32)
        .into_iter()
        .chain(node.focus.iter().filter_map(child).flat_map(by_focus))
        .collect()
}

impl Sway {
    fn ask<T>(&self, question: impl FnOnce(&mut Connection) -> Fallible<T>) -> Result<T> {
        let ask = || {
            let socket = UnixStream::connect(&self.0)?;
            socket
                .set_read_timeout(Some(LIMIT))
                .and_then(|()| socket.set_write_timeout(Some(LIMIT)))?;
            question(&mut socket.into())
        };
        ask().map_err(|error| Error::Unsupported(format!("sway cannot be used: {error}")))
    }

    pub fn layout(&self) -> Result<Layout> {
        let root = self.ask(|sway| Ok(sway.get_tree()?))?;
        let mut views = Vec::new();
        collect(&root, false, &mut views);
        Ok(Layout { screen: bounds(root.rect), views, by_focus: by_focus(&root) })
    }

    pub fn focused(&self) -> Option<View> {
        self.layout().ok()?.views.into_iter().find(|view| view.is_focused)
    }

    /// `command` must hold no text of an app's.
    pub fn run_on(&self, view: u32, command: &str) -> Result<()> {
        self.ask(|sway| {
            Ok(sway
                .run_command(format!("[con_id={view}] {command}"))?
                .into_iter()
                .collect::<Result<(), _>>()?)
        })
    }
}
