//! Reading one row of a table for each lane.
//!
//! Agents are columns, but keys, gaits and walls are rows. Loading 16 bytes a lane and transposing them is more than
//! twice as fast as the gather instructions.

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::{D, F, I, Lanes, MAX_LANES, Value};

/// A number that lanes can hold.
pub(crate) trait Field: Pod {
    /// One for each lane.
    type Wide<L: Lanes>: Value<L, Item = Self>;

    /// From the first one or two of a row's 32-bit words.
    fn from_words<L: Lanes>(words: &[I<L>]) -> Self::Wide<L>;
}

impl Field for i32 {
    type Wide<L: Lanes> = I<L>;

    #[inline(always)]
    fn from_words<L: Lanes>(words: &[I<L>]) -> I<L> {
        words[0]
    }
}

impl Field for f32 {
    type Wide<L: Lanes> = F<L>;

    #[inline(always)]
    fn from_words<L: Lanes>(words: &[I<L>]) -> F<L> {
        words[0].as_f32()
    }
}

impl Field for f64 {
    type Wide<L: Lanes> = D<L>;

    #[inline(always)]
    fn from_words<L: Lanes>(words: &[I<L>]) -> D<L> {
        D::from_words(words[0], words[1])
    }
}

/// A row of numbers, a multiple of 16 bytes long, declared with [`record!`].
pub(crate) trait Record: Pod + Send + Sync {
    /// The same fields, each holding a vector.
    type Wide<L: Lanes>: Copy;

    /// The row that lies `next` rows after each lane's own.
    fn load<L: Lanes>(rows: &Rows<'_, L, Self>, next: usize) -> Self::Wide<L>;
    fn is_finite(&self) -> bool;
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
        #[allow(dead_code, reason = "stages read only the fields that they need")]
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
                    $wide { $($field: <$type>::from_words(&words[offset_of!($name, $field) / 4..]),)* }
                }

                fn is_finite(&self) -> bool {
                    true $(&& f64::from(self.$field).is_finite())*
                }
            }
        };
    };
}
pub(crate) use record;

/// Where each lane's row is in a table, with room to read `SPAN` consecutive rows from there.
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
        const { assert!(size_of::<U>() == size_of::<T>()) };
        assert!(self.last + SPAN <= table.len());
        // SAFETY: the vector has the layout of `N` words, and none is past the row `last`.
        unsafe { Rows::at(table, (&raw const self.offsets).cast(), SPAN) }
    }
}

/// The [`Places`] of `LEN` agents, which one loop finds so that a later one need not wait for them.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct PlaceColumn<T, const SPAN: usize, const LEN: usize> {
    offsets: [i32; LEN],
    /// No offset is past this row.
    last: usize,
    table: PhantomData<T>,
}

impl<T: Record, const SPAN: usize, const LEN: usize> PlaceColumn<T, SPAN, LEN> {
    /// Keeps the places of the `lanes` whose bits are set, for the vector that begins at `first`.
    #[inline(always)]
    pub(crate) fn set<L: Lanes>(&mut self, first: usize, lanes: u32, places: Places<L, T, SPAN>) {
        places.offsets.store_lanes(lanes, &mut self.offsets[first..]);
        self.last = self.last.max(places.last);
    }

    #[inline(always)]
    pub(crate) fn get<L: Lanes>(&self, first: usize) -> Places<L, T, SPAN> {
        Places { offsets: I::load(&self.offsets[first..]), last: self.last, table: PhantomData }
    }

    /// As [`Places::rows`], for the vector that begins at `first`.
    #[inline(always)]
    pub(crate) fn rows<'a, L: Lanes, U>(&self, first: usize, table: &'a [U]) -> Rows<'a, L, U> {
        const { assert!(size_of::<U>() == size_of::<T>()) };
        assert!(self.last + SPAN <= table.len());
        // SAFETY: the slice has `N` words, and none is past the row `last`.
        unsafe { Rows::at(table, self.offsets[first..][..L::N].as_ptr().cast(), SPAN) }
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

impl<'a, L: Lanes, T> Rows<'a, L, T> {
    /// # Safety
    /// `source` must point at `N` offsets, each with `span` rows of the table after it.
    #[inline(always)]
    unsafe fn at(table: &'a [T], source: *const u32, span: usize) -> Self {
        let mut offsets = [0; MAX_LANES];
        for (lane, offset) in offsets.iter_mut().enumerate().take(L::N) {
            // Going through memory is twice as fast as extracting each lane, and only volatile reads are left so.
            // SAFETY: the caller promises `N` offsets.
            *offset = unsafe { source.add(lane).read_volatile() };
        }
        debug_assert!(lie_within(&offsets, span * size_of::<T>(), size_of_val(table)));
        Self { base: table.as_ptr().cast(), offsets, span, table: PhantomData }
    }
}

/// Whether `bytes` can be read at each offset of a table of `length` bytes.
#[inline(never)]
fn lie_within(offsets: &[u32; MAX_LANES], bytes: usize, length: usize) -> bool {
    offsets.iter().all(|&offset| offset as usize * 8 + bytes <= length)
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
        // SAFETY: there are `span` whole rows within the table at each offset, and this quad lies in those.
        let [a, b, c, d] = unsafe { L::load_quads(self.base.add(quad * 16), &self.offsets) };
        [I(a), I(b), I(c), I(d)]
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> T::Wide<L> {
        T::load(self, 0)
    }

    /// The row after each lane's own.
    #[inline(always)]
    pub(crate) fn next(&self) -> T::Wide<L> {
        T::load(self, 1)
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
}

/// Writes four numbers of each lane to the quads 0, `stride`, 2 · `stride` and so on, as far as there are any.
#[inline(always)]
pub(crate) fn store_quads<L: Lanes>(numbers: [F<L>; 4], quads: &mut [[f32; 4]], stride: usize) {
    // The sign of a zero can depend on an agent's neighbours. Adding zero makes it positive.
    let [a, b, c, d] = numbers;
    let vectors = L::to_quads([(a + 0.0).bits().0, (b + 0.0).bits().0, (c + 0.0).bits().0, (d + 0.0).bits().0]);
    let mut transposed = [[0.0; 4]; MAX_LANES];
    for (index, vector) in vectors.into_iter().enumerate() {
        I::<L>(vector).as_f32().store(&mut transposed.as_flattened_mut()[index * L::N..]);
    }
    for lane in 0..L::N {
        let Some(quad) = quads.get_mut(lane * stride) else { break };
        *quad = transposed[lane % 4 * (L::N / 4) + lane / 4];
    }
}

/// A table of up to 32 rows of four words, kept as columns. Some back ends can then look a row up in registers.
#[repr(align(64))]
pub(crate) struct ShortTable([[i32; 32]; 4]);

impl ShortTable {
    pub(crate) fn new<T: Record>(rows: &[T]) -> Option<Self> {
        let rows: &[[i32; 4]] = bytemuck::cast_slice(rows);
        let last = rows.last().filter(|_| rows.len() <= 32)?;
        Some(Self(std::array::from_fn(|word| std::array::from_fn(|row| rows.get(row).unwrap_or(last)[word]))))
    }

    /// The words of each lane's row, if this back end can do that faster than [`Rows`] would.
    #[inline(always)]
    pub(crate) fn quad<L: Lanes>(&self, index: I<L>) -> Option<[I<L>; 4]> {
        let [a, b, c, d] = &self.0;
        Some([
            I(L::i_permute(a, index.0)?),
            I(L::i_permute(b, index.0)?),
            I(L::i_permute(c, index.0)?),
            I(L::i_permute(d, index.0)?),
        ])
    }
}
