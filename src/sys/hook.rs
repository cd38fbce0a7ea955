//! Hooks that are harmless on the wrong function, and share their place with other people's.

#[macro_use]
mod frame;
mod patch;
pub mod recorder;
pub mod recording;
mod shim;
mod stub;
#[cfg(test)]
mod tests;

use std::any::Any;
use std::rc::Rc;

pub use frame::Frame;
use patch::Patch;
pub use patch::Site;
pub use shim::{Around, run_around};
pub use stub::{Route, Stub};

use super::module::Module;
use super::thread::MainThread;
use crate::Result;

/// Two parties that each put themselves back on top in every frame would never stop.
const MOST_RENEWALS_IN_A_ROW: u32 = 1000;

/// Sends a function's calls through a stub until it is dropped.
pub struct Hook {
    main: MainThread,
    patch: &'static Patch,
    state: Rc<dyn Any>,
    run_carefully: unsafe fn(&Stub),
    is_outermost: bool,
    renewals: u32,
}

impl Hook {
    /// The stub starts closed, with this tag, and runs `state` once it is given a route.
    pub fn install<Mode, S: Around<Mode>>(
        main: MainThread,
        site: Site,
        module: &Module,
        tag: usize,
        state: Rc<S>,
    ) -> Result<Self> {
        const { assert!(S::IS_CAREFUL) };
        let refusal = |error| format!("at {:#x} cannot be hooked: {error}", site.address());
        let hook = Self {
            main,
            patch: Patch::apply(main, site, module).map_err(refusal)?,
            state,
            run_carefully: run_around::<Mode, S>,
            is_outermost: S::IS_OUTERMOST,
            renewals: 0,
        };
        hook.revive(tag);
        Ok(hook)
    }

    fn revive(&self, tag: usize) {
        let stub = self.stub();
        // SAFETY: the shim is for this state, and fits any function.
        unsafe { (self.run_carefully)(stub) };
        stub.state.set(Rc::as_ptr(&self.state).cast());
        stub.tag.set(tag);
        stub.take_calls();
    }

    /// A renewal may change it, and leaves it as `install` did.
    pub fn stub(&self) -> &'static Stub {
        self.patch.stub
    }

    pub fn site(&self) -> Site {
        self.patch.site
    }

    /// Whether calls come to us first.
    pub fn is_on_top(&self) -> bool {
        self.patch.is_in_place()
    }

    /// Whether it was erased, and could not be put back.
    pub fn is_lost(&self) -> bool {
        self.renewals > MOST_RENEWALS_IN_A_ROW && self.patch.is_undone()
    }

    /// Whether the last [`Self::maintain`] had to act, and so the next should come soon.
    pub fn is_contested(&self) -> bool {
        (1..=MOST_RENEWALS_IN_A_ROW).contains(&self.renewals)
    }

    /// Puts the hook back if it may have been erased, and then returns true. Others restore their
    /// saved bytes unchecked, so one who was there before us erases us on leaving.
    pub fn maintain(&mut self, module: &Module) -> Result<bool> {
        let patch = self.patch;
        // Whoever covers us now may be the one we covered, gone and come back without us.
        let must_be_on_top = self.is_outermost || patch.covers_another;
        let is_due = !patch.is_in_place() && (patch.is_undone() || must_be_on_top);
        self.renewals = if is_due {
            self.renewals.saturating_add(1)
        } else {
            0
        };
        if !self.is_contested() || patch.stub.is_retired() {
            return Ok(false);
        }
        patch.stub.retire();
        let renewed = Patch::apply(self.main, patch.site, module);
        match renewed {
            Ok(renewed) => self.patch = renewed,
            Err(_) => self.renewals = MOST_RENEWALS_IN_A_ROW + 1,
        }
        self.revive(patch.stub.tag());
        renewed.map(|_| true)
    }
}

impl Drop for Hook {
    /// The state goes after the stub has forgotten it.
    fn drop(&mut self) {
        self.stub().retire();
        Patch::remove_unused(self.main, self.site());
    }
}
