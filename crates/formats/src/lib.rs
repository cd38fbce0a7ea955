//! The files that operators edit, shared by the extension and `nojump`.

#![forbid(unsafe_code)]

pub mod config;
pub mod gamedata;
pub mod games;
pub mod map_rules;
pub mod platform;
mod printable;
pub mod rules_file;
pub mod smc;
pub mod sourcemod;

pub use printable::{printable, printable_path};
