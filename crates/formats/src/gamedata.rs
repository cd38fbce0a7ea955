//! The numbers, names and signatures that depend on the game, in SourceMod's gamedata format.

mod reader;
mod signature;

use std::collections::BTreeMap;
use std::path::Path;

use crate::platform::Platform;
use crate::smc;
use reader::Source;
pub use signature::Signature;

pub const FILE_NAME: &str = "nojump_boost_fix.games.txt";
/// The supported games, by the names of their folders.
pub const GAMES: [&str; 2] = ["cstrike", "csgo"];
pub const BUILT_IN_TEXT: &str = include_str!("../../../gamedata/nojump_boost_fix.games.txt");

/// The names of the entries that describe movement.
pub mod keys {
    pub const STEP_MOVE: &str = "CGameMovement::StepMove";
    pub const TRY_PLAYER_MOVE: &str = "CGameMovement::TryPlayerMove";
    pub const PROCESS_MOVEMENT: &str = "CGameMovement::ProcessMovement";
    pub const PLAYER: &str = "CGameMovement::player";
    pub const MOVE_DATA: &str = "CGameMovement::mv";
    pub const VELOCITY: &str = "CMoveData::m_vecVelocity";
    pub const ORIGIN: &str = "CMoveData::m_vecAbsOrigin";
    pub const STEP_HEIGHT: &str = "CMoveData::m_outStepHeight";
    pub const TRACE_PLANE: &str = "CBaseTrace::plane";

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
    #[error(
        "gamedata for {game} on {}: {key:?} {problem}; update gamedata/{FILE_NAME}, \
         or set it in gamedata/custom/{FILE_NAME}",
        platform.name()
    )]
    Value {
        key: String,
        game: String,
        platform: Platform,
        problem: String,
    },
}

/// The values for one game on one platform.
#[derive(Clone, Debug)]
pub struct Gamedata {
    game: String,
    platform: Platform,
    offsets: BTreeMap<String, Offset>,
    keys: BTreeMap<String, String>,
    signatures: BTreeMap<String, Signature>,
    sections_read: usize,
}

#[derive(Clone, Debug)]
struct Offset {
    text: String,
    /// Counts game sections, to tell which of two offsets was set later.
    section: usize,
}

impl Gamedata {
    /// Reads the installed file and then, if there is one, its namesake under `custom/`.
    pub fn load(sourcemod_dir: &Path, game: &str, platform: Platform) -> Result<Self, Error> {
        let folder = sourcemod_dir.join("gamedata");
        let mut gamedata = smc::read_file(&folder.join(FILE_NAME), |text| {
            Self::parse(text, game, platform)
        })?;
        let custom = folder.join("custom").join(FILE_NAME);
        match smc::read_file(&custom, |text| gamedata.apply_custom(text)) {
            Err(error) if !error.is_missing() => Err(error.into()),
            _ => Ok(gamedata),
        }
    }

    pub fn built_in(game: &str, platform: Platform) -> Self {
        Self::parse(BUILT_IN_TEXT.as_bytes(), game, platform).expect("the shipped gamedata parses")
    }

    /// Reads any gamedata file as SourceMod does, passing over what it does not know.
    pub fn parse(text: &[u8], game: &str, platform: Platform) -> Result<Self, smc::Error> {
        let mut gamedata = Self {
            game: game.to_owned(),
            platform,
            offsets: BTreeMap::new(),
            keys: BTreeMap::new(),
            signatures: BTreeMap::new(),
            sections_read: 0,
        };
        reader::read(&mut gamedata, text, Source::Shipped)?;
        Ok(gamedata)
    }

    /// Lays an operator's file over these values. Whatever in it would have no effect is an error.
    pub fn apply_custom(&mut self, text: &[u8]) -> Result<(), smc::Error> {
        let mut changed = self.clone();
        reader::read(&mut changed, text, Source::Custom)?;
        *self = changed;
        Ok(())
    }

    pub fn offset(&self, key: &str) -> Result<usize, Error> {
        let Offset { text, .. } = self.offsets.get(key).ok_or_else(|| self.missing(key))?;
        let invalid = |why| self.error(key, format!("is {text:?}, which is {why}"));
        let number = c_integer(text).ok_or_else(|| invalid("not a whole number"))?;
        usize::try_from(number).map_err(|_| invalid("negative"))
    }

    pub fn key(&self, key: &str) -> Result<&str, Error> {
        Ok(self.keys.get(key).ok_or_else(|| self.missing(key))?)
    }

    pub fn signature(&self, key: &str) -> Option<&Signature> {
        self.signatures.get(key)
    }

    /// Lets each offset `KEY (suffix)` replace `KEY`, unless a later section, such as a custom
    /// file's, set `KEY`.
    pub fn select_variant(&mut self, suffix: &str) {
        let ending = format!(" ({suffix})");
        for (name, variant) in self.offsets.clone() {
            if let Some(key) = name.strip_suffix(&ending)
                && (self.offsets.get(key)).is_none_or(|plain| plain.section <= variant.section)
            {
                self.offsets.insert(key.to_owned(), variant);
            }
        }
    }

    pub fn game(&self) -> &str {
        &self.game
    }

    pub fn platform(&self) -> Platform {
        self.platform
    }

    fn missing(&self, key: &str) -> Error {
        self.error(key, "is missing".to_owned())
    }

    fn error(&self, key: &str, problem: String) -> Error {
        Error::Value {
            key: key.to_owned(),
            game: self.game.clone(),
            platform: self.platform,
            problem,
        }
    }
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
    section("Games", &section(game, &body))
}

fn section(name: &str, body: &str) -> String {
    let indented: String = body.lines().flat_map(|line| ["\t", line, "\n"]).collect();
    format!("{}\n{{\n{indented}}}\n", smc::quote(name))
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
