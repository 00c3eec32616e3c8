//! Putting our own names in a table's header: those of `--columns`, or those for a simulator's headings.

use super::columns::{Layout, SKIP};
use crate::error::{Error, Result};

/// How far down a header is looked for.
const TITLE_LINES: usize = 200;
/// The units that a heading keeps when it is renamed.
const UNITS: [&str; 8] = ["s", "ms", "m", "cm", "mm", "ft", "feet", "inch"];

/// The start of a table, with a header that names our columns.
pub(super) struct Renamed {
    pub text: String,
    /// The simulator that wrote it, if its header tells.
    pub maker: Option<&'static str>,
    /// The simulator's own headings, unless `--columns` names them.
    pub replaced_headings: Vec<String>,
    /// 1 if a header had to be put above the first line.
    pub added_lines: usize,
}

pub(super) fn rename(text: String, given: Option<&[&str]>) -> Result<Renamed> {
    let lines: Vec<&str> = text.split_inclusive('\n').take(TITLE_LINES).collect();
    let mut known = lines.iter().enumerate().filter(|(_, line)| !line.starts_with(['#', '*']));
    let known = known.find_map(|(index, line)| Some((index, of_simulator(line)?)));
    let maker = known.as_ref().map(|(_, (maker, _))| *maker);
    let own_header = known.as_ref().filter(|_| given.is_none()).map(|&(index, _)| lines[index]);
    let own_headings = own_header.into_iter().flat_map(|line| cells(line, separator(line)));
    let replaced_headings = own_headings.map(str::to_owned).collect();
    let (index, replaced, header) = match (given, known) {
        (Some(names), _) => with_names(&lines, names)?,
        (None, Some((index, (_, header)))) => (index, 1, header),
        (None, None) => return Ok(Renamed { text, maker, replaced_headings, added_lines: 0 }),
    };
    // Titles are blanked, so that none can pass for the header.
    let above = lines[..index].iter().map(|line| if line.starts_with('#') { line } else { "\n" });
    let below = &text[lines[..index + replaced].iter().map(|line| line.len()).sum()..];
    let text = above.chain([&header, "\n", below]).collect();
    Ok(Renamed { text, maker, replaced_headings, added_lines: 1 - replaced })
}

/// The first of the usual separators that a line has.
fn separator(line: &str) -> char {
    ['\t', ';', '|', ','].into_iter().find(|&separator| line.contains(separator)).unwrap_or(' ')
}

fn cells(line: &str, separator: char) -> Vec<&str> {
    let cells = line.trim_end().split(separator).map(|cell| cell.trim().trim_matches('"'));
    cells.filter(|cell| separator != ' ' || !cell.is_empty()).collect()
}

/// The simulator whose header this is, and the same header in our names.
fn of_simulator(line: &str) -> Option<(&'static str, String)> {
    let separator = separator(line);
    let cells: Vec<_> = cells(line, separator).iter().map(|cell| cell.to_lowercase().replace(' ', "_")).collect();
    let has = |start: &str| cells.iter().any(|cell| cell.starts_with(start));
    let (maker, name): (_, fn(&str) -> &'static str) = match () {
        () if has("$pedestrian:") => ("Viswalk", viswalk),
        () if has("pedestrianid") && (has("startx") || has("x-pid")) => ("Vadere", vadere),
        () if has("timestep_time") && has("person_id") => ("SUMO", sumo),
        () => return None,
    };
    Some((maker, cells.iter().map(|cell| name(cell)).collect::<Vec<_>>().join(&separator.to_string())))
}

fn viswalk(heading: &str) -> &'static str {
    match heading.trim_start_matches("$pedestrian:") {
        "no" => "id",
        "simsec" => "time",
        "coordcentx" => "x",
        "coordcenty" => "y",
        "coordcentz" => "z",
        "coordcent" => "coordcent",
        _ => SKIP,
    }
}

/// A heading ends in the number of the processor that wrote it, as in `startX-PID1`.
fn vadere(heading: &str) -> &'static str {
    match heading.split_once("-pid").map_or(heading, |(name, _)| name) {
        "pedestrianid" => "id",
        "timestep" => "frame",
        "simtime" => "time",
        "startx" | "x" => "x",
        "starty" | "y" => "y",
        "endtime" => "step_end_time",
        "endx" => "step_end_x",
        "endy" => "step_end_y",
        _ => SKIP,
    }
}

fn sumo(heading: &str) -> &'static str {
    match heading {
        "timestep_time" => "time",
        "person_id" => "id",
        "person_x" => "x",
        "person_y" => "y",
        "person_z" => "z",
        "person_angle" => "compass_deg",
        _ => SKIP,
    }
}

/// The line at which a header of `names` goes, how many lines it replaces, and its text.
fn with_names(lines: &[&str], names: &[&str]) -> Result<(usize, usize, String)> {
    Layout::given(names)?;
    let is_comment = |line: &str| line.starts_with(['#', '*']);
    let is_number = |cell: &&str| cell.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit());
    let is_data = |line: &&str| {
        let cells = cells(line, separator(line));
        !is_comment(line) && cells.len() >= names.len() && cells.into_iter().filter(is_number).count() >= 3
    };
    let Some(first_row) = lines.iter().position(is_data) else {
        return Err(Error::data(format!("no row has numbers and the {} columns that --columns names", names.len())));
    };
    let separator = separator(lines[first_row]);
    let width = cells(lines[first_row], separator).len();
    let is_header = |line: &&str| {
        let cells = cells(line, separator);
        let is_unit = |cell: &&str| cell.is_empty() || UNITS.contains(&cell.trim_matches(['(', ')', '[', ']']));
        !is_comment(line) && cells.len() >= names.len() && !cells[..names.len()].iter().all(is_unit)
    };
    let old = lines[..first_row].iter().rposition(is_header);
    let old_headings = old.map(|index| cells(lines[index], separator)).unwrap_or_default();
    let heading = |place: usize| with_unit_of(names.get(place).unwrap_or(&SKIP), old_headings.get(place));
    let header: Vec<_> = (0..width.max(old_headings.len())).map(heading).collect();
    Ok((old.unwrap_or(first_row), usize::from(old.is_some()), header.join(&separator.to_string())))
}

/// `x_cm` for the name `x` and the old heading `East (cm)`.
fn with_unit_of(name: &str, old: Option<&&str>) -> String {
    let words = old.into_iter().flat_map(|old| old.split(|c: char| !c.is_alphanumeric()));
    let unit = words.filter(|word| !word.is_empty()).skip(1).last().filter(|word| UNITS.contains(word));
    match unit.filter(|_| ["time", "t", "x", "y", "z"].contains(&name)) {
        Some(unit) => format!("{name}_{unit}"),
        None => name.to_owned(),
    }
}
