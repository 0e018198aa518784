//! Presses for GTK 3, each over a connection of its own.
//!
//! GTK 3 runs a press's handler inside the dispatch of the connection that carried it. If the
//! handler waits on a dialog, the app answers nothing more on that connection, and it deadlocks on
//! the next key if anything is queued there, a hang-up included. So a press does not go over the
//! shared bus, and its connection stays open and silent for as long as a dialog does.

use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use super::AtspiApp;
use super::bus::ACTION;
use super::peer_connection::{self, Call, METHOD_RETURN};
use crate::backend::{Accessibility, Error, Handle, Result};

pub struct ActionConnection(UnixStream);

impl ActionConnection {
    /// There is none for other toolkits, or if the app's socket cannot be reached.
    pub fn open(app: &AtspiApp) -> Option<Self> {
        if !app.bus.is_gtk_3 {
            return None;
        }
        peer_connection::connect(app.direct_address().ok()??, app.info.pid).map(Self)
    }

    /// GTK 3 answers before it runs the handler, and only ever with "done" or an error.
    pub fn do_action(&mut self, element: &Handle, index: i32) -> Result<bool> {
        let call = Call {
            path: &element.object,
            interface: ACTION,
            method: "DoAction",
            signature: "i",
            body: &index.to_le_bytes(),
        };
        let mut header = [0; 2];
        match self.0.write_all(&call.encoded(1)).and_then(|()| self.0.read_exact(&mut header)) {
            Ok(()) if header[1] == METHOD_RETURN => Ok(true),
            Ok(()) => Err(Error::ElementGone),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Err(Error::Busy),
            Err(_) => Err(Error::AppGone),
        }
    }
}

impl AtspiApp {
    /// Hangs up the connections if no handler can still be waiting.
    pub(super) fn prune_action_connections(&self) {
        let is_at_rest = || match self.surfaces() {
            Ok(open) => {
                open.iter().all(|(_, node)| !node.role.is_dialog() && !node.has_state("modal"))
            }
            Err(error) => error != Error::Busy,
        };
        if !self.action_connections.borrow().is_empty() && is_at_rest() {
            self.action_connections.take();
        }
    }
}

impl Drop for AtspiApp {
    fn drop(&mut self) {
        self.prune_action_connections();
        // `cat` keeps a connection open once vent has gone, and ends when the app does.
        for ActionConnection(stream) in self.action_connections.take() {
            let _ = stream.set_read_timeout(None);
            let mut holder = Command::new("cat");
            holder.stdin(OwnedFd::from(stream)).stdout(Stdio::null()).stderr(Stdio::null());
            if let Ok(mut child) = holder.current_dir("/").process_group(0).spawn() {
                std::thread::spawn(move || child.wait());
            }
        }
    }
}
