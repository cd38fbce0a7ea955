//! Everything that needs neither SourceMod nor a running game, shared by the extension and `nojump`.

#![forbid(unsafe_code)]

pub mod gamedata;
pub mod landing;
pub mod library;
pub mod map_rules;
pub mod platform;
pub mod prologue;
pub mod proof;
pub mod resolve;
pub mod smc;
pub mod step;
