//! Finds the desktop id of a running program: the name of its `.desktop` file.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::backend::Launch;

/// The installed apps. The launcher with the fewest options, an app's main one, comes first.
static LAUNCHERS: LazyLock<Vec<Launcher>> = LazyLock::new(launchers);

struct Launcher {
    id: String,
    name: String,
    program: String,
    command: Vec<String>,
}

pub fn of(pid: u32) -> Option<String> {
    let command = super::programs::process(pid)?.cmdline().ok()?;
    // Chromium rewrites its command line as one string.
    let words: Vec<&str> = command.iter().flat_map(|word| word.split(' ')).collect();
    let program = program_of(&words)?;
    let name = file_name(&program)?;
    LAUNCHERS
        .iter()
        .find(|launcher| launcher.program == program || launcher.program == name)
        .map(|launcher| launcher.id.clone())
}

pub fn launch_of(id: &str) -> Option<Launch> {
    let launcher = LAUNCHERS.iter().find(|launcher| launcher.id.eq_ignore_ascii_case(id))?;
    Some(Launch {
        program: which::which(launcher.command.first()?).ok()?,
        arguments: launcher.command.iter().map(Into::into).collect(),
        environment: std::env::vars_os().collect(),
        folder: std::env::home_dir().filter(|home| home.is_dir()).unwrap_or_else(|| "/".into()),
        ..Launch::default()
    })
}

/// By its desktop id, the name in its menu entry, or that of its program.
pub fn launch_by_name(name: &str) -> Option<Launch> {
    let lower = name.to_lowercase();
    let all = || LAUNCHERS.iter();
    launch_of(name).or_else(|| {
        launch_of(
            &all()
                .find(|entry| entry.name == lower)
                .or_else(|| all().find(|entry| entry.program == lower))?
                .id,
        )
    })
}

/// A program's file name. An interpreter runs many apps, so for one it is the script, as it is written.
fn program_of(words: &[impl AsRef<str>]) -> Option<String> {
    let mut words = words.iter().map(AsRef::as_ref);
    let first = words.next()?;
    match super::programs::is_interpreter(Path::new(first)) {
        true => words.find(|word| !word.starts_with('-')).map(str::to_lowercase),
        false => file_name(first),
    }
}

fn file_name(path: &str) -> Option<String> {
    Some(Path::new(path).file_name()?.to_string_lossy().to_lowercase())
}

fn launchers() -> Vec<Launcher> {
    let system =
        std::env::var_os("XDG_DATA_DIRS").unwrap_or_else(|| "/usr/local/share:/usr/share".into());
    let user = std::env::var_os("XDG_DATA_HOME").map(PathBuf::from);
    let user = user.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
    let folders = user.into_iter().chain(std::env::split_paths(&system));
    let files = folders
        .filter_map(|folder| folder.join("applications").read_dir().ok())
        .flatten()
        .flatten();
    let mut found: Vec<Launcher> = files.filter_map(|file| launcher(&file.path())).collect();
    found.sort_by(|a, b| (a.command.len(), &a.id).cmp(&(b.command.len(), &b.id)));
    found
}

fn launcher(file: &Path) -> Option<Launcher> {
    let id = file.file_name()?.to_str()?.strip_suffix(".desktop")?;
    let mut entry = configparser::ini::Ini::new_cs();
    // `;` separates the items of a list, and `#` starts a comment only at the start of a line.
    entry.set_comment_symbols(&['#']);
    entry.set_inline_comment_symbols(Some(&[]));
    entry.load(file).ok()?;
    let field = |key: &str| entry.get("Desktop Entry", key);
    if field("NoDisplay").as_deref() == Some("true") {
        return None;
    }
    let mut command = shlex::split(&field("Exec")?)?;
    command.retain(|word| !word.starts_with('%'));
    let program = program_of(&command)?;
    let name = field("Name").as_deref().unwrap_or(id).to_lowercase();
    Some(Launcher { id: id.to_owned(), name, program, command })
}

#[cfg(test)]
mod tests {
    #[test]
    fn apps_that_share_an_interpreter_are_told_apart() {
        let program = |command: &str| super::program_of(&command.split(' ').collect::<Vec<_>>());
        assert_eq!(program("java -jar /opt/a/app.jar").unwrap(), "/opt/a/app.jar");
        assert_eq!(
            program("/usr/bin/electron31 /usr/lib/b/app.asar").unwrap(),
            "/usr/lib/b/app.asar"
        );
        assert_eq!(program("python3 -m notes").unwrap(), "notes");
        assert_eq!(program("/usr/bin/Notes a.txt").unwrap(), "notes");
        assert_eq!(program("python3 -i"), None);
    }

    #[test]
    fn only_the_main_section_of_an_entry_counts() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("org.example.Notes.desktop");
        let text = "# A comment\n[Desktop Action new]\nName=New\nExec=other --new\nNoDisplay=true\n\n[Desktop Entry]\nName[de]=Notizen\nName=Notes\nExec=/usr/bin/notes --tag=a;b#c %U\n";
        std::fs::write(&file, text).unwrap();
        let launcher = super::launcher(&file).unwrap();
        assert_eq!([launcher.name, launcher.program], ["notes", "notes"]);
        assert_eq!(launcher.command, ["/usr/bin/notes", "--tag=a;b#c"]);
    }
}
