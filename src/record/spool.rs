//! Many streams of records in one temporary file, for formats that want by agent what a run gives by frame.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

/// A stream is a chain of blocks. Each holds the place of the next, and then this many records.
const RECORDS_PER_BLOCK: usize = 32;
const LINK_BYTES: usize = size_of::<u64>();

/// The file has no name, so nothing is left of it however the process ends.
pub(super) struct Spool {
    file: File,
    length: u64,
}

/// All that is held in memory for one stream.
pub(super) struct Stream {
    record_bytes: usize,
    records: usize,
    first_block: u64,
    last_block: u64,
}

impl Stream {
    pub(super) fn new(record_bytes: usize) -> Self {
        Self { record_bytes, records: 0, first_block: 0, last_block: 0 }
    }
}

impl Spool {
    /// It lies beside `output` if it can, since the system's temporary folder may be in memory.
    pub(super) fn beside(output: &Path) -> io::Result<Self> {
        let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Ok(Self { file: tempfile::tempfile_in(folder).or_else(|_| tempfile::tempfile())?, length: 0 })
    }

    pub(super) fn push(&mut self, stream: &mut Stream, record: &[u8]) -> io::Result<()> {
        debug_assert_eq!(record.len(), stream.record_bytes);
        let place = stream.records % RECORDS_PER_BLOCK;
        if place == 0 {
            let block = self.length;
            self.length += (LINK_BYTES + RECORDS_PER_BLOCK * stream.record_bytes) as u64;
            match stream.records {
                0 => stream.first_block = block,
                _ => self.write_at(stream.last_block, &block.to_le_bytes())?,
            }
            stream.last_block = block;
        }
        stream.records += 1;
        self.write_at(stream.last_block + (LINK_BYTES + place * stream.record_bytes) as u64, record)
    }

    /// Gives a stream's records in order.
    pub(super) fn read(&self, stream: &Stream, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        let mut file = &self.file;
        let mut link = stream.first_block.to_le_bytes();
        let mut records = Vec::new();
        for start in (0..stream.records).step_by(RECORDS_PER_BLOCK) {
            records.resize(RECORDS_PER_BLOCK.min(stream.records - start) * stream.record_bytes, 0);
            file.seek(SeekFrom::Start(u64::from_le_bytes(link)))?;
            file.read_exact(&mut link)?;
            file.read_exact(&mut records)?;
            records.chunks(stream.record_bytes).try_for_each(&mut take)?;
        }
        Ok(())
    }

    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.write_all(bytes)
    }
}
