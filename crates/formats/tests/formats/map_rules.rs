use nojump_formats::map_rules::{
    Bounds, MAX_BOXES, MAX_WARNINGS, MapRules, Rule, plain_name, snippet,
};
use nojump_formats::smc;
use proptest::prelude::*;

use crate::{assert_refused, encodings, respellings, seeded};

const FROZEN: &str = include_str!("samples/rules-1.0.cfg");

/// `body` starts on line 2.
fn parse(body: &str) -> Result<MapRules, smc::Error> {
    MapRules::parse(format!("NoJumpBoostFix {{ Maps {{\n{body}\n}} }}").as_bytes())
}

fn verdict(rules: &MapRules, map: &str) -> Option<(usize, bool)> {
    rules.rule_for(map).map(|rule| (rule.line, rule.enabled))
}

#[test]
fn by_default_only_omnific_is_off() {
    let rules = MapRules::default();
    assert_eq!((rules.len(), rules.warnings().count()), (1, 0));
    for map in [
        "surf_lt_omnific",
        "SURF_LT_Omnific_fix.BSP",
        "workshop/123/surf_lt_omnific",
        r"workshop\123\surf_lt_omnific",
        "workshop/surf_lt_omnific.ugc123",
    ] {
        assert!(!rules.rule_for(map).unwrap().enabled, "{map}");
    }
    for map in ["", "surf_lt_omni", "x_surf_lt_omnific", "surf_lt_omnific/x"] {
        assert_eq!(rules.rule_for(map), None, "{map}");
    }
}

#[test]
fn plain_names_keep_other_dots() {
    assert_eq!(plain_name("workshop/Surf_1.5.ugc77.bsp"), "surf_1.5");
}

#[test]
fn the_frozen_sample_reads_the_same_however_it_is_saved() {
    let cases = [FROZEN.into(), FROZEN.to_uppercase(), FROZEN.to_lowercase()];
    for text in respellings(FROZEN).iter().chain(&cases) {
        let rules = MapRules::parse(text.as_bytes()).unwrap();
        for (map, expected) in [
            ("surf_lt_omnific_v2", (6, false)),
            ("bhop_hard", (7, false)),
            ("bhop_easy", (8, true)),
            ("kz_cliff", (9, false)),
            ("surf_boxes", (11, true)),
            ("surf_bare", (17, false)),
        ] {
            assert_eq!(verdict(&rules, map), Some(expected), "{map}");
        }
        let boxes = rules.rule_for("surf_boxes").unwrap().exempt.into_iter();
        assert!(boxes.map(|bounds| <(_, _)>::from(bounds.corners())).eq([
            ([-100.0, -100.0, 0.0], [100.0, 100.0, 64.0]),
            ([0.5, 1.0, 2.0], [3.0, 4.0, 5.25]),
        ]));
    }
}

#[test]
fn the_frozen_sample_of_1_1_reads_the_same_however_it_is_saved() {
    let frozen = include_str!("samples/rules-1.1.cfg");
    let spellings = respellings(frozen)
        .into_iter()
        .chain([frozen.to_uppercase()]);
    for bytes in spellings.flat_map(|text| encodings(&text)) {
        let rules = MapRules::parse(&bytes).unwrap();
        assert_eq!((rules.len(), rules.warnings().count()), (5, 0));
        for (map, expected) in [
            ("kz_cliff", (7, false, None, 0)),
            ("surf_mesa", (8, true, None, 0)),
            ("bhop_packed", (9, true, None, 0)),
            ("surf_old_v2", (10, true, Some(false), 0)),
            ("surf_edited", (14, false, Some(true), 1)),
        ] {
            let rule = rules.rule_for(map).unwrap();
            let found = (
                rule.line,
                rule.enabled,
                rule.keep_boosters,
                rule.exempt.len(),
            );
            assert_eq!(found, expected, "{map}");
        }
    }
}

#[test]
fn a_pattern_that_can_hardly_match_gets_a_warning() {
    for (patterns, cause) in [
        ("a|b a;b", "several names"),
        (
            r"bhop_[a-z] ^bhop_* bhop_x$ bhop_.* bhop_.+ bhop_(a) a{2} bhop_\d bhop_\w* v1\.2",
            "regular expression",
        ),
        ("bhop_% !surf_* <map> surf–x surf_＊", "no wildcard"),
        ("#surf_mesa", "comment"),
        (
            "a.bsp* a.bz2 a.nav a.zip a.bsp.ztmp maps/*.bsp.bz2 .bsp.bz2",
            "file's ending",
        ),
        ("123456789 workshop/123456789", "workshop ID"),
        ("bhop_", "prefix"),
        ("keep_boosters FIX all", "map's name"),
        ("*", "every rule above"),
    ] {
        for pattern in patterns.split(' ') {
            let rules = parse(&format!("x on\n\"{pattern}\" off")).unwrap();
            let warnings = Vec::from_iter(rules.warnings());
            let fits = |text: &str| text.starts_with("line 3: ") && text.contains(cause);
            assert!(
                matches!(&warnings[..], [one] if fits(one)),
                "{pattern}: {warnings:?}"
            );
        }
    }
}

#[test]
fn real_names_get_no_warning() {
    let names = r"* $2000$ 35hp_2 surf_ace_ surf_1.5* surf_buck-fever surf_é maps\surf_x workshop\1\de_x.bsp a.bsp.bz2";
    let rules = parse(&(names.replace(' ', " on\n") + " on")).unwrap();
    assert_eq!(rules.warnings().next(), None);
}

#[test]
fn warnings_are_bounded() {
    let rules = parse(&"a|b off\n".repeat(MAX_WARNINGS + 7)).unwrap();
    assert_eq!(rules.warnings().count(), MAX_WARNINGS + 1);
    assert!(rules.warnings().last().unwrap().contains("7 more"));
}

#[test]
fn a_pasted_snippet_changes_nothing_but_the_boxes() {
    let before = "surf_* {\nfix off\nkeep_boosters 0\nexempt 0 0 0 1 1 1\n}\n";
    let old = parse(before).unwrap().rule_for("surf_a").unwrap();
    let new_box = Bounds::between([5.0; 3], [6.0; 3]);
    let pasted = |map| {
        let text = snippet(map, Some(&old), &[("", old.exempt[0]), ("new", new_box)]);
        parse(&format!("{before}{text}")).unwrap()
    };
    let expected = Rule {
        pattern: "surf_a".into(),
        line: 7,
        exempt: vec![old.exempt[0], new_box],
        ..old.clone()
    };
    assert_eq!(pasted("Surf_A.bsp").rule_for("surf_a"), Some(expected));
    for map in ["*", "surf_?", "surf a", "surf_\"\n}", ""] {
        assert_eq!(pasted(map).len(), 1, "{map}");
    }
}

#[test]
fn a_switch_has_four_spellings_in_both_forms_of_rule() {
    for (words, enabled) in [("on 1 True YES", true), ("Off 0 false no", false)] {
        for word in words.split(' ') {
            let rules = parse(&format!("a {word}\nb {{ fix {word} }}")).unwrap();
            assert_eq!(verdict(&rules, "a"), Some((2, enabled)));
            assert_eq!(verdict(&rules, "b"), Some((3, enabled)));
        }
    }
}

#[test]
fn a_box_includes_its_faces() {
    let bounds: Bounds = "1, 2, 3, -1, -2, -3".parse().unwrap();
    for axis in 0..3 {
        for face in bounds.corners().map(|corner| corner[axis]) {
            for (value, inside) in [(face, true), (face * 1.001, false), (f32::NAN, false)] {
                let mut point = [0.0; 3];
                point[axis] = value;
                assert_eq!(bounds.contains(&point), inside, "{point:?}");
            }
        }
    }
}

#[test]
fn slips_get_their_line_and_cause() {
    for (body, cause) in [
        ("a of", "\"a\" is set to \"of\""),
        ("a { fix 2 }", "use on/off"),
        ("a { exmept 0 0 0 1 1 1 }", "found the key \"exmept\""),
        ("a { exempt 0 0 0 1 1 }", "this has 5"),
        ("a { exempt 0,5 0,5 0,5 }", "\"0,5\" is not a number"),
        ("a { exempt 0 0 0 1 1 nan }", "\"nan\" is not a number"),
        ("a { exempt 0 0 0 1 1 1e99 }", "is not a number"),
        ("\"\" off", "names no map"),
        ("\"a, b\" off", "one name per rule"),
        ("“a” off", "holds '“'"),
        (r#""workshop\1\test" off"#, r"holds '\t'"),
        ("\"workshop/123/*\" off", "would match every map"),
        ("*.ugc123 off", "would match every map"),
        ("exempt 0 0 0 1 1 1", "use on/off"),
        (&format!("{} off", "a".repeat(256)), "longer than 255"),
    ] {
        assert_refused(parse(body), 2, cause);
    }
    for (text, cause) in [
        ("// nothing", "empty"),
        ("Maps { a off }", "the section \"NoJumpBoostFix\""),
        ("NoJumpBoostFix { a off }", "the section \"Maps\""),
    ] {
        assert_refused(MapRules::parse(text.as_bytes()), 1, cause);
    }
}

#[test]
fn boxes_are_limited_and_a_snippet_keeps_to_the_limit() {
    let boxes = "exempt 0 0 0 1 1 1\n".repeat(MAX_BOXES + 1);
    assert_refused(parse(&format!("a {{ {boxes} }}")), 2 + MAX_BOXES, "at most");

    let cube = |size| ("", Bounds::between([0.0; 3], [size as f32; 3]));
    let boxes = Vec::from_iter((0..=MAX_BOXES).map(cube));
    let rules = parse(&snippet("a", None, &boxes)).unwrap();
    assert_eq!(rules.rule_for("a").unwrap().exempt.len(), MAX_BOXES);
}

#[test]
fn fifty_thousand_rules_with_a_box_each_fit() {
    let bounds = Bounds::between([-16000.25; 3], [16000.25; 3]);
    let rule = |index| {
        snippet(
            &format!("surf_some_long_name_{index}"),
            None,
            &[("boost", bounds)],
        )
    };
    let rules = parse(&String::from_iter((0..50_000).map(rule))).unwrap();
    assert_eq!(rules.len(), 50_000);
    assert_eq!(verdict(&rules, "surf_some_long_name_0"), Some((2, true)));
}

/// A matcher that backtracks would never finish this.
#[test]
fn many_stars_are_harmless() {
    let rules = parse(&format!("{}b off", "*a".repeat(120))).unwrap();
    assert_eq!(rules.rule_for(&"a".repeat(250)), None);
}

fn matches_by_definition(pattern: &[char], name: &[char]) -> bool {
    match pattern {
        [] => name.is_empty(),
        ['*', rest @ ..] => (0..=name.len()).any(|at| matches_by_definition(rest, &name[at..])),
        [wanted, rest @ ..] => {
            name.first().is_some_and(|c| [*c, '?'].contains(wanted))
                && matches_by_definition(rest, &name[1..])
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_last_matching_pattern_decides(
        patterns in prop::collection::vec("[aé*?]{1,6}", 0..8),
        name in "[aé]{0,7}",
    ) {
        let lines = patterns.iter().flat_map(|pattern| [pattern, " off\n"]);
        let rules = parse(&String::from_iter(lines)).unwrap();
        let chars = |text: &str| Vec::from_iter(text.chars());
        let last = patterns.iter().rposition(|p| matches_by_definition(&chars(p), &chars(&name)));
        prop_assert_eq!(verdict(&rules, &name), last.map(|index| (index + 2, false)));
    }

    #[test]
    fn a_point_is_exempt_if_any_box_holds_it(
        corners in prop::collection::vec(prop::array::uniform2(prop::array::uniform3(-3..4_i8)), 0..11),
        point in prop::array::uniform3(-3..4_i8),
    ) {
        let mut boxes = corners.iter().map(|&[a, b]| Bounds::between(a.map(f32::from), b.map(f32::from)));
        let holds = |[a, b]: &[[i8; 3]; 2]| (0..3).all(|i| (a[i] - point[i]) * (b[i] - point[i]) <= 0);
        prop_assert_eq!(boxes.any(|bounds| bounds.contains(&point.map(f32::from))), corners.iter().any(holds));
    }

    #[test]
    fn a_snippet_is_one_rule_for_its_map(
        map in r#"(workshop/1/)?[a-zA-Z][a-z{};#._é]{0,12}"#,
        comment in r#"[a"{}*/\r\n\x00]{0,12}"#,
        corners in any::<[[i32; 3]; 2]>(),
    ) {
        let [a, b] = corners.map(|corner| corner.map(|value| value as f32 / 1e5));
        let bounds = Bounds::between(a, b);
        let rules = parse(&snippet(&map, None, &[(&comment, bounds)])).unwrap();
        prop_assert_eq!(rules.len(), 1);
        prop_assert_eq!(&rules.rule_for(&map).unwrap().exempt, &[bounds]);
    }
}
