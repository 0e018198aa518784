//! Keeps the host name, the user name and absolute paths out of a report.

use std::sync::LazyLock;

use regex::Regex;

use std::path::Path;

use crate::anchor::Explanation;
use crate::harness::Run;

pub struct Scrubber {
    /// Each private word and its placeholder.
    words: Vec<(String, &'static str)>,
}

impl Scrubber {
    pub fn for_this_machine() -> Self {
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        let home = std::env::home_dir()
            .and_then(|home| Some(home.file_name()?.to_string_lossy().into_owned()));
        let users =
            ["USER", "LOGNAME"].into_iter().filter_map(|name| std::env::var(name).ok()).chain(home);
        let hosts = [host.clone(), host.split('.').next().unwrap_or_default().to_owned()];
        let words = hosts
            .into_iter()
            .map(|name| (name, "<host>"))
            .chain(users.map(|name| (name, "<user>")));
        // A sandbox's home folder is called "home", which names nobody.
        Self { words: words.filter(|(word, _)| word.len() > 1 && word != "home").collect() }
    }

    pub fn command(&self, words: &[String]) -> Vec<String> {
        let here = std::env::current_dir().ok().filter(|here| here.parent().is_some());
        let below = |word: &str| {
            Some(Path::new(word).strip_prefix(here.as_ref()?).ok()?.to_str()?.to_owned())
                .filter(|rest| !rest.is_empty())
        };
        let last_part = |word: &str| match Path::new(word).file_name() {
            Some(name) if Path::new(word).is_absolute() || word.starts_with("..") => {
                format!(".../{}", name.display())
            }
            _ => word.to_owned(),
        };
        // A path under the current folder is made relative, so the command can still be run.
        let last_part = |word: &str| below(word).unwrap_or_else(|| last_part(word));
        let clean = |word: &String| match word.split_once('=').filter(|_| word.starts_with("--")) {
            Some((flag, value)) => format!("{flag}={}", last_part(value)),
            None => last_part(word),
        };
        words.iter().map(|word| self.text(&clean(word))).collect()
    }

    pub fn run(&self, run: &Run) -> Run {
        let mut run = run.clone();
        let explained = |explanation: &mut Option<Explanation>| {
            let Some(Explanation { wanted, reason, remedy, candidates, .. }) = explanation else {
                return;
            };
            let elements = candidates.iter_mut().map(|candidate| &mut candidate.element);
            elements.chain([wanted, reason, remedy]).for_each(|text| *text = self.text(text));
        };
        run.trials.iter_mut().for_each(|trial| explained(&mut trial.explanation));
        for example in run.trials.iter_mut().filter_map(|trial| trial.example.as_mut()) {
            example
                .before
                .iter_mut()
                .chain(&mut example.after)
                .for_each(|line| *line = self.text(line));
        }
        run.checks.iter_mut().for_each(|check| explained(&mut check.explanation));
        let names = run.apps.iter_mut().map(|app| &mut app.name);
        let skips = run.skipped.iter_mut().flat_map(|skip| [&mut skip.app, &mut skip.reason]);
        let checks = run.checks.iter_mut().map(|check| &mut check.app);
        let trials = run.trials.iter_mut().flat_map(|trial| [&mut trial.app, &mut trial.subject]);
        names.chain(skips).chain(checks).chain(trials).for_each(|text| *text = self.text(text));
        run
    }

    pub fn text(&self, text: &str) -> String {
        self.words.iter().fold(without_paths(text), |text, (word, placeholder)| {
            replace_word(&text, word, placeholder)
        })
    }
}

/// Cuts each absolute path down to its last part.
fn without_paths(text: &str) -> String {
    let is_edge = |c: char| {
        c.is_whitespace() || matches!(c, '"' | '\'' | '(' | '[' | '<' | '=' | '“' | '„' | '«')
    };
    let shorten = |word: &str| {
        let path = word.split_once(":/").map_or(word.strip_prefix('/'), |(scheme, rest)| {
            (scheme == "file" || !rest.starts_with('/')).then_some(rest)
        });
        match path.filter(|rest| {
            rest.trim_start_matches('/').starts_with(|c: char| c.is_alphanumeric() || c == '.')
        }) {
            Some(rest) => format!(".../{}", rest.rsplit('/').next().unwrap_or_default()),
            None => word.to_owned(),
        }
    };
    static QUOTED_FOLDERS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(["“„«])/[\w.][^"“”»]*/"#).expect("the pattern is valid"));
    QUOTED_FOLDERS.replace_all(text, "$1.../").split_inclusive(is_edge).map(shorten).collect()
}

fn replace_word(text: &str, word: &str, placeholder: &str) -> String {
    let mut out = String::new();
    let mut copied = 0;
    for (start, _) in text.match_indices(word) {
        let end = start + word.len();
        if !text[..start].ends_with(char::is_alphanumeric)
            && !text[end..].starts_with(char::is_alphanumeric)
        {
            out.extend([&text[copied..start], placeholder]);
            copied = end;
        }
    }
    out + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scrubber() -> Scrubber {
        Scrubber { words: vec![("box7".to_owned(), "<host>"), ("ann".to_owned(), "<user>")] }
    }

    #[test]
    fn names_and_paths_go_and_other_text_stays() {
        let text =
            "tab \"/srv/ann/a.txt\" ann@box7:/etc/x file:///srv/b planning Cut / Paste [/] at 0/1";
        assert_eq!(
            scrubber().text(text),
            "tab \".../a.txt\" .../x .../b planning Cut / Paste [/] at 0/1"
        );
        assert_eq!(
            scrubber().text("tab \"/srv/Client Acme/tax/a.txt\" at 0/1"),
            "tab \".../a.txt\" at 0/1"
        );
        assert_eq!(scrubber().text("ann on box7"), "<user> on <host>");
    }

    #[test]
    fn a_path_with_spaces_in_a_command_goes_whole() {
        let words = ["--out=/srv/My Files/out", "/srv/a b/c", "reports/x"].map(str::to_owned);
        assert_eq!(scrubber().command(&words), ["--out=.../out", ".../c", "reports/x"]);
    }
}
