//! One app's windows among all others on the screen: picturing them, pointing at them and arranging them.

use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt, ImageFormat, MOTION_NOTIFY_EVENT,
    MapState, WindowClass,
};
use x11rb::protocol::xtest::ConnectionExt as _;

use super::display::{Display, FROM_PAGER, Fallible, Server};
use crate::backend::gesture::{Layer, Owner};
use crate::backend::linux::{CLICK_INTERVAL, DRAG_PAUSE};
use crate::backend::{Arrangement, Error, Image, Pointing, Result, Window};
use crate::tree::Bounds;

const COVERED: u8 = 0x80;

const MAX_SIDE: i32 = 8192;

fn bounds(s: &Server, window: u32) -> Fallible<Bounds> {
    let size = s.x.get_geometry(window)?.reply()?;
    let corner = s.x.translate_coordinates(window, s.root, 0, 0)?.reply()?;
    Ok([corner.dst_x.into(), corner.dst_y.into(), size.width.into(), size.height.into()])
}

/// The front first, each with its X window.
fn stack(s: &Server, pid: u32) -> Fallible<Vec<(u32, Layer)>> {
    let windows = s.titles_of(pid)?;
    let parent = |&window: &u32| {
        Some(s.x.query_tree(window).ok()?.reply().ok()?.parent)
            .filter(|&up| up != s.root && up != 0)
    };
    let frames: Vec<_> = windows
        .iter()
        .map(|(window, _)| std::iter::successors(Some(window.id), parent).last())
        .collect();
    let tops = s.x.query_tree(s.root)?.reply()?.children;
    let asked = tops
        .iter()
        .rev()
        .map(|&top| Ok((top, s.x.get_window_attributes(top)?)))
        .collect::<Fallible<Vec<_>>>()?;
    let mut layers = Vec::new();
    // A window may close while it is being asked about.
    for (top, state) in
        asked.into_iter().filter_map(|(top, cookie)| Some((top, cookie.reply().ok()?)))
    {
        if state.map_state != MapState::VIEWABLE || state.class == WindowClass::INPUT_ONLY {
            continue;
        }
        let inner = windows.iter().zip(&frames).filter(|(_, frame)| **frame == Some(top));
        let inner = inner.map(|((window, title), _)| (window.id, Owner::Window(title.clone())));
        let is_popup = state.override_redirect
            && s.numbers(top, "_NET_WM_PID").is_ok_and(|owner| owner == [pid]);
        let all = inner.chain([(top, if is_popup { Owner::Popup } else { Owner::Other })]);
        layers.extend(all.filter_map(|(window, owner)| {
            Some((window, Layer { bounds: bounds(s, window).ok()?, owner }))
        }));
    }
    Ok(layers)
}

/// GTK 4 counts from inside the shadow that it draws around a window.
fn without_shadow(s: &Server, window: u32, [x, y, width, height]: Bounds) -> Bounds {
    let shadow = <[u32; 4]>::try_from(s.numbers(window, "_GTK_FRAME_EXTENTS").unwrap_or_default());
    let [left, right, top, bottom] = shadow.unwrap_or_default().map(|side| side as i32);
    [x + left, y + top, width - left - right, height - top - bottom]
}

/// What a toolkit may take for its window: the content, that without its shadow, and that with its frame.
pub fn outlines(display: &Display, window: u32) -> Result<[Bounds; 3]> {
    display.ask(move |s| {
        let content @ [x, y, width, height] = bounds(s, window)?;
        let frame =
            <[u32; 4]>::try_from(s.numbers(window, "_NET_FRAME_EXTENTS")?).unwrap_or_default();
        let [left, right, top, bottom] = frame.map(|side| side as i32);
        Ok([
            content,
            without_shadow(s, window, content),
            [x - left, y - top, width + left + right, height + top + bottom],
        ])
    })
}

pub fn layers(display: &Display, pid: u32, is_gtk_4: bool) -> Result<Vec<Layer>> {
    display.ask(move |s| {
        let inside = |(window, layer): (u32, Layer)| {
            if is_gtk_4 {
                Layer { bounds: without_shadow(s, window, layer.bounds), ..layer }
            } else {
                layer
            }
        };
        Ok(stack(s, pid)?.into_iter().map(inside).collect())
    })
}

pub fn frame(display: &Display, window: u32) -> Result<Bounds> {
    display.ask(move |s| bounds(s, window))
}

fn overlap(a: Bounds, b: Bounds) -> Option<Bounds> {
    let [x, y] = [0, 1].map(|axis| a[axis].max(b[axis]));
    let [right, bottom] = [0, 1].map(|axis| (a[axis] + a[axis + 2]).min(b[axis] + b[axis + 2]));
    (right > x && bottom > y).then_some([x, y, right - x, bottom - y])
}

/// Painted from the back, so that whatever another app covers is grey.
fn paint(s: &Server, pid: u32, window: u32) -> Fallible<Option<Image>> {
    let layers = stack(s, pid)?;
    let whole = bounds(s, s.root)?;
    let Some(&(_, Layer { bounds: [left, top, width, height], .. })) =
        layers.iter().find(|(id, _)| *id == window)
    else {
        return Ok(None);
    };
    let width = width.min(MAX_SIDE);
    let height = height.min(MAX_SIDE);
    let mut rgb = vec![[COVERED; 3]; (width * height) as usize];
    for (id, layer) in layers.iter().rev() {
        let Some([x, y, w, h]) =
            overlap(layer.bounds, [left, top, width, height]).and_then(|part| overlap(part, whole))
        else {
            continue;
        };
        let [inner_x, inner_y] = [x - layer.bounds[0], y - layer.bounds[1]].map(|side| side as i16);
        let data = match layer.owner {
            Owner::Other => Vec::new(),
            _ => {
                s.x.get_image(ImageFormat::Z_PIXMAP, *id, inner_x, inner_y, w as u16, h as u16, !0)?
                    .reply()?
                    .data
            }
        };
        let mut pixels =
            data.as_chunks::<4>().0.iter().map(|&[blue, green, red, _]| [red, green, blue]);
        for row in y - top..y - top + h {
            rgb[(row * width + x - left) as usize..][..w as usize]
                .fill_with(|| pixels.next().unwrap_or([COVERED; 3]));
        }
    }
    Ok(Some(Image { width: width as usize, height: height as usize, rgb: rgb.into_flattened() }))
}

pub fn picture(display: &Display, pid: u32, window: u32) -> Result<Image> {
    // Until the app has drawn a part that was just uncovered, it holds what lay on top.
    display.drain(window);
    display.ask(move |s| s.grabbed(|| paint(s, pid, window)))?.ok_or_else(|| {
        Error::Unsupported("the window is minimised, or on another workspace".to_owned())
    })
}

fn fake(s: &Server, kind: u8, button: u8, at: [i32; 2]) -> Fallible<()> {
    let [x, y] = at.map(|side| side.clamp(0, i16::MAX.into()) as i16);
    Ok(s.x.xtest_fake_input(kind, button, x11rb::CURRENT_TIME, s.root, x, y, 0)?.check()?)
}

/// Clicks with one time stamp do not count as a double click.
pub fn click(s: &Server, button: u8, times: u32, at: [i32; 2]) -> Fallible<()> {
    let is_wheel = button > 3;
    for count in 0..times {
        if count > 0 && !is_wheel {
            std::thread::sleep(CLICK_INTERVAL);
        }
        fake(s, BUTTON_PRESS_EVENT, button, at)?;
        fake(s, BUTTON_RELEASE_EVENT, button, at)?;
    }
    Ok(())
}

/// Goes by the window that the pointer is really in, which an unseen or oddly shaped one may be.
fn is_own_at(s: &Server, pid: u32, at: [i32; 2]) -> Fallible<bool> {
    let mut window = s.root;
    fake(s, MOTION_NOTIFY_EVENT, 0, at)?;
    while window != 0 {
        let under = s.x.query_pointer(window)?.reply()?;
        if [under.root_x, under.root_y].map(i32::from) == at
            && s.numbers(window, "_NET_WM_PID")? == [pid]
        {
            return Ok(true);
        }
        window = under.child;
    }
    Ok(false)
}

pub fn point(display: &Display, pid: u32, window: u32, pointing: Pointing) -> Result<()> {
    let [from, to] = pointing.ends();
    let (button, times) = match pointing {
        Pointing::Click { is_right, times, .. }
        | Pointing::ModifiedClick { is_right, times, .. } => {
            (if is_right { 3 } else { 1 }, times.into())
        }
        Pointing::Scroll { notches, .. } => {
            (if notches < 0 { 4 } else { 5 }, notches.unsigned_abs())
        }
        Pointing::Move(_) | Pointing::Drag(_) => (1, 0),
    };
    let is_drag = matches!(pointing, Pointing::Drag(_));
    let begin = move |s: &Server| {
        let is_own = is_own_at(s, pid, to)? && is_own_at(s, pid, from)?;
        if is_own {
            super::keyboard::holding(s, pointing.modifiers(), || click(s, button, times, from))?;
            if is_drag {
                fake(s, BUTTON_PRESS_EVENT, button, from)?;
            }
        }
        Ok(is_own)
    };
    if !display.send(move |s| s.grabbed(|| begin(s)))? {
        return Err(Error::Unsupported(
            "that point is covered by another app, or is off the screen".to_owned(),
        ));
    }
    if is_drag {
        for at in pointing.way() {
            let _ = display.ask(move |s| fake(s, MOTION_NOTIFY_EVENT, 0, at));
            display.drain(window);
            std::thread::sleep(DRAG_PAUSE);
        }
        // Whatever has happened, the button must come up; but not over a stranger.
        let end = move |s: &Server| {
            let is_own = is_own_at(s, pid, to).unwrap_or(false);
            fake(s, MOTION_NOTIFY_EVENT, 0, if is_own { to } else { from })?;
            fake(s, BUTTON_RELEASE_EVENT, 1, to).map(|()| is_own)
        };
        if display.ask(move |s| s.grabbed(|| end(s))) != Ok(true) {
            return Err(Error::OutcomeUnknown(
                "another window came over the target, so the drag was ended where it began"
                    .to_owned(),
            ));
        }
    }
    display.drain(window);
    Ok(())
}

pub fn arrange(display: &Display, id: u32, change: Arrangement) -> Result<()> {
    const ICONIC: u32 = 3;
    /// The place is that of the content, and not of the frame around it.
    const STATIC_X_AND_Y: u32 = 10 | 0b11 << 8;
    let sized = |[width, height]: [i32; 2], maximized| Window {
        id,
        width: width as u32,
        height: height as u32,
        maximized,
        transient: false,
    };
    match change {
        Arrangement::Move([x, y]) => display.send(move |s| {
            s.request(
                id,
                "_NET_MOVERESIZE_WINDOW",
                [STATIC_X_AND_Y | FROM_PAGER << 12, x as u32, y as u32, 0, 0],
            )
        }),
        Arrangement::Resize(size) => display.resize(&sized(size, false)),
        Arrangement::Maximize => display.resize(&sized([1, 1], true)),
        Arrangement::Minimize => {
            display.send(move |s| s.request(id, "WM_CHANGE_STATE", [ICONIC, 0, 0, 0, 0]))
        }
        Arrangement::Restore => display
            .send(move |s| {
                s.request(
                    id,
                    "_NET_WM_STATE",
                    [
                        0,
                        s.atom("_NET_WM_STATE_MAXIMIZED_VERT")?,
                        s.atom("_NET_WM_STATE_MAXIMIZED_HORZ")?,
                        FROM_PAGER,
                        0,
                    ],
                )
            })
            .and_then(|()| display.activate(id)),
        Arrangement::Close => display.close(id),
    }
}
