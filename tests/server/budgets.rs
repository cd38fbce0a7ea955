//! Instructions are counted, not timed, so they repeat exactly.

use crate::cases::CASES;

#[test]
fn every_call_is_within_its_budget() {
    let mut over = Vec::new();
    for target in ["linux32", "linux64"] {
        for (case, budget) in CASES.iter().filter_map(|case| Some((case, case.budget?))) {
            let added = case.added_instructions(target);
            let line = format!("{target}: {}: {added:.1} of {budget}", case.name);
            println!("{line}");
            assert!(added >= 1.0, "the extension was not counted: {line}");
            over.extend((added > budget.into()).then_some(line));
        }
    }
    assert!(over.is_empty(), "{over:#?}");
}
