//! StepMove with its moves and traces answered from a vector file.

use serde_json::Value;

use crate::Result;
use crate::commands::Args;
use crate::game::{Body, Player, Script, State};
use crate::world::{Vector, World};

pub fn replay(args: Args) -> Result {
    let path = args.word(0);
    let text = std::fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        if !line.trim().is_empty() {
            println!(
                "{}",
                step(line).map_err(|error| format!("{path}: line {number}: {error}"))?
            );
        }
    }
    Ok(())
}

fn step(line: &str) -> Result<State> {
    let line: Value = serde_json::from_str(line)?;
    let number = |path: &str| -> Result<f32> {
        let found = line.pointer(path).and_then(Value::as_f64);
        Ok(found.ok_or_else(|| format!("there is no number at {path}"))? as f32)
    };
    let vector = |path: &str| -> Result<Vector> {
        let [x, y, z] = [0, 1, 2].map(|axis| number(&format!("{path}/{axis}")));
        Ok(Vector([x?, y?, z?]))
    };
    let state = |path: &str| -> Result<State> {
        Ok(State {
            origin: vector(&format!("{path}/origin"))?,
            velocity: vector(&format!("{path}/velocity"))?,
            step_height: number(&format!("{path}/step_height")).unwrap_or(0.0),
        })
    };
    let normal_z = number("/drop/normal_z")?;
    let normal_x = if normal_z == 0.0 {
        0.0
    } else {
        -(1.0 - normal_z * normal_z).max(0.0).sqrt()
    };
    let script = Script {
        down: state("/down")?,
        up: state("/up")?,
        raised: vector("/raised")?,
        drop_end: vector("/drop/end")?,
        drop_normal: Vector([normal_x, 0.0, normal_z]),
        drop_solid: line["drop"]["solid"] == true,
    };
    let start = state("/start")?;
    let yaw = start.velocity.0[1].atan2(start.velocity.0[0]).to_degrees();
    World {
        frametime: number("/frametime")?,
        ..World::empty()
    }
    .install();
    let player =
        Player::get()?.edit(|body| *body = Body::running(start.origin, start.velocity, yaw));
    Ok(player.step(start.step_height, Some(&script)).result)
}
