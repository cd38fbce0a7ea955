//! The text formats: SourceMod's syntax, the two kinds of file that are written in it, and the
//! engine's .cfg files.

mod config;
mod edit;
mod gamedata;
mod map_rules;
mod printable;
mod rules_file;
mod smc;
mod sourcemod;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

#[track_caller]
fn assert_refused<T>(result: Result<T, nojump_formats::smc::Error>, line: usize, cause: &str) {
    let message = result.err().expect("an error").to_string();
    let fits = message.starts_with(&format!("line {line}: ")) && message.contains(cause);
    assert!(fits, "wanted line {line} and {cause:?}, got: {message}");
}

/// UTF-8 without and with a BOM, and UTF-16 in both byte orders.
fn encodings(text: &str) -> [Vec<u8>; 4] {
    let marked = format!("\u{feff}{text}");
    let units = || marked.encode_utf16();
    [
        text.into(),
        marked.clone().into(),
        units().flat_map(u16::to_le_bytes).collect(),
        units().flat_map(u16::to_be_bytes).collect(),
    ]
}

/// The same file as editors and web pages change it.
fn respellings(text: &str) -> [String; 6] {
    [
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace('\n', "\r"),
        text.replace('\n', "\r") + "\n",
        text.trim_end().to_owned(),
        text.replace('\t', "\u{a0} "),
        text.replace('\n', " \t\n"),
    ]
}
