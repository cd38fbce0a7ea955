//! The release build of the extension, in the mock server.

#![cfg(target_os = "linux")]

mod api;
mod boosters;
mod budgets;
mod callgrind;
mod cases;
mod choices;
mod console;
mod faults;
mod harness;
mod hooks;
mod landing;
mod lifecycle;
mod movement;
mod neighbours;
mod rollout;
mod rules;
#[path = "../shell/mod.rs"]
mod shell;
mod sourcemod;
mod truth;
#[path = "../vectors/mod.rs"]
mod vectors;
