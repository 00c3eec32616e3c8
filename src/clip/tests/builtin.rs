//! The built-in clips are what their names say.

use super::near;
use crate::clip::{CheckSettings, Clip, ClipRange, ClipSettings, Playback, builtin};

fn named(name: &str) -> Clip {
    builtin(false).unwrap().into_iter().find(|clip| clip.name == name).unwrap()
}

#[test]
fn the_checks_are_quiet_on_every_clip() {
    let clips = builtin(false).unwrap();
    assert!(clips.iter().filter(|clip| clip.playback == Playback::Loop).count() >= 16);
    for clip in clips {
        assert_eq!(clip.check(&CheckSettings::new()).unwrap(), [], "{}", clip.name);
        assert!(clip.warnings.is_empty(), "{}", clip.name);
        near((clip.keys.len() - 1) as f64 / clip.duration, 40.0, 1e-9);
    }
}

#[test]
fn forward_gaits_go_straight_at_their_speeds() {
    let gaits = [("creep", 0.25), ("shuffle", 0.42), ("walk_slow", 0.7), ("stroll", 1.0), ("walk", 1.4)];
    for (name, speed) in gaits.into_iter().chain([("walk_fast", 1.9), ("jog", 2.8), ("run", 4.2), ("sprint", 6.5)]) {
        let clip = named(name);
        near(clip.travel()[2] / clip.duration, speed, 1e-6);
        assert_eq!((clip.travel()[0], clip.turn()), (0.0, 0.0));
        assert!(clip.keys.iter().all(|key| key.yaw.abs() < 2_f64.to_radians()));
    }
}

#[test]
fn left_is_toward_plus_x() {
    assert!(["strafe_left", "dodge_left", "walk_arc_left"].iter().all(|name| named(name).travel()[0] > 0.5));
    near(named("turn_left").turn().to_degrees(), 90.0, 1e-9);
}

#[test]
fn one_shots_join_the_loops_round_them() {
    let pairs = [("idle", "start_walk"), ("start_walk", "walk"), ("walk", "stop_walk"), ("stop_walk", "idle")];
    for (from, to) in pairs.into_iter().chain([("walk", "sit_left"), ("idle", "jump"), ("turn_180", "idle")]) {
        assert_eq!(named(from).check_transition(&named(to)), [], "{from} to {to}");
    }
    assert_eq!(named("sprint").check_transition(&named("idle")).len(), 2);
}

#[test]
fn entries_start_on_their_foot_and_end_seated() {
    for side in ["left", "right"] {
        let clip = named(&format!("sit_{side}"));
        assert_eq!((clip.markers[0].name.as_str(), clip.markers[0].time), (side, 0.0));
        near(clip.measure().distance, 0.7, 1e-6);
        assert!(clip.last_key().pose_position[1] < 0.6);
    }
}

#[test]
fn the_jump_falls_under_gravity() {
    let jump = named("jump");
    let height = |time| jump.key_at(time).pose_position[1];
    near((height(0.5) - 2.0 * height(0.6) + height(0.7)) / 0.01, -9.81, 1e-3);
}

#[test]
fn a_cycle_is_found_in_a_bare_track_of_several() {
    let walk = named("walk");
    let cells = walk.keys.len() - 1;
    let row = |index: usize| {
        let (position, rotation) = walk.keys[index % cells].root();
        let position = position.with_z(position.z + walk.travel()[2] * (index / cells) as f64);
        (index as f64 / 40.0, position.to_array(), rotation.to_array())
    };
    let take = crate::RootTrack::from_quaternions((7..150).map(row)).unwrap();
    let cycle = take.bake("cycle", &ClipSettings::new().range(ClipRange::Cycle)).unwrap();
    near(cycle.duration, walk.duration, 1e-9);
    near(cycle.measure().distance, 1.47, 1e-6);
}
