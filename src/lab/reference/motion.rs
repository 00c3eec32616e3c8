//! Movements about +Y, and poses.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec3};

/// Positive yaw turns +Z toward +X.
pub(super) fn turned(vector: DVec3, yaw: f64) -> DVec3 {
    if yaw == 0.0 {
        return vector;
    }
    let (sin, cos) = libm::sincos(yaw);
    DVec3::new(vector.x * cos + vector.z * sin, vector.y, vector.z * cos - vector.x * sin)
}

pub(super) fn about_y(yaw: f64) -> DQuat {
    DQuat::from_xyzw(0.0, libm::sin(yaw / 2.0), 0.0, libm::cos(yaw / 2.0))
}

/// The same turn, the shorter way.
pub(super) fn wrapped(angle: f64) -> f64 {
    if angle.abs() <= PI { angle } else { libm::remainder(angle, TAU) }
}

pub(super) fn flat(vector: DVec3) -> DVec3 {
    vector.with_y(0.0)
}

/// A translation and a turn.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Motion {
    pub by: DVec3,
    pub yaw: f64,
}

impl Motion {
    /// self · next.
    pub(super) fn then(self, next: Self) -> Self {
        Self { by: self.by + turned(next.by, self.yaw), yaw: wrapped(self.yaw + next.yaw) }
    }

    pub(super) fn inverse(self) -> Self {
        Self { by: turned(-self.by, -self.yaw), yaw: -self.yaw }
    }

    /// self⁻¹ · other.
    pub(super) fn until(self, other: Self) -> Self {
        Self { by: turned(other.by - self.by, -self.yaw), yaw: wrapped(other.yaw - self.yaw) }
    }

    pub(super) fn power(self, times: i64) -> Self {
        match times {
            0 => Self::default(),
            1 => self,
            ..0 => self.inverse().power(-times),
            _ if times % 2 == 0 => self.then(self).power(times / 2),
            _ => self.then(self.power(times - 1)),
        }
    }

    /// The sum of two movements that are given in the same axes.
    pub(super) fn plus(self, other: Self) -> Self {
        Self { by: self.by + other.by, yaw: wrapped(self.yaw + other.yaw) }
    }

    /// The translation, turned back by half the yaw.
    pub(super) fn chord(self) -> DVec3 {
        turned(self.by, -self.yaw / 2.0)
    }

    pub(super) fn from_chord(chord: DVec3, yaw: f64) -> Self {
        Self { by: turned(chord, yaw / 2.0), yaw: wrapped(yaw) }
    }
}

/// The root joint in its agent's frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pose {
    pub position: DVec3,
    pub rotation: DQuat,
}
