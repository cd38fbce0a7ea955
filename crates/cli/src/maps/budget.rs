//! A bound on the work spent on one map, the same on every machine.

use std::cell::Cell;

use anyhow::{Result, ensure};

/// In tests of a box or a plane: a few seconds' worth.
const LIMIT: u64 = 400_000_000;

#[derive(Default)]
pub struct Budget(Cell<u64>);

impl Budget {
    pub fn spend(&self, steps: usize) {
        self.0.set(self.0.get() + steps as u64);
    }

    pub fn renew(&self) {
        self.0.set(0);
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() > LIMIT
    }

    pub fn check(&self) -> Result<()> {
        ensure!(
            !self.is_spent(),
            "its geometry is over the limit of {LIMIT} steps to examine"
        );
        Ok(())
    }
}
