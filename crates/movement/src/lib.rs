//! The rules of movement, shared by the extension and `nojump`.

#![forbid(unsafe_code)]

pub mod landing;
pub mod step;
