//! Converts a toolkit's coordinates into the screen's pixels.
//!
//! Toolkits differ in their unit, in their origin, and in whether a window's extents include its frame
//! or shadow. So the conversion is measured, by comparing those extents with the real window.

use crate::tree::Bounds;

/// How far the two may differ through rounding, in the toolkit's units.
const TOLERANCE: f64 = 2.0;

#[derive(Debug, PartialEq)]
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
}
