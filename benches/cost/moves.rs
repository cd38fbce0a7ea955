//! What a move costs, over the same move on a server without the extension.

use crate::cases::CASES;
use crate::harness::{Setup, number_after};
use crate::{median, row};

const TIMED_CALLS: u32 = 200_000;
const ROUNDS: usize = 21;

pub fn moves() {
    for target in ["linux32", "linux64"] {
        for case in CASES {
            let mut servers = case.setups(target).map(Setup::start);
            servers
                .iter_mut()
                .for_each(|server| drop(server.run(&case.warm_up())));
            let timing = format!("mock_time {} {TIMED_CALLS}", case.kind);
            let nanoseconds = median((0..ROUNDS).map(|_| {
                let [ours, bare] = servers
                    .each_mut()
                    .map(|server| number_after(&server.run(&timing), "mock_time:"));
                ours - bare
            }));
            row(
                &format!("{target}: {}", case.name),
                &format!(
                    "+{:.0} instr., {nanoseconds:+.0} ns",
                    case.added_instructions(target)
                ),
                &case
                    .budget
                    .map_or(String::new(), |budget| format!("{budget} instr.")),
            );
        }
    }
}
