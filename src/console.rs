//! `sm nojump`.

use nojump_finder::resolve::Candidate;

use crate::extension::Extension;
use crate::findings::UNCONFIRMED;
use crate::old_plugin;
use crate::sourcemod::Player;

const USAGE: &str = "\
NoJump Boost Fix:
    status           - Whether the fix is active, and why
    reload           - Reread the map rules";

/// The text to print.
pub fn run(extension: &mut Extension, subcommand: &str) -> String {
    match subcommand.to_ascii_lowercase().as_str() {
        "status" => {
            extension.maintain();
            status(extension)
        }
        "reload" => {
            extension.reload_rules();
            [rules(extension), map(extension), fix(extension)].join("\n")
        }
        _ => USAGE.into(),
    }
}

fn status(extension: &Extension) -> String {
    let (gamedata, resolution) = (&extension.gamedata, &extension.game.resolution);
    let proven = extension.boost.proven_functions();
    let [step_move, try_player_move] =
        [(0, &resolution.step_move), (1, &resolution.try_player_move)]
            .map(|(index, candidates)| function(proven.map(|proven| proven[index]), candidates));
    let mut lines = vec![
        format!("NoJump Boost Fix {}", env!("CARGO_PKG_VERSION")),
        fix(extension),
        convar(extension),
        map(extension),
        rules(extension),
        tally(extension),
        format!(
            "Game: {} on {}: {}",
            gamedata.game(),
            gamedata.platform().name(),
            resolution.layout
        ),
        format!("StepMove: {step_move}"),
        format!("TryPlayerMove: {try_player_move}"),
    ];
    lines.extend(
        extension
            .boost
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
        extension
            .host
            .players()
            .filter_map(|player| client(extension, &player)),
    );
    lines.extend(extension.findings.describe_repairs(gamedata));
    lines.extend(old_plugin::advice(&extension.host));
    lines.join("\n")
}

fn fix(extension: &Extension) -> String {
    if !extension.policy.fix.is_on() {
        "Fix: off, because nojump_boost_fix is 0".into()
    } else if let Some(rule) = extension
        .rules
        .deciding
        .as_ref()
        .filter(|rule| !rule.enabled)
    {
        format!("Fix: off, because of the map rule \"{}\"", rule.pattern)
    } else if let Some(fault) = extension.boost.fault() {
        format!("Fix: off, because {fault}")
    } else if extension.boost.is_unconfirmed() {
        format!("Fix: unconfirmed. {UNCONFIRMED}")
    } else {
        "Fix: active".into()
    }
}

fn convar(extension: &Extension) -> String {
    let switch = &extension.policy.fix;
    let mut line = format!("ConVar: nojump_boost_fix {}", u8::from(switch.is_on()));
    if switch.is_adopted() {
        line += ", created by a plugin";
    }
    if old_plugin::has_config(&extension.host) {
        line += &format!("; {} runs at each map start", old_plugin::CONFIG);
    }
    line
}

fn map(extension: &Extension) -> String {
    let name = &extension.rules.map;
    let Some(rule) = &extension.rules.deciding else {
        return format!("Map: {name}, which no rule matches");
    };
    let verdict = match rule.exempt.len() {
        _ if !rule.enabled => "off".into(),
        0 => "on".into(),
        boxes => format!(
            "on, except in {}",
            counted(boxes, "exempt box", "exempt boxes")
        ),
    };
    format!(
        "Map: {name}, for which \"{}\" (line {}) says {verdict}",
        rule.pattern, rule.line
    )
}

fn rules(extension: &Extension) -> String {
    let file = &extension.rules;
    let rules = counted(file.rules.len(), "rule", "rules");
    match &file.error {
        None => format!("Rules: {rules} from {}", file.path.display()),
        Some(error) => format!("Rules: the last good ones ({rules}), because of {error}"),
    }
}

fn tally(extension: &Extension) -> String {
    let tally = extension.boost.tally();
    let moves = counted(tally.step_moves.get(), "step move", "step moves");
    let boosts = counted(tally.boosts_removed.get(), "boost", "boosts");
    match tally.unexplained.get() {
        0 => format!("This map: {moves} seen, {boosts} removed"),
        others => {
            format!("This map: {moves} seen, {boosts} removed, {others} left to another plugin")
        }
    }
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
    let setting = if extension.policy.landing_rule.is_on() {
        "on (nojump_vrgi 1)"
    } else {
        "off (nojump_vrgi 0)"
    };
    let hook = match &extension.landing {
        None => "not hooked".into(),
        Some(Err(error)) => format!("unavailable: {error}"),
        Some(Ok(landing)) => match landing.fault() {
            Some(fault) => format!("unavailable: {fault}"),
            None if landing.is_proven() => "hooked and proven".into(),
            None => "hooked, awaiting a move that proves it".into(),
        },
    };
    format!("Landing rule: {setting}, {hook}")
}

/// None for a client who plays by the server's settings.
fn client(extension: &Extension, player: &Player) -> Option<String> {
    let policy = &extension.policy;
    let landing_rule = policy.landing_rule_applies(player.client);
    let differences = [
        (
            policy.clients.settings(player.client).exempt,
            "exempt from the fix",
        ),
        (extension.is_in_exempt_spot(player), "in an exempt box"),
        (
            landing_rule != policy.landing_rule.is_on(),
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
            "Client {} {:?}: {}",
            player.client,
            player.name(),
            differences.join(", ")
        )
    })
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
