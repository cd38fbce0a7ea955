//! The files that operators edit, shared by the extension and `nojump`.

#![forbid(unsafe_code)]

pub mod gamedata;
pub mod map_rules;
pub mod platform;
pub mod smc;
pub mod sourcemod;
