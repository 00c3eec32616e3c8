//! Which agents of a block the lanes of a vector hold.

use bytemuck::{Pod, Zeroable};

use crate::simd::{I, Lanes, M, MAX_LANES, Record, RowsMut, Value};
use crate::store::{BLOCK, Mask, Packed};

/// Either neighbours, some of which may be left out, or agents gathered from anywhere in the block.
#[derive(Clone, Copy, Zeroable)]
pub(crate) struct Seats {
    gathered: bool,
    /// The first seat of neighbours.
    first: u8,
    /// A bit for each lane that holds an agent.
    pub live: u32,
    seats: [u8; MAX_LANES],
}

impl Seats {
    /// Deals the agents of `mask` into vectors. Gathering pays only where it saves a good share of them.
    #[inline(always)]
    pub(crate) fn deal<L: Lanes>(mask: Mask, len: usize) -> impl Iterator<Item = Self> {
        let gathered = mask.count() * 8 < len * 5;
        let (mut scattered, mut firsts) = (mask.seats(), (0..len).step_by(L::N));
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let mut vector = Self { gathered, first: 0, live: 0, seats: [0; MAX_LANES] };
                if gathered {
                    for (lane, seat) in scattered.by_ref().take(L::N).enumerate() {
                        (vector.seats[lane], vector.live) = (seat as u8, vector.live | 1 << lane);
                    }
                } else {
                    let first = firsts.find(|&first| mask.run(first, L::N) != 0)?;
                    (vector.first, vector.live) = (first as u8, mask.run(first, L::N));
                }
                (vector.live != 0).then_some(vector)
            },
        )
    }

    #[inline(always)]
    pub(crate) fn seat(&self, lane: usize) -> usize {
        if self.gathered { self.seats[lane].into() } else { (usize::from(self.first) + lane) % BLOCK }
    }

    #[inline(always)]
    fn first<L: Lanes>(&self) -> usize {
        usize::from(self.first) & !(L::N - 1)
    }

    #[inline(always)]
    pub(crate) fn get<L: Lanes, V: Value<L>>(&self, column: &[V::Item; BLOCK]) -> V {
        if self.gathered {
            V::load(&gather(column, &self.seats[..L::N]))
        } else {
            V::load(&column[self.first::<L>()..])
        }
    }

    /// Writes the lanes of `bits`, which must be live.
    #[inline(always)]
    pub(crate) fn put<L: Lanes, V: Value<L>>(&self, column: &mut [V::Item; BLOCK], value: V, bits: u32) {
        if self.gathered {
            return scatter(column, &self.seats, &value.to_array(), bits);
        }
        let place = &mut column[self.first::<L>()..];
        if bits == M::<L>::ALL {
            value.store(place);
        } else {
            M::from_bits(bits).select(value, V::load(place)).store(place);
        }
    }

    /// The lanes whose agents are in `mask`.
    #[inline(always)]
    pub(crate) fn within<L: Lanes>(&self, mask: &Mask) -> M<L> {
        let mut bits = 0;
        if !self.gathered {
            bits = mask.run(self.first::<L>(), L::N);
        } else if !mask.is_empty() {
            for lane in 0..L::N {
                bits |= u32::from(mask.has(self.seats[lane].into())) << lane;
            }
        }
        M::from_bits(bits & self.live)
    }

    /// The rows that the lanes of `among` have in a table, unless none has one.
    #[inline(always)]
    pub(crate) fn rows<'a, L: Lanes, T: Record>(
        &self,
        table: Option<&'a mut Packed<T>>,
        among: M<L>,
    ) -> Option<RowsMut<'a, L, T>> {
        let table = table?;
        if !self.gathered && table.mask.run(self.first::<L>(), L::N) == 0 {
            return None;
        }
        let index: I<L> = self.get(&table.index);
        let has = index.gt(-1) & among;
        if has.any() { Some(RowsMut::new(&mut table.rows, index, has)) } else { None }
    }
}

// These two stay out of line. Inlined, the optimiser merges them with the path for neighbours, one lane at a time.

#[inline(never)]
fn gather<T: Pod>(column: &[T; BLOCK], seats: &[u8]) -> [T; MAX_LANES] {
    let mut items = [T::zeroed(); MAX_LANES];
    items.iter_mut().zip(seats).for_each(|(item, &seat)| *item = column[usize::from(seat)]);
    items
}

#[inline(never)]
fn scatter<T: Pod>(column: &mut [T; BLOCK], seats: &[u8; MAX_LANES], items: &[T; MAX_LANES], mut bits: u32) {
    while bits != 0 {
        let lane = bits.trailing_zeros() as usize % MAX_LANES;
        column[usize::from(seats[lane])] = items[lane];
        bits &= bits - 1;
    }
}
