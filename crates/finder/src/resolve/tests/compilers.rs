//! Whatever built the library, structure alone finds both functions and nothing else.

use object::{Object, ObjectSymbol};

use super::*;

fn assert_found_by_structure(compiler: &str, platform: Platform, flags: &str) {
    let file = build_with(compiler, platform, &format!("{flags} -s"));
    let mut nothing = Gamedata::parse(b"\"Games\" {}", "cstrike", platform).unwrap();
    let context = format!("{compiler} {flags} on {platform:?}");
    let found = resolve_file(&file, &mut nothing).expect(&context);
    let [_, try_player_move, step_move] = slots(platform);
    assert_eq!(
        slots_of(&found.candidates[StepMove]),
        [step_move],
        "{context}"
    );
    assert_eq!(
        slots_of(&found.candidates[TryPlayerMove]),
        [try_player_move],
        "{context}"
    );
    assert_eq!(
        found.candidates[StepMove][0].how,
        How::Structure,
        "{context}"
    );
}

const STYLES: [&str; 6] = [
    "-O0",
    "-O1 -DTRACE=1",
    "-O2",
    "-O2 -DTRACE=2 -fno-omit-frame-pointer",
    "-O3 -DTRACE=1 -DOLD",
    "-Os -fstack-protector-all",
];

#[test]
fn gcc() {
    for style in STYLES {
        assert_found_by_structure("g++", Platform::Linux64, style);
        assert_found_by_structure("g++", Platform::Linux, style);
    }
    for style in ["-O0", "-O3 -mstackrealign", "-maccumulate-outgoing-args"] {
        assert_found_by_structure("g++", Platform::Linux, &format!("-fno-pic {style}"));
    }
}

#[test]
fn clang() {
    for platform in Platform::ALL {
        for style in STYLES {
            assert_found_by_structure("clang++", platform, style);
        }
    }
}

/// Microsoft's own compiler keeps a frame pointer, pushes arguments and loads the entry early.
#[test]
fn microsoft_style() {
    let code = [
        &[0x55, 0x8B, 0xEC, 0x83, 0xEC, 0x3C, 0x56, 0x57][..], // frame; push esi; push edi
        &[0x8B, 0xF1, 0x8B, 0x7D, 0x0C],                       // mov esi, ecx; mov edi, [ebp+12]
        &[0x8B, 0x06, 0x8B, 0x90, 0x80, 0, 0, 0],              // mov eax, [esi]; mov edx, [eax+128]
        &[0x51, 0xC7, 0x04, 0x24, 0, 0, 0, 0],                 // push ecx; mov dword [esp], 0
        &[0x57, 0x8D, 0x4D, 0xF4, 0x51], // push edi; lea ecx, [ebp-12]; push ecx
        &[0x8B, 0xCE, 0xFF, 0xD2, 0xEB, 0x17], // mov ecx, esi; call edx; jmp raise
        &[0x33, 0xC9, 0x51, 0x51, 0x6A, 0x00], // up: xor ecx, ecx; push ecx twice; push 0
        &[0x8B, 0x06, 0x8B, 0xCE, 0xFF, 0x90, 0x80, 0, 0, 0], // call [eax+128]
        &[0x8B, 0x06, 0xFF, 0x50, 0x28, 0xC9, 0xC3], // call [eax+40]; leave; ret
        &[0x8B, 0x06, 0x57, 0xFF, 0x50, 0x28, 0xEB, 0xE1], // raise: call [eax+40]; jmp up
    ]
    .concat();
    let text = crate::library::Segment {
        rva: 0x1000,
        bytes: &code,
        executable: true,
    };
    let library = Library::from_memory(Platform::Windows, 0x1000_0000, vec![text]);
    assert_eq!(
        structure::slot_called_twice(&library, 0x1000, &[], &mut 100),
        Some(32)
    );
}

#[test]
fn every_kind_of_relocation_gives_the_symbols_addresses() {
    let linkers = [
        "",
        "-Wl,-z,pack-relative-relocs",
        "-fvisibility=default",
        "-fuse-ld=lld",
        "-Wl,-Ttext-segment=0x400000",
    ];
    for platform in [Platform::Linux, Platform::Linux64] {
        for flags in linkers {
            let file = build_with("g++", platform, flags);
            let name = "_ZN13CGameMovement8StepMoveER6VectorR10CGameTrace";
            let elf = object::File::parse(&*file).unwrap();
            let address = elf.symbol_by_name(name).unwrap().address();
            let library = Library::parse(&file).unwrap();
            assert_eq!(
                library.base + entry(&library, 54) as u64,
                address,
                "{flags}"
            );
        }
    }
}

#[test]
fn the_vtable_ends_where_the_class_does() {
    let mut builds = Platform::ALL.map(|platform| (platform, "")).to_vec();
    builds
        .extend(["-s", "-s -fno-pic -Wl,-z,noseparate-code"].map(|flags| (Platform::Linux, flags)));
    for (platform, flags) in builds {
        let file = build(platform, flags);
        let library = Library::parse(&file).unwrap();
        let class = movement_class(&library).unwrap();
        assert_eq!(class.name, "CCSGameMovement");
        assert_eq!(
            Vtable::read(&library, class.vtable).entries.len(),
            slots(platform)[2] + 5,
            "{platform:?} {flags}"
        );
    }
}

#[test]
fn another_game_has_its_most_derived_class_found() {
    for platform in Platform::ALL {
        let file = build(platform, "-O0 -s -DCLASS=CDODGameMovement");
        assert_eq!(
            movement_class(&Library::parse(&file).unwrap())
                .unwrap()
                .name,
            "CDODGameMovement"
        );
    }
}

#[test]
fn layouts_are_told_apart() {
    for (platform, flags, velocity, reason) in [
        (
            Platform::Linux,
            "",
            68,
            "since February 2025, told by TryPlayerMove's symbol",
        ),
        (
            Platform::Linux,
            "-DOLD",
            64,
            "before February 2025, told by TryPlayerMove's symbol",
        ),
        (
            Platform::Linux,
            "-DOLD -s",
            68,
            "since February 2025, assumed",
        ),
        (
            Platform::Windows,
            "",
            68,
            "since February 2025, told by TryPlayerMove's three",
        ),
        (
            Platform::Windows,
            "-DOLD",
            64,
            "before February 2025, told by TryPlayerMove's two",
        ),
        (
            Platform::Linux64,
            "-DOLD",
            68,
            "since February 2025, as every 64-bit",
        ),
    ] {
        let mut gamedata = gamedata(platform, &[], &[]);
        let found = resolve_file(&build(platform, flags), &mut gamedata).unwrap();
        assert!(found.layout.contains(reason), "{}", found.layout);
        assert_eq!(gamedata.offset(keys::VELOCITY).unwrap(), velocity);
    }
}

#[test]
fn the_old_signature_tells_the_layout_only_if_it_matches_try_player_move() {
    let file = build(Platform::Linux, "-DOLD -s");
    let library = Library::parse(&file).unwrap();
    for (slot, before_2025) in [(33, true), (3, false)] {
        let signature = pattern_at(&library, entry(&library, slot));
        let found = resolve_with(&file, &[], &[(OLD_TRY_PLAYER_MOVE, &signature)]);
        assert_eq!(found.before_2025, before_2025);
        assert_eq!(slots_of(&found.candidates[TryPlayerMove]), [33]);
    }
}
