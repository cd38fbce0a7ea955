//! The rules of movement, shared by the extension and `nojump`.

#![forbid(unsafe_code)]

pub mod landing;
pub mod simulation;
pub mod step;
