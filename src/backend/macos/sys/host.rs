//! AppKit's workspace, and facts about processes. No test reaches this file, so keep logic out of it.
//!
//! Each call opens an autorelease pool, because worker threads have none.

use std::ffi::{OsStr, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use block2::RcBlock;
use objc2::rc::{Retained, autoreleasepool};
use objc2_app_kit::{
    NSApplicationActivationOptions, NSApplicationActivationPolicy, NSRunningApplication,
    NSWorkspace, NSWorkspaceOpenConfiguration,
};
use objc2_foundation::{NSArray, NSDictionary, NSError, NSString, NSURL};

use crate::backend::Launch;
use crate::backend::macos::RunningApp;

fn string(text: &OsStr) -> Retained<NSString> {
    NSString::from_str(&text.to_string_lossy())
}

fn url(path: &Path) -> Retained<NSURL> {
    NSURL::fileURLWithPath(&string(path.as_os_str()))
}

fn pid_of(app: &NSRunningApplication) -> Option<u32> {
    app.processIdentifier().try_into().ok()
}

fn with_app(pid: u32, ask: impl Fn(&NSRunningApplication) -> bool) -> bool {
    autoreleasepool(|_| {
        NSRunningApplication::runningApplicationWithProcessIdentifier(pid as i32)
            .is_some_and(|app| ask(&app))
    })
}

/// AppKit updates this list only while the main run loop is running.
pub fn running() -> Vec<RunningApp> {
    let describe = |app: Retained<NSRunningApplication>| {
        let policy = app.activationPolicy();
        (policy != NSApplicationActivationPolicy::Prohibited).then_some(())?;
        Some(RunningApp {
            pid: pid_of(&app)?,
            name: app.localizedName()?.to_string(),
            bundle_id: app.bundleIdentifier().map(|id| id.to_string()).unwrap_or_default(),
            bundle: app.bundleURL().and_then(|url| url.to_file_path()).unwrap_or_default(),
            is_in_dock: policy == NSApplicationActivationPolicy::Regular,
        })
    };
    autoreleasepool(|_| {
        let all = NSWorkspace::sharedWorkspace().runningApplications().to_vec();
        all.into_iter().filter_map(describe).collect()
    })
}

pub fn frontmost() -> Option<u32> {
    autoreleasepool(|_| pid_of(&*NSWorkspace::sharedWorkspace().frontmostApplication()?))
}

pub fn activate(pid: u32) -> bool {
    with_app(pid, |app| app.activateWithOptions(NSApplicationActivationOptions::empty()))
}

/// Sends the request, and does not wait for the app to quit.
pub fn ask_to_quit(pid: u32) -> bool {
    with_app(pid, NSRunningApplication::terminate)
}

pub fn installed(bundle_id: &str) -> Option<PathBuf> {
    autoreleasepool(|_| {
        NSWorkspace::sharedWorkspace()
            .URLForApplicationWithBundleIdentifier(&NSString::from_str(bundle_id))?
            .to_file_path()
    })
}

pub fn open_url(address: &str) -> bool {
    autoreleasepool(|_| {
        NSURL::URLWithString(&NSString::from_str(address))
            .is_some_and(|url| NSWorkspace::sharedWorkspace().openURL(&url))
    })
}

/// The pid of the instance that was opened, or the error. `None` on timeout.
pub fn launch(launch: &Launch, limit: Duration) -> Option<Result<u32, String>> {
    let (sender, receiver) = mpsc::channel();
    // AppKit calls this on another thread, so it captures only the sender.
    let handler = RcBlock::new(move |app: *mut NSRunningApplication, error: *mut NSError| {
        // SAFETY: AppKit passes null, or objects that stay alive until the handler returns.
        let app = unsafe { app.as_ref() };
        // SAFETY: as above.
        let error = unsafe { error.as_ref() };
        let why = || error.map(|error| error.localizedDescription().to_string());
        let _ = sender.send(app.and_then(pid_of).ok_or_else(|| why().unwrap_or_default()));
    });
    autoreleasepool(|_| {
        let settings = NSWorkspaceOpenConfiguration::configuration();
        settings.setCreatesNewApplicationInstance(launch.is_new_instance);
        settings.setAddsToRecentItems(false);
        let arguments: Vec<_> = launch.arguments.iter().skip(1).map(|word| string(word)).collect();
        settings.setArguments(&NSArray::from_retained_slice(&arguments));
        let (names, values): (Vec<_>, Vec<_>) =
            launch.environment.iter().map(|(name, value)| (string(name), string(value))).unzip();
        let names: Vec<&NSString> = names.iter().map(|name| &**name).collect();
        settings.setEnvironment(&NSDictionary::from_retained_objects(&names, &values));
        let workspace = NSWorkspace::sharedWorkspace();
        let app = url(&launch.program);
        let documents: Vec<_> = launch.documents.iter().map(|path| url(path)).collect();
        if documents.is_empty() {
            workspace.openApplicationAtURL_configuration_completionHandler(
                &app,
                &settings,
                Some(&handler),
            );
        } else {
            workspace.openURLs_withApplicationAtURL_configuration_completionHandler(
                &NSArray::from_retained_slice(&documents),
                &app,
                &settings,
                Some(&handler),
            );
        }
    });
    receiver.recv_timeout(limit).ok()
}

/// Queues work for the main thread's run loop.
pub fn on_main_thread(work: impl FnOnce() + Send + 'static) {
    dispatch2::DispatchQueue::main().exec_async(work);
}

/// In microseconds. `None` if the process has ended or belongs to another user.
pub fn start_time(pid: u32) -> Option<u64> {
    let mut info = MaybeUninit::<libc::proc_bsdinfo>::zeroed();
    let size = size_of::<libc::proc_bsdinfo>() as i32;
    let buffer = info.as_mut_ptr().cast();
    // SAFETY: the buffer has the size that is given.
    let written =
        unsafe { libc::proc_pidinfo(pid as i32, libc::PROC_PIDTBSDINFO, 0, buffer, size) };
    // SAFETY: the struct holds only integers, so zeros are valid.
    let info = unsafe { info.assume_init() };
    (written == size && info.pbi_status != libc::SZOMB)
        .then(|| info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec)
}

pub fn program_of(pid: u32) -> Option<PathBuf> {
    let mut path = [0_u8; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: the buffer has the size that is given.
    let length =
        unsafe { libc::proc_pidpath(pid as i32, path.as_mut_ptr().cast(), path.len() as u32) };
    let length = usize::try_from(length).ok().filter(|&length| length > 0)?;
    Some(OsStr::from_bytes(path.get(..length)?).into())
}

/// The process whose permissions apply to this one. This uses a private API, which may be removed.
pub fn responsible() -> Option<u32> {
    let name = c"responsibility_get_pid_responsible_for_pid";
    // SAFETY: the name ends in a zero byte.
    let symbol = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    (!symbol.is_null()).then_some(())?;
    // SAFETY: the symbol is a C function from one pid to another.
    let ask = unsafe { std::mem::transmute::<*mut c_void, extern "C" fn(i32) -> i32>(symbol) };
    ask(std::process::id() as i32).try_into().ok()
}

pub fn run(words: &[&str]) -> Option<(bool, String)> {
    crate::process::combined_output(words)
}
