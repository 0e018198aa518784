//! The machine's processes, and facts about the machine itself.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sysinfo::{
    CpuRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind, Users,
};

use crate::backend::{os_version, outside};
use crate::base::{ErrorKind, Problem, Result};
use crate::tree::Platform;

#[derive(Clone, Copy, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Signal {
    #[default]
    Term,
    Kill,
    Int,
    Hup,
}

/// Identifies one process. It no longer matches after the pid is reused or the process calls exec.
#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    pub pid: u32,
    started: u64,
    pub name: String,
    pub command: String,
}

#[derive(Serialize)]
pub struct Row {
    pid: u32,
    ppid: u32,
    /// Per cent of one core, and of all memory.
    cpu: f64,
    mem: f64,
    /// Without its arguments, which may hold secrets.
    pub command: String,
}

fn rounded(number: f64) -> f64 {
    (number * 10.0).round() / 10.0
}

impl Process {
    pub fn find(pid: u32) -> Result<Self> {
        let gone = || {
            Problem::failed(ErrorKind::NotFound, format!("you have no process with the pid {pid}"))
                .hint("look with list_processes")
        };
        let mut system = System::new();
        let id = Pid::from_u32(pid);
        let started = outside::start_of(pid).map_err(|_| gone())?;
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[id]),
            true,
            ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always),
        );
        let found = system.process(id).ok_or_else(gone)?;
        Ok(Self {
            pid,
            started,
            name: found.name().display().to_string(),
            command: found.cmd().join(" ".as_ref()).display().to_string(),
        })
    }

    pub fn require_same(&self) -> Result<()> {
        let changed = || {
            Problem::failed(
                ErrorKind::TargetChanged,
                format!("the pid {} now refers to another process", self.pid),
            )
            .hint("look with list_processes")
        };
        Self::find(self.pid).is_ok_and(|now| now == *self).then_some(()).ok_or_else(changed)
    }

    pub(super) fn signal(&self, signal: Signal) -> Result<()> {
        use rustix::process::{self, Signal as Raw};
        let pid = process::Pid::from_raw(self.pid as i32);
        let raw = [Raw::TERM, Raw::KILL, Raw::INT, Raw::HUP][signal as usize];
        self.require_same()?;
        let sent =
            pid.ok_or(rustix::io::Errno::SRCH).and_then(|pid| process::kill_process(pid, raw));
        sent.map_err(|error| {
            Problem::failed(ErrorKind::SignalFailed, format!("the signal was not sent: {error}"))
                .hint("the process may be another user's")
        })
    }
}

/// Every process, sorted by CPU use, highest first.
pub fn all() -> Vec<Row> {
    let mut system = System::new();
    let kind = ProcessRefreshKind::nothing().without_tasks().with_cpu().with_memory();
    // CPU use is the difference between two samples.
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, kind);
    std::thread::sleep(sysinfo::MINIMUM_CPU_UPDATE_INTERVAL);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, kind);
    system.refresh_memory();
    let row = |process: &sysinfo::Process| Row {
        pid: process.pid().as_u32(),
        ppid: process.parent().map_or(0, Pid::as_u32),
        cpu: rounded(process.cpu_usage().into()),
        mem: rounded(100.0 * process.memory() as f64 / system.total_memory().max(1) as f64),
        command: process.name().display().to_string(),
    };
    let mut rows: Vec<Row> = system.processes().values().map(row).collect();
    rows.sort_by(|a, b| {
        b.cpu.total_cmp(&a.cpu).then(b.mem.total_cmp(&a.mem)).then(a.pid.cmp(&b.pid))
    });
    rows
}

/// System information, with the field names that mcp-macos uses.
pub fn facts() -> Value {
    let mut system = System::new();
    let users = Users::new_with_refreshed_list();
    let load = System::load_average();
    system.refresh_cpu_list(CpuRefreshKind::nothing());
    system.refresh_memory();
    let gigabytes = |bytes: u64| rounded(bytes as f64 / f64::from(1 << 30));
    let is_mac = Platform::current() == Platform::Macos;
    json!({
        "osVersion": os_version(), "macVersion": is_mac.then(os_version), "hostname": System::host_name(), "platform": if is_mac { "darwin" } else { "linux" },
        "arch": System::cpu_arch(), "kernel": System::kernel_version(), "cpuModel": system.cpus().first().map(sysinfo::Cpu::brand), "cpuCount": system.cpus().len(),
        "totalMemGB": gigabytes(system.total_memory()), "freeMemGB": gigabytes(system.available_memory()), "loadAvg": [load.one, load.five, load.fifteen],
        "uptimeHours": rounded(System::uptime() as f64 / 3600.0), "user": users.iter().find(|user| **user.id() == rustix::process::geteuid().as_raw()).map(sysinfo::User::name),
        "home": std::env::home_dir().map(|home| home.display().to_string()),
    })
}
