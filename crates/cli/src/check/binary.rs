//! Whether gamedata fits one server library.

use std::path::Path;

use anyhow::Result;
use nojump_finder::library::Library;
use nojump_finder::prologue;
use nojump_finder::resolve::{self, Candidate, Repair, Resolution};
use nojump_formats::gamedata::{Gamedata, keys};

use super::folder::GameFolder;
use super::report::{Function, LibraryReport, Unproven};
use super::{Args, game};

pub fn check(
    path: &Path,
    library: &Library,
    folder: Option<&GameFolder>,
    args: &Args,
) -> Result<LibraryReport> {
    let class = resolve::movement_class(library)?;
    let game = match &args.game {
        Some(game) => game.to_lowercase(),
        None => game::tell(library, &class, folder)?,
    };
    let game::Loaded {
        mut gamedata,
        installed,
        error,
    } = game::load(folder, &game, library.platform());
    let mut report = LibraryReport {
        path: path.display().to_string(),
        platform: library.platform().name(),
        game,
        class: class.name,
        gamedata_source: if installed { "installed" } else { "built-in" },
        problems: Vec::from_iter(
            error.map(|error| format!("the installed gamedata is broken: {error}")),
        ),
        ..LibraryReport::default()
    };
    if report.game == game::NEEDS_NO_FIX {
        report
            .problems
            .push("TF2 needs no fix: remove the extension".into());
        return Ok(report);
    }
    match resolve::resolve(&mut gamedata, library, class.vtable) {
        Ok(found) => {
            judge_functions(&found, &gamedata, &mut report);
            judge_prologue(&found.step_move[0], library, &mut report);
            report.gamedata = args.gamedata.then(|| describe(&found, library, &gamedata));
            report.layout = Some(found.layout);
            report.notes.extend(found.notes);
        }
        Err(error) => report.problems.push(error.to_string()),
    }
    for key in keys::MEMBERS {
        match gamedata.offset(key) {
            Ok(offset) => report.unproven.push(Unproven {
                key,
                claim: format!("is at offset {offset}"),
            }),
            Err(error) => report.problems.push(error.to_string()),
        }
    }
    report.unproven.push(Unproven {
        key: "ICvar and ConVar",
        claim: "have the layout that gamedata gives".into(),
    });
    Ok(report)
}

fn functions(found: &Resolution) -> [(&'static str, &[Candidate]); 3] {
    [
        (keys::STEP_MOVE, &found.step_move),
        (keys::TRY_PLAYER_MOVE, &found.try_player_move),
        (keys::PROCESS_MOVEMENT, &found.process_movement),
    ]
}

fn judge_functions(found: &Resolution, gamedata: &Gamedata, report: &mut LibraryReport) {
    let mut repairs = Vec::new();
    for (key, candidates) in functions(found) {
        report.functions.extend(
            candidates
                .iter()
                .map(|candidate| Function::new(key, candidate)),
        );
        let Some(best) = candidates.first() else {
            report.notes.push(format!(
                "{key} was not found, so the landing rule cannot be used"
            ));
            continue;
        };
        let given = gamedata.offset(key).ok();
        match (best.slot, given) {
            (Some(slot), Some(given)) if slot != given => report.problems.push(format!(
                "{key} is in slot {slot}, but gamedata says {given}"
            )),
            (Some(slot), None) => report.problems.push(format!(
                "{key} is in slot {slot}, which gamedata does not say"
            )),
            _ if candidates.len() > 1 => report
                .problems
                .push(format!("{key} has {} candidates", candidates.len())),
            _ if best.repair.is_some() => report.notes.push(format!(
                "{key}: its slot is right, so its outdated signature does no harm"
            )),
            _ => {}
        }
        if !best.recognised {
            report.unproven.push(Unproven {
                key,
                claim: "is where gamedata says".into(),
            });
        }
        repairs.extend(best.repair.clone());
    }
    report.repair = (!repairs.is_empty()).then(|| Repair::snippet(&repairs, gamedata));
}

fn judge_prologue(step_move: &Candidate, library: &Library, report: &mut LibraryReport) {
    let read = |rva: u64| library.code_at(rva.try_into().ok()?);
    let entry = step_move.rva.unwrap_or_default() as u64;
    let outcome = prologue::examine(
        read(entry).unwrap_or_default(),
        entry,
        library.platform(),
        read,
    );
    report.detourable = Some(outcome.is_ok());
    if let Err(refusal) = outcome {
        report
            .problems
            .push(format!("{} cannot be detoured: {refusal}", keys::STEP_MOVE));
    }
}

/// Gamedata for each function's best candidate.
fn describe(found: &Resolution, library: &Library, gamedata: &Gamedata) -> String {
    let mut entries = Vec::new();
    for (key, candidates) in functions(found) {
        let Some(best) = candidates.first() else {
            continue;
        };
        entries.push(Repair {
            key,
            offset: best.slot,
            signature: None,
        });
        let key = match key {
            keys::PROCESS_MOVEMENT => continue,
            keys::TRY_PLAYER_MOVE => resolve::try_player_move_signature_key(found.before_2025),
            _ => key,
        };
        let signature = best
            .rva
            .and_then(|rva| resolve::signature_for(library, rva));
        entries.push(Repair {
            key,
            offset: None,
            signature,
        });
    }
    Repair::snippet(&entries, gamedata)
}
