//! Tables with a header: a spreadsheet's, or those of Vadere, Viswalk, SUMO and other simulators.

use super::columns::*;
use super::dates::Calendar;
use super::pieces::{Pieces, count_lines};
use super::{Sightings, headers, pedpy};
use crate::error::{Error, Result};
use crate::follow::TrajectorySettings;
use crate::import::table::{Row, Table};
use crate::import::text::quoted;

/// The columns by which a header is found, in the order that they are tried. A file with no ids is of one person.
const REQUIRED: [&[usize]; 5] = [&[ID, X], &[ID, POINT], &[ID, LONGITUDE], &[X], &[LONGITUDE]];
/// This many lines hold any header, and are put above each later piece of the file.
const HEAD_LINES: usize = 400;
/// What spreadsheets call the rows that sum up a table.
const SUMMARIES: [&str; 8] = ["total", "totals", "grand total", "subtotal", "sum", "summe", "mean", "average"];

pub(super) fn read(first: String, mut pieces: Pieces<'_>, settings: &TrajectorySettings) -> Result<Sightings> {
    let renamed = headers::rename(first, settings.column_names().as_deref())?;
    let text = &renamed.text;
    let in_first = |error| renumbered(error, renamed.added_lines, 0);
    let comments = pedpy::comments(text);
    let has_frame_rate = settings.fps.is_some() || pedpy::mention_frame_rate(&comments);
    let columns = &columns_of(text, has_frame_rate).map_err(in_first)?;
    let replaced = &renamed.replaced_headings;
    let table = Table::new(text, columns).map_err(in_first)?.in_place_of(replaced);
    let mut reader = Reader::new(Layout::of(&table), settings)?;
    pedpy::read_comments(&comments, &mut reader.sightings, settings)?;
    renamed.maker.into_iter().for_each(|maker| reader.sightings.simulated_by(maker));
    table.for_each_row(|row| reader.add(row)).map_err(in_first)?;

    let head: String = text.split_inclusive('\n').take(HEAD_LINES).collect();
    let mut lines_read = count_lines(text) - renamed.added_lines;
    while let Some(piece) = pieces.next_piece()? {
        let added = reader.add_below(&head, &piece, columns, replaced);
        added.map_err(|error| renumbered(error, count_lines(&head), lines_read))?;
        lines_read += count_lines(&piece);
    }
    Ok(reader.finish())
}

/// The columns to read a table by. Those that it has no need of are left out, so that nothing in them is refused.
fn columns_of(text: &str, has_frame_rate: bool) -> Result<Columns> {
    let tried = |required: &[usize]| -> Result<Columns> {
        let mut columns = COLUMNS;
        required.iter().for_each(|&column| columns[column].required = true);
        if required.contains(&X) {
            [LONGITUDE, LATITUDE, POINT].into_iter().for_each(|column| columns[column].names = &[]);
        }
        let table = Table::new(text, &columns)?;
        let has_clock = table.has(TIME) || table.has(FRAME) && has_frame_rate;
        Ok(if has_clock { columns } else { timed_by_date(columns) })
    };
    tried(REQUIRED[0]).or_else(|error| {
        let lacks_columns = ["no column", "no row names"].iter().any(|start| error.message().starts_with(start));
        if !lacks_columns {
            return Err(error);
        }
        let help = "give PedPy text, a table with a header such as id,time,x,y, or the columns' names with --columns";
        REQUIRED[1..].iter().find_map(|required| tried(required).ok()).ok_or_else(|| error.with_help(help))
    })
}

/// Takes an error's line from text that has `extra` lines at its top to the file, which has `missing` more there.
fn renumbered(error: Error, extra: usize, missing: usize) -> Error {
    let Some(line) = error.place().and_then(|place| place.strip_prefix("line ")?.parse::<usize>().ok()) else {
        return error;
    };
    let line = (line + missing).saturating_sub(extra).max(1);
    let moved = Error::new(error.kind(), error.message()).at(format_args!("line {line}"));
    error.help().into_iter().fold(moved, Error::with_help)
}

struct Reader {
    sightings: Sightings,
    layout: Layout,
    numeric: Vec<usize>,
    calendar: Calendar,
    has_seconds: bool,
    /// The label of a row of totals that was skipped.
    summary: Option<String>,
}

impl Reader {
    fn new(layout: Layout, settings: &TrajectorySettings) -> Result<Self> {
        Ok(Self {
            sightings: Sightings::new(layout.clone(), settings)?,
            numeric: layout.numeric(),
            layout,
            calendar: Calendar::default(),
            has_seconds: false,
            summary: None,
        })
    }

    /// Adds the rows of a later piece, which is read as a table that opens with the file's `head`.
    fn add_below(&mut self, head: &str, piece: &str, columns: &Columns, replaced: &[String]) -> Result<()> {
        let mut rows_in_head = 0_usize;
        Table::new(head, columns)?.for_each_row(|_| {
            rows_in_head += 1;
            Ok(())
        })?;
        Table::new(&[head, piece].concat(), columns)?.in_place_of(replaced).for_each_row(|row| {
            let is_new = rows_in_head == 0;
            rows_in_head = rows_in_head.saturating_sub(1);
            if is_new { self.add(row) } else { Ok(()) }
        })
    }

    fn add(&mut self, row: &Row<'_>) -> Result<()> {
        let name = row.text(ID);
        let mut values = NO_VALUES;
        let is_summary = |label: &&str| {
            label.starts_with(char::is_alphabetic)
                && SUMMARIES.iter().any(|word| label.trim_end_matches(':').eq_ignore_ascii_case(word))
        };
        if let Some(label) = [name, row.text(TIME), row.text(FRAME)].into_iter().find(is_summary) {
            self.summary = Some(label.to_owned());
            return Ok(());
        }
        for index in 0..self.numeric.len() {
            let column = self.numeric[index];
            values[column] = match row.text(column) {
                cell if is_blank(cell) => f64::NAN,
                cell if column == TIME => self.time(row, cell)?,
                _ => row.number(column)?,
            };
        }
        if self.layout.has(POINT) && !self.layout.has(X) {
            [values[X], values[Y], values[Z]] = point(row.text(POINT))?;
        }
        let has_position = !values[X].is_nan() || !values[LONGITUDE].is_nan();
        if self.layout.has(ID) && name.is_empty() && has_position {
            let error = Error::data(format!("column {} is empty", self.layout.heading(ID)));
            return Err(error.with_help("fill it in, or delete the row"));
        }
        let person = self.sightings.named(name);
        self.sightings.add(person, &values)
    }

    fn time(&mut self, row: &Row<'_>, cell: &str) -> Result<f64> {
        let is_date = cell.contains(':');
        self.has_seconds |= !is_date;
        let heading = self.layout.heading(TIME);
        let seconds = if is_date { self.calendar.seconds(cell, heading) } else { row.number(TIME) }?;
        if self.has_seconds && self.calendar.is_used() {
            let error = Error::data(format!("column {heading} holds both dates and numbers"));
            return Err(error.with_help("write them all one way"));
        }
        Ok(seconds)
    }

    fn finish(mut self) -> Sightings {
        self.sightings.has_dates = self.calendar.is_used();
        self.sightings.has_time_unit |= self.calendar.is_used();
        let skipped = self.summary.map(|label| format!("skipped the row of totals, {}", quoted(&label)));
        self.sightings.warnings.extend(skipped);
        self.sightings
    }
}

/// Reads `x y z`.
fn point(cell: &str) -> Result<[f64; 3]> {
    let numbers: Option<Vec<f64>> = cell.split_whitespace().map(|word| word.parse().ok()).collect();
    match numbers.as_deref() {
        Some(&[]) => Ok([f64::NAN; 3]),
        Some(&[x, y]) => Ok([x, y, 0.0]),
        Some(&[x, y, z]) => Ok([x, y, z]),
        _ => Err(Error::data(format!("{} in column COORDCENT is not `x y z`", quoted(cell)))
            .with_help("correct it, or delete the row")),
    }
}
