//! Which boxes the operator's rules lack, and how to add them without switching the fix on.

use std::collections::BTreeMap;
use std::path::{self, PathBuf};

use anyhow::{Result, bail, ensure};
use nojump_formats::map_rules::{self, Bounds, Edit, MapRules, Rule};
use nojump_formats::rules_file::RulesFile;
use nojump_formats::{printable, printable_path};

use super::files::{MapFile, real_path};
use super::ride::{Corners, Ride};
use crate::complain;

pub const NOT_KEPT: &str = "no";

pub struct Advice {
    /// `None` if the operator's rules are not known.
    file: Option<RulesFile>,
    boxes_all: bool,
    writes: bool,
    /// By map, each with a comment.
    boxes: BTreeMap<String, Vec<(Bounds, String)>>,
}

/// The SourceMod folder of each game folder that holds some of the maps.
fn sourcemod_folders(maps: &[MapFile]) -> Vec<PathBuf> {
    let folders = maps.iter().filter_map(|map| {
        let typed = path::absolute(&map.path).ok()?;
        // Above a `..`, only the real path's ancestors still hold it.
        let below = typed
            .ancestors()
            .take_while(|it| !it.ends_with(".."))
            .count();
        let above = typed
            .ancestors()
            .nth(below)
            .map(real_path)
            .unwrap_or_default();
        let games = typed.ancestors().take(below).chain(above.ancestors());
        games
            .filter(|game| game.is_absolute())
            .map(|game| game.join("addons/sourcemod"))
            .find(|it| it.is_dir())
    });
    let distinct: BTreeMap<_, _> = folders.map(|it| (real_path(&it), it)).collect();
    distinct.into_values().collect()
}

impl Advice {
    pub fn new(maps: &[MapFile], boxes_all: bool, writes: bool) -> Result<Self> {
        let mut file = match &sourcemod_folders(maps)[..] {
            [folder] => Some(RulesFile::new(folder)),
            _ => None,
        };
        ensure!(
            file.is_some() || !writes,
            "--write needs the maps of exactly one game folder, which is the one that holds addons/sourcemod"
        );
        file.iter_mut().for_each(RulesFile::inspect);
        if let Some(error) = file.as_ref().and_then(RulesFile::error) {
            if writes {
                bail!("mend the rules file first: {error}");
            }
            complain(&format!("the rules are left out: {error}"));
            file = None;
        }
        Ok(Self {
            file,
            boxes_all,
            writes,
            boxes: BTreeMap::new(),
        })
    }

    fn rule_for(&self, map: &str) -> Option<Rule> {
        match self.file.as_ref().and_then(RulesFile::rules) {
            Some(rules) => rules.rule_for(map),
            None => MapRules::default().rule_for(map),
        }
    }

    /// Says what keeps the flight as it is without the fix, and notes its box if that is wanted.
    pub fn consider(&mut self, map: &str, label: &str, ride: &Ride) -> &'static str {
        let Some(Corners { min, max }) = ride.exempt else {
            return "by default";
        };
        let [min, max] = [min, max].map(|corner| corner.map(|value| value as f32));
        let rule = self.rule_for(map).unwrap_or_default();
        let bounds = Bounds::between(min, max);
        let is_boxed = rule.exempt.iter().any(|it| it.covers(&bounds));
        let kept = if ride.kept_by_default && rule.keep_boosters != Some(false) {
            "by default"
        } else if is_boxed || !rule.enabled && self.file.is_some() {
            "by rule"
        } else {
            NOT_KEPT
        };
        if kept == NOT_KEPT || self.boxes_all && !is_boxed {
            let boxes = self.boxes.entry(map.into()).or_default();
            boxes.push((bounds, label.into()));
        }
        kept
    }

    /// Adds the boxes, or spells them out. Returns what to tell the operator, and what could not be done.
    pub fn give(&mut self) -> (String, Vec<String>) {
        let (mut text, mut refusals) = (String::new(), Vec::new());
        let is_off = |map: &&String| self.rule_for(map).is_some_and(|rule| !rule.enabled);
        let idle = String::from_iter(self.boxes.keys().filter(is_off).map(|map| {
            format!(
                "// The boxes of {} do nothing while its rule has \"fix\" \"off\".\n\n",
                printable(map)
            )
        }));
        if let (Some(file), true) = (&mut self.file, self.writes) {
            for (map, boxes) in std::mem::take(&mut self.boxes) {
                let (name, count) = (printable(&map), boxes.len());
                match file.edit(&map, Edit::AddBoxes(boxes)) {
                    Ok(()) => text += &format!("Boxes added for {name}: {count}.\n"),
                    Err(error) => refusals.push(format!("no box was added for {name}: {error}")),
                }
            }
            if text.is_empty() {
                text += "No box was added.\n\n";
            } else {
                let path = printable_path(file.path());
                text += &format!("They are in {path}. Run \"sm nojump reload\".\n\n");
            }
        } else if !self.boxes.is_empty() {
            text = self.instructions();
            for (map, boxes) in &self.boxes {
                let boxes = Vec::from_iter(boxes.iter().map(|(bounds, label)| (&**label, *bounds)));
                text += &map_rules::snippet(map, self.rule_for(map).as_ref(), &boxes);
                text += "\n";
            }
        }
        (text + &idle, refusals)
    }

    /// The last rule that matches decides, so one at the start can override nothing.
    fn instructions(&self) -> String {
        match &self.file {
            Some(file) => format!(
                "To exempt them, add --write, or paste these at the end of \"Maps\" in {}:\n\n",
                printable_path(file.path())
            ),
            None => format!(
                "Your rules are not known: give the game folder to have them read. Leave out a map that\n\
                 a rule of yours matches, even \"*\": that rule decides, and needs the \"exempt\" lines itself.\n\
                 To exempt the rest, paste these at the START of \"Maps\" in configs/{}:\n\n",
                map_rules::FILE_NAME
            ),
        }
    }
}
