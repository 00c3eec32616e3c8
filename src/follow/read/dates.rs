//! Dates and times of day in a column of times.

use chrono::{DateTime, NaiveDateTime, NaiveTime};

use crate::error::{Error, Result};
use crate::import::text::quoted;

/// The spellings that can be read only one way. 01/02/2026 is not one of them.
const LOCAL: [&str; 5] =
    ["%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f", "%Y/%m/%d %H:%M:%S%.f", "%d.%m.%Y %H:%M:%S%.f", "%F %T%.f UTC"];
const ZONED: [&str; 2] = ["%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M:%S%.f%#z"];

/// Counts seconds from the first date that it is given, which keeps their fractions exact.
#[derive(Default)]
pub(super) struct Calendar {
    first: Option<NaiveDateTime>,
    latest: Option<NaiveDateTime>,
}

impl Calendar {
    pub(super) fn is_used(&self) -> bool {
        self.first.is_some()
    }

    pub(super) fn seconds(&mut self, cell: &str, heading: &str) -> Result<f64> {
        let Some(date) = parse(&cell.replace(',', ".")) else {
            return Err(Error::data(format!("{} in column {heading} is not a date that can be read", quoted(cell)))
                .with_help("write seconds, or the year first, as in 2026-03-01 09:00:00.04"));
        };
        let hours_on = self.latest.replace(date).map_or(0, |before| (date - before).num_hours());
        if date.date() == chrono::NaiveDate::MIN && hours_on.abs() >= 23 {
            return Err(Error::data(format!("the times of day seem to cross midnight at {}", quoted(cell)))
                .with_help("write each with its date, as in 2026-03-01 23:59:58"));
        }
        Ok((date - *self.first.get_or_insert(date)).as_seconds_f64())
    }
}

fn parse(cell: &str) -> Option<NaiveDateTime> {
    // A year of two digits would be taken as one of the first century, and 01/02/26 as its 26 February.
    let has_year = cell.split(|c: char| !c.is_ascii_digit()).take(3).any(|digits| digits.len() == 4);
    if !has_year {
        return NaiveTime::parse_from_str(cell, "%H:%M:%S%.f").ok().map(|time| chrono::NaiveDate::MIN.and_time(time));
    }
    let year_first = cell.bytes().take(4).all(|byte| byte.is_ascii_digit());
    let mut local = LOCAL.iter().filter(|format| format.starts_with("%d") != year_first);
    let zoned = || ZONED.iter().find_map(|format| DateTime::parse_from_str(cell, format).ok());
    let in_utc = || zoned().filter(|_| year_first).map(|date| date.naive_utc());
    local.find_map(|format| NaiveDateTime::parse_from_str(cell, format).ok()).or_else(in_utc)
}
