//! The SourceMod extension.
