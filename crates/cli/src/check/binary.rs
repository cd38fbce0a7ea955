//! Whether gamedata fits one server library.

use std::path::Path;

use anyhow::Result;
use nojump_finder::library::Library;
use nojump_finder::prologue;
use nojump_finder::resolve::Function::{ProcessMovement, StepMove, TryPlayerMove};
use nojump_finder::resolve::{self, Candidate, Repair, Resolution};
use nojump_formats::gamedata::{self, Gamedata, Table, keys};

use super::folder::GameFolder;
use super::report::{Function, LibraryReport, Unproven};
use super::{Args, game};

pub fn check(
    path: &Path,
    library: &Library,
    folder: Option<&GameFolder>,
    args: &Args,
) -> Result<LibraryReport> {
    let class = resolve::movement_class(library).map_err(anyhow::Error::msg)?;
    let game = match &args.game {
        Some(game) => game.to_lowercase(),
        None => game::tell(library, &class, folder)?,
    };
    let platform = library.platform;
    let sourcemod = folder.map(|folder| &folder.sourcemod);
    let installed = sourcemod
        .filter(|path| path.join("gamedata").join(gamedata::FILE_NAME).exists())
        .map(|path| Gamedata::load(path, &game, platform));
    let mut report = LibraryReport {
        path: path.display().to_string(),
        platform: platform.name(),
        game: game.clone(),
        class: class.name.clone(),
        gamedata_source: "installed",
        ..LibraryReport::default()
    };
    let broken = |error| {
        report
            .problems
            .push(format!("the installed gamedata is broken: {error}"))
    };
    let mut gamedata = installed
        .and_then(|it| it.map_err(broken).ok())
        .unwrap_or_else(|| {
            report.gamedata_source = "built-in";
            Gamedata::built_in(&game, platform)
        });
    report.notes.extend_from_slice(gamedata.warnings());
    if let Some(refusal) = game::refusal(library, &class, &gamedata, folder) {
        report.problems.push(refusal);
        return Ok(report);
    }
    (report.problems).extend(game::unfit_entries(library, &gamedata, folder));
    match resolve::resolve(&mut gamedata, library, class.vtable) {
        Ok(found) => {
            judge_functions(&found, &gamedata, &mut report);
            judge_prologue(&found.candidates[StepMove][0], library, &mut report);
            report.gamedata = args.gamedata.then(|| describe(&found, library, &gamedata));
            report.layout = Some(found.layout);
            report.notes.extend(found.notes);
        }
        Err(error) => report.problems.push(error),
    }
    for key in keys::MEMBERS {
        match gamedata.offset(key) {
            Ok(offset) => report.unproven.push(Unproven {
                key,
                claim: format!("is at offset {offset}{}", origin(&gamedata, key)),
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

/// Where a custom offset is set, and what it replaces.
fn origin(gamedata: &Gamedata, key: &str) -> String {
    let shipped = gamedata.shipped().offset(key);
    match (gamedata.source(Table::Offsets, key), shipped) {
        (Some(source), Ok(shipped)) => format!(" ({source}; the shipped file says {shipped})"),
        (Some(source), Err(_)) => format!(" ({source})"),
        (None, _) => String::new(),
    }
}

fn judge_functions(found: &Resolution, gamedata: &Gamedata, report: &mut LibraryReport) {
    let mut repairs = Vec::new();
    for (function, candidates) in &found.candidates {
        let key = function.key();
        (report.functions).extend(candidates.iter().map(|it| Function::new(key, it)));
        let Some(best) = candidates.first() else {
            let note = format!("{key} was not found, so the landing rule cannot be used");
            report.notes.push(note);
            continue;
        };
        let given = gamedata.offset(key).ok();
        let says = given.map_or("nothing".into(), |slot| slot.to_string()) + &origin(gamedata, key);
        let is_needed = function != ProcessMovement;
        match best.slot {
            Some(slot) if best.repair.is_some() && given != Some(slot) && best.recognised => {
                (report.problems)
                    .push(format!("{key} is in slot {slot}, but gamedata says {says}"));
            }
            _ if !best.recognised && is_needed => report.problems.push(format!(
                "{key} is unconfirmed: gamedata says {says}, but neither a symbol nor the code's \
                 structure bears that out. The fix is not active until moves prove it"
            )),
            _ if !best.recognised => {}
            _ if candidates.len() > 1 => {
                (report.problems).push(format!("{key} has {} candidates", candidates.len()));
            }
            _ if let Some(repair) = &best.repair => report.notes.push(format!(
                "{key}: its slot is right, so its outdated signature does no harm{}",
                String::from_iter(repair.overrules.iter().map(|source| format!(" ({source})")))
            )),
            _ => {}
        }
        if best.recognised {
            repairs.extend(best.repair.clone());
        } else {
            let claim = format!("is where gamedata says{}", origin(gamedata, key));
            report.unproven.push(Unproven { key, claim });
        }
    }
    report.repair = (!repairs.is_empty()).then(|| Repair::snippet(&repairs, gamedata));
}

fn judge_prologue(step_move: &Candidate, library: &Library, report: &mut LibraryReport) {
    let read = |rva: u64| library.code_at(rva.try_into().ok()?);
    let entry = step_move.rva.unwrap_or_default() as u64;
    let outcome = prologue::examine(entry, library.platform, read);
    report.detourable = Some(outcome.is_ok());
    if let Err(refusal) = outcome {
        report
            .problems
            .push(format!("{} cannot be detoured: {refusal}", keys::STEP_MOVE));
    }
}

/// Gamedata for each function's best candidate.
fn describe(found: &Resolution, library: &Library, gamedata: &Gamedata) -> String {
    let (mut offsets, mut signatures) = (Vec::new(), Vec::new());
    for (function, candidates) in &found.candidates {
        let key = function.key();
        let Some(best) = candidates.first() else {
            continue;
        };
        offsets.extend(best.slot.map(|slot| (key, slot)));
        let key = match function {
            ProcessMovement => continue,
            TryPlayerMove if found.before_2025 => keys::OLD_TRY_PLAYER_MOVE,
            _ => key,
        };
        let signature = (best.rva).and_then(|rva| resolve::signature_for(library, rva));
        signatures.extend(signature.map(|signature| (key, signature)));
    }
    let signatures = Vec::from_iter(signatures.iter().map(|(key, it)| (*key, it)));
    gamedata::snippet(gamedata.game(), gamedata.platform(), &offsets, &signatures)
}
