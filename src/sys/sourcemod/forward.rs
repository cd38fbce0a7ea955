//! Global forwards: calls into every plugin that defines a public function of some name.

use std::ffi::CStr;

use nojump_movement::step::Vector;

use super::Host;
use super::optional::{ForwardManagerSlots, ForwardSlots, IForward, IForwardManager};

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

/// Empty if forwards cannot be called on this build. Then no one listens.
pub struct Forward(Option<(Created, ForwardSlots)>);

/// A forward that SourceMod holds for us until this is dropped.
struct Created {
    forward: IForward,
    manager: IForwardManager,
    at: ForwardManagerSlots,
}

impl Forward {
    pub fn new(host: Host, name: &CStr, results: Results, parameters: &[Parameter]) -> Self {
        let types = Vec::from_iter(parameters.iter().map(|&parameter| parameter as i32));
        let manager = host.forwards;
        // SAFETY: both objects are SourceMod's. It copies the name and the types.
        let create = || unsafe {
            let at = ForwardManagerSlots::of(manager, host.build)?;
            let forward = manager.CreateForward(
                &at,
                name.as_ptr(),
                results as i32,
                types.len() as u32,
                types.as_ptr(),
            )?;
            Some((
                Created {
                    forward,
                    manager,
                    at,
                },
                ForwardSlots::of(forward, host.build)?,
            ))
        };
        Self(create())
    }

    pub(super) fn is_callable(&self) -> bool {
        self.0.is_some()
    }

    /// It is asked in every frame.
    pub fn has_listeners(&self) -> bool {
        // SAFETY: the forward's own slot.
        self.0
            .as_ref()
            .is_some_and(|(it, at)| unsafe { it.forward.GetFunctionCount(at) } > 0)
    }

    /// Runs plugins' code, which may do anything, including unloading us.
    pub fn call(&self, arguments: &[Argument]) -> i32 {
        const NO_COPY_BACK: i32 = 0;
        let Some((Created { forward, .. }, at)) = &self.0 else {
            return 0;
        };
        let mut result = 0;
        // SAFETY: the forward's own slots. The vectors outlive Execute, and are only read.
        unsafe {
            for argument in arguments {
                match *argument {
                    Argument::Cell(cell) => forward.PushCell(at, cell),
                    Argument::Vector(vector) => {
                        forward.PushArray(at, vector.as_ptr(), 3, NO_COPY_BACK)
                    }
                };
            }
            forward.Execute(at, &mut result, None);
        }
        result
    }
}

impl Drop for Created {
    fn drop(&mut self) {
        // SAFETY: the manager's own slot, and a forward of ours.
        unsafe { self.manager.ReleaseForward(&self.at, self.forward) }
    }
}
