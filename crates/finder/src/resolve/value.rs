//! What a register or a word of the stack is known to hold.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Unknown,
    Null,
    /// What the function was called with. 0 is `this`.
    Argument(u8),
    /// The address of an instruction, and an offset from the stack pointer as it was there. A new
    /// frame starts wherever the stack moves by an unknown amount.
    Stack(u32, i32),
    /// This many bytes into the table that some object's first word points to.
    Vtable(i32),
    /// What a vtable holds at this offset.
    Virtual(i32),
}

impl Value {
    pub fn plus(self, amount: i32) -> Self {
        match self {
            Self::Stack(frame, offset) => Self::Stack(frame, offset.wrapping_add(amount)),
            Self::Vtable(offset) => Self::Vtable(offset.wrapping_add(amount)),
            _ if amount == 0 => self,
            _ => Self::Unknown,
        }
    }

    /// How far above `start` this is, if both are in one frame.
    pub fn above(self, start: Self) -> Option<i32> {
        match (self, start) {
            (Self::Stack(frame, to), Self::Stack(other, from)) if frame == other => {
                Some(to.wrapping_sub(from))
            }
            _ => None,
        }
    }
}
