//! NoJump Boost Fix, a SourceMod extension. `docs/architecture.md` is the map of this crate.

// Each uses only those before it.
#[macro_use]
mod sys;

mod moves;

#[forbid(unsafe_code)]
mod rules;

#[deny(unsafe_code)]
mod app;

/// A failure whose text is written for an operator.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
