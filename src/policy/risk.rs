//! A tool's risk level: what its pack declares, unless its steps contradict that.

use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use crate::pack::{Arguments, Flow, Op, Operand, Pack, Risk, Scalar, Step, Target, Tool};
use crate::tree::Role;

const DESTRUCTIVE: &str = "\
    accept,agree,allow,answer,approve,archive,authorize,ban,bid,block,broadcast,buy,call,check out,\
    checkout,close,commit,decline,delete,deploy,dial,discard,disconnect,don't save,donate,dont save,\
    download,eject,empty,end,enroll,erase,follow,format,go live,grant,hang up,install,invite,join,\
    junk,kick,kill,leave,log off,log out,logoff,logout,merge,order,pay,post,publish,purchase,push,\
    quit,recall,record,register,reject,remove,report,restart,restore,revert,revoke,rsvp,send,share,\
    shut down,sign,sign off,sign out,sign up,signout,signup,spam,submit,subscribe,sync,terminate,\
    transfer,trash,unfollow,uninstall,unmute,unpin,unsend,unshare,unsubscribe,update,upgrade,upload,vote";

/// The words of a text, normalised for case, accents, compatibility forms and invisible characters.
pub fn words(text: &str) -> Vec<String> {
    let is_seen = |c: &char| {
        !matches!(c.general_category(), GeneralCategory::Format | GeneralCategory::NonspacingMark)
    };
    let plain: String = text.nfkd().filter(is_seen).flat_map(char::to_lowercase).collect();
    plain
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

pub fn is_destructive(label: &str) -> bool {
    destructive_word(label).is_some()
}

fn destructive_word(label: &str) -> Option<&'static [String]> {
    static VERBS: LazyLock<Vec<Vec<String>>> =
        LazyLock::new(|| DESTRUCTIVE.split(',').map(words).collect());
    let label_words = words(label);
    VERBS
        .iter()
        .map(Vec::as_slice)
        .find(|&verb| label_words.windows(verb.len()).any(|run| run == verb))
}

fn may_be_destructive(tool: &Tool, target: &Target) -> bool {
    // A button or menu item named by a free argument could do anything. Rows and links only open.
    let is_command = target.written.role() == "*"
        || matches!(Role::parse(target.written.role()).family(), Role::Button | Role::MenuItem);
    let can_be = |name: &str| {
        let choices =
            tool.params.iter().filter(|param| param.name == name).map(|param| &param.choices);
        choices.clone().all(Vec::is_empty)
            || choices.flatten().any(|choice| is_destructive(&choice.text))
    };
    target.written.labels().any(is_destructive)
        || (is_command && target.naming_operands().flat_map(Operand::params).any(can_be))
}

/// A drag moves things, and text that was read from the app may name any element.
fn may_change_anything(tool: &Tool, step: &Step, has_variables: bool) -> bool {
    let is_set_by_step = |name: &str| {
        tool.all_steps().iter().any(|step| match &step.op {
            Op::ReadValue { extraction, .. } | Op::Assign(_, extraction) => {
                extraction.variables().iter().any(|set| set.name == name)
            }
            Op::Flow(Flow::ForEach { name: set, .. }) => set == name,
            _ => false,
        })
    };
    let mut given = Arguments::default();
    for param in tool.params.iter().filter(|param| !has_variables || !is_set_by_step(&param.name)) {
        given.set(&param.name, Scalar::string(String::new()), false);
    }
    let is_read =
        |value: &Operand| value.params().iter().any(|name| !given.texts().contains_key(*name));
    let names_command = |value: &Operand| {
        !value.params().is_empty() || is_destructive(&value.render(&|_| String::new()))
    };
    match &step.op {
        Op::Drag { .. } => true,
        Op::SetValue { .. } if step.cells.is_some() => true,
        Op::Select if step.cells.iter().flat_map(|cells| cells.operands()).any(is_read) => true,
        Op::ContextMenu(path) if path.iter().any(names_command) => true,
        Op::Choose(value) | Op::SetValue { value, .. } | Op::Type(value) if is_read(value) => true,
        Op::Flow(Flow::Call { with, .. }) => with.iter().any(|(_, value)| is_read(value)),
        op => op.acts() && step.targets().any(|target| !target.is_known_from(&given)),
    }
}

/// Why a step of the tool, or of one that it runs, may change something.
fn reason_to_change(pack: &Pack, tool: &Tool) -> Option<String> {
    let of_step = |tool: &Tool, step: &Step| {
        let pressed = step
            .target
            .as_ref()
            .filter(|target| step.op.presses() && may_be_destructive(tool, target));
        match pressed.map(|target| {
            (target.written.describe(), target.written.labels().find_map(destructive_word))
        }) {
            Some((name, Some(word))) => Some(format!(
                "it presses {name}, and vent takes \"{}\" for a word that may destroy or send something",
                word.join(" ")
            )),
            Some((name, None)) => Some(format!("it presses {name}, which an argument names")),
            None => may_change_anything(tool, step, pack.format >= 5)
                .then(|| format!("its `{}` step may change anything", step.name)),
        }
    };
    pack.with_helpers(tool).into_iter().find_map(|own| {
        let of_helper = (own.name != tool.name && own.risk != Risk::ReadOnly)
            .then(|| format!("it runs {}, which is {}", own.name, own.risk.name()));
        of_helper.or_else(|| own.all_steps().into_iter().find_map(|step| of_step(own, step)))
    })
}

/// A tool is never read-only if it presses a control with a destructive label, or its `run_first`
/// tool makes changes. A `high` `run_first` tool is confirmed separately when it runs.
pub fn risk_of(pack: &Pack, tool: &Tool) -> Risk {
    match tool.risk {
        Risk::ReadOnly if reason_to_change(pack, tool).is_some() => Risk::Mutating,
        declared => declared,
    }
}

/// Why the tool has its risk, as a sentence with the pack's labels in it.
pub fn risk_reason(pack: &Pack, tool: &Tool) -> String {
    let declared = tool.risk.name();
    match (tool.risk, reason_to_change(pack, tool)) {
        (Risk::ReadOnly, Some(why)) => format!("its pack says {declared}, but {why}"),
        (Risk::High, Some(why)) => format!("its pack says {declared}: {why}"),
        _ => format!("its pack says {declared}"),
    }
}

#[cfg(test)]
mod tests {
    use super::is_destructive;

    #[test]
    fn verbs_match_as_whole_words_however_they_are_dressed() {
        for label in [
            "Delete",
            "Move to TRASH…",
            "Don’t Save",
            "Ｓｅｎｄ",
            "De\u{200b}lé\u{301}te all",
            "Log  out",
        ] {
            assert!(is_destructive(label), "{label}");
        }
        for label in ["Sender", "Deleted items", "Save", "Log", "Calendar", ""] {
            assert!(!is_destructive(label), "{label}");
        }
    }
}
