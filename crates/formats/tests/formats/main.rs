//! The text formats: SourceMod's syntax, and the two kinds of file that are written in it.

mod gamedata;
mod map_rules;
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

/// The same file as editors and web pages change it.
fn respellings(text: &str) -> [String; 4] {
    [
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.trim_end().to_owned(),
        text.replace('\t', "\u{a0} "),
        text.replace('\n', " \t\n"),
    ]
}
