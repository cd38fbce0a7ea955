//! The engine's .cfg files: console commands, separated by line ends or `;`.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use crate::smc;

/// Limits on following `exec`, which bound the time that a map start may lose.
const MAX_DEPTH: usize = 8;
const MAX_FILES: usize = 256;
const MAX_TOTAL_BYTES: u64 = 4 << 20;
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

/// Empty if the file is missing or too large. A BOM is honoured, though the engine trips over one.
pub fn commands(path: &Path) -> Vec<Command> {
    let bytes = smc::read_within_limit(path).unwrap_or_default();
    if bytes.len() > MAX_FILE_BYTES {
        return Vec::new();
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let text = text.split('\0').next().unwrap_or_default();
    let typed = text.split(['\n', '\r']).flat_map(split_line).map(str::trim);
    let runnable = typed.filter(|line| (1..MAX_COMMAND_BYTES).contains(&line.len()));
    runnable.map(|line| Command { line: line.into() }).collect()
}

/// The value that `exec FILE` would leave the ConVar with, if it sets one.
pub fn last_value(cfg_dir: &Path, file: &str, name: &str) -> Option<String> {
    let mut search = Search {
        cfg_dir,
        name,
        tried: HashSet::new(),
        bytes: 0,
    };
    search.last_value(file, 0)
}

struct Search<'a> {
    cfg_dir: &'a Path,
    name: &'a str,
    tried: HashSet<String>,
    bytes: u64,
}

impl Search<'_> {
    /// Reads backwards, so a file that was tried before has nothing more to give.
    fn last_value(&mut self, file: &str, depth: usize) -> Option<String> {
        if depth == MAX_DEPTH || self.tried.len() == MAX_FILES || !self.tried.insert(file.into()) {
            return None;
        }
        let path = locate(self.cfg_dir, file)?;
        let size = path.metadata().ok()?.len();
        if size > MAX_FILE_BYTES as u64 || self.bytes + size > MAX_TOTAL_BYTES {
            return None;
        }
        self.bytes += size;
        commands(&path).iter().rev().find_map(|command| {
            let value = command.sets(self.name).map(str::to_owned);
            value.or_else(|| self.last_value(command.sets("exec")?, depth + 1))
        })
    }
}

/// As the engine does: within the folder, in any letter case, and with `.cfg` if no ending is given.
fn locate(cfg_dir: &Path, file: &str) -> Option<PathBuf> {
    let mut file = PathBuf::from(file.replace('\\', "/"));
    if file.extension().is_none() {
        file.set_extension("cfg");
    }
    file.components()
        .try_fold(cfg_dir.to_owned(), |folder, part| match part {
            Component::CurDir => Some(folder),
            Component::Normal(name) if folder.join(name).exists() => Some(folder.join(name)),
            Component::Normal(name) => {
                let mut entries = folder.read_dir().ok()?.flatten();
                Some(
                    entries
                        .find(|entry| entry.file_name().eq_ignore_ascii_case(name))?
                        .path(),
                )
            }
            _ => None,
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
