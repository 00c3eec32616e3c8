//! Where agents' state lives: columns that every agent has, and for each block of agents the tables of its features.
//!
//! An agent's *row* is its place in the crowd, and its *index* is its place in its block. Nothing here knows a feature
//! by name.

mod any_table;
mod columns;
mod mask;
mod row;
mod run;
mod slots;
mod table;
#[cfg(test)]
mod tests;
mod types;

pub(crate) use any_table::{AnyTable, Part};
pub(crate) use columns::{AnyColumn, BlockColumns, Columns, Role};
pub(crate) use mask::Mask;
pub(crate) use row::{Bits, FieldInfo, Kind, Row, Stored, row};
pub(crate) use run::{FEW, Group, Run, Runs, Shortlist, sparse};
pub(crate) use slots::Slots;
pub(crate) use table::{Contents, Layout, MAX_ITEMS, Table, Tabled};
pub use types::{AgentId, Heading};

use self::columns::Span;
use crate::error::{Error, Result};

/// Agents in a block. A byte names one of them, and the work between stages is shared among them all.
///
/// Smaller blocks do not make the stages faster, and pay for that work more often.
pub(crate) const BLOCK: usize = 256;
pub(crate) const MAX_AGENTS: usize = 1 << 31;

/// The tables of one block.
pub(crate) trait BlockTables: Default + Sync + 'static {
    /// The tables of a block whose agents use no feature.
    fn none() -> &'static Self;
    /// Every table, with the name that snapshots and the hash know it by.
    fn each(&self) -> impl Iterator<Item = (&'static str, &dyn AnyTable)>;
    fn each_mut(&mut self) -> impl Iterator<Item = (&'static str, &mut dyn AnyTable)>;
    /// Makes room for all that `source` holds.
    fn reserve_like(&mut self, source: &Self) -> Result<()>;
    /// Copies an agent's rows from `source` or, without one, from another agent of this block.
    fn copy_agent(&mut self, to: usize, source: Option<&Self>, from: usize);
    fn copy_from(&mut self, source: &Self);
}

/// What a step keeps about a block.
#[derive(Clone, Copy, Default)]
pub(crate) struct BlockStatus {
    /// Whether the current step has been through it.
    pub stepped: bool,
    /// Whether the deltas' y and the poses' x and z are known to be zero, and so need not be written again.
    ///
    /// Whatever else writes outputs must clear this.
    pub outputs_are_flat: bool,
    /// The agents whose `sample` columns hold. Whatever else changes a clip or a clock must clear the agent's bit.
    pub sampled: Mask,
    /// Events raised in the current step, which orders each agent's own.
    pub events_raised: u32,
}

/// One block, borrowed for a step or a command.
pub(crate) struct Block<'a, T> {
    pub columns: BlockColumns<'a>,
    pub features: &'a mut T,
    pub status: &'a mut BlockStatus,
    /// The tables of the block that is stepped next, to prefetch.
    pub next: &'a T,
    /// Its agents have the first `len` indices. The rest hold zeros, which are safe to step.
    pub len: usize,
}

/// A run of whole blocks.
pub(crate) struct Blocks<'a, T> {
    columns: Span<'a>,
    features: &'a mut [T],
    statuses: &'a mut [BlockStatus],
    len: usize,
}

impl<T: BlockTables> Blocks<'_, T> {
    pub(crate) fn count(&self) -> usize {
        self.features.len()
    }

    /// Takes up to `count` blocks off the front.
    pub(crate) fn take(&mut self, count: usize) -> Self {
        let count = count.min(self.count());
        let len = self.len.min(count * BLOCK);
        self.len -= len;
        Self {
            columns: self.columns.take(count),
            features: self.features.split_off_mut(..count).unwrap_or_default(),
            statuses: self.statuses.split_off_mut(..count).unwrap_or_default(),
            len,
        }
    }

    #[inline(always)]
    pub(crate) fn get(&mut self, block: usize) -> Block<'_, T> {
        let (features, later) = self.features.split_at_mut(block + 1);
        Block {
            columns: self.columns.get(block),
            features: &mut features[block],
            status: &mut self.statuses[block],
            next: later.first().unwrap_or(T::none()),
            len: (self.len - block * BLOCK).min(BLOCK),
        }
    }
}

/// Every agent of a crowd, by row.
#[derive(Default)]
pub(crate) struct Store<T> {
    pub columns: Columns,
    /// One for each block, as are `statuses`.
    pub features: Vec<T>,
    pub statuses: Vec<BlockStatus>,
    len: usize,
}

impl<T: BlockTables> Store<T> {
    pub(crate) fn new(deltas: bool, poses: bool) -> Self {
        let mut store = Self::default();
        store.keep_outputs(deltas, poses);
        store
    }

    /// An empty store with the same outputs.
    pub(crate) fn like(&self) -> Self {
        Self::new(self.columns.deltas.is_some(), self.columns.poses.is_some())
    }

    fn keep_outputs(&mut self, deltas: bool, poses: bool) {
        self.columns.deltas = deltas.then(|| self.columns.deltas.take().unwrap_or_default());
        self.columns.poses = poses.then(|| self.columns.poses.take().unwrap_or_default());
    }

    /// Adds columns of zeros for outputs, or frees them.
    pub(crate) fn set_outputs(&mut self, deltas: bool, poses: bool) -> Result<()> {
        let had_deltas = self.columns.deltas.is_some();
        let had_poses = self.columns.poses.is_some();
        // A new column has no room, and would make this zero.
        let capacity = self.capacity();
        self.keep_outputs(deltas || had_deltas, poses || had_poses);
        let reserved = self.reserve(capacity);
        match reserved {
            Ok(()) => self.keep_outputs(deltas, poses),
            Err(_) => self.keep_outputs(had_deltas, had_poses),
        }
        self.resize(self.len);
        reserved
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn capacity(&self) -> usize {
        self.columns.capacity().min(self.features.capacity().min(self.statuses.capacity()) * BLOCK)
    }

    pub(crate) fn bytes_per_row(&self) -> usize {
        self.columns.each().map(|(_, column)| column.item_size()).sum()
    }

    /// The memory held, reserved room included.
    pub(crate) fn memory(&self) -> usize {
        let tables: usize = self.features.iter().flat_map(T::each).map(|(_, table)| table.memory()).sum();
        let blocks = self.features.capacity() * size_of::<(T, BlockStatus)>();
        self.bytes_per_row() * self.capacity() + blocks + tables
    }

    /// Makes room for `rows` agents in all.
    pub(crate) fn reserve(&mut self, rows: usize) -> Result<()> {
        let blocks = rows.div_ceil(BLOCK);
        let more = blocks.saturating_sub(self.features.len());
        let fits = self.columns.reserve(blocks * BLOCK)
            && self.features.try_reserve_exact(more).is_ok()
            && self.statuses.try_reserve_exact(more).is_ok();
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
        self.features.resize_with(blocks, T::default);
        self.statuses.resize_with(blocks, BlockStatus::default);
        for row in emptied {
            self.features[row / BLOCK].copy_agent(row % BLOCK, Some(T::none()), 0);
            self.statuses[row / BLOCK].sampled.set(row % BLOCK, false);
        }
        self.len = len;
    }

    pub(crate) fn blocks(&mut self) -> Blocks<'_, T> {
        Blocks {
            columns: self.columns.span(),
            features: &mut self.features,
            statuses: &mut self.statuses,
            len: self.len,
        }
    }

    #[inline]
    pub(crate) fn block(&mut self, block: usize) -> Block<'_, T> {
        Block {
            columns: self.columns.block(block),
            features: &mut self.features[block],
            status: &mut self.statuses[block],
            next: T::none(),
            len: (self.len - block * BLOCK).min(BLOCK),
        }
    }

    /// The tables of a row's block, and its index there.
    #[inline]
    pub(crate) fn features_of(&self, row: usize) -> (&T, usize) {
        (&self.features[row / BLOCK], row % BLOCK)
    }

    #[inline]
    pub(crate) fn features_of_mut(&mut self, row: usize) -> (&mut T, usize) {
        (&mut self.features[row / BLOCK], row % BLOCK)
    }

    /// Makes room in the tables for [`Store::copy_rows`] with the same arguments, and lets `more` add to that.
    pub(crate) fn reserve_for_rows(
        &mut self,
        source: Option<&Self>,
        moves: &[(u32, u32)],
        more: impl Fn(&mut T) -> Result<()>,
    ) -> Result<()> {
        let blocks = |&(from, to): &(u32, u32)| [from as usize / BLOCK, to as usize / BLOCK];
        for [from, to] in moves.chunk_by(|a, b| blocks(a) == blocks(b)).map(|run| blocks(&run[0])) {
            if let Some(source) = source {
                self.features[to].reserve_like(&source.features[from])?;
            } else if let Ok([from, to]) = self.features.get_disjoint_mut([from, to]) {
                to.reserve_like(from)?;
            }
            more(&mut self.features[to])?;
        }
        Ok(())
    }

    /// Overwrites rows with others, as `(from, to)`. They come from `source` or, without one, from this store.
    ///
    /// This is the only function that moves a row. An output that `source` lacks is left as it was.
    pub(crate) fn copy_rows(&mut self, source: Option<&Self>, moves: &[(u32, u32)]) {
        self.columns.copy_rows(source.map(|source| &source.columns), moves);
        for &(from, to) in moves {
            let (from_block, from) = (from as usize / BLOCK, from as usize % BLOCK);
            let (to_block, to) = (to as usize / BLOCK, to as usize % BLOCK);
            self.statuses[to_block].outputs_are_flat = false;
            self.statuses[to_block].sampled.set(to, false);
            match source {
                Some(source) => self.features[to_block].copy_agent(to, Some(&source.features[from_block]), from),
                None => match self.features.get_disjoint_mut([from_block, to_block]) {
                    Ok([source, tables]) => tables.copy_agent(to, Some(source), from),
                    Err(_) => self.features[to_block].copy_agent(to, None, from),
                },
            }
        }
    }

    /// Becomes a copy of `source`, in the memory that it already has where that will do. An error changes no agent.
    ///
    /// `more` may reserve more room in each block's tables.
    pub(crate) fn copy_from(&mut self, source: &Self, more: impl Fn(&mut T) -> Result<()>) -> Result<()> {
        let old_blocks = self.features.len();
        let blocks = source.features.len();
        self.reserve(source.len)?;
        self.features.resize_with(blocks.max(old_blocks), T::default);
        let reserved = self
            .features
            .iter_mut()
            .zip(&source.features)
            .try_for_each(|(to, from)| to.reserve_like(from).and_then(|()| more(to)));
        self.features.truncate(if reserved.is_ok() { blocks } else { old_blocks });
        reserved?;

        self.columns.copy_from(&source.columns, blocks * BLOCK);
        self.features.iter_mut().zip(&source.features).for_each(|(to, from)| to.copy_from(from));
        self.statuses.clear();
        self.statuses.resize(blocks, BlockStatus::default());
        self.len = source.len;
        Ok(())
    }
}
