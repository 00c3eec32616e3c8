//! The whole step, for agents that play one clip and use no feature.
//!
//! It gives the same bits as the stages that have features, and is faster for writing each result at once.

use bytemuck::Zeroable;

use super::ahead::{Ahead, Keys};
use super::batch::{BATCH, Start};
use super::outputs::Outputs;
use crate::bank::Tables;
use crate::kernel::advance::{Cursor, Goal, Playing};
use crate::kernel::extract::{Sample, lerp, sample};
use crate::kernel::pass::Span;
use crate::kernel::pose::Pose;
use crate::kernel::{Context, Seats, Stage, events};
use crate::simd::{Angle, D, F, I, Lanes, M, Turning, Value, finish_streaming};
use crate::store::{BLOCK, Block, BlockColumns, Mask};

/// What the loops hand one another about a vector of agents.
#[derive(Zeroable)]
pub(super) struct Carried<L: Lanes> {
    playing: Playing<L>,
    from: Cursor<L>,
    goal: Goal<L>,
    to: Cursor<L>,
    start: Sample<L>,
    end: Sample<L>,
    /// The heading of the clip's frame in the world.
    frame: Angle<L>,
    turning: Turning<L>,
    pose: Pose<L>,
    normaliser: F<L>,
}

/// Steps the agents of `mask`, except those that go past the margins, and gives those that it has stepped.
pub(super) fn step<L: Lanes>(
    scratch: &mut [Carried<L>; BATCH],
    block: &mut Block<'_>,
    context: &Context<'_>,
    ahead: &Ahead,
    outputs: Outputs,
    mask: Mask,
) -> Mask {
    if mask.is_empty() {
        return mask;
    }
    let before = context.events.map(|_| *block.columns.clock);
    // Empty seats are safe to step, and cheaper than leaving them out.
    let skip = Mask::first(block.len) & !mask;
    let left = L::enter(
        #[inline(always)]
        || step_columns(scratch, block.columns.reborrow(), block.len, context, ahead, outputs, skip),
    );
    if outputs.are_streamed() && !left.is_empty() {
        // The general kernel is about to write their outputs again.
        finish_streaming();
    }
    context.lap(Stage::Plain);
    if let Some(before) = before {
        L::enter(
            #[inline(always)]
            || raise::<L>(block, context, &before, mask & !left),
        );
        context.lap(Stage::Events);
    }
    mask & !left
}

#[inline(always)]
fn step_columns<L: Lanes>(
    scratch: &mut [Carried<L>; BATCH],
    mut columns: BlockColumns<'_>,
    len: usize,
    context: &Context<'_>,
    ahead: &Ahead,
    outputs: Outputs,
    mut skip: Mask,
) -> Mask {
    let (bank, dt, columns) = (&{ context.bank }, context.dt, &mut columns);
    let (holes, keys) = (!skip.is_empty(), ahead.keys);
    for start in (0..len).step_by(BATCH * L::N).map(Start) {
        // The longer loops ask for two shares of the next block.
        macro_rules! each {
            (|$carried:ident, $at:pat_param| $body:expr) => {
                each!(1, |$carried, $at| $body)
            };
            ($shares:literal, |$carried:ident, $at:pat_param| $body:expr) => {
                let shares: [_; $shares] = std::array::from_fn(|_| ahead.take());
                for (index, $carried) in scratch.iter_mut().enumerate() {
                    shares.iter().for_each(|lines| lines.ask::<L>(index));
                    let $at = start.at::<L>(index);
                    $body;
                }
            };
        }
        each!(|it, at| it.playing = Playing::new(bank, I::<L>::load(&columns.clip[at..])));
        each!(|it, at| aim(it, columns, at, bank, dt));
        each!(|it, at| {
            advance(it, columns, at, bank, &mut skip, holes);
            match keys {
                Keys::Cached => {}
                Keys::InOrder => ahead.take().ask_all::<L>(),
                Keys::Scattered => it.to.keys.rows(bank.keys).prefetch(),
            }
        });
        each!(|it, _| it.start = sample(bank, &it.from));
        each!(2, |it, at| extract(it, columns, at, bank, outputs));
        each!(2, |it, _| it.turning = Turning::new(it.start.to(&it.end, it.playing.unit), it.frame));
        each!(|it, at| apply(it, columns, at, outputs));
        if let Some([x, _, z, rotation @ ..]) = &mut columns.poses {
            each!(|it, at| {
                let pose = Pose::between(bank, &it.to);
                it.pose.rotation = pose.rotation;
                write(outputs, x, at, pose.position[0]);
                write(outputs, z, at, pose.position[2]);
            });
            each!(|it, _| it.normaliser = it.pose.normaliser());
            each!(|it, at| for (column, value) in rotation.iter_mut().zip(it.pose.rescaled(it.normaliser).rotation) {
                write(outputs, column, at, value);
            });
        }
    }
    skip
}

#[inline(always)]
fn aim<L: Lanes>(it: &mut Carried<L>, columns: &BlockColumns<'_>, at: usize, bank: &Tables<'_>, dt: f64) {
    let clock = D::load(&columns.clock[at..]);
    it.from = it.playing.cursor(bank, clock);
    it.goal = it.playing.aim(clock + D::load(&columns.rate[at..]) * it.playing.keys_per_second * dt);
}

#[inline(always)]
fn advance<L: Lanes>(
    it: &mut Carried<L>,
    columns: &mut BlockColumns<'_>,
    at: usize,
    bank: &Tables<'_>,
    skip: &mut Mask,
    holes: bool,
) {
    let mut advanced = it.playing.reach(bank, it.goal);
    let left = advanced.far.bits() | skip.run(at, L::N);
    // In a block with holes, which vectors have one is too hard to predict.
    if holes || left != 0 {
        // These go nowhere.
        let left_out = M::from_bits(left);
        advanced.cursor = left_out.select(it.from, advanced.cursor);
        advanced.clock = left_out.select(D::load(&columns.clock[at..]), advanced.clock);
        skip.add_run(at, left);
    }
    it.to = advanced.cursor;
    advanced.clock.store(&mut columns.clock[at..]);
}

#[inline(always)]
fn extract<L: Lanes>(
    it: &mut Carried<L>,
    columns: &mut BlockColumns<'_>,
    at: usize,
    bank: &Tables<'_>,
    outputs: Outputs,
) {
    let rows = it.to.keys.rows(bank.keys);
    // The pose's height shares the motion's part of a key.
    let (end, height) = (Sample::between(&rows, it.to.share), lerp(rows.get().height, rows.next().height, it.to.share));
    (it.end, it.frame) = (end, I::load(&columns.heading[at..]) - it.start.yaw);
    (it.frame + end.yaw).store(&mut columns.heading[at..]);
    if let Some(poses) = &mut columns.poses {
        write(outputs, poses[1], at, height);
    }
}

#[inline(always)]
fn apply<L: Lanes>(it: &Carried<L>, columns: &mut BlockColumns<'_>, at: usize, outputs: Outputs) {
    let travel = it.turning.finish();
    (D::load(&columns.x[at..]) + travel.x).store(&mut columns.x[at..]);
    (D::load(&columns.z[at..]) + travel.z).store(&mut columns.z[at..]);
    if let Some([x, y, z, yaw]) = &mut columns.deltas {
        // Adding zero makes a negative zero positive.
        write(outputs, x, at, travel.x.narrow() + 0.0);
        write(outputs, y, at, F::<L>::zero());
        write(outputs, z, at, travel.z.narrow() + 0.0);
        write(outputs, yaw, at, (it.end.yaw - it.start.yaw).radians());
    }
}

#[inline(always)]
fn write<L: Lanes>(outputs: Outputs, column: &mut [f32; BLOCK], at: usize, value: F<L>) {
    // SAFETY: `step_columns` writes each vector of the block's outputs once, and reads none. The streaming is finished
    // before an agent is left to another kernel, and when the scratch is dropped.
    unsafe { outputs.write(column, at, value) }
}

/// Raises the events of the agents that were stepped, whose clocks were `before`.
#[inline(always)]
fn raise<L: Lanes>(block: &mut Block<'_>, context: &Context<'_>, before: &[f64; BLOCK], stepped: Mask) {
    for seats in Seats::deal::<L>(stepped, block.len) {
        let playing = Playing::new(&context.bank, seats.get::<L, I<L>>(block.columns.clip));
        let (from, rate): (D<L>, D<L>) = (seats.get(before), seats.get(block.columns.rate));
        let to = from + rate * playing.keys_per_second * context.dt;
        events::crossed(&Span { playing, from, to, lanes: M::from_bits(seats.live) }, &seats, block, context);
    }
}
