//! The rules, without a server.

mod landing;
mod simulation;
mod step;
#[path = "../../../../tests/vectors/mod.rs"]
mod vectors;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 2000,
        ..Config::default()
    }
}
