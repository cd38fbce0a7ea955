//! The game's own libraries and objects.

pub mod convar;
pub mod game;
pub mod module;
pub mod player;
