//! The state hash.

use bytemuck::cast_slice;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Crowd;
use crate::simd::{Field, Record};
use crate::store::{BLOCK, Link, Role};

#[inline]
fn absorb(hash: &mut u64, value: u64) {
    *hash = xxh3_64_with_seed(&value.to_le_bytes(), *hash);
}

impl Crowd {
    /// A hash of all that decides what the agents do next: not of ids, user data, outputs, options or the world.
    ///
    /// It is the same on every back end, thread count, chunk size and processor. It is a wrapping sum over agents, each
    /// keyed by its stable number, so the order of rows does not matter and the hashes of shards add up to the whole's.
    pub fn hash(&self) -> u64 {
        (0..self.store.sides.len()).map(|block| self.hash_block(block)).fold(0, u64::wrapping_add)
    }

    fn hash_block(&self, block: usize) -> u64 {
        let rows = block * BLOCK..self.len().min((block + 1) * BLOCK);
        let hashes = &mut [0; BLOCK][..rows.len()];
        for (role, column) in self.store.columns.each() {
            let size = column.item_size();
            let (bytes, hashes) = (&column.bytes()[rows.start * size..rows.end * size], hashes.iter_mut());
            match role {
                Role::Real => {
                    hashes.zip(cast_slice::<_, f64>(bytes)).for_each(|(hash, value)| absorb(hash, value.canonical()))
                }
                Role::Whole => {
                    hashes.zip(bytes.chunks_exact(size)).for_each(|(hash, item)| *hash = xxh3_64_with_seed(item, *hash))
                }
                Role::Label | Role::Output => {}
            }
        }
        let side = &self.store.sides[block];
        for (table, number) in side.each().zip(0..) {
            for seat in table.mask().seats() {
                let mut take = |value| absorb(&mut hashes[seat], value);
                take(number);
                match side.link.get(seat).filter(|_| std::ptr::addr_eq(table, &side.link)) {
                    // A driver's id differs from one shard to another, and its number does not.
                    Some(link) => {
                        take(self.store.columns.number[self.slots.checked_row(link.driver())]);
                        Link { slot: 0, generation: 0, depth: 0, ..*link }.visit(take);
                    }
                    None => table.visit(seat, &mut take),
                }
            }
        }
        hashes.iter().copied().fold(0, u64::wrapping_add)
    }
}
