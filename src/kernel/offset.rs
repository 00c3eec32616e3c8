//! The visual root offset: what the visible root keeps of the authored motion while gameplay moves the agent.

use super::pass::Pass;
use crate::simd::{Angle, Decay, F, I, Lanes, M, RowsMut, Vec2};
use crate::store::{Block, Drive, OffsetLanes, OffsetRow, Pending};

const ACCUMULATE: i32 = OffsetRow::CLIP | OffsetRow::AGENT;
/// Below this speed, in m/s, the auto policy takes an agent to have stopped.
const STOPPED: f32 = 0.01;

/// The clip's delta, at the agent's heading, and the time that it took.
#[derive(Clone, Copy)]
struct Authored<L: Lanes> {
    travel: Vec2<F<L>>,
    yaw: Angle<L>,
    seconds: F<L>,
}

/// The stage. A controller's share waits for its transform to be written back.
#[inline(always)]
pub(super) fn update<L: Lanes>(pass: &mut Pass<L>, block: &mut Block<'_>) {
    // A driven owner's own clip is dropped, and its follower's arrives as a push.
    let extracted = !(pass.drive.modes.has(Drive::OFF) | pass.held);
    let (travel, yaw) = (pass.root.planar.narrow().only(extracted), pass.root.yaw.only(extracted));
    let authored = Authored { travel, yaw, seconds: pass.seconds };
    if let Some(mut rows) = pass.seats.rows(block.side.offset.used(), pass.active & pass.free) {
        follow(pass, &mut rows, authored);
    }
    if !pass.free.all() {
        let side = &mut *block.side;
        let waiting = pass.active & !pass.free & pass.seats.within(&(side.offset.mask() & !side.link.mask()));
        for lane in (waiting & !pass.seats.within(&side.pending.mask())).lanes() {
            side.pending.set(pass.seats.seat(lane), Some(Pending::default()));
        }
        if let Some(mut rows) = pass.seats.rows(side.pending.used(), waiting) {
            let mut sum = rows.get();
            (sum.x, sum.z, sum.yaw, sum.seconds) =
                (sum.x + travel.x, sum.z + travel.z, sum.yaw + yaw, sum.seconds + pass.seconds);
            rows.set(sum, 0..1);
        }
    }
}

/// Updates the offsets of agents that the host has moved by `pass.shift`.
#[inline(always)]
pub(super) fn write_back<L: Lanes>(pass: &mut Pass<L>, block: &mut Block<'_>) {
    let mut authored = Authored { travel: Vec2::<F<L>>::zero(), yaw: I::zero(), seconds: F::zero() };
    if let Some(rows) = pass.seats.rows(block.side.pending.used(), pass.free) {
        let (sum, has) = (rows.get(), rows.has);
        authored = Authored {
            travel: Vec2 { x: sum.x, z: sum.z }.only(has),
            yaw: sum.yaw.only(has),
            seconds: sum.seconds.only(has),
        };
        has.lanes().for_each(|lane| block.side.pending.set(pass.seats.seat(lane), None));
    }
    if let Some(mut rows) = pass.seats.rows(block.side.offset.used(), pass.free) {
        follow(pass, &mut rows, authored);
    }
}

#[inline(always)]
fn follow<L: Lanes>(pass: &Pass<L>, rows: &mut RowsMut<'_, L, OffsetRow>, authored: Authored<L>) {
    let (mut row, moved, seconds) = (rows.get(), pass.shift.planar.narrow(), authored.seconds);

    let mut clip = authored.travel;
    if !(row.yaw.eq(0) & (row.modes >> OffsetRow::ROTATION).eq(0)).all() {
        let before = row.yaw;
        row.yaw = turned(pass, &row, authored);
        // The clip travels the way that the visible root faces, which is taken halfway through the offset's turn.
        clip = clip.turned((before + ((row.yaw - before) >> 1)).rotor());
    }
    let least = seconds * STOPPED;
    let going = moved.dot(moved).gt(least * least) & !(pass.falling | pass.in_montage);
    let mode = resolve(row.modes, going, ACCUMULATE | OffsetRow::DECAY);
    let offset = Vec2 { x: row.x, z: row.z };
    let mut change = clip.only(mode.has(OffsetRow::CLIP)) - moved.only(mode.has(OffsetRow::AGENT));
    let shrinks = mode.has(OffsetRow::SHRINK);
    if shrinks.any() {
        change = shrinks.select(clip * (-offset.dot(clip) / clip.dot(clip)).clamp(0.0, 1.0), change);
    }
    let decay = Decay::over((seconds * row.decay).only(mode.has(OffsetRow::DECAY)));
    let mut new = offset * decay.end + change * decay.mean;
    let slowed = row.max_speed_ratio.lt(OffsetRow::UNLIMITED);
    if slowed.any() {
        let undecayed = offset + change;
        new = slowed.select(undecayed + (new - undecayed).limited(clip.length() * row.max_speed_ratio), new);
    }
    new = new.limited(row.max_distance);
    (row.x, row.z) = (new.x.snapped(), new.z.snapped());
    rows.set(row, 0..1);
}

/// The offset's new rotation.
#[inline(always)]
fn turned<L: Lanes>(pass: &Pass<L>, row: &OffsetLanes<L>, authored: Authored<L>) -> Angle<L> {
    let mode = resolve(row.modes >> OffsetRow::ROTATION, !pass.in_montage, ACCUMULATE);
    let (offset, mut clip) = (row.yaw.to_f32(), authored.yaw);
    let shrinks = mode.has(OffsetRow::SHRINK);
    if shrinks.any() {
        clip = shrinks.select((clip.to_f32() * (-offset / clip.to_f32()).clamp(0.0, 1.0)).units(), clip);
    }
    let change = clip.only(mode.has(OffsetRow::CLIP)) - pass.shift.yaw.only(mode.has(OffsetRow::AGENT));
    let mut yaw = row.yaw + change;
    let decays = mode.has(OffsetRow::DECAY) & authored.seconds.gt(0.0);
    if decays.any() {
        let decay = Decay::over(authored.seconds * row.rotation_decay);
        yaw = decays.select((offset * decay.end + change.to_f32() * decay.mean).units(), yaw);
    }
    yaw.to_f32().abs().gt(row.max_yaw).select(row.max_yaw.flip(yaw).units(), yaw)
}

/// A mode, with the auto policy turned into `usual` where that holds and into a release elsewhere.
#[inline(always)]
fn resolve<L: Lanes>(mode: I<L>, holds: M<L>, usual: i32) -> I<L> {
    mode.has(OffsetRow::AUTO).select(holds.select(usual.into(), OffsetRow::DECAY.into()), mode)
}
