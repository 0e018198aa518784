//! Compresses the bundled packs, suites, apps and recordings into the binary.

use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use flate2::Compression;
use flate2::write::DeflateEncoder;

const FOLDERS: [&str; 5] =
    ["harness/apps", "harness/packs", "harness/recordings", "harness/suites", "packs"];
const EXTENSIONS: [&str; 6] = ["html", "js", "json", "py", "sh", "toml"];

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let is_hidden =
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'));
        if path.is_dir() && !is_hidden {
            collect(&path, files)?;
        } else if path.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own == *known)) {
            files.push(path);
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut files = Vec::new();
    for folder in FOLDERS {
        println!("cargo::rerun-if-changed={folder}");
        collect(Path::new(folder), &mut files)?;
    }
    files.sort();
    let mut table = String::from("&[\n");
    for (index, file) in files.iter().enumerate() {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(&fs::read(file)?)?;
        fs::write(out.join(format!("{index}.deflate")), encoder.finish()?)?;
        table += &format!("({file:?}, include_bytes!(\"{index}.deflate\")),\n");
    }
    Ok(fs::write(out.join("bundled.rs"), table + "]")?)
}
