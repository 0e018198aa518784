//! The commands that the user types, or a script gives, while recording a tool.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::author::{Recording, search};
use crate::base::text::{choices_hint, counted, shortened};
use crate::base::{ErrorKind, Problem, Result};
use crate::cli::Context;
use crate::pack::build::require_name;
use crate::runtime::{rows_of, text_of};
use crate::toolsets::{Interaction, Look};
use crate::tree::area::Area;
use crate::tree::{NodeId, Role};

pub const HELP: &str =
    "Commands, where ELEMENT is a number from the last list, or words that match one element:
  find WORDS           list the elements with these words; `find` alone lists all
  press ELEMENT        press a button or menu item, set a toggle, select a row or tab
  open ELEMENT         open a row, as a double click does
  type ELEMENT TEXT    replace a field's text; quote an ELEMENT of several words
  keys KEYS            press keys in the front window, as in `keys ctrl+s`
  read ELEMENT         have the tool return its text, or a list's rows
  read TABLE A1:C9     have the tool return these cells
  wait ELEMENT         have the tool wait for it
  param STEP NAME      name the step's parameter; `-` keeps its value fixed
  optional STEP        take the step only if its dialog comes
  undo                 drop the last step; the app is not changed
  done                 review and save";
const COMMANDS: [&str; 11] =
    ["find", "press", "open", "type", "keys", "read", "wait", "param", "optional", "undo", "help"];
const MAX_ELEMENTS: usize = 5000;
const MAX_LISTED: usize = 40;

pub struct Session<'a> {
    ctx: &'a Context,
    pub recording: Recording<'a>,
    /// The listing that element numbers refer to.
    listed: Option<Look>,
    choices: Choices,
}

/// What the user has said about single steps.
#[derive(Default)]
pub struct Choices {
    pub names: HashMap<usize, String>,
    pub optional: HashSet<usize>,
}

fn usage_error(message: impl Into<String>) -> Problem {
    Problem::invalid(ErrorKind::Usage, message).hint("`vent record --help` lists the commands")
}

/// The first word, or the first words in quotes, and the rest as it is.
fn split_first(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let quoted =
        ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.split_once(quote));
    let (first, rest) = quoted.or(text.split_once(char::is_whitespace)).unwrap_or((text, ""));
    (first, rest.trim_start())
}

fn unquoted(text: &str) -> &str {
    ['"', '\'']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(text)
}

impl<'a> Session<'a> {
    pub fn new(ctx: &'a Context, recording: Recording<'a>) -> Self {
        Self { ctx, recording, listed: None, choices: Choices::default() }
    }

    pub fn finish(self) -> (Recording<'a>, Choices) {
        (self.recording, self.choices)
    }

    pub fn run_script(&mut self, file: &Path, text: &str) -> Result<()> {
        let lines = || {
            text.lines()
                .map(str::trim)
                .zip(1..)
                .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
                .take_while(|(line, _)| *line != "done")
        };
        let placed = |number: usize, problem: Problem| Problem {
            message: format!("{}:{number}: {}", file.display(), problem.message),
            ..problem
        };
        // Catch misspelled commands before anything is pressed.
        if let Some((word, number)) = lines()
            .map(|(line, number)| (split_first(line).0, number))
            .find(|(word, _)| !COMMANDS.contains(&&*word.to_lowercase()))
        {
            return Err(placed(
                number,
                usage_error(format!("there is no command `{word}`"))
                    .hint(choices_hint(word, &COMMANDS)),
            ));
        }
        lines().try_for_each(|(line, number)| {
            self.execute(line).map_err(|problem| placed(number, problem))
        })
    }

    fn look(&self) -> Result<Look> {
        Look::at(self.recording.executor.app, MAX_ELEMENTS, true)
    }

    pub fn execute(&mut self, line: &str) -> Result<()> {
        let (command, rest) = split_first(line.trim());
        match &*command.to_lowercase() {
            "" => Ok(()),
            "help" | "?" => {
                self.ctx.term.note(HELP);
                Ok(())
            }
            "find" => self.list(rest),
            "press" => self.act(unquoted(rest), &Interaction::Press),
            "open" => self.act(unquoted(rest), &Interaction::Open),
            "read" => match rest
                .rsplit_once(' ')
                .filter(|(_, range)| range.contains(':') && range.parse::<Area>().is_ok())
            {
                Some((table, range)) => {
                    self.act(unquoted(table.trim()), &Interaction::ReadRange(range.to_owned()))
                }
                None => self.act(unquoted(rest), &Interaction::Read),
            },
            "optional" => {
                let is_in_dialog = |step: &usize| {
                    self.recording.steps.get(*step).is_some_and(|taken| taken.is_in_dialog)
                };
                let step = rest
                    .parse::<usize>()
                    .ok()
                    .and_then(|number| number.checked_sub(1))
                    .filter(is_in_dialog);
                self.choices.optional.insert(
                    step.ok_or_else(|| {
                        usage_error("give the number of a step that is in a dialog")
                    })?,
                );
                Ok(())
            }
            "wait" => self.act(unquoted(rest), &Interaction::Await),
            "type" => self.act(
                split_first(rest).0,
                &Interaction::Write(unquoted(split_first(rest).1).to_owned()),
            ),
            "keys" => self.keys(rest),
            "param" => self.param(split_first(rest)),
            "undo" => {
                self.recording
                    .steps
                    .pop()
                    .ok_or_else(|| usage_error("there is no step to drop"))?;
                self.choices.names.remove(&self.recording.steps.len());
                self.choices.optional.remove(&self.recording.steps.len());
                self.ctx
                    .term
                    .note(&format!("{} left.", counted(self.recording.steps.len(), "step")));
                Ok(())
            }
            _ => self.list(line),
        }
    }

    fn list(&mut self, words: &str) -> Result<()> {
        let look = self.look()?;
        let found = search(&look, words, false);
        found
            .iter()
            .take(MAX_LISTED)
            .for_each(|(_, line)| self.ctx.term.note(&format!("  {line}")));
        match found.len() {
            0 => self.ctx.term.note("  No element has those words."),
            count if count > MAX_LISTED => {
                self.ctx.term.note(&format!("  and {} more; give more words", count - MAX_LISTED))
            }
            _ => {}
        }
        self.listed = Some(look);
        Ok(())
    }

    fn param(&mut self, (step, name): (&str, &str)) -> Result<()> {
        let can_vary = |step: &usize| {
            self.recording.steps.get(*step).is_some_and(|taken| taken.variable.is_some())
        };
        let step =
            step.parse::<usize>().ok().and_then(|number| number.checked_sub(1)).filter(can_vary);
        let step = step.ok_or_else(|| {
            usage_error("give the number of a step that writes text, sets a toggle or is in a row")
        })?;
        (name != "-").then(|| require_name("parameter", name)).transpose()?;
        self.choices.names.insert(step, name.to_owned());
        Ok(())
    }

    fn keys(&mut self, keys: &str) -> Result<()> {
        let chord = keys.parse().map_err(usage_error)?;
        let look = self.look()?;
        let front = self.recording.executor.app.windows().front_surface()?;
        let mut windows: Vec<NodeId> = look.seen.tree.windows().collect();
        if windows.len() > 1 {
            windows.retain(|&id| Some(&look.seen.handles[id]) == front.as_ref());
        }
        let window = windows.pop().ok_or_else(|| {
            Problem::failed(ErrorKind::WindowAmbiguous, "cannot tell which window is in front")
                .hint("click in the window that should get the keys")
        })?;
        self.recording.take(&look.seen, window, &Interaction::Keys(chord)).map(drop)
    }

    /// A number refers to the last listing. If that element has changed, this fails.
    fn pick(&mut self, wanted: &str, action: &Interaction) -> Result<(Look, NodeId)> {
        let number = wanted.trim_start_matches('#').parse::<usize>().ok();
        if let Some((listed, number)) = self.listed.as_ref().zip(number) {
            let id = listed.element(number)?;
            let now = self.look()?;
            let gone = || {
                Problem::failed(
                    ErrorKind::ElementChanged,
                    format!("#{number} has gone or changed since it was listed"),
                )
                .hint("run `find` to list the elements again")
            };
            return listed.follow(id, &now.seen.tree).ok_or_else(gone).map(|id| (now, id));
        }
        let look = self.look()?;
        let mut found = search(&look, wanted, true);
        // A field's caption or a button's text has the same name, so prefer the control.
        let fits = |id: NodeId| match action {
            Interaction::Write(_) => look.seen.tree[id].role.is_field(),
            Interaction::ReadRange(_) => look.seen.tree[id].role.family() == &Role::List,
            Interaction::Read | Interaction::Await => false,
            _ => look.seen.tree[id].role.is_control(),
        };
        if found.iter().any(|(entry, _)| fits(entry.node)) {
            found.retain(|(entry, _)| fits(entry.node));
        }
        if let [(entry, _)] = found[..] {
            let id = entry.node;
            return Ok((look, id));
        }
        let problem = Problem::failed(
            ErrorKind::NoSuchElement,
            format!("{} fit `{wanted}`", counted(found.len(), "element")),
        )
        .evidence(found.into_iter().take(MAX_LISTED).map(|(_, line)| line))
        .hint("give its number, or other words, such as its role or its row's text");
        self.listed = Some(look);
        Err(problem)
    }

    fn act(&mut self, wanted: &str, action: &Interaction) -> Result<()> {
        if wanted.is_empty() {
            return Err(usage_error("the command needs an element"));
        }
        let (look, id) = self.pick(wanted, action)?;
        self.recording.take(&look.seen, id, action)?;
        if matches!(action, Interaction::Read) {
            let tree = &look.seen.tree;
            self.ctx.term.say(&match tree[id].role.family() {
                Role::List => format!(
                    "   it reads {}",
                    counted(rows_of(tree, id, &[], Some(0), 0).total, "row")
                ),
                _ => format!(
                    "   it reads {:?}",
                    shortened(&text_of(self.recording.executor.app, &look.seen, id)?, 200)
                ),
            });
        }
        Ok(())
    }
}
