//! Which apps the desktop tools may access. Only a person's command or click changes that.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Policy;
use super::screen::require_not_sensitive;
use crate::backend::{self, AppInfo};
use crate::base::{ErrorKind, Home, Problem, Result, clock, files, json};

const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Grant {
    /// `app` and `id` are for display. An app can claim any name, so only `identity` is trusted.
    pub app: String,
    pub id: String,
    pub identity: String,
    pub granted: String,
}

#[derive(Serialize, Deserialize)]
struct File {
    grants_version: u32,
    grants: Vec<Grant>,
}

pub struct Grants(PathBuf);

impl Grant {
    /// Fails for an app that cannot be granted.
    pub fn of(app: &AppInfo) -> Result<Self> {
        require_not_sensitive(app)?;
        Ok(Self {
            app: app.name.clone(),
            id: app.bundle_id.clone(),
            identity: backend::identity_of(app)?,
            granted: clock::timestamp(),
        })
    }

    /// The identity without the numbers that only distinguish two builds.
    pub fn program(&self) -> String {
        let is_name = |word: &&str| {
            word.contains('/')
                || !word.starts_with('(')
                    && word.contains(|c: char| c.is_ascii_uppercase() || ('g'..='z').contains(&c))
        };
        self.identity.split(' ').filter(is_name).collect::<Vec<_>>().join(" ")
    }

    pub fn is_called(&self, name: &str) -> bool {
        [&self.app, &self.id]
            .iter()
            .any(|known| !known.is_empty() && known.to_lowercase() == name.to_lowercase())
    }
}

impl Grants {
    pub fn personal(home: &Home) -> Self {
        Self::kept_in(&home.vent)
    }

    pub fn kept_in(folder: &Path) -> Self {
        Self(folder.to_owned())
    }

    pub fn all(&self) -> Result<Vec<Grant>> {
        let path = self.0.join("grants.json");
        if !path.exists() {
            return Ok(Vec::new());
        }
        Ok(json::parse_versioned::<File>(
            &files::read_text(&path)?,
            ErrorKind::GrantsInvalid,
            &path.display().to_string(),
            ("grants_version", VERSION),
        )?
        .grants)
    }

    /// Returns the removed grants.
    fn change(&self, revokes: impl Fn(&Grant) -> bool, added: Option<Grant>) -> Result<Vec<Grant>> {
        let _lock = files::lock_folder(&self.0)?;
        let policy = Policy::logging_in(&self.0, "person");
        let (gone, mut grants): (Vec<Grant>, _) = self.all()?.into_iter().partition(revokes);
        added.iter().try_for_each(|g| policy.note_on(&g.app, &g.identity, "granted"))?;
        grants.extend(added);
        files::write_privately(
            &self.0.join("grants.json"),
            json::pretty(&File { grants_version: VERSION, grants }).as_bytes(),
        )?;
        gone.iter().try_for_each(|g| policy.note_on(&g.app, &g.identity, "revoked")).map(|()| gone)
    }

    /// Replaces any earlier grant for the same app.
    pub fn add(&self, grant: &Grant) -> Result<()> {
        self.change(
            |old| old.identity == grant.identity || (old.app == grant.app && old.id == grant.id),
            Some(grant.clone()),
        )
        .map(drop)
    }

    pub fn remove(&self, revokes: impl Fn(&Grant) -> bool) -> Result<Vec<Grant>> {
        self.change(revokes, None)
    }

    /// The file is read each time, so a revocation applies from the next call.
    pub fn require(&self, app: &AppInfo) -> Result<()> {
        let wanted = Grant::of(app)?;
        let all = self.all()?;
        let why = match all.iter().any(|grant| grant.is_called(&app.name)) {
            _ if all.iter().any(|grant| grant.identity == wanted.identity) => return Ok(()),
            true => "its grant has lapsed, because it is not the same program any more",
            false => "the user has not granted access to it",
        };
        Err(Problem::failed(ErrorKind::NotGranted, format!("the app is out of reach: {why}")).hint(
            format!("ask the user to run `vent grant {}` in a terminal of their own", app.pid),
        ))
    }
}
