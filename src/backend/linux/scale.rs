//! Converts a toolkit's coordinates into the screen's pixels.
//!
//! Toolkits differ in their unit, in their origin, and in whether a window's extents include its frame
//! or shadow. So the conversion is measured, by comparing those extents with the real window.

use crate::tree::Bounds;

/// How far the two may differ through rounding, in the toolkit's units.
const TOLERANCE: f64 = 2.0;
const MAX_MENU_BAR: f64 = 64.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    factor: f64,
    offset: [f64; 2],
}

impl Scale {
    /// `outlines` are the real window's. `None` if the reported extents are not those of any, at any scale.
    pub fn between(reported: Bounds, outlines: &[Bounds]) -> Option<Self> {
        let [x, y, width, height] = reported.map(f64::from);
        let fit = |outline: &Bounds| {
            let [left, top, real_width, real_height] = outline.map(f64::from);
            // Desktops offer scales in steps of 5% at the finest.
            let factor = (real_width / width * 20.0).round() / 20.0;
            let error =
                (real_width / factor - width).abs().max((real_height / factor - height).abs());
            ((0.5..=8.0).contains(&factor) && error <= TOLERANCE)
                .then_some((error, Self { factor, offset: [left - x * factor, top - y * factor] }))
        };
        outlines.iter().filter_map(fit).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, scale)| scale)
    }

    /// A toolkit inside a GTK window does not count that window's menu bar, so it reports a window that is too
    /// short, and its elements too high. Returns the conversion for GTK's widgets, and that for its own.
    pub fn below_menu_bar(reported: Bounds, framed: Bounds) -> Option<(Self, Self)> {
        let [left, top, width, height] = framed;
        let own_height = f64::from(reported[3]) * f64::from(width) / f64::from(reported[2]);
        let scale = Self::between(reported, &[[left, top, width, own_height as i32]])?;
        let menu_bar = f64::from(height) - f64::from(reported[3]) * scale.factor;
        let lowered = Self { offset: [scale.offset[0], scale.offset[1] + menu_bar], ..scale };
        (0.0..=MAX_MENU_BAR * scale.factor).contains(&menu_bar).then_some((scale, lowered))
    }

    /// A point of the screen in the toolkit's coordinates.
    pub fn undo(&self, at: [i32; 2]) -> [i32; 2] {
        [0, 1].map(|axis| ((f64::from(at[axis]) - self.offset[axis]) / self.factor).floor() as i32)
    }

    pub fn is_unscaled(&self) -> bool {
        self.factor == 1.0
    }

    pub fn apply(&self, bounds: Bounds) -> Bounds {
        let [x, y, width, height] = bounds.map(|side| f64::from(side) * self.factor);
        [x + self.offset[0], y + self.offset[1], width, height].map(|side| side.round() as i32)
    }
}

#[test]
fn the_scale_and_the_frame_are_measured_or_refused() {
    let outlines = [[301, 220, 800, 600], [300, 200, 802, 625]];
    let place =
        |reported, element| Scale::between(reported, &outlines).map(|scale| scale.apply(element));
    // With the frame, at scale 2; and from the window's own corner, at scale 1.25.
    assert_eq!(place([150, 100, 401, 312], [160, 120, 10, 10]), Some([320, 240, 20, 20]));
    assert_eq!(place([0, 0, 640, 480], [8, 8, 8, 8]), Some([311, 230, 10, 10]));
    assert_eq!(place([0, 0, 800, 400], [8, 8, 8, 8]), None);
    assert_eq!(place([0, 0, 0, 0], [8, 8, 8, 8]), None);
    let (gtk, own) = Scale::below_menu_bar([300, 200, 802, 600], outlines[1]).unwrap();
    assert_eq!(
        [gtk.apply([310, 300, 5, 5]), own.apply([310, 300, 5, 5])],
        [[310, 300, 5, 5], [310, 325, 5, 5]]
    );
    assert_eq!(
        (own.undo([310, 325]), Scale::below_menu_bar([300, 200, 802, 400], outlines[1])),
        ([310, 300], None)
    );
}
