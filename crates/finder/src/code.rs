//! Walking a function's instructions.

use std::collections::BTreeSet;

use iced_x86::{Decoder, DecoderOptions, FlowControl::*, Instruction, Mnemonic};

use crate::library::Library;
use nojump_formats::platform::Platform;

pub fn decoder_of(code: &[u8], address: u64, platform: Platform) -> Decoder<'_> {
    let bitness = 8 * platform.pointer_size() as u32;
    Decoder::with_ip(bitness, code, address, DecoderOptions::NONE)
}

/// A decoder at `rva`, if code is there.
pub fn decoder<'a>(library: &Library<'a>, rva: u64) -> Option<Decoder<'a>> {
    let code = library.code_at(usize::try_from(rva).ok()?)?;
    Some(decoder_of(code, rva, library.platform))
}

pub fn falls_through(instruction: &Instruction) -> bool {
    [Next, ConditionalBranch, Call, IndirectCall].contains(&instruction.flow_control())
}

pub fn jump_target(instruction: &Instruction) -> Option<u64> {
    let is_jump = [ConditionalBranch, UnconditionalBranch].contains(&instruction.flow_control());
    is_jump.then(|| instruction.near_branch_target())
}

/// The instructions that `entry` reaches without entering a call, each once.
pub fn reachable<'a>(
    entry: u64,
    decoder: impl Fn(u64) -> Option<Decoder<'a>>,
) -> impl Iterator<Item = Instruction> {
    let mut seen = BTreeSet::new();
    let mut pending = vec![entry];
    let mut current = None;
    std::iter::from_fn(move || {
        loop {
            let Some(run) = &mut current else {
                current = decoder(pending.pop()?);
                continue;
            };
            let instruction = run.decode();
            let is_new = seen.insert(instruction.ip());
            if !is_new || !falls_through(&instruction) {
                current = None;
            }
            if is_new {
                pending.extend(jump_target(&instruction));
                return Some(instruction);
            }
        }
    })
}

/// How many bytes of arguments the function pops: the `n` of its `ret n`, if that is among its
/// first `limit` instructions.
pub fn popped_bytes(library: &Library, entry: u64, limit: usize) -> Option<u16> {
    let ret = reachable(entry, |at| decoder(library, at))
        .take(limit)
        .find(|instruction| instruction.mnemonic() == Mnemonic::Ret)?;
    Some(ret.try_immediate(0).unwrap_or(0) as u16)
}

/// Whether the function returns and calls nothing, so that a compiler knows which registers it keeps.
pub fn is_leaf(library: &Library, entry: u64, limit: usize) -> bool {
    let mut flows = reachable(entry, |at| decoder(library, at))
        .take(limit)
        .map(|instruction| instruction.flow_control());
    flows.find(|flow| matches!(flow, Call | IndirectCall | IndirectBranch | Return)) == Some(Return)
}
