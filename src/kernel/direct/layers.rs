//! Fades and blends, in a batch.

use bytemuck::Zeroable;

use super::batch::{BATCH, Batch, Found, Vectors, each};
use super::clips::{self, Clip, Played};
use crate::bank::{INSTANT, Stride};
use crate::kernel::Stage;
use crate::kernel::advance::Playing;
use crate::kernel::extract::{chord, lerp};
use crate::kernel::mix::{self, Sum};
use crate::kernel::pass::Span;
use crate::kernel::pose::Pose;
use crate::kernel::sync::{Gait, Sums};
use crate::simd::{D, F, I, Lanes, M, Places, Vec2};
use crate::store::{Layer, LayerLanes, Mix, MixLanes};

/// The most layers under the lead.
pub(super) const DEPTH: usize = 3;

/// How a lead or layer keeps the shared phase.
#[derive(Zeroable)]
struct Keeping<L: Lanes> {
    synced: M<L>,
    stride: Places<L, Stride>,
    /// Those in its stride, and then those that it plays in this step.
    keys: D<L>,
}

#[derive(Zeroable)]
struct Mixing<L: Lanes> {
    found: Found<L, Mix>,
    row: MixLanes<L>,
    keeping: Keeping<L>,
    /// The fade's progress: on average over the step, and at its end.
    progress: F<L>,
    shown: F<L>,
    sums: Sums<L>,
    gait: Gait<L>,
    lead: Played<L>,
    chord: Vec2<F<L>>,
    motion: Sum<L>,
    pose: Pose<L>,
}

#[derive(Zeroable)]
struct Loaded<L: Lanes> {
    found: Found<L, Layer>,
    row: LayerLanes<L>,
    keeping: Keeping<L>,
}

/// One level of layers, and the vectors that have it and that sync it.
#[derive(Zeroable)]
struct Level<L: Lanes> {
    vectors: Vectors,
    synced: Vectors,
    layers: [Loaded<L>; BATCH],
}

/// A batch's mixes and layers.
#[derive(Zeroable)]
pub(super) struct Mixes<L: Lanes> {
    /// The vectors that have a mix, that sync its lead, and that cross out of a stride.
    vectors: Vectors,
    synced: Vectors,
    crossing: Vectors,
    depth: usize,
    mixes: [Mixing<L>; BATCH],
    levels: [Level<L>; DEPTH],
}

impl<L: Lanes> Keeping<L> {
    /// Says whether any lane is synced.
    #[inline(always)]
    fn begin(&mut self, strides: &[Stride], has: M<L>, stride: I<L>) -> bool {
        (self.synced, self.stride) = (has & stride.gt(Layer::FREE), Places::new(strides, stride));
        self.synced.any()
    }

    #[inline(always)]
    fn add_to(&mut self, sums: &mut Sums<L>, strides: &[Stride], weights: [F<L>; 2], progress: F<L>) {
        let stride = self.stride.rows(strides).get();
        sums.add(self.synced, &stride, weights, progress);
        self.keys = stride.length;
    }
}

impl<L: Lanes> Mixes<L> {
    /// Agents whose fades end in this step are left.
    pub(super) fn load(&mut self, batch: &mut Batch<'_, '_>) {
        let (side, mixes) = (&*batch.block.side, &mut self.mixes);
        (self.vectors, self.depth) = (batch.vectors_among::<L>(&side.mix.mask()), 0);
        (self.synced, self.crossing) = Default::default();
        let Some(table) = side.mix.rows() else { return };
        each!(
            batch,
            self.vectors,
            with(rows, strides) = (&table.rows[..], batch.context.bank.strides),
            |index| mixes[index].found = batch.find(table, index),
            {
                let it = &mut mixes[index];
                it.row = it.found.places.rows(rows).get();
                self.synced.add(index, it.keeping.begin(strides, it.found.has, it.row.stride));
            },
        );
        for (level, table) in self.levels.iter_mut().zip(side.layers.iter().map_while(|table| table.rows())) {
            (level.vectors, level.synced) = (batch.vectors_among::<L>(&table.mask), Vectors::default());
            if level.vectors.is_empty() {
                break;
            }
            self.depth += 1;
            each!(
                batch,
                level.vectors,
                with(rows, strides) = (&table.rows[..], batch.context.bank.strides),
                |index| level.layers[index].found = batch.find(table, index),
                {
                    let it = &mut level.layers[index];
                    it.row = it.found.places.rows(rows).get();
                    level.synced.add(index, it.keeping.begin(strides, it.found.has, it.row.stride));
                },
            );
        }
        each!(batch, self.vectors, with dt = batch.context.dt, |index| {
            let it = &mut mixes[index];
            (it.progress, it.shown, it.sums) = (1.0.into(), 1.0.into(), Sums::zeroed());
            let fading = it.found.has & (it.row.fade_rate.gt(0.0) | it.row.fade_left.gt(0.0));
            if fading.any() {
                it.progress = mix::progress(&it.row, it.row.fade_left - dt * 0.5);
                it.row.fade_left = (it.row.fade_left - dt).max(0.0);
                it.shown = mix::progress(&it.row, it.row.fade_left);
                batch.leave(index, fading & it.row.fade_left.lt(INSTANT));
            }
        });
    }

    /// Moves the shared phases, and finds how far each synced layer plays. Agents that cross several strides are left.
    pub(super) fn sync(&mut self, batch: &mut Batch<'_, '_>) {
        let (mixes, levels, bank) = (&mut self.mixes, &mut self.levels[..self.depth], &batch.context.bank);
        let synced = levels.iter().fold(self.synced, |all, level| all | level.synced);
        if synced.is_empty() {
            return;
        }
        each!(batch, self.synced, with strides = bank.strides, |index| {
            let it = &mut mixes[index];
            it.keeping.add_to(&mut it.sums, strides, [it.row.from, it.row.to], it.progress);
        });
        for level in &mut *levels {
            each!(batch, level.synced, with strides = bank.strides, |index| {
                let (it, layer) = (&mut mixes[index], &mut level.layers[index]);
                layer.keeping.add_to(&mut it.sums, strides, [layer.row.from, layer.row.to], it.progress);
            });
        }
        each!(batch, synced, with dt = batch.context.dt, |index| {
            let (it, rate) = (&mut mixes[index], batch.seats::<L>(index).get::<L, D<L>>(batch.block.columns.rate));
            it.gait.go(&it.sums, it.row.phase, rate * dt);
            (it.row.phase, it.keeping.keys) = (it.gait.to, it.gait.keys(it.keeping.keys));
            self.crossing.add(index, it.gait.crossed.any());
        });
        each!(
            batch,
            self.crossing.only(),
            |index| {
                let it = &mut mixes[index];
                it.gait.cross(
                    &it.sums,
                    #[inline(always)]
                    |far, _| batch.leave(index, far),
                );
                it.row.phase = it.gait.to;
            },
            {
                let Mixing { gait, keeping, row, .. } = &mut mixes[index];
                gait.carry(bank, keeping.synced, &mut row.stride, &mut keeping.keys);
            },
        );
        for level in levels {
            each!(batch, level.synced, |index| {
                let keeping = &mut level.layers[index].keeping;
                keeping.keys = mixes[index].gait.keys(keeping.keys);
            });
            each!(batch, (level.synced & self.crossing).only(), |index| {
                let Loaded { keeping, row, .. } = &mut level.layers[index];
                mixes[index].gait.carry(bank, keeping.synced, &mut row.stride, &mut keeping.keys);
            });
        }
    }

    #[inline(always)]
    pub(super) fn sync_lead(&self, index: usize, span: &mut Span<L>) {
        if self.synced.has(index) {
            span.sync(self.mixes[index].keeping.synced, self.mixes[index].keeping.keys);
        }
    }

    /// Plays the layers under the leads that `clips` has played, and leaves the mix of them all in their place.
    pub(super) fn mix(&mut self, batch: &mut Batch<'_, '_>, clips: &mut [Clip<L>; BATCH]) {
        let (mixes, poses) = (&mut self.mixes, batch.block.columns.poses.is_some());
        each!(batch, self.vectors, with poses = poses, |index| mixes[index].find_chord(&clips[index].played), {
            let (it, clip) = (&mut mixes[index], &clips[index]);
            let (row, played, has) = (&it.row, &clip.played, it.found.has);
            if has.all() {
                (it.lead.clock, it.lead.pose.rotation) = (played.clock, played.pose.rotation);
            } else {
                it.lead = *played;
            }
            it.motion = Sum::new(row, has, it.progress);
            it.motion.add(has, [played.travel, it.chord], played.yaw, lerp(row.motion_from, row.to, it.progress));
            if poses {
                it.pose = played.pose.rescaled(clip.normaliser).weighted(lerp(row.from, row.to, it.shown));
            }
        });
        for level in &mut self.levels[..self.depth] {
            level.mix(batch, clips, mixes);
        }
        each!(batch, self.vectors, with poses = poses, |index| {
            let (it, Clip { played, normaliser, .. }) = (&mixes[index], &mut clips[index]);
            let ((travel, yaw), lead, has) = (it.motion.finish(), &it.lead, it.found.has);
            (played.clock, played.travel, played.frame, played.yaw) = (lead.clock, travel, yaw >> 1, yaw);
            if !has.all() {
                played.travel = has.select(travel, lead.travel);
                (played.frame, played.yaw) = (has.select(yaw >> 1, lead.frame), has.select(yaw, lead.yaw));
            }
            if poses {
                let pose = it.pose.without_negative_zeros();
                played.pose = if has.all() { pose } else { has.select(pose, lead.pose) };
                *normaliser = played.pose.normaliser();
            }
        });
        batch.context.lap(Stage::Mix);
    }

    /// Writes back the rows of the agents that have not been left.
    pub(super) fn store(&self, batch: &mut Batch<'_, '_>) {
        let (side, live) = (&mut *batch.block.side, &batch.live);
        let Some(table) = side.mix.used() else { return };
        each!(batch, self.vectors, with(rows, mixes) = (&mut table.rows[..], &self.mixes), |index| {
            let Mixing { found, row, .. } = &mixes[index];
            found.places.write(rows, row, 0..1, found.has.bits() & live[index]);
        });
        // The second part of a row changes only with the stride.
        each!(batch, self.crossing.only(), |index| {
            let Mixing { found, row, .. } = &self.mixes[index];
            found.places.write(&mut table.rows, row, 1..2, found.has.bits() & live[index]);
        });
        for (level, table) in
            self.levels[..self.depth].iter().zip(side.layers.iter_mut().map_while(|table| table.used()))
        {
            each!(batch, level.vectors, with rows = &mut table.rows[..], |index| {
                let Loaded { found, row, .. } = &level.layers[index];
                found.places.write(rows, row, 0..1, found.has.bits() & live[index]);
            });
        }
        batch.context.lap(Stage::Mix);
    }
}

impl<L: Lanes> Level<L> {
    fn mix(&mut self, batch: &mut Batch<'_, '_>, clips: &mut [Clip<L>; BATCH], mixes: &mut [Mixing<L>; BATCH]) {
        let (layers, poses) = (&mut self.layers, batch.block.columns.poses.is_some());
        batch.context.lap(Stage::Mix);
        each!(
            batch,
            self.vectors,
            with bank = &{ batch.context.bank },
            |index| clips[index].playing = Playing::new(bank, layers[index].row.clip),
            {
                let (Loaded { row, found, keeping }, playing) = (&layers[index], clips[index].playing);
                let mut span = Span { playing, from: row.clock, to: row.clock, lanes: found.has };
                if !keeping.synced.all() {
                    let rate = batch.seats::<L>(index).get::<L, D<L>>(batch.block.columns.rate);
                    span.to = mix::free_run(row, &playing, rate, batch.context.dt.into());
                }
                span.sync(keeping.synced, keeping.keys);
                clips[index].aim(bank, &span);
            },
        );
        clips::play(batch, self.vectors, clips);
        each!(batch, self.vectors, with poses = poses, |index| mixes[index].find_chord(&clips[index].played), {
            let (it, Loaded { row, found, .. }, clip) = (&mut mixes[index], &mut layers[index], &clips[index]);
            let (played, has) = (&clip.played, found.has);
            row.clock = played.clock;
            it.motion.add(has, [played.travel, it.chord], played.yaw, lerp(row.motion_from, row.to, it.progress));
            if poses {
                let weight = lerp(row.from, row.to, it.shown).only(has);
                it.pose.add(&played.pose.rescaled(clip.normaliser), weight, it.lead.pose.rotation);
            }
        });
    }
}

impl<L: Lanes> Mixing<L> {
    #[inline(always)]
    fn find_chord(&mut self, played: &Played<L>) {
        self.chord = chord(played.travel, played.frame, played.yaw);
    }
}
