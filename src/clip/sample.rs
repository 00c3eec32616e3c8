//! Reading a baked clip between its keys, as the kernels do.

use glam::{DQuat, DVec3};

use super::math::{about_y, lerp, turned};
use super::{BakedKey, Clip};

impl BakedKey {
    /// The key at a fraction `u` of the way through evenly spaced `keys`.
    pub(super) fn among(keys: &[Self], u: f64) -> Self {
        let last = keys.len() - 1;
        let place = u.clamp(0.0, 1.0) * last as f64;
        let index = (place as usize).min(last);
        let (a, b) = (&keys[index], &keys[last.min(index + 1)]);
        let mix = |a, b| lerp(a, b, place - index as f64);
        let rotation = std::array::from_fn(|part| mix(a.pose_rotation[part], b.pose_rotation[part]));
        Self {
            x: mix(a.x, b.x),
            z: mix(a.z, b.z),
            yaw: mix(a.yaw, b.yaw),
            rise: mix(a.rise, b.rise),
            pose_position: std::array::from_fn(|part| mix(a.pose_position[part], b.pose_position[part])),
            pose_rotation: DQuat::from_array(rotation).normalize().to_array(),
            flying_height: mix(a.flying_height, b.flying_height),
        }
    }

    /// M's translation.
    pub(super) fn travel(&self) -> DVec3 {
        DVec3::new(self.x, 0.0, self.z)
    }

    /// G's translation.
    pub(super) fn position(&self) -> DVec3 {
        DVec3::from_array(self.pose_position)
    }

    /// G's rotation.
    pub(super) fn rotation(&self) -> DQuat {
        DQuat::from_array(self.pose_rotation)
    }

    /// M·G.
    pub(super) fn root(&self) -> (DVec3, DQuat) {
        (self.travel() + turned(self.position(), self.yaw), about_y(self.yaw) * self.rotation())
    }
}

impl Clip {
    /// The motion and grounded pose at `time`, which is held within the clip.
    pub(crate) fn key_at(&self, time: f64) -> BakedKey {
        BakedKey::among(&self.keys, if self.duration > 0.0 { time / self.duration } else { 0.0 })
    }

    /// The mean velocity from one time to a later one, in the frame that the agent has halfway.
    pub(super) fn local_velocity(&self, from: f64, to: f64) -> DVec3 {
        if to <= from {
            return DVec3::ZERO;
        }
        let (a, b) = (self.key_at(from), self.key_at(to));
        turned(b.travel() - a.travel(), -(a.yaw + b.yaw) / 2.0) / (to - from)
    }

    /// The clip at evenly spaced times for a plot, both ends included: at its keys, or at `most` times if that is fewer.
    #[cfg(feature = "cli")]
    pub(crate) fn trace(&self, most: usize) -> Vec<TracePoint> {
        let cells = (self.keys.len() - 1).min(most.max(2) - 1);
        let step = self.duration / cells.max(1) as f64;
        let point = |index: usize| {
            let time = index as f64 * step;
            let key = self.key_at(time);
            let speed = self.local_velocity((time - step).max(0.0), (time + step).min(self.duration)).length();
            TracePoint { time, x: key.x, z: key.z, yaw: key.yaw, height: key.pose_position[1], speed }
        };
        (0..=cells).map(point).collect()
    }
}

/// One instant of a clip, in seconds, metres and radians.
#[cfg(feature = "cli")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TracePoint {
    pub time: f64,
    pub x: f64,
    pub z: f64,
    pub yaw: f64,
    pub height: f64,
    pub speed: f64,
}
