//! The files that `build.rs` puts into the binary, named by their path in the repository.

use std::io::Read;

static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

/// The paths below a folder, relative to it and in order.
pub fn list(folder: &str) -> impl Iterator<Item = &'static str> {
    FILES.iter().filter_map(move |(path, _)| path.strip_prefix(folder)?.strip_prefix('/'))
}

pub fn read(path: &str) -> Option<String> {
    let (_, packed) = FILES.iter().find(|(name, _)| *name == path)?;
    let mut text = String::new();
    flate2::read::DeflateDecoder::new(*packed).read_to_string(&mut text).ok()?;
    Some(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_bundle_stays_under_three_megabytes() {
        assert!(super::FILES.iter().map(|(_, packed)| packed.len()).sum::<usize>() < 3_000_000);
    }
}
