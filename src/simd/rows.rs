//! Reading and writing one row of a table for each lane.
//!
//! Agents are columns, but keys and side tables are rows. Loading 16 bytes a lane and transposing them is more than
//! twice as fast as the gather instructions.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{D, F, I, Lanes, M, MAX_LANES};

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
    fn store<L: Lanes>(value: Self::Wide<L>, rows: &mut RowsMut<'_, L, Self>, quads: Range<usize>);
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
            use $crate::simd::{Field, I, Lanes, Record, Rows, RowsMut};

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
                fn store<L: Lanes>(value: $wide<L>, rows: &mut RowsMut<'_, L, Self>, quads: std::ops::Range<usize>) {
                    let mut words = [[I::<L>::zero(); 4]; QUADS];
                    $(<$type>::put(value.$field, &mut words.as_flattened_mut()[offset_of!($name, $field) / 4..]);)*
                    for quad in quads {
                        rows.put_quad(quad, words[quad]);
                    }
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

/// A row of a table for each lane, and perhaps some after it, all known to lie within the table.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a, L, T> {
    base: *const u8,
    /// In units of eight bytes, the largest that an address can be scaled by.
    offsets: [u32; MAX_LANES],
    /// How many rows may be read from each offset.
    span: usize,
    table: PhantomData<(&'a [T], L)>,
}

impl<'a, L: Lanes, T: Record> Rows<'a, L, T> {
    /// Row `index` of `table`, which must not be empty. An index outside the table gives some row within it.
    #[inline(always)]
    pub(crate) fn new(table: &'a [T], index: I<L>) -> Self {
        Self::spanning(table, index, 1)
    }

    /// As [`Rows::new`], with room to read `span` consecutive rows.
    #[inline(always)]
    pub(crate) fn spanning(table: &'a [T], index: I<L>, span: usize) -> Self {
        Self::locate(table.as_ptr(), table.len(), index, span)
    }

    #[inline(always)]
    fn locate(base: *const T, len: usize, index: I<L>, span: usize) -> Self {
        let stride = size_of::<T>() / 8;
        assert!(span <= len && len <= i32::MAX as usize / stride);
        let index = (index & i32::MAX).min((len - span) as i32);
        let scaled = if stride.is_power_of_two() { index << stride.ilog2() as i32 } else { index * stride as i32 };
        // Going through memory is twice as fast as extracting each lane, and only volatile accesses are left so.
        let (mut stored, mut offsets) = (MaybeUninit::<I<L>>::uninit(), [0; MAX_LANES]);
        // SAFETY: the vector is written before it is read, and has the layout of `N` words.
        unsafe {
            stored.as_mut_ptr().write_volatile(scaled);
            for (lane, offset) in offsets.iter_mut().enumerate().take(L::N) {
                *offset = stored.as_ptr().cast::<u32>().add(lane).read_volatile();
            }
        }
        Self { base: base.cast(), offsets, span, table: PhantomData }
    }

    /// Four words of each lane's row. Repeated and unused loads are left to the optimiser.
    #[inline(always)]
    pub(crate) fn quad(&self, quad: usize) -> [I<L>; 4] {
        assert!((quad + 1) * 16 <= self.span * size_of::<T>());
        // SAFETY: `locate` put `span` whole rows within the table at each offset, and this quad lies in those.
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
            super::prefetch(first.wrapping_add(self.span * size_of::<T>() - 1));
        }
    }

    /// The row after each lane's own.
    #[inline(always)]
    pub(crate) fn next(&self) -> T::Wide<L> {
        T::load(self, 1)
    }
}

/// Rows that some lanes may write. The other lanes read an arbitrary row.
pub(crate) struct RowsMut<'a, L: Lanes, T> {
    rows: Rows<'a, L, T>,
    /// The lanes that own their row.
    pub has: M<L>,
    table: PhantomData<&'a mut [T]>,
}

impl<'a, L: Lanes, T: Record> RowsMut<'a, L, T> {
    #[inline(always)]
    pub(crate) fn new(table: &'a mut [T], index: I<L>, has: M<L>) -> Self {
        Self { rows: Rows::locate(table.as_mut_ptr(), table.len(), index, 1), has, table: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> T::Wide<L> {
        self.rows.get()
    }

    /// Writes the given 16-byte parts of each owned row.
    #[inline(always)]
    pub(crate) fn set(&mut self, value: T::Wide<L>, quads: Range<usize>) {
        T::store(value, self, quads);
    }

    #[inline(always)]
    pub(crate) fn put_quad(&mut self, quad: usize, [a, b, c, d]: [I<L>; 4]) {
        assert!((quad + 1) * 16 <= size_of::<T>());
        let mut quads = [[0; 4]; MAX_LANES];
        L::to_quads([a.0, b.0, c.0, d.0], &mut quads);
        let (base, has) = (self.rows.base.cast_mut(), self.has.bits());
        let write = |lane: usize| {
            let row = base.wrapping_add(self.rows.offsets[lane] as usize * 8 + quad * 16).cast::<[i32; 4]>();
            // SAFETY: `locate` put the row within the table, which is borrowed mutably and accepts any bits.
            unsafe { row.write_unaligned(quads[lane]) };
        };
        if has == M::<L>::ALL {
            (0..L::N).for_each(write);
        } else {
            self.has.lanes().for_each(write);
        }
    }
}
