//! JuPedSim's SQLite databases.

use std::path::Path;

use rusqlite::{Connection, OpenFlags, OptionalExtension};

use super::Sightings;
use super::columns::{FACING_X, FACING_Y, FRAME, Layout, NO_VALUES, X, Y};
use crate::error::{Error, Result};
use crate::follow::TrajectorySettings;

/// A view of these names could be a query that never ends.
const TABLES: &str =
    "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name IN ('trajectory_data', 'metadata')";
const FRAME_RATE: &str = "SELECT CAST(value AS REAL) FROM metadata WHERE key = 'fps'";
const HAS_FACING: &str =
    "SELECT count(*) = 2 FROM pragma_table_info('trajectory_data') WHERE name IN ('ori_x', 'ori_y')";

pub(super) fn read(path: &Path, settings: &TrajectorySettings) -> Result<Sightings> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(failed)?;
    if database.query_row(TABLES, [], |row| row.get::<_, i64>(0)).map_err(failed)? != 2 {
        return Err(Error::data("the database lacks JuPedSim's tables, trajectory_data and metadata")
            .with_help("export any other database as a table with a header such as id,time,x,y"));
    }
    let mut sightings = Sightings::new(Layout::named(&["id", "frame", "x", "y", "ori_x", "ori_y"])?, settings)?;
    sightings.simulated_by("JuPedSim SQLite");
    sightings.frame_rate = database.query_row(FRAME_RATE, [], |row| row.get(0)).optional().map_err(failed)?;

    let has_facing: bool = database.query_row(HAS_FACING, [], |row| row.get(0)).map_err(failed)?;
    let facing = if has_facing { "ori_x, ori_y" } else { "NULL, NULL" };
    let query = format!("SELECT CAST(id AS TEXT), frame, pos_x, pos_y, {facing} FROM trajectory_data");
    let mut statement = database.prepare(&query).map_err(failed)?;
    let mut rows = statement.query([]).map_err(failed)?;
    let mut count = 0_u64;
    while let Some(row) = rows.next().map_err(failed)? {
        count += 1;
        add(&mut sightings, row).map_err(|error| error.at(format_args!("row {count}")))?;
    }
    Ok(sightings)
}

fn add(sightings: &mut Sightings, row: &rusqlite::Row<'_>) -> Result<()> {
    let mut values = NO_VALUES;
    for (column, place) in [FRAME, X, Y, FACING_X, FACING_Y].into_iter().zip(1_usize..) {
        values[column] = row.get::<_, Option<f64>>(place).map_err(failed)?.unwrap_or(f64::NAN);
    }
    let person = sightings.named(&row.get::<_, String>(0).map_err(failed)?);
    sightings.add(person, &values)
}

fn failed(cause: rusqlite::Error) -> Error {
    Error::data(format!("the database cannot be read: {cause}"))
}
