//! A clipboard's content lives in the process that owns it. So after a paste, a copy of vent serves the old
//! content until something else is copied.

use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use super::Fallible;
use crate::backend::{wayland, x11};

const VARIABLE: &str = "VENT_INTERNAL_CLIPBOARD_SERVER";

#[derive(Serialize, Deserialize)]
pub enum Content {
    X11(x11::Address, Vec<x11::Format>),
    Wayland(std::path::PathBuf, Vec<wayland::Format>),
}

/// Returns once the new process owns the clipboard.
pub fn start(content: &Content) -> Fallible<()> {
    let mut input = tempfile::tempfile()?;
    serde_json::to_writer(BufWriter::new(&input), content)?;
    input.rewind()?;
    let mut command = Command::new("/proc/self/exe");
    command.arg0("vent-clipboard").env(VARIABLE, "1").current_dir("/").process_group(0);
    let mut child = command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let output = child.stdout.take().ok_or("it has no output")?;
    std::thread::spawn(move || child.wait());
    BufReader::new(output).lines().next().ok_or("it ended")??;
    Ok(())
}

/// Returns false at once, unless this process was started to serve the clipboard.
pub fn serve_if_asked() -> bool {
    let announce = || std::io::stdout().write_all(b"serving\n");
    let serve = || match serde_json::from_reader(std::io::stdin().lock())? {
        Content::X11(address, formats) => x11::serve_clipboard(&address, &formats, announce),
        Content::Wayland(socket, formats) => wayland::serve_clipboard(&socket, formats, announce),
    };
    crate::base::is_switched_on(VARIABLE) && {
        let _: Fallible<()> = serve();
        true
    }
}
