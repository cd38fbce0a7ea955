//! While the map pushes a player, the engine's result stands.

use crate::harness::{CUSTOM_GAMEDATA, RULES, Setup, every_build, rules, states};

const BOOSTERS: &str = "mock_booster 30 700 0 300\nmock_booster 20 220 0 250\nmock_booster 40 3000 30 250\n\
    mock_ramp 30 400 base=151,0,0\nmock_ramp 30 400 base=300,300,0 yaw=45";
/// A breeze, a crosswind, a headwind, a lift, and speed that is left from an earlier booster.
const NO_BOOSTERS: &str = "mock_ramp 30 900 base=150,0,0\nmock_ramp 30 2000 base=0,400,0\n\
    mock_ramp 30 1500 base=-500,0,0\nmock_ramp 30 1000 base=0,0,900\nmock_ramp 30 3000";

#[test]
fn only_a_real_push_keeps_the_boost_on_every_build() {
    for setup in every_build() {
        let mut server = setup.start();
        let mut results = |settings: &str| {
            [BOOSTERS, NO_BOOSTERS]
                .map(|moves| states(&server.run(&format!("{settings}\n{moves}"))))
        };
        // The very first move is a booster's.
        let default = results("");
        let engine = results("nojump_boost_fix 0");
        let fixed = results("nojump_boost_fix 1\nnojump_keep_boosters 0");
        assert_eq!(
            [&default[0], &default[1]],
            [&engine[0], &fixed[1]],
            "{:?}",
            server.setup
        );
        assert!(
            engine
                .concat()
                .iter()
                .zip(fixed.concat())
                .all(|(engine, fixed)| *engine != fixed)
        );
        server.expect_status(&[
            "Boosters: not kept (nojump_keep_boosters 0)",
            "15 boosts removed, 5 kept on boosters",
        ]);
    }
}

#[test]
fn a_maps_key_overrides_the_convar_either_way() {
    let file = rules("surf_keep {\nkeep_boosters on\n}\nsurf_fix {\nKeep_Boosters 0\n}");
    let mut server = Setup::default().file(RULES, file).start();
    for (map, convar, keeps) in [
        ("surf_keep", 0, true),
        ("surf_fix", 1, false),
        ("surf_mesa", 1, true),
        ("surf_mesa", 0, false),
    ] {
        let launch = server.state(&format!(
            "nojump_keep_boosters {convar}\nchangelevel {map}\nmock_booster 30 700 0 300"
        ));
        assert_eq!(
            launch.velocity[0],
            if keeps { 1000.0 } else { 750.0 },
            "{map}"
        );
        server.expect_status(&[if keeps {
            "Boosters: kept"
        } else {
            "Boosters: not kept"
        }]);
        server.expect("nojump_keep_boosters", &[&format!("= \"{convar}\"")]);
    }
}

#[test]
fn base_velocity_that_cannot_be_read_is_reported() {
    let custom =
        "Games {\ncstrike {\nKeys {\n\"CBaseEntity::m_vecBaseVelocity\" m_renamed\n}\n}\n}";
    let mut server = Setup::default().file(CUSTOM_GAMEDATA, custom).start();
    server.after("changelevel surf_mesa", true);
    server.expect_status(&[
        "Boosters: not kept",
        "base velocity cannot be read",
        "m_renamed",
    ]);
    assert_eq!(
        server
            .errors()
            .matches("base velocity cannot be read")
            .count(),
        1
    );
}

#[test]
fn the_landing_rule_halves_the_players_speed_and_not_the_maps_push() {
    let pushes = [
        "pad=500,0,0",
        "pad=20,0,0",
        "pad=-100,40,0",
        "pad=0,90,300 rngfix",
        "impulse=500,0,0",
        "impulse=-200,0,0",
        "impulse=-400,0,0",
        "impulse=0,30,0",
        "impulse=300,0,0 hover",
        "impulse=0,-300,400",
        "impulse=-900,0,0 autohop",
    ];
    for setup in every_build() {
        let mut server = setup.start();
        for push in pushes {
            let [whole, halved] = [0, 1].map(|is_on| {
                server
                    .state(&format!("nojump_vrgi {is_on}\nmock_hop 0 400 {push}"))
                    .velocity
            });
            assert!(
                (whole[0] - 200.0 - halved[0]).abs() < 0.001 && whole[1..] == halved[1..],
                "{push}: {whole:?} {halved:?}"
            );
        }
    }
}
