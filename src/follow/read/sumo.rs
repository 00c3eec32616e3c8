//! SUMO's floating car data as XML: `<fcd-export>`, with a `<person>` for each person in each `<timestep>`.

use std::io::{self, BufRead, Cursor, Read};

use quick_xml::events::{BytesStart, Event};

use super::Sightings;
use super::columns::{COMPASS_DEG, Layout, NO_VALUES, TIME, X, Y, Z};
use super::dates::Calendar;
use super::pieces::{Pieces, count_lines};
use crate::error::{Error, ErrorKind, Result};
use crate::follow::TrajectorySettings;
use crate::import::text::quoted;

pub(super) fn read(first: String, pieces: Pieces<'_>, settings: &TrajectorySettings) -> Result<Sightings> {
    let mut sightings = Sightings::new(Layout::named(&["id", "time", "x", "y", "z", "compass_deg"])?, settings)?;
    sightings.simulated_by("SUMO");
    let mut document = Document { sightings, open: Vec::new(), time: None, calendar: Calendar::default(), skipped: 0 };
    let mut xml = quick_xml::Reader::from_reader(Text { pieces, piece: Cursor::new(first), lines: 0, failure: None });
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        let taken = match xml.read_event_into(&mut buffer) {
            Ok(Event::Eof) if document.open.is_empty() => return document.finish(),
            Ok(Event::Eof) => Err(Error::data("the XML is cut short").with_help("let SUMO finish, or copy it again")),
            Ok(event) => document.take(&event),
            Err(cause) => Err(xml.get_mut().failure.take().unwrap_or_else(|| malformed(cause))),
        };
        taken.map_err(|error| error.at(format_args!("line {}", xml.get_ref().line())))?;
    }
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::data(format!("this is not valid XML: {cause}"))
}

#[derive(Clone, Copy, PartialEq)]
enum Element {
    Export,
    Timestep,
    Other,
}

struct Document {
    sightings: Sightings,
    /// The elements that have begun and not ended.
    open: Vec<Element>,
    time: Option<f64>,
    calendar: Calendar,
    /// Rows of vehicles, and of people who ride in them.
    skipped: u64,
}

impl Document {
    fn take(&mut self, event: &Event<'_>) -> Result<()> {
        match event {
            Event::Start(tag) => self.element(tag).map(|element| self.open.push(element)),
            Event::Empty(tag) => self.element(tag).map(drop),
            Event::End(_) => {
                self.open.pop();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn element(&mut self, tag: &BytesStart<'_>) -> Result<Element> {
        match (self.open.last(), &*text(tag.name().as_ref())) {
            (None, "fcd-export") => return Ok(Element::Export),
            (None, name) => {
                let message = format!("this XML holds {}, and only SUMO's fcd-export is read", quoted(name));
                return Err(Error::new(ErrorKind::Unsupported, message).with_help("run SUMO with --fcd-output"));
            }
            (Some(Element::Export), "timestep") => {
                self.time = self.time_of(tag)?;
                return Ok(Element::Timestep);
            }
            (Some(Element::Timestep), "person") => self.person(tag)?,
            (_, "vehicle" | "person") => self.skipped += 1,
            _ => {}
        }
        Ok(Element::Other)
    }

    fn time_of(&mut self, tag: &BytesStart<'_>) -> Result<Option<f64>> {
        let Some(time) = tag.try_get_attribute("time").map_err(malformed)? else { return Ok(None) };
        // SUMO writes hours, minutes and seconds under --human-readable-time.
        let time = text(&*time.value);
        if time.contains(':') { self.calendar.seconds(&time, "time") } else { number("time", &time) }.map(Some)
    }

    fn person(&mut self, tag: &BytesStart<'_>) -> Result<()> {
        let mut values = NO_VALUES;
        let mut name = None;
        values[TIME] = self.time.ok_or_else(|| Error::data("the timestep has no time"))?;
        values[Z] = 0.0;
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(malformed)?;
            let value = text(&*attribute.value);
            match &*text(attribute.key.as_ref()) {
                "id" => name = Some(value.into_owned()),
                "x" => values[X] = number("x", &value)?,
                "y" => values[Y] = number("y", &value)?,
                "z" => values[Z] = number("z", &value)?,
                "angle" => values[COMPASS_DEG] = number("angle", &value)?,
                "vehicle" if !value.is_empty() => {
                    self.skipped += 1;
                    return Ok(());
                }
                _ => {}
            }
        }
        let person = self.sightings.named(&name.ok_or_else(|| Error::data("a person has no id"))?);
        self.sightings.add(person, &values)
    }

    fn finish(mut self) -> Result<Sightings> {
        if self.sightings.people.is_empty() {
            return Err(Error::data("the file holds no person on foot").with_help("vehicles are not followed"));
        }
        if self.skipped > 0 {
            self.sightings.warnings.push(format!("skipped vehicles and those who ride in them: {} rows", self.skipped));
        }
        Ok(self.sightings)
    }
}

fn text(bytes: &(impl AsRef<[u8]> + ?Sized)) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(bytes.as_ref())
}

fn number(name: &str, value: &str) -> Result<f64> {
    let number = value.trim().parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| Error::data(format!("{name}={} is not a finite number", quoted(value))))
}

/// The decoded pieces as one stream, which knows its line.
struct Text<'a> {
    pieces: Pieces<'a>,
    piece: Cursor<String>,
    /// In the pieces before this one.
    lines: usize,
    /// Why the next piece could not be had.
    failure: Option<Error>,
}

impl Text<'_> {
    fn line(&self) -> usize {
        let passed = &self.piece.get_ref().as_bytes()[..self.piece.position() as usize];
        1 + self.lines + memchr::memchr_iter(b'\n', passed).count()
    }
}

impl BufRead for Text<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.piece.fill_buf()?.is_empty() {
            let next =
                self.pieces.next_piece().map_err(|error| io::Error::other(self.failure.insert(error).clone()))?;
            self.lines += count_lines(self.piece.get_ref());
            self.piece = Cursor::new(next.unwrap_or_default());
        }
        self.piece.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.piece.consume(amount);
    }
}

impl Read for Text<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.piece.read(buffer)
    }
}
