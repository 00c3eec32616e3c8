//! The columns that a trajectory may have, and which of them a file has.

use crate::error::{Error, Result, nearest};
use crate::import::table::{Column, Quantity, Table};
use crate::import::text::quoted;

pub(super) const ID: usize = 0;
pub(super) const FRAME: usize = 1;
pub(super) const TIME: usize = 2;
pub(super) const X: usize = 3;
pub(super) const Y: usize = 4;
pub(super) const Z: usize = 5;
pub(super) const LONGITUDE: usize = 6;
pub(super) const LATITUDE: usize = 7;
/// From +Z toward +X, as in our recordings.
pub(super) const HEADING_DEG: usize = 8;
pub(super) const HEADING_RAD: usize = 9;
/// Clockwise from the map's +y, as SUMO has it.
pub(super) const COMPASS_DEG: usize = 10;
/// Anticlockwise from the map's +x, as JuPedSim's text has it.
pub(super) const POLAR_DEG: usize = 11;
/// The way faced as a vector on the map, as JuPedSim's databases have it.
pub(super) const FACING_X: usize = 12;
pub(super) const FACING_Y: usize = 13;
/// Where a row is a footstep, as Vadere's are: when and where it ends.
pub(super) const END_TIME: usize = 14;
pub(super) const END_X: usize = 15;
pub(super) const END_Y: usize = 16;
/// Viswalk's x, y and z in one cell.
pub(super) const POINT: usize = 17;
/// Only our own recordings have it.
pub(super) const CLIP_TIME: usize = 18;
const COUNT: usize = 19;

/// A row's numbers by column, in seconds and, where a unit is named, in metres. What the row lacks is NaN.
pub(super) type Values = [f64; COUNT];
pub(super) const NO_VALUES: Values = [f64::NAN; COUNT];

const fn column(names: &'static [&'static str], quantity: Quantity) -> Column {
    Column { names, quantity, required: false }
}

const IDS: &[&str] = &[
    "id",
    "agent",
    "agentid",
    "persid",
    "personid",
    "person",
    "pedid",
    "ped",
    "pedestrianid",
    "pedestrian",
    "trackid",
];

pub(super) type Columns = [Column; COUNT];

pub(super) const COLUMNS: Columns = [
    column(IDS, Quantity::Label),
    column(&["frame", "fr", "frameid", "framenumber", "timestep", "step"], Quantity::Number),
    column(&["time", "t", "timestamp", "simtime"], Quantity::Time),
    column(&["x", "posx", "positionx", "xpos"], Quantity::Length),
    column(&["y", "posy", "positiony", "ypos"], Quantity::Length),
    column(&["z", "posz", "positionz", "zpos"], Quantity::Length),
    column(&["lon", "lng", "longitude", "londeg", "longitudedeg"], Quantity::Number),
    column(&["lat", "latitude", "latdeg", "latitudedeg"], Quantity::Number),
    column(&["heading_deg"], Quantity::Number),
    column(&["heading_rad"], Quantity::Number),
    column(&["compass_deg"], Quantity::Number),
    column(&["polar_deg"], Quantity::Number),
    column(&["ori_x"], Quantity::Number),
    column(&["ori_y"], Quantity::Number),
    column(&["step_end_time"], Quantity::Time),
    column(&["step_end_x"], Quantity::Length),
    column(&["step_end_y"], Quantity::Length),
    column(&["coordcent"], Quantity::Label),
    column(&["clip_time"], Quantity::Label),
];

/// The same columns with a date for the time. Beside another clock, a date is only a note.
pub(super) fn timed_by_date(mut columns: Columns) -> Columns {
    columns[TIME].names = &["datetime"];
    columns
}

/// The name that skips a column.
pub(super) const SKIP: &str = "-";

/// Which columns a file has, and the units that it names for them.
#[derive(Clone, Default)]
pub(super) struct Layout {
    has: [bool; COUNT],
    units: [Option<f64>; COUNT],
    /// As the user wrote them, for errors.
    headings: [String; COUNT],
    /// Each column and its place in a row, for the readers that split rows themselves.
    places: Vec<(usize, usize)>,
    /// The headings that name no column of ours.
    pub others: Vec<String>,
}

impl Layout {
    pub(super) fn of(table: &Table<'_>) -> Self {
        Self {
            has: std::array::from_fn(|column| table.has(column)),
            units: std::array::from_fn(|column| table.unit(column)),
            headings: std::array::from_fn(|column| table.heading(column)),
            places: Vec::new(),
            others: table.other_headings().filter(|name| !["", SKIP].contains(name)).map(str::to_owned).collect(),
        }
    }

    /// That of columns with these headings, in order.
    pub(super) fn named(names: &[&str]) -> Result<Self> {
        let cell = |name: &&str| name.replace(|c: char| c.is_control() || ",;|\"#".contains(c), " ");
        let header: Vec<_> = names.iter().map(cell).collect();
        // A table whose one row counts its columns tells where each was found.
        let counts: Vec<_> = (0..names.len()).map(|place| place.to_string()).collect();
        let text = format!("{}\n{}\n", header.join(","), counts.join(","));
        let open = |columns| Table::new(&text, columns).map_err(|error| Error::argument(error.message()));
        let dated = timed_by_date(COLUMNS);
        let table = match open(&COLUMNS)? {
            table if table.has(TIME) => table,
            _ => open(&dated)?,
        };
        let mut layout = Self::of(&table);
        table.for_each_row(|row| {
            layout.places.extend((0..COUNT).filter_map(|column| Some((column, row.text(column).parse().ok()?))));
            Ok(())
        })?;
        Ok(layout)
    }

    /// That of the names which the user gave, each of which must be known.
    pub(super) fn given(names: &[&str]) -> Result<Self> {
        const HELP: &str = "name them in order from id, frame, time, x, y, z, lon, lat, heading_deg and -";
        let layout = Self::named(names).map_err(|error| error.at("--columns").with_help(HELP))?;
        let Some(unknown) = layout.others.first() else { return Ok(layout) };
        let near = nearest(unknown, HELP.split([' ', ',']).skip(5).filter(|&word| word != "and"));
        let guess = near.map(|name| format!("did you mean `{name}`? Otherwise ")).unwrap_or_default();
        Err(Error::argument(format!("--columns names {}, which is not known", quoted(unknown))).with_help(guess + HELP))
    }

    pub(super) fn has(&self, column: usize) -> bool {
        self.has[column]
    }

    pub(super) fn heading(&self, column: usize) -> &str {
        &self.headings[column]
    }

    pub(super) fn unit(&self, column: usize) -> Option<f64> {
        self.units[column]
    }

    /// What takes a cell of this column to its value.
    pub(super) fn scale(&self, column: usize) -> f64 {
        self.units[column].unwrap_or(1.0)
    }

    pub(super) fn places(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        self.places.iter().copied()
    }

    /// The columns that hold numbers which will be used.
    pub(super) fn numeric(&self) -> Vec<usize> {
        let is_numeric = |column: usize| COLUMNS[column].quantity != Quantity::Label;
        (0..COUNT).filter(|&column| self.has(column) && is_numeric(column)).collect()
    }
}

/// Whether a cell says that it has no value.
pub(super) fn is_blank(cell: &str) -> bool {
    ["", "nan", "-nan", "na", "n/a", "#n/a", "none", "null"].iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}
