//! Estimates the context tokens of an attempt with Anthropic's formulas. Nothing here is measured.

use super::Effort;

pub const COMPUTER_TOOLSET: u64 = 4_500;
const BYTES_PER_TOKEN: f64 = 3.5;
const TILE: u32 = 28;
const MAX_IMAGE_TOKENS: u64 = 4_784;

pub fn of_image(&[width, height]: &[u32; 2]) -> u64 {
    (u64::from(width.div_ceil(TILE)) * u64::from(height.div_ceil(TILE))).min(MAX_IMAGE_TOKENS)
}

/// The definitions, and each call, result and screenshot once.
pub fn of(effort: &Effort) -> Option<u64> {
    // Saturating, because the counts may come from an adapter or a file.
    let text = effort.text_bytes?.saturating_add(effort.definition_bytes.unwrap_or(0));
    let toolset = if effort.screenshots.is_empty() || effort.definition_bytes.is_some() {
        0
    } else {
        COMPUTER_TOOLSET
    };
    Some(
        (text as f64 / BYTES_PER_TOKEN).ceil() as u64
            + toolset
            + effort.screenshots.iter().map(of_image).sum::<u64>(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_pays_for_its_toolset_and_each_screenshot() {
        let effort =
            Effort { text_bytes: Some(35), screenshots: vec![[1280, 800]; 2], ..Effort::default() };
        assert_eq!([of(&effort), of(&Effort::default())], [Some(10 + 4_500 + 2 * 1_334), None]);
        assert!(
            of(&Effort { text_bytes: Some(u64::MAX), definition_bytes: Some(1), ..effort })
                .is_some()
        );
    }
}
