//! Clicks and drags with the real pointer, aimed at an element's centre.

use std::time::Duration;

use super::covering::{Hit, centre_of, contains, page_of};
use super::perform::Progress;
use super::{Driver, Found, Locator, open_dialogs};
use crate::backend::gesture::Owner;
use crate::backend::{Capture, Effect, ElementEffect, InputEffect, Pointing};
use crate::base::{ErrorKind, Problem, Result};
use crate::pack::Direction;
use crate::policy::guards::Intent;
use crate::tree::{Bounds, NodeId, Role};

#[derive(Clone, Copy, Default, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    #[default]
    Left,
    Right,
    Double,
}

/// An element that is in the same place after this long is not being animated.
const REST: Duration = Duration::from_millis(30);

const NOTCHES_TO_END: i32 = 200;

/// A pop-up reaches beyond the control that it belongs to.
pub(super) fn owns_popup(role: &Role) -> bool {
    matches!(role, Role::ComboBox | Role::Menu | Role::Popover)
}

impl Button {
    /// The point is filled in when the element is ready.
    pub(super) fn on(self, found: &Found) -> Effect {
        InputEffect::Point {
            element: found.handle(),
            window: found.window(),
            pointing: self.at([0, 0]),
        }
        .into()
    }

    pub fn at(self, at: [i32; 2]) -> Pointing {
        Pointing::Click {
            at,
            is_right: self == Self::Right,
            times: 1 + u8::from(self == Self::Double),
        }
    }
}

fn unreachable_by_pointer(why: &str) -> Problem {
    Problem::failed(
        ErrorKind::ElementCovered,
        format!("the pointer cannot reach the element, because {why}"),
    )
    .hint("bring it into view with scroll or control_window")
}

impl Driver<'_> {
    pub(super) fn click(&mut self, target: &Locator, button: Button) -> Result<Progress> {
        let intent = if button == Button::Right { Intent::Navigate } else { Intent::Press };
        self.act(target, intent, |found| button.on(found))
    }

    pub(super) fn point_at(&mut self, target: &Locator, pointing: Pointing) -> Result<Progress> {
        let is_press = matches!(
            pointing,
            Pointing::Click { is_right: false, .. }
                | Pointing::ModifiedClick { is_right: false, .. }
        );
        self.bring_into_view(target)?;
        self.act(target, if is_press { Intent::Press } else { Intent::Navigate }, |found| {
            InputEffect::Point { element: found.handle(), window: found.window(), pointing }.into()
        })
    }

    /// A page's text area scrolls only for the wheel.
    pub(super) fn scroll(&mut self, target: &Locator, direction: Direction) -> Result<Progress> {
        match self.act(target, Intent::Navigate, |found| {
            ElementEffect::Scroll { element: found.handle(), direction }.into()
        }) {
            Err(problem)
                if problem.kind == ErrorKind::Unsupported
                    && self.find(target)?.node().attribute("tag") == "textarea" =>
            {
                let notches = match direction {
                    Direction::Up => -1,
                    Direction::Down => 1,
                    Direction::Top => -NOTCHES_TO_END,
                    Direction::Bottom => NOTCHES_TO_END,
                };
                self.point_at(target, Pointing::Scroll { at: [0, 0], notches })
            }
            sent => sent,
        }
    }

    /// If that fails, aiming says why the pointer cannot reach it.
    pub(super) fn bring_into_view(&mut self, target: &Locator) -> Result<()> {
        let found = self.find(target)?;
        let place = self.app.screen().bounds(&found.handle());
        let is_hidden =
            || page_of(&found).is_some() && !matches!(self.hit_test(&found), Ok(Hit::Target));
        if !self.app.info().is_recording()
            && (place.is_ok_and(|place| self.is_out_of_view(&found, place)) || is_hidden())
        {
            let _ = self.send_auxiliary(&target.log_name, ElementEffect::Reveal(found.handle()));
            self.await_fresh_tree(&found);
            self.last = None;
        }
        Ok(())
    }

    /// Both ends pass the checks of a click, in one capture.
    pub(super) fn drag_to(
        &mut self,
        target: &Locator,
        onto: Option<&Locator>,
        [right, down]: [i32; 2],
    ) -> Result<Progress> {
        self.bring_into_view(target)?;
        let (found, from, [x, y]) = self.find_and(target, |driver, found| {
            let end = onto.map(|onto| {
                let end = driver.find_once(&found.seen, onto)?;
                driver.checked_point(end.clone(), onto).map(|_| end)
            });
            let end = end.transpose()?;
            let from = driver.checked_point(found.clone(), target)?;
            // The list may have been scrolled to the start, away from the end.
            let end = end.map(|end| driver.aim_pointer(&end, &end)).transpose()?;
            Ok((found, from, end.unwrap_or(from)))
        })?;
        let to = [x + right, y + down];
        if !self.app.info().is_recording()
            && !contains(self.app.windows().frame(&found.window())?, to)
        {
            return Err(crate::policy::guards::refusal("the drag would end outside the window")
                .hint("give a shorter distance"));
        }
        self.point(target, found, Pointing::Drag([from, to]))
    }

    fn checked_point(&mut self, found: Found, target: &Locator) -> Result<[i32; 2]> {
        let hover = InputEffect::Point {
            element: found.handle(),
            window: found.window(),
            pointing: Pointing::Move([0, 0]),
        };
        match self.check(found, target, Intent::Navigate, hover.into())?.effect {
            Effect::Input(InputEffect::Point { pointing, .. }) => Ok(pointing.ends()[0]),
            _ => Err(unreachable_by_pointer("it has no place on the screen")),
        }
    }

    pub(super) fn drag(&mut self, target: &Locator, onto: &Found) -> Result<Progress> {
        let from = self.ready_to_point(target, Intent::Navigate)?;
        let onto = self.ready_to_point(&Locator::of_element(onto.clone()), Intent::Drop)?;
        let pointing =
            Pointing::Drag([self.aim_pointer(&from, &from)?, self.aim_pointer(&onto, &from)?]);
        self.point(target, from, pointing)
    }

    pub(super) fn point_in_window(
        &mut self,
        target: &Locator,
        pointing: Pointing,
    ) -> Result<Progress> {
        let found = self.ready_to_point(target, Intent::Navigate)?;
        let [left, top, width, height] = self.app.windows().frame(&found.window())?;
        // Moved to the edge, it would hit what the caller did not mean.
        if let Some([x, y]) =
            pointing.ends().into_iter().find(|&at| !contains([0, 0, width, height], at))
        {
            return Err(crate::policy::guards::refusal(&format!(
                "{x},{y} is outside the window, which is {width}x{height}"
            ))
            .hint("take a screenshot, and use its coordinates"));
        }
        self.point(target, found, pointing.moved(|[x, y]| [left + x, top + y]))
    }

    /// The position is read only after this, because waiting for the keyboard lock can take long.
    fn ready_to_point(&mut self, target: &Locator, intent: Intent) -> Result<Found> {
        Ok(self.prepare(target, intent, |found| InputEffect::Focus(found.window()).into())?.found)
    }

    fn point(&mut self, target: &Locator, found: Found, pointing: Pointing) -> Result<Progress> {
        self.send(
            &target.log_name,
            InputEffect::Point { element: found.handle(), window: found.window(), pointing },
        )?;
        Ok(Progress::Sent(found.seen))
    }

    /// The element's centre, if a click there would be on it. The window of `raised` will be in front by then.
    pub(super) fn aim_pointer(&mut self, found: &Found, raised: &Found) -> Result<[i32; 2]> {
        // A recording has no screen, and knows a click by its element.
        if self.app.info().is_recording() {
            return Ok([0, 0]);
        }
        let tree = &found.seen.tree;
        let bounds = |id: NodeId| self.app.screen().bounds(&found.seen.handles[id]);
        let place = bounds(found.id)?;
        self.sender.env.clock.sleep(REST);
        self.app.accessibility().flush();
        let at = centre_of(place);
        let is_in_popup = tree.ancestors(found.id).any(|up| owns_popup(&tree[up].role));
        if self.is_out_of_view(found, place) {
            return Err(unreachable_by_pointer("it is scrolled out of view, or has no size"));
        }
        if self.is_window_in_the_way(found, raised, at) {
            return Err(unreachable_by_pointer("another of the app's windows is in the way"));
        }
        let is_on_page = page_of(found).is_some();
        // A closed list's options keep the places that they had, where other controls are now.
        let is_in_own_window =
            is_in_popup && self.popups(found)?.into_iter().any(|popup| contains(popup, at));
        let is_option =
            matches!(found.node().role.family(), Role::MenuItem | Role::Row | Role::Cell);
        if is_in_popup
            && is_option
            && !is_in_own_window
            && !is_on_page
            && tree.ancestors(found.id).all(|up| tree[up].role != Role::Popover)
        {
            return Err(unreachable_by_pointer("its list or menu is not open"));
        }
        let is_reached = is_in_own_window
            || match self.hit_test_with_retry(found)? {
                Hit::Other(_) => false,
                Hit::Target if is_on_page => true,
                Hit::Unknown if is_on_page => false,
                // Native toolkits answer from bounds alone, whatever is on top.
                _ => !self.overlaps_control(found)?,
            };
        if !is_reached {
            return Err(unreachable_by_pointer(
                "something else is on top of it, or the app does not confirm that it is there",
            ));
        }
        if bounds(found.id)? != place {
            return Err(super::find::changed("the element is still moving"));
        }
        Ok(at)
    }

    pub(super) fn is_window_in_the_way(&self, found: &Found, raised: &Found, at: [i32; 2]) -> bool {
        let Capture { tree, handles, .. } = &*found.seen;
        let window = tree.top_level(found.id);
        let is_in_popup = tree.ancestors(found.id).any(|up| owns_popup(&tree[up].role));
        let may_cover = |&other: &NodeId| {
            other != window
                && (found.window() != raised.window()
                    || tree[other].role.is_dialog()
                    || tree.label(other).is_empty())
        };
        let lies_on_point = |other: NodeId| {
            self.app.screen().bounds(&handles[other]).is_ok_and(|frame| contains(frame, at))
        };
        let is_blocked = open_dialogs(tree).any(|dialog| {
            !tree.subtree(dialog).contains(&found.id)
                && (tree[dialog].has_state("modal") || tree.top_level(dialog) == window)
        });
        is_blocked || (!is_in_popup && tree.windows().filter(may_cover).any(lies_on_point))
    }

    /// Where the app's open menus and lists are.
    pub(super) fn popups(&self, found: &Found) -> Result<Vec<Bounds>> {
        let layers = self.app.windows().layers(&found.seen)?;
        Ok(layers
            .into_iter()
            .filter(|layer| layer.owner == Owner::Popup)
            .map(|layer| layer.bounds)
            .collect())
    }

    pub(super) fn is_out_of_view(&self, found: &Found, place: Bounds) -> bool {
        let tree = &found.seen.tree;
        // On a page, content may overflow its container, and the hit test tells whether it shows.
        let page = page_of(found);
        let may_clip = |&up: &NodeId| {
            page.is_none_or(|page| up <= page) || tree[up].attribute("tag") == "select"
        };
        let clips = |up: NodeId| {
            let outer = self.app.screen().bounds(&found.seen.handles[up]);
            outer.is_ok_and(|outer| {
                outer[2] > 0 && outer[3] > 0 && !contains(outer, centre_of(place))
            })
        };
        let is_under_header = || {
            let list = tree.parent(found.id).filter(|&up| {
                page.is_none()
                    && tree[up].role.family() == &Role::List
                    && found.node().role != Role::ColumnHeader
            });
            list.and_then(|id| self.header_bottom(&Found { seen: found.seen.clone(), id }))
                .is_some_and(|edge| centre_of(place)[1] <= edge)
        };
        place[2] <= 0
            || place[3] <= 0
            || is_under_header()
            || tree
                .ancestors(found.id)
                .take_while(|&up| up != 0 && !owns_popup(&tree[up].role))
                .filter(may_clip)
                .any(clips)
    }

    /// A row that has scrolled under the column headers still lies within the table's bounds.
    pub(super) fn header_bottom(&self, Found { seen, id }: &Found) -> Option<i32> {
        let headers = seen.tree.children(*id).filter(|&child| {
            seen.tree[child].role == Role::ColumnHeader && seen.tree.is_shown(child)
        });
        let mut places =
            headers.filter_map(|header| self.app.screen().bounds(&seen.handles[header]).ok());
        places.find(|place| place[2] > 0 && place[3] > 0).map(|[_, top, _, height]| top + height)
    }

    /// A click on a row would go to a button in the middle of it. A link that has the row's label stands for the row.
    pub(super) fn require_no_inner_control(&self, found: &Found, at: [i32; 2]) -> Result<()> {
        let tree = &found.seen.tree;
        if found.node().role.is_control()
            || found.node().role == Role::ComboBox
            || self.app.info().is_recording()
        {
            return Ok(());
        }
        let takes_click = |id: NodeId| {
            tree[id].role.is_control()
                && tree.is_shown(id)
                && (tree[id].role != Role::Link || tree.label(id) != tree.label(found.id))
                && self
                    .app
                    .screen()
                    .bounds(&found.seen.handles[id])
                    .is_ok_and(|inner| contains(inner, at))
        };
        match tree.subtree(found.id).skip(1).any(takes_click) {
            true => Err(unreachable_by_pointer("a control inside it would get the click")
                .hint("name that control, or a text beside it")),
            false => Ok(()),
        }
    }

    /// Whether another control of the window lies on the element's centre.
    fn overlaps_control(&self, found: &Found) -> Result<bool> {
        let app = self.app.accessibility();
        if !app.has_sound_bounds() {
            return Ok(false);
        }
        // A partial capture has no bounds.
        let seen = if found.seen.is_partial {
            std::sync::Arc::new(app.capture()?)
        } else {
            found.seen.clone()
        };
        let tree = &seen.tree;
        let Some(id) = seen.handles.iter().position(|handle| *handle == found.handle()) else {
            return Ok(true);
        };
        let Some(at) = tree[id].placed().map(centre_of) else { return Ok(true) };
        let is_drawn_there = |other: NodeId| {
            tree.is_shown(other)
                && tree.lineage(other).all(|up| {
                    tree[up].placed().is_none_or(|bounds| up == 0 || contains(bounds, at))
                })
        };
        // Later elements are drawn on top of earlier ones.
        let mut later = tree.subtree(id).end..tree.subtree(tree.top_level(id)).end;
        Ok(later.any(|other| {
            tree[other].role.is_control()
                && tree[other].role.family() != &Role::MenuItem
                && tree[other].placed().is_some()
                && is_drawn_there(other)
        }))
    }
}
