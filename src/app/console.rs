//! `sm nojump`.

use nojump_formats::map_rules::Bounds;
use nojump_formats::printable;
use nojump_formats::rules_file::Edit;

use super::extension::Extension;
use super::status;
use crate::sys::sourcemod::{Client, Host};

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
    let (command, argument) = words
        .split_first()
        .map_or_else(Default::default, |(first, rest)| {
            (first.to_ascii_lowercase(), rest.join(" "))
        });
    let edit = match command.as_str() {
        "status" => return status::status(extension),
        "spots" => return spots(extension),
        "boxes" => return boxes(extension),
        "reload" => {
            extension.reread_rules();
            return [status::rules, status::map, status::fix]
                .map(|line| line(extension))
                .join("\n");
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
            format!(
                "Done: {done}.\n{}\n{}",
                status::map(extension),
                status::fix(extension)
            )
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
    let bounds = Bounds { min, max };
    Ok((
        Edit::AddBoxes(vec![(bounds, "sm nojump exempt".into())]),
        format!("the boost now stays in the box {bounds}"),
    ))
}

/// By index, by `#` and user ID, or by a name or a part that only one name has.
fn find_client(host: &Host, target: &str) -> Result<Client, String> {
    if target.is_empty() {
        return Err("name a client by index, #userid or name".into());
    }
    let user_id = target
        .strip_prefix('#')
        .and_then(|id| id.parse::<i32>().ok());
    let matching = |fits: &dyn Fn(String) -> bool| {
        Vec::from_iter(
            host.players()
                .filter(|player| fits(player.name().to_lowercase()))
                .map(|player| player.client),
        )
    };
    let wanted = target.to_lowercase();
    let found = match (target.parse::<Client>(), user_id) {
        (Ok(index), _) => Vec::from_iter(host.player(index).map(|player| player.client)),
        (_, Some(id)) => Vec::from_iter(
            host.players()
                .find(|player| player.user_id() == id)
                .map(|player| player.client),
        ),
        _ => Some(matching(&|name| name == wanted))
            .filter(|exact| !exact.is_empty())
            .unwrap_or_else(|| matching(&|name| name.contains(&wanted))),
    };
    match found[..] {
        [client] => Ok(client),
        [] => Err(format!("no client matches \"{}\"", printable(target))),
        _ => Err(format!(
            "more than one client matches \"{}\"",
            printable(target)
        )),
    }
}

/// The number is that of the list that the operator saw, though the file may have changed since.
fn unexempt(extension: &mut Extension, number: &str) -> Planned {
    let index = number
        .parse::<usize>()
        .ok()
        .and_then(|number| number.checked_sub(1));
    let bounds = index.and_then(|index| extension.policy.boxes().get(index).copied());
    let bounds = bounds.ok_or("give a number from `sm nojump boxes`")?;
    extension.reread_rules();
    let index = extension
        .policy
        .boxes()
        .iter()
        .position(|&listed| listed == bounds);
    let index = index.ok_or("that box is no longer in the file")?;
    Ok((
        Edit::RemoveBox(index),
        format!("the box {bounds} is removed"),
    ))
}

fn boxes(extension: &Extension) -> String {
    let boxes = extension.policy.boxes();
    let listed = (1..)
        .zip(boxes.iter())
        .map(|(number, bounds)| format!("Box {number}: {bounds}"));
    Vec::from_iter([status::map(extension)].into_iter().chain(listed)).join("\n")
}

fn spots(extension: &mut Extension) -> String {
    let hint = match extension.policy.convars().log.is_on() {
        true => "",
        false => "\nSpots, and boosts with the fix off, are counted only with nojump_log 1.",
    };
    extension.summary().text() + hint
}
