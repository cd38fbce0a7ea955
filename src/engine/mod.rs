//! The game's own libraries and objects.

pub mod convar;
mod convar_layout;
pub mod game;
pub mod module;
pub mod player;
