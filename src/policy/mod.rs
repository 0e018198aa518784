//! Decides what may be done. An effect is written to the audit log, and only then permitted.

mod audit;
pub mod grants;
pub mod guards;
mod mode;
mod risk;
pub mod screen;
pub mod system;

use std::path::{Path, PathBuf};

pub use self::audit::Audited;
use self::audit::Entry;
pub use self::guards::Caller;
pub use self::mode::Mode;
pub use self::risk::is_destructive;
pub use self::risk::{risk_of, risk_reason, words};
use crate::backend::Permit;
use crate::base::{ErrorKind, Home, Problem, Result};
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
    /// For an action that is no pack's tool. `name` is what the audit log calls it.
    pub fn for_action(name: &str) -> Self {
        Self { tool: name.to_owned(), risk: Risk::Mutating }
    }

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
    /// The folder for the app, keyboard and prompt locks.
    pub locks: PathBuf,
    /// The command on whose behalf effects are made.
    actor: &'static str,
    consent: Consent,
    /// A server's. Under one, the decision on every call is logged, and not only on `high` ones.
    mode: Option<Mode>,
    /// Whether decisions go to stderr too, as mcp-macos writes them.
    pub echoes: bool,
}

impl Policy {
    /// For the person's own desktop. The log is in vent's home folder.
    pub fn personal(home: &Home, actor: &'static str) -> Self {
        Self { locks: home.locks.clone(), ..Self::logging_in(&home.vent, actor) }
    }

    pub fn logging_in(folder: &Path, actor: &'static str) -> Self {
        Self {
            log: Some(folder.join("audit.jsonl")),
            locks: Home::shared_locks(),
            actor,
            consent: Consent::default(),
            mode: None,
            echoes: false,
        }
    }

    pub fn for_replay() -> Self {
        Self { log: None, consent: Consent::Given, ..Self::logging_in(Path::new(""), "replay") }
    }

    pub fn for_server(home: &Home, mode: Mode) -> Self {
        Self { mode: Some(mode), ..Self::personal(home, "serve") }
    }

    /// They are kept beside the audit log. A replay has none, as it reaches no app.
    fn grants(&self) -> Option<grants::Grants> {
        self.log.as_deref()?.parent().map(grants::Grants::kept_in)
    }

    fn audit(&self, entry: Entry) -> Result<()> {
        self.log.as_ref().map_or(Ok(()), |log| audit::append(log, entry))
    }

    pub fn with_consent(self, consent: Consent) -> Self {
        Self { consent, ..self }
    }

    pub fn admit(&self, request: &Request) -> Result<Admission> {
        self.admit_as(request, risk_of(request.pack, request.tool), "is a high-risk tool")
    }

    /// For a call in which the app's own text has named a destructive control.
    pub fn admit_as_high(&self, request: &Request) -> Result<Admission> {
        self.admit_as(
            request,
            Risk::High,
            "is about to press a destructive control that the app's own text named",
        )
    }

    fn admit_as(&self, request: &Request, risk: Risk, danger: &str) -> Result<Admission> {
        let app = &request.pack.app_name;
        let tool = &request.tool.name;
        let call = Admission { tool: tool.clone(), risk };
        self.require_within_mode(app, &call)?;
        let refusal = |kind, why: &str, hint| {
            Some(Problem::failed(kind, format!("{app}.{tool} {danger}, and {why}")).hint(hint))
        };
        let unasked = || {
            refusal(
                ErrorKind::ConsentNeeded,
                "there is no terminal to ask on",
                "pass --yes, or set VENT_ALLOW_HIGH=1",
            )
        };
        let (decision, refusal) = match &self.consent {
            _ if call.risk != Risk::High && self.mode.is_none() => return Ok(call),
            _ if call.risk != Risk::High => ("allowed", None),
            Consent::Given => ("allowed", None),
            // A server asks before the call begins, so its yes is for no more than the declared risk.
            Consent::Ask(_)
                if self.mode.is_some() && risk > risk_of(request.pack, request.tool) =>
            {
                ("refused", unasked())
            }
            Consent::Ask(ask) if ask(request) => ("confirmed", None),
            Consent::Ask(_) => (
                "declined",
                refusal(ErrorKind::Declined, "you did not confirm it", "answer `y` to run it"),
            ),
            Consent::Absent => ("refused", unasked()),
        };
        self.log_decision(app, &call, decision)?;
        refusal.map_or(Ok(call), Err)
    }

    /// Logs a decision that keeps a call from being admitted at all.
    pub fn note(&self, pack: &Pack, tool: &Tool, decision: &str) -> Result<()> {
        let call = Admission { tool: tool.name.clone(), risk: risk_of(pack, tool) };
        self.log_decision(&pack.app_name, &call, decision)
    }

    /// Logs a decision on an action that a model asked for, which is no pack's tool.
    pub fn note_on(&self, app: &str, target: &str, decision: &str) -> Result<()> {
        if self.echoes {
            audit::echo(target, decision);
        }
        self.audit(Entry {
            actor: self.actor,
            app,
            effect: "decision",
            target,
            detail: decision.to_owned(),
            ..Entry::default()
        })
    }

    fn log_decision(&self, app: &str, call: &Admission, decision: &str) -> Result<()> {
        let actor = self.actor;
        let tool = Some(&*call.tool);
        let risk = Some(call.risk);
        self.audit(Entry {
            actor,
            app,
            tool,
            risk,
            effect: "decision",
            target: "the call",
            detail: decision.to_owned(),
        })
    }

    /// A live label can raise the risk in mid-call, so this is checked before each press too.
    pub fn require_within_mode(&self, app: &str, call: &Admission) -> Result<()> {
        if self.mode.is_none_or(|mode| mode >= Mode::needed_for(call.risk)) {
            return Ok(());
        }
        self.log_decision(app, call, ErrorKind::AboveMode.name())?;
        Err(Problem::failed(
            ErrorKind::AboveMode,
            "this would change things, and the server is read-only",
        )
        .hint("start it with --mode read-write"))
    }

    /// Only `action` calls this. `target` says in words what the effect is aimed at.
    pub fn permit<E: Audited>(
        &self,
        call: Option<&Admission>,
        app: &str,
        target: &str,
        effect: E,
    ) -> Result<Permit<E>> {
        let (name, detail) = effect.describe();
        let tool = call.map(|call| call.tool.as_str());
        let risk = call.map(|call| call.risk);
        self.audit(Entry { actor: self.actor, app, tool, risk, effect: name, target, detail })?;
        Ok(Permit::issue(effect))
    }
}
