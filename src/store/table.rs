//! A side table: packed rows for those of a block's agents that use one feature.

use super::{BLOCK, Mask};
use crate::simd::{Record, prefetch};

/// The mask and the rows' address share a cache line.
#[derive(Clone)]
#[repr(C, align(64))]
pub(crate) struct Packed<T> {
    pub mask: Mask,
    pub rows: Vec<T>,
    /// Each seat's row, or −1.
    pub index: [i32; BLOCK],
    /// Each row's seat.
    owners: [u8; BLOCK],
}

/// Holds no memory until it is first used. Removing a row frees none, so a step may do it.
#[derive(Default)]
pub(crate) struct Table<T>(Option<Box<Packed<T>>>);

impl<T: Record> Table<T> {
    /// The rows, if there are any.
    #[inline]
    pub(crate) fn used(&mut self) -> Option<&mut Packed<T>> {
        self.0.as_deref_mut().filter(|packed| !packed.rows.is_empty())
    }

    /// The same, to read.
    #[inline]
    pub(crate) fn rows(&self) -> Option<&Packed<T>> {
        self.0.as_deref().filter(|packed| !packed.rows.is_empty())
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |packed| packed.rows.len())
    }

    #[inline]
    pub(crate) fn mask(&self) -> Mask {
        self.0.as_ref().map_or_else(Mask::default, |packed| packed.mask)
    }

    #[inline]
    pub(crate) fn get(&self, seat: usize) -> Option<&T> {
        self.0.as_ref().and_then(|packed| packed.rows.get(packed.index[seat] as usize))
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, seat: usize) -> Option<&mut T> {
        self.0.as_mut().and_then(|packed| packed.rows.get_mut(packed.index[seat] as usize))
    }

    /// Gives the address and length of the index and of the rows, if there are any.
    #[inline(always)]
    pub(super) fn visit_memory(&self, visit: &mut impl FnMut(*const u8, usize)) {
        if let Some(packed) = self.rows() {
            visit(packed.index.as_ptr().cast(), size_of_val(&packed.index));
            visit(packed.rows.as_ptr().cast(), size_of_val(&packed.rows[..]));
        }
    }

    /// Asks for the mask, and for where the rows are.
    #[inline(always)]
    pub(super) fn prefetch_head(&self) {
        if let Some(packed) = &self.0 {
            prefetch(&raw const packed.mask);
        }
    }

    fn packed(&mut self) -> &mut Packed<T> {
        let empty = || Packed { mask: Mask::default(), index: [-1; BLOCK], owners: [0; BLOCK], rows: Vec::new() };
        self.0.get_or_insert_with(|| Box::new(empty()))
    }

    /// Makes room for `rows` in all, so that a step can add them without allocating.
    pub(crate) fn reserve(&mut self, rows: usize) {
        if rows > 0 {
            let all = &mut self.packed().rows;
            all.reserve_exact(rows.next_power_of_two().min(BLOCK).saturating_sub(all.len()));
        }
    }

    /// Gives a seat this row, or takes its row away.
    pub(crate) fn set(&mut self, seat: usize, row: Option<T>) {
        match (self.get_mut(seat), row) {
            (Some(old), Some(new)) => *old = new,
            (Some(_), None) => self.remove(seat),
            (None, Some(new)) => {
                self.reserve(self.len() + 1);
                let packed = self.packed();
                (packed.index[seat], packed.owners[packed.rows.len()]) = (packed.rows.len() as i32, seat as u8);
                packed.mask.set(seat, true);
                packed.rows.push(new);
            }
            (None, None) => {}
        }
    }

    fn remove(&mut self, seat: usize) {
        let packed = self.packed();
        let (hole, moved) = (packed.index[seat], packed.owners[packed.rows.len() - 1]);
        packed.rows.swap_remove(hole as usize);
        (packed.owners[hole as usize], packed.index[usize::from(moved)]) = (moved, hole);
        packed.index[seat] = -1;
        packed.mask.set(seat, false);
    }

    pub(super) fn copy_from(&mut self, source: &Self) {
        match &source.0 {
            Some(source) => {
                let packed = self.packed();
                (packed.mask, packed.index, packed.owners) = (source.mask, source.index, source.owners);
                packed.rows.clone_from(&source.rows);
            }
            None => self.0 = None,
        }
    }
}

/// A side table of any type.
pub(crate) trait AnyTable {
    fn mask(&self) -> Mask;
    fn row_size(&self) -> usize;
    fn row_bytes(&self, seat: usize) -> &[u8];
    fn set_row_bytes(&mut self, seat: usize, bytes: &[u8]);
    /// The first seat whose row holds a number that is not finite.
    fn not_finite(&self) -> Option<usize>;
    /// Gives each field of a seat's row to `take`, as [`Record::visit`] does.
    fn visit(&self, seat: usize, take: &mut dyn FnMut(u64));
    fn memory(&self) -> usize;
}

impl<T: Record> AnyTable for Table<T> {
    fn mask(&self) -> Mask {
        self.mask()
    }

    fn row_size(&self) -> usize {
        size_of::<T>()
    }

    fn row_bytes(&self, seat: usize) -> &[u8] {
        self.get(seat).map_or(&[], bytemuck::bytes_of)
    }

    fn set_row_bytes(&mut self, seat: usize, bytes: &[u8]) {
        self.set(seat, bytemuck::try_pod_read_unaligned(bytes).ok());
    }

    fn not_finite(&self) -> Option<usize> {
        self.mask().seats().find(|&seat| self.get(seat).is_some_and(|row| !row.is_finite()))
    }

    fn visit(&self, seat: usize, take: &mut dyn FnMut(u64)) {
        if let Some(row) = self.get(seat) {
            row.visit(take);
        }
    }

    fn memory(&self) -> usize {
        self.0.as_ref().map_or(0, |packed| size_of::<Packed<T>>() + packed.rows.capacity() * size_of::<T>())
    }
}
