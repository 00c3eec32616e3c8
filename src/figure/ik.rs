//! Two-bone inverse kinematics. It only turns joints, so no bone can stretch.

use super::vector::{Placed, Quat, Vec3};
use crate::simd::{F, Lanes, vectorised};

/// A knee that is nearer to the line from hip to ankle than this share of the leg does not show which way it bends.
const STRAIGHT: f32 = 0.03;

/// What turns a limb's two bones, in model space, and where its end then is.
#[derive(Clone, Copy)]
pub(super) struct Bent<L: Lanes> {
    pub upper: Quat<L>,
    pub lower: Quat<L>,
    pub end: Vec3<L>,
}

/// Bends a limb so that its end is on `target`, or as near as it can get. `bend` is the way that it bends from straight.
///
/// The whole limb swings toward the target by the shortest way, so the knee stays in its authored plane.
pub(super) fn solve<L: Lanes>(bones: &[Placed<L>; 3], bend: [f32; 3], target: &Vec3<L>) -> Bent<L> {
    vectorised!(L, |bones, bend, target| {
        let hip = bones[0].position;
        let thigh = bones[1].position - hip;
        let shin = bones[2].position - bones[1].position;
        let upper = thigh.length();
        let lower = shin.length();

        let along = (thigh + shin).unit_or(Vec3::splat([0.0, -1.0, 0.0]));
        let knee = thigh.across(along);
        let doubt = ((upper + lower) * STRAIGHT - knee.length()).max(0.0);
        let usual = bones[0].rotation.rotate(Vec3::splat(bend)).across(along);
        let outward = (knee + usual * doubt).unit_or(perpendicular(along));

        let wanted = *target - hip;
        let toward = wanted.unit_or(along);
        let distance = wanted.length().clamp((upper - lower).abs().max(1e-4), (upper + lower).max(1e-4));
        let swing = Quat::arc(along, toward, along.cross(outward));
        let outward = swing.rotate(outward).across(toward).unit_or(perpendicular(toward));

        // The law of cosines.
        let down = ((upper * upper - lower * lower) / distance + distance) * 0.5;
        let knee = toward * down + outward * (upper * upper - down * down).max(0.0).sqrt();
        let end = toward * distance;
        let hinge = toward.cross(outward);
        Bent {
            upper: Quat::arc(swing.rotate(thigh).unit_or(toward), knee.unit_or(toward), hinge) * swing,
            lower: Quat::arc(swing.rotate(shin).unit_or(toward), (end - knee).unit_or(toward), hinge) * swing,
            end: hip + end,
        }
    })
}

/// Some unit vector at right angles to this one.
#[inline(always)]
fn perpendicular<L: Lanes>(unit: Vec3<L>) -> Vec3<L> {
    Vec3 { x: F::zero(), y: unit.z, z: -unit.y }.unit_or(Vec3::splat([0.0, 0.0, 1.0]))
}
