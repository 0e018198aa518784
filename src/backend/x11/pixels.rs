//! The screen as an image, and the pointer.

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    ConnectionExt, CreateWindowAux, ImageFormat, MOTION_NOTIFY_EVENT, WindowClass,
};
use x11rb::protocol::xtest::ConnectionExt as _;

use super::display::Display;
use crate::backend::{Image, Result};
use crate::tree::Bounds;

pub fn image(display: &Display) -> Result<Image> {
    display.ask(|s| {
        let size = s.x.get_geometry(s.root)?.reply()?;
        let image =
            s.x.get_image(ImageFormat::Z_PIXMAP, s.root, 0, 0, size.width, size.height, !0)?
                .reply()?;
        let width = size.width.into();
        let height = size.height.into();
        let pixels = image.data.as_chunks::<4>().0;
        if pixels.len() != width * height {
            return Err("its pixels are not of 32 bits".into());
        }
        let rgb: Vec<[u8; 3]> =
            pixels.iter().map(|&[blue, green, red, _]| [red, green, blue]).collect();
        Ok(Image { width, height, rgb: rgb.into_flattened() })
    })
}

pub fn click(display: &Display, at: [i32; 2], button: u8, times: u8) -> Result<()> {
    display.ask(move |s| {
        let size = s.x.get_geometry(s.root)?.reply()?;
        // The server would move it to the edge, and click there.
        if !(0..size.width.into()).contains(&at[0]) || !(0..size.height.into()).contains(&at[1]) {
            return Err(
                format!("that point is off its screen of {}x{}", size.width, size.height).into()
            );
        }
        let [x, y] = at.map(|side| side as i16);
        s.x.xtest_fake_input(MOTION_NOTIFY_EVENT, 0, x11rb::CURRENT_TIME, s.root, x, y, 0)?
            .check()?;
        super::stack::click(s, button, times.into(), at)
    })
}

pub fn pointer(display: &Display) -> Result<[i32; 2]> {
    display.ask(|s| {
        let at = s.x.query_pointer(s.root)?.reply()?;
        Ok([at.root_x, at.root_y].map(i32::from))
    })
}

/// Shows a red window at each place, which no window manager frames or focuses. Returns them.
pub fn replace_bars(display: &Display, old: Vec<u32>, places: Vec<Bounds>) -> Result<Vec<u32>> {
    const RED: u32 = 0xe0_1b_24;
    display.ask(move |s| {
        old.into_iter().try_for_each(|window| s.x.destroy_window(window).map(drop))?;
        let looks = CreateWindowAux::new().background_pixel(RED).override_redirect(1);
        let mut windows = Vec::new();
        for [x, y, width, height] in places {
            let window = s.x.generate_id()?;
            s.x.create_window(
                0,
                window,
                s.root,
                x as i16,
                y as i16,
                width as u16,
                height as u16,
                0,
                WindowClass::INPUT_OUTPUT,
                0,
                &looks,
            )?;
            s.x.map_window(window)?.check()?;
            windows.push(window);
        }
        s.x.flush()?;
        Ok(windows)
    })
}
