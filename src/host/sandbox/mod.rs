//! A private desktop: a session bus, an accessibility bus, and an X server or a Wayland compositor.
//!
//! It keeps apps apart from the person's desktop and settings. It is no security boundary.

mod wayland;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::DesktopKind;
use crate::backend::linux::{Linux, Session, programs};
use crate::backend::wayland::Compositor;
use crate::backend::x11::{COOKIE_KIND, Display};
use crate::backend::{Desktop, Error, Launch, Permit, Result, TestEnvironment};
use crate::base::clock::{SystemClock, poll};
use crate::process;
use crate::process::reaper::{MARKER, Reaper};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

const START_LIMIT: Duration = Duration::from_secs(30);
const BUS_LAUNCHER: &str = "at-spi-bus-launcher";

/// Each program that a sandbox needs, with its Debian package.
fn programs_of(desktop: DesktopKind) -> Vec<(&'static str, &'static str)> {
    let own: &[_] = match desktop {
        DesktopKind::X11 => &[("Xvfb", "xvfb"), ("openbox", "openbox")],
        DesktopKind::Sway => &[("sway", "sway")],
        DesktopKind::Mutter => &[("mutter", "mutter"), ("Xwayland", "xwayland")],
    };
    [own, &[("dbus-daemon", "dbus"), (BUS_LAUNCHER, "at-spi2-core")]].concat()
}

const SETTINGS: [(&str, &str); 10] = [
    ("LANG", "C.UTF-8"),
    ("TZ", "UTC"),
    ("GSETTINGS_BACKEND", "keyfile"),
    ("GIO_USE_VFS", "local"),
    ("GIO_USE_VOLUME_MONITOR", "unix"),
    ("GTK_USE_PORTAL", "0"),
    ("ADW_DISABLE_PORTAL", "1"),
    ("GSK_RENDERER", "cairo"),
    ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"),
    ("ACCESSIBILITY_ENABLED", "1"),
];

fn locate(program: &str) -> Option<PathBuf> {
    let helpers = "/usr/libexec:/usr/lib/at-spi2-core:/usr/lib:/usr/libexec/at-spi2";
    which::which(program).or_else(|_| which::which_in(program, Some(helpers), "/")).ok()
}

/// Fails with the command that installs whatever a sandbox lacks here.
pub fn check_installed(desktop: DesktopKind) -> Result<()> {
    let mut missing = programs_of(desktop);
    missing.retain(|(program, _)| locate(program).is_none());
    if missing.is_empty() {
        return Ok(());
    }
    let (programs, packages): (Vec<&str>, Vec<&str>) = missing.into_iter().unzip();
    Err(Error::Denied {
        cause: format!("a sandbox needs {}", programs.join(", ")),
        remedy: format!("sudo apt-get install {}", packages.join(" ")),
    })
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Denied {
        cause: format!("the sandbox did not start: {cause}"),
        remedy: "check that the temporary folder has room, then run `vent doctor`".to_owned(),
    }
}

pub struct Sandbox {
    session: Session,
    environment: Vec<(OsString, OsString)>,
    /// It holds the keyboard and the pointer of a Wayland desktop.
    compositor: Option<Compositor>,
    reaper: Reaper,
}

impl Sandbox {
    pub fn start(desktop: DesktopKind) -> Result<Self> {
        check_installed(desktop)?;
        // In a container, the first process may never reap the orphans of a sandbox's services.
        rustix::process::set_child_subreaper(Some(rustix::process::getpid())).map_err(failed)?;
        let reaper = Reaper::start().map_err(failed)?;
        let mut sandbox =
            Self { session: Session::default(), environment: Vec::new(), compositor: None, reaper };
        let folder = sandbox.folder().to_owned();
        for (name, part) in [("HOME", "home"), ("XDG_RUNTIME_DIR", "run"), ("TMPDIR", "tmp")] {
            fs::DirBuilder::new().mode(0o700).create(folder.join(part)).map_err(failed)?;
            sandbox.set(name, folder.join(part));
        }
        sandbox.set(MARKER, &folder);
        sandbox.set("PATH", std::env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into()));
        SETTINGS.iter().for_each(|(name, value)| sandbox.set(name, value));
        let is_x11 = desktop == DesktopKind::X11;
        sandbox.set("GDK_BACKEND", if is_x11 { "x11" } else { "wayland" });
        sandbox.set("QT_QPA_PLATFORM", if is_x11 { "xcb" } else { "wayland" });
        // The bus passes its environment on to the services that it starts.
        if is_x11 {
            sandbox.start_display()?;
        } else {
            sandbox.name_wayland_display(desktop);
        }

        let listen = format!("--address=unix:path={}", escaped_for_dbus(&folder.join("run/bus")));
        let bus = sandbox
            .first_line("dbus-daemon", &["--session", "--nofork", "--print-address", &listen])?;
        sandbox.set("DBUS_SESSION_BUS_ADDRESS", &bus);
        sandbox.session.buses.session = Some(bus);
        sandbox
            .reaper
            .spawn(&mut sandbox.service(BUS_LAUNCHER, &["--launch-immediately"])?)
            .map_err(failed)?;
        if is_x11 {
            sandbox
                .reaper
                .spawn(&mut sandbox.service("openbox", &["--sm-disable"])?)
                .map_err(failed)?;
            sandbox.await_service(|| Linux::is_ready(&sandbox.session).then_some(()))?;
        } else {
            sandbox.start_compositor(desktop)?;
        }
        Ok(sandbox)
    }

    fn await_service<T>(&self, probe: impl FnMut() -> Option<T>) -> Result<T> {
        poll(&SystemClock::default(), START_LIMIT, probe).ok_or_else(|| {
            failed(format!("its services did not come up: {}", self.log_tail("services")))
        })
    }

    fn start_display(&mut self) -> Result<()> {
        let mut cookie = [0; 16];
        getrandom::fill(&mut cookie).map_err(failed)?;
        // One entry of an authority file, for any host and display.
        let mut entry = vec![0xff, 0xff];
        for field in [&b""[..], b"", COOKIE_KIND, &cookie] {
            entry.extend((field.len() as u16).to_be_bytes().iter().chain(field));
        }
        let authority = self.folder().join("run/Xauthority");
        fs::write(&authority, entry).map_err(failed)?;
        // With -displayfd the server picks a free display, so several sandboxes can start at once.
        let options =
            ["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"];
        let number = self.first_line(
            "Xvfb",
            &[&options[..], &["-auth", &authority.to_string_lossy()]].concat(),
        )?;
        self.set("DISPLAY", format!(":{number}"));
        self.set("XAUTHORITY", authority);
        self.session.display.name = Some(format!(":{number}"));
        self.session.display.cookie = Some(cookie.to_vec());
        Ok(())
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.environment.push((name.into(), value.into()));
    }

    fn command(&self, launch: Launch, log: &str) -> Result<Command> {
        let environment = self.environment.iter().cloned().chain(launch.environment).collect();
        let mut command = programs::command(&Launch { environment, folder: self.home(), ..launch });
        let log = File::options().create(true).append(true).open(self.folder().join(log));
        command.stderr(log.map_err(failed)?);
        Ok(command)
    }

    fn service(&self, program: &str, options: &[&str]) -> Result<Command> {
        let arguments = [program].iter().chain(options).map(OsString::from).collect();
        let program = locate(program).unwrap_or_else(|| program.into());
        self.command(Launch { program, arguments, ..Launch::default() }, "services")
    }

    /// Starts a service that prints its address once it listens.
    fn first_line(&self, program: &str, options: &[&str]) -> Result<String> {
        let mut command = self.service(program, options)?;
        let (_, output) = self.reaper.spawn(command.stdout(Stdio::piped())).map_err(failed)?;
        let line =
            process::within(START_LIMIT, move || BufReader::new(output?).lines().next()?.ok());
        line.flatten()
            .ok_or_else(|| failed(format!("{program} failed: {}", self.log_tail("services"))))
    }

    pub fn end_later(&self, group_leader: u32) -> std::io::Result<()> {
        self.reaper.end_later(group_leader)
    }

    fn log_tail(&self, log: &str) -> String {
        let bytes = fs::read(self.folder().join(log)).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        text.lines()
            .rfind(|line| line.chars().any(char::is_lowercase))
            .unwrap_or("no message")
            .to_owned()
    }
}

impl TestEnvironment for Sandbox {
    fn folder(&self) -> &Path {
        self.reaper.folder()
    }

    fn home(&self) -> PathBuf {
        self.folder().join("home")
    }

    fn environment(&self) -> Option<&[(OsString, OsString)]> {
        Some(&self.environment)
    }

    fn is_private(&self) -> bool {
        true
    }

    fn desktop(&self) -> Result<Box<dyn Desktop>> {
        Ok(Box::new(Linux::connect(&self.session)?))
    }

    fn set_keyboard(&self, layouts: &[String], caps_lock: bool) -> Result<()> {
        if self.compositor.is_some() {
            return Err(Error::Unsupported(
                "only an X11 sandbox has a keyboard that can be set".to_owned(),
            ));
        }
        if !layouts.is_empty() {
            process::output_of(&mut self.service("setxkbmap", &["-layout", &layouts.join(",")])?)
                .ok_or_else(|| {
                Error::Unsupported("setxkbmap is missing, or does not know that layout".to_owned())
            })?;
        }
        Display::connect(&self.session.display)?
            .lock_keyboard(layouts.len().saturating_sub(1) as u8, caps_lock)
    }

    /// Builds the locale, which few machines have installed.
    fn localise(&self, launch: &mut Launch, locale: Option<&str>) -> Result<()> {
        let Some(name) = locale else { return Ok(()) };
        let folder = self.folder().join("locales");
        let full = format!("{name}.UTF-8");
        fs::create_dir_all(&folder).map_err(failed)?;
        let mut build = Command::new("localedef");
        process::output_of(build.args(["-i", name, "-f", "UTF-8"]).arg(folder.join(&full)))
            .ok_or_else(|| {
                Error::Unsupported(format!(
                    "the locale {name} cannot be built; it needs the package locales"
                ))
            })?;
        let values = [folder.into_os_string(), full.into(), name.into()];
        launch
            .environment
            .extend(["LOCPATH", "LANG", "LANGUAGE"].map(OsString::from).into_iter().zip(values));
        Ok(())
    }

    fn launch(&self, permit: Permit<Launch>) -> Result<u32> {
        let launch = permit.into_inner();
        let program = launch.program.clone();
        let started = self.reaper.spawn(&mut self.command(launch, "apps")?);
        started.map(|(pid, _)| pid).map_err(|error| programs::cannot_start(&program, &error))
    }

    fn last_app_error(&self) -> Option<String> {
        Some(self.log_tail("apps"))
    }
}

fn escaped_for_dbus(path: &Path) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');
    percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED).to_string()
}
