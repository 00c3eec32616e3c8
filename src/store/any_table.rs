//! A table of any feature, field by field: what the hash, snapshots and validation see.

use super::table::MAX_ITEMS;
use super::{Bits, FieldInfo, Mask, Row, Table, Tabled};
use crate::error::Result;

/// An agent's row, or one item of its list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Row,
    Item(usize),
}

impl Part {
    /// The row, and then each item that a list can have.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        [Self::Row].into_iter().chain((0..MAX_ITEMS).map(Self::Item))
    }
}

/// A [`Table`] whose type is not known.
pub(crate) trait AnyTable {
    /// The agents that have a part.
    fn agents(&self, part: Part) -> Mask;
    fn fields(&self, part: Part) -> &'static [FieldInfo];
    fn defaults(&self, part: Part) -> Bits;
    /// A part that the agent has.
    fn read(&self, index: usize, part: Part) -> Bits;
    /// Sets a part. Says whether it could, which needs the agent to have all the parts before it.
    fn write(&mut self, index: usize, part: Part, bits: &Bits) -> Result<bool>;
    fn memory(&self) -> usize;
    fn is_hashed(&self) -> bool;
}

impl<T: Tabled> AnyTable for Table<T> {
    fn agents(&self, part: Part) -> Mask {
        let Part::Item(level) = part else { return self.mask() };
        let mut agents = Mask::NONE;
        if self.used().is_some_and(|contents| contents.item_entries[level].any()) {
            self.mask().indices().for_each(|index| agents.set(index, self.item_count(index) > level));
        }
        agents
    }

    fn fields(&self, part: Part) -> &'static [FieldInfo] {
        if part == Part::Row { T::FIELDS } else { T::Item::FIELDS }
    }

    fn defaults(&self, part: Part) -> Bits {
        if part == Part::Row { T::default().to_bits() } else { T::Item::default().to_bits() }
    }

    fn read(&self, index: usize, part: Part) -> Bits {
        match part {
            Part::Row => self.get(index).unwrap_or_default().to_bits(),
            Part::Item(level) => self.items(index).nth(level).unwrap_or_default().to_bits(),
        }
    }

    fn write(&mut self, index: usize, part: Part, bits: &Bits) -> Result<bool> {
        let Part::Item(level) = part else {
            self.reserve(0)?;
            self.insert(index, T::from_bits(bits));
            return Ok(true);
        };
        if !self.has(index) || level != self.item_count(index) || level >= MAX_ITEMS || T::Item::FIELDS.is_empty() {
            return Ok(false);
        }
        self.reserve(level + 1)?;
        let mut items = [T::Item::from_bits(bits); MAX_ITEMS];
        items.iter_mut().zip(self.items(index)).for_each(|(to, from)| *to = from);
        self.set_items(index, &items[..=level]);
        Ok(true)
    }

    fn is_hashed(&self) -> bool {
        T::IS_HASHED
    }

    fn memory(&self) -> usize {
        let Some(contents) = self.0.as_deref() else { return 0 };
        size_of_val(contents) + contents.items.iter().flatten().map(|items| size_of_val(&**items)).sum::<usize>()
    }
}
