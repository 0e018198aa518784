//! Systems other than Linux have no sandbox, so none can ever exist there.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{Desktop, Error, Permit, Result};

pub enum Sandbox {}

fn unsupported() -> Error {
    Error::Denied {
        cause: "sandboxes exist only on Linux".to_owned(),
        remedy: "run `vent harness`, which measures recordings on any system".to_owned(),
    }
}

pub fn check_installed() -> Result<()> {
    Err(unsupported())
}

impl Sandbox {
    pub fn start() -> Result<Self> {
        Err(unsupported())
    }

    pub fn last_app_error(&self) -> String {
        match *self {}
    }

    pub fn folder(&self) -> &Path {
        match *self {}
    }

    pub fn home(&self) -> PathBuf {
        match *self {}
    }

    pub fn environment(&self) -> &[(OsString, OsString)] {
        match *self {}
    }

    pub fn desktop(&self) -> Result<Box<dyn Desktop>> {
        match *self {}
    }

    pub fn launch(&self, _: Permit) -> Result<u32> {
        match *self {}
    }

    pub fn locale(&self, _: &str) -> Result<Vec<(String, String)>> {
        match *self {}
    }
}
