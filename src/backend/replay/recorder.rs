//! Passes every call on to a live app, and keeps a tape of it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use super::tape::{Act, CellsRead, Fault, Frame, Shown, Tape};
use crate::backend::{
    Accessibility, App, AppInfo, AppVersion, Capture, Cell, CellContent, Cells, Effect,
    ElementEffect, Error, Handle, Permit, Result, Windows,
};
use crate::base::clock::Clock;
use crate::tree::Node;
use crate::tree::area::Area;
use crate::tree::pool::Pool;

pub struct Recorder<'a> {
    app: &'a dyn App,
    clock: &'a dyn Clock,
    start: Duration,
    /// Applied to every text that is kept.
    clean: &'a dyn Fn(&str) -> String,
    state: RefCell<State<'a>>,
}

struct State<'a> {
    pool: &'a mut Pool,
    frames: Vec<Frame>,
    numbers: HashMap<Handle, u32>,
    last: Option<(Shown, Capture)>,
}

impl State<'_> {
    fn number(&mut self, element: &Handle) -> u32 {
        let next = self.numbers.len() as u32;
        *self.numbers.entry(element.clone()).or_insert(next)
    }

    fn note(&mut self, element: &Handle, note: impl FnOnce(&mut Frame, u32)) {
        let number = self.number(element);
        if let Some(frame) = self.frames.last_mut() {
            note(frame, number);
        }
    }

    fn as_captured(&self, element: &Handle) -> Option<&Node> {
        let (_, seen) = self.last.as_ref()?;
        seen.handles.iter().position(|handle| handle == element).map(|id| &seen.tree[id])
    }
}

impl<'a> Recorder<'a> {
    pub fn new(
        app: &'a dyn App,
        pool: &'a mut Pool,
        clock: &'a dyn Clock,
        clean: &'a dyn Fn(&str) -> String,
    ) -> Self {
        let state = State { pool, frames: Vec::new(), numbers: HashMap::new(), last: None };
        Self { app, clock, start: clock.now(), clean, state: RefCell::new(state) }
    }

    pub fn finish(self) -> Tape {
        Tape(self.state.into_inner().frames)
    }

    fn ms(&self) -> u32 {
        (self.clock.now() - self.start).as_millis() as u32
    }

    fn cleaned(&self, node: &Node) -> Node {
        let [name, description, value] =
            [&node.name, &node.description, &node.value].map(|text| (self.clean)(text));
        let translations = node.translations.iter().map(|text| (self.clean)(text)).collect();
        Node { name, description, value, translations, ..node.clone() }
    }
}

impl App for Recorder<'_> {
    fn info(&self) -> &AppInfo {
        self.app.info()
    }

    fn version(&self) -> AppVersion {
        self.app.version()
    }

    fn accessibility(&self) -> &dyn Accessibility {
        self
    }

    fn windows(&self) -> &dyn Windows {
        self
    }

    fn input(&self) -> &dyn crate::backend::Input {
        self.app.input()
    }

    fn screen(&self) -> &dyn crate::backend::Screen {
        self.app.screen()
    }

    fn send(&self, permit: Permit<Effect>) -> Result<()> {
        let act = Act::of(&permit.0, |element| self.state.borrow_mut().number(element));
        let began = self.ms();
        let answer = self.app.send(permit);
        if let Some(act) = act {
            let effect = Some(Act { detail: (self.clean)(&act.detail), ..act });
            let ms = [began, self.ms()];
            let error = answer.as_ref().err().map(Fault::of);
            self.state.borrow_mut().frames.push(Frame { ms, effect, error, ..Frame::default() });
        }
        answer
    }
}

impl Accessibility for Recorder<'_> {
    fn capture(&self) -> Result<Capture> {
        let began = self.ms();
        let answer = self.app.accessibility().capture();
        let state = &mut *self.state.borrow_mut();
        let mut frame = Frame::default();
        match &answer {
            Ok(seen) => {
                let mut elements: Vec<[u32; 2]> = Vec::new();
                for number in seen.handles.iter().map(|handle| state.number(handle)) {
                    match elements.last_mut() {
                        Some([first, count]) if *first + *count == number => *count += 1,
                        _ => elements.push([number, 1]),
                    }
                }
                let tree = state.pool.add(&seen.tree, |node| self.cleaned(node));
                let shown =
                    Shown { tree, elements, changed_during_read: seen.changed_during_read.clone() };
                let last = state.last.replace((shown.clone(), seen.clone()));
                frame.shown =
                    Some(shown).filter(|shown| last.is_none_or(|(last, _)| last != *shown));
            }
            Err(error) => frame.error = Some(Fault::of(error)),
        }
        state.frames.push(Frame { ms: [began, self.ms()], ..frame });
        answer
    }

    fn read(&self, element: &Handle) -> Result<Node> {
        let answer = self.app.accessibility().read(element);
        let mut state = self.state.borrow_mut();
        let place = match &answer {
            // Only a capture has translations.
            Ok(node)
                if state.as_captured(element).is_none_or(|then| {
                    Node { translations: Vec::new(), ..then.clone() } != *node
                }) =>
            {
                Some(state.pool.add_node(self.cleaned(node)))
            }
            Err(Error::ElementGone) => None,
            _ => return answer,
        };
        state.note(element, |frame, number| _ = frame.reads.insert(number, place));
        answer
    }

    fn text(&self, element: &Handle) -> Result<String> {
        let answer = self.app.accessibility().text(element);
        if matches!(answer, Ok(_) | Err(Error::ElementGone)) {
            let text = answer.as_deref().ok().map(self.clean);
            self.state
                .borrow_mut()
                .note(element, |frame, number| _ = frame.texts.insert(number, text));
        }
        answer
    }

    fn cells(&self, table: &Handle, area: &Area) -> Result<Cells> {
        let cells = self.app.accessibility().cells(table, area)?;
        let mut state = self.state.borrow_mut();
        let mut kept = |cell: &Cell| {
            (
                state.number(&cell.handle),
                CellContent { text: (self.clean)(&cell.content.text), ..cell.content.clone() },
            )
        };
        let rows = cells.rows.iter().map(|row| row.iter().map(&mut kept).collect()).collect();
        let read = CellsRead { size: cells.size, rows };
        state.note(table, |frame, number| _ = frame.cells.insert(format!("{number} {area}"), read));
        Ok(cells)
    }

    fn surfaces(&self) -> Result<Vec<(Handle, Node)>> {
        let all = self.app.accessibility().surfaces()?;
        let mut state = self.state.borrow_mut();
        let is_new = |(surface, _): &&(Handle, Node)| {
            state.as_captured(surface).is_none_or(|node| !node.has_state("visible"))
        };
        if let Some((surface, _)) = all.iter().find(is_new) {
            state.note(surface, |frame, _| frame.has_new_surface = true);
        }
        Ok(all)
    }

    fn wait_for_change(&self, limit: Duration) {
        self.app.accessibility().wait_for_change(limit);
    }

    fn needs_input(&self, effect: &ElementEffect) -> bool {
        let answer = self.app.accessibility().needs_input(effect);
        if let Some(frame) = self.state.borrow_mut().frames.last_mut() {
            frame.needs_input |= answer;
        }
        answer
    }

    fn has_sound_bounds(&self) -> bool {
        self.app.accessibility().has_sound_bounds()
    }

    fn expect_labels(&self, labels: &[String]) {
        self.app.accessibility().expect_labels(labels);
    }

    fn flush(&self) {
        self.app.accessibility().flush();
    }

    fn hit_test(&self, root: &Handle, element: &Handle) -> Result<Option<Handle>> {
        self.app.accessibility().hit_test(root, element)
    }
}

impl Windows for Recorder<'_> {
    fn frame(&self, window: &Handle) -> Result<crate::tree::Bounds> {
        self.app.windows().frame(window)
    }

    fn layers(&self, seen: &Capture) -> Result<Vec<crate::backend::gesture::Layer>> {
        self.app.windows().layers(seen)
    }

    fn front_surface(&self) -> Result<Option<Handle>> {
        let front = self.app.windows().front_surface()?;
        if let Some(front) = &front {
            self.state.borrow_mut().note(front, |frame, number| frame.front = Some(number));
        }
        Ok(front)
    }
}
