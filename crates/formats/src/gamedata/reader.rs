//! Picks out of a gamedata file what applies to one game and platform.
//!
//! What makes no sense is an error. What makes sense but has no effect is a warning.

use super::{Signature, Table, Value, Values, c_integer, names};
use crate::games::{self, GAMES};
use crate::platform::Platform;
use crate::smc::{self, Entry, Error};

const EXPECTED_PLATFORM: &str = "a value for linux, linux64, windows or windows64";
/// More would only flood the log.
const MAX_WARNINGS: usize = 32;

pub struct Reader<'a> {
    entries: smc::Reader<'a>,
    folder: &'a str,
    platform: Platform,
    /// The game whose sections stand in for the folder's. None in a custom file.
    stand_in: Option<&'a str>,
    values: Values,
    sections_read: usize,
    warnings: Vec<Error>,
    /// The first thing meant for another server. One file may serve several, so this is told only
    /// if nothing is meant for this one.
    for_others: Option<Error>,
    /// Entries for the other width of this system, which are a slip unless ours is given too.
    for_other_width: Values,
}

impl<'a> Reader<'a> {
    pub fn shipped(bytes: &[u8], folder: &str, platform: Platform) -> Result<Values, Error> {
        let text = smc::decode(bytes)?;
        let stand_in = games::in_folder(folder).branch.gamedata;
        Ok(Reader::read(&text, folder, platform, Some(stand_in))?.values)
    }

    /// The values, and the warnings in the order of their lines.
    pub fn custom(
        bytes: &[u8],
        folder: &str,
        platform: Platform,
    ) -> Result<(Values, Vec<Error>), Error> {
        let text = smc::decode(bytes)?;
        let mut reader = Reader::read(&text, folder, platform, None)?;
        for (key, Value { line, .. }) in std::mem::take(&mut reader.for_other_width) {
            if !reader.values.contains_key(&key) {
                reader.warn(line, &key.1, &reader.lacks_platform());
            }
        }
        let mut warnings = reader.warnings;
        if reader.values.is_empty() && warnings.is_empty() {
            warnings.extend(reader.for_others);
        }
        warnings.sort_by_key(|warning| warning.line);
        Ok((reader.values, warnings))
    }

    fn read(
        text: &'a str,
        folder: &'a str,
        platform: Platform,
        stand_in: Option<&'a str>,
    ) -> Result<Self, Error> {
        let mut reader = Self {
            entries: smc::Reader::new(text),
            folder,
            platform,
            stand_in,
            values: Values::new(),
            sections_read: 0,
            warnings: Vec::new(),
            for_others: None,
            for_other_width: Values::new(),
        };
        while let Some(root) = reader.entries.next_entry()? {
            if !root.is_section("Games") {
                return Err(root.unexpected("the section \"Games\""));
            }
            reader.games()?;
        }
        Ok(reader)
    }

    fn is_custom(&self) -> bool {
        self.stand_in.is_none()
    }

    fn is_our_game(&self, name: &str) -> bool {
        let mut ours = self.stand_in.into_iter().chain([self.folder]);
        ours.any(|ours| ours.eq_ignore_ascii_case(name))
    }

    fn games(&mut self) -> Result<(), Error> {
        while let Some(game) = self.entries.next_entry()? {
            let is_ours = ["*", "#default"].iter().any(|name| game.is_named(name))
                || self.is_our_game(&game.name);
            let is_known =
                !self.is_custom() || GAMES.iter().any(|known| game.is_named(known.folder));
            match game.value {
                None if is_ours => self.game(game.is_named("#default"))?,
                None if is_known => self.skip_other_game(&game)?,
                _ => {
                    let folder = self.folder;
                    let expected = format!("a section named after the game's folder, {folder:?}");
                    return Err(game.unexpected(&expected));
                }
            }
        }
        Ok(())
    }

    fn skip_other_game(&mut self, entry: &Entry) -> Result<(), Error> {
        let cause = format!("this game's folder is {:?}", self.folder);
        (self.for_others).get_or_insert_with(|| no_effect(entry.line, &entry.name, &cause));
        self.entries.skip_section()
    }

    fn game(&mut self, is_default: bool) -> Result<(), Error> {
        self.sections_read += 1;
        while let Some(entry) = self.entries.next_entry()? {
            let is_its_name = |table: &Table| entry.is_section(&format!("{table:?}"));
            if let Some(table) = Table::ALL.into_iter().find(is_its_name) {
                self.table(table)?;
            } else if !(entry.is_section("#supported") && is_default) {
                return Err(entry.unexpected("the section \"Offsets\", \"Signatures\" or \"Keys\""));
            } else if !self.is_supported()? {
                return self.skip_other_game(&entry);
            }
        }
        Ok(())
    }

    fn is_supported(&mut self) -> Result<bool, Error> {
        let engines = games::in_folder(self.folder).engines;
        let (mut game, mut engine, mut supported) = (None, None, false);
        while let Some(entry) = self.entries.next_entry()? {
            match &entry.value {
                Some(name) if entry.is_named("game") => {
                    *game.get_or_insert(false) |= self.is_our_game(name);
                }
                Some(name) if entry.is_named("engine") => {
                    *engine.get_or_insert(false) |=
                        engines.iter().any(|ours| ours.eq_ignore_ascii_case(name));
                }
                _ => return Err(entry.unexpected("the key \"game\" or \"engine\"")),
            }
            // SourceMod decides after every line, and never takes a yes back.
            supported |= game != Some(false) && engine != Some(false);
        }
        Ok(supported)
    }

    fn table(&mut self, table: Table) -> Result<(), Error> {
        while let Some(entry) = self.entries.next_entry()? {
            let name = entry.name.trim();
            let unknown = || {
                entry.error(format!(
                    "{name:?} is not a name in the shipped gamedata file"
                ))
            };
            let name = match self.is_custom() {
                true => names::spelling(name).ok_or_else(unknown)?,
                false => name.to_owned(),
            };
            match &entry.value {
                None => self.platforms(table, &name, entry.line)?,
                Some(text) if table == Table::Keys => self.set(table, &name, text, entry.line),
                Some(_) => return Err(entry.unexpected("a section with a value for each platform")),
            }
        }
        Ok(())
    }

    fn platforms(&mut self, table: Table, name: &str, line: usize) -> Result<(), Error> {
        let ours = self.platform;
        let other_width = Platform::new(ours.is_windows(), ours.pointer_size() == 4);
        while let Some(entry) = self.entries.next_entry()? {
            let text = checked_value(table, &entry)?;
            if entry.is_named(ours.name()) {
                self.set(table, name, text, entry.line);
            } else if entry.is_named(other_width.name()) {
                let value = self.value(text, entry.line);
                self.for_other_width.insert((table, name.into()), value);
            } else if is_macos(&entry) {
                self.warn(entry.line, &entry.name, "values for macOS are never read");
            }
        }
        if self.for_others.is_none() {
            self.for_others = Some(no_effect(line, name, &self.lacks_platform()));
        }
        Ok(())
    }

    fn set(&mut self, table: Table, name: &str, text: &str, line: usize) {
        if self.is_custom()
            && let Some(cause) = names::why_unread(table, name, games::in_folder(self.folder))
        {
            return self.warn(line, name, &cause);
        }
        let value = self.value(text, line);
        if let Some(earlier) = self.values.insert((table, name.into()), value)
            && earlier.text != text.trim()
        {
            self.warn(earlier.line, name, &format!("line {line} sets it again"));
        }
    }

    fn value(&self, text: &str, line: usize) -> Value {
        Value {
            text: text.trim().into(),
            line,
            section: self.sections_read,
        }
    }

    fn lacks_platform(&self) -> String {
        format!("it has no value for {}", self.platform.name())
    }

    fn warn(&mut self, line: usize, name: &str, cause: &str) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(no_effect(line, name, cause));
        }
    }
}

fn no_effect(line: usize, name: &str, cause: &str) -> Error {
    Error::new(line, format!("{name:?} has no effect: {cause}"))
}

fn is_macos(entry: &Entry) -> bool {
    entry.is_named("mac") || entry.is_named("mac64")
}

/// The value on a per-platform line, unless SourceMod would ignore or misread it.
fn checked_value<'a>(table: Table, entry: &'a Entry) -> Result<&'a str, Error> {
    let Some(value) = entry.value.as_deref().map(str::trim) else {
        return Err(entry.unexpected(EXPECTED_PLATFORM));
    };
    let is_platform = is_macos(entry) || Platform::ALL.iter().any(|it| entry.is_named(it.name()));
    let (fits, wanted) = match table {
        Table::Signatures if entry.is_named("library") => (
            value.eq_ignore_ascii_case("server"),
            "\"server\", the only library that is searched",
        ),
        _ if !is_platform => return Err(entry.unexpected(EXPECTED_PLATFORM)),
        Table::Keys => return Ok(value),
        Table::Offsets => (
            c_integer(value).is_some(),
            "a whole number such as 68 or 0x44 (a leading 0 means octal)",
        ),
        Table::Signatures => (
            Signature::parse(value).is_some(),
            r"an @symbol, or bytes such as \x55\x8B with \x2A for any byte",
        ),
    };
    fits.then_some(value)
        .ok_or_else(|| entry.error(format!("{value:?} is not {wanted}")))
}
