//! The operator's rules for where the fix applies: by map, and by box within a map.

mod bounds;
mod edit;
mod pattern;
mod reader;
mod writer;

use std::borrow::Cow;
use std::path::Path;

use crate::smc;
pub use crate::smc::FileError as Error;
pub use bounds::Bounds;
pub use edit::Edit;
pub use pattern::plain_name;
use reader::RuleReader;
pub use writer::snippet;

pub const FILE_NAME: &str = "nojump_boost_fix.cfg";
/// The commented file that is written when there is none.
pub const DEFAULT_TEXT: &str = include_str!("map_rules/default.cfg");
/// Every box of the current map's rule is tested in every step move.
pub const MAX_BOXES: usize = 64;
/// Further ones are only counted.
pub const MAX_WARNINGS: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// As the operator wrote it.
    pub pattern: String,
    pub line: usize,
    pub enabled: bool,
    /// Overrides the ConVar on this map.
    pub keep_boosters: Option<bool>,
    /// Where the engine's behaviour stays.
    pub exempt: Vec<Bounds>,
}

/// What applies to a map that no rule matches.
impl Default for Rule {
    fn default() -> Self {
        Self {
            pattern: String::new(),
            line: 0,
            enabled: true,
            keep_boosters: None,
            exempt: Vec::new(),
        }
    }
}

impl Rule {
    fn acts_like(&self, other: &Self) -> bool {
        self.enabled == other.enabled
            && self.keep_boosters == other.keep_boosters
            && self.exempt == other.exempt
    }

    /// Adds the box unless another already covers it.
    fn add_box(&mut self, new: Bounds) -> bool {
        let is_new = !self.exempt.iter().any(|known| known.covers(&new));
        self.exempt.extend(is_new.then_some(new));
        is_new
    }
}

/// A valid file. A rule is read from it on demand, since a `Rule` can be many times its text.
#[derive(Clone, Debug, PartialEq)]
pub struct MapRules {
    bytes: Vec<u8>,
    /// The compiled patterns in the file's order, one on each line.
    patterns: String,
    len: usize,
    warnings: Vec<smc::Error>,
    unlisted_warnings: usize,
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
        let mut rules = Self {
            bytes: Vec::new(),
            patterns: String::new(),
            len: 0,
            warnings: Vec::new(),
            unlisted_warnings: 0,
        };
        rules.index(&smc::decode(bytes)?)?;
        rules.patterns.shrink_to_fit();
        rules.bytes = bytes.to_vec();
        Ok(rules)
    }

    fn index(&mut self, text: &str) -> Result<(), smc::Error> {
        let mut reader = RuleReader::new(text);
        while let Some(head) = reader.next_head()? {
            let compiled = pattern::compile(&head.name).map_err(|why| head.error(why))?;
            reader.rule(&head, drop)?;
            let hides_others = self.len > 0 && compiled == "*";
            let doubt = pattern::doubt(&head.name, &compiled)
                .or(hides_others.then_some("overrides every rule above it; put it first"));
            match doubt {
                Some(_) if self.warnings.len() == MAX_WARNINGS => self.unlisted_warnings += 1,
                Some(doubt) => {
                    let warning = head.error(format!("the pattern {:?} {doubt}", head.name));
                    self.warnings.push(warning);
                }
                None => {}
            }
            self.patterns.extend([&compiled, "\n"]);
            self.len += 1;
        }
        Ok(())
    }

    /// The last rule whose pattern matches.
    pub fn rule_for(&self, raw_map_name: &str) -> Option<Rule> {
        let (index, _) = self.matching(&plain_name(raw_map_name)).next()?;
        Some(rule_at(&self.text(), index))
    }

    /// The index and pattern of each rule that matches a plain name, the last one first.
    fn matching(&self, name: &str) -> impl Iterator<Item = (usize, &str)> {
        let latest_first = (0..self.len).rev().zip(self.patterns.lines().rev());
        latest_first.filter(move |(_, compiled)| pattern::matches(compiled, name))
    }

    /// Rules that are valid but hardly what was meant, each as `line N: cause`.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let unlisted = self.unlisted_warnings;
        let rest = (unlisted > 0).then(|| format!("later lines: {unlisted} more such warnings"));
        self.warnings.iter().map(ToString::to_string).chain(rest)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn text(&self) -> Cow<'_, str> {
        smc::decode(&self.bytes).expect(PARSED)
    }
}

const PARSED: &str = "the file has been parsed before";

fn rule_at(parsed_text: &str, index: usize) -> Rule {
    let mut reader = RuleReader::new(parsed_text);
    let head = reader.nth_head(index).expect(PARSED).expect(PARSED);
    reader.rule(&head, drop).expect(PARSED)
}
