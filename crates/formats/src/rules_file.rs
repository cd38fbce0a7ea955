//! The rules file of one SourceMod install, and the last good rules while it is broken.

mod replace;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

pub use crate::map_rules::Edit;
use crate::map_rules::{DEFAULT_TEXT, FILE_NAME, MapRules};
use crate::{printable_path, smc};
use replace::{open_for_writing, replace};

/// In SourceMod's `data` folder.
pub const LAST_GOOD_NAME: &str = "nojump_boost_fix.last_good.cfg";

#[derive(Debug)]
pub struct RulesFile {
    path: PathBuf,
    last_good_path: PathBuf,
    rules: Option<MapRules>,
    error: Option<String>,
    notice: Option<String>,
}

impl RulesFile {
    /// Reads nothing yet.
    pub fn new(sourcemod_dir: &Path) -> Self {
        Self {
            path: sourcemod_dir.join("configs").join(FILE_NAME),
            last_good_path: sourcemod_dir.join("data").join(LAST_GOOD_NAME),
            rules: None,
            error: None,
            notice: None,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The rules in force. `None` if the file is broken and no good rules are known.
    pub fn rules(&self) -> Option<&MapRules> {
        self.rules.as_ref()
    }

    /// Why the file is not in force. It starts with the path.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    /// What could not be written, though the right rules apply.
    pub fn notice(&self) -> Option<&str> {
        self.notice.as_deref()
    }

    /// Reads the file, writes the default one if there is none, and keeps a copy of a good one.
    pub fn reread(&mut self) {
        let written = match self.is_missing() {
            true => replace(&self.path, DEFAULT_TEXT.as_bytes(), || self.is_missing()),
            false => Ok(()),
        };
        self.inspect();
        self.save_last_good();
        if let Err(error) = written
            && self.is_missing()
        {
            self.notice = Some(format!(
                "{} is missing and cannot be written, so the default rules apply: {error}",
                printable_path(&self.path)
            ));
        }
    }

    /// Finds what [`Self::reread`] would, but writes nothing.
    pub fn inspect(&mut self) {
        self.notice = None;
        self.error = self.read().err();
        if self.rules.is_none() {
            self.rules = self.load_last_good();
        }
    }

    /// Changes what applies to one map, in the file as it is now. On an error the file is as it was.
    pub fn edit(&mut self, raw_map_name: &str, edit: Edit) -> Result<(), String> {
        self.reread();
        let (Some(rules), None) = (&self.rules, &self.error) else {
            let error = self.error().unwrap_or_default();
            return Err(format!("mend the rules file first: {error}"));
        };
        let Some(new) = rules.edited(raw_map_name, &edit)? else {
            return Ok(());
        };
        let is_unchanged = || self.is_missing() || holds(&self.path, rules.bytes());
        replace(&self.path, new.bytes(), is_unchanged).map_err(|error| {
            format!("{} cannot be replaced: {error}", printable_path(&self.path))
        })?;
        self.rules = Some(new);
        self.notice = None;
        self.save_last_good();
        Ok(())
    }

    fn read(&mut self) -> Result<(), String> {
        let known = self.rules.as_ref().map(MapRules::bytes);
        let changed = smc::read_file(&self.path, |bytes| {
            let is_new = known != Some(bytes);
            is_new.then(|| MapRules::parse(bytes)).transpose()
        });
        match changed {
            Ok(None) => {}
            Ok(rules) => self.rules = rules,
            Err(error) if !error.is_missing() => return Err(error.to_string()),
            Err(_) if self.is_missing() => self.rules = Some(MapRules::default()),
            Err(_) => {
                let path = printable_path(&self.path);
                return Err(format!("{path}: a link on this path leads nowhere"));
            }
        }
        Ok(())
    }

    /// Really absent, and not just behind a dangling link or an unreadable folder.
    fn is_missing(&self) -> bool {
        let is_absent = |path: &&Path| {
            fs::symlink_metadata(path).is_err_and(|error| error.kind() == ErrorKind::NotFound)
        };
        let nearest = self.path.ancestors().find(|path| !is_absent(path));
        nearest.is_none_or(|path| path != self.path && path.is_dir())
    }

    fn load_last_good(&mut self) -> Option<MapRules> {
        let rules = MapRules::load(&self.last_good_path).ok()?;
        // Such a copy could have been neither updated nor discarded.
        if let Err(error) = open_for_writing(&self.last_good_path) {
            self.notice = Some(format!(
                "{} is not used, since it cannot be written and may be out of date: {error}",
                printable_path(&self.last_good_path)
            ));
            return None;
        }
        Some(rules)
    }

    fn save_last_good(&mut self) {
        if let (Some(rules), None) = (&self.rules, &self.error)
            && let Err(error) = save_copy(&self.last_good_path, rules.bytes())
        {
            self.notice = Some(format!(
                "{} cannot be written, so the last good rules will not outlive a restart: {error}",
                printable_path(&self.last_good_path)
            ));
        }
    }
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    smc::read_within_limit(path).is_ok_and(|found| found == bytes)
}

fn save_copy(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if holds(path, bytes) && open_for_writing(path).is_ok() {
        return Ok(());
    }
    replace(path, bytes, || true).or_else(|_| {
        // An older copy must never pass for the last good rules. Without it there may be room.
        let _ = fs::remove_file(path).or_else(|_| open_for_writing(path)?.set_len(0));
        replace(path, bytes, || true)
    })
}
