//! Hooks that are harmless on the wrong function, and share their place with other people's.

mod patch;
mod shim;
mod stub;
#[cfg(test)]
mod tests;

use std::rc::Rc;

pub use patch::Site;
pub use stub::{Call, Mode, Stub, Watcher};

use crate::Result;
use crate::engine::module::Module;
use crate::findings::Fault;
use patch::Patch;

/// Two parties that each put themselves back on top in every frame would never stop.
const MOST_RENEWALS_IN_A_ROW: u32 = 1000;
const MOST_LOGGED_IN_A_ROW: u32 = 16;

/// Where to stand when someone hooks the same place after us.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Any,
    /// On top, to see the result that the caller gets.
    Outermost,
}

/// Sends a function's calls through a stub, whose watcher gets `S`, until it is dropped.
pub struct Hook<S: 'static> {
    name: &'static str,
    site: Site,
    order: Order,
    stub: &'static Stub<S>,
    patch: Patch,
    renewals: u32,
    state: Rc<S>,
}

impl<S> Hook<S> {
    /// Hooks each of the places where a function may be, tagged with its index. It is enough that
    /// one can be hooked. The stubs start closed, with `W` as their watcher.
    pub fn install_any<W: Watcher<State = S>>(
        name: &'static str,
        sites: impl Iterator<Item = Option<Site>>,
        order: Order,
        module: &Module,
        state: &Rc<S>,
    ) -> Result<Vec<Self>> {
        let install = |(tag, site): (usize, Option<Site>)| {
            Some(Self::install(
                name,
                site?,
                order,
                module,
                Rc::clone(state),
                tag,
            ))
        };
        let (hooks, errors): (Vec<_>, Vec<_>) = sites
            .enumerate()
            .filter_map(install)
            .partition(Result::is_ok);
        let mut errors = errors.into_iter().filter_map(Result::err);
        if hooks.is_empty() {
            let error = errors
                .next()
                .unwrap_or_else(|| format!("{name} was not found").into());
            return Err(format!(
                "{error}. Correct \"{name}\" in the gamedata, or update the extension."
            )
            .into());
        }
        errors.for_each(|error| log::info!("One candidate for {error}."));
        let hooks: Vec<Self> = hooks.into_iter().collect::<Result<_>>()?;
        hooks.iter().for_each(|hook| hook.stub.watch::<W>());
        Ok(hooks)
    }

    fn install(
        name: &'static str,
        site: Site,
        order: Order,
        module: &Module,
        state: Rc<S>,
        tag: usize,
    ) -> Result<Self> {
        // SAFETY: the hook holds the state, and retires the stub before it lets go.
        let stub = unsafe { Stub::new(Rc::as_ptr(&state), tag) }?;
        let patch = Patch::apply(site, module, stub)
            .map_err(|error| format!("{name} cannot be hooked: {error}"))?;
        Ok(Self {
            name,
            site,
            order,
            stub,
            patch,
            renewals: 0,
            state,
        })
    }

    /// Changes when the hook is renewed.
    pub fn stub(&self) -> &'static Stub<S> {
        self.stub
    }

    /// Puts the hook back if it may have been erased. Others restore their saved bytes unchecked,
    /// so one who was there before us erases us on leaving. Call it between moves.
    pub fn maintain(&mut self, module: &Module) {
        let erased = self.patch.is_undone();
        let covered = !erased && !self.patch.is_in_place();
        // Whoever covers us now may be the one we covered, gone and come back without us.
        if !(erased || covered && (self.order == Order::Outermost || self.patch.covers_another)) {
            self.renewals = 0;
            return;
        }
        self.renewals = self.renewals.saturating_add(1);
        if self.renewals > MOST_RENEWALS_IN_A_ROW || self.stub.is_retired() {
            return;
        }
        // Someone may still jump to the old stub, so it cannot be given a new original.
        match Self::install(
            self.name,
            self.site,
            self.order,
            module,
            Rc::clone(&self.state),
            self.stub.tag(),
        ) {
            Ok(mut renewed) => {
                if self.renewals <= MOST_LOGGED_IN_A_ROW {
                    let what = if erased {
                        "erased"
                    } else {
                        "erased or covered"
                    };
                    log::info!(
                        "Our hook on {} was {what} by another plugin or extension, and has been put back.",
                        self.name
                    );
                }
                renewed.stub.behave_like(self.stub);
                renewed.renewals = self.renewals;
                *self = renewed;
            }
            Err(error) => {
                log::error!("Our hook was erased or displaced, and {error}.");
                self.renewals = MOST_RENEWALS_IN_A_ROW + 1;
            }
        }
    }

    /// Why calls no longer reach the watcher, if [`Self::maintain`] cannot help it.
    pub fn fault(&self) -> Option<Fault> {
        let lost = (self.renewals > MOST_RENEWALS_IN_A_ROW).then_some(Fault::HookLost);
        self.stub.is_retired().then_some(Fault::Panicked).or(lost)
    }
}

impl<S> Drop for Hook<S> {
    fn drop(&mut self) {
        self.stub.retire();
    }
}
