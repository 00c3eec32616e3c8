//! Moving the phases that a batch's synced layers share.

use bytemuck::Zeroable;

use super::batch::{Batch, each};
use super::mixes::{Loaded, Mixes, Mixing};
use crate::bank::Stride;
use crate::kernel::pass::Span;
use crate::kernel::sync::Sums;
use crate::simd::{D, F, I, Lanes, M, Places};
use crate::store::Layer;

/// How a lead or layer keeps the shared phase.
#[derive(Zeroable)]
pub(super) struct Keeping<L: Lanes> {
    pub synced: M<L>,
    stride: Places<L, Stride>,
    /// Those in its stride, and then those that it plays in this step.
    pub keys: D<L>,
}

impl<L: Lanes> Keeping<L> {
    /// Says whether any lane is synced.
    #[inline(always)]
    pub(super) fn begin(&mut self, strides: &[Stride], has: M<L>, stride: I<L>) -> bool {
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
    /// Moves the shared phases, and finds how far each synced layer plays. Agents that cross several strides are left.
    #[inline(always)]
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
}
