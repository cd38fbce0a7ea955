//! The release build of the extension, in the mock server.

#![cfg(target_os = "linux")]

mod api;
mod callgrind;
mod console;
mod faults;
mod harness;
mod landing;
mod lifecycle;
mod movement;
mod neighbours;
mod rules;
#[path = "../shell/mod.rs"]
mod shell;
#[path = "../vectors/mod.rs"]
mod vectors;
