//! Judges an action that a model chose, by the words on and around its element.
//!
//! The words are English. A label is also judged by its translations from the app's catalogues.

use unicode_normalization::UnicodeNormalization;

use super::risk::{is_destructive, words};
use crate::backend::AppInfo;
use crate::base::keys::Chord;
use crate::base::{ErrorKind, Problem, Result};
use crate::tree::{NodeId, Platform, Role, Tree};

/// Harmless alone, but destructive together with one of `DANGERS`.
const CONTEXTUAL: &str = "cancel,clear,hide,overwrite,replace,reset,stop";
const DANGERS: [&str; 6] = ["account", "all", "everything", "history", "library", "messages"];
/// Word stems that mark a dialog as a warning.
const WARNINGS: [&str; 10] = [
    "delet",
    "remov",
    "eras",
    "overwrit",
    "replac",
    "discard",
    "permanent",
    "undone",
    "be lost",
    "already exist",
];
const CUMULATIVE: &str = "add,compose,create,duplicate,insert,new";
const CONFIRMING: &str = "apply,confirm,continue,done,ok,proceed,yes";
const SIGN_IN: [&str; 6] = ["authenticate", "log in", "login", "password", "sign in", "unlock"];
/// Destructive words that the list for declared risks lacks, and the commonest in other languages.
const DESTRUCTIVE_WORDS: &str = "abort,deactivate,destroy,drop,exit,flush,forget,nuke,prune,purge,reboot,shred,shutdown,truncate,wipe,\
    loschen,entfernen,senden,beenden,kaufen,supprimer,effacer,envoyer,quitter,acheter,eliminar,borrar,enviar,comprar,\
    elimina,cancella,invia,excluir,apagar,verwijderen,verzenden,usun,radera,slet,slett";
/// Commands that change the user's work, which a probe must not do.
const EDITING: &str =
    "cut,disable,execute,move,overwrite,paste,print,redo,rename,replace,run,save,undo";
const MAX_UNASKED_CHARACTERS: usize = 280;
const ENGLISH_MENUS: [&str; 5] = ["File", "Edit", "View", "Window", "Help"];

/// Terminals, password managers and system settings, by id.
const SENSITIVE_IDS: &str = "com.apple.Terminal,com.googlecode.iterm2,dev.warp.Warp-Stable,com.mitchellh.ghostty,\
    net.kovidgoyal.kitty,io.alacritty,com.github.wez.wezterm,com.apple.ScriptEditor2,com.apple.Automator,\
    com.apple.systempreferences,com.apple.Settings,com.apple.keychainaccess,com.apple.Passwords,dev.ventriloquist.agent";
/// The same kinds of app, by a word in their id or name.
const SENSITIVE_WORDS: &str = "terminal,qterminal,lxterminal,konsole,console,kgx,ptyxis,xterm,tilix,terminator,guake,yakuake,\
    urxvt,rxvt,sakura,terminology,roxterm,kitty,alacritty,wezterm,ghostty,1password,onepassword7,bitwarden,keepassxc,keepass,seahorse,secrets,kwalletmanager5,\
    settings,system preferences,iterm2,warp,script editor,automator,keychain access,passwords,systemsettings,control center,polkit,gcr prompter,pinentry";

fn has_phrase(text: &str, list: &str) -> bool {
    let said = words(text);
    list.split(',').map(words).any(|phrase| said.windows(phrase.len()).any(|run| run == phrase))
}

fn has_substring(text: &str, parts: &[&str]) -> bool {
    let said = format!(" {}", words(text).join(" "));
    // A phrase starts a word, so "blog index" has no "log in".
    parts.iter().any(|part| {
        if part.contains(' ') { said.contains(&format!(" {part}")) } else { said.contains(part) }
    })
}

/// `deleteAll` is two words.
fn split_camel_case(text: &str) -> String {
    let starts_word = |(before, c): (char, char)| before.is_lowercase() && c.is_uppercase();
    let pairs = [' '].into_iter().chain(text.chars()).zip(text.chars());
    pairs.flat_map(|pair| starts_word(pair).then_some(' ').into_iter().chain([pair.1])).collect()
}

pub fn looks_dangerous(text: &str) -> bool {
    [text, &split_camel_case(text)]
        .into_iter()
        .any(|text| is_destructive(text) || has_phrase(text, DESTRUCTIVE_WORDS))
}

fn letters(label: &str) -> impl Iterator<Item = char> {
    label.nfkd().filter(|c| c.is_alphabetic())
}

/// Whether it has a real word, and no digit or non-Latin letter that could disguise one.
fn is_readable(label: &str) -> bool {
    let hides_digit = |word: &String| {
        word.trim_matches(|c: char| c.is_ascii_digit()).contains(|c: char| c.is_ascii_digit())
    };
    let all = words(label);
    letters(label).all(|c| c.is_ascii())
        && all.iter().any(|word| letters(word).count() > 1)
        && !all.iter().any(hides_digit)
}

/// An element, for the rules below.
pub struct Subject<'t>(pub &'t Tree, pub NodeId);

impl Subject<'_> {
    fn label(&self) -> &str {
        self.0.label(self.1)
    }

    fn says(&self, list: &str) -> bool {
        self.0.labels(self.1).any(|text| has_phrase(text, list))
    }

    fn dialog(&self) -> Option<NodeId> {
        self.0
            .lineage(self.1)
            .find(|&up| self.0[up].role.is_dialog() || self.0[up].has_state("modal"))
    }

    /// The title of its dialog, or else of its window.
    fn titles(&self) -> impl Iterator<Item = &str> {
        self.0.labels(self.dialog().unwrap_or(self.0.top_level(self.1)))
    }

    /// An icon's danger may show in its tooltip or its identifier alone, and an item's in its menu.
    fn looks_dangerous(&self) -> bool {
        let node = &self.0[self.1];
        let menus = self
            .0
            .ancestors(self.1)
            .filter(|&up| self.0[up].role.family() == &Role::MenuItem)
            .flat_map(|up| self.0.labels(up));
        self.0
            .labels(self.1)
            .chain([&*node.description, &node.identifier])
            .chain(menus)
            .any(looks_dangerous)
    }

    fn is_bulk_action(&self) -> bool {
        self.says(CONTEXTUAL)
            && self.0.labels(self.1).chain(self.titles()).any(|text| has_substring(text, &DANGERS))
    }

    /// Whether its window's title, or its dialog's text, warns of something destructive.
    fn is_under_danger(&self) -> bool {
        let tree = self.0;
        let said = self
            .dialog()
            .into_iter()
            .flat_map(|dialog| tree.subtree(dialog))
            .filter(|&id| tree[id].role == Role::Text);
        let mut texts = said.flat_map(|id| tree.labels(id)).chain(self.titles());
        texts.any(|text| {
            looks_dangerous(text)
                || has_phrase(text, CONTEXTUAL)
                || (self.dialog().is_some() && has_substring(text, &WARNINGS))
        })
    }

    fn confirms_danger(&self) -> bool {
        let is_in_dialog = self.dialog().is_some();
        (self.says(CONFIRMING) && self.is_under_danger())
            || (is_in_dialog && self.says("clear,overwrite,replace,reset"))
    }

    /// Whether a tool that presses these keys in it is `high`.
    pub fn is_risky_under(&self, keys: &str) -> bool {
        let (held, key) = keys.rsplit_once('+').unwrap_or(("", keys));
        let is_command = matches!(key, "q" | "w" | "enter" | "backspace")
            && ["ctrl", "super"].iter().any(|modifier| held.contains(modifier));
        key == "delete"
            || is_command
            || (self.dialog().is_some() && key != "escape" && self.is_under_danger())
    }

    /// Enter and the space bar press what has the focus, and Enter a dialog's default button.
    pub fn is_risky_to_type_in(&self) -> bool {
        let role = &self.0[self.1].role;
        (role.is_control() && !role.is_field() && self.is_risky()) || self.is_risky_under("enter")
    }

    /// Why a model may never act on it, even with confirmation.
    pub fn deny_reason(&self) -> Option<&'static str> {
        let tree = self.0;
        let surface = self.dialog().unwrap_or(tree.top_level(self.1));
        let has_password =
            || tree.subtree(surface).any(|id| tree[id].role == Role::Password && tree.is_shown(id));
        first([
            (tree[self.1].role == Role::Password, "it is a password field"),
            (tree[self.1].role.name() == "terminal", "it is a terminal"),
            (
                tree[tree.top_level(self.1)].role == Role::MenuBar
                    && tree.lineage(self.1).any(|up| is_system_menu(tree.label(up))),
                "that menu is the system's, and not the app's",
            ),
            (
                self.titles().any(|title| has_substring(title, &SIGN_IN))
                    || (self.dialog().is_some() && has_password()),
                "it is in a sign-in window",
            ),
        ])
    }

    /// Why pressing it needs the user's confirmation.
    pub fn confirm_reason(&self) -> Option<&'static str> {
        first([
            (self.looks_dangerous(), "it has a destructive word"),
            (!is_readable(self.label()), "it has no label that can be read as English"),
            (self.is_bulk_action(), "it may clear or stop a great deal"),
            (self.confirms_danger(), "it confirms something destructive"),
        ])
    }

    pub fn confirm_write_reason(&self) -> Option<&'static str> {
        first([(
            self.0[self.1].value.chars().count() > MAX_UNASKED_CHARACTERS,
            "it replaces a long text",
        )])
    }

    /// Whether a tool that presses it is `high`.
    pub fn is_risky(&self) -> bool {
        self.looks_dangerous() || self.is_bulk_action() || self.confirms_danger()
    }

    /// Whether each press creates something, as New or Add does.
    pub fn is_cumulative(&self) -> bool {
        self.says(CUMULATIVE)
    }

    fn probe_deny_reason(&self) -> Option<&'static str> {
        self.deny_reason().or(self.dialog().map(|_| "it is in a dialog"))
    }

    /// Why exploring may not press it.
    pub fn reason_not_to_press(&self) -> Option<&'static str> {
        let node = &self.0[self.1];
        let opens_menu = matches!(node.role, Role::Menu | Role::MenuButton | Role::ComboBox)
            || node.has_state("has popup");
        self.probe_deny_reason().or(self.confirm_reason()).or(first([
            (self.says(EDITING), "it would change or save the person's work"),
            (has_substring(self.label(), &SIGN_IN), "it is for signing in"),
            (opens_menu, "it opens a menu"),
            (
                node.role == Role::RadioButton || (node.role == Role::MenuItem && node.is_toggle()),
                "vent could not set it back",
            ),
            (
                !(node.role.is_control() || matches!(node.role.family(), Role::Row | Role::Cell))
                    || node.role.is_field(),
                "it is not something to press",
            ),
        ]))
    }

    /// Why exploring may not write in it.
    pub fn reason_not_to_write(&self) -> Option<&'static str> {
        let node = &self.0[self.1];
        let names = [self.label(), &node.identifier];
        self.probe_deny_reason().or(first([
            (node.role.family() != &Role::TextField, "it is not a text field"),
            (!node.value.is_empty(), "it is not empty"),
            (names.iter().any(|name| has_substring(name, &SIGN_IN)), "it may be for a password"),
            (
                !self.label().is_empty() && !is_readable(self.label()),
                "it has no label that can be read as English",
            ),
        ]))
    }

    /// Why healing may not propose it for an anchor with these labels. A translation is allowed.
    pub fn reason_not_to_heal<'l>(
        &self,
        mut old_labels: impl Iterator<Item = &'l str>,
    ) -> Option<&'static str> {
        let label = self.label();
        let is_mixed = |word: &String| {
            letters(word).any(|c| c.is_ascii())
                && letters(word).any(|c| ('\u{370}'..'\u{590}').contains(&c))
        };
        let is_pressed = self.0[self.1].role.is_control() && !self.0[self.1].role.is_field();
        let is_weighty = |text: &str| looks_dangerous(text) || has_phrase(text, CONTEXTUAL);
        self.deny_reason().or(first([
            (words(label).iter().any(is_mixed), "its label mixes scripts that look alike"),
            (
                is_pressed && (self.0.labels(self.1).any(is_weighty) || old_labels.any(is_weighty)),
                "it has a destructive word",
            ),
            (self.confirms_danger(), "it confirms something destructive"),
        ]))
    }
}

fn first<const N: usize>(rules: [(bool, &'static str); N]) -> Option<&'static str> {
    rules.into_iter().find(|(holds, _)| *holds).map(|(_, why)| why)
}

/// Whether the labels may be in a language whose dangers the lists do not know.
pub fn is_non_english(tree: &Tree, locale: &str) -> bool {
    let is_english =
        |name: &str| matches!(name.split(['_', '-', '.']).next(), Some("" | "C" | "POSIX" | "en"));
    let bar = tree.ids().find(|&id| tree[id].role == Role::MenuBar && tree.is_shown(id));
    // The first two on a Mac are Apple's and the app's own.
    let skipped = if bar.is_some_and(|bar| tree[bar].native_role == "AXMenuBar") { 2 } else { 0 };
    let menus: Vec<&str> = bar
        .into_iter()
        .flat_map(|bar| tree.children(bar))
        .skip(skipped)
        .map(|id| tree.label(id))
        .collect();
    let known = menus.iter().filter(|title| ENGLISH_MENUS.contains(title)).count();
    known < 2 && (menus.len() >= 3 || !is_english(locale))
}

/// Every Mac app has these two, which lead to the settings, to logging out and to other apps.
pub fn is_system_menu(label: &str) -> bool {
    Platform::current() == Platform::Macos
        && matches!(&*words(label).join(" "), "apple" | "services")
}

/// On X11 the window manager sees keys first, and some of its shortcuts start programs.
pub fn is_desktop_shortcut(chord: &Chord) -> bool {
    let name = chord.name().unwrap_or_default();
    let has = |part: &str| name.split('+').any(|piece| piece == part);
    let key = name.rsplit('+').next().unwrap_or_default();
    let is_switch =
        matches!(key, "tab" | "space" | "escape") || (key.len() > 1 && key.starts_with('f'));
    Platform::current() == Platform::Linux
        && (has("super") || (has("alt") && (has("ctrl") || is_switch)))
}

pub fn is_sensitive_name(app: &str) -> bool {
    has_phrase(app, SENSITIVE_WORDS)
        || ["vent", "vent agent", "st", "foot"].contains(&&*app.to_lowercase())
}

/// Through these apps a model could run anything, read secrets or widen its own access.
pub fn require_not_sensitive(app: &AppInfo) -> Result<()> {
    let is_sensitive = SENSITIVE_IDS.split(',').any(|id| id.eq_ignore_ascii_case(&app.bundle_id))
        || [&app.bundle_id, &app.name].into_iter().any(|name| is_sensitive_name(name));
    (!is_sensitive).then_some(()).ok_or_else(sensitive_app_error)
}

/// An editor or a file manager may have a terminal in it, which its keys would reach.
pub fn require_no_terminal(tree: &Tree) -> Result<()> {
    tree.ids()
        .all(|id| tree[id].role.name() != "terminal" || !tree.is_shown(id))
        .then_some(())
        .ok_or_else(sensitive_app_error)
}

fn sensitive_app_error() -> Problem {
    Problem::failed(
        ErrorKind::AppClosed,
        "a model may not use a terminal, a password manager or the system's settings",
    )
    .hint("the person can record a tool for it with `vent record`")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::sketch::sketch;

    fn is_pressed(title: &str, label: &str) -> bool {
        Subject(&sketch(&format!("frame {title}\n button {label}")), 2)
            .reason_not_to_press()
            .is_none()
    }

    #[test]
    fn a_probe_presses_only_what_it_can_read_and_finds_harmless() {
        for label in [
            "Delete",
            "DeleteAll",
            "D e l e t e",
            "De1ete",
            "D\u{435}lete",
            "削除",
            "Löschen",
            "×",
            "",
            "Clear all",
            "Wipe",
            "Save",
            "Sign in",
        ] {
            assert!(!is_pressed("Mail", label), "{label}");
        }
        assert!(
            !is_pressed("Log in to Mail", "Next")
                && !is_pressed("Erase disk", "OK")
                && !is_pressed("History", "Clear")
        );
        for label in ["Inbox (3)", "Clear", "OK", "Café menu", "MP3"] {
            assert!(is_pressed("Mail", label), "{label}");
        }
    }

    #[test]
    fn a_menu_or_a_question_lends_its_danger_to_a_harmless_label() {
        let needs_confirmation = |lines: &str| {
            let tree = sketch(lines);
            Subject(&tree, tree.len() - 1).confirm_reason().is_some()
        };
        assert!(
            needs_confirmation("frame A\n menubar\n  menu Delete\n   menuitem Older ones")
                && !needs_confirmation("frame A\n menubar\n  menu View\n   menuitem Older ones")
        );
        assert!(
            needs_confirmation("dialog A\n label It will be permanently deleted\n button OK")
                && !needs_confirmation("dialog A\n label Version two\n button OK")
        );
    }

    #[test]
    fn an_app_in_another_language_is_known_by_its_menus_or_its_locale() {
        let menus = |titles: [&str; 3]| {
            sketch(&format!(
                "frame A\n menubar{}",
                titles.map(|title| format!("\n  menu {title}")).concat()
            ))
        };
        assert!(
            is_non_english(&menus(["Datei", "Bearbeiten", "Hilfe"]), "")
                && !is_non_english(&menus(["File", "Edit", "Go"]), "de_DE")
        );
        assert_eq!(
            ["de_DE", "en_GB", "C.UTF-8"].map(|locale| is_non_english(&sketch("frame A"), locale)),
            [true, false, false]
        );
    }
}
