//! Follows a method's arguments, null pointers and vtable entries through registers and the stack.

use iced_x86::{Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};

use super::value::Value;
use crate::code;
use crate::library::Library;
use nojump_formats::platform::Platform;

/// `this` and two more.
const ARGUMENTS: usize = 3;
/// The general registers in the order of their encoding, then the vector registers.
const REGISTERS: usize = 32;
const STACK_POINTER: usize = 4;
/// Keeps the cost of an instruction bounded. StepMove needs about twenty.
const MAX_STACK_VALUES: usize = 96;
/// How far a called function is read.
pub const CALLEE_INSTRUCTIONS: usize = 128;

#[derive(Clone)]
pub struct Machine {
    platform: Platform,
    registers: [Value; REGISTERS],
    /// Addresses on the stack and what they are known to hold.
    stack: Vec<(Value, Value)>,
}

impl Machine {
    /// The state at a method's first instruction.
    pub fn at_entry(platform: Platform) -> Self {
        let mut machine = Self {
            platform,
            registers: [Value::Unknown; REGISTERS],
            stack: Vec::new(),
        };
        machine.keep_stack_pointer(0);
        let (in_registers, width) = (argument_registers(platform), machine.width());
        for argument in 0..ARGUMENTS {
            let value = Value::Argument(argument as u8);
            match in_registers.get(argument) {
                Some(&register) => machine.set(register, value),
                None => machine.store(machine.stack_argument(argument), width, value),
            }
        }
        // The return address.
        machine.push(Value::Unknown);
        machine
    }

    /// What a method called now would get.
    pub fn arguments(&self) -> [Value; ARGUMENTS] {
        std::array::from_fn(
            |argument| match argument_registers(self.platform).get(argument) {
                Some(&register) => self.get(register),
                None => self.load(self.stack_argument(argument)),
            },
        )
    }

    /// Keeps what also holds in `other`, which reaches the same instruction. True if that is less.
    pub fn merge(&mut self, other: &Self, at: u64) -> bool {
        let before = (self.registers, self.stack.len());
        for (ours, theirs) in self.registers.iter_mut().zip(other.registers) {
            if *ours != theirs {
                *ours = Value::Unknown;
            }
        }
        self.stack.retain(|known| other.stack.contains(known));
        self.keep_stack_pointer(at);
        before != (self.registers, self.stack.len())
    }

    pub fn operand(&self, instruction: &Instruction, index: u32) -> Value {
        match instruction.op_kind(index) {
            OpKind::Register => self.get(instruction.op_register(index)),
            OpKind::Memory => match self.address(instruction) {
                address @ Value::Stack(..) => self.load(address),
                Value::Vtable(offset @ 1..) => Value::Virtual(offset),
                _ if instruction.memory_displacement64() == 0 => Value::Vtable(0),
                _ => Value::Unknown,
            },
            _ if matches!(instruction.try_immediate(index), Ok(0)) => Value::Null,
            _ => Value::Unknown,
        }
    }

    pub fn execute(
        &mut self,
        instruction: &Instruction,
        library: &Library,
        info: &mut InstructionInfoFactory,
    ) {
        use Mnemonic::*;
        let operand = |index| self.operand(instruction, index);
        let amount = instruction
            .try_immediate(1)
            .ok()
            .map(|number| number as i32);
        let with_itself = instruction.op1_kind() == OpKind::Register
            && instruction.op0_register() == instruction.op1_register();
        match (instruction.mnemonic(), amount) {
            (Mov | Movd | Movq | Movss | Movsd | Movlps | Movaps | Movups | Movdqa | Movdqu, _) => {
                self.assign(instruction, operand(1));
            }
            (Lea, _) => self.assign(instruction, self.address(instruction)),
            (Xor | Sub | Xorps | Xorpd | Pxor, _) if with_itself => {
                self.assign(instruction, Value::Null)
            }
            (And, Some(0)) => self.assign(instruction, Value::Null),
            (Add, Some(amount)) => self.assign(instruction, operand(0).plus(amount)),
            (Sub, Some(amount)) => self.assign(instruction, operand(0).plus(amount.wrapping_neg())),
            (Push, _) => self.push(operand(0)),
            (Pop, _) => {
                let value = self.load(self.registers[STACK_POINTER]);
                self.move_stack(self.width());
                self.assign(instruction, value);
            }
            (Call, _) => self.call(instruction, library),
            _ => self.forget_outputs(instruction, info),
        }
        self.keep_stack_pointer(instruction.next_ip());
    }

    fn call(&mut self, instruction: &Instruction, library: &Library) {
        let callee = instruction
            .is_call_near()
            .then(|| instruction.near_branch_target());
        // Position-independent code finds its own address with `call next; pop register`.
        if callee == Some(instruction.next_ip()) {
            return self.push(Value::Unknown);
        }
        if !callee.is_some_and(|callee| code::is_leaf(library, callee, CALLEE_INSTRUCTIONS)) {
            for &register in scratch_registers(self.platform) {
                self.set(register, Value::Unknown);
            }
        }
        if self.platform == Platform::Windows {
            match callee.and_then(|callee| code::popped_bytes(library, callee, CALLEE_INSTRUCTIONS))
            {
                Some(bytes) => self.move_stack(bytes.into()),
                None => self.registers[STACK_POINTER] = Value::Unknown,
            }
        }
    }

    fn forget_outputs(&mut self, instruction: &Instruction, info: &mut InstructionInfoFactory) {
        use OpAccess::{CondWrite, ReadCondWrite, ReadWrite, Write};
        let writes = |access| matches!(access, Write | CondWrite | ReadWrite | ReadCondWrite);
        let info = info.info(instruction);
        if instruction.op0_kind() == OpKind::Memory && writes(info.op0_access()) {
            self.assign(instruction, Value::Unknown);
        }
        for used in info
            .used_registers()
            .iter()
            .filter(|it| writes(it.access()))
        {
            self.set(used.register(), Value::Unknown);
        }
    }

    /// Writes the instruction's first operand.
    fn assign(&mut self, instruction: &Instruction, value: Value) {
        let size = instruction.memory_size().size() as i32;
        match instruction.op0_kind() {
            OpKind::Register => self.set(instruction.op0_register(), value),
            _ => self.store(self.address(instruction), size, value),
        }
    }

    fn address(&self, instruction: &Instruction) -> Value {
        match instruction.memory_index() {
            Register::None => self
                .get(instruction.memory_base())
                .plus(instruction.memory_displacement32() as i32),
            _ => Value::Unknown,
        }
    }

    fn get(&self, register: Register) -> Value {
        index(register).map_or(Value::Unknown, |index| self.registers[index])
    }

    fn set(&mut self, register: Register, value: Value) {
        // Writing 32 bits clears the upper half too.
        let is_whole = register.size() >= self.platform.pointer_size()
            || value == Value::Null && register.size() == 4;
        if let Some(index) = index(register) {
            self.registers[index] = if is_whole { value } else { Value::Unknown };
        }
    }

    fn load(&self, address: Value) -> Value {
        let known = self.stack.iter().find(|known| known.0 == address);
        known.map_or(Value::Unknown, |known| known.1)
    }

    fn store(&mut self, address: Value, size: i32, value: Value) {
        if !matches!(address, Value::Stack(..)) {
            return;
        }
        let width = self.width();
        let overwritten = |distance| (1 - width..size).contains(&distance);
        self.stack
            .retain(|known| !known.0.above(address).is_some_and(overwritten));
        // One vector register can write several null pointers.
        let words = match value {
            Value::Unknown => 0,
            Value::Null => size / width,
            _ => (size / width).min(1),
        };
        self.stack
            .extend((0..words).map(|word| (address.plus(word * width), value)));
        // Zeros are plentiful, and the ones that matter are recent.
        while self.stack.len() > MAX_STACK_VALUES {
            let oldest_zero = self.stack.iter().position(|known| known.1 == Value::Null);
            self.stack.remove(oldest_zero.unwrap_or(0));
        }
    }

    fn push(&mut self, value: Value) {
        self.move_stack(-self.width());
        self.store(self.registers[STACK_POINTER], self.width(), value);
    }

    fn move_stack(&mut self, amount: i32) {
        self.registers[STACK_POINTER] = self.registers[STACK_POINTER].plus(amount);
    }

    fn keep_stack_pointer(&mut self, at: u64) {
        if !matches!(self.registers[STACK_POINTER], Value::Stack(..)) {
            self.registers[STACK_POINTER] = Value::Stack(at as u32, 0);
        }
    }

    /// Where a caller puts an argument that has no register.
    fn stack_argument(&self, argument: usize) -> Value {
        let position = argument - argument_registers(self.platform).len();
        self.registers[STACK_POINTER].plus(position as i32 * self.width())
    }

    fn width(&self) -> i32 {
        self.platform.pointer_size() as i32
    }
}

fn index(register: Register) -> Option<usize> {
    let full = register.full_register();
    let first = (full.is_gpr().then_some(0)).or(full.is_zmm().then_some(16))?;
    Some(first + full.number()).filter(|&index| index < REGISTERS)
}

fn argument_registers(platform: Platform) -> &'static [Register] {
    use Register::{ECX, R8, RCX, RDI, RDX, RSI};
    match platform {
        Platform::Linux => &[],
        Platform::Linux64 => &[RDI, RSI, RDX],
        Platform::Windows => &[ECX],
        Platform::Windows64 => &[RCX, RDX, R8],
    }
}

fn scratch_registers(platform: Platform) -> &'static [Register] {
    use Register::{R8, R9, R10, R11, RAX, RCX, RDI, RDX, RSI};
    match platform {
        Platform::Linux64 => &[RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11],
        _ => &[RAX, RCX, RDX, R8, R9, R10, R11],
    }
}
