//! The root joint in its agent's frame, and sums of such poses.

use super::advance::Cursor;
use super::extract::{extras, lerp};
use crate::bank::{Key, Tables};
use crate::simd::{F, Lanes, M, Rows, Select};

type Quaternion<L> = [F<L>; 4];

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Pose<L: Lanes> {
    pub position: [F<L>; 3],
    pub rotation: Quaternion<L>,
}

#[inline(always)]
fn dot<L: Lanes>(a: Quaternion<L>, b: Quaternion<L>) -> F<L> {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
}

#[inline(always)]
pub(super) fn product<L: Lanes>([x, y, z, w]: Quaternion<L>, [i, j, k, r]: Quaternion<L>) -> Quaternion<L> {
    [
        w * i + x * r + y * k - z * j,
        w * j - x * k + y * r + z * i,
        w * k + x * j - y * i + z * r,
        w * r - x * i - y * j - z * k,
    ]
}

/// The grounded rotation at a cursor, still to be normalised.
#[inline(always)]
pub(super) fn rotation<L: Lanes>(bank: &Tables<'_>, cursor: &Cursor<L>) -> Quaternion<L> {
    rotation_between(&cursor.keys.rows(bank.keys), cursor.share)
}

#[inline(always)]
fn rotation_between<L: Lanes>(rows: &Rows<'_, L, Key>, share: F<L>) -> Quaternion<L> {
    let (a, b) = (rows.get(), rows.next());
    [lerp(a.qx, b.qx, share), lerp(a.qy, b.qy, share), lerp(a.qz, b.qz, share), lerp(a.qw, b.qw, share)]
}

impl<L: Lanes> Pose<L> {
    /// The grounded pose at a cursor, with its quaternion still to be normalised.
    #[inline(always)]
    pub(super) fn between(bank: &Tables<'_>, cursor: &Cursor<L>) -> Self {
        let (rows, share) = (cursor.keys.rows(bank.keys), cursor.share);
        let mut position = [F::zero(), lerp(rows.get().height, rows.next().height, share), F::zero()];
        if bank.shifted {
            let extra = extras(bank, cursor);
            (position[0], position[2]) = (extra.pose_x, extra.pose_z);
        }
        Self { position, rotation: rotation_between(&rows, share) }
    }

    #[inline(always)]
    pub(super) fn numbers(&self) -> [F<L>; 7] {
        let ([x, y, z], [qx, qy, qz, qw]) = (self.position, self.rotation);
        [x, y, z, qx, qy, qz, qw]
    }

    #[inline(always)]
    pub(super) fn weighted(&self, weight: F<L>) -> Self {
        let [x, y, z] = self.position;
        Self { position: [x * weight, y * weight, z * weight], ..self.rescaled(weight) }
    }

    /// Adds a weighted pose, with its quaternion taken on the same side as `toward`.
    #[inline(always)]
    pub(super) fn add(&mut self, other: &Self, weight: F<L>, toward: Quaternion<L>) {
        let signed = weight.flip((dot(toward, other.rotation) + 0.0).bits());
        for axis in 0..3 {
            self.position[axis] += other.position[axis] * weight;
        }
        for part in 0..4 {
            self.rotation[part] += other.rotation[part] * signed;
        }
    }

    /// What the quaternion must be multiplied by to normalise it. It takes long, so a later loop does that.
    #[inline(always)]
    pub(super) fn normaliser(&self) -> F<L> {
        F::from(1.0) / dot(self.rotation, self.rotation).sqrt()
    }

    /// The sign of a zero can depend on an agent's neighbours. Adding zero makes it positive.
    #[inline(always)]
    pub(super) fn without_negative_zeros(&self) -> Self {
        let [x, y, z, i, j, k, r] = self.numbers();
        Self { position: [x + 0.0, y + 0.0, z + 0.0], rotation: [i + 0.0, j + 0.0, k + 0.0, r + 0.0] }
    }

    /// With its quaternion multiplied.
    #[inline(always)]
    pub(super) fn rescaled(&self, by: F<L>) -> Self {
        let [x, y, z, w] = self.rotation;
        Self { position: self.position, rotation: [x * by, y * by, z * by, w * by] }
    }

    #[inline(always)]
    pub(super) fn normalised(&self) -> Self {
        self.rescaled(self.normaliser())
    }
}

impl<L: Lanes> Select<L> for Pose<L> {
    #[inline(always)]
    fn select(mask: M<L>, yes: Self, mut no: Self) -> Self {
        for axis in 0..3 {
            no.position[axis] = mask.select(yes.position[axis], no.position[axis]);
        }
        for part in 0..4 {
            no.rotation[part] = mask.select(yes.rotation[part], no.rotation[part]);
        }
        no
    }
}
