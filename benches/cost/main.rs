//! Prints what the extension and the tool cost. Arguments choose sections by name.

#[path = "../../tests/server/callgrind.rs"]
mod callgrind;
#[path = "../../tests/server/cases.rs"]
mod cases;
#[path = "../../tests/server/harness.rs"]
mod harness;
mod moves;
mod server;
#[path = "../../tests/shell/mod.rs"]
mod shell;
mod tool;
#[path = "../../tests/vectors/mod.rs"]
mod vectors;

use harness::Setup;

const SECTIONS: [(&str, fn()); 7] = [
    ("moves", moves::moves),
    ("natives", server::natives),
    ("load", server::load),
    ("rules", server::rules),
    ("size", server::size),
    ("check", tool::check),
    ("maps", tool::maps),
];

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    // Only `cargo bench` passes this. Under `cargo test --all-targets` the run would take minutes.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    row("What", "Measured", "Target");
    row("---", "---", "---");
    for (name, section) in SECTIONS {
        if arguments.len() == 1 || arguments.iter().any(|argument| argument == name) {
            section();
        }
    }
}

fn row(what: &str, measured: &str, target: &str) {
    println!("| {what:<56} | {measured:<30} | {target:<18} |");
}

fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples = Vec::from_iter(samples);
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// Game libraries of several sizes, and whether the targets are for that one.
fn libraries() -> [(&'static str, Setup, bool); 5] {
    let padded = |symbols: u32| Setup::default().variable("MOCK_PADDING", symbols);
    [
        ("a small library", Setup::default(), false),
        ("40 MB, 100,000 symbols", padded(100_000), true),
        (
            "40 MB, stripped",
            padded(100_000).variable("MOCK_STRIP", 1),
            true,
        ),
        (
            "40 MB, stripped, slots moved",
            padded(100_000)
                .variable("MOCK_STRIP", 1)
                .variable("MOCK_EXTRA_VIRTUALS", 2),
            false,
        ),
        ("400 MB, 1,000,000 symbols", padded(1_000_000), false),
    ]
}
