//! The ABI, SourceMod's interfaces, the engine's ConVars, and patching.

#[macro_use]
pub mod abi;
pub mod convar;
pub mod flag;
pub mod guard;
pub mod hook;
pub mod module;
pub mod sourcemod;
pub mod thread;
