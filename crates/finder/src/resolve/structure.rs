//! Knows StepMove by what it does: it passes its own `trace` argument to a virtual method, traces,
//! calls that method again with nulls, and traces again.

use std::collections::{BTreeMap, BTreeSet};

use iced_x86::{Instruction, InstructionInfoFactory, Mnemonic};

use super::machine::{CALLEE_INSTRUCTIONS, Machine};
use super::value::Value;
use crate::code;
use crate::library::Library;

/// The instructions to follow, repeats included, before giving up on a function or on a library.
const FUNCTION_BUDGET: usize = 100_000;
pub const LIBRARY_BUDGET: usize = 2_000_000;

const THIS: Value = Value::Argument(0);
const TRACE: Value = Value::Argument(2);

/// How much of StepMove some path has done. The number is TryPlayerMove's offset in the vtable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    Start,
    MovedDown(i32),
    Raised(i32),
    MovedUp(i32),
    Dropped(i32),
}

impl Progress {
    fn after(self, instruction: &Instruction, machine: &Machine) -> Self {
        let is_call = instruction.mnemonic() == Mnemonic::Call;
        if is_call && let Value::Virtual(called) = machine.operand(instruction, 0) {
            match (self, machine.arguments()) {
                (Self::Start, [THIS, dest, TRACE]) if dest != Value::Null => {
                    return Self::MovedDown(called);
                }
                (Self::Raised(first), [_, Value::Null, Value::Null]) if called == first => {
                    return Self::MovedUp(first);
                }
                _ => {}
            }
        }
        // A trace that was inlined whole is still a loop.
        let is_loop =
            code::jump_target(instruction).is_some_and(|target| target < instruction.ip());
        match self {
            Self::MovedDown(called) if is_call || is_loop => Self::Raised(called),
            Self::MovedUp(called) if is_call || is_loop => Self::Dropped(called),
            _ => self,
        }
    }
}

/// What is known at the start of each block, and which blocks have news.
#[derive(Default)]
struct Blocks {
    states: BTreeMap<u64, (Machine, Progress)>,
    pending: BTreeSet<u64>,
}

impl Blocks {
    fn reach(&mut self, start: u64, machine: &Machine, progress: Progress) {
        let Some((known, furthest)) = self.states.get_mut(&start) else {
            self.states.insert(start, (machine.clone(), progress));
            self.pending.insert(start);
            return;
        };
        if known.merge(machine, start) || progress > *furthest {
            *furthest = progress.max(*furthest);
            self.pending.insert(start);
        }
    }
}

/// If the function at `entry` is shaped like StepMove, the slot that it calls twice.
///
/// `starts` are known functions, in order. A path that runs into one made a call that never returns.
pub fn slot_called_twice(
    library: &Library,
    entry: usize,
    starts: &[usize],
    budget: &mut usize,
) -> Option<usize> {
    let width = library.platform.pointer_size();
    let mut info = InstructionInfoFactory::new();
    let mut blocks = Blocks::default();
    let reserve = budget.saturating_sub(FUNCTION_BUDGET);
    let machine = Machine::at_entry(library.platform);
    blocks.reach(entry as u64, &machine, Progress::Start);
    while let Some(start) = blocks.pending.pop_first() {
        let (mut machine, mut progress) = blocks.states[&start].clone();
        for instruction in code::decoder(library, start).into_iter().flatten() {
            let cost = (usize::from(instruction.is_call_near()) * CALLEE_INSTRUCTIONS).max(1);
            *budget = budget.checked_sub(cost).filter(|&left| left >= reserve)?;
            progress = progress.after(&instruction, &machine);
            if let Progress::Dropped(offset) = progress {
                let offset = usize::try_from(offset).ok()?;
                return offset.is_multiple_of(width).then_some(offset / width);
            }
            machine.execute(&instruction, library, &mut info);
            if let Some(target) = code::jump_target(&instruction) {
                blocks.reach(target, &machine, progress);
            }
            let next = instruction.next_ip();
            if starts.binary_search(&(next as usize)).is_ok() || !code::falls_through(&instruction)
            {
                break;
            }
            if blocks.states.contains_key(&next) {
                blocks.reach(next, &machine, progress);
                break;
            }
        }
    }
    None
}
