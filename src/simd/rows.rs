//! Reading and writing one row of a table for each lane.
//!
//! Agents are columns, but keys and side tables are rows. Loading 16 bytes a lane and transposing them is more than
//! twice as fast as the gather instructions.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::vector::set_bits;
use super::{D, F, I, Lanes, M, MAX_LANES, Select, Value};

/// A number in a [`Record`], and its place among the row's 32-bit words.
pub(crate) trait Field: Copy {
    type Wide<L: Lanes>: Copy + Zeroable;

    fn get<L: Lanes>(words: &[I<L>]) -> Self::Wide<L>;
    fn put<L: Lanes>(value: Self::Wide<L>, words: &mut [I<L>]);
    fn is_finite(self) -> bool;
    /// The bits, with both zeros alike: only the sign of a zero can depend on an agent's neighbours in a vector.
    fn canonical(self) -> u64;
}

macro_rules! field {
    ($item:ty, $wide:ident, |$words:ident| $get:expr, |$value:ident| $put:expr, |$number:ident| $bits:expr) => {
        impl Field for $item {
            type Wide<L: Lanes> = $wide<L>;

            #[inline(always)]
            fn get<L: Lanes>($words: &[I<L>]) -> $wide<L> {
                $get
            }

            #[inline(always)]
            fn put<L: Lanes>($value: $wide<L>, $words: &mut [I<L>]) {
                $put
            }

            fn is_finite(self) -> bool {
                f64::from(self).is_finite()
            }

            fn canonical(self) -> u64 {
                let $number = self;
                $bits
            }
        }
    };
}

field!(i32, I, |words| words[0], |value| words[0] = value, |number| u64::from(number as u32));
field!(f32, F, |words| words[0].as_f32(), |value| words[0] = value.bits(), |number| (number + 0.0).to_bits().into());
field!(f64, D, |words| D::from_words(words[0], words[1]), |value| [words[0], words[1]] = value.words(), |number| {
    (number + 0.0).to_bits()
});

/// A row of numbers, a multiple of 16 bytes long, declared with [`record!`].
pub(crate) trait Record: Pod + Send + Sync {
    /// The same fields, each holding a vector.
    type Wide<L: Lanes>: Copy;

    fn load<L: Lanes>(rows: &Rows<'_, L, Self>, next: usize) -> Self::Wide<L>;
    /// One 16-byte part of each lane's row.
    fn quad<L: Lanes>(value: &Self::Wide<L>, quad: usize) -> [I<L>; 4];
    fn is_finite(&self) -> bool;
    /// Gives each field's [`Field::canonical`] bits to `take`.
    fn visit(&self, take: impl FnMut(u64));
}

/// Declares a [`Record`] and its wide twin.
macro_rules! record {
    ($(#[$meta:meta])* struct $name:ident, $wide:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub(crate) struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        #[derive(Clone, Copy, bytemuck::Zeroable)]
        #[allow(dead_code, reason = "kernels read only the fields that they need")]
        pub(crate) struct $wide<L: $crate::simd::Lanes> {
            $(pub $field: <$type as $crate::simd::Field>::Wide<L>,)*
        }

        const _: () = {
            use std::mem::offset_of;
            use $crate::simd::{Field, I, Lanes, Record, Rows};

            const QUADS: usize = size_of::<$name>() / 16;
            assert!(size_of::<$name>() == QUADS * 16);

            impl Record for $name {
                type Wide<L: Lanes> = $wide<L>;

                #[inline(always)]
                fn load<L: Lanes>(rows: &Rows<'_, L, Self>, next: usize) -> $wide<L> {
                    let mut words = [[I::<L>::zero(); 4]; QUADS];
                    for (index, quad) in words.iter_mut().enumerate() {
                        *quad = rows.quad(next * QUADS + index);
                    }
                    let words = words.as_flattened();
                    $wide { $($field: <$type>::get(&words[offset_of!($name, $field) / 4..]),)* }
                }

                #[inline(always)]
                fn quad<L: Lanes>(value: &$wide<L>, quad: usize) -> [I<L>; 4] {
                    let mut words = [[I::<L>::zero(); 4]; QUADS];
                    $(<$type>::put(value.$field, &mut words.as_flattened_mut()[offset_of!($name, $field) / 4..]);)*
                    words[quad]
                }

                fn is_finite(&self) -> bool {
                    true $(&& Field::is_finite(self.$field))*
                }

                fn visit(&self, mut take: impl FnMut(u64)) {
                    $(take(self.$field.canonical());)*
                }
            }
        };
    };
}
pub(crate) use record;

/// Where each lane's row is in a table, with room to read `SPAN` consecutive rows from there.
///
/// A stage that finds these for a later one spares it the wait for them.
#[derive(Clone, Copy, Zeroable)]
pub(crate) struct Places<L: Lanes, T, const SPAN: usize = 1> {
    /// In units of eight bytes, the largest that an address can be scaled by.
    offsets: I<L>,
    /// No offset is past this row.
    last: usize,
    table: PhantomData<T>,
}

impl<L: Lanes, T: Record, const SPAN: usize> Places<L, T, SPAN> {
    /// Row `index` of a table, which must have `SPAN` rows. An index outside the table gives some row within it.
    #[inline(always)]
    pub(crate) fn new(table: &[T], index: I<L>) -> Self {
        let stride = size_of::<T>() / 8;
        assert!(SPAN <= table.len() && table.len() <= i32::MAX as usize / stride);
        let last = table.len() - SPAN;
        let index = (index & i32::MAX).min(last as i32);
        let offsets = if stride.is_power_of_two() { index << stride.ilog2() as i32 } else { index * stride as i32 };
        Self { offsets, last, table: PhantomData }
    }

    /// The rows of the table that these were found in, or of one with as many rows of the same size.
    #[inline(always)]
    pub(crate) fn rows<'a, U>(&self, table: &'a [U]) -> Rows<'a, L, U> {
        self.rows_from(table.as_ptr(), table.len())
    }

    #[inline(always)]
    fn rows_from<'a, U>(&self, base: *const U, len: usize) -> Rows<'a, L, U> {
        const { assert!(size_of::<U>() == size_of::<T>()) };
        assert!(self.last + SPAN <= len);
        let mut offsets = [0; MAX_LANES];
        for (lane, offset) in offsets.iter_mut().enumerate().take(L::N) {
            // Going through memory is twice as fast as extracting each lane, and only volatile reads are left so.
            // SAFETY: the vector has the layout of `N` words.
            *offset = unsafe { (&raw const self.offsets).cast::<u32>().add(lane).read_volatile() };
        }
        Rows { base: base.cast(), offsets, span: SPAN, table: PhantomData }
    }
}

impl<L: Lanes, T: Copy, const SPAN: usize> Select<L> for Places<L, T, SPAN> {
    #[inline(always)]
    fn select(mask: M<L>, yes: Self, no: Self) -> Self {
        Self { offsets: mask.select(yes.offsets, no.offsets), last: yes.last.max(no.last), table: PhantomData }
    }
}

/// A row of a table for each lane, and perhaps some after it, all known to lie within the table.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a, L, T> {
    base: *const u8,
    offsets: [u32; MAX_LANES],
    /// How many rows may be read from each offset.
    span: usize,
    table: PhantomData<(&'a [T], L)>,
}

impl<'a, L: Lanes, T: Record> Rows<'a, L, T> {
    /// Row `index` of `table`, which must not be empty. An index outside the table gives some row within it.
    #[inline(always)]
    pub(crate) fn new(table: &'a [T], index: I<L>) -> Self {
        Places::<L, T>::new(table, index).rows(table)
    }

    /// Four words of each lane's row. Repeated and unused loads are left to the optimiser.
    #[inline(always)]
    pub(crate) fn quad(&self, quad: usize) -> [I<L>; 4] {
        assert!((quad + 1) * 16 <= self.span * size_of::<T>());
        // SAFETY: `Places` put `span` whole rows within the table at each offset, and this quad lies in those.
        let [a, b, c, d] = unsafe { L::load_quads(self.base.add(quad * 16), &self.offsets) };
        [I(a), I(b), I(c), I(d)]
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> T::Wide<L> {
        T::load(self, 0)
    }

    /// Asks for each lane's rows, ahead of reading them.
    #[inline(always)]
    pub(crate) fn prefetch(&self) {
        for &offset in &self.offsets[..L::N] {
            let first = self.base.wrapping_add(offset as usize * 8);
            super::prefetch(first);
            if self.span * size_of::<T>() > 16 {
                super::prefetch(first.wrapping_add(self.span * size_of::<T>() - 1));
            }
        }
    }

    /// The row after each lane's own.
    #[inline(always)]
    pub(crate) fn next(&self) -> T::Wide<L> {
        T::load(self, 1)
    }
}

impl<L: Lanes, T: Record> Places<L, T> {
    /// Writes the given 16-byte parts of the rows of some lanes, of which the first is the lowest bit.
    #[inline(always)]
    pub(crate) fn write(&self, table: &mut [T], value: &T::Wide<L>, quads: Range<usize>, lanes: u32) {
        assert!(self.last < table.len() && quads.end * 16 <= size_of::<T>());
        let base = table.as_mut_ptr().cast::<u8>();
        let write = |offset: u32, quad: usize, words: [i32; 4]| {
            // SAFETY: the row lies within the table, which is borrowed mutably and accepts any bits.
            unsafe { base.add(offset as usize * 8 + quad * 16).cast::<[i32; 4]>().write_unaligned(words) };
        };
        if lanes == M::<L>::ALL {
            let offsets = self.rows_from(table.as_ptr(), table.len()).offsets;
            for quad in quads {
                let words = transposed(T::quad(value, quad));
                (0..L::N).for_each(|lane| write(offsets[lane], quad, words[lane]));
            }
        } else {
            let offsets = self.offsets.to_array();
            for quad in quads {
                let words = transposed(T::quad(value, quad));
                set_bits(lanes & M::<L>::ALL).for_each(|lane| write(offsets[lane] as u32, quad, words[lane]));
            }
        }
    }
}

#[inline(always)]
fn transposed<L: Lanes>([a, b, c, d]: [I<L>; 4]) -> [[i32; 4]; MAX_LANES] {
    let mut quads = [[0; 4]; MAX_LANES];
    L::to_quads([a.0, b.0, c.0, d.0], &mut quads);
    quads
}

/// Rows that some lanes may write. The other lanes read an arbitrary row.
pub(crate) struct RowsMut<'a, L: Lanes, T> {
    table: &'a mut [T],
    pub places: Places<L, T>,
    /// The lanes that own their row.
    pub has: M<L>,
}

impl<'a, L: Lanes, T: Record> RowsMut<'a, L, T> {
    #[inline(always)]
    pub(crate) fn new(table: &'a mut [T], index: I<L>, has: M<L>) -> Self {
        Self { places: Places::new(table, index), table, has }
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> T::Wide<L> {
        // A copy, so that only it need be in memory.
        { self.places }.rows(self.table).get()
    }

    /// Writes the given 16-byte parts of each owned row.
    #[inline(always)]
    pub(crate) fn set(&mut self, value: T::Wide<L>, quads: Range<usize>) {
        { self.places }.write(self.table, &value, quads, self.has.bits());
    }
}
