//! The state hash.

use bytemuck::cast_slice;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Crowd;
use crate::store::{AgentId, AnyTable, BLOCK, BlockTables, Kind, Part, Role};

#[inline]
fn hash_word(word: u64, seed: u64) -> u64 {
    xxh3_64_with_seed(&word.to_le_bytes(), seed)
}

/// The bits of a number, with either zero as the positive one: the sign of a zero can depend on an agent's neighbours.
#[inline]
fn canonical(value: f64) -> u64 {
    (value + 0.0).to_bits()
}

impl Crowd {
    /// A hash of all that decides what the agents do next: not of ids, user data, outputs or options, and of the
    /// world only which walls are off.
    ///
    /// It is the same on every back end, thread count, chunk size and processor. It is a wrapping sum over agents, each
    /// keyed by its stable number, so the order of rows does not matter and the hashes of shards add up to the whole's.
    pub fn hash(&self) -> u64 {
        let walls_off = self.world.switches.off().fold(0, |hash, wall| hash_word(wall as u64, hash));
        (0..self.store.features.len()).map(|block| self.hash_block(block, walls_off)).fold(0, u64::wrapping_add)
    }

    /// Every shard has the same `walls_off`, so that goes into each agent's term, and is no term of its own.
    fn hash_block(&self, block: usize, walls_off: u64) -> u64 {
        let rows = block * BLOCK..self.len().min((block + 1) * BLOCK);
        let mut hashes = [walls_off; BLOCK];
        for (name, table) in self.store.features[block].each().filter(|(_, table)| table.is_hashed()) {
            self.add_table(name, table, &mut hashes);
        }
        for (role, column) in self.store.columns.each() {
            let size = column.item_size();
            let bytes = &column.bytes()[rows.start * size..rows.end * size];
            let hashes = hashes.iter_mut();
            match role {
                Role::Real => {
                    hashes.zip(cast_slice(bytes)).for_each(|(hash, &real)| *hash = hash_word(canonical(real), *hash))
                }
                Role::Whole => {
                    hashes.zip(bytes.chunks_exact(size)).for_each(|(hash, item)| *hash = xxh3_64_with_seed(item, *hash))
                }
                Role::Label | Role::Output | Role::Cache => {}
            }
        }
        hashes[..rows.len()].iter().copied().fold(0, u64::wrapping_add)
    }

    /// Adds a term for each row, and for each field that is not at its default.
    ///
    /// The terms are keyed by name, so neither the order of fields nor a new one changes an agent's hash.
    fn add_table(&self, name: &str, table: &dyn AnyTable, sums: &mut [u64; BLOCK]) {
        for (part, level) in Part::all().zip(0..) {
            let agents = table.agents(part);
            if !agents.any() {
                return;
            }
            let key = xxh3_64_with_seed(name.as_bytes(), level);
            let defaults = table.defaults(part);
            for index in agents.indices() {
                let mut sum = sums[index].wrapping_add(key);
                for ((field, bits), default) in table.fields(part).iter().zip(table.read(index, part)).zip(defaults) {
                    let value = |bits| field.kind.real(bits).map_or(bits, canonical);
                    if field.is_scratch || value(bits) == value(default) {
                        continue;
                    }
                    let word = match field.kind {
                        // An id differs from one shard to another, and a number does not.
                        Kind::Agent => self.store.columns.number[self.slots.checked_row(AgentId::from_bits(bits))],
                        _ => value(bits),
                    };
                    sum = sum.wrapping_add(hash_word(word, xxh3_64_with_seed(field.name.as_bytes(), key)));
                }
                sums[index] = sum;
            }
        }
    }
}
