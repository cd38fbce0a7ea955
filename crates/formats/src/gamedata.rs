//! The numbers, names and signatures that depend on the game, in SourceMod's gamedata format.

mod names;
mod reader;
mod signature;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::games::{self, Support};
use crate::platform::Platform;
use crate::printable;
use crate::smc::{self, section};
use reader::Reader;
pub use signature::Signature;

pub const FILE_NAME: &str = "nojump_boost_fix.games.txt";
/// An entry whose name ends in this is for games from before February 2025.
const BEFORE_2025: &str = " (before 2025)";
pub const BUILT_IN_TEXT: &str = include_str!("../../../gamedata/nojump_boost_fix.games.txt");

/// The names of the entries that describe movement.
pub mod keys {
    pub const STEP_MOVE: &str = "CGameMovement::StepMove";
    pub const TRY_PLAYER_MOVE: &str = "CGameMovement::TryPlayerMove";
    /// Its signature in games from before February 2025.
    pub const OLD_TRY_PLAYER_MOVE: &str = "CGameMovement::TryPlayerMove (before 2025)";
    pub const PROCESS_MOVEMENT: &str = "CGameMovement::ProcessMovement";
    pub const PLAYER: &str = "CGameMovement::player";
    pub const MOVE_DATA: &str = "CGameMovement::mv";
    pub const VELOCITY: &str = "CMoveData::m_vecVelocity";
    pub const ORIGIN: &str = "CMoveData::m_vecAbsOrigin";
    pub const STEP_HEIGHT: &str = "CMoveData::m_outStepHeight";
    pub const TRACE_PLANE: &str = "CBaseTrace::plane";
    /// A datamap name, under `Keys`.
    pub const BASE_VELOCITY: &str = "CBaseEntity::m_vecBaseVelocity";

    pub const FUNCTIONS: [&str; 3] = [STEP_MOVE, TRY_PLAYER_MOVE, PROCESS_MOVEMENT];
    /// The offsets that the boost fix cannot do without. No file shows whether they are right.
    pub const MEMBERS: [&str; 6] = [
        PLAYER,
        MOVE_DATA,
        VELOCITY,
        ORIGIN,
        STEP_HEIGHT,
        TRACE_PLANE,
    ];
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] smc::FileError),
    #[error("{0}; update gamedata/{FILE_NAME}, or set it in gamedata/custom/{FILE_NAME}")]
    Value(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    Offsets,
    Keys,
    Signatures,
}

impl Table {
    const ALL: [Self; 3] = [Self::Offsets, Self::Keys, Self::Signatures];
}

#[derive(Clone, Debug)]
struct Value {
    text: String,
    line: usize,
    /// Counts game sections, to tell which of two values was set later.
    section: usize,
}

/// What one file sets for this game and platform.
type Values = BTreeMap<(Table, String), Value>;

/// The values for one game on one platform.
#[derive(Clone, Debug)]
pub struct Gamedata {
    game: String,
    platform: Platform,
    shipped: Values,
    custom: Values,
    warnings: Vec<String>,
}

impl Gamedata {
    /// Reads the installed file and then, if there is one, its namesake under `custom/`.
    pub fn load(sourcemod_dir: &Path, game: &str, platform: Platform) -> Result<Self, Error> {
        let folder = sourcemod_dir.join("gamedata");
        let mut gamedata = smc::read_file(&folder.join(FILE_NAME), |text| {
            Self::parse(text, game, platform)
        })?;
        let folder = folder.join("custom");
        match smc::read_file(&folder.join(FILE_NAME), |text| gamedata.apply_custom(text)) {
            Err(error) if error.is_missing() => gamedata.warnings.extend(misnamed_files(&folder)),
            outcome => outcome?,
        }
        Ok(gamedata)
    }

    pub fn built_in(game: &str, platform: Platform) -> Self {
        Self::parse(BUILT_IN_TEXT.as_bytes(), game, platform).expect("the shipped gamedata parses")
    }

    /// Reads a shipped file. A game that it does not know gets the values of the game's branch.
    pub fn parse(text: &[u8], game: &str, platform: Platform) -> Result<Self, smc::Error> {
        Ok(Self {
            game: game.to_owned(),
            platform,
            shipped: Reader::shipped(text, game, platform)?,
            custom: Values::new(),
            warnings: Vec::new(),
        })
    }

    /// Lays an operator's file over these values.
    pub fn apply_custom(&mut self, text: &[u8]) -> Result<(), smc::Error> {
        let (values, idle) = Reader::custom(text, &self.game, self.platform)?;
        let warning = |smc::Error { line, cause }| format!("{}: {cause}", custom_line(line));
        self.warnings.extend(idle.into_iter().map(warning));
        self.custom.extend(values);
        Ok(())
    }

    /// What has no effect in custom gamedata, each with its file and line.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether the shipped values are another game's, and so only a starting point. That they
    /// need repair is then no news.
    pub fn is_guess(&self) -> bool {
        let described = games::in_folder(&self.game).branch.gamedata;
        !self.game.eq_ignore_ascii_case(described)
    }

    /// As [`games::refusal`], but a custom file that names `ICvar` vouches for the engine.
    pub fn refusal(&self, answers: impl Fn(&str) -> bool) -> Option<String> {
        let is_vouched_for = self.custom_source("ICvar").is_some()
            && games::in_folder(&self.game).support != Support::NoBoost;
        games::refusal(&self.game, answers).filter(|_| !is_vouched_for)
    }

    pub fn offset(&self, key: &str) -> Result<usize, Error> {
        let text = self.text(Table::Offsets, key)?;
        let offset = c_integer(text).and_then(|number| usize::try_from(number).ok());
        offset.ok_or_else(|| self.error(key, &format!("is {text:?}, which is negative")))
    }

    pub fn key(&self, key: &str) -> Result<&str, Error> {
        self.text(Table::Keys, key)
    }

    /// An empty one means "do not use a signature".
    pub fn signature(&self, key: &str) -> Option<Signature> {
        let text = self.text(Table::Signatures, key).ok()?;
        Signature::parse(text).filter(|_| !text.is_empty())
    }

    /// These values without the custom file's.
    pub fn shipped(&self) -> Self {
        Self {
            custom: Values::new(),
            ..self.clone()
        }
    }

    /// The file and line of the custom entry in force for `key`. An offset goes before a signature.
    pub fn custom_source(&self, key: &str) -> Option<String> {
        (Table::ALL.into_iter()).find_map(|table| self.source(table, key))
    }

    pub fn source(&self, table: Table, key: &str) -> Option<String> {
        Some(custom_line(self.custom.get(&(table, key.into()))?.line))
    }

    /// The offsets and keys that are not as in the built-in file.
    pub fn changed_names(&self) -> Vec<String> {
        let built_in = Self::built_in(&self.game, self.platform);
        let names = built_in.shipped.keys().filter(|(table, name)| match table {
            Table::Offsets => self.offset(name).ok() != built_in.offset(name).ok(),
            Table::Keys => self.key(name).ok() != built_in.key(name).ok(),
            Table::Signatures => false,
        });
        names.map(|(_, name)| name.clone()).collect()
    }

    /// Lets each offset `KEY (before 2025)` replace `KEY`, unless a later section set `KEY`.
    pub fn go_back_before_2025(&mut self) {
        for values in [&mut self.shipped, &mut self.custom] {
            for ((table, name), variant) in values.clone() {
                if let (Table::Offsets, Some(key)) = (table, name.strip_suffix(BEFORE_2025)) {
                    let plain = values.entry((table, key.into())).or_insert(variant.clone());
                    if plain.section <= variant.section {
                        *plain = variant;
                    }
                }
            }
        }
    }

    pub fn game(&self) -> &str {
        &self.game
    }

    pub fn platform(&self) -> Platform {
        self.platform
    }

    fn text(&self, table: Table, key: &str) -> Result<&str, Error> {
        let name = (table, key.to_owned());
        let value = self.custom.get(&name).or(self.shipped.get(&name));
        Ok(&value.ok_or_else(|| self.error(key, "is missing"))?.text)
    }

    fn error(&self, key: &str, problem: &str) -> Error {
        let (game, platform) = (&self.game, self.platform.name());
        Error::Value(format!(
            "gamedata for {game} on {platform}: {key:?} {problem}"
        ))
    }
}

fn custom_line(line: usize) -> String {
    format!("gamedata/custom/{FILE_NAME} line {line}")
}

/// Windows hides a file's ending, so `.txt.txt` is easily made.
fn misnamed_files(custom: &Path) -> impl Iterator<Item = String> {
    let files = fs::read_dir(custom).into_iter().flatten().flatten();
    files.filter_map(|file| {
        let name = file.file_name();
        let plain = name.to_string_lossy().to_lowercase();
        (plain.starts_with("nojump_boost_fix") && plain.ends_with(".txt")).then(|| {
            format!("{name:?} in gamedata/custom is not read: it must be a file named {FILE_NAME}")
        })
    })
}

/// A whole custom gamedata file, ready to paste, for these values.
pub fn snippet(
    game: &str,
    platform: Platform,
    offsets: &[(&str, usize)],
    signatures: &[(&str, &Signature)],
) -> String {
    let platform = platform.name();
    let offsets = offsets.iter().map(|(key, offset)| {
        let body = format!("\"{platform}\"\t\"{offset}\"");
        section(key, &body)
    });
    let signatures = signatures.iter().map(|(key, signature)| {
        let value = signature.quoted();
        let body = format!("\"library\"\t\"server\"\n\"{platform}\"\t{value}");
        section(key, &body)
    });
    let groups: [(_, String); 2] = [
        ("Signatures", signatures.collect()),
        ("Offsets", offsets.collect()),
    ];
    let filled = groups.iter().filter(|(_, body)| !body.is_empty());
    let body: String = filled.map(|(name, body)| section(name, body)).collect();
    let game = if printable(game) == game { game } else { "*" };
    section("Games", &section(game, &body))
}

/// A decimal, `0x` hexadecimal or `0` octal number, as `strtol` reads it, with nothing left over.
fn c_integer(text: &str) -> Option<i32> {
    let text = text.trim();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (digits, radix) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&unsigned[2..], 16),
        [b'0', ..] => (unsigned, 8),
        _ => (unsigned, 10),
    };
    let sign = if text.starts_with('-') { '-' } else { '+' };
    i32::from_str_radix(&format!("{sign}{digits}"), radix).ok()
}
