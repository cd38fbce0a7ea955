//! What a register or a word of the stack is known to hold.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Unknown,
    Null,
    /// What the function was called with. 0 is `this`.
    Argument(u8),
    /// An offset from the stack pointer as it was at the instruction `frame`. A new frame starts
    /// wherever the stack moves by an unknown amount.
    Stack {
        frame: u32,
        offset: i32,
    },
    /// This many bytes into the table that some object's first word points to.
    Vtable(i32),
    /// What a vtable holds at this offset.
    Virtual(i32),
}

impl Value {
    pub fn plus(self, amount: i32) -> Self {
        match self {
            Self::Stack { frame, offset } => Self::Stack {
                frame,
                offset: offset.wrapping_add(amount),
            },
            Self::Vtable(offset) => Self::Vtable(offset.wrapping_add(amount)),
            _ if amount == 0 => self,
            _ => Self::Unknown,
        }
    }

    /// How far above `start` this is, if both are in one frame.
    pub fn above(self, start: Self) -> Option<i32> {
        match (self, start) {
            (
                Self::Stack { frame, offset },
                Self::Stack {
                    frame: other,
                    offset: from,
                },
            ) => (frame == other).then(|| offset.wrapping_sub(from)),
            _ => None,
        }
    }
}
