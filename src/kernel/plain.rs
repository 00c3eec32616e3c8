//! The whole step, for agents that play one clip and use no feature.

use super::advance::Playing;
use super::extract::{between, extras, sample};
use super::ground::{Pose, rotation};
use super::pass::Span;
use super::{Context, Seats, Stage, events};
use crate::simd::{D, F, I, Lanes, M, Rows, Value};
use crate::store::{BLOCK, Block, BlockColumns, Mask};

/// Steps a block's agents, except those of `skip` and those whose step is too long for the margins.
///
/// Gives the agents that are still to be stepped. Their outputs are left meaningless.
pub(crate) fn run<L: Lanes>(block: &mut Block<'_>, context: &Context<'_>, skip: Mask) -> Mask {
    let before = context.events.map(|_| *block.columns.clock);
    let left = L::enter(
        #[inline(always)]
        || step::<L>(&mut block.columns, block.len, context, skip),
    );
    context.lap(Stage::Extract);
    if let Some(before) = before {
        L::enter(
            #[inline(always)]
            || raise::<L>(block, context, &before, Mask::first(block.len) & !left),
        );
        context.lap(Stage::Events);
    }
    left
}

#[inline(always)]
fn step<L: Lanes>(columns: &mut BlockColumns<'_>, len: usize, context: &Context<'_>, mut skip: Mask) -> Mask {
    let bank = context.bank;
    for at in (0..len.min(BLOCK)).step_by(L::N) {
        let at = at & (BLOCK - L::N);
        let playing = Playing::new(&bank, I::<L>::load(&columns.clip[at..]));
        let clock = D::load(&columns.clock[at..]);
        let advanced = playing.advance(clock + D::load(&columns.rate[at..]) * context.dt * playing.keys_per_second);

        let a = sample(&bank, playing.cursor(clock));
        let (rows, share) = (Rows::spanning(bank.keys, advanced.cursor.row, 2), advanced.cursor.share);
        let (key, next) = (rows.get(), rows.next());
        let b = between(&key, &next, share);

        let heading = I::load(&columns.heading[at..]);
        let mut travel = a.to(&b, playing.unit).turned((heading - a.yaw).rotor());
        let (mut yaw, mut new_clock) = (b.yaw - a.yaw, advanced.clock);
        let left = advanced.far.bits() | skip.run(at, L::N);
        if left != 0 {
            let stepped = !M::from_bits(left);
            (travel, yaw, new_clock) = (travel.only(stepped), yaw.only(stepped), stepped.select(new_clock, clock));
            skip.add_run(at, left);
        }
        new_clock.store(&mut columns.clock[at..]);
        (heading + yaw).store(&mut columns.heading[at..]);
        (D::load(&columns.x[at..]) + travel.x.wide()).store(&mut columns.x[at..]);
        (D::load(&columns.z[at..]) + travel.z.wide()).store(&mut columns.z[at..]);

        if let Some(deltas) = &mut columns.deltas {
            for (column, value) in deltas.iter_mut().zip([travel.x, F::zero(), travel.z, yaw.radians()]) {
                (value + 0.0).store(&mut column[at..]);
            }
        }
        if let Some(poses) = &mut columns.poses {
            let mut pose = Pose::new(&key, &next, share, rotation(&key, &next, share));
            if bank.shifted {
                pose.shift(&extras(&bank, advanced.cursor));
            }
            for (column, value) in poses.iter_mut().zip(pose.numbers()) {
                value.store(&mut column[at..]);
            }
        }
    }
    skip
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
