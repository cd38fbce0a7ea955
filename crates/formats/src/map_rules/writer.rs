//! Spells rules as text, with tabs and LF.

use super::{Bounds, MAX_BOXES, Rule, pattern};
use crate::{printable, smc};

/// One map's rule, ready to paste at the end of "Maps": what `deciding` says of the map today, and
/// the new boxes with their comments. Only a comment if no rule can name the map alone.
pub fn snippet(map: &str, deciding: Option<&Rule>, exempt: &[(&str, Bounds)]) -> String {
    let name = match pattern::exact(map) {
        Ok(name) => name,
        Err(why) => return format!("// {why}\n"),
    };
    let mut rule = deciding.cloned().unwrap_or_default();
    let mut keys = keys(&rule);
    for &(comment, bounds) in exempt {
        if rule.add_box(bounds) {
            if rule.exempt.len() > MAX_BOXES {
                keys += &format!("// past the limit of {MAX_BOXES} boxes: ");
            }
            keys += &exempt_key(&bounds, comment);
        }
    }
    smc::section(&name, &keys)
}

pub fn switch(is_on: bool) -> &'static str {
    if is_on { "\"on\"" } else { "\"off\"" }
}

pub fn switch_key(name: &str, is_on: bool) -> String {
    format!("{}\t{}\n", smc::quote(name), switch(is_on))
}

pub fn exempt_key(bounds: &Bounds, comment: &str) -> String {
    match printable(comment).trim() {
        "" => format!("\"exempt\"\t\"{bounds}\"\n"),
        comment => format!("\"exempt\"\t\"{bounds}\"\t// {comment}\n"),
    }
}

/// The lines inside the rule's section.
pub fn keys(rule: &Rule) -> String {
    let fix = (!rule.enabled).then(|| switch_key("fix", false));
    let keep_boosters = (rule.keep_boosters).map(|is_on| switch_key("keep_boosters", is_on));
    let boxes = rule.exempt.iter().map(|bounds| exempt_key(bounds, ""));
    fix.into_iter().chain(keep_boosters).chain(boxes).collect()
}
