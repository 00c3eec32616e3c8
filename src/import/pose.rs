//! Posing a skeleton in the world at any time of a take.

use std::borrow::Cow;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::skeleton::Skeleton;
use crate::error::Error;
use crate::skeleton::Rigid;

/// A jump in a channel is two keys this many seconds apart.
pub(super) const STEP_SECONDS: f64 = 1e-6;

/// One animation, in its file's own units and axes.
pub(super) trait Take {
    /// Its first and last time.
    fn span(&self) -> (f64, f64);

    /// The joint's key times, in order; none if it is not animated. A jump has a key just before it too.
    fn key_times(&self, joint: usize) -> Cow<'_, [f64]>;

    /// Whether the joint runs straight, and turns evenly the shorter way, from each key to the next.
    fn is_linear(&self, joint: usize) -> bool;

    /// The joint relative to its parent.
    fn local(&self, joint: usize, time: f64) -> Transform;

    /// The joint's scale as its author set it, with nothing that makes up for its parent's.
    fn own_scale(&self, joint: usize, time: f64) -> DVec3 {
        self.local(joint, time).scale
    }

    /// The first of the joint's numbers that could not be used. [`Take::local`] stands something finite in for those.
    fn damage(&self, joint: usize) -> Option<&Error>;

    /// Whether the joint is in the scene that the file shows.
    fn is_shown(&self, _joint: usize) -> bool {
        true
    }

    /// The file's skins, if the skeleton is to be kept.
    fn skins(&self) -> &[Skin] {
        &[]
    }
}

/// The bones that move one mesh, each with its inverse bind matrix.
pub(super) type Skin = Vec<(usize, DAffine3)>;

/// Scale, then rotation, then translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Transform {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

impl Transform {
    pub(super) const IDENTITY: Self = Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE };

    pub(super) fn is_finite(&self) -> bool {
        self.translation.is_finite() && self.rotation.is_finite() && self.scale.is_finite()
    }

    /// Splits a matrix that has no shear. A reflection becomes a negative x scale.
    pub(super) fn from_matrix(matrix: DMat3, translation: DVec3) -> Self {
        let sign = if matrix.determinant() < 0.0 { -1.0 } else { 1.0 };
        let scale = DVec3::new(sign * matrix.x_axis.length(), matrix.y_axis.length(), matrix.z_axis.length());
        let axes = matrix * DMat3::from_diagonal(scale.recip());
        let rotation = unit_quaternion(DQuat::from_mat3(&axes)).unwrap_or(DQuat::IDENTITY);
        Self { translation, rotation, scale }
    }
}

/// A joint in the world. Its rotation is kept beside the matrix, where uneven scales cannot skew it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placed {
    pub matrix: DAffine3,
    pub rotation: DQuat,
    /// The sign of the scale on each axis: under a reflection, children turn the other way.
    flips: DVec3,
}

impl Placed {
    pub(super) const ORIGIN: Self = Self { matrix: DAffine3::IDENTITY, rotation: DQuat::IDENTITY, flips: DVec3::ONE };

    pub(super) fn position(&self) -> DVec3 {
        self.matrix.translation
    }

    /// Without its scale.
    pub(super) fn rigid(&self) -> Rigid {
        Rigid { position: self.position(), rotation: self.rotation }
    }

    pub(super) fn child(&self, local: &Transform) -> Self {
        let matrix = DAffine3::from_scale_rotation_translation(local.scale, local.rotation, local.translation);
        let axis = local.rotation.xyz() * self.flips * self.flips.element_product();
        Self {
            matrix: self.matrix * matrix,
            rotation: self.rotation * DQuat::from_xyzw(axis.x, axis.y, axis.z, local.rotation.w),
            flips: self.flips * local.scale.signum(),
        }
    }
}

/// A skeleton playing a take, in a world given by `basis`.
#[derive(Clone, Copy)]
pub(super) struct Rig<'a> {
    pub skeleton: &'a Skeleton,
    pub take: &'a dyn Take,
    /// From the file's units and axes to ours.
    pub basis: Transform,
}

impl Rig<'_> {
    /// A pose to fill, indexed by joint.
    pub(super) fn blank(&self) -> Vec<Placed> {
        vec![Placed::ORIGIN; self.skeleton.joints.len()]
    }

    /// Places `joints`, which must hold their own ancestors, parents first.
    pub(super) fn place(&self, joints: &[usize], time: f64, pose: &mut [Placed]) {
        self.place_with(joints, pose, |joint| self.take.local(joint, time));
    }

    pub(super) fn rest(&self) -> Vec<Placed> {
        let mut pose = self.blank();
        self.place_with(&self.skeleton.order, &mut pose, |joint| self.skeleton.joints[joint].rest);
        pose
    }

    pub(super) fn pose(&self, time: f64) -> Vec<Placed> {
        let mut pose = self.blank();
        self.place(&self.skeleton.order, time, &mut pose);
        pose
    }

    /// Whole poses from `start` to the take's end, unevenly spaced so that no rhythm can hide between them.
    pub(super) fn probes(&self, start: f64) -> Vec<Vec<Placed>> {
        const GAPS: u32 = 47;
        let length = self.take.span().1 - start;
        let jitter = |gap: u32| if gap < GAPS { (f64::from(gap * gap) * 0.618_034).fract() / 2.0 } else { 0.0 };
        (0..=GAPS).map(|gap| self.pose(start + length * (f64::from(gap) + jitter(gap)) / f64::from(GAPS))).collect()
    }

    /// The times at which any of `joints` has a key, and the take's ends.
    pub(super) fn key_times(&self, joints: &[usize]) -> Vec<f64> {
        let (start, end) = self.take.span();
        // Keys a rounding error away from each other, or from an end, are the same key.
        let apart = STEP_SECONDS / 2.0;
        let mut times = vec![start];
        let mut before = Cow::default();
        for keys in joints.iter().map(|&joint| self.take.key_times(joint)) {
            // Most files key every joint at the same times.
            if keys.is_empty() || keys == before {
                continue;
            }
            times.extend(keys.iter().filter(|&&time| time > start + apart && time < end - apart));
            times.sort_by(f64::total_cmp);
            times.dedup_by(|later, kept| *later - *kept < apart);
            before = keys;
        }
        times.extend((end > start).then_some(end));
        times
    }

    fn place_with(&self, joints: &[usize], pose: &mut [Placed], local: impl Fn(usize) -> Transform) {
        let world = Placed::ORIGIN.child(&self.basis);
        for &joint in joints {
            let parent = self.skeleton.joints[joint].parent.map_or(&world, |parent| &pose[parent]);
            pose[joint] = parent.child(&local(joint));
        }
    }
}

/// The quaternion at unit length, unless it is zero or not finite.
pub(super) fn unit_quaternion(rotation: DQuat) -> Option<DQuat> {
    let length = rotation.length();
    (length > 1e-9 && length.is_finite()).then(|| rotation / length)
}

/// Radians from one rotation to the other, the shorter way.
pub(super) fn angle_between(a: DQuat, b: DQuat) -> f64 {
    let change = b * a.conjugate();
    2.0 * libm::atan2(change.xyz().length(), change.w.abs())
}

/// The part of a rotation that is about +Y, in radians from −π to π.
pub(super) fn twist(rotation: DQuat) -> f64 {
    2.0 * libm::atan2(rotation.y * rotation.w.signum(), rotation.w.abs())
}

/// Turns from `a` toward `b` evenly, the shorter way.
pub(super) fn slerp(a: DQuat, b: DQuat, share: f64) -> DQuat {
    let b = if a.dot(b) < 0.0 { -b } else { b };
    let half = angle_between(a, b) / 2.0;
    let (from, to) =
        if half < 1e-6 { (1.0 - share, share) } else { (libm::sin((1.0 - share) * half), libm::sin(share * half)) };
    unit_quaternion(a * from + b * to).unwrap_or(a)
}
