//! NoJump Boost Fix, a SourceMod extension. `docs/architecture.md` is the map of this crate.

#[macro_use]
mod abi;
mod boost;
mod clients;
mod console;
mod engine;
mod entry;
mod extension;
mod findings;
mod forwards;
mod guard;
mod hook;
mod landing;
mod natives;
mod old_plugin;
mod policy;
mod rules_file;
mod sourcemod;

/// The name of the extension's files, its library and its main ConVar.
const NAME: &std::ffi::CStr = c"nojump_boost_fix";

/// A failure whose text is written for an operator.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
