//! Feet, footfalls and cycles, on a figure whose steps are known.

use std::f64::consts::{PI, TAU};

use super::{bake, near};
use crate::clip::{CheckSettings, Clip, ClipRange, ClipSettings, Fault, Feet, Hips, MotionSource, RootTrack};

/// A gait with a cycle of one second, whose left foot lands at each whole second, from `from` to `to`.
fn figure(speed: f64, stance: f64, (from, to): (f64, f64), in_place: bool) -> RootTrack {
    let times: Vec<f64> =
        (0..=((to - from) * 60.0).round() as u32).map(|frame| from + f64::from(frame) / 60.0).collect();
    let removed = |time: f64| if in_place { speed * time } else { 0.0 };
    let ankle = |time: f64, x: f64, lag: f64| {
        let phase = time - lag;
        let swing = ((phase - phase.floor() - stance) / (1.0 - stance)).max(0.0);
        let ahead = phase.floor() + lag + stance / 2.0 + swing * swing * (3.0 - 2.0 * swing);
        [x, 0.08 + 0.15 * libm::sin(PI * swing), speed * ahead - removed(time)]
    };
    let hips =
        |&time: &f64| (time, [0.0, 0.9 + 0.02 * libm::cos(2.0 * TAU * time), speed * time - removed(time)], [0.0; 3]);
    let mut track = RootTrack::from_angles(times.iter().map(hips)).unwrap();
    let path = |x, lag| times.iter().map(|&time| ankle(time, x, lag)).collect();
    track.source.feet = Some(Feet { left: path(0.1, 0.0), right: path(-0.1, 0.5), toes: None, hands: None, times });
    track.source.figure_height = Some(1.75);
    track
}

#[track_caller]
fn lands(clip: &Clip, wanted: &[(&str, f64)]) {
    assert_eq!(clip.markers.len(), wanted.len(), "{:?}", clip.markers);
    for (marker, &(name, time)) in clip.markers.iter().zip(wanted) {
        assert_eq!(marker.name, name);
        near(marker.time, time, 0.04);
    }
}

fn faults(track: &RootTrack, settings: ClipSettings) -> Vec<Fault> {
    let found = track.check(&bake(track, settings.clone()), &settings, &CheckSettings::new()).unwrap();
    found.iter().map(|finding| finding.fault).collect()
}

#[test]
fn feet_recover_a_walk_a_run_and_a_walk_backwards() {
    for (speed, stance) in [(1.3, 0.6), (3.5, 0.3), (-0.8, 0.6)] {
        let clip = bake(&figure(speed, stance, (0.0, 2.0), true), ClipSettings::new().motion(MotionSource::Feet));
        near(clip.travel()[2], 2.0 * speed, 0.02 * speed.abs());
        assert_eq!(clip.keys.len(), 121);
    }
}

#[test]
fn a_sloping_floor_does_not_hide_a_change_of_pace() {
    let mut walk = figure(1.0, 0.6, (0.0, 8.0), true);
    let feet = walk.source.feet.as_mut().unwrap();
    for path in [&mut feet.left, &mut feet.right] {
        for (point, &time) in path.iter_mut().zip(&feet.times) {
            *point = [point[0], point[1] + 0.01 * time, point[2] * if time > 4.0 { 2.0 } else { 1.0 }];
        }
    }
    near(bake(&walk, ClipSettings::new().motion(MotionSource::Feet)).travel()[2], 12.0, 0.3);
}

#[test]
fn feet_give_travel_to_a_root_with_two_keys() {
    let mut still = RootTrack::from_velocity([0.0; 3], 2.0).unwrap();
    still.source = figure(1.3, 0.6, (0.0, 2.0), true).source;
    near(bake(&still, ClipSettings::new().motion(MotionSource::Feet)).travel()[2], 2.6, 0.02);
}

#[test]
fn footfalls_are_the_same_in_place_and_swap_in_a_mirror() {
    for in_place in [false, true] {
        let walk = figure(1.3, 0.6, (0.25, 2.25), in_place);
        lands(&bake(&walk, ClipSettings::new()), &[("right", 0.25), ("left", 0.75), ("right", 1.25), ("left", 1.75)]);
        let cut = ClipSettings::new().range(ClipRange::Seconds(0.5, 1.5)).mirror(true);
        lands(&bake(&walk, cut), &[("right", 0.25), ("left", 0.75)]);
    }
}

#[test]
fn a_footfall_on_the_seam_is_marked_once() {
    let clip = bake(&figure(1.3, 0.6, (0.0, 1.0), true), ClipSettings::new());
    assert_eq!(clip.markers.iter().filter(|marker| marker.name == "left").count(), 1);
    assert_eq!(clip.markers.len(), 2);
}

#[test]
fn feet_that_are_only_carried_make_no_footfalls() {
    let times: Vec<f64> = (0..=60).map(|frame| f64::from(frame) / 60.0).collect();
    let place = |time: f64, x: f64, y: f64| [x, y + 0.2 * libm::sin(PI * (4.0 * time).min(1.0)), (4.0 * time).min(1.0)];
    let mut statue = RootTrack::from_angles(times.iter().map(|&time| (time, place(time, 0.0, 0.9), [0.0; 3]))).unwrap();
    let path = |x| times.iter().map(|&time| place(time, x, 0.08)).collect();
    statue.source.feet = Some(Feet { left: path(0.1), right: path(-0.1), toes: None, hands: None, times });
    lands(&bake(&statue, ClipSettings::new()), &[]);
}

#[test]
fn footfalls_given_by_hand_replace_those_found() {
    lands(&bake(&figure(1.3, 0.6, (0.0, 2.0), false), ClipSettings::new().marker("left", 0.3)), &[("left", 0.3)]);
}

#[test]
fn a_cycle_is_two_steps_and_passes_the_checks() {
    for end in [1.3, 1.6, 3.9] {
        let take = figure(1.3, 0.6, (0.3, end), false);
        let settings = ClipSettings::new().range(ClipRange::Cycle);
        near(bake(&take, settings.clone()).duration, 1.0, 1e-9);
        assert_eq!(faults(&take, settings), []);
    }
}

#[test]
fn sliding_feet_tell_an_in_place_walk_from_an_idle() {
    let walk = figure(1.3, 0.6, (0.0, 1.0), true);
    assert_eq!(faults(&walk, ClipSettings::new()), [Fault::NoTravel]);
    assert_eq!(faults(&walk, ClipSettings::new().motion(MotionSource::Feet)), []);
    assert_eq!(faults(&figure(0.0, 0.6, (0.0, 1.0), true), ClipSettings::new()), []);
}

#[test]
fn what_the_importer_saw_is_reported() {
    let mut walk = figure(1.3, 0.6, (0.0, 1.0), false);
    walk.source.hips = Some(Hips { name: "pelvis".into(), distance: 0.5, yaw: 0.0 });
    assert_eq!(faults(&walk, ClipSettings::new()), [Fault::Hips]);
    (walk.source.hips, walk.source.figure_height) = (None, Some(170.0));
    let found = walk.check(&bake(&walk, ClipSettings::new()), &ClipSettings::new(), &CheckSettings::new()).unwrap();
    assert!(found[0].fault == Fault::Size && found[0].fix.contains("unit = 0.01 "), "{found:?}");
    walk.source.other_up = Some(crate::clip::track::OtherUp { axis: crate::clip::Up::Z, is_upside_down: false });
    assert_eq!(faults(&walk, ClipSettings::new()), [Fault::Up]);
}
