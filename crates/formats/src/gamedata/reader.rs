//! Picks out of a gamedata file what applies to one game and platform, by SourceMod's rules.

use super::{BUILT_IN_TEXT, GAMES, Gamedata, Offset, Signature, c_integer};
use crate::platform::Platform;
use crate::smc::{self, Entry, Error};

const EXPECTED_PLATFORM: &str = "a value for linux, linux64, windows or windows64";

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// What is not understood is passed over, as SourceMod does.
    Shipped,
    /// What is not understood is an error, because the operator meant something by it.
    Custom,
}

#[derive(Clone, Copy, PartialEq)]
enum Table {
    Keys,
    Offsets,
    Signatures,
}

pub fn read(gamedata: &mut Gamedata, bytes: &[u8], source: Source) -> Result<(), Error> {
    let text = smc::decode(bytes)?;
    for engine in engines(&gamedata.game) {
        let reader = smc::Reader::new(&text);
        Pass {
            gamedata,
            reader,
            source,
            engine,
        }
        .file()?;
    }
    Ok(())
}

/// SourceMod reads a file once for each of the names that a game's engine has, in this order.
fn engines(game: &str) -> &'static [&'static str] {
    match game.to_ascii_lowercase().as_str() {
        "cstrike" => &["orangebox_valve", "css"],
        "tf" => &["orangebox_valve", "tf2"],
        "dod" => &["orangebox_valve", "dods"],
        "hl2mp" => &["orangebox_valve", "hl2dm"],
        "csgo" => &["csgo"],
        _ => &["unknown"],
    }
}

/// How the shipped file spells `name`, if it has it.
fn shipped_spelling(name: &str) -> Option<&'static str> {
    let lines = BUILT_IN_TEXT.lines();
    let mut names = lines.filter_map(|line| line.split('"').nth(1));
    names.find(|known| known.eq_ignore_ascii_case(name))
}

struct Pass<'a> {
    gamedata: &'a mut Gamedata,
    reader: smc::Reader<'a>,
    source: Source,
    engine: &'a str,
}

impl Pass<'_> {
    fn file(&mut self) -> Result<(), Error> {
        while let Some(root) = self.reader.next_entry()? {
            if root.is_section("Games") {
                self.games()?;
            } else {
                self.pass_over(&root, "the section \"Games\"")?;
            }
        }
        Ok(())
    }

    fn games(&mut self) -> Result<(), Error> {
        while let Some(game) = self.reader.next_entry()? {
            let any_of = |names: &[&str]| names.iter().any(|name| game.is_section(name));
            if any_of(&["*", "#default", &self.gamedata.game]) {
                self.game(game.is_named("#default"))?;
            } else if any_of(&GAMES) {
                self.reader.skip_section()?;
            } else {
                let folder = &self.gamedata.game;
                let expected = format!("a section named after the game's folder, {folder:?}");
                self.pass_over(&game, &expected)?;
            }
        }
        Ok(())
    }

    fn game(&mut self, is_default: bool) -> Result<(), Error> {
        self.gamedata.sections_read += 1;
        while let Some(entry) = self.reader.next_entry()? {
            if entry.is_section("Keys") {
                self.table(Table::Keys)?;
            } else if entry.is_section("Offsets") {
                self.table(Table::Offsets)?;
            } else if entry.is_section("Signatures") {
                self.table(Table::Signatures)?;
            } else if entry.is_section("#supported") && is_default {
                if !self.is_supported()? {
                    return self.reader.skip_section();
                }
            } else {
                self.pass_over(
                    &entry,
                    "the section \"Offsets\", \"Signatures\" or \"Keys\"",
                )?;
                // What follows is for a binary with a given checksum, which is not known here.
                if entry.is_section("CRC") {
                    return self.reader.skip_section();
                }
            }
        }
        Ok(())
    }

    fn is_supported(&mut self) -> Result<bool, Error> {
        let (mut game, mut engine, mut supported) = (None, None, false);
        while let Some(entry) = self.reader.next_entry()? {
            let (matched, ours, value) = match &entry.value {
                Some(value) if entry.is_named("game") => (&mut game, &*self.gamedata.game, value),
                Some(value) if entry.is_named("engine") => (&mut engine, self.engine, value),
                _ => {
                    self.pass_over(&entry, "the key \"game\" or \"engine\"")?;
                    continue;
                }
            };
            *matched.get_or_insert(false) |= value.eq_ignore_ascii_case(ours);
            // SourceMod decides after every line, and never takes a yes back.
            supported |= game != Some(false) && engine != Some(false);
        }
        Ok(supported)
    }

    fn table(&mut self, table: Table) -> Result<(), Error> {
        while let Some(entry) = self.reader.next_entry()? {
            let name = self.name_of(&entry)?;
            match &entry.value {
                None => self.platforms(table, &name)?,
                Some(value) if table == Table::Keys => self.set(table, &name, value),
                Some(_) => self.pass_over(&entry, "a section with a value for each platform")?,
            }
        }
        Ok(())
    }

    fn name_of(&self, entry: &Entry) -> Result<String, Error> {
        if self.source == Source::Shipped {
            return Ok(entry.name.to_string());
        }
        let name = entry.name.trim();
        let (key, variant) = name.split_at(name.find(" (").unwrap_or(name.len()));
        let spelling = shipped_spelling(name).map(str::to_owned).or_else(|| {
            let key = shipped_spelling(key).filter(|_| BUILT_IN_TEXT.contains(variant))?;
            Some(format!("{key}{variant}"))
        });
        spelling.ok_or_else(|| {
            entry.error(format!(
                "{name:?} is not a name in the shipped gamedata file"
            ))
        })
    }

    fn platforms(&mut self, table: Table, name: &str) -> Result<(), Error> {
        let ours = self.gamedata.platform.name();
        // On Linux, SourceMod falls back on the value for macOS.
        let fallback = ours.replace("linux", "mac");
        let mut chosen = None;
        let mut found_ours = false;
        while let Some(entry) = self.reader.next_entry()? {
            if self.source == Source::Custom {
                check_value(table, &entry)?;
            }
            self.reader.skip(&entry)?;
            let is_ours = entry.is_named(ours);
            if entry.value.is_some() && (is_ours || entry.is_named(&fallback) && !found_ours) {
                found_ours = is_ours;
                chosen = entry.value;
            }
        }
        if let Some(value) = chosen {
            self.set(table, name, &value);
        }
        Ok(())
    }

    fn set(&mut self, table: Table, name: &str, value: &str) {
        let is_custom = self.source == Source::Custom;
        let name = name.to_owned();
        let text = if is_custom { value.trim() } else { value }.to_owned();
        let gamedata = &mut *self.gamedata;
        let section = gamedata.sections_read;
        match table {
            Table::Keys => drop(gamedata.keys.insert(name, text)),
            Table::Offsets => drop(gamedata.offsets.insert(name, Offset { text, section })),
            Table::Signatures if !text.is_empty() => {
                gamedata.signatures.insert(name, Signature::parse(&text));
            }
            // SourceMod ignores an empty signature, but an operator means "do not use one".
            Table::Signatures if is_custom => drop(gamedata.signatures.remove(&name)),
            Table::Signatures => {}
        }
    }

    fn pass_over(&mut self, entry: &Entry, expected: &str) -> Result<(), Error> {
        match self.source {
            Source::Shipped => self.reader.skip(entry),
            Source::Custom => Err(entry.unexpected(expected)),
        }
    }
}

/// Catches in a custom file's per-platform line what SourceMod would ignore or misread.
fn check_value(table: Table, entry: &Entry) -> Result<(), Error> {
    let Some(value) = entry.value.as_deref().map(str::trim) else {
        return Err(entry.unexpected(EXPECTED_PLATFORM));
    };
    let platforms = Platform::ALL.map(Platform::name);
    let is_platform = (platforms.iter().chain(&["mac", "mac64"])).any(|name| entry.is_named(name));
    let (fits, wanted) = match table {
        Table::Signatures if entry.is_named("library") => (
            value.eq_ignore_ascii_case("server"),
            "\"server\", the only library that is searched",
        ),
        _ if !is_platform => return Err(entry.unexpected(EXPECTED_PLATFORM)),
        Table::Keys => return Ok(()),
        Table::Offsets => (
            c_integer(value).is_some(),
            "a whole number such as 68 or 0x44 (a leading 0 means octal)",
        ),
        Table::Signatures => (
            Signature::is_deliberate(value),
            r"an @symbol, or bytes such as \x55\x8B with \x2A for any byte",
        ),
    };
    fits.then_some(())
        .ok_or_else(|| entry.error(format!("{value:?} is not {wanted}")))
}
