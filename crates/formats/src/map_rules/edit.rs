//! Changes what applies to one map, and nothing else in the file.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::reader::RuleReader;
use super::{Bounds, MAX_BOXES, MapRules, PARSED, Rule, pattern, rule_at, writer};
use crate::smc::{self, Entry, Splices};

/// Starts the comments that we write. They go with their box, while the operator's stay.
const OUR_COMMENT: &str = "// nojump: ";
/// Bounds memory. A rule that comments cut into more pieces is switched instead of removed.
const MAX_STRETCHES: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// `None` returns the switch to what the patterns with wildcards say.
    Switch(Option<bool>),
    /// Each with a comment. A box that is already covered is passed over.
    AddBoxes(Vec<(Bounds, String)>),
    /// By its index in the deciding rule.
    RemoveBox(usize),
}

impl MapRules {
    /// The rules after the edit, read back from their new text. `None` if there is nothing to change.
    pub(crate) fn edited(&self, raw_map_name: &str, edit: &Edit) -> Result<Option<Self>, String> {
        let name = pattern::exact(raw_map_name)?;
        let Some((bytes, wanted)) = self.rewritten(&name, edit)? else {
            return Ok(None);
        };
        let new = Self::parse(&bytes)
            .map_err(|error| format!("the change would break the file: {}", error.cause))?;
        drop(bytes);
        let is_as_wanted = new.rule_for(&name).unwrap_or_default().acts_like(&wanted);
        if !is_as_wanted || new.digest_apart_from(&name) != self.digest_apart_from(&name) {
            return Err("the change would not read back as meant; make it by hand".into());
        }
        Ok((new.bytes != self.bytes).then_some(new))
    }

    /// The new file, and what should then apply to the map.
    fn rewritten(&self, name: &str, edit: &Edit) -> Result<Option<(Vec<u8>, Rule)>, String> {
        let text = self.text();
        let settings = |found: Option<(usize, &str)>| {
            found.map_or_else(Rule::default, |(index, _)| rule_at(&text, index))
        };
        let deciding = self.matching(name).next();
        let own_index = deciding.and_then(|(index, pattern)| (pattern == name).then_some(index));
        let current = settings(deciding);

        let mut wanted = current.clone();
        let mut new_keys = String::new();
        match edit {
            Edit::Switch(Some(is_on)) => wanted.enabled = *is_on,
            Edit::Switch(None) if own_index.is_none() => return Ok(None),
            Edit::Switch(None) => {
                let mut matching = self.matching(name);
                wanted.enabled = settings(matching.find(|&(_, pattern)| pattern != name)).enabled;
            }
            Edit::AddBoxes(boxes) => {
                new_keys = add_boxes(&mut wanted, boxes)?;
                if new_keys.is_empty() {
                    return Ok(None);
                }
            }
            Edit::RemoveBox(index) if *index < wanted.exempt.len() => {
                wanted.exempt.remove(*index);
            }
            Edit::RemoveBox(_) => {
                let count = wanted.exempt.len();
                return Err(format!("there is no such box: this map has {count}"));
            }
        }

        let mut splices = Splices::new(&text);
        match (own_index.map(|index| Layout::of(&text, index)), edit) {
            (None, Edit::AddBoxes(_)) => {
                let rule = smc::section(name, &(writer::keys(&current) + &new_keys));
                append_rule(&mut splices, &text, &rule);
            }
            (None, _) if wanted.exempt.is_empty() && wanted.keep_boosters.is_none() => {
                append_rule(
                    &mut splices,
                    &text,
                    &writer::switch_key(name, wanted.enabled),
                );
            }
            (None, _) => {
                append_rule(
                    &mut splices,
                    &text,
                    &smc::section(name, &writer::keys(&wanted)),
                );
            }
            // Left behind, it would hold the map against wildcard rules that are written later.
            (Some(own), Edit::Switch(None) | Edit::RemoveBox(_))
                if own.tokens.0.len() < MAX_STRETCHES
                    && (own.switch.is_none() || *edit == Edit::Switch(None))
                    && settings(self.matching(name).nth(1)).acts_like(&wanted) =>
            {
                remove(&mut splices, own.tokens);
            }
            (Some(_), Edit::Switch(_)) if wanted == current => return Ok(None),
            (Some(own), Edit::Switch(_)) => match own.switch {
                Some(value) => splices.replace(value, writer::switch(wanted.enabled)),
                None => splices.append(own.end.start, &writer::switch_key("fix", wanted.enabled)),
            },
            (Some(own), Edit::AddBoxes(_)) if own.is_pair => {
                splices.expand(own.end, &smc::braced(&(writer::keys(&current) + &new_keys)));
            }
            (Some(own), Edit::AddBoxes(_)) => splices.append(own.end.start, &new_keys),
            (Some(mut own), Edit::RemoveBox(index)) => {
                remove(&mut splices, own.boxes.swap_remove(*index));
            }
        }
        Ok(Some((splices.apply(&self.bytes), wanted)))
    }

    /// Sums up the rules that can decide another map, so that two texts need not be held at once.
    fn digest_apart_from(&self, name: &str) -> u64 {
        let text = self.text();
        let mut reader = RuleReader::new(&text);
        let mut hasher = DefaultHasher::new();
        for compiled in self.patterns.lines() {
            let head = reader.next_head().expect(PARSED).expect(PARSED);
            let rule = reader.rule(&head, drop).expect(PARSED);
            if compiled != name {
                (compiled, writer::keys(&rule)).hash(&mut hasher);
            }
        }
        hasher.finish()
    }
}

/// Returns the keys for the boxes that are new.
fn add_boxes(rule: &mut Rule, boxes: &[(Bounds, String)]) -> Result<String, String> {
    let mut keys = String::new();
    for (bounds, comment) in boxes {
        if rule.add_box(*bounds) {
            keys += &writer::exempt_key(bounds, comment).replacen("// ", OUR_COMMENT, 1);
        }
        if rule.exempt.len() > MAX_BOXES {
            return Err(format!("a map holds at most {MAX_BOXES} boxes"));
        }
    }
    Ok(keys)
}

fn append_rule(splices: &mut Splices, parsed_text: &str, rule: &str) {
    let mut reader = RuleReader::new(parsed_text);
    reader.nth_head(usize::MAX).expect(PARSED);
    match reader.closing_braces {
        [_, Some(maps)] => splices.append(maps, rule),
        [root, None] => splices.append(root.expect(PARSED), &smc::section("Maps", rule)),
    }
}

fn remove(splices: &mut Splices, tokens: Tokens) {
    for span in tokens.0 {
        splices.remove(span, OUR_COMMENT);
    }
}

/// Stretches of text that hold tokens and blanks, but no comment.
#[derive(Default)]
struct Tokens(Vec<Range<usize>>);

impl Tokens {
    fn add(&mut self, text: &str, token: &Range<usize>) {
        let has_room = self.0.len() < MAX_STRETCHES;
        match self.0.last_mut() {
            Some(last) if text[last.end..token.start].trim().is_empty() => last.end = token.end,
            _ => self.0.extend(has_room.then(|| token.clone())),
        }
    }

    fn add_entry(&mut self, text: &str, entry: &Entry) {
        self.add(text, &entry.name_span);
        self.add(text, &entry.value_span);
    }
}

/// Where the parts of one rule stand in the text.
#[derive(Default)]
struct Layout {
    is_pair: bool,
    tokens: Tokens,
    boxes: Vec<Tokens>,
    /// The value that switches the fix.
    switch: Option<Range<usize>>,
    /// The last token: a pair's value, or a section's `}`.
    end: Range<usize>,
}

impl Layout {
    fn of(text: &str, index: usize) -> Self {
        let mut reader = RuleReader::new(text);
        let head = reader.nth_head(index).expect(PARSED).expect(PARSED);
        let is_pair = head.value.is_some();
        let mut layout = Self {
            is_pair,
            switch: is_pair.then(|| head.value_span.clone()),
            ..Self::default()
        };
        layout.tokens.add_entry(text, &head);
        let on_key = |key: Entry| {
            layout.tokens.add_entry(text, &key);
            if key.is_named("fix") {
                layout.switch = Some(key.value_span);
            } else if key.is_named("exempt") {
                let mut tokens = Tokens::default();
                tokens.add_entry(text, &key);
                layout.boxes.push(tokens);
            }
        };
        reader.rule(&head, on_key).expect(PARSED);
        layout.end = reader.reader.span();
        if !is_pair {
            layout.tokens.add(text, &layout.end);
        }
        layout
    }
}
