//! Clicks, drags and the wheel. A press becomes a step when its button comes up.

use std::rc::Rc;

use super::keyboard::{CellCursor, Edit};
use super::layout::{Hit, Layout, is_clickable, is_editor, is_sheet, is_text, scrolls};
use super::{CapturedElement, Demonstration, unsupported};
use crate::action::{is_drop_down, text_of_option};
use crate::anchor::View;
use crate::author::Recording;
use crate::backend::gesture::{Layer, MouseButton, Press};
use crate::base::keys::Modifiers;
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::Direction;
use crate::toolsets::{Interaction, changes};
use crate::tree::{NodeId, Role, Tree};

/// A press that moves further than this many pixels is a drag.
const DRAG_DISTANCE: u32 = 10;

struct Held {
    press: Press,
    layout: Rc<Layout>,
    /// The control, or failing that the text.
    spot: Option<CapturedElement>,
    is_on_control: bool,
    /// During a drag, its icon lies under the pointer.
    layers: Vec<Layer>,
}

/// The element whose menu or list a click has opened.
enum Opened {
    ContextMenu(CapturedElement),
    DropDown(CapturedElement),
}

#[derive(Default)]
pub(super) struct Pointer {
    held: Option<Held>,
    /// The last click's target, and how many steps there were after it if it made one.
    last_click: Option<(CapturedElement, Option<usize>)>,
    opened: Option<Opened>,
    /// A click that hit no control, and the text under it. Whether the app changes tells what it was.
    missed: Option<(Rc<Layout>, Option<CapturedElement>)>,
    /// The pane that the wheel has turned over since the last step.
    scrolled: Option<(CapturedElement, Direction)>,
}

impl Pointer {
    pub fn is_down(&self) -> bool {
        self.held.is_some()
    }

    pub fn has_open_menu(&self) -> bool {
        self.opened.is_some()
    }

    pub fn forget_menu(&mut self) {
        self.opened = None;
    }
}

fn opens_menu(tree: &Tree, id: NodeId) -> bool {
    tree[id].role.family() == &Role::MenuItem
        && (tree[id].role == Role::Menu
            || tree
                .subtree(id)
                .any(|inner| inner != id && tree[inner].role.family() == &Role::MenuItem))
}

/// The labels from the outermost menu's item down to this one.
fn menu_path(tree: &Tree, id: NodeId) -> Vec<String> {
    let is_entry = |&up: &NodeId| {
        let is_in_menu = tree.parent(up).is_some_and(|above| {
            tree[above].role == Role::Menu || tree[above].native_role == "window"
        });
        tree[up].role.family() == &Role::MenuItem && is_in_menu && !tree.label(up).is_empty()
    };
    let mut path: Vec<String> =
        tree.lineage(id).filter(is_entry).map(|up| tree.label(up).to_owned()).collect();
    path.reverse();
    path
}

fn text_at(layout: &Rc<Layout>, layers: &[Layer], at: [i32; 2]) -> Option<CapturedElement> {
    let Hit::Element(id) = layout.hit(layers, at, is_text) else { return None };
    Some(CapturedElement::new(layout, id))
}

impl Demonstration<'_> {
    pub(super) fn press(&mut self, press: Press, recording: &mut Recording) -> Result<()> {
        if press.button == MouseButton::Other {
            return Err(unsupported("only the left and the right button are recorded"));
        }
        let last_click = self.pointer.last_click.take();
        if let Some(first) =
            last_click.filter(|(spot, _)| press.is_repeat && !spot.node().is_toggle())
        {
            return self.double_click(first, press.held, recording);
        }
        self.end_edit(recording, false)?;
        // Whatever the press does, even if it is not recorded, it may leave the cell.
        self.cursor = None;
        self.require_fresh()?;
        let layout = Rc::clone(&self.layout);
        let text = text_at(&layout, &self.layers, press.at);
        let control = match layout.hit(&self.layers, press.at, is_clickable) {
            Hit::Element(id) => Some(id),
            Hit::Unknown => {
                return Err(unsupported(
                    "vent cannot tell which element that click reached; pick it by name",
                ));
            }
            Hit::Nothing | Hit::Outside => None,
        };
        if self.captured_at < self.gesture_at
            && control.is_some_and(|id| View::new(layout.tree()).row_of(id).is_some())
        {
            return Err(Problem::failed(
                ErrorKind::TooQuick,
                "the typing may have changed that list; leave a moment before the click",
            ));
        }
        let label = text.as_ref().map(|text| layout.tree().label(text.id).to_owned());
        let spot = control
            .map(|id| CapturedElement { text: label, ..CapturedElement::new(&layout, id) })
            .or(text);
        self.pointer.held = Some(Held {
            press,
            layout,
            spot,
            is_on_control: control.is_some(),
            layers: self.layers.clone(),
        });
        // No release is reported for the right button, whose menu opens at once.
        if press.button == MouseButton::Right { self.release(None, recording) } else { Ok(()) }
    }

    /// With no point, the button came up where it went down.
    pub(super) fn release(
        &mut self,
        at: Option<[i32; 2]>,
        recording: &mut Recording,
    ) -> Result<()> {
        let Some(held) = self.pointer.held.take() else { return Ok(()) };
        let from = held.press.at;
        match at.filter(|to| (0..2).any(|axis| to[axis].abs_diff(from[axis]) > DRAG_DISTANCE)) {
            Some(to) => self.drag(held, to, recording),
            None => self.click(held, recording),
        }
    }

    fn click(
        &mut self,
        Held { press, layout, spot, is_on_control, .. }: Held,
        recording: &mut Recording,
    ) -> Result<()> {
        let opened = self.pointer.opened.take();
        let is_plain = press.button == MouseButton::Left && press.held == Modifiers::default();
        let Some(spot) = spot.clone().filter(|_| is_on_control || !is_plain) else {
            // A click beside an open menu only closes it.
            self.pointer.missed = opened.is_none().then_some((layout, spot));
            return Ok(());
        };
        let (tree, id) = (layout.tree(), spot.id);
        let is_option = layout.is_in_popup(id) || tree[id].role == Role::MenuItem;
        match opened {
            Some(menu @ Opened::ContextMenu(_)) if opens_menu(tree, id) => {
                self.pointer.opened = Some(menu);
                return Ok(());
            }
            Some(Opened::ContextMenu(target)) if is_option => {
                return self.add(
                    recording,
                    &target,
                    &Interaction::ContextMenu(menu_path(tree, id)),
                );
            }
            Some(Opened::DropDown(list)) if is_option => {
                return self.add(
                    recording,
                    &list,
                    &Interaction::Choose(text_of_option(tree, id).to_owned()),
                );
            }
            // The menu is one that the app draws itself.
            Some(Opened::ContextMenu(target)) => self.add(
                recording,
                &target,
                &Interaction::Click { is_right: true, count: 1, held: Modifiers::default() },
            )?,
            _ => {}
        }
        let steps = recording.steps.len();
        let drop_down = tree.lineage(id).find(|&up| is_drop_down(tree, up));
        match tree[id].role {
            _ if is_sheet(tree, id) => self.click_cell(&spot, press, recording)?,
            _ if press.button == MouseButton::Right && press.held == Modifiers::default() => {
                self.pointer.opened = Some(Opened::ContextMenu(spot.clone()))
            }
            _ if !is_plain => self.add(
                recording,
                &spot,
                &Interaction::Click {
                    is_right: press.button == MouseButton::Right,
                    count: 1,
                    held: press.held,
                },
            )?,
            _ if drop_down.is_some() && !is_option => {
                self.pointer.opened =
                    drop_down.map(|id| Opened::DropDown(CapturedElement::new(&layout, id)))
            }
            Role::SpinButton | Role::Slider => self.edit = Some(Edit::of_click(spot.clone())),
            // The chosen item or the field's text makes the step later, and a tool scrolls by itself.
            Role::ScrollBar | Role::Password => {}
            _ if opens_menu(tree, id) || is_editor(tree, id) => {}
            _ => self.add(recording, &spot, &Interaction::Press)?,
        }
        self.pointer.last_click =
            Some((spot, Some(recording.steps.len()).filter(|&now| now > steps)));
        Ok(())
    }

    fn click_cell(
        &mut self,
        sheet: &CapturedElement,
        press: Press,
        recording: &mut Recording,
    ) -> Result<()> {
        if press.button != MouseButton::Left || press.held != Modifiers::default() {
            return Err(unsupported("in a sheet, only a plain click on one cell is recorded"));
        }
        let cell = self.app.screen().child_at(sheet.handle(), press.at)?;
        let name = cell
            .map(|cell| self.app.accessibility().read(&cell))
            .transpose()?
            .map(|cell| cell.name);
        let area = name
            .and_then(|name| name.parse().ok())
            .ok_or_else(|| unsupported("vent cannot tell which cell that click reached"))?;
        let cursor = self.cursor.insert(CellCursor::new(sheet.clone(), area));
        let address = cursor.area.to_string();
        self.add(recording, sheet, &Interaction::Cell(address, None))
    }

    fn double_click(
        &mut self,
        (spot, made): (CapturedElement, Option<usize>),
        held: Modifiers,
        recording: &mut Recording,
    ) -> Result<()> {
        let node = spot.node();
        let action = match node.role.family() {
            Role::Button => return self.add(recording, &spot, &Interaction::Press),
            Role::Cell if node.actions.iter().any(|action| action == "activate") => {
                Interaction::Open
            }
            // It selects a word, or starts to edit a cell.
            _ if made.is_none() || self.cursor.is_some() => return Ok(()),
            _ => Interaction::Click { is_right: false, count: 2, held },
        };
        if made == Some(recording.steps.len()) && !matches!(action, Interaction::Open) {
            self.open_step = None;
            recording.take_back();
        }
        self.add(recording, &spot, &action)
    }

    fn drag(&mut self, held: Held, to: [i32; 2], recording: &mut Recording) -> Result<()> {
        let Some(spot) = held.spot.clone() else {
            return Err(unsupported("vent found nothing where that drag began"));
        };
        let (tree, id) = (held.layout.tree(), spot.id);
        if is_sheet(tree, id) {
            return Err(unsupported("in a sheet, only a plain click on one cell is recorded"));
        }
        // The button was held from a menu's title to its item.
        if tree[id].role.family() == &Role::MenuItem
            || tree.lineage(id).any(|up| is_drop_down(tree, up))
        {
            let press = Press { at: to, ..held.press };
            // An item acts when the button comes up on it, so one that the drag only began on is no step.
            if opens_menu(tree, id)
                || !(held.layout.is_in_popup(id) || tree[id].role.family() == &Role::MenuItem)
            {
                self.click(held, recording)?;
                self.is_fresh &= self.captured_at > self.gesture_at;
            }
            return self.press(press, recording).and_then(|()| self.release(None, recording));
        }
        let onto = match held.layout.hit(&held.layers, to, is_clickable) {
            Hit::Element(onto) => Some(onto),
            Hit::Nothing => text_at(&held.layout, &held.layers, to).map(|text| text.id),
            Hit::Unknown | Hit::Outside => {
                return Err(unsupported("vent cannot tell where that drag ended"));
            }
        };
        // It set a value, selected text or scrolled; or the hand slipped on a control.
        if tree[id].role.is_field()
            || is_editor(tree, id)
            || tree[id].role == Role::ScrollBar
            || (held.is_on_control && onto == Some(id))
        {
            return self.click(held, recording);
        }
        let by = [0, 1].map(|axis| to[axis] - held.press.at[axis]);
        self.add(recording, &spot, &Interaction::Drag(onto.filter(|&onto| onto != id), by))
    }

    pub(super) fn scroll(
        &mut self,
        at: [i32; 2],
        is_down: bool,
        recording: &mut Recording,
    ) -> Result<()> {
        self.end_edit(recording, false)?;
        if let Hit::Element(id) = self.layout.hit(&self.layers, at, scrolls)
            && self.pointer.opened.is_none()
        {
            self.pointer.scrolled = Some((
                CapturedElement::new(&self.layout, id),
                if is_down { Direction::Down } else { Direction::Up },
            ));
        }
        Ok(())
    }

    /// A tool finds its element in a pane by itself, so scrolling is a step only if the next one is elsewhere.
    pub(super) fn end_scrolling(
        &mut self,
        next: Option<&CapturedElement>,
        recording: &mut Recording,
    ) -> Result<()> {
        let Some((pane, direction)) = self.pointer.scrolled.take() else { return Ok(()) };
        let is_in_pane = |next: &CapturedElement| {
            next.layout
                .tree()
                .lineage(next.id)
                .any(|up| next.layout.seen.handles[up] == *pane.handle())
        };
        if next.is_some_and(is_in_pane) {
            return Ok(());
        }
        self.add(recording, &pane, &Interaction::Scroll(direction))
    }

    pub(super) fn judge_missed_click(&mut self, recording: &mut Recording) -> Result<()> {
        let Some((before, text)) = self.pointer.missed.take() else { return Ok(()) };
        match text {
            _ if changes(before.tree(), self.layout.tree(), true).is_empty() => {
                (recording.say)("(a click that reached no control is left out)");
                Ok(())
            }
            Some(text) => self.add(recording, &text, &Interaction::Press),
            None => Err(unsupported(
                "a click changed the app, but vent found no control there; pick it by name",
            )),
        }
    }
}
