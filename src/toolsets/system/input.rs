//! Keys and clicks for whatever is in front.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Plan;
use super::surroundings::front_app;
use crate::backend::RawInput;
use crate::backend::{self, App, AppInfo, Capture};
use crate::base::clock::SystemClock;
use crate::base::keys::{Chord, typable};
use crate::base::{ErrorKind, Problem, Result};
use crate::policy::screen::{require_no_terminal, require_open_to_models};
use crate::policy::system::Switch;
use crate::process::lock::ProcessLock;
use crate::runtime::focus;
use crate::toolsets::builtin::{Context, Job, Reply, Toolset, bad};
use crate::toolsets::desktop::Button;
use crate::tree::{NodeId, Platform, Role};

/// Between two pieces of a text, the call can be stopped and a prompt is noticed.
const PIECE: usize = 40;

#[derive(Deserialize, JsonSchema)]
struct Target {
    /// Says that the user's own desktop is meant. It is needed where the server has sessions too.
    desktop: Option<bool>,
}

/// The app in front, while the window with its focus shows a password field.
struct Guarded {
    app: Box<dyn App>,
    seen: Capture,
    focus: NodeId,
}

impl Guarded {
    /// Waits for the app to say where a key has taken the focus. Returns false if it does not.
    fn is_clear_after(&self, chord: &Chord) -> bool {
        !focus::can_move(&self.seen.tree, self.focus, chord)
            || focus::has_moved(self.app.as_ref(), &self.seen, &SystemClock::default())
    }
}

fn at_password(message: &str) -> Problem {
    Problem::failed(ErrorKind::PasswordField, message).hint("leave signing in to the user")
}

/// Where the app in front has no tree, nothing can be told.
fn require_harmless_focus(context: &Context) -> Result<Option<Guarded>> {
    let Some(info) = front_app()? else { return Ok(None) };
    let app = backend::current().and_then(|own| own.open(&info)).ok();
    let seen = app.as_ref().and_then(|app| app.accessibility().capture().ok());
    let shows_no_terminal = seen.as_ref().map_or(Ok(()), |seen| require_no_terminal(&seen.tree));
    if require_open_to_models(&info).and(shows_no_terminal).is_err() {
        context.rules().require_any_program(
            "a terminal, a password manager or the system's settings have the keyboard",
        )?;
    }
    let Some((app, seen)) = app.zip(seen) else { return Ok(None) };
    let tree = &seen.tree;
    let focused: Vec<NodeId> = tree.ids().filter(|&id| tree[id].has_state("focused")).collect();
    if focused.iter().any(|&id| tree[id].role == Role::Password) {
        return Err(at_password("a password field has the focus"));
    }
    let active = tree.windows().filter(|&id| tree[id].has_state("active"));
    let focus =
        active.chain(focused).filter(|&id| focus::shows_password(tree, tree.top_level(id))).last();
    Ok(focus.map(|focus| Guarded { app, seen, focus }))
}

impl Target {
    fn send(
        &self,
        context: &Context,
        plan: Plan,
        effects: Vec<RawInput>,
        result: Value,
    ) -> Result<Reply> {
        if self.desktop == Some(false)
            || (self.desktop.is_none() && context.options.modes.contains_key(&Toolset::Sessions))
        {
            return Err(bad("the call names no target")
                .hint("give `session` or `app`, or `desktop`: true for the user's own"));
        }
        let here = AppInfo::any_here();
        context
            .rules()
            .require(Switch::Input)
            .and_then(|()| ProcessLock::require_no_prompt(&here.seat))?;
        plan.carry_out(context, || {
            let _turn =
                ProcessLock::for_keyboard(&here.seat, &SystemClock::default(), context.interrupt)?;
            let mut is_clear = true;
            for (turn, effect) in effects.into_iter().enumerate() {
                context.interrupt.check()?;
                if !is_clear {
                    return Err(at_password("a password field may have the focus"));
                }
                let guarded = match &effect {
                    RawInput::Strokes(chords) => {
                        require_harmless_focus(context)?.zip(chords.last().cloned())
                    }
                    _ => None,
                };
                ProcessLock::require_no_prompt(&here.seat).and_then(|()| context.input(effect))?;
                is_clear = guarded.is_none_or(|(own, last)| own.is_clear_after(&last));
                if turn == 0 {
                    context.has_sent("some of the input");
                }
            }
            Ok(Reply::of(result))
        })
    }
}

/// With `text` alone: type it into the app in front. That needs MACOS_ALLOW_INPUT.
#[derive(Deserialize, JsonSchema)]
pub struct TypeText {
    /// Up to 10,000 characters. A line break is Enter.
    text: String,
    #[serde(flatten)]
    target: Target,
}

impl Job for TypeText {
    fn run(&self, context: &Context) -> Result<Reply> {
        let text = typable(&self.text).map_err(bad)?;
        // Enter and Tab can move the focus, which is looked at again after each.
        let lines = text.split_inclusive(['\n', '\t']).map(Chord::typing);
        let effects = lines
            .flat_map(|line| {
                line.chunks(PIECE)
                    .map(|piece| RawInput::Strokes(piece.to_vec()))
                    .collect::<Vec<_>>()
            })
            .collect();
        self.target.send(
            context,
            Plan::to(format!("type {} characters", text.chars().count())),
            effects,
            json!({"typed": true}),
        )
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Modifier {
    Command,
    Option,
    Control,
    Shift,
}

/// Press a key in the app in front. It needs MACOS_ALLOW_INPUT.
#[derive(Deserialize, JsonSchema)]
pub struct KeyPress {
    /// One character, or a name such as return, tab, escape or up. `delete` is the key above Return.
    key: String,
    /// On Linux, `command` is Control and `option` is Alt.
    #[serde(default)]
    modifiers: Vec<Modifier>,
    #[serde(flatten)]
    target: Target,
}

impl Job for KeyPress {
    fn run(&self, context: &Context) -> Result<Reply> {
        let command = if Platform::current() == Platform::Macos { "cmd+" } else { "ctrl+" };
        let held: std::collections::BTreeSet<&str> = self
            .modifiers
            .iter()
            .map(|own| [command, "alt+", "ctrl+", "shift+"][*own as usize])
            .collect();
        let key = match &*self.key.to_lowercase() {
            "delete" => "backspace",
            " " => "space",
            "+" => "plus",
            _ => &self.key,
        };
        let is_capital = held.is_empty() && key.parse().is_ok_and(char::is_uppercase);
        let chords = if is_capital {
            Chord::typing(key)
        } else {
            vec![held.into_iter().chain([key]).collect::<String>().parse().map_err(bad)?]
        };
        self.target.send(
            context,
            Plan::to("press a key"),
            vec![RawInput::Strokes(chords)],
            json!({"pressed": self.key}),
        )
    }
}

/// With `x` and `y`: click there on the screen, whatever is there. That needs MACOS_ALLOW_INPUT.
#[derive(Deserialize, JsonSchema)]
pub struct Click {
    x: i32,
    y: i32,
    button: Option<Button>,
    #[serde(flatten)]
    target: Target,
}

impl Job for Click {
    fn run(&self, context: &Context) -> Result<Reply> {
        let Self { x, y, .. } = self;
        let (button, times, name) = [(1, 1, "left"), (3, 1, "right"), (1, 2, "double")]
            [self.button.unwrap_or_default() as usize];
        self.target.send(
            context,
            Plan::to(format!("click at {x},{y}")),
            vec![RawInput::Click { at: [*x, *y], button, times }],
            json!({"clicked": {"x": x, "y": y, "button": name}}),
        )
    }
}

/// Move the pointer to a point on the screen. It needs MACOS_ALLOW_INPUT.
#[derive(Deserialize, JsonSchema)]
pub struct MoveMouse {
    x: i32,
    y: i32,
    #[serde(flatten)]
    target: Target,
}

impl Job for MoveMouse {
    fn run(&self, context: &Context) -> Result<Reply> {
        let Self { x, y, .. } = self;
        self.target.send(
            context,
            Plan::to(format!("move the pointer to {x},{y}")),
            vec![RawInput::Click { at: [*x, *y], button: 1, times: 0 }],
            json!({"moved": {"x": x, "y": y}}),
        )
    }
}
