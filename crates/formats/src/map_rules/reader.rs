//! Walks the rules of a file, one at a time.

use super::{MAX_BOXES, Rule};
use crate::smc::{Entry, Error, Reader};

/// The sections around every rule, from the outside in.
const SECTIONS: [&str; 2] = ["NoJumpBoostFix", "Maps"];

pub struct RuleReader<'a> {
    pub reader: Reader<'a>,
    /// How many of [`SECTIONS`] are open.
    depth: usize,
    /// Where the latest of each of [`SECTIONS`] has its `}`.
    pub closing_braces: [Option<usize>; 2],
}

impl<'a> RuleReader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            reader: Reader::new(text),
            depth: 0,
            closing_braces: [None; 2],
        }
    }

    /// The entry that starts the next rule. Read the rest with [`Self::rule`].
    pub fn next_head(&mut self) -> Result<Option<Entry<'a>>, Error> {
        loop {
            match (self.reader.next_entry()?, SECTIONS.get(self.depth)) {
                (Some(head), None) => return Ok(Some(head)),
                (Some(entry), Some(name)) if entry.is_section(name) => self.depth += 1,
                (Some(entry), Some(name)) => {
                    return Err(entry.unexpected(&format!("the section {name:?}")));
                }
                (None, _) if self.depth > 0 => {
                    self.depth -= 1;
                    self.closing_braces[self.depth] = Some(self.reader.span().start);
                }
                (None, _) if self.closing_braces[0].is_some() => return Ok(None),
                // More likely an upload that was cut short than a wish to drop every rule.
                (None, _) => {
                    let cause = "the file is empty; delete it to get the default rules back";
                    return Err(Error::new(1, cause));
                }
            }
        }
    }

    /// As [`Self::next_head`], after passing over `count` rules.
    pub fn nth_head(&mut self, count: usize) -> Result<Option<Entry<'a>>, Error> {
        for _ in 0..count {
            match self.next_head()? {
                Some(head) => self.reader.skip(&head)?,
                None => break,
            }
        }
        self.next_head()
    }

    /// Reads the rule that starts with `head`, and hands each key in its section to `on_key`.
    pub fn rule(&mut self, head: &Entry, mut on_key: impl FnMut(Entry<'a>)) -> Result<Rule, Error> {
        let mut rule = Rule {
            pattern: head.name.to_string(),
            line: head.line,
            ..Rule::default()
        };
        if let Some(value) = &head.value {
            rule.enabled = switch(head, value)?;
            return Ok(rule);
        }
        while let Some(key) = self.reader.next_entry()? {
            match &key.value {
                Some(value) if key.is_named("fix") => rule.enabled = switch(&key, value)?,
                Some(value) if key.is_named("keep_boosters") => {
                    rule.keep_boosters = Some(switch(&key, value)?);
                }
                Some(value) if key.is_named("exempt") => {
                    if rule.exempt.len() == MAX_BOXES {
                        return Err(key.error(format!("a rule holds at most {MAX_BOXES} boxes")));
                    }
                    let bounds = value.parse().map_err(|why: String| key.error(why))?;
                    rule.exempt.push(bounds);
                }
                _ => return Err(key.unexpected(r#"the key "fix", "keep_boosters" or "exempt""#)),
            }
            on_key(key);
        }
        Ok(rule)
    }
}

fn switch(entry: &Entry, value: &str) -> Result<bool, Error> {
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
