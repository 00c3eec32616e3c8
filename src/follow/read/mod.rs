//! A reader for each format of trajectory, all ending in [`Sightings`].

mod columns;
mod dates;
mod headers;
mod order;
mod pedpy;
mod pieces;
mod sightings;
#[cfg(feature = "sqlite")]
mod sqlite;
mod sumo;
mod table;

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use self::columns::{ID, Layout, NO_VALUES};
use self::pieces::Pieces;
pub(super) use self::sightings::{Person, Sample, Sightings};
use super::TrajectorySettings;
use crate::error::{Error, ErrorKind, Result};

/// The first bytes of the formats that are not text.
pub(crate) const GZIP: &[u8] = b"\x1f\x8b";
pub(crate) const SQLITE: &[u8] = b"SQLite format 3\0";
pub(crate) const HDF5: &[u8] = b"\x89HDF";

/// Reads any format, which is told by its contents. `file` is where the bytes lie, if they are a file's own.
pub(super) fn read(source: impl Read, file: Option<&Path>, settings: &TrajectorySettings) -> Result<Sightings> {
    let (start, source) = peek(source)?;
    if start.starts_with(GZIP) {
        let (start, unpacked) = peek(MultiGzDecoder::new(source))?;
        return read_unpacked(&start, Box::new(unpacked), None, settings);
    }
    read_unpacked(&start, Box::new(source), file, settings)
}

/// The first bytes, and a reader that still has them.
fn peek(mut source: impl Read) -> Result<(Vec<u8>, impl BufRead)> {
    let mut start = Vec::new();
    source.by_ref().take(64).read_to_end(&mut start).map_err(unreadable)?;
    Ok((start.clone(), BufReader::with_capacity(1 << 16, Cursor::new(start).chain(source))))
}

fn unreadable(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => {
            Error::data(format!("the gzip data is damaged or cut short: {cause}")).with_help("copy or pack it again")
        }
        _ => Error::new(ErrorKind::Io, cause.to_string()),
    }
}

fn read_unpacked(
    start: &[u8],
    source: Box<dyn BufRead + '_>,
    file: Option<&Path>,
    settings: &TrajectorySettings,
) -> Result<Sightings> {
    if start.starts_with(HDF5) {
        return Err(Error::new(ErrorKind::Unsupported, "HDF5 files are not read")
            .with_help("in Python, load it with PedPy and give the TrajectoryData to rootstep.follow"));
    }
    if start.starts_with(SQLITE) {
        refuse_columns(settings)?;
        return read_database(file, settings);
    }
    let mut pieces = Pieces::new(source, start);
    let first = pieces.next_piece()?.unwrap_or_default();
    if first.trim_start().starts_with('<') {
        refuse_columns(settings)?;
        return sumo::read(first, pieces, settings);
    }
    let is_number = |word: &str| word.parse::<f64>().is_ok();
    match first.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#')) {
        None => Err(no_positions()),
        Some(line) if line.split_whitespace().take(2).all(is_number) => pedpy::read(first, pieces, settings),
        Some(_) => table::read(first, pieces, settings),
    }
}

pub(super) fn no_positions() -> Error {
    Error::data("the file holds no positions").with_help("each row needs `id frame x y`")
}

fn refuse_columns(settings: &TrajectorySettings) -> Result<()> {
    match settings.columns {
        Some(_) => Err(Error::argument("--columns is for text with a row on each line").with_help("leave it out")),
        None => Ok(()),
    }
}

#[cfg(feature = "sqlite")]
fn read_database(file: Option<&Path>, settings: &TrajectorySettings) -> Result<Sightings> {
    let Some(file) = file.filter(|file| file.is_file()) else {
        let error = Error::new(ErrorKind::Unsupported, "an SQLite database can only be read from a file of its own");
        return Err(error.with_help("unpack or save it first"));
    };
    sqlite::read(file, settings)
}

#[cfg(not(feature = "sqlite"))]
fn read_database(_: Option<&Path>, _: &TrajectorySettings) -> Result<Sightings> {
    Err(Error::new(ErrorKind::Unsupported, "this build cannot read SQLite").with_help("turn on the feature `sqlite`"))
}

/// Takes columns of numbers that are already in memory.
pub(super) fn from_columns(ids: &[u64], named: &[(&str, &[f64])], settings: &TrajectorySettings) -> Result<Sightings> {
    refuse_columns(settings)?;
    if let Some((name, column)) = named.iter().find(|(_, column)| column.len() != ids.len()) {
        let message = format!("column {name} has {} rows, but there are {} ids", column.len(), ids.len());
        return Err(Error::argument(message));
    }
    let names: Vec<_> = named.iter().map(|&(name, _)| name).chain(["id"]).collect();
    let layout = Layout::named(&names)?;
    let mut sightings = Sightings::new(layout.clone(), settings)?;
    for (row, &id) in ids.iter().enumerate() {
        let mut values = NO_VALUES;
        for (column, place) in layout.places().filter(|&(column, _)| column != ID) {
            values[column] = named[place].1[row] * layout.scale(column);
        }
        let person = sightings.numbered(id);
        sightings.add(person, &values).map_err(|error| error.at(format_args!("row {row}")))?;
    }
    Ok(sightings)
}
