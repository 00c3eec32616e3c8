//! The rows of a batch's fades and blends: loading them, and writing them back.

use bytemuck::Zeroable;

use super::batch::{BATCH, Batch, Found, each};
use super::clips::Played;
use super::phases::Keeping;
use super::vectors::Vectors;
use crate::bank::INSTANT;
use crate::kernel::Stage;
use crate::kernel::mix::{self, Sum};
use crate::kernel::pose::Pose;
use crate::kernel::sync::{Gait, Sums};
use crate::simd::{F, Lanes, Vec2};
use crate::store::{Layer, LayerLanes, Mix, MixLanes};

/// The most layers under the lead.
pub(super) const DEPTH: usize = 3;

/// A vector's mixes.
#[derive(Zeroable)]
pub(super) struct Mixing<L: Lanes> {
    pub found: Found<L, Mix>,
    pub row: MixLanes<L>,
    pub keeping: Keeping<L>,
    /// The fade's progress: on average over the step, and at its end.
    pub progress: F<L>,
    pub shown: F<L>,
    pub sums: Sums<L>,
    pub gait: Gait<L>,
    /// What the lead played, while the other layers take its place.
    pub lead: Played<L>,
    pub chord: Vec2<F<L>>,
    pub motion: Sum<L>,
    pub pose: Pose<L>,
}

/// One of a vector's layers.
#[derive(Zeroable)]
pub(super) struct Loaded<L: Lanes> {
    pub found: Found<L, Layer>,
    pub row: LayerLanes<L>,
    pub keeping: Keeping<L>,
}

/// One level of layers, and the vectors that have it and that sync it.
#[derive(Zeroable)]
pub(super) struct Level<L: Lanes> {
    pub vectors: Vectors,
    pub synced: Vectors,
    pub layers: [Loaded<L>; BATCH],
}

/// A batch's mixes and layers.
#[derive(Zeroable)]
pub(super) struct Mixes<L: Lanes> {
    /// The vectors that have a mix, that sync its lead, and that cross out of a stride.
    pub vectors: Vectors,
    pub synced: Vectors,
    pub crossing: Vectors,
    pub depth: usize,
    pub mixes: [Mixing<L>; BATCH],
    pub levels: [Level<L>; DEPTH],
}

impl<L: Lanes> Mixes<L> {
    /// Agents whose fades end in this step are left.
    #[inline(always)]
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

    /// Writes back the rows of the agents that have not been left.
    #[inline(always)]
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
