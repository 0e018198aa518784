//! Where an app's elements are on the screen.

use std::collections::HashMap;

use super::{X11App, focus, stack};
use crate::backend::linux::scale::Scale;
use crate::backend::{Accessibility, Capture, Error, Handle, Result};
use crate::tree::{Bounds, Node, NodeId};

/// The conversion for the elements of one window or page.
#[derive(Clone, Copy)]
struct Conversion {
    scale: Scale,
    /// For an embedded toolkit's own elements, where that differs.
    embedded: Option<Scale>,
}

impl Conversion {
    fn of(app: &X11App, element: &Handle) -> Result<Self> {
        let tree = app.tree()?;
        let lineage = tree.lineage(element)?;
        let surface = lineage.last().ok_or(Error::WindowGone)?;
        if tree.is_in_misplaced_popover(&lineage) {
            return Err(Error::Unsupported(
                "GTK 4 does not say where a popover is, so the pointer cannot be used in it"
                    .to_owned(),
            ));
        }
        // A pop-up is no window of its own, and has the scale of the others.
        let window_and_extents =
            |surface: &Handle| Ok((focus::window_of(app, surface)?, tree.extents(surface)?));
        let of_another = |error: Error| {
            tree.surfaces()?
                .iter()
                .find_map(|(other, _)| window_and_extents(other).ok())
                .ok_or(error)
        };
        let (window, reported) = window_and_extents(surface).or_else(of_another)?;
        let unplaceable = || {
            Error::Unsupported("the app and the window system disagree about its window, so vent cannot tell where the element is".to_owned())
        };
        let outlines = stack::outlines(app.display()?, window)?;
        let Some(mut scale) = Scale::between(reported, &outlines) else {
            let [.., framed] = outlines;
            let (scale, embedded) = Scale::below_menu_bar(reported, framed)
                .filter(|_| tree.is_embedded_window(surface))
                .ok_or_else(unplaceable)?;
            return Ok(Self { scale, embedded: Some(embedded) });
        };
        // A browser may measure its page in pixels, and the view that holds the page in scaled units.
        if !scale.is_unscaled()
            && let Some([page, view]) = lineage.windows(2).rfind(|pair| tree.is_page(&pair[0]))
        {
            scale = Scale::between(tree.extents(page)?, &[scale.apply(tree.extents(view)?)])
                .ok_or_else(unplaceable)?;
        }
        Ok(Self { scale, embedded: None })
    }

    fn scale_for(self, app: &X11App, element: &Handle) -> Scale {
        let is_embedded = |_: &Scale| app.tree().is_ok_and(|tree| !tree.is_gtk_widget(element));
        self.embedded.filter(is_embedded).unwrap_or(self.scale)
    }
}

pub fn bounds(app: &X11App, element: &Handle) -> Result<Bounds> {
    let scale = Conversion::of(app, element)?.scale_for(app, element);
    Ok(scale.apply(app.tree()?.extents(element)?))
}

pub fn child_at(app: &X11App, parent: &Handle, at: [i32; 2]) -> Result<Option<Handle>> {
    app.tree()?.child_at(parent, Conversion::of(app, parent)?.scale_for(app, parent).undo(at))
}

/// Measures the conversion once for each window, page, embedded toolkit and pop-up.
pub fn bounds_of_all(app: &X11App, seen: &Capture, elements: &[NodeId]) -> Vec<Option<Bounds>> {
    let Ok(atspi) = app.tree() else { return vec![None; elements.len()] };
    let Capture { tree, handles, .. } = seen;
    let has_own_origin = |&id: &NodeId| {
        atspi.is_page(&handles[id])
            || tree[id].native_role == "root pane"
            || tree[id].is_gtk_4_surface()
    };
    let mut conversions = HashMap::new();
    let extents =
        atspi.extents_of_all(&elements.iter().map(|&id| &handles[id]).collect::<Vec<_>>());
    let place = |(&id, extents): (&NodeId, Option<Bounds>)| {
        let extents = extents.filter(Node::is_placed)?;
        let origin = tree.lineage(id).find(has_own_origin).unwrap_or(tree.top_level(id));
        let conversion = *conversions
            .entry(origin)
            .or_insert_with(|| Conversion::of(app, &handles[origin]).ok());
        Some(conversion?.scale_for(app, &handles[id]).apply(extents))
    };
    elements.iter().zip(extents).map(place).collect()
}
