//! Vectors, quaternions and rigid transforms over lanes.

use std::ops::{Add, Mul, Sub};

use bytemuck::Zeroable;

use crate::playback::{Pose, product};
use crate::simd::{F, Lanes, M, MAX_LANES, Select, Value, Vec2};

/// Under this squared length a vector has no direction.
const TINY: f32 = 1e-12;

/// A vector with what `value` gives for each lane.
#[inline(always)]
pub(super) fn across<L: Lanes, V: Value<L>>(value: impl Fn(usize) -> V::Item) -> V {
    let mut items = [Zeroable::zeroed(); MAX_LANES];
    for (lane, item) in items.iter_mut().enumerate().take(L::N) {
        *item = value(lane);
    }
    V::load(&items)
}

/// The lanes of which `test` holds.
#[inline(always)]
pub(super) fn lanes_where<L: Lanes>(test: impl Fn(usize) -> bool) -> M<L> {
    M::from_bits((0..L::N).fold(0, |bits, lane| bits | u32::from(test(lane)) << lane))
}

/// Rises from 0 to 1, at rest at both ends.
#[inline(always)]
pub(super) fn smoothstep<L: Lanes>(share: F<L>) -> F<L> {
    share * share * (share * -2.0 + 3.0)
}

#[derive(Clone, Copy, Zeroable)]
pub(super) struct Vec3<L: Lanes> {
    pub x: F<L>,
    pub y: F<L>,
    pub z: F<L>,
}

impl<L: Lanes> Vec3<L> {
    #[inline(always)]
    pub(super) fn splat([x, y, z]: [f32; 3]) -> Self {
        Self { x: x.into(), y: y.into(), z: z.into() }
    }

    #[inline(always)]
    pub(super) fn up(height: F<L>) -> Self {
        Self { x: F::zero(), y: height, z: F::zero() }
    }

    #[inline(always)]
    pub(super) fn plan(self) -> Vec2<F<L>> {
        Vec2 { x: self.x, z: self.z }
    }

    #[inline(always)]
    pub(super) fn dot(self, other: Self) -> F<L> {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub(super) fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    #[inline(always)]
    pub(super) fn length(self) -> F<L> {
        self.dot(self).sqrt()
    }

    /// Its direction, or `fallback` where it has none.
    #[inline(always)]
    pub(super) fn unit_or(self, fallback: Self) -> Self {
        let square = self.dot(self);
        square.gt(TINY).select(self * (F::from(1.0) / square.max(TINY).sqrt()), fallback)
    }

    /// Less its part along a unit vector.
    #[inline(always)]
    pub(super) fn across(self, unit: Self) -> Self {
        self - unit * self.dot(unit)
    }

    #[inline(always)]
    pub(super) fn lerp(self, end: Self, share: F<L>) -> Self {
        self + (end - self) * share
    }
}

impl<L: Lanes> Add for Vec3<L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<L: Lanes> Sub for Vec3<L> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<L: Lanes> Mul<F<L>> for Vec3<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: F<L>) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

impl<L: Lanes> Select<L> for Vec3<L> {
    #[inline(always)]
    fn select(mask: M<L>, yes: Self, no: Self) -> Self {
        Self { x: mask.select(yes.x, no.x), y: mask.select(yes.y, no.y), z: mask.select(yes.z, no.z) }
    }
}

#[derive(Clone, Copy, Zeroable)]
pub(super) struct Quat<L: Lanes> {
    pub axis: Vec3<L>,
    pub w: F<L>,
}

impl<L: Lanes> Quat<L> {
    #[inline(always)]
    pub(super) fn new([x, y, z, w]: [F<L>; 4]) -> Self {
        Self { axis: Vec3 { x, y, z }, w }
    }

    #[inline(always)]
    pub(super) fn identity() -> Self {
        Self { axis: Vec3::zeroed(), w: 1.0.into() }
    }

    /// The shortest turn from one unit vector to another. Between opposites it is about the unit vector `axis`.
    #[inline(always)]
    pub(super) fn arc(from: Vec3<L>, to: Vec3<L>, axis: Vec3<L>) -> Self {
        let w = from.dot(to) + 1.0;
        w.gt(1e-6).select(Self { axis: from.cross(to), w }, Self { axis, w: F::zero() }).normalised()
    }

    #[inline(always)]
    pub(super) fn parts(self) -> [F<L>; 4] {
        [self.axis.x, self.axis.y, self.axis.z, self.w]
    }

    #[inline(always)]
    pub(super) fn dot(self, other: Self) -> F<L> {
        self.axis.dot(other.axis) + self.w * other.w
    }

    #[inline(always)]
    pub(super) fn inverse(self) -> Self {
        Self { axis: Vec3::zeroed() - self.axis, w: self.w }
    }

    #[inline(always)]
    pub(super) fn normalised(self) -> Self {
        let per_length = F::from(1.0) / self.dot(self).max(TINY).sqrt();
        Self { axis: self.axis * per_length, w: self.w * per_length }
    }

    #[inline(always)]
    pub(super) fn rotate(self, vector: Vec3<L>) -> Vec3<L> {
        let half = self.axis.cross(vector);
        let twice = half + half;
        vector + twice * self.w + self.axis.cross(twice)
    }
}

impl<L: Lanes> Mul for Quat<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::new(product(self.parts(), other.parts()))
    }
}

impl<L: Lanes> Select<L> for Quat<L> {
    #[inline(always)]
    fn select(mask: M<L>, yes: Self, no: Self) -> Self {
        Self { axis: mask.select(yes.axis, no.axis), w: mask.select(yes.w, no.w) }
    }
}

/// A rotation, and then a translation.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Placed<L: Lanes> {
    pub position: Vec3<L>,
    pub rotation: Quat<L>,
}

impl<L: Lanes> Placed<L> {
    #[inline(always)]
    pub(super) fn identity() -> Self {
        Self { position: Vec3::zeroed(), rotation: Quat::identity() }
    }

    #[inline(always)]
    pub(super) fn inverse(self) -> Self {
        let rotation = self.rotation.inverse();
        Self { position: rotation.rotate(Vec3::zeroed() - self.position), rotation }
    }
}

impl<L: Lanes> From<Pose<L>> for Placed<L> {
    #[inline(always)]
    fn from(Pose { position: [x, y, z], rotation }: Pose<L>) -> Self {
        Self { position: Vec3 { x, y, z }, rotation: Quat::new(rotation) }
    }
}

impl<L: Lanes> Mul for Placed<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, child: Self) -> Self {
        Self {
            position: self.position + self.rotation.rotate(child.position),
            rotation: self.rotation * child.rotation,
        }
    }
}

impl<L: Lanes> Select<L> for Placed<L> {
    #[inline(always)]
    fn select(mask: M<L>, yes: Self, no: Self) -> Self {
        Self { position: mask.select(yes.position, no.position), rotation: mask.select(yes.rotation, no.rotation) }
    }
}
