//! Steps that hold other steps, and the walks through a tool that take them in.

use super::{Condition, Op, Operand, Param, Step, Target, Tool};

#[derive(Clone)]
pub enum Flow {
    If {
        when: Vec<Condition>,
        /// The step has a timeout, for which `when` is awaited.
        waits: bool,
        then: Vec<Step>,
        otherwise: Vec<Step>,
    },
    /// Its steps are taken only if the call has opened a dialog.
    IfDialog(Vec<Step>),
    ForEach {
        name: String,
        items: Items,
        steps: Vec<Step>,
        max: usize,
    },
    /// Until the step's `until` holds.
    Repeat {
        steps: Vec<Step>,
        max: usize,
    },
    Call {
        tool: String,
        with: Vec<(String, Operand)>,
    },
    Fail(String),
}

#[derive(Clone)]
pub enum Items {
    List(Operand),
    /// Every element that fits the step's anchor.
    Matches,
}

impl Step {
    pub fn blocks(&self) -> [&[Step]; 2] {
        match &self.op {
            Op::Flow(Flow::If { then, otherwise, .. }) => [then, otherwise],
            Op::Flow(
                Flow::IfDialog(steps) | Flow::ForEach { steps, .. } | Flow::Repeat { steps, .. },
            ) => [steps, &[]],
            _ => [&[]; 2],
        }
    }

    /// Those that decide whether it is taken, or which of its blocks.
    pub fn guards(&self) -> impl Iterator<Item = &Condition> {
        let when = if let Op::Flow(Flow::If { when, .. }) = &self.op { &when[..] } else { &[] };
        self.skip_if.iter().chain(when)
    }

    /// Its own target, and what it drags that onto.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        let onto = if let Op::Drag { onto, .. } = &self.op { onto.as_deref() } else { None };
        self.target.iter().chain(onto)
    }
}

/// In the order of the file, those in branches and loops included.
pub fn flattened(steps: &[Step]) -> Vec<&Step> {
    let mut all = Vec::new();
    let mut waiting: Vec<&Step> = steps.iter().rev().collect();
    while let Some(step) = waiting.pop() {
        all.push(step);
        waiting.extend(step.blocks().into_iter().flatten().rev());
    }
    all
}

impl Tool {
    /// Every step that it may take, those of `on_failure` included.
    pub fn all_steps(&self) -> Vec<&Step> {
        [flattened(&self.steps), flattened(&self.on_failure)].concat()
    }

    pub fn all_conditions(&self) -> impl Iterator<Item = &Condition> {
        let of_steps =
            self.all_steps().into_iter().flat_map(|step| step.guards().chain(&step.until));
        of_steps.chain(self.conditions().map(|(condition, _)| condition)).chain(&self.checks)
    }

    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        let of_conditions = self.all_conditions().filter_map(|condition| condition.target.as_ref());
        self.all_steps().into_iter().flat_map(Step::targets).chain(of_conditions)
    }

    /// The names of the tools that it runs first, or calls.
    pub fn callees(&self) -> impl Iterator<Item = &str> {
        let called = self.all_steps().into_iter().filter_map(|step| match &step.op {
            Op::Flow(Flow::Call { tool, .. }) => Some(tool.as_str()),
            _ => None,
        });
        self.conditions().filter_map(|(_, name)| name).chain(called)
    }

    /// The named values that it may return.
    pub fn outputs(&self) -> Vec<Param> {
        let named = |step: &Step| match &step.op {
            Op::ReadValue { extraction, is_output: true, .. } => {
                Some(Param::plain(extraction.name.as_ref()?, extraction.kind))
            }
            _ => None,
        };
        flattened(&self.steps).into_iter().filter_map(named).collect()
    }
}
