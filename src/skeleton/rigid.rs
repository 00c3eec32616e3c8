//! A joint's transform: as hosts get it, and in double precision for baking.

use std::ops::Mul;

use bytemuck::{Pod, Zeroable};
use glam::{DQuat, DVec3};

/// One joint of a pose: eight `f32`. It scales, then rotates, then translates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Joint {
    /// In metres.
    pub position: [f32; 3],
    /// The same along every axis.
    pub scale: f32,
    /// A unit quaternion (x, y, z, w).
    pub rotation: [f32; 4],
}

/// A rotation, and then a translation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Rigid {
    pub position: DVec3,
    pub rotation: DQuat,
}

impl Rigid {
    pub(crate) fn inverse(self) -> Self {
        let rotation = self.rotation.conjugate();
        Self { position: rotation * -self.position, rotation }
    }

    pub(crate) fn point(self, point: DVec3) -> DVec3 {
        self.position + self.rotation * point
    }

    /// Its image in the plane x = 0.
    pub(crate) fn reflected(self) -> Self {
        let [x, y, z, w] = self.rotation.to_array();
        Self { position: self.position.with_x(-self.position.x), rotation: DQuat::from_xyzw(x, -y, -z, w) }
    }

    /// Between this and `end`, as the kernels find it.
    pub(crate) fn lerp(self, end: Self, share: f64) -> Self {
        Self { position: self.position.lerp(end.position, share), rotation: self.rotation.lerp(end.rotation, share) }
    }

    /// The three rows of its matrix.
    pub(crate) fn rows(self) -> [[f32; 4]; 3] {
        let [x, y, z] = DVec3::AXES.map(|axis| self.rotation * axis);
        [0, 1, 2].map(|row| [x, y, z, self.position].map(|column| single(column[row])))
    }
}

impl Mul for Rigid {
    type Output = Self;

    fn mul(self, child: Self) -> Self {
        Self { position: self.point(child.position), rotation: (self.rotation * child.rotation).normalize() }
    }
}

impl From<Joint> for Rigid {
    fn from(joint: Joint) -> Self {
        Self {
            position: DVec3::from_array(joint.position.map(f64::from)),
            rotation: DQuat::from_array(joint.rotation.map(f64::from)).normalize(),
        }
    }
}

impl From<Rigid> for Joint {
    fn from(rigid: Rigid) -> Self {
        Self {
            position: rigid.position.to_array().map(single),
            scale: 1.0,
            rotation: rigid.rotation.to_array().map(single),
        }
    }
}

/// Rounds to `f32`. What is only rounding noise becomes zero, so that no product of such numbers is subnormal.
fn single(value: f64) -> f32 {
    if value.abs() < 1e-8 { 0.0 } else { value as f32 }
}
