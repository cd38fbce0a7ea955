//! Which names a custom file may use, and where they have an effect.

use std::sync::LazyLock;

use super::keys::{OLD_TRY_PLAYER_MOVE, STEP_MOVE, TRY_PLAYER_MOVE};
use super::{BEFORE_2025, BUILT_IN_TEXT, Gamedata, Table};
use crate::games::Game;
use crate::platform::Platform;

/// How the shipped file spells `name`, if it has it or its plain form.
pub fn spelling(name: &str) -> Option<String> {
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let lines = BUILT_IN_TEXT.lines();
        lines.filter_map(|line| line.split('"').nth(1)).collect()
    });
    let shipped = |name| NAMES.iter().find(|known| known.eq_ignore_ascii_case(name));
    let (key, variant) = name.split_at(name.find(" (").unwrap_or(name.len()));
    match shipped(name) {
        Some(name) => Some(name.to_string()),
        None => (BUILT_IN_TEXT.contains(variant)).then_some(format!("{}{variant}", shipped(key)?)),
    }
}

/// Why nothing reads `name` in this table, if nothing does.
pub fn why_unread(table: Table, name: &str, game: &Game) -> Option<String> {
    // CS:GO on Linux has every offset and key that is not a variant for before 2025.
    static READ: LazyLock<Gamedata> = LazyLock::new(|| Gamedata::built_in("csgo", Platform::Linux));
    let old = name.strip_suffix(BEFORE_2025);
    let reads = |&table: &Table| match table {
        Table::Offsets => READ.offset(old.unwrap_or(name)).is_ok(),
        Table::Keys => READ.key(name).is_ok(),
        Table::Signatures => [STEP_MOVE, TRY_PLAYER_MOVE, OLD_TRY_PLAYER_MOVE].contains(&name),
    };
    if !reads(&table) {
        return Some(match Table::ALL.into_iter().find(reads) {
            Some(right) => format!("it belongs under \"{right:?}\", not \"{table:?}\""),
            None => "nothing reads that name".into(),
        });
    }
    (old.is_some() && table == Table::Offsets && !game.branch.changed_in_2025)
        .then(|| format!("{} has only one layout", game.title))
}
