//! What SourceMod, plugins and operators call.

mod configs;
mod console;
mod convars;
#[expect(unsafe_code, reason = "SourceMod enters here")]
mod entry;
mod extension;
mod findings;
mod forwards;
mod loaded;
mod map_log;
#[expect(unsafe_code, reason = "plugins enter here")]
mod natives;
mod state;
mod status;

/// The name of the extension's files, its library and its main ConVar.
const NAME: &std::ffi::CStr = c"nojump_boost_fix";

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
