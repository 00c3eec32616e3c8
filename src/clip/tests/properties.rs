//! What holds for any track.

use std::f64::consts::FRAC_PI_2;

use glam::{DQuat, DVec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{bake, degrees_between, track};
use crate::clip::math::{about, about_y, flat, turned, twist};
use crate::clip::{ClipRange, ClipSettings, Share};

/// Random walks from a random place, with even keys or uneven ones, that tilt by up to `tilt` degrees a key.
fn rows(tilt: f64) -> impl Strategy<Value = Vec<[f64; 7]>> {
    let step = (0.2..0.6_f64, prop::array::uniform6(-1.0..1.0_f64));
    (prop::collection::vec(step, 2..7), any::<bool>()).prop_map(move |(steps, even)| {
        let mut row = [0.0; 7];
        let next = |(index, (gap, [x, y, z, yaw, pitch, roll])): (usize, (f64, [f64; 6]))| {
            let tilt = if index == 0 { 20.0 } else { tilt };
            let change =
                [if even { 0.25 } else { gap }, x * 0.4, y * 0.1, z * 0.4, yaw * 70.0, pitch * tilt, roll * tilt];
            row = std::array::from_fn(|part| row[part] + change[part]);
            row
        };
        steps.into_iter().enumerate().map(next).collect()
    })
}

fn share() -> impl Strategy<Value = Share> {
    prop::sample::select(vec![Share::Full, Share::Linear, Share::None])
}

/// R at a time from the first key.
fn authored(rows: &[[f64; 7]], time: f64) -> (DVec3, DQuat) {
    let time = time + rows[0][0];
    let pair = rows.windows(2).find(|pair| time <= pair[1][0]).unwrap_or(&rows[rows.len() - 2..]);
    let u = (time - pair[0][0]) / (pair[1][0] - pair[0][0]);
    let [_, x, y, z, yaw, pitch, roll] = std::array::from_fn(|part| pair[0][part] * (1.0 - u) + pair[1][part] * u);
    let rotation = about_y(yaw.to_radians()) * about(DVec3::X, pitch.to_radians()) * about(DVec3::Z, roll.to_radians());
    (DVec3::new(x, y, z), rotation)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn start_times_motion_times_pose_is_the_authored_root(
        rows in rows(60.0), lateral in share(), yaw in share(), root_motion: bool, cut in 0.0..0.2_f64, ranged: bool,
    ) {
        let (source, from) = (track(&rows), if ranged { cut } else { 0.0 });
        let settings = ClipSettings::new().lateral(lateral).yaw(yaw).root_motion(root_motion);
        let clip = bake(&source, settings.range(ClipRange::Seconds(from, source.duration())));
        let gaps: Vec<f64> = rows.windows(2).map(|pair| pair[1][0] - pair[0][0]).collect();
        let kept = gaps.len() == 1 || (!ranged && gaps.iter().all(|&gap| gap == 0.25));
        let capped = clip.warnings.iter().any(|warning| warning.contains("even with"));
        let (metres, degrees) = if kept || capped { (5.5e-4, 0.11) } else { (1.1e-4, 0.011) };
        let (origin, facing) = authored(&rows, from);
        for part in 0..=211 {
            let time = clip.duration * f64::from(part) / 211.0;
            let ((position, rotation), wanted) = (clip.key_at(time).root(), authored(&rows, from + time));
            prop_assert!((flat(origin) + turned(position, twist(facing))).distance(wanted.0) < metres);
            prop_assert!(degrees_between(about_y(twist(facing)) * rotation, wanted.1) < degrees);
        }
        let first = clip.keys[0];
        prop_assert_eq!([first.x, first.z, first.yaw, first.rise], [0.0; 4]);
        for pair in clip.keys.windows(2) {
            prop_assert!((pair[1].yaw - pair[0].yaw).abs() < FRAC_PI_2 + 1e-9);
            prop_assert!(pair[0].rotation().dot(pair[1].rotation()) >= 0.0);
        }
    }

    #[test]
    fn mirroring_equals_baking_the_mirrored_track(rows in rows(60.0), lateral in share(), yaw in share()) {
        let flipped: Vec<_> = rows.iter().map(|&[t, x, y, z, yaw, pitch, roll]| [t, -x, y, z, -yaw, pitch, -roll]).collect();
        let settings = ClipSettings::new().lateral(lateral).yaw(yaw);
        let (mirrored, wanted) = (bake(&track(&rows), settings.clone().mirror(true)), bake(&track(&flipped), settings));
        prop_assert_eq!(mirrored.keys.len(), wanted.keys.len());
        for (a, b) in mirrored.keys.iter().zip(&wanted.keys) {
            prop_assert!(a.travel().distance(b.travel()) + a.position().distance(b.position()) < 1e-9);
            prop_assert!((a.yaw - b.yaw).abs() + degrees_between(a.rotation(), b.rotation()) < 1e-7);
        }
    }

    #[test]
    fn a_closed_calibrated_loop_has_exactly_what_was_asked(
        rows in rows(10.0), yaw in share(), distance in 0.0..3.0_f64, turn in -7.0..7.0_f64,
    ) {
        let plain = bake(&track(&rows), ClipSettings::new()).measure();
        prop_assume!(plain.distance > 0.05 && plain.yaw.abs() > 0.2 && yaw != Share::None);
        let settings = ClipSettings::new().yaw(yaw).distance(distance).turn(turn).close_loop(true);
        let found = bake(&track(&rows), settings).measure();
        prop_assert!((found.distance - distance).abs() + (found.yaw - turn).abs() < 1e-12);
        prop_assert!(found.seam_distance + found.seam_angle < 1e-12);
    }
}
