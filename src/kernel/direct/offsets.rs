//! Visual offsets, in a batch.

use super::batch::{BATCH, Batch, Found, each};
use super::clips::Clip;
use super::moves::Move;
use super::vectors::Vectors;
use crate::kernel::Stage;
use crate::kernel::offset::Following;
use crate::simd::{F, Lanes};
use crate::store::OffsetRow;

#[derive(bytemuck::Zeroable)]
pub(super) struct Offset<L: Lanes> {
    pub following: Following<L>,
    found: Found<L, OffsetRow>,
}

/// Updates the offsets, whose `travel` has been set.
#[inline(always)]
pub(super) fn update<L: Lanes>(
    batch: &mut Batch<'_, '_>,
    clips: &[Clip<L>; BATCH],
    moves: &[Move<L>; BATCH],
    offsets: &mut [Offset<L>; BATCH],
) {
    let (vectors, mut rotating) = (batch.vectors_among::<L>(&batch.block.side.offset.mask()), Vectors::default());
    let seconds = batch.context.dt as f32;
    let Some(table) = batch.block.side.offset.rows() else { return };
    each!(batch, vectors, with rows = &table.rows[..], |index| offsets[index].found = batch.find(table, index), {
        let it = &mut offsets[index];
        it.following.row = it.found.places.rows(rows).get();
        rotating.add(index, it.following.rotates());
    });
    each!(
        batch,
        rotating,
        with seconds = F::from(seconds),
        |index| offsets[index].following.decay_rotation(seconds),
        offsets[index].following.turn([clips[index].played.yaw, moves[index].yaw], seconds, false.into()),
        offsets[index].following.face(),
    );
    let Some(table) = batch.block.side.offset.used() else { return };
    each!(
        batch,
        vectors,
        with(seconds, rows) = (F::from(seconds), &mut table.rows[..]),
        |index| offsets[index].following.choose_mode(moves[index].planar.narrow(), seconds, false.into()),
        offsets[index].following.translate(),
        {
            let it = &mut offsets[index];
            it.following.limit();
            it.found.places.write(rows, &it.following.row, 0..1, it.found.has.bits());
        },
    );
    batch.context.lap(Stage::Offset);
}
