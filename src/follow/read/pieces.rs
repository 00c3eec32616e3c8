//! Text a few megabytes at a time, so that a large file is never held whole beside its rows.

use std::io::{BufRead, Read};

use super::unreadable;
use crate::error::{Error, Result};
use crate::import::text::{MAX_FILE_BYTES, decode};

const PIECE_BYTES: u64 = 4 << 20;
/// The most that is decoded at once: a line, or a whole file that cannot be cut at its line ends.
const MOST_BYTES: u64 = MAX_FILE_BYTES / 4;

pub(super) struct Pieces<'a> {
    source: Box<dyn BufRead + 'a>,
    /// In UTF-16 a byte of 10 need not end a line.
    is_wide: bool,
}

impl<'a> Pieces<'a> {
    /// `start` is a copy of the source's first bytes.
    pub(super) fn new(source: Box<dyn BufRead + 'a>, start: &[u8]) -> Self {
        Self { source, is_wide: start.contains(&0) || start.starts_with(b"\xff\xfe") || start.starts_with(b"\xfe\xff") }
    }

    /// Some whole lines, decoded.
    pub(super) fn next_piece(&mut self) -> Result<Option<String>> {
        let mut bytes = Vec::new();
        let mut source = self.source.by_ref().take(MOST_BYTES);
        let wanted = if self.is_wide { MOST_BYTES } else { PIECE_BYTES };
        source.by_ref().take(wanted).read_to_end(&mut bytes).map_err(unreadable)?;
        source.read_until(b'\n', &mut bytes).map_err(unreadable)?;
        if source.limit() == 0 {
            let error = Error::limit("the file has over 512 MiB of UTF-16, or with no line feed, which is the limit");
            return Err(error.with_help("save it as UTF-8, with a row on each line"));
        }
        (!bytes.is_empty()).then(|| decode(bytes)).transpose()
    }
}

pub(super) fn count_lines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}
