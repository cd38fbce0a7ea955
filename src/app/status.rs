//! `sm nojump status`.

use nojump_finder::resolve::Candidate;
use nojump_formats::{printable, printable_path};

use super::extension::Extension;
use super::{configs, counted};
use crate::rules::policy::Reason;
use crate::sys::sourcemod::Player;

pub fn status(extension: &mut Extension) -> String {
    extension.log_findings();
    let step_moves = extension.moves.count_step_moves();
    let Extension {
        moves,
        gamedata,
        host,
        ..
    } = &*extension;
    let (found, [step_move, try_player_move, _]) = (moves.resolution(), moves.proven_functions());
    let mut lines = vec![
        format!("NoJump Boost Fix {}", env!("CARGO_PKG_VERSION")),
        fix(extension),
        convar(extension),
        boosters(extension),
        map(extension),
        rules(extension),
        tally(extension, step_moves),
        format!(
            "Game: {} on {}: {}",
            printable(gamedata.game()),
            gamedata.platform().name(),
            found.layout
        ),
        format!("SourceMod: {}", host.build),
        format!("StepMove: {}", function(step_move, &found.step_move)),
        format!(
            "TryPlayerMove: {}",
            function(try_player_move, &found.try_player_move)
        ),
    ];
    lines.extend(
        moves
            .proof()
            .offsets()
            .map(|(key, expected, proven)| match proven {
                Some(offset) if offset == expected => format!("{key}: {offset}, proven"),
                Some(offset) => format!("{key}: {offset}, proven; gamedata says {expected}"),
                None => format!("{key}: {expected}, awaiting a move that proves it"),
            }),
    );
    lines.push(landing_rule(extension));
    lines.extend(
        host.players()
            .filter_map(|player| client(extension, &player)),
    );
    lines.extend_from_slice(&extension.warnings);
    lines.extend(configs::old_plugin_advice(host));
    lines.extend(extension.findings.describe_all(gamedata));
    lines.join("\n")
}

pub fn fix(extension: &Extension) -> String {
    format!("Fix: {}", extension.state().describe())
}

fn convar(extension: &Extension) -> String {
    let convars = extension.policy.convars();
    let mut line = format!("ConVar: nojump_boost_fix {}", u8::from(convars.fix.is_on()));
    if extension
        .switches
        .names()
        .next()
        .is_some_and(|(_, is_ours)| !is_ours)
    {
        line += ", created by a plugin or another extension";
    }
    line += &format!("; nojump_log {}", u8::from(convars.log.is_on()));
    line.extend(configs::describe_old_config(&extension.host).map(|text| format!("; {text}")));
    line
}

fn boosters(extension: &Extension) -> String {
    let policy = &extension.policy;
    let mut setting = format!(
        "nojump_keep_boosters {}",
        u8::from(policy.convars().keep_boosters.is_on())
    );
    if policy
        .map_rule()
        .as_ref()
        .is_some_and(|rule| rule.keep_boosters.is_some())
    {
        setting = format!("by the map's rule, whatever {setting} says");
    }
    match extension.moves.missing_base_velocity() {
        Some(cause) => {
            format!("Boosters: not kept ({setting}), as base velocity cannot be read: {cause}")
        }
        None if policy.keeps_boosters() => format!("Boosters: kept ({setting})"),
        None => format!("Boosters: not kept ({setting})"),
    }
}

pub fn map(extension: &Extension) -> String {
    let (name, rule) = (printable(&extension.map), extension.policy.map_rule());
    let Some(rule) = rule.as_ref().filter(|rule| !rule.pattern.is_empty()) else {
        return format!("Map: {name}, which no rule matches");
    };
    let says = match rule.exempt.len() {
        _ if !rule.enabled => "off".into(),
        0 => "on".into(),
        boxes => format!(
            "on, except in {}",
            counted(boxes, "exempt box", "exempt boxes")
        ),
    };
    format!(
        "Map: {name}, for which \"{}\" (line {}) says {says}",
        printable(&rule.pattern),
        rule.line
    )
}

pub fn rules(extension: &Extension) -> String {
    let file = &extension.rules_file;
    let count = file
        .rules()
        .map(|rules| counted(rules.len(), "rule", "rules"));
    let mut lines = vec![match (count, file.error()) {
        (Some(count), None) => format!("Rules: {count} from {}", printable_path(file.path())),
        (Some(count), Some(error)) => {
            format!("Rules: the last good ones ({count}), because of {error}")
        }
        (None, error) => format!("Rules: none, because of {}", error.unwrap_or_default()),
    }];
    let notes = file.rules().into_iter().flat_map(|rules| rules.warnings());
    lines.extend(
        notes
            .chain(file.notice().map(String::from))
            .map(|note| format!("Rules: {note}")),
    );
    lines.join("\n")
}

fn tally(extension: &Extension, step_moves: u32) -> String {
    let tally = &extension.moves.rule().boost.tally;
    let mut line = format!(
        "This map: {} seen, {} removed, {} kept on boosters",
        counted(step_moves as usize, "step move", "step moves"),
        counted(tally.removed(), "boost", "boosts"),
        tally.kept(Reason::Booster)
    );
    let missed = extension.moves.missed_steps();
    line.extend((missed > 0).then(|| format!(", {missed} left to another plugin")));
    line
}

fn function(proven: Option<&Candidate>, candidates: &[Candidate]) -> String {
    let describe = |found: &Candidate| match found.slot {
        Some(slot) => format!("slot {slot}, found by {}", found.how),
        None => format!("found by {}", found.how),
    };
    match proven {
        Some(found) => format!("{}, proven", describe(found)),
        None => Vec::from_iter(candidates.iter().map(describe)).join(", or "),
    }
}

fn landing_rule(extension: &Extension) -> String {
    let (moves, is_on) = (
        &extension.moves,
        extension.policy.convars().landing_rule.is_on(),
    );
    let hook = match (moves.tick_trouble(), moves.proven_functions()) {
        (Some(trouble), _) => format!("unavailable: {trouble}"),
        (None, [.., Some(_)]) => "hooked and proven".into(),
        _ if moves.has_hooked_ticks() => "hooked, awaiting a move that proves it".into(),
        _ => "not hooked".into(),
    };
    format!(
        "Landing rule: {} (nojump_vrgi {}), {hook}",
        if is_on { "on" } else { "off" },
        u8::from(is_on)
    )
}

/// None for a client who plays by the server's settings.
fn client(extension: &Extension, player: &Player) -> Option<String> {
    let (policy, client) = (&extension.policy, player.client);
    let landing_rule = policy.landing_rule_applies(client);
    let differences = [
        (
            policy.choices(client).fix == Some(false),
            "exempt from the fix",
        ),
        (
            policy.choices(client).fix == Some(true),
            "fix switched on by a plugin",
        ),
        (
            extension.state().reason(client) == Some(Reason::Box),
            "in an exempt box",
        ),
        (
            landing_rule != policy.landing_rule_applies(0),
            if landing_rule {
                "landing rule on"
            } else {
                "landing rule off"
            },
        ),
    ];
    let differences = Vec::from_iter(
        differences
            .into_iter()
            .filter_map(|(differs, text)| differs.then_some(text)),
    );
    (!differences.is_empty()).then(|| {
        format!(
            "Client {client} \"{}\": {}",
            printable(&player.name()),
            differences.join(", ")
        )
    })
}
