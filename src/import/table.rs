//! Tables of numbers as people and spreadsheets save them, with columns found by name.

use std::borrow::Cow;

use csv::{ReaderBuilder, StringRecord};

use super::number::Numeral;
use super::text::quoted;
use crate::error::{Error, Result};

/// How far down a header is looked for.
const MAX_TITLE_LINES: usize = 200;

/// What a column measures, which decides the units that its heading may name: `x (cm)`, `time_ms`, `yaw/rad`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantity {
    /// A count or a plain number.
    Number,
    /// Text, read with [`Row::text`].
    Label,
    /// Read in seconds.
    Time,
    /// Read in metres.
    Length,
    /// Read in degrees. The file must name the unit, since radians are as common.
    Angle,
}

impl Quantity {
    fn scale(self, unit: &str) -> Option<f64> {
        match (self, unit) {
            (Self::Time, "s" | "sec" | "secs" | "seconds")
            | (Self::Length, "m" | "metres" | "meters")
            | (Self::Angle, "deg" | "degs" | "degrees" | "°") => Some(1.0),
            (Self::Time, "ms" | "milliseconds") | (Self::Length, "mm") => Some(0.001),
            (Self::Length, "cm") => Some(0.01),
            (Self::Length, "in" | "inch" | "inches") => Some(0.0254),
            (Self::Length, "ft" | "feet") => Some(0.3048),
            (Self::Angle, "rad" | "radians") => Some(1.0_f64.to_degrees()),
            _ => None,
        }
    }
}

/// A column that a reader wants. It is referred to by its index in the list given to [`Table::new`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Column {
    /// Its names, the usual one first: lower-case letters and digits, with no unit. Headings need not have their `_`.
    pub names: &'static [&'static str],
    pub quantity: Quantity,
    pub required: bool,
}

impl Column {
    /// The heading that messages recommend.
    pub(crate) fn heading(&self) -> String {
        format!("{}{}", self.names.first().unwrap_or(&""), if self.quantity == Quantity::Angle { "_deg" } else { "" })
    }

    /// Whether `heading` is this column's, and the scale of the unit that it names.
    fn matches(&self, heading: &str) -> Option<Option<f64>> {
        let after = |name: &str| name.split('_').try_fold(heading, |rest, word| rest.strip_prefix(word));
        self.names.iter().find_map(|name| match after(name)? {
            "" => Some(None),
            unit => self.quantity.scale(unit).map(Some),
        })
    }
}

/// Where a wanted column was found.
#[derive(Clone, Copy, Debug)]
struct Found {
    position: usize,
    scale: Option<f64>,
}

/// A table whose header, separator and decimal mark have been worked out. Errors name the line, not the file.
#[derive(Debug)]
pub(crate) struct Table<'a> {
    columns: &'a [Column],
    found: Vec<Option<Found>>,
    headings: Vec<String>,
    /// The file's own headings, if a reader has put others in their place.
    replaced_headings: &'a [String],
    /// The text down to the header's end.
    head: &'a str,
    /// The text below the header, and the header's line.
    body: Cow<'a, str>,
    header_line: usize,
    separator: u8,
    units_line: Option<usize>,
    decimal_mark: char,
}

/// One row of a [`Table`].
pub(crate) struct Row<'a> {
    table: &'a Table<'a>,
    cells: &'a StringRecord,
    line: usize,
}

impl<'a> Table<'a> {
    /// Finds `columns` in `text`, which has been through [`super::text::decode`].
    pub(crate) fn new(text: &'a str, columns: &'a [Column]) -> Result<Self> {
        let header = Header::find(text, columns)?;
        let (body, separator) = match header.separator {
            b' ' => (Cow::Owned(text[header.end..].lines().map(spaces_to_tabs).collect()), b'\t'),
            separator => (Cow::Borrowed(&text[header.end..]), separator),
        };
        let found = header.locate(columns).map_err(|error| error.at(format_args!("line {}", header.line)))?;
        let head = &text[..header.end];
        let Header { headings, line: header_line, .. } = header;
        let mut table = Self {
            columns,
            found,
            headings,
            replaced_headings: &[],
            head,
            body,
            header_line,
            separator,
            units_line: None,
            decimal_mark: '.',
        };
        table.read_units()?;
        table.decimal_mark = table.find_decimal_mark()?;
        Ok(table)
    }

    /// Has errors name the columns by these headings, which the file had before a reader replaced them.
    #[cfg(feature = "follow")]
    pub(crate) fn in_place_of(self, replaced_headings: &'a [String]) -> Self {
        Self { replaced_headings, ..self }
    }

    /// A column's heading as the user wrote it, or the usual one if the file lacks it.
    pub(crate) fn heading(&self, column: usize) -> String {
        let Some(Found { position, .. }) = self.found[column] else { return self.columns[column].heading() };
        let written = quoted(self.replaced_headings.get(position).unwrap_or(&self.headings[position]));
        written.replace('"', "")
    }

    /// Whether the file has this column.
    pub(crate) fn has(&self, column: usize) -> bool {
        self.found[column].is_some()
    }

    /// The size of the unit that the file names for this column. [`Row::number`] has already applied it.
    pub(crate) fn unit(&self, column: usize) -> Option<f64> {
        self.found[column]?.scale
    }

    /// The value and line of a note above the header, such as `# playback: once`.
    pub(crate) fn note(&self, key: &str) -> Option<(&str, usize)> {
        self.head.lines().zip(1..).find_map(|(content, line)| {
            let (name, value) = content.split_once([':', '='])?;
            (simplified(name) == key).then(|| (value.trim_matches([' ', '"', ',', ';', '\t', '|']), line))
        })
    }

    /// The headings that are no wanted column's.
    pub(crate) fn other_headings(&self) -> impl Iterator<Item = &str> {
        let unused = |position: usize| self.found.iter().flatten().all(|found| found.position != position);
        self.headings.iter().enumerate().filter(move |(at, _)| unused(*at)).map(|(_, heading)| heading.as_str())
    }

    /// Visits each row of data in order, putting its line on any error.
    pub(crate) fn for_each_row(&self, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        self.scan(|row| visit(row).map(|()| true))
    }

    /// Refuses a row that is either commented out or has a name such as `#1`, where the first column is not a number's.
    #[cfg(feature = "scenario")]
    pub(crate) fn refuse_hashed_names(&self) -> Result<()> {
        let required = || (0..self.columns.len()).filter(|&index| self.columns[index].required);
        let is_hashed = |text: &str| text.trim_start_matches([' ', '"']).starts_with('#');
        for (content, line) in self.body.lines().zip(self.header_line + 1..).filter(|(text, _)| is_hashed(text)) {
            let mut cells = StringRecord::new();
            let _ = reader(content, self.separator).read_record(&mut cells);
            let row = Row { table: self, cells: &cells, line };
            if !row.is_data() && required().all(|column| row.number(column).is_ok()) {
                let error = Error::data(format!("{} could be a name, or the start of a comment", quoted(&cells[0])));
                return Err(error.at(format_args!("line {line}")).with_help("remove the #, or delete the row"));
            }
        }
        Ok(())
    }

    /// Visits rows while `visit` returns true.
    fn scan(&self, mut visit: impl FnMut(&Row) -> Result<bool>) -> Result<()> {
        let mut reader = reader(&self.body, self.separator);
        let mut cells = StringRecord::new();
        let (mut line, mut counted) = (self.header_line + 1, 0);
        while reader.read_record(&mut cells).map_err(|cause| Error::data(cause.to_string()))? {
            // The reader's own line count takes a record to start at the blank lines before it.
            let bytes = self.body.as_bytes();
            let start = cells.position().map_or(counted, |position| position.byte() as usize);
            let start = start + bytes[start..].iter().take_while(|&&byte| byte == b'\n').count();
            line += memchr::memchr_iter(b'\n', &bytes[counted..start]).count();
            counted = start;
            let row = Row { table: self, cells: &cells, line };
            let at_line = |error: Error| error.at(format_args!("line {line}"));
            row.check_quotes(&bytes[start..(reader.position().byte() as usize).max(start)]).map_err(at_line)?;
            if row.is_data() && !row.check_width().and_then(|()| visit(&row)).map_err(at_line)? {
                break;
            }
        }
        Ok(())
    }

    /// Takes units from a row of them under the header, if there is one.
    fn read_units(&mut self) -> Result<()> {
        let mut units = None;
        self.scan(|row| {
            let scales = self.columns.iter().enumerate().map(|(index, column)| match simplified(row.text(index)) {
                unit if unit.is_empty() => Some(None),
                unit => column.quantity.scale(&unit).map(Some),
            });
            units = scales.collect::<Option<Vec<_>>>().map(|scales| (row.line, scales));
            Ok(false)
        })?;
        self.units_line = units.as_ref().map(|(line, _)| *line);
        for (index, column) in self.columns.iter().enumerate() {
            let Some(found) = &mut self.found[index] else { continue };
            let (heading, line) = (quoted(&self.headings[found.position]), self.header_line);
            let below = units.as_ref().and_then(|(_, scales)| scales[index]);
            if found.scale.zip(below).is_some_and(|(above, below)| above != below) {
                let error = Error::data(format!("column {heading} has another unit in the row below it"));
                return Err(error.at(format_args!("line {line}")).with_help("keep the right one"));
            }
            found.scale = found.scale.or(below);
            if column.quantity == Quantity::Angle && found.scale.is_none() {
                let error = Error::data(format!("column {heading} could be in degrees or in radians"));
                let help = format!("name it {0}_deg or {0}_rad", column.names[0]);
                return Err(error.at(format_args!("line {line}")).with_help(help));
            }
        }
        Ok(())
    }

    /// The mark of the first number that can be read only one way. `1,250` alone settles nothing.
    fn find_decimal_mark(&self) -> Result<char> {
        let (mut mark, mut doubt) = (None, None);
        self.scan(|row| {
            let numeric = (0..self.columns.len()).filter(|&index| self.columns[index].quantity != Quantity::Label);
            for cell in numeric.map(|index| row.text(index)).filter(|cell| cell.contains(['.', ',', '．', '，'])) {
                let numeral = Numeral::new(cell);
                match (numeral.value('.'), numeral.value(',')) {
                    (Some(_), None) => mark = mark.or(Some('.')),
                    (None, Some(_)) => mark = mark.or(Some(',')),
                    (Some(a), Some(b)) if doubt.is_none() && (self.separator == b';' || cell.contains(',')) => {
                        let error = Error::data(format!("{} could be {a} or {b}", quoted(cell)));
                        doubt = Some(error.at(format_args!("line {}", row.line)));
                    }
                    _ => {}
                }
            }
            Ok(mark.is_none())
        })?;
        match (mark, doubt) {
            (None, Some(error)) => Err(error.with_help("save it with no thousands separators, or with four decimals")),
            _ => Ok(mark.unwrap_or('.')),
        }
    }
}

impl Row<'_> {
    /// The cell, trimmed; empty if the row or the table lacks it.
    pub(crate) fn text(&self, column: usize) -> &str {
        self.table.found[column].and_then(|found| self.cells.get(found.position)).map_or("", unquoted)
    }

    /// The cell as a finite number, in seconds, metres or degrees.
    pub(crate) fn number(&self, column: usize) -> Result<f64> {
        let (cell, mark) = (self.text(column), self.table.decimal_mark);
        let plain = if mark == '.' { cell.parse().ok() } else { None };
        let value =
            plain.or_else(|| Numeral::new(cell).value(mark)).map(|x| x * self.table.unit(column).unwrap_or(1.0));
        value.filter(|value| value.is_finite()).ok_or_else(|| {
            let heading = self.table.heading(column);
            if cell.is_empty() {
                Error::data(format!("column {heading} is empty")).with_help("fill it in, or delete the row")
            } else if Numeral::new(cell).value(if mark == '.' { ',' } else { '.' }).is_some() {
                Error::data(format!("{} in column {heading} does not use the decimal mark '{mark}'", quoted(cell)))
                    .with_help("use one decimal mark in the whole file")
            } else {
                Error::data(format!("{} in column {heading} is not a finite number", quoted(cell)))
                    .with_help("correct it, or delete the row")
            }
        })
    }

    /// False for empty rows, comments, code fences, the row of units and repeats of the header.
    fn is_data(&self) -> bool {
        let first = self.cells.get(0).map_or("", str::trim);
        // A spreadsheet's error values, such as #N/A and #DIV/0!, are bad data and no comment.
        let is_error = first == "#N/A" || first.starts_with("###") && self.cells.len() > 1 || {
            first.ends_with(['!', '?']) && !first.contains(' ')
        };
        let is_comment = first.starts_with('#') && !is_error || first.starts_with("```");
        let is_header = self.cells.iter().map(unquoted).eq(&self.table.headings);
        let is_empty = self.cells.iter().all(|cell| cell.trim().is_empty());
        !(is_comment || is_header || is_empty || self.table.units_line == Some(self.line))
    }

    /// Unquoted decimal commas in a file of commas would shift every later column.
    fn check_width(&self) -> Result<()> {
        let width = self.table.headings.iter().rposition(|heading| !heading.is_empty()).map_or(0, |last| last + 1);
        if self.cells.iter().skip(width).any(|cell| Numeral::new(cell.trim()).value('.').is_some()) {
            return Err(self.too_wide(width));
        }
        Ok(())
    }

    /// The cell as a name. A number there, in a row that is too long, was pushed along by a decimal comma.
    pub(super) fn name(&self, column: usize) -> Result<&str> {
        let (cell, width) = (self.text(column), self.table.headings.len());
        let is_shifted = self.table.separator == b',' && self.cells.len() > width && cell.parse::<f64>().is_ok();
        if is_shifted { Err(self.too_wide(width)) } else { Ok(cell) }
    }

    fn too_wide(&self, width: usize) -> Error {
        Error::data(format!("{} values, but the header names {width} columns", self.cells.len()))
            .with_help("name every column; numbers with decimal commas need semicolons between them")
    }

    /// A quote that is never closed would swallow the rows after it.
    fn check_quotes(&self, source: &[u8]) -> Result<()> {
        if self.cells.as_slice().contains('\n') && memchr::memchr_iter(b'"', source).count() % 2 == 1 {
            return Err(Error::data("a quotation mark is never closed").with_help("close it, or remove it"));
        }
        Ok(())
    }
}

/// The line that names the columns.
struct Header {
    line: usize,
    /// The offset of the line after it.
    end: usize,
    separator: u8,
    headings: Vec<String>,
}

impl Header {
    /// The line above the data that names most columns under some separator. A title or a comment may name them too.
    fn find(text: &str, columns: &[Column]) -> Result<Self> {
        let (mut best, mut end) = (None::<((bool, bool, usize), Self)>, 0);
        let lines = text.split_inclusive('\n').zip(1..).map(|(content, line)| {
            end += content.len();
            (content.trim_start_matches('#').trim_matches([' ', '\n']), content.starts_with('#'), line, end)
        });
        for (content, is_comment, line, end) in lines.filter(|(text, ..)| !text.is_empty()).take(MAX_TITLE_LINES) {
            let numbers = content.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
            let is_data = !is_comment && numbers.count() > 2;
            if is_data && best.as_ref().is_some_and(|((complete, ..), _)| *complete) {
                break;
            }
            for separator in *b",;\t| " {
                let headings = split(content, separator);
                let simple: Vec<String> = headings.iter().map(|heading| simplified(heading)).collect();
                let has = |column: &&Column| simple.iter().any(|heading| column.matches(heading).is_some());
                let complete = columns.iter().filter(|column| column.required).all(|column| has(&column));
                let score = (complete, complete && !is_comment, columns.iter().filter(has).count());
                // Split at spaces, a comment that describes the columns would pass for a header.
                let is_prose = separator == b' ' && content.contains([',', ';', '\t', '|']);
                if !is_prose && score.2 > 0 && best.as_ref().is_none_or(|(most, _)| score > *most) {
                    best = Some((score, Self { line, end, separator, headings }));
                }
            }
        }
        best.map(|(_, header)| header).ok_or_else(|| {
            let cause = if text.trim().is_empty() { "the file is empty" } else { "no row names the columns" };
            Error::data(cause).with_help(format!("start with a header such as {}", example_header(columns)))
        })
    }

    fn locate(&self, columns: &[Column]) -> Result<Vec<Option<Found>>> {
        let locate = |column: &Column| {
            let mut places = self.headings.iter().enumerate().filter_map(|(position, heading)| {
                column.matches(&simplified(heading)).map(|scale| Found { position, scale })
            });
            match (places.next(), places.next()) {
                (Some(a), Some(b)) => {
                    let (a, b) = (quoted(&self.headings[a.position]), quoted(&self.headings[b.position]));
                    Err(Error::data(format!("columns {a} and {b} could both be {}", column.heading()))
                        .with_help("rename or delete one of them"))
                }
                (None, _) if column.required => {
                    let seen = quoted(&self.headings.join(", "));
                    Err(Error::data(format!("no column {} among {seen}", column.heading()))
                        .with_help(format!("the header needs {}", example_header(columns))))
                }
                (found, _) => Ok(found),
            }
        };
        columns.iter().map(locate).collect()
    }
}

fn example_header(columns: &[Column]) -> String {
    columns.iter().filter(|column| column.required).map(Column::heading).collect::<Vec<_>>().join(",")
}

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

fn split(line: &str, separator: u8) -> Vec<String> {
    if separator == b' ' {
        let mut headings: Vec<String> = Vec::new();
        for word in line.split_whitespace().map(unquoted) {
            match headings.last_mut() {
                // The unit of `z (cm)` is no column of its own.
                Some(heading) if word.starts_with(['(', '[']) => heading.extend([" ", word]),
                _ => headings.push(word.to_owned()),
            }
        }
        return headings;
    }
    let cells = reader(line, separator).into_records().next().and_then(Result::ok).unwrap_or_default();
    cells.iter().map(|cell| unquoted(cell).to_owned()).collect()
}

fn spaces_to_tabs(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join("\t") + "\n"
}

/// A quote that follows a space is not the CSV reader's to remove.
fn unquoted(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\u{200b}' | '\u{feff}'))
}

/// Lower-case letters and digits only, so that `Yaw (deg)` is `yaw_deg`.
fn simplified(heading: &str) -> String {
    heading.chars().filter(|&c| c.is_alphanumeric() || c == '°').flat_map(char::to_lowercase).collect()
}
