use super::*;

#[test]
fn right_gamedata_gives_one_candidate_each_and_no_repair() {
    let found = resolve_with(&build(Platform::Linux64, ""), &[], &[]);
    let all = [
        &found.candidates[ProcessMovement],
        &found.candidates[TryPlayerMove],
        &found.candidates[StepMove],
    ];
    assert_eq!(
        all.map(|candidates| slots_of(candidates)),
        [[2], [33], [54]]
    );
    assert_eq!(
        all.map(|candidates| candidates[0].how),
        [How::Slot, How::Symbol, How::Symbol]
    );
    assert!(all.iter().all(|candidates| candidates[0].repair.is_none()));
    assert_eq!(found.notes, [""; 0]);
}

#[test]
fn the_best_candidates_repairs_make_any_fault_fit() {
    for (platform, flags) in Platform::ALL
        .map(|platform| (platform, "-s"))
        .into_iter()
        .chain([(Platform::Linux, "-DOLD")])
    {
        let file = build(platform, flags);
        let library = Library::parse(&file).unwrap();
        let [_, try_player_move, step_move] = slots(platform);
        let missing = Signature::Symbol("gone".into());
        let ambiguous = Signature::Pattern(vec![None]);
        let stranger = pattern_at(&library, entry(&library, step_move - 4));
        for signature in [&missing, &ambiguous, &stranger] {
            for error in [-4, -3, -2, -1, 1, 2, 3, 4, 1000] {
                let offsets = [(STEP_MOVE, step_move), (TRY_PLAYER_MOVE, try_player_move)];
                let offsets = offsets.map(|(key, slot)| (key, slot.wrapping_add_signed(error)));
                let signatures =
                    [STEP_MOVE, TRY_PLAYER_MOVE, OLD_TRY_PLAYER_MOVE].map(|key| (key, signature));
                let mut gamedata = gamedata(platform, &offsets, &signatures);
                // TryPlayerMove's slot and two signatures may take a round each.
                for round in 0..3 {
                    let found = resolve_file(&file, &mut gamedata.clone()).unwrap();
                    let best = [
                        &found.candidates[StepMove][0],
                        &found.candidates[TryPlayerMove][0],
                    ];
                    let repairs = Vec::from_iter(best.iter().flat_map(|it| it.repair.clone()));
                    assert!(round > 0 || repairs.iter().flat_map(|it| it.offset).count() == 2);
                    let custom = Repair::snippet(&repairs, &gamedata);
                    gamedata.apply_custom(custom.as_bytes()).unwrap();
                }
                let mended = resolve_file(&file, &mut gamedata).unwrap();
                assert_eq!(slots_of(&mended.candidates[StepMove]), [step_move]);
                assert_eq!(
                    slots_of(&mended.candidates[TryPlayerMove]),
                    [try_player_move]
                );
                assert_eq!(
                    [
                        &mended.candidates[StepMove][0].repair,
                        &mended.candidates[TryPlayerMove][0].repair
                    ],
                    [&None; 2]
                );
            }
        }
    }
}

#[test]
fn an_overruled_slot_still_yields_a_repair() {
    let found = resolve_with(&build(Platform::Linux, "-DSHIFT"), &[], &[]);
    assert_eq!(slots_of(&found.candidates[StepMove]), [55]);
    assert_eq!(
        found.candidates[StepMove][0].repair,
        Some(Repair {
            key: STEP_MOVE,
            offset: Some(55),
            empties_signature: false,
            overrules: Vec::new(),
        })
    );
}

#[test]
fn structure_alone_does_not_displace_gamedata() {
    let found = resolve_with(&build(Platform::Windows64, "-DSHIFT"), &[], &[]);
    assert_eq!(slots_of(&found.candidates[StepMove]), [54, 53]);
    assert_eq!(slots_of(&found.candidates[TryPlayerMove]), [33, 32]);
    assert_eq!(found.candidates[StepMove][1].repair, None);
}

#[test]
fn an_unrecognised_function_is_taken_on_gamedatas_word() {
    let found = resolve_with(&build(Platform::Windows64, "-DODD"), &[], &[]);
    assert_eq!(slots_of(&found.candidates[StepMove]), [53]);
    assert!(!found.candidates[StepMove][0].recognised);
}

#[test]
fn ambiguous_structure_is_no_answer() {
    let file = build(Platform::Windows64, "-DTWIN");
    let resolve = |slot| {
        let text = snippet("cstrike", Platform::Windows64, &[(STEP_MOVE, slot)], &[]);
        let gamedata = Gamedata::parse(text.as_bytes(), "cstrike", Platform::Windows64);
        resolve_file(&file, &mut gamedata.unwrap()).unwrap_err()
    };
    // With StepMove on gamedata's word, nothing leads to TryPlayerMove.
    assert!(resolve(7).starts_with("cannot find \"CGameMovement::TryPlayerMove"));
    let error = resolve(59);
    for part in [
        STEP_MOVE,
        "windows64",
        "past the vtable's 59 entries",
        "gamedata/custom/",
    ] {
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn a_pattern_counts_only_at_a_functions_start_and_only_once() {
    let mut file = build(Platform::Windows64, "");
    let library = Library::parse(&file).unwrap();
    let start = entry(&library, 53);
    let [whole, middle] = [start, start + 40].map(|rva| pattern_at(&library, rva));
    let outcome = |file: &[u8], signature| {
        let found = resolve_with(file, &[], &[(STEP_MOVE, signature)]);
        assert_eq!(slots_of(&found.candidates[StepMove]), [53]);
        (found.candidates[StepMove][0].how, found.notes.concat())
    };
    assert_eq!(outcome(&file, &whole), (How::Signature, String::new()));
    assert_eq!(outcome(&file, &middle).0, How::Slot);

    // A second copy, which no vtable leads to.
    let in_file = |rva| library.code_at(rva).unwrap().as_ptr().addr() - file.as_ptr().addr();
    let (from, to) = (in_file(start), in_file(entry(&library, 49) + 1));
    file.copy_within(from..from + 64, to);
    let (how, notes) = outcome(&file, &whole);
    assert!(how == How::Slot && notes.contains("ambiguous"), "{notes}");
}

#[test]
fn a_signature_that_matches_nothing_is_only_a_note() {
    let gone = Signature::Symbol("gone".into());
    let found = resolve_with(&build(Platform::Windows64, ""), &[], &[(STEP_MOVE, &gone)]);
    assert_eq!(found.candidates[StepMove][0].repair, None);
    assert!(found.notes[0].contains("signature") && found.notes[0].contains("line 10"));
}

#[test]
fn a_symbol_finds_a_step_move_that_is_not_virtual() {
    let found = resolve_with(&build(Platform::Linux, "-DNOT_VIRTUAL"), &[], &[]);
    assert!(matches!(
        found.candidates[StepMove][..],
        [Candidate {
            slot: None,
            rva: Some(_),
            repair: None,
            ..
        }]
    ));
}

#[test]
fn process_movement_gains_the_slot_with_its_name() {
    let found = resolve_with(&build(Platform::Linux, ""), &[(PROCESS_MOVEMENT, 4)], &[]);
    assert_eq!(slots_of(&found.candidates[ProcessMovement]), [2, 4]);
    let found = resolve_with(
        &build(Platform::Windows, ""),
        &[(PROCESS_MOVEMENT, 400)],
        &[],
    );
    assert_eq!(slots_of(&found.candidates[ProcessMovement]), [1]);
}

#[test]
fn stale_custom_slots_and_signatures_leave_the_shipped_ones_on_offer() {
    for platform in Platform::ALL {
        let file = build(platform, "-DODD -s");
        let library = Library::parse(&file).unwrap();
        let [process_movement, try_player_move, step_move] = slots(platform);
        let right = [step_move, try_player_move, process_movement];
        let stale = [0, 1, 2].map(|index| (keys::FUNCTIONS[index], right[index] + 2));
        let stranger = pattern_at(&library, entry(&library, 8));
        let signatures = [(STEP_MOVE, &stranger), (TRY_PLAYER_MOVE, &stranger)];
        let found = resolve_with(&file, &stale, &signatures);
        assert_eq!(
            slots_of(&found.candidates[StepMove]),
            [8, step_move + 2, step_move]
        );
        for (candidates, slot, lines) in [
            (
                &found.candidates[StepMove],
                step_move,
                &["line 10", "line 22"][..],
            ),
            (
                &found.candidates[TryPlayerMove],
                try_player_move,
                &["line 15", "line 26"],
            ),
            (
                &found.candidates[ProcessMovement],
                process_movement,
                &["line 30"],
            ),
        ] {
            let shipped = candidates.last().unwrap();
            assert_eq!(shipped.slot, Some(slot));
            assert_eq!(shipped.repair.as_ref().unwrap().offset, Some(slot));
            let sources = lines
                .iter()
                .map(|line| format!("gamedata/custom/{FILE_NAME} {line}"));
            assert_eq!(
                shipped.repair.as_ref().unwrap().overrules,
                Vec::from_iter(sources)
            );
        }
    }
}

#[test]
fn a_custom_slot_that_the_library_bears_out_is_the_only_candidate() {
    let offsets = [(STEP_MOVE, 54), (TRY_PLAYER_MOVE, 33)];
    let found = resolve_with(&build(Platform::Windows64, "-DSHIFT"), &offsets, &[]);
    assert_eq!(slots_of(&found.candidates[StepMove]), [54]);
    assert_eq!(slots_of(&found.candidates[TryPlayerMove]), [33]);
}

#[test]
fn a_mod_with_other_slots_needs_no_repair_and_has_its_layout_told() {
    for (platform, flags, velocity) in [
        (Platform::Linux, "-DSHIFT -DOLD", 64),
        (Platform::Windows, "-DSHIFT -DOLD", 64),
        (Platform::Linux64, "-DSHIFT -s", 68),
    ] {
        let mut gamedata = Gamedata::built_in("my_mod", platform);
        let found = resolve_file(&build(platform, flags), &mut gamedata).unwrap();
        let [_, try_player_move, step_move] = slots(platform);
        assert_eq!(slots_of(&found.candidates[StepMove]), [step_move + 1]);
        assert_eq!(
            slots_of(&found.candidates[TryPlayerMove]),
            [try_player_move + 1]
        );
        assert_eq!(found.candidates[StepMove][0].repair, None);
        assert_eq!(found.candidates[TryPlayerMove][0].repair, None);
        assert_eq!(found.notes, [""; 0]);
        assert_eq!(gamedata.offset(keys::VELOCITY).unwrap(), velocity);
    }
}

#[test]
fn patterns_are_the_shortest_unique_ones_and_survive_relocation() {
    for (platform, flags) in [
        (Platform::Windows, ""),
        (Platform::Linux, "-fno-pic"),
        (Platform::Linux64, ""),
    ] {
        let file = build(platform, flags);
        let library = Library::parse(&file).unwrap();
        let image = loaded::Image::load(&file);
        for slot in 2..55 {
            let rva = entry(&library, slot);
            let bytes = pattern::shortest_unique(&library, rva).unwrap();
            assert_eq!(
                Vec::from_iter(pattern::find(&image.library(), &bytes)),
                [rva]
            );
            assert!(pattern::find(&library, &bytes[..bytes.len() - 1]).count() > 1);
            assert!(!bytes.contains(&Some(0x2A)));
        }
    }
}

#[test]
fn patterns_do_not_depend_on_where_functions_and_globals_lie() {
    for platform in Platform::ALL {
        let [file, moved] = ["-O0", "-O0 -DSHIFT"].map(|flags| build(platform, flags));
        let [library, moved] = [&file, &moved].map(|file| Library::parse(file).unwrap());
        // A filler, whose first distinctive byte comes after a global's address.
        let bytes = pattern::shortest_unique(&library, entry(&library, 8)).unwrap();
        assert!(bytes.contains(&None), "{platform:?}");
        assert_eq!(
            Vec::from_iter(pattern::find(&moved, &bytes)),
            [entry(&moved, 8)],
            "{platform:?}"
        );
    }
}
