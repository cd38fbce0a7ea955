//! `sm nojump`.

use itertools::Itertools;
use nojump_formats::map_rules::Bounds;
use nojump_formats::printable;
use nojump_formats::rules_file::Edit;

use super::extension::Extension;
use super::status;
use crate::rules::policy::Switch;
use crate::sys::sourcemod::{Client, Connection, Host};

const USAGE: &str = "\
NoJump Boost Fix:
    status              - Whether the fix is active, and why
    spots               - This map's boosts, and where they happen
    map on|off|default  - Switch the fix on this map, for good
    exempt CLIENT       - Keep the boost around the spot where that client last lost one
    boxes               - List this map's exempt boxes
    unexempt NUMBER     - Remove one of them
    reload              - Reread the map rules";

/// How far a new box reaches from the spot. The next try starts elsewhere on the same slope.
const BOX_REACH: [[f32; 3]; 2] = [[-128.0, -128.0, -48.0], [128.0, 128.0, 96.0]];

/// The text to print.
pub fn run(extension: &mut Extension, words: &[String]) -> String {
    let command = words.first().map(|word| word.to_ascii_lowercase());
    let argument = words.iter().skip(1).join(" ");
    let edit = match &*command.unwrap_or_default() {
        "status" => return status::status(extension),
        "spots" => return spots(extension),
        "boxes" => return boxes(extension),
        "reload" => {
            extension.reread_rules();
            return status::rules(extension) + "\n" + &status::map_and_fix(extension);
        }
        "map" => switch(&argument),
        "exempt" => exempt(extension, &argument),
        "unexempt" => unexempt(extension, &argument),
        _ => return USAGE.into(),
    };
    let outcome = edit.and_then(|(edit, done)| {
        if extension.map.is_empty() {
            return Err("no map is running".into());
        }
        let edited = extension.rules_file.edit(&extension.map, edit);
        extension.follow_rules();
        edited.map(|()| done)
    });
    match outcome {
        Ok(done) => {
            log::info!("On {}, {done}.", printable(&extension.map));
            format!("Done: {done}.\n{}", status::map_and_fix(extension))
        }
        Err(cause) => format!("Not changed: {cause}."),
    }
}

/// An edit, with the words that report it.
type Planned = Result<(Edit, String), String>;

fn switch(word: &str) -> Planned {
    let (setting, done) = match word.to_ascii_lowercase().as_str() {
        "on" | "1" => (Some(true), "the map's rule now says on"),
        "off" | "0" => (Some(false), "the map's rule now says off"),
        "default" => (None, "the map is now switched as the other rules say"),
        _ => return Err("say `sm nojump map on`, `off` or `default`".into()),
    };
    Ok((Edit::Switch(setting), done.into()))
}

fn exempt(extension: &Extension, target: &str) -> Planned {
    let client = find_client(&extension.host, target)?;
    let spot = extension.moves.rule().boost.last_lost(client);
    let spot = spot.ok_or_else(|| format!("client {client} has not lost a boost on this map"))?;
    let [min, max] =
        BOX_REACH.map(|reach| std::array::from_fn(|axis| spot[axis].round() + reach[axis]));
    let bounds = Bounds::between(min, max);
    let edit = Edit::AddBoxes(vec![(bounds, "sm nojump exempt".into())]);
    Ok((edit, format!("the boost now stays in the box {bounds}")))
}

/// By index, by `#` and user ID, or by a name or a part that only one name has.
fn find_client(host: &Host, target: &str) -> Result<Client, String> {
    if target.is_empty() {
        return Err("name a client by index, #userid or name".into());
    }
    let user_id = target
        .strip_prefix('#')
        .and_then(|id| id.parse::<i32>().ok());
    let wanted = target.to_lowercase();
    let name = |player: &Connection| player.name().to_lowercase();
    let is_whole_name = host.players().any(|it| name(&it) == wanted);
    let fits = |player: &Connection| match (target.parse::<Client>(), user_id) {
        (Ok(index), _) => player.client == index,
        (_, Some(id)) => player.user_id() == id,
        _ if is_whole_name => name(player) == wanted,
        _ => name(player).contains(&wanted),
    };
    let refusal = |count| format!("{count} client matches \"{}\"", printable(target));
    let found = host.players().filter(fits).at_most_one();
    let found = found.map_err(|_| refusal("more than one"))?;
    Ok(found.ok_or_else(|| refusal("no"))?.client)
}

/// The number is that of the list that the operator saw, though the file may have changed since.
fn unexempt(extension: &mut Extension, number: &str) -> Planned {
    let index = number.parse().unwrap_or(0_usize).wrapping_sub(1);
    let bounds = extension.policy.boxes().get(index).copied();
    let bounds = bounds.ok_or("give a number from `sm nojump boxes`")?;
    extension.reread_rules();
    let index = extension.policy.boxes().iter().position(|&it| it == bounds);
    let edit = Edit::RemoveBox(index.ok_or("that box is no longer in the file")?);
    Ok((edit, format!("the box {bounds} is removed")))
}

fn boxes(extension: &Extension) -> String {
    let mut text = status::map(extension);
    for (number, bounds) in (1..).zip(extension.policy.boxes().iter()) {
        text += &format!("\nBox {number}: {bounds}");
    }
    text
}

fn spots(extension: &mut Extension) -> String {
    let hint = match extension.policy.is_on(Switch::Log) {
        true => "",
        false => "\nSpots, and boosts with the fix off, are counted only with nojump_log 1.",
    };
    extension.summary().text() + hint
}
