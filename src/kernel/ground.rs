//! Grounding the pose: the root joint in its agent's frame, with the motion taken out.

use super::advance::{Cursor, Playing};
use super::extract::{extras, lerp, sample};
use super::pass::Pass;
use super::pose::{Pose, product};
use super::{Context, mix, montage};
use crate::bank::Tables;
use crate::simd::{D, F, I, Lanes, M, Rows, Vec2};
use crate::store::{Block, Drive};

/// One clip's pose at a clock.
#[inline(always)]
fn pose_at<L: Lanes>(bank: &Tables<'_>, pass: &Pass<L>, clip: I<L>, clock: D<L>) -> Pose<L> {
    pose(bank, pass, clip, clock, &Playing::new(bank, clip).cursor(bank, clock))
}

/// One clip's pose: G, or M·G where extraction is off.
#[inline(always)]
fn pose<L: Lanes>(bank: &Tables<'_>, pass: &Pass<L>, clip: I<L>, clock: D<L>, cursor: &Cursor<L>) -> Pose<L> {
    let mut pose = Pose::between(bank, cursor).normalised();
    if pass.flying.any() {
        pose.position[1] = pass.flying.select(extras(bank, cursor).flying_height, pose.position[1]);
    }
    let off = pass.drive.modes.has(Drive::OFF);
    if off.any() {
        pose = off.select(unextracted(bank, clip, clock), pose);
    }
    pose
}

/// M·G, from the keys that a root lock has not touched.
#[inline(never)]
fn unextracted<L: Lanes>(bank: &Tables<'_>, clip: I<L>, clock: D<L>) -> Pose<L> {
    L::enter(
        #[inline(always)]
        || {
            let playing = Playing { first: Rows::new(bank.cycles, clip).get().unextracted, ..Playing::new(bank, clip) };
            let (cursor, zero) = (&playing.cursor(bank, clock), F::zero());
            let (Pose { position: [x, y, z], rotation }, motion) =
                (Pose::between(bank, cursor).normalised(), sample(bank, cursor));
            let origin = Vec2 { x: motion.at.x.to_f32(), z: motion.at.z.to_f32() } * playing.unit;
            let (Vec2 { x, z }, half) = (origin + Vec2 { x, z }.turned(motion.yaw.rotor()), (motion.yaw >> 1).rotor());
            Pose { position: [x, y, z], rotation: product([zero, half.sin, zero, half.cos], rotation) }
        },
    )
}

/// Finds the lead clip's keys, for agents that have made no pass.
#[inline(always)]
pub(super) fn locate<L: Lanes>(pass: &mut Pass<L>, context: &Context<'_>) {
    pass.cursor = Playing::new(&context.bank, pass.clip).cursor(&context.bank, pass.clock);
}

/// The stage: mixes the layers' poses, adds what is left of a transition, shows a montage over that, and scales it.
#[inline(always)]
pub(super) fn ground<L: Lanes>(pass: &Pass<L>, block: &mut Block<'_>, context: &Context<'_>) {
    let (bank, seats, live, side) = (&context.bank, &pass.seats, M::from_bits(pass.seats.live), &mut *block.side);
    let mut shown = pose(bank, pass, pass.clip, pass.clock, &pass.cursor);

    if let Some(rows) = seats.rows(side.mix.used(), live) {
        let mix = rows.get();
        let progress = mix::progress(&mix, mix.fade_left);
        let mut sum = shown.weighted(lerp(mix.from, mix.to, progress));
        for table in &mut side.layers {
            let Some(rows) = seats.rows(table.used(), live) else { break };
            let layer = rows.get();
            let weight = lerp(layer.from, layer.to, progress).only(rows.has);
            sum.add(&pose_at(bank, pass, layer.clip, layer.clock), weight, shown.rotation);
        }
        shown = rows.has.select(sum.normalised(), shown);
    }
    if let Some(rows) = seats.rows(side.inertia.used(), live) {
        let (left, [x, y, z]) = (rows.get(), shown.position);
        let rotation = product([left.qx, left.qy, left.qz, left.qw + 1.0], shown.rotation);
        shown = rows.has.select(Pose { position: [x + left.x, y + left.y, z + left.z], rotation }.normalised(), shown);
    }
    if let Some(rows) = seats.rows(side.montage.used(), live) {
        let row = rows.get();
        let (over, weight) = (pose_at(bank, pass, row.clip, row.clock), montage::weight(&row));
        let mut sum = over.weighted(weight);
        sum.add(&shown, F::from(1.0) - weight, over.rotation);
        shown = rows.has.select(sum.normalised(), shown);
    }

    for axis in 0..3 {
        shown.position[axis] = shown.position[axis] * pass.drive.scale;
    }
    if let Some(poses) = &mut block.columns.poses {
        seats.put_all(poses, shown.without_negative_zeros().numbers(), seats.live);
    }
}
