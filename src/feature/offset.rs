//! The visual root offset: what the visible root keeps of the authored motion while gameplay moves the agent.

use std::f64::consts::LN_2;

use super::check::{MAX_STATE, bounded, not_negative};
use super::list::StageFn;
use super::{Block, Checked, Context, Fault, Feature, FeatureTables, Phase, Stage, SteerRow, Substep};
use crate::simd::{Angle, Decay, F, I, Lanes, M, Vec2, vectorised};
use crate::store::{BLOCK, Mask, Run, Tabled, row};
use crate::world::World;

const ACCUMULATE: i32 = OffsetRow::CLIP | OffsetRow::AGENT;
/// Below this speed, in m/s, the auto policy takes an agent to have stopped.
const STOPPED: f32 = 0.01;
/// That of a half-life of 0.1 s.
const USUAL_DECAY: f32 = (LN_2 / 0.1) as f32;

row! {
    /// The visible root minus the agent, in world axes. An agent with no row has the default one.
    struct OffsetRow, OffsetColumns {
        x: f32,
        z: f32,
        yaw: i32,
        /// The translation's mode, and above it by [`OffsetRow::ROTATION`] bits the rotation's.
        modes: i32,
        /// ln 2 over each half-life.
        decay: f32 = USUAL_DECAY,
        rotation_decay: f32 = USUAL_DECAY,
        max_distance: f32 = OffsetRow::UNLIMITED,
        /// In units of `yaw`.
        max_yaw: f32 = OffsetRow::UNLIMITED,
        max_speed_ratio: f32 = OffsetRow::UNLIMITED,
    }
}

impl OffsetRow {
    /// A mode is a set of these: add the clip's delta, take away the agent's movement, decay, and add only as much as
    /// shrinks the offset. `AUTO` stands alone.
    pub(crate) const CLIP: i32 = 1;
    pub(crate) const AGENT: i32 = 2;
    pub(crate) const DECAY: i32 = 4;
    pub(crate) const SHRINK: i32 = 8;
    pub(crate) const AUTO: i32 = 16;
    pub(crate) const ROTATION: i32 = 8;
    /// A limit that is not set.
    pub(crate) const UNLIMITED: f32 = f32::MAX;
}

impl Tabled for OffsetRow {
    type Item = ();
    const PACKS: bool = false;
}

impl Feature for OffsetRow {
    const TIMED_AS: Stage = Stage::Offset;

    fn stage<L: Lanes>(phase: Phase) -> Option<StageFn> {
        (phase == Phase::Settle).then_some(update::<L>)
    }

    fn converging(tables: &FeatureTables, _: &World) -> Mask {
        tables.offset.mask()
    }

    fn reserve_for_step(tables: &mut FeatureTables, _: &World) -> crate::Result<()> {
        tables.pending.reserve_if(tables.settings.is_reserved())
    }

    fn check(&self, _: &Checked<'_>) -> Result<(), Fault> {
        not_negative(
            "an offset's decay or limit",
            &[self.decay, self.rotation_decay, self.max_distance, self.max_yaw],
        )?;
        bounded("an offset or its decay", &[self.x, self.z, self.decay, self.rotation_decay], MAX_STATE)
    }
}

row! {
    /// The clip's delta, and the time, that a controller's offset takes when its transform is written back.
    struct Pending, PendingColumns {
        x: f32,
        z: f32,
        yaw: i32,
        seconds: f32,
    }
}

impl Tabled for Pending {
    type Item = ();
    const PACKS: bool = false;
}

impl Feature for Pending {}

impl FeatureTables {
    /// Puts an agent's visible root on the agent, and lets go of its feet. Its modes stay.
    pub(crate) fn clear_offset(&mut self, index: usize) {
        self.offset.update(index, |offset| *offset = OffsetRow { x: 0.0, z: 0.0, yaw: 0, ..*offset });
        self.height.update(index, |height| height.y = 0.0);
        self.pending.remove(index);
        self.free_feet(index);
    }
}

/// Follows the agents that have moved. A controller's share waits for its transform to be written back.
fn update<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>, _: &Context<'_>) {
    SteerRow::turn_visible_roots::<L>(substep, block.features);
    let waiting = substep.agents & block.features.offset.mask() & !(substep.roles.free | substep.roles.carried);
    if waiting.any() {
        defer::<L>(substep, block, waiting);
    }
    rotate::<L>(substep, block);
    translate::<L>(substep, block);
}

fn defer<L: Lanes>(substep: &Substep, block: &mut Block<'_>, waiting: Mask) {
    let pending = &mut block.features.pending;
    (waiting & !pending.mask()).indices().for_each(|index| pending.insert(index, Pending::default()));
    let Some(sums) = pending.used_mut().map(|table| &mut table.columns) else { return };
    vectorised!(L, |substep, sums, waiting| {
        for run in waiting.runs::<L>() {
            run.add(&mut sums.x, run.get(&substep.root.x));
            run.add(&mut sums.z, run.get(&substep.root.z));
            run.add(&mut sums.yaw, run.get(&substep.root.yaw));
            run.add(&mut sums.seconds, run.get(&substep.dt).narrow());
        }
    });
}

impl OffsetRow {
    /// Updates the offsets of the free agents, which the host has moved by `substep.shift`.
    pub(crate) fn write_back<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>) {
        for index in substep.roles.free.indices() {
            let sum = block.features.pending.get(index).unwrap_or_default();
            block.features.pending.remove(index);
            substep.root.x[index] = sum.x;
            substep.root.z[index] = sum.z;
            substep.root.yaw[index] = sum.yaw;
            substep.set_own_dt(index, sum.seconds.into());
        }
        rotate::<L>(substep, block);
        translate::<L>(substep, block);
    }
}

/// Turns the offsets, and with them the clips' travel, which goes the way that the visible root faces.
fn rotate<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>) {
    let Some(table) = block.features.offset.used_mut() else { return };
    let next = &block.next.offset;
    vectorised!(L, |substep, table, next| {
        let mut halfway = [0; BLOCK];
        let mut turned_away = Mask::NONE;
        for run in table.layout.runs::<L>(substep.roles.free) {
            next.prefetch_column(run, |columns| &columns.yaw);
            next.prefetch_column(run, |columns| &columns.modes);
            let before = run.get(&table.columns.yaw);
            let mode = run.get(&table.columns.modes) >> OffsetRow::ROTATION;
            if (before | mode).eq(0).all() {
                continue;
            }
            next.prefetch_column(run, |columns| &columns.rotation_decay);
            next.prefetch_column(run, |columns| &columns.max_yaw);
            let mode = resolve(mode, !run.within(&substep.roles.in_montage), ACCUMULATE);
            let yaw = turned(&table.columns, run, mode, substep);
            run.set(&mut table.columns.yaw, yaw);
            run.overwrite(&mut halfway, before + ((yaw - before) >> 1));
            run.add_to(&mut turned_away);
        }
        for run in turned_away.runs::<L>() {
            let rotor = run.get(&halfway).rotor();
            let travel = Vec2 { x: run.get(&substep.root.x), z: run.get(&substep.root.z) }.turned(rotor);
            run.overwrite(&mut substep.root.x, travel.x);
            run.overwrite(&mut substep.root.z, travel.z);
        }
    });
}

/// The offset's rotation at the end of the substep.
#[inline(always)]
fn turned<L: Lanes>(offsets: &OffsetColumns, run: Run<L>, mode: I<L>, substep: &Substep) -> Angle<L> {
    let before = run.get(&offsets.yaw);
    let mut clip = run.get(&substep.root.yaw);
    let shrinks = mode.has(OffsetRow::SHRINK);
    if shrinks.any() {
        let share = (-before.to_f32() / clip.to_f32()).clamp(0.0, 1.0);
        clip = shrinks.select((clip.to_f32() * share).units(), clip);
    }
    let change = clip.only(mode.has(OffsetRow::CLIP)) - run.get(&substep.shift.yaw).only(mode.has(OffsetRow::AGENT));
    let seconds = run.get(&substep.dt).narrow();
    let decay = Decay::over(seconds * run.get(&offsets.rotation_decay));
    let decayed = (before.to_f32() * decay.end + change.to_f32() * decay.mean).units();
    let yaw = (mode.has(OffsetRow::DECAY) & seconds.gt(0.0)).select(decayed, before + change);
    let limit = run.get(&offsets.max_yaw);
    yaw.to_f32().abs().gt(limit).select(limit.flip(yaw).units(), yaw)
}

fn translate<L: Lanes>(substep: &Substep, block: &mut Block<'_>) {
    let Some(table) = block.features.offset.used_mut() else { return };
    let next = &block.next.offset;
    vectorised!(L, |substep, table, next| {
        let busy = substep.roles.falling | substep.roles.in_montage;
        let has_speed_limits = table.varies(&table.columns.max_speed_ratio);
        for run in table.layout.runs::<L>(substep.roles.free) {
            next.prefetch_column(run, |columns| &columns.x);
            next.prefetch_column(run, |columns| &columns.z);
            next.prefetch_column(run, |columns| &columns.decay);
            next.prefetch_column(run, |columns| &columns.max_distance);
            let offsets = &mut table.columns;
            let seconds = run.get(&substep.dt).narrow();
            let clip = Vec2 { x: run.get(&substep.root.x), z: run.get(&substep.root.z) };
            let moved = substep.shift.planar(run.group()).narrow();
            let least = seconds * STOPPED;
            let is_under_way = moved.dot(moved).gt(least * least) & !run.within(&busy);
            let mode = resolve(run.get(&offsets.modes), is_under_way, ACCUMULATE | OffsetRow::DECAY);

            let before = Vec2 { x: run.get(&offsets.x), z: run.get(&offsets.z) };
            let change = change(mode, before, clip, moved);
            let decay = Decay::over((seconds * run.get(&offsets.decay)).only(mode.has(OffsetRow::DECAY)));
            let mut after = before * decay.end + change * decay.mean;
            if has_speed_limits {
                let ratio = run.get(&offsets.max_speed_ratio);
                let undecayed = before + change;
                let slowed = undecayed + (after - undecayed).limited(clip.length() * ratio);
                after = ratio.lt(OffsetRow::UNLIMITED).select(slowed, after);
            }
            let after = after.limited(run.get(&offsets.max_distance));
            run.set(&mut offsets.x, after.x.snapped());
            run.set(&mut offsets.z, after.z.snapped());
        }
    });
}

/// What a mode adds to the translation, before any decay.
#[inline(always)]
fn change<L: Lanes>(mode: I<L>, offset: Vec2<F<L>>, clip: Vec2<F<L>>, moved: Vec2<F<L>>) -> Vec2<F<L>> {
    let change = clip.only(mode.has(OffsetRow::CLIP)) - moved.only(mode.has(OffsetRow::AGENT));
    let shrinks = mode.has(OffsetRow::SHRINK);
    if !shrinks.any() {
        return change;
    }
    shrinks.select(clip * (-offset.dot(clip) / clip.dot(clip)).clamp(0.0, 1.0), change)
}

/// A mode, with the auto policy turned into `usual` where that holds and into a release elsewhere.
#[inline(always)]
fn resolve<L: Lanes>(mode: I<L>, holds: M<L>, usual: i32) -> I<L> {
    mode.has(OffsetRow::AUTO).select(holds.select(usual.into(), OffsetRow::DECAY.into()), mode)
}
