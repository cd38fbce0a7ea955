//! The operator's rules for where the fix applies: by map, and by box within a map.

mod bounds;
mod pattern;

use std::path::Path;

pub use crate::smc::FileError as Error;
use crate::smc::{self, Entry, Reader};
pub use bounds::{Bounds, Spots};
pub use pattern::plain_name;

pub const FILE_NAME: &str = "nojump_boost_fix.cfg";
/// The commented file that is written when there is none.
pub const DEFAULT_TEXT: &str = include_str!("map_rules/default.cfg");
/// Every box of the current map's rule is tested in every step move.
pub const MAX_BOXES: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// As the operator wrote it.
    pub pattern: String,
    pub line: usize,
    pub enabled: bool,
    /// Where the engine's behaviour stays.
    pub exempt: Vec<Bounds>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MapRules {
    /// Each rule with its compiled pattern, in the file's order.
    rules: Vec<(String, Rule)>,
}

impl Default for MapRules {
    fn default() -> Self {
        Self::parse(DEFAULT_TEXT.as_bytes()).expect("the default rules parse")
    }
}

impl MapRules {
    pub fn load(path: &Path) -> Result<Self, Error> {
        smc::read_file(path, Self::parse)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, smc::Error> {
        let text = smc::decode(bytes)?;
        let mut reader = Reader::new(&text);
        let mut rules = Vec::new();
        let mut has_root = false;
        while enter(&mut reader, "NoJumpBoostFix")? {
            has_root = true;
            while enter(&mut reader, "Maps")? {
                while let Some(entry) = reader.next_entry()? {
                    let compiled = pattern::compile(&entry.name).map_err(|why| entry.error(why))?;
                    rules.push((compiled, read_rule(&mut reader, entry)?));
                }
            }
        }
        // More likely an upload that was cut short than a wish to drop every rule.
        if !has_root {
            let cause = "the file is empty; delete it to get the default rules back";
            return Err(smc::Error::new(1, cause));
        }
        Ok(Self { rules })
    }

    /// The last rule whose pattern matches.
    pub fn rule_for(&self, raw_map_name: &str) -> Option<&Rule> {
        let name = plain_name(raw_map_name);
        let mut latest_first = self.rules.iter().rev();
        latest_first.find_map(|(compiled, rule)| pattern::matches(compiled, &name).then_some(rule))
    }

    pub fn len(&self) -> usize {
        self.rules.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }
}

/// Enters the next section, which must be called `name`. False if there is none.
fn enter(reader: &mut Reader, name: &str) -> Result<bool, smc::Error> {
    match reader.next_entry()? {
        Some(entry) if !entry.is_section(name) => {
            Err(entry.unexpected(&format!("the section {name:?}")))
        }
        entry => Ok(entry.is_some()),
    }
}

fn read_rule(reader: &mut Reader, entry: Entry) -> Result<Rule, smc::Error> {
    let mut rule = Rule {
        pattern: entry.name.to_string(),
        line: entry.line,
        enabled: true,
        exempt: Vec::new(),
    };
    if let Some(value) = &entry.value {
        rule.enabled = switch(&entry, value)?;
        return Ok(rule);
    }
    while let Some(setting) = reader.next_entry()? {
        match &setting.value {
            Some(value) if setting.is_named("fix") => rule.enabled = switch(&setting, value)?,
            Some(value) if setting.is_named("exempt") => {
                if rule.exempt.len() == MAX_BOXES {
                    return Err(setting.error(format!("a rule holds at most {MAX_BOXES} boxes")));
                }
                let bounds = value.parse().map_err(|why: String| setting.error(why))?;
                rule.exempt.push(bounds);
            }
            _ => return Err(setting.unexpected("the key \"fix\" or \"exempt\"")),
        }
    }
    Ok(rule)
}

fn switch(entry: &Entry, value: &str) -> Result<bool, smc::Error> {
    let any_of = |words: [&str; 4]| words.iter().any(|w| w.eq_ignore_ascii_case(value.trim()));
    if any_of(["on", "1", "true", "yes"]) {
        Ok(true)
    } else if any_of(["off", "0", "false", "no"]) {
        Ok(false)
    } else {
        Err(entry.error(format!(
            "{:?} is set to {value:?}; use on/off, 1/0, true/false or yes/no",
            entry.name
        )))
    }
}

/// One map's rule, ready to paste inside "Maps". Each box comes with a comment.
pub fn snippet(map: &str, exempt: &[(&str, Bounds)]) -> String {
    let name = plain_name(map).replace(pattern::is_stray, "?");
    let mut text = format!("{}\n{{\n", smc::quote(&name));
    for (index, (comment, bounds)) in exempt.iter().enumerate() {
        text += "\t";
        if index >= MAX_BOXES {
            text += &format!("// past the limit of {MAX_BOXES} boxes: ");
        }
        text += &format!("\"exempt\"\t\"{bounds}\"");
        if !comment.is_empty() {
            text += &format!("\t// {}", comment.replace(char::is_control, " "));
        }
        text += "\n";
    }
    text + "}\n"
}
