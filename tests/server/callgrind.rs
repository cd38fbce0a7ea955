//! Counts what a server does, under callgrind.

use std::fs;

use crate::harness::Setup;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    pub instructions: i64,
    pub atomic_operations: i64,
    pub system_calls: i64,
    pub heap_calls: i64,
}

/// What `mock_bench KIND CALLS` costs after `commands`. Only the game library's `mock_repeat` and
/// all that it calls are counted, so the figures repeat exactly.
pub fn count(setup: Setup, commands: &str, kind: &str, calls: u32) -> Counts {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("callgrind.out");
    let wrap = format!(
        "valgrind --quiet --tool=callgrind --callgrind-out-file='{}' --compress-strings=no --collect-bus=yes \
         --collect-systime=yes --smc-check=all-non-file --dump-before=mock_repeat --dump-after=mock_repeat",
        file.display()
    );
    setup
        .option("--wrap", &wrap)
        .start()
        .run(&format!("{commands}\nmock_bench {kind} {calls}"));

    // The two dumps cut the run into parts, and the second is the calls.
    let profile = fs::read_to_string(file.with_extension("out.2")).unwrap();
    let row = |label| {
        profile
            .lines()
            .find_map(|line| line.strip_prefix(label))
            .unwrap()
            .split_whitespace()
    };
    // Callgrind leaves out trailing zeros, but an event that it does not name was not counted.
    let total = |event| {
        let column = row("events:")
            .position(|named| named == event)
            .expect(event);
        row("totals:")
            .nth(column)
            .map_or(0, |count| count.parse().unwrap())
    };
    let is_heap_call = |line: &&str| {
        ["malloc", "calloc", "realloc", "free", "posix_memalign"]
            .contains(&line.trim_start_matches("fn="))
    };
    let counts = Counts {
        instructions: total("Ir"),
        atomic_operations: total("Ge"),
        system_calls: total("sysCount"),
        heap_calls: profile.lines().filter(is_heap_call).count() as i64,
    };
    assert!(counts.instructions > 0, "nothing was counted");
    counts
}
