//! `sm nojump status`.

use itertools::Itertools;
use nojump_finder::resolve::{Candidate, Function};
use nojump_formats::{printable, printable_path};

use super::extension::Extension;
use super::{configs, convars, counted, findings};
use crate::rules::policy::{Reason, Switch};
use crate::sys::sourcemod::Connection;

pub fn status(extension: &mut Extension) -> String {
    extension.log_findings();
    let step_moves = extension.moves.count_step_moves();
    let (moves, gamedata, host) = (&extension.moves, &extension.gamedata, &extension.host);
    let (game, platform) = (printable(gamedata.game()), gamedata.platform().name());
    let mut lines = vec![
        format!("NoJump Boost Fix {}", env!("CARGO_PKG_VERSION")),
        format!("Fix: {}", extension.state().describe()),
        convar(extension),
        boosters(extension),
        map(extension),
        rules(extension),
        tally(extension, step_moves),
        format!("Game: {game} on {platform}: {}", moves.resolution().layout),
        format!("SourceMod: {}", host.build),
        function(extension, Function::StepMove),
        function(extension, Function::TryPlayerMove),
    ];
    for (key, expected, proven) in moves.proof().offsets() {
        lines.push(match proven {
            Some(offset) if offset == expected => format!("{key}: {offset}, proven"),
            Some(offset) => format!("{key}: {offset}, proven; gamedata says {expected}"),
            None => format!("{key}: {expected}, awaiting a move that proves it"),
        });
    }
    lines.push(landing_rule(extension));
    lines.extend(host.players().filter_map(|it| client(extension, &it)));
    lines.extend_from_slice(&extension.warnings);
    lines.extend(configs::old_plugin_advice(host));
    let repairs = findings::repairs(moves, gamedata);
    lines.extend(findings::describe(&repairs, &[], gamedata));
    lines.join("\n")
}

pub fn map_and_fix(extension: &Extension) -> String {
    format!("{}\nFix: {}", map(extension), extension.state().describe())
}

fn setting(extension: &Extension, switch: Switch) -> String {
    let value = u8::from(extension.policy.is_on(switch));
    format!("{} {value}", convars::name(switch).to_string_lossy())
}

fn convar(extension: &Extension) -> String {
    let mut line = format!("ConVar: {}", setting(extension, Switch::Fix));
    if !extension.convars.is_ours(Switch::Fix) {
        line += ", created by a plugin or another extension";
    }
    line += &format!("; {}", setting(extension, Switch::Log));
    line.extend(configs::describe_old_config(&extension.host).map(|text| format!("; {text}")));
    line
}

fn boosters(extension: &Extension) -> String {
    let (policy, mut why) = (&extension.policy, setting(extension, Switch::KeepBoosters));
    if (policy.map_rule().as_ref()).is_some_and(|rule| rule.keep_boosters.is_some()) {
        why = format!("by the map's rule, whatever {why} says");
    }
    match extension.moves.missing_base_velocity() {
        Some(it) => format!("Boosters: not kept ({why}), as base velocity cannot be read: {it}"),
        None if policy.keeps_boosters() => format!("Boosters: kept ({why})"),
        None => format!("Boosters: not kept ({why})"),
    }
}

pub fn map(extension: &Extension) -> String {
    let (name, rule) = (printable(&extension.map), extension.policy.map_rule());
    let Some(rule) = rule.as_ref().filter(|rule| !rule.pattern.is_empty()) else {
        return format!("Map: {name}, which no rule matches");
    };
    let boxes = counted(rule.exempt.len(), "exempt box", "exempt boxes");
    let says = match rule.enabled {
        true if rule.exempt.is_empty() => "on",
        true => &format!("on, except in {boxes}"),
        false => "off",
    };
    let (pattern, line) = (printable(&rule.pattern), rule.line);
    format!("Map: {name}, for which \"{pattern}\" (line {line}) says {says}")
}

pub fn rules(extension: &Extension) -> String {
    let file = &extension.rules_file;
    let count = file.rules().map(|it| counted(it.len(), "rule", "rules"));
    let in_force = match (count, file.error()) {
        (Some(count), None) => format!("{count} from {}", printable_path(file.path())),
        (Some(count), Some(error)) => format!("the last good ones ({count}), because of {error}"),
        (None, error) => format!("none, because of {}", error.unwrap_or_default()),
    };
    let warnings = file.rules().into_iter().flat_map(|rules| rules.warnings());
    let lines = itertools::chain!([in_force], warnings, file.notice().map(String::from));
    lines.map(|line| format!("Rules: {line}")).join("\n")
}

fn tally(Extension { moves, .. }: &Extension, step_moves: u32) -> String {
    let (outcomes, missed) = (&moves.rule().boost.tally.outcomes, moves.missed_steps());
    let mut line = format!(
        "This map: {} seen, {} removed, {} kept on boosters",
        counted(step_moves as usize, "step move", "step moves"),
        counted(outcomes.removed.get(), "boost", "boosts"),
        outcomes.kept[Reason::Booster].get()
    );
    line.extend((missed > 0).then(|| format!(", {missed} left to another plugin")));
    line
}

fn function(Extension { moves, .. }: &Extension, function: Function) -> String {
    let describe = |found: &Candidate| match found.slot {
        Some(slot) => format!("slot {slot}, found by {}", found.how),
        None => format!("found by {}", found.how),
    };
    let candidates = moves.resolution().candidates[function].iter();
    match moves.proven(function) {
        Some(found) => format!("{function:?}: {}, proven", describe(found)),
        None => format!("{function:?}: {}", candidates.map(describe).join(", or ")),
    }
}

fn landing_rule(extension: &Extension) -> String {
    let (moves, setting) = (&extension.moves, setting(extension, Switch::LandingRule));
    let hook = match moves.tick_trouble() {
        Some(trouble) => &format!("unavailable: {trouble}"),
        None if moves.proven(Function::ProcessMovement).is_some() => "hooked and proven",
        None if moves.has_hooked_ticks() => "hooked, awaiting a move that proves it",
        None => "not hooked",
    };
    match extension.policy.is_on(Switch::LandingRule) {
        true => format!("Landing rule: on ({setting}), {hook}"),
        false => format!("Landing rule: off ({setting}), {hook}"),
    }
}

/// None for a client who plays by the server's settings.
fn client(extension: &Extension, player: &Connection) -> Option<String> {
    let (policy, client, name) = (&extension.policy, player.client, printable(&player.name()));
    let fix = policy.choices(client).fix;
    let landing_rule = [client, 0].map(|it| policy.landing_rule_applies(it));
    let differences = [
        (fix == Some(false)).then_some("exempt from the fix"),
        (fix == Some(true)).then_some("fix switched on by a plugin"),
        (extension.state().reason(client) == Some(Reason::Box)).then_some("in an exempt box"),
        (landing_rule == [true, false]).then_some("landing rule on"),
        (landing_rule == [false, true]).then_some("landing rule off"),
    ];
    let differences = differences.iter().flatten().join(", ");
    (!differences.is_empty()).then(|| format!("Client {client} \"{name}\": {differences}"))
}
