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
use stub::Shim;
pub use stub::{Route, Stub};

use super::module::Module;
use super::thread::MainThread;
use crate::Result;

/// Two parties that each put themselves back on top in every frame would never stop.
const MOST_RENEWALS_IN_A_ROW: u32 = 1000;

/// Where to stand when someone hooks the same place after us.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Any,
    /// On top, to see the result that the caller gets.
    Outermost,
}

/// Sends a function's calls through a stub until it is dropped.
pub struct Hook {
    pub name: &'static str,
    main: MainThread,
    order: Order,
    patch: &'static Patch,
    state: Rc<dyn Any>,
    careful_shim: Shim,
    renewals: u32,
}

impl Hook {
    /// The stub starts closed, with this tag, and runs `A` once it is given a route.
    pub fn install<A: Around>(
        main: MainThread,
        name: &'static str,
        (tag, site): (usize, Site),
        order: Order,
        module: &Module,
        state: Rc<A::State>,
    ) -> Result<Self> {
        let patch = Patch::apply(main, site, module).map_err(|error| {
            format!("{name} at {:#x} cannot be hooked: {error}", site.address())
        })?;
        const { assert!(A::IS_CAREFUL) };
        let hook = Self {
            name,
            main,
            order,
            patch,
            state,
            careful_shim: Shim::around::<A>(),
            renewals: 0,
        };
        hook.revive(tag);
        Ok(hook)
    }

    fn revive(&self, tag: usize) {
        let stub = self.stub();
        // SAFETY: the shim is for this state, and fits any function.
        unsafe { stub.set_shim(self.careful_shim) };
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
    pub fn maintain(&mut self, module: &Module) -> bool {
        let (patch, erased) = (self.patch, self.patch.is_undone());
        // Whoever covers us now may be the one we covered, gone and come back without us.
        let must_be_on_top = self.order == Order::Outermost || patch.covers_another;
        if patch.is_in_place() || !(erased || must_be_on_top) {
            self.renewals = 0;
            return false;
        }
        self.renewals = self.renewals.saturating_add(1);
        if self.renewals > MOST_RENEWALS_IN_A_ROW || patch.stub.is_retired() {
            return false;
        }
        patch.stub.retire();
        match Patch::apply(self.main, patch.site, module) {
            Ok(renewed) => self.patch = renewed,
            Err(error) => {
                log::error!(
                    "Our hook on {} at {:#x} was erased or covered, and cannot be put back: {error}.",
                    self.name,
                    patch.site.address()
                );
                self.renewals = MOST_RENEWALS_IN_A_ROW + 1;
            }
        }
        self.revive(patch.stub.tag());
        self.is_contested()
    }
}

impl Drop for Hook {
    /// The state goes after the stub has forgotten it.
    fn drop(&mut self) {
        self.stub().retire();
        Patch::remove_unused(self.main, self.site());
    }
}
