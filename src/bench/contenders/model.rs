//! A real computer-use model, which is given the task in words and sees only the sandbox's screen.

use std::time::Duration;

use base64::Engine;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Contender, Effort, add, screen};
use crate::backend::RawInput;
use crate::base::keys::Chord;
use crate::base::{ErrorKind, Problem, Result};
use crate::bench::tasks::Job;
use crate::harness::Stage;
use crate::model::Client;
use crate::report::bench::tokens;

const MAX_TURNS: usize = 60;
const MAX_WAIT_SECONDS: f64 = 5.0;
const NOT_OFFERED: [&str; 6] =
    ["zoom", "left_click_drag", "left_mouse_down", "left_mouse_up", "cursor_position", "hold_key"];

pub struct Agent<'a>(pub &'a Client);

fn screenshot(stage: &Stage, effort: &mut Effort) -> Result<Value> {
    let data = base64::engine::general_purpose::STANDARD
        .encode(screen::encoded(&stage.app.screen().image()?, effort));
    Ok(
        json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}),
    )
}

fn perform_action(stage: &Stage, name: &str, input: &Value, effort: &mut Effort) -> Result<Value> {
    let refused = |why: String| Problem::failed(ErrorKind::CallFailed, why);
    let click = |button, times| {
        let at = <[i32; 2]>::deserialize(&input["coordinate"])
            .map_err(|_| refused("give a coordinate".to_owned()))?;
        Ok::<_, Problem>(RawInput::Click { at, button, times }.into())
    };
    let text = input["text"].as_str().unwrap_or_default();
    let effect = match name {
        "screenshot" => return screenshot(stage, effort),
        "wait" => {
            stage.clock.sleep(Duration::from_secs_f64(
                input["duration"].as_f64().unwrap_or(1.0).clamp(0.0, MAX_WAIT_SECONDS),
            ));
            return Ok(json!({"type": "text", "text": "OK"}));
        }
        "type" => RawInput::Strokes(Chord::typing(text)).into(),
        "key" => {
            let keys = text.to_lowercase().replace('_', "").replace("return", "enter");
            RawInput::Strokes(vec![
                Chord::try_from(keys).map_err(|error| refused(error.to_string()))?,
            ])
            .into()
        }
        _ if !text.is_empty() => {
            return Err(refused("no key can be held during a click here".to_owned()));
        }
        "mouse_move" => click(1, 0)?,
        "left_click" => click(1, 1)?,
        "double_click" => click(1, 2)?,
        "triple_click" => click(1, 3)?,
        "middle_click" => click(2, 1)?,
        "right_click" => click(3, 1)?,
        "scroll" => {
            let wheel_button = ["up", "down", "left", "right"]
                .iter()
                .position(|direction| input["scroll_direction"] == *direction)
                .unwrap_or(1);
            click(
                4 + wheel_button as u8,
                input["scroll_amount"].as_u64().unwrap_or(1).min(30) as u8,
            )?
        }
        _ => return Err(refused("that action is not offered".to_owned())),
    };
    stage.perform("the screen", effect).map(|()| json!({"type": "text", "text": "OK"}))
}

impl Contender for Agent<'_> {
    fn attempt(
        &mut self,
        stage: &Stage,
        (_, job): (usize, &Job),
        effort: &mut Effort,
    ) -> Result<Option<String>> {
        let configs: Map<String, Value> = NOT_OFFERED
            .into_iter()
            .map(|name| (name.to_owned(), json!({"enabled": false})))
            .collect();
        let tools = json!([{"type": "computer_toolset_20260801", "configs": configs}]);
        let mut messages = vec![
            json!({"role": "user", "content": [{"type": "text", "text": job.instruction}, screenshot(stage, effort)?]}),
        ];
        // An upper bound on input tokens: the API's last count, plus twice the estimate for new
        // input.
        let mut counted = 2 * tokens::COMPUTER_TOOLSET + job.instruction.len() as u64;
        let mut shown = 0;
        for _ in 0..MAX_TURNS {
            stage.interrupt.check()?;
            let images: u64 = effort.screenshots[shown..].iter().map(tokens::of_image).sum();
            let reply = self.0.send(
                json!({"tools": tools, "messages": messages}),
                counted + 2 * images,
                stage.interrupt,
            )?;
            counted = reply.tokens.iter().sum();
            shown = effort.screenshots.len();
            add(&mut effort.billed_tokens, counted as usize);
            add(&mut effort.round_trips, 1);
            match &*reply.stop_reason {
                "tool_use" => {}
                "end_turn" => {
                    return Ok(Some(
                        reply.content.iter().filter_map(|block| block["text"].as_str()).collect(),
                    ));
                }
                reason => {
                    return Err(Problem::failed(
                        ErrorKind::CallFailed,
                        format!("the model stopped with `{reason}`"),
                    ));
                }
            }
            let mut results = Vec::new();
            let mut has_failed = false;
            for block in reply.content.iter().filter(|block| block["type"] == "tool_use") {
                let done = match has_failed {
                    true => {
                        Err("Not executed: an earlier computer action in this turn failed."
                            .to_owned())
                    }
                    false => perform_action(
                        stage,
                        block["name"].as_str().unwrap_or_default(),
                        &block["input"],
                        effort,
                    )
                    .map_err(|problem| problem.message),
                };
                has_failed = done.is_err();
                counted += 300;
                let content = done.unwrap_or_else(|why| json!({"type": "text", "text": why}));
                results.push(json!({"type": "tool_result", "tool_use_id": block["id"], "toolset_name": "computer", "is_error": has_failed, "content": [content]}));
            }
            messages.extend([
                json!({"role": "assistant", "content": reply.content}),
                json!({"role": "user", "content": results}),
            ]);
        }
        Err(Problem::failed(
            ErrorKind::CallFailed,
            format!("the model had not finished after {MAX_TURNS} turns"),
        ))
    }
}
