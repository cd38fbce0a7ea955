//! Global forwards: calls into every plugin that defines a public function of some name.

use std::ffi::CStr;

use nojump_movement::step::Vector;

use super::Host;
use super::optional::{ForwardManagerSlots, ForwardSlots, IForward, IForwardManager};

/// Values of SourceMod's `ExecType`.
pub const IGNORE_RESULTS: i32 = 0;
pub const HIGHEST_RESULT: i32 = 2;
/// Values of its `ParamType`.
pub const CELL: i32 = 2;
pub const ARRAY: i32 = 9;

pub enum Argument<'a> {
    Cell(i32),
    Vector(&'a Vector),
}

/// Empty if forwards cannot be called on this build. Then no one listens.
pub struct Forward(Option<(Created, ForwardSlots)>);

/// A forward that SourceMod holds for us until this is dropped.
struct Created(IForward, IForwardManager, ForwardManagerSlots);

impl Forward {
    pub fn new(host: Host, name: &CStr, results: i32, types: &[i32]) -> Self {
        let (manager, count) = (host.forwards, types.len() as u32);
        // SAFETY: both objects are SourceMod's. It copies the name and the types.
        let create = || unsafe {
            let at = ForwardManagerSlots::of(manager, host.build)?;
            let it = manager.CreateForward(&at, name.as_ptr(), results, count, types.as_ptr())?;
            Some((Created(it, manager, at), ForwardSlots::of(it, host.build)?))
        };
        Self(create())
    }

    pub fn is_callable(&self) -> bool {
        self.0.is_some()
    }

    /// It is asked in every frame.
    pub fn has_listeners(&self) -> bool {
        // SAFETY: the forward's own slot.
        (self.0.as_ref()).is_some_and(|(it, at)| unsafe { it.0.GetFunctionCount(at) } > 0)
    }

    /// Runs plugins' code, which may do anything, including unloading us.
    pub fn call(&self, arguments: &[Argument]) -> i32 {
        const NO_COPY_BACK: i32 = 0;
        let Some((Created(forward, ..), at)) = &self.0 else {
            return 0;
        };
        let mut result = 0;
        // SAFETY: the forward's own slots. The vectors outlive Execute, and are only read.
        unsafe {
            for argument in arguments {
                match *argument {
                    Argument::Cell(cell) => forward.PushCell(at, cell),
                    Argument::Vector(it) => forward.PushArray(at, it.as_ptr(), 3, NO_COPY_BACK),
                };
            }
            forward.Execute(at, &mut result, None);
        }
        result
    }
}

impl Drop for Created {
    fn drop(&mut self) {
        let Self(forward, manager, at) = self;
        // SAFETY: the manager's own slot, and a forward of ours.
        unsafe { manager.ReleaseForward(at, *forward) }
    }
}
