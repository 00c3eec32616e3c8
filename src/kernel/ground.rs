//! Grounding the pose: the root joint in its agent's frame, with the motion taken out.

use super::advance::{Cursor, Playing};
use super::extract::{extras, lerp, sample};
use super::pass::Pass;
use super::{Context, montage};
use crate::bank::Tables;
use crate::simd::{D, F, I, Lanes, M, Rows, Select, Vec2};
use crate::store::{Block, Drive};

type Quaternion<L> = [F<L>; 4];

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Pose<L: Lanes> {
    position: [F<L>; 3],
    rotation: Quaternion<L>,
}

#[inline(always)]
fn dot<L: Lanes>(a: Quaternion<L>, b: Quaternion<L>) -> F<L> {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
}

#[inline(always)]
fn normalised<L: Lanes>(q: Quaternion<L>) -> Quaternion<L> {
    let scale = F::from(1.0) / dot(q, q).sqrt();
    [q[0] * scale, q[1] * scale, q[2] * scale, q[3] * scale]
}

#[inline(always)]
fn product<L: Lanes>([x, y, z, w]: Quaternion<L>, [i, j, k, r]: Quaternion<L>) -> Quaternion<L> {
    [
        w * i + x * r + y * k - z * j,
        w * j - x * k + y * r + z * i,
        w * k + x * j - y * i + z * r,
        w * r - x * i - y * j - z * k,
    ]
}

impl<L: Lanes> Pose<L> {
    /// Puts a height that came with the motion's keys in place of its own, so that those need not be loaded again.
    #[inline(always)]
    pub(super) fn at_height(mut self, height: F<L>) -> Self {
        self.position[1] = height;
        self
    }

    /// The grounded pose at a cursor, with its quaternion still to be normalised.
    #[inline(always)]
    pub(super) fn between(bank: &Tables<'_>, cursor: Cursor<L>) -> Self {
        let (rows, share) = (Rows::spanning(bank.keys, cursor.row, 2), cursor.share);
        let (a, b) = (rows.get(), rows.next());
        let mut position = [F::zero(), lerp(a.height, b.height, share), F::zero()];
        if bank.shifted {
            let extra = extras(bank, cursor);
            (position[0], position[2]) = (extra.pose_x, extra.pose_z);
        }
        let rotation =
            [lerp(a.qx, b.qx, share), lerp(a.qy, b.qy, share), lerp(a.qz, b.qz, share), lerp(a.qw, b.qw, share)];
        Self { position, rotation }
    }

    #[inline(always)]
    pub(super) fn numbers(&self) -> [F<L>; 7] {
        let ([x, y, z], [qx, qy, qz, qw]) = (self.position, self.rotation);
        [x, y, z, qx, qy, qz, qw]
    }

    #[inline(always)]
    fn zero() -> Self {
        Self { position: [F::zero(); 3], rotation: [F::zero(); 4] }
    }

    /// Adds a weighted pose, with its quaternion taken on the same side as `toward`.
    #[inline(always)]
    fn add(&mut self, other: &Self, weight: F<L>, toward: Quaternion<L>) {
        let signed = weight.flip((dot(toward, other.rotation) + 0.0).bits());
        for axis in 0..3 {
            self.position[axis] += other.position[axis] * weight;
        }
        for part in 0..4 {
            self.rotation[part] += other.rotation[part] * signed;
        }
    }

    #[inline(always)]
    pub(super) fn normalised(self) -> Self {
        Self { rotation: normalised(self.rotation), ..self }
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

/// One clip's pose at a clock.
#[inline(always)]
fn pose_at<L: Lanes>(bank: &Tables<'_>, pass: &Pass<L>, clip: I<L>, clock: D<L>) -> Pose<L> {
    pose(bank, pass, clip, clock, Playing::new(bank, clip).cursor(clock))
}

/// One clip's pose: G, or M·G where extraction is off.
#[inline(always)]
fn pose<L: Lanes>(bank: &Tables<'_>, pass: &Pass<L>, clip: I<L>, clock: D<L>, cursor: Cursor<L>) -> Pose<L> {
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
            let (cursor, zero) = (playing.cursor(clock), F::zero());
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
    pass.cursor = Playing::new(&context.bank, pass.clip).cursor(pass.clock);
}

/// The stage: mixes the layers' poses, adds what is left of a transition, shows a montage over that, and scales it.
#[inline(always)]
pub(super) fn ground<L: Lanes>(pass: &Pass<L>, block: &mut Block<'_>, context: &Context<'_>) {
    let (bank, seats, live, side) = (&context.bank, &pass.seats, M::from_bits(pass.seats.live), &mut *block.side);
    let mut shown = pose(bank, pass, pass.clip, pass.clock, pass.cursor);

    if let Some(rows) = seats.rows(side.mix.used(), live) {
        let (mix, mut sum) = (rows.get(), Pose::zero());
        let progress = (F::from(1.0) - mix.fade_left.narrow() * mix.fade_rate).max(0.0);
        sum.add(&shown, lerp(mix.from, mix.to, progress), shown.rotation);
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
        let (row, mut sum) = (rows.get(), Pose::zero());
        let (over, weight) = (pose_at(bank, pass, row.clip, row.clock), montage::weight(&row));
        sum.add(&shown, F::from(1.0) - weight, over.rotation);
        sum.add(&over, weight, over.rotation);
        shown = rows.has.select(sum.normalised(), shown);
    }

    for axis in 0..3 {
        shown.position[axis] = shown.position[axis] * pass.drive.scale;
    }
    if let Some(poses) = &mut block.columns.poses {
        // Adding zero makes a negative zero positive.
        let mut numbers = shown.numbers();
        for number in &mut numbers {
            *number = *number + 0.0;
        }
        seats.put_all(poses, numbers, seats.live);
    }
}
