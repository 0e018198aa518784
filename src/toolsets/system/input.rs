//! Keys and clicks for whatever is in front.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Plan;
use crate::action::{Button, Sender};
use crate::backend::RawInput;
use crate::base::Result;
use crate::base::keys::{Chord, typable};
use crate::policy::system::Switch;
use crate::toolsets::builtin::{Context, Job, Reply, Toolset, bad};
use crate::tree::Platform;

#[derive(Deserialize, JsonSchema)]
struct Target {
    /// Says that the user's own desktop is meant. It is needed where the server has sessions too.
    desktop: Option<bool>,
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
        context.rules().require(Switch::Input)?;
        let on_sensitive_app = || {
            context.rules().require_any_program(
                "a terminal, a password manager or the system's settings have the keyboard",
            )
        };
        plan.carry_out(context, || {
            context.with_sender(|sender| {
                sender.send_to_front(context.tool, effects, &on_sensitive_app)
            })?;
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
        let effects = Sender::strokes_for(&text);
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
            .map(|modifier| [command, "alt+", "ctrl+", "shift+"][*modifier as usize])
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
