//! Columns of their own for a few of a block's agents, so that they can be stepped as neighbours.

use bytemuck::Zeroable;

use super::ahead::Ahead;
use crate::simd::Lanes;
use crate::store::{BLOCK, Block, BlockColumns, Mask};

#[derive(Zeroable)]
pub(super) struct Gathered {
    pub len: usize,
    /// Where each agent came from.
    pub seats: [u8; BLOCK],
    position: [[f64; BLOCK]; 3],
    clock: [f64; BLOCK],
    rate: [f64; BLOCK],
    heading: [i32; BLOCK],
    clip: [i32; BLOCK],
    deltas: [[f32; BLOCK]; 4],
    poses: [[f32; BLOCK]; 7],
}

impl Gathered {
    pub(super) fn gather<L: Lanes>(&mut self, columns: &BlockColumns<'_>, mask: Mask, ahead: &Ahead) {
        self.len = 0;
        for (to, seat) in mask.seats().enumerate() {
            let (to, seat) = (to % BLOCK, seat % BLOCK);
            // The short loops over these few agents would not get through the rest of the next block.
            if to % 2 == 0 {
                ahead.take().ask_all::<L>();
            }
            (self.seats[to], self.len) = (seat as u8, to + 1);
            (self.position[0][to], self.position[2][to]) = (columns.x[seat], columns.z[seat]);
            (self.clock[to], self.rate[to]) = (columns.clock[seat], columns.rate[seat]);
            (self.heading[to], self.clip[to]) = (columns.heading[seat], columns.clip[seat]);
        }
    }

    /// The block with these columns in place of its own, and the seats that its tables and labels know the agents by.
    pub(super) fn stand_in<'a>(&'a mut self, block: &'a mut Block<'_>) -> (Block<'a>, &'a [u8; BLOCK]) {
        let (real, [x, y, z]) = (block.columns.reborrow(), &mut self.position);
        let columns = BlockColumns {
            x,
            y,
            z,
            clock: &mut self.clock,
            rate: &mut self.rate,
            heading: &mut self.heading,
            clip: &mut self.clip,
            deltas: real.deltas.is_some().then(|| self.deltas.each_mut()),
            poses: real.poses.is_some().then(|| self.poses.each_mut()),
            ..real
        };
        (Block { columns, side: block.side, later: block.later, len: self.len }, &self.seats)
    }

    /// Writes back those that were `stepped`, and gives their seats. Only terrain sets `heights`.
    pub(super) fn scatter(&self, columns: &mut BlockColumns<'_>, stepped: Mask, heights: bool) -> Mask {
        let (mut seats, mut columns) = (Mask::default(), columns.reborrow());
        for from in stepped.seats() {
            let (from, seat) = (from % BLOCK, usize::from(self.seats[from % BLOCK]));
            seats.add_run(seat, 1);
            (columns.x[seat], columns.z[seat]) = (self.position[0][from], self.position[2][from]);
            if heights {
                columns.y[seat] = self.position[1][from];
            }
            (columns.clock[seat], columns.heading[seat]) = (self.clock[from], self.heading[from]);
            if let Some(deltas) = &mut columns.deltas {
                deltas.iter_mut().zip(&self.deltas).for_each(|(column, own)| column[seat] = own[from]);
            }
            if let Some(poses) = &mut columns.poses {
                poses.iter_mut().zip(&self.poses).for_each(|(column, own)| column[seat] = own[from]);
            }
        }
        seats
    }
}
