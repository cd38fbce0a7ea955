//! The engine's .cfg files: console commands, apart by line ends or `;`.

use std::path::{Component, Path};

use crate::smc;

/// Bounds on following `exec`, since files may run each other in a circle.
const MAX_DEPTH: usize = 8;
const MAX_FILES: usize = 256;
/// The engine refuses to run a larger file.
const MAX_FILE_BYTES: usize = 1 << 20;
/// The engine drops a command of this length or more.
const MAX_COMMAND_BYTES: usize = 511;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    /// As typed, without a comment or a line end.
    pub line: String,
}

impl Command {
    /// The value, if this is `NAME VALUE` or `sm_cvar NAME VALUE`.
    pub fn sets(&self, name: &str) -> Option<&str> {
        let mut words = words(&self.line).peekable();
        words.next_if(|word| word.eq_ignore_ascii_case("sm_cvar"));
        words
            .next()
            .filter(|word| word.eq_ignore_ascii_case(name))?;
        words.next()
    }
}

/// Empty if the file is missing or the engine would not run it.
pub fn commands(path: &Path) -> Vec<Command> {
    let bytes = smc::read_within_limit(path).unwrap_or_default();
    if bytes.len() > MAX_FILE_BYTES {
        return Vec::new();
    }
    let text = smc::decode(&bytes).unwrap_or_default();
    let typed = text.split(['\n', '\r']).flat_map(split_line).map(str::trim);
    let runnable = typed.filter(|line| (1..MAX_COMMAND_BYTES).contains(&line.len()));
    runnable.map(|line| Command { line: line.into() }).collect()
}

/// The value that `exec FILE` would leave the ConVar with, if it sets one.
pub fn last_value(cfg_dir: &Path, file: &str, name: &str) -> Option<String> {
    search(cfg_dir, file, name, MAX_DEPTH, &mut { MAX_FILES })
}

fn search(
    dir: &Path,
    file: &str,
    name: &str,
    depth: usize,
    files_left: &mut usize,
) -> Option<String> {
    let depth = depth.checked_sub(1)?;
    *files_left = files_left.checked_sub(1)?;
    let mut file = file.replace('\\', "/");
    if Path::new(&file).extension().is_none() || !dir.join(&file).is_file() {
        file += ".cfg";
    }
    let is_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if !Path::new(&file).components().all(is_inside) {
        return None;
    }
    commands(&dir.join(file)).iter().rev().find_map(|command| {
        let value = command.sets(name).map(str::to_owned);
        value.or_else(|| search(dir, command.sets("exec")?, name, depth, files_left))
    })
}

/// Within quotes, `;` and `//` are text. A line's end closes a quote.
fn split_line(line: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let comment = line.char_indices().find(|&(at, c)| {
        is_quoted ^= c == '"';
        !is_quoted && line[at..].starts_with("//")
    });
    let mut is_quoted = false;
    line[..comment.map_or(line.len(), |(at, _)| at)].split(move |c| {
        is_quoted ^= c == '"';
        !is_quoted && c == ';'
    })
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    let parts = line.split('"').enumerate();
    parts.flat_map(|(index, part)| {
        let is_quoted = index % 2 == 1;
        let words = part.split(move |c: char| !is_quoted && c.is_ascii_whitespace());
        words.filter(move |word| is_quoted || !word.is_empty())
    })
}
