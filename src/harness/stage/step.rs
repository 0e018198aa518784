//! One thing that a suite does to its app.

use serde::Deserialize;

use super::{Stage, no_effect};
use crate::action::{Action, Found, Locator};
use crate::anchor::{self, Anchor, View};
use crate::backend::InputEffect;
use crate::backend::Launch;
use crate::base::keys::Chord;
use crate::base::{Result, files};
use crate::harness::observation::Observation;
use crate::harness::suite::{Files, HomePath};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Press(Box<Anchor>),
    Keys(Chord),
    Write(Files),
    Remove(HomePath),
    /// Starts another program in the sandbox, such as one that opens a file in the app.
    Run(Vec<String>),
}

impl Step {
    pub fn take(&self, stage: &Stage, now: &Observation) -> Result<()> {
        let home = stage.suite()?.1.home();
        match self {
            Self::Press(anchor) => {
                let view = View::new(&now.tree);
                let node = anchor::resolve(&view, anchor).node().ok_or_else(|| {
                    no_effect(format!("cannot press {}", anchor.describe()))
                        .evidence([anchor::explain(&view, anchor, true).reason])
                })?;
                // An observation's texts are edited, so the element is checked against a new capture.
                let seen = std::sync::Arc::new(stage.app.accessibility().capture()?);
                let id = seen
                    .handles
                    .iter()
                    .position(|handle| *handle == now.handles[node])
                    .ok_or(crate::backend::Error::ElementGone)?;
                stage
                    .executor()
                    .perform(&Action::Press("AXPress"), &Locator::of_element(Found { seen, id }))
                    .0
            }
            Self::Keys(chord) => stage.perform(
                "the focused window",
                InputEffect::Keys { element: None, chord: chord.clone() }.into(),
            ),
            Self::Write(files) => files.write_into(&home),
            Self::Remove(place) => {
                let path = place.under(&home);
                std::fs::remove_file(&path).map_err(|error| files::unwritable(&path, &error))
            }
            Self::Run(words) => {
                let filled = |word: &String| word.replace("{home}", &home.to_string_lossy()).into();
                let arguments: Vec<std::ffi::OsString> = words.iter().map(filled).collect();
                let program = arguments.first().cloned().unwrap_or_default().into();
                stage.spawn(Launch { program, arguments, ..Launch::default() }).map(drop)
            }
        }
    }

    /// What is wrong with the step, and a hint for fixing it.
    pub fn fault(&self) -> Option<(String, String)> {
        match self {
            Self::Press(anchor) => anchor.fault(),
            Self::Run(words) if words.is_empty() => {
                Some(("`run` is empty".to_owned(), "list the program and its arguments".to_owned()))
            }
            _ => None,
        }
    }
}
