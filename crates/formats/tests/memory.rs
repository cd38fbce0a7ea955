//! Memory stays within ten times the rules file. In a program of its own, to count every allocation.

use std::alloc::{GlobalAlloc, Layout, System};
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use nojump_formats::rules_file::{Edit, RulesFile};

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// Without its own `realloc`, a growing block counts twice while it is copied.
struct Counting;

// SAFETY: every call is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(
            IN_USE.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        IN_USE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the block came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn reading_and_editing_take_at_most_ten_times_the_file() {
    const SIZE: usize = 140_000;
    let shapes: [(&str, &[u8], &str); 6] = [
        ("", b"a{}", ""),
        ("", b"| 0\n", ""),
        ("", b"a{exempt 0 0 0 1 1 1}", ""),
        ("a{", b"fix 0;\n", "}"),
        ("a 0//", b"\xE9", "\n"),
        ("", "İİİİİİİİ{}".as_bytes(), ""),
    ];
    for (start, unit, end) in shapes {
        let folder = tempfile::tempdir().unwrap();
        let mut file = RulesFile::new(folder.path());
        file.reread();
        let (start, end) = (
            format!("NoJumpBoostFix{{Maps{{{start}"),
            format!("{end}}}}}"),
        );
        let bytes = [
            start.as_bytes(),
            &unit.repeat(SIZE / unit.len()),
            end.as_bytes(),
        ]
        .concat();
        fs::write(file.path(), &bytes).unwrap();

        let before = IN_USE.load(Relaxed);
        PEAK.store(before, Relaxed);
        file.edit("a", Edit::Switch(None)).unwrap();
        file.edit("a", Edit::Switch(Some(false))).unwrap();
        fs::write(file.path(), &bytes).unwrap();
        file.reread();
        assert_eq!(file.error(), None);
        let peak = PEAK.load(Relaxed) - before;
        println!(
            "{} times for {}",
            peak as f32 / SIZE as f32,
            unit.escape_ascii()
        );
        assert!(
            peak <= 10 * SIZE,
            "{peak} bytes for {}",
            unit.escape_ascii()
        );
    }
}
