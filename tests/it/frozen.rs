//! Files of every released format version keep opening, whole.

use std::path::{Path, PathBuf};

use rootstep::{Bank, Crowd, Options, Playback, Scenario, Snapshot};

fn v1(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/v1").join(name)
}

/// Where the agents of `crowd.toml` are after its twelve seconds, by formula.
fn assert_ended(crowd: &Crowd) {
    let inertial = 36.0 - 1.6 * 0.5 / std::f64::consts::LN_2;
    let ends = [
        [0.0, 0.0, 16.8],
        [0.0, 0.0, 2.5 + 3.0 * 11.2],
        [0.0, 0.0, 2.2 + 33.0],
        [0.0, 0.0, inertial],
        [0.0, 0.0, 16.0 * 1.45],
        [1.0, 0.0, 3.0],
        [1.0, 0.0, 2.25],
        [0.0, 0.0, 16.8],
        [0.0, 0.0, 4.7],
        [2.0, 0.0, 0.0],
        [0.0; 3],
        [0.0, 1.0, 16.8],
        [2.0, 0.0, 2.0],
    ];
    assert_eq!(crowd.len(), ends.len() + 1);
    for (agent, end) in crowd.agents().zip(ends) {
        let tolerance = if agent.is_steered() { 0.2 } else { 2e-3 };
        let near = agent.position().iter().zip(end).all(|(got, wanted)| (got - wanted).abs() < tolerance);
        assert!(near, "agent {} is at {:?}, not {end:?}", agent.number(), agent.position());
    }
    assert_eq!(crowd.agents().nth(9).unwrap().offset().translation, [-2.0, 0.0, 0.0]);
    assert!(crowd.agents().last().unwrap().warp_miss().is_some_and(|miss| miss.translation[2].abs() < 1e-3));
}

#[test]
fn a_version_1_bank_holds_the_clips_of_its_scenario() {
    let baked = Scenario::read(v1("clips.toml")).unwrap().bank().clone();
    for bank in [Bank::read(v1("clips.bank")).unwrap(), baked] {
        let clip = |name| bank.clip(bank.find(name).unwrap()).unwrap();
        for (name, playback, duration, x, z) in [
            ("idle", Playback::Loop, 1.0, 0.0, 0.0),
            ("walk", Playback::Loop, 1.0, 0.0, 1.4),
            ("run", Playback::Loop, 0.5, 0.0, 1.5),
            ("dodge", Playback::Once, 0.8, 0.0, 2.5),
            ("sway", Playback::PingPong, 1.0, -1.0, 1.0),
        ] {
            let [got_x, _, got_z] = clip(name).delta(0.0, duration).unwrap().translation;
            assert_eq!((clip(name).playback(), clip(name).duration()), (playback, duration));
            assert!((got_x - x).abs() + (got_z - z).abs() < 1e-6, "{name} ends at ({got_x}, {got_z})");
        }
        let markers: Vec<_> = clip("run").markers().iter().map(|marker| (marker.name.as_str(), marker.time)).collect();
        assert_eq!(markers, [("left", 0.1), ("right", 0.35)]);
    }
}

#[test]
fn a_version_1_scenario_runs() {
    assert_ended(Scenario::read(v1("crowd.toml")).unwrap().start(Options::new()).unwrap().run().unwrap());
}

#[test]
fn a_version_1_snapshot_restores_whole_and_runs_on() {
    let (scenario, snapshot) =
        (Scenario::read(v1("crowd.toml")).unwrap(), Snapshot::read(v1("crowd.snapshot")).unwrap());
    let mut simulation = scenario.resume(&snapshot, Options::new()).unwrap();
    assert_eq!((simulation.frame(), simulation.crowd().hash()), (20, 0xdb19_3c09_195a_df9b));
    while simulation.frame() < 480 {
        simulation.step().unwrap();
    }
    assert_ended(simulation.crowd());
}
