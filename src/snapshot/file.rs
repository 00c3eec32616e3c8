//! The part of a snapshot file that every version shares, which `docs/reference/formats.md` describes.

use std::path::Path;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};

use super::{Snapshot, v1, v2};
use crate::error::{Error, Result};
use crate::feature::Store;
use crate::file_header::FileHeader;
use crate::output::Output;
use crate::store::{AnyColumn, MAX_AGENTS, Slots};

pub(super) const SNAPSHOT: FileHeader =
    FileHeader { magic: *b"ROOTSNAP", version: 2, noun: "snapshot", remedy: "use another copy, or save it again" };

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Counts {
    bank: u64,
    agents: u64,
    slots: u64,
    next_number: u64,
    note_bytes: u64,
    first_free: u32,
    generation: u32,
    /// 1 if that output's columns are here, and otherwise 0.
    deltas: u32,
    poses: u32,
}

/// The columns that every agent has, in the file's order, which is not bound to their order in memory.
macro_rules! stored_columns {
    ($columns:expr, $($borrow:tt)+) => {{
        let columns = $($borrow)+ $columns;
        let state: [$($borrow)+ dyn AnyColumn; 10] = [
            $($borrow)+ columns.number,
            $($borrow)+ columns.x,
            $($borrow)+ columns.y,
            $($borrow)+ columns.z,
            $($borrow)+ columns.heading,
            $($borrow)+ columns.clip,
            $($borrow)+ columns.clock,
            $($borrow)+ columns.rate,
            $($borrow)+ columns.id,
            $($borrow)+ columns.user_data,
        ];
        let deltas = ($($borrow)+ columns.deltas).into_iter().flatten();
        let poses = ($($borrow)+ columns.poses).into_iter().flatten();
        state.into_iter().chain(deltas.chain(poses).map(|column| column as _))
    }};
}

impl Snapshot {
    /// The bytes of a snapshot file, which is versioned and checksummed.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = SNAPSHOT.begin();
        bytes.reserve(self.most_bytes());
        self.finish_file(bytes)
    }

    /// [`Snapshot::to_bytes`], with an error in place of an abort if there is no memory for them.
    pub fn try_to_bytes(&self) -> Result<Vec<u8>> {
        let room = self.most_bytes();
        crate::memory::ensure(room, format_args!("the bytes of a snapshot of {} agents", self.len()))?;
        let mut bytes = SNAPSHOT.begin();
        bytes.try_reserve_exact(room).map_err(|_| Error::limit("no memory for the snapshot's bytes"))?;
        Ok(self.finish_file(bytes))
    }

    /// A file holds an agent in less than the memory does, but also has the names of the tables' fields.
    fn most_bytes(&self) -> usize {
        const NAMES: usize = 1 << 14;
        self.store.memory() + self.slots.memory() + self.note.len() + size_of_val(&self.walls_off[..]) + NAMES
    }

    fn finish_file(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        let Self { store, slots, .. } = self;
        bytes.extend(bytes_of(&Counts {
            bank: self.bank,
            agents: self.len() as u64,
            slots: slots.rows.len() as u64,
            next_number: slots.next_number,
            note_bytes: self.note.len() as u64,
            first_free: slots.first_free,
            generation: slots.generation,
            deltas: store.columns.deltas.is_some().into(),
            poses: store.columns.poses.is_some().into(),
        }));
        bytes.extend(self.note.as_bytes());
        bytes.extend(cast_slice::<_, u8>(&slots.rows));
        for column in stored_columns!(store.columns, &) {
            bytes.extend(&column.bytes()[..self.len() * column.item_size()]);
        }
        v2::write_features(store, &mut bytes);
        v2::write_walls_off(&self.walls_off, &mut bytes);
        SNAPSHOT.seal(&mut bytes);
        bytes
    }

    /// Reads the bytes of a snapshot file. What they say is checked against the bank when they are restored.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (_, mut reader) = SNAPSHOT.open(bytes)?;
        let counts: Counts = reader.value()?;
        let mut store = Store::new(counts.deltas != 0, counts.poses != 0);
        let row_size: usize = stored_columns!(store.columns, &).map(AnyColumn::item_size).sum();
        let fits = counts.agents <= (bytes.len() / row_size) as u64;
        if !fits || counts.agents > counts.slots || counts.slots > MAX_AGENTS as u64 {
            return Err(SNAPSHOT.damaged(format!("it claims {} agents in {} slots", counts.agents, counts.slots)));
        }
        let note = reader.text(counts.note_bytes)?.to_owned();
        let Counts { first_free, generation, next_number, .. } = counts;
        let slots = Slots { rows: reader.values(counts.slots)?, first_free, generation, next_number, seed: 0 };
        store.reserve(counts.agents as usize)?;
        store.resize(counts.agents as usize);
        for column in stored_columns!(store.columns, &mut) {
            let part = reader.take(counts.agents, column.item_size())?;
            column.bytes_mut()[..part.len()].copy_from_slice(part);
        }
        match reader.version {
            1 => v1::read_features(&mut reader, &mut store)?,
            _ => v2::read_features(&mut reader, &mut store)?,
        }
        let walls_off = if reader.version == 1 { Vec::new() } else { v2::read_walls_off(&mut reader)? };
        reader.end()?;
        Ok(Self { bank: counts.bank, store, slots, walls_off, note, foreign: true })
    }

    /// Writes a snapshot file. If that fails, a file already at `path` is left whole.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        Output::create(path.as_ref())?.finish_with(&self.try_to_bytes()?)
    }

    /// Reads a snapshot file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (mut file, length) = crate::bank::open_file(path)?;
        crate::memory::ensure(length.saturating_mul(2), format_args!("the agents of {}", path.display()))?;
        let mut bytes = Vec::new();
        std::io::Read::read_to_end(&mut file, &mut bytes).map_err(|cause| Error::io(path, &cause))?;
        Self::from_bytes(&bytes).map_err(|error| error.at(path.display()))
    }
}
