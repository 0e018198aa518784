//! The one path to every effect: it is written to the audit log, and only then permitted.

mod audit;
mod risk;

use std::path::{Path, PathBuf};

use self::audit::Entry;
use self::risk::is_destructive;
pub use self::risk::risk_of;
use crate::base::{Problem, Result, files};
use crate::desktop::{Effect, Permit};
use crate::pack::{Arguments, Pack, Risk, Tool};

/// A call that wants to run.
pub struct Request<'a> {
    pub pack: &'a Pack,
    pub tool: &'a Tool,
    pub arguments: &'a Arguments,
}

/// Who decides whether a `high` tool may run.
#[derive(Default)]
pub enum Consent {
    /// Nobody can be asked, so it may not.
    #[default]
    Absent,
    Given,
    Ask(Box<dyn Fn(&Request) -> bool>),
}

/// A call that may run, and under which its effects are logged.
#[derive(Clone)]
pub struct Admission {
    tool: String,
    pub risk: Risk,
}

impl Admission {
    /// An anchor need not list a label, so the live one may be the first that shows the danger.
    pub fn presses(&mut self, live_label: &str) {
        if is_destructive(live_label) {
            self.risk = self.risk.max(Risk::Mutating);
        }
    }
}

pub struct Policy {
    /// There is none for a replay, whose effects reach no app.
    log: Option<PathBuf>,
    /// The command on whose behalf effects are made.
    actor: &'static str,
    consent: Consent,
}

impl Policy {
    /// For the person's own desktop. The log is in vent's home folder.
    pub fn personal(actor: &'static str) -> Self {
        Self::logging_in(&files::vent_home(), actor)
    }

    pub fn logging_in(folder: &Path, actor: &'static str) -> Self {
        Self { log: Some(folder.join("audit.jsonl")), actor, consent: Consent::default() }
    }

    pub fn for_replay() -> Self {
        Self { log: None, actor: "replay", consent: Consent::Given }
    }

    fn audit(&self, entry: Entry) -> Result<()> {
        self.log.as_ref().map_or(Ok(()), |log| audit::append(log, entry))
    }

    pub fn with_consent(self, consent: Consent) -> Self {
        Self { consent, ..self }
    }

    pub fn admit(&self, request: &Request) -> Result<Admission> {
        let (app, tool) = (&request.pack.app_name, &request.tool.name);
        let risk = risk_of(request.pack, request.tool);
        if risk == Risk::High {
            let refusal = |kind, why: &str| {
                Problem::failed(kind, format!("{app}.{tool} is a high-risk tool, and {why}"))
            };
            let (decision, refusal) = match &self.consent {
                Consent::Given => ("allowed", None),
                Consent::Ask(ask) if ask(request) => ("confirmed", None),
                Consent::Ask(_) => (
                    "declined",
                    Some(
                        refusal("declined", "you did not confirm it").hint("answer `y` to run it"),
                    ),
                ),
                Consent::Absent => {
                    let problem = refusal("consent-needed", "there is no terminal to ask on");
                    ("refused", Some(problem.hint("pass --yes, or set VENT_ALLOW_HIGH=1")))
                }
            };
            let entry = Entry {
                actor: self.actor,
                app,
                tool: Some(tool),
                risk: Some(risk),
                ..Entry::default()
            };
            self.audit(Entry {
                effect: "decision",
                target: "the call",
                detail: decision.to_owned(),
                ..entry
            })?;
            refusal.map_or(Ok(()), Err)?;
        }
        Ok(Admission { tool: tool.clone(), risk })
    }

    /// `target` says in words what the effect is aimed at.
    pub fn permit(&self, app: &str, target: &str, effect: Effect) -> Result<Permit> {
        self.issue(Entry { app, target, ..Entry::default() }, effect)
    }

    /// Like [`Policy::permit`], for a step of a tool.
    pub fn permit_step(
        &self,
        call: &Admission,
        app: &str,
        target: &str,
        effect: Effect,
    ) -> Result<Permit> {
        self.issue(
            Entry {
                app,
                target,
                tool: Some(&call.tool),
                risk: Some(call.risk),
                ..Entry::default()
            },
            effect,
        )
    }

    fn issue(&self, entry: Entry, effect: Effect) -> Result<Permit> {
        let (name, detail) = audit::describe(&effect);
        self.audit(Entry { actor: self.actor, effect: name, detail, ..entry })?;
        Ok(Permit::issue(effect))
    }
}
