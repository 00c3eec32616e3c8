//! The whole step, for agents that play one clip and use no feature.

use bytemuck::Zeroable;

use super::advance::{Cursor, Playing};
use super::extract::sample;
use super::ground::Pose;
use super::pass::Span;
use super::{Context, Seats, Stage, events};
use crate::bank::Tables;
use crate::simd::{Angle, D, F, I, Lanes, M, Rows, Value, Vec2};
use crate::store::{BLOCK, Block, BlockColumns, Mask};

/// Vectors that go through a stage together.
const STRIP: usize = 8;
/// A bank with more keys than this does not stay in the second-level cache, beside the columns that stream through.
const CACHED_KEYS: usize = 8192;

/// Steps a block's agents, except those of `skip` and those whose step is too long for the margins.
///
/// Gives the agents that are still to be stepped. Their outputs are left meaningless.
pub(crate) fn run<L: Lanes>(block: &mut Block<'_>, context: &Context<'_>, skip: Mask) -> Mask {
    let before = context.events.map(|_| *block.columns.clock);
    let left = L::enter(
        #[inline(always)]
        || step::<L>(&mut block.columns, block.len, context, skip),
    );
    context.lap(Stage::Plain);
    if let Some(before) = before {
        L::enter(
            #[inline(always)]
            || raise::<L>(block, context, &before, Mask::first(block.len) & !left),
        );
        context.lap(Stage::Events);
    }
    left
}

/// What the stages hand one another about a vector of agents.
#[derive(Clone, Copy, Zeroable)]
struct Carried<L: Lanes> {
    from: Cursor<L>,
    to: Cursor<L>,
    unit: F<L>,
    /// In the clip's frame, whose heading in the world is `frame`.
    travel: Vec2<F<L>>,
    frame: Angle<L>,
    height: F<L>,
}

/// Takes a few vectors at a time through each stage. One long loop would be bound by the latency of its steps.
#[inline(always)]
fn step<L: Lanes>(columns: &mut BlockColumns<'_>, len: usize, context: &Context<'_>, mut skip: Mask) -> Mask {
    let (bank, dt) = (context.bank, context.dt);
    let mut strip = [Carried::<L>::zeroed(); STRIP];
    for first in (0..len.min(BLOCK)).step_by(STRIP * L::N) {
        let strip = &mut strip[..(len - first).div_ceil(L::N).min(STRIP)];
        macro_rules! stage {
            (|$carried:ident, $at:ident| $body:expr) => {
                for (index, $carried) in strip.iter_mut().enumerate() {
                    let $at = (first + index * L::N) & (BLOCK - L::N);
                    $body;
                }
            };
        }
        stage!(|carried, at| advance(carried, columns, at, &bank, dt, &mut skip));
        stage!(|carried, at| extract(carried, columns, at, &bank));
        stage!(|carried, at| apply(carried, columns, at));
        if let Some(poses) = &mut columns.poses {
            stage!(|carried, at| ground(carried, poses, at, &bank));
        }
    }
    skip
}

#[inline(always)]
fn advance<L: Lanes>(
    carried: &mut Carried<L>,
    columns: &mut BlockColumns<'_>,
    at: usize,
    bank: &Tables<'_>,
    dt: f64,
    skip: &mut Mask,
) {
    let playing = Playing::new(bank, I::<L>::load(&columns.clip[at..]));
    let clock = D::load(&columns.clock[at..]);
    let mut advanced = playing.advance(clock + D::load(&columns.rate[at..]) * dt * playing.keys_per_second);
    (carried.from, carried.unit) = (playing.cursor(clock), playing.unit);
    let left = advanced.far.bits() | skip.run(at, L::N);
    if left != 0 {
        // These go nowhere.
        let left_out = M::from_bits(left);
        advanced.cursor = left_out.select(carried.from, advanced.cursor);
        advanced.clock = left_out.select(clock, advanced.clock);
        skip.add_run(at, left);
    }
    if bank.keys.len() > CACHED_KEYS {
        Rows::spanning(bank.keys, advanced.cursor.row, 2).prefetch();
    }
    carried.to = advanced.cursor;
    advanced.clock.store(&mut columns.clock[at..]);
}

#[inline(always)]
fn extract<L: Lanes>(carried: &mut Carried<L>, columns: &mut BlockColumns<'_>, at: usize, bank: &Tables<'_>) {
    let (a, b) = (sample(bank, carried.from), sample(bank, carried.to));
    (carried.travel, carried.frame) = (a.to(&b, carried.unit), I::load(&columns.heading[at..]) - a.yaw);
    carried.height = b.height;
    (carried.frame + b.yaw).store(&mut columns.heading[at..]);
    if let Some([.., yaws]) = &mut columns.deltas {
        (b.yaw - a.yaw).radians().store(&mut yaws[at..]);
    }
}

#[inline(always)]
fn apply<L: Lanes>(carried: &Carried<L>, columns: &mut BlockColumns<'_>, at: usize) {
    let travel = carried.travel.turned_precisely(carried.frame);
    (D::load(&columns.x[at..]) + travel.x).store(&mut columns.x[at..]);
    (D::load(&columns.z[at..]) + travel.z).store(&mut columns.z[at..]);
    if let Some([x, y, z, _]) = &mut columns.deltas {
        // Adding zero makes a negative zero positive.
        (travel.x.narrow() + 0.0).store(&mut x[at..]);
        F::<L>::zero().store(&mut y[at..]);
        (travel.z.narrow() + 0.0).store(&mut z[at..]);
    }
}

#[inline(always)]
fn ground<L: Lanes>(carried: &Carried<L>, poses: &mut [&mut [f32; BLOCK]; 7], at: usize, bank: &Tables<'_>) {
    let pose = Pose::between(bank, carried.to).at_height(carried.height).normalised();
    for (column, value) in poses.iter_mut().zip(pose.numbers()) {
        value.store(&mut column[at..]);
    }
}

/// Raises the events of the agents that were stepped, whose clocks were `before`.
#[inline(always)]
fn raise<L: Lanes>(block: &mut Block<'_>, context: &Context<'_>, before: &[f64; BLOCK], stepped: Mask) {
    for seats in Seats::deal::<L>(stepped, block.len) {
        let playing = Playing::new(&context.bank, seats.get::<L, I<L>>(block.columns.clip));
        let (from, rate): (D<L>, D<L>) = (seats.get(before), seats.get(block.columns.rate));
        let to = from + rate * context.dt * playing.keys_per_second;
        events::crossed(&Span { playing, from, to, lanes: M::from_bits(seats.live) }, &seats, block, context);
    }
}
