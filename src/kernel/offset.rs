//! The visual root offset: what the visible root keeps of the authored motion while gameplay moves the agent.

use bytemuck::Zeroable;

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
    let (row, Authored { travel, yaw, seconds }) = (rows.get(), authored);
    let (mut own, moved) = (Following { row, travel, ..Zeroable::zeroed() }, pass.shift.planar.narrow());
    if own.rotates() {
        own.decay_rotation(seconds);
        own.turn([yaw, pass.shift.yaw], seconds, pass.in_montage);
        own.face();
    }
    own.choose_mode(moved, seconds, pass.falling | pass.in_montage);
    own.translate();
    own.limit();
    rows.set(own.row, 0..1);
}

/// An offset on its way through the steps below, in their order.
#[derive(Zeroable)]
pub(super) struct Following<L: Lanes> {
    pub row: OffsetLanes<L>,
    /// The clip's.
    pub travel: Vec2<F<L>>,
    /// The rotation's, and then the translation's.
    decay: Decay<L>,
    /// The offset's rotation halfway through its turn.
    facing: Angle<L>,
    /// The agent's movement, and the translation's mode.
    moved: Vec2<F<L>>,
    mode: I<L>,
}

impl<L: Lanes> Following<L> {
    /// Whether the next three steps would change anything.
    #[inline(always)]
    pub(super) fn rotates(&self) -> bool {
        !(self.row.yaw | self.row.modes >> OffsetRow::ROTATION).eq(0).all()
    }

    #[inline(always)]
    pub(super) fn decay_rotation(&mut self, seconds: F<L>) {
        self.decay = Decay::over(seconds * self.row.rotation_decay);
    }

    /// Turns the offset, given how far the clip and the agent turned.
    #[inline(always)]
    pub(super) fn turn(&mut self, [mut clip, agent]: [Angle<L>; 2], seconds: F<L>, in_montage: M<L>) {
        let mode = resolve(self.row.modes >> OffsetRow::ROTATION, !in_montage, ACCUMULATE);
        let (before, offset, limit) = (self.row.yaw, self.row.yaw.to_f32(), self.row.max_yaw);
        let shrinks = mode.has(OffsetRow::SHRINK);
        if shrinks.any() {
            clip = shrinks.select((clip.to_f32() * (-offset / clip.to_f32()).clamp(0.0, 1.0)).units(), clip);
        }
        let change = clip.only(mode.has(OffsetRow::CLIP)) - agent.only(mode.has(OffsetRow::AGENT));
        let decayed = (offset * self.decay.end + change.to_f32() * self.decay.mean).units();
        let yaw = (mode.has(OffsetRow::DECAY) & seconds.gt(0.0)).select(decayed, before + change);
        self.row.yaw = yaw.to_f32().abs().gt(limit).select(limit.flip(yaw).units(), yaw);
        self.facing = before + ((self.row.yaw - before) >> 1);
    }

    /// The clip travels the way that the visible root faces.
    #[inline(always)]
    pub(super) fn face(&mut self) {
        self.travel = self.travel.turned(self.facing.rotor());
    }

    /// The auto policy releases the offsets of agents that have stopped, or that are `busy`.
    #[inline(always)]
    pub(super) fn choose_mode(&mut self, moved: Vec2<F<L>>, seconds: F<L>, busy: M<L>) {
        let least = seconds * STOPPED;
        self.moved = moved;
        self.mode = resolve(self.row.modes, moved.dot(moved).gt(least * least) & !busy, ACCUMULATE | OffsetRow::DECAY);
        self.decay = Decay::over((seconds * self.row.decay).only(self.mode.has(OffsetRow::DECAY)));
    }

    #[inline(always)]
    pub(super) fn translate(&mut self) {
        let (row, clip, mode) = (&mut self.row, self.travel, self.mode);
        let offset = Vec2 { x: row.x, z: row.z };
        let mut change = clip.only(mode.has(OffsetRow::CLIP)) - self.moved.only(mode.has(OffsetRow::AGENT));
        let shrinks = mode.has(OffsetRow::SHRINK);
        if shrinks.any() {
            change = shrinks.select(clip * (-offset.dot(clip) / clip.dot(clip)).clamp(0.0, 1.0), change);
        }
        let mut new = offset * self.decay.end + change * self.decay.mean;
        let slowed = row.max_speed_ratio.lt(OffsetRow::UNLIMITED);
        if slowed.any() {
            let undecayed = offset + change;
            new = slowed.select(undecayed + (new - undecayed).limited(clip.length() * row.max_speed_ratio), new);
        }
        (row.x, row.z) = (new.x, new.z);
    }

    #[inline(always)]
    pub(super) fn limit(&mut self) {
        let new = Vec2 { x: self.row.x, z: self.row.z }.limited(self.row.max_distance);
        (self.row.x, self.row.z) = (new.x.snapped(), new.z.snapped());
    }
}

/// A mode, with the auto policy turned into `usual` where that holds and into a release elsewhere.
#[inline(always)]
fn resolve<L: Lanes>(mode: I<L>, holds: M<L>, usual: i32) -> I<L> {
    mode.has(OffsetRow::AUTO).select(holds.select(usual.into(), OffsetRow::DECAY.into()), mode)
}
