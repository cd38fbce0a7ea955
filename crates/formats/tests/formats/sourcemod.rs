use nojump_formats::sourcemod::{Build, Slots, is_core_file};
use proptest::prelude::*;

fn build(text: &str) -> Build {
    Build::parse(text).expect(text)
}

#[test]
fn each_range_has_its_api_and_slots() {
    for (text, api, slots, is_checked) in [
        ("1.10.0.6226", 8, Slots::Original, true),
        ("1.11.0.6970", 8, Slots::Original, true),
        ("1.12.0.7320", 8, Slots::Original, true),
        ("1.12.0.7350", 8, Slots::Original, true),
        ("1.12.0-manual", 8, Slots::Original, true),
        ("1.13.0.7165", 8, Slots::Original, true),
        ("1.13.0.7314", 8, Slots::Original, true),
        ("1.13.0.7315", 8, Slots::WithInt64, true),
        ("1.13.0.7348", 8, Slots::WithInt64, true),
        ("1.13.0.7352", 9, Slots::Reworked, true),
        ("1.13.0.7407", 9, Slots::Reworked, true),
        ("1.13.0.7408", 9, Slots::Reworked, false),
        ("1.13.0.1", 9, Slots::Reworked, false),
        ("1.13.0-manual", 9, Slots::Reworked, false),
        ("1.14.0.7320", 9, Slots::Reworked, false),
        ("2.0.0.1", 9, Slots::Reworked, false),
    ] {
        let it = build(text);
        assert_eq!(
            (it.api(), it.slots(), it.is_checked(), it.refusal()),
            (api, slots, is_checked, None),
            "{text}"
        );
        assert_eq!(it.to_string(), text);
    }
}

#[test]
fn a_refusal_names_a_build_to_install() {
    for (text, cure) in [
        ("1.9.0.6282", "1.12"),
        ("1.10.0.6225", "1.12"),
        ("1.13.0.7349", "1.13.0.7354"),
        ("1.13.0.7351", "1.13.0.7354"),
    ] {
        let refusal = build(text).refusal().expect(text);
        let (fault, advice) = refusal.split_once("Install").unwrap();
        assert!(fault.contains(text) && advice.contains(cure), "{refusal}");
        // With another answer SourceMod would refuse first, and the advice would go unread.
        assert_eq!(build(text).api(), 8);
    }
}

#[test]
fn other_text_is_no_build() {
    for text in ["", "hidden", "1.12", "1.12.0", "1.12.0.x", "1.12.0.1.2"] {
        assert_eq!(Build::parse(text), None, "{text}");
    }
    assert_eq!(build("1.13.0.7300-dev"), build("1.13.0.7300"));
}

#[test]
fn the_version_is_found_among_its_lookalikes() {
    let others = "127.0.0.1\x000.0.0.0\x001.3.0.1-motley\x001.0.0\0%.0f\0GLIBC_2.0\0";
    assert_eq!(Build::find_in(others.as_bytes()), None);
    for text in ["1.9.0.6282", "1.13.0.7244", "1.13.0.1", "1.12.0-manual"] {
        let bytes = format!("{others}{text}\0{others}");
        assert_eq!(Build::find_in(bytes.as_bytes()), Some(build(text)));
    }
    // A file that was cut short must not pass for an older build.
    assert_eq!(Build::find_in(b"\x001.13.0.724"), None);
}

#[test]
fn one_library_tells_the_build() {
    assert!(is_core_file("sourcemod.logic.so") && is_core_file("SourceMod.Logic.DLL"));
    assert!(!is_core_file("sourcemod.2.css.so") && !is_core_file("sourcemod.logic.so.old"));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_build_is_found_in_any_bytes(
        before: Vec<u8>, after: Vec<u8>, minor in 8..20_u32, number in 6000..9000_u32,
    ) {
        let text = format!("1.{minor}.0.{number}");
        let bytes = [&before, &b"\0"[..], text.as_bytes(), b"\0", &after].concat();
        let found = Build::find_in(&bytes).unwrap();
        prop_assert_eq!(found.to_string(), text);
        prop_assert!([8, 9].contains(&found.api()));
    }
}
