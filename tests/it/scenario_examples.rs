//! The scenarios under `data/scenarios` do what their comments say.

use std::path::Path;

use rootstep::{Movement, Scenario, Simulation};

use crate::scenario_file::{agent, assert_at, finished};

fn example(name: &str) -> Scenario {
    Scenario::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("data/scenarios/{name}.toml"))).unwrap()
}

fn after(name: &str, seconds: f64) -> Simulation {
    finished(example(name).seconds(seconds))
}

#[test]
fn each_mode_takes_its_own_share_of_the_motion() {
    let run = finished(example("modes"));
    assert_at(agent(&run, 0), [2.0, 0.0, 3.2 * 1.4], 0.05);
    assert_at(agent(&run, 1), [5.0, 0.0, 3.2], 1e-3);
    for (number, x) in [(2, 6.0), (3, 9.0), (4, 12.0)] {
        assert_at(agent(&run, number), [x, 0.0, 0.0], 0.0);
    }
    assert!(agent(&run, 3).pose().unwrap()[2] > 1.0 && agent(&run, 4).delta().unwrap().translation[2] > 0.01);
}

#[test]
fn stairs_are_climbed_and_their_end_is_a_fall_or_a_stop() {
    assert_at(agent(&after("stairs", 3.6), 0), [0.0, 1.0, 3.6], 1e-3);
    assert_eq!(agent(&after("stairs", 4.3), 0).movement(), Movement::Falling);
    let run = finished(example("stairs"));
    for (number, position) in [(0, [0.0, 0.0, 6.0]), (1, [1.0, 0.0, 1.0]), (2, [2.0, 0.0, 4.1])] {
        assert_at(agent(&run, number), position, 0.02);
    }
}

#[test]
fn everyone_leaves_by_the_doorway() {
    let mut run = after("doorway", 0.0);
    let mut passed = std::collections::HashSet::new();
    for _ in 0..20 * 60 {
        run.step().unwrap();
        for agent in run.crowd().agents().filter(|agent| (agent.position()[2] - 9.0).abs() < 0.05) {
            assert!(agent.position()[0].abs() < 0.31);
            passed.insert(agent.number());
        }
    }
    assert_eq!(passed.len(), 40);
}

#[test]
fn a_shove_is_eased_limited_or_walked_off() {
    let run = after("offsets", 1.5);
    for (number, wanted) in [(0, -0.25), (1, -0.4), (2, -1.0 + 0.25 * 1.4 * 0.5)] {
        assert!((agent(&run, number).offset().translation[0] - wanted).abs() < 0.01, "agent {number}");
    }
}

#[test]
fn each_change_of_pace_reaches_its_speed() {
    let (early, late) = (after("blends", 3.0), after("blends", 23.0));
    // Synced, a walk of 1.47 m in 1.05 s and a jog of 2.1 m in 0.75 s make 1.785 m in 0.9 s.
    for (number, speed) in [(0, 2.8), (1, 2.8), (2, 1.785 / 0.9), (3, 2.2)] {
        let [from, to] = [&early, &late].map(|run| agent(run, number).position()[2]);
        assert!(((to - from) / 20.0 - speed).abs() < 0.01, "agent {number} goes {} m", to - from);
    }
    assert_at(agent(&finished(example("blends")), 4), [14.0, 0.0, 10.0], 0.08);
}

#[test]
fn everyone_sits_exactly_on_the_bench() {
    let run = finished(example("bench"));
    for (number, x) in [(0, -0.6), (1, 0.0), (2, 0.6)] {
        assert_at(agent(&run, number), [x, 0.0, 4.0], 1e-3);
        assert!(agent(&run, number).heading().degrees().abs() > 179.99);
    }
}

#[test]
fn riders_keep_their_seats_until_they_drop_off() {
    let (mounted, dropped) = (after("riders", 4.0), finished(example("riders")));
    for horse in 0..12 {
        let [x, _, z] = agent(&mounted, horse).position();
        assert_at(agent(&mounted, horse + 12), [x, 1.5, z], 1e-4);
        assert_at(agent(&dropped, horse + 12), [x, 0.0, z], 0.05);
        assert!((agent(&dropped, horse + 24).position()[1] - 1.0).abs() < 1e-6);
    }
}

#[test]
fn the_leap_lands_on_the_far_platform_at_any_frame_rate() {
    for dt in [1.0 / 240.0, 0.1] {
        assert_at(agent(&finished(example("jump").dt(&[dt]).seconds(1.5)), 0), [0.5, 1.5, 3.4], 1e-3);
        assert_at(agent(&finished(example("jump").dt(&[dt])), 0), [0.5, 1.5, 3.6], 0.01);
    }
}
