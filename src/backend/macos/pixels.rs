//! Screenshots and mouse input.

use std::time::Duration;

use super::ffi::{Element, input, screen};
use super::sys::{self, CGEventType, host};
use super::{MacApp, denied, grant, unsupported};
use crate::backend::{Error, Image, Pointing, Result};
use crate::tree::Bounds;

const PAUSE: Duration = Duration::from_millis(20);

/// A Retina screen has two pixels per point, and mouse positions are in points.
fn in_points(file: &std::path::Path, size: Option<[usize; 2]>) -> Option<Image> {
    /// 72 points per inch.
    const POINTS_IN_A_METRE: u32 = 2834;
    let mut decoder = png::Decoder::new(std::io::BufReader::new(std::fs::File::open(file).ok()?));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().ok()?;
    let mut bytes = vec![0; reader.output_buffer_size()?];
    let found = reader.next_frame(&mut bytes).ok()?;
    let samples = found.color_type.samples();
    let [real_width, real_height] = [found.width, found.height].map(|side| side as usize);
    let density = reader.info().pixel_dims.map_or(0, |density| density.xppu);
    let scale = (density / POINTS_IN_A_METRE).max(1) as usize;
    let [width, height] = size.unwrap_or([real_width / scale, real_height / scale]);
    let pixel = |at: usize| {
        let row = at / width * real_height / height;
        let column = at % width * real_width / width;
        bytes.get((row * real_width + column) * samples..)?.get(..3)
    };
    let rgb: Vec<&[u8]> = (0..width * height).map(pixel).collect::<Option<_>>()?;
    (samples >= 3 && !rgb.is_empty()).then(|| Image { width, height, rgb: rgb.concat() })
}

pub(super) fn screenshot(options: &[&str], size: Option<[usize; 2]>) -> Result<Image> {
    let shot = || {
        let folder = tempfile::tempdir().ok()?;
        let file = folder.path().join("picture.png");
        let output = ["-x", "-t", "png", file.to_str()?];
        let (is_saved, _) = host::run(&[&["/usr/sbin/screencapture"], options, &output].concat())?;
        is_saved.then(|| in_points(&file, size))?
    };
    shot().ok_or_else(|| {
        let pane = "System Settings > Privacy & Security > Screen Recording";
        denied(
            "macOS did not take the screenshot",
            format!("allow {} under {pane}", grant::holder()),
        )
    })
}

/// Without a pid, the events move the real pointer and hit whatever is under it.
fn send(pid: Option<u32>, pointing: Pointing) -> Result<()> {
    let [from, to] = pointing.ends();
    let events = match pointing {
        Pointing::Move(_) => Vec::new(),
        Pointing::Scroll { notches, .. } => vec![(CGEventType::ScrollWheel, to, -3 * notches)],
        Pointing::Click { is_right, times, .. } => {
            let kinds = match is_right {
                true => [CGEventType::RightMouseDown, CGEventType::RightMouseUp],
                false => [CGEventType::LeftMouseDown, CGEventType::LeftMouseUp],
            };
            (1..=times.into()).flat_map(|count| kinds.map(|kind| (kind, to, count))).collect()
        }
        Pointing::Drag(_) => [(CGEventType::LeftMouseDown, from, 1)]
            .into_iter()
            .chain(pointing.way().map(|at| (CGEventType::LeftMouseDragged, at, 1)))
            .chain([(CGEventType::LeftMouseUp, to, 1)])
            .collect(),
    };
    for (kind, at, count) in [(CGEventType::MouseMoved, from, 0)].into_iter().chain(events) {
        input::point(pid, kind, at, count).ok_or_else(|| {
            Error::OutcomeUnknown("macOS could not create the mouse event".to_owned())
        })?;
        sys::clock().sleep(PAUSE);
    }
    Ok(())
}

pub(super) fn click(at: [i32; 2], is_right: bool, times: u8) -> Result<()> {
    send(None, Pointing::Click { at, is_right, times })
}

impl MacApp {
    /// Captures only this window, even if others cover it.
    pub(super) fn picture_of(&self, frame: Bounds) -> Result<Image> {
        let is_it = |window: &screen::WindowInfo| {
            let sides = [window.place, window.size].concat();
            window.pid == self.client.pid && sides.iter().map(|side| side.round() as i32).eq(frame)
        };
        let all: Vec<_> = screen::windows().into_iter().filter(is_it).collect();
        let [window] = &all[..] else {
            return Err(unsupported("the window cannot be identified by its position and size"));
        };
        let size = [frame[2], frame[3]].map(|side| side.max(0) as usize);
        screenshot(&["-l", &window.number.to_string(), "-o"], Some(size))
    }

    /// The events go to the app alone, so they can reach no other.
    pub(super) fn point(&self, window: &Element, pointing: Pointing) -> Result<()> {
        self.give_focus(window)?;
        send(Some(self.client.pid), pointing)
    }
}
