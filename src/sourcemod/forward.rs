//! Global forwards: calls into every plugin that defines a public function of some name.

use std::ffi::{CStr, c_char};

use nojump_movement::step::Vector;

use super::Host;
use crate::Result;
use crate::abi::{Object, slot};

/// SourceMod's `ExecType`.
#[derive(Clone, Copy)]
pub enum Results {
    Ignored = 0,
    Highest = 2,
}

/// SourceMod's `ParamType`.
#[derive(Clone, Copy)]
#[repr(i32)]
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
    object: Object,
}

impl Forward {
    pub fn new(
        host: Host,
        name: &CStr,
        results: Results,
        parameters: &[Parameter],
    ) -> Result<Self> {
        type Create = unsafe extern "C" fn(
            Object,
            *const c_char,
            i32,
            u32,
            *const Parameter,
            ...
        ) -> Option<Object>;
        // SAFETY: IForwardManager::CreateForward, which copies the name and the types.
        let object = unsafe {
            let create = host.forwards.function::<Create>(3);
            create(
                host.forwards,
                name.as_ptr(),
                results as i32,
                parameters.len() as u32,
                parameters.as_ptr(),
            )
        };
        Ok(Self {
            host,
            object: object.ok_or_else(|| format!("SourceMod refused the forward {name:?}."))?,
        })
    }

    pub fn has_listeners(&self) -> bool {
        // SAFETY: IForward::GetFunctionCount.
        unsafe {
            self.object
                .call::<u32>(self.host.api.slot(slot(11, 10), slot(3, 2)), ())
                > 0
        }
    }

    /// Runs plugins' code, which may do anything, including unloading us.
    pub fn call(&self, arguments: &[Argument]) -> i32 {
        const NO_COPY_BACK: i32 = 0;
        let api = self.host.api;
        let mut result = 0_i32;
        // SAFETY: IForward::PushCell, PushArray and Execute. The vectors outlive Execute, and
        // without copy-back they are only read.
        unsafe {
            for argument in arguments {
                match *argument {
                    Argument::Cell(cell) => self.object.call::<i32>(api.slot(0, 8), (cell,)),
                    Argument::Vector(vector) => self
                        .object
                        .call(api.slot(4, 6), (vector.as_ptr(), 3_u32, NO_COPY_BACK)),
                };
            }
            self.object.call::<i32>(
                api.slot(slot(13, 12), 5),
                (&raw mut result, std::ptr::null::<()>()),
            );
        }
        result
    }
}

impl Drop for Forward {
    fn drop(&mut self) {
        // SAFETY: IForwardManager::ReleaseForward.
        unsafe { self.host.forwards.call(6, (self.object,)) }
    }
}
