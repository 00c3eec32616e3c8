//! Which agents of a block the lanes of a vector hold.

use std::marker::PhantomData;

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

pub(crate) struct Deal<L> {
    left: Mask,
    gathered: bool,
    first: usize,
    lanes: PhantomData<L>,
}

impl<L: Lanes> Iterator for Deal<L> {
    type Item = Seats;

    #[inline(always)]
    fn next(&mut self) -> Option<Seats> {
        if self.gathered {
            let (seats, count) = take_seats(&mut self.left, L::N);
            return (count > 0).then_some(Seats { gathered: true, first: 0, live: (1 << count) - 1, seats });
        }
        while self.first < BLOCK {
            let (first, live) = (self.first, self.left.run(self.first, L::N));
            self.first += L::N;
            if live != 0 {
                return Some(Seats::neighbours(first, live));
            }
        }
        None
    }
}

/// Takes up to `most` seats out of a mask, and says how many there were.
fn take_seats(mask: &mut Mask, most: usize) -> ([u8; MAX_LANES], usize) {
    let (mut seats, mut count) = ([0; MAX_LANES], 0);
    for seat in mask.seats().take(most) {
        (seats[count % MAX_LANES], count) = (seat as u8, count + 1);
        mask.set(seat, false);
    }
    (seats, count)
}

impl Seats {
    /// The neighbours from seat `first`, which is a multiple of the number of lanes.
    #[inline(always)]
    pub(super) fn neighbours(first: usize, live: u32) -> Self {
        Self { gathered: false, first: first as u8, live, seats: [0; MAX_LANES] }
    }

    /// The agents in the first `N` of `seats`.
    #[inline(always)]
    pub(super) fn gathered<L: Lanes>(seats: &[u8], live: u32) -> Self {
        let mut own = [0; MAX_LANES];
        own[..L::N].copy_from_slice(&seats[..L::N]);
        Self { gathered: true, first: 0, live, seats: own }
    }

    /// Deals the agents of `mask` into vectors. Gathering pays only where it saves a good share of them.
    #[inline(always)]
    pub(crate) fn deal<L: Lanes>(mask: Mask, len: usize) -> Deal<L> {
        Deal { left: mask, gathered: mask.count() * 8 < len * 5, first: 0, lanes: PhantomData }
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
        let mut value = V::zeroed();
        if !self.gathered {
            return V::load(&column[self.first::<L>()..]);
        }
        gather([column], &self.seats, [&mut value]);
        value
    }

    /// Reads columns into vectors that live in memory, which spares gathered lanes a copy.
    #[inline(always)]
    pub(crate) fn read<L: Lanes, V: Value<L>, const K: usize>(
        &self,
        columns: [&[V::Item; BLOCK]; K],
        values: [&mut V; K],
    ) {
        if self.gathered {
            return gather(columns, &self.seats, values);
        }
        for index in 0..K {
            *values[index] = V::load(&columns[index][self.first::<L>()..]);
        }
    }

    /// Writes the lanes of `bits`, which must be live.
    #[inline(always)]
    pub(crate) fn put<L: Lanes, V: Value<L>>(&self, column: &mut [V::Item; BLOCK], value: V, bits: u32) {
        self.put_all(&mut [column], [value], bits);
    }

    #[inline(always)]
    pub(crate) fn put_all<L: Lanes, V: Value<L>, const K: usize>(
        &self,
        columns: &mut [&mut [V::Item; BLOCK]; K],
        values: [V; K],
        bits: u32,
    ) {
        let first = self.first::<L>();
        if self.gathered {
            let mut items = [[V::Item::zeroed(); MAX_LANES]; K];
            for index in 0..K {
                values[index].store(&mut items[index]);
            }
            scatter(columns, &self.seats, &items, bits);
        } else if bits == M::<L>::ALL {
            for index in 0..K {
                values[index].store(&mut columns[index][first..]);
            }
        } else {
            for index in 0..K {
                let place = &mut columns[index][first..];
                M::from_bits(bits).select(values[index], V::load(place)).store(place);
            }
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
fn gather<L: Lanes, V: Value<L>, const K: usize>(
    columns: [&[V::Item; BLOCK]; K],
    seats: &[u8; MAX_LANES],
    values: [&mut V; K],
) {
    let seats = *seats;
    for (column, value) in columns.into_iter().zip(values) {
        value.items_mut().iter_mut().zip(seats).for_each(|(item, seat)| *item = column[usize::from(seat)]);
    }
}

#[inline(never)]
fn scatter<T: Pod, const K: usize>(
    columns: &mut [&mut [T; BLOCK]; K],
    seats: &[u8; MAX_LANES],
    items: &[[T; MAX_LANES]; K],
    mut bits: u32,
) {
    while bits != 0 {
        let lane = bits.trailing_zeros() as usize % MAX_LANES;
        let seat = usize::from(seats[lane]);
        columns.iter_mut().zip(items).for_each(|(column, items)| column[seat] = items[lane]);
        bits &= bits - 1;
    }
}
