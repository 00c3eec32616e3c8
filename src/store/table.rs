//! A table: one feature's columns, for those of a block's agents that use it.
//!
//! An agent's place in the columns is its *entry*. Usually that is its index in the block. Where few agents use a
//! feature, its table can be *packed*: they then take the first entries, and fill a few whole vectors.

use bytemuck::Zeroable;

use super::run::MOST_GATHERED;
use super::{BLOCK, Group, Mask, Row, Run, Runs};
use crate::error::{Error, Result};
use crate::simd::{Lanes, prefetch};

/// The longest list that an agent can have in a table.
pub(crate) const MAX_ITEMS: usize = 8;
/// How far the number of agents must pass [`MOST_GATHERED`] before a table changes its layout.
const HYSTERESIS: usize = 16;

/// A [`Row`] that has a table of its own.
pub(crate) trait Tabled: Row {
    /// What each agent has a short list of, besides its row; or `()`.
    type Item: Row;

    /// Whether the table is packed while few agents use it. If not, entries with no agent hold the default row, so
    /// that a stage can read them with no mask.
    const PACKS: bool;

    /// Whether it counts toward the state hash.
    const IS_HASHED: bool = true;
}

type ItemColumns<T> = <<T as Tabled>::Item as Row>::Columns;

/// Which agents have entries, and where.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(crate) struct Layout {
    /// The agents, by their indices in the block.
    pub agents: Mask,
    len: usize,
    /// A bit for each kilobyte of the columns at which one begins that [`Table::insert`] has made differ from its default.
    varied: u64,
    is_packed: bool,
    /// These two hold only while it is packed.
    entry_of: [u8; BLOCK],
    index_of: [u8; BLOCK],
}

impl Layout {
    #[inline(always)]
    fn entry(&self, index: usize) -> usize {
        if self.is_packed { self.entry_of[index % BLOCK].into() } else { index % BLOCK }
    }

    /// The entries of those agents of `mask` that have one.
    #[inline]
    pub(crate) fn entries_of(&self, mask: Mask) -> Mask {
        if !self.is_packed {
            return self.agents & mask;
        }
        let left_out = self.agents & !mask;
        let mut entries = Mask::first(self.len);
        if left_out.any() {
            entries = Mask::NONE;
            (self.agents & mask).indices().for_each(|index| entries.set(self.entry(index), true));
        }
        entries
    }

    /// The vectors of entries that hold any agent of `mask`.
    #[inline(always)]
    pub(crate) fn runs<L: Lanes>(&self, mask: Mask) -> Runs<L> {
        self.entries_of(mask).runs()
    }

    /// The agents at a run of entries, to reach them in the block's own columns.
    #[inline(always)]
    pub(crate) fn agents<L: Lanes>(&self, entries: Run<L>) -> Group<L> {
        Group::new(entries, self.is_packed.then_some(&self.index_of))
    }

    /// The entries of some agents, to reach them in the table's columns. One that has none gets some other entry.
    #[inline(always)]
    pub(crate) fn entries<L: Lanes>(&self, agents: Group<L>) -> Group<L> {
        agents.through(self.is_packed.then_some(&self.entry_of))
    }
}

/// What a table holds once it has been used.
#[repr(C)]
pub(crate) struct Contents<T: Tabled> {
    /// The columns of each agent's first item, of its second, and so on.
    pub items: [Option<Box<ItemColumns<T>>>; MAX_ITEMS],
    pub layout: Layout,
    /// The entries that have a first item, a second, and so on.
    pub item_entries: [Mask; MAX_ITEMS],
    pub columns: T::Columns,
}

// SAFETY: every field can be zeros. An `Option<Box>` of zeros is `None`.
unsafe impl<T: Tabled> Zeroable for Contents<T> {}

impl<T: Tabled> Contents<T> {
    /// Whether a column may hold anything but its default. It is only for columns that no stage writes, in a table with no items.
    #[inline(always)]
    pub(crate) fn varies<V>(&self, column: &[V; BLOCK]) -> bool {
        let offset = column.as_ptr().addr() - (&raw const self.columns).addr();
        self.layout.varied >> (offset / 1024) & 1 != 0
    }

    pub(crate) fn item(&self, level: usize, entry: usize) -> Option<T::Item> {
        let columns = self.items.get(level)?.as_deref()?;
        self.item_entries[level].has(entry).then(|| Row::read(columns, entry))
    }

    /// Exchanges all that two entries hold.
    fn swap_entries(&mut self, a: usize, b: usize) {
        fn swap<R: Row>(columns: &mut R::Columns, a: usize, b: usize) {
            let first = R::read(columns, a);
            R::read(columns, b).write(columns, a);
            first.write(columns, b);
        }
        swap::<T>(&mut self.columns, a, b);
        for (columns, entries) in self.items.iter_mut().zip(&mut self.item_entries) {
            let (at_a, at_b) = (entries.has(a), entries.has(b));
            let Some(columns) = columns.as_deref_mut().filter(|_| at_a || at_b) else { break };
            swap::<T::Item>(columns, a, b);
            entries.set(a, at_b);
            entries.set(b, at_a);
        }
    }

    fn insert(&mut self, index: usize) {
        let layout = &mut self.layout;
        if layout.is_packed {
            layout.entry_of[index] = layout.len as u8;
            layout.index_of[layout.len] = index as u8;
        }
        layout.agents.set(index, true);
        layout.len += 1;
    }

    fn remove(&mut self, index: usize) {
        let mut entry = self.layout.entry(index);
        self.layout.agents.set(index, false);
        self.layout.len -= 1;
        if self.layout.is_packed {
            let last = self.layout.len;
            let moved = self.layout.index_of[last];
            self.swap_entries(entry, last);
            self.layout.index_of[entry] = moved;
            self.layout.entry_of[usize::from(moved)] = entry as u8;
            entry = last;
        }
        self.item_entries.iter_mut().for_each(|entries| entries.set(entry, false));
        if !T::PACKS {
            T::default().write(&mut self.columns, entry);
        }
        if self.layout.len == 0 {
            self.layout.varied = 0;
        }
    }

    /// Moves the agents to the first entries, in order.
    fn pack(&mut self) {
        for (entry, index) in self.layout.agents.indices().enumerate() {
            self.swap_entries(entry, index);
            self.layout.index_of[entry] = index as u8;
            self.layout.entry_of[index] = entry as u8;
        }
        self.layout.is_packed = true;
    }

    /// Moves each agent to the entry of its own index.
    fn unpack(&mut self) {
        let mut taken = Mask::first(self.layout.len);
        for index in self.layout.agents.indices() {
            let entry = self.layout.entry(index);
            self.swap_entries(entry, index);
            if taken.has(index) {
                let displaced = self.layout.index_of[index];
                self.layout.index_of[entry] = displaced;
                self.layout.entry_of[usize::from(displaced)] = entry as u8;
            }
            taken.set(entry, taken.has(index));
            taken.set(index, false);
        }
        self.layout.is_packed = false;
    }
}

/// Holds no memory until it is first used. Removing a row frees none, so a step may do it.
pub(crate) struct Table<T: Tabled>(pub(super) Option<Box<Contents<T>>>);

impl<T: Tabled> Default for Table<T> {
    fn default() -> Self {
        Self(None)
    }
}

fn allocate<T: Zeroable>() -> Result<Box<T>> {
    bytemuck::try_zeroed_box().map_err(|()| Error::limit("no memory for the agents' features"))
}

impl<T: Tabled> Table<T> {
    pub(crate) const EMPTY: Self = Self(None);

    /// A column that no stage writes, unless every entry of it is the default.
    #[inline(always)]
    pub(crate) fn varying<V>(&self, column: impl FnOnce(&T::Columns) -> &[V; BLOCK]) -> Option<&[V; BLOCK]> {
        let contents = self.used()?;
        Some(column(&contents.columns)).filter(|column| contents.varies(column))
    }

    /// Its contents, if any agent has a row.
    #[inline(always)]
    pub(crate) fn used(&self) -> Option<&Contents<T>> {
        self.0.as_deref().filter(|contents| contents.layout.len > 0)
    }

    #[inline(always)]
    pub(crate) fn used_mut(&mut self) -> Option<&mut Contents<T>> {
        self.0.as_deref_mut().filter(|contents| contents.layout.len > 0)
    }

    /// The agents that have a row.
    #[inline(always)]
    pub(crate) fn mask(&self) -> Mask {
        self.0.as_ref().map_or(Mask::NONE, |contents| contents.layout.agents)
    }

    #[inline(always)]
    pub(crate) fn has(&self, index: usize) -> bool {
        self.0.as_ref().is_some_and(|contents| contents.layout.agents.has(index))
    }

    #[inline(always)]
    fn find(&self, index: usize) -> Option<(&Contents<T>, usize)> {
        let contents = self.0.as_deref().filter(|contents| contents.layout.agents.has(index))?;
        Some((contents, contents.layout.entry(index)))
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Option<T> {
        let (contents, entry) = self.find(index)?;
        Some(T::read(&contents.columns, entry))
    }

    /// An agent's list, which is empty if it has no row.
    #[inline]
    pub(crate) fn items(&self, index: usize) -> impl Iterator<Item = T::Item> + Clone {
        let found = self.find(index);
        (0..MAX_ITEMS).map_while(move |level| found.and_then(|(contents, entry)| contents.item(level, entry)))
    }

    /// How long an agent's list is.
    #[inline]
    pub(crate) fn item_count(&self, index: usize) -> usize {
        let Some((contents, entry)) = self.find(index) else { return 0 };
        contents.item_entries.iter().take_while(|entries| entries.has(entry)).count()
    }

    /// Whether it holds memory.
    pub(crate) fn is_reserved(&self) -> bool {
        self.0.is_some()
    }

    /// Makes room for every agent of the block to have a row, and a list of `items`.
    #[inline]
    pub(crate) fn reserve(&mut self, items: usize) -> Result<()> {
        self.allocated(items).map(drop)
    }

    /// Makes that room, for no items, if it `is_needed`.
    #[inline]
    pub(crate) fn reserve_if(&mut self, is_needed: bool) -> Result<()> {
        if is_needed { self.reserve(0) } else { Ok(()) }
    }

    #[inline]
    fn allocated(&mut self, items: usize) -> Result<&mut Contents<T>> {
        let contents = match &mut self.0 {
            Some(contents) => contents,
            empty => empty.insert(Self::empty_contents()?),
        };
        for columns in contents.items.iter_mut().take(items).filter(|columns| columns.is_none()) {
            *columns = Some(allocate()?);
        }
        Ok(contents)
    }

    #[cold]
    fn empty_contents() -> Result<Box<Contents<T>>> {
        let mut contents = allocate::<Contents<T>>()?;
        contents.layout.is_packed = T::PACKS;
        (0..BLOCK).for_each(|entry| T::default().write(&mut contents.columns, entry));
        Ok(contents)
    }

    /// The contents, with room for `items`. Commands reserve that room before they change anything.
    #[inline]
    fn reserved(&mut self, items: usize) -> &mut Contents<T> {
        let layout = std::alloc::Layout::new::<Contents<T>>();
        self.allocated(items).unwrap_or_else(|_| std::alloc::handle_alloc_error(layout))
    }

    /// Gives an agent this row. It keeps its list.
    #[inline]
    pub(crate) fn insert(&mut self, index: usize, row: T) {
        let contents = self.reserved(0);
        if !contents.layout.agents.has(index) {
            contents.insert(index);
        }
        row.write(&mut contents.columns, contents.layout.entry(index));
        if T::Item::FIELDS.is_empty() {
            for ((field, bits), default) in T::FIELDS.iter().zip(row.to_bits()).zip(T::default().to_bits()) {
                contents.layout.varied |= u64::from(bits != default) << (field.offset / 1024);
            }
        }
    }

    /// Takes away an agent's row and list, if it has them.
    #[inline]
    pub(crate) fn remove(&mut self, index: usize) {
        if let Some(contents) = self.0.as_deref_mut().filter(|contents| contents.layout.agents.has(index)) {
            contents.remove(index);
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, index: usize, row: Option<T>) {
        match row {
            Some(row) => self.insert(index, row),
            None => self.remove(index),
        }
    }

    /// Changes an agent's row, if it has one.
    #[inline]
    pub(crate) fn update(&mut self, index: usize, change: impl FnOnce(&mut T)) {
        if let Some(mut row) = self.get(index) {
            change(&mut row);
            self.insert(index, row);
        }
    }

    /// Replaces the list of an agent that has a row.
    pub(crate) fn set_items(&mut self, index: usize, items: &[T::Item]) {
        debug_assert!(self.has(index) && items.len() <= MAX_ITEMS);
        let contents = self.reserved(items.len());
        let entry = contents.layout.entry(index);
        for (level, entries) in contents.item_entries.iter_mut().enumerate() {
            entries.set(entry, level < items.len());
        }
        for (item, columns) in items.iter().zip(contents.items.iter_mut().flatten()) {
            item.write(columns, entry);
        }
    }

    /// Changes each item of an agent's list, and keeps the first `most` of them.
    #[inline]
    pub(crate) fn update_items(&mut self, index: usize, most: usize, mut change: impl FnMut(usize, &mut T::Item)) {
        let Some(contents) = self.0.as_deref_mut().filter(|contents| contents.layout.agents.has(index)) else { return };
        let entry = contents.layout.entry(index);
        for (level, (columns, entries)) in contents.items.iter_mut().zip(&mut contents.item_entries).enumerate() {
            let Some(columns) = columns.as_deref_mut().filter(|_| entries.has(entry)) else { break };
            if level < most {
                let mut item = Row::read(columns, entry);
                change(level, &mut item);
                item.write(columns, entry);
            } else {
                entries.set(entry, false);
            }
        }
    }

    /// Packs or unpacks it, to suit the number of agents. This changes no result.
    #[inline]
    pub(crate) fn choose_layout(&mut self) {
        let Some(contents) = self.0.as_deref_mut().filter(|_| T::PACKS) else { return };
        match contents.layout.is_packed {
            true if contents.layout.len > MOST_GATHERED + HYSTERESIS => contents.unpack(),
            false if contents.layout.len < MOST_GATHERED - HYSTERESIS => contents.pack(),
            _ => {}
        }
    }

    /// Asks for the lines that say where its entries are.
    #[inline(always)]
    pub(crate) fn prefetch_layout(&self) {
        if let Some(contents) = &self.0 {
            prefetch(&raw const contents.layout);
        }
    }

    /// Asks for a run of entries. A stage calls this on the next block's table, whose entries lie much as its own do.
    #[inline(always)]
    pub(crate) fn prefetch<L: Lanes>(&self, run: Run<L>) {
        if let Some(contents) = &self.0 {
            prefetch_columns::<T, L>(&contents.columns, run);
        }
    }

    /// The same, for one column.
    #[inline(always)]
    pub(crate) fn prefetch_column<L: Lanes, V>(&self, run: Run<L>, column: impl FnOnce(&T::Columns) -> &[V; BLOCK]) {
        if let Some(contents) = &self.0 {
            run.prefetch(column(&contents.columns).as_ptr().cast(), size_of::<V>());
        }
    }

    /// The same, for the items at one level of the lists.
    #[inline(always)]
    pub(crate) fn prefetch_items<L: Lanes>(&self, level: usize, run: Run<L>) {
        if let Some(columns) = self.0.as_ref().and_then(|contents| contents.items[level % MAX_ITEMS].as_deref()) {
            prefetch_columns::<T::Item, L>(columns, run);
        }
    }

    /// Copies an agent's row and list from `source` or, without one, from another agent of this block.
    pub(crate) fn copy_agent(&mut self, to: usize, source: Option<&Self>, from: usize) {
        let Some(row) = source.unwrap_or(self).get(from) else { return self.remove(to) };
        let mut items = [T::Item::default(); MAX_ITEMS];
        let count = items.iter_mut().zip(source.unwrap_or(self).items(from)).map(|(to, from)| *to = from).count();
        self.insert(to, row);
        self.set_items(to, &items[..count]);
    }

    /// Makes room for all that `source` holds.
    pub(crate) fn reserve_like(&mut self, source: &Self) -> Result<()> {
        let Some(source) = source.used() else { return Ok(()) };
        self.reserve(source.item_entries.iter().take_while(|entries| entries.any()).count())
    }

    /// Becomes a copy of `source`, which it has made room for.
    pub(crate) fn copy_from(&mut self, source: &Self) {
        let Some(source) = source.used() else { return self.mask().indices().for_each(|index| self.remove(index)) };
        let levels = source.item_entries.iter().take_while(|entries| entries.any()).count();
        let entries = if source.layout.is_packed { source.layout.len } else { BLOCK };
        let contents = self.reserved(levels);
        contents.layout = source.layout;
        contents.item_entries = source.item_entries;
        copy_columns::<T>(&mut contents.columns, &source.columns, entries);
        for (to, from) in contents.items.iter_mut().flatten().zip(source.items.iter().flatten()).take(levels) {
            copy_columns::<T::Item>(to, from, entries);
        }
    }
}

#[inline(always)]
fn prefetch_columns<R: Row, L: Lanes>(columns: &R::Columns, run: Run<L>) {
    for field in R::FIELDS {
        if field.is_scratch {
            continue;
        }
        run.prefetch((&raw const *columns).cast::<u8>().wrapping_add(field.offset), field.kind.size());
    }
}

/// Copies the first `entries` of each column.
fn copy_columns<R: Row>(to: &mut R::Columns, from: &R::Columns, entries: usize) {
    for field in R::FIELDS {
        let bytes = field.offset..field.offset + entries * field.kind.size();
        bytemuck::bytes_of_mut(to)[bytes.clone()].copy_from_slice(&bytemuck::bytes_of(from)[bytes]);
    }
}
