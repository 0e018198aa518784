//! Keys: those that edit a field or a cell, and those that are steps themselves.

use std::rc::Rc;

use super::layout::{Layout, is_editor};
use super::{CapturedElement, Demonstration, REACTION, unsupported};
use crate::action::editor_of;
use crate::author::Recording;
use crate::backend::App;
use crate::base::keys::Chord;
use crate::base::{ErrorKind, Problem, Result};
use crate::toolsets::Interaction;
use crate::tree::area::Area;
use crate::tree::{NodeId, Role, Tree};

const EDITING_SHORTCUTS: [&str; 6] = ["a", "c", "v", "x", "y", "z"];
const MOVING_KEYS: [&str; 11] = [
    "backspace",
    "delete",
    "left",
    "right",
    "up",
    "down",
    "home",
    "end",
    "pageup",
    "pagedown",
    "space",
];

/// A field that is being typed into.
pub(super) struct Edit {
    field: CapturedElement,
    /// The field's text, read after the last key.
    pub text: Option<String>,
    /// False if it was only clicked, which can change a slider or a spin button.
    is_typed: bool,
}

impl Edit {
    pub fn of_click(field: CapturedElement) -> Self {
        Self { field, text: None, is_typed: false }
    }

    pub fn read(&self, app: &dyn App) -> Option<String> {
        app.accessibility().text(self.field.handle()).ok()
    }
}

/// The cell of a sheet that was clicked last.
pub(super) struct CellCursor {
    sheet: CapturedElement,
    pub area: Area,
    is_typed: bool,
}

impl CellCursor {
    pub fn new(sheet: CapturedElement, area: Area) -> Self {
        Self { sheet, area, is_typed: false }
    }
}

fn focused(tree: &Tree, front: Option<NodeId>) -> Option<NodeId> {
    let all = front.map_or(tree.ids(), |window| tree.subtree(window));
    // Qt also reports the current tab as focused, so prefer a field.
    all.filter(|&id| tree[id].has_state("focused") && tree.is_shown(id))
        .max_by_key(|&id| tree[id].role.is_field() || is_editor(tree, id))
}

/// Qt names a drop-down after the text in its field, so its label shows only in an earlier layout.
fn before_typing(field: CapturedElement, earlier: Option<&Rc<Layout>>) -> CapturedElement {
    let tree = field.layout.tree();
    let is_in_drop_down = tree.parent(field.id).is_some_and(|up| tree[up].role == Role::ComboBox);
    let then = earlier.filter(|_| is_in_drop_down).and_then(|layout| {
        let id = layout.seen.handles.iter().position(|handle| handle == field.handle())?;
        layout.tree().is_shown(id).then(|| CapturedElement::new(layout, id))
    });
    then.unwrap_or(field)
}

/// What Enter presses in a dialog, unless a button has the focus.
fn default_button(tree: &Tree, window: NodeId) -> Option<NodeId> {
    let is_default = |&id: &NodeId| {
        tree[id].role == Role::Button && tree[id].has_state("is default") && tree.is_shown(id)
    };
    let mut all = tree.subtree(window).filter(is_default);
    all.next().filter(|_| all.next().is_none() && tree[window].role.is_dialog())
}

impl Demonstration<'_> {
    pub(super) fn is_typing(&self) -> bool {
        self.edit.is_some() || self.cursor.as_ref().is_some_and(|cursor| cursor.is_typed)
    }

    pub(super) fn end_edit(&mut self, recording: &mut Recording, is_entered: bool) -> Result<()> {
        if let Some(cursor) = self.cursor.take_if(|cursor| cursor.is_typed) {
            return self.end_cell_edit(&cursor, recording);
        }
        let Some(edit) = self.edit.take() else { return Ok(()) };
        // Enter may have emptied the field by now.
        let late = || edit.read(self.app).filter(|text| !text.is_empty() || !is_entered);
        let text = edit.text.clone().or_else(late).ok_or_else(|| {
            Problem::failed(ErrorKind::TooQuick, "the field's text could not be read in time")
        })?;
        if !edit.is_typed && text == edit.field.node().value {
            return Ok(());
        }
        self.add_entered(recording, &edit.field, &Interaction::Write(text), is_entered)
    }

    /// The cell has the text once the key or click that ended the editing has taken effect.
    fn end_cell_edit(
        &mut self,
        CellCursor { sheet, area, .. }: &CellCursor,
        recording: &mut Recording,
    ) -> Result<()> {
        self.clock.sleep(REACTION);
        let seen = Layout::read(self.app)?.seen;
        if seen
            .handles
            .iter()
            .position(|handle| handle == sheet.handle())
            .and_then(|id| editor_of(self.app, &seen, id))
            .is_some()
        {
            return Err(unsupported("the cell is still being edited; end that with Enter"));
        }
        let cell =
            self.app.accessibility().cells(sheet.handle(), area)?.rows.into_iter().flatten().next();
        let cell = cell.ok_or_else(|| unsupported("the cell could not be read"))?.content;
        // The cell's format may round the number that was typed.
        let digits: String =
            cell.text.chars().filter(|c| c.is_ascii_digit() || ".-".contains(*c)).collect();
        let is_rounded = |number: &f64| {
            *number != 0.0
                && digits
                    .parse()
                    .is_ok_and(|shown: f64| shown != *number && (shown - number).abs() < 1.0)
        };
        let value = cell.number.filter(is_rounded).map_or(cell.text, |number| number.to_string());
        let text = cell
            .formula
            .filter(|formula| !formula.is_empty())
            .map_or(value, |formula| format!("={formula}"));
        self.add(recording, sheet, &Interaction::Cell(area.to_string(), Some(text)))
    }

    /// The focused element, and its window.
    fn focus(&self) -> (Option<NodeId>, Option<NodeId>) {
        let front = || self.app.windows().front_surface().ok().flatten();
        let tree = self.layout.tree();
        let only = tree.windows().next().filter(|_| tree.windows().count() == 1);
        let active = tree
            .windows()
            .filter(|&id| tree[id].has_state("active"))
            .max_by_key(|&id| tree[id].role.is_dialog());
        let window = only.or(active).or_else(|| {
            front().and_then(|front| {
                self.layout.seen.handles.iter().position(|handle| *handle == front)
            })
        });
        (focused(tree, window), window)
    }

    pub(super) fn key(&mut self, chord: Option<&Chord>, recording: &mut Recording) -> Result<()> {
        let name = chord.and_then(Chord::name).unwrap_or_default();
        let (held, key) = name.rsplit_once('+').unwrap_or(("", &name));
        if self.pointer.has_open_menu() {
            self.pointer.forget_menu();
            return if name == "escape" {
                Ok(())
            } else {
                Err(unsupported("keys in an open menu or list are not recorded; click the item"))
            };
        }
        if let Some(cursor) = &mut self.cursor {
            match key {
                "enter" | "tab" | "up" | "down" | "left" | "right" if cursor.is_typed => {
                    return self.end_edit(recording, true);
                }
                "" | "f2" | "space" | "backspace" => {
                    cursor.is_typed = true;
                    return Ok(());
                }
                "escape" if cursor.is_typed => {
                    cursor.is_typed = false;
                    return Ok(());
                }
                _ if cursor.is_typed => return Ok(()),
                _ => self.cursor = None,
            }
        }
        let edits = chord.is_none()
            || MOVING_KEYS.contains(&key)
            || (["ctrl", "super"].iter().any(|modifier| held.contains(modifier))
                && EDITING_SHORTCUTS.contains(&key));
        let mut earlier = None;
        // Typing keeps the focus in its field, so only there is a late capture still valid.
        if self.edit.is_none() && !self.is_fresh && edits {
            self.clock.sleep(REACTION.saturating_sub(self.clock.now() - self.gesture_at));
            earlier = Some(std::mem::replace(&mut self.layout, Rc::new(Layout::read(self.app)?)));
            let tree = self.layout.tree();
            self.is_fresh =
                self.focus().0.is_some_and(|id| tree[id].role.is_field() || is_editor(tree, id));
        }
        self.edit
            .iter_mut()
            .filter(|_| edits)
            .for_each(|edit| (edit.text, edit.is_typed) = (None, true));
        let (id, window) = self.focus();
        let target =
            self.edit.as_ref().map(|edit| edit.field.clone()).or(id
                .map(|id| before_typing(CapturedElement::new(&self.layout, id), earlier.as_ref())));
        let role = target.as_ref().map(|target| target.node().role.clone());
        let is_line_break = key == "enter"
            && matches!(role, Some(Role::TextArea | Role::WebArea))
            && matches!(held, "" | "shift");
        let lost = match (target, key) {
            (_, "tab") if matches!(held, "" | "shift") => return self.end_edit(recording, false),
            _ if role == Some(Role::Password) => "a password field is never recorded",
            (Some(field), _)
                if is_editor(field.layout.tree(), field.id) && (edits || is_line_break) =>
            {
                self.edit = Some(Edit { field, text: None, is_typed: true });
                return Ok(());
            }
            _ if self.edit.is_some() && name == "enter" => return self.end_edit(recording, true),
            _ if self.edit.is_some() && (edits || is_line_break) => return Ok(()),
            _ if chord.is_none() => "text that is typed outside a field is not recorded",
            _ => return self.shortcut(chord, id, window, recording),
        };
        if !std::mem::replace(&mut self.is_key_noted, true) {
            recording.miss(lost);
        }
        Ok(())
    }

    fn shortcut(
        &mut self,
        chord: Option<&Chord>,
        id: Option<NodeId>,
        window: Option<NodeId>,
        recording: &mut Recording,
    ) -> Result<()> {
        self.end_edit(recording, false)?;
        self.require_fresh()?;
        let layout = Rc::clone(&self.layout);
        let tree = layout.tree();
        let name = chord.and_then(Chord::name).unwrap_or_default();
        let pressed = match &*name {
            "space" => id.filter(|&id| tree[id].role.family() == &Role::Button),
            "enter" => id
                .filter(|&id| matches!(tree[id].role, Role::Button | Role::Link | Role::MenuButton))
                .or_else(|| {
                    // In a list, Enter opens the current row.
                    let is_in_list = id.is_some_and(|id| {
                        tree.lineage(id).any(|up| tree[up].role.family() == &Role::List)
                    });
                    default_button(tree, window?).filter(|_| !is_in_list)
                }),
            _ => None,
        };
        match (pressed, window.zip(chord)) {
            // The window manager handles these, to switch apps.
            _ if name.ends_with("+tab") && !name.contains("ctrl") => Ok(()),
            (Some(id), _) => {
                self.add(recording, &CapturedElement::new(&layout, id), &Interaction::Press)
            }
            (None, Some((window, chord))) => {
                // A window that the task opened is known better by its field than by its title.
                let field = id.filter(|&id| is_editor(tree, id) && tree.windows().count() > 1);
                self.add(
                    recording,
                    &CapturedElement::new(&layout, field.unwrap_or(window)),
                    &Interaction::Keys(chord.clone()),
                )
            }
            (None, None) => Err(Problem::failed(
                ErrorKind::WindowAmbiguous,
                "vent cannot tell which window took those keys",
            )),
        }
    }
}
