//! Global forwards: calls into every plugin that defines a public function of some name.

use std::ffi::CStr;

use nojump_movement::step::Vector;

use super::Host;
use super::interfaces::IForward;

/// SourceMod's `ExecType`.
#[derive(Clone, Copy)]
pub enum Results {
    Ignored = 0,
    Highest = 2,
}

/// SourceMod's `ParamType`.
#[derive(Clone, Copy)]
pub enum Parameter {
    Cell = 2,
    Array = 9,
}

pub enum Argument<'a> {
    Cell(i32),
    Vector(&'a Vector),
}

pub struct Forward {
    host: Host,
    /// None if it cannot be called on this build. Then no one listens.
    object: Option<IForward>,
    slots: nojump_formats::sourcemod::Slots,
}

impl Forward {
    pub fn new(host: Host, name: &CStr, results: Results, parameters: &[Parameter]) -> Self {
        let types = Vec::from_iter(parameters.iter().map(|&parameter| parameter as i32));
        // SAFETY: a checked slot.
        let object = unsafe {
            host.forwards
                .create_forward(name.as_ptr(), results as i32, &types)
        };
        Self {
            host,
            object,
            slots: host.build.slots(),
        }
    }

    /// It is asked in every frame.
    pub fn has_listeners(&self) -> bool {
        // SAFETY: this build's slot.
        self.object
            .is_some_and(|forward| unsafe { forward.GetFunctionCount(self.slots) } > 0)
    }

    /// Runs plugins' code, which may do anything, including unloading us.
    pub fn call(&self, arguments: &[Argument]) -> i32 {
        const NO_COPY_BACK: i32 = 0;
        let (slots, mut result) = (self.slots, 0);
        let Some(forward) = self.object else {
            return result;
        };
        // SAFETY: this build's slots. The vectors outlive Execute, and are only read.
        unsafe {
            for argument in arguments {
                match *argument {
                    Argument::Cell(cell) => forward.PushCell(slots, cell),
                    Argument::Vector(vector) => {
                        forward.PushArray(slots, vector.as_ptr(), 3, NO_COPY_BACK)
                    }
                };
            }
            forward.Execute(slots, &mut result, None);
        }
        result
    }
}

impl Drop for Forward {
    fn drop(&mut self) {
        // SAFETY: a checked slot, and a forward of ours.
        self.object
            .inspect(|&forward| unsafe { self.host.forwards.ReleaseForward(forward) });
    }
}
