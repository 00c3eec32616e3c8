//! Tests that read baked keys, or give a track what only an importer can.

mod builtin;
mod gait;
mod properties;
mod split;

use glam::{DQuat, DVec3};

use super::math::turn_between;
use super::{Clip, ClipSettings, RootTrack};

/// From rows of t, x, y, z, and yaw, pitch and roll in degrees.
fn track(rows: &[[f64; 7]]) -> RootTrack {
    let key = |&[t, x, y, z, yaw, pitch, roll]: &[f64; 7]| (t, [x, y, z], [yaw, pitch, roll].map(f64::to_radians));
    RootTrack::from_angles(rows.iter().map(key)).unwrap()
}

fn bake(track: &RootTrack, settings: ClipSettings) -> Clip {
    track.bake("test", &settings).unwrap()
}

#[track_caller]
fn near(found: f64, wanted: f64, limit: f64) {
    assert!((found - wanted).abs() <= limit, "{found} is not within {limit} of {wanted}");
}

#[track_caller]
fn at(found: DVec3, wanted: [f64; 3]) {
    assert!(found.distance(wanted.into()) < 1e-9, "{found} is not {wanted:?}");
}

fn degrees_between(a: DQuat, b: DQuat) -> f64 {
    turn_between(a, b).length().to_degrees()
}
