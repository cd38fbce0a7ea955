//! Whether a function's first instructions can be moved aside for a detour.
//!
//! retour accepts some that it then gets wrong. Those are repaired or refused here.

use iced_x86::{Code, FlowControl, Instruction};

use crate::code::{decoder_of, falls_through, jump_target, reachable};
use nojump_formats::platform::Platform;

/// The length of the jump that a detour writes.
pub const JUMP_BYTES: usize = 5;

/// How far from its entry a function's branches are followed.
const LONGEST_FUNCTION: usize = 64 * 1024;

#[derive(Default)]
pub struct Prologue {
    /// It begins with a jump, as it does once someone else has detoured it.
    pub starts_with_jump: bool,
    /// 32-bit position-independent code learns its own address from a call. Once moved, that call
    /// gives the trampoline's. This is its offset, and an instruction that gives the old answer.
    pub repair: Option<(usize, [u8; 5])>,
}

/// `read` gives the code at any address. An error names the instruction at fault.
pub fn examine<'a>(
    address: u64,
    platform: Platform,
    read: impl Fn(u64) -> Option<&'a [u8]>,
) -> Result<Prologue, String> {
    let code = read(address).ok_or("it is not in the game's code")?;
    let code = &code[..code.len().min(LONGEST_FUNCTION)];
    let refuse = |cause: &str, it: Instruction| Err(format!("{cause} (at {:#x})", it.ip()));
    let mut decoder = decoder_of(code, address, platform);
    let mut prologue = Prologue::default();
    let mut branched = false;
    while decoder.position() < JUMP_BYTES {
        let offset = decoder.position();
        let instruction = decoder.decode();
        match instruction.flow_control() {
            _ if instruction.is_invalid() => {
                return refuse("its first bytes are not instructions", instruction);
            }
            _ if !falls_through(&instruction) && decoder.position() < JUMP_BYTES => {
                return refuse("it is shorter than the jump of a detour", instruction);
            }
            FlowControl::UnconditionalBranch | FlowControl::IndirectBranch => {
                prologue.starts_with_jump = offset == 0
            }
            FlowControl::ConditionalBranch => branched = true,
            _ => {}
        }
        if let Some(replacement) = address_read(&instruction, &read) {
            // retour widens a short branch, which would shift the call within the trampoline.
            if branched {
                return refuse("it branches before it reads its own address", instruction);
            }
            prologue.repair = Some((offset, replacement));
        }
    }
    let offset_of = |at: u64| usize::try_from(at.wrapping_sub(address)).ok();
    let within = |at| Some(decoder_of(code.get(offset_of(at)?..)?, at, platform));
    // A branch to the very first byte is harmless: it takes the detour like any caller.
    let into_entry = |it: &_| matches!(jump_target(it).and_then(offset_of), Some(1..JUMP_BYTES));
    match reachable(address, within).find(into_entry) {
        Some(branch) => refuse(
            "it branches back into bytes that a detour overwrites",
            branch,
        ),
        None => Ok(prologue),
    }
}

/// If this is a call that only yields its return address, an instruction that yields the same.
fn address_read<'a>(call: &Instruction, read: impl Fn(u64) -> Option<&'a [u8]>) -> Option<[u8; 5]> {
    const PUSH: u8 = 0x68;
    const MOV_TO_REGISTER: u8 = 0xB8;
    if call.code() != Code::Call_rel32_32 {
        return None;
    }
    let opcode = if call.near_branch_target() == call.next_ip() {
        PUSH
    } else {
        // `mov register, [esp]; ret`
        match *read(call.near_branch_target())?.first_chunk()? {
            [0x8B, operands, 0x24, 0xC3] if operands & 0xC7 == 0x04 => {
                MOV_TO_REGISTER + (operands >> 3)
            }
            _ => return None,
        }
    };
    let [a, b, c, d] = call.next_ip32().to_le_bytes();
    Some([opcode, a, b, c, d])
}
