//! The guard table: all that differs between the callers that act on an app.
//!
//! `action` applies a caller's row to every action. What it does for all callers alike is not
//! listed here: the locks, the grant prompt, password fields, the readiness checks and the audit log.

use super::Policy;
use super::screen::{Subject, looks_dangerous, require_no_terminal, require_not_sensitive};
use crate::backend::AppInfo;
use crate::base::{ErrorKind, Problem, Result};
use crate::tree::{NodeId, Role, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Caller {
    /// A pack's tool, whose declared risk is checked before its first step.
    Pack,
    /// `vent record`.
    Recorder,
    /// `vent act`.
    Act,
    /// The set-up and clean-up of the harness, the benchmark and the explorer.
    Setup,
    DesktopTools,
    /// The desktop tools in a test session.
    SessionTools,
    LiveMode,
    Explorer,
    /// The system toolset. Its input is aimed at whichever app is in front.
    SystemTools,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guards {
    /// The person must have granted the app.
    pub needs_grant: bool,
    /// Refuses terminals, password managers and system settings.
    pub blocks_sensitive_apps: bool,
    /// Also refuses an app that merely shows a terminal, because keys could reach it.
    pub blocks_embedded_terminals: bool,
    /// Refuses anything in a sign-in window, a terminal element, and the system's own menus.
    pub blocks_sensitive_elements: bool,
    pub destructive: Destructive,
    /// Gives the focus back to the window that had it.
    pub restores_focus: bool,
}

/// What happens to an action that may destroy something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destructive {
    Allow,
    /// Asks the person if it looks destructive.
    Ask,
    /// Also asks if the label cannot be judged, or a long text would be replaced.
    AskUnlessHarmless,
    /// Refuses all that is not known to be harmless and reversible.
    Refuse,
}

/// What an action would do, as far as the guards are concerned.
#[derive(Clone, Copy)]
pub enum Intent<'a> {
    /// Scrolling, focusing, or opening a menu.
    Navigate,
    Press,
    ChooseMenuItem,
    Write {
        presses_enter: bool,
    },
    /// A key combination, by its name.
    Keys(&'a str),
    Type(&'a str),
    /// Dropping something on the element.
    Drop,
    CloseWindow,
}

impl Caller {
    pub fn guards(self) -> Guards {
        use Destructive::{Allow, Ask, AskUnlessHarmless, Refuse};
        let trusted = Guards {
            needs_grant: false,
            blocks_sensitive_apps: false,
            blocks_embedded_terminals: false,
            blocks_sensitive_elements: false,
            destructive: Allow,
            restores_focus: true,
        };
        let model =
            Guards { blocks_sensitive_apps: true, blocks_sensitive_elements: true, ..trusted };
        let model_with_keys = Guards { blocks_embedded_terminals: true, ..model };
        match self {
            Self::Pack | Self::Recorder => trusted,
            Self::Act | Self::Setup => Guards { restores_focus: false, ..trusted },
            Self::DesktopTools => Guards { needs_grant: true, destructive: Ask, ..model_with_keys },
            Self::SessionTools => model_with_keys,
            Self::LiveMode => Guards { destructive: AskUnlessHarmless, ..model },
            Self::Explorer => Guards { destructive: Refuse, ..model },
            Self::SystemTools => Guards {
                blocks_sensitive_elements: false,
                restores_focus: false,
                ..model_with_keys
            },
        }
    }
}

pub fn refusal(why: &str) -> Problem {
    Problem::failed(ErrorKind::Refused, format!("vent does not do that, because {why}"))
        .hint("leave it to the user")
}

impl Guards {
    pub fn check_app(&self, policy: &Policy, app: &AppInfo) -> Result<()> {
        if self.blocks_sensitive_apps {
            require_not_sensitive(app)?;
        }
        policy.grants().filter(|_| self.needs_grant).map_or(Ok(()), |grants| grants.require(app))
    }

    pub fn check_tree(&self, tree: &Tree) -> Result<()> {
        if self.blocks_embedded_terminals { require_no_terminal(tree) } else { Ok(()) }
    }

    /// Fails for what is never done. Otherwise returns why the person must confirm it, if they must.
    pub fn check_action(
        &self,
        tree: &Tree,
        id: NodeId,
        intent: Intent,
    ) -> Result<Option<&'static str>> {
        let subject = Subject(tree, id);
        if let Some(why) = subject.deny_reason().filter(|_| self.blocks_sensitive_elements) {
            return Err(refusal(why));
        }
        Ok(match (self.destructive, intent) {
            (Destructive::Allow, _) | (_, Intent::Navigate) => None,
            (Destructive::Ask, _) => {
                looks_destructive(tree, id, intent).then_some(LOOKS_DESTRUCTIVE)
            }
            (Destructive::AskUnlessHarmless, Intent::Write { .. }) => {
                subject.confirm_write_reason()
            }
            (Destructive::AskUnlessHarmless, _) => subject.confirm_reason(),
            (Destructive::Refuse, Intent::Write { .. }) => {
                subject.reason_not_to_write().map_or(Ok(None), |why| Err(refusal(why)))?
            }
            (Destructive::Refuse, _) => {
                subject.reason_not_to_press().map_or(Ok(None), |why| Err(refusal(why)))?
            }
        })
    }
}

pub const LOOKS_DESTRUCTIVE: &str = "it looks destructive";

/// A saved tool with such a step has the risk `high`.
pub fn looks_destructive(tree: &Tree, id: NodeId, intent: Intent) -> bool {
    let subject = Subject(tree, id);
    let presses_focused = || Subject(tree, focused_within(tree, id)).is_risky_to_type_in();
    match intent {
        Intent::Navigate => false,
        Intent::Press => tree[id].role.is_control() && subject.is_risky(),
        Intent::ChooseMenuItem => tree.lineage(id).any(|up| {
            tree[up].role.family() == &Role::MenuItem && tree.labels(up).any(looks_dangerous)
        }),
        Intent::Write { presses_enter } => presses_enter && subject.is_risky_under("enter"),
        Intent::Keys(keys) => {
            subject.is_risky_under(keys) || (matches!(keys, "enter" | "space") && presses_focused())
        }
        Intent::Type(text) => text.contains(['\n', ' ']) && presses_focused(),
        Intent::Drop => subject.is_risky(),
        Intent::CloseWindow => true,
    }
}

/// The descendant that has the keyboard, or else the element itself.
pub fn focused_within(tree: &Tree, root: NodeId) -> NodeId {
    tree.subtree(root)
        .rfind(|&id| tree[id].has_state("focused") && tree.is_shown(id))
        .unwrap_or(root)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::sketch::sketch;

    #[test]
    fn a_label_is_judged_by_its_translation() {
        let tree = sketch(
            "frame W\n button מחיקה ~Delete\n button פתיחה ~Open\nalert A\n label Weg? ~Delete_it?\n button Ja ~Yes",
        );
        assert_eq!(
            [2, 3, 6].map(|id| looks_destructive(&tree, id, Intent::Press)),
            [true, false, true]
        );
    }
}
