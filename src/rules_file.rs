//! The operator's map rules, and the one that decides on this map.

use std::io::Write;
use std::path::{Path, PathBuf};

use nojump_formats::map_rules::{self, MapRules, Rule};

pub struct RulesFile {
    pub path: PathBuf,
    /// The last good rules: at first, the defaults.
    pub rules: MapRules,
    /// Why the file is not in force.
    pub error: Option<String>,
    /// Empty before the first map.
    pub map: String,
    pub deciding: Option<Rule>,
}

impl RulesFile {
    pub fn new(sourcemod_dir: &Path) -> Self {
        let path = sourcemod_dir.join("configs").join(map_rules::FILE_NAME);
        Self {
            path,
            rules: MapRules::default(),
            error: None,
            map: String::new(),
            deciding: None,
        }
    }

    pub fn reread(&mut self) {
        self.error = self.read().map(|rules| self.rules = rules).err();
        if let Some(error) = &self.error {
            log::error!("{error}. The last good map rules stay in force.");
        }
        self.deciding = self.rules.rule_for(&self.map);
    }

    fn read(&self) -> Result<MapRules, String> {
        if self.path.try_exists().is_ok_and(|exists| !exists)
            && let Err(error) = self.write_default()
        {
            return Err(format!(
                "{} is missing and cannot be written: {error}",
                self.path.display()
            ));
        }
        MapRules::load(&self.path).map_err(|error| error.to_string())
    }

    fn write_default(&self) -> std::io::Result<()> {
        self.path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let written =
            std::fs::File::create_new(&self.path)?.write_all(map_rules::DEFAULT_TEXT.as_bytes());
        // A file cut short by a full disk would be read as the operator's from then on.
        written.inspect_err(|_| drop(std::fs::remove_file(&self.path)))
    }
}
