//! The screen as an image, and the pointer.

use x11rb::protocol::xproto::{ConnectionExt, ImageFormat, MOTION_NOTIFY_EVENT};
use x11rb::protocol::xtest::ConnectionExt as _;

use super::display::Display;
use crate::backend::{Image, Result};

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
