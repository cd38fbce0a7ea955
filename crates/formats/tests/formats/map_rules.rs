use nojump_formats::map_rules::{Bounds, MAX_BOXES, MapRules, plain_name, snippet};
use nojump_formats::smc;
use proptest::prelude::*;

use crate::{assert_refused, respellings, seeded};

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
    assert_eq!(rules.len(), 1);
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
        assert!(boxes.map(|bounds| (bounds.min, bounds.max)).eq([
            ([-100.0, -100.0, 0.0], [100.0, 100.0, 64.0]),
            ([0.5, 1.0, 2.0], [3.0, 4.0, 5.25]),
        ]));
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
        for face in [bounds.min[axis], bounds.max[axis]] {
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

    let boxes = [("", Bounds::between([0.0; 3], [1.0; 3])); MAX_BOXES + 1];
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
