//! Says which element an action is for, and turns a failed resolution into an error.

use std::borrow::Cow;
use std::time::Duration;

use super::Found;
use crate::anchor::{self, Anchor, Outcome, View};
use crate::backend::{Scope, how_apps_appear};
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::{Arguments, Op, Step, Target};
use crate::tree::{NodeId, Role, Tree};

/// For an element that the caller saw a moment ago.
const SHORT_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub enum By<'a> {
    /// Resolved again on each attempt, until the timeout.
    Anchor(Box<Cow<'a, Anchor>>),
    /// An element that the caller picked from a capture. It is checked once, and never looked for again.
    Element(Found),
}

#[derive(Clone)]
pub struct Locator<'a> {
    pub(super) by: By<'a>,
    /// For messages. It holds no argument of a pack's tool.
    pub name: String,
    /// For the log and the audit log, which may hold a pack's labels but none that were read from the app.
    pub(super) log_name: String,
    pub timeout: Duration,
    pub(super) purpose: Purpose,
    /// The element is in a dialog that this call opened.
    pub(super) in_dialog: bool,
    pub(super) takes_arguments: bool,
    /// Text from the app chose it, so a destructive label needs a person's yes.
    pub is_untrusted: bool,
    /// The pack's step, which may demand a role.
    step: Option<&'a Step>,
    /// The anchor as the pack has it.
    pub(super) written: Option<&'a Anchor>,
}

impl<'a> Locator<'a> {
    pub fn of_step(step: &'a Step, target: &'a Target, arguments: &Arguments) -> Self {
        Self {
            by: By::Anchor(Box::new(target.anchor(arguments))),
            name: target.written.describe(),
            log_name: target.written.describe(),
            timeout: step.timeout,
            purpose: if step.op.acts() { Purpose::Act } else { Purpose::Read },
            in_dialog: step.in_dialog,
            takes_arguments: target.takes_arguments(),
            is_untrusted: target.is_untrusted(arguments),
            step: Some(step),
            written: Some(&target.written),
        }
    }

    pub fn of_anchor(anchor: Anchor) -> Self {
        let name = anchor.describe();
        let role = anchor.family();
        Self::standalone(By::Anchor(Box::new(Cow::Owned(anchor))), name, &role)
    }

    pub fn of_element(found: Found) -> Self {
        let name = found.seen.tree.describe(found.id);
        let role = found.node().role.clone();
        Self::standalone(By::Element(found), name, &role)
    }

    /// For an element that belongs to this one, such as "an option".
    pub(super) fn part(&self, found: Found, what: &str) -> Locator<'static> {
        let part = Locator::of_element(found).named(&format!("{what} of {}", self.name));
        Locator { timeout: self.timeout, is_untrusted: self.is_untrusted, ..part }
    }

    fn standalone(by: By<'a>, name: String, role: &Role) -> Self {
        Self {
            by,
            name,
            log_name: role.name().to_owned(),
            timeout: SHORT_TIMEOUT,
            purpose: Purpose::Act,
            in_dialog: false,
            takes_arguments: false,
            is_untrusted: false,
            step: None,
            written: None,
        }
    }

    /// Keeps the element's own label, which may be private, out of messages.
    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    pub(super) fn anchor(&self) -> Option<&Anchor> {
        match &self.by {
            By::Anchor(anchor) => Some(anchor),
            By::Element(_) => None,
        }
    }

    /// What the step needs its element to be, if it is not that.
    pub fn role_mismatch(&self, view: &View, id: NodeId) -> Option<String> {
        let step = self.step?;
        let node = &view.tree()[id];
        let fits = |role: &Role| {
            let pair = [role, &node.role];
            role.family() == node.role.family()
                && !(pair.contains(&&Role::Button) && pair.contains(&&Role::CheckBox))
        };
        let is_list = || {
            node.role.is_layout()
                || matches!(node.role.family(), Role::List | Role::TabList)
                || !view.rows_in(id).is_empty()
        };
        match (&step.expected_role, &step.op) {
            (Some(role), _) if !fits(role) => Some(format!("the {role} that the step expects")),
            (_, Op::SetToggle(_)) if !node.is_toggle() => Some("a toggle".to_owned()),
            (_, Op::ReadRows { .. }) if !is_list() => Some("a list".to_owned()),
            _ => None,
        }
    }
}

/// The least that a partial capture must show for these anchors to be resolved safely.
pub fn scope_for(anchors: &[&Anchor], reads_rows: bool, relies_on_absence: bool) -> Scope {
    let needs_rows = reads_rows || anchors.iter().any(|anchor| anchor.concerns_rows());
    let families = || {
        anchors.iter().map(|anchor| anchor.family()).chain([Role::Dialog, Role::Password]).collect()
    };
    Scope {
        relies_on_absence,
        sought: (!needs_rows).then(families),
        skips_rows: !needs_rows
            && !relies_on_absence
            && anchors.iter().all(|anchor| anchor.is_outside_rows()),
        skips_menu_bar: anchors.iter().all(|anchor| anchor.is_in_a_window()),
        accepts_mirror: false,
        needs_order: reads_rows || anchors.iter().any(|anchor| anchor.depends_on_order()),
        captions: anchors.iter().flat_map(|anchor| anchor.captions_on_screen()).collect(),
        skips_hidden: false,
        skips_actions: true,
        has_all_text: false,
        needs_fresh_attributes: anchors.iter().any(|anchor| {
            anchor.has_classes() || anchor.identifiers().any(|identifier| identifier.contains('{'))
        }),
        labels: anchors.iter().flat_map(|anchor| anchor.written_labels()).cloned().collect(),
        identifiers: anchors.iter().flat_map(|anchor| anchor.identifiers()).cloned().collect(),
    }
}

/// Fails for a tree that is still being built or is hidden. Such a tree cannot prove an absence.
pub fn require_content(tree: &Tree) -> Result<()> {
    let is_content = |id: NodeId| {
        let role = &tree[id].role;
        // A Mac app has its menu bar even when none of its windows can be seen.
        tree.is_shown(id)
            && tree[tree.top_level(id)].role != Role::MenuBar
            && (role.is_control()
                || matches!(role.family(), Role::Text | Role::List | Role::Heading))
    };
    if tree.ids().any(is_content) {
        return Ok(());
    }
    let what = if tree.windows().next().is_some() {
        "a window with no elements in it"
    } else {
        "no window"
    };
    Err(Problem::failed(ErrorKind::AppNotReady, format!("the app shows {what}"))
        .hint(format!("wait until it has started; if it stays so, {}", how_apps_appear())))
}

/// An element whose label has changed may be read if its identifier matches, but never acted on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Act,
    Read,
}

/// `shown` is the anchor in words that hold no argument. The cause is added once the wait has ended.
pub fn locate(
    view: &View,
    anchor: &Anchor,
    outcome: Outcome,
    shown: &str,
    purpose: Purpose,
) -> Result<NodeId> {
    let tree = view.tree();
    let (kind, message, hint) = match outcome {
        Outcome::Resolved { node, drift } => {
            let is_identified =
                !anchor.identifier().is_empty() && tree[node].identifier == anchor.identifier();
            if !drift || (purpose == Purpose::Read && is_identified) {
                return Ok(node);
            }
            return Err(Problem::failed(
                ErrorKind::AnchorDrifted,
                format!("{shown} has another label now"),
            )
            .hint("if it is the same control, add the new label to the anchor's `labels`"));
        }
        _ if anchor::may_be_unseen(view, anchor) => (
            ErrorKind::TreePartial,
            format!("the tree is truncated where {shown} or a twin may be"),
            "have the app show less, by a filter or a search",
        ),
        Outcome::Lost => {
            require_content(tree)?;
            (
                ErrorKind::AnchorLost,
                format!("{shown} is not there"),
                "bring the app to the view that the tool needs; `vent verify` checks the whole pack",
            )
        }
        Outcome::Ambiguous => (
            ErrorKind::AnchorAmbiguous,
            format!("more than one element could be {shown}"),
            "close the lookalike, or name the element more closely",
        ),
    };
    let problem = Problem::failed(kind, message);
    Err(if kind == ErrorKind::AnchorLost { problem.cli_hint(hint) } else { problem.hint(hint) })
}
