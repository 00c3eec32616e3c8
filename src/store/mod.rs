//! Where agents' state lives: dense columns in blocks, and each block's side tables.

mod columns;
mod mask;
mod mixer;
mod records;
mod side;
mod table;
mod types;

pub(crate) use columns::{BlockColumns, Columns, Role, Span};
pub(crate) use mask::Mask;
pub(crate) use mixer::{Fade, MAX_LAYERS, Mixer, aligned, stride_at};
pub(crate) use records::*;
pub(crate) use side::{EXTRA_LAYERS, Side};
pub(crate) use table::{Packed, Table};
pub use types::{AgentId, Heading};

use crate::error::{Error, Result};

/// Agents in a block. Its columns and scratch fit the first-level cache, and a byte names one of its seats.
pub(crate) const BLOCK: usize = 256;

/// One block, borrowed for a step or a command.
pub(crate) struct Block<'a> {
    pub columns: BlockColumns<'a>,
    pub side: &'a mut Side,
    /// The tables of the blocks that are stepped next, to prefetch.
    pub later: &'a [Side],
    /// Its agents sit in the first `len` seats. The rest hold zeros, which are safe to step.
    pub len: usize,
}

impl Block<'_> {
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Block<'_> {
        Block { columns: self.columns.reborrow(), side: self.side, later: self.later, len: self.len }
    }

    /// Takes an agent back from locomotion, if it is steered, and gives the factor by which its rate has fallen to 1.
    pub(crate) fn leave_locomotion(&mut self, seat: usize) -> f32 {
        if self.side.steer.get(seat).is_none() {
            return 1.0;
        }
        self.side.steer.set(seat, None);
        self.side.approach.set(seat, None);
        std::mem::replace(&mut self.columns.rate[seat], 1.0) as f32
    }
}

/// A run of whole blocks.
pub(crate) struct Blocks<'a> {
    columns: Span<'a>,
    sides: &'a mut [Side],
    len: usize,
}

impl<'a> Blocks<'a> {
    pub(crate) fn count(&self) -> usize {
        self.sides.len()
    }

    /// Takes up to `count` blocks off the front.
    pub(crate) fn take(&mut self, count: usize) -> Self {
        let count = count.min(self.count());
        let len = self.len.min(count * BLOCK);
        self.len -= len;
        Self { columns: self.columns.take(count), sides: self.sides.split_off_mut(..count).unwrap_or_default(), len }
    }

    #[inline]
    pub(crate) fn get(&mut self, index: usize) -> Block<'_> {
        let len = (self.len - index * BLOCK).min(BLOCK);
        let (sides, later) = self.sides.split_at_mut(index + 1);
        Block { columns: self.columns.get(index), side: &mut sides[index], later, len }
    }
}

/// Every agent of a crowd, by row.
#[derive(Default)]
pub(crate) struct Store {
    pub columns: Columns,
    pub sides: Vec<Side>,
    len: usize,
}

impl Store {
    pub(crate) fn new(deltas: bool, poses: bool) -> Self {
        let mut store = Self::default();
        store.columns.deltas = deltas.then(Default::default);
        store.columns.poses = poses.then(Default::default);
        store
    }

    /// An empty store with the same outputs.
    pub(crate) fn like(&self) -> Self {
        Self::new(self.columns.deltas.is_some(), self.columns.poses.is_some())
    }

    /// Adds columns of zeros for outputs, or frees them.
    pub(crate) fn set_outputs(&mut self, deltas: bool, poses: bool) -> Result<()> {
        let had = (self.columns.deltas.is_some(), self.columns.poses.is_some());
        let choose = |store: &mut Self, (deltas, poses): (bool, bool)| {
            store.columns.deltas = deltas.then(|| store.columns.deltas.take().unwrap_or_default());
            store.columns.poses = poses.then(|| store.columns.poses.take().unwrap_or_default());
        };
        choose(self, (deltas || had.0, poses || had.1));
        let reserved = self.reserve(self.capacity());
        choose(self, if reserved.is_ok() { (deltas, poses) } else { had });
        self.resize(self.len);
        reserved
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn capacity(&self) -> usize {
        self.columns.x.capacity()
    }

    pub(crate) fn bytes_per_row(&self) -> usize {
        self.columns.each().map(|(_, column)| column.item_size()).sum()
    }

    /// The memory held, reserved room included.
    pub(crate) fn memory(&self) -> usize {
        let tables: usize = self.sides.iter().flat_map(Side::each).map(|table| table.memory()).sum();
        self.bytes_per_row() * self.capacity() + self.sides.capacity() * size_of::<Side>() + tables
    }

    /// Makes room for `rows` agents in all.
    pub(crate) fn reserve(&mut self, rows: usize) -> Result<()> {
        let blocks = rows.div_ceil(BLOCK);
        let fits =
            self.columns.each_mut().enumerate().all(|(index, (_, column))| column.reserve(blocks * BLOCK, index))
                && self.sides.try_reserve_exact(blocks.saturating_sub(self.sides.len())).is_ok();
        if fits { Ok(()) } else { Err(Error::limit(format!("no memory for {rows} agents"))) }
    }

    /// Drops rows from the end, or adds rows of zeros in room that has been reserved.
    pub(crate) fn resize(&mut self, len: usize) {
        let blocks = len.div_ceil(BLOCK);
        let emptied = len..self.len.min(blocks * BLOCK).max(len);
        for (_, column) in self.columns.each_mut() {
            column.resize(blocks * BLOCK);
            let size = column.item_size();
            column.bytes_mut()[emptied.start * size..emptied.end * size].fill(0);
        }
        self.sides.resize_with(blocks, Side::default);
        for row in emptied {
            self.sides[row / BLOCK].clear(row % BLOCK);
        }
        self.len = len;
    }

    pub(crate) fn blocks(&mut self) -> Blocks<'_> {
        Blocks { columns: self.columns.span(), sides: &mut self.sides, len: self.len }
    }

    pub(crate) fn block(&mut self, index: usize) -> Block<'_> {
        let len = (self.len - index * BLOCK).min(BLOCK);
        Block { columns: self.columns.block(index), side: &mut self.sides[index], later: &[], len }
    }

    /// A row's side tables, and its seat in them.
    #[inline]
    pub(crate) fn side(&self, row: usize) -> (&Side, usize) {
        (&self.sides[row / BLOCK], row % BLOCK)
    }

    #[inline]
    pub(crate) fn side_mut(&mut self, row: usize) -> (&mut Side, usize) {
        (&mut self.sides[row / BLOCK], row % BLOCK)
    }

    /// Overwrites rows with others, as `(from, to)`. They come from `source` or, without one, from this store.
    ///
    /// This is the only function that moves a row. An output that `source` lacks is left as it was.
    pub(crate) fn copy_rows(&mut self, source: Option<&Self>, moves: &[(u32, u32)]) {
        self.columns.copy_rows(source.map(|source| &source.columns), moves);
        for &(from, to) in moves {
            let (from, to) = (from as usize, to as usize);
            let (from_block, from_seat, to_block, to_seat) = (from / BLOCK, from % BLOCK, to / BLOCK, to % BLOCK);
            match source {
                Some(source) => self.sides[to_block].copy(to_seat, Some(&source.sides[from_block]), from_seat),
                None => match self.sides.get_disjoint_mut([from_block, to_block]) {
                    Ok([from_side, to_side]) => to_side.copy(to_seat, Some(from_side), from_seat),
                    Err(_) => self.sides[to_block].copy(to_seat, None, from_seat),
                },
            }
        }
    }

    /// Becomes a copy of `source`, in the memory that it already has where that will do.
    pub(crate) fn copy_from(&mut self, source: &Self) -> Result<()> {
        self.reserve(source.len)?;
        self.columns.copy_from(&source.columns, source.sides.len() * BLOCK);
        self.sides.resize_with(source.sides.len(), Side::default);
        for (side, source) in self.sides.iter_mut().zip(&source.sides) {
            side.copy_from(source);
        }
        self.len = source.len;
        Ok(())
    }
}
