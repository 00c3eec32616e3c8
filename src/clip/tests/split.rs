//! Yaw, resampling and each setting, against values worked by hand.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DQuat, DVec3};

use super::{at, bake, degrees_between, near, track};
use crate::clip::math::{about, about_y};
use crate::clip::{ClipRange, ClipSettings, Forward, MotionSource, RootLock, RootTrack, Share, Up};

fn sway() -> RootTrack {
    track(&[[0., 0., 0.9, 0., 0., 0., 0.], [0.5, 0.3, 0.5, 1., 20., 0., 0.], [1., 0.2, 1.1, 2., 0., 0., 0.]])
}

fn rotating(count: u32, rotation: impl Fn(f64) -> DQuat) -> RootTrack {
    let key = |index| f64::from(index) / f64::from(count);
    RootTrack::from_quaternions((0..=count).map(key).map(|t| (t, [0.0, 1.0, t], rotation(t).to_array()))).unwrap()
}

#[test]
fn yaw_comes_off_on_the_left() {
    let clip = bake(&track(&[[0., 5., 0.9, 3., 90., 30., 0.], [1., 6., 0.5, 3., 180., 30., 0.]]), ClipSettings::new());
    let key = clip.key_at(0.5);
    assert_eq!(clip.keys.len(), 2);
    at(key.travel(), [0.0, 0.0, 0.5]);
    at(key.position(), [0.0, 0.7, 0.0]);
    near(key.yaw.to_degrees(), 45.0, 1e-9);
    near(degrees_between(key.rotation(), about(DVec3::X, PI / 6.0)), 0.0, 1e-9);
}

#[test]
fn two_keys_may_be_turns_apart() {
    for degrees in [270.0, -720.0, 36_000.0] {
        let clip = bake(&track(&[[0.; 7], [1., 0., 0., 0., degrees, 0., 0.]]), ClipSettings::new());
        near(clip.turn().to_degrees(), degrees, 1e-6);
        assert!(clip.keys.windows(2).all(|pair| (pair[1].yaw - pair[0].yaw).abs() < FRAC_PI_2 + 1e-9));
    }
}

#[test]
fn a_leaning_somersault_or_cartwheel_has_no_net_yaw() {
    for (axis, lean_axis) in [(DVec3::X, DVec3::Z), (DVec3::Z, DVec3::X)] {
        for lean in [-0.2, -0.01, 0.0, 0.01, 0.2] {
            let flip = rotating(41, |t| about(axis, TAU * t) * about(lean_axis, lean * libm::sin(PI * t)));
            let clip = bake(&flip, ClipSettings::new());
            near(clip.turn(), 0.0, 1e-9);
            assert!(clip.keys.iter().all(|key| key.yaw.abs() < 0.5));
        }
    }
}

#[test]
fn a_twisting_somersault_keeps_its_twist() {
    near(bake(&rotating(40, |t| about_y(TAU * t) * about(DVec3::X, TAU * t)), ClipSettings::new()).turn(), TAU, 1e-9);
}

#[test]
fn a_spin_on_the_head_turns() {
    near(bake(&rotating(20, |t| about_y(5.0 * t) * about(DVec3::X, PI)), ClipSettings::new()).turn(), 5.0, 1e-9);
}

#[test]
fn yaw_is_measured_from_the_rest_rotation_and_mirroring_keeps_the_bone_axes() {
    let rest = about(DVec3::new(0.6, 0.0, 0.8), 2.9) * about_y(1.0);
    let mut turning = rotating(4, |t| about_y(t) * about(DVec3::Z, 0.2) * rest);
    turning.source.rest_rotation = rest.to_array();
    let clip = bake(&turning, ClipSettings::new().mirror(true));
    near(clip.turn(), -1.0, 1e-9);
    near(degrees_between(clip.keys[2].rotation(), about(DVec3::Z, -0.2) * rest), 0.0, 1e-9);
}

#[test]
fn uneven_keys_get_the_rate_that_they_fall_on() {
    let lunge = track(&[[0.5, 0., 0., 0., 0., 0., 0.], [0.8, 0., 0., 1.5, 0., 0., 0.], [1.5, 0., 0., 2.2, 0., 0., 0.]]);
    let clip = bake(&lunge, ClipSettings::new());
    assert_eq!(clip.keys.len(), 11);
    near(clip.keys[3].z, 1.5, 1e-12);
}

#[test]
fn single_precision_times_count_as_uniform() {
    let key = |index: u16| (f64::from(f32::from(index) / 30.0), [0.0, 0.0, f64::from(index % 7) / 50.0], [0.0; 3]);
    assert_eq!(bake(&RootTrack::from_angles((1..=3000).map(key)).unwrap(), ClipSettings::new()).keys.len(), 3000);
}

#[test]
fn a_sudden_jump_reaches_the_cap_and_warns() {
    let rows = [
        [0.; 7],
        [0.31234, 0., 0., 0., 0., 0., 0.],
        [0.312341, 0., 0., 1., 400., 0., 0.],
        [1., 0., 0., 1., 400., 0., 0.],
    ];
    let clip = bake(&track(&rows), ClipSettings::new());
    assert!(clip.keys.len() > 16_384 && clip.warnings[0].contains("mm"));
    assert!(clip.keys.windows(2).all(|pair| (pair[1].yaw - pair[0].yaw).abs() < FRAC_PI_2 + 1e-9));
    near(clip.turn().to_degrees(), 400.0, 1e-9);
}

#[test]
fn what_leaves_the_motion_stays_in_the_pose() {
    let key = bake(&sway(), ClipSettings::new().lateral(Share::Linear).yaw(Share::None)).key_at(0.5);
    at(key.travel(), [0.1, 0.0, 1.0]);
    at(key.position(), [0.2, 0.5, 0.0]);
    near(degrees_between(key.rotation(), about_y(20_f64.to_radians())), 0.0, 1e-9);
}

#[test]
fn closing_a_loop_mends_the_pose_but_not_the_flying_height() {
    let climb = track(&[[0., 0., 0.9, 0., 0., 0., 0.], [1., 0., 1.4, 1., 0., 10., 0.]]);
    let last = *bake(&climb, ClipSettings::new().close_loop(true)).last_key();
    at(last.position(), [0.0, 0.9, 0.0]);
    near(degrees_between(last.rotation(), DQuat::IDENTITY), 0.0, 1e-9);
    at(DVec3::new(last.z, last.rise, last.flying_height), [1.0, 0.5, 0.9]);
}

#[test]
fn locks_hold_the_pose_only_while_extracting_unless_forced() {
    let mut sway = sway();
    sway.source.rest_position = Some([0.0, 1.0, 0.1]);
    let locks =
        [(RootLock::Rest, [0.0, 1.0, 0.1]), (RootLock::FirstFrame, [0.0, 0.9, 0.0]), (RootLock::Zero, [0.0; 3])];
    for (lock, held) in locks {
        let settings = ClipSettings::new().root_lock(lock);
        let locked = bake(&sway, settings.clone());
        at(locked.keys[1].position(), held);
        at(DVec3::new(locked.keys[1].z, locked.keys[1].rise, locked.keys[1].flying_height), [1.0, -0.4, held[1]]);
        at(locked.unextracted.unwrap()[1].root().0, [0.3, 0.5, 1.0]);
        at(bake(&sway, settings.clone().root_motion(false)).keys[1].position(), [0.3, 0.5, 1.0]);
        at(bake(&sway, settings.clone().force_root_lock(true)).unextracted.unwrap()[1].root().0, held);
        at(bake(&sway, settings.root_motion(false).force_root_lock(true)).keys[1].root().0, held);
    }
}

#[test]
fn unit_and_up_apply_only_to_tracks_that_no_importer_converted() {
    let turn = about(DVec3::Z, 0.5).to_array();
    let keys = [(0.0, [0.0, 0.0, 90.0], [0.0, 0.0, 0.0, 1.0]), (1.0, [0.0, -200.0, 90.0], turn)];
    let mut z_up = RootTrack::from_quaternions(keys).unwrap();
    let settings = ClipSettings::new().unit(0.01).up(Up::Z);
    let clip = bake(&z_up, settings.clone());
    at(clip.last_key().root().0, [0.0, 0.9, 2.0]);
    near(clip.turn(), 0.5, 1e-9);
    z_up.source.converted = true;
    near(bake(&z_up, settings).travel()[1], -200.0, 1e-9);
}

#[test]
fn forward_turns_a_skeleton_to_face_plus_z() {
    let ways = [
        (Forward::MinusZ, 0.0, -1.0),
        (Forward::PlusX, 1.0, 0.0),
        (Forward::MinusX, -1.0, 0.0),
        (Forward::Travel, 0.6, -0.8),
    ];
    for (forward, x, z) in ways {
        let mut figure = track(&[[0.; 7], [1., x, 0., z, 0., 0., 0.]]);
        figure.source.root = "hips".into();
        let last = *bake(&figure, ClipSettings::new().forward(forward)).last_key();
        at(last.travel(), [0.0, 0.0, 1.0]);
        at(last.rotation() * DVec3::new(x, 0.0, z), [0.0, 0.0, 1.0]);
    }
}

#[test]
fn the_roots_scale_multiplies_travel_only_when_asked() {
    let mut scaled = sway();
    scaled.source.first_scale = [2.0; 3];
    near(bake(&scaled, ClipSettings::new()).travel()[2], 2.0, 1e-9);
    near(bake(&scaled, ClipSettings::new().normalize_scale(false)).travel()[2], 4.0, 1e-9);
}

#[test]
fn a_velocity_replaces_the_travel_and_keeps_the_sway() {
    let key = bake(&sway(), ClipSettings::new().motion(MotionSource::Velocity([1.0, 0.0, 3.0]))).key_at(0.5);
    at(key.travel(), [0.5, 0.0, 1.5]);
    at(key.position(), [0.2, 0.5, 0.0]);
}

#[test]
fn an_opening_t_pose_is_dropped_and_ranges_count_from_after_it() {
    let mut take = sway();
    take.source.rest_frame_until = Some(0.5);
    let dropped = bake(&take, ClipSettings::new());
    near(dropped.turn().to_degrees(), -20.0, 1e-9);
    assert!(dropped.duration == 0.5 && dropped.warnings[0].contains("T-pose"));
    near(bake(&take, ClipSettings::new().range(ClipRange::Seconds(0.0, 0.25))).turn().to_degrees(), -10.0, 1e-9);
    let kept = bake(&take, ClipSettings::new().keep_rest_frame(true));
    assert!(kept.duration == 1.0 && kept.warnings.is_empty());
}
