//! A headless sway or mutter.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use super::{Sandbox, failed};
use crate::backend::Result;
use crate::backend::linux::Linux;
use crate::backend::wayland::{Address, Compositor};
use crate::host::DesktopKind;

/// sway refuses to run as root. Debian reserves this id and gives it to nobody, so no other process shares it.
const SWAY_USER: u32 = 65533;
const SWAY_CONFIG: &str = "output HEADLESS-1 resolution 1280x800
xwayland disable
swaybg_command -
swaynag_command -
focus_follows_mouse no
for_window [app_id=\".*\"] floating enable
";

fn find_in(folder: &Path, prefix: &str) -> Option<PathBuf> {
    let mut entries = folder.read_dir().ok()?.flatten();
    entries
        .find(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
}

impl Sandbox {
    fn wayland_socket(&self, desktop: DesktopKind) -> PathBuf {
        self.reaper.folder().join(if desktop == DesktopKind::Sway {
            "sway/wayland-1"
        } else {
            "run/wayland-0"
        })
    }

    pub(super) fn name_wayland_display(&mut self, desktop: DesktopKind) {
        self.set("WAYLAND_DISPLAY", self.wayland_socket(desktop));
        self.set("XDG_SESSION_TYPE", "wayland");
    }

    /// Returns its IPC socket.
    fn start_sway(&mut self) -> Result<PathBuf> {
        let folder = self.reaper.folder().join("sway");
        // Another user cannot pass through the sandbox's folder. So sway gets its own folder as an open file,
        // and its configuration, whose path it resolves, from outside.
        let config = tempfile::NamedTempFile::new_in("/tmp").map_err(failed)?;
        fs::create_dir(&folder).and_then(|()| fs::write(&config, SWAY_CONFIG)).map_err(failed)?;
        let mut command = self.service("sway", &["--config", &config.path().to_string_lossy()])?;
        command
            .stdin(File::open(&folder).map_err(failed)?)
            .current_dir("/")
            .env_remove("WAYLAND_DISPLAY");
        command.envs([
            ("XDG_RUNTIME_DIR", "/proc/self/fd/0"),
            ("WLR_BACKENDS", "headless"),
            ("WLR_RENDERER", "pixman"),
            ("WLR_LIBINPUT_NO_DEVICES", "1"),
        ]);
        if rustix::process::geteuid().is_root() {
            [config.path(), &folder]
                .iter()
                .try_for_each(|path| {
                    std::os::unix::fs::chown(path, Some(SWAY_USER), Some(SWAY_USER))
                })
                .map_err(failed)?;
            command.uid(SWAY_USER).gid(SWAY_USER);
        }
        self.reaper.spawn(&mut command).map_err(failed)?;
        let socket = self.await_service(|| find_in(&folder, "sway-ipc."))?;
        self.await_service(|| Compositor::has_read_config(&socket).then_some(()))?;
        self.set("SWAYSOCK", &socket);
        Ok(socket)
    }

    /// With Xwayland, as desktops have it.
    fn start_mutter(&mut self) -> Result<()> {
        let options = [
            "--headless",
            "--wayland",
            "--sm-disable",
            "--virtual-monitor",
            "1280x800",
            "--wayland-display",
            "wayland-0",
        ];
        self.reaper
            .spawn(
                self.service("mutter", &options)?
                    .env_remove("WAYLAND_DISPLAY")
                    .env_remove("GDK_BACKEND"),
            )
            .map_err(failed)?;
        let folder = self.reaper.folder().to_owned();
        let (display, authority, cookie) = self.await_service(|| {
            let log = fs::read_to_string(folder.join("services")).ok()?;
            let (display, _) = log.split_once("Using public X11 display ")?.1.split_once(',')?;
            let authority = find_in(&folder.join("run"), ".mutter-Xwaylandauth.")?;
            let cookie = fs::read(&authority).ok()?.last_chunk::<16>()?.to_vec();
            Some((display.to_owned(), authority, cookie))
        })?;
        self.set("DISPLAY", &display);
        self.set("XAUTHORITY", authority);
        self.session.display.name = Some(display);
        self.session.display.cookie = Some(cookie);
        Ok(())
    }

    pub(super) fn start_compositor(&mut self, desktop: DesktopKind) -> Result<()> {
        let sway = if desktop == DesktopKind::Sway {
            Some(self.start_sway()?)
        } else {
            self.start_mutter().map(|()| None)?
        };
        let address = Address {
            socket: self.wayland_socket(desktop),
            sway,
            session_bus: self.session.buses.session.clone(),
        };
        self.session.wayland = Some(address.clone());
        let ready =
            || Some(Compositor::at(address.clone())).filter(|compositor| compositor.is_ready());
        let compositor = self.await_service(ready)?;
        self.await_service(|| compositor.create_virtual_devices().ok())?;
        self.compositor = Some(compositor);
        self.await_service(|| Linux::connect(&self.session).ok().map(drop))
    }
}
