use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::*;
use crate::library;

static FILES: LazyLock<[Vec<u8>; 4]> =
    LazyLock::new(|| Platform::ALL.map(|platform| build(platform, "")));

#[test]
fn a_file_cut_anywhere_is_called_truncated() {
    for file in &*FILES {
        // A PE file ends in up to 511 bytes of padding.
        for length in (4..file.len() - 511).step_by(97) {
            assert!(
                matches!(
                    Library::parse(&file[..length]),
                    Err(library::Error::Damaged(_))
                ),
                "{length}"
            );
        }
    }
}

#[test]
fn foreign_files_are_named_as_such() {
    assert_eq!(Library::parse(b"").err(), Some(library::Error::Foreign));
    let mut arm = FILES[1].clone();
    arm[18] = 183;
    assert!(matches!(
        Library::parse(&arm),
        Err(library::Error::Unsupported(_))
    ));
}

#[test]
fn a_huge_count_of_coff_symbols_is_ignored() {
    let mut file = FILES[2].clone();
    let count = usize::from(file[0x3C]) + 16;
    file[count..count + 4].fill(0xFF);
    assert_eq!(
        slots_of(&resolve_with(&file, &[], &[]).candidates[StepMove]),
        [53]
    );
}

#[test]
fn endless_code_runs_out_of_budget() {
    let calls = [0xE8, 1, 0, 0, 0].repeat(100_000);
    let text = library::Segment {
        rva: 0,
        bytes: &calls,
        executable: true,
    };
    let library = Library::from_memory(Platform::Windows, 0, vec![text]);
    let mut budget = structure::LIBRARY_BUDGET;
    assert_eq!(
        structure::slot_called_twice(&library, 0, &[], &mut budget),
        None
    );
    assert!(budget > structure::LIBRARY_BUDGET / 2);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damage_never_panics_or_yields_a_place_outside_the_code(
        file in 0..4_usize,
        damage in prop::collection::vec((any::<Index>(), any::<bool>(), prop_oneof![Just(0), Just(u32::MAX), Just(1 << 31), any::<u32>()]), 1..8),
    ) {
        let mut file = FILES[file].clone();
        for (at, in_headers, word) in damage {
            let at = 4 * at.index(if in_headers { 160 } else { file.len() / 4 });
            file[at..at + 4].copy_from_slice(&word.to_le_bytes());
        }
        if let Ok(library) = Library::parse(&file)
            && let Ok(found) = resolve_file(&file, &mut gamedata(library.platform, &[], &[]))
        {
            prop_assert!((1..=3).contains(&found.candidates[StepMove].len()));
            prop_assert!(found.candidates[StepMove].iter().all(|candidate| library.code_at(candidate.rva.unwrap()).is_some()));
        }
    }
}
